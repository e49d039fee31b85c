"""A series of numbers between two constants: many first terms, computed, and a bound on the size of all the rest.

Without its factors that oscillate, the term has an antiderivative G that tends to 0. The differences of G then
dominate the tail, and telescope.
"""

from functools import partial
from itertools import islice

from symbolic.language.build import OO, all_of, call, le, negate
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.evaluation import decide, is_closed
from verify.kernel.rules import sums
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.sums import ends
from verify.search.calculus.term_bounds import with_enclosures
from verify.search.core.attempt import Attempt, LooksFalse
from verify.search.logic.moves import abstractly, introduce
from verify.search.sequences.antiderivatives import integral_bounds
from verify.search.sequences.ranges import index_for, is_finite, over, termwise, with_body, with_parts
from verify.search.sequences.reduction import seems_termwise
from verify.search.sums.summation import open_series
from verify.search.sums.telescoping import by_mean_value
from verify.search.terms.linear import shifted
from verify.search.terms.rational import tidy

HEADS = (10, 100, 1000, 10_000)


def by_enclosed_tail(at: Attempt) -> None:
    goal = at.goal.conclusion
    for series in [s for s in open_series(at) if is_closed(goal) and s.sort.is_real][:1]:
        i, first = index_for(at, series), ends(series)[0]
        f = body_at(series, i)
        waves = [t for t in subterms(f) if t.op in ("sin", "cos") or (t.op == "pow" and t.args[0].rational == -1)]
        size = tidy(replace(f, dict.fromkeys(waves, ONE)))
        if not waves or not seems_termwise(at, i, first + HEADS[0], OO, le(call("abs", f), size)):
            return None
        for G in islice(integral_bounds(size, i), 1, 2):
            for count in HEADS:
                at.check_time()
                head, rest = over(series, first, first + count - 1), -substitute(G, {i: first + count})
                if not decide(le(0, -substitute(G, {i: 10**100})), stages=1):
                    return None  # the series converges only through its signs, if at all
                if goal is is_finite(series) or _holds_between(goal, series, head - rest, head + rest):
                    return _enclose(at, series, head, i, size, G, waves)
                if _holds_between(negate(goal), series, head - rest, head + rest):
                    raise LooksFalse(at.goal)
    return None


def _holds_between(goal: Expr, series: Bind, low: Expr, high: Expr) -> bool:
    """As far as the two ends tell; `!=` is to hold for one reason at both."""
    sides = [call("lt", *goal.args), call("lt", *goal.args[::-1])] if goal.op == "ne" else [goal]
    return is_comparison(goal) and any(
        all(decide(replace(side, {series: end}), stages=1) for end in (low, high)) for side in sides
    )


def _enclose(at: Attempt, series: Bind, head: Bind, i: Var, size: Expr, G: Expr, waves: list[Expr]) -> None:
    tail = over(series, ends(head)[1] + 1, OO)
    majorant = with_body(tail, i, shifted(G, i, 1) - G)
    at = termwise(at.keep(lambda h: "sum" not in h.ops), "eq", (majorant,), (ONE,), i, G)
    *finite, each, at = at.apply(sums.dominated, tail, majorant)
    each = introduce(each.keep(lambda h: False), i)
    small, large = le(call("abs", body_at(series, i)), size), le(size, majorant.body)
    each = each.have(small, partial(_whatever_the_waves, waves))
    each = each.have(large, lambda at: by_mean_value(size, G, i, at.without(small)))
    abstractly(each, small, large, hiding=(*small.args, majorant.body))
    for side in finite:
        side.solve()
    at = with_parts(at, series, (head, tail))
    if at.goal.evident(at.goal.conclusion):
        return at.solve()
    constants = [t for t in subterms(at.goal.conclusion) if t.op == "sum" and t is not series]
    at = with_enclosures(at.keep(is_comparison), [head, *constants])
    return abstractly(at, *at.goal.hypotheses, hiding=(series, head, tail, majorant, *constants))


def _whatever_the_waves(waves: list[Expr], at: Attempt) -> None:
    for wave in waves:
        at = at.have(all_of(le(-1, wave), le(wave, 1)))
    abstractly(at, *at.goal.hypotheses, hiding=waves)
