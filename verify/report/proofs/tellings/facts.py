"""The table of facts. One that every reader knows goes unsaid, a standard one by its name, any other by its source."""

from fnmatch import fnmatchcase

from verify.kernel.rules.facts import fact_claim
from verify.report.proofs.reasons import Reason, by, routine, tells
from verify.report.proofs.tree import Proof

_UNSAID = """antisymmetry integer-power-of-* integer-power-whole integer-power-nonzero integer-power-size size-of-*
integer-power-nonnegative integer-power-positive root-as-power power-of-* power-to-zero power-positive exp-zero log-one
exp-log root-of-square root-unique factorial-* *-odd cos-even *-as-exp tan-as-quotient *-of-pi erf-zero
matrix-law-inverse matrix-law-power matrix-law-ones matrix-law-diagonal matrix-law-*root
matrix-law-*definite-*eigenvalue
matrix-test-definite-invertible matrix-test-inverse matrix-test-*solution matrix-use-stable matrix-use-convergent
matrix-use-length matrix-test-*-solvable matrix-bound-rank matrix-bound-determinant-of-identity"""
_NAMES = {
    "matrix-*schur*": "taking the Schur complement",
    "matrix-form-*border": "taking the Schur complement",
    "matrix-*bounded-real": "the bounded-real lemma",
    "matrix-law-*lyapunov": "the Lyapunov equation",
    "matrix-law-*stein": "the Lyapunov equation",
    "matrix-*lyapunov*": "Lyapunov’s theorem",
    "matrix-*stein*": "Lyapunov’s theorem",
    "matrix-test-invariance": "Lyapunov’s theorem in its weak form",
    "matrix-*pseudo-inverse*": "the Moore–Penrose equations",
    "matrix-*kronecker*": "the laws of the Kronecker product",
    "matrix-*weyl*": "Weyl’s inequality",
    "matrix-bound-sylvester-*": "Sylvester’s determinant identity",
    "matrix-bound-determinant-of-sum": "the determinant lemma",
    "matrix-bound-determinant-of-*": "the laws of determinants",
    "matrix-bound-log-determinant*": "the concavity of log det",
    "matrix-bound-rank-*": "the laws of ranks",
    "matrix-series-neumann": "the Neumann series",
    "matrix-test-*definite": "the definition of a definite matrix",
    "matrix-test-unit-vectors": "the definition of a definite matrix",
    "matrix-test-invertible": "the triviality of its kernel",
    "matrix-test-transpose-invertible": "the triviality of its transpose’s kernel",
    "matrix-law-*eigenvalue": "Rayleigh’s principle",
    "matrix-test-*eigenvalue*": "Rayleigh’s principle",
    "matrix-form-*eigenvector": "the spectral theorem",
    "matrix-law-*norm": "the definition of the norm",
    "matrix-*norm-at-most": "the definition of the norm",
    "matrix-*norm-below": "the definition of the norm",
    "factorial-robbins": "Stirling’s formula with Robbins’s bounds",
    "integer-gap": "the gap between integers",
    "squares-l?": "taking roots",
    "square-root-rises": "taking roots",
    "bound-on-sum": "the triangle inequality",
    "bound-on-square": "squaring",
    "geometric-below-exponential": "raising to a power",
    "integer-power-bernoulli": "Bernoulli’s inequality",
    "integer-power-below-exp": "1 + x ≤ exp(x)",
    "integer-power-peak": "the inequality of the arithmetic and geometric means",
    "integer-power-*": "the monotonicity of powers",
    "power-rises-with-base": "the monotonicity of powers",
    "exp-tangent": "the convexity of exp",
    "log-tangent": "the concavity of log",
    "exp-tangent-at": "the convexity of exp",
    "log-tangent-at": "the concavity of log",
    "quadratic-changes-sign": "the formula for the roots of a quadratic, and its sign between them",
    "quadratic-roots-in-disc": "the Schur–Cohn test for the roots of a quadratic",
    "companion-eigenvalues": "taking the eigenvalues",
    "schur-cohn-*": "the Schur–Cohn test",
    "norm-of-two-by-two": "the formula for the norm of a 2 × 2 matrix",
    "binomial-theorem*": "the binomial theorem",
    "binomial-*": "the definition of a binomial coefficient",
    "geometric-series": "the geometric series",
    "stirling-series": "Stirling’s series",
    "log-series": "the power series of log",
    "*-series": "the standard power series",
    "pythagoras": "sin² + cos² = 1",
    "???-sum": "the addition formula",
    "*cauchy-schwarz": "the Cauchy–Schwarz inequality",
    "aligned-vector": "the case of equality in the Cauchy–Schwarz inequality",
}


@tells("fact")
def fact(step: Proof, name: str, *_: object) -> Reason:
    if name not in _NAMES and any(fnmatchcase(name, pattern) for pattern in _UNSAID.split()):
        return routine(effort=0.1)
    if name in ("bound-on-product", "bound-on-power"):
        return routine("multiplying bounds", effort=0.5)
    words = next((words for pattern, words in _NAMES.items() if fnmatchcase(name, pattern)), None)
    return by(words or f"a standard fact ({fact_claim(name).source})")
