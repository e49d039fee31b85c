"""Tactics for goals with exp, log, real powers and trigonometric functions."""

from symbolic.language.build import FALSE, call, le, lt, negate
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.derivatives import slope_at
from verify.kernel.rules import calculus, logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.search.calculus.anchors import coincidences
from verify.search.calculus.boxes import subdivide
from verify.search.calculus.descent import MANY_CUTS, descend
from verify.search.calculus.identities import by_adding_arctangents, by_dividing_the_circle
from verify.search.calculus.normal_form import normalise
from verify.search.calculus.reshaping import by_logarithms
from verify.search.calculus.term_bounds import with_circles, with_enclosures, with_order, with_signs, with_tangents
from verify.search.core.attempt import QUICK_SECONDS, Attempt
from verify.search.polynomial.tactics import by_large_decomposition
from verify.search.signs.premises import connected
from verify.search.signs.samples import Samples, unknowns
from verify.search.terms.rational import atoms
from verify.search.terms.transcendental import FUNCTIONS, is_transcendental, transcendentals

TRANSCENDENTAL = (*FUNCTIONS, "pow")
IRRATIONAL = (*TRANSCENDENTAL, "e", "pi")
_MAX_HYPOTHESES_TURNED = 3


def _is_real_comparison(statement: Expr) -> bool:
    return statement is FALSE or (is_comparison(statement) and all(side.sort.is_real for side in statement.args))


def _terms(at: Attempt) -> list[Expr]:
    """The transcendental terms that bear on the conclusion, its own first."""
    relevant = connected(at.goal)
    return transcendentals(at.goal.conclusion, *(h for h in at.goal.hypotheses if h in relevant))


def _is_irrational(at: Attempt) -> bool:
    return _is_real_comparison(at.goal.conclusion) and bool(_terms(at) or at.goal.ops & {"e", "pi"})


def derivatives(at: Attempt) -> None:
    """Put its formula for a derivative."""
    for t in subterms(*at.goal.statements):
        if isinstance(t, Bind) and t.op == "diff":
            at = at.then(calculus.differentiate, t).rewrite(t, slope_at(t)[0])
            settled = at.goal.evident(at.goal.conclusion)
            (at if settled else at.without(call("finite", t))).solve()
            return


def enclosure(at: Attempt) -> None:
    if at.goal.conclusion.op != "eq" and _is_irrational(at):
        subdivide(at, 0 if at.search.quick else 8)


def few_boxes(at: Attempt) -> None:
    if at.goal.conclusion.op != "eq" and _is_real_comparison(at.goal.conclusion):
        subdivide(at, 0 if at.search.quick else 60)


def normal_equation(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if conclusion.op == "eq" and transcendentals(conclusion):
        at = normalise(at, hypotheses=False)
        at = with_circles(at, transcendentals(at.goal.conclusion))
        if at.goal.conclusion is not conclusion or at.goal.ops & {"sin", "cos"}:
            at.solve()


def special_equation(at: Attempt) -> None:
    if at.goal.conclusion.op == "eq" and _is_real_comparison(at.goal.conclusion):
        (by_adding_arctangents if "atan" in at.goal.conclusion.ops else by_dividing_the_circle)(at)


def known_signs(at: Attempt) -> None:
    """Algebra, with the terms made independent and their signs and order known."""
    if _is_real_comparison(at.goal.conclusion) and transcendentals(at.goal.conclusion):
        with at.search.limited(QUICK_SECONDS):
            better = normalise(at, hypotheses=not at.search.quick)
            terms = transcendentals(better.goal.conclusion) if at.search.quick else _terms(better)
            better = with_order(with_signs(with_circles(better, terms), terms), terms)
        if better is not at and better.shows(better.goal.conclusion):
            better.solve()


def known_constants(at: Attempt) -> None:
    """Algebra, with close bounds on the transcendental constants in an algebraic conclusion."""
    conclusion = at.goal.conclusion
    if conclusion.op in ("lt", "le") and _is_real_comparison(conclusion) and conclusion.free:
        constants = [t for t in atoms(conclusion) if not t.free and (t.op in ("e", "pi") or is_transcendental(t))]
        algebraic = not any(t.free for t in transcendentals(conclusion))
        if algebraic and (better := with_enclosures(at, constants)) is not at:
            better.solve()


def _is_elementary(conclusion: Expr) -> bool:
    """Is it in plain variables, and more than a matter of integer exponents?"""
    return all(isinstance(leaf, Var) for leaf in unknowns(*conclusion.args)) and any(
        t.op != "pow" or t.args[1].sort != INT for t in transcendentals(conclusion)
    )


def by_calculus_first(at: Attempt) -> None:
    """Algebra would only hand the same question back in other words, with less time to answer it."""
    conclusion = at.goal.conclusion
    if conclusion.op in ("lt", "le") and _is_real_comparison(conclusion) and _is_elementary(conclusion):
        _by_calculus(at)


def by_calculus(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if _is_real_comparison(conclusion) and (conclusion.op in ("eq", "ne") or not _is_elementary(conclusion)):
        _by_calculus(at)


def _by_calculus(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    if not any(t.free for t in transcendentals(conclusion)):
        return
    a, b = conclusion.args
    if conclusion.op == "eq":
        logarithms = by_logarithms(at, Attempt.solve)
        if logarithms and logarithms[0] and at.tries(logarithms[1], 0.5):
            return
        at.have(le(a, b), by=descend).have(le(b, a), by=descend).solve()
    elif conclusion.op != "ne":
        descend(at)
    elif sign := Samples.of(at.goal).sign(a - b):
        at.have(lt(b, a) if sign > 0 else lt(a, b), by=descend).solve()
    else:
        for x in sorted(conclusion.free, key=repr):
            for c in coincidences(a - b, x):
                if Samples.of(at.goal).sign((a - b) * (x - c)) and at.decides(le(x, c)) is None:
                    at.close(logic.cases, le(x, c))
                    return


def known_bounds(at: Attempt) -> None:
    """Algebra, with all that is known of each term: its sign, its tangents, and its order among the others."""
    if _is_real_comparison(at.goal.conclusion) and _terms(at):
        better = normalise(at)
        terms = _terms(better)
        better = with_tangents(with_order(with_signs(with_circles(better, terms), terms), terms), terms)
        if better is not at:
            if better.shows(better.goal.conclusion, seconds=at.search.seconds_left / 2):
                better.solve()
            else:
                by_large_decomposition(better)


def by_contraposition(at: Attempt) -> None:
    """Where the transcendental terms are in a hypothesis, show that it fails if the conclusion does."""
    if not _is_real_comparison(at.goal.conclusion):
        return
    relevant = connected(at.goal)
    turned = [h for h in at.goal.hypotheses if h in relevant and h.op in ("lt", "le") and transcendentals(h)]
    for h in turned[-_MAX_HYPOTHESES_TURNED:]:

        def refute(at: Attempt, h: Expr = h) -> None:
            at.then(logic.suppose, FALSE).have(negate(h), by=lambda side: descend(side.without(h))).solve()

        if at.tries(refute, 0.5):
            return


def many_boxes(at: Attempt) -> None:
    if at.goal.conclusion.op != "eq" and _is_real_comparison(at.goal.conclusion):
        subdivide(at, MANY_CUTS)
