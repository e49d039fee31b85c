"""Sums, series and powers of a matrix."""

from symbolic.language.tree import ZERO, Bind, Expr
from verify.report.proofs.reasons import Reason, by, fixed, routine, tells
from verify.report.proofs.tree import Proof

fixed(
    split_range=routine("splitting the range", effort=0.6),
    reindex=by("shifting the index"),
    dot_sum=routine("linearity"),
    exchange=by("exchanging the sums"),
    attained=by("the finiteness of the range"),
    dominated=by("the triangle inequality"),
    diverges=by("comparison with a divergent series"),
    bounded_series=by("the bound on the partial sums"),
    terms_vanish=by("the convergence of the series"),
    partial_sums=by("the definition of a series"),
)


@tells("matrix_power")
def matrix_power(step: Proof, *_: object) -> Reason:
    return routine(step.assumed()[0], effort=0.1) if step.assumed() else routine()


@tells("termwise")
def termwise(step: Proof, relation: str, sums: tuple[Bind, ...], weights: tuple[Expr, ...], F: Bind) -> Reason:
    return by("summing term by term" if F.body is ZERO else "summing and telescoping")
