"""Matrices of fixed size: definiteness, eigenvalues and stability."""

from symbolic.language.build import product, total
from symbolic.language.traversal import fresh
from symbolic.language.tree import ONE, Expr
from verify.kernel.matrices import grid
from verify.report.proofs.reasons import Reason, by, fixed, listed, routine, tells
from verify.report.proofs.tree import Proof

fixed(
    entrywise=Reason(("multiplying out the matrices",), effort=0.6, restates=True),
    dominant=by("Gershgorin’s theorem, as each diagonal entry outweighs the rest of its row"),
    symmetric_size=by("the symmetry of the matrix"),
    norm_law=by("the laws of a norm"),
    marginal=by("the Schur–Cohn test in its weak form"),
)
_TESTS = {
    "form": "the definition of a definite matrix",
    "minors": "Sylvester’s criterion",
    "coefficients": "the signs of the characteristic polynomial’s coefficients",
}


@tells("definite")
def definite(step: Proof, statement: Expr, test: str) -> Reason:
    return routine(_TESTS[test]) if test == "form" else by(_TESTS[test])


@tells("schur")
def schur(step: Proof, k: int, vanishes: bool = False) -> Reason:
    smaller = step.subgoals[-1].conclusion.args[-1]
    if vanishes:
        return Reason((), (f", as row and column {k + 1} are zero",))
    pivot = grid(step.goal.conclusion.args[0])[k][k]
    return Reason((), (f", as the positive pivot in row {k + 1}, ", pivot, ", has the Schur complement ", smaller))


@tells("pairing")
def pairing(step: Proof, hypothesis: Expr, G: Expr) -> Reason:
    return by("the trace of the product of ", hypothesis.args[0], " with the semidefinite ", G)


@tells("spectral_bound")
def spectral_bound(step: Proof, term: Expr, *_: object) -> Reason:
    return by("the Schur–Cohn test" if term.op == "spectral_radius" else "Rayleigh’s principle")


@tells("lyapunov")
def lyapunov(step: Proof, P: Expr, transposed: bool) -> Reason:
    return by("Stein’s theorem for ", "the transpose and " * transposed, "the Lyapunov matrix ", P)


@tells("spectrum")
def spectrum(step: Proof, term: Expr, factors: tuple[tuple[Expr, ...], ...]) -> Reason:
    z = fresh("z", step.goal.free)
    polynomials = (total(c * z ** (len(factor) - i) for i, c in enumerate((ONE, *factor))) for factor in factors)
    which = "the Gram matrix’s characteristic polynomial " if term.op == "norm" else "the characteristic polynomial "
    has_roots = any(len(factor) == 2 for factor in factors) and term.op == "spectral_radius"
    return Reason((which, product(polynomials)), ("; here the root of a negative number counts as 0",) * has_roots)


@tells("stability")
def stability(step: Proof, p: object, region: str, c: Expr) -> Reason:
    return by("the Schur–Cohn test" if region == "disc" else "the Routh–Hurwitz test")


@tells("row_sums")
def row_sums(step: Proof, v: tuple[Expr, ...], transposed: bool) -> Reason:
    if step.goal.conclusion.args[0].op == "norm":
        return by("Schur’s bound by the sums of rows and columns")
    return by(f"Gershgorin’s theorem for the {'columns' if transposed else 'rows'}, with the weights ", *listed(v))
