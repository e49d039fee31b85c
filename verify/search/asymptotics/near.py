"""Statements that hold near a point, by expansion at infinity; and those that do not, by a path to the point."""

from collections.abc import Iterator
from functools import partial
from typing import cast

from symbolic.language.build import MINUS_OO, OO, all_of, conjuncts, disjuncts, le, lt, membership, negate, normal
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, fresh, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.derivatives import slope_at
from verify.kernel.goal import Rejected
from verify.kernel.rules import limits, logic
from verify.kernel.rules.arithmetic import SLACK_SIGNS, is_comparison, slack
from verify.search.asymptotics.oscillation import phases
from verify.search.asymptotics.squeezes import expansions
from verify.search.core.attempt import Attempt, LooksFalse, Prover, Stuck
from verify.search.logic.lemmas import by_lemma, lemmas_at, states
from verify.search.logic.moves import NeedsCases, by_cases, introduce, opened
from verify.search.signs.oracle import seems_true

_GLANCE_SECONDS = 0.15


def holds_near(at: Attempt) -> None:
    if at.goal.conclusion.op == "near":
        by_cases(_holds_near)(at)
        if not at.closed:
            raise LooksFalse(at.goal)


def _holds_near(at: Attempt) -> None:
    claim = cast(Bind, at.goal.conclusion)
    x, body = opened(at, claim)
    if x is not claim.variables[0]:
        at.have(Bind("near", (x,), claim.args, body)).solve()
        return
    body, domain = normal(body), claim.args[0]
    if x not in body.free:
        from_statements_near(at)
    elif body.op == "and":
        from_statements_near(at, *body.args, by=lambda at: at.close(logic.split))
    elif body.op == "finite" and isinstance(term := body.args[0], Bind) and term.op == "diff":
        from_statements_near(at, *conjuncts(slope_at(term)[1]))
    elif found := next((found for found in lemmas_at(at, x) if states(found[2], body)), None):
        from_statements_near(at, *conjuncts(found[1]), by=partial(by_lemma, lemma=found[0], x=x))
    elif not _holds_throughout(at, x, domain, body):
        if claim.args[1] is not OO:
            at.close(limits.from_each_side, at.fresh("y", x.sort))
        elif body.op in ("or", "implies"):
            _some_part(at, claim, body)
        elif not (is_comparison(body) and body.op != "eq" and _by_expansion(at, x, body)):
            _beyond_a_number(at, x, domain, body)


def from_statements_near(at: Attempt, *statements: Expr, by: Prover = Attempt.solve) -> None:
    """Prove that the statements hold near the point, and that the claim follows from them point by point."""
    x = cast(Bind, at.goal.conclusion).variables[0]
    *premises, pointwise = at.apply(limits.nearby, statements)
    for premise in premises:
        premise.solve()
    by(introduce(pointwise, x))


def _holds_throughout(at: Attempt, x: Var, domain: Expr, body: Expr) -> bool:
    if (body.op in ("lt", "le", "ne", "or", "implies") and _point(at) is OO) or not seems_true(
        at, body, membership(x, domain)
    ):
        return False
    if not is_comparison(body) and body.op not in ("or", "implies"):
        return at.tries(from_statements_near, 0.7)
    with at.search.limited(_GLANCE_SECONDS):
        return not any(isinstance(term, Bind) for term in subterms(body)) and at.tries(from_statements_near)


def _point(at: Attempt) -> Expr:
    return at.goal.conclusion.args[1]


def _some_part(at: Attempt, claim: Bind, body: Expr) -> None:
    parts = (*disjuncts(negate(body.args[0])), body.args[1]) if body.op == "implies" else body.args
    for part in parts:
        if at.aside(limits.near(claim, part)).tries(Attempt.solve, 1 if part is parts[-1] else 0.5):
            from_statements_near(at, part)
            return
    _beyond_a_number(at, claim.variables[0], claim.args[0], body)


def _by_expansion(at: Attempt, x: Var, body: Expr) -> bool:
    asymptote = expansions(at, x)
    try:
        sign = asymptote.sign(slack(body))
    except NeedsCases:
        raise
    except (Rejected, Stuck):
        return False
    if sign not in SLACK_SIGNS[body.op]:
        raise LooksFalse(at.goal)
    subgoals = at.apply(limits.leading_term, *asymptote.arguments)
    for subgoal, bounds in zip(subgoals, asymptote.bounds.values(), strict=False):
        from_statements_near(subgoal, *conjuncts(bounds.provided), by=bounds.prove)
    for subgoal in subgoals[len(asymptote.bounds) :]:
        subgoal.solve()
    return True


def _beyond_a_number(at: Attempt, x: Var, domain: Expr, body: Expr) -> None:
    if body.op == "le" and body.args[1] is x:
        return
    for start in (2, 16, 1000):
        if seems_true(at, body, membership(x, domain), le(start, x)):
            from_statements_near(at, le(start, x))
            return


def fails_near(at: Attempt) -> None:
    if at.goal.conclusion.op == "not" and at.goal.conclusion.args[0].op == "near":
        claim = cast(Bind, at.goal.conclusion.args[0])
        n = at.fresh("n", INT)
        for path in paths(at, claim, n):
            if at.tries(partial(follow, n=n, path=path), 0.5):
                return


def with_neighbourhood(at: Attempt, statement: Expr) -> tuple[Attempt, Var]:
    """Prove that something holds near a point. The last hypothesis then says how near, through a new variable."""
    at, M = at.have(statement).then(limits.neighbourhood, normal(statement)).without(normal(statement)), at.fresh("M")
    return at.then(logic.obtain, at.goal.hypotheses[-1], M), M


def follow(at: Attempt, n: Var, path: Expr) -> None:
    at.close(limits.along, n, path)


def sides(at: Attempt, binder: Bind, y: Var) -> list[Expr]:
    """The ways to the point of a limit, for large y, but for those that plainly leave the domain."""
    domain, a = binder.args
    low, high = domain.args
    if a in (OO, MINUS_OO):
        return [y if a is OO else -y] if a in (low, high) else []
    if binder.variables[0].sort == INT:
        return []
    above = all_of(*([] if low is MINUS_OO else [le(low, a)]), *([] if high is OO else [lt(a, high)]))
    below = all_of(*([] if low is MINUS_OO else [lt(low, a)]), *([] if high is OO else [le(a, high)]))
    ways = ((a + 1 / y, above), (a - 1 / y, below))
    return [path for path, inside in ways if not (seems_true(at, negate(inside)) and at.shows(negate(inside)))]


def paths(at: Attempt, binder: Bind, n: Var) -> Iterator[Expr]:
    """Sequences that tend to the point: the plain ones, then those that hold an oscillating part of the body still."""
    yield from sides(at, binder, n)
    y = fresh("y", (*at.goal.free, n), binder.variables[0].sort)
    for side in sides(at, binder, y):
        for phase in phases(body_at(binder, side), y, n):
            yield substitute(side, {y: phase})
