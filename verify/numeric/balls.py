"""Arb's balls, at the precision of `flint.ctx`, as the grid uses them.

Where two balls are apart, their order is certain. Where they overlap although both are accurate to about half the
working precision, they are *taken* to be equal, and `ties` records it; the caller repeats at a higher precision to see
whether the tie lasts. That is what lets a grid pass an identity, and why nothing here supports a verdict.
"""

import operator
from functools import partial
from typing import Any

from flint import acb, arb, ctx, fmpq

from symbolic.language.evaluator import Closure
from symbolic.language.tree import Bind
from symbolic.language.truth import ANYTHING, EITHER, FAILS, HOLDS, CannotTell, Truth, Undefined
from symbolic.language.values import Body, Value
from verify.kernel.trajectories import ENCLOSED
from verify.numeric import ball_matrices, extrema, limits, quadrature
from verify.numeric.pointwise import Pointwise

Ball = Any
"""An arb or an acb."""

_ZERO, _ONE, _HALF = arb(0), arb(1), arb(0.5)
_LARGEST_INTEGER = arb(2) ** 40_000
_TOTAL = ("exp", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh", "erf")


class Balls(Pointwise):
    """`ties` holds "order" and "equality" for comparisons, and "domain" for ties inside a function.

    `resolution` is the relative radius below which overlapping balls tie, and `accuracy` that at which a search for a
    maximum stops. `guesses` has, for some binders, the few places where floats say that it is enough to look.
    """

    def __init__(self) -> None:
        self.ties: set[str] = set()
        self.resolution = self.accuracy = _ZERO
        self.guesses: dict[Bind, list[float]] = {}
        super().__init__(
            {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg")}
            | {op: operator.methodcaller(op) for op in _TOTAL}
            | {op: getattr(self, f"_{op}") for op in ("div", "pow", "cpow", "sqrt", "csqrt", "log", "clog", "tan")}
            | {op: getattr(self, f"_{op}") for op in ("floor", "sign", "factorial", "binomial", "atanh", "lambertw")}
            | ball_matrices.table(self)
            | {
                "e": arb.const_e,
                "pi": arb.pi,
                "I": partial(acb, 0, 1),
                "abs": abs,
                "min": arb.min,
                "max": arb.max,
                "re": operator.attrgetter("real"),
                "im": operator.attrgetter("imag"),
                "conj": lambda a: a.conjugate() if isinstance(a, acb) else a,
                "ceil": lambda a: -self._floor(-a),
                "asin": lambda a: self._within(a, -_ONE, _ONE).asin(),
                "acos": lambda a: self._within(a, -_ONE, _ONE).acos(),
                "acosh": lambda a: self._within(a, _ONE).acosh(),
            }
        )

    @property
    def bits(self) -> int:
        return int(ctx.prec)

    def number(self, value: fmpq) -> arb:
        return arb(value)

    def whole(self, n: int) -> arb:
        return arb(n)

    def integer(self, a: Ball) -> int:
        if not abs(a) < _LARGEST_INTEGER:
            raise CannotTell("an integer that is too large")
        if not a.is_exact():
            if not a.contains_integer():
                raise Undefined("not an integer")
            self._tie(a, _ONE)
        if (n := a.unique_fmpz()) is None:
            raise Undefined("not an integer")
        return int(n)

    def compare(self, op: str, a: Ball, b: Ball) -> Truth:
        if op == "eq":
            if a != b:
                return FAILS
        elif a < b:
            return HOLDS
        elif b < a:
            return FAILS
        if not (gap := b - a).is_finite():
            return ANYTHING
        if a is not b and not gap.is_exact():
            size = _ONE if a.contains(0) and b.contains(0) else abs(a).max(abs(b))
            if not gap.rad() < self.resolution * size:
                return EITHER
            self.ties.add("equality" if op == "eq" else "order")
        return FAILS if op == "lt" else HOLDS

    def infinite(self, node: Bind, body: Body, *args: Value) -> Value:
        if node.op == "integral" and isinstance(body, Closure):
            return quadrature.in_balls(self, node, body, args[0])
        if node.op == "course" and isinstance(body, Closure):
            return ENCLOSED["course"](self, arb, body, *args)
        if (estimate := extrema.ESTIMATES.get(node.op) or limits.ESTIMATES.get(node.op)) is None:
            raise CannotTell("a matrix that is too large")
        return estimate(self, node, body, *args)

    def _tie(self, a: Ball, size: arb = _ONE) -> None:
        """Take the ball to be the special value that it holds, if it is narrow enough."""
        if not a.is_exact():
            if not a.rad() < self.resolution * size:
                raise CannotTell("too little precision")
            self.ties.add("domain")

    def _is_zero(self, a: Ball) -> bool:
        if a != _ZERO:
            return False
        self._tie(a)
        return True

    def _within(self, a: arb, low: arb, high: arb | None = None) -> arb:
        if a > low and (high is None or a < high):
            return a
        if a < low or (high is not None and a > high):
            raise Undefined("outside the function's domain")
        self._tie(a)
        return low if high is None or a.overlaps(low) else high

    def _div(self, a: Ball, b: Ball) -> Ball:
        if b != _ZERO or not self._is_zero(b):
            return a / b
        raise Undefined("division by zero")

    def _sqrt(self, a: arb) -> arb:
        if a > _ZERO:
            return a.sqrt()
        self._within(a, _ZERO)
        return a.nonnegative_part().sqrt()

    def _log(self, a: arb) -> arb:
        if a > _ZERO:
            return a.log()
        self._within(a, _ZERO)
        raise Undefined("the logarithm of zero")

    def _tan(self, a: Ball) -> Ball:
        return self._div(a.sin(), a.cos())

    def _atanh(self, a: arb) -> arb:
        return self._log(self._div(1 + a, 1 - a)) / 2 if not abs(a) < _HALF else a.atanh()

    def _lambertw(self, a: arb) -> arb:
        edge = -(-_ONE).exp()
        return -_ONE if self._within(a, edge) is edge else a.lambertw()

    def _pow(self, a: Ball, b: arb) -> Ball:
        if isinstance(a, arb) and a > _ZERO:
            return a**b
        if not (a.is_finite() and b.is_finite()):
            raise CannotTell("too little precision")
        if a != _ZERO:
            return a ** self.integer(b)
        if self._is_zero(b):
            return _ONE
        if b < _ZERO:
            self._tie(a)
            raise Undefined("division by zero")
        if not b.is_integer():
            self._tie(a)
        size = _ZERO if a.is_zero() else arb(0, (a.abs_upper() ** b).upper())
        return acb(size, size) if isinstance(a, acb) else size

    def _off_the_cut(self, a: Ball) -> acb:
        """A ball that straddles the negative axis is taken to lie on it."""
        z = acb(a)
        return acb(z.real) if z.real < _ZERO and self._is_zero(z.imag) else z

    def _csqrt(self, a: Ball) -> acb:
        return self._off_the_cut(a).sqrt()

    def _clog(self, a: Ball) -> acb:
        if self._is_zero(a):
            raise Undefined("the logarithm of zero")
        return self._off_the_cut(a).log()

    def _cpow(self, a: Ball, b: Ball) -> Ball:
        if not self._is_zero(a):
            return self._off_the_cut(a) ** b
        if self._is_zero(b):
            return _ONE
        if self._sign(b.real) <= _ZERO:
            raise Undefined("a power of zero")
        return _ZERO

    def _floor(self, a: arb) -> arb:
        if (result := a.floor()).is_exact():
            return result
        return arb(self.integer(a))

    def _sign(self, a: arb) -> arb:
        return _ZERO if self._is_zero(a) else a.sgn()

    def _natural(self, a: arb) -> arb:
        if (n := self.integer(a)) < 0:
            raise Undefined("a negative integer")
        return arb(n)

    def _factorial(self, a: arb) -> arb:
        return self._natural(a).fac()

    def _binomial(self, top: arb, bottom: arb) -> arb:
        n, k = self._natural(top), arb(self.integer(bottom))
        if k < _ZERO or k > n:
            return _ZERO
        result = n.fac() / (k.fac() * (n - k).fac())
        return arb(self.integer(result)) if result.rad() < self.resolution else result
