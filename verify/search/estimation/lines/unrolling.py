"""Unrolling a recursion: induction on an integer of the conclusion, where base and step are single lines."""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import all_of, forall, implies, interval
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.facts import is_about_integers
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.signs import needs_signs, with_signs
from verify.search.estimation.lines.step import by_nearest_facts, by_step
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.terms import free_parts, with_index
from verify.search.logic.connectives import introduced
from verify.search.terms.linear import affine

MOST_COUNTERS = 2


def by_unrolling(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`. The induction stops at n, so hypotheses on the steps before n still serve."""
    for n, first in list(counters(at))[:MOST_COUNTERS]:
        if at.tries(partial(by_induction_on, n=n, first=first), 0.8):
            return
    raise Stuck(at.goal)


def by_induction_on(at: Attempt, n: Var, first: Expr) -> None:
    finite, j = all_of(*(h for h in at.goal.hypotheses if h.op == "in_domain" and n in h.free)), at.fresh("j", INT)
    claim = forall(j, interval(first, n), with_index(implies(finite, at.goal.conclusion), n, j))

    def prove(goal: Attempt) -> None:
        """A sum up to n would only be cut at each step."""
        _by_induction(goal.keep(lambda h: h.op == "forall" or "sum" not in h.ops or n not in h.free))

    at.have(claim, prove).then(logic.instantiate, claim, (n,)).solve()


def counters(at: Attempt) -> Iterator[tuple[Var, Expr]]:
    """The variables that index a term or end a range, the later ones first, each with its best lower bound."""
    parts = free_parts(at.goal.conclusion)
    places = [*(t.args[1] for t in parts if t.op == "at"), *(span.last for t in parts if (span := range_of(t)))]
    lows: dict[Var, list[Expr]] = {}
    for h in (h for h in at.goal.hypotheses if is_about_integers(h) and h.op in ("le", "lt")):
        low, n = h.args
        if isinstance(n, Var) and n not in low.free and any(n in place.free for place in places):
            lows.setdefault(n, []).append(affine(low + int(h.op == "lt")).term)
    for n, own in reversed(lows.items()):
        yield n, max(own, key=lambda low: (bool(low.free & at.goal.conclusion.free), not low.free, affine(low).offset))


def _by_induction(at: Attempt) -> None:
    base, step = at.apply(logic.induct, at.fresh("j", INT))
    for case in (step, base):  # the step fails more often
        case = introduced(case)
        if any(map(range_of, free_parts(case.goal.conclusion))):
            by_sums(with_signs(case))
        elif not (needs_signs(case.goal.conclusion) and case.tries(by_nearest_facts, 0.3)):
            by_step(with_signs(case), splits=2)
