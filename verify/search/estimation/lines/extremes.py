"""The least of finitely many terms: it is attained, so it serves for `exists`, and its square is the least square."""

from functools import partial

from symbolic.language.build import call, conjuncts, le
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at
from symbolic.language.tree import Bind, Var
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.lines.termwise import square_of


def _at_the_least(at: Attempt, least: Bind) -> tuple[Attempt, Var]:
    """The goal is known to have the least term; its index gets a name."""
    somewhere = next(h for h in at.goal.hypotheses if h.op == "exists" and h.children[-1].args[:1] == (least,))
    i = at.fresh("i", INT)
    return at.then(logic.obtain, somewhere, i), i


def by_best_index(at: Attempt) -> None:
    """Some term meets a bound if the best one does."""
    claim = at.goal.conclusion
    if isinstance(claim, Bind) and (wanted := conjuncts(claim.body)[-1]).op in ("le", "lt"):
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
