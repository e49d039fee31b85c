"""Bounds that first fail after many steps: the worst member at a short horizon, followed to longer ones.

A cycle or an unstable mode stays the worst as the horizon grows. A member such as Huber's must be tuned to each
horizon, within a band that blind sampling misses; so each gene is swept over several decades, and the best is refined.
Where the ratio of the two sides and the genes follow power laws, these give a horizon too long for floats to reach.
"""

from collections.abc import Iterator
from math import log
from time import process_time

import numpy as np

from symbolic.language.sorts import INT
from verify.numeric.floats import Array
from verify.search.refute.members.descent import evolved, simplified
from verify.search.refute.members.families import Family
from verify.search.refute.members.sampler import Sampler

HORIZONS, FURTHEST = (16, 64, 256, 1024, 4096), 120_000


class Steady(Sampler):
    """Counts only the points at which a tiny change of the start changes little. Floats cannot follow a chaotic run."""

    def measure(self, genes: Array, density: int = 1) -> tuple[Array, Array]:
        nudge = np.array([[1 + 1e-10 * (axis.kind == "")] for axis in self.axes])
        shortfall, slack = (each.reshape(2, -1) for each in super().measure(np.hstack([genes, genes * nudge]), density))
        is_steady = np.abs(slack[0] - slack[1]) <= 1e-5 * (1 - np.abs(slack[0])) + 1e-12
        return shortfall[0], np.where(is_steady, slack[0], np.nan)


class Horizons:
    """`worst` holds, for each horizon tried, the genes at which the statement is nearest to failing, and its score."""

    def __init__(self, family: Family, deadline: float) -> None:
        self.sampler, self.deadline = (sampler := Steady(family)), deadline
        self.counters = [i for i, axis in enumerate(sampler.axes) if axis.variable in sampler.family.counters]
        self.worst: dict[int, tuple[Array, float]] = {}

    def failures(self) -> Iterator[Array]:
        for horizon, point, score in self.followed():
            if score < 0:
                yield self._earliest(horizon, point)
                return
            if horizon == HORIZONS[2] and (guess := self._extrapolated(*HORIZONS[1:3])) is not None:
                yield guess

    def followed(self) -> Iterator[tuple[int, Array, float]]:
        sampler, genes = self.sampler, self.sampler.lattice(1024)
        for horizon in HORIZONS if self.counters else ():
            genes[self.counters] = horizon
            if horizon <= HORIZONS[1]:
                share = (self.deadline - process_time()) * (0.2 if horizon == HORIZONS[0] else 0.25)
                genes, _ = evolved(sampler, genes, process_time() + min(share, 0.4), self.counters)
            point, score = self._tuned(genes[:, 0], horizon)
            if horizon == HORIZONS[1] and 0 < score < 1:
                nearly = (1 - 0.99 * ratio(score)) / (1 + 0.99 * ratio(score))
                point, score = self._tuned(
                    simplified(sampler, point, process_time() + 0.1, self.counters, nearly), horizon
                )
            self.worst[horizon] = point, score
            yield horizon, point, score
            genes[:, 0] = point
            if score >= 1 - 1e-9 or process_time() > self.deadline:
                return

    def _tuned(self, point: Array, horizon: int, only: list[int] | None = None) -> tuple[Array, float]:
        axes, point = self.sampler.axes, point.copy()
        point[self.counters] = horizon
        free = [i for i, axis in enumerate(axes) if axis.gene.sort != INT and point[i]] if only is None else only
        free = [i for i in free if axes[i].kind != ""] or free  # a start would only change the scale
        for spread in (3.0, 0.15, 0.008):
            factors = np.exp(spread * np.linspace(-1, 1, 41))
            trials = np.repeat(point[:, None], 1 + len(free) * len(factors), axis=1)
            for n, i in enumerate(free):
                columns = slice(1 + n * len(factors), 1 + (n + 1) * len(factors))
                trials[i, columns] = np.clip(point[i] * factors, *axes[i].limits)
            scores = self.sampler.scores(trials)
            best = int(scores.argmin()) if scores.min() < scores[0] - 1e-9 * (1 - abs(scores[0])) else 0
            point, free = trials[:, best], [free[(best - 1) // len(factors)]] if best else free
            if not free or scores[best] < -0.1 or process_time() > self.deadline:
                break
        return point, float(scores[best])

    def _earliest(self, horizon: int, point: Array) -> Array:
        """Simple numbers come first. Then the horizon is bisected, and only genes that are not simple are tuned."""
        point = simplified(self.sampler, point, (process_time() + self.deadline) / 2, self.counters)
        tuned = [
            i for i, axis in enumerate(self.sampler.axes) if point[i] not in axis.options and axis.gene.sort != INT
        ]
        low = max((earlier for earlier in self.worst if earlier < horizon), default=0)
        while horizon - low > 1 and process_time() < self.deadline:
            middle = (low + horizon) // 2
            earlier, score = self._tuned(point, middle, tuned if len(tuned) == 1 else [])
            low, horizon, point = (low, middle, earlier) if score < 0 else (middle, horizon, point)
        return simplified(self.sampler, point, self.deadline + 0.2, self.counters)

    def growth(self, near: int, far: int) -> float:
        """The exponent with which the ratio of the two sides grows with the horizon."""
        return log(ratio(self.worst[far][1]) / ratio(self.worst[near][1])) / log(far / near)

    def _extrapolated(self, near: int, far: int) -> Array | None:
        if (growth := self.growth(near, far)) < 0.2:
            return None
        horizon = far * (1.25 / ratio(self.worst[far][1])) ** (1 / growth)
        if not HORIZONS[-1] < horizon < FURTHEST:
            return None
        horizon, before, point = float(f"{horizon:.1e}"), self.worst[near][0], self.worst[far][0].copy()
        for i, (a, b) in enumerate(zip(before, point, strict=True)):
            if a * b > 0 and (power := round(2 * log(b / a) / log(far / near)) / 2):
                point[i] = b * (horizon / far) ** power
        point = np.array([float(f"{t:.1e}") for t in point])
        point[self.counters] = horizon
        return point


def ratio(score: float) -> float:
    """Of the smaller side to the larger, from the slack between them."""
    return max(1e-300, (1 - score) / (1 + score))
