"""A method's matrix, and the parameters for which its iterates converge.

Jury's criterion: the roots of a real monic p of degree n lie inside the unit circle exactly when p(1) > 0,
(-1)^n·p(-1) > 0, and the (n-1)×(n-1) matrices X + Y and X - Y have positive central minors. X is the upper triangular
Toeplitz matrix of the leading coefficients, and Y the Hankel matrix of the trailing ones.
"""

import sympy

from symbolic.bridge import Symbolic
from symbolic.derivations.companion import KAPPA, Linearised, Z
from symbolic.derivations.steps import Derivation
from symbolic.derivations.writer import Writer


def characteristic(matrix: Symbolic) -> Symbolic:
    """Of a companion matrix."""
    return Z**matrix.rows - sum(sympy.factor(entry) * Z**j for j, entry in enumerate(matrix[-1, :]))


def jury_conditions(polynomial: Symbolic) -> list[Symbolic]:
    """The expressions that are all positive exactly when every root lies inside the unit circle."""
    low = sympy.Poly(polynomial, Z).all_coeffs()[::-1]
    n = len(low) - 1
    X = sympy.Matrix(n - 1, n - 1, lambda i, j: low[n - j + i] if j >= i else 0)
    Y = sympy.Matrix(n - 1, n - 1, lambda i, j: low[i + j - n + 2] if i + j >= n - 2 else 0)
    inners = [(X + sign * Y)[i : n - 1 - i, i : n - 1 - i].det() for sign in (-1, 1) for i in range(n // 2)]
    conditions = [polynomial.subs(Z, 1), (-1) ** n * polynomial.subs(Z, -1), *inners]
    return [c for c in dict.fromkeys(map(sympy.factor, conditions)) if not (c.is_Rational and c > 0)]


def declarations(linear: Linearised) -> list[str]:
    """For a result that holds whatever the parameters are."""
    uses_kappa = linear.matrix.has(KAPPA) or any("kappa" in line for line in linear.lines)
    return [*["kappa in (1, oo)"] * uses_kappa, *(f"{x} in reals" for x in (*linear.parameters, "lambda"))]


def stability(linear: Linearised) -> Derivation:
    """For any parameters: `matrix`, `characteristic`, `region`; for two steps, `eigenvalues` and `modulus`."""
    M, x, n, method = linear.matrix, linear.sequence, linear.matrix.rows, linear.method
    writer = Writer(method.name, f"{method.title}: matrix and stability", declarations(linear), linear.conditions)
    opening = "On a quadratic, along an eigenvector of the Hessian with eigenvalue λ, the error obeys"
    for i, line in enumerate(linear.lines):
        writer.display("and" if i else opening, line)
    writer.define("Eliminating all but one sequence gives the companion matrix", "M(lambda)", M)
    now, then = ("[" + ", ".join(f"{x}[k + {j + shift}]" for j in range(n)) + "]" for shift in (0, 1))
    step = f"{then} == M(lambda)*{now}".replace(" + 0]", "]")
    over = [f"k in integers[{linear.first}, oo)"]
    writer.result("matrix", "It advances the state by one step:", step, M, over=over, run=linear.lines)
    p = characteristic(M)
    template = f"det(z*eye({n}) - M(lambda)) == {{}}"
    writer.result(
        "characteristic", "Its characteristic polynomial is", template, sympy.Poly(p, Z), over=["z in complex"]
    )
    if n == 2:
        a, b = sympy.symbols("a b", real=True)
        roots, discriminant = sympy.solve(Z**2 - b * Z - a, Z), sympy.discriminant(Z**2 - b * Z - a, Z)
        writer.define("With the entries", "a", M[1, 0])
        writer.define("and", "b", M[1, 1])
        template = "{} >= 0 implies det(z*eye(2) - M(lambda)) == (z - ({}))*(z - ({}))"
        text = "real eigenvalues are the roots in"
        writer.result("eigenvalues", text, template, discriminant, *roots, over=["z in reals"])
        template = "{} < 0 implies spectral_radius(M(lambda)) == {}"
        modulus = sympy.sqrt(sympy.expand(roots[0] * roots[1]))
        writer.result("modulus", "and conjugate ones have one modulus:", template, discriminant, modulus)
    conditions = jury_conditions(p)
    template = "spectral_radius(M(lambda)) < 1 iff " + " and ".join(["{} > 0"] * len(conditions))
    writer.result("region", "By Jury's criterion, the stability region is", template, *conditions)
    return writer.finished()
