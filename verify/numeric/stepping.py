"""Solutions of differential equations in floats, at all points at once, by the classical Runge–Kutta method.

The error is taken from a second solution with half as many steps. A point that needs more steps gets nan.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from symbolic.language.evaluator import Closure
from symbolic.language.matrices import entries, entrywise
from symbolic.language.truth import ANYTHING, HOLDS, Truth
from symbolic.language.values import Value

if TYPE_CHECKING:
    from verify.numeric.floats import Floats

Array = NDArray[Any]
STEPS, TOLERANCE = (12, 24, 48, 96), 2e-4


class Stepper:
    """It follows only the plain one of the three runs, since the steps' own error is far above that of rounding."""

    def __init__(self, numbers: Floats, body: Closure, starts: Sequence[Value]) -> None:
        self.numbers, self.body, self.starts = numbers, body, starts
        self._last: tuple[Array, list[Value]] | None = None

    def _flat(self, values: Sequence[Value]) -> list[Array]:
        return [x[..., :1, :] for value in values for x in (entries(value) if isinstance(value, tuple) else [value])]

    def _shaped(self, numbers: Iterator[Array]) -> list[Value]:
        return [entrywise(lambda _: next(numbers), x) if isinstance(x, tuple) else next(numbers) for x in self.starts]

    def _rates(self, t: Array, state: Sequence[Array], is_start: bool = False) -> list[Array]:
        self.numbers.work += self.body.cost
        _, *parts = self.body(t, *self._shaped(iter(state)))
        damping = [r[..., :1, :] for r, x in zip(parts[::2], self.starts, strict=True) for _ in self._flat([x])]
        triples = zip(self._flat(parts[1::2]), damping, state, strict=True)
        return [F if not r.any() else F / (1 + r) if is_start else F - r * y / t for F, r, y in triples]

    def solution(self, end: Array, steps: int) -> Iterator[list[Array]]:
        state, h = self._flat(self.starts), end / steps
        for i in range(steps):
            slopes = [self._rates(i * h, state, is_start=not i)]
            for c in (0.5, 0.5, 1):
                slopes.append(self._rates((i + c) * h, [y + c * h * k for y, k in zip(state, slopes[-1], strict=True)]))
            state = [y + h / 6 * (a + 2 * (b + c) + d) for y, a, b, c, d in zip(state, *slopes, strict=True)]
            yield state

    def at(self, time: Array) -> list[Value]:
        time = time[..., :1, :]
        if self._last is None or self._last[0].shape != time.shape or (self._last[0] != time).any():
            ends, starts = np.where(time > 0, time, np.nan), self._flat(self.starts)
            *_, fine = self.solution(ends, STEPS[0])
            for steps in STEPS[1:]:
                coarse, (*_, fine) = fine, self.solution(ends, steps)
                error = sum(abs(a - b) for a, b in zip(fine, coarse, strict=True)) / 8 + np.zeros((1, 1))
                size = sum(abs(y) + 1e-4 * abs(first) for y, first in zip(fine, starts, strict=True))
                if ((error <= TOLERANCE * size) | (time == 0)).mean() > 0.9:
                    break
            error = np.where(error <= TOLERANCE * size, error + 1e-12 * size, np.nan)
            moved = (self.numbers.blurred(y, error * (-1) ** i / (1 + i / 3)) for i, y in enumerate(fine))
            self._last = time, self._shaped(np.where(time == 0, *pair) for pair in zip(starts, moved, strict=True))
        return self._last[1]

    def reaches(self, time: Array) -> Truth:
        """Taken on trust: where the solution ends too soon, its values are nan."""
        return np.where(time[..., :1, :] > 0, HOLDS, ANYTHING)
