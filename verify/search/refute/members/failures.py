"""Simple values for a claim's parameters, and the ways in which it can fail there, as conditions on unknown samples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, islice, product

from flint import fmpq

from symbolic.language.build import MINUS_OO, OO, call, lt, membership, negate
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, REAL, VECTOR
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ZERO, App, Bind, Expr, Num, Var
from verify.claims.model import Declaration
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected, require
from verify.numeric.judge import is_estimate
from verify.numeric.margins import atoms
from verify.search.refute.members.shapes import Bounds
from verify.search.refute.members.unknowns import Form, Length, Sample, Unknowns, Vector, combined, is_constant
from verify.search.refute.members.unknowns import product as inner
from verify.search.terms.constants import approximate, plain

MOST_WAYS = 8
_PARTS = tuple(
    fmpq(*part) for part in ((1, 1), (19, 20), (1, 2), (1, 25), (3, 4), (0, 1), (199, 200), (1, 4), (1, 100))
)
_MULTIPLES = (25, 4, 100, 9, 1, 2, 400)
_SIZES = (fmpq(1), fmpq(1, 2), fmpq(2), fmpq(1, 10), fmpq(10))
_FACTORS = tuple(fmpq(*part) for part in ((1, 1), (1, 2), (2, 3), (1, 3), (3, 2), (2, 1), (1, 4), (1, 10)))
_STEPS = (0, 1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20)


def is_assignable(x: Var) -> bool:
    return x.sort.is_real or x.sort == REAL.sequences


def assignments(declarations: Sequence[Declaration]) -> Iterator[dict[Var, Expr]]:
    """In the order of the sum of the ranks of their values. An integer's rank counts for less."""
    tickets = count()
    waiting: list[tuple[float, int, dict[Var, Expr]]] = [(0, next(tickets), {})]
    while waiting:
        rank, _, values = heappop(waiting)
        if len(values) == len(declarations):
            yield values
            continue
        x, domain = declarations[len(values)].variable, substitute(declarations[len(values)].domain, values)
        inside = (
            value
            for value in dict.fromkeys(_values(x, domain))
            if x.sort.sequence or decide(membership(value, domain), 3) is not False
        )
        for more, value in enumerate(inside):
            heappush(waiting, (rank + more * (0.4 if x.sort == INT else 1), next(tickets), {**values, x: value}))


def _values(x: Var, domain: Expr) -> list[Expr]:
    if x.sort.sequence:  # the terms that no line gives
        return [
            call("table", value) for value in (_values(Var(x.name), domain.args[-1])[:3] if domain.args else _FACTORS)
        ]
    if domain.op not in INTERVALS:
        return list(domain.args) if domain.op == "set" else _values(x, domain.args[0])
    low, high = domain.args
    if x.sort == INT:
        first = 0 if low is MINUS_OO else (approximate(low) or fmpq()).ceil()
        return [Num(first + step) for step in _STEPS]
    if low is not MINUS_OO and high is not OO:
        return [plain(low + (high - low) * part) for part in _PARTS]
    if low is not MINUS_OO and (approximate(low) or 0) > 0:
        return [plain(low * multiple) for multiple in _MULTIPLES]
    if high is not OO:
        return [plain(high - size) for size in (*_SIZES, 0)]
    return (
        [plain(low + size) for size in (*_SIZES, 0)]
        if low is not MINUS_OO
        else [Num(s * z) for z in _SIZES for s in (1, -1)]
    )


@dataclass(frozen=True, slots=True)
class Condition:
    """0 < form, 0 <= form or 0 = form. With a `diameter`, the form is a bound on the square of that.

    A `ceiling` is a function, and what takes the place of the form for each of its samples.
    """

    op: str
    form: Form
    diameter: Expr | None = None
    ceiling: tuple[Expr, Callable[[Sample], Form]] | None = None


def ways(statement: Expr) -> Iterator[tuple[Expr, ...]]:
    """Conjunctions of atoms that make a statement true. What is said of endless things is left to the kernel."""
    match statement:
        case _ if is_constant(statement):
            if decide(statement, 3) is not False:
                yield ()
        case App("and", parts):
            yield from (sum(choice, ()) for choice in product(*(list(islice(ways(part), MOST_WAYS)) for part in parts)))
        case App("or", parts):
            yield from (way for part in parts for way in ways(part))
        case App("implies", (a, b)):
            yield from ways(call("or", negate(a), b))
        case App("ne", (a, b)) if a.sort != VECTOR:
            yield from ways(call("or", lt(a, b), lt(b, a)))
        case App("in_domain" | "nonempty" | "bounded" | "finite" | "single_valued"):
            yield ()
        case App("member"):
            yield (statement,)
        case Bind("forall", (z,)) if z.sort == VECTOR:
            yield (statement,)
        case Bind("exists", (z,), (domain,)) if z.sort == VECTOR:
            y = Var(f"#{z.name}{statement.size}", VECTOR)
            yield from ways(call("and", membership(y, domain), body_at(statement, y)))
        case Bind("forall") if is_estimate(statement) or statement.variables[0].sort != INT:
            yield ()
        case Bind("forall" | "exists" as op):
            ends = [call("true" if op == "forall" else "false")] * 2
            yield from ways(call("and" if op == "forall" else "or", *Unknowns(()).instances(statement), *ends))
        case App("lt" | "le"):
            yield from _without_extremes(statement)
        case App("eq" | "ne" | "contains"):
            yield (statement,)


def _without_extremes(comparison: Expr) -> Iterator[tuple[Expr, ...]]:
    """A comparison that is monotone in a maximum holds for some of its terms, or for all. Its slope tells which."""
    outer = (t for t in reversed(list(subterms(comparison))) if not is_constant(t))
    extreme = next((t for t in outer if t.op in ("sup", "inf", "max", "min", "abs")), None)
    if extreme is None:
        yield (comparison,)
        return
    terms = (
        Unknowns(()).instances(extreme)
        if isinstance(extreme, Bind)
        else [*extreme.args, *[-extreme.args[0]] * (extreme.op == "abs")]
    )
    t, probe = Var("#extreme", VECTOR), Unknowns(())
    probe.vector(t)
    small, large = replace(comparison, {extreme: call("dot", t, t)}).args
    try:
        rises = probe.form(large - small).get((0, 0), 0) > 0
    except Rejected:  # another extreme lies beside it
        rises = extreme in subterms(comparison.args[1])
    cases = [replace(comparison, {extreme: term}) for term in terms]
    yield from ways(call("or" if rises == (extreme.op not in ("inf", "min")) else "and", *cases, *cases[:1]))


def conditions(way: Sequence[Expr], unknowns: Unknowns) -> list[Condition]:
    """Equations of vectors go to the unknowns."""
    found = []
    for atom in dict.fromkeys(way):
        if isinstance(atom, Bind):
            with suppress(Rejected):
                found += _throughout(atom, unknowns)
            continue
        a, b = atom.args
        if atom.op == "contains":
            unknowns.place(unknowns.vector(b), a)
        elif a.sort != VECTOR:
            found += _squared(atom.op, combined((1, unknowns.form(b)), (-1, unknowns.form(a))))
        elif atom.op == "eq":
            unknowns.equations.append(unknowns.vector(a - b))
        else:
            found.append(Condition("lt", inner(unknowns.vector(a - b), unknowns.vector(a - b))))
    return found + [Condition("eq", form) for form in unknowns.orthogonal]


def global_minima(unknowns: Unknowns, classes: Mapping[Var, Sequence[Expr]]) -> list[Condition]:
    """A slope of 0 does not make a minimiser of a sum that is not convex. No step from a sample may lead below it."""
    found = []
    for parts, lowest in unknowns.minimised:
        bounds = {f: Bounds.of(classes[min(f.free, key=repr)]) for f in parts}
        ends = [[(c, (bounds[f].low, bounds[f].high)[side == (c > 0)]) for f, c in parts.items()] for side in (0, 1)]
        low, high = (
            sum((c * unknowns.number(end) for c, end in each if end), fmpq()) if all(e for _, e in each) else None
            for each in ends
        )
        if (low is not None and low >= 0) or not all(each.single for each in bounds.values()):
            continue
        for x in [sample.point for sample in unknowns.samples[min(parts, key=repr)] if sample.point != lowest]:
            here, there = ([(c, unknowns.sample(f, y)) for f, c in parts.items()] for y in (x, lowest))
            slope = combined(*((c, sample.slope) for c, sample in here))
            rise: list[tuple[fmpq, Form]] = [(c, {s.value: fmpq(1)}) for c, s in (*here, *((-c, s) for c, s in there))]
            found.append(Condition("le", combined(*rise, (-1 / (2 * high) if high else 0, inner(slope, slope)))))
    return found


def _throughout(binder: Bind, unknowns: Unknowns) -> list[Condition]:
    """That a quadratic in z, plus multiples of values of convex functions at z, is nowhere negative.

    If that is convex, it is so at its minimiser. If one function has a minus sign, that function is taken to be the
    largest of its tangents, and each of them must lie below the quadratic. Anything else is `Rejected`.
    """
    z, (domain,) = Var("#every", VECTOR), binder.args
    domain, body = domain.args[0] if domain.op == "such_that" else domain, body_at(binder, z)
    stated = [part for part in atoms(body) if "in_domain" not in part.ops]
    require(len(stated) == 1 and stated[0].op == "le", "this is not one inequality")
    slack = stated[0].args[1] - stated[0].args[0]
    values = [t for t in subterms(slack) if t.op == "value" and t.args[1] is z]
    marks = {t: call("dot", *[Var(f"#value {i}", VECTOR)] * 2) for i, t in enumerate(values)}
    rest, probe = replace(slack, marks), Unknowns(())
    require(values and not any(z in t.free for t in subterms(rest) if t.op in ("grad", "apply", "value")), "not linear")
    (own,), places = probe.vector(z), [min(probe.vector(mark.args[0])) for mark in marks.values()]
    form = probe.form(rest)
    require(not any(isinstance(key, Length) for key in form), "a norm stands beside a square")
    a, weights = form.get((own, own), fmpq()), [form.get((i, i), fmpq()) for i in places]
    functions = [unknowns.member(t.args[0]) for t in values]
    require(all(f.free.isdisjoint(unknowns.single) for f in functions), "the largest tangent has no gradient")
    unknowns.throughout.update(functions)
    if a >= 0 and min(weights) >= 0:
        return [Condition("le", unknowns.form(substitute(slack, {z: unknowns.least_point(slack, z, domain)})))]
    require(a > 0 and len(values) == 1, "the slack is neither convex nor the gap above one function")
    quadratic, (c,), origin = replace(slack, dict.fromkeys(values, ZERO)), weights, App("origin")
    b = unknowns.gradient(quadratic, z, {})
    constant = unknowns.form(substitute(quadratic, {z: origin}))

    def lowest(tangent: Sample) -> Form:
        slope = combined((1, b), (c, tangent.slope))
        height: Form = {tangent.value: fmpq(1)}
        return combined(
            (1, constant), (c, height), (-c, inner(tangent.slope, tangent.point)), (-1 / (4 * a), inner(slope, slope))
        )

    return [Condition("le", {}, ceiling=(functions[0], lowest))]


def _squared(op: str, slack: Form) -> list[Condition]:
    """Between two lengths, or a length and a number, the comparison is that of their squares."""
    lengths = [key for key in slack if isinstance(key, Length)]
    if not lengths:
        return [Condition(op, slack)]
    require(len(slack) <= 2 and slack.keys() <= {None, *lengths}, "a norm stands beside a square")
    if op != "eq" and all(c > 0 for c in slack.values()) and (op == "le" or None in slack):
        return []
    squares: list[tuple[fmpq, Form]] = []
    diameter = None
    for key, c in slack.items():
        of: Vector | Expr | None = key.of if isinstance(key, Length) else None
        if isinstance(of, Expr):
            require(c < 0 or op == "eq", "a diameter is bounded from below")
            diameter, scale = of, 1 / c**2
        else:
            squares.append((c * abs(c), {None: fmpq(1)} if of is None else inner(of, of)))
    if diameter:
        return [Condition("le", combined(*((scale * abs(c), form) for c, form in squares)), diameter)]
    return [Condition(op, combined(*squares))]
