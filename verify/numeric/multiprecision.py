"""mpmath as a number system. It has no error bounds, so a close comparison is left open."""

import operator
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from flint import acb, arb, fmpq
from mpmath import MPContext, libmp

from symbolic.language.matrices import order
from symbolic.language.truth import EITHER, FAILS, HOLDS, CannotTell, Truth, Undefined
from symbolic.language.values import Matrix, Number, Value
from verify.numeric.pointwise import Pointwise

_WITHOUT_POLES = ("atan", "asinh", "erf", "tanh", "conj", "re", "im")
_PERIODIC_OR_STEEP = ("exp", "sin", "cos", "tan", "sinh", "cosh")
_LARGEST_ARGUMENT = 4000
"""In bits. mpmath works to as many extra bits as an exponent or an angle has before the point."""


@lru_cache(maxsize=32)
def _context(bits: int) -> Any:
    mp = MPContext()
    mp.prec = bits
    return mp


class Multiprecision(Pointwise):
    """Sides that share `close_bits` leading bits are close; with `absolute`, so are all that differ by that little.

    Its precision is its own: that of `mpmath.mp` is never read or changed.
    """

    def __init__(self, bits: int, close_bits: int, absolute: bool = False) -> None:
        self._close_bits, self._absolute = close_bits, absolute
        mp = self.mp = _context(bits)
        self._zero, self._close = mp.zero, mp.ldexp(1, -bits // 2)
        ends: dict[str, tuple[Any, Any]] = {"asin": (-1, 1), "acos": (-1, 1), "acosh": (1, mp.inf)}
        ends["lambertw"] = (-mp.exp(-1), mp.inf)
        super().__init__(
            {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg", "abs")}
            | {op: getattr(mp, op) for op in _WITHOUT_POLES}
            | {op: partial(self._moderate, getattr(mp, op)) for op in _PERIODIC_OR_STEEP}
            | {op: partial(self._within, getattr(mp, op), *ends[op]) for op in ends}
            | {op: getattr(self, f"_{op}") for op in ("div", "pow", "cpow", "sqrt", "log", "floor", "matpow")}
            | {
                "e": lambda: +mp.e,
                "pi": lambda: +mp.pi,
                "I": lambda: mp.j,
                "min": min,
                "max": max,
                "sign": mp.sign,
                "csqrt": mp.sqrt,
                "ceil": lambda a: -self._floor(-a),
                "clog": lambda a: self._log(abs(a)) + mp.j * mp.arg(a),
                "atanh": lambda a: mp.atanh(a) if abs(a) < 1 else _undefined(),
                "factorial": lambda a: mp.factorial(self._natural(a)),
                "binomial": lambda n, k: mp.binomial(self._natural(n), self.integer(k)),
            }
        )

    @property
    def bits(self) -> int:
        return int(self.mp.prec)

    def number(self, value: fmpq) -> Number:
        return self.mp.mpf(int(value.p)) / int(value.q)

    def whole(self, n: int) -> Number:
        return self.mp.make_mpf(libmp.from_int(n))

    def convert(self, value: Value) -> Value:
        """From a value in balls."""
        if isinstance(value, arb):
            if not value.is_finite():
                raise CannotTell("too little precision")
            mantissa, exponent = value.mid().man_exp()
            return self.mp.make_mpf(libmp.from_man_exp(int(mantissa), int(exponent), self.mp.prec, libmp.round_nearest))
        if isinstance(value, acb):
            return self.mp.mpc(self.convert(value.real), self.convert(value.imag))
        if isinstance(value, tuple):
            return tuple(map(self.convert, value))
        return (lambda n: self.convert(value(n))) if callable(value) else value

    def integer(self, a: Number) -> int:
        negative, mantissa, exponent, _ = a._mpf_
        if 0 <= exponent <= _LARGEST_ARGUMENT:
            return int(-mantissa if negative else mantissa) << int(exponent)
        n = int(self._moderate(self.mp.nint, a))
        if abs(a - n) > self._close:
            raise Undefined("not an integer")
        return n

    def compare(self, op: str, a: Number, b: Number) -> Truth:
        gap, mag = b - a, self.mp.mag
        if not gap or mag(gap) + self._close_bits < (max(mag(a), 0) if self._absolute or not (a and b) else mag(a)):
            return EITHER
        return HOLDS if op != "eq" and gap > self._zero else FAILS

    def _moderate(self, f: Callable[[Number], Number], a: Number) -> Number:
        if self.mp.mag(a) > _LARGEST_ARGUMENT:
            raise CannotTell("a number that is too large")
        return f(a)

    def _within(self, f: Callable[[Number], Number], low: Number, high: Number, a: Number) -> Number:
        if a < low - self._close or a > high + self._close:
            _undefined()
        return f(min(max(a, low), high)).real

    def _natural(self, a: Number) -> int:
        return n if (n := self.integer(a)) >= 0 else _undefined()

    def _div(self, a: Number, b: Number) -> Number:
        return a / b if b else _undefined()

    def _sqrt(self, a: Number) -> Number:
        return self.mp.sqrt(a) if a > self._zero else self._within(self.mp.sqrt, 0, 0, a)

    def _log(self, a: Number) -> Number:
        return self.mp.ln(a) if a > self._zero else _undefined()

    def _floor(self, a: Number) -> Number:
        return a if a._mpf_[2] >= 0 else self._moderate(self.mp.floor, a + self._close)

    def _pow(self, a: Number, b: Number) -> Number:
        if not a:
            return self._cpow(a, b)
        if b._mpf_[2] < 0 and a.real > self._zero:  # b is not an integer
            return a**b
        return a ** self.integer(b)

    def _cpow(self, a: Number, b: Number) -> Number:
        if a:
            return self._moderate(partial(pow, a), b)
        return self.mp.one if not b else a if b.real > 0 else _undefined()

    def _matpow(self, a: Matrix, exponent: Number) -> Matrix:
        """A 2×2 matrix has Aᵗ = u·A + v, where u·x + v is xᵗ modulo its characteristic polynomial."""
        t = self.integer(exponent)
        if order(a) != 2 or t < 3:
            return self.matrices.power(a, t)
        self.spend(8 * t.bit_length())
        (p, q), (r, s) = a
        trace, minus_det = p + s, q * r - p * s
        u, v = self.mp.one, self._zero
        for bit in bin(t)[3:]:
            u, v = u * (u * trace + v + v), u * u * minus_det + v * v
            if bit == "1":
                u, v = u * trace + v, u * minus_det
        return (u * p + v, u * q), (u * r, u * s + v)


def _undefined() -> Any:
    raise Undefined("outside the function's domain")
