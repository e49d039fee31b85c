"""Integrals along a solution, from a storage function V with V' + k·g <= 0."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symbolic.language.build import OO, all_of, call, eq, le
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.meaning import plain
from verify.kernel.motion import with_brackets
from verify.kernel.rules import logic
from verify.kernel.rules.integrals import End, Weighted, finite, summable
from verify.search.continuous import energies, polynomials
from verify.search.continuous.convergence import OWN_VALUE
from verify.search.continuous.courses import Course, hinted, present_values
from verify.search.continuous.instants import at_instants, cancelling, instantly, known_for, new_time, settle, solutions
from verify.search.continuous.integrals import gain, integrals_in, linear_form
from verify.search.core.attempt import Attempt, Stuck
from verify.search.terms.rational import tidy

NOT_NEGATIVE: End = ("bound", ZERO)


def by_dissipation(at: Attempt, course: Course) -> None:
    """Σ w·∫g + rest <= 0. The storage may be the rest with the present for b; or, less it, for the start."""
    claim, s = at.goal.conclusion, course.s
    integrals = [each for each in integrals_in(claim) if each.free & course.maps]
    if (form := linear_form(claim.args[0] - claim.args[1], _with_supplies(at, integrals))) is None:
        return
    (terms, rest), where = form, integrals[0].args[0]
    own = [-course.now(rest)] if course.now(rest) is not rest else []
    if course.b is not OO:
        moving = replace(course.state.args[0] - course.state.args[1], dict.fromkeys(integrals_in(course.state), ZERO))
        own = [moving, *own] if course.is_state(moving) else own
    stored = (*map(plain, hinted(at, s, "potential")), *own, *energies.forms(at.goal, s))
    supplied = [[*terms, (-price, supply)] for price, supply in _supplies(at, rest, where)]
    candidates = [(V, each) for V in stored for each in (*supplied, terms)]
    for V, scaled in candidates:
        if at.tries(
            partial(_dissipating, course=course, V=V, where=where, terms=scaled), 0.7 if course.b is OO else 0.4
        ):
            return
    for V, k in storages(at, s, body_at(integrals[0], s)) if len(terms) == 1 else ():
        scaled = [(k if claim.op == "eq" or terms[0][0].op != "neg" else -k, integrals[0])]
        if at.tries(partial(_dissipating, course=course, V=V, where=where, terms=scaled), 0.5):
            return


def _with_supplies(at: Attempt, integrals: list[Bind]) -> list[Bind]:
    """Also those of the inputs, over the same range."""
    return [each for each in integrals_in(at.goal.conclusion) if each.args[0].args == integrals[0].args[0].args]


def _supplies(at: Attempt, rest: Expr, where: Expr) -> Iterator[tuple[Expr, Bind]]:
    """Each integral over this range that has an assumed bound, with the price at which it pays for the rest."""
    for h in at.goal.hypotheses:
        if h.op in ("le", "lt", "eq") and isinstance(supply := h.args[0], Bind) and supply.op == "integral":
            is_near = supply.args[0].args == where.args and h.args[1] is not ZERO and "apply" not in rest.ops
            yield from [(tidy(-rest / h.args[1]), supply)] if is_near else []


def storages(at: Attempt, s: Var, g: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each with the constant k for which it may fall at the rate k·g."""
    yield from energies.dissipating(at, s, g)
    yield from ((V, ONE) for V in polynomials.storages(at, s, g))


def _dissipating(at: Attempt, course: Course, V: Expr, where: Expr, terms: list[Weighted]) -> None:
    is_equation = at.goal.conclusion.op == "eq"
    finish: End = OWN_VALUE if course.b is not OO else ("limit", ZERO) if is_equation else NOT_NEGATIVE
    if finish[0] == "limit":
        limit = Bind("limit", (course.s,), (with_brackets(where, "()"), OO), V)
        at = at.have(all_of(finite(limit), eq(limit, 0)))
    at = gain(at, course.s, V, where, (OWN_VALUE, finish), "eq" if is_equation else "le", terms)
    at_instants(at, *(end for end in where.args if end is not OO))


def with_convergence(at: Attempt, integral: Bind) -> Attempt:
    """An integrand that is not negative is integrable to oo if a storage that is not negative pays for it."""
    s, where = new_time(at), integral.args[0]
    g, present = body_at(integral, s), present_values(at, s, where.args[0])

    def paid(goal: Attempt, V: Expr, k: Expr) -> None:
        F = V if k is ONE else V / k
        *premises, size, rest = goal.apply(
            summable, s, integral, F, (OWN_VALUE, NOT_NEGATIVE), (), known_for(goal.goal, F, g)
        )
        size = size.have(le(0, g), instantly(s)).rewrite(call("abs", g), g, partial(_without_sign, g=g))
        at_instants(size, s, by=cancelling)
        settle([*premises, rest], s).apply(logic.assumption)

    def candidates() -> Iterator[tuple[Expr, Expr]]:
        yield from ((plain(V), ONE) for V in hinted(at, s, "potential"))
        for claim in (
            t for t in subterms(at.goal.conclusion) if t.op in ("le", "lt", "eq") and integral in subterms(t)
        ):
            with suppress(Rejected):
                if form := linear_form(claim.args[0] - claim.args[1], [integral]):
                    bound = tidy(-form[1] / form[0][0][0])
                    yield from [(replace(bound, present), ONE)] if replace(bound, present) is not bound else []
        yield from storages(at, s, g)

    for V, k in candidates() if integral.free & solutions(at.goal) else ():
        with suppress(Stuck, Rejected), at.search.limited(at.search.portion(0.4)):
            return at.have(finite(integral), partial(paid, V=V, k=k))
    raise Stuck(at.goal)


def _without_sign(at: Attempt, g: Expr) -> None:
    at = at.keep(lambda h: h is le(0, g))
    at.then(logic.name, at.fresh("g"), g).keep(lambda h: h.op == "le").solve()
