"""Induction with a strengthened hypothesis (Gerhold and Kauers, ISSAC 2005; Flanagan and Leino's Houdini).

Sampling picks, among guessed statements, a small set that is inductive together with the goal. Those that do not need
the goal are proved first, each from the earliest index at which it holds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from symbolic.language.build import all_of, conjuncts, implies, le, lt
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Num, Var
from verify.kernel.meaning import value
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.attempt import Attempt, Stuck, tactic
from verify.search.discrete import guesses
from verify.search.discrete.forms import affine, is_power, shifted
from verify.search.discrete.induction import (
    at_index,
    extent,
    from_index,
    indices,
    induction,
    settled_from,
    starting_index,
)
from verify.search.discrete.reduction import (
    DISCRETE,
    about_sequences,
    atoms,
    conclude,
    is_discrete,
    is_state,
    normal_forms,
    plain,
)
from verify.search.discrete.states import Sample, Transitions, trajectories

DELAYS = (0, 1, 2, 3, 4, 6, 8, 11, 16)
MOST_PLANS = 4


@dataclass(frozen=True)
class Plan:
    """Lemmas to prove in turn, then the invariant, each with the index from which it holds."""

    lemmas: tuple[tuple[Expr, Expr], ...]
    invariant: Expr
    start: Expr


@tactic(rank=74, on=DISCRETE)
def by_invariant(at: Attempt) -> None:
    for k in indices(at)[:2]:
        if _prove_for_all(at, k):
            return


@tactic(rank=69, on=DISCRETE, share=0.9)
def by_given_invariant(at: Attempt) -> None:
    """The author's invariant: alone if it is inductive, and otherwise beside the goal (see `_hinted`)."""
    for k in indices(at):
        known = at
        for statement in _hinted(at, k):
            known = known.have(statement, lambda lemma, k=k: _prove_for_all(lemma, k))  # type: ignore[misc]
        if known is not at:
            known.solve()
            return


def _hinted(at: Attempt, k: Var) -> list[Expr]:
    hints = (hint for hint in at.search.hints if hint.kind == "invariant" and hint.name == k.name)
    return [value(hint.expr) for hint in hints if hint.expr and hint.expr.free <= at.goal.free]


def _prove_for_all(at: Attempt, k: Var) -> bool:
    tried: set[Plan] = set()
    for plan in islice((plan for plan in plans(at, k) if plan not in tried), MOST_PLANS):
        tried.add(plan)
        if at.tries(lambda at, plan=plan: follow(at, k, plan), 0.6):  # type: ignore[misc]
            return True
    return False


def follow(at: Attempt, k: Var, plan: Plan) -> None:
    last = extent(at, k)[1]
    for lemma, since in plan.lemmas:
        at = _if_provable(at, lambda at, lemma=lemma, since=since: induction(at, k, lemma, since, last=last))  # type: ignore[misc]
    at = at_index(from_index(induction(at, k, plan.invariant, plan.start, last=last), k, plan.start), k)
    if all(map(at.goal.evident, conjuncts(at.goal.conclusion))):
        at.solve()
    else:
        conclude(at)


def _if_provable(at: Attempt, extend: Callable[[Attempt], Attempt]) -> Attempt:
    try:
        with at.search.limited(0.4 * at.search.seconds_left):
            return extend(at)
    except Stuck:
        return at


def plans(at: Attempt, k: Var) -> Iterator[Plan]:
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
    onward = plain(at.aside(goal)).keep(lambda h: k not in h.free).aside(goal, le(start, k))
    state = [x for x in atoms(normal_forms(onward, atoms([goal, shifted(goal, k, 1)]))[1], is_state) if k in x.free]
    state = [x for x in state if x.sort.is_real and x.op != "factorial"]
    successors = normal_forms(onward, [*state, *(shifted(x, k, 1) for x in state)])[1][len(state) :] if state else ()
    signs = guesses.signs([x for x in state if x.op != "at" or x.args[0].op == "component"])
    simple = [*signs, *guesses.bounds(at, k, state, successors)]
    companions = [*_hinted(at, k), *guesses.companions(at, k)]
    options = [
        [],
        *([companions] if companions else []),
        *([*companions, *more] for more in guesses.neighbours(goal, k)),
    ]
    disturbed = [is_discrete, is_state] if state and atoms([goal, *successors], is_power) else [is_discrete]
    for extra in options:
        for varied in disturbed:
            at.check_time()
            steps = Transitions(at, k, start, true, [goal, *simple, *extra], varied)
            if last.sort == INT:
                steps.possible &= steps.sample.holds(lt(k, last))
            yield from islice(_plans(steps, goal, signs, simple, extra, lowest, early), 1)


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


def _plans(
    steps: Transitions,
    goal: Expr,
    signs: Sequence[Expr],
    simple: Sequence[Expr],
    extra: Sequence[Expr],
    lowest: Expr,
    early: int,
) -> Iterator[Plan]:
    for since in (early + delay for delay in DELAYS):
        found = steps.inductive_part(list(dict.fromkeys((*simple, goal, *extra))), since)
        if not (goal in found or (found and steps.imply(found, goal, since))):
            continue
        free = _strongest(steps.inductive_part(simple, since), signs)
        needed = steps.least(
            [s for s in found if s not in free],
            since,
            lambda kept, since=since: goal in kept or (goal not in found and steps.imply([*free, *kept], goal, since)),  # type: ignore[misc]
            free,
        )
        lemmas: list[tuple[Expr, Expr]] = []
        proved: list[Expr] = []
        for lemma in (*free, *needed):
            if lemma is not goal and lemma not in proved and lemma in simple:
                pool = [s for s in simple if s not in proved and s is not goal]
                for n in range(since + 1):
                    if lemma in (alone := steps.inductive_part(pool, n, proved)):
                        together = steps.least(alone, n, lambda kept, lemma=lemma: lemma in kept, proved)  # type: ignore[misc]
                        lemmas.append((all_of(*together), affine(lowest + n).term))
                        proved += together
                        break
        yield Plan(
            tuple(lemmas), all_of(*(s for s in (*free, *needed) if s not in proved)), affine(lowest + since).term
        )


def _strongest(statements: Sequence[Expr], signs: Sequence[Expr]) -> list[Expr]:
    """The signs among the statements, without those that a strict one implies."""
    return [s for s in statements if s in signs and (s.op == "lt" or lt(*s.args) not in statements)]
