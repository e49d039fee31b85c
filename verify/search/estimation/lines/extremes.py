"""Extremes that are attained.

The least of finitely many terms is one of them, so it serves for `exists`, and its square is the least square. An
extreme over vectors is replaced by the value at a point that a routine step shows to be the best.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from symbolic.language.build import ORIGIN, call, conjuncts, forall, le, membership
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.convexity import gradient, slope
from verify.kernel.goal import Rejected
from verify.kernel.rules import extrema, logic, sums
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import Known
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.lines.termwise import square_of
from verify.search.estimation.terms import free_parts
from verify.search.logic.connectives import introduced
from verify.search.terms.rational import tidy

MOST_POINTS = 5


def _at_the_least(at: Attempt, least: Bind) -> tuple[Attempt, Var]:
    """The goal is known to have the least term; its index gets a name."""
    somewhere = next(h for h in at.goal.hypotheses if h.op == "exists" and h.children[-1].args[:1] == (least,))
    i = at.fresh("i", INT)
    return at.then(logic.obtain, somewhere, i), i


def by_best_index(at: Attempt) -> None:
    """Some term meets a bound if the best one does."""
    claim = at.goal.conclusion
    if isinstance(claim, Bind) and (wanted := (claim.body, *conjuncts(claim.body))[-1]).op in ("le", "lt"):
        (small, large), (i,) = wanted.args, claim.variables
        least = Bind("inf", (i,), claim.args, -slack(wanted) if i in large.free else small)
        if range_of(least):
            bound = call(wanted.op, least, 0 if i in large.free else large)
            at, best = _at_the_least(at.then(sums.attained, least).have(bound), least)
            at.close(logic.choose, best)


def by_least_square(at: Attempt) -> None:
    least, bound = at.goal.conclusion.args
    if isinstance(least, Bind) and least.op == "inf" and least.body.op == "norm" and at.goal.conclusion.op == "le":
        squares = Bind("inf", least.variables, least.args, least.body**2)
        at = at.then(sums.attained, squares).have(le(squares, square_of(bound)), by_sums)
        at, best = _at_the_least(at, squares)
        by_step(at.have(le(body_at(least, best), bound), partial(by_step, splits=0)), 0)


def by_best_point(at: Attempt) -> None:
    """For an extreme over vectors: the vertex of a quadratic, or a point that the goal holds, may attain it."""
    binders = (t for t in free_parts(at.goal.conclusion) if isinstance(t, Bind) and t.op in extrema.VALUES)
    extreme = next(t for t in binders if t.variables[0].sort == VECTOR)
    for point in islice(_points(at, extreme), MOST_POINTS):
        if at.tries(partial(_attained_at, extreme, point), 0.4):
            return


def _points(at: Attempt, extreme: Bind) -> Iterator[Expr]:
    z, known = at.fresh("z", VECTOR), Known(at, corollaries=False, passes=1)
    with suppress(Rejected):
        slopes = gradient(body_at(extreme, z), z, [])
        if known.terms.key(curvature := slope(slopes, z)):
            yield -substitute(slopes, {z: ORIGIN}) / tidy(curvature)
    named = (u for t in free_parts(at.goal.conclusion) if t.op == "value" for u in t.args[1:])
    yield from {known.terms.key(u): u for u in (*named, *known.points)}.values()


def _attained_at(extreme: Bind, point: Expr, at: Attempt) -> None:
    z, domain, best = at.fresh("z", VECTOR), extreme.args[0], body_at(extreme, point)
    optimal = forall(z, domain, extrema.no_better(extreme, body_at(extreme, z), best))
    at = at.have(membership(point, domain)).have(optimal, _by_comparing)
    *sides, at = at.apply(extrema.bounded, extreme, best)
    for side in sides:
        _by_the_point(side, optimal, point)
    at = at.then(extrema.extreme, extreme)
    at = at.then(logic.instantiate, at.goal.hypotheses[-1], (point,))
    at = at.fact("antisymmetry", extreme, best).rewrite(extreme, best, within=[at.goal.conclusion])
    _by_the_point(at, optimal, point)


def _by_comparing(at: Attempt) -> None:
    at = introduced(at)
    (by_sums if "sum" in at.goal.conclusion.ops else partial(by_step, splits=1, most_rounds=2))(at)


def _by_the_point(at: Attempt, optimal: Expr, point: Expr) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op == "and":
        for part in at.apply(logic.split):
            _by_the_point(part, optimal, point)
    elif not (conclusion.op == "exists" and at.tries(lambda goal: goal.close(logic.choose, point))):
        at.solve()
