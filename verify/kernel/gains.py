"""The H∞ norm of a rational system, and the exponential of a matrix, in balls.

For a stable A, the gain ‖C(iω − A)⁻¹B + D‖ is below γ at every frequency exactly when ‖D‖ < γ and the system's
Hamiltonian matrix at γ has no imaginary eigenvalue. That is decided exactly, so bisection encloses the norm.

Reference: Boyd, Balakrishnan and Kabamba, A bisection method for computing the H∞ norm of a transfer matrix and related
problems, Math. Control Signals Systems 2 (1989), Theorem 2.
Trusted: the rule `compute` relies on this module.
"""

from flint import acb, acb_mat, arb, ctx, fmpq, fmpq_mat, fmpq_poly

from symbolic.language.matrices import entries, order
from symbolic.language.matrix_functions import beside, stack
from symbolic.language.numbers import Numbers, certain
from symbolic.language.truth import CannotTell, Undefined
from symbolic.language.values import Matrix
from verify.kernel.algebraic import real_roots
from verify.kernel.complexes import Complex, parts
from verify.kernel.reals import Real, Reals, ball

MOST_HALVINGS = 160


def exponential(reals: Reals, a: Matrix) -> Matrix:
    order(a)
    rows = acb_mat([[acb(*map(ball, parts(z))) for z in row] for row in a]).exp().tolist()
    if Complex in map(type, entries(a)):
        return tuple(tuple(Complex(reals.settle(z.real), reals.settle(z.imag)) for z in row) for row in rows)
    return tuple(tuple(reals.settle(z.real) for z in row) for row in rows)


def peak_gain(numbers: Numbers, a: Matrix, b: Matrix, c: Matrix, d: Matrix) -> Real:
    system = stack(beside(a, b), beside(c, d))
    if len(a[0]) != len(c[0]) or not certain(numbers.function("hurwitz")(a)):
        raise Undefined("a system that is not stable")
    if not all(isinstance(x, fmpq) for x in entries(system)):
        raise CannotTell("a system that is not rational")
    A, B, C, D = (fmpq_mat([list(row) for row in block]) for block in (a, b, c, d))
    low, high = fmpq(0), fmpq(1)
    while not _is_above(high, A, B, C, D):
        numbers.spend(len(system) ** 3)
        low, high = high, 2 * high
    for _ in range(min(MOST_HALVINGS, ctx.prec // 3)):
        numbers.spend(len(system) ** 3)
        middle = (low + high) / 2
        low, high = (low, middle) if _is_above(middle, A, B, C, D) else (middle, high)
    return arb(low).union(arb(high))


def _is_above(gamma: fmpq, A: fmpq_mat, B: fmpq_mat, C: fmpq_mat, D: fmpq_mat) -> bool:
    """The Hamiltonian's polynomial is even, and its roots in s² must not be real and at most 0."""
    m = D.ncols()
    R = fmpq_mat([[gamma**2 * (i == j) for j in range(m)] for i in range(m)]) - D.transpose() * D
    if any(c <= 0 for c in (-R).charpoly().coeffs()):
        return False
    S, cross = R.inv(), D.transpose() * C
    F, G, Q = A + B * S * cross, B * S * B.transpose(), C.transpose() * C + cross.transpose() * S * cross
    F_, G_, Q_, Ft = (tuple(map(tuple, M.tolist())) for M in (F, G, -Q, -F.transpose()))
    H = fmpq_mat([list(row) for row in stack(beside(F_, G_), beside(Q_, Ft))])
    return all(root.sign() > 0 for root in real_roots(fmpq_poly(H.charpoly().coeffs()[::2])))
