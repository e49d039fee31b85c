"""Bounds on expectations for all k, by induction. Base, step and conclusion are each one line in the mean.

The invariant is the author's, or the claim itself, or one that `potentials` reads off the claim.
"""

from collections.abc import Iterator
from functools import partial

from symbolic.language.build import TRUE, all_of, call, forall, interval, le
from symbolic.language.sorts import INT
from symbolic.language.stages import OMEGA, START, known
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.kernel.meaning import plain, value
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.chance.averaging import by_averaging
from verify.search.estimation.chance.draws import is_over_steps
from verify.search.estimation.chance.moments import perhaps
from verify.search.estimation.chance.outcomewise import by_tangent, is_integrable, means_in
from verify.search.estimation.chance.potentials import Invariant, from_the_start, in_the_mean, shadow
from verify.search.estimation.lines.signs import with_signs
from verify.search.estimation.lines.step import by_nearest_facts
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.lines.unrolling import counters
from verify.search.estimation.terms import with_index
from verify.search.logic.connectives import introduced
from verify.search.terms.rational import forget_value


def by_induction(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`."""
    if all(len(mean.args) == 1 for mean in means_in(at.goal.conclusion)):
        for n, first in list(counters(at.aside(shadow(at.goal.conclusion))))[:1]:
            for invariant in _invariants(at, n, first, at.fresh("j", INT)):
                if at.tries(partial(_through, invariant=invariant), 0.6):
                    return
    raise Stuck(at.goal)


def _invariants(at: Attempt, n: Var, first: Expr, j: Var) -> Iterator[Invariant]:
    for hint in at.search.hints:
        if hint.name == n.name and hint.expr and hint.kind == "invariant":
            yield Invariant(j, first, n, with_index(value(hint.expr), n, j))
        elif hint.name == n.name and hint.expr and hint.kind == "potential":
            potential = in_the_mean(plain(hint.expr))
            yield Invariant(j, first, n, le(with_index(potential, n, j), with_index(potential, n, first)))
    yield from from_the_start(at, n, first, j)


def _through(at: Attempt, invariant: Invariant) -> None:
    j, first, last, statement = invariant
    unseen = [mean for mean in means_in(statement) if j in mean.free and not is_integrable(at, mean)]
    claim = forall(j, interval(first, last), all_of(statement, *(call("finite", mean) for mean in unseen)))
    _line(with_signs(at.have(claim, _by_steps).then(logic.instantiate, claim, (last,)).without(claim)))


def _by_steps(at: Attempt) -> None:
    base, step = at.apply(logic.induct, at.fresh("j", INT))
    _line(_without_start_sums(introduced(step)))  # the step fails more often
    is_certain = all(known(mean.body, OMEGA, START) is TRUE for mean in means_in(base.goal.conclusion))
    _line(base, *[by_tangent] * is_certain)


def _without_start_sums(at: Attempt) -> Attempt:
    """A sum over a family at the start would bring its points into every step."""
    for total in [t for t in subterms(at.goal.conclusion) if t.op == "sum" and not is_over_steps(t)]:
        if "component" in total.ops and total.sort.is_real and "expectation" not in total.ops:
            at = forget_value(perhaps(at, le(0, total), by_sums), total, at.fresh("S"))
    return at


def _line(at: Attempt, *first: Prover) -> None:
    at = introduced(at)
    if at.goal.evident(at.goal.conclusion):
        at.apply(logic.assumption)
    elif at.goal.conclusion.op == "and":
        for part in at.apply(logic.split):
            _line(part, *first)
    elif "expectation" not in at.goal.conclusion.ops or at.goal.conclusion.op == "finite":
        at.solve()
    elif not (any(at.tries(method, 0.3) for method in first) or at.tries(by_averaging, 0.85)):
        by_nearest_facts(at)
