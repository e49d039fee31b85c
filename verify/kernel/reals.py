"""Real numbers that are exact while that is cheap, and enclosed in a ball afterwards.

A value is a rational, a real algebraic number, or a finite Arb ball at the working precision that contains it. Only an
exact value or a certain sign ever gives an answer; everything else raises `CannotTell`. Each ball is made by one
operation for one number and is never cached, so one and the same ball object is equal to itself.

Trusted: the rule `compute` relies on this module.
"""

from collections.abc import Callable
from functools import partial
from operator import add, mul, sub, truediv
from typing import Any

from flint import arb, ctx, fmpq, fmpz

from symbolic.language.truth import EITHER, FAILS, HOLDS, CannotTell, Truth, Undefined
from verify.kernel.algebraic import Algebraic

Real = fmpq | Algebraic | arb
ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
MAX_DEGREE = 128
"""Of the polynomial that one exact operation on algebraic numbers has to factor."""


def ball(x: Real) -> arb:
    return x.enclosure(ctx.prec) if isinstance(x, Algebraic) else x if isinstance(x, arb) else arb(x)


def is_zero(x: object) -> bool:
    return isinstance(x, fmpq) and x == 0


def signs(x: Real) -> set[int]:
    """The signs that x may have."""
    if isinstance(x, Algebraic):
        return {x.sign()}
    return {sign for sign, excluded in ((-1, x >= 0), (0, x < 0 or x > 0), (1, x <= 0)) if not excluded}


def demand(x: Real, *allowed: int) -> None:
    """That x has one of these signs, as the domain of some function requires."""
    if not signs(x).issubset(allowed):
        raise Undefined("outside the domain") if signs(x).isdisjoint(allowed) else CannotTell("too near a singularity")


def integer(x: Real) -> int:
    if isinstance(x, fmpq) and x.q == 1:
        return int(x.p)
    if isinstance(x, Algebraic):
        x.leave_integers()
    raise CannotTell("perhaps an integer") if isinstance(x, arb) and x.contains_integer() else Undefined("no integer")


class Reals:
    """Rationals stay exact up to `height` bits, and roots only if `algebraic`."""

    def __init__(self, height: int, algebraic: bool) -> None:
        self.height, self.algebraic = height, algebraic

    def table(self) -> dict[str, Callable[..., Any]]:
        everywhere = ("exp", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh", "erf")
        return {
            **{name: partial(self.through, getattr(arb, name)) for name in everywhere},
            **{name: partial(self.within_one, name) for name in ("asin", "acos", "atanh")},
            **{name: getattr(self, name) for name in ("add", "sub", "mul", "div", "neg", "pow", "abs", "sqrt", "log")},
            **{name: getattr(self, name) for name in ("floor", "sign", "max", "factorial", "binomial", "lambertw")},
            "e": lambda: self.through(arb.exp, ONE),
            "pi": arb.pi,
            "tan": partial(self.through, arb.tan),
            "acosh": self.acosh,
            "ceil": lambda x: self.neg(self.floor(self.neg(x))),
            "min": self.min,
        }

    def settle(self, x: Real) -> Real:
        """The form in which a result is kept. Arb marks a value that it cannot bound as not finite."""
        if isinstance(x, Algebraic):
            return x if x.rational is None else self.settle(x.rational)
        if isinstance(x, fmpq):
            return x if x.height_bits() <= self.height else arb(x)
        if not x.is_finite():
            raise CannotTell("a ball is not finite")
        if x.is_exact():
            mantissa, exponent = x.man_exp()
            if abs(exponent) + mantissa.bit_length() < self.height:
                return fmpq(mantissa) * fmpq(2) ** int(exponent)
        return x

    def through(self, f: Callable[..., arb], *xs: Real) -> Real:
        return self.settle(f(*map(ball, xs)))

    def _arithmetic(self, f: Callable[[Any, Any], Any], a: Real, b: Real) -> Real:
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            return self.settle(f(a, b))
        if isinstance(a, arb) or isinstance(b, arb) or _degree(a) * _degree(b) > MAX_DEGREE:
            return self.through(f, a, b)
        return self.settle(f(Algebraic.of(a), Algebraic.of(b)))

    def add(self, a: Real, b: Real) -> Real:
        return b if is_zero(a) else a if is_zero(b) else self._arithmetic(add, a, b)

    def sub(self, a: Real, b: Real) -> Real:
        return ZERO if a is b else a if is_zero(b) else self._arithmetic(sub, a, b)

    def mul(self, a: Real, b: Real) -> Real:
        return self._arithmetic(mul, a, b)

    def div(self, a: Real, b: Real) -> Real:
        demand(b, -1, 1)
        return ONE if a is b else self._arithmetic(truediv, a, b)

    def neg(self, a: Real) -> Real:
        return -a

    def compare(self, op: str, a: Real, b: Real) -> Truth:
        if isinstance(a, fmpq) and isinstance(b, fmpq):
            possible = {(b > a) - (b < a)}
        elif len(possible := signs(ball(b) - ball(a))) > 1:
            possible = (
                {0} if isinstance(a, Algebraic) and isinstance(b, Algebraic) and a == b else signs(self.sub(b, a))
            )
        wanted = {"lt": {1}, "le": {0, 1}, "eq": {0}}[op]
        return HOLDS if possible <= wanted else FAILS if possible.isdisjoint(wanted) else EITHER

    def abs(self, a: Real) -> Real:
        return a if -1 not in signs(a) else -a if 1 not in signs(a) else self.through(abs, a)

    def sign(self, a: Real) -> Real:
        return self.settle(arb(min(signs(a))).union(arb(max(signs(a)))))

    def max(self, a: Real, b: Real) -> Real:
        order = self.compare("le", a, b)
        return b if order == HOLDS else a if order == FAILS else self.through(arb.max, a, b)

    def min(self, a: Real, b: Real) -> Real:
        order = self.compare("le", a, b)
        return a if order == HOLDS else b if order == FAILS else self.through(arb.min, a, b)

    def floor(self, a: Real) -> Real:
        """An irrational number is no integer, so a narrow enough ball has one floor."""
        return fmpq(a.floor()) if isinstance(a, fmpq) else self.through(arb.floor, a)

    def sqrt(self, a: Real) -> Real:
        demand(a, 0, 1)
        return self.clamped_sqrt(a)

    def clamped_sqrt(self, a: Real) -> Real:
        """The square root of max(a, 0)."""
        if 1 not in signs(a):
            return ZERO
        if signs(a) == {1}:
            return self._root(a, 2)
        return self.through(lambda x: x.upper().sqrt().union(arb(0)), a)

    def _root(self, a: Real, n: int) -> Real:
        """Of a positive number."""
        if isinstance(a, fmpq) and (root := fmpq(a.p.root(n), a.q.root(n))) ** n == a:
            return root
        if self.algebraic and not isinstance(a, arb) and n * _degree(a) <= MAX_DEGREE:
            return self.settle(Algebraic.of(a).root(n))
        return self.through(lambda x: x.root(n), a)

    def log(self, a: Real) -> Real:
        demand(a, 1)
        return self.through(arb.log, a)

    def pow(self, a: Real, b: Real) -> Real:
        if isinstance(b, fmpq) and b.q == 1:
            return self.whole_power(a, int(b.p))
        if is_zero(a):
            demand(b, 0, 1)
            return ZERO if signs(b) == {1} else self.settle(arb(0).union(arb(1)))
        if signs(a) == {-1}:
            return self.whole_power(a, integer(b))
        if signs(a) != {1}:
            raise CannotTell("the base of a power may be zero")
        if isinstance(b, fmpq) and b.q <= MAX_DEGREE:
            return self.whole_power(self._root(a, int(b.q)), int(b.p))
        return self.through(lambda x, y: x**y, a, b)

    def whole_power(self, a: Real, n: int) -> Real:
        if n < 0:
            return self.whole_power(self.div(ONE, a), -n)
        if isinstance(a, fmpq) and (n * a.height_bits() <= self.height or a in (-1, 0, 1)):
            return a ** (n if a.height_bits() > 1 or n == 0 else 2 - n % 2)
        if n <= 1:
            return a if n else ONE
        if isinstance(a, Algebraic) and n <= 2 * MAX_DEGREE:
            half = self.whole_power(a, n // 2)
            return self.mul(half, self.mul(half, a) if n % 2 else half)
        x = ball(a)
        if len(signs(x)) > 1:  # Arb has no power of a ball around zero
            return self.settle(arb(0, x.abs_upper() ** n))
        return self.settle(-(abs(x) ** n) if n % 2 and x < 0 else abs(x) ** n)

    def within_one(self, name: str, a: Real) -> Real:
        demand(self.sub(ONE, self.abs(a)), *((1,) if name == "atanh" else (0, 1)))
        return self.through(getattr(arb, name), a)

    def acosh(self, a: Real) -> Real:
        demand(self.sub(a, ONE), 0, 1)
        return self.through(arb.acosh, a)

    def lambertw(self, a: Real) -> Real:
        demand(ball(a) + arb(-1).exp(), 0, 1)
        return self.through(arb.lambertw, a)

    def factorial(self, a: Real) -> Real:
        demand(a, 0, 1)
        n = integer(a)
        return fmpq(fmpz.fac_ui(fmpz(n))) if n * n.bit_length() <= self.height else self.settle(arb(n + 1).gamma())

    def binomial(self, a: Real, b: Real) -> Real:
        demand(a, 0, 1)
        n, k = integer(a), integer(b)
        if (k := min(k, n - k)) < 0:
            return ZERO
        if k * n.bit_length() <= self.height:
            return fmpq(fmpz(n - k + 1).rising(k), fmpz.fac_ui(fmpz(k)))
        return self.settle(arb(n + 1).gamma() / (arb(k + 1).gamma() * arb(n - k + 1).gamma()))


def _degree(x: fmpq | Algebraic) -> int:
    return x.degree if isinstance(x, Algebraic) else 1
