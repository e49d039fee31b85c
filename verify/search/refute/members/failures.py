"""Simple values for a claim's parameters, and the ways in which it can fail there, as conditions on unknown samples."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, islice, product

from flint import fmpq

from symbolic.language.build import MINUS_OO, OO, call, lt, membership, negate
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, REAL, VECTOR
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import App, Bind, Expr, Num, Var
from verify.claims.model import Declaration
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected, require
from verify.numeric.judge import is_estimate
from verify.search.refute.members.unknowns import Form, Length, Unknowns, Vector, combined, is_constant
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
    """0 < form, 0 <= form or 0 = form. With a `diameter`, the form is a bound on the square of that."""

    op: str
    form: Form
    diameter: Expr | None = None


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
        case App("in_domain" | "nonempty" | "bounded" | "finite" | "member" | "single_valued"):
            yield ()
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
