"""Runs on the line at which a proof is tight. Its sum of squares vanishes there, which gives equations for its weights.

On the line, a fact without values is mostly a product of two linear factors, and so is the sum of a class's inequality
and its reverse: (g − mx)(Lx − g) >= 0. A tight run makes one factor of each vanish. The factors are chosen in floats,
such that the estimated form keeps a null vector, and the run is then computed exactly.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

import numpy as np

from verify.kernel.expansion import common_denominator
from verify.kernel.polynomials import Polynomial
from verify.search.core.attempt import Attempt
from verify.search.estimation.potentials.condition import Condition, independent
from verify.search.estimation.potentials.field import Field, Number, eliminate
from verify.search.estimation.potentials.sparse import Solution
from verify.search.estimation.potentials.table import Key, coefficients
from verify.search.polynomial.conic.solver import Array

Run = dict[int, Number]
"""A number for each vector atom, by its position in the ring."""
_NULL, _MOST_VECTORS, _MOST_NODES, _MOST_PLANES = 2e-5, 7, 4000, 8


class Tight:
    """A plane is a linear form in the atoms of the condition's `coordinates`; the other atoms are taken to be 0."""

    def __init__(self, at: Attempt, condition: Condition, field: Field, solution: Solution) -> None:
        self.at, self.condition, self.field, self.atoms = at, condition, field, condition.coordinates
        support = solution.choice.supports[0]
        self._used = [condition.fact(n) for n in support.own if n < condition.count]
        frames = np.stack([self._normal(u) for u in condition.vectors], axis=2)
        form = frames[:, :, support.span] @ solution.forms[0] @ frames[:, :, support.span].transpose(0, 2, 1)
        for n, weights in zip(support.own, solution.weights[0].T, strict=True):
            if (u := condition.squared(n)) is not None:
                form += weights[:, None, None] * frames[:, :, u, None] * frames[:, None, :, u]
        self.form = form / np.maximum(np.trace(form, axis1=1, axis2=2), 1e-9)[:, None, None]

    def runs(self) -> list[Run]:
        """Independent ones, as many as the form has null vectors if there are so many."""
        nullity = int((np.linalg.eigvalsh(self.form) < _NULL).sum(axis=1).min())
        if not 0 < nullity < len(self.atoms) <= _MOST_VECTORS:
            return []
        factors = self._distinct([p for product in self._products() for p in self._planes(product)])
        planes, found, directions = self._distinct([*factors, *self.condition.vectors]), [], list[Array]()
        for chosen, null in self._lines(planes, factors):
            if len(independent(np.array([*directions, null]).T.round(4))) > len(directions):
                found.append(self._basis(chosen)[0])
                directions.append(null)
            if len(found) == nullity:
                break
        return found

    def _lines(
        self, planes: Sequence[Polynomial], factors: Sequence[Polynomial]
    ) -> Iterator[tuple[list[Polynomial], Array]]:
        """Where the facts leave two dimensions, it is the target that has to vanish."""
        yield from self._descend(planes, 1)
        if (target := self._target()) is not None:
            for chosen, _ in islice(self._descend(factors, 2), _MOST_PLANES):
                for plane in self._planes(self._restricted(target, self._basis(chosen))):
                    yield from self._descend([*chosen, plane], 1)

    def _descend(self, planes: Sequence[Polynomial], dimension: int) -> Iterator[tuple[list[Polynomial], Array]]:
        """Planes that meet in a subspace of that dimension with a null vector; and that vector at the first point."""
        normals = [self._normal(plane) for plane in planes]
        stack = [(list[int](), np.broadcast_to(np.eye(len(self.atoms)), self.form.shape))]
        seen: set[bytes] = set()
        for _ in range(_MOST_NODES):
            if not stack:
                return
            self.at.check_time()
            chosen, space = stack.pop()
            heights, vectors = np.linalg.eigh(space.transpose(0, 2, 1) @ self.form @ space)
            if heights[:, 0].max() > _NULL or (name := ((space[0] @ space[0].T).round(7) + 0.0).tobytes()) in seen:
                continue
            seen.add(name)
            if space.shape[2] == dimension:
                yield [planes[n] for n in chosen], space[0] @ vectors[0][:, 0]
                continue
            for n in reversed(range(chosen[-1] + 1 if chosen else 0, len(planes))):
                if np.abs(inside := normals[n][:, None, :] @ space).max() > 1e-8:
                    stack.append(([*chosen, n], space @ np.linalg.svd(inside)[2][:, 1:].transpose(0, 2, 1)))

    def _normal(self, plane: Polynomial) -> Array:
        """In floats, at each point; as long as the whole vector is in `frames`."""
        column = self.condition.table.column((plane, self.condition.ring.one))
        length = np.sqrt(sum(c**2 for c in column.values())) + 1e-300
        return np.array([column.get((i,), 0 * length) / length for i in self.atoms]).T

    def _distinct(self, planes: Sequence[Polynomial]) -> list[Polynomial]:
        normals = ((self._normal(plane)[0], plane) for plane in planes)
        return list({(np.outer(u, u).round(8) + 0.0).tobytes(): p for u, p in normals if u.any()}.values())

    def _values(self, polynomial: Polynomial) -> dict[Key, Polynomial]:
        """The coefficients of all but the inner products."""
        parts = coefficients(self.condition.ring, polynomial).items()
        return {key: c for key, c in parts if not self.condition.is_product(key)}

    def _products(self) -> Iterator[Polynomial]:
        facts = [(fact, self._values(fact)) for fact in map(self.condition.fact, range(self.condition.count))]
        yield from (fact for fact, values in facts if not values)
        for (p, left), (q, right) in combinations(facts, 2):
            if left and left.keys() == right.keys():
                key = min(left)
                if not self._values(both := right[key] * p - left[key] * q):
                    yield both

    def _planes(self, product: Polynomial) -> Iterator[Polynomial]:
        for factor, _ in product.factor()[1]:
            if all(len(key) == 1 for key in coefficients(self.condition.ring, factor)):
                yield factor

    def _target(self) -> Polynomial | None:
        """With its values as the facts give them where they are tight."""
        terms, one = [self.condition.wanted, *self._used], self.condition.ring.one
        values = list(map(self._values, terms))
        keys = sorted({key for own in values for key in own})
        rows = ({n: self.field.number(own[key], one) for n, own in enumerate(values) if key in own} for key in keys)
        solved, left = eliminate(rows, range(1, len(terms)))
        weights = {0: self.field.one} | {n: value[0] for n, value in solved.items() if 0 in value}
        tops = common_denominator([(w.top, w.bottom) for w in weights.values()])[0]
        return None if left else sum((top * terms[n] for n, top in zip(weights, tops, strict=True)), 0 * one)

    def _row(self, plane: Polynomial) -> Run:
        ring = self.condition.ring
        return {i: self.field.number(c, ring.one) for (i,), c in coefficients(ring, plane).items() if i in self.atoms}

    def _basis(self, planes: Sequence[Polynomial]) -> list[Run]:
        """Of the subspace in which they meet. Each has 1 for its first atom, which the others do not have."""
        solved, _ = eliminate(map(self._row, planes), self.atoms)
        free = (i for i in self.atoms if i not in solved)
        return [{i: self.field.one} | {a: value[i] for a, value in solved.items() if i in value} for i in free]

    def _restricted(self, product: Polynomial, basis: Sequence[Run]) -> Polynomial:
        ring = self.condition.ring
        images = [0 * ring.one if i in self.condition.all_atoms else x for i, x in enumerate(ring.generators)]
        entries = [(next(iter(run)), a, c) for run in basis for a, c in run.items()]
        tops = common_denominator([(c.top, c.bottom) for _, _, c in entries])[0]
        for (i, a, _), top in zip(entries, tops, strict=True):
            images[a] += top * ring.generators[i]
        return product.compose(*images)

    def at_run(self, vector: Polynomial, run: Run) -> Number:
        return sum((c * run[i] for i, c in self._row(vector).items() if i in run), self.field.zero)
