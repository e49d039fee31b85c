"""Which method serves which goal about matrices of any size.

First the laws of the goal's functions are added. Then the methods are tried at rising effort: multiplying out, sums of
congruences, one eigenvalue at a time, a test from the table, and the goal as one about numbers.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice

from symbolic.language.build import FALSE, call, eq, le, lt, ne, negate
from symbolic.language.signatures import RELATIONS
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
from verify.search.estimation.collect import Known
from verify.search.logic.moves import abstractly
from verify.search.terms.rational import factored
from verify.search.words import facts as table
from verify.search.words.identities import OVERLAPS, by_multiplying_out, obstacles, with_equal_arguments
from verify.search.words.numbers import as_numbers, by_bounds, is_about_numbers
from verify.search.words.order import by_congruences, by_vanishing
from verify.search.words.setting import Setting, has_arrays, is_relation

KRONECKER_ROUNDS, MOST_CLASS_FACTS = 3, 24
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
    for _ in range(KRONECKER_ROUNDS if "kron" in at.goal.conclusion.ops else 1):
        before = at
        statements = [s for s in at.goal.statements if not _is_solvability(s) and not _is_used_bound(at, s)]
        at = with_equal_arguments(table.with_facts(at, "law", statements, 2, partial(_is_of_use, at)))
        if at is before:
            break
    for root in [t for t in subterms(*at.goal.statements) if t.op == "sqrt" and isinstance(t.args[0], Var)]:
        if at.shows(le(0, root.args[0]), eq(root**2, root.args[0])):
            at = at.have(eq(root**2, root.args[0]))
    return _with_commuting_products(at)


def _is_used_bound(at: Attempt, statement: Expr) -> bool:
    """A bound on a norm has given its own inequality of matrices, which has one parameter less than the norm's."""
    return statement.op in ("le", "lt") and statement.args[0].op == "norm" and statement is not at.goal.conclusion


def _is_of_use(at: Attempt, law: Expr) -> bool:
    """A product of Kronecker products must occur in the goal; a bound by a trace, only serves a product of numbers."""
    if law.op == "psd" and "trace" in law.ops:
        products = (t for t in subterms(at.goal.conclusion) if t.op in ("mul", "div", "pow"))
        return any(part.op == "trace" and part in subterms(law) for t in products for part in t.args)
    if law.op != "eq" or law.args[0].op not in ("matmul", "transpose") or any(a.op != "kron" for a in law.args[0].args):
        return True
    setting = Setting(at, 0)
    sides = (side for s in at.goal.statements if is_relation(s, *RELATIONS, *words.DEFINITE) for side in s.args)
    sums = [p for side in sides for p in setting.value(side).blocks.values()]
    traces = (setting.algebra.atoms[x] for p in sums for c in p.values() for x in atoms_in(c))
    present = [*(w for p in sums for w in p), *(w + w * (len(w) > 1) for w in traces if isinstance(w, tuple))]
    present += map(setting.algebra.transposed, list(present)) if law.args[0].op == "matmul" else ()
    own = [w for p in setting.algebra.of(law.args[0]).blocks.values() for w in p]
    return any(w[i : i + len(v)] == v for v in own for w in present for i in range(len(w)))


def _with_commuting_products(at: Attempt) -> Attempt:
    """Two semidefinite functions of one symmetric matrix have a semidefinite product, which no congruence shows."""
    goal = at.goal
    for A in (
        A
        for A in map(symmetric_in, goal.hypotheses)
        if A and A.op in ("sized", "variable") and A in subterms(goal.conclusion)
    ):
        own = [h.args[0] for h in goal.hypotheses if h.op in words.DEFINITE and _is_function_of(A, h)]
        linear = [M for M in dict.fromkeys(own) if M.ops.isdisjoint(("matmul", "matpow", "inv", "sqrtm"))]
        has_inverse = goal.evident(ne(call("det", A), 0)) and call("inv", A) in subterms(goal.conclusion)
        for M, N in islice(combinations(linear, 2), 3):
            for product in (M * N, *([M * N * call("inv", A)] if has_inverse else [])):
                if at.aside(call("psd", product)).tries(lambda side: side.remembering(_by_plain_eigenvalues), 0.1):
                    at = at.have(call("psd", product))
    return at


def _is_function_of(A: Expr, statement: Expr) -> bool:
    try:
        eigenvalues.Diagonal(A, Var("")).statement(statement)
    except (Rejected, SortError):
        return False
    return A in subterms(statement)


def _by_plain_eigenvalues(at: Attempt) -> None:
    with at.search.glancing(at.search.seconds_left, quick=True):
        _by_each_eigenvalue(at, lambda at: as_numbers(at).solve())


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
        yield (lambda at: at.solve() if at.shows(conclusion) else None), 0.2
    if is_order:
        yield partial(by_congruences, level=0), 0.3
    if "member" in at.goal.ops and conclusion.op in ("le", "lt"):
        yield _by_classes, 0.6
    yield _by_each_eigenvalue, 0.4
    yield _by_tests, 0.6
    if numbers and conclusion.op in ("le", "lt"):
        yield _by_squaring, 0.3
    if is_denial or (is_equation and not numbers):
        yield partial(_by_forced_equations, 0), 0.3
    if numbers and conclusion is not FALSE:
        yield by_bounds, 0.6
        yield _by_isolating, 0.5
    if numbers and conclusion.op in ("le", "lt"):
        yield _by_both_signs, 0.7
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
    if at.goal.conclusion.op != "eq" and any(
        side.op == "norm" and 1 in (side.args[0].sort.shape or (1,)) for side in sides
    ):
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


def _by_each_eigenvalue(at: Attempt, then: Prover = by_bounds) -> None:
    for A in sorted(filter(None, map(symmetric_in, at.goal.hypotheses)), key=lambda A: A.size):
        if _is_function_of(A, at.goal.conclusion):
            then(at.then(eigenvalues.each_eigenvalue, A, at.fresh("lambda", REAL)))
            return


def _by_both_signs(at: Attempt) -> None:
    op, (size, bound) = at.goal.conclusion.op, at.goal.conclusion.args
    if size.op == "abs" and size.args[0].sort.is_real:
        sides = [call(op, u, bound) for u in (size.args[0], -size.args[0])]
        abstractly(at.have(sides[0]).have(sides[1]), *sides, hiding=(size.args[0], bound))


def _by_classes(at: Attempt) -> None:
    """The inequalities of the function classes are further hypotheses for a sum of congruences."""
    known = Known(at)
    facts = [fact for fact in known.comparisons if not fact.doubts and fact.statement.op in ("le", "lt")]
    by_congruences(known.establish(at, *facts[:MOST_CLASS_FACTS]), 0)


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
    def by_spectrum(side: Attempt) -> None:
        if not side.tries(_by_each_eigenvalue, 0.5):
            _by_tests(side)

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
