"""A piecewise quadratic of a class through samples on the line.

Between two neighbouring points the second derivative is m, then L, then m again. The length of the middle part fixes
the rise of the slope, and its position the rise of the function. With no bound L, the middle part is a kink. Where the
values do not matter, the slope goes straight from point to point.
"""

from collections.abc import Sequence
from itertools import pairwise

from flint import fmpq

from symbolic.language.build import call
from symbolic.language.tree import Expr
from verify.search.refute.members.shapes import Bounds
from verify.search.refute.members.tidying import tidied
from verify.search.terms.constants import approximate

Sample = tuple[fmpq, fmpq, fmpq]
"""A point, with a slope and the value there."""


def through(samples: Sequence[Sample], bounds: Bounds, has_values: bool, grain: fmpq) -> Expr:
    """Samples that are off by less than the `grain` get a member that passes near them."""
    low, high = (approximate(bound) if bound else None for bound in (bounds.low, bounds.high))
    samples = sorted(samples)
    if bounds.single and high is None:
        high = fmpq(1)
        while high < 2**40 and not all(_fits(p, q, -high if low is None else low, high) for p, q in pairwise(samples)):
            high *= 2
    m = low if low is not None else -(high or fmpq())
    outer = m if m >= 0 else high or fmpq()
    pieces: list[tuple[fmpq, fmpq]] = []
    jumps: list[tuple[fmpq, fmpq]] = []
    for (x, g, u), (y, h, v) in pairwise(samples):
        width = y - x
        rise, extra = h - g - m * width, v - u - g * width - m * width**2 / 2
        if width <= grain:
            jumps += [(x, h - g)] * (not bounds.single)
        elif rise <= grain or high == m:
            pieces.append((x, m))
        elif not has_values:
            pieces.append((x, (h - g) / width if high is None else min(high, (h - g) / width)))
        else:
            steep = fmpq() if high is None else min(width, rise / (high - m))
            start = max(x, min(y - steep, y - extra / rise - steep / 2))
            pieces += [(x, m)] if high is None else [(x, m), (start, high), (start + steep, m)]
            jumps += [(start, rise)] * (high is None)
    pieces = [piece for piece, after in pairwise([*pieces, (samples[-1][0], m)]) if after[0] - piece[0] > grain]
    # The outermost pieces go on, unless that would leave the function with no minimiser.
    span = samples[-1][0] - samples[0][0]
    wide = [a for (b, a), (c, _) in pairwise([*pieces, (samples[-1][0], m)]) if c - b > span / 100] or [outer]
    first, last = (a if a >= 0 else outer for a in (wide[0], wide[-1]))
    return _written(samples[0], first, [*pieces, (samples[-1][0], last)], [j for j in jumps if j[1] > grain])


def _fits(p: Sample, q: Sample, m: fmpq, L: fmpq) -> bool:
    (x, g, u), (y, h, v) = p, q
    rise, extra = h - g - m * (y - x), v - u - g * (y - x) - m * (y - x) ** 2 / 2
    return bool(m < L and rise**2 <= 2 * (L - m) * min(extra, rise * (y - x) - extra))


def _written(first: Sample, a: fmpq, pieces: Sequence[tuple[fmpq, fmpq]], jumps: Sequence[tuple[fmpq, fmpq]]) -> Expr:
    """From the leftmost sample, the second derivative before it, and each change. Ramps point away from 0."""
    x, g, u = first
    c, p, last, parts = u - g * x + a * x**2 / 2, g - a * x, a, []
    for b, curvature in pieces:
        d, last = curvature - last, curvature
        if b < 0:
            c, p, a = c + d * b**2 / 2, p - d * b, a + d
        parts += [call("downward", b, -d) if b < 0 else call("upward", b, d)] * (d != 0)
    for b, jump in jumps:
        c, p = c - jump * b / 2, p + jump / 2
        parts.append(call("kink", b, jump / 2))
    return tidied(call("piecewise", c, p, a, *parts))
