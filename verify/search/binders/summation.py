"""Bounds for a long sum, from an approximate antidifference G of its terms (as in the Euler–Maclaurin formula).

G is built term by term, each cancelling the leading term of f(i) - (G(i + 1) - G(i)). Leaving out the last term, and
doubling it, give residuals of opposite signs, and so two telescoping sums that enclose the given one.
"""

from math import ceil

from symbolic.language.build import OO, all_of, call, forall, interval, le, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.asymptotics.scale import Monomial, Scale
from verify.kernel.asymptotics.series import Series
from verify.kernel.evaluation import enclose
from verify.kernel.rules import sums
from verify.kernel.rules.arithmetic import slack
from verify.search.attempt import Attempt, Stuck
from verify.search.binders.asymptote import Asymptote, Bounds
from verify.search.binders.steps import abstractly
from verify.search.discrete.forms import affine, tidy, vanishes
from verify.search.discrete.ranges import over, termwise

_MOST_TERMS = 7
_VANISHING_TERMS = 3
_LEAST_HEAD = 20


def sum_bounds(whole: Bind, outer: Asymptote) -> Bounds:
    first, last = sums.ends(whole)
    at, i = outer.at, fresh("i", (*outer.at.goal.free, *whole.free), INT)
    f = body_at(whole, i)
    if f.free != {i} or last is OO:
        raise Stuck(at.goal)
    below, above = _antidifferences(outer.anew(i), f, i)
    each = le(_difference(below, i), f), le(f, _difference(above, i))
    start = max(_LEAST_HEAD, *(int(outer.anew(i).start(slack(comparison))) for comparison in each))
    head: Expr
    if first.free:
        head, tail, provided = ZERO, whole, all_of(le(start, first), le(first, last + 1))
    else:
        start = max(start, ceil(enclose(first, 64).upper()) + 1)
        head, tail, provided = over(whole, first, start - 1), over(whole, start, last), le(start, last)
    a, b = sums.ends(tail)[0], affine(last + 1).term
    low, high = (head + substitute(G, {i: b}) - substitute(G, {i: a}) for G in (below, above))

    def prove(at: Attempt) -> None:
        known = len(at.goal.hypotheses)
        if tail is not whole:
            at = at.then(sums.split_range, whole, (head, tail))
        for sign, G, comparison in zip((-1, 1), (below, above), each, strict=True):
            at = at.have(forall(i, interval(start, OO), comparison), by=lambda at: at.keep(lambda h: False).solve())
            at = termwise(at, "le", (tail,), (Num(sign),), i, sign * G)
        abstractly(at, *(h for h in at.goal.hypotheses[known:] if h.op != "forall"), hiding=(whole, head, tail))

    return Bounds(low, high, provided, prove)


def _antidifferences(asymptote: Asymptote, f: Expr, i: Var) -> tuple[Expr, Expr]:
    """One whose differences end up below f, and one whose differences end up above it."""

    def leading(series: Series) -> tuple[Expr, Expr]:
        c, m, _ = series.factored()
        return c.expr, _written(m, series.algebra.scale, i)

    G: Expr = ZERO
    vanishing = 0
    for _ in range(_MOST_TERMS):
        residual = f - _difference(G, i)
        c, m = asymptote.read(residual, leading)
        for H in (m, i * m, i * m * call("log", i), i * m * call("log", i) * call("log", call("log", i))):
            if H is not ONE and (share := _ratio(asymptote, _difference(H, i), m)) is not None:
                break
        else:
            raise Stuck(asymptote.at.goal)
        shorter, G = G, G + tidy(c / share * H)
        vanishing += asymptote.limit(H) is ZERO
        if vanishing == _VANISHING_TERMS:
            break
    return (shorter, 2 * G - shorter) if asymptote.sign(residual) > 0 else (2 * G - shorter, shorter)


def _ratio(asymptote: Asymptote, a: Expr, b: Expr) -> Expr | None:
    limit = None if vanishes(a) else asymptote.limit(a / b)
    return None if limit is None or limit is ZERO or not limit.sort.is_real else limit


def _difference(G: Expr, i: Var) -> Expr:
    return substitute(G, {i: i + 1}) - G


def _written(m: Monomial, scale: Scale, x: Var) -> Expr:
    bases: dict[Monomial, Expr] = {scale.log: x, scale.log_log: call("log", x)}
    powers = (bases[n] ** c.expr if n in bases else call("exp", c.expr * _written(n, scale, x)) for n, c in m.exponent)
    return product((call("log", call("log", x)) ** m.p, *powers))
