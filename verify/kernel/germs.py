"""Taylor series in time as a number system, with a ball for each coefficient.

A germ finds its coefficients on demand, from those of its operands. If the time and the states start from wide balls,
each coefficient holds that at every point of them. Coefficient 0 is found only where the germ is continuous, and the
others only where it is smooth; elsewhere `CannotTell` is raised. A root of a negative number is 0, as in the kernel.

Reference: Tucker, Validated Numerics, chapter 4.
Trusted: the rule `compute` relies on this module.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from operator import mul

from flint import arb, fmpq

from symbolic.language.evaluator import evaluate
from symbolic.language.matrices import entries, shape
from symbolic.language.numbers import Numbers
from symbolic.language.operations import OPERATIONS
from symbolic.language.operations.row import OPERANDS
from symbolic.language.parse import formula_at
from symbolic.language.tree import Var
from symbolic.language.truth import CannotTell, Truth
from symbolic.language.values import Matrix, Number, Value
from verify.kernel.algebraic import Algebraic
from verify.kernel.reals import ball

_SMOOTH = ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos", "atan", "asinh", "atanh", "erf")
_ZERO = arb(0)
MOST_POWER = 64


class Germ:
    """`rule` gives a coefficient once the earlier ones are known. A size has its `square`, which is smooth at 0 too."""

    __slots__ = ("known", "rule", "square")

    def __init__(self, rule: Callable[[int], arb]) -> None:
        self.known: list[arb] = []
        self.rule = rule
        self.square: Germ | None = None

    def __getitem__(self, k: int) -> arb:
        while len(self.known) <= k:
            if not (c := self.rule(len(self.known))).is_finite():
                raise CannotTell("a function of time that may not be smooth")
            self.known.append(c)
        return self.known[k]

    def upto(self, k: int) -> list[arb]:
        self[k]
        return self.known[: k + 1]


def real_ball(x: Value) -> arb:
    if not isinstance(x, fmpq | arb | Algebraic):
        raise CannotTell("a value that is not a real number")
    return ball(x)


def _moves(value: Value) -> bool:
    return isinstance(value, Germ) or (isinstance(value, tuple) and any(map(_moves, value)))


def _convolved(a: list[arb], b: list[arb]) -> arb:
    return sum(map(mul, a, reversed(b)), _ZERO)


class Germs(Numbers):
    """What does not move is left to the `outer` system, which computes in rationals and balls."""

    def __init__(self, outer: Numbers) -> None:
        self.outer, self.made = outer, list[Germ]()
        self._smooth = cache(self._smooth)  # type: ignore[method-assign]  # so that exp is its own derivative
        own = {op: getattr(self, f"_{op}") for op in ("add", "sub", "mul", "div", "pow", "abs", "sign", "max", "norm")}
        super().__init__(
            own
            | {op: partial(self._smooth, op) for op in _SMOOTH}
            | {
                "neg": lambda u: self.germ(lambda k: -u[k]),
                "min": lambda u, v: self._branch(self._sub(v, u), u, v, arb.min),
                "sqrt": lambda u: self._pow(u, self.number(fmpq(1, 2))),
            }
        )

    def function(self, op: str) -> Callable[..., Value]:
        moving, still = super().function(op), self.outer.function(op)
        return lambda *args: moving(*args) if _moves(args) else still(*args)

    def number(self, value: fmpq) -> Number:
        return self.outer.number(value)

    def compare(self, op: str, a: Number, b: Number) -> Truth:
        if _moves((a, b)):
            raise CannotTell("a comparison that changes with the time")
        return self.outer.compare(op, a, b)

    def integer(self, a: Number) -> int:
        if _moves(a):
            raise CannotTell("an index that changes with the time")
        return self.outer.integer(a)

    def forget(self) -> None:
        for germ in self.made:
            germ.known.clear()

    def germ(self, rule: Callable[[int], arb]) -> Germ:
        self.made.append(Germ(rule))
        return self.made[-1]

    def lifted(self, x: Value) -> Germ:
        if isinstance(x, Germ):
            return x
        c = real_ball(x)
        return self.germ(lambda k: _ZERO if k else c)

    def _add(self, a: Value, b: Value) -> Germ:
        u, v = self.lifted(a), self.lifted(b)
        return self.germ(lambda k: u[k] + v[k])

    def _sub(self, a: Value, b: Value) -> Germ:
        u, v = self.lifted(a), self.lifted(b)
        return self.germ(lambda k: u[k] - v[k])

    def _mul(self, u: Value, v: Value) -> Germ:
        if isinstance(u, Germ) and isinstance(v, Germ):
            return self.germ(lambda k: _convolved(u.upto(k), v.upto(k)))
        c, w = (real_ball(v), u) if isinstance(u, Germ) else (real_ball(u), v)
        return self.germ(lambda k: c * w[k])

    def _div(self, a: Value, v: Value) -> Germ:
        u = self.lifted(a)
        if not isinstance(v, Germ):
            return self._mul(u, 1 / real_ball(v))
        quotient: Germ = self.germ(lambda k: (u[k] - _convolved(quotient.known, v.upto(k)[1:])) / v[0])
        return quotient

    def _composed(self, f: Callable[[arb], arb], u: Germ, slope: Callable[[], Value]) -> Germ:
        """f(u), from f(u)' = f'(u)·u'."""
        outer, speed = cache(lambda: self.lifted(slope())), self.germ(lambda k: (k + 1) * u[k + 1])
        return self.germ(lambda k: _convolved(outer().upto(k - 1), speed.upto(k - 1)) / k if k else f(u[0]))

    def _smooth(self, op: str, u: Germ) -> Germ:
        x = Var("x")
        return self._composed(
            getattr(arb, op), u, lambda: evaluate(formula_at(OPERATIONS[op].slope, OPERANDS, [x]), self, {x: u})
        )

    def _pow(self, u: Value, exponent: Value) -> Germ:
        if isinstance(exponent, Germ):
            return self._smooth("exp", self._mul(exponent, self.function("log")(u)))
        if (p := real_ball(exponent)).is_exact() and p.is_integer() and abs(p) <= MOST_POWER:
            return self._whole_power(u, int(p.mid().fmpq().p))

        def value(x: arb) -> arb:
            if x > 0 or p.contains_integer() or not (p > 0 and x.contains(0)):
                return (p * x.log()).exp()
            return _ZERO.union((p * x.abs_upper().log()).exp()) if x.abs_upper() > 0 else _ZERO

        power: Germ = self._composed(value, u, lambda: self._div(self._mul(power, exponent), u))
        return power

    def _whole_power(self, u: Germ, n: int) -> Germ:
        if n <= 1:
            return u if n == 1 else self._div(arb(1), self._whole_power(u, -n)) if n else self.lifted(arb(1))
        even = self._whole_power(u.square or self._mul(u, u), n // 2)
        return self._mul(even, u) if n % 2 else even

    def _branch(self, gap: Germ, a: Value, b: Value, either: Callable[[arb, arb], arb] | None) -> Germ:
        """a where the gap is positive, and b where it is negative. If they meet between, `either` holds the value."""
        u, v = self.lifted(a), self.lifted(b)

        def coefficient(k: int) -> arb:
            if gap[0] > 0 or gap[0] < 0:
                return u[k] if gap[0] > 0 else v[k]
            return either(u[0], v[0]) if either and not k else arb("nan")

        return self.germ(coefficient)

    def _max(self, u: Value, v: Value) -> Germ:
        return self._branch(self._sub(u, v), u, v, arb.max)

    def _sign(self, u: Germ) -> Germ:
        return self._branch(u, arb(1), arb(-1), None)

    def _abs(self, u: Germ) -> Germ:
        size = self._branch(u, u, self._sub(_ZERO, u), arb.max)
        size.square = self._mul(u, u)
        return size

    def _norm(self, a: Matrix) -> Germ:
        if 1 not in shape(a):
            raise CannotTell("the norm of a matrix that moves")
        square = self.matrices.total(self.function("mul")(x, x) for x in entries(a))
        size = self._pow(square, self.number(fmpq(1, 2)))
        size.square = square
        return size
