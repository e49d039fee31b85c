"""From a potential to the bound: induction on the steps, and then the bound from where the potential ends."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symbolic.language.build import OO, eq, forall, interval, le
from symbolic.language.sorts import INT
from symbolic.language.text import to_text
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.rules import logic
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.estimate import by_program
from verify.search.estimation.free_steps import without_free_steps
from verify.search.estimation.linear import add_up
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.parameters import rational_goal
from verify.search.estimation.potentials.bound import (
    Bound,
    following,
    last_step,
    read_bound,
    running_sums,
    with_next_summand,
)
from verify.search.estimation.potentials.fitting import Fitting
from verify.search.estimation.potentials.instances import near_ends, near_step
from verify.search.estimation.potentials.steps import by_weights
from verify.search.estimation.potentials.templates import templates
from verify.search.estimation.signs import by_scalars
from verify.search.induction.principle import extent, from_index
from verify.search.sequences.powers import normalise_powers
from verify.search.terms.linear import shifted


def by_potential(at: Attempt) -> None:
    if n := last_step(at.goal):
        by_fitting(rational_goal(at), n, by_line)


def by_line(at: Attempt) -> None:
    """Prove one step of a potential, or the bound from the potential."""
    at = without_free_steps(normalise_powers(at))
    if not (at.tries(by_weights, 0.85) or at.tries(by_step, 0.7)):
        by_program(at)


def by_fitting(at: Attempt, n: Var, by_line: Prover) -> None:
    low, bound = extent(at, n)[0], read_bound(at.goal, n, at.fresh("j", INT))
    if bound is None or low is None or low.rational is None:
        return
    tried: set[tuple[Expr, int]] = set()
    for V, first in _potentials(at, bound, int(low.rational)):
        if (V, first) not in tried:
            if at.search.trace:
                at.search.trace(f"potential from step {first}: {to_text(V)}")
            if at.tries(partial(descend, bound, V, first, by_line), 0.8):
                return
            tried.add((V, first))
    raise Stuck(at.goal)


def _potentials(at: Attempt, bound: Bound, low: int) -> Iterator[tuple[Expr, int]]:
    for template in dict.fromkeys(templates(at.goal, bound)):
        at.check_time()
        with suppress(Rejected):
            yield from ((V, template.first) for V in Fitting(at, bound, template, low).potentials())


def descend(bound: Bound, V: Expr, first: int, by_line: Prover, at: Attempt) -> None:
    j, n = bound.j, bound.n
    start, power = substitute(V, {j: first}), bound.power_after(j - first)
    invariant, decrease = le(V, power * start), le(following(V, j), bound.ratio * V)
    growth = eq(shifted(power, j, 1), bound.ratio * power)
    # The induction stops at n only if something is known of the first n steps alone.
    stops = n in V.free or bound.fixed or any(n in h.free and h.op == "forall" for h in at.goal.hypotheses)

    def by_induction(goal: Attempt) -> None:
        base, step = goal.keep(lambda h: stops or n not in h.free).apply(logic.induct, j)
        for running in running_sums(V, j):
            step, longer = with_next_summand(step, running, j)
            step = step.rewrite(longer.args[0], longer.args[1])
        step = step.have(decrease, by=lambda side: near_step(side.without(invariant), j).remembering(by_line))
        add_up(step.have(growth, by=by_scalars), [(bound.ratio, invariant), (ONE, decrease), (start, growth)])
        base = base.then(logic.suppose, base.goal.conclusion.args[1]) if base.goal.conclusion.op == "implies" else base
        add_up(base, [(-start, eq(1, substitute(power, {j: first})))])

    each = forall(j, interval(first, n if stops else OO), invariant)
    at = from_index(at, n, first).have(each, by=by_induction).then(logic.instantiate, each, (n,)).without(each)
    by_line(near_ends(at, first, n))
