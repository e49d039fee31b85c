"""Exact rational points of a cone given by linear equations and semidefinite blocks, by facial reduction.

The certificate of a tight bound lies on the boundary of the cone, where rounding fails. So maximise the least
eigenvalue t of the blocks, their traces having a fixed sum. If t > 0, round. If t = 0, every solution vanishes on the
range of the dual matrix: recognise that range as a rational subspace, add it to the equations, and start again.

References: Borwein and Wolkowicz, Regularizing the abstract convex program, J. Math. Anal. Appl. 83 (1981);
Peyrl and Parrilo, Computing sum of squares decompositions with rational coefficients, Theor. Comput. Sci. 409 (2008).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import lcm, log2
from typing import Generic, TypeVar

import numpy as np
from flint import fmpq, fmpq_mat
from scipy.linalg import qr

from verify.kernel.goal import require
from verify.kernel.rules.vectors import is_semidefinite
from verify.search.core.attempt import Attempt
from verify.search.polynomial.conic.solver import Array, Optimum, matrices, minimise, triangle
from verify.search.polynomial.conic.towers import Radical
from verify.search.terms.constants import fraction_near

Linear = dict[int, fmpq]
"""A coefficient for each of some unknowns."""
Block = list[list[int]]
"""A symmetric matrix of unknowns."""

Scalar = TypeVar("Scalar", fmpq, Radical)

MAX_UNKNOWNS = 4000
_ROUNDS, _NO_ACCIDENT = 14, 2e-3
_PRICE, _ROOM = 1e-4, 2e-6
_NIL, _UNIT = fmpq(0), fmpq(1)


class Subspace(Generic[Scalar]):
    """The solutions of homogeneous equations: each unknown in `solved` is a combination of those that are not."""

    def __init__(self) -> None:
        self.solved: dict[int, dict[int, Scalar]] = {}
        self._users: defaultdict[int, set[int]] = defaultdict(set)

    def of(self, unknown: int) -> Mapping[int, Scalar | fmpq]:
        return self.solved.get(unknown, {unknown: _UNIT})

    def impose(self, equation: Mapping[int, Scalar]) -> None:
        row: dict[int, Scalar] = {}
        for unknown, c in equation.items():
            _add(row, c, self.of(unknown))
        if not row:
            return
        last = max(row)  # an unknown on which few others depend causes little fill; a tiny pivot would spoil the floats
        pivot = last
        if last not in equation or self._users[last]:
            least = max(map(abs, row.values())) / 16
            pivot = min((j for j, c in row.items() if abs(c) >= least), key=lambda j: (len(self._users[j]), -j))
        scale = -1 / row.pop(pivot)
        row = {j: c * scale for j, c in row.items()}
        users = {user for user in self._users.pop(pivot, ()) if pivot in self.solved[user]}
        for user in users:
            _add(self.solved[user], self.solved[user].pop(pivot), row)
        self.solved[pivot] = row
        for j in row:
            self._users[j].update(users, (pivot,))


def _add(row: dict[int, Scalar], factor: Scalar, other: Mapping[int, Scalar | fmpq]) -> None:
    for j, c in other.items():
        if value := factor * c + row.get(j, _NIL):
            row[j] = value
        else:
            row.pop(j, None)


class Cone:
    """Unknowns are numbered as they are made. The entries of larger blocks should be made last."""

    def __init__(self) -> None:
        self.count = 0
        self.blocks: list[Block] = []
        self.equations: list[Linear] = []
        self.kernels: dict[int, dict[int, Linear]] = {}  # by the block's first unknown: what it is known to annihilate

    def free(self) -> int:
        self.count += 1
        return self.count - 1

    def block(self, n: int) -> Block:
        upper = {(i, j): self.free() for j in range(n) for i in range(j + 1)}
        self.blocks.append([[upper[min(i, j), max(i, j)] for j in range(n)] for i in range(n)])
        return self.blocks[-1]

    def nonnegative(self) -> int:
        return self.block(1)[0][0]

    def interior_point(
        self, wanted: Sequence[int], at: Attempt, exact: bool = True, sparse: bool = False
    ) -> list[fmpq] | None:
        """A point of the relative interior, unless none is found at which one of the `wanted` unknowns is positive.

        If the equations are not `exact` but rounded, only a point well inside the cone itself is of use.
        With `sparse`, a point is preferred at which most blocks of one entry vanish.
        """
        if self.count > MAX_UNKNOWNS:
            return None
        face = Face(self, at)
        if sparse and any(map(face.space.of, wanted)) and max(map(len, face.blocks), default=0) > 1:
            if (estimate := face.lean(wanted)) is None:
                return None
            face.drop_small(estimate)
            point = face.near(estimate, 1e-7) if any(map(face.space.of, wanted)) else None
            if point := point or face.inner_point(wanted, exact):
                return point
            face = Face(self, at)
            face.without_null_rows()
        return face.inner_point(wanted, exact)

    def estimate(self, at: Attempt) -> dict[int, float] | None:
        """The entries of the blocks at a point of the relative interior, in floats."""
        face = Face(self, at)
        optimum = face.centre(entries := face.entries()) if face.blocks else None
        return dict(zip(face.unknowns(), (entries @ optimum.point[:-1]).tolist(), strict=True)) if optimum else None


class Face:
    """Where a block has a known kernel, it is semidefinite if a principal submatrix is; `blocks` holds those."""

    def __init__(self, cone: Cone, at: Attempt) -> None:
        self.count, self.at = cone.count, at
        self.space: Subspace[fmpq] = Subspace()
        self._free: list[int] = []
        self.space.solved.update((unknown, {}) for unknown in _evidently_zero(cone))
        self.blocks = [self._restricted(block, cone.kernels.get(block[0][0], {})) for block in cone.blocks if block]
        for equation in cone.equations:
            self._impose(equation)
        self._drop_zero_rows()

    def _impose(self, equation: Linear) -> None:
        self.at.check_time()
        self.space.impose(equation)

    def unknowns(self) -> list[int]:
        return [block[i][j] for block in self.blocks for j in range(len(block)) for i in range(j + 1)]

    def entries(self) -> Array:
        """The triangles of the blocks, as linear functions of the free unknowns on which they depend."""
        rows = [self.space.of(unknown) for unknown in self.unknowns()]
        self._free = sorted({j for row in rows for j in row})
        column = {j: position for position, j in enumerate(self._free)}
        matrix = np.zeros((len(rows), len(column)))
        for i, row in enumerate(rows):
            matrix[i, [column[j] for j in row]] = [_as_float(c) for c in row.values()]
        return matrix

    def centre(self, entries: Array) -> Optimum | None:
        """The free unknowns that maximise the least eigenvalue, followed by that eigenvalue; None if it is negative."""
        sizes = [len(block) for block in self.blocks]
        diagonal = np.concatenate([np.equal(*triangle(n)) for n in sizes]) * 1.0
        cost, trace = np.append(np.zeros(entries.shape[1]), -1), np.append(diagonal @ entries, 0)[None, :]
        shifted = np.column_stack([entries, -diagonal])
        optimum = minimise(cost, trace, np.array([sum(sizes)]), shifted, sizes, self.at.search.seconds_left)
        return optimum if optimum and optimum.point[-1] > -1e-5 else None

    def inner_point(self, wanted: Sequence[int], exact: bool) -> list[fmpq] | None:
        for _ in range(_ROUNDS):
            self.at.check_time()
            if not any(map(self.space.of, wanted)):
                return None
            entries = self.entries()
            if (optimum := self.centre(entries)) is None:
                return None
            found, sizes = entries @ optimum.point[:-1], [len(block) for block in self.blocks]
            if optimum.point[-1] > (1e-9 if exact else 1e-7) and (point := self.rounded(entries, optimum.point[:-1])):
                return point
            estimate = dict(zip(self.unknowns(), found, strict=True))
            if not exact or not self.reduce(matrices(found, sizes), matrices(optimum.duals * sum(sizes), sizes)):
                return None
            if any(map(self.space.of, wanted)) and (point := self.near(estimate)):
                return point
        return None

    def lean(self, wanted: Sequence[int]) -> dict[int, float] | None:
        """The entries where the `wanted` unknowns add up to 1, and the blocks of one entry have a small sum.

        The larger blocks keep a little margin, or fall short of it at a high price. None if they fall far short.
        """
        entries = self.without_null_rows()
        unknowns, sizes = self.unknowns(), [len(block) for block in self.blocks]
        diagonal = np.concatenate([np.equal(*triangle(n)) * (n > 1) for n in sizes]) * 1.0
        alone = np.concatenate([np.full(n * (n + 1) // 2, n == 1) for n in sizes])
        prices = _PRICE * alone * (1 + 0.2 * np.sin(np.arange(len(alone))) ** 2)
        scale = np.isin(unknowns, wanted) @ entries
        shifted = np.block([[entries - _ROOM * np.outer(diagonal, scale), diagonal[:, None]], [0 * scale, 1]])
        cost, seconds = np.append(prices @ entries, 100), self.at.search.seconds_left
        optimum = minimise(cost, np.append(scale, 0)[None, :], np.ones(1), shifted, [*sizes, 1], seconds)
        if optimum is None or optimum.point[-1] > _ROOM + 1e-3:
            return None
        return dict(zip(unknowns, (entries @ optimum.point[:-1]).tolist(), strict=True))

    def drop_small(self, estimate: Mapping[int, float]) -> None:
        """Pass to the face on which the blocks of one entry vanish that are small in the estimate."""
        for unknown in [block[0][0] for block in self.blocks if len(block) == 1]:
            if estimate[unknown] < _ROOM:
                self._impose({unknown: _UNIT})
        self._drop_zero_rows()
        self.without_null_rows()

    def without_null_rows(self) -> Array:
        """The `entries`, once each block has lost a row for each vector that it annihilates all over the face."""
        entries, unknowns = self.entries(), self.unknowns()
        draws = (entries @ np.random.default_rng(0).normal(size=(entries.shape[1], 3))).T
        large = [n for n, block in enumerate(self.blocks) if len(block) > 1]
        place = {unknown: n for n, unknown in enumerate(unknowns)}
        for n in large:
            stacked = np.vstack([*draws[:, [[place[unknown] for unknown in row] for row in self.blocks[n]]]])
            triangular, order = qr(stacked / np.linalg.norm(stacked, axis=0), mode="r", pivoting=True)
            self.blocks[n] = _without(self.blocks[n], order[np.abs(np.diag(triangular)) < 1e-11].tolist())
        return entries[[place[unknown] for unknown in self.unknowns()]]

    def near(self, estimate: Mapping[int, float], least: float = 1e-5) -> list[fmpq] | None:
        """A point of the face close to an earlier solution, which spares solving again."""
        entries = self.entries()
        target = np.array([estimate[unknown] for unknown in self.unknowns()])
        return self.rounded(entries, np.linalg.lstsq(entries, target)[0], least)

    def rounded(self, entries: Array, free: Array, least: float = 0) -> list[fmpq] | None:
        """With as few binary digits as keep the blocks definite."""
        sizes = [len(block) for block in self.blocks]

        def margin(values: Array) -> float:
            blocks = matrices(entries @ values, sizes)
            return min(float(X[0, 0] if len(X) == 1 else np.linalg.eigvalsh(X)[0]) for X in blocks)

        if (room := margin(free)) <= least:
            return None
        for bits in range(max(0, int(-log2(room))), 56, 2):
            whole = np.rint(free * 2.0**bits)
            if margin(whole / 2.0**bits) > room / 16:
                values = {j: fmpq(int(n), 2**bits) for j, n in zip(self._free, whole, strict=True)}
                point = [
                    sum((c * values.get(j, _NIL) for j, c in self.space.of(unknown).items()), _NIL)
                    for unknown in range(self.count)
                ]
                exact = (fmpq_mat([[point[j] for j in row] for row in block]) for block in self.blocks)
                return point if room > 1e-7 or all(map(is_semidefinite, exact)) else None
        return None

    def reduce(self, primal: Sequence[Array], dual: Sequence[Array]) -> bool:
        """Pass to the face that the dual matrices expose. False if nothing could be recognised."""
        size = sum(map(len, self.blocks))
        self.blocks = [
            self._restricted(block, _kernel(X, Z)) for block, X, Z in zip(self.blocks, primal, dual, strict=True)
        ]
        self._drop_zero_rows()
        return 0 < sum(map(len, self.blocks)) < size

    def _restricted(self, block: Block, kernel: Mapping[int, Linear]) -> Block:
        for vector in kernel.values():
            for row in block:
                self._impose({row[j]: c for j, c in vector.items()})
        return _without(block, kernel)

    def _drop_zero_rows(self) -> None:
        while any(not self.space.of(row[i]) for block in self.blocks for i, row in enumerate(block)):
            for position, block in enumerate(self.blocks):
                zero = [i for i, row in enumerate(block) if not self.space.of(row[i])]
                for unknown in (unknown for i in zero for unknown in block[i]):
                    self._impose({unknown: _UNIT})
                self.blocks[position] = _without(block, zero)
        self.blocks = [block for block in self.blocks if block]


def _as_float(c: fmpq) -> float:
    require(c.p.bit_length() - c.q.bit_length() < 500, "a coefficient is too large for floats")
    return float(c)


def _without(block: Block, positions: Iterable[int]) -> Block:
    kept = sorted(set(range(len(block))).difference(positions))
    return [[block[i][j] for j in kept] for i in kept]


def _evidently_zero(cone: Cone) -> set[int]:
    """If diagonal entries with coefficients of one sign add up to zero, their rows vanish."""
    rows = {row[i]: row for block in cone.blocks for i, row in enumerate(block)}
    zero: set[int] = set()
    count = -1
    while count < len(zero):
        count = len(zero)
        for equation in cone.equations:
            left = [j for j in equation if j not in zero]
            if all(j in rows for j in left) and len({equation[j] > 0 for j in left}) == 1:
                zero.update(unknown for j in left for unknown in rows[j])
    return zero


def echelon(rows: Sequence[Sequence[fmpq]]) -> dict[int, Linear]:
    """A basis of the rows' span, by its pivots."""
    reduced, rank = fmpq_mat(rows).rref()
    sparse = ({j: c for j, c in enumerate(row) if c} for row in reduced.tolist()[:rank])
    return {min(row): row for row in sparse}


def _kernel(X: Array, Z: Array) -> dict[int, Linear]:
    """Rational vectors, by their pivots, that span a subspace on which Z is large and X is nearly zero."""
    if len(X) == 1:
        return {0: {0: _UNIT}} if Z[0, 0] > max(1e3 * abs(X[0, 0]), 1e-5) else {}
    heights, vectors = np.linalg.eigh(Z)
    heights, vectors = heights[::-1], vectors[:, ::-1]
    exposed = heights > np.maximum(1e2 * np.abs(np.sum(vectors * (X @ vectors), axis=0)), 1e-6)
    best: tuple[float, dict[int, Linear]] = (0.05, {})
    for rank in range(int(np.argmin(np.append(exposed, False))), 0, -1):
        if rank == len(X) or heights[rank] < heights[rank - 1] / 20:
            for basis in (vectors[:, :rank], np.linalg.eigh(X)[1][:, :rank]):
                if np.linalg.norm(vectors[:, rank:].T @ basis) < 0.05:
                    best = min(best, _recognised(basis.T), key=lambda candidate: candidate[0])
                if best[0] < _NO_ACCIDENT:
                    return best[1]
    return best[1]


def _recognised(rows: Array) -> tuple[float, dict[int, Linear]]:
    """The echelon form in simple fractions, and roughly the chance that random numbers would be that close to such."""
    rows, pivots = rows.copy(), []
    for i in range(len(rows)):
        r, pivot = divmod(int(np.argmax(np.abs(rows[i:]))), rows.shape[1])
        rows[[i, i + r]] = rows[[i + r, i]]
        rows[i] /= rows[i, pivot]
        rows -= np.outer(np.where(np.arange(len(rows)) == i, 0, rows[:, pivot]), rows[i])
        pivots.append(pivot)
    best: tuple[float, dict[int, Linear]] = (1, {})
    for tolerance in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7):
        fractions = [
            {j: fraction_near(x, tolerance) for j, x in enumerate(row) if abs(x) > tolerance} for row in rows.tolist()
        ]
        distinct = [{abs(q) for q in row.values() if q.q > 1} for row in fractions]
        logarithm = max(log2(lcm(*(int(q.q) for q in row))) * (1 + 1 / max(1, len(row))) for row in distinct)
        if logarithm < 64 and (chance := tolerance * 2**logarithm) < best[0]:
            best = chance, dict(zip(pivots, fractions, strict=True))
            if chance < _NO_ACCIDENT:
                break
    return best
