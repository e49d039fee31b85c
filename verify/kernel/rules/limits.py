"""Limits, and what holds near a point (Rudin, Principles of Mathematical Analysis, Definitions 4.1 and 4.33).

`near(P)` says that for some M, P holds at each x of the domain that is M-close to the point: beyond M at an infinite
point, and otherwise within 1/M of it but not on it. So `not near(false)` says that the point is a limit point.
"""

from typing import cast

from flint import ctx, fmpq

from symbolic.language.build import (
    FALSE,
    LINE,
    MINUS_OO,
    OO,
    all_of,
    call,
    eq,
    exists,
    forall,
    implies,
    interval,
    le,
    lt,
    membership,
    ne,
    negate,
)
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.kernel.asymptotics.expansion import PRECISION, Expansion
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.rules.arithmetic import SLACK_SIGNS, slack

Squeeze = tuple[Expr, Expr, Expr]
"""A term, a lower bound and an upper bound."""
_POSITIVE = interval(0, OO, "()")


def near(like: Bind, statement: Expr) -> Expr:
    """That a statement about the variable of a limit, or of a `near`, holds near its point."""
    return Bind("near", like.variables, like.args, statement)


def for_large(x: Var, statement: Expr) -> Expr:
    return Bind("near", (x,), (LINE, OO), statement)


def limit_is(limit: Bind, value: Expr) -> Expr:
    finite, rises, falls = (call(op, limit) for op in ("finite", "rises", "falls"))
    holds = rises if value is OO else falls if value is MINUS_OO else finite
    kinds = (kind if kind is holds else negate(kind) for kind in (finite, rises, falls))
    return all_of(*kinds, *([eq(limit, value)] if holds is finite else []))


@rule
def converges(goal: Goal, limit: Bind, value: Expr) -> Subgoals:
    """The definition of a limit, from right to left. At a limit point there is at most one limit."""
    return *goal.needs(_tends_to(limit, value)), goal.assuming(limit_is(limit, value))


@rule
def approaches(goal: Goal, kind: Expr) -> Subgoals:
    """The definition of a limit, from left to right: `kind` says that it is finite, oo or -oo."""
    require(kind.op in ("finite", "rises", "falls"), "the statement is not about a limit")
    limit = cast(Bind, kind.args[0])
    return *goal.needs(kind), goal.assuming(_tends_to(limit, {"rises": OO, "falls": MINUS_OO}.get(kind.op, limit)))


@rule
def nearby(goal: Goal, statements: tuple[Expr, ...]) -> Subgoals:
    """What follows, at each point of the domain, from statements that hold near a point, holds near that point."""
    claim = _binder(goal.conclusion, "near")
    pointwise = forall(claim.variables[0], claim.args[0], implies(all_of(*statements), claim.body))
    return *(goal.showing(near(claim, statement)) for statement in statements), goal.showing(pointwise)


@rule
def from_each_side(goal: Goal, y: Var) -> Subgoals:
    """The points near a are a + 1/y and a - 1/y for large y; those near -oo are -y."""
    claim = _binder(goal.conclusion, "near")
    domain, a = claim.args
    goal.must_lack(y)
    require(a is not OO and y.sort == claim.variables[0].sort, "the new variable cannot stand for the points near by")
    points = [-y] if a is MINUS_OO else [a + 1 / y, a - 1 / y]
    return tuple(goal.showing(for_large(y, implies(membership(x, domain), body_at(claim, x)))) for x in points)


@rule
def neighbourhood(goal: Goal, hypothesis: Expr) -> Subgoals:
    """The definition of `near`, from left to right."""
    goal.must_have(hypothesis)
    claim = _binder(hypothesis, "near")
    (domain, a), x = claim.args, _renamed(claim)
    M = fresh("M", (*claim.free, x))
    return (goal.assuming(exists(M, _POSITIVE, forall(x, domain, implies(_close(x, a, M), body_at(claim, x))))),)


@rule
def along(goal: Goal, n: Var, path: Expr) -> Subgoals:
    """A statement does not hold near a point if it fails along a path in the domain that tends to the point."""
    require(goal.conclusion.op == "not", "the conclusion is not a denial")
    claim = _binder(goal.conclusion.args[0], "near")
    domain, a = claim.args
    goal.must_lack(n)
    M = fresh("M", (*goal.free, *path.free, n))
    arrives = forall(M, _POSITIVE, for_large(n, _close(path, a, M)))
    return goal.showing(arrives), goal.showing(
        for_large(n, all_of(membership(path, domain), negate(body_at(claim, path))))
    )


@rule
def leading_term(goal: Goal, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]) -> Subgoals:
    """For large x a term has the sign of the leading coefficient of its expansion (see `kernel.asymptotics`)."""
    claim = _binder(goal.conclusion, "near")
    require(claim.args[1] is OO, "an expansion is taken at oo")
    premises = _expand(goal, claim.body, claim.variables[0], None, order, bounds, signs)
    return *(goal.showing(near(claim, between(*squeeze))) for squeeze in bounds), *premises


@rule
def leading_term_from(
    goal: Goal, x: Var, start: Num, order: int, bounds: tuple[Squeeze, ...], signs: tuple[Expr, ...]
) -> Subgoals:
    """For x >= start a term has the sign of its leading coefficient, if balls show that the rest is smaller there."""
    premises = _expand(goal, goal.conclusion, x, start.value, order, bounds, signs)
    return *goal.needs(le(start, x), *(between(*squeeze) for squeeze in bounds)), *premises


def between(term: Expr, low: Expr, high: Expr) -> Expr:
    return eq(term, low) if low is high else all_of(le(low, term), le(term, high))


def _expand(
    goal: Goal,
    comparison: Expr,
    x: Var,
    start: fmpq | None,
    order: int,
    bounds: tuple[Squeeze, ...],
    signs: tuple[Expr, ...],
) -> Subgoals:
    """The signs on which the comparison rests."""
    require(x.sort.is_real, "an expansion is in a real variable")
    with ctx.workprec(PRECISION):
        squeezed = {term: (low, high) for term, low, high in bounds}
        expansion = Expansion(x, start, order, squeezed, signs.__contains__, goal.free | comparison.free)
        sign = expansion.of(slack(comparison)).sign()
    require(sign in SLACK_SIGNS[comparison.op], "the leading term has the wrong sign")
    return goal.assuming(expansion.cube).needs(*expansion.constants.assumed)


def _tends_to(limit: Bind, value: Expr) -> Expr:
    require(_binder(limit, "limit").sort.is_real, "the limit is not one of real numbers")
    x = _renamed(limit, *value.free)
    f, M = body_at(limit, x), fresh("M" if value in (OO, MINUS_OO) else "epsilon", (*limit.free, *value.free, x))
    close = _close(f, value, M) if value in (OO, MINUS_OO) else all_of(lt(value - M, f), lt(f, value + M))
    return all_of(negate(near(limit, FALSE)), forall(M, _POSITIVE, Bind("near", (x,), limit.args, close)))


def _close(x: Expr, a: Expr, M: Var) -> Expr:
    if a in (OO, MINUS_OO):
        return lt(M, x) if a is OO else lt(x, -M)
    return all_of(ne(x, a), lt(a - 1 / M, x), lt(x, a + 1 / M))


def _renamed(binder: Bind, *others: Var) -> Var:
    (x,) = binder.variables
    return fresh(x.name, (*binder.free, *others), x.sort)


def _binder(expr: Expr, op: str) -> Bind:
    require(expr.op == op, f"`{op}` was expected")
    return cast(Bind, expr)
