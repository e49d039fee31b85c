"""Proof by subdivision, with interval arithmetic on each piece."""

from contextlib import suppress

from flint import ctx

from symbolic.language.build import conjuncts, negate
from verify.kernel.boxes import Box, Constraints
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.intervals import Empty

MAX_BITS = 1 << 13
SHARPEN = -1


def counterexamples(goal: Goal) -> Constraints:
    return Constraints((*conjuncts(negate(goal.conclusion)), *goal.hypotheses))


@rule
def box(goal: Goal, bits: int, cuts: tuple[int, ...]) -> Subgoals:
    """A goal holds if the points at which it could fail are covered by boxes, each of which is shown to hold none.

    `cuts` says what to do with each box that narrowing leaves, depth first: cut it in two along the node with that
    position, or, for `SHARPEN`, empty it by Taylor forms.
    """
    require(32 <= bits <= MAX_BITS, "the precision is out of range")
    with ctx.workprec(bits):
        constraints = counterexamples(goal)
        boxes: list[Box] = []
        with suppress(Empty):
            boxes.append(constraints.whole())
        for cut in cuts:
            require(boxes and SHARPEN <= cut < len(constraints.nodes), "a cut has no box or no direction")
            boxes += remainder(constraints, boxes.pop(), cut)
        require(not boxes, "a box is left that may hold a counterexample")
    return ()


def remainder(constraints: Constraints, piece: Box, cut: int) -> list[Box]:
    parts = []
    if cut == SHARPEN:
        with suppress(Empty):
            constraints.sharpen(list(piece))
            raise Rejected("a box is left that may hold a counterexample")
    else:
        for upper in (True, False):
            with suppress(Empty):
                parts.append(constraints.part(piece, cut, upper))
    return parts
