"""Clarabel, on linear matrix inequalities. Nothing that it returns is believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix, vstack

Array = NDArray[np.float64]
TOLERANCE, _PENALTY = 1e-10, 5e5


@cache
def triangle(n: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The positions of the upper triangle, column by column."""
    columns, rows = np.tril_indices(n)
    return rows, columns


def symmetric(entries: Array, n: int) -> Array:
    matrix = np.zeros((n, n))
    rows, columns = triangle(n)
    matrix[rows, columns] = matrix[columns, rows] = entries
    return matrix


def matrices(entries: Array, sizes: Sequence[int]) -> list[Array]:
    ends = np.cumsum([n * (n + 1) // 2 for n in sizes])
    return [symmetric(part, n) for part, n in zip(np.split(entries, ends[:-1]), sizes, strict=True)]


@dataclass(frozen=True, slots=True)
class Optimum:
    """`duals` holds the triangles of the dual matrices."""

    point: Array
    duals: Array


def _solution(
    cost: Array,
    matrix: csc_matrix,
    targets: Array,
    sizes: Sequence[int],
    seconds: float,
    tolerance: float,
    shift: float = 1e-8,
) -> tuple[Array, Array] | None:
    """The first rows of matrix·w are the targets, and the others are the triangles of semidefinite matrices.

    The solver adds `shift` to the diagonal of its linear systems. Degenerate programs need more than its default.
    """
    weights = np.concatenate([np.ones(len(targets)), *(-_weights(n) for n in sizes)])
    cones = [clarabel.ZeroConeT(len(targets))]
    for n, alike in groupby(n for n in sizes if n):
        count = len(list(alike))
        cones += [clarabel.PSDTriangleConeT(n)] * count if n > 1 else [clarabel.NonnegativeConeT(count)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
    settings.static_regularization_constant = shift
    settings.chordal_decomposition_enable = False
    settings.time_limit = 5 * seconds  # its clock is the wall's, which a busy machine stretches
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    scaled = csc_matrix((matrix.data * weights[matrix.indices], matrix.indices, matrix.indptr), shape=matrix.shape)
    right = np.pad(targets, (0, len(weights) - len(targets)))
    problem = csc_matrix((len(cost),) * 2), cost, scaled, right, cones, settings
    try:
        solution = clarabel.DefaultSolver(*problem).solve()
        if "NumericalError" in str(solution.status):  # its replacing of small pivots can stall it far from a solution
            settings.dynamic_regularization_enable = False
            solution = clarabel.DefaultSolver(*problem).solve()
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, on a badly scaled problem; it cannot be imported
            raise
        return None
    point, duals = np.array(solution.x), (np.array(solution.z) / -weights)[len(targets) :]
    usable = "Infeasible" not in str(solution.status) and np.isfinite(point).all() and np.isfinite(duals).all()
    return (point, duals) if usable else None


@cache
def _weights(n: int) -> Array:
    return np.where(np.equal(*triangle(n)), 1, np.sqrt(2))


def minimise(
    cost: Array, equations: Array, targets: Array, entries: Array | csc_matrix, sizes: Sequence[int], seconds: float
) -> Optimum | None:
    """Minimise cost·w where equations·w = targets, and entries·w are the triangles of semidefinite matrices."""
    is_dense = isinstance(entries, np.ndarray)
    matrix = (
        csc_matrix(np.vstack([equations, entries])) if is_dense else vstack([csc_matrix(equations), entries], "csc")
    )
    found = _solution(cost, matrix, targets, sizes, seconds, TOLERANCE)
    return found and Optimum(*found)


@dataclass(frozen=True, slots=True)
class Piece:
    """The equations shared·c + own·w = target. w is some numbers >= 0, then the triangle of a semidefinite matrix."""

    shared: Array
    own: Array
    target: Array
    cost: Array
    order: int


def in_cones(prices: Array, pieces: Sequence[Piece], seconds: float) -> tuple[Array, list[Array]] | None:
    """The c and the w of each piece that minimise prices·|c| + Σ cost·w; None unless all is met to five digits.

    A tight bound leaves the cones no interior, where the solver stalls. So each w may fall short of its cone by ε times
    the cone's unit, at a high price.
    """
    width, sizes = len(prices), [1] * (2 * len(prices) + 1)
    entries: list[tuple[NDArray[np.intp], NDArray[np.intp], Array]] = []
    units, row, column = [], 0, 2 * width + 1
    for piece in pieces:
        diagonal = np.equal(*triangle(piece.order))
        scalars = piece.own.shape[1] - len(diagonal)
        units.append(np.append(np.ones(scalars), diagonal))
        common = np.column_stack([piece.shared, -piece.shared, -piece.own @ units[-1]])
        for block, offset in ((common, 0), (piece.own, column)):
            i, j = np.nonzero(np.abs(block) > 1e-13)
            entries.append((i + row, j + offset, block[i, j]))
        sizes += [*[1] * scalars, piece.order]
        row, column = row + len(piece.target), column + len(units[-1])
    entries.append((np.arange(column) + row, np.arange(column), np.ones(column)))
    rows, columns, numbers = map(np.concatenate, zip(*entries, strict=True))
    matrix = csc_matrix((numbers, (rows, columns)), shape=(row + column, column))
    cost = np.concatenate([prices, prices, [0], *(piece.cost for piece in pieces)])
    cost *= 50 / _PENALTY / max(cost.max(), 1e-9)
    cost[2 * width] = 50  # with more, the dual is too large for the solver's regularisation
    targets = np.concatenate([piece.target for piece in pieces])
    found = _solution(cost, matrix, targets, sizes, seconds, 1e-8, 1e-7)
    if found and 3e-6 < found[0][2 * width] < 3e-4:  # the shortfall may only have bought a lower cost
        found = _solution(np.where(cost < 50, cost / 30, cost), matrix, targets, sizes, seconds, 1e-9, 1e-7)
    if not found:
        return None
    point, shortfall = found[0], found[0][2 * width]
    if max(shortfall, np.abs((matrix @ point)[:row] - targets).max(initial=0) / max(1, np.abs(point).max())) > 3e-6:
        return None
    parts = np.split(point[2 * width + 1 :], np.cumsum(list(map(len, units)))[:-1])
    return point[:width] - point[width : 2 * width], [w - shortfall * u for w, u in zip(parts, units, strict=True)]
