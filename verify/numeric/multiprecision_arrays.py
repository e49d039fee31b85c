"""Arrays of mpmath's real numbers as a number system, through its low-level functions, which skip the type checks.

A number is an array of mpmath's raw (sign, mantissa, exponent, length) tuples. There are no error bounds: sides that
share half of their bits are left open, and they tie if they share `tie_bits`. An operation that fails at one point
fails for the whole array.
"""

from collections.abc import Callable
from functools import cache, partial
from operator import itemgetter
from typing import Any

import numpy as np
from flint import fmpq
from mpmath import libmp
from mpmath.libmp import libelefun, libhyper, libmpf

from symbolic.language.numbers import Numbers
from symbolic.language.truth import ANYTHING, FAILS, HOLDS, CannotTell, Truth
from verify.numeric.floats import Array

Raw = tuple[int, int, int, int]

_BINARY = ("add", "sub", "mul", "div")
_UNARY = ("neg", "abs", "sqrt", "atan", "asin", "acos", "asinh", "acosh", "erf", "tanh")
_STEEP = ("exp", "sinh", "cosh")
_LARGEST_ARGUMENT = 100
"""In bits."""


@cache
def _function(op: str) -> Any:
    """From the module that defines it: later versions of `libmp` export only a few."""
    return {**vars(libmpf), **vars(libelefun), **vars(libhyper)}[f"mpf_{op}"]


def _moderate(f: Callable[..., Raw], a: Raw, bits: int, rounding: str) -> Raw:
    if a[2] + a[3] > _LARGEST_ARGUMENT:
        raise OverflowError
    return f(a, bits, rounding)


def _finite(f: Callable[..., Raw], *args: object) -> Raw:
    if (result := f(*args)) in (libmp.finf, libmp.fninf):
        raise ZeroDivisionError
    return result


def _cell(value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return value
    cell = np.empty((), object)
    cell[()] = value
    return cell


class MultiprecisionArrays(Numbers):
    def __init__(self, bits: int, tie_bits: int) -> None:
        self.bits, self.tie_bits = bits, tie_bits
        self._last_circle: tuple[Array, ...] = ()
        unary = {op: _function(op) for op in _UNARY}
        unary |= {op: partial(_finite, _function(op)) for op in ("log", "atanh")}
        unary |= {op: partial(_moderate, _function(op)) for op in _STEEP}
        table: dict[str, Any] = {op: partial(self._each, f) for op, f in unary.items()}
        super().__init__(
            table
            | {op: partial(self._each, _function(op)) for op in _BINARY}
            | {
                "pow": self._power,
                "cos": lambda a: self._circle(a)[0],
                "sin": lambda a: self._circle(a)[1],
                "tan": lambda a: self._each(libmp.mpf_div, *self._circle(a)[::-1]),
                "min": partial(self._each, lambda a, b, *_: a if libmp.mpf_le(a, b) else b),
                "max": partial(self._each, lambda a, b, *_: b if libmp.mpf_le(a, b) else a),
                "e": lambda: _cell(libmp.mpf_e(bits)),
                "pi": lambda: _cell(libmp.mpf_pi(bits)),
            }
        )

    def number(self, value: fmpq) -> Array:
        return _cell(libmp.from_rational(int(value.p), int(value.q), self.bits))

    def exactly(self, floats: Array) -> Array:
        return _cell(np.frompyfunc(libmp.from_float, 1, 1)(floats))

    def integer(self, a: Array) -> int:
        if a.ndim or not 0 <= a[()][2] <= _LARGEST_ARGUMENT:
            raise CannotTell("not plainly one integer")
        return int(libmp.to_int(a[()]))

    def ever(self, truth: Truth) -> bool:
        return bool(np.any(truth))

    def compare(self, op: str, a: Array, b: Array) -> Truth:
        bits, tie_bits, subtract = self.bits, self.tie_bits, libmp.mpf_sub
        above, below, tie = FAILS if op == "eq" else HOLDS, FAILS, FAILS if op == "lt" else HOLDS

        def truth(x: Raw, y: Raw) -> int:
            negative, mantissa, exponent, length = subtract(y, x, 8)
            shared = x[2] + x[3] - exponent - length if mantissa else bits
            return (below if negative else above) if 2 * shared < bits else tie if shared > tie_bits else ANYTHING

        return np.asarray(np.frompyfunc(truth, 2, 1)(a, b), int)

    def _each(self, f: Callable[..., Raw], *args: Array) -> Array:
        try:
            return _cell(np.frompyfunc(f, len(args) + 2, 1)(*args, self.bits, _cell(libmp.round_down)))
        except (ArithmeticError, ValueError) as error:
            raise CannotTell("some point lies outside the function's domain") from error

    def _circle(self, a: Array) -> tuple[Array, ...]:
        """The cosine and the sine, which mpmath finds together."""
        if not self._last_circle or self._last_circle[0] is not a:
            pairs = self._each(partial(_moderate, _function("cos_sin")), a)
            self._last_circle = a, *(_cell(np.frompyfunc(itemgetter(i), 1, 1)(pairs)) for i in (0, 1))
        return self._last_circle[1:]

    def _power(self, a: Array, b: Array) -> Array:
        """As exp(b·log a) where the exponent varies, so that each logarithm is taken once."""
        if b.ndim == 0 and b[()][2] + b[()][3] <= _LARGEST_ARGUMENT:
            return self._each(partial(_finite, libmp.mpf_pow), a, b)
        result: Array = self.table["exp"](self.table["mul"](b, self.table["log"](a)))
        return result
