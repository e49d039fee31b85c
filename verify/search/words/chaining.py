"""Inequalities between many norms, as a person chains them: put for each in turn the bound that is known of it.

If the gap is s = s′ + q·(u − v) with q >= 0, and v <= u is known, then it is enough that s′ >= 0, which has no v.
"""

from collections.abc import Iterator, Sequence

from symbolic.language.build import call, le
from symbolic.language.tree import Expr
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import factored

GLANCE_SECONDS = 0.1


def by_chaining(at: Attempt, unknowns: Sequence[Expr]) -> None:
    """Each of the unknowns is put for at most once, by a hypothesis that is then spent."""
    conclusion = at.goal.conclusion
    if conclusion.op not in ("le", "lt") or not is_comparison(conclusion):
        return None
    for v, h, q, rest in _eliminations(at, unknowns):
        smaller = call("le" if h.op == "lt" and q.rational else conclusion.op, 0, rest)
        others = [x for x in unknowns if x is not v]

        def remainder(side: Attempt, h: Expr = h, others: Sequence[Expr] = others) -> None:
            side = side.without(h)
            by_chaining(side, others)
            if not side.closed and side.shows(side.goal.conclusion, seconds=GLANCE_SECONDS):
                side.solve()

        if at.aside(smaller).tries(lambda side: side.remembering(remainder)):
            return at.close(combine, (smaller, le(0, q), h), slack(smaller) + slack(le(0, q)) * slack(h))
    return None


def _eliminations(at: Attempt, unknowns: Sequence[Expr]) -> Iterator[tuple[Expr, Expr, Expr, Expr]]:
    """For the first unknown that has a bound on the side that is needed: v, the hypothesis, q and s′."""
    gap = slack(at.goal.conclusion)
    bounds = [h for h in at.goal.hypotheses if h.op in ("le", "lt") and is_comparison(h)]
    ring = Ring([gap, *unknowns, *map(slack, bounds)])

    def slope(term: Expr, v: Expr) -> Expr | None:
        (top, bottom), position = ring.quotient(term), ring.position(v)
        if top.degrees()[position] != 1 or bottom.degrees()[position] > 0:
            return None
        return factored(ring, coefficients_in(top, position)[1], bottom)

    for v in unknowns:
        found = False
        if (a := slope(gap, v)) is None:
            continue
        for h in sorted(bounds, key=lambda h: -h.size):
            at.check_time()
            if (b := slope(slack(h), v)) and b.rational and h.size > 3 - (b.rational < 0):
                q = factored(ring, *ring.quotient(a / b))
                if at.shows(le(0, q), seconds=GLANCE_SECONDS):
                    found = True
                    yield v, h, q, factored(ring, *ring.quotient(gap - a / b * slack(h)))
        if found:
            return
