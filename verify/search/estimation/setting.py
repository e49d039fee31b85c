"""What a goal offers to a performance estimate: its classes, and its premises about numbers and about vectors."""

from flint import fmpq

from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import FUNCTION, VECTOR
from symbolic.language.tree import ONE, Expr
from verify.kernel import classes
from verify.kernel.goal import Goal
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.estimation.unrolling import stationary


def is_scalar(expr: Expr) -> bool:
    return not any(map(is_abstract, expr.free))


def scalar_bounds(goal: Goal) -> list[Expr]:
    """The hypotheses that order real numbers and hold no vector."""
    return [h for h in goal.hypotheses if h.op in ("le", "lt") and is_comparison(h) and is_scalar(h)]


def memberships(goal: Goal) -> list[Expr]:
    return [h for h in goal.hypotheses if classes.is_membership(h)]


def unit_of(goal: Goal) -> Expr:
    """The L of the first smooth function."""
    bounds = (classes.curvature(h)[1] for h in memberships(goal) if h.args[0].sort == FUNCTION)
    return next(filter(None, bounds), ONE)


def curvatures(goal: Goal) -> list[Expr]:
    """The m and L of the goal's class, if it has just one, and that is of smooth convex functions."""
    match memberships(goal):
        case [h] if h.args[0].sort == FUNCTION and classes.row_of(h).convex:
            m, L = classes.curvature(h)
            return [m, L] if m and L else []
    return []


def is_vector_relation(statement: Expr) -> bool:
    return statement.op in ("eq", "ne") and statement.args[0].sort == VECTOR


def vector_premises(goal: Goal) -> list[Expr]:
    """The hypotheses that compare vectors, or real numbers made from vectors; but not those that name a minimiser."""
    comparisons = (h for h in goal.hypotheses if not is_scalar(h) and h not in stationary(goal))
    return [
        h for h in comparisons if is_vector_relation(h) or (is_comparison(h) and h.op != "ne" and slack(h).sort.is_real)
    ]


def rational_root(q: fmpq | None) -> fmpq | None:
    return fmpq((q.p * q.q).isqrt(), q.q) if q is not None and q >= 0 and (q.p * q.q).is_square() else None
