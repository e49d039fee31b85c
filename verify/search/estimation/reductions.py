"""Bringing a comparison of vectors into the form that a program takes: linear in inner products and values.

Each function is a line of the schedule. It replaces the goal by simpler ones, if it applies, and solves those.
"""

from functools import partial

from symbolic.language.build import FALSE, le
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO
from verify.kernel.rules import logic, oracles
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.definitions import definition, unfold
from verify.search.core.attempt import Attempt
from verify.search.estimation import norms
from verify.search.estimation.facts import close_by
from verify.search.estimation.linear import add_up, collected, is_linear
from verify.search.estimation.parameters import without_equation
from verify.search.estimation.quadratics import by_absolute_values, has_quadratics, on_quadratics
from verify.search.estimation.setting import is_vector_relation, memberships, vector_premises
from verify.search.estimation.signs import contrary, solve_without
from verify.search.estimation.unrolling import counter
from verify.search.polynomial.equations import by_antisymmetry
from verify.search.terms.rational import tidy


def by_coercivity(at: Attempt) -> None:
    """That a line search has a result."""
    for h in memberships(at.goal) if at.goal.conclusion.op == "nonempty" else ():
        if at.tries(partial(close_by, rule=oracles.coercive, arguments=(h,)), 0.5):
            return


def by_solved_parameter(at: Attempt) -> None:
    if solved := without_equation(at):
        solved.solve()


def by_named_steps(at: Attempt) -> None:
    if (named := norms.with_named_steps(at)).goal != at.goal:
        named.solve()


def by_branches(at: Attempt) -> None:
    """Of an absolute value, a minimum or a maximum."""
    pieces = (t for t in subterms(at.goal.conclusion, *vector_premises(at.goal)) if t.op in ("abs", "min", "max"))
    if term := next((t for t in pieces if t.free), None):
        at = at.then(unfold, term)
        for case, meaning in zip(at.apply(logic.either, definition(term)), definition(term).args, strict=True):
            (case.have(FALSE) if case.shows(FALSE) else case.rewrite(term, meaning.args[-1].args[1])).solve()


def by_both_sides(at: Attempt) -> None:
    """An equation of numbers is two inequalities, and `!=` is denied."""
    conclusion = at.goal.conclusion
    if conclusion.op == "ne":
        contrary(at).solve()
    elif conclusion.op == "eq" and is_comparison(conclusion):
        a, b = conclusion.args
        by_antisymmetry(at.have(le(a, b)).have(le(b, a), by=solve_without(le(a, b))))


def by_squared_premises(at: Attempt) -> None:
    if (squared := norms.with_squared_premises(at)) is not at:
        squared.solve()


def by_null_vector(at: Attempt) -> None:
    if null := norms.with_null_vector(at):
        null.solve()


def by_squares(at: Attempt) -> None:
    def solve(goal: Attempt) -> None:
        if not on_quadratics(goal, by_absolute_values):
            goal.solve()

    if at.goal.conclusion.op in ("le", "lt") and (pair := norms.sides(at, at.goal.conclusion)):
        norms.by_squaring(at, pair, solve)


def by_clearing(at: Attempt) -> None:
    if at.goal.conclusion.op in ("le", "lt") and (cleared := norms.without_denominators(at)):
        cleared.solve()


def by_homogeneity(at: Attempt) -> None:
    """Eliminate a radius or a tolerance that a premise ties to the start, since induction cannot use the premise."""
    conclusion = at.goal.conclusion
    wanted = collected(slack(conclusion)) if conclusion.op in ("le", "lt") else {}
    if ONE not in wanted or not (counter(conclusion) or has_quadratics(at)):
        return
    for h in vector_premises(at.goal):
        if not is_vector_relation(h) and ONE in (given := collected(slack(h))) and tidy(given[ONE]) is not ZERO:
            weight = tidy(wanted[ONE] / given[ONE])
            left = sum((-c * term for term, c in wanted.items() if term is not ONE), ZERO)
            right = sum((tidy(-weight * c) * term for term, c in given.items() if term is not ONE), ZERO)
            lemma = le(left, right)
            add_up(at.have(lemma, by=solve_without(h)), [(ONE, lemma), (weight, h)])
            return


def by_entries(at: Attempt) -> None:
    """Premises that are not linear are often just the earlier parts of a conjunction, so they are left out at first."""
    conclusion = at.goal.conclusion
    awkward = [h for h in vector_premises(at.goal) if is_comparison(h) and not is_linear(slack(h))]
    if awkward and at.tries(lambda goal: norms.by_gram_entries(goal.without(*awkward)), 0.5):
        return
    if awkward or (conclusion.op in ("le", "lt") and not is_linear(slack(conclusion))):
        norms.by_gram_entries(at)
