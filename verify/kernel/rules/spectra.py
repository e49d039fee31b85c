"""Eigenvalues, singular values, and where the roots of a real polynomial lie.

A polynomial is the tuple of its coefficients, from that of the highest power.

References: Horn and Johnson, Matrix Analysis, 2nd edition, Theorem 4.2.2 (Rayleigh) and Example 5.6.6 (the norm);
Gantmacher, The Theory of Matrices, volume 2, chapter XV, sections 6 and 13 (Hurwitz; Liénard and Chipart).
"""

from collections.abc import Sequence
from functools import reduce
from typing import Literal

from symbolic.language.build import TRUE, WHOLE, all_of, call, eq, forall, implies, le, lt, product, total
from symbolic.language.matrices import entries, entrywise, transpose
from symbolic.language.sorts import COMPLEX
from symbolic.language.traversal import fresh
from symbolic.language.tree import ONE, ZERO, Expr, Num
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.matrices import (
    Grid,
    characteristic,
    determinant,
    equality,
    gram,
    grid,
    is_fixed,
    literal,
    matrix_product,
    shifted,
)
from verify.kernel.rules.logic import equal

SPECTRAL = ("norm", "eig_min", "eig_max", "spectral_radius")
Coefficients = tuple[Expr, ...]
Region = Literal["disc", "half-plane"]
MAX_DEGREE = 12


@rule
def spectral_bound(goal: Goal, term: Expr, c: Expr, strict: bool) -> Subgoals:
    """For a symmetric A, eig_max(A) <= c exactly when c − A is semidefinite, and eig_min(A) >= c when A − c is.

    norm(A) <= c says that c >= 0 and that c² − AᵀA is semidefinite. Strict bounds go with definite matrices.
    spectral_radius(A) < c says that the characteristic polynomial's roots lie in the open disc of radius c > 0. Those
    of z² − tz + d lie in the closed disc exactly when |t| <= 2c, |t|·c <= c² + d and d <= c².
    """
    comparison, condition = bound_condition(term, c, strict)
    return *goal.needs(_symmetry(term)), goal.assuming(equal(comparison, condition))


def bound_condition(term: Expr, c: Expr, strict: bool) -> tuple[Expr, Expr]:
    """A comparison of the term with c, and what it is equivalent to."""
    A = _real_form(_matrix_of(term))
    below, definite = (lt, "pd") if strict else (le, "psd")
    if term.op == "eig_min":
        return below(c, term), call(definite, literal(entrywise(lambda x: -x, shifted(c, A))))
    if term.op == "eig_max":
        return below(term, c), call(definite, literal(shifted(c, A)))
    if term.op == "norm":
        return below(term, c), all_of(below(0, c), call(definite, literal(shifted(c**2, gram(A)))))
    if strict:
        return lt(term, c), all_of(lt(0, c), roots_inside(characteristic(A), "disc", c))
    require(len(A) == 2, "a closed disc is tested only for real matrices of order 2")
    t, d = A[0][0] + A[1][1], determinant(A)
    return le(term, c), all_of(le(t, 2 * c), le(-t, 2 * c), le(t * c, c**2 + d), le(-t * c, c**2 + d), le(d, c**2))


@rule
def lyapunov(goal: Goal, P: Expr, transposed: bool) -> Subgoals:
    """spectral_radius(A) <= c if c >= 0, P is definite and c²P − AᵀPA is semidefinite; `<` if that is definite.

    At an eigenvector v the form is (c² − |λ|²)·v*Pv (Stein). A and its transpose have the same eigenvalues.
    """
    require(goal.conclusion.op in ("lt", "le"), "the conclusion is not an inequality")
    term, c = goal.conclusion.args
    require(term.op == "spectral_radius", "the conclusion does not bound a spectral radius")
    require(is_fixed(term.args[0]), "the size of the matrix is not fixed")
    A = call("transpose", term.args[0]) if transposed else term.args[0]
    decrease = literal(grid(c**2 * P - call("transpose", A) * P * A))
    definite = call("pd" if goal.conclusion.op == "lt" else "psd", decrease)
    return goal.needs(le(0, c), equality(grid(P), transpose(grid(P))), call("pd", P), definite)


@rule
def symmetric_size(goal: Goal, term: Expr) -> Subgoals:
    """The norm and the spectral radius of a real symmetric matrix are both max(eig_max, −eig_min)."""
    require(term.op in ("norm", "spectral_radius"), "the term is not a norm or a spectral radius")
    size = largest_modulus(term.args[0])
    return *goal.needs(_symmetry(size.args[0])), goal.assuming(eq(term, size))


def largest_modulus(A: Expr) -> Expr:
    return call("max", call("eig_max", A), -call("eig_min", A))


@rule
def norm_law(goal: Goal, term: Expr) -> Subgoals:
    """The norm is subadditive, submultiplicative and homogeneous, and a transpose has the same."""
    law = law_of_norm(term)
    require(law is not TRUE, "this is not the norm of a sum, product, multiple or transpose of fixed matrices")
    return (goal.assuming(law),)


def law_of_norm(term: Expr) -> Expr:
    """`true` where there is none."""
    if term.op != "norm" or not all(is_fixed(A) or A.sort.is_number for A in (*term.args, *term.args[0].args)):
        return TRUE
    sizes = [call("norm" if is_fixed(A) else "abs", A) for A in term.args[0].args]
    match term.args[0].op:
        case "add" | "sub":
            return le(term, sizes[0] + sizes[1])
        case "matmul":
            return le(term, sizes[0] * sizes[1])
        case "mul" | "neg" | "transpose":
            return eq(term, product(sizes))
    return TRUE


@rule
def spectrum(goal: Goal, term: Expr, factors: tuple[Coefficients, ...]) -> Subgoals:
    """The eigenvalues are the roots of the factors of the characteristic polynomial, and norm(A)² = eig_max(AᵀA).

    A factor is monic, and is given without its leading 1. A real z² + bz + c has the roots (−b ± √(b² − 4c))/2, or else
    two of modulus √c; so, as the root of a negative number counts as 0, the larger modulus is the larger of
    (|b| + √(b² − 4c))/2 and √c. Where there are several factors, each is left to its companion matrix instead.
    """
    actual = characteristic(eigenvalue_matrix(term))
    require(all(factors) and sum(map(len, factors)) == len(actual) - 1, "the degrees of the factors do not add up")
    claimed = reduce(convolve, [(ONE, *factor) for factor in factors])
    same = equality((actual,), (claimed,))
    return *goal.needs(_symmetry(term), same), goal.assuming(eq(term, closed_form(term, factors)))


def eigenvalue_matrix(term: Expr) -> Grid:
    """The matrix whose eigenvalues decide the term."""
    A = _matrix_of(term)
    return gram(_real_form(A)) if term.op == "norm" else A


def closed_form(term: Expr, factors: Sequence[Coefficients]) -> Expr:
    def extreme(factor: Coefficients) -> Expr:
        real = all(c.sort.is_real for c in factor)
        if term.op == "spectral_radius" and len(factor) == 1:
            return call("abs", factor[0])
        if term.op == "spectral_radius" and (len(factors) > 1 or len(factor) > 2 or not real):
            return call("spectral_radius", literal(companion(factor)))
        require(real and len(factor) <= 2, "a factor is not real, or its degree is above 2")
        if len(factor) == 1:
            return -factor[0]
        b, c = factor
        gap = call("sqrt", b**2 - 4 * c)
        if term.op == "spectral_radius":
            return call("max", (call("abs", b) + gap) / 2, call("sqrt", c))
        return (-b - gap if term.op == "eig_min" else -b + gap) / 2

    parts = tuple(dict.fromkeys(map(extreme, factors)))
    result = call("min" if term.op == "eig_min" else "max", *parts) if len(parts) > 1 else parts[0]
    return call("sqrt", result) if term.op == "norm" else result


@rule
def stability(goal: Goal, p: Coefficients, region: Region, c: Expr) -> Subgoals:
    """The Routh–Hurwitz and Schur–Cohn tests: when each root z of a real polynomial has re(z) < c, or |z| < c."""
    require(len(p) >= 2 and all(a.sort.is_real for a in (*p, c)), "the polynomial is constant, or not real")
    proper = all_of(lt(0, p[0]), lt(0, c) if region == "disc" else TRUE)
    return *goal.needs(proper), goal.assuming(equal(all_roots(p, region, c), roots_inside(p, region, c)))


def all_roots(p: Coefficients, region: Region, c: Expr) -> Expr:
    z = fresh("z", c.free.union(*(a.free for a in p)), COMPLEX)
    value = total(a * z**k for k, a in enumerate(reversed(p)))
    return forall(z, WHOLE, implies(eq(value, 0), lt(call("abs" if region == "disc" else "re", z), c)))


def roots_inside(p: Coefficients, region: Region, c: Expr) -> Expr:
    """For a positive leading coefficient, and for a disc c > 0.

    z = s + c, or z = c·(1 + s)/(1 − s), maps re(s) < 0 onto the region. With its denominator cleared p becomes q, whose
    leading coefficient is positive if the roots of p are inside. Such a q has all its roots in re(s) < 0 exactly when
    its coefficients are positive, and so are its Hurwitz determinants of orders n − 1, n − 3, ….
    """
    n = len(p) - 1
    require(n <= MAX_DEGREE, "the degree is too high")
    top: Coefficients = (ONE, ONE if region == "disc" else c)
    bottom: Coefficients = (Num(-1) if region == "disc" else ZERO, ONE)
    rows = [reduce(convolve, [top] * k + [bottom] * (n - k)) for k in range(n, -1, -1)]
    scaled = tuple(a * c ** (n - i) if region == "disc" else a for i, a in enumerate(p))
    (q,) = matrix_product((scaled,), tuple(rows))
    hurwitz = tuple(tuple(q[k] if 0 <= (k := 2 * j - i + 1) <= n else ZERO for j in range(n)) for i in range(n))
    minors = (determinant(tuple(row[:size] for row in hurwitz[:size])) for size in range(n - 1, 1, -2))
    return all_of(*(lt(0, x) for x in (*q, *minors)))


def convolve(p: Coefficients, q: Coefficients) -> Coefficients:
    degrees = range(len(p) + len(q) - 1)
    return tuple(total(a * q[k - i] for i, a in enumerate(p) if 0 <= k - i < len(q)) for k in degrees)


def companion(factor: Coefficients) -> Grid:
    return (*grid(call("eye", len(factor)))[1:], tuple(-c for c in reversed(factor)))


def _real_form(A: Grid) -> Grid:
    """[[X, −Y], [Y, X]] is unitarily similar to X + iY beside its conjugate: it has that norm and spectral radius."""
    if all(x.sort.is_real for x in entries(A)):
        return A
    X, Y = (entrywise(lambda z, part=part: call(part, z), A) for part in ("re", "im"))
    pairs = list(zip(X, Y, strict=True))
    return (*((*x, *(-entry for entry in y)) for x, y in pairs), *((*y, *x) for x, y in pairs))


def _matrix_of(term: Expr) -> Grid:
    require(term.op in SPECTRAL, "the term is not a norm, an extreme eigenvalue or a spectral radius")
    return grid(term.args[0])


def _symmetry(term: Expr) -> Expr:
    A = _matrix_of(term)
    return equality(A, transpose(A)) if term.op in ("eig_min", "eig_max") else TRUE
