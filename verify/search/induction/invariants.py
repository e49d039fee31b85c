"""Induction with a strengthened hypothesis (Gerhold and Kauers, ISSAC 2005; Flanagan and Leino's Houdini).

Sampling picks, among guessed statements, a small set that is inductive together with the goal. Those that do not need
the goal are proved first, each from the earliest index at which it holds.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice, product

from symbolic.language.build import all_of, conjuncts, implies, le, lt
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.meaning import value
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction import guesses
from verify.search.induction.principle import (
    at_index,
    extent,
    from_index,
    indices,
    induction,
    settled_from,
    starting_index,
)
from verify.search.induction.states import Sample, Transitions, trajectories
from verify.search.sequences.atom_bounds import conclude
from verify.search.sequences.moves import about_sequences, first_proof
from verify.search.sequences.reduction import beyond, is_discrete, is_state, normal_forms, outermost
from verify.search.terms.linear import affine, is_power, shifted

DELAYS = ((0, 1, 2), (3, 4, 6, 8, 11, 16))
"""How many first cases to prove apart. A stronger invariant is tried before a long delay."""
MOST_PLANS = 4


@dataclass(frozen=True)
class Plan:
    """Lemmas to prove in turn, then the invariant, each with the index from which it holds."""

    lemmas: tuple[tuple[Expr, Expr], ...]
    invariant: Expr
    start: Expr


def by_invariant(at: Attempt) -> None:
    any(_prove_for_all(k, at, (False,)) for k in indices(at)[:2])


def by_stronger_invariant(at: Attempt) -> None:
    any(_prove_for_all(k, at, (True,)) for k in indices(at)[:2])


def by_given_invariant(at: Attempt) -> None:
    """The author's invariant: alone if it is inductive, and otherwise beside the goal (see `_hinted`)."""
    for k in indices(at):
        known = at
        for statement in _hinted(at, k):
            known = known.have(statement, partial(_prove_for_all, k))
        if known is not at:
            known.solve()
            return


def _hinted(at: Attempt, k: Var) -> list[Expr]:
    hints = (hint for hint in at.search.hints if hint.kind == "invariant" and hint.name == k.name)
    return [value(hint.expr) for hint in hints if hint.expr and hint.expr.free <= at.goal.free]


def _prove_for_all(k: Var, at: Attempt, efforts: Sequence[bool] = (False, True)) -> bool:
    def distinct() -> Iterator[Plan]:
        tried: set[tuple[Expr, ...]] = set()
        for plan in (plan for far in efforts for plan in plans(at, k, far)):
            if (statements := (plan.invariant, *(lemma for lemma, _ in plan.lemmas))) not in tried:
                tried.add(statements)
                yield plan

    return first_proof(at, (partial(follow, k, plan) for plan in islice(distinct(), MOST_PLANS)), 0.6)


def follow(k: Var, plan: Plan, at: Attempt) -> None:
    last = extent(at, k)[1]
    for lemma, since in plan.lemmas:
        for form in (lemma, le(*lemma.args)) if lemma.op == "lt" else (lemma,):
            with suppress(Stuck), at.search.limited(at.search.portion(0.6)):  # the goal may not need this one
                at = induction(at, k, form, since, last=last)
                break
    at = at_index(from_index(induction(at, k, plan.invariant, plan.start, last=last), k, plan.start), k)
    if all(map(at.goal.evident, conjuncts(at.goal.conclusion))):
        at.solve()
    else:
        conclude(at)


def plans(at: Attempt, k: Var, far: bool) -> Iterator[Plan]:
    """The usual ones, or else those that look ahead or start late."""
    goal = at.goal.conclusion
    start = starting_index(at, goal, k)
    if start is None:
        return
    settled = settled_from(goal, k) if "component" in goal.ops else None
    early = min(2, affine(start).offset - settled) if isinstance(start, Num) and settled is not None else 0
    lowest = affine(start - early).term
    last = extent(at, k)[1]
    true = trajectories(at, k, lowest)
    if true is None:
        return
    goal = _induction_goal(at, k, true, early)
    onward = beyond(at, k, start)
    state = [
        x for x in outermost(normal_forms(onward, outermost([goal, shifted(goal, k, 1)]))[1], is_state) if k in x.free
    ]
    state = [x for x in state if x.sort.is_real and x.op != "factorial"]
    successors = normal_forms(onward, [*state, *(shifted(x, k, 1) for x in state)])[1][len(state) :] if state else ()
    signs = guesses.signs([x for x in state if x.op != "at" or x.args[0].op == "component"])
    simple = [*signs, *guesses.bounds(at, k, state, successors)]
    companions = [*_hinted(at, k), *guesses.companions(at, k)]
    usual = [[], companions] if companions else [[]]
    options = [*usual, *([*companions, *more] for more in guesses.neighbours(goal, k))]
    disturbed = [is_discrete, is_state] if state and outermost([goal, *successors], is_power) else [is_discrete]

    @cache
    def planner(option: int, varied: Callable[[Expr], bool]) -> Planner:
        steps = Transitions(at, k, start, true, [goal, *options[option]], simple, varied)
        if last.sort == INT:
            steps.possible &= steps.sample.holds(lt(k, last))
        return Planner(steps, goal, signs, simple, lowest)

    for delays, (option, extra), varied in product(DELAYS, enumerate(options), disturbed):
        if far != bool(delays[0] or option >= len(usual)):
            continue
        for inductive in (True,) if extra or delays[0] else (False, True):
            at.check_time()
            found = (planner(option, varied).plan(extra, early + n, inductive) for n in delays)
            yield from islice(filter(None, found), 1)


def _induction_goal(at: Attempt, k: Var, true: Sample, since: int) -> Expr:
    """The conclusion, under the hypotheses on k if it needs them; a sign is easier to carry than `!=`."""
    goal = at.goal.conclusion
    if goal.op == "ne" and is_comparison(goal) and slack(goal).sort.is_real:
        for signed in (lt(*goal.args), lt(*reversed(goal.args))):
            if not (true.fails(signed) & (true.steps >= since)).any():
                return signed
    failing = true.fails(goal) & (true.steps >= since)
    conditions = [h for h in at.goal.hypotheses if k in h.free and (failing & ~true.holds(h)).any()]
    return implies(all_of(*(h for h in conditions if about_sequences(h) or h.args[0].sort != INT)), goal)


@dataclass(frozen=True)
class Planner:
    """`simple` are the guesses that do not mention the goal. Indices are counted in steps from `lowest`."""

    steps: Transitions
    goal: Expr
    signs: Sequence[Expr]
    simple: Sequence[Expr]
    lowest: Expr

    def plan(self, extra: Sequence[Expr], since: int, inductive: bool) -> Plan | None:
        """With the goal as part of the invariant; or else as a consequence of bounds that each hold one term."""
        steps, goal = self.steps, self.goal
        pool = (*self.simple, goal, *extra) if inductive else (s for s in self.simple if len(outermost([s])) == 1)
        found = steps.inductive_part(list(dict.fromkeys(pool)), since)
        if not (goal in found if inductive else found and steps.imply(found, goal, since)):
            return None
        alone = steps.inductive_part(self.simple, since)
        signs = [s for s in alone if s in self.signs and (s.op == "lt" or lt(*s.args) not in alone)]

        def enough(kept: Sequence[Expr]) -> bool:
            return goal in kept if inductive else steps.imply([*signs, *kept], goal, since)

        needed = [*signs, *steps.least([s for s in found if s not in signs], since, enough, signs)]
        lemmas, proved = [], list[Expr]()
        for lemma in needed:
            if (lemma is not goal or not inductive) and lemma in alone and lemma not in proved:
                together, n = self._earliest(lemma, since, proved)
                lemmas.append((all_of(*together), affine(self.lowest + n).term))
                proved += together
        rest = all_of(*(s for s in needed if s not in proved))
        return Plan(tuple(lemmas), rest, affine(self.lowest + since).term)

    def _earliest(self, lemma: Expr, latest: int, proved: Sequence[Expr]) -> tuple[list[Expr], int]:
        """The least inductive set that holds the lemma, from the first step at which there is one."""
        pool = [s for s in self.simple if s not in proved]
        for n in range(latest + 1):
            if lemma in (kept := self.steps.inductive_part(pool, n, proved)):
                return self.steps.least(kept, n, lambda kept: lemma in kept, proved), n
        return [lemma], latest
