"""Points that satisfy the hypotheses, and the signs of terms there.

Near a tight point a difference cancels to far below what floats resolve, so these values are balls. Every term that
interval arithmetic does not know counts as a free unknown, just as it does for the proofs that the signs suggest.
"""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from random import Random

from flint import arb, ctx

from symbolic.language.sorts import INT
from symbolic.language.tree import Expr
from verify.kernel.boxes import Constraints
from verify.kernel.goal import Goal
from verify.kernel.intervals import FUNCTIONS, Empty, Interval, point

_BITS, _COUNT = 256, 40
Sign = int | None
"""0 where the value is zero as far as the precision tells; None where there is no value."""


def unknowns(*terms: Expr) -> list[Expr]:
    constraints = Constraints(())
    for term in terms:
        constraints.include(term)
    return [node.term for i, node in enumerate(constraints.nodes) if i in node.leaves]


class Samples:
    def __init__(self, hypotheses: tuple[Expr, ...], leaves: tuple[Expr, ...]) -> None:
        self.points: list[dict[Expr, arb]] = []
        self.ranges: dict[Expr, Interval] = {}
        self._values: dict[Expr, list[arb | None]] = {}
        with ctx.workprec(_BITS), suppress(Empty):
            constraints, random = Constraints(hypotheses), Random(0)
            for leaf in leaves:
                constraints.include(leaf)
            order = [i for i, node in enumerate(constraints.nodes) if i in node.leaves]
            whole, count = constraints.whole(), _COUNT * min(len(order), 2) or 1
            self.ranges = {constraints.nodes[i].term: whole[i] for i in order}
            for attempt in range(3 * count):
                box = whole
                random.shuffle(order)
                with suppress(Empty):
                    for i in order:
                        place = (attempt * 0.618034 + 0.3) % 1 if len(order) == 1 else random.random()
                        value = _pick(box[i], place)
                        value = (value + 0.5).floor() if constraints.nodes[i].term.sort == INT else value
                        box = constraints.restricted(box, i, point(value))
                    self.points.append({constraints.nodes[i].term: box[i].ball for i in order})
                if len(self.points) == count:
                    break

    @staticmethod
    def of(goal: Goal) -> Samples:
        sides = goal.conclusion.args if all(side.sort.is_real for side in goal.conclusion.args) else ()
        return _samples(goal.hypotheses, tuple(sorted(unknowns(*sides), key=hash)))

    def values(self, term: Expr) -> list[arb | None]:
        if term not in self._values:
            self._values[term] = _evaluate(term, self.points)
        return self._values[term]

    def allows(self, term: Expr) -> bool:
        """Has the term a value that is not negative at every point? Most terms that have not fail at the first few."""
        glance = _evaluate(term, self.points[:6])
        return not any(value is None or value < 0 for value in glance) and {-1, None}.isdisjoint(self.signs(term))

    def reaches(self, x: Expr, c: Expr) -> bool:
        """Does the constant c lie in the range of x, or at an end of it?"""
        value = self.values(c)[0] if self.points else None
        return value is not None and not value < self.ranges[x].low and not value > self.ranges[x].high

    def meets(self, place: Interval, c: Expr, side: int) -> bool:
        """Does the interval have points above (1) or below (-1) the constant c?"""
        value = self.values(c)[0]
        return value is not None and bool(place.high > value if side > 0 else place.low < value)

    def signs(self, term: Expr) -> list[Sign]:
        return [None if value is None else (value > 0) - (value < 0) for value in self.values(term)]

    def sign(self, term: Expr) -> Sign:
        """The one sign that the term takes, besides zero; None if it takes both, or mostly has no value."""
        signs = self.signs(term)
        taken = set(signs) - {0, None}
        return None if len(taken) > 1 or 2 * signs.count(None) >= len(signs) else taken.pop() if taken else 0


_samples = lru_cache(maxsize=256)(Samples)


def _evaluate(term: Expr, points: list[dict[Expr, arb]]) -> list[arb | None]:
    values = []
    with ctx.workprec(_BITS):
        constraints = Constraints(())
        target = constraints.include(term)
        leaves = {i: constraints.nodes[i].term for i in constraints.nodes[target].leaves}
        if not all(
            x.bounded for x, node in zip(constraints.whole(), constraints.nodes, strict=True) if not node.leaves
        ):
            return [None] * len(points)
        for sample in points if leaves else points[:1]:
            at = {i: sample.get(leaf, arb.nan()) for i, leaf in leaves.items()}
            value = constraints.expansions.jet(target, at)
            value = _by_intervals(constraints, at) if value is None else value
            values.append(value if value is not None and value.is_finite() else None)
    return values if leaves else values * len(points)


def _by_intervals(constraints: Constraints, at: dict[int, arb]) -> arb | None:
    """Slower, but it has a value at a corner and at the end of a function's domain."""
    values = constraints.whole()
    for i, node in enumerate(constraints.nodes):
        if node.leaves:
            values[i] = point(at[i]) if i in at else FUNCTIONS[node.term.op](*(values[j] for j in node.args))
            if not values[i].bounded:
                return None
    return values[-1].ball


def _pick(x: Interval, place: float) -> arb:
    """A point of the interval, increasing with `place` in (0, 1), and crowded toward the ends."""
    if x.bounded:
        if x.high - x.low <= abs(x.low) * arb(2) ** (32 - _BITS):
            return x.ball
        if x.low >= 0 and x.high > 1000 * x.low + 30:
            return (x.low + _pick(Interval(arb(0), arb(1)), place) ** 3 * (x.high - x.low)).mid()
        return (x.low + (x.high - x.low) * (place**2 / (place**2 + (1 - place) ** 2))).mid()
    if x.low.is_finite():
        return (x.low + (1 + abs(x.low) / 4) * (place / (1 - place)) ** 2).mid()
    if x.high.is_finite():
        return -_pick(-x, 1 - place)
    return arb((2 * place - 1) / (2 * place * (1 - place)) * (abs(2 * place - 1) * 3 + 0.1))
