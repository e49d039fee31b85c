"""Families of explicit members, which turn a claim about abstract things into ordinary claims that can be sampled."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from symbolic.language.build import OO, TRUE, WHOLE, all_of, call, conjuncts, interval, membership
from symbolic.language.explicit import is_abstract, is_object
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import INT, REAL, VECTOR, SortError
from symbolic.language.traversal import rebuild, substitute, subterms
from symbolic.language.tree import ZERO, Bind, Expr, Num, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.goal import Rejected
from verify.kernel.instance import DIMENSION, coordinates, in_coordinates, members_of
from verify.kernel.members.coordinates import Members
from verify.kernel.sizes import fix_sizes, size_variables
from verify.numeric.judge import is_estimate
from verify.numeric.space import sequences_read
from verify.search.refute.members.aims import aim_terms, aim_vectors
from verify.search.refute.members.shapes import SHAPES, Maker, Shape
from verify.search.refute.members.tidying import tidied

HORIZON = 40
"""How far along a run the grid looks, where the claim sets no end."""
SHIFTED_HORIZON = 4
"""Near a minimiser other than 0, floats soon lose their digits."""
MOST_TERMS, LONGEST_AIMED = 12, 8


@dataclass(frozen=True, slots=True)
class Family:
    """`values` gives each variable of the claim in terms of those of `proposition`.

    `knots` are places of note on the line. If it `is_partial`, the statement may lack a value that the claim's has.
    """

    description: str
    shape: Shape
    proposition: Proposition
    values: Mapping[str, Expr]
    knots: tuple[Expr, ...]
    is_partial: bool

    def witness(self, point: Mapping[str, Expr]) -> dict[str, Expr]:
        """A witness for the claim, from one for this family."""
        known = {d.variable: point[d.variable.name] for d in self.proposition.declarations}
        return {name: tidied(substitute(value, known)) for name, value in self.values.items()}

    @property
    def counters(self) -> list[Var]:
        """The integers that count the steps of a run, or the terms of a sum."""
        proposition = self.proposition
        terms = list(subterms(proposition.statement, *proposition.assumptions, under_binders=True))
        ranges = (term.args[term.op == "at"] for term in terms if term.op in ("at", "sum", "product", "inf", "sup"))
        found = frozenset().union(*(each.free for each in ranges))
        return [d.variable for d in proposition.declarations if d.variable in found and d.variable.sort == INT]

    def within(self, horizon: int) -> "Family":
        """Each counter that has no bound stops at the horizon."""
        proposition, counters = self.proposition, self.counters
        horizon = horizon // self.shape.dimension if self.shape.centred else min(horizon, SHIFTED_HORIZON)
        declarations, description = list(proposition.declarations), self.description
        for i, d in enumerate(declarations):
            if d.variable in counters and d.domain.args[1:] == (OO,) and d.variable is not proposition.eventually:
                low = d.domain.args[0]
                last = low + horizon if low.free or (low.rational or 0) > horizon // 2 else Num(horizon)
                declarations[i] = Declaration(d.variable, interval(low, last, d.domain.op[0] + "]"))
                description += (
                    f", {d.variable.name} up to {last!r}"
                    if not last.free
                    else f", {horizon} values of {d.variable.name}"
                )
        return replace(
            self, description=description, proposition=replace(proposition, declarations=tuple(declarations))
        )


def families(proposition: Proposition, shapes: Sequence[Shape] = SHAPES) -> Iterator[Family]:
    """The simplest first, and each once."""
    seen = set()
    if any("regardless" in each.ops for each in proposition.assumptions):
        # That a run stays within a function's domain for ever would need an induction of its own.
        shapes = [replace(shape, ends=False) for shape in shapes]
    has_numbers = any(
        d.variable.sort == REAL.sequences and "[" not in d.variable.name for d in proposition.declarations
    )
    for shape in (shape for shape in shapes if has_numbers or not shape.tails):
        with suppress(SortError, Rejected):  # the statement binds a function, or asks what has no closed form
            family = _family(proposition, shape)
            if (key := (family.proposition.statement, *family.values.values())) not in seen:
                seen.add(key)
                yield family


def family_around(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[Family, dict[Var, float]]:
    """The witnesses on the line that differ from this one only in its long numbers, and the values of those."""
    variables, shape = [d.variable for d in proposition.declarations], Shape(centred=False)
    makers = {x: Maker(x.name, shape, range(0), False, False) for x in variables if not x.sort.is_number}
    values = {x: makers[x].like(witness[x.name]) if x in makers else witness[x.name] for x in variables}
    family = _assembled(
        proposition, shape, makers, values, {x: values[x] for x in variables if x not in makers}, {}, False
    )
    return family, {x: value for maker in makers.values() for x, value in maker.replaced.items()}


def _family(claim: Proposition, shape: Shape) -> Family:
    sizes = {x: _size(claim, x, shape.dimension) for x in size_variables(claim)}
    proposition = fix_sizes(claim, sizes) if sizes else claim
    counts = _family_sizes(proposition, shape.size) | sizes
    fixed: dict[Var, Expr] = {x: Num(n) for x, n in counts.items()}
    return _assembled(proposition, shape, *_made(proposition, shape, fixed), fixed, counts, shape.size > 1)


def _assembled(
    proposition: Proposition,
    shape: Shape,
    makers: Mapping[Var, Maker],
    values: Mapping[Var, Expr],
    fixed: Mapping[Var, Expr],
    counts: Mapping[Var, int],
    aims: bool,
) -> Family:
    members = {x: value for x, value in values.items() if is_object(x)}
    owned = {x: Var(f"{x.name}.", x.sort) for value in members.values() for x in value.free if "." not in x.name}
    members = {x: substitute(value, owned) for x, value in members.items()}  # a member may not name a declared variable
    concrete = _coordinates(proposition.declarations, shape.dimension, tuple(members.items()))
    explicit = in_coordinates(proposition, concrete)
    points = {concrete.variable(x): value for x, value in values.items() if not is_object(x)}
    points |= {y: points[x] for x, y in owned.items()}
    aim_vectors(proposition, concrete, points, is_centred=shape.centred and len(members) == 1)
    conditions = aim_terms(explicit, makers, points, LONGEST_AIMED if shape.size > 2 else 0) if aims else []

    def at_points(expr: Expr) -> Expr:
        return substitute(expr, {x: value for x, value in points.items() if value is not x})

    declarations = []
    domains = {d.variable.name: d for d in explicit.declarations}
    for x in values:
        own = makers[x].declarations if x in makers else [] if x in fixed else [domains[x.name]]
        declarations += [Declaration(d.variable, at_points(concrete(d.domain))) for d in own]
        if x.name in domains and (x in fixed or x in makers):
            conditions.append(membership(domains[x.name].variable, domains[x.name].domain))
    new = len(explicit.assumptions) - len(proposition.assumptions)
    built = (part for part in conjuncts(all_of(*conditions, *explicit.assumptions[:new])) if not is_estimate(part))
    assumptions = tuple(map(at_points, (*built, *explicit.assumptions[new:])))
    named = {x.name: at_points(members[x]) if x in members else points[concrete.variable(x)] for x in values}
    if (members_of(proposition, named) or (0,))[0] != shape.dimension and _has_dimension(proposition):
        named[DIMENSION] = Num(shape.dimension)
    places = [value for x, value in named.items() if value.sort.is_real and Var(x, VECTOR) in values]
    words = [word for maker in makers.values() for word in maker.words]
    words = list(dict.fromkeys(words)) or [
        f"vectors of dimension {shape.dimension}" if _has_dimension(proposition) else "short tables"
    ]
    return Family(
        " and ".join(words) + "".join(f", {x.name} = {n}" for x, n in counts.items()),
        shape,
        Proposition(tuple(declarations), assumptions, at_points(explicit.statement), proposition.eventually),
        named,
        tuple(dict.fromkeys([*(at_points(knot) for maker in makers.values() for knot in maker.knots), *places])),
        concrete.is_partial(explicit.statement),
    )


@lru_cache(maxsize=32)
def _coordinates(
    declarations: tuple[Declaration, ...], dimension: int, members: tuple[tuple[Var, Expr], ...]
) -> Members:
    """The links of a claim share their run, which is most of what has to be rewritten."""
    return coordinates(Proposition(declarations, (), TRUE), dimension, dict(members))


def _has_dimension(proposition: Proposition) -> bool:
    formulas = (proposition.statement, *proposition.assumptions, *(d.variable for d in proposition.declarations))
    return any(map(is_abstract, subterms(*formulas, under_binders=True)))


def _size(proposition: Proposition, x: Var, wanted: int) -> int:
    """The value that is nearest to the wanted one, as far as numerals bound it."""
    domain = next(d.domain for d in proposition.declarations if d.variable is x)
    ends = [integer_value(end) for end in domain.args]
    if domain.op not in INTERVALS:
        return min((end for end in ends if end is not None), key=lambda end: abs(end - wanted), default=wanted)
    low, high = ends
    wanted = wanted if high is None else min(wanted, high - (domain.op[1] == ")"))
    return wanted if low is None else max(wanted, low + (domain.op[0] == "("))


def _family_sizes(proposition: Proposition, wanted: int) -> dict[Var, int]:
    domains = (node for node in subterms(*(d.domain for d in proposition.declarations)) if node.op == "family")
    used = frozenset().union(*(domain.args[0].free for domain in domains))
    return {x: _size(proposition, x, wanted) for x in sorted(used, key=repr) if x.sort == INT}


def _made(
    proposition: Proposition, shape: Shape, fixed: Mapping[Var, Expr]
) -> tuple[dict[Var, Maker], dict[Var, Expr]]:
    """A value for each variable. A number that ranges over an interval or a list stands for itself."""
    formulas = (proposition.statement, *proposition.assumptions)
    objects = [d.variable for d in proposition.declarations if is_object(d.variable) and d.variable.sort.kind != "map"]
    read, makers, values = sequences_read(*formulas), {}, {}
    indices = _indices(formulas) if shape.size > 1 else range(0)
    for d in proposition.declarations:
        x = d.variable
        if x in fixed or (x.sort.is_real and d.domain.op in (*INTERVALS, "set")):
            values[x] = fixed.get(x, x)
            continue
        maker = makers[x] = Maker(
            x.name, shape, indices if x in read else range(0), len(objects) == 1, objects[:1] == [x]
        )
        values[x] = maker.value(x.sort, _with_numerals(d.domain, fixed))
        if x.sort.sequence and x not in read and not is_object(x) and d.domain is WHOLE:
            values[x] = substitute(values[x], {each.variable: ZERO for each in maker.declarations})
            maker.declarations.clear()
    return makers, values


def _with_numerals(domain: Expr, fixed: Mapping[Var, Expr]) -> Expr:
    if domain.op == "family":
        size = substitute(domain.args[0], fixed)
        return call("family", integer_value(size) or size, _with_numerals(domain.args[1], fixed))
    return (
        rebuild(domain, [_with_numerals(part, fixed) for part in domain.args])
        if domain.op in ("meet", "sequences")
        else domain
    )


def _indices(formulas: Sequence[Expr]) -> range:
    """Those at which a sequence has a term of its own: the first few, and all that the claim writes as numerals."""
    nodes = list(subterms(*formulas, under_binders=True))
    places = [node.args[1] for node in nodes if node.op == "at"]
    places += [
        end
        for node in nodes
        if isinstance(node, Bind) and node.variables[0].sort == INT
        for d in node.args[:1]
        for end in d.args
    ]
    return range(min(MOST_TERMS, max([3, *(integer_value(place) or 0 for place in places)]) + 1))
