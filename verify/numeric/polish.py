"""From a nearly tight point to the true minimum of the margin, far past the accuracy of floats.

That finds a claim that fails by 10⁻⁴⁰ at an irrational point. The iteration is Newton's, with the length of the
gradient added to the Hessian's diagonal, so that it stays quadratic where the minimisers form a curve.

Reference: Li, Fukushima, Qi and Yamashita, Regularized Newton methods for convex minimization problems with singular
solutions, Comput. Optim. Appl. 28 (2004).
"""

from itertools import combinations_with_replacement

from flint import arb, arb_mat, ctx, fmpq

from verify.numeric.judge import Judge
from verify.numeric.space import Position, Space, exact

_STEPS, _MOST_AXES = 7, 4


class _Stop(Exception):
    """At a position, its argument, where the statement does not plainly hold."""


def polished(judge: Judge, space: Space, start: Position) -> Position | None:
    """A position near `start` with a far smaller margin, or none. The margin at `start` must be positive."""
    draws = [axis.placements[choice].draw for axis, (choice, _) in zip(space.axes, start, strict=True)]
    free = [i for i, draw in enumerate(draws) if draw in ("fraction", "size") and 1e-4 < start[i][1] < 1e6]
    if judge.estimated or not 0 < len(free) <= _MOST_AXES:
        return None
    n, h = len(free), fmpq(1, 1 << judge.bits * 2 // 3)

    def position(factors: list[fmpq]) -> Position:
        scale = dict(zip(free, factors, strict=True))
        return tuple(
            (choice, exact(u) * scale[i]) if i in scale else (choice, u) for i, (choice, u) in enumerate(start)
        )

    def gap(factors: list[fmpq], *moves: int) -> arb:
        here = position([factor + h * moves.count(i) for i, factor in enumerate(factors)])
        if judge.at(here).status != "holds" or not (value := judge.slack()) > 0:
            raise _Stop(here)
        return value

    factors = [fmpq(1)] * n
    try:
        with ctx.workprec(judge.precision(0)):
            for _ in range(_STEPS):
                middle, ahead, hessian = gap(factors), [gap(factors, i) for i in range(n)], arb_mat(n, n)
                slopes = [(value - middle) / h for value in ahead]
                damping = sum(map(abs, slopes))
                for i, j in combinations_with_replacement(range(n), 2):
                    curvature = (gap(factors, i, j) - ahead[i] - ahead[j] + middle) / (h * h)
                    hessian[i, j] = hessian[j, i] = curvature + damping * (i == j)
                step = hessian.solve(arb_mat(n, 1, slopes), nonstop=True, algorithm="approx").entries()
                if not all(abs(s) < 0.05 for s in step):
                    return None
                factors = [(factor - s).mid().fmpq() for factor, s in zip(factors, step, strict=True)]
    except _Stop as stop:
        found: Position = stop.args[0]
        return found
    return position(factors)
