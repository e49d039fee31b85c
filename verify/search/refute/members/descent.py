"""Points of a family at which the claim fails: among the simple ones, by evolution, and then made simpler.

Reference: Storn and Price, Differential evolution, Journal of Global Optimization 11 (1997). Steps along the
differences of points stay within each linear equation that all of the points satisfy.
"""

from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import count, islice
from time import process_time

import numpy as np

from symbolic.language.sorts import INT
from symbolic.language.tree import Num
from verify.numeric.floats import Array
from verify.search.refute.members.sampler import Axis, Sampler, exact
from verify.search.refute.members.shapes import LENGTHS, OFFSETS
from verify.search.terms.constants import complexity, convergents

POPULATION, CHUNK, DENSE = 160, 48, 4
_PATIENCE = 12


def failing(sampler: Sampler, genes: Array, deadline: float, undefined: bool = False) -> Iterator[Array]:
    """Those of the points at which the statement seems false, or else to have no value."""
    if not genes.shape[1]:
        return
    shortfall, slack = sampler.measure(genes, 0)
    found = genes[:, (shortfall == 0) & (np.isnan(slack) if undefined else slack < 0)]
    if not sampler.quantified:
        yield from found.T
    for start in range(0, found.shape[1] if sampler.quantified else 0, CHUNK):
        chunk = found[:, start : start + CHUNK]
        for point in chunk[:, sampler.measure(chunk)[0] == 0].T:
            if sampler.measure(point[:, None], DENSE)[0][0] == 0:
                yield point
            if process_time() > deadline:
                return
        if process_time() > deadline:
            return


def evolved(
    sampler: Sampler, start: Array, deadline: float, frozen: Collection[int] = (), goal: float = -0.02
) -> tuple[Array, Array]:
    """The population that grows from the best of the points, and its scores, the least first.

    A broken assumption costs little at first, or points at which both sides are 0 would crowd out all others. The
    search stops once the claim clearly fails, or it no longer gets nearer to that.
    """
    rng, axes, size = sampler.rng, sampler.axes, POPULATION // (2 if sampler.quantified else 1)

    def measured(genes: Array, density: int = 1) -> Array:
        shortfall, slack = sampler.measure(genes, density)
        return np.array([shortfall, np.nan_to_num(slack, nan=1.5)])

    start = np.unique(start, axis=1)
    shortfall, slack = measured(start, 0)
    ranked = np.argsort(slack + 10 * shortfall + 1e-9 * rng.random(start.shape[1]))
    genes = start[:, ranked[np.arange(size) * (2 if len(ranked) > 6 * size else 1) % len(ranked)]]
    measures, history, penalty = measured(genes), [np.inf] * _PATIENCE, np.array([3.0, 1])
    low, high = (np.array([[axis.limits[side]] for axis in axes]) for side in (0, 1))
    whole = ~sampler.is_real[:, 0]
    high[whole] = np.minimum(high[whole], np.maximum(genes[whole].max(axis=1, keepdims=True), 8))
    while process_time() < deadline and not ((measures[0] == 0) & (measures[1] < goal)).any():
        order = np.argsort(merits := penalty @ measures)
        is_inside = (measures[0, order[: size // 8]] == 0).any()
        penalty[0] *= 1 if is_inside else 1.15
        history.append(merits[order[: size // 4]].mean())
        if is_inside and abs(history[-1 - _PATIENCE] - history[-1]) < 0.01 * abs(history[-1]) + 1e-7:
            break
        trial = _offspring(genes, order, rng)
        if sampler.quantified:
            trial[:, ::4] = sampler.echoed(trial[:, ::4])
        trial[whole] = np.round(trial[whole])
        trial = np.clip(trial, low, high)
        trial[list(frozen)] = genes[list(frozen)]
        found = measured(trial)
        better = penalty @ found < penalty @ measures
        genes[:, better], measures[:, better] = trial[:, better], found[:, better]
    scores = np.where(measures[0] > 0, 2 + measures[0], measures[1])
    return genes[:, np.argsort(scores)], np.sort(scores)


def _offspring(genes: Array, order: Array, rng: np.random.Generator) -> Array:
    """Most move along differences, toward a good point. The rest are good points with a few genes rescaled."""
    count, size = genes.shape
    a, b, best = (genes[:, order[rng.integers(0, top, size)]] for top in (size, size, size // 8))
    moved = genes + rng.uniform(0.3, 1, size) * (best - genes + a - b)
    crossed = np.where(rng.random(genes.shape) < rng.choice([0.3, 1, 1], size), moved, genes)
    noise = (
        rng.standard_normal(genes.shape) * 10 ** rng.uniform(-2.5, 0.3, size) * (rng.random(genes.shape) < 2 / count)
    )
    jolted = np.where(best == 0, noise * (rng.random(size) < 0.3), best * np.exp(noise))
    return np.where(rng.random(size) < 0.7, crossed, jolted)


def cost(axis: Axis, t: float) -> float:
    return axis.options.index(t) / 4 if t in axis.options else abs(t) if axis.gene.sort == INT else 4 + _complexity(t)


@lru_cache(maxsize=1 << 12)
def _complexity(t: float) -> float:
    return complexity(Num(exact(t)))


def _simpler(axis: Axis, t: float) -> list[float]:
    if t == axis.options[0]:
        return []
    near: list[float] = []
    if axis.gene.sort == INT:
        near = [*np.round(t * np.linspace(0, 1, 24)).tolist(), t - np.sign(t)]
    elif t not in axis.options:
        near = [float(q) for q in islice(convergents(exact(t)), 8)] + [
            float(f"{t:.{digits}g}") for digits in (1, 2, 3, 4, 6, 9)
        ]
    allowed = (v for v in dict.fromkeys((*axis.options, *near)) if axis.limits[0] <= v <= axis.limits[1])
    return sorted((v for v in allowed if cost(axis, v) < cost(axis, t)), key=lambda v: cost(axis, v))


def _rescaled(sampler: Sampler, point: Array, limit: float) -> Array:
    """With the longest vector of length 1, if the claim still fails when all lengths change alike."""
    kinds = np.array([axis.kind for axis in sampler.axes], str)
    longest = max(point[np.isin(kinds, ("", "b"))], key=abs, default=0)
    if longest in (0, 1) or (
        abs(longest) > 1 and all(t in axis.options for axis, t in zip(sampler.axes, point, strict=True))
    ):
        return point
    scaled = np.where(np.isin(kinds, LENGTHS), point / abs(longest), point)
    is_inside = all(axis.limits[0] <= t <= axis.limits[1] for axis, t in zip(sampler.axes, scaled, strict=True))
    return scaled if is_inside and sampler.scores(scaled[:, None], DENSE)[0] < limit else point


def _centred(sampler: Sampler, point: Array, limit: float) -> Array:
    """With no member moved away from 0, if the claim still fails when the vectors are moved instead."""
    kinds = np.array([axis.kind for axis in sampler.axes], str)
    offsets, vectors = np.isin(kinds, OFFSETS), np.flatnonzero((kinds == "") & sampler.is_real[:, 0])
    if not point[offsets].any() or sampler.quantified:
        return point
    trials = np.repeat(np.where(offsets, 0, point)[:, None], 2 * len(vectors) + 1, axis=1)
    for n, i in enumerate(vectors):
        trials[i, 2 * n + 1 : 2 * n + 3] = np.clip([1, -1], *sampler.axes[i].limits)
    trials[offsets] = np.clip(0, *np.array([axis.limits for axis in sampler.axes])[offsets].T)[:, None]
    return next(iter(trials[:, sampler.scores(trials) < limit].T), point)


def simplified(
    sampler: Sampler, point: Array, deadline: float, frozen: Collection[int] = (), limit: float = 0
) -> Array:
    """A simpler point whose score is still below the limit."""
    point = _by_moves(sampler, _centred(sampler, point, limit), deadline, frozen, limit)
    return (
        point
        if (scaled := _rescaled(sampler, point, limit)) is point
        else _by_moves(sampler, scaled, deadline, frozen, limit)
    )


def _by_moves(sampler: Sampler, point: Array, deadline: float, frozen: Collection[int], limit: float) -> Array:
    """Each round finds the simplest value that each gene could take alone, and makes as many such moves as it can."""
    density, rounds = DENSE if len(sampler.axes) < 12 else 2, count()
    while next(rounds) < 2 or process_time() < deadline:
        moves = [(i, v) for i, axis in enumerate(sampler.axes) if i not in frozen for v in _simpler(axis, point[i])]
        trials = np.repeat(point[:, None], len(moves), axis=1)
        for column, (i, v) in enumerate(moves):
            trials[i, column] = v
        works = sampler.scores(trials, 0) < limit if moves else np.zeros(0, bool)
        if sampler.quantified and works.any():
            works[works] = sampler.scores(trials[:, works]) < limit
        best: dict[int, float] = {}
        for (i, v), fails in zip(moves, works, strict=True):
            if fails:
                best.setdefault(i, v)
        trials = np.repeat(point[:, None], len(best), axis=1)
        for column, (i, v) in enumerate(
            sorted(
                best.items(),
                key=lambda move: (sampler.axes[move[0]].gene.sort == INT, cost(sampler.axes[move[0]], move[1])),
            )
        ):
            trials[i, column:] = v
        if not best or not len(kept := np.flatnonzero(sampler.scores(trials, density) < limit)):
            break
        point = trials[:, kept[-1]]
    return point
