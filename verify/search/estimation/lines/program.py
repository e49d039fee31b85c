"""Which facts a line needs, found in floats at one value of the parameters.

The weighted slacks of the facts and of the denied conclusion must add up to zero, monomial by monomial: a linear
program. With a semidefinite remainder, in the vectors and in the unknown numbers, it is a semidefinite one. The least
total weight tends to use few facts, and any that can be spared is then dropped.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix, identity, vstack

from symbolic.language.tree import ONE, Expr
from verify.numeric.floats import Array
from verify.search.core.attempt import Attempt
from verify.search.estimation.facts import Fact
from verify.search.estimation.lines.forms import Forms, Monomial
from verify.search.estimation.terms import is_measure
from verify.search.polynomial.conic.solver import minimise, triangle

Row = tuple[int, Monomial]
"""A monomial in a scope. Scope 0 is the line itself; each other one is the typical term of a sum."""
Block = tuple[int, bool]
"""A scope, and whether the block is of its vectors or of its numbers."""
Mask = NDArray[np.bool_]
MOST_ENTRIES, MOST_VECTORS = 2_000_000, 18
_MOST_DENSE = 150
_ZERO, _FEASIBLE, _PENALTY = 1e-10, 2e-7, 1e5


@dataclass(frozen=True, eq=False)
class Column:
    """A term that is positive ("lt"), not negative ("le") or zero ("eq"), by its `parts` in each scope.

    It is the product of the slacks of its `facts`; or the square of `square`; or, with neither, an identity.
    """

    parts: tuple[tuple[int, Expr], ...]
    relation: str
    facts: tuple[Fact, ...] = ()
    square: Expr | None = None
    cost: float = 1


def place(row: Row) -> tuple[Block, Expr, Expr] | None:
    """Where a monomial lies in a block, as the product of two members of its basis."""
    scope, monomial = row
    if not any(x.op == "dot" and is_measure(x) for x in monomial):
        a, b, *_ = (*monomial, ONE, ONE)
        return ((scope, False), a, b) if len(monomial) <= 2 else None
    return ((scope, True), *monomial[0].args) if len(monomial) == 1 else None  # type: ignore[return-value]


class Program:
    """Where parameters vary from term to term, each inner scope is there at several indices. Its own columns then have
    a weight at each, while a column across scopes has one for all."""

    def __init__(self, at: Attempt, columns: Sequence[Column], forms: Forms[Array]) -> None:
        copies, period = range(forms.parameters.copies), forms.parameters.count
        self.at, self.columns, origins = at, list[Column](), list[int]()
        positions: dict[Row, int] = {}
        places, entries = [], []
        for origin, column in enumerate(columns):
            is_inner = all(scope for scope, _ in column.parts)
            for own in [[copy] for copy in copies] if is_inner else [list(copies)]:
                for scope, term, copy in ((*part, copy) for part in column.parts for copy in (own if part[0] else [0])):
                    for monomial, c in forms.of(term).items():
                        row = scope * len(copies) + copy, monomial
                        places.append((positions.setdefault(row, len(positions)), len(origins)))
                        entries.append(c[copy * period : (copy + 1) * period])
                origins.append(origin)
                self.columns.append(column)
            at.check_time()
        self.rows, self._places, self._entries = list(positions), np.array(places).T, np.array(entries)
        self._origins, self._free = np.array(origins), np.array([column.relation == "eq" for column in self.columns])
        self._positions = [place(row) for row in self.rows]

    def matrix(self, point: int) -> Array:
        """With each column's largest entry of size 1."""
        found = np.zeros((len(self.rows), len(self.columns)))
        np.add.at(found, tuple(self._places), np.nan_to_num(self._entries[:, point], nan=0, posinf=0, neginf=0))
        found[np.abs(found) < _ZERO * np.maximum(1e-2, np.abs(found).max(axis=0))] = 0
        scaled: Array = found / np.maximum(np.abs(found).max(axis=0), _ZERO)
        return scaled

    def support(self, point: int, units: Mask, costs: Array, *, squares: bool) -> tuple[list[int], int] | None:
        """Few columns that suffice, and one of the `units` among them. A column of infinite cost is left out."""
        matrix, units, costs = self.matrix(point), units[self._origins], costs[self._origins]
        if (weights := self._solve(matrix, np.isfinite(costs), units, costs, squares)) is None:
            return None
        unit = int(np.argmax(weights * units))
        units, sizes = np.arange(len(units)) == unit, np.abs(weights) / np.abs(weights).max()
        kept = sizes > 1e-7
        if squares:
            if (fewer := (sizes > 1e-3) | units).sum() < kept.sum() and self._solves(matrix, fewer, units, costs):
                kept = fewer
            order = sorted(np.flatnonzero(kept & ~units), key=lambda j: (-costs[j].round(), sizes[j]))
            for origin in dict.fromkeys(self._origins[order]):
                fewer = kept & (self._origins != origin)
                kept = fewer if self._solves(matrix, fewer, units, costs) else kept
        return [int(j) for j in np.unique(self._origins[kept | units])], int(self._origins[unit])

    def _solves(self, matrix: Array, allowed: Mask, units: Mask, costs: Array) -> bool:
        return self._solve(matrix, allowed, units, 1e-3 * costs, True) is not None

    def _blocks(self, lowered: Mask) -> dict[Block, list[Expr]]:
        """The members whose square some column can leave over. The other rows of a semidefinite remainder are 0."""
        blocks: defaultdict[Block, list[Expr]] = defaultdict(list)
        for i in np.flatnonzero(lowered):
            if (position := self._positions[i]) and position[1] is position[2]:
                blocks[position[0]].append(position[1])
        return blocks

    def _pruned(self, matrix: Array, allowed: Mask, squares: bool) -> tuple[Mask, Mask, Mapping[Block, list[Expr]]]:
        """Without the columns that hold a monomial which no other can cancel; and the rows that must vanish."""
        touched, free = matrix != 0, self._free
        raising, lowering = (matrix > 0) | (touched & free), (matrix < 0) | (touched & free)
        allowed = allowed.copy()
        while True:
            up, down = (side[:, allowed].sum(axis=1)[:, None] for side in (raising, lowering))
            blocks = self._blocks(down[:, 0] > 0) if squares else {}
            members = {block: set(basis) for block, basis in blocks.items()}
            exact = np.array([not (p and {p[1], p[2]} <= members.get(p[0], set())) for p in self._positions])
            alone = np.where(free, np.maximum(up, down) <= 1, np.where(raising, down == 0, up == 0))
            useless = allowed & (touched & alone)[exact].any(axis=0)
            if not useless.any():
                return allowed, exact, blocks
            allowed &= ~useless

    def _solve(self, matrix: Array, allowed: Mask, units: Mask, costs: Array, squares: bool) -> Array | None:
        self.at.check_time()
        allowed, exact, blocks = self._pruned(matrix, allowed, squares)
        if not (allowed & units).any() or any(len(basis) > MOST_VECTORS for basis in blocks.values()):
            return None
        # Each equation counts with both signs, so that its weight has a cost too. The last unknown is a margin.
        chosen = np.concatenate([np.flatnonzero(allowed), np.flatnonzero(allowed & self._free)])
        signs, n = np.where(np.arange(len(chosen)) < allowed.sum(), 1.0, -1.0), len(chosen)
        columns = np.hstack([matrix[:, chosen] * signs, np.zeros((len(matrix), 1))])
        equations = np.vstack([columns[exact & columns.any(axis=1)], np.append(units[chosen], 0)])
        if len(equations) * n > MOST_ENTRIES:
            return None
        cones = [self._remainder(block, basis, columns) for block, basis in blocks.items()]
        entries = (
            np.vstack([np.eye(n + 1), *cones])
            if n < _MOST_DENSE
            else vstack([identity(n + 1), *map(csc_matrix, cones)], "csc")
        )
        sizes = [1] * (n + 1) + [len(basis) for basis in blocks.values()]
        targets = np.arange(len(equations)) == len(equations) - 1.0
        cost = np.append(costs[chosen], _PENALTY) / _PENALTY**0.5
        found = minimise(cost, equations, targets * 1.0, entries, sizes, self.at.search.seconds_left)
        if found is None or found.point[-1] > _FEASIBLE or np.abs(equations @ found.point - targets).max() > 1e-6:
            return None
        weights = np.zeros(len(self.columns))
        np.add.at(weights, chosen, signs * found.point[:-1])
        return weights

    def _remainder(self, block: Block, basis: Sequence[Expr], columns: Array) -> Array:
        """The triangle of what the columns leave over in a block, plus the margin on its diagonal."""
        index = {x: i for i, x in enumerate(basis)}
        rows, others = triangle(len(basis))
        found = np.zeros((len(rows), columns.shape[1]))
        for position, row in zip(self._positions, columns, strict=True):
            if position and position[0] == block and position[1] in index and position[2] in index:
                i, j = sorted((index[position[1]], index[position[2]]))
                found[j * (j + 1) // 2 + i] = -row / (1 + (i != j))
        found[rows == others, -1] = 1
        return found
