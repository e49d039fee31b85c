"""Bounds on the spectral radius of a matrix of any order that need no strict test.

Reference: Horn and Johnson, Matrix Analysis, 2nd edition, Corollary 6.1.8 (weighted sums) and Problem 5.6.P21.
"""

from symbolic.language.build import all_of, call, conjuncts, le, lt, total
from symbolic.language.matrices import entries, transpose
from symbolic.language.tree import ONE, Expr
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.matrices import characteristic, grid
from verify.kernel.rules.spectra import roots_inside


@rule
def row_sums(goal: Goal, v: tuple[Expr, ...], transposed: bool) -> Subgoals:
    """spectral_radius(A) <= c if |A|·v <= c·v for a positive vector v, or likewise for Aᵀ; the same with `<`.

    Look at the row in which an eigenvector is largest against v (Gershgorin). With v = (1, …, 1), the sums of both the
    rows and the columns bound the norm (Schur).
    """
    require(goal.conclusion.op in ("lt", "le"), "the conclusion is not an inequality")
    term, c = goal.conclusion.args
    require(term.op in ("spectral_radius", "norm"), "the conclusion does not bound a spectral radius or a norm")
    A = grid(term.args[0])
    require(len(v) == len(A) == len(A[0]) and all(x.sort.is_real for x in v), "the weights do not fit the matrix")
    require(term.op == "spectral_radius" or set(v) == {ONE}, "a norm takes no weights")
    matrices = (A, transpose(A)) if term.op == "norm" else (transpose(A) if transposed else A,)
    sums = (
        call(goal.conclusion.op, total(call("abs", a) * x for a, x in zip(row, v, strict=True)), c * weight)
        for M in matrices
        for row, weight in zip(M, v, strict=True)
    )
    return goal.needs(*(lt(0, x) for x in v), *sums)


@rule
def marginal(goal: Goal, hypothesis: Expr) -> Subgoals:
    """If spectral_radius(A) <= c for a real A, the inequalities of the Schur–Cohn test hold at c with `<=` for `<`.

    They hold strictly at every radius above c, and their sides are polynomials in the radius.
    """
    goal.must_have(hypothesis)
    require(hypothesis.op == "le" and hypothesis.args[0].op == "spectral_radius", "no spectral radius is bounded")
    term, c = hypothesis.args
    A = grid(term.args[0])
    require(all(x.sort.is_real for x in (*entries(A), c)), "the matrix or the bound is not real")
    tests = conjuncts(roots_inside(characteristic(A), "disc", c))
    return (goal.assuming(all_of(*(le(*test.args) for test in tests))),)
