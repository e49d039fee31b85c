"""Bounds for a long sum, from an approximate antidifference G of its terms (as in the Euler–Maclaurin formula).

G is built term by term, each cancelling the leading term of f(i) - (G(i + 1) - G(i)). Leaving out the last term, and
doubling it, give residuals of opposite signs, and so two telescoping sums that enclose the given one.
"""

from functools import lru_cache
from math import ceil

from symbolic.language.build import FALSE, OO, TRUE, all_of, call, eq, le, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, replace, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.asymptotics.scale import Monomial, Scale
from verify.kernel.asymptotics.series import Series
from verify.kernel.evaluation import enclose
from verify.kernel.goal import Goal
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import combine, slack
from verify.search.asymptotics.asymptote import Asymptote, Bounds, Squeezer
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.logic.moves import introduce
from verify.search.sequences.antiderivatives import antiderivative
from verify.search.sequences.gosper import antidifference
from verify.search.sequences.ranges import over
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import nonzero_divisors, tidy, vanishes

_MOST_TERMS = 7
_VANISHING_TERMS = 3
_LEAST_HEAD = 20
_MOST_SECONDS = 1.5


def sum_bounds(whole: Bind, outer: Asymptote) -> Bounds:
    first, last = sums.ends(whole)
    at, i = outer.at, fresh("i", (*outer.at.goal.free, *whole.free), INT)
    f = body_at(whole, i)
    if f.free != {i} and last is not OO and (F := antidifference(f, i)) is not None:
        value = _across(F, i, first, last)
        return Bounds(value, value, all_of(le(first, last + 1), *nonzero_divisors(value)))
    if f.free != {i}:
        return _by_integral(whole, f, i, at)
    below, above, start = _enclosing(f, i, outer.squeeze)
    head: Expr
    if first.free:
        head, tail, provided = ZERO, whole, all_of(le(start, first), TRUE if last is OO else le(first, last + 1))
    elif last is OO:
        raise Stuck(at.goal)
    else:
        start = max(start, ceil(enclose(first, 64).upper()) + 1)
        head, tail, provided = over(whole, first, start - 1), over(whole, start, last), le(start, last)
    low, high = (head + _across(G, i, sums.ends(tail)[0], last) for G in (below, above))

    def prove(at: Attempt) -> None:
        joined = eq(whole, head + tail)
        if tail is not whole:
            at = at.then(sums.split_range, whole, (head, tail))
        for side, sign, G in zip(at.apply(logic.split), (Num(-1), ONE), (below, above), strict=True):
            *premises, each, rest = side.apply(
                sums.termwise, "le", (tail,), (sign,), Bind("sequence", (i,), (), sign * G)
            )
            for premise in premises:
                premise.solve()
            j = each.fresh("i", INT)
            each = introduce(each, j).have(le(start, j)).keep(lambda h, j=j: h is le(start, j))  # type: ignore[misc]
            margin = le(0, substitute(sign * (_difference(G, i) - f), {i: j}))
            each.close(combine, (margin,), slack(margin))
            enclosed = rest.goal.hypotheses[-1]
            rest.close(
                combine,
                (enclosed,) if tail is whole else (enclosed, joined),
                slack(enclosed) - (ZERO if tail is whole else sign * slack(joined)),
            )

    return Bounds(low, high, provided, prove)


def _across(G: Expr, i: Var, first: Expr, last: Expr) -> Expr:
    """The sum of the differences of G, which in a series is to tend to 0."""
    return (ZERO if last is OO else substitute(G, {i: last + 1})) - substitute(G, {i: first})


def _by_integral(whole: Bind, f: Expr, i: Var, at: Attempt) -> Bounds:
    """With parameters no index can be computed from which a series encloses the terms, but they may be monotone."""
    first, last = sums.ends(whole)
    inside = all_of(le(first, i), TRUE if last is OO else le(i, last))
    falls = seems_true(at, le(substitute(f, {i: i + 1}), f), inside)
    x = fresh("x", (*at.goal.free, *f.free))
    if (F := antiderivative(replace(f, {i: x}), x)) is None or not (
        falls or seems_true(at, le(f, substitute(f, {i: i + 1})), inside)
    ):
        raise Stuck(at.goal)
    ahead = _across(F, x, first, last)
    behind = substitute(f, {i: first}) + _across(F, x, first, last if last is OO else last - 1)
    low, high = (ahead, behind) if falls else (behind, ahead)
    return Bounds(low, high, TRUE if last is OO else le(first, last))


@lru_cache(maxsize=64)
def _enclosing(f: Expr, i: Var, squeeze: Squeezer) -> tuple[Expr, Expr, int]:
    """The two antidifferences, and the index from which they enclose f; none of this depends on the goal."""
    at = Attempt(Goal((), FALSE), Search.lasting(_MOST_SECONDS))
    below, above = _antidifferences(Asymptote(at, i, squeeze), f, i)
    margins = -1 * (_difference(below, i) - f), _difference(above, i) - f
    return below, above, max(_LEAST_HEAD, *(int(Asymptote(at, i, squeeze).start(margin)) for margin in margins))


def _antidifferences(asymptote: Asymptote, f: Expr, i: Var) -> tuple[Expr, Expr]:
    """One whose differences end up below f, and one whose differences end up above it."""

    def leading(series: Series) -> tuple[Expr, Expr]:
        c, m, _ = series.factored()
        return c.expr, written_monomial(m, series.algebra.scale, i)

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
        shorter, G = G, G + tidy(c / share) * asymptote.read(H, leading)[1]
        vanishing += asymptote.limit(H) is ZERO
        if vanishing == _VANISHING_TERMS:
            break
    return (shorter, 2 * G - shorter) if asymptote.sign(residual) > 0 else (2 * G - shorter, shorter)


def _ratio(asymptote: Asymptote, a: Expr, b: Expr) -> Expr | None:
    limit = None if vanishes(a) else asymptote.limit(a / b)
    return None if limit is None or limit is ZERO or not limit.sort.is_real else limit


def _difference(G: Expr, i: Var) -> Expr:
    return substitute(G, {i: i + 1}) - G


def written_monomial(m: Monomial, scale: Scale, x: Var) -> Expr:
    bases: dict[Monomial, Expr] = {scale.log: x, scale.log_log: call("log", x)}
    powers = (
        bases[n] ** c.expr if n in bases else call("exp", c.expr * written_monomial(n, scale, x)) for n, c in m.exponent
    )
    return product((call("log", call("log", x)) ** m.p, *powers))
