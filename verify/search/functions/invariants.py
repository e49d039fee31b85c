"""Induction with a potential or an invariant that the author gives."""

from collections.abc import Sequence

from symbolic.language.build import le
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.meaning import value
from verify.search.attempt import Attempt
from verify.search.discrete.forms import shifted
from verify.search.discrete.induction import at_index, induction
from verify.search.functions.linear import add_up
from verify.search.functions.signs import solve_without


def by_given(at: Attempt, k: Var, first: Expr, given: Sequence[Expr]) -> None:
    """Each is a statement that holds for all k, or a number that does not increase."""
    for expr in given:
        if expr.sort.is_real:
            at = descending(at, k, first, expr, substitute(expr, {k: first}))
        else:
            at = induction(at, k, value(expr), first, step=lambda goal: unquantified(goal).solve())
    unquantified(at_index(at, k)).solve()


def unquantified(at: Attempt) -> Attempt:
    return at.keep(lambda h: h.op != "forall")


def descending(at: Attempt, k: Var, first: Expr, potential: Expr, ceiling: Expr) -> Attempt:
    bound, decrease = le(potential, ceiling), le(shifted(potential, k, 1), potential)

    def step(goal: Attempt) -> None:
        add_up(unquantified(goal).have(decrease, by=solve_without(bound)), [(ONE, bound), (ONE, decrease)])

    return induction(at, k, bound, first, step=step)
