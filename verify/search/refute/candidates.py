"""Exact points that no sample hits: zeros of divisors, solutions of equations, tight minima, centres of bumps."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from flint import fmpq

from symbolic.language.build import call
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.search.refute.points import Chart
from verify.search.refute.shrinking import critical_terms, vanishing
from verify.search.terms.constants import complexity, recognised, roundings
from verify.search.terms.solutions import Values, plan, solved, zeros

CLOSE = fmpq(1, 10**6)
MOST_ZEROS = 48


def exact_points(chart: Chart) -> Iterator[Values]:
    """Near the chart's origin, with the equations that it satisfies to many digits made exactly true."""
    near = chart.origin
    for ops in (("eq", "ne"), ("eq", "ne", "le", "ge", "lt", "gt", "div", "log", "pow")):
        yield from _solutions(vanishing(critical_terms(chart, ops), near, fmpq(1, 10**30)), near)


def tight_points(chart: Chart) -> Iterator[Values]:
    """Near the chart's origin, where a term that is small there vanishes: by crossing zero, or by touching it."""
    near = chart.origin
    for tolerance in (CLOSE**2, CLOSE, 1000 * CLOSE):
        yield {x: _recognise(value, tolerance) if x.sort != INT else value for x, value in near.items()}
    small = vanishing(critical_terms(chart), near, CLOSE)
    yield from _solutions(small, near)
    for g in small[-2:]:
        others = [h for h in small if h is not g]
        held = {x for h in others for x in h.free}
        with suppress(Rejected):
            slopes = [derivative(g, x) for x in near if x in g.free - held and x.sort != INT]
            yield from _solutions([*others, *slopes], near)


def _recognise(value: Expr, tolerance: fmpq) -> Expr:
    found = value.rational is not None and recognised(value.rational, tolerance)
    return min(value, found or value, key=complexity)


def _solutions(equations: Sequence[Expr], near: Values) -> Iterator[Values]:
    if steps := plan(equations, near, list(near)):
        for digits in (1, 3, 9):
            if values := solved(steps, {x: _rounded(value, digits) for x, value in near.items()}):
                yield values
        if values := solved(steps, near):
            yield values


def _rounded(value: Expr, digits: int) -> Expr:
    if (q := value.rational) is None or q.q == 1:
        return value
    close = (Num(r) for r in roundings(q) if abs(r - q) * 10**digits <= abs(q))
    return min(close, key=complexity, default=value)


def landmarks(chart: Chart) -> Iterator[Values]:
    """The chart's origin with one coordinate moved to a zero or a turning point of some part of the claim."""
    base, count = chart.origin, 0
    for g, x in _landmark_equations(chart):
        for root in zeros(substitute(g, {y: value for y, value in base.items() if y is not x}), x):
            if (count := count + 1) > MOST_ZEROS:
                return
            yield {**base, x: root}


def _landmark_equations(chart: Chart) -> Iterator[tuple[Expr, Var]]:
    sharp = critical_terms(chart, ("div", "log", "pow", "ne", "eq"))
    sharp += [u for node in chart.nodes if node.op == "tan" for u in chart.real_parts(call("cos", *node.args))]
    inner = [arg for node in chart.nodes if node.op in ("exp", "abs", "pow") for arg in node.args[:1]]
    inner += [node for node in chart.nodes if node.op in ("add", "sub") and node.sort.is_number and node.size <= 7]
    centres = [u for term in inner for u in chart.real_parts(term)]
    strict = critical_terms(chart, ("lt", "gt"))
    for g in dict.fromkeys((*sharp, *centres, *strict)):
        for x in _variables(g, chart.origin):
            yield g, x
            if g in strict and x.sort != INT:
                with suppress(Rejected):
                    yield derivative(g, x), x


def _variables(g: Expr, order: Iterable[Var]) -> list[Var]:
    return [x for x in order if x in g.free and g.size <= 400][::-1][:3]
