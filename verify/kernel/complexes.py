"""Complex numbers as pairs of the kernel's reals, so that a zero imaginary part stays exact at a branch cut.

Trusted: the rule `compute` relies on this module.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from flint import arb, fmpq

from symbolic.language.numbers import certain
from symbolic.language.truth import Truth, both
from verify.kernel.reals import HALF, ONE, ZERO, Real, Reals, demand, is_zero


class Complex(NamedTuple):
    re: Real
    im: Real


Number = Real | Complex
I = Complex(ZERO, ONE)


def parts(z: Number) -> Complex:
    return z if isinstance(z, Complex) else Complex(z, ZERO)


def _pair(x: Real, y: Real) -> Number:
    return x if is_zero(y) else Complex(x, y)


class Complexes:
    def __init__(self, reals: Reals) -> None:
        self.reals = reals

    def table(self) -> dict[str, Callable[..., Any]]:
        real = self.reals.table()
        extended: dict[str, Callable[..., Any]] = {
            **{name: getattr(self, name) for name in ("add", "sub", "mul", "div", "abs", "exp")},
            "neg": partial(self.sub, ZERO),
            "pow": self.cpow,
            "cosh": partial(self._hyperbolic, self.add),
            "sinh": partial(self._hyperbolic, self.sub),
            "tanh": lambda z: self.div(extended["sinh"](z), extended["cosh"](z)),
            "cos": lambda z: extended["cosh"](self.mul(I, z)),
            "sin": lambda z: self.div(extended["sinh"](self.mul(I, z)), I),
            "tan": lambda z: self.div(extended["tanh"](self.mul(I, z)), I),
        }
        return {
            **real,
            **{name: partial(_by_kind, real[name], f) for name, f in extended.items()},
            **{name: getattr(self, name) for name in ("conj", "csqrt", "clog", "cpow")},
            "I": lambda: I,
            "re": lambda z: parts(z).re,
            "im": lambda z: parts(z).im,
        }

    def compare(self, op: str, z: Number, w: Number) -> Truth:
        if isinstance(z, Complex) or isinstance(w, Complex):
            return both(*map(partial(self.reals.compare, op), parts(z), parts(w)))
        return self.reals.compare(op, z, w)

    def add(self, z: Number, w: Number) -> Number:
        return _pair(*map(self.reals.add, parts(z), parts(w)))

    def sub(self, z: Number, w: Number) -> Number:
        return _pair(*map(self.reals.sub, parts(z), parts(w)))

    def mul(self, z: Number, w: Number) -> Number:
        (a, b), (c, d), R = parts(z), parts(w), self.reals
        return _pair(R.sub(R.mul(a, c), R.mul(b, d)), R.add(R.mul(a, d), R.mul(b, c)))

    def div(self, z: Number, w: Number) -> Number:
        size = self._squared(w)
        return _pair(*(self.reals.div(x, size) for x in parts(self.mul(z, self.conj(w)))))

    def conj(self, z: Number) -> Number:
        return _pair(parts(z).re, -parts(z).im)

    def abs(self, z: Number) -> Real:
        return self.reals.clamped_sqrt(self._squared(z))

    def _squared(self, z: Number) -> Real:
        return self.reals.add(*(self.reals.whole_power(x, 2) for x in parts(z)))

    def exp(self, z: Number) -> Number:
        (x, y), R = parts(z), self.reals
        return self.mul(R.through(arb.exp, x), _pair(R.through(arb.cos, y), R.through(arb.sin, y)))

    def _hyperbolic(self, join: Callable[[Number, Number], Number], z: Number) -> Number:
        return self.mul(HALF, join(self.exp(z), self.exp(self.sub(ZERO, z))))

    def csqrt(self, z: Number) -> Number:
        """√((|z| + x)/2) ± i·√((|z| − x)/2), with the sign of y, and + on the real axis."""
        (x, y), R = parts(z), self.reals
        size = R.abs(x) if is_zero(y) else self.abs(z)
        u, v = (R.clamped_sqrt(R.mul(HALF, join(size, x))) for join in (R.add, R.sub))
        return _pair(u, v if certain(R.compare("le", ZERO, y)) else -v)

    def clog(self, z: Number) -> Number:
        """Arb's atan2 is π on the negative axis, and covers [−π, π] on a ball that crosses it."""
        x, y = parts(z)
        return _pair(self.reals.mul(HALF, self.reals.log(self._squared(z))), self.reals.through(arb.atan2, y, x))

    def cpow(self, z: Number, w: Number) -> Number:
        if isinstance(w, fmpq) and w.q <= 2:
            base, result = z if w.q == 1 else self.csqrt(z), _pair(ONE, ZERO)
            for bit in bin(abs(int(w.p)))[2:]:
                result = self.mul(result, self.mul(result, base) if bit == "1" else result)
            return result if w >= 0 else self.div(ONE, result)
        if is_zero(z):
            if not certain(self.compare("eq", w, ZERO)):
                demand(parts(w).re, 1)
                return ZERO
            return ONE
        if not isinstance(z, Complex) and not isinstance(w, Complex) and certain(self.compare("lt", ZERO, z)):
            return self.reals.pow(z, w)
        return self.exp(self.mul(w, self.clog(z)))


def _by_kind(on_reals: Callable[..., Any], on_complex: Callable[..., Any], *values: Number) -> Any:
    return on_complex(*values) if Complex in map(type, values) else on_reals(*values)
