"""Clarabel, on linear matrix inequalities. Nothing that it returns is believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix, diags, identity, spmatrix, vstack

Array = NDArray[np.float64]
TOLERANCE = 1e-10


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
    cost: Array, matrix: spmatrix, targets: Array, sizes: Sequence[int], seconds: float, tolerance: float
) -> tuple[Array, Array] | None:
    """The first rows of matrix·w are the targets, and the others are the triangles of semidefinite matrices."""
    weights = np.concatenate([np.ones(len(targets)), *(-_weights(n) for n in sizes)])
    cones = [clarabel.ZeroConeT(len(targets))]
    for n, alike in groupby(n for n in sizes if n):
        count = len(list(alike))
        cones += [clarabel.PSDTriangleConeT(n)] * count if n > 1 else [clarabel.NonnegativeConeT(count)]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
    settings.chordal_decomposition_enable = False
    settings.time_limit = 5 * seconds  # its clock is the wall's, which a busy machine stretches
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
    scaled = csc_matrix(diags(weights) @ matrix)
    scaled.eliminate_zeros()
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
    cost: Array, equations: Array, targets: Array, entries: Array, sizes: Sequence[int], seconds: float
) -> Optimum | None:
    """Minimise cost·w where equations·w = targets, and entries·w are the triangles of semidefinite matrices."""
    found = _solution(cost, csc_matrix(np.vstack([equations, entries])), targets, sizes, seconds, TOLERANCE)
    return found and Optimum(*found)


def in_cones(
    cost: Array, equations: spmatrix, targets: Array, scalars: int, sizes: Sequence[int], seconds: float
) -> Array | None:
    """Minimise cost·w where equations·w = targets; w is some numbers >= 0, then the triangles of semidefinite matrices.

    None unless the equations and the cones are met to six digits.
    """
    matrix = vstack([equations, identity(len(cost))])
    if not len(cost) or not (found := _solution(cost, matrix, targets, [1] * scalars + [*sizes], seconds, 1e-8)):
        return None
    point = found[0]
    lowest = (np.linalg.eigvalsh(X)[0] for X in matrices(point[scalars:], sizes) if len(X))
    errors = (*np.abs(equations @ point - targets), *-point[:scalars], *(-x for x in lowest))
    return point if max(errors) < 1e-6 * max(1, np.abs(point).max() / 100) else None
