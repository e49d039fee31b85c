"""Points past the default grid, in blocks of balls.

A block is a product grid, each variable along its own axis of an array of balls. Broadcasting then computes each
subterm once for each combination of just the variables that it holds. A point that a block does not show to hold is
handed back, to be judged singly.
"""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from symbolic.language.evaluator import Program
from symbolic.language.numbers import Numbers
from symbolic.language.tree import Expr, Var
from symbolic.language.truth import ANYTHING, FAILS, HOLDS, CannotTell, Truth, Undefined
from symbolic.language.values import Value
from verify.numeric.balls import Balls
from verify.numeric.cloud import REGULAR, largest_count, numbers_for
from verify.numeric.floats import Array
from verify.numeric.pointwise import WORK
from verify.numeric.space import Axis, Draw, Position, Space, U
from verify.numeric.spectra import spectral_table

_BLOCK = 8000
_NAN = arb.nan()
_GUARDED = ("cpow", "csqrt", "clog", "floor", "ceil", "sign", "factorial", "binomial", "lambertw", "conj", "re", "im")
_METHODS = ("sqrt", "log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "atanh", "asin", "acos", "erf")
_ball, _accuracy = np.frompyfunc(arb, 1, 1), np.frompyfunc(operator.methodcaller("rel_accuracy_bits"), 1, 1)


def _or_nan(f: Callable[..., Value], *args: Value) -> Value:
    try:
        return f(*args) if all(a.is_finite() for a in args) else _NAN
    except (Undefined, CannotTell):
        return _NAN


def _power(a: Value, b: Value) -> Value:
    if isinstance(b, arb) and b == 2:
        return np.multiply(a, a)
    result = np.power(a, b)
    return np.add(result, np.multiply(a, 0)) if np.any(np.equal(b, 0)) else result  # or nan^0 would be 1


class BallArrays(Numbers):
    """Outside its domain a function gives nan. Overlapping balls tie once both have `tie_bits` correct bits."""

    def __init__(self) -> None:
        self.single, self.tie_bits = Balls(), 0
        arity = {"cpow": 2, "binomial": 2}
        arithmetic: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.true_divide}
        super().__init__(
            arithmetic
            | {"neg": np.negative}
            | {"pow": _power, "abs": np.abs, "min": np.frompyfunc(arb.min, 2, 1), "max": np.frompyfunc(arb.max, 2, 1)}
            | {op: np.frompyfunc(operator.methodcaller(op), 1, 1) for op in (*_METHODS, "asinh", "acosh")}
            | {op: np.frompyfunc(partial(_or_nan, self.single.table[op]), arity.get(op, 1), 1) for op in _GUARDED}
            | {op: self.single.table[op] for op in ("e", "pi", "I")}
            | spectral_table(self)
            | {"symmetric": self._symmetric}
        )

    def number(self, value: fmpq) -> arb:
        return arb(value)

    def integer(self, a: Value) -> int:
        if isinstance(a, np.ndarray):
            raise CannotTell("a size or an index differs from point to point")
        return self.single.integer(a)

    def ever(self, truth: Truth) -> bool:
        return bool(np.any(truth))

    def compare(self, op: str, a: Value, b: Value) -> Truth:
        if op != "eq" and np.all(less := np.less(a, b)):
            return HOLDS
        apart = np.not_equal(a, b)
        tied = np.minimum(np.asarray(_accuracy(a), float), np.asarray(_accuracy(b), float)) >= self.tie_bits
        truth = np.where(apart, FAILS, np.where(tied, FAILS if op == "lt" else HOLDS, ANYTHING))
        return truth if op == "eq" else np.where(less, HOLDS, truth)

    def _symmetric(self, a: Value) -> Value:
        if len(a) != 2 or np.any(self.compare("eq", a[0][1], a[1][0]) != HOLDS):
            raise CannotTell("a matrix that is not plainly symmetric")
        return a


@dataclass(frozen=True, slots=True)
class Block:
    held: int
    outside: int
    doubtful: list[Position]


def blocks(space: Space, statement: Expr, bits: int, rng: np.random.Generator) -> Iterator[Block]:
    """Without end; but there are none unless some variable is continuous, which keeps the points distinct."""
    numbers = BallArrays()
    program = Program(numbers, statement, *space.hypotheses, *space.formulas)
    single = space.looping | space.exponents
    spread = [axis for axis in space.axes if axis.variable not in single and _main_draw(axis) != "fixed"]
    if any(axis.equation for axis in space.axes) or all(axis.variable.sort.kind != "real" for axis in spread):
        return
    numbers.tie_bits, precision = bits, bits
    while True:
        with ctx.workprec(precision):
            numbers.work, numbers.single.resolution = WORK, arb(2) ** (-precision // 2)
            block = _block(space, program, statement, spread, rng)
        if precision == bits and len(block.doubtful) > block.held / 20:
            precision = 2 * bits
        else:
            yield block


def _main_draw(axis: Axis) -> str:
    return max(axis.placements, key=lambda p: p.weight).draw


def _block(space: Space, program: Program, statement: Expr, spread: list[Axis], rng: np.random.Generator) -> Block:
    frame, side, coordinates = program.frame(), max(2, round(_BLOCK ** (1 / len(spread)))), []
    for axis in space.axes:
        heaviest = max(p.weight for p in axis.placements)
        choice = int(rng.choice([i for i, p in enumerate(axis.placements) if p.weight == heaviest]))
        us = _fresh(space, axis.variable, axis.placements[choice].draw, side if axis in spread else 1, rng)
        us = us.reshape([-1 if other is axis else 1 for other in spread] if axis in spread else ())
        frame.assign(U, _ball(us))
        try:
            frame.assign(axis.variable, frame.value(axis.placements[choice].formula))
        except (Undefined, CannotTell):
            frame.assign(axis.variable, _NAN)
        coordinates.append((choice, us))
    shape = np.broadcast_shapes(*(us.shape for _, us in coordinates))
    inside, outside = np.ones(shape, bool), np.zeros(shape, bool)
    for hypothesis in space.hypotheses:
        truth = frame.value(hypothesis)
        inside &= truth == HOLDS
        outside |= truth == FAILS
    held = inside & (frame.value(statement) == HOLDS)
    doubtful = ~held & ~outside
    columns = [[(choice, u) for u in np.broadcast_to(us, shape)[doubtful].tolist()] for choice, us in coordinates]
    return Block(int(held.sum()), int(outside.sum()), list(zip(*columns, strict=True)))


def _fresh(space: Space, x: Var, kind: Draw, count: int, rng: np.random.Generator) -> Array:
    spreads = rng.choice([0.7, 1.5, 3, 6], count)
    return np.unique(numbers_for(kind, spreads, largest_count(space, x, REGULAR), rng))
