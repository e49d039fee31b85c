"""Families of explicit functions, which turn a claim over a function class into ordinary claims that can be sampled.

The numbers that define a function become variables of the claim. They are named after it (`f.a`, `f.b1`), and no
claim file can spell such a name.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from symbolic.language.build import LINE, OO, call, interval
from symbolic.language.explicit import point_sort
from symbolic.language.sorts import FUNCTION, INT, VECTOR, SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ZERO, Expr, Num, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel.instance import has_vectors, instance

HORIZON = 40
"""How far along a run the grid looks, where the claim sets no end."""
SHIFTED_HORIZON = 4

_New = Callable[[str, Expr], Expr]


@dataclass(frozen=True, slots=True)
class Family:
    """`values` gives each abstract variable of the claim, in terms of the variables of `proposition`."""

    description: str
    proposition: Proposition
    values: Mapping[str, Expr]

    def witness(self, original: Proposition, point: Mapping[str, Expr]) -> dict[str, Expr]:
        """A witness for the original claim, from one for this family."""
        known = {d.variable: point[d.variable.name] for d in self.proposition.declarations}
        names = [d.variable.name for d in original.declarations]
        return {name: substitute(self.values[name], known) if name in self.values else point[name] for name in names}


@dataclass(frozen=True, slots=True)
class _Shape:
    """A function has its least value 0 at the origin unless it is `shifted`; floats then lose no digits near it."""

    description: str
    dimension: int = 1
    knots: int = 0
    shifted: bool = False


_QUADRATICS = (
    _Shape("quadratics on the line"),
    _Shape("shifted quadratics on the line", shifted=True),
    _Shape("quadratics in the plane", 2),
)
_SPLINES = tuple(_Shape(f"piecewise quadratics on the line with {n + 1} pieces", 1, n) for n in (1, 2))
_VECTORS = tuple(_Shape(f"vectors of dimension {n}", n) for n in (1, 2, 3))


def families(proposition: Proposition, horizon: int) -> Iterator[Family]:
    """The simplest first."""
    if not has_vectors(proposition):
        return
    classes = {d.domain.op for d in proposition.declarations if d.variable.sort == FUNCTION}
    shapes = (
        (*_QUADRATICS[:2], *(_SPLINES if classes != {"quadratic"} else ()), _QUADRATICS[2]) if classes else _VECTORS
    )
    for shape in shapes:
        try:
            family = _family(proposition, shape)
        except SortError:  # a function is bound inside the statement
            return
        yield _within(family, min(horizon, SHIFTED_HORIZON) if shape.shifted else horizon // shape.dimension)


def _family(proposition: Proposition, shape: _Shape) -> Family:
    dimension = shape.dimension
    added: dict[str, list[Declaration]] = {}
    values: dict[str, Expr] = {}
    functions: dict[Var, Expr] = {}
    for declaration in proposition.declarations:
        x, domain = declaration.variable, declaration.domain

        def new(suffix: str, where: Expr, owner: str = x.name) -> Expr:
            added.setdefault(owner, []).append(Declaration(Var(f"{owner}.{suffix}"), where))
            return added[owner][-1].variable

        if x.sort == FUNCTION:
            values[x.name] = functions[x] = _function(new, domain, shape)
        elif domain.op == "minimisers":
            values[x.name] = values[repr(domain.args[0])].args[0]
        elif x.sort == VECTOR and dimension > 1:
            values[x.name] = call("column", *(new(str(i + 1), LINE) for i in range(dimension)))
    concrete = instance(proposition, dimension, functions)
    points = {Var(name, point_sort(dimension)): value for name, value in values.items() if value.sort != FUNCTION}
    kept = {d.variable.name: [d] for d in concrete.declarations if d.variable not in points}
    ordered = (d for old in proposition.declarations for d in (kept | added).get(old.variable.name, ()))
    evident = len(concrete.assumptions) - len(proposition.assumptions)  # the new variables' domains ensure these
    proper = [_proper(*d.domain.args) for d in proposition.declarations if d.variable.sort == FUNCTION]
    concrete = replace(
        concrete,
        declarations=tuple(Declaration(d.variable, substitute(d.domain, points)) for d in ordered),
        assumptions=(*proper, *(substitute(assumption, points) for assumption in concrete.assumptions[evident:])),
        statement=substitute(concrete.statement, points),
    )
    return Family(shape.description, concrete, values)


def _proper(m: Expr, L: Expr) -> Expr:
    return call("and", call("le", 0, m), call("lt", 0, L))


def _function(new: _New, domain: Expr, shape: _Shape) -> Expr:
    spectrum = interval(domain.args[0], domain.args[1])
    if shape.dimension > 1:
        eigenvalues = [new(f"a{i + 1}", spectrum) for i in range(shape.dimension)]
        return call("paraboloid", call("column", *[ZERO] * shape.dimension), ZERO, call("column", *eigenvalues))
    a = new("a", spectrum)
    s, c = (new("s", LINE), new("c", LINE)) if shape.shifted else (ZERO, ZERO)
    reach = [new(f"b{i + 1}", interval(ZERO, OO)) for i in range(0 if domain.op == "quadratic" else shape.knots)]
    sides = zip(("above", "below"), (1, -1), reach, strict=False)
    return call("spline", s, c, a, *(call(side, b if sign > 0 else -b, new(side, spectrum)) for side, sign, b in sides))


def _within(family: Family, horizon: int) -> Family:
    """Each unbounded integer that counts the steps of a run stops at the horizon."""
    proposition = family.proposition
    terms = subterms(proposition.statement, *proposition.assumptions, under_binders=True)
    counters = {x for term in terms if term.op == "at" for x in term.args[1].free if x.sort == INT}
    declarations, description = list(proposition.declarations), family.description
    for i, d in enumerate(declarations):
        if d.variable in counters and d.domain.args[1:] == (OO,) and d.variable is not proposition.eventually:
            last = d.domain.args[0] + horizon if (d.domain.args[0].rational or 0) > horizon // 2 else Num(horizon)
            declarations[i] = Declaration(d.variable, interval(d.domain.args[0], last, d.domain.op[0] + "]"))
            description += f", {d.variable.name} up to {last!r}"
    return Family(description, replace(proposition, declarations=tuple(declarations)), family.values)
