"""Unrolling a recursion: induction on an integer of the conclusion, where base and step are single lines."""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import WHOLE, all_of, forall, implies, interval
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.tree import Expr, Var
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.facts import is_about_integers
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.signs import needs_signs, with_signs
from verify.search.estimation.lines.step import by_nearest_facts, by_step
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.terms import free_parts, parts_of, with_index
from verify.search.logic.connectives import introduced
from verify.search.terms.linear import affine

MOST_COUNTERS = 2


def by_unrolling(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`. The induction stops at n, so hypotheses on the steps before n still serve."""
    for n, first in list(counters(at))[:MOST_COUNTERS]:
        for points in dict.fromkeys(((), _arbitrary_points(at, n))):
            if at.tries(partial(by_induction_on, n=n, first=first, points=points), 0.7):
                return
    raise Stuck(at.goal)


def by_induction_on(at: Attempt, n: Var, first: Expr, points: tuple[Var, ...] = ()) -> None:
    """What is assumed of the step n becomes a premise. The statement is made for all values of the `points`."""
    premises = [h for h in at.goal.hypotheses if _is_of_the_step(h, n) or not h.free.isdisjoint(points)]
    statement, j = implies(all_of(*premises), at.goal.conclusion), at.fresh("j", INT)
    for u in reversed(points):
        statement = forall(u, WHOLE, statement)
    claim = forall(j, interval(first, n), with_index(statement, n, j))

    def prove(goal: Attempt) -> None:
        """A sum up to n would only be cut at each step."""
        kept = goal.keep(lambda h: h not in premises and (h.op == "forall" or "sum" not in h.ops or n not in h.free))
        _by_induction(kept)

    at.have(claim, prove).then(logic.instantiate, claim, (n, *points)).solve()


def _is_of_the_step(hypothesis: Expr, n: Var) -> bool:
    terms = (t for t in free_parts(hypothesis) if t.op == "at")
    is_plain = hypothesis.op in ("le", "lt") and "sum" not in hypothesis.ops
    return n in hypothesis.free and (
        hypothesis.op == "in_domain" or (is_plain and any(n in t.args[1].free for t in terms))
    )


def _arbitrary_points(at: Attempt, n: Var) -> tuple[Var, ...]:
    """Those in the terms of a sum up to n, of which nothing is assumed but that they lie in a set."""
    summed = {
        u for t in free_parts(at.goal.conclusion) if (span := range_of(t)) and n in span.last.free for u in t.free
    }
    assumed = {u for h in at.goal.hypotheses if h.op not in ("contains", "in_domain") for u in h.free}
    runs = {u for t in parts_of(at.goal.conclusion) if t.op == "at" for u in t.free}
    return tuple(sorted((u for u in summed - assumed - runs if u.sort == VECTOR), key=repr))


def counters(at: Attempt) -> Iterator[tuple[Var, Expr]]:
    """The variables that index a term or end a range, the later ones first, each with its best lower bound."""
    parts = free_parts(at.goal.conclusion)
    if not any(n.sort == INT for n in at.goal.conclusion.free):  # it may follow from what is assumed of a later step
        parts = tuple(t for h in at.goal.hypotheses if h.op in ("le", "lt") for t in free_parts(h))
    places = [*(t.args[1] for t in parts if t.op == "at"), *(span.last for t in parts if (span := range_of(t)))]
    lows: dict[Var, list[Expr]] = {}
    for h in (h for h in at.goal.hypotheses if is_about_integers(h) and h.op in ("le", "lt")):
        low, n = h.args
        if isinstance(n, Var) and n not in low.free and any(n in place.free for place in places):
            lows.setdefault(n, []).append(affine(low + int(h.op == "lt")).term)
    for n, own in reversed(lows.items()):
        yield n, max(own, key=lambda low: (bool(low.free & at.goal.conclusion.free), not low.free, affine(low).offset))


def _with_the_step_before(at: Attempt) -> Attempt:
    """What is assumed of this step may imply the premises of the induction hypothesis."""
    for h in (h for h in at.goal.hypotheses[-8:] if h.op == "implies" and h.args[0].op in ("le", "lt")):
        if at.aside(h.args[0]).tries(lambda goal: goal.remembering(partial(by_step, splits=0, most_rounds=2)), 0.4):
            return at.then(logic.instantiate, h, ())
    return at


def _by_induction(at: Attempt) -> None:
    base, step = at.apply(logic.induct, at.fresh("j", INT))
    for case in (step, base):  # the step fails more often
        case = _with_the_step_before(introduced(case))
        if any(map(range_of, free_parts(case.goal.conclusion))):
            by_sums(with_signs(case))
        elif not (needs_signs(case.goal.conclusion) and case.tries(by_nearest_facts, 0.3)):
            by_step(with_signs(case), splits=2)
