"""The definition of a derivative; and what continuity on a closed interval gives: a zero, and a bound."""

from symbolic.language.build import LINE, all_of, call, eq, exists, forall, implies, interval, le
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, fresh, substitute
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.derivatives import continuous, differentiable
from verify.kernel.goal import Goal, Subgoals, require, rule


@rule
def difference_quotient(goal: Goal, term: Bind) -> Subgoals:
    """A derivative exists exactly when its difference quotient has a finite limit, and is that limit."""
    limit = quotient_limit(term)
    converges = call("finite", limit)
    return (goal.assuming(call("iff", call("finite", term), converges), implies(converges, eq(term, limit))),)


def quotient_limit(term: Bind) -> Bind:
    require(term.op == "diff" and term.sort.is_real, "the term is not the derivative of a real function")
    (x,), (a,) = term.variables, term.args
    y = fresh(x.name, term.free)
    return Bind("limit", (y,), (LINE, a), (body_at(term, y) - body_at(term, a)) / (y - a))


@rule
def intermediate_value(goal: Goal, x: Var, f: Expr, a: Expr, b: Expr) -> Subgoals:
    """If a <= b, f is continuous on [a, b] and f(a) <= 0 <= f(b), then f vanishes somewhere in [a, b].

    Rudin, Principles of Mathematical Analysis, Theorem 4.23.
    """
    require(x.sort == REAL, "a function of an integer may skip a value")
    return (
        *_continuity(goal, x, f, a, b),
        *goal.needs(le(a, b), le(substitute(f, {x: a}), 0), le(0, substitute(f, {x: b}))),
        goal.assuming(exists(x, interval(a, b), eq(f, 0))),
    )


@rule
def bounded_between(goal: Goal, x: Var, f: Expr, a: Expr, b: Expr) -> Subgoals:
    """A function is bounded on the integers of [a, b], and on all of it if it is continuous there (Theorem 4.15)."""
    C = fresh("C", (x, *f.free, *a.free, *b.free))
    return *_continuity(goal, x, f, a, b), goal.assuming(exists(C, LINE, forall(x, interval(a, b), le(f, C))))


def _continuity(goal: Goal, x: Var, f: Expr, a: Expr, b: Expr) -> Subgoals:
    goal.must_lack(x)
    require(x.sort in (INT, REAL) and f.sort.is_real, "this is not a real function of a real variable")
    require(all(end.sort.is_real and x not in end.free for end in (a, b)), "an end is not a fixed real number")
    return () if x.sort == INT else goal.assuming(le(a, x), le(x, b)).needs(continuous(f, x))


@rule
def holds_nearby(goal: Goal) -> Subgoals:
    """A strict inequality, or a `!=`, holds near a point if it holds there and its sides are differentiable there."""
    near = goal.conclusion
    require(isinstance(near, Bind) and near.op == "near", "the conclusion is not about the points near one")
    assert isinstance(near, Bind)
    (x,), (_, point), body = near.variables, near.args, near.body
    is_open = body.op in ("lt", "ne") and all(side.sort.is_real for side in body.args)
    require(is_open and point.sort.is_real, "the statement is not a strict comparison near a real point")
    return goal.needs(substitute(all_of(differentiable(body.args[0] - body.args[1], x), body), {x: point}))
