"""Spectral functions of a matrix of the kernel's numbers.

Order 2 has closed forms. A rational matrix has exact eigenvalues, the roots of its characteristic polynomial. Any other
is enclosed by Graeffe's iteration, which squares the roots: those of zⁿ + c₁zⁿ⁻¹ + … + cₙ have a largest modulus
between F/n and 2F, where F is the largest |cₖ|^(1/k), and each squaring takes the square root of that gap.

Reference: Henrici, Applied and Computational Complex Analysis, volume 1, section 6.4.
Trusted: the rule `compute` relies on this module.
"""

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from flint import acb, acb_mat, acb_poly, arb, ctx, fmpq, fmpq_mat, fmpq_poly

from symbolic.language.matrices import entries, entrywise, order, transpose
from symbolic.language.numbers import Numbers, certain
from symbolic.language.truth import Truth, Undefined, both
from symbolic.language.values import Matrix
from verify.kernel.algebraic import real_roots
from verify.kernel.complexes import Complex, parts
from verify.kernel.confirmed import ball_product, complex_roots
from verify.kernel.reals import HALF, MAX_DEGREE, ZERO, Real, Reals, ball


class Spectra:
    def __init__(self, numbers: Numbers, reals: Reals) -> None:
        self.numbers, self.reals = numbers, reals

    def table(self) -> dict[str, Callable[..., Any]]:
        return {
            "matmul": self.product,
            "det": self.determinant,
            "inv": self.inverse,
            "operator_norm": self.norm,
            "spectral_radius": self.radius,
            "eig_max": lambda a: self.largest(self._symmetric(a)),
            "eig_min": lambda a: -self.largest(entrywise(self.reals.neg, self._symmetric(a))),
            "psd": partial(self.definite, "le"),
            "pd": partial(self.definite, "lt"),
        }

    def product(self, a: Matrix, b: Matrix) -> Matrix:
        if len(b) > 4 and len(a[0]) == len(b) and (A := self._rational(a)) and (B := self._rational(b)):
            return self._rows(A * B)
        return self.numbers.matrices.product(a, b)

    def determinant(self, a: Matrix) -> Any:
        if order(a) > 2 and (A := self._rational(a)):
            return A.det()
        return self.numbers.matrices.determinant(a)

    def inverse(self, a: Matrix) -> Matrix:
        if order(a) > 2 and (A := self._rational(a)) and A.det() != 0:
            return self._rows(A.inv())
        return self.numbers.matrices.inverse(a)

    def definite(self, op: str, a: Matrix) -> Truth:
        """The roots of det(z + A) are real, so none is positive exactly when no coefficient is negative."""
        minus = entrywise(self.reals.neg, self._symmetric(a))
        if A := self._rational(minus):
            coefficients = A.charpoly().coeffs()
        elif len(a) <= 8:
            coefficients = self.numbers.matrices.characteristic(minus)[0]
        else:
            coefficients = [-self.largest(minus)]
        return reduce(both, [self.reals.compare(op, ZERO, c) for c in coefficients])

    def norm(self, a: Matrix) -> Real:
        a = a if len(a) >= len(a[0]) else transpose(a)
        gram = self.product(entrywise(self.numbers.function("conj"), transpose(a)), a)
        return self.reals.clamped_sqrt(self.largest(gram))

    def largest(self, a: Matrix) -> Real:
        """Of a Hermitian matrix."""
        R = self.reals
        if len(a) == 2:
            x, y, z = parts(a[0][0]).re, parts(a[1][1]).re, parts(a[0][1])
            gap = R.clamped_sqrt(reduce(R.add, [R.whole_power(u, 2) for u in (R.mul(HALF, R.sub(x, y)), *z)]))
            return R.add(R.mul(HALF, R.add(x, y)), gap)
        if A := self._rational(a):
            return self._largest_root(A.charpoly())
        A = _balls(a)
        shift = sum((abs(x) for x in A.entries()), arb(0)).upper()  # so that no eigenvalue is negative
        for i in range(len(a)):
            A[i, i] += shift
        return R.settle(_largest_modulus(A.charpoly()) - shift)

    def radius(self, a: Matrix) -> Real:
        """A ⊗ A has the products of A's eigenvalues as its own. For a real A, the largest real one is the radius²."""
        R, n = self.reals, order(a)
        if n == 2 and Complex not in map(type, entries(a)):
            half, d = R.mul(HALF, R.add(a[0][0], a[1][1])), R.sub(R.mul(a[0][0], a[1][1]), R.mul(a[0][1], a[1][0]))
            return R.max(R.add(R.abs(half), R.clamped_sqrt(R.sub(R.whole_power(half, 2), d))), R.clamped_sqrt(d))
        if not (A := self._rational(a)):
            return R.settle(_largest_modulus(_balls(a).charpoly()))
        if R.algebraic and n * n <= MAX_DEGREE:
            square = fmpq_mat([[x * y for x in row for y in other] for row in a for other in a])
            return R.clamped_sqrt(self._largest_root(square.charpoly()))
        return R.settle(reduce(arb.max, [abs(z) for z in complex_roots(A.charpoly().numer())]))

    def _largest_root(self, p: fmpq_poly) -> Real:
        if self.reals.algebraic and p.degree() <= MAX_DEGREE:
            return self.reals.settle(real_roots(p)[-1])
        return self.reals.settle(reduce(arb.max, [z.real for z in complex_roots(p.numer()) if z.imag.is_zero()]))

    def _symmetric(self, a: Matrix) -> Matrix:
        if not order(a) or not certain(self.numbers.same_matrix(a, transpose(a))):
            raise Undefined("a matrix that is not symmetric")
        return a

    def _rational(self, a: Matrix) -> Any:
        """The matrix in FLINT, or None unless it is rational. FLINT takes a zero matrix for false too."""
        self.numbers.spend(len(a) * len(a[0]) * (1 + len(a) // 16))
        return fmpq_mat([list(row) for row in a]) if all(isinstance(x, fmpq) for x in entries(a)) else None

    def _rows(self, A: fmpq_mat) -> Matrix:
        return tuple(tuple(map(self.reals.settle, row)) for row in A.tolist())


def _balls(a: Matrix) -> Any:
    return acb_mat([[acb(*map(ball, parts(z))) for z in row] for row in a])


def _largest_modulus(p: Any) -> arb:
    """Of the roots of a monic polynomial with ball coefficients."""
    n, low, high = p.degree(), arb(0), arb.pos_inf()
    for squarings in range(min(ctx.prec, 1024)):
        c = p.coeffs()[::-1]
        lows, highs = (
            [(size.log() / (k << squarings)).exp() for k in range(1, n + 1) if (size := end(abs(c[k]))) > 0] or [arb(0)]
            for end in (arb.abs_lower, arb.abs_upper)
        )
        if not all(x.is_finite() for x in c):
            break
        gap = arb(2) ** -squarings
        low = low.max((reduce(arb.max, lows) / arb(n) ** gap).lower())
        upper = (reduce(arb.max, highs) * arb(2) ** gap).upper()
        high = upper if upper < high else high
        even, odd = acb_poly(p.coeffs()[::2]), acb_poly(p.coeffs()[1::2])
        p = ball_product(even, even) - ball_product(odd, odd).left_shift(1)
    return low.union(high)
