"""Choosing few columns, the same at all sample points, with which some `Condition`s can be met.

The weights have the least sum, which puts them at a vertex, where linear equations determine them. Solving again, with
high prices on the columns that were little used, makes the points agree on their columns. If the equations still leave
a choice, columns are left out one at a time for as long as the conditions can be met.

Reference: Candès, Wakin and Boyd, Enhancing sparsity by reweighted ℓ1 minimization, J. Fourier Anal. Appl. 14 (2008).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from verify.search.core.attempt import Attempt
from verify.search.estimation.potentials.condition import Condition, Support, independent
from verify.search.polynomial.conic.solver import Array, Piece, in_cones, symmetric, triangle

SHARED = -1
"""Stands for the shared columns, where a condition is named by its position."""
_FORM_COST, _OTHER_COST, _MOST_SIZE, _SOFT = 4.0, 0.01, 1e5, 0.02
_CUTS = (1e-2, 1e-3, 1e-5)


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
    """Each target has a weight of at least 1 at each point. The `focus` is the part that is to become sparse.

    The points of a condition come in `groups` of equal length, one for each value of the parameters. Each group has
    shared coefficients of its own.
    """

    def __init__(self, at: Attempt, conditions: Sequence[Condition], groups: int = 1) -> None:
        self.at, self.conditions, self.groups = at, conditions, groups
        valued = np.all([np.isfinite(c.shared).all(axis=(0, 1)) for c in conditions], axis=0)
        columns = [np.array(np.split(np.where(valued, c.shared, 0), groups)) for c in conditions]
        self._scales = np.max([np.abs(a[:, :2]).max(axis=(1, 2), initial=1e-12) for a in columns], axis=0)
        # Each point is scaled to the size of the potential there, so that early and late steps count alike.
        scaled = (np.concatenate(a / self._scales[:, None, None]) for a in columns)
        self._shared = [a / np.abs(a).max(axis=(1, 2), keepdims=True, initial=1e-300) for a in scaled]

    def everything(self, shared: Sequence[int] = ()) -> Choice:
        """Of the shared columns, those that have values and are no combination of the ones before them."""
        if shared:
            stacked = np.concatenate([np.vstack(a[: len(a) // self.groups, :, shared]) for a in self._shared])
            shared = [shared[a] for a in independent(stacked * (np.abs(stacked).max(axis=0) > 1e-11))]
        return Choice(tuple(shared), tuple(Support(tuple(range(c.own.shape[2])), c.basis) for c in self.conditions))

    def _columns(self, n: int, support: Support) -> tuple[Array, Array]:
        """The own columns with the target after them, and those of the form's triangle."""
        condition = self.conditions[n]
        own = np.concatenate([condition.own[:, :, support.own], condition.target], axis=2)
        i, j = (np.array(support.span, dtype=int)[side] for side in triangle(len(support.span)))
        return _normalised(own), condition.products(i, j) * (2 - (i == j))

    def solve(self, choice: Choice, focus: int = 0, before: Solution | None = None) -> Solution | None:
        """A column costs the more, the less use a solution `before`, of the same choice, made of it."""
        self.at.check_time()
        pieces = []
        for n, support in enumerate(choice.supports):
            (own, form), count = self._columns(n, support), len(support.own)
            prices = 1 + 0.2 * np.sin(support.own) ** 2  # ties are broken in the same way at every point
            traces = _FORM_COST * np.equal(*triangle(len(support.span)))
            if before and n == focus:
                prices /= _SOFT + before.weights[n].max(axis=0)
                traces /= _SOFT + np.trace(before.forms[n], axis1=1, axis2=2).max()
            cost = np.concatenate([prices, np.zeros(own.shape[2] - count), traces]) * (1 if n == focus else _OTHER_COST)
            for s, (scalars, entries) in enumerate(zip(own, form, strict=True)):
                target, group = -scalars[:, count:].sum(axis=1), np.eye(self.groups)[s * self.groups // len(own)]
                shared = np.kron(group, self._shared[n][s][:, choice.shared])
                pieces.append(Piece(shared, np.hstack([scalars, entries]), target, cost, len(support.span)))
        prices = (1 + np.array(choice.shared) / 50) * (1 if focus == SHARED else _OTHER_COST)
        prices /= _SOFT + before.sizes if before and focus == SHARED else 1
        found = in_cones(np.tile(prices, self.groups), pieces, self.at.search.seconds_left)
        return self._read(choice, *found) if found and np.abs(found[0]).max(initial=0) < _MOST_SIZE else None

    def _read(self, choice: Choice, sizes: Array, parts: Sequence[Array]) -> Solution:
        weights, forms, left = [], [], iter(parts)
        for condition, support in zip(self.conditions, choice.supports, strict=True):
            rows, count = np.array([next(left) for _ in condition.own]), len(support.own)
            Q = np.array([symmetric(row[count + condition.target.shape[2] :], len(support.span)) for row in rows])
            size = np.maximum(rows[:, :count].max(axis=1, initial=1e-3), np.trace(Q, axis1=1, axis2=2))
            weights.append(np.maximum(rows[:, :count], 0) / size[:, None])
            forms.append(Q / size[:, None, None])
        sizes = sizes.reshape(self.groups, len(choice.shared))
        relative = np.abs(sizes) / np.abs(sizes).max(axis=1, keepdims=True, initial=1e-12)
        return Solution(choice, sizes[0] / self._scales[0, choice.shared], relative.max(axis=0), weights, forms)

    def freedom(self, choice: Choice, count: int) -> int:
        """The dimension of the shared coefficients that the first conditions allow in the first group."""
        rows = []
        for n, support in enumerate(choice.supports[:count]):
            own, shared = np.concatenate(self._columns(n, support), axis=2), self._shared[n][:, :, choice.shared]
            rows += list((shared - own @ (np.linalg.pinv(own, 1e-10) @ shared))[: len(own) // self.groups])
        return len(choice.shared) - int(np.linalg.matrix_rank(np.vstack(rows), 1e-10))

    def sparser(self, solution: Solution, focus: int) -> Iterator[Solution]:
        """Ever fewer columns in one part. The natural squares leave less choice than a form, if they will do."""
        choice = solution.choice
        if focus != SHARED and choice.supports[focus].span:
            plain = choice.with_support(focus, replace(choice.supports[focus], span=()))
            solution = self.solve(plain, focus) or solution
        yield (solution := self._thinned(solution, focus))
        if focus == SHARED:
            for a in [solution.choice.shared[i] for i in np.argsort(solution.sizes)]:
                if found := self.solve(replace(solution.choice, shared=_but(solution.choice.shared, a)), focus):
                    yield (solution := found)
            return
        for u in solution.choice.supports[focus].span:
            support = solution.choice.supports[focus]
            fewer = replace(support, span=_but(support.span, u))
            if fewer != support and (found := self.solve(solution.choice.with_support(focus, fewer), focus)):
                yield (solution := found)
        support = solution.choice.supports[focus]
        for column in [support.own[i] for i in np.argsort(solution.weights[focus].max(axis=0))]:
            support = solution.choice.supports[focus]
            fewer = replace(support, own=_but(support.own, column))
            if found := self.solve(solution.choice.with_support(focus, fewer), focus):
                yield (solution := found)

    def _thinned(self, solution: Solution, focus: int) -> Solution:
        """Without the columns whose weights are negligible, and with the form in few natural vectors."""
        for _ in range(2):
            solution = self.solve(solution.choice, focus, solution) or solution
        choice, tried = solution.choice, {solution.choice}
        for cut in _CUTS:
            if focus == SHARED:
                fewer = replace(choice, shared=tuple(np.array(choice.shared)[solution.sizes > cut / 30].tolist()))
            else:
                part = self.conditions[focus], choice.supports[focus], solution.weights[focus], solution.forms[focus]
                fewer = choice.with_support(focus, _used(*part, cut))
            if fewer not in tried and (found := self.solve(fewer, focus)):
                return found
            tried.add(fewer)
        return solution


def _but(items: tuple[int, ...], item: int) -> tuple[int, ...]:
    return tuple(other for other in items if other != item)


def _normalised(columns: Array) -> Array:
    return np.asarray(columns / np.maximum(np.linalg.norm(columns, axis=1, keepdims=True), 1e-300))


def _used(condition: Condition, support: Support, weights: Array, forms: Array, cut: float) -> Support:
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
