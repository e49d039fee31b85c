"""Samples at which a claim fails, from the primal side of a performance estimate at fixed values of the parameters.

The unknowns are the Gram matrix of the vectors, and the real values. The program maximises the margin by which the
claim fails, and leaves a share of it as room in every other inequality, so that the samples can be rounded. A weighted
trace then drives the rank down (Fazel, Hindi and Boyd, Log-det heuristic for matrix rank minimization, ACC 2003).
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations

import numpy as np
from flint import fmpq

from symbolic.language.sorts import SET
from symbolic.language.tree import Expr, Num
from verify.kernel.members.conditions import laws
from verify.search.core.attempt import Search
from verify.search.polynomial.conic.semidefinite import Subspace, simplest
from verify.search.polynomial.conic.solver import Array, minimise, symmetric, triangle
from verify.search.refute.members.failures import Condition
from verify.search.refute.members.shapes import Bounds
from verify.search.refute.members.unknowns import Form, Sample, Unknowns, Vector, combined, frozen, product
from verify.search.terms.constants import approximate

ROOM, VISIBLE, ROUNDS = 0.3, 1e-7, 4
_NORMALS = np.array([[0, 0, 0, -0.5], [0, 0, 0, 0], [0, 0, 0, 0.5], [-0.5, 0, 0.5, 0]]), np.zeros(3)
"""⟨gy, y − x⟩, as `_law` gives a law."""


@dataclass(frozen=True, slots=True)
class Solution:
    """A row of coordinates for each vector unknown, and a number for each real one."""

    vectors: Array
    reals: Array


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

    def _forms(self, condition: Condition) -> Iterator[Form]:
        if condition.diameter is None:
            yield condition.form
            return
        for p, q in combinations(self.samples.get(condition.diameter, ()), 2):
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

    def factors(self, solution: Solution, target: Vector, parts: Sequence[Vector]) -> list[fmpq]:
        """Short numbers with which the parts add up to the target, as nearly as they can."""
        goal, *columns = (self._dense(self.reduced(v), len(self.units)) @ solution.vectors for v in (target, *parts))
        return [simplest(t, 0.003 * abs(t) + 1e-9) for t in np.linalg.lstsq(np.array(columns).T, goal)[0].tolist()]

    def solutions(self, search: Search) -> Iterator[Solution]:
        """In as few dimensions as can be found, and then in more."""
        n, units = len(self.basis), self.units[self.basis]
        size, doubled = n * (n + 1) // 2, 2 - np.equal(*triangle(n))
        gram = (self.gram[:, self.basis][:, :, self.basis] * np.outer(units, units))[
            (slice(None), *triangle(n))
        ] * doubled
        rows = np.hstack([gram, self.linear[:, self.values] * units.max(), self.linear[:, -1:]])
        rows /= np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-300)
        width, exact, is_affine = rows.shape[1], self.kinds == "eq", bool(rows[:, -1].any())
        identity = np.eye(width + 1)
        rows = np.column_stack([rows, np.where(self.kinds == "lt", -1, np.where(exact, 0, -ROOM))])
        trace = np.pad(2 - doubled, (0, width + 1 - size)) + identity[width - 1]
        bounds = [identity[width - 1] - identity[width] * is_affine]
        bounds += [20 * trace + sign * identity[j] for j in range(size, width - 1) for sign in (1, -1)]
        entries = np.vstack([identity[:size], rows[~exact], *bounds])
        sizes, equations = [n] + [1] * (len(entries) - size), np.vstack([trace, rows[exact]])
        targets = np.eye(len(equations))[0]
        best = minimise(-identity[width], equations, targets, entries, sizes, search.seconds_left)
        if best is None or best.point[-1] < VISIBLE:
            return
        points = [best.point]
        equations, targets = np.vstack([equations, identity[width]]), np.append(targets, best.point[-1] / 4)
        for _ in range(ROUNDS):
            heights, directions = np.linalg.eigh(symmetric(points[-1][:size], n))
            if _rank(heights) == 1 or search.seconds_left <= 0:
                break
            weights = directions / (np.maximum(heights, 0) + 0.01 * heights[-1]) @ directions.T
            cost = np.pad(weights[triangle(n)] * doubled, (0, width + 1 - size)) + identity[width - 1] / (
                points[-1][-2] + 0.01
            )
            if (found := minimise(cost, equations, targets, entries, sizes, search.seconds_left)) is None:
                break
            points.append(found.point)
        for each in {id(each): each for each in (points[-1], points[0])}.values():
            yield self._solution(each, is_affine)

    def _solution(self, unknowns: Array, is_affine: bool) -> Solution:
        """Turned so that the vectors have many zeros, and scaled so that the first has length 1 if it may."""
        n = len(self.basis)
        heights, directions = np.linalg.eigh(symmetric(unknowns[: n * (n + 1) // 2], n))
        factor = np.linalg.qr((directions * np.sqrt(np.maximum(heights, 0)))[:, -_rank(heights) :].T).R.T
        factor *= np.copysign(1, np.diag(factor))
        first = next((length for length in np.linalg.norm(factor, axis=1) if length > 0.05), 1)
        scale = np.sqrt(unknowns[-2]) if is_affine else first
        vectors, reals = np.zeros((len(self.units), factor.shape[1])), np.zeros(self.unknowns.reals)
        vectors[self.basis] = factor / scale * self.units[self.basis, None]
        reals[self.values] = unknowns[n * (n + 1) // 2 : -2] * self.units[self.basis].max() / scale**2
        return Solution(vectors, reals)


def _rank(heights: Array) -> int:
    return max(1, int(np.sum(heights > 1e-7 * heights[-1])))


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
