"""Estimates, in balls, of limits, series and derivatives. Each radius is an observed difference, not a bound.

A limit is read from values ever closer to the point, closer still as the precision rises. A series whose far terms
show that it converges is summed by Levin's u-transformation.

Reference: Levin, Development of non-linear transformations for improving convergence of sequences, Int. J. Comput.
Math. B3 (1973).
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial, reduce
from itertools import accumulate, pairwise
from math import comb
from operator import mul
from typing import TYPE_CHECKING, Any

from flint import acb, arb, ctx

from symbolic.language.sorts import INT
from symbolic.language.tree import Bind
from symbolic.language.truth import HOLDS, CannotTell, Undefined
from symbolic.language.values import Body, Infinity, Interval, Value
from verify.kernel.evaluation import enclose
from verify.kernel.goal import Rejected
from verify.numeric.scans import loops

if TYPE_CHECKING:
    from verify.numeric.balls import Balls

Ball = Any
_loops = lru_cache(maxsize=256)(loops)


def _widened(value: Ball, error: Ball) -> Ball:
    spread = arb(0, error.abs_upper())
    return value + (acb(spread, spread) if isinstance(value, acb) else spread)


def _by_entry(estimate: Callable[..., Value], numbers: Balls, node: Bind, body: Body, *args: Value) -> Value:
    if not node.sort.is_matrix:
        return estimate(numbers, node, body, *args)
    rows, columns = node.sort.shape or (None, None)
    if not rows or not columns:
        raise CannotTell("a limit of matrices of varying size")
    known: dict[str, Value] = {}

    def entry(i: int, j: int, x: arb) -> Ball:
        if (key := x.repr()) not in known:
            known[key] = body(x)
        return known[key][i][j]

    cells = [[estimate(numbers, node, partial(entry, i, j), *args) for j in range(columns)] for i in range(rows)]
    if any(isinstance(cell, Infinity) for row in cells for cell in row):
        raise Undefined("a matrix with no limit")
    return tuple(map(tuple, cells))


def _limit(numbers: Balls, node: Bind, body: Body, domain: Interval, point: Value) -> Value:
    from_above = numbers.relation("le", domain.low, point) == HOLDS == numbers.relation("lt", point, domain.high)
    from_below = numbers.relation("lt", domain.low, point) == HOLDS == numbers.relation("le", point, domain.high)
    if not (from_above or from_below) or (node.variables[0].sort == INT and not isinstance(point, Infinity)):
        raise Undefined("the point cannot be approached within the domain")
    sides = [side for side, possible in ((1, from_above), (-1, from_below)) if possible]
    first, *others = [one_sided(numbers, node, body, point, side) for side in sides]
    if not others or first is others[0]:
        return first
    if isinstance(first, Infinity) or isinstance(others[0], Infinity) or first != others[0]:
        raise Undefined("the limits from the two sides differ")
    return first.union(others[0])


def one_sided(numbers: Balls, node: Bind, f: Body, point: Value, side: int) -> Value:
    """The limit of f at the point, from above for side 1 and from below for −1."""
    if isinstance(point, Infinity) and _loops(node):
        values = [f(arb(-side * n)) for n in range(16, 17 + _term_count())]
        return values[0] + _accelerated([b - a for a, b in pairwise(values)], 16)
    size = None if isinstance(point, Infinity) else abs(point).mid() if point != 0 else arb(1)

    def approach(powers: range) -> Value:
        far = [arb((3 << ctx.prec * j // 28) + j) for j in powers]  # of both parities, and at no special angle
        return _settled([f(-side * x if size is None else point + side * size / x) for x in far])

    first = approach(range(3, 7))
    if not isinstance(first, Infinity) and not first.rad() < numbers.resolution * abs(first) / 16:
        with suppress(CannotTell):
            if not isinstance(closer := approach(range(5, 15, 3)), Infinity) and closer.rad() < first.rad():
                return closer
    return first


def _settled(values: list[Ball]) -> Value:
    """The limit of values whose distances from the point fall geometrically."""
    while len(values) > 3 and not values[-1].rad() < values[-2].rad() + abs(values[-2] - values[-3]):
        values.pop()  # cancellation has taken more than the step gained
    older, newer = values[-2] - values[-3], values[-1] - values[-2]
    if all(value.is_finite() for value in values) and not abs(newer) * 8 > abs(older):
        return _widened(values[-1], newer)
    if isinstance(newer, arb) and older * newer > 0 and abs(newer) * 1.2 > abs(older):
        return Infinity.PLUS if newer > 0 else Infinity.MINUS
    raise CannotTell("the values do not settle")


def _term_count() -> int:
    return min(300, max(16, int(ctx.prec) // 12))


def _series(numbers: Balls, node: Bind, body: Body, domain: Interval) -> Ball:
    low, high = numbers.integer_ends(domain)
    if isinstance(low, arb) and isinstance(high, arb):
        raise CannotTell("too many terms")
    if node.op == "product":
        body = partial(_logarithm, body)
    if isinstance(low, arb) or isinstance(high, arb):
        total = _tail(node, body, *((low, 1) if isinstance(low, arb) else (high, -1)))
    else:
        total = _tail(node, body, arb(0), 1) + _tail(node, body, arb(-1), -1)
    return total.exp() if node.op == "product" else total


def _logarithm(body: Body, i: arb) -> arb:
    if not (isinstance(factor := body(i), arb) and factor > 0):
        raise CannotTell("an infinite product with a factor that is not positive")
    return factor.log()


def _tail(node: Bind, body: Body, start: arb, direction: int) -> Ball:
    terms = [body(start + direction * j) for j in range(_term_count())]
    if not _loops(node):
        n = 3 << ctx.prec // 8
        near, far, after = (body(start + direction * j) for j in (n, n * n, n * n + 1))
        steady = isinstance(far, arb) and isinstance(after, arb) and abs(far - after) < abs(far) / n
        if abs(far) * (n if steady else 1) > abs(near) * 0.999:
            raise Undefined("the series diverges")
    return _accelerated(terms, 1)


@cache
def _levin_weights(k: int, shift: int) -> list[arb]:
    return [arb((-1) ** j * comb(k, j) * (shift + j) ** (k - 2)) for j in range(k + 1)]


def _accelerated(terms: list[Ball], shift: int) -> Ball:
    """The sum of the series that begins with these terms."""
    sums, skip = list(accumulate(terms)), 4
    last = reduce(arb.max, map(abs, terms[-4:]))
    if not last > abs(sums[-1]) * arb(2) ** (-ctx.prec // 4) and not last > abs(terms[-8]):
        return _widened(sums[-1], len(terms) * last)
    if last > reduce(arb.max, map(abs, terms[-8:-4])):
        raise CannotTell("the terms of the series still grow")
    inverses = [1 / term for term in terms[skip:]]
    ratios = list(map(mul, sums[skip:], inverses))
    estimates = []
    for k in (len(inverses) - 1, len(inverses) - 5):
        weights = _levin_weights(k, shift + skip)
        estimates.append(sum(map(mul, weights, ratios)) / sum(map(mul, weights, inverses)))
    error = 16 * abs(estimates[0] - estimates[1])
    if not error < 1e-9 * reduce(arb.max, map(abs, sums)):
        raise CannotTell("the series converges too slowly")
    return _widened(estimates[0], error)


def _derivative(numbers: Balls, node: Bind, body: Body, x: arb) -> Ball:
    h = (abs(x).mid() if x != 0 else arb(1)) * arb(2) ** (-ctx.prec // 4)
    y = [body(x.mid() + j * h) for j in range(-2, 3)]
    narrow, wide = (y[3] - 2 * y[2] + y[1]) / h, (y[4] - 2 * y[2] + y[0]) / (2 * h)
    slope, coarse = (y[3] - y[1]) / (2 * h), (y[4] - y[0]) / (4 * h)
    # Where there is a derivative, the slopes on the two sides meet as h shrinks, and do not grow.
    if abs(narrow) > abs(wide) * 0.99 > 0 or abs(slope) > abs(coarse) * 1.01 > abs(narrow):
        raise Undefined("there is no derivative here")
    return _widened(slope, 8 * abs(slope - coarse) + 2 * abs(narrow) / h * x.rad())


def _root(numbers: Balls, node: Bind, *_: Value) -> arb:
    try:
        return enclose(node, ctx.prec)
    except Rejected as error:
        raise CannotTell("a root of a polynomial with variable coefficients") from error


def _near(*_: Value) -> Value:
    raise CannotTell("no method for `near`")


ESTIMATES: dict[str, Callable[..., Value]] = {
    "limit": partial(_by_entry, _limit),
    "sum": partial(_by_entry, _series),
    "product": _series,
    "diff": _derivative,
    "root": _root,
    "near": _near,
}
