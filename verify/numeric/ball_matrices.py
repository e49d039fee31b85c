"""Matrices of balls, through FLINT's own matrix types where those are faster than entry by entry.

Eigenvalues come from an approximate QR iteration on the midpoints. For a Hermitian matrix, Weyl's inequality bounds
their error by the norm of the perturbation. Otherwise the characteristic polynomial p has a root within
n·|p(z)/p'(z)| of each approximation z; near a multiple root the error is about the n-th root of the perturbation.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, Theorem 4.3.1 and appendix D.
"""

from functools import partial, reduce
from typing import Any

import numpy as np
from flint import acb, acb_mat, arb, arb_mat, ctx

from symbolic.language.matrices import entries, order
from symbolic.language.numbers import Numbers
from symbolic.language.truth import CannotTell
from symbolic.language.values import Matrix, Number

_FEW = 256
_SMALL = 12
"""Past this order a real symmetric matrix starts from floats, since QR at high precision is slow."""


def table(numbers: Numbers) -> dict[str, Any]:
    rows: dict[str, Any] = {
        "matmul": _product,
        "matpow": _power,
        "det": _determinant,
        "inv": _inverse,
        "eigenvalue_range": _eigenvalue_range,
        "eigenvalue_radius": _eigenvalue_radius,
    }
    return {op: partial(f, numbers) for op, f in rows.items()}


def _native(a: Matrix) -> Any:
    return (acb_mat if acb in map(type, entries(a)) else arb_mat)(a)


def _rows(a: Any) -> Matrix:
    return tuple(map(tuple, a.tolist()))


def _product(numbers: Numbers, a: Matrix, b: Matrix) -> Matrix:
    if len(b) <= 2 or len(a[0]) != len(b):
        return numbers.matrices.product(a, b)
    numbers.spend(len(a) * len(b) * len(b[0]) // 8)
    return _rows(_native(a) * _native(b))


def _power(numbers: Numbers, a: Matrix, exponent: Number) -> Matrix:
    t = numbers.integer(exponent)
    if t <= 0:
        return numbers.matrices.power(a, t)
    if order(a) == 2 and t > _FEW and not (a[0][1].is_zero() or a[1][0].is_zero()):
        return _by_eigenvalues(a, t)
    numbers.spend(len(a) ** 3 * t.bit_length() * (1 + ctx.prec // 400))
    base = _native(a)
    result = base ** (t & 0xFFFFFFFF)
    while t := t >> 32:  # the exponent of the native power must fit a machine word
        base = (base ** (1 << 16)) ** (1 << 16)
        result *= base ** (t & 0xFFFFFFFF)
    return _rows(result)


def _by_eigenvalues(a: Matrix, t: int) -> Matrix:
    """Aᵗ = u·(A − μ) + μᵗ, where u is the divided difference of xᵗ at the eigenvalues λ and μ.

    Squaring would lose about log t bits at each of its log t steps when λ is close to μ.
    """
    (p, q), (r, s) = a
    middle, half = (p + s) / 2, (p - s) / 2
    root = acb(half * half + q * r).sqrt()
    mu = middle - root
    last = mu**t
    u = ((middle + root) ** t - last) / (2 * root) if root != 0 else t * mu.union(middle + root) ** (t - 1)
    v = last - u * mu
    if acb not in map(type, (p, q, r, s)):
        u, v = u.real, v.real
    return (u * p + v, u * q), (u * r, u * s + v)


def _determinant(numbers: Numbers, a: Matrix) -> Number:
    numbers.spend(order(a) ** 3 // 8)
    return _native(a).det()


def _inverse(numbers: Numbers, a: Matrix) -> Matrix:
    numbers.function("div")(arb(1), _determinant(numbers, a))
    try:
        return _rows(_native(a).inv())
    except ZeroDivisionError as error:
        raise CannotTell("too little precision") from error


def _size_and_error(a: Matrix) -> tuple[arb, arb]:
    """Bounds on the norm of the matrix, and on its distance from one whose eigenvalues the iteration finds."""
    cells = entries(a)
    size = len(a) * reduce(arb.max, [x.abs_upper() for x in cells])
    if not size.is_finite():
        raise CannotTell("too little precision")
    return size, len(a) * reduce(arb.max, [x.rad() for x in cells]) + size * arb(2) ** (16 - ctx.prec)


def _approximate_eigenvalues(numbers: Numbers, a: Matrix) -> list[acb]:
    numbers.spend(4 * len(a) ** 3)
    return list(acb_mat(a).eig(algorithm="approx"))


def _eigenvalue_range(numbers: Numbers, a: Matrix) -> tuple[arb, arb]:
    size, error = _size_and_error(a)
    if len(a) > _SMALL and isinstance(native := _native(a), arb_mat) and size > 0:
        numbers.spend(len(a) ** 3 // 4)
        vectors = np.linalg.eigh(np.array((native / size).tolist(), dtype=float))[1]
        ends = [_rayleigh(native.mid(), vectors[:, i].tolist(), error) for i in (0, -1)]
    else:
        values = sorted(value.real.mid() for value in _approximate_eigenvalues(numbers, a))
        ends = [values[0], values[-1]]
    return ends[0] + arb(0, error.upper()), ends[1] + arb(0, error.upper())


def _rayleigh(a: Any, start: list[float], error: arb) -> arb:
    """Rayleigh quotient iteration. Some eigenvalue lies within the length of the residual."""
    n = len(start)
    v, identity = arb_mat(n, 1, start), arb_mat(n, n, 1)
    for _ in range(8):
        v = (v / (v.transpose() * v)[0, 0].sqrt()).mid()
        value = (v.transpose() * a * v)[0, 0].mid()
        residual = n * reduce(arb.max, [x.abs_upper() for x in (a * v - v * value).entries()])
        if residual < 4 * n * error:
            break
        v = (a - identity * (value + error)).solve(v, nonstop=True, algorithm="approx")
    return arb(value, residual.upper())


def _eigenvalue_radius(numbers: Numbers, a: Matrix) -> arb:
    size, error = _size_and_error(a)
    if size.is_zero():
        return size
    crude, p = (4 * size * (error / size).upper().root(len(a))).upper(), acb_mat(a).charpoly()
    slope, moduli = p.derivative(), []
    for z in _approximate_eigenvalues(numbers, a):
        radius = len(a) * abs(p(z.mid()) / slope(z.mid()))
        moduli.append(abs(z.mid()) + arb(0, radius.upper() if radius < crude else crude))
    largest: arb = reduce(arb.max, moduli)
    return largest
