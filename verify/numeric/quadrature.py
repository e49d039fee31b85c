"""Estimates of integrals, in floats and in balls, by the trapezoid rule after a double-exponential change of variable.

Each error is an observed difference, not a bound. An end may be singular or infinite; a corner inside costs accuracy.

Reference: Takahasi and Mori, Double exponential formulas for numerical integration, Publ. RIMS 9 (1974).
"""

from collections.abc import Callable
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from flint import arb, ctx
from numpy.typing import NDArray

from symbolic.language.evaluator import Closure
from symbolic.language.numbers import Numbers
from symbolic.language.tree import Bind
from symbolic.language.truth import CannotTell, Undefined
from symbolic.language.values import Body, Infinity, Interval
from verify.kernel.trajectories import ENCLOSED

Array = NDArray[Any]
_STEP, _LEVELS = 1 / 12, 9
_NODES = np.arange(-44, 45).reshape(-1, 1, 1) * _STEP


def in_floats(node: Bind, body: Body, where: Interval) -> tuple[Array, Array]:
    """The value and its error."""
    if not node.sort.is_real or not node.body.ops.isdisjoint(("integral", "along")):
        raise CannotTell("an integral of this kind, in floats")
    (low, high), (below, above) = (where.low, where.high), (end.sort.is_real for end in node.args[0].args)
    for end in (end for end, bracket in zip((low, high), where.brackets, strict=True) if bracket in "[]"):
        low = low + 0 * body(end) if below else low
    x, w = np.exp(np.pi / 2 * np.sinh(_NODES)), np.pi / 2 * np.cosh(_NODES) * _STEP
    if below and above:
        length = np.maximum(high - low, 0)
        terms = body(low + length / (1 + x**2)) * length * 2 * w / (x + 1 / x) ** 2
    elif below or above:
        terms = body(low + x if below else high - x) * w * x
    else:
        terms = (body(x) + body(-x)) * w * x
    is_known = np.isfinite(terms)
    terms, is_known[0], is_known[-1] = np.where(is_known, terms, 0), False, False
    at_an_edge = ~(np.roll(is_known, 1, axis=0) & np.roll(is_known, -1, axis=0))
    total = terms.sum(axis=0)
    error = abs(total - 2 * terms[::2].sum(axis=0)) + 8 * abs(terms * at_an_edge).sum(axis=0)
    is_good = is_known[len(terms) // 2] & (error <= abs(terms).sum(axis=0) / 4096)
    return total, np.where(is_good, error, np.nan)


def in_balls(numbers: Numbers, node: Bind, body: Closure, where: Interval) -> arb:
    (low, high), (below, above) = (
        (where.low, where.high),
        (not isinstance(x, Infinity) for x in (where.low, where.high)),
    )
    if not node.sort.is_real:
        raise CannotTell("an integral that is not a real number")
    if below and above and not low < high:
        return arb(0)
    for end in (end for end, bracket in zip((low, high), where.brackets, strict=True) if bracket in "[]"):
        body(end)

    def weighted(x: arb, size: Callable[[arb], arb] = arb) -> arb:
        """The integrand against log x, where x runs through the positive numbers."""
        if below and above:
            place = low + (high - low) / (1 + x * x) if x > 1 else high - (high - low) / (1 + 1 / (x * x))
            return arb(body(place) * 2 * (high - low) / (x + 1 / x) ** 2)
        return arb(x * (body(low + x) if below else body(high - x) if above else size(body(x)) + size(body(-x))))

    _require_decay(partial(weighted, size=abs), ctx.prec // 8)
    try:
        return _trapezoid(weighted)
    except CannotTell:
        if not (below and above):
            raise
    return arb(ENCLOSED["integral"](numbers, arb, body, where))


def _require_decay(weighted: Callable[[arb], arb], bits: int) -> None:
    """It must be faster than that of 1/log x."""
    for sign in (1, -1):
        near, far = (
            max(abs(weighted(arb(j) * arb(2) ** (sign * n * bits))).mid() for j in range(16, 24)) for n in (2, 3)
        )
        if 3 * far > 2 * near * 0.9 > 0 and far > arb(2) ** -bits:
            raise Undefined("the integral diverges")


def _trapezoid(weighted: Callable[[arb], arb]) -> arb:
    tolerance, farthest = arb(2) ** -(ctx.prec // 5), ctx.prec // 3
    total, size, before = arb(0), arb(0), None
    for level in range(1, _LEVELS):
        h = arb(2) ** -level
        for sign in (1, -1):
            for j in count(int(sign < 0 or level > 1), 1 + (level > 1)):
                power = arb.pi() / 2 * (sign * j * h).sinh()
                term = weighted(power.exp().mid()) * arb.pi() / 2 * (j * h).cosh()
                total, size = total + term, size + abs(term)
                if abs(power) > 24 and abs(term) <= tolerance * size:
                    break
                if abs(power) > farthest or not term.is_finite():
                    raise CannotTell("the integral converges too slowly")
        # The number of good digits about doubles at each level.
        if before is not None and (change := abs(total * h - before)) <= tolerance ** (2 / 3) * size * h:
            return total * h + arb(0, (change.min(tolerance * size * h) + 16 * tolerance * size * h).upper())
        before = total * h
    raise CannotTell("the estimates of the integral do not settle")
