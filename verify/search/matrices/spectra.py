"""Norms, extreme eigenvalues and spectral radii.

A term that is only ever compared with something goes by the tests for a bound, which are polynomial. Otherwise it goes
by a closed form, from the factors of the characteristic polynomial; or, failing that, it is the least of its bounds.
"""

from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import product

from symbolic.language.build import FALSE, all_of, any_of, call, le, lt, negate, normal
from symbolic.language.sorts import BOOL
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ZERO, App, Expr, Num
from verify.kernel.goal import Goal
from verify.kernel.matrices import characteristic, grid, is_fixed
from verify.kernel.numerals import truth
from verify.kernel.polynomials import Ring
from verify.kernel.rules import arithmetic, logic, spectra
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.spectra import SPECTRAL, Coefficients
from verify.numeric.landmarks import folded
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.matrices.polynomials import in_powers_of, monic_factors
from verify.search.matrices.preparation import TESTED, without_radicals
from verify.search.polynomial.factors import by_shape
from verify.search.terms.rational import factorisation, forget_value, vanishes


def spectral_terms(*statements: Expr) -> list[Expr]:
    return [t for t in subterms(*statements) if t.op in SPECTRAL and is_fixed(t.args[0])]


@lru_cache(maxsize=256)
def _factors(term: Expr) -> tuple[Coefficients, ...]:
    return monic_factors(characteristic(spectra.eigenvalue_matrix(term)))


def with_closed_forms(at: Attempt, terms: Iterable[Expr]) -> Attempt:
    """Put a closed form for each of these terms that has one."""
    for term in sorted(terms, key=lambda t: -t.size):
        factors = _factors(term)
        small = all(len(f) == 1 or (len(f) == 2 and all(c.sort.is_real for c in f)) for f in factors)
        if small or (term.op == "spectral_radius" and len(factors) > 1):
            at = at.then(spectra.spectrum, term, factors).rewrite(term, spectra.closed_form(term, factors))
    return at


def _splitting(at: Attempt) -> None:
    """Where the closed form brings in no root of a variable."""
    terms = spectral_terms(*at.goal.statements)
    _finish(at, with_closed_forms(at, filter(_splits, terms)))


def _splits(term: Expr) -> bool:
    factors = _factors(term)
    return len(factors) > 1 if term.op == "spectral_radius" else all(map(_has_plain_roots, factors))


def _has_plain_roots(factor: Coefficients) -> bool:
    """Is it linear, or a quadratic whose discriminant is a constant times a square?"""
    if len(factor) != 2:
        return len(factor) == 1
    discriminant = factor[0] ** 2 - 4 * factor[1]
    return all(n % 2 == 0 for _, n in factorisation(*Ring([discriminant]).quotient(discriminant))[1])


def _closed_forms(at: Attempt) -> None:
    _finish(at, with_closed_forms(at, spectral_terms(*at.goal.statements)))


def _bounds(at: Attempt) -> None:
    rest = at
    for term in spectral_terms(*at.goal.statements):
        rest = with_bounds(rest, term)
    _finish(at, rest)


def with_bounds(at: Attempt, term: Expr) -> Attempt:
    """Put its test for each bound on the term, provided that the term occurs nowhere else."""
    isolated = {c: _isolate(c, term) for c in _comparisons(at.goal, term)}
    bounds = [bound for new in isolated.values() if new for bound in subterms(new) if term in bound.args]
    if not all(isolated.values()) or not all(map(partial(_has_test, term), bounds)):
        return at
    for old, new in isolated.items():
        at = at.rewrite(old, new or old, partial(_opaquely, term))
    for bound in dict.fromkeys(bounds):
        c, strict = _reading(term, bound)
        comparison, condition = spectra.bound_condition(term, c, strict)
        at = at.then(spectra.spectral_bound, term, c, strict)
        if comparison is not bound:
            test, condition = logic.equal(comparison, normal(condition)), negate(condition)
            at = at.have(logic.equal(bound, condition), partial(_by_negating, test))
            at = at.without(test)
        at = at.rewrite(bound, normal(condition))
    return at


def _reading(term: Expr, bound: Expr) -> tuple[Expr, bool]:
    """The bound is a test of `spectral_bound` or its negation: against which c, and is the test strict?"""
    direct = bound.args[term.op == "eig_min"] is term
    return bound.args[bound.args[0] is term], (bound.op == "lt") == direct


def _has_test(term: Expr, bound: Expr) -> bool:
    small = len(grid(term.args[0])) == 2 and term.args[0].sort.kind == "real"
    return term.op != "spectral_radius" or small or _reading(term, bound)[1]


def _by_negating(equivalence: Expr, at: Attempt) -> None:
    for direction in at.keep(lambda h: h is equivalence).apply(logic.split):
        for case in direction.apply(logic.either, equivalence):
            _clash(case)


def _clash(at: Attempt) -> None:
    """Close a goal of propositional logic whose hypotheses hold the conclusion, or a statement and its negation."""
    goal = at.goal
    if goal.evident(goal.conclusion) or any(truth(h) is False or negate(h) in goal.hypotheses for h in goal.hypotheses):
        at.apply(logic.assumption)
        return
    cases = next((h for h in goal.hypotheses if h.op == "or"), None)
    for part in at.apply(logic.either, cases) if cases else at.apply(logic.split):
        _clash(part)


def _comparisons(goal: Goal, term: Expr) -> list[Expr]:
    """The innermost statements in which the term occurs."""
    atomic = (s for s in subterms(*goal.statements) if s.sort == BOOL and all(a.sort != BOOL for a in s.args))
    return [s for s in atomic if term in subterms(s, under_binders=True)]


def _isolate(statement: Expr, term: Expr) -> Expr | None:
    """An equivalent statement, in which the term occurs only as one side of `<` or `<=`."""
    if term not in subterms(statement, under_binders=True):
        return statement
    if not is_comparison(statement) or not all(side.sort.is_real for side in statement.args):
        return None
    (a, b), op = statement.args, statement.op
    if op in ("eq", "ne"):
        join, parts = (all_of, [le(a, b), le(b, a)]) if op == "eq" else (any_of, [lt(a, b), lt(b, a)])
    elif a.op in ("max", "min") and term in subterms(a):
        join, parts = all_of if a.op == "max" else any_of, [App(op, (part, b)) for part in a.args]
    elif b.op in ("max", "min") and term in subterms(b):
        join, parts = any_of if b.op == "max" else all_of, [App(op, (a, part)) for part in b.args]
    else:
        return _solved(statement, term)
    results = [result for part in parts if (result := _isolate(part, term))]
    return join(*results) if len(results) == len(parts) else None


def _solved(inequality: Expr, term: Expr) -> Expr | None:
    (a, b), op = inequality.args, inequality.op
    if term in (a, b) and term not in subterms(b if a is term else a, under_binders=True):
        return inequality
    p = in_powers_of(slack(inequality), term)
    if not p or not isinstance(p[0], Num) or term in subterms(*p, under_binders=True):
        return None
    c, rising = -p[-1] / p[0], p[0].value > 0
    if len(p) == 2:
        return App(op, (c, term) if rising else (term, c))
    if len(p) == 3 and p[1] is ZERO and term.op in ("norm", "spectral_radius"):
        root = call("sqrt", c)
        return any_of(lt(c, 0), App(op, (root, term))) if rising else all_of(le(0, c), App(op, (term, root)))
    return None


def _opaquely(term: Expr, at: Attempt) -> None:
    """Prove an isolation, which holds of any numbers in place of the spectral terms and of the bounds that it keeps."""
    old, new = (set(subterms(side)) for side in at.goal.conclusion.args)
    kept = {c for bound in new if term in bound.args for c in bound.args if c in old and c.args and c is not term}
    at = at.keep(lambda h: TESTED.isdisjoint(h.ops))
    if term.op in ("norm", "spectral_radius"):
        at = at.have(le(0, term), by_shape)
    for t in sorted({*kept, *spectral_terms(at.goal.conclusion)}, key=lambda t: (-t.size, hash(t))):
        r = at.fresh("r")
        at = forget_value(at, t, r)
    at.solve()


def _least_bounds(at: Attempt) -> None:
    """A term is a bound on itself, and not a strict one."""
    rest = at
    if at.goal.conclusion.op == "le" and at.goal.conclusion.args[0].op == "spectral_radius":
        rest = rest.then(logic.suppose, FALSE)
    for term in spectral_terms(*at.goal.statements):
        r = rest.fresh("r")
        rest = rest.then(logic.name, r, term)
        bounds = [bound for bound in (le(term, r), le(r, term)) if _has_test(term, bound)]
        for bound in bounds + [le(0, r)] * (term.op in ("norm", "spectral_radius")):
            rest = rest.have(bound, partial(_by_name, r, term))
        rest = with_bounds(rest.without(logic.equal(r, term)), term)
    if not spectral_terms(*rest.goal.statements):
        _finish(at, rest)


def _by_name(r: Expr, term: Expr, at: Attempt) -> None:
    at = at.rewrite(r, term)
    at.apply(arithmetic.combine, (), term if ZERO in at.goal.conclusion.args else ZERO)


def _lyapunov(at: Attempt) -> None:
    """P may be a matrix that is given as definite, or what is left of one when the variables of A are zero."""
    term = at.goal.conclusion.args[0] if at.goal.conclusion.op in ("lt", "le") else ZERO
    if term.op != "spectral_radius" or term.args[0].sort.kind != "real":
        return
    A = term.args[0]
    given = [h.args[0] for h in at.goal.hypotheses if h.op in ("psd", "pd") and h.args[0].sort == A.sort]
    constant = [folded(substitute(H, dict.fromkeys(A.free, ZERO))) for H in given]
    for P, transposed in product(dict.fromkeys((*given, *constant)), (False, True)):
        subgoals = Attempt(at.goal, at.search).apply(spectra.lyapunov, P, transposed)
        if not any(looks_false(at.goal.hypotheses, subgoal.goal.conclusion) for subgoal in subgoals):
            at.close(spectra.lyapunov, P, transposed)
            return


def _finish(at: Attempt, rest: Attempt) -> None:
    if rest is not at:
        rest.solve()


def _by_symmetry(at: Attempt) -> Attempt:
    """Extreme eigenvalues have tests that are linear in the matrix."""
    for term in spectral_terms(*at.goal.statements):
        A, M = grid(term.args[0]), term.args[0]
        square = term.op in ("norm", "spectral_radius") and len(A) == len(A[0]) and M.sort.kind == "real"
        if square and all(vanishes(x - A[j][i]) for i, row in enumerate(A) for j, x in enumerate(row[:i])):
            at = at.then(spectra.symmetric_size, term).rewrite(term, spectra.largest_modulus(M))
    return at


def _each_way(at: Attempt) -> None:
    if spectral_terms(*at.goal.statements):
        rest = _by_symmetry(without_radicals(at))
        conclusion = rest.goal.conclusion
        alike = conclusion.op == "eq" and all(side.op in SPECTRAL for side in conclusion.args)
        middle = (_closed_forms, _bounds) if alike else (_bounds, _closed_forms)
        any(rest.tries(way, 0.65) for way in (_lyapunov, _splitting, *middle, _least_bounds))


def by_spectra(at: Attempt) -> None:
    if "matpow" not in at.goal.ops:
        _each_way(at)


def by_spectra_of_powers(at: Attempt) -> None:
    """Induction, which knows more about a symbolic power of a matrix, has had its turn."""
    if "matpow" in at.goal.ops:
        _each_way(at)
