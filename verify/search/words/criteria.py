"""Reducing a goal to the assumptions of a test from the table of facts."""

from functools import partial

from symbolic.language.build import conjuncts
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.rules import facts, words
from verify.kernel.words.relations import symmetric_in
from verify.search.core.attempt import Attempt
from verify.search.words import facts as table
from verify.search.words.numbers import as_numbers
from verify.search.words.sampling.goals import looks_false
from verify.search.words.setting import has_arrays
from verify.search.words.turns import in_turn

LAST_TESTS = ("matrix-test-definite", "matrix-test-semidefinite", "matrix-test-unit-vectors")
"""These fit every goal of their kind, and are tried by name."""


def by_test(name: str, at: Attempt) -> None:
    for found, values in table.tests_for(at.goal):
        if found == name:
            _tested(name, values, at)
            return


def by_tests(at: Attempt) -> None:
    sides = at.goal.conclusion.args
    if at.goal.conclusion.op != "eq" and any(
        side.op == "norm" and 1 in (side.args[0].sort.shape or (1,)) for side in sides
    ):
        return  # a vector's norm is better squared
    rows = (row for row in table.tests_for(at.goal) if row[0] not in LAST_TESTS and not _is_repeated(at, row[0]))
    in_turn(at, ((partial(_tested, *row), 0.5) for row in rows))


def by_a_plain_test(at: Attempt) -> None:
    """One whose assumptions on definiteness are all hypotheses, as in the textbook's use of a Schur complement."""
    for name, values in table.tests_for(at.goal):
        assumed = [part for part in conjuncts(facts.instance(name, values)[0]) if part.op in words.DEFINITE]
        if assumed and all(map(at.goal.evident, assumed)) and at.tries(partial(_tested, name, values)):
            return


def _is_repeated(at: Attempt, name: str) -> bool:
    """A test that fits any `psd` or equation is not applied to what it has itself led to."""
    conclusion = at.goal.conclusion
    general = name.endswith(("-order", "lyapunov-unique", "stein-unique"))
    earlier = (goal.conclusion for goal in at.search.active if goal.conclusion.op == conclusion.op)
    return general and any(s is not conclusion and s.args[0] in subterms(conclusion) for s in earlier)


def _tested(name: str, values: tuple[Expr, ...], at: Attempt) -> None:
    *sides, rest = at.apply(facts.fact, name, values)
    if any(looks_false(side) for side in reversed(sides)):
        return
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
