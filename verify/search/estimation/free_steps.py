"""Steps whose length is free, as that of an exact line search is when it is stated by orthogonality.

A step t·d becomes any vector that is orthogonal to all that d is assumed to be orthogonal to. No parameter is left.

Reference: Drori and Taylor, Efficient first-order methods for convex minimization: a constructive approach,
Mathematical Programming 184 (2020).
"""

from functools import partial

from symbolic.language.build import call, eq
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt
from verify.search.estimation.estimate import by_program
from verify.search.estimation.facts import close_by
from verify.search.estimation.supply import listed_indices
from verify.search.sequences.unfolding import unfold_terms
from verify.search.terms.rational import forget_value


def by_free_steps(at: Attempt) -> None:
    if (relaxed := without_free_steps(at)) is not at:
        by_program(relaxed)


def without_free_steps(at: Attempt) -> Attempt:
    """Of what is assumed of each step, only that of a fixed number of steps is kept."""
    if not any(t.op == "eq" and t.args[0].op == "dot" for t in subterms(*at.goal.hypotheses, under_binders=True)):
        return at
    numbers = (h for h in at.goal.hypotheses if h.ops.isdisjoint(("norm", "dot")) and h.op != "at")
    is_free = partial(_is_free, {t.args[0] if t.op == "at" else t for t in subterms(*numbers, under_binders=True)})
    if not any(map(is_free, subterms(at.goal.conclusion, under_binders=True))):
        return at
    each_step = [h for h in at.goal.hypotheses if isinstance(h, Bind) and h.variables[0].sort == INT]
    for binder in each_step:
        for index in listed_indices(binder) if binder.op == "forall" else ():
            at = at.then(logic.instantiate, binder, (index,))
    at = unfold_terms(at.without(*each_step).keep(lambda h: h.op != "at"))
    while step := max(filter(is_free, subterms(at.goal.conclusion)), key=lambda t: t.size, default=None):
        t, d = step.args
        for h in (h for h in at.goal.hypotheses if h.op == "eq" and h.args[0].op == "dot" and h.args[1] is ZERO):
            if d in h.args[0].args:
                across = eq(call("dot", *(step if u is d else u for u in h.args[0].args)), 0)
                at = at.have(across, by=partial(close_by, rule=weigh, arguments=((), (), ((t, h),), ())))
        at = forget_value(at, step, at.fresh("w", VECTOR))
    return at


def _is_free(bounded: set[Expr], term: Expr) -> bool:
    if term.op != "mul" or term.args[1].sort != VECTOR:
        return False
    t = term.args[0].args[0] if term.args[0].op == "at" else term.args[0]
    return t not in bounded and (isinstance(t, Var) or (t.op == "component" and recurrence_of(t).step is None))
