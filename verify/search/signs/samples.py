"""Points that satisfy the hypotheses, and the signs of terms there.

Near a tight point a difference cancels to far below what floats resolve, so these values are balls. Every term that
interval arithmetic does not know counts as a free unknown, just as it does for the proofs that the signs suggest.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from operator import add, mul, neg, sub, truediv
from random import Random

from flint import arb, ctx

from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var
from verify.kernel.boxes import Constraints
from verify.kernel.goal import Goal
from verify.kernel.intervals import FUNCTIONS, Empty, Interval, point
from verify.kernel.numerals import rational_value
from verify.kernel.rules.arithmetic import is_comparison, slack

_BITS, _COUNT = 256, 40
Sign = int | None
"""0 where the value is zero as far as the precision tells; None where there is no value."""
Column = list[arb | None]
_ARITHMETIC = {"add": add, "sub": sub, "mul": mul}
_ON_BALLS: dict[str, Callable[..., arb]] = {
    "neg": neg,
    "div": truediv,
    "pow": pow,
    **{
        op: getattr(arb, op)
        for op in ("sqrt", "exp", "log", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf")
    },
}


def unknowns(*terms: Expr) -> list[Expr]:
    constraints = Constraints(())
    for term in terms:
        constraints.include(term)
    return [node.term for i, node in enumerate(constraints.nodes) if i in node.leaves]


class Samples:
    def __init__(self, hypotheses: tuple[Expr, ...], leaves: tuple[Expr, ...]) -> None:
        self.points: list[dict[Expr, arb]] = []
        self.ranges: dict[Expr, Interval] = {}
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
        self._all, self._few = _Values(self.points), _Values(self.points[:6])

    @staticmethod
    def of(goal: Goal) -> Samples:
        sides = goal.conclusion.args if all(side.sort.is_real for side in goal.conclusion.args) else ()
        return _of(goal.hypotheses, frozenset(unknowns(*sides)))

    def values(self, term: Expr) -> Column:
        with ctx.workprec(_BITS):
            return self._all.of(term)

    def allows(self, term: Expr) -> bool:
        """Has the term a value that is not negative at every point? Most terms that have not fail at the first few."""
        with ctx.workprec(_BITS):
            glance = self._few.of(term)
        return not any(value is None or value < 0 for value in glance) and {-1, None}.isdisjoint(self.signs(term))

    def reaches(self, x: Expr, c: Expr) -> bool:
        """Does the constant c lie in the range of x, or at an end of it?"""
        value = self.values(c)[0] if self.points else None
        return value is not None and not value < self.ranges[x].low and not value > self.ranges[x].high

    def is_inside(self, x: Expr, c: Expr) -> bool:
        """Does the constant c lie in the range of x, and not at an end of it?"""
        value = self.values(c)[0] if self.points else None
        return value is not None and bool(self.ranges[x].low < value < self.ranges[x].high)

    def meets(self, place: Interval, c: Expr, side: int) -> bool:
        """Does the interval have points above (1) or below (-1) the constant c?"""
        value = self.values(c)[0]
        return value is not None and bool(place.high > value if side > 0 else place.low < value)

    def is_near(self, place: Interval, x: Expr, c: Expr) -> bool:
        """Is the interval close to the constant c, on the scale of the range of x?"""
        value, extent = self.values(c)[0], self.ranges[x]
        reach = (extent.high - extent.low).min(arb(4)) if extent.bounded else arb(4)
        return value is not None and place.bounded and bool(abs(place.ball.mid() - value) < reach / 8)

    def signs(self, term: Expr) -> list[Sign]:
        return [None if value is None else (value > 0) - (value < 0) for value in self.values(term)]

    def sign(self, term: Expr) -> Sign:
        """The one sign that the term takes, besides zero; None if it takes both, or mostly has no value."""
        signs = self.signs(term)
        taken = set(signs) - {0, None}
        return None if len(taken) > 1 or 2 * signs.count(None) >= len(signs) else taken.pop() if taken else 0


_samples = lru_cache(maxsize=256)(Samples)


@lru_cache(maxsize=1024)
def _of(hypotheses: tuple[Expr, ...], leaves: frozenset[Expr]) -> Samples:
    """Goals share their points if they differ only in hypotheses that the bounds on single variables imply."""
    comparisons = [h for h in hypotheses if is_comparison(h) and all(side.sort.is_real for side in h.args)]
    bounds = [h for h in comparisons if len(h.free) == 1 and any(isinstance(side, Var) for side in h.args)]
    needed = set(hypotheses)
    with ctx.workprec(_BITS), suppress(Empty):
        constraints = Constraints(bounds)
        slacks = {h: constraints.include(slack(h)) for h in comparisons if h not in bounds and h.op != "eq"}
        box = constraints.whole()
        needed -= {
            h for h, i in slacks.items() if h.op == "ne" or box[i].positive or (h.op == "le" and box[i].low >= 0)
        }
    leaves = leaves.union(unknowns(*(side for h in comparisons for side in h.args)))
    return _samples(tuple(sorted(needed, key=hash)), tuple(sorted(leaves, key=hash)))


class _Values:
    """Of terms at some points. Each subterm is evaluated once, since the terms asked for have much in common."""

    def __init__(self, points: list[dict[Expr, arb]]) -> None:
        self._count = len(points)
        self._known: dict[Expr, Column] = {leaf: [p[leaf] for p in points] for leaf in (points[0] if points else ())}

    def of(self, term: Expr) -> Column:
        if term not in self._known:
            self._known[term] = self._new(term)
        return self._known[term]

    def _new(self, term: Expr) -> Column:
        if (number := rational_value(term)) is not None or term.op in ("e", "pi"):
            return [arb(number) if number is not None else arb.pi() if term.op == "pi" else arb.const_e()] * self._count
        if term.op not in FUNCTIONS or not all(arg.sort.is_real for arg in term.args):
            return [None] * self._count
        columns = [self.of(arg) for arg in term.args]
        if term.op in _ARITHMETIC:
            operation = _ARITHMETIC[term.op]
            return [None if a is None or b is None else operation(a, b) for a, b in zip(*columns, strict=True)]
        return [_value(term.op, row) for row in zip(*columns, strict=True)]


def _value(op: str, row: tuple[arb | None, ...]) -> arb | None:
    operands = [u for u in row if u is not None]
    if len(operands) < len(row):
        return None
    if op in _ON_BALLS and (value := _ON_BALLS[op](*operands)).is_finite():
        return value
    if op in ("div", "log") or (op == "sqrt" and operands[0] < 0):
        return None
    # Slower, but it has a value at a corner and at the end of a function's domain.
    image = FUNCTIONS[op](*map(point, operands))
    return image.ball if image.bounded else None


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
