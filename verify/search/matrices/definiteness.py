"""`psd` and `pd`: shown by Schur complements or by minors, and used through trace(AG) >= 0 or through minors."""

from collections.abc import Sequence
from functools import partial

from flint import fmpq, fmpq_mat

from symbolic.language.build import lt, normal
from symbolic.language.matrices import entries
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.goal import Goal
from verify.kernel.matrices import Grid, grid, is_fixed, literal
from verify.kernel.polynomials import Polynomial, Ring, atoms_of
from verify.kernel.rules import matrices
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, Stuck
from verify.search.matrices.polynomials import lowest_terms
from verify.search.matrices.spectra import spectral_terms
from verify.search.terms.rational import vanishes

DEFINITE = ("psd", "pd")
MOST_MINORS_ORDER = 5


def _is_definiteness(statement: Expr) -> bool:
    return statement.op in DEFINITE and is_fixed(statement.args[0])


def _given(goal: Goal) -> list[Expr]:
    return list(filter(_is_definiteness, goal.hypotheses))


def by_pairing(at: Attempt) -> None:
    """Write the conclusion's slack as a sum of traces of AG, one for each A that is given as semidefinite."""
    given = _given(at.goal)
    if given and _is_definiteness(at.goal.conclusion):
        form = next(
            s
            for s in subterms(matrices.criterion(at.goal.conclusion, "form"), under_binders=True)
            if s.op in ("le", "lt")
        )
        if _weights(slack(form), [grid(h.args[0]) for h in given]):
            _replaced(at, at.goal.conclusion, "form").solve()
    elif given and at.goal.conclusion.op in ("le", "lt") and is_comparison(at.goal.conclusion):
        for chosen in [[h] for h in given] + [given] * (len(given) > 1):
            weights = _weights(slack(at.goal.conclusion), [grid(h.args[0]) for h in chosen])
            if weights and at.tries(partial(_paired, list(zip(chosen, weights, strict=True))), 0.6):
                return


def _paired(pairs: Sequence[tuple[Expr, Grid]], at: Attempt) -> None:
    for hypothesis, G in pairs:
        at = at.then(matrices.pairing, hypothesis, literal(G))
    at.keep(lambda h: h.op not in DEFINITE).solve()


def _weights(target: Expr, given: Sequence[Grid]) -> list[Grid] | None:
    """Symmetric G, free of the atoms of the A, with the sum of trace(AG) equal to the target's part in those atoms."""
    cells = [(k, i, j) for k, A in enumerate(given) for j in range(len(A)) for i in range(j + 1)]
    ring = Ring([target, *(x for A in given for x in entries(A))])
    own = {ring.position(atom) for A in given for atom in atoms_of(*entries(A))}
    columns = [ring.quotient(given[k][i][j] * (1 if i == j else 2)) for k, i, j in cells]
    top, bottom = ring.quotient(target)
    if not all(b.is_one() for _, b in columns) or any(bottom.degrees()[i] > 0 for i in own):
        return None
    wanted: dict[tuple[int, ...], Polynomial] = {}
    for powers, c in top.terms():
        key, rest = (tuple(n * ((i in own) == side) for i, n in enumerate(powers)) for side in (True, False))
        wanted[key] = wanted.get(key, 0) + ring.context.from_dict({rest: c})
    monomials = list(dict.fromkeys(m for column, _ in columns for m in column.monoms()))
    if not any(any(m) for m in wanted) or any(any(m) and m not in monomials for m in wanted):
        return None
    unit = range(len(monomials))
    rows = [[a.to_dict().get(m, 0) for a, _ in columns] + [int(i == r) for i in unit] for r, m in enumerate(monomials)]
    solution = dict.fromkeys(cells, zero := ring.one * 0)
    for row in fmpq_mat(rows).rref()[0].tolist():
        value = sum((c * wanted.get(m, zero) for c, m in zip(row[len(cells) :], monomials, strict=True)), zero)
        if (cell := next((cell for cell, c in zip(cells, row, strict=False) if c != fmpq(0)), None)) is not None:
            solution[cell] = value
        elif not value.is_zero():
            return None
    return [
        tuple(
            tuple(lowest_terms(ring, solution[k, min(i, j), max(i, j)], bottom) for j in range(len(A)))
            for i in range(len(A))
        )
        for k, A in enumerate(given)
    ]


def by_dominance(at: Attempt) -> None:
    """From order 3 on, where it is shorter than elimination."""
    conclusion = at.goal.conclusion
    large = _is_definiteness(conclusion) and len(grid(conclusion.args[0])) > 2
    if large and not looks_false(at.goal.hypotheses, matrices.dominance(conclusion)):
        at.close(matrices.dominant)


def by_schur(at: Attempt) -> None:
    """LDLᵀ, for as long as some row vanishes or some pivot is plainly positive."""
    if not _is_definiteness(at.goal.conclusion) or _given(at.goal):
        return
    start = at
    while _is_definiteness(at.goal.conclusion) and (step := _pivot(at)):
        at = _tidied(at.then(matrices.schur, *step))
    if at is not start:
        at.solve()


def _pivot(at: Attempt) -> tuple[int, bool] | None:
    A = grid(at.goal.conclusion.args[0])
    if len(A) == 1:
        return None
    for k, row in enumerate(A):
        if at.goal.conclusion.op == "psd" and all(map(vanishes, row)):
            return k, True
    by_size = sorted(range(len(A)), key=lambda k: A[k][k].size)
    return next(((k, False) for k in by_size if at.shows(lt(0, A[k][k]))), None)


def _tidied(at: Attempt) -> Attempt:
    """Entries in lowest terms, so that complements do not nest. An entry whose divisors resist is left as it is."""
    if not _is_definiteness(at.goal.conclusion):
        return at
    terms = sorted(set(entries(grid(at.goal.conclusion.args[0]))), key=lambda x: (-x.size, hash(x)))
    ring = Ring(terms)
    for x in terms:
        if (short := lowest_terms(ring, *ring.quotient(x))).size < x.size:
            try:
                at = at.rewrite(x, short, within=[at.goal.conclusion])
            except Stuck:
                at.check_time()
    return at


def by_minors(at: Attempt) -> None:
    _by_test(at, "minors")


def by_coefficients(at: Attempt) -> None:
    _by_test(at, "coefficients")


def _by_test(at: Attempt, test: matrices.Test) -> None:
    statements = [s for s in subterms(*at.goal.statements) if _is_definiteness(s)]
    if test == "minors" and any(s.op == "psd" and len(grid(s.args[0])) > MOST_MINORS_ORDER for s in statements):
        return
    if "matpow" in at.goal.conclusion.ops and not _is_definiteness(at.goal.conclusion):
        return  # induction wants the hypotheses as they are
    if "matpow" not in at.goal.ops and spectral_terms(*at.goal.statements):
        return  # those come first, and bring tests of their own
    rest = _tidied(at)
    statements = [s for s in subterms(*rest.goal.statements) if _is_definiteness(s)]
    for statement in statements:
        rest = _replaced(rest, statement, test)
    if statements:
        rest.solve()


def _replaced(at: Attempt, statement: Expr, test: matrices.Test) -> Attempt:
    return at.then(matrices.definite, statement, test).rewrite(statement, normal(matrices.criterion(statement, test)))
