"""Evaluating whatever has no variables."""

from functools import lru_cache
from time import process_time

from flint import fmpq

from symbolic.language.build import FALSE, TRUE, negate
from symbolic.language.signatures import ABOUT_BINDERS
from symbolic.language.sorts import BOOL
from symbolic.language.tree import Expr, Num
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED, CannotTell, Undefined
from verify.kernel.evaluation import STAGES, at_stage, is_closed, truth_at_stage
from verify.kernel.goal import Goal
from verify.kernel.numerals import rational_value
from verify.kernel.rules import logic
from verify.kernel.rules.compute import compute
from verify.search.core.attempt import Attempt, LooksFalse

CHEAP_STAGES = 3
MOST_BITS = 512
"""Of a numeral that is put for a term."""


def by_computation(at: Attempt) -> None:
    goal = at.goal
    if is_closed(goal.conclusion) and goal.conclusion is not FALSE:
        truth, stage = _truth(at, goal.conclusion, CHEAP_STAGES + 1 if at.search.quick else len(STAGES))
        if truth:
            at.apply(compute, stage)
        elif truth is False and not goal.hypotheses:
            raise LooksFalse(goal)


def by_false_hypothesis(at: Attempt) -> None:
    for hypothesis in at.goal.hypotheses:
        if is_closed(hypothesis) and _truth(at, hypothesis, CHEAP_STAGES)[0] is False:
            at.have(negate(hypothesis), _computed).apply(logic.assumption)
            return


def by_values(at: Attempt) -> None:
    """Put its value for each closed part that has a plain one, such as sqrt(4), floor(pi) or a[3]."""
    if (rest := with_values(at)) is not at:
        rest.solve()


def with_values(at: Attempt) -> Attempt:
    for part, value in _plain_parts(at.goal).items():
        at = at.rewrite(part, value, _computed)
    return at


def _plain_parts(goal: Goal) -> dict[Expr, Expr]:
    found: dict[Expr, Expr] = {}
    seen, stack = set(), [part for s in goal.statements for part in s.children]
    while stack:
        part = stack.pop()
        if part in seen or not part.children or part.op == "run":
            continue
        seen.add(part)
        if is_closed(part) and rational_value(part) is None and (value := _plain_value(part)) is not None:
            found[part] = value
        elif part.op in ABOUT_BINDERS:
            stack.extend(part.args[0].children)
        else:
            stack.extend(part.children)
    return dict(sorted(found.items(), key=lambda item: -item[0].size))


@lru_cache(maxsize=1 << 12)
def _plain_value(part: Expr) -> Expr | None:
    if part.sort == BOOL:
        return {HOLDS: TRUE, FAILS: FALSE}.get(truth_at_stage(part, 0))
    try:
        value = at_stage(part, *STAGES[0]) if part.sort.is_number else None
    except (Undefined, CannotTell):
        return None
    return Num(value) if isinstance(value, fmpq) and value.height_bits() <= MOST_BITS else None


def _computed(at: Attempt) -> None:
    at.apply(compute)


def _truth(at: Attempt, statement: Expr, stages: int) -> tuple[bool | None, int]:
    for stage in range(stages):
        start = process_time()
        truth = truth_at_stage(statement, stage)
        if truth in (HOLDS, FAILS, UNDEFINED):
            return {HOLDS: True, FAILS: False}.get(truth), stage
        if 2 * (process_time() - start) > at.search.seconds_left:
            break
    return None, stages
