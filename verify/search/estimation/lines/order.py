"""The order in which the methods for a line are tried."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from symbolic.language.build import call, le, lt, product, total
from symbolic.language.tree import ONE, Bind, Expr
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.facts import side_condition
from verify.search.estimation.lines.extremes import by_best_index, by_least_square
from verify.search.estimation.lines.invariants import by_stronger_bound
from verify.search.estimation.lines.lengths import is_length
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.lines.signs import needs_signs, with_signs
from verify.search.estimation.lines.step import by_nearest_facts, by_step
from verify.search.estimation.lines.sums import by_sums, counted_steps
from verify.search.estimation.lines.totals import by_signs_of_sums
from verify.search.estimation.lines.unrolling import by_unrolling
from verify.search.estimation.terms import addends, free_parts, parts_of
from verify.search.terms.linear import affine
from verify.search.terms.rational import atoms, same_as

MOST_SECONDS = 4.0
"""For one method. A line that takes longer is not a routine one, and other tactics need the time."""


def prove(at: Attempt) -> None:
    with np.errstate(all="ignore"):  # a weight may have no value at some typical point
        if "sum" in at.goal.conclusion.ops and at.tries(by_signs_of_sums):
            return
        if at.tries(_without_common_lengths, 0.4):
            return
        at = _without_common_sums(at)
        if (
            at.goal.conclusion.op not in ("ne", "exists")
            and needs_signs(at.goal.conclusion)
            and at.tries(by_nearest_facts, 0.2)
        ):
            return
        at = with_signs(at)
        for method in _methods(at):
            with at.search.limited(MOST_SECONDS):
                if at.tries(method, 0.2 if method is by_nearest_facts else 0.7):
                    return


def _without_common_lengths(at: Attempt) -> None:
    """A link of a chain often bounds one factor of a product, and keeps a norm that multiplies it."""
    conclusion = at.goal.conclusion
    if conclusion.op == "le":
        sides = [list(_factors(side)) for side in conclusion.args]
        common = [t for t in sides[0] if is_length(t) and sides[0].count(t) == sides[1].count(t)]
        shorter = le(*(product(t for t in side if t not in common) for side in sides))
        if common:
            at.have(shorter).close(weigh, (), (), ((product(common), shorter),), ())


def _factors(term: Expr) -> Iterator[Expr]:
    yield from (t for part in term.args for t in _factors(part)) if term.op == "mul" else [term]


def _without_common_sums(at: Attempt) -> Attempt:
    """From one link of a chain to the next, most summands stay as they are."""
    conclusion = at.goal.conclusion
    if not is_comparison(conclusion) or conclusion.op == "ne" or "sum" not in conclusion.ops:
        return at
    sides = [list(addends(side)) for side in conclusion.args]
    common = [t for t in sides[0] if "sum" in t.ops and sides[0].count(t) == sides[1].count(t)]
    shorter = call(conclusion.op, *(total(t for t in side if t not in common) for side in sides))
    if not common or at.goal.evident(shorter):
        return at
    at, *divisors = at.apply(weigh, (), (), ((ONE, shorter),), ())
    for divisor in divisors:
        side_condition(divisor)
    return at


def _methods(at: Attempt) -> list[Prover]:
    conclusion = at.goal.conclusion
    if conclusion.op == "exists":
        return [by_best_index]
    if conclusion.op == "ne":
        larger, smaller = lt(*conclusion.args[::-1]), lt(*conclusion.args)
        near = partial(by_step, splits=0, most_rounds=2)
        return [partial(_apart, larger, near), partial(_apart, smaller, near), partial(_apart, larger, by_unrolling)]
    inner = {part for t in free_parts(conclusion) if t.op in ("value", "grad", "apply") for part in free_parts(t)}
    if any(range_of(t) for t in free_parts(conclusion) if t not in inner):
        first = [by_unrolling, by_sums] if _has_partial_sums(conclusion) else [by_sums, by_unrolling]
        return [by_nearest_facts, by_least_square, *first, by_step]
    given = any(t.op in ("sum", "inf", "sup") for s in at.goal.statements for t in parts_of(s))
    given = given or bool(counted_steps(at))
    if _is_rate(conclusion):
        return [by_nearest_facts, by_stronger_bound, by_unrolling, by_step, *[by_sums] * given]
    return [by_step, *[by_sums] * given, by_stronger_bound, by_unrolling]


def _has_partial_sums(conclusion: Expr) -> bool:
    """Do the terms of a sum divide by a sum up to their own index?"""
    totals = (t for t in free_parts(conclusion) if isinstance(t, Bind) and t.op == "sum")
    divisors = ((s.variables[0], t.args[1]) for s in totals for t in free_parts(s.body) if t.op == "div")
    return any(i in t.free for i, divisor in divisors for t in free_parts(divisor) if t.op == "sum")


def _is_rate(conclusion: Expr) -> bool:
    """Does it bound the terms at one step by the start, or by a function of the step?"""
    indices = {affine(t.args[1]) for t in free_parts(conclusion) if t.op == "at"}
    steps = [index for index in indices if index.direction]
    counters = {k for index in steps for k, _ in index.direction}
    plain = any(not counters.isdisjoint(x.free) for x in atoms(conclusion) if x.op in ("variable", "pow", "sqrt"))
    return len({step.direction for step in steps}) == 1 and (len(indices) > len(steps) or (plain and len(steps) == 1))


def _apart(strict: Expr, by: Prover, at: Attempt) -> None:
    same_as(at.have(strict, by), strict, -1 if strict.args == at.goal.conclusion.args else 1)
