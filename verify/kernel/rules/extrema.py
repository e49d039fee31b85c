"""Least upper bounds, greatest lower bounds, and the least points at which a function is largest or smallest."""

from symbolic.language.build import TRUE, all_of, call, eq, exists, forall, implies, le, lt, membership
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal, Subgoals, require, rule

VALUES, POINTS = ("sup", "inf"), ("argmax", "argmin")


def no_better(binder: Bind, a: Expr, b: Expr, *, strictly: bool = False) -> Expr:
    """a <= b where the binder maximises, and a >= b where it minimises."""
    return (lt if strictly else le)(*((a, b) if binder.op in ("sup", "argmax") else (b, a)))


@rule
def bounded(goal: Goal, binder: Bind, bound: Expr) -> Subgoals:
    """A function with an upper bound on a set that is not empty has a least one (the completeness of the reals)."""
    require(binder.op in VALUES and bound.sort.is_real, "this is not a bound of a supremum or an infimum")
    x, domain = _variable(binder, bound), binder.args[0]
    premises = exists(x, domain, TRUE), forall(x, domain, no_better(binder, body_at(binder, x), bound))
    return *goal.needs(*premises), goal.assuming(call("finite", binder), no_better(binder, binder, bound))


@rule
def optimal(goal: Goal, binder: Bind, point: Expr) -> Subgoals:
    """A point that beats each earlier one, and that no later one beats, is the least maximiser."""
    require(binder.op in POINTS, "this is not a maximiser or a minimiser")
    return *goal.needs(is_optimal(binder, point)), goal.assuming(call("finite", binder), eq(binder, point))


@rule
def extreme(goal: Goal, binder: Bind) -> Subgoals:
    """A finite supremum is an upper bound, and a least maximiser that exists is one."""
    require(binder.op in (*VALUES, *POINTS), "this is not an extreme value or its place")
    x = _variable(binder)
    known = (
        forall(x, binder.args[0], no_better(binder, body_at(binder, x), binder))
        if binder.op in VALUES
        else is_optimal(binder, binder)
    )
    return *goal.needs(call("finite", binder)), goal.assuming(known)


def is_optimal(binder: Bind, point: Expr) -> Expr:
    x, domain = _variable(binder, point), binder.args[0]
    f, best = body_at(binder, x), body_at(binder, point)
    earlier = forall(x, domain, implies(lt(x, point), no_better(binder, f, best, strictly=True)))
    return all_of(membership(point, domain), earlier, forall(x, domain, no_better(binder, f, best)))


def _variable(binder: Bind, *others: Expr) -> Var:
    (x,) = binder.variables
    return fresh(x.name, binder.free.union(*(other.free for other in others)), x.sort)
