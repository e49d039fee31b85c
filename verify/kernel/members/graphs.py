"""Piecewise quadratic functions on the line, and the graphs of their slopes.

    f(x) = constant + offset·x + slope·x²/2 + Σ w·|x − b| + Σ d·ramp(x − b)²/2,    low <= x <= high

The first sum is over the kinks, and the second over the bends, whose ramp is max(0, ·) or min(0, ·). The knots b may
come in any order, and may coincide. The graph holds the slopes from the left and from the right and all between them,
and goes on to infinity at a finite end. Every maximal monotone operator on the line is a subdifferential (Rockafellar,
Convex Analysis, Theorem 24.3), so the same graphs serve as operators.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import pairwise

from symbolic.language.build import TRUE, all_of, any_of, implies, total
from symbolic.language.tree import ONE, ZERO, Expr
from verify.kernel.members.terms import (
    at_most,
    greatest,
    if_positive,
    if_zero,
    in_order,
    least,
    less,
    minus,
    positive_part,
    quotient,
    same,
    sign,
    size,
)

LEFT, RIGHT = -1, 1


@dataclass(frozen=True, slots=True)
class Range:
    """The numbers from `low` to `high`, where low <= high. An end does not count where its factor `no_…` is 1."""

    low: Expr
    high: Expr
    no_low: Expr = ZERO
    no_high: Expr = ZERO

    def holds(self, x: Expr) -> Expr:
        if self.is_point:
            return same(x, self.low)
        return all_of(
            any_of(less(0, self.no_low), at_most(self.low, x)), any_of(less(0, self.no_high), at_most(x, self.high))
        )

    @property
    def is_point(self) -> bool:
        return self.low is self.high and self.no_low is self.no_high is ZERO

    def nearest(self, x: Expr) -> Expr:
        if self.is_point:
            return self.low
        x = _either(self.no_low, x, greatest(self.low, x))
        return _either(self.no_high, x, least(self.high, x))

    def __add__(self, other: Range) -> Range:
        unbounded = greatest(self.no_low, other.no_low), greatest(self.no_high, other.no_high)
        return Range(self.low + other.low, self.high + other.high, *unbounded)

    def times(self, c: Expr) -> Range:
        a, b, up, down = c * self.low, c * self.high, if_positive(c), if_positive(-c)
        unbounded = up * self.no_low + down * self.no_high, up * self.no_high + down * self.no_low
        return Range(least(a, b), greatest(a, b), *unbounded)

    def unless(self, factor: Expr, x: Expr) -> Range:
        """The point x alone where the factor is 1."""
        ends = _either(factor, x, self.low), _either(factor, x, self.high)
        return Range(*ends, (1 - factor) * self.no_low, (1 - factor) * self.no_high)


def _either(factor: Expr, a: Expr, b: Expr) -> Expr:
    return a if a is b else factor * a + (1 - factor) * b


@dataclass(frozen=True)
class Graph:
    """`kinks` holds pairs (b, w), and `bends` triples (the side on which the ramp is not 0, b, d)."""

    constant: Expr = ZERO
    offset: Expr = ZERO
    slope: Expr = ZERO
    kinks: tuple[tuple[Expr, Expr], ...] = ()
    bends: tuple[tuple[int, Expr, Expr], ...] = ()
    low: Expr | None = None
    high: Expr | None = None

    def __add__(self, other: Graph) -> Graph:
        lows, highs = ([end for end in ends if end] for ends in ((self.low, other.low), (self.high, other.high)))
        return Graph(
            self.constant + other.constant,
            self.offset + other.offset,
            self.slope + other.slope,
            self.kinks + other.kinks,
            self.bends + other.bends,
            reduce(greatest, lows) if lows else None,
            reduce(least, highs) if highs else None,
        )

    def times(self, c: Expr) -> Graph:
        """The domain stays as it is."""
        kinks, bends = tuple((b, c * w) for b, w in self.kinks), tuple((side, b, c * d) for side, b, d in self.bends)
        return Graph(c * self.constant, c * self.offset, c * self.slope, kinks, bends, self.low, self.high)

    @property
    def has_ends(self) -> bool:
        return bool(self.low or self.high)

    @property
    def is_straight(self) -> bool:
        return not (self.kinks or self.bends or self.has_ends)

    @property
    def domain(self) -> Range:
        low, high = self.low or self.high or ZERO, self.high or self.low or ZERO
        return Range(low, high, ZERO if self.low else ONE, ZERO if self.high else ONE)

    @property
    def is_proper(self) -> Expr:
        return at_most(self.low, self.high) if self.low and self.high else TRUE

    def height(self, x: Expr) -> Expr:
        bent = (_times(d / 2, _ramp(side, minus(x, b)) ** 2) for side, b, d in self.bends)
        kinked = (_times(w, size(minus(x, b))) for b, w in self.kinks)
        return total((_times(self.slope / 2, x**2), _times(self.offset, x), *bent, *kinked, self.constant))

    def slope_at(self, x: Expr, side: int = 0) -> Expr:
        """From that side; for 0, the mean of the two."""
        bent = (d * _ramp(towards, minus(x, b)) for towards, b, d in self.bends)
        kinked = (w * sign(minus(x, b)) for b, w in self.kinks)
        return total((self.slope * x, self.offset, *bent, *kinked, side * self._half_jump(x)))

    def _half_jump(self, x: Expr) -> Expr:
        return total(w * if_zero(minus(x, b)) for b, w in self.kinks)

    def curvature(self, x: Expr, side: int) -> Expr:
        """Just to that side of x."""
        short_of = (if_positive(minus(b, x) if side == RIGHT else minus(x, b)) for _, b, _ in self.bends)
        bent = (d * (1 - s if towards == side else s) for (towards, _, d), s in zip(self.bends, short_of, strict=True))
        return self.slope + total(bent)

    def slopes(self, x: Expr) -> Range:
        """The subdifferential of a convex function, at a point of its domain."""
        first, last = (if_zero(minus(x, end)) if end else ZERO for end in (self.low, self.high))
        left, right = self.slope_at(x, LEFT), self.slope_at(x, RIGHT)
        left, right = _either(first, right, left), _either(last, left, right)  # a slope outside does not count
        return Range(least(left, right), greatest(left, right), first, last)

    def has_one_slope(self, x: Expr) -> Expr:
        return all_of(self._reaches(x, LEFT), self._reaches(x, RIGHT), same(self._half_jump(x), ZERO))

    def _reaches(self, x: Expr, side: int) -> Expr:
        """That the domain holds x, and some points on that side of it."""
        above, below = (at_most, less) if side == RIGHT else (less, at_most)
        return all_of(above(self.low, x) if self.low else TRUE, below(x, self.high) if self.high else TRUE)

    @cached_property
    def _knots(self) -> list[Expr]:
        """In no order, and at least one."""
        ends = (end for end in (self.low, self.high) if end)
        return list(dict.fromkeys((*(b for b, _ in self.kinks), *(b for _, b, _ in self.bends), *ends))) or [ZERO]

    @cached_property
    def knots(self) -> list[Expr]:
        """In order, and moved into the domain."""
        inside = (b for b in self._knots if b is not self.low and b is not self.high)
        return [*filter(None, [self.low]), *in_order(map(self.domain.nearest, inside)), *filter(None, [self.high])]

    def on_each_piece(self, condition: Callable[[Expr], Expr]) -> Expr:
        """That the second derivative meets the condition, wherever there is one."""
        sides = ((b, side) for b in self._knots for side in (LEFT, RIGHT))
        return all_of(*(implies(self._reaches(b, side), condition(self.curvature(b, side))) for b, side in sides))

    def at_each_kink(self, condition: Callable[[Expr], Expr]) -> Expr:
        """That half the jump of the slope meets the condition, inside the domain."""
        inside = ((b, all_of(self._reaches(b, LEFT), self._reaches(b, RIGHT))) for b, _ in self.kinks)
        return all_of(*(implies(within, condition(self._half_jump(b))) for b, within in inside))

    @cached_property
    def is_convex(self) -> Expr:
        return all_of(self.on_each_piece(lambda a: at_most(0, a)), self.at_each_kink(lambda w: at_most(0, w)))

    def outer_pieces(self) -> Iterator[tuple[int, Expr, Expr]]:
        """Each side on which the domain has no end, with the second derivative there, and the rate of rise outward."""
        for side, end, b in ((LEFT, self.low, self.knots[0]), (RIGHT, self.high, self.knots[-1])):
            if not end:
                yield side, self.curvature(b, side), side * self.slope_at(b, side)

    @property
    def steepest(self) -> Expr:
        """The largest size of a slope, where the outer pieces are straight lines."""
        return reduce(greatest, (size(self.slope_at(b, side)) for b in self._knots for side in (LEFT, RIGHT)))

    @property
    def has_minimiser(self) -> Expr:
        rising = (any_of(less(0, a), all_of(same(a, ZERO), at_most(0, rise))) for _, a, rise in self.outer_pieces())
        return all_of(self.is_proper, *rising)

    def is_least_at(self, x: Expr) -> Expr:
        """Convex or not. A minimiser, if there is one, lies at a knot or at the foot of the parabola of one piece."""
        sides = ((b, side) for b in self._knots for side in (LEFT, RIGHT))
        feet = (b - quotient(self.slope_at(b, side), self.curvature(b, side)) for b, side in sides)
        others = dict.fromkeys(map(self.domain.nearest, (*self._knots, *feet)))
        return all_of(
            self.has_minimiser, self.domain.holds(x), *(at_most(self.height(x), self.height(y)) for y in others)
        )

    def minimisers(self) -> Range:
        """Of a convex function that has one. They lie past all places where it falls, and before all where it rises."""
        if self.is_straight:
            x, flat = quotient(-self.offset, self.slope), if_zero(self.slope)
            return Range(x, x, flat, flat)
        low, high = self.knots[0], self.knots[-1]
        flats: dict[int, Expr] = {LEFT: ZERO, RIGHT: ZERO}
        for side, a, rise in self.outer_pieces():
            beyond, flats[side] = side * quotient(positive_part(-rise), a), if_zero(a) * if_zero(rise)
            low, high = low + beyond, high + beyond
        for b, c in pairwise(self.knots):
            length, a = minus(c, b), self.curvature(b, RIGHT)
            fall, rise = positive_part(-self.slope_at(b, RIGHT)), positive_part(self.slope_at(c, LEFT))
            low += quotient(length * fall, greatest(fall, a * length))
            high -= quotient(length * rise, greatest(rise, a * length))
        return Range(low, high, flats[LEFT], flats[RIGHT])

    def resolvent(self, u: Expr, s: Expr) -> Expr:
        """The x with u in x + s·slopes(x), for a convex function and s > 0."""
        if not self.kinks and not self.bends:
            return self.domain.nearest((u - s * self.offset) / greatest(ONE, 1 + s * self.slope))

        def travelled(b: Expr, side: int) -> Expr:
            """How far x would lie to that side of b, if the piece there had no end."""
            excess = side * (u - (b + s * self.slope_at(b, side)))
            return positive_part(excess) / greatest(ONE, 1 + s * self.curvature(b, side))

        inside = total(least(minus(c, b), travelled(b, RIGHT)) for b, c in pairwise(self.knots))
        left = ZERO if self.low else travelled(self.knots[0], LEFT)
        return self.knots[0] + inside + (ZERO if self.high else travelled(self.knots[-1], RIGHT)) - left


def _ramp(side: int, x: Expr) -> Expr:
    return greatest(ZERO, x) if side == RIGHT else least(ZERO, x)


def _times(weight: Expr, term: Expr) -> Expr:
    """So that a sum shows a minus sign, and no negative factor."""
    return -(-weight * term) if (weight.rational or 0) < 0 else weight * term
