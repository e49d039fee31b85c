"""Clarabel, on linear matrix inequalities. Nothing that it returns is believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_matrix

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


def minimise(
    cost: Array, equations: Array, targets: Array, entries: Array, sizes: Sequence[int], seconds: float
) -> Optimum | None:
    """Minimise cost·w where equations·w = targets, and entries·w are the triangles of semidefinite matrices."""
    weights = np.concatenate([np.where(np.equal(*triangle(n)), 1, np.sqrt(2)) for n in sizes])
    cones = [clarabel.PSDTriangleConeT(n) if n > 1 else clarabel.NonnegativeConeT(1) for n in sizes]
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads, settings.max_iter = False, 1, 60
    settings.chordal_decomposition_enable = False
    settings.time_limit = 3 * seconds  # its clock is the wall's, which a busy machine stretches
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = TOLERANCE
    problem = (
        csc_matrix((len(cost), len(cost))),
        cost,
        csc_matrix(np.vstack([equations, -weights[:, None] * entries])),
        np.concatenate([targets, np.zeros(len(entries))]),
        [clarabel.ZeroConeT(len(targets)), *cones],
        settings,
    )
    try:
        solution = clarabel.DefaultSolver(*problem).solve()
        if "NumericalError" in str(solution.status):  # its replacing of small pivots can stall it far from a solution
            settings.dynamic_regularization_enable = False
            solution = clarabel.DefaultSolver(*problem).solve()
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's, on a badly scaled problem; it cannot be imported
            raise
        return None
    point, duals = np.array(solution.x), np.array(solution.z)[len(targets) :] / weights
    usable = "Infeasible" not in str(solution.status) and np.isfinite(point).all() and np.isfinite(duals).all()
    return Optimum(point, duals) if usable else None
