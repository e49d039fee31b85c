"""A quadratic Lyapunov function for a companion matrix, and the bound that it gives on every power.

If P ≻ 0 and M·P·Mᵀ ⪯ P, then ‖M^t‖² ≤ λmax(P)/λmin(P) for all t. A companion matrix shifts the state, so P can be
chosen to make every entry of M·P·Mᵀ - P vanish but the last: these are the Yule–Walker equations.
"""

import sympy

from symbolic.bridge import Symbolic
from symbolic.derivations.companion import Z, companion_matrix
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer

ENTRIES = sympy.symbols("a b c d", real=True)
"""The last row of a general companion matrix."""


def lyapunov_matrix(M: Symbolic) -> Symbolic:
    """The symmetric P with P[0, 0] = 1 for which only the last entry of M·P·Mᵀ - P is not zero."""
    n = M.rows
    unknowns = {(i, j): sympy.Dummy() for i in range(n) for j in range(i, n)}
    P = sympy.Matrix(n, n, lambda i, j: unknowns[min(i, j), max(i, j)])
    change = (M * P * M.T - P).expand()
    equations = [P[0, 0] - 1, *(change[place] for place in unknowns if place != (n - 1, n - 1))]
    (solution,) = sympy.linsolve(equations, list(unknowns.values()))
    return P.subs(dict(zip(unknowns.values(), solution, strict=True))).applyfunc(sympy.factor)


def schur_complements(P: Symbolic) -> list[Symbolic]:
    """The pivots of P: each is the Schur complement of one leading block in the next."""
    pivots = []
    while P.rows:
        pivots.append(P[0, 0])
        P = (P[1:, 1:] - P[1:, 0] * P[0, 1:] / P[0, 0]).applyfunc(sympy.factor)
    return pivots


def general_matrix(n: int) -> Symbolic:
    return companion_matrix(Z**n - sum(entry * Z**j for j, entry in enumerate(ENTRIES[:n])))


def eigenvalue_ratio(P: Symbolic) -> Symbolic:
    """The quotient of the two eigenvalues of a 2×2 matrix, in one order or the other."""
    first, second = sorted(P.eigenvals(), key=sympy.default_sort_key)
    return sympy.factor(first / second)


def lyapunov(n: int) -> Derivation:
    """For any stable method of n steps: `change`, `schur-2` to `schur-n`, `definite`, `decrease`, and `bound`."""
    M = general_matrix(n)
    declarations = [f"{entry} in reals" for entry in ENTRIES[:n]]
    writer = Writer(f"lyapunov{n}", f"A Lyapunov matrix for any stable method of {n} steps", declarations)
    stable = ["spectral_radius(M) < 1"]
    writer.define("Write the companion matrix as", "M", M)
    P = lyapunov_matrix(M)
    writer.define("Asking that only the last entry of M P Mᵀ − P be non-zero, and solving for P, gives", "P", P)
    change = (M * P * M.T - P).applyfunc(sympy.factor)
    writer.result("change", "Then", "M*P*transpose(M) - P == {}", change, assume=stable)
    for size, pivot in enumerate(schur_complements(P)[1:], 2):
        text = f"In the leading block of size {size} of P, the Schur complement of the block before it is positive:"
        writer.result(f"schur-{size}", text, "{} > 0", pivot, assume=stable)
    writer.result("definite", "So P is positive definite,", "pd(P)", P, assume=stable)
    text = "and the last entry of the change is negative, so that"
    writer.result("decrease", text, "psd(P - M*P*transpose(M))", -change, assume=stable)
    if n == 2:
        ratio = eigenvalue_ratio(P)
        writer.define("The two eigenvalues of P have the quotient", "gamma", ratio)
        template = "eig_max(P)/eig_min(P) == max(gamma, 1/gamma)"
        writer.result("ratio", "so that", template, ratio, assume=stable)
    text, template = "The quadratic form of P never increases, and so", "norm(M^t)^2 <= eig_max(P)/eig_min(P)"
    proof = [f"use {writer.name}-{part}" for part in ("definite", "decrease") if n > 2]
    writer.result("bound", text, template, over=["t in integers[0, oo)"], assume=stable, proof=proof)
    return writer.finished()
