"""Induction with a potential or an invariant that the author gives."""

from collections.abc import Sequence

from symbolic.language.build import le
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.meaning import value
from verify.search.core.attempt import Attempt, Prover
from verify.search.estimation.linear import add_up
from verify.search.estimation.unrolling import counter
from verify.search.induction.principle import at_index, extent, induction
from verify.search.terms.linear import shifted


def by_hints(at: Attempt) -> None:
    """An invariant or a potential from the author. The goals that come of it see no further hint of these kinds."""
    k, search = counter(at.goal.conclusion), at.search
    hints = [h for h in search.hints if h.kind in ("invariant", "potential") and k and h.name == k.name]
    if k and hints and (first := extent(at, k)[0]):
        before, search.hints = search.hints, tuple(h for h in search.hints if h not in hints)
        try:
            _by_given(at, k, first, [h.expr for h in hints if h.expr])
        finally:
            search.hints = before


def _by_given(at: Attempt, k: Var, first: Expr, given: Sequence[Expr]) -> None:
    """Each is a statement that holds for all k, or a number that does not increase."""
    for expr in given:
        if expr.sort.is_real:
            at = descending(at, k, first, expr, substitute(expr, {k: first}))
        else:
            at = induction(at, k, value(expr), first, step=lambda goal: unquantified(goal).solve())
    unquantified(at_index(at, k)).solve()


def unquantified(at: Attempt) -> Attempt:
    return at.keep(lambda h: h.op != "forall")


def descending(at: Attempt, k: Var, first: Expr, potential: Expr, ceiling: Expr, by: Prover = Attempt.solve) -> Attempt:
    """Add that the potential is below the ceiling at every step; `by` shows that it does not increase."""
    bound, decrease = le(potential, ceiling), le(shifted(potential, k, 1), potential)

    def step(goal: Attempt) -> None:
        goal = unquantified(goal).have(decrease, by=lambda side: by(side.without(bound)))
        add_up(goal, [(ONE, bound), (ONE, decrease)])

    return induction(at, k, bound, first, step=step)
