"""Enclosing solutions of y' = F(t, y) − r·y/t, and integrals, by Taylor's method with a remainder.

A step of length h guesses a box B, and bounds coefficient N over all of [t, t + h] × B. If the Taylor polynomial with
that for its last coefficient stays strictly inside B, no solution can leave B first. So by Peano's theorem each lasts
the step, and the polynomial holds it. Order 1 needs only continuity, and takes short steps across a corner of F.

With r > 0, y starts at 0, and y/t is the mean of F(ut, y(ut))·uʳ over u in [0, 1]. So on the first step coefficient k
of y/t lies in that of F over r + k + 1. A solution exists there by Schauder's theorem.

Reference: Corliss and Rihm, Validating an a priori enclosure using high-order Taylor series (1996).
Trusted: the rule `compute` relies on this module.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from math import exp, floor, inf, log, log2

from flint import arb, ctx, fmpq

from symbolic.language.build import conjuncts, le
from symbolic.language.evaluator import Closure, evaluate
from symbolic.language.matrices import entries, entrywise, shape
from symbolic.language.numbers import Numbers
from symbolic.language.tree import ZERO, Expr
from symbolic.language.truth import HOLDS, CannotTell, Truth, Undefined
from symbolic.language.values import Interval, Value
from verify.kernel.germs import Germ, Germs, real_ball

MOST_BITS, MOST_STEPS = 1500, 600
Polynomials = list[list[arb]]
"""The coefficients for each number of the state."""
Keep = Callable[[arb], Value]
"""From a ball to a number of the outer system."""


def _flat(values: Iterable[Value]) -> list[Value]:
    return [x for value in values for x in (entries(value) if isinstance(value, tuple) else [value])]


def _shaped(numbers: Iterator[Value], like: Sequence[Value]) -> list[Value]:
    return [entrywise(lambda _: next(numbers), x) if isinstance(x, tuple) else next(numbers) for x in like]


def _shape(value: Value) -> tuple[int, int] | None:
    return shape(value) if isinstance(value, tuple) else None


def _at(polynomials: Polynomials, x: arb) -> list[arb]:
    return [reduce(lambda total, c: total * x + c, reversed(p)) for p in polynomials]


def _logarithm(balls: Iterable[arb]) -> float:
    size = reduce(arb.max, (x.abs_upper() for x in balls)).upper()
    return float(size.log()) if size > 0 else -inf


class Trajectory:
    """The binder's first variable is `origin` plus the time, and its others are the states."""

    def __init__(
        self, outer: Numbers, keep: Keep, body: Closure, starts: Sequence[Value], rates: Sequence[Expr], origin: arb
    ) -> None:
        if ctx.prec > MOST_BITS:
            raise CannotTell("a solution or an integral at this precision")
        self.outer, self.keep, self.body, self.like, self.origin = outer, keep, body, starts, origin
        self.bits = min(128, max(48, ctx.prec // 4))
        self.germs = germs = Germs(outer)
        self.state = list(map(real_ball, _flat(starts)))
        self.damping, self.conditions = [arb(0)] * len(self.state), list[Expr]()
        self._now, self._rows = arb(0), Polynomials()
        self._time = germs.germ(lambda k: arb(int(k == 1)) if k else self._now)
        self._moving = [germs.germ(lambda k, i=i: self._rows[i][k]) for i in range(len(self.state))]  # type: ignore[misc]
        binder = body.binder
        point = {x: body.frame.value(x) for x in binder.body.free.difference(binder.variables)}
        point |= zip(binder.variables, (self._time, *_shaped(iter(self._moving), starts)), strict=False)
        try:
            values = [evaluate(rate, germs, point) for rate in rates]
        except Undefined:
            raise CannotTell("a right side with no value") from None
        if list(map(_shape, values)) != list(map(_shape, starts)):
            raise CannotTell("a right side of another size than the state")
        self._forces = self._speeds = list(map(germs.lifted, _flat(values)))
        self.times, self.steps = [fmpq(0)], list[Polynomials]()
        self._length, self._rough, self._is_stuck = inf, 0, False

    def damp(self, strengths: Sequence[Value]) -> None:
        each = [real_ball(r) for r, x in zip(strengths, self.like, strict=True) for _ in _flat([x])]
        if not all(r.is_zero() or (r > 0 and y.is_zero()) for r, y in zip(each, self.state, strict=True)):
            raise CannotTell("a singular start")
        sub, mul, div = map(self.germs.function, ("sub", "mul", "div"))
        triples = zip(self._forces, each, self._moving, strict=True)
        self._speeds = [F if r.is_zero() else sub(F, div(mul(y, r), self._time)) for F, r, y in triples]
        self.damping = each

    def at(self, time: Value) -> list[Value]:
        if (t := real_ball(time)).is_zero():
            return list(self.like)
        if not t > 0:
            raise CannotTell("a time that may not be positive")
        first, last = t.lower().fmpq(), t.upper().fmpq()
        self._advance(last)
        touched = range(bisect_right(self.times, first) - 1, bisect_left(self.times, last))
        pieces = [_at(self.steps[i], t - self.times[i]) for i in touched or [touched.stop - 1]]
        return _shaped((self.keep(reduce(arb.union, balls)) for balls in zip(*pieces, strict=True)), self.like)

    def reaches(self, time: Value) -> Truth:
        if not real_ball(time) > 0:
            raise CannotTell("a time that may not be positive")
        self.at(time)
        return HOLDS

    def _advance(self, end: fmpq) -> None:
        while (now := self.times[-1]) < end:
            if self._is_stuck or len(self.steps) >= MOST_STEPS:
                raise CannotTell("a solution that could not be followed that far")
            self._is_stuck = True
            h, step = self._smooth_step(now, end) or self._rough_step(now, end)
            self.times.append(now + h)
            self.steps.append(step)
            self.state = _at(step, arb(h))
            widest = _logarithm(y.rad() for y in self.state)
            self._is_stuck = widest > max(0, _logarithm(y.mid() for y in self.state)) - 4

    def _expansion(self, t: arb, state: Sequence[arb], order: int) -> Polynomials:
        self.outer.spend(len(self.germs.made) * order)
        self.germs.forget()
        self._now, self._rows = self.origin + t, [[y] for y in state]
        speeds: Sequence[Germ] = self._speeds if self.steps else self._forces
        for k in range(order):
            for row, speed, r in zip(self._rows, speeds, self.damping, strict=True):
                c = speed[k]
                row.append((c if self.steps else c - r * c / (r + k + 1)) / (k + 1))
        return self._rows

    def _checked(self, now: fmpq, h: fmpq, known: Polynomials, box: Sequence[arb]) -> tuple[Polynomials, bool]:
        """The polynomials with their remainders, and whether they stay inside the box."""
        span = arb(0).union(arb(h))
        wide = self._expansion(now + span, box, len(known[0]))
        step = [[*p, q[-1]] for p, q in zip(known, wide, strict=True)]
        if not all(map(arb.contains_interior, box, _at(step, span))):
            return step, False
        frame, values = self.body.frame, (self.keep(now + span), *_shaped(map(self.keep, box), self.like))
        for x, value in zip(self.body.binder.variables, values, strict=True) if self.conditions else ():
            frame.assign(x, value)
        return step, all(frame.value(condition) == HOLDS for condition in self.conditions)

    def _smooth_step(self, now: fmpq, end: fmpq) -> tuple[fmpq, Polynomials] | None:
        order = self.bits // 3
        try:
            known = self._expansion(arb(now), self.state, order - 1)
        except CannotTell:
            return None
        sizes = [_logarithm(column) for column in zip(*known, strict=True)]
        tolerance = next((size for size in sizes if size > -inf), 0) - self.bits * log(2)
        radius = min((tolerance - sizes[k]) / k for k in (order - 2, order - 1))
        length, slack = min(exp(min(radius, 40)), 4 * self._length), arb(tolerance + 12).exp().upper()
        is_steady = len(self.steps) > 24 and 0.9 * self._length < length < 1.1 * self._length
        if is_steady and end - now > 4 * MOST_STEPS * _rounded(length):
            raise CannotTell("a solution that would take too many steps")
        while length > 2 ** -(self.bits / 2):
            h = min(_rounded(length), end - now)
            box = [y + arb(0, y.rad() / 8 + slack) for y in _at(known, arb(0).union(arb(h)))]
            with suppress(CannotTell):
                step, stays = self._checked(now, h, known, box)
                error = _logarithm(p[-1] for p in step) + order * log(h)
                if stays and error < max(tolerance + 8, _logarithm(y.rad() for y in self.state) - 4):
                    self._length, self._rough = length, 0
                    return h, step
            length = float(h) / 2
        return None

    def _rough_step(self, now: fmpq, end: fmpq) -> tuple[fmpq, Polynomials]:
        """Longer each time, while the solution stays near a corner."""
        self._length = 2 ** min(-8, self._rough - self.bits / 2)
        h, known, box = min(_rounded(self._length), end - now), [[y] for y in self.state], self.state
        self._rough += 1
        for _ in range(8):
            box = [y + arb(0, y.rad() / 2 + (abs(y) + 1) * arb(2) ** -self.bits) for y in box]
            step, stays = self._checked(now, h, known, box)
            if stays:
                return h, step
            box = _at(step, arb(0).union(arb(h)))
        raise CannotTell("a solution that could not be followed that far")


def _rounded(length: float) -> fmpq:
    shift = floor(log2(max(length, 1e-300))) - 3
    return floor(length / 2.0**shift) * fmpq(2) ** shift


def _course(outer: Numbers, keep: Keep, body: Closure, *starts: Value) -> Trajectory:
    (t, *states), (condition, *parts) = body.binder.variables, body.binder.body.args
    if any(not r.free.isdisjoint((t, *states)) for r in parts[::2]):
        raise CannotTell("a damping that changes with the time")
    course = Trajectory(outer, keep, body, starts, parts[1::2], arb(0))
    course.damp([body.frame.value(r) for r in parts[::2]])
    course.conditions = [part for part in conjuncts(condition) if part is not le(ZERO, t)]
    return course


def _integral(outer: Numbers, keep: Keep, body: Closure, where: Interval) -> Value:
    a, b, zero = real_ball(where.low), real_ball(where.high), outer.whole(0)
    if not body.binder.sort.is_real:
        raise CannotTell("an integral that is not a real number")
    return zero if b <= a else Trajectory(outer, keep, body, [zero], [body.binder.body], a).at(b - a)[0]


ENCLOSED: dict[str, Callable[..., Value]] = {"course": _course, "integral": _integral}
