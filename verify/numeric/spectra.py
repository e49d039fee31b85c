"""Spectral functions for the approximate number systems.

A 2×2 matrix [[a, b], [c, d]] has the eigenvalues (a + d)/2 ± sqrt((a − d)²/4 + bc). That formula does not branch, so it
serves floats, mpmath and balls alike. Larger matrices go to the system's own rows `eigenvalue_range` (the least and the
greatest eigenvalue of a Hermitian matrix) and `eigenvalue_radius`.
"""

from functools import partial
from typing import Any

from symbolic.language.matrices import entrywise, order, transpose
from symbolic.language.numbers import Numbers
from symbolic.language.truth import Truth
from symbolic.language.values import Matrix, Number


def spectral_table(numbers: Numbers) -> dict[str, Any]:
    """Needs a row `symmetric`, which gives its matrix back if that is symmetric."""
    return {
        "eig_min": lambda a: extremes(numbers, numbers.function("as_symmetric")(a))[0],
        "eig_max": lambda a: extremes(numbers, numbers.function("as_symmetric")(a))[1],
        "psd": partial(_definite, numbers, "le"),
        "pd": partial(_definite, numbers, "lt"),
        "operator_norm": partial(_operator_norm, numbers),
        "spectral_radius": partial(_spectral_radius, numbers),
    }


def extremes(numbers: Numbers, a: Matrix) -> tuple[Number, Number]:
    f = numbers.function
    if order(a) > 2:
        least, greatest = f("eigenvalue_range")(a)
        return least, greatest
    first, last = f("re")(a[0][0]), f("re")(a[-1][-1])
    if len(a) == 1:
        return first, last
    middle = f("div")(f("add")(first, last), numbers.whole(2))
    radius = numbers.matrices.norm(((f("sub")(first, middle), a[0][1]),))
    return f("sub")(middle, radius), f("add")(middle, radius)


def _definite(numbers: Numbers, op: str, a: Matrix) -> Truth:
    """The least eigenvalue is set against 0 with the greatest added to both, so that "close" is relative to `a`."""
    least, greatest = extremes(numbers, numbers.function("as_symmetric")(a))
    size = numbers.function("abs")(greatest)
    return numbers.compare(op, size, numbers.function("add")(size, least))


def _operator_norm(numbers: Numbers, a: Matrix) -> Number:
    f = numbers.function
    adjoint = entrywise(f("conj"), transpose(a))
    gram = f("matmul")(a, adjoint) if len(a) <= len(adjoint) else f("matmul")(adjoint, a)
    return f("sqrt")(extremes(numbers, gram)[1])


def _spectral_radius(numbers: Numbers, a: Matrix) -> Number:
    f = numbers.function
    if order(a) != 2:
        return f("abs")(a[0][0]) if len(a) == 1 else f("eigenvalue_radius")(a)
    middle = f("div")(f("add")(a[0][0], a[1][1]), numbers.whole(2))
    half = f("sub")(a[0][0], middle)
    root = f("csqrt")(f("add")(f("mul")(half, half), f("mul")(a[0][1], a[1][0])))
    return f("max")(f("abs")(f("add")(middle, root)), f("abs")(f("sub")(middle, root)))
