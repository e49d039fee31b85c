"""Choosing few columns, the same at all sample points, with which some `Condition`s can be met.

The weights have the least sum, which puts them at a vertex, where linear equations determine them. If those still leave
a choice, columns are left out one at a time for as long as the conditions can be met.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from verify.search.core.attempt import Attempt
from verify.search.estimation.potentials.condition import Condition, Support
from verify.search.polynomial.conic.solver import Array, in_cones, symmetric, triangle

_FORM_COST, _SHARED_COST, _END_COST, _MOST_COST, _SOFT = 4.0, 0.3, 0.05, 1e5, 0.01
_CUTS = (3e-3, 1e-5)


@dataclass(frozen=True, slots=True)
class Choice:
    shared: tuple[int, ...]
    supports: tuple[Support, ...]

    def with_support(self, n: int, support: Support) -> "Choice":
        return replace(self, supports=(*self.supports[:n], support, *self.supports[n + 1 :]))


@dataclass(frozen=True, slots=True)
class Solution:
    """For each condition, the weights by point and column and the form by point, each relative to its point's size."""

    choice: Choice
    coefficients: Array
    sizes: Array
    weights: list[Array]
    forms: list[Array]


class Program:
    """Each target has a weight of at least 1 at each point."""

    def __init__(self, at: Attempt, conditions: Sequence[Condition]) -> None:
        self.at, self.conditions = at, conditions
        sizes = [np.abs(c.shared).max(axis=(0, 1), initial=1e-12) for c in conditions]
        self._scales = np.max(sizes, axis=0)

    def everything(self) -> Choice:
        supports = (Support(tuple(range(c.own.shape[2])), c.basis) for c in self.conditions)
        return Choice(tuple(range(len(self._scales))), tuple(supports))

    def solve(self, choice: Choice, before: Solution | None = None) -> Solution | None:
        """A column costs the more, the less use a solution `before`, of the same choice, made of it."""
        self.at.check_time()
        shared, scalars, blocks, targets, orders, costs, traces = [], [], [], [], [], [], []
        for n, (condition, support) in enumerate(zip(self.conditions, choice.supports, strict=True)):
            price = _END_COST if condition.target.size else 1
            # Ties between columns are broken in the same way at every point.
            prices = (
                price * (1 + 0.2 * np.sin(support.own) ** 2) / (_SOFT + before.weights[n].max(axis=0) if before else 1)
            )
            own = _normalised(np.concatenate([condition.own[:, :, support.own], condition.target], axis=2))
            i, j = (np.array(support.span, dtype=int)[side] for side in triangle(len(support.span)))
            form = condition.products(i, j) * (2 - (i == j))
            for s, columns in enumerate(condition.shared[:, :, choice.shared] / self._scales[list(choice.shared)]):
                # Each point is scaled to the size of the potential there, so that early and late steps count alike.
                shared.append(columns / (np.abs(columns).max(initial=0) or 1))
                scalars.append(own[s])
                blocks.append(form[s])
                targets.append(-own[s][:, len(support.own) :].sum(axis=1))
                orders.append(len(support.span))
                costs.append(np.pad(prices, (0, condition.target.shape[2])))
                traces.append(
                    price
                    * _FORM_COST
                    * (i == j)
                    / (_SOFT + np.trace(before.forms[n], axis1=1, axis2=2).max() if before else 1)
                )
        common = sparse.csc_matrix(np.vstack(shared))
        matrix = sparse.hstack([common, -common, sparse.block_diag(scalars), sparse.block_diag(blocks)], format="csc")
        width, count = len(choice.shared), sum(own.shape[1] for own in scalars)
        prices = _SHARED_COST * (1 + np.array(choice.shared) / 50) / (_SOFT + before.sizes if before else 1)
        cost = np.concatenate([prices, prices, *costs, *traces])
        found = in_cones(cost, matrix, np.concatenate(targets), 2 * width + count, orders, self.at.search.seconds_left)
        if found is None or np.abs(found).max() > _MOST_COST:
            return None
        return self._read(choice, found, count)

    def _read(self, choice: Choice, found: Array, count: int) -> Solution:
        width = len(choice.shared)
        sizes = found[:width] - found[width : 2 * width]
        scalars, entries = found[2 * width : 2 * width + count], found[2 * width + count :]
        weights, forms = [], []
        for condition, support in zip(self.conditions, choice.supports, strict=True):
            points, n = len(condition.own), len(support.span)
            own, scalars = np.split(scalars, [points * (len(support.own) + condition.target.shape[2])])
            form, entries = np.split(entries, [points * n * (n + 1) // 2])
            own = own.reshape(points, -1)[:, : len(support.own)]
            Q = np.array([symmetric(row, n) for row in form.reshape(points, -1)])
            size = np.maximum(own.max(axis=1, initial=1e-4), np.trace(Q, axis1=1, axis2=2))
            weights.append(own / size[:, None])
            forms.append(Q / size[:, None, None])
        coefficients = sizes / self._scales[list(choice.shared)]
        return Solution(choice, coefficients, np.abs(sizes) / np.abs(sizes).max(initial=1e-12), weights, forms)

    def freedom(self, choice: Choice, count: int) -> int:
        """The dimension of the shared coefficients that the equations of the first conditions allow at their points."""
        rows = []
        for condition, support in list(zip(self.conditions, choice.supports, strict=True))[:count]:
            i, j = (np.array(support.span, dtype=int)[side] for side in triangle(len(support.span)))
            own = _normalised(
                np.concatenate([condition.own[:, :, support.own], condition.target, condition.products(i, j)], axis=2)
            )
            shared = condition.shared[:, :, choice.shared] / self._scales[list(choice.shared)]
            shared /= np.maximum(np.abs(shared).max(axis=(1, 2), keepdims=True, initial=0), 1e-300)
            rows += list(shared - own @ (np.linalg.pinv(own, 1e-10) @ shared))
        return len(choice.shared) - int(np.linalg.matrix_rank(np.vstack(rows), 1e-10))

    def without_form(self, found: Solution) -> Solution:
        """If the natural squares will do for the first condition, they leave the least choice."""
        return self.solve(found.choice.with_support(0, replace(found.choice.supports[0], span=()))) or found

    def sparse(self, solution: Solution) -> Solution | None:
        """Without the columns whose weights are negligible, and with each form in few natural vectors."""
        solution = self.solve(solution.choice, solution) or solution
        for cut in _CUTS:
            shared = tuple(a for a, size in zip(solution.choice.shared, solution.sizes, strict=True) if size > cut / 30)
            parts = zip(self.conditions, solution.choice.supports, solution.weights, solution.forms, strict=True)
            if found := self.solve(Choice(shared, tuple(_thinned(*part, cut) for part in parts))):
                return found
        return None

    def sparser(self, solution: Solution, n: int) -> Iterator[Solution]:
        """Ever fewer vectors and columns for one of the conditions, and then fewer shared ones."""
        support = solution.choice.supports[n]
        lightest = [support.own[i] for i in np.argsort(solution.weights[n].max(axis=0))]
        for u in support.span:
            support = solution.choice.supports[n]
            squares = tuple(self.conditions[n].count + 1 + v for v in support.span if v != u)
            for fewer in (Support((*support.own, *squares), ()), replace(support, span=_but(support.span, u))):
                if u in support.span and (found := self.solve(solution.choice.with_support(n, fewer))):
                    yield (solution := self.sparse(found) or found)
                    break
        for column in lightest:
            support = solution.choice.supports[n]
            fewer = replace(support, own=_but(support.own, column))
            if fewer != support and (found := self.solve(solution.choice.with_support(n, fewer))):
                yield (solution := found)
        for a in [solution.choice.shared[i] for i in np.argsort(solution.sizes)]:
            if found := self.solve(replace(solution.choice, shared=_but(solution.choice.shared, a))):
                yield (solution := found)


def _but(items: tuple[int, ...], item: int) -> tuple[int, ...]:
    return tuple(other for other in items if other != item)


def _normalised(columns: Array) -> Array:
    return np.asarray(columns / np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300))


def _thinned(condition: Condition, support: Support, weights: Array, forms: Array, cut: float) -> Support:
    own = [n for n, weight in zip(support.own, weights.max(axis=0), strict=True) if weight > cut]
    if not support.span or np.trace(forms, axis1=1, axis2=2).max() <= cut:
        return Support(tuple(own), ())
    heights, directions = np.linalg.eigh(forms)
    ranges = condition.frames[:, :, support.span] @ (directions * np.sqrt(heights * (heights > cut))[:, None, :])
    squares = {u: n for n in own if (u := condition.squared(n)) is not None}
    span = _covering(condition.frames, ranges, list(squares), cut)
    inside = {
        n for u, n in squares.items() if _missed(condition.frames[:, :, span], condition.frames[:, :, [u]]) < 1e-12
    }
    return Support(tuple(n for n in own if n not in inside), tuple(span))


def _missed(frames: Array, ranges: Array) -> float:
    """The squared distance of the columns of `ranges` from the span of those of `frames`, at the worst point."""
    return float(((ranges - frames @ (np.linalg.pinv(frames, 1e-9) @ ranges)) ** 2).sum(axis=(1, 2)).max())


def _covering(frames: Array, ranges: Array, used: Sequence[int], cut: float) -> list[int]:
    """Few natural vectors whose span holds the ranges. They avoid each atom that no square of the solution has."""
    absent = ((ranges**2).sum(axis=2).max(axis=0) < cut / 10) & ~frames[0][:, list(used)].any(axis=1)
    handicap = np.where(np.abs(frames[0][absent]).sum(axis=0) > 1e-9, 1e-6, 1.0)
    handicap[list(used)] *= 1.5
    chosen: list[int] = []
    left, candidates = ranges, frames
    while (left**2).sum(axis=(1, 2)).max() > cut / 100:
        lengths = np.linalg.norm(candidates, axis=1, keepdims=True)
        units = candidates * (lengths > 1e-7) / np.maximum(lengths, 1e-7)
        gains = ((units.transpose(0, 2, 1) @ left) ** 2).sum(axis=(0, 2))
        if gains.max() < 1e-14:
            break
        chosen.append(best := int(np.argmax(gains * handicap)))
        unit = units[:, :, [best]]
        left, candidates = (part - unit @ (unit.transpose(0, 2, 1) @ part) for part in (left, candidates))
    for u in list(chosen):
        if len(chosen) > 1 and _missed(frames[:, :, [v for v in chosen if v != u]], ranges) <= cut / 100:
            chosen.remove(u)
    return chosen
