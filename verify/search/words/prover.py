"""Which method serves which goal about matrices of any size.

First the laws of the goal's functions are added. Then the methods are tried at rising effort: multiplying out, sums of
congruences, one eigenvalue at a time, a test from the table, and the goal as one about numbers.
"""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import FALSE, call, eq, le, lt, negate
from symbolic.language.sorts import REAL, SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.kernel.goal import Goal, Rejected
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules import eigenvalues, facts, logic, words
from verify.kernel.sizes import unwrapped
from verify.kernel.words.relations import symmetric_in
from verify.kernel.words.scalars import atoms_in
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.moves import abstractly
from verify.search.terms.rational import factored
from verify.search.words import facts as table
from verify.search.words.identities import OVERLAPS, by_multiplying_out, obstacles, with_equal_arguments
from verify.search.words.numbers import as_numbers, by_bounds, is_about_numbers
from verify.search.words.order import by_congruences, by_vanishing
from verify.search.words.setting import Setting, has_arrays, is_relation

_SPECTRAL = ("norm", "eig_min", "eig_max", "sigma_min", "spectral_radius", "hinf")


def has_letters(goal: Goal) -> bool:
    """Does it hold a matrix that is not given by its entries?"""
    return "sized" in goal.ops or "ones" in goal.ops or any(x.sort.shape for x in goal.free)


def fitted(at: Attempt) -> Attempt:
    """Without the marks of size that substitution has left around whole terms."""
    statements = list(at.goal.statements)
    return at if unwrapped(statements)[0] == statements else at.then(words.fit_sizes)


def with_laws(at: Attempt) -> Attempt:
    at = table.with_uses(at)
    at = table.with_facts(at, "law", [s for s in at.goal.statements if not _is_solvability(s)], 2)
    for root in [t for t in subterms(*at.goal.statements) if t.op == "sqrt" and isinstance(t.args[0], Var)]:
        if at.shows(le(0, root.args[0]), eq(root**2, root.args[0])):
            at = at.have(eq(root**2, root.args[0]))
    enriched = with_equal_arguments(at)
    if enriched is not at and "kron" in at.goal.ops:
        return table.with_facts(enriched, "law", [s for s in enriched.goal.statements if not _is_solvability(s)], 1)
    return enriched


def _is_solvability(statement: Expr) -> bool:
    """That a Lyapunov equation has one solution. The Kronecker products in this are of no further use."""
    return (
        statement.op == "ne"
        and statement.args[0].op == "det"
        and statement.args[0].args[0].op in ("add", "sub")
        and all(part.op == "kron" for part in statement.args[0].args[0].args)
    )


def prove(at: Attempt) -> None:
    """For a conclusion with no connective."""
    if not at.search.quick:
        if not is_relation(at.goal.conclusion, "eq") or not by_multiplying_out(at, 0):
            at = with_laws(at)
        if at.closed or at.goal.evident(at.goal.conclusion):
            return None if at.closed else at.solve()
    for prover, share in _quick_methods(at) if at.search.quick else _methods(at):
        at.check_time()
        if at.tries(prover, share):
            return None
    return None


def _quick_methods(at: Attempt) -> Iterator[tuple[Prover, float]]:
    conclusion = at.goal.conclusion
    if is_relation(conclusion, "eq"):
        yield by_multiplying_out, 1
    elif is_relation(conclusion, "psd", "pd") or (is_relation(conclusion, "le", "lt") and _has_traces(at)):
        yield partial(by_congruences, level=0), 1
    elif conclusion.op == "ne" and conclusion.args[0].op == "det":
        yield partial(_by_test, "matrix-test-definite-invertible"), 0.7
    if is_about_numbers(conclusion) and conclusion is not FALSE:
        yield (lambda at: as_numbers(at).solve()), 1


def _methods(at: Attempt) -> Iterator[tuple[Prover, float]]:
    conclusion = at.goal.conclusion
    is_equation, numbers = is_relation(conclusion, "eq"), is_about_numbers(conclusion)
    is_order = is_relation(conclusion, "psd", "pd") or (is_relation(conclusion, "le", "lt") and _has_traces(at))
    is_denial = conclusion is FALSE or (is_relation(conclusion, "ne") and conclusion.args[0].op != "det")
    if is_equation:
        yield partial(by_multiplying_out, overlaps=OVERLAPS[2]), 0.3
    if numbers and conclusion.op == "ne":
        yield (lambda at: at.shows(conclusion) and at.solve()), 0.2
    if is_order:
        yield partial(by_congruences, level=0), 0.3
    yield _by_each_eigenvalue, 0.4
    yield _by_tests, 0.6
    if numbers and conclusion.op in ("le", "lt"):
        yield _by_squaring, 0.3
    if is_denial or (is_equation and not numbers):
        yield partial(_by_forced_equations, 0), 0.3
    if numbers and conclusion is not FALSE:
        yield by_bounds, 0.6
        yield _by_isolating, 0.5
    if is_order or is_equation:
        yield _by_cases, 0.5
    if is_order:
        yield partial(by_congruences, level=1), 0.5
    if is_denial or is_equation:
        yield partial(_by_forced_equations, 1), 0.5
    if is_equation:
        yield partial(by_multiplying_out, overlaps=OVERLAPS[3]), 0.7
    if is_equation and numbers and conclusion.args[0].sort.is_real:
        yield _by_both_bounds, 0.7
    if conclusion is FALSE:
        yield by_bounds, 0.6
    if is_order:
        yield partial(by_congruences, level=2), 1


def _has_traces(at: Attempt) -> bool:
    setting = Setting(at, 0)
    gap = setting.value(words.gap(at.goal.conclusion)).number
    numbers = [gap, *(setting.value(words.gap(h)).number for h in setting.inequalities)]
    return any(isinstance(setting.algebra.atoms[x], tuple) for c in numbers for x in atoms_in(c))


def _by_forced_equations(level: int, at: Attempt) -> None:
    by_vanishing(at.then(logic.suppose, FALSE) if at.goal.conclusion.op == "ne" else at, level)


def _by_test(name: str, at: Attempt) -> None:
    for found, values in table.tests_for(at.goal):
        if found == name:
            _tested(name, values, at)
            return


def _by_tests(at: Attempt) -> None:
    sides = at.goal.conclusion.args
    if any(side.op == "norm" and 1 in (side.args[0].sort.shape or (1,)) for side in sides):
        return  # a vector's norm is better squared
    for name, values in table.tests_for(at.goal):
        if (
            name != "matrix-test-definite"
            and not _is_repeated(at, name)
            and at.tries(partial(_tested, name, values), 0.5)
        ):
            return


def _is_repeated(at: Attempt, name: str) -> bool:
    """A test that fits any `psd` or equation is not applied to what it has itself led to."""
    conclusion = at.goal.conclusion
    general = name.endswith(("-order", "lyapunov-unique", "stein-unique"))
    earlier = (goal.conclusion for goal in at.search.active if goal.conclusion.op == conclusion.op)
    return general and any(s is not conclusion and s.args[0] in subterms(conclusion) for s in earlier)


def _tested(name: str, values: tuple[Expr, ...], at: Attempt) -> None:
    *sides, rest = at.apply(facts.fact, name, values)
    for side in sides:
        is_symmetry = symmetric_in(side.goal.conclusion) is not None
        if is_symmetry and name.endswith("invertible") and not at.shows(side.goal.conclusion):
            return
        side.solve()
    rest.solve() if rest.goal.evident(rest.goal.conclusion) else _mirrored(rest)


def _mirrored(at: Attempt) -> None:
    """The conclusion differs from the latest hypothesis only in the order of its sides, or in how a size is written."""
    known = at.goal.hypotheses[-1]
    if at.goal.conclusion.op == "eq":
        at.close(words.multiply_out, (known,), 0, ())
    else:
        as_numbers(at.keep(lambda h: h is known or not has_arrays(h))).solve()


def _by_each_eigenvalue(at: Attempt) -> None:
    for A in filter(None, map(symmetric_in, at.goal.hypotheses)):
        eigenvalue = at.fresh("lambda", REAL)
        try:
            eigenvalues.Diagonal(A, eigenvalue).statement(at.goal.conclusion)
        except (Rejected, SortError):
            continue
        if A in subterms(at.goal.conclusion):
            by_bounds(at.then(eigenvalues.each_eigenvalue, A, eigenvalue))
            return


def _by_squaring(at: Attempt) -> None:
    """Norms of vectors have no square roots once both sides are squared."""
    conclusion = at.goal.conclusion
    a, b = conclusion.args
    setting = Setting(at, 0)
    roots = [
        set(atoms_in(setting.value(side).number)) & setting.algebra.squares.keys() for side in (a - b, a**2 - b**2)
    ]
    if (roots[0] or "sqrt" in (a.op, b.op)) and not roots[1]:
        squares = call(conclusion.op, a**2, b**2)
        known = at.have(le(0, b), lambda side: as_numbers(side).solve())
        known = known.have(squares, _by_plain_congruences)
        abstractly(known, squares, le(0, b), hiding=(a, b))


def _by_plain_congruences(at: Attempt) -> None:
    if not at.tries(partial(by_congruences, level=0), 0.5):
        by_congruences(at, 1)


def _by_isolating(at: Attempt) -> None:
    """Solve an inequality for one norm or eigenvalue, so that a test applies."""
    conclusion = at.goal.conclusion
    if not is_relation(conclusion, "le", "lt"):
        return
    ring = Ring([gap := words.gap(conclusion)])
    top, bottom = ring.quotient(gap)
    for term in sorted(
        (
            t
            for t in ring.atoms
            if t.op in _SPECTRAL and 1 not in (t.args[0].sort.shape or (1,)) and t not in conclusion.args
        ),
        key=lambda t: -t.size,
    ):
        rest, slope, *higher = (
            *coefficients_in(top, ring.position(term)),
            *[0 * top] * (top.degrees()[ring.position(term)] < 1),
        )
        if not higher and not slope.is_zero() and not bottom.degrees()[ring.position(term)]:
            below = term.op in ("eig_min", "sigma_min")
            factor, bound = factored(ring, slope if below else -slope, bottom), factored(ring, -rest, slope)
            isolated = call(conclusion.op, *((bound, term) if below else (term, bound)))
            if at.shows(lt(0, factor)) and at.tries(partial(_through, isolated, lt(0, factor)), 0.6):
                return


def _through(isolated: Expr, sign: Expr, at: Attempt) -> None:
    as_numbers(
        at.have(sign).have(isolated, lambda side: _by_each_eigenvalue(side) or side.closed or _by_tests(side))
    ).solve()


def _by_cases(at: Attempt) -> None:
    """An equation gives a rule only once the coefficient of its greatest word is known not to vanish."""
    for condition in obstacles(Setting(at)):
        if not at.goal.evident(condition) and not at.goal.evident(negate(condition)):
            if at.shows(condition):
                return prove(at.have(condition))
            for case in at.apply(logic.cases, condition):
                case.solve()
            return None
    return None


def _by_both_bounds(at: Attempt) -> None:
    a, b = at.goal.conclusion.args
    both = at.have(le(a, b)).have(le(b, a))
    as_numbers(both.keep(lambda h: h in (le(a, b), le(b, a)))).solve()
