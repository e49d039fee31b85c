"""Arrays of balls as a number system. NumPy only runs the loops; each operation is Arb's."""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from flint import acb, arb, fmpq

from symbolic.language.numbers import Numbers
from symbolic.language.truth import ANYTHING, FAILS, HOLDS, CannotTell, Truth, Undefined
from symbolic.language.values import Value
from verify.numeric.balls import Balls
from verify.numeric.floats import Array
from verify.numeric.spectra import spectral_table

_NAN = arb.nan()
_GUARDED = ("cpow", "csqrt", "clog", "floor", "ceil", "sign", "factorial", "binomial", "lambertw", "conj", "re", "im")
_METHODS = ("sqrt", "log", "exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "atan", "atanh", "asin", "acos", "erf")
_ball = np.frompyfunc(arb, 1, 1)


def _each(method: str, a: Value) -> Value:
    """Naming the method once is a third faster, but `arb.exp` takes a complex ball for its real part, unchecked."""
    is_real = acb not in set(map(type, np.ravel(a).tolist()))
    return np.frompyfunc(getattr(arb, method) if is_real else operator.methodcaller(method), 1, 1)(a)


def _accuracy(a: Value) -> Array:
    return np.asarray(_each("rel_accuracy_bits", a), float)


def _or_nan(f: Callable[..., Value], *args: Value) -> Value:
    try:
        return f(*args) if all(a.is_finite() for a in args) else _NAN
    except (Undefined, CannotTell):
        return _NAN


def _power(a: Value, b: Value) -> Value:
    if isinstance(b, arb) and b == 2:
        return np.multiply(a, a)
    if np.size(a) < np.broadcast(a, b).size and all(isinstance(x, arb) and x > 0 for x in np.ravel(a)):
        return _each("exp", np.multiply(b, _each("log", a)))  # each logarithm is taken once
    result = np.power(a, b)
    return np.add(result, np.multiply(a, 0)) if np.any(np.equal(b, 0)) else result  # or nan^0 would be 1


class BallArrays(Numbers):
    """Outside its domain a function gives nan. Overlapping balls tie once both have `tie_bits` correct bits."""

    def __init__(self, tie_bits: int) -> None:
        self.single, self.tie_bits = Balls(), tie_bits
        self.single.resolution = arb(2) ** -tie_bits
        arity = {"cpow": 2, "binomial": 2}
        arithmetic: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.true_divide}
        table: dict[str, Any] = (
            arithmetic
            | {"neg": np.negative}
            | {"pow": _power, "abs": np.abs, "min": np.frompyfunc(arb.min, 2, 1), "max": np.frompyfunc(arb.max, 2, 1)}
            | {op: partial(_each, op) for op in (*_METHODS, "asinh", "acosh")}
            | {op: np.frompyfunc(partial(_or_nan, self.single.table[op]), arity.get(op, 1), 1) for op in _GUARDED}
            | {op: self.single.table[op] for op in ("e", "pi", "I")}
            | spectral_table(self)
            | {"as_symmetric": self._symmetric}
        )
        super().__init__(table)

    def number(self, value: fmpq) -> arb:
        return arb(value)

    def exactly(self, floats: Array) -> Value:
        return _ball(floats)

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
        tied = np.minimum(_accuracy(a), _accuracy(b)) >= self.tie_bits
        truth = np.where(apart, FAILS, np.where(tied, FAILS if op == "lt" else HOLDS, ANYTHING))
        return truth if op == "eq" else np.where(less, HOLDS, truth)

    def _symmetric(self, a: Value) -> Value:
        if len(a) != 2 or np.any(self.compare("eq", a[0][1], a[1][0]) != HOLDS):
            raise CannotTell("a matrix that is not plainly symmetric")
        return a
