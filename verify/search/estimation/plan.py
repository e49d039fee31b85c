"""The order in which the methods for function classes and vectors are tried."""

from functools import partial
from itertools import product

from symbolic.language.build import FALSE, call, eq, le, lt
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.definitions import definition, unfold
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation import norms
from verify.search.estimation.averages import by_jensen
from verify.search.estimation.estimate import estimate, estimate_near
from verify.search.estimation.estimate_sequences import by_estimate_sequence
from verify.search.estimation.exponential import by_geometric_rate
from verify.search.estimation.forms import Unbounded, is_scalar
from verify.search.estimation.invariants import by_given
from verify.search.estimation.linear import add_up, collected, is_linear
from verify.search.estimation.parameters import rational_goal, with_given_terms, without_equation
from verify.search.estimation.potential import by_potential
from verify.search.estimation.quadratics import by_absolute_values, by_powers, on_one_eigenvalue, on_the_line
from verify.search.estimation.rates import Rate, read_rate
from verify.search.estimation.setting import is_vector_relation, memberships, vector_premises
from verify.search.estimation.signs import contrary, solve_without, with_sign
from verify.search.estimation.unrolling import Unrolling, counter, minimisers
from verify.search.induction.principle import extent, from_index
from verify.search.polynomial.equations import by_antisymmetry
from verify.search.sequences.powers import normalise_powers
from verify.search.terms.linear import shifted
from verify.search.terms.rational import same_as, tidy, vanishes


def prove(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if is_scalar(conclusion) and not vector_premises(at.goal):
        return
    if not (conclusion is FALSE or is_comparison(conclusion) or is_vector_relation(conclusion)):
        return
    statements = (conclusion, *vector_premises(at.goal))
    if solved := without_equation(at):
        solved.solve()
    elif (bounded := with_given_terms(at)).goal != at.goal:
        bounded.solve()
    elif ends := _ends_that_may_meet(at):
        same, apart = at.apply(logic.cases, eq(*ends))
        apart.have(lt(*ends)).solve()
        same.solve()
    elif (named := norms.with_named_steps(at)) is not at and named.goal != at.goal:
        named.solve()
    elif piecewise := next((t for t in subterms(*statements) if t.op in ("abs", "min", "max")), None):
        _by_cases(at, piecewise)
    elif conclusion.op == "ne":
        contrary(at).solve()
    elif conclusion.op == "eq":
        _equation(at)
    else:
        _inequality(at)


def _ends_that_may_meet(at: Attempt) -> tuple[Expr, Expr] | None:
    """Where m = L, the interpolation inequalities lose the function's values; the class is then one of quadratics."""
    for m, L in (h.args[1].args for h in memberships(at.goal) if h.args[1].op == "smooth_strongly_convex"):
        if (L - m).free and not (vanishes(L - m) or at.goal.evident(eq(m, L)) or at.shows(lt(m, L))):
            return m, L
    return None


def _by_cases(at: Attempt, term: Expr) -> None:
    at = at.then(unfold, term)
    for case, meaning in zip(at.apply(logic.either, definition(term)), definition(term).args, strict=True):
        if case.shows(FALSE):
            case.have(FALSE).solve()
        else:
            case.rewrite(term, meaning.args[-1].args[1]).solve()


def _equation(at: Attempt) -> None:
    a, b = at.goal.conclusion.args
    if at.tries(_by_expansion, 0.2) or _on_quadratics(at):
        return
    if is_vector_relation(at.goal.conclusion):
        _linear(rational_goal(_with_squared_hypotheses(at)))
    else:
        at = at.have(le(a, b)).have(le(b, a), by=solve_without(le(a, b)))
        by_antisymmetry(at)


def _by_expansion(at: Attempt) -> None:
    if (k := counter(at.goal.conclusion)) is None:
        norms.by_expansion(at)
        return
    for cut in (0, -1):
        unrolling = Unrolling(k, [at.goal.conclusion], cut)
        expand = partial(norms.by_expansion, definitions=tuple(unrolling.definitions), prover=unrolling.prove)
        if at.aside(at.goal.conclusion, le(unrolling.first, k)).tries(expand):
            expand(from_index(at, k, unrolling.first))
            return


def _inequality(at: Attempt) -> None:
    if (k := counter(at.goal.conclusion)) and at.tries(partial(by_geometric_rate, k=k), 0.8):
        return
    if (squared := _with_squared_hypotheses(at)) is not at:
        squared.solve()
    elif k and (averaged := by_jensen(at, k)):
        averaged.solve()
    elif null := norms.with_null_vector(at):
        null.solve()
    elif at.goal.conclusion is FALSE:
        _mixed(at)
    elif pair := norms.sides(at, at.goal.conclusion):
        norms.by_squaring(at, pair, _squares)
    elif cleared := norms.without_denominators(at):
        cleared.solve()
    elif not (_with_hints(at) or _on_quadratics(at) or at.tries(_by_homogeneity, 0.7)):
        _mixed(at)


def _squares(at: Attempt) -> None:
    if not _on_quadratics(at, by_absolute_values):
        at.solve()


def _with_squared_hypotheses(at: Attempt) -> Attempt:
    for h in vector_premises(at.goal):
        if (pair := norms.sides(at, h)) and (h.op == "eq" or at.shows(le(0, pair[0][0]))):
            plain = call(h.op, *(c * root for c, root in pair))
            isolated = at.have(
                plain, by=partial(same_as, premise=h, factor=1 if vanishes(slack(plain) - slack(h)) else -1)
            )
            at = norms.square_hypothesis(isolated, plain, pair).without(h)
    return at


def _on_quadratics(at: Attempt, prover: Prover = on_one_eigenvalue) -> bool:
    def reduce(method: Prover, goal: Attempt) -> None:
        goal = rational_goal(goal)
        method(on_the_line(goal, memberships(goal.goal)[0]))

    classes = [h.args[1] for h in memberships(at.goal)[:1]]
    if not any(c.op == "quadratic" or vanishes(c.args[1] - c.args[0]) for c in classes):
        return False
    # A bound on the values, or on a method without memory, often holds on the whole class, which is quick to show.
    k = counter(at.goal.conclusion)
    memoryless = k and len(Unrolling(k, [shifted(at.goal.conclusion, k, j) for j in (1, 2)]).state) == 1
    if k and (memoryless or "value" in at.goal.conclusion.ops) and at.tries(_mixed, 0.1 if memoryless else 0.35):
        return True
    if memoryless and at.tries(partial(reduce, by_powers), 0.6):
        return True
    return at.tries(partial(reduce, prover), 0.85)


def _by_homogeneity(at: Attempt) -> None:
    """Eliminate a radius or a tolerance that a premise ties to the start, since induction cannot use the premise."""
    wanted = collected(slack(at.goal.conclusion))
    on_quadratics = any(h.args[1].op == "quadratic" for h in memberships(at.goal))
    if ONE not in wanted or not (counter(at.goal.conclusion) or on_quadratics):
        return
    for h in vector_premises(at.goal):
        if not is_vector_relation(h) and ONE in (given := collected(slack(h))) and tidy(given[ONE]) is not ZERO:
            weight = tidy(wanted[ONE] / given[ONE])
            left = sum((-c * term for term, c in wanted.items() if term is not ONE), ZERO)
            right = sum((tidy(-weight * c) * term for term, c in given.items() if term is not ONE), ZERO)
            lemma = le(left, right)
            add_up(at.have(lemma, by=solve_without(h)), [(ONE, lemma), (weight, h)])
            return


def _with_hints(at: Attempt) -> bool:
    """An invariant or a potential from the author. The goals that come of it see no further hint of these kinds."""
    k, search = counter(at.goal.conclusion), at.search
    hints = [h for h in search.hints if h.kind in ("invariant", "potential") and k and h.name == k.name]
    if k is None or not hints or (first := extent(at, k)[0]) is None:
        return False

    before, search.hints = search.hints, tuple(h for h in search.hints if h not in hints)
    try:
        return at.tries(partial(by_given, k=k, first=first, given=[h.expr for h in hints if h.expr]), 0.8)
    finally:
        search.hints = before


def _mixed(at: Attempt) -> None:
    """Premises that are not linear are often just the earlier parts of a conjunction, so they are left out at first."""
    conclusion = at.goal.conclusion
    awkward = [h for h in vector_premises(at.goal) if is_comparison(h) and not is_linear(slack(h))]

    def solve(goal: Attempt) -> None:
        goal = rational_goal(goal)
        _linear(goal if conclusion is FALSE or is_linear(slack(conclusion)) else norms.linearised(goal))

    if not awkward and (conclusion is FALSE or is_linear(slack(conclusion))):
        solve(at)
        return

    def dropping(dropped: list[Expr], method: Prover, goal: Attempt) -> None:
        method(goal.without(*dropped))

    for dropped, method in product([awkward, []] if awkward else [[]], (solve, norms.by_gram_entries)):
        if at.tries(partial(dropping, dropped, method), 0.5):
            return


def _linear(at: Attempt) -> None:
    k = counter(at.goal.conclusion, *vector_premises(at.goal))
    try:
        if k is None:
            estimate(at)
        else:
            _for_all_steps(at, k)
    except Unbounded as unbounded:
        with_sign(at, unbounded)


def _for_all_steps(at: Attempt, k: Var) -> None:
    """A statement about neighbouring terms needs no induction; one that compares a term with the start does."""
    conclusion = at.goal.conclusion
    rate = read_rate(at, k) if conclusion.op == "le" and _mentions_start(at, conclusion, k) else None
    if rate is None:
        estimate_near(normalise_powers(at), k)
        return
    given = [h for h in vector_premises(at.goal) if is_comparison(h) and k in h.free and _mentions_start(at, h, k)]
    if not (given and at.tries(lambda goal: estimate_near(normalise_powers(goal), k), 0.4)):
        _by_rate(at.without(*given), rate)


def _mentions_start(at: Attempt, comparison: Expr, k: Var) -> bool:
    terms = (t for t, c in collected(slack(comparison)).items() if k not in t.free and t is not ONE and not vanishes(c))
    return any(t.op != "value" or t.args[1] not in minimisers(at.goal) for t in terms)


def _by_rate(at: Attempt, rate: Rate) -> None:
    k = rate.k
    if (low := extent(at, k)[0]) is None or low.rational is None:
        return
    unrolling = Unrolling(k, [shifted(rate.watched, k, j) for j in range(3)])
    if not at.tries(partial(by_estimate_sequence, rate=rate, unrolling=unrolling), 0.9 if unrolling.numbers else 0.5):
        by_potential(at, rate, int(low.rational))
