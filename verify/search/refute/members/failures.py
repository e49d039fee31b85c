"""Simple values for a claim's parameters, and the ways in which it can fail there, as lists of linear comparisons."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, product

from flint import fmpq

from symbolic.language.build import MINUS_OO, OO, call, lt, membership, normal
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import App, Bind, Expr, Num, Var
from verify.claims.model import Declaration
from verify.kernel.goal import Rejected
from verify.kernel.numerals import rational_value
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.definitions import definition
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.estimation.forms import approximate, is_scalar
from verify.search.estimation.linear import is_linear
from verify.search.estimation.norms import sides, square
from verify.search.estimation.setting import is_vector_relation, rational_root

_PARTS = tuple(
    fmpq(*part) for part in ((1, 1), (19, 20), (1, 2), (1, 25), (3, 4), (0, 1), (199, 200), (1, 4), (1, 100))
)
_MULTIPLES = (25, 4, 100, 9, 1, 2, 400)
_SIZES = (fmpq(1), fmpq(1, 2), fmpq(2), fmpq(1, 10), fmpq(10))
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
            value for value in dict.fromkeys(_values(x, domain)) if not looks_false((), membership(value, domain))
        )
        for more, value in enumerate(inside):
            heappush(waiting, (rank + more * (0.4 if x.sort == INT else 1), next(tickets), {**values, x: value}))


def _values(x: Var, domain: Expr) -> list[Expr]:
    if x.sort.sequence:  # the terms that no line gives
        return [call("table", 1)]
    if domain.op not in INTERVALS:
        return list(domain.args)
    low, high = domain.args
    if x.sort == INT:
        first = 0 if low is MINUS_OO else approximate(low).ceil()
        return [Num(first + step) for step in _STEPS]
    if low is not MINUS_OO and high is not OO:
        return [folded(low + (high - low) * part) for part in _PARTS]
    if low is not MINUS_OO and approximate(low) > 0:
        return [folded(low * multiple) for multiple in _MULTIPLES]
    if high is not OO:
        return [folded(high - size) for size in (*_SIZES, 0)]
    return (
        [folded(low + size) for size in (*_SIZES, 0)]
        if low is not MINUS_OO
        else [Num(s * z) for z in _SIZES for s in (1, -1)]
    )


def folded(expr: Expr) -> Expr:
    """With a numeral for each rational root of a number, and for the whole if it is rational."""
    while True:
        roots = (t for t in subterms(expr, under_binders=True) if t.op == "sqrt")
        exact = {t: Num(root) for t in roots if (root := rational_root(rational_value(t.args[0]))) is not None}
        if not exact:
            return expr if (whole := rational_value(expr)) is None else Num(whole)
        expr = replace(expr, exact)


def ways(statement: Expr, at: Attempt) -> Iterator[tuple[Expr, ...]]:
    """Conjunctions that make the statement true. Raises `Rejected` if it cannot be made linear."""
    match statement := normal(statement):
        case _ if is_scalar(statement):
            if not looks_false((), statement):
                yield ()
        case App("and", parts):
            yield from (sum(choice, ()) for choice in product(*(list(ways(part, at)) for part in parts)))
        case App("or", parts):
            yield from (way for part in parts for way in ways(part, at))
        case App("implies", (a, b)):
            yield from ways(call("or", call("not", a), b), at)
        case Bind("forall" | "exists" as op, _, _, _):
            yield from ways(_spread(statement, "and" if op == "forall" else "or"), at)
        case _ if is_vector_relation(statement):
            yield (statement,)
        case App("ne", (a, b)):
            yield from ways(call("or", lt(a, b), lt(b, a)), at)
        case _:
            yield from _linear_ways(statement, at)


def _linear_ways(comparison: Expr, at: Attempt) -> Iterator[tuple[Expr, ...]]:
    if not is_comparison(comparison):
        raise Rejected("the statement is not a comparison")
    inner = [t for t in subterms(comparison) if not is_scalar(t)]
    if extreme := next((t for t in inner if t.op in ("sup", "inf")), None):
        yield from ways(replace(comparison, {extreme: _spread(extreme, "max" if extreme.op == "sup" else "min")}), at)
    elif piecewise := next((t for t in inner if t.op in ("abs", "min", "max")), None):
        for *conditions, meaning in (case.args for case in definition(piecewise).args):
            yield from ways(call("and", *conditions, replace(comparison, {piecewise: meaning.args[1]})), at)
    elif pair := sides(at, comparison):
        if approximate(pair[1][0]) >= 0:
            yield (call(comparison.op, *map(square, pair)),)
    elif is_linear(slack(comparison)):
        yield (comparison,)
    else:
        raise Rejected("the comparison is not linear")


def _spread(binder: Expr, op: str) -> Expr:
    """A binder over a short range of integers, term by term."""
    domain = binder.args[0]
    if not isinstance(binder, Bind) or binder.variables[0].sort != INT or domain.op != "[]":
        raise Rejected("the range is not finite")
    low, high = (int(approximate(end)) for end in domain.args)
    parts = [body_at(binder, i) for i in range(low, min(high, low + _STEPS[-1]) + 1)]
    return parts[0] if len(parts) == 1 else call(op, *parts)
