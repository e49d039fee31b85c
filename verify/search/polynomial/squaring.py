"""Being rid of square roots by squaring: in an inequality to be shown, in a hypothesis, and in an identity."""

from functools import partial

from symbolic.language.build import call, eq, le, lt
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, Expr
from verify.kernel.polynomials import coefficients_in
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.core.attempt import QUICK_SECONDS, Attempt, Stuck
from verify.search.polynomial.coefficients import slopes
from verify.search.polynomial.combinations import by_combination
from verify.search.polynomial.equations import after_reduction, reduced
from verify.search.polynomial.radicals import radicals, with_definitions
from verify.search.signs.oracle import likely_sign
from verify.search.signs.premises import relevant, with_evident_signs
from verify.search.terms.rational import (
    atoms,
    identity,
    ordered_ring,
    same_as,
    tidy,
)


def by_squaring(at: Attempt) -> None:
    """Write the conclusion as a + b·r for its outermost root r, and compare a^2 with b^2·r^2."""
    if not is_comparison(at.goal.conclusion):
        return
    roots = radicals(at)
    at, relations = with_definitions(at, roots)
    rest = after_reduction(at, relations)
    if rest is None:
        return
    conclusion = rest.goal.conclusion
    ring = ordered_ring([slack(conclusion)])
    top, bottom = ring.quotient(slack(conclusion))
    present = [r for r in roots if r in ring.atoms and r.op == "sqrt" and top.degrees()[ring.position(r)] == 1]
    if not present or not bottom.is_one() or conclusion.op in ("eq", "ne"):
        if rest is not at:
            _without_idle_roots(rest, relations).solve()
        return
    a, b = map(ring.expression, coefficients_in(top, ring.position(present[-1])))
    _compare(rest, relations, a, b, present[-1])


def by_squared_hypothesis(at: Attempt) -> None:
    """A hypothesis a + b·r >= 0 whose two terms pull in opposite directions says no more than its squared form."""
    for h in relevant(at.goal):
        roots = [x for x in atoms(h) if x.op == "sqrt"]
        if (
            h.op in ("lt", "le")
            and len(roots) == 1
            and roots[0] in slopes(h)
            and roots[0] not in atoms(at.goal.conclusion)
        ):
            b = slopes(h)[roots[0]]
            sign = likely_sign(at, b)
            conjugate = call(h.op, 0, tidy(sign * (2 * b * roots[0] - slack(h))))
            if sign and (rest := _with_conjugate(at, h, conjugate)):
                _with_square(rest, h, conjugate, roots[0]).without(conjugate).solve()
                return


def _with_conjugate(at: Attempt, h: Expr, conjugate: Expr) -> Attempt | None:
    """It follows from h by signs alone, or else without h: squaring h to show it would go round in a circle."""
    side, rest = at.apply(logic.have, conjugate)
    with at.search.limited(QUICK_SECONDS, quick=True):
        if side.tries(lambda side: by_combination(with_evident_signs(side), 1)):
            return rest
        if side.tries(lambda side: side.without(h).solve()):
            return rest
    at.step = None
    return None


def _with_square(at: Attempt, h: Expr, conjugate: Expr, r: Expr) -> Attempt:
    before = at.goal.hypotheses
    at, relations = with_definitions(at, [r])
    both = slack(h) * slack(conjugate)
    remainder, multiples, used = reduced(both, relations)
    square = call(h.op, 0, remainder)
    at = at.have(square, lambda side: side.close(combine, (h, conjugate, *used), both - multiples))
    return at.keep(lambda other: other is square or (other in before and other is not h))


def _compare(at: Attempt, relations: list[Expr], a: Expr, b: Expr, r: Expr) -> None:
    op = at.goal.conclusion.op
    sign_a, sign_b = likely_sign(at, a), likely_sign(at, b)
    if not sign_b or (not sign_a and sign_b > 0):
        undecided = a if sign_b else b
        if at.goal.evident(le(0, undecided)) or at.goal.evident(lt(undecided, 0)):
            raise Stuck(at.goal)
        for case in at.apply(logic.cases, le(0, undecided)):
            _compare(case, relations, a, b, r)
    elif sign_a > 0 and sign_b > 0:
        on_a = call(op, 0, a)
        premises = (on_a, le(0, b), le(0, r)) if op == "le" or at.shows(on_a) else (le(0, a), lt(0, b), lt(0, r))
        at.close(combine, premises, a + b * r)
    else:
        small, large = (tidy(-a), b * r) if sign_b > 0 else (tidy(-b) * r, a)
        at = at.have(le(0, b)) if sign_b > 0 else at
        at = at.have(le(0, large)).have(call(op, small**2, large**2), partial(_reduced_first, relations))
        same_as(at.fact(f"squares-{op}", small, large), call(op, small, large))


def _reduced_first(relations: list[Expr], at: Attempt) -> None:
    if rest := after_reduction(at, relations):
        _without_idle_roots(rest, relations).solve()


def _without_idle_roots(at: Attempt, relations: list[Expr]) -> Attempt:
    """Forget the definitions of roots that are gone: each is one more atom, and an equation that no sample meets."""
    for relation in reversed(relations):
        r = relation.args[0].args[0]
        about = {relation, le(0, r), lt(0, r)}
        if r not in subterms(*(s for s in at.goal.statements if s not in about or s is at.goal.conclusion)):
            at = at.without(*about)
    return at


def by_identity_of_radicals(at: Attempt) -> None:
    """An equation that holds by r^2 == u alone, or does once it is squared, needs no root to be simplified."""
    conclusion = at.goal.conclusion
    if conclusion.op != "eq" or not is_comparison(conclusion) or not slack(conclusion).sort.is_real:
        return None
    for r, other in (conclusion.args, conclusion.args[::-1]):
        if r.op == "sqrt" and _vanishes_modulo_squares(other**2 - r.args[0]) and at.shows(le(0, other)):
            at = at.have(eq(other**2, r.args[0]), _modulo_all_definitions).fact("root-unique", r.args[0], other)
            return same_as(at, eq(r, other), 1 if r is conclusion.args[0] else -1)
    if "sqrt" in conclusion.ops and _vanishes_modulo_squares(slack(conclusion)):
        _modulo_all_definitions(at)
    return None


def _vanishes_modulo_squares(term: Expr) -> bool:
    roots = [r for r in subterms(term) if r.op == "sqrt"]
    return reduced(term, [eq(r**2, r.args[0]) for r in roots])[0] is ZERO


def _modulo_all_definitions(at: Attempt) -> None:
    roots = [r for r in subterms(at.goal.conclusion) if r.op == "sqrt"]
    if rest := after_reduction(*with_definitions(at, roots)):
        identity(rest)
