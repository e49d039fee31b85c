"""Exact points of cones, with and without an interior."""

from flint import fmpq

from symbolic.language.build import FALSE
from verify.kernel.goal import Goal
from verify.search.core.attempt import Attempt, Search
from verify.search.polynomial.conic.semidefinite import Cone


def solve(corner):
    """t·[[49, 21], [21, corner]] is to be semidefinite, with t > 0."""
    cone = Cone()
    t, Q = cone.nonnegative(), cone.block(2)
    cone.equations += [{Q[i][j]: fmpq(-1), t: fmpq(c)} for i, j, c in ((0, 0, 49), (0, 1, 21), (1, 1, corner))]
    point = cone.interior_point([t], Attempt(Goal.of((), FALSE), Search.lasting(10)))
    return point and [point[j] / point[t] for row in Q for j in row]


def test_a_singular_solution_is_exact():
    assert solve(9) == [49, 21, 21, 9]


def test_a_definite_solution_is_exact():
    assert solve(10) == [49, 21, 21, 10]


def test_no_solution_however_near():
    assert solve(8) is None and solve(9 - fmpq(1, 10**12)) is None
