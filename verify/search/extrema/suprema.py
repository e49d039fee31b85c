"""Suprema and maximisers: replaced by their closed form, or compared with a bound point by point."""

from collections.abc import Callable, Iterator
from functools import partial

from symbolic.language.build import all_of, call, conjuncts, eq
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules import extrema, logic
from verify.kernel.rules.extrema import POINTS, VALUES, is_optimal, no_better
from verify.search.calculus.peaks import Peak, Profile, best_of, find_peak
from verify.search.calculus.unimodal import prove_optimal, seems_unimodal, with_known_bases
from verify.search.core.attempt import Attempt
from verify.search.extrema import bounds as estimates
from verify.search.extrema.nested import from_the_inside
from verify.search.extrema.unattained import by_limit_at_an_end
from verify.search.logic.lemmas import is_spoken_of
from verify.search.logic.moves import (
    EXTREMA,
    abstractly,
    binders_in,
    by_cases,
    latest,
    put_in,
    solve_unquantified,
    with_instance,
)
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import identity, tidy

Route = Callable[[Attempt, Bind], None]


def extremum_to_show(at: Attempt) -> None:
    """That the bodies are defined is shown apart: as hypotheses, those quantifiers would only be in the way."""
    parts = conjuncts(at.goal.conclusion)
    binders = list(binders_in(parts, *EXTREMA))
    if binders and all(is_spoken_of(at, b) for b in binders) and at.goal.conclusion.op in ("and", "or"):
        return  # logic takes the conclusion apart first
    apart = [part for part in parts if part.op in ("forall", "exists") and part.ops.isdisjoint(EXTREMA)]
    if apart and len(apart) < len(parts):
        proofs = [at.aside(part) for part in (*apart, all_of(*(part for part in parts if part not in apart)))]
        for proof in proofs:
            proof.solve()
        for proof in proofs:
            at = at.have(proof.goal.conclusion)
        at.close(logic.split)
    else:
        _settle(at, binders_in([at.goal.conclusion], *EXTREMA))


def extremum_assumed(at: Attempt) -> None:
    if at.goal.conclusion.ops.isdisjoint(EXTREMA) and not seems_true(at, at.goal.conclusion):
        _settle(at, binders_in([h for h in at.goal.hypotheses if h.op != "finite"], *EXTREMA))


def _settle(at: Attempt, binders: Iterator[Bind]) -> None:
    binder = next((binder for binder in binders if binder.variables[0].sort.is_real), None)
    if binder is None:
        return
    for route, share in _routes(at, binder):
        if at.tries(by_cases(partial(_take, route, binder)), share):
            return


def _take(route: Route, binder: Bind, at: Attempt) -> None:
    route(at, binder)


def _routes(at: Attempt, binder: Bind) -> Iterator[tuple[Route, float]]:
    """Each with its share of the time. A bound is compared point by point first where the peak is unwieldy."""
    yield from ((route, 0.8) for route in (estimates.by_known_bounds, estimates.by_given_bound))
    yield estimates.by_given_point, 0.7
    yield from_the_inside, 0.7
    if binder.op in VALUES and _has_unwieldy_peak(Profile(at, binder)):
        yield from ((route, 0.4) for route in (estimates.by_upper_bound, estimates.by_balanced_terms))
    yield estimates.by_some_point, 0.4
    yield _by_rivals, 0.6
    yield _by_slope, 0.75
    yield from ((route, 0.7) for route in (estimates.by_upper_bound, estimates.by_lower_bound, _by_best_point))
    yield by_limit_at_an_end, 1


def _has_unwieldy_peak(profile: Profile) -> bool:
    """A root to be rounded, or a power with a parameter for its exponent."""
    if profile.x.sort == INT:
        return any(len(zeros) > 1 and zeros[0].free for _, zeros in profile.factors)
    powers = (term.args for term in subterms(profile.f) if term.op == "pow")
    return any(profile.x in base.free and exponent.free and exponent.sort != INT for base, exponent in powers)


def _by_rivals(at: Attempt, binder: Bind) -> None:
    """Which of the ends is best depends on the parameters, and the larger value serves for all of them."""
    profile = Profile(at, binder)
    if binder.op in POINTS or not (peaks := profile.rivals):
        return
    value = best_of(binder, peaks)
    known = all_of(call("finite", binder), eq(binder, value))
    put_in(at.have(known, by=lambda at: _attained(at, binder, value, peaks)), known).solve()


def _attained(at: Attempt, binder: Bind, value: Expr, peaks: list[Peak]) -> None:
    """Show that the binder is finite and has this value, which bounds the body and is the best at these points."""
    *premises, at = at.apply(extrema.bounded, binder, value)
    for premise in premises:
        solve_unquantified(
            premise.then(logic.choose, peaks[0].point) if premise.goal.conclusion.op == "exists" else premise
        )
    upper = latest(at := at.then(extrema.extreme, binder))
    for peak in peaks:
        at = with_instance(at, upper, peak.point)
    finite, equal = at.apply(logic.split)
    finite.apply(logic.assumption)
    bounds = no_better(binder, binder, value), *(no_better(binder, peak.value, binder) for peak in peaks)
    abstractly(equal, *bounds, hiding=(binder, *(peak.value for peak in peaks)))


def _by_slope(at: Attempt, binder: Bind) -> None:
    """The body rises up to a point and falls after it."""
    profile = Profile(at, binder)
    if binder.args[0].op in INTERVALS and (profile.factors or binder.op in POINTS) and not profile.is_kinked:
        peak = find_peak(profile)
        if seems_unimodal(profile, peak):
            at = with_known_bases(at, profile)
            at = at.have(is_optimal(binder, peak.point), by=lambda at: prove_optimal(at, profile, peak))
            _located(at, binder, peak)


def _by_best_point(at: Attempt, binder: Bind) -> None:
    """The guessed point is compared with every other, by any means."""
    peak = find_peak(Profile(at, binder))
    if at.search.proved.get(is_optimal(binder, peak.point)):  # the route by the slope has been here
        return
    optimal = conjuncts(is_optimal(binder, peak.point))
    _located(at.have(all_of(*(optimal if binder.op in POINTS else optimal[-1:])), by=solve_unquantified), binder, peak)


def _located(at: Attempt, binder: Bind, peak: Peak) -> None:
    """Go on with the closed form, once the hypotheses say that the peak is the best point."""
    finite, optimal = call("finite", binder), conjuncts(is_optimal(binder, peak.point))
    known = all_of(finite, eq(binder, peak.point if binder.op in POINTS else peak.value))

    def by_definition(at: Attempt) -> None:
        if binder.op in POINTS:
            at.then(extrema.optimal, binder, peak.point).solve()
        else:
            _attained(at, binder, peak.value, [peak])

    at = at.have(known, by=by_definition).without(*(h for h in optimal if h.op == "forall" or binder.op in VALUES))
    at = put_in(at, known)
    for term in (u for atom in atoms_of(peak.value) for u in atom.args if binder.op in VALUES and u.sort.is_real):
        if tidy(term).size < term.size and tidy(term).free < term.free:  # a parameter cancels at the peak
            at = at.rewrite(term, tidy(term), by=identity)
    at.solve()
