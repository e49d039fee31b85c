"""Which method serves which goal about matrices of any size.

First the laws of the goal's functions are added. Then the methods are tried at rising effort: multiplying out, sums of
congruences, one eigenvalue at a time, a test from the table, and the goal as one about numbers.
"""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import FALSE, call, le, lt, negate
from symbolic.language.tree import ZERO, Expr
from verify.kernel.goal import Goal
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules import logic, words
from verify.kernel.sizes import unwrapped
from verify.kernel.words.scalars import atoms_in
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.collect import Known
from verify.search.logic.moves import abstractly
from verify.search.terms.rational import factored
from verify.search.words.criteria import by_a_plain_test, by_test, by_tests
from verify.search.words.forms import by_its_matrix, by_squaring
from verify.search.words.identities import OVERLAPS, by_multiplying_out, obstacles
from verify.search.words.laws import with_laws
from verify.search.words.numbers import as_numbers, by_bounds, by_its_own_numbers, by_rows, is_about_numbers
from verify.search.words.order import by_bordering, by_congruences, by_vanishing
from verify.search.words.setting import Setting, is_relation, is_solvability
from verify.search.words.spectra import (
    by_a_stable_twin,
    by_an_extreme_vector,
    by_each_eigenvalue,
    by_one_eigenvalue,
    by_roots,
    by_what_exists,
)
from verify.search.words.turns import in_turn

MOST_CLASS_FACTS = 24
_SPECTRAL = ("norm", "eig_min", "eig_max", "sigma_min", "spectral_radius", "hinf")


def has_letters(goal: Goal) -> bool:
    """Does it hold a matrix that is not given by its entries? A run of columns holds its unused terms as `x[]`."""
    letters = (x for x in goal.free if x.sort.shape and not x.name.endswith("[]"))
    return "sized" in goal.ops or "ones" in goal.ops or any(letters)


def fitted(at: Attempt) -> Attempt:
    """Without the marks of size that substitution has left around whole terms."""
    statements = list(at.goal.statements)
    return at if unwrapped(statements)[0] == statements else at.then(words.fit_sizes)


def prove(at: Attempt) -> None:
    """For a conclusion with no connective."""
    if is_solvability(at.goal.conclusion):
        return by_test(
            "matrix-test-lyapunov-solvable"
            if at.goal.conclusion.args[0].args[0].op == "add"
            else "matrix-test-stein-solvable",
            at,
        )
    if not at.search.quick:
        if _is_sign(at.goal.conclusion) and at.tries(by_its_own_numbers, 0.05):
            return None
        if "stack" in at.goal.conclusion.ops and at.tries(by_a_plain_test, 0.1):
            return None
        if at.goal.conclusion.op != "eq" and at.tries(by_each_eigenvalue, 0.15):
            return None
        if not is_relation(at.goal.conclusion, "eq") or not by_multiplying_out(at, 0):
            at = with_laws(at)
        if at.closed or at.goal.evident(at.goal.conclusion):
            return None if at.closed else at.solve()
    return in_turn(at, _quick_methods(at) if at.search.quick else _methods(at))


def _is_sign(statement: Expr) -> bool:
    return statement.op in ("le", "lt", "ne") and ZERO in statement.args and is_about_numbers(statement)


def _quick_methods(at: Attempt) -> Iterator[tuple[Prover, float]]:
    conclusion = at.goal.conclusion
    if _is_sign(conclusion):
        yield by_its_own_numbers, 0.4
    if is_relation(conclusion, "eq"):
        yield by_multiplying_out, 1
    elif is_relation(conclusion, "psd", "pd") or (is_relation(conclusion, "le", "lt") and _has_traces(at)):
        yield partial(by_congruences, level=0), 1
    elif conclusion.op == "ne" and conclusion.args[0].op == "det":
        yield partial(by_test, "matrix-test-definite-invertible"), 0.7
    elif conclusion.op == "hurwitz":
        yield by_a_stable_twin, 1
    if is_about_numbers(conclusion) and conclusion is not FALSE:
        yield _as_numbers, 1


def _as_numbers(at: Attempt) -> None:
    as_numbers(at).solve()


def _methods(at: Attempt) -> Iterator[tuple[Prover, float]]:
    conclusion = at.goal.conclusion
    is_equation, numbers = is_relation(conclusion, "eq"), is_about_numbers(conclusion)
    is_order = is_relation(conclusion, "psd", "pd") or (is_relation(conclusion, "le", "lt") and _has_traces(at))
    is_denial = conclusion is FALSE or (is_relation(conclusion, "ne") and conclusion.args[0].op != "det")
    if is_equation:
        yield partial(by_multiplying_out, overlaps=OVERLAPS[2]), 0.3
    if numbers and conclusion is not FALSE:
        yield by_rows, 0.25
    if is_order:
        yield partial(by_congruences, level=0), 0.3
    is_spectral = is_equation and any(side.op in _SPECTRAL and side.args[0].sort.is_matrix for side in conclusion.args)
    if is_spectral:
        yield _by_both_bounds, 0.7
    if conclusion.op in words.DEFINITE:
        yield by_bordering, 0.5
    if "member" in at.goal.ops and conclusion.op in ("le", "lt"):
        yield _by_classes, 0.6
    if conclusion.op == "hurwitz":
        yield by_a_stable_twin, 0.3
    yield by_each_eigenvalue, 0.8
    if not is_spectral:
        yield by_one_eigenvalue, 0.4
    is_relative = numbers and all("norm" in side.ops or "eig_max" in side.ops for side in conclusion.args)
    if is_relative:
        yield by_bounds, 0.6
    yield by_tests, 0.6
    if numbers and conclusion.op in ("le", "lt"):
        yield by_squaring, 0.4
        yield by_its_matrix, 0.3
    yield by_roots, 0.5
    if is_denial or (is_equation and not numbers):
        yield partial(_by_forced_equations, 0), 0.3
    if numbers and conclusion is not FALSE:
        yield from [(by_bounds, 0.6)] * (not is_relative)
        yield _by_isolating, 0.5
    if numbers and conclusion.op in ("le", "lt"):
        yield _by_both_signs, 0.7
    if is_order or is_equation:
        yield _by_cases, 0.5
    if is_order:
        yield partial(by_congruences, level=1), 0.5
    if is_denial or is_equation:
        yield partial(_by_forced_equations, 1), 0.5
    if conclusion.op in words.DEFINITE:
        yield (
            partial(by_test, "matrix-test-semidefinite" if conclusion.op == "psd" else "matrix-test-unit-vectors"),
            0.5,
        )
    if conclusion.ops.isdisjoint(("lyap", "dlyap")):
        yield by_what_exists, 0.7
    if numbers and conclusion.op in ("le", "lt"):
        yield by_an_extreme_vector, 0.5
    if is_equation:
        yield partial(by_multiplying_out, overlaps=OVERLAPS[3]), 0.7
    if is_equation and numbers and conclusion.args[0].sort.is_real and not is_spectral:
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


def _by_both_signs(at: Attempt) -> None:
    op, (size, bound) = at.goal.conclusion.op, at.goal.conclusion.args
    if size.op == "abs" and size.args[0].sort.is_real:
        sides = [call(op, u, bound) for u in (size.args[0], -size.args[0])]
        abstractly(at.have(sides[0]).have(sides[1]), *sides, hiding=(size.args[0], bound))


def _by_classes(at: Attempt) -> None:
    """The inequalities of the function classes are further hypotheses for a sum of congruences."""
    known = Known(at)
    facts = [fact for fact in known.comparisons if not fact.doubts and fact.statement.op in ("le", "lt")]
    facts = [fact for fact in facts if not at.goal.evident(fact.statement)][:MOST_CLASS_FACTS]
    by_congruences(known.establish(at, *facts), 0)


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
    def by_spectrum(side: Attempt) -> None:
        if not side.tries(by_each_eigenvalue, 0.5):
            by_tests(side)

    as_numbers(at.have(sign).have(isolated, by_spectrum)).solve()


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
