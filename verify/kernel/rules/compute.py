"""Closed statements."""

from symbolic.language.truth import HOLDS
from verify.kernel.evaluation import STAGES, truth_at_stage
from verify.kernel.goal import Goal, Subgoals, require, rule


@rule
def compute(goal: Goal, first_stage: int = 0) -> Subgoals:
    """A closed statement is true if exact or ball arithmetic finds it so, at this stage of precision or a later one."""
    stages = range(len(STAGES))[first_stage:]
    require(any(truth_at_stage(goal.conclusion, stage) == HOLDS for stage in stages), "evaluation does not confirm it")
    return ()
