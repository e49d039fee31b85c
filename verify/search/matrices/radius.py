"""A spectral radius or a norm of order above 2, without the full test for its roots."""

from symbolic.language.build import FALSE, negate
from symbolic.language.matrices import transpose
from symbolic.language.tree import ONE, Expr
from verify.kernel.matrices import Grid, determinant, grid, is_fixed, shifted
from verify.kernel.rules import logic, radius
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import tidy

MOST_ORDER = 6


def _is_large(term: Expr, *ops: str) -> bool:
    if term.op not in ops or not is_fixed(term.args[0]):
        return False
    A = grid(term.args[0])
    return len(A) == len(A[0]) > 2


def by_row_sums(at: Attempt) -> None:
    """The weights are all 1, or else those that make every row but the first tight, as they would be for Perron."""
    conclusion = at.goal.conclusion
    if conclusion.op not in ("lt", "le") or not _is_large(term := conclusion.args[0], "spectral_radius", "norm"):
        return
    A, c = grid(term.args[0]), conclusion.args[1]
    ones: tuple[Expr, ...] = (ONE,) * len(A)
    options = [(ones, transposed) for transposed in (False, True)]
    if term.op == "spectral_radius" and conclusion.op == "le" and len(A) <= MOST_ORDER:
        options += [(_cofactors(shifted(c, M)), M is not A) for M in (A, transpose(A))]
    for v, transposed in options:
        subgoals = Attempt(at.goal, at.search).apply(radius.row_sums, v, transposed)
        if not any(looks_false(at.goal.hypotheses, subgoal.goal.conclusion) for subgoal in subgoals):
            at.close(radius.row_sums, v, transposed)
            return


def _cofactors(M: Grid) -> tuple[Expr, ...]:
    minors = (determinant(tuple(row[:j] + row[j + 1 :] for row in M[1:])) for j in range(len(M)))
    return tuple(tidy((-1) ** j * minor) for j, minor in enumerate(minors))


def by_marginal_stability(at: Attempt) -> None:
    """c < spectral_radius(A), or what follows from its negation, by the weak form of the test."""
    denial = negate(at.goal.conclusion)
    bounds = (h for h in (denial, *at.goal.hypotheses) if h.op == "le" and _is_large(h.args[0], "spectral_radius"))
    if "matpow" in at.goal.ops or not (bound := next(bounds, None)):
        return
    given = at.goal.hypotheses
    rest = at.then(logic.suppose, FALSE) if bound is denial else at
    rest = rest.then(radius.marginal, bound).without(bound)
    # It is often one of the inequalities alone that fails throughout.
    tests = [test for test in rest.goal.hypotheses if test not in given and bound is denial]
    for test in tests:
        if not looks_false(given, negate(test)) and at.shows(negate(test), seconds=0.3 * at.search.seconds_left):
            rest = rest.have(negate(test))
            break
    rest.solve()
