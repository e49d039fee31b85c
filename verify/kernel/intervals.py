"""Interval arithmetic on the real line, with ends that are exact, and may be open or infinite.

Each operation returns an interval that holds every value of the operation on its operands. Functions are total, so
where an operand may lie outside the function's domain, the result is the whole line. Ends are Arb balls of radius zero,
rounded outward at the working precision; comparing two of them is exact.

Reference: Moore, Kearfott and Cloud, Introduction to Interval Analysis, chapters 2 and 5.
Trusted: the rule `box` relies on this module.
"""

from __future__ import annotations

from collections.abc import Callable

from flint import arb

_OO, _MINUS_OO, _ZERO, _ONE = arb.pos_inf(), arb.neg_inf(), arb(0), arb(1)
_HUGE = arb(2**40)
"""Arb gives up on the exponential of a much larger number."""


class Empty(Exception):
    """Two intervals have no point in common."""


class Interval:
    """Never empty. An infinite end is open."""

    __slots__ = ("high", "low", "open_high", "open_low")

    def __init__(self, low: arb, high: arb, open_low: bool = False, open_high: bool = False) -> None:
        """The ends are balls. One that is not finite stands for no bound at all."""
        self.low, self.open_low = (low.lower(), open_low) if low.is_finite() else (_MINUS_OO, True)
        self.high, self.open_high = (high.upper(), open_high) if high.is_finite() else (_OO, True)

    def __repr__(self) -> str:
        return f"{'[('[self.open_low]}{self.low.str(8)}, {self.high.str(8)}{'])'[self.open_high]}"

    @property
    def positive(self) -> bool:
        return bool(self.low > _ZERO or (self.open_low and self.low.is_zero()))

    @property
    def negative(self) -> bool:
        return bool(self.high < _ZERO or (self.open_high and self.high.is_zero()))

    @property
    def bounded(self) -> bool:
        return bool(self.low.is_finite() and self.high.is_finite())

    @property
    def ball(self) -> arb:
        return self.low.union(self.high)

    def _starts_before(self, other: Interval) -> bool:
        return bool(self.low < other.low or (other.open_low and not self.open_low and self.low == other.low))

    def _ends_after(self, other: Interval) -> bool:
        return bool(self.high > other.high or (other.open_high and not self.open_high and self.high == other.high))

    def within(self, other: Interval) -> bool:
        return not self._starts_before(other) and not self._ends_after(other)

    def meet(self, other: Interval) -> Interval:
        """This very object, if it lies within the other. Raises `Empty`."""
        a, b = other if self._starts_before(other) else self, other if self._ends_after(other) else self
        if a is b:
            return a
        if a.low > b.high or ((a.open_low or b.open_high) and a.low == b.high):
            raise Empty
        return Interval(a.low, b.high, a.open_low, b.open_high)

    def join(self, other: Interval) -> Interval:
        a, b = self if self._starts_before(other) else other, self if self._ends_after(other) else other
        return Interval(a.low, b.high, a.open_low, b.open_high)

    def parts(self, *pieces: Interval) -> list[Interval]:
        """What it has in common with each of the pieces, where it has anything."""
        common = []
        for piece in pieces:
            try:
                common.append(self.meet(piece))
            except Empty:
                continue
        return common

    def integers(self) -> Interval:
        """Rounded inward to integers. Raises `Empty`."""
        low = self.low.floor() + 1 if self.open_low else self.low.ceil()
        high = self.high.ceil() - 1 if self.open_high else self.high.floor()
        return self.meet(Interval(low, _OO)).meet(Interval(_MINUS_OO, high))

    def __neg__(self) -> Interval:
        return Interval(-self.high, -self.low, self.open_high, self.open_low)

    def __add__(self, other: Interval) -> Interval:
        a, b = self, other
        return Interval(a.low + b.low, a.high + b.high, a.open_low or b.open_low, a.open_high or b.open_high)

    def __sub__(self, other: Interval) -> Interval:
        a, b = self, other
        return Interval(a.low - b.high, a.high - b.low, a.open_low or b.open_high, a.open_high or b.open_low)

    def __mul__(self, other: Interval) -> Interval:
        a, b = (self, other) if self.low >= _ZERO else (other, self)
        if a.low < _ZERO:
            return -(-a * b) if a.high <= _ZERO else hull([part * b for part in a.parts(NONPOSITIVE, NONNEGATIVE)])
        small, large = (a.low, a.open_low), (a.high, a.open_high)
        low, open_low = _corner(*(small if b.low >= _ZERO else large), b.low, b.open_low)
        high, open_high = _corner(*(large if b.high > _ZERO else small), b.high, b.open_high)
        return Interval(low, high, open_low, open_high)

    def __truediv__(self, other: Interval) -> Interval:
        if other.negative:
            return -(self / -other)
        if not other.positive:
            return LINE
        low = 1 / other.high if other.high.is_finite() else _ZERO
        return self * Interval(low, 1 / other.low, other.open_high, other.open_low)

    def __abs__(self) -> Interval:
        return self if self.low >= _ZERO else self.join(-self).meet(NONNEGATIVE) if self.high > _ZERO else -self

    def __pow__(self, exponent: Interval) -> Interval:
        if exponent.low == exponent.high and exponent.low.is_integer() and abs(exponent.low) < _HUGE:
            n = int(exponent.low.fmpz())
            if n <= 0:
                return UNIT / self**-exponent if n else UNIT
            u = self if n % 2 else abs(self)
            return Interval(u.low**n, u.high**n, u.open_low, u.open_high)
        if self.positive:
            return exp(exponent * log(self))
        if self.low < _ZERO or exponent.low < _ZERO:
            return LINE
        of_zero = [ORIGIN] if exponent.positive else [ORIGIN, UNIT]
        return hull(of_zero + [part**exponent for part in self.parts(POSITIVE)])


def point(value: arb) -> Interval:
    return Interval(value, value)


def hull(parts: list[Interval]) -> Interval:
    """Raises `Empty` if there are none."""
    if not parts:
        raise Empty
    return parts[0] if len(parts) == 1 else parts[0].join(hull(parts[1:]))


def _corner(a: arb, open_a: bool, b: arb, open_b: bool) -> tuple[arb, bool]:
    """The product of two ends, and whether it is missed. Zero times an infinite end is zero."""
    if a.is_zero() or b.is_zero():
        return _ZERO, (open_a or not a.is_zero()) and (open_b or not b.is_zero())
    return a * b, open_a or open_b


LINE, ORIGIN, UNIT = Interval(_MINUS_OO, _OO), point(_ZERO), point(_ONE)
POSITIVE, NONNEGATIVE = Interval(_ZERO, _OO, True), Interval(_ZERO, _OO)
NEGATIVE, NONPOSITIVE = -POSITIVE, -NONNEGATIVE
_CLOSED_UNIT, _OPEN_UNIT = Interval(-_ONE, _ONE), Interval(-_ONE, _ONE, True, True)
Function = Callable[[Interval], Interval]


def _increasing(f: Callable[[arb], arb], domain: Interval = LINE, values: Interval = LINE) -> Function:
    """For a strictly increasing f, all of whose values lie in `values`."""

    def image(u: Interval) -> Interval:
        if not u.within(domain):
            return LINE
        low, high = (f(end) if end.is_finite() else end for end in (u.low, u.high))
        return Interval(low, high, u.open_low, u.open_high).meet(values)

    return image


def _tamed(function: Function) -> Function:
    """The same increasing function, with ends moved outward to where Arb can evaluate it."""
    return lambda u: function(
        u.join(point(_HUGE)) if u.low > _HUGE else u.join(point(-_HUGE)) if u.high < -_HUGE else u
    )


exp, log = _tamed(_increasing(arb.exp, LINE, POSITIVE)), _increasing(arb.log, POSITIVE)
_asin = _increasing(arb.asin, _CLOSED_UNIT)


def root(u: Interval, n: int) -> Interval:
    """The n-th roots of a non-negative interval."""
    return _increasing(lambda end: end if end.is_zero() else end.root(n), NONNEGATIVE, NONNEGATIVE)(u)


def _half_turns(u: Interval, shift: arb) -> Interval:
    """The integers k for which (k + shift)·pi may lie in u. Raises `Empty`."""
    return (u / point(arb.pi()) - point(shift)).integers()


def _wave(f: Callable[[arb], arb], shift: arb) -> Function:
    """For sin or cos, which is (-1)^k at (k + shift)·pi, and strictly monotone in between."""

    def image(u: Interval) -> Interval:
        if not u.bounded:
            return _CLOSED_UNIT
        a, b = f(u.low), f(u.high)
        ends = Interval(a, a, u.open_low, u.open_low).join(Interval(b, b, u.open_high, u.open_high))
        try:
            k = _half_turns(u, shift)
        except Empty:
            return ends.meet(_OPEN_UNIT)
        if k.low < k.high or abs(k.low) > _HUGE:
            return _CLOSED_UNIT
        return ends.join(-UNIT if k.low.fmpz() % 2 else UNIT).meet(_CLOSED_UNIT)

    return image


def _tan(u: Interval) -> Interval:
    try:
        _half_turns(u, _ONE / 2)
    except Empty:
        return _increasing(arb.tan)(u)
    return LINE


def _atan(u: Interval) -> Interval:
    return _increasing(arb.atan, LINE, Interval(-arb.pi() / 2, arb.pi() / 2, True, True))(u)


def _lambertw(u: Interval) -> Interval:
    return _increasing(arb.lambertw, Interval((-(-_ONE).exp()).upper(), _OO), Interval(-_ONE, _OO))(u)


def _max(*parts: Interval) -> Interval:
    top = hull(list(parts))
    for part in parts:
        top = top.meet(Interval(part.low, _OO, part.open_low))
    return top


def _sqrt(u: Interval) -> Interval:
    return root(u if u.low >= _ZERO else _max(u, ORIGIN), 2)


def _floor(u: Interval) -> Interval:
    return (u - Interval(_ZERO, _ONE, False, True)).integers()


FUNCTIONS: dict[str, Callable[..., Interval]] = {
    "add": Interval.__add__,
    "sub": Interval.__sub__,
    "mul": Interval.__mul__,
    "div": Interval.__truediv__,
    "neg": Interval.__neg__,
    "pow": Interval.__pow__,
    "abs": Interval.__abs__,
    "max": _max,
    "min": lambda *parts: -_max(*(-part for part in parts)),
    "floor": _floor,
    "ceil": lambda u: -_floor(-u),
    "sign": lambda u: Interval(u.low.sgn(), u.high.sgn()).meet(
        UNIT if u.positive else -UNIT if u.negative else _CLOSED_UNIT
    ),
    "sqrt": _sqrt,
    "exp": exp,
    "log": log,
    "sin": _wave(arb.sin, _ONE / 2),
    "cos": _wave(arb.cos, _ZERO),
    "tan": _tan,
    "sinh": _tamed(_increasing(arb.sinh)),
    "cosh": lambda u: _tamed(_increasing(arb.cosh, NONNEGATIVE, Interval(_ONE, _OO)))(abs(u)),
    "tanh": _increasing(arb.tanh, LINE, _OPEN_UNIT),
    "asin": _asin,
    "acos": lambda u: -_increasing(lambda end: -end.acos(), _CLOSED_UNIT)(u),
    "atan": _atan,
    "asinh": _increasing(arb.asinh),
    "acosh": _increasing(arb.acosh, Interval(_ONE, _OO), NONNEGATIVE),
    "atanh": _increasing(arb.atanh, _OPEN_UNIT),
    "erf": _increasing(arb.erf, LINE, _OPEN_UNIT),
    "lambertw": _lambertw,
}
