"""Samples at which a claim fails, from the primal side of a performance estimate at fixed values of the parameters.

The unknowns are the Gram matrix of the vectors, and the real values. The program maximises the margin by which the
claim fails, and leaves a share of it as room in every other inequality, so that the samples can be rounded. A weighted
trace then drives the rank down (Fazel, Hindi and Boyd, Log-det heuristic for matrix rank minimization, ACC 2003).
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations, permutations
from time import process_time

import numpy as np
from flint import fmpq

from symbolic.language.sorts import SET
from symbolic.language.tree import ZERO, Expr, Num
from verify.kernel.members.conditions import laws
from verify.search.core.attempt import Search
from verify.search.polynomial.conic.semidefinite import Subspace
from verify.search.polynomial.conic.solver import Array, minimise, symmetric, triangle
from verify.search.refute.members.failures import Condition
from verify.search.refute.members.shapes import Bounds
from verify.search.refute.members.unknowns import Form, Sample, Unknowns, Vector, combined, frozen, product
from verify.search.terms.constants import approximate, fraction_near

ROOM, VISIBLE, ROUNDS, FLATTENING_SECONDS = 0.3, 1e-7, 4, 0.4
_NORMALS = np.array([[0, 0, 0, -0.5], [0, 0, 0, 0], [0, 0, 0, 0.5], [-0.5, 0, 0.5, 0]]), np.zeros(3)
"""⟨gy, y − x⟩, as `_law` gives a law."""


@dataclass(frozen=True, slots=True)
class Solution:
    """A row of coordinates for each vector unknown, and a number for each real one."""

    vectors: Array
    reals: Array

    @property
    def dimension(self) -> int:
        return int(self.vectors.shape[1])

    def on_the_line(self) -> "Solution":
        """Projected on the direction in which the vectors are longest."""
        direction = np.linalg.svd(self.vectors, full_matrices=False)[2][0]
        return Solution(self.vectors @ (direction * np.copysign(1, direction[0]))[:, None], self.reals)


class WorstCase:
    """A row is a matrix over the vector unknowns, then factors of the real ones and of 1; `kinds` has its relation."""

    def __init__(
        self, unknowns: Unknowns, classes: Mapping[Expr, Sequence[Expr]], conditions: Sequence[Condition]
    ) -> None:
        self.unknowns, self.classes = unknowns, classes
        self.vectors: Subspace[fmpq] = Subspace()
        self.reals: Subspace[fmpq] = Subspace()
        self.samples = self._distinct()
        self.conditions = [Condition(c.op, self._reduced(form)) for c in conditions for form in self._forms(c)]
        n = len(unknowns.owners)
        self.units = np.array([_unit(tuple(classes.get(f, ()))) if f else 1 for f in unknowns.owners])
        rows = [self._row(condition.form) for condition in self.conditions] + list(self._class_rows())
        self.kinds = np.array([c.op for c in self.conditions] + ["le"] * (len(rows) - len(self.conditions)))
        self.gram = np.array([Q for Q, _ in rows]).reshape(len(rows), n, n)
        self.linear = np.array([line for _, line in rows]).reshape(len(rows), unknowns.reals + 1)
        sizes = np.abs(self.gram * np.outer(self.units, self.units)).sum(axis=(1, 2)) + np.abs(self.linear).sum(axis=1)
        kept = (sizes > 1e-12) | (self.kinds == "lt")
        self.kinds, self.gram, self.linear = self.kinds[kept], self.gram[kept], self.linear[kept]
        self.basis = _needed(np.einsum("rij,rjk->ik", self.gram, self.gram), self._preference())
        self.values = _needed(self.linear[:, :-1].T @ self.linear[:, :-1], self._value_preference())

    def reduced(self, vector: Vector) -> Vector:
        return combined(*((c, self.vectors.of(i)) for i, c in vector.items()))

    def _reduced(self, form: Form) -> Form:
        def each(key: Hashable) -> Form:
            if isinstance(key, tuple):
                return product(*(dict(self.vectors.of(i)) for i in key))
            return dict(self.reals.of(key).items()) if isinstance(key, int) else {None: fmpq(1)}

        return combined(*((c, each(key)) for key, c in form.items()))

    def _distinct(self) -> dict[Expr, list[Sample]]:
        """The equations may put two samples at one point, where they have one value, and perhaps one slope."""
        for equation in self.unknowns.equations:
            self.vectors.impose(equation)
        before = -1
        while before < (before := len(self.vectors.solved)):
            for f, samples in self.unknowns.samples.items():
                first: dict[Hashable, Sample] = {}
                for sample in samples:
                    if (other := first.setdefault(frozen(self.reduced(sample.point)), sample)) is not sample:
                        if sample.value is not None and other.value is not None:
                            self.reals.impose({sample.value: fmpq(1), other.value: fmpq(-1)})
                        if f.free <= self.unknowns.single:
                            self.vectors.impose(combined((1, sample.slope), (-1, other.slope)))
        reduced = {
            f: [Sample(self.reduced(s.point), self.reduced(s.slope), s.value) for s in samples]
            for f, samples in self.unknowns.samples.items()
        }
        return {
            f: list({(frozen(s.point), frozen(s.slope)): s for s in samples}.values()) for f, samples in reduced.items()
        }

    def row_of(self, condition: Condition) -> Array:
        """Of a further condition on the same unknowns, as `scaled` gives it."""
        Q, line = self._row(self._reduced(condition.form))
        row: Array = self.scaled(Q[None], line[None])[0]
        return row

    def _forms(self, condition: Condition) -> Iterator[Form]:
        if condition.ceiling:
            yield from map(condition.ceiling[1], self.samples.get(condition.ceiling[0], ()))
        elif condition.diameter is None:
            yield condition.form
        for p, q in combinations(self.samples.get(condition.diameter or ZERO, ()), 2):
            gap = combined((1, p.point), (-1, q.point))
            yield combined((1, condition.form), (-1, product(gap, gap)))

    def _row(self, form: Form) -> tuple[Array, Array]:
        Q, line = np.zeros((len(self.units),) * 2), np.zeros(self.unknowns.reals + 1)
        for key, c in form.items():
            if isinstance(key, tuple):
                Q[key] += float(c)
            else:
                line[key if isinstance(key, int) else -1] += float(c)
        return (Q + Q.T) / 2, line

    def _dense(self, vector: Mapping[int, fmpq], length: int) -> Array:
        row = np.zeros(length)
        row[list(vector)] = [float(c) for c in vector.values()]
        return row

    def _class_rows(self) -> Iterator[tuple[Array, Array]]:
        n, width = len(self.units), self.unknowns.reals + 1
        for f, samples in self.samples.items():
            places = [np.array([self._dense(s.point, n), self._dense(s.slope, n)]) for s in samples]
            values = [self._dense({} if s.value is None else self.reals.of(s.value), width) for s in samples]
            for Q, factors in [_NORMALS] if f.sort == SET else [law for each in self.classes[f] for law in _laws(each)]:
                of_one = not Q[2:].any()
                for i, j in ((i, i) for i in range(len(samples))) if of_one else permutations(range(len(samples)), 2):
                    V = np.vstack([places[i], places[j]])
                    yield V.T @ Q @ V, factors @ np.array([values[i], values[j], np.eye(width)[-1]])

    def _preference(self) -> list[int]:
        """Where all points may move together, the one at which a slope is 0, or of which most is said, stays at 0."""
        uses = [
            i
            for samples in self.samples.values()
            for s in samples
            if len(s.point) == 1 and (len(s.slope) != 1 or min(s.slope.values()) < 0)
            for i in s.point
        ]
        return sorted(range(len(self.units)), key=uses.count)

    def _value_preference(self) -> list[int]:
        least = {s.value for samples in self.samples.values() for s in samples if not s.slope}
        return sorted(range(self.unknowns.reals), key=least.__contains__)

    def slacks(self, solution: Solution) -> Array:
        products = solution.vectors @ solution.vectors.T
        result: Array = (self.gram * products).sum(axis=(1, 2)) + self.linear @ np.append(solution.reals, 1)
        return result

    def steps(self, solution: Solution, tolerance: float) -> list[list[fmpq]]:
        """For each search, short numbers with which its directions add up to its move, as nearly as they can."""
        found = []
        for move, parts in self.unknowns.searches:
            goal, *columns = (self._dense(self.reduced(v), len(self.units)) @ solution.vectors for v in (move, *parts))
            factors = np.linalg.lstsq(np.array(columns).T, goal)[0].tolist()
            found.append([fraction_near(t, tolerance * abs(t) + 1e-9) for t in factors])
        return found

    def scaled(self, gram: Array, linear: Array) -> Array:
        """Rows over the program's own unknowns: the triangle of the Gram matrix, the values, and a stand-in for 1."""
        n, units = len(self.basis), self.units[self.basis]
        entries = (gram[:, self.basis][:, :, self.basis] * np.outer(units, units))[(slice(None), *triangle(n))]
        return np.hstack([entries * _doubled(n), linear[:, self.values] * units.max(), linear[:, -1:]])

    @cached_property
    def rows(self) -> Array:
        rows = self.scaled(self.gram, self.linear)
        normalised: Array = rows / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)
        return normalised

    @cached_property
    def is_affine(self) -> bool:
        return bool(self.linear[:, -1].any())

    @property
    def trace(self) -> Array:
        return np.concatenate([2 - _doubled(len(self.basis)), np.zeros(len(self.values)), [1, 0]])

    def best(self, cost: Array, equations: Array, targets: Array, rows: Array, search: Search) -> Array | None:
        """The minimiser at which the rows are not negative. Each ends with one more unknown than `scaled` has."""
        n = len(self.basis)
        entries, sizes = np.vstack([np.eye(n * (n + 1) // 2, len(cost)), rows]), [n] + [1] * len(rows)
        found = minimise(cost, equations, targets, entries, sizes, search.seconds_left)
        return None if found is None else found.point

    def roomiest(self, room: Array, search: Search, rounds: int = 0) -> list[Array]:
        """The point of trace 1 with the largest margin, of which each row needs its `room`; then ones of lower rank."""
        n, width, exact = len(self.basis), self.rows.shape[1], self.kinds == "eq"
        size, identity, used = n * (n + 1) // 2, np.eye(width + 1), np.isfinite(room)
        rows = np.column_stack([self.rows, np.where(exact, 0, -room)])
        trace, bounds = self.trace, [identity[width - 1] - identity[width] * self.is_affine]
        bounds += [20 * trace + sign * identity[j] for j in range(size, width - 1) for sign in (1, -1)]
        equations, rows = np.vstack([trace, rows[exact & used]]), np.vstack([rows[~exact & used], *bounds])
        targets = np.eye(len(equations))[0]
        best = self.best(-identity[width], equations, targets, rows, search)
        if best is None or best[-1] < VISIBLE:
            return []
        points, equations, targets = [best], np.vstack([equations, identity[width]]), np.append(targets, best[-1] / 4)
        end = process_time() + min(FLATTENING_SECONDS, search.seconds_left / 4)
        while len(points) <= rounds and self.rank(points[-1]) > 1 and process_time() < end:
            if (found := self.best(self.flattening(points[-1]), equations, targets, rows, search)) is None:
                break
            points.append(found)
        return points

    def solutions(self, search: Search) -> Iterator[Solution]:
        """In as few dimensions as can be found, and then in more."""
        points = self.roomiest(np.where(self.kinds == "lt", 1, ROOM), search, ROUNDS)
        yield from (self.solution(each, self.rank(each)) for each in points[:0:-1][:1] + points[:1])

    def _spectrum(self, point: Array) -> tuple[Array, Array]:
        n = len(self.basis)
        heights, directions = np.linalg.eigh(symmetric(point[: n * (n + 1) // 2], n))
        return np.maximum(heights, 0), directions

    def rank(self, point: Array, tolerance: float = 1e-7) -> int:
        heights, _ = self._spectrum(point)
        return max(1, int(np.sum(heights > tolerance * heights[-1])))

    def flattening(self, point: Array) -> Array:
        """A cost that is least where the Gram matrix keeps only its large eigenvalues."""
        (heights, directions), n = self._spectrum(point), len(self.basis)
        weights = directions / (heights + 0.01 * heights[-1] + 1e-300) @ directions.T
        cost = np.pad(weights[triangle(n)] * _doubled(n), (0, len(point) - n * (n + 1) // 2))
        cost[-2] = 1 / (point[-2] + 0.01)
        return cost

    def solution(self, point: Array, rank: int) -> Solution:
        """Turned so that the vectors have many zeros, and scaled so that the first has length 1 if it may."""
        (heights, directions), n = self._spectrum(point), len(self.basis)
        factor = np.linalg.qr((directions * np.sqrt(heights))[:, -rank:].T).R.T
        factor *= np.copysign(1, np.diag(factor))
        lengths = np.linalg.norm(factor, axis=1)
        scale = np.sqrt(point[-2]) if self.is_affine else next(iter(lengths[lengths > lengths.max() / 20]), 1)
        vectors, reals = np.zeros((len(self.units), factor.shape[1])), np.zeros(self.unknowns.reals)
        vectors[self.basis] = factor / scale * self.units[self.basis, None]
        reals[self.values] = point[n * (n + 1) // 2 : -2] * self.units[self.basis].max() / scale**2
        return Solution(vectors, reals)


def _doubled(n: int) -> Array:
    return np.where(np.equal(*triangle(n)), 1.0, 2.0)


def _needed(overlaps: Array, order: Sequence[int]) -> list[int]:
    """The unknowns on which the rows depend, but for one in each direction along which no row changes: the last."""
    kept: list[int] = []
    scale = np.sqrt(np.maximum(np.diag(overlaps), 1e-300))
    rest = overlaps / np.outer(scale, scale) * (np.diag(overlaps) > 1e-20)
    for i in order:
        if rest[i, i] > 1e-11:
            kept.append(i)
            rest = rest - np.outer(rest[i], rest[i]) / rest[i, i]
    return sorted(kept)


@lru_cache(maxsize=256)
def _unit(classes: tuple[Expr, ...]) -> float:
    bounds = Bounds.of(classes)
    return float(approximate(bounds.high or Num(1)) or 1)


@lru_cache(maxsize=256)
def _laws(domain: Expr) -> list[tuple[Array, Array]]:
    """Each law's slack as a matrix over x, gx, y and gy, and factors of f(x), f(y) and 1, by polarisation."""
    found = []
    for law in laws(domain, 1, lambda _, is_law: is_law):

        def slack(ones: Array, law=law) -> float:  # type: ignore[no-untyped-def]
            x, gx, y, gy, fx, fy = (Num(int(t)) for t in ones)
            small, large = law((x, gx, fx), (y, gy, fy)).args
            return float(approximate(large - small) or 0)

        e, constant = np.eye(6), slack(np.zeros(6))
        alone = [slack(row) - constant for row in e]
        Q = np.diag(alone[:4])
        for i, j in combinations(range(4), 2):
            Q[i, j] = Q[j, i] = (slack(e[i] + e[j]) - constant - alone[i] - alone[j]) / 2
        found.append((Q, np.array([*alone[4:], constant])))
    return found
