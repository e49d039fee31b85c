"""Inequalities, and the equations that they force.

A goal `psd(M)` or `a <= b` is a sum of congruences. Where such a sum is zero, each of its terms is, and that gives new
equations; a few rounds of this show that a vector vanishes, that a matrix is definite or invertible, or that the
hypotheses are contradictory.
"""

from collections.abc import Iterator
from functools import partial

from flint import fmpq

from symbolic.language.build import FALSE, eq, lt, negate
from symbolic.language.sizes import dimensions
from symbolic.language.sorts import Sort
from symbolic.language.tree import ONE, Num
from verify.kernel.rules import facts, logic, words
from verify.kernel.words.algebra import identity
from verify.search.core.attempt import Attempt, Stuck
from verify.search.words.identities import OVERLAPS, by_multiplying_out, close, obstacles, then, with_equation
from verify.search.words.setting import Setting, as_array, is_relation
from verify.search.words.shapes import as_written, subtracted_square
from verify.search.words.squares import Decomposition, decomposition

MOST_ROUNDS, MOST_CASES = 4, 3


def by_congruences(at: Attempt, level: int) -> None:
    conclusion, setting = at.goal.conclusion, Setting(at, OVERLAPS[1 + (level > 0)])
    written = as_written(setting, conclusion.args[0]) if conclusion.op in words.DEFINITE and not level else None
    if written and at.tries(partial(_conclude, setting, written, level), 0.5):
        return
    if found := decomposition(setting, words.semidefinite(setting.algebra, conclusion), level):
        _conclude(setting, found, level, at)


def _conclude(setting: Setting, found: Decomposition, level: int, at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op in ("psd", "le"):
        close(at, setting, words.congruences, found.multiples, found.terms)
    elif first := next(_definite_terms(at, setting, found), None):
        others = (term for term in found.terms if term is not first)
        close(at, setting, words.congruences, found.multiples, (first, *others))
    else:
        _strictly(at, found, level)


def by_bordering(at: Attempt) -> None:
    """X − uuᵀ/c is a Schur complement in [[X, u], [uᵀ, c]], which has no quotient."""
    conclusion = at.goal.conclusion
    if parts := subtracted_square(Setting(at, 0), conclusion.args[0]):
        name = "matrix-form-definite-border" if conclusion.op == "pd" else "matrix-form-border"
        by_congruences(at.have(lt(0, parts[2])).fact(name, dimensions(parts[0]).rows, *parts), 0)


def _definite_terms(at: Attempt, setting: Setting, found: Decomposition) -> Iterator[words.Congruence]:
    for term in found.terms:
        weight, H, X, G = term
        x = setting.algebra.of(X)
        strict = all(premise is None or premise.op in ("pd", "lt") for premise in (H, G))
        if strict and x == identity(x.rows) and at.shows(lt(0, weight)):
            yield term


def _strictly(at: Attempt, found: Decomposition, level: int) -> None:
    """Suppose that the sum is zero; for a matrix, at some vector."""
    conclusion, terms = at.goal.conclusion, found.terms
    if conclusion.op == "lt":
        denial, rest = negate(conclusion), at.then(logic.suppose, FALSE)
    else:
        (M,), n = conclusion.args, dimensions(conclusion.args[0]).rows
        *sides, form, after = at.apply(facts.fact, "matrix-test-definite", (n, M))
        for side in (*sides, after):
            side.solve()
        form = form.then(logic.fix, form.fresh("x", Sort("real", (None, 1))))
        positive, wanted = form.goal.conclusion.args
        denial, rest = negate(positive), form.then(logic.suppose, wanted)
        terms = tuple((w, H, as_array(X) * wanted.args[0], G) for w, H, X, G in terms)
    rest = then(rest, Setting(rest), words.vanishing, found.multiples, (*terms, (ONE, denial, ONE, None)))
    by_vanishing(rest, level)


def by_vanishing(at: Attempt, level: int, rounds: int = MOST_ROUNDS, cases: int = MOST_CASES) -> None:
    """For a conclusion that is an equation, or `false`."""
    if is_relation(at.goal.conclusion, "eq") and by_multiplying_out(at, OVERLAPS[1 + (level > 0)]):
        return None
    setting = Setting(at, OVERLAPS[1 + (level > 0)])
    if by_contradiction(at, setting):
        return None
    for condition in obstacles(setting) if cases else ():
        if not at.goal.evident(condition) and at.shows(condition):
            return by_vanishing(at.have(condition), level, rounds, cases - 1)
    for effort in range(level + 1) if rounds else ():
        if found := decomposition(setting, None, effort, sparse=False):
            return by_vanishing(
                then(at, setting, words.vanishing, found.multiples, found.terms), level, rounds - 1, cases
            )
    for condition in obstacles(setting) if cases else ():
        if not at.goal.evident(condition):
            for case in at.apply(logic.cases, condition):
                by_vanishing(case, level, rounds, cases - 1)
            return None
    raise Stuck(at.goal)


def by_contradiction(at: Attempt, setting: Setting) -> bool:
    """Do the rules make a hypothesis plainly false?"""
    if setting.algebra.is_absurd:
        close(at, setting, words.multiply_out, ())
        return True
    for h in at.goal.hypotheses:
        if not is_relation(h, "ne", "lt", "le"):
            continue
        a, b = h.args
        gap = setting.value(b - a)
        if h.op == "ne" and not gap.blocks:
            with_equation(at, setting, a, b).apply(logic.assumption)
        elif (
            h.op != "ne" and gap.is_number and isinstance(c := gap.number, fmpq) and (c < 0 or (not c and h.op == "lt"))
        ):
            rest = with_equation(at, setting, b - a, Num(c))
            rest.keep({h, eq(b - a, c)}.__contains__).then(logic.suppose, FALSE).solve()
        if at.closed:
            return True
    return False
