"""Series of terms that are not negative (Rudin, Principles of Mathematical Analysis, Theorems 3.23 and 3.24)."""

from symbolic.language.build import OO, call, forall, interval, le
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import ZERO, Bind, Expr
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.rules.limits import limit_is
from verify.kernel.rules.sums import ends, integer_ends


@rule
def bounded_series(goal: Goal, series: Bind, bound: Expr) -> Subgoals:
    """If no term is negative and no partial sum exceeds the bound, the series converges, to at most the bound."""
    first, last = ends(series)
    require(series.op == "sum" and last is OO and series.sort.is_real, "this is not a series of real numbers")
    require(bound.sort.is_real, "the bound is not a real number")
    n, tail = fresh("n", (*goal.free, *series.free, *bound.free, *series.variables), INT), interval(first, OO)
    partial = Bind("sum", series.variables, (interval(first, n),), series.body)
    return (
        *goal.needs(forall(n, tail, le(0, body_at(series, n))), forall(n, tail, le(partial, bound))),
        goal.assuming(call("finite", series), le(0, series), le(series, bound)),
    )


@rule
def terms_vanish(goal: Goal, limit: Bind, series: Bind) -> Subgoals:
    """A sequence tends to 0 if its terms, or their squares, are those of a series that converges."""
    require(series.op == "sum" and ends(series)[1] is OO, "this is not a series")
    require(limit.op == "limit" and limit.sort.is_real and limit.args[1] is OO, "this is not a limit at oo")
    require(limit.variables[0].sort == INT and integer_ends(limit.args[0])[1] is OO, "the limit is not of a sequence")
    n = fresh("n", (*goal.free, *series.free, *limit.free), INT)
    a, b = body_at(limit, n), body_at(series, n)
    require(b in (a, a**2), "the series has other terms")
    return *goal.needs(call("finite", series)), goal.assuming(limit_is(limit, ZERO))
