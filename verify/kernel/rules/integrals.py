"""Integrals of real functions, and potentials: the fundamental theorem of calculus, as an inequality.

If F is differentiable at each point of (a, b), g is integrable and F' + g <= 0 there, then F + ∫g does not increase.
Linearity, comparison, antiderivatives, integration by parts and Lyapunov functions are all cases of that.

Reference: Rudin, Real and Complex Analysis, Theorem 7.21, whose proof gives the inequality.
"""

from typing import Literal

from symbolic.language.build import (
    MINUS_OO,
    OO,
    TRUE,
    all_of,
    call,
    eq,
    forall,
    interval,
    le,
    lt,
    membership,
    negate,
    total,
)
from symbolic.language.signatures import INTERVALS
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.motion import Motion, with_brackets
from verify.kernel.rules.flows import motion_in
from verify.kernel.rules.limits import limit_is

End = tuple[Literal["value", "limit", "bound"], Expr]
"""What stands for F at an end: its own value, where it is continuous; a limit; or a bound, above it at a and below
at b. The term is not used for a value."""
Weighted = tuple[Expr, Bind]


def finite(integral: Expr) -> Expr:
    return call("finite", integral)


def over(integral: Bind, a: Expr, b: Expr) -> Bind:
    return Bind("integral", integral.variables, (interval(a, b),), integral.body)


@rule
def accumulate(
    goal: Goal,
    s: Var,
    F: Expr,
    where: Expr,
    ends: tuple[End, End],
    relation: Literal["le", "lt", "eq"],
    terms: tuple[Weighted, ...],
    known: tuple[Expr, ...],
) -> Subgoals:
    """If F' + Σ wⱼ·gⱼ <= 0 inside an interval, then F(b) − F(a) + Σ wⱼ·∫gⱼ <= 0; and likewise with < or ==.

    The last two subgoals are the comparison inside, and the goal with what has been gained.
    """
    require(relation != "eq" or all(kind != "bound" for kind, _ in ends), "a bound gives no equation")
    premises, inside, slope, change = _course(goal, s, F, where, ends, terms, known, is_strict=relation == "lt")
    return *premises, inside.showing(call(relation, slope, 0)), goal.assuming(call(relation, change, 0))


@rule
def summable(
    goal: Goal,
    s: Var,
    integral: Bind,
    F: Expr | None,
    ends: tuple[End, End],
    terms: tuple[Weighted, ...],
    known: tuple[Expr, ...],
) -> Subgoals:
    """A continuous g is integrable on a closed, bounded interval; and on any, if F' + |g| + Σ wⱼ·gⱼ <= 0 as above."""
    require(integral.op == "integral", "this is not an integral")
    (a, b), g = integral.args[0].args, body_at(integral, s)
    motion, gained = motion_in(goal, s, known, b, integral), goal.assuming(finite(integral))
    if F is None:
        require(a.sort.is_real and b.sort.is_real, "the interval is not bounded")
        return *goal.needs(motion.premises), *goal.assuming(le(a, s), le(s, b)).needs(motion.continuous(g)), gained
    require(g.sort.is_real, "the integrand is not a real number")
    premises, inside, slope, _ = _course(goal, s, F, integral.args[0], ends, terms, known, is_strict=False)
    return *premises, *inside.needs(motion.continuous(g)), inside.showing(le(call("abs", g) + slope, 0)), gained


@rule
def not_summable(goal: Goal, s: Var, integral: Bind, F: Expr, where: Expr, side: Literal[0, 1]) -> Subgoals:
    """If F' <= |g| on a part of the range, and F tends to −oo at its start or to oo at its end, g is not integrable."""
    require(integral.op == "integral" and integral.sort.is_real and F.sort.is_real, "this is not a real integral")
    part = _inside(where)
    motion, inside = motion_in(goal, s, (), OO, integral, where), goal.assuming(membership(s, part))
    escapes = call("rises" if side else "falls", Bind("limit", (s,), (part, part.args[side]), F))
    return (
        *goal.needs(escapes),
        *inside.needs(membership(s, integral.args[0]), motion.smooth(F)),
        inside.showing(le(motion.rate(F), call("abs", body_at(integral, s)))),
        goal.assuming(negate(finite(integral))),
    )


@rule
def split_integral(goal: Goal, whole: Bind, c: Expr | None) -> Subgoals:
    """An integral is the sum of those before and after a point of its range. With no point, its ends cross."""
    require(whole.op == "integral" and whole.sort.is_real, "this is not a real integral")
    a, b = _inside(whole.args[0]).args
    if c is None:
        require(a.sort.is_real and b.sort.is_real, "the range is not empty")
        return *goal.needs(le(b, a)), goal.assuming(finite(whole), eq(whole, 0))
    require(c.sort.is_real, "the point is not a real number")
    left, right = over(whole, a, c), over(whole, c, b)
    both = all_of(finite(left), finite(right))
    gained = call("iff", finite(whole), both), call("implies", both, eq(whole, left + right))
    return *goal.needs(membership(c, interval(a, b))), goal.assuming(*gained)


@rule
def change_variable(goal: Goal, s: Var, integral: Bind, phi: Expr, where: Expr, sign: Literal[1, -1]) -> Subgoals:
    """If φ' has one sign on an interval, and φ tends to the ends of the range, then ∫g = ∫g(φ)·|φ'|, or neither exists.

    Reference: Rudin, Real and Complex Analysis, Theorem 7.26.
    """
    require(integral.op == "integral" and integral.sort.is_real and phi.sort.is_real, "this is not a real integral")
    inside, motion = _inside(where), motion_in(goal, s, (), OO, integral, where)
    ends = zip(inside.args, _inside(integral.args[0]).args[::sign], strict=True)
    arrivals = (limit_is(Bind("limit", (s,), (inside, end), phi), image) for end, image in ends)
    speed = sign * motion.rate(phi)
    new = Bind("integral", (s,), (inside,), body_at(integral, phi) * speed)
    gained = call("iff", finite(integral), finite(new)), call("implies", finite(new), eq(integral, new))
    return (
        *(goal.showing(arrival) for arrival in arrivals),
        *goal.assuming(membership(s, inside)).needs(motion.smooth(phi), lt(0, speed)),
        goal.assuming(*gained),
    )


def _inside(where: Expr) -> Expr:
    require(where.op in INTERVALS and where.args[0] is not OO and where.args[1] is not MINUS_OO, "this is no interval")
    return with_brackets(where, "()")


def _course(
    goal: Goal,
    s: Var,
    F: Expr,
    where: Expr,
    ends: tuple[End, End],
    terms: tuple[Weighted, ...],
    known: tuple[Expr, ...],
    *,
    is_strict: bool,
) -> tuple[Subgoals, Goal, Expr, Expr]:
    """The premises; the goal inside the interval; F' + Σ wⱼ·gⱼ; and F(b) − F(a) + Σ wⱼ·∫gⱼ."""
    a, b = _inside(where).args
    weights, integrals, values = [w for w, _ in terms], [each for _, each in terms], [value for _, value in ends]
    require(all(x.sort.is_real for x in (F, *weights, *integrals, *values)), "a term is not a real number")
    require(all(each.op == "integral" and each.args[0].args == (a, b) for each in integrals), "the ranges differ")
    motion = motion_in(goal, s, known, b, a, *weights, *integrals, *values)
    (start, first), (finish, last) = (_at_an_end(motion, F, where, side, *ends[side]) for side in (0, 1))
    is_closed = [kind == "value" for kind, _ in ends]
    order = TRUE if a is MINUS_OO or b is OO else le(a, b) if all(is_closed) and not is_strict else lt(a, b)
    closure = goal.assuming(membership(s, interval(a, b, "(["[is_closed[0]] + ")]"[is_closed[1]])))
    inside, smooth = goal.assuming(membership(s, _inside(where))), motion.smooth(F)
    premises = (
        *goal.needs(motion.premises, order, *map(finite, integrals)),
        *(closure.needs(motion.continuous(F)) if any(is_closed) else ()),
        *inside.needs(smooth),
        *goal.needs(first, last),
    )
    slope = total((motion.rate(F), *(w * body_at(each, s) for w, each in terms)))
    return premises, inside.assuming(smooth), slope, total((finish - start, *(w * each for w, each in terms)))


def _at_an_end(motion: Motion, F: Expr, where: Expr, side: int, kind: str, value: Expr) -> tuple[Expr, Expr]:
    """What stands for F there, and the premise for that."""
    s, end, inside = motion.time, where.args[side], _inside(where)
    if kind == "value":
        require(end.sort.is_real, "a function has no value at an infinite end")
        return substitute(F, {s: end}), TRUE
    if kind == "bound":
        return value, TRUE if F is value else forall(s, inside, le(value, F) if side else le(F, value))
    limit = Bind("limit", (s,), (inside, end), F)
    return value, TRUE if F is value else all_of(finite(limit), eq(limit, value))
