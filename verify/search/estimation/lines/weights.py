"""Exact weights for a few facts, as rational functions of the parameters, and the squares that are left over.

Monomials outside the semidefinite blocks give linear equations, and so does the row of a diagonal entry that is zero.
Rows that hold no open weight are completed to squares (LDLᵀ). While weights are still open, a further equation is
chosen that leaves the rest feasible at some points: that an entry vanishes, or that a weight lies where a 2 × 2 minor
is greatest, which is where Young's inequality puts it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product
from typing import TypeVar

import numpy as np
from flint import fmpq

from symbolic.language.tree import Expr
from verify.kernel.expansion import common_denominator
from verify.numeric.floats import Array
from verify.search.core.attempt import Attempt
from verify.search.estimation.lines.forms import Forms, Ratio
from verify.search.estimation.lines.program import Block, Column, Row, place
from verify.search.polynomial.conic.solver import minimise

Affine = dict[int, Ratio]
"""The coefficient of each open weight; that of `CONSTANT` stands alone. No coefficient is zero."""
Matrix = dict[Expr, dict[Expr, Affine]]
K = TypeVar("K")
CONSTANT = -1
_FEASIBLE, _MOST_TRIALS = 1e-7, 60


@dataclass(frozen=True)
class Square:
    scope: int
    weight: Ratio
    coordinates: dict[Expr, Ratio]


@dataclass(frozen=True)
class Weights:
    of: dict[Column, Ratio]
    squares: list[Square]

    @property
    def signed(self) -> list[Ratio]:
        """Those that must not be negative."""
        return [*(w for column, w in self.of.items() if column.relation != "eq"), *(s.weight for s in self.squares)]


def _plus(a: dict[K, Ratio], factor: Ratio, b: dict[K, Ratio]) -> dict[K, Ratio]:
    found = dict(a)
    for j, c in b.items():
        found[j] = found[j] + factor * c if j in found else factor * c
    return {j: c for j, c in found.items() if c}


def _is_constant(a: Affine) -> bool:
    return a.keys() <= {CONSTANT}


def _null_vector(rows: Iterable[dict[K, Ratio]], basis: Sequence[K], one: Ratio) -> dict[K, Ratio] | None:
    """By Gauss and Jordan. Its first entry is 1."""
    reduced: dict[K, dict[K, Ratio]] = {}
    for row in rows:
        for pivot in reduced.keys() & row.keys():
            row = _plus(row, -row[pivot], reduced[pivot])
        if row:
            pivot = min(row, key=lambda b: row[b].size)
            row = _plus({}, one / row[pivot], row)
            reduced = {p: _plus(r, -r[pivot], row) if pivot in r else r for p, r in reduced.items()} | {pivot: row}
        if len(reduced) == len(basis):
            return None
    free = next((b for b in basis if b not in reduced), None)
    return None if free is None else {free: one, **{p: -r[free] for p, r in reduced.items() if free in r}}


def rows_of(columns: Sequence[Column], forms: Forms[Ratio]) -> dict[Row, dict[int, Ratio]]:
    rows: dict[Row, dict[int, Ratio]] = {}
    for j, column in enumerate(columns):
        for scope, term in column.parts:
            for monomial, c in forms.of(term).items():
                row = rows.setdefault((scope, monomial), {})
                row[j] = row[j] + c if j in row else c
    return rows


class Elimination:
    """`unit` is the column of weight 1. Without `squares` every monomial must cancel."""

    def __init__(
        self, at: Attempt, columns: Sequence[Column], unit: Column, forms: Forms[Ratio], squares: bool
    ) -> None:
        self.at, self.forms, self.one = at, forms, forms.number(fmpq(1))
        self.weights: dict[Column, Affine] = {column: {j: self.one} for j, column in enumerate(columns)}
        self._inner = {j for j, column in enumerate(columns) if all(scope for scope, _ in column.parts)}
        self.equations: list[Affine] = [{columns.index(unit): self.one, CONSTANT: -self.one}]
        self.blocks: dict[Block, Matrix] = {}
        self.squares: list[Square] = []
        self._bases: dict[tuple[Block, Expr], dict[Expr, Ratio]] = {}
        """What a row of a block stands for, where that is no longer its own atom."""
        rows = {row: {j: c for j, c in entries.items() if c} for row, entries in rows_of(columns, forms).items()}
        places = {row: place(row) if squares else None for row in rows}
        for row, position in places.items():
            if position and position[1] is position[2] and rows[row]:
                self.blocks.setdefault(position[0], {})[position[1]] = {}
        for row, position in places.items():
            matrix = self.blocks.get(position[0], {}) if position else {}
            if position and position[1] in matrix and position[2] in matrix:
                _, a, b = position
                matrix[a][b] = matrix[b][a] = _plus({}, forms.number(fmpq(-1, 1 + (a is not b))), rows[row])
            else:
                self.equations.append(rows[row])

    def solve(self, points: Sequence[int]) -> Weights | None:
        """Where there is a choice, the weights are feasible at these points."""
        while self._settle():
            if not any(self.blocks.values()) and all(map(_is_constant, self.weights.values())):
                return Weights({column: w[CONSTANT] for column, w in self.weights.items() if w}, self.squares)
            for _, equation in zip(range(_MOST_TRIALS), self._choices(points[0]), strict=False):
                if all(self._feasible(equation, point) is not None for point in points):
                    self.equations.append(equation)
                    break
            else:
                return None
        return None

    def _settle(self) -> bool:
        """Draw all the consequences that need no choice. False if the equations have no solution."""
        while True:
            self.at.check_time()
            if equations := sorted(filter(None, self.equations), key=len):
                first, *self.equations = equations
                if _is_constant(first):
                    return False
                parts = self._for_each_index(first)
                self.equations += parts if len(parts) > 1 else []
                if len(parts) == 1:
                    self._eliminate(first)
            elif not any(self._reduce(block, matrix) for block, matrix in self.blocks.items()):
                return True

    def _for_each_index(self, equation: Affine) -> list[Affine]:
        """Only weights inside a sum may depend on its index. An equation in the others holds for each index, and so
        for each monomial in the parameters that vary with it."""
        parameters = self.forms.parameters
        varying = [n for n, atom in enumerate(parameters.ring.atoms) if parameters.varies(atom)]
        if parameters.copies == 1 or not self._inner.isdisjoint(equation):
            return [equation]
        parts: dict[tuple[int, ...], dict[int, dict[tuple[int, ...], fmpq]]] = {}
        for j, top in zip(equation, common_denominator([(c.top, c.bottom) for c in equation.values()])[0], strict=True):
            for powers, number in top.terms():
                rest = tuple(0 if n in varying else int(power) for n, power in enumerate(powers))
                parts.setdefault(tuple(int(powers[n]) for n in varying), {}).setdefault(j, {})[rest] = number
        ring = parameters.ring
        return [
            {
                j: c
                for j, terms in part.items()
                if (c := self.forms.coefficient(ring.expression(ring.context.from_dict(terms))))
            }
            for part in parts.values()
        ]

    def _eliminate(self, equation: Affine) -> None:
        j = min((j for j in equation if j != CONSTANT), key=lambda j: (j not in self._inner, equation[j].size))
        value = _plus({}, -self.one / equation[j], {i: c for i, c in equation.items() if i != j})

        def put(a: Affine) -> Affine:
            return _plus({i: c for i, c in a.items() if i != j}, a[j], value) if j in a else a

        self.equations = [put(a) for a in self.equations]
        self.weights = {column: put(a) for column, a in self.weights.items()}
        for matrix in self.blocks.values():
            for a, b in combinations_with_replacement(matrix, 2):
                matrix[a][b] = matrix[b][a] = put(matrix[a].get(b, {}))

    def _reduce(self, block: Block, matrix: Matrix) -> bool:
        """Take one row out of the block, if one can be."""
        null = [a for a, row in matrix.items() if not row.get(a)]
        ready = null or [a for a, row in matrix.items() if all(map(_is_constant, row.values()))]
        if not ready:
            return self._turn(block, matrix)
        pivot = null[0] if null else min(ready, key=lambda a: matrix[a][a][CONSTANT].size)
        row = {b: entry for b, entry in matrix.pop(pivot).items() if entry}
        for other in matrix.values():
            other.pop(pivot, None)
        if null:
            self.equations += row.values()
            return True
        weight = row[pivot][CONSTANT]
        coordinates = {b: entry[CONSTANT] / weight for b, entry in row.items()}
        base: dict[Expr, Ratio] = {}
        for b, c in coordinates.items():
            base = _plus(base, c, self._bases.get((block, b), {b: self.one}))
        self.squares.append(Square(block[0], weight, base))
        for a, b in combinations_with_replacement([b for b in row if b is not pivot], 2):
            matrix[a][b] = matrix[b][a] = _plus(matrix[a].get(b, {}), -coordinates[a], row[b])
        return True

    def _turn(self, block: Block, matrix: Matrix) -> bool:
        """Change the basis so that a direction v, on which no open weight acts, has a row of its own."""
        opened = {j for row in matrix.values() for entry in row.values() for j in entry} - {CONSTANT}
        acts = ({b: entry[j] for b, entry in row.items() if j in entry} for row in matrix.values() for j in opened)
        if (v := _null_vector(acts, list(matrix), self.one)) is None:
            return False
        pivot, image = next(iter(v)), {a: Affine() for a in matrix}
        for a, (b, c) in product(matrix, v.items()):
            image[a] = _plus(image[a], c, matrix[a].get(b, {}))
        corner: Affine = {}
        for a, c in v.items():
            corner = _plus(corner, c, image[a])
        if not all(map(_is_constant, image.values())):
            return False
        for a in matrix:
            matrix[a][pivot] = matrix[pivot][a] = corner if a is pivot else image[a]
        for a in v.keys() - {pivot}:
            own, other = (self._bases.get((block, x), {x: self.one}) for x in (a, pivot))
            self._bases[block, a] = _plus(own, -v[a], other)
        return True

    def _choices(self, point: int) -> Iterator[Affine]:
        seen: set[bytes] = set()
        for equation in self._equations(point):
            if not _is_constant(equation):
                order = sorted(equation, reverse=True)
                shape = np.array([equation[j].values[point] / equation[order[0]].values[point] for j in order])
                if (name := bytes(str((order, shape.round(7))), "ascii")) not in seen:
                    seen.add(name)
                    yield equation

    def _equations(self, point: int) -> Iterator[Affine]:
        yield from (w for column, w in self.weights.items() if column.relation != "eq")
        matrices = sorted(self.blocks.values(), key=len)
        yield from (matrix[a][a] for matrix in matrices for a in matrix)
        pairs = [(m[a][a], m[b][b], m[a][b]) for m in matrices for a, b in combinations(m, 2) if m[a].get(b)]
        yield from (between for _, _, between in pairs)
        for first, second, between in pairs:
            for j in sorted({*first, *second, *between} - {CONSTANT}):
                slope: Affine = {}
                for entry, other, scale in ((first, second, 1), (second, first, 1), (between, between, -2)):
                    slope = _plus(slope, entry[j] * self.forms.number(fmpq(scale)), other) if j in entry else slope
                yield slope
        for j, value in (self._feasible({}, point) or {}).items():
            near = Fraction(value).limit_denominator(12)
            yield _plus({j: self.one}, self.forms.number(-fmpq(near.numerator, near.denominator)), {CONSTANT: self.one})

    def _feasible(self, equation: Affine, point: int) -> dict[int, float] | None:
        """Values of the open weights that meet the equation, and at which all has its sign."""
        self.at.check_time()
        order = sorted({j for w in self.weights.values() for j in w} | {CONSTANT})

        def row(a: Affine, margin: bool = False) -> Array:
            return np.nan_to_num([*(a[j].values[point] if j in a else 0 for j in order), margin])

        signed = [w for column, w in self.weights.items() if column.relation != "eq" and not _is_constant(w)]
        entries, sizes = [row({}, True), *(row(w, True) for w in signed)], [1] * (len(signed) + 1)
        for matrix in filter(None, self.blocks.values()):
            basis = list(matrix)
            entries += (row(matrix[a].get(b, {}), a is b) for n, b in enumerate(basis) for a in basis[: n + 1])
            sizes.append(len(basis))
        equations, targets = np.array([row({CONSTANT: self.one}), row(equation)]), np.array([1.0, 0.0])
        found = minimise(row({}, True), equations, targets, np.array(entries), sizes, self.at.search.seconds_left)
        if found is None or found.point[-1] > _FEASIBLE * max(1, np.abs(np.array(entries)[:, 0]).max()):
            return None
        return {j: float(value) for j, value in zip(order[1:], found.point[1:], strict=False)}
