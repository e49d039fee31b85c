"""Integrals, and solutions of differential equations."""

from symbolic.language.build import normal
from symbolic.language.traversal import substitute
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.report.proofs.reasons import Reason, Words, by, fixed, routine, tells
from verify.report.proofs.tree import Proof

fixed(
    split_integral=routine("the additivity of the integral"),
    solves=by("differentiating"),
)


def _all_but_last(step: Proof, count: int) -> tuple[int, ...]:
    """The places of the subgoals that only ask for continuity, smoothness and the order of the times."""
    return tuple(range(len(step.subgoals) - count))


@tells("accumulate")
def accumulate(
    step: Proof, s: Var, F: Expr, where: Expr, ends: object, relation: str, terms: tuple[object, ...], *_: object
) -> Reason:
    span = " from ", where.args[0], " to ", where.args[1]
    words: Words
    if F is ZERO:
        words = ("integrating", *span)
    elif terms:
        words = ("the fundamental theorem of calculus for ", F, *span)
    else:
        course = {"le": "does not increase", "lt": "decreases", "eq": "is constant"}[relation]
        return Reason((), (", as the potential ", F, f" {course} in ", s, *span), unsaid=_all_but_last(step, 2))
    return Reason(words, unsaid=_all_but_last(step, 2))


@tells("summable")
def summable(step: Proof, s: Var, integral: Bind, F: Expr | None, *_: object) -> Reason:
    if F is None:
        return Reason(("continuity",), effort=0.1, elementary=True, unsaid=_all_but_last(step, 1))
    return Reason(
        ("comparison",) if F is ZERO else ("comparison with the derivative of ", -F), unsaid=_all_but_last(step, 2)
    )


@tells("not_summable")
def not_summable(step: Proof, s: Var, integral: Bind, F: Expr, *_: object) -> Reason:
    return Reason(("comparison with the derivative of ", F), unsaid=_all_but_last(step, 2)[1:])


@tells("change_variable")
def change_variable(step: Proof, s: Var, integral: Bind, phi: Expr, *_: object) -> Reason:
    return Reason(("putting ", phi, " for ", integral.variables[0]), unsaid=_all_but_last(step, 1))


@tells("chain_rule")
def chain_rule(step: Proof, *_: object) -> Reason:
    return Reason(("the chain rule",), unsaid=_all_but_last(step, 1))


@tells("persists")
def persists(step: Proof, s: Var, state: Expr, K: Expr | None, a: Expr, *_: object) -> Reason:
    start = normal(substitute(state, {s: a}))
    unsaid = tuple(i for i in _all_but_last(step, 2) if step.subgoals[i].conclusion is not start)
    gap = state.args[0] - state.args[1]
    if K is None:
        return Reason((), (", as ", gap, " can cross 0 only downward"), unsaid=unsaid)
    if K is ZERO:
        return Reason(("the mean value theorem for ", gap), unsaid=unsaid)
    return Reason(("Grönwall’s inequality for ", gap, " at the rate ", K), unsaid=unsaid)


@tells("fades")
def fades(step: Proof, s: Var, V: Expr, *_: object) -> Reason:
    unsaid = tuple(i for i in _all_but_last(step, 2) if step.subgoals[i].conclusion.op != "le")
    return Reason(("Barbalat’s lemma with the storage function ", V), unsaid=unsaid)
