"""An identity that is sought:  target + Σ c·shared + Σ λ·facts + squares = 0,  with λ >= 0.

The c are the unknown coefficients of a potential, if there is one. The squares are those of the *natural* vectors:
what the terms themselves take norms and inner products of, and what completes a square in one of the facts. The
second kind turns an interpolation inequality into the textbook's weaker ones, such as the descent lemma. Most proofs
need no other square, and are then a linear program. The rest add a semidefinite form in a few natural vectors.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import qr

from symbolic.language.build import total
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import Expr
from verify.kernel.expansion import Expansion, reachable
from verify.kernel.goal import require
from verify.kernel.polynomials import Polynomial, Quotient
from verify.search.estimation.potentials.field import Field, Number
from verify.search.estimation.potentials.points import Points
from verify.search.estimation.potentials.table import Key, Table, coefficients
from verify.search.polynomial.conic.solver import Array
from verify.search.terms.rational import factored

MAX_DIMENSION = 14
Unknown = tuple[str, int] | tuple[str, int, int]
"""("target", 0), ("shared", a), ("own", n) for the weight of a column, or ("form", a, b) for an entry of the form."""
TARGET: Unknown = ("target", 0)


@dataclass(frozen=True, slots=True)
class Support:
    """The own columns that have a weight, and the natural vectors of the semidefinite form."""

    own: tuple[int, ...]
    span: tuple[int, ...]


def natural_vectors(terms: Sequence[Expr]) -> list[Expr]:
    products = (node for node in reachable(terms) if node.op in ("dot", "norm") and node.args[0].sort == VECTOR)
    return list(dict.fromkeys(u for node in products for u in node.args))


def independent(columns: Array) -> list[int]:
    """The columns that are no combination of those before them."""
    chosen: list[int] = []
    left = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    for n in range(left.shape[1]):
        if (length := np.linalg.norm(left[:, n])) > 1e-7:
            chosen.append(n)
            left = left - np.outer(left[:, n], left[:, n] @ left) / length**2
    return chosen


class Condition:
    """The own columns are the facts, then the number 1, then the square of each of the `vectors`.

    In floats, `target`, `shared` and `own` are indexed by point, key and column; `frames` by point, atom and vector.
    """

    def __init__(
        self,
        ring: Expansion,
        points: Points,
        target: Expr | None,
        shared: Sequence[Expr],
        facts: Sequence[Expr],
        further: Sequence[Expr] = (),
    ) -> None:
        self.ring, self.table, self.count = ring, Table(ring, points), len(facts)
        terms = [*([] if target is None else [target]), *shared]
        self._target = [] if target is None else [ring.form(target)]
        self._shared, self._facts = [ring.form(t) for t in shared], [*map(ring.form, facts), (ring.one, ring.one)]
        natural = [ring.quotient(u)[0] for u in (*natural_vectors([*terms, *facts]), *further)]
        self.all_atoms = [i for i, atom in enumerate(ring.atoms) if atom.sort == VECTOR]
        columns = [[self.table.column(q) for q in group] for group in (self._target, self._shared, self._facts)]
        self._collect_vectors([*natural, *self._completions(columns[2])])
        self.basis = tuple(independent(self.frames[0]))
        require(len(self.basis) <= MAX_DIMENSION, "there are too many vectors")
        # All terms depend on the natural vectors alone, so nothing is lost by setting the other atoms to zero.
        self._rows = sorted(qr(self.frames[0].T, mode="r", pivoting=True)[1][: len(self.basis)]) if self.basis else []
        self.coordinates = [self.all_atoms[i] for i in self._rows]
        products = combinations_with_replacement(self.coordinates, 2)
        others = {key for group in columns for column in group for key in column if not self.is_product(key)}
        self.keys: list[Key] = [*products, *sorted(others)]
        self.target, self.shared, facts_array = map(self._array, columns)
        everything = range(len(self.vectors))
        self.own = np.concatenate([facts_array, self.products(everything, everything)], axis=2)
        require(all(np.isfinite(a).all() for a in (self.target, self.own)), "a coefficient has no value")

    def fact(self, n: int) -> Polynomial:
        """Without its denominator."""
        return self._facts[n][0]

    @property
    def wanted(self) -> Polynomial:
        """The target, likewise."""
        return self._target[0][0]

    def is_product(self, key: Key) -> bool:
        return len(key) == 2 and all(self.ring.atoms[i].sort == VECTOR for i in key)

    def _completions(self, columns: Sequence[dict[Key, Array]]) -> Iterator[Polynomial]:
        for (top, _), column in zip(self._facts, columns, strict=True):
            yield from (top.derivative(i) for i in self.all_atoms if (i, i) in column and column[i, i][0] < 0)

    def _collect_vectors(self, candidates: Sequence[Polynomial]) -> None:
        self.vectors: list[Polynomial] = []
        seen, frames, nothing = set(), [], np.zeros(self.table.points.count)
        for vector in {str(u): u for u in candidates if not u.is_zero()}.values():
            column = self.table.column((vector, self.ring.one))
            if all(len(key) == 1 for key in column):
                frame = np.array([column.get((i,), nothing) for i in self.all_atoms]).T
                frame /= np.maximum(np.linalg.norm(frame, axis=1, keepdims=True), 1e-300)
                direction = (np.round(np.outer(frame[0], frame[0]), 8) + 0.0).tobytes()
                if direction not in seen and frame[0].any():
                    seen.add(direction)
                    self.vectors.append(vector)
                    frames.append(frame)
        self.frames = np.stack(frames, axis=2) if frames else np.zeros((len(nothing), len(self.all_atoms), 0))

    def _array(self, columns: Sequence[dict[Key, Array]]) -> Array:
        array = np.zeros((self.table.points.count, len(self.keys), len(columns)))
        place = {key: n for n, key in enumerate(self.keys)}
        for n, column in enumerate(columns):
            for key, c in column.items():
                if key in place:
                    array[:, place[key], n] = c
        return array

    def products(self, left: Iterable[int], right: Iterable[int]) -> Array:
        """A column for the inner product of each pair of natural vectors."""
        i, j = (np.array(self._rows, dtype=int)[side] for side in np.triu_indices(len(self._rows)))
        u, v = self.frames[:, :, list(left)], self.frames[:, :, list(right)]
        entries = (u[:, i] * v[:, j] + u[:, j] * v[:, i]) / (1 + (i == j))[:, None]
        return np.pad(entries, ((0, 0), (0, len(self.keys) - len(i)), (0, 0)))

    def squared(self, column: int) -> int | None:
        """The natural vector whose square is that own column."""
        return column - self.count - 1 if column > self.count else None

    def primitive(self, n: int) -> Polynomial:
        """A natural vector, without the factor that its coefficients share."""
        return self.vectors[n] / reduce(Polynomial.gcd, coefficients(self.ring, self.vectors[n]).values())

    def expression(self, vector: Polynomial) -> Expr:
        parts = sorted(coefficients(self.ring, vector).items(), key=lambda part: part[1].leading_coefficient() < 0)
        scaled = ((factored(self.ring, c), self.ring.atoms[i]) for (i,), c in parts)
        return total(-(-c * atom) if c.op == "neg" or (c.rational or 0) < 0 else c * atom for c, atom in scaled)

    def equations(self, field: Field, shared: Sequence[int], support: Support) -> list[dict[Unknown, Number]]:
        """One for each key, exactly."""
        columns: dict[Unknown, Quotient] = {("shared", a): self._shared[a] for a in shared}
        columns.update((TARGET, target) for target in self._target)
        for n in support.own:
            u = self.squared(n)
            columns["own", n] = self._facts[n] if u is None else (self.primitive(u) ** 2, self.ring.one)
        for a, b in combinations_with_replacement(sorted(support.span), 2):
            columns["form", a, b] = (1 + (a != b)) * self.primitive(a) * self.primitive(b), self.ring.one
        rows: defaultdict[Key, dict[Unknown, Number]] = defaultdict(dict)
        for unknown, (top, bottom) in columns.items():
            for key, c in coefficients(self.ring, top).items():
                rows[key][unknown] = field.number(c, bottom)
        return [rows[key] for key in self.keys]
