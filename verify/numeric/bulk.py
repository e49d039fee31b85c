"""Points past the default grid, in blocks.

A block is a product grid, each variable along its own axis of an array. Broadcasting then computes each
subterm once for each combination of just the variables that it holds. A point that a block does not show to hold is
handed back, to be judged singly.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from flint import ctx, fmpq

from symbolic.language.evaluator import Program
from symbolic.language.tree import Expr, Var
from symbolic.language.truth import FAILS, HOLDS, CannotTell, Undefined
from symbolic.language.values import Value
from verify.numeric.ball_arrays import BallArrays
from verify.numeric.cloud import REGULAR, largest_count, numbers_for
from verify.numeric.floats import Array
from verify.numeric.multiprecision_arrays import MultiprecisionArrays
from verify.numeric.pointwise import WORK
from verify.numeric.results import Library
from verify.numeric.space import Axis, Draw, Position, Space, U

_SIDES = {1: 1500, 2: 64, 3: 20, 4: 10, 5: 6, 6: 4, 7: 3, 8: 3}
"""Values on each axis, by the number of axes: enough to share work, and few enough to stay in the cache."""


@dataclass(frozen=True, slots=True)
class Block:
    held: int
    outside: int
    doubtful: list[Position]


def blocks(space: Space, statement: Expr, library: Library, bits: int, rng: np.random.Generator) -> Iterator[Block]:
    """Without end; but there are none unless some variable is continuous, which keeps the points distinct.

    A tie needs more bits than `bits`, so where many points are in doubt the precision doubles.
    """
    single = space.looping | space.exponents
    spread = [axis for axis in space.axes if axis.variable not in single and axis.usual.draw != "fixed"]
    if any(axis.equation for axis in space.axes) or all(axis.variable.sort.kind != "real" for axis in spread):
        return
    for precision in (bits, 2 * bits):
        numbers = BallArrays(bits + 1) if library == "arb" else MultiprecisionArrays(precision, bits + 1)
        program = Program(numbers, statement, *space.hypotheses, *space.formulas)
        while True:
            with ctx.workprec(precision):
                numbers.work = WORK
                block = _block(space, program, numbers.exactly, statement, spread, rng)
            if precision == bits and len(block.doubtful) > block.held / 20:
                break
            yield block


def _block(
    space: Space,
    program: Program,
    exactly: Callable[[Array], Value],
    statement: Expr,
    spread: list[Axis],
    rng: np.random.Generator,
) -> Block:
    frame, side, coordinates = program.frame(), _SIDES.get(len(spread), 2), []
    for axis in space.axes:
        choice = int(rng.choice([i for i, p in enumerate(axis.placements) if p.weight == axis.usual.weight]))
        us = _fresh(space, axis.variable, axis.placements[choice].draw, side if axis in spread else 1, rng)
        us = us.reshape([-1 if other is axis else 1 for other in spread] if axis in spread else ())
        frame.assign(U, exactly(us))
        try:
            frame.assign(axis.variable, frame.value(axis.placements[choice].formula))
        except (Undefined, CannotTell):
            frame.assign(axis.variable, None)
        coordinates.append((choice, us))
    shape = np.broadcast_shapes(*(us.shape for _, us in coordinates))
    inside, outside = np.ones(shape, bool), np.zeros(shape, bool)
    for hypothesis in space.hypotheses:
        truth = frame.value(hypothesis)
        inside &= truth == HOLDS
        outside |= truth == FAILS
    held = inside & (frame.value(statement) == HOLDS)
    doubtful = ~held & ~outside
    columns = [
        [(choice, fmpq(*u.as_integer_ratio())) for u in np.broadcast_to(us, shape)[doubtful].tolist()]
        for choice, us in coordinates
    ]
    return Block(int(held.sum()), int(outside.sum()), list(zip(*columns, strict=True)))


def _fresh(space: Space, x: Var, kind: Draw, count: int, rng: np.random.Generator) -> Array:
    spreads = rng.choice([0.7, 1.5, 3], count)
    return np.unique(numbers_for(kind, spreads, largest_count(space, x, REGULAR), rng))
