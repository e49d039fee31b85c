"""Sets of points in coordinates: boxes, balls, half-spaces, flats, polytopes, and sets of which only a part is known.

Reference: Bauschke and Combettes, Convex Analysis and Monotone Operator Theory, second edition, Theorem 3.16 (the
nearest point), Proposition 6.47 (normal cones) and chapter 29 (projections in closed form).
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from symbolic.language.build import FALSE, TRUE, all_of, any_of, call, ne, total
from symbolic.language.explicit import inner
from symbolic.language.sorts import SortError
from symbolic.language.tree import ONE, ZERO, Expr
from verify.kernel.members.graphs import Range
from verify.kernel.members.terms import (
    NO_VALUE,
    at_most,
    entries,
    greatest,
    greatest_of,
    guarded,
    if_positive,
    if_zero,
    known,
    less,
    looked_up,
    minus,
    point,
    positive_part,
    quotient,
    same,
    squared,
)

MOST_OPTIONS = 4096
Options = Sequence[tuple[Expr, Expr]]
"""Points, each after a condition under which it belongs to a set."""


class Region(ABC):
    """A set that is closed and convex, unless it is the set of minimisers of a function that is not convex."""

    exact = True
    """Whether a point at which `holds` is false lies outside."""

    @abstractmethod
    def holds(self, v: Expr) -> Expr:
        """A condition under which v belongs to the set."""

    def contains(self, v: Expr) -> Expr:
        return self.holds(v) if self.exact else known(self.holds(v))

    def nearest(self, v: Expr) -> Expr:
        return guarded(v, self.holds(v))

    def pick(self, v: Expr) -> Expr:
        """Some point of the set, which is v if that is one."""
        return self.nearest(v)

    def nonempty(self) -> Expr:
        return TRUE

    def options(self) -> Options | None:
        """The points of which `holds` can be true, if they can be listed."""
        return None

    def normals(self, x: Expr) -> Region:
        return Tested(lambda v: same(self.nearest(x + v), x), self.exact, self.contains(x))

    def bounded(self) -> Expr:
        return NO_VALUE

    def diameter(self) -> Expr:
        """Of a set that is bounded and not empty."""
        return guarded(ZERO, FALSE)

    def times(self, c: Expr) -> Region:
        if (options := self.options()) is not None:
            return Listed([(where, c * g) for where, g in options], self.nonempty())
        return Tested(lambda v: all_of(ne(c, 0), self.holds(v / c)), False, self.nonempty())

    def __add__(self, other: Region) -> Region:
        ours, theirs, nonempty = self.options(), other.options(), all_of(self.nonempty(), other.nonempty())
        if ours is not None and theirs is not None and len(ours) * len(theirs) <= MOST_OPTIONS:
            return Listed([(all_of(p, q), g + h) for (p, g), (q, h) in product(ours, theirs)], nonempty)
        options, rest = (ours, other) if ours is not None else (theirs, self)
        if options is None:
            raise SortError("the sum of these sets has no closed form")
        exact = self.exact and other.exact
        return Tested(lambda v: any_of(*(all_of(where, rest.holds(v - g)) for where, g in options)), exact, nonempty)


@dataclass(frozen=True)
class Tested(Region):
    test: Callable[[Expr], Expr]
    exact: bool = True
    inhabited: Expr = TRUE

    def holds(self, v: Expr) -> Expr:
        return self.test(v)

    def nonempty(self) -> Expr:
        return self.inhabited


@dataclass(frozen=True)
class Listed(Region):
    """A set that holds these points, and perhaps others."""

    points: Options
    inhabited: Expr | None
    exact = False

    def holds(self, v: Expr) -> Expr:
        return any_of(*(all_of(where, same(v, g)) for where, g in self.points))

    def nonempty(self) -> Expr:
        return self.inhabited or known(any_of(*(where for where, _ in self.points)))

    def options(self) -> Options:
        return self.points


@dataclass(frozen=True)
class Box(Region):
    """A product of ranges where the condition holds, and else empty."""

    ranges: tuple[Range, ...]
    where: Expr = TRUE

    @staticmethod
    def at(x: Expr) -> Box:
        return Box(tuple(Range(t, t) for t in entries(x)))

    def holds(self, v: Expr) -> Expr:
        return all_of(self.where, *(r.holds(t) for r, t in zip(self.ranges, entries(v), strict=True)))

    def nearest(self, v: Expr) -> Expr:
        return guarded(point(r.nearest(t) for r, t in zip(self.ranges, entries(v), strict=True)), self.where)

    def nonempty(self) -> Expr:
        return self.where

    def options(self) -> Options | None:
        return [(self.where, point(r.low for r in self.ranges))] if all(r.is_point for r in self.ranges) else None

    def normals(self, x: Expr) -> Region:
        cones = (
            Range(ZERO, ZERO, (1 - r.no_low) * if_zero(minus(t, r.low)), (1 - r.no_high) * if_zero(minus(t, r.high)))
            for r, t in zip(self.ranges, entries(x), strict=True)
        )
        return Box(tuple(cones), self.holds(x))

    def bounded(self) -> Expr:
        ends = all_of(*(same(end, ZERO) for r in self.ranges for end in (r.no_low, r.no_high)))
        return ends if self.where is TRUE else all_of(known(self.where), ends)

    def diameter(self) -> Expr:
        sides = [minus(r.high, r.low) for r in self.ranges]
        return guarded(sides[0] if len(sides) == 1 else call("norm", point(sides)), self.bounded())

    def times(self, c: Expr) -> Region:
        return Box(tuple(r.times(c) for r in self.ranges), self.where)

    def __add__(self, other: Region) -> Region:
        if not isinstance(other, Box):
            return super().__add__(other)
        return Box(
            tuple(r + s for r, s in zip(self.ranges, other.ranges, strict=True)), all_of(self.where, other.where)
        )


@dataclass(frozen=True)
class Ball(Region):
    """With a positive radius."""

    centre: Expr
    radius: Expr

    def holds(self, v: Expr) -> Expr:
        return at_most(squared(v - self.centre), self.radius**2)

    def nearest(self, v: Expr) -> Expr:
        offset = v - self.centre
        return self.centre + self.radius / call("sqrt", greatest(self.radius**2, squared(offset))) * offset

    def lowest(self, g: Expr, v: Expr) -> Expr:
        """The minimiser of ⟨g, ·⟩ that is nearest to v."""
        length = call("sqrt", squared(g))
        return self.centre - quotient(self.radius, length) * g + if_zero(squared(g)) * (self.nearest(v) - self.centre)

    def bounded(self) -> Expr:
        return TRUE

    def diameter(self) -> Expr:
        return 2 * self.radius


@dataclass(frozen=True)
class HalfSpace(Region):
    """⟨normal, ·⟩ <= level, where the normal is not 0."""

    normal: Expr
    level: Expr

    def holds(self, v: Expr) -> Expr:
        return at_most(inner(self.normal, v), self.level)

    def nearest(self, v: Expr) -> Expr:
        return v - positive_part(inner(self.normal, v) - self.level) / squared(self.normal) * self.normal

    def bounded(self) -> Expr:
        return FALSE


@dataclass(frozen=True)
class Flat(Region):
    """A point plus the span of some directions, which need not be independent."""

    base: Expr
    directions: tuple[Expr, ...]

    def holds(self, v: Expr) -> Expr:
        return same(self.nearest(v), v)

    def nearest(self, v: Expr) -> Expr:
        return descended(self.base, self.directions, lambda x: x - v, lambda d: d)

    def normals(self, x: Expr) -> Region:
        inside = self.holds(x)
        return Tested(lambda v: all_of(inside, *(same(inner(v, d), ZERO) for d in self.directions)), True, inside)

    def bounded(self) -> Expr:
        return same(total(map(squared, self.directions)), ZERO)

    def diameter(self) -> Expr:
        return guarded(ZERO, self.bounded())


def descended(x: Expr, directions: Sequence[Expr], gradient: Callable[[Expr], Expr], H: Callable[[Expr], Expr]) -> Expr:
    """A minimiser of a convex quadratic with the Hessian H over x + span(directions), if there is one.

    The directions are made conjugate one after another, and the function is minimised along each.
    """
    done: list[tuple[Expr, Expr]] = []
    for d in directions:
        for earlier, weight in done:
            d = d - quotient(inner(H(earlier), d), weight) * earlier
        done.append((d, inner(H(d), d)))
        x = x - quotient(inner(gradient(x), d), done[-1][1]) * d
    return x


@dataclass(frozen=True)
class Hull(Region):
    """The convex hull of some points. Only they are known to lie in it, or to be the nearest to another point."""

    corners: tuple[Expr, ...]
    exact = False

    def holds(self, v: Expr) -> Expr:
        return any_of(*(same(v, x) for x in self.corners))

    def _overshoot(self, x: Expr, v: Expr) -> Expr:
        """0 if v is normal to the set at x, and else positive."""
        return greatest_of(inner(v, y - x) for y in self.corners if y is not x)

    def nearest(self, v: Expr) -> Expr:
        return looked_up([(ONE - if_positive(self._overshoot(x, v - x)), x) for x in self.corners])

    def normals(self, x: Expr) -> Region:
        return Tested(lambda v: all_of(self.holds(x), at_most(self._overshoot(x, v), 0)), False, self.contains(x))

    def bounded(self) -> Expr:
        return TRUE

    def diameter(self) -> Expr:
        return call("sqrt", greatest_of(squared(x - y) for x, y in combinations(self.corners, 2)))


def is_region(region: Region) -> Expr:
    """That it is closed, convex and not empty."""
    match region:
        case Ball(_, radius):
            return less(0, radius)
        case HalfSpace(normal):
            return less(0, squared(normal))
        case Box(ranges, where):
            return all_of(where, *(at_most(r.low, r.high) for r in ranges))
    return TRUE if isinstance(region, Flat | Hull) else NO_VALUE
