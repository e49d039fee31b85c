"""Suprema and maximisers: replaced by their closed form, or compared with a bound point by point."""

from collections.abc import Iterator
from contextlib import suppress

from symbolic.language.build import FALSE, MINUS_OO, OO, all_of, call, conjuncts, eq, forall, negate
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.rules import extrema, limits, logic
from verify.kernel.rules.extrema import POINTS, VALUES, is_optimal, no_better
from verify.numeric.probe import looks_false
from verify.search.attempt import Attempt, Stuck, tactic
from verify.search.binders.near import follow, paths
from verify.search.binders.peaks import Peak, Profile, find_peak
from verify.search.binders.squeezes import expansions
from verify.search.binders.steps import (
    abstractly,
    binders_in,
    by_cases,
    forget_value,
    latest,
    opened,
    plausible,
    put_in,
    without,
)
from verify.search.binders.unimodal import prove_optimal, seems_unimodal

_OPS = (*VALUES, *POINTS)


def _first(at: Attempt, *ops: str) -> Bind | None:
    """A binder that the conclusion is about; or one in the hypotheses, if the conclusion has none."""
    found = [binder for binder in binders_in(at.goal, *ops) if binder.variables[0].sort.is_real]
    return found[0] if found else None


@tactic(rank=2, on=VALUES, share=0.2)
def by_given_bounds(at: Attempt) -> None:
    """The author's steps may have bounded the body already."""
    if at.search.hints and (binder := _first(at, *VALUES)):
        x, f = opened(at, binder)
        for bound in _upper_bounds(at, binder):
            if at.shows(forall(x, binder.args[0], no_better(binder, f, bound)), seconds=0.3):
                _bounded(at, binder, bound)
                return


@tactic(rank=4, on=_OPS, share=0.8)
@by_cases
def by_slope(at: Attempt) -> None:
    """The body rises up to a point and falls after it."""
    if (binder := _first(at, *_OPS)) and binder.args[0].op in INTERVALS:
        profile = Profile(at, binder)
        if profile.factors() or binder.op in POINTS:
            peak = find_peak(at, binder)
            if seems_unimodal(profile, peak):
                at = at.have(is_optimal(binder, peak.point), by=lambda at: prove_optimal(at, profile, peak))
                _located(at, binder, peak)


@tactic(rank=5, on=VALUES, share=0.7)
def by_upper_bound(at: Attempt) -> None:
    if binder := _first(at, *VALUES):
        for bound in _upper_bounds(at, binder):
            profile = Profile(at, binder)
            if plausible(at, no_better(binder, profile.f, bound), profile.inside):
                _bounded(at, binder, bound)
                return


@tactic(rank=5, on=VALUES, share=0.7)
def by_lower_bound(at: Attempt) -> None:
    """A supremum is at least each value of its body, and so at least each limit of such values."""
    binder = _first(at, *VALUES)
    if binder is None:
        return
    finite = call("finite", binder)
    if not at.goal.evident(finite):
        if any(finite in subterms(s) and finite not in conjuncts(s) for s in at.goal.statements):
            for case, known in zip(at.apply(logic.cases, finite), (finite, negate(finite)), strict=True):
                put_in(case, known, forget=known is not finite).solve()
        return
    S = at.fresh("S")
    at = forget_value(at.then(extrema.extreme, binder), binder, S)
    upper = latest(at)
    at = at.keep(lambda h: h is not finite)
    profile = Profile(at, binder)
    for peak in profile.candidates() + profile.samples():
        reached = no_better(binder, peak.value, S)
        if plausible(at, profile.is_inside(peak)) and _would_do(at, reached, S, peak.value):
            with suppress(Stuck), at.search.limited(0.6 * at.search.seconds_left):
                at.then(logic.instantiate, upper, (peak.point,)).keep(lambda h: h is not upper).solve()
                return
    for end, n, path, value in _limits_at_ends(at, binder):
        reached = FALSE if value in (OO, MINUS_OO) else no_better(binder, value, S)
        if value is not (MINUS_OO if binder.op == "sup" else OO) and _would_do(at, reached, S, value):
            _passing_to_limit(at, reached, upper, end, n, path).keep(lambda h: h is not upper).solve()
            return


@tactic(rank=6, on=_OPS, share=0.7)
@by_cases
def by_best_point(at: Attempt) -> None:
    """The guessed point is compared with every other, by any means."""
    if binder := _first(at, *_OPS):
        peak = find_peak(at, binder)
        optimal = conjuncts(is_optimal(binder, peak.point))
        _located(at.have(all_of(*(optimal if binder.op in POINTS else optimal[-1:])), by=_plainly), binder, peak)


@tactic(rank=6, on=_OPS, share=0.7)
def by_limit_at_an_end(at: Attempt) -> None:
    """The best value is approached and never taken."""
    if (binder := _first(at, *_OPS)) is None:
        return
    profile, finite = Profile(at, binder), call("finite", binder)
    for end, n, path, value in _limits_at_ends(at, binder):
        unbounded = value is (OO if binder.op in ("sup", "argmax") else MINUS_OO)
        below = unbounded or (value.sort.is_real and plausible(at, no_better(binder, profile.f, value), profile.inside))
        if below and not unbounded and binder.op in VALUES:
            if not at.goal.evident(finite):
                _bounded(at, binder, value)
                return
        elif below:
            denial, at = at.apply(logic.have, negate(finite))
            denial = denial.keep(lambda h: binder not in subterms(h)).then(logic.suppose, FALSE)
            denial = denial.then(extrema.extreme, binder)
            denial = forget_value(denial, binder, denial.fresh("S", binder.sort)).keep(lambda h: h is not finite)
            upper = latest(denial)
            denial = without(denial, *(h for h in denial.goal.hypotheses[:-1] if h.op == "forall"))
            best = upper.body.args[binder.op in ("sup", "argmax")]
            if not unbounded:
                denial = denial.have(no_better(binder, best, value, strictly=True), by=_plainly)
            _passing_to_limit(denial, FALSE, upper, end, n, path).solve()
            put_in(at, negate(finite)).solve()
            return


def _plainly(at: Attempt) -> None:
    at.keep(lambda h: h.ops.isdisjoint(_OPS) and h.op != "forall").solve()


def _upper_bounds(at: Attempt, binder: Bind) -> Iterator[Expr]:
    """Terms that the conclusion asks the binder not to pass, unless the goal already knows a bound."""
    if at.goal.evident(call("finite", binder)) and any(binder in h.args and h.op == "le" for h in at.goal.hypotheses):
        return
    for part in conjuncts(at.goal.conclusion):
        if part.op in ("le", "eq") and binder in part.args:
            other = part.args[part.args[0] is binder]
            if part.op == "eq" or part is no_better(binder, binder, other):
                yield other


def _bounded(at: Attempt, binder: Bind, bound: Expr) -> None:
    *premises, at = at.apply(extrema.bounded, binder, bound)
    for premise in premises:
        premise.keep(lambda h: binder not in subterms(h)).solve()
    put_in(at, call("finite", binder), forget=False).solve()


def _located(at: Attempt, binder: Bind, peak: Peak) -> None:
    """Go on with the closed form, once the hypotheses say that the peak is the best point."""
    finite, optimal = call("finite", binder), conjuncts(is_optimal(binder, peak.point))
    known = all_of(finite, eq(binder, peak.point if binder.op in POINTS else peak.value))

    def by_definition(at: Attempt) -> None:
        if binder.op in POINTS:
            at.then(extrema.optimal, binder, peak.point).solve()
            return
        nonempty, *_, at = at.apply(extrema.bounded, binder, peak.value)
        nonempty.then(logic.choose, peak.point).solve()
        at = at.then(extrema.extreme, binder)
        at = at.then(logic.instantiate, at.goal.hypotheses[-1], (peak.point,))
        first, second = at.apply(logic.split)
        first.apply(logic.assumption)
        bounds = no_better(binder, binder, peak.value), no_better(binder, peak.value, binder)
        abstractly(second, *bounds, hiding=(binder, peak.value))

    at = at.have(known, by=by_definition).keep(lambda h: h not in optimal[-2:] or h.op != "forall")
    put_in(at, known).solve()


def _would_do(at: Attempt, reached: Expr, S: Var, value: Expr) -> bool:
    """Does the conclusion seem to follow, if the supremum S is at least this value?"""
    if reached is FALSE:
        return True
    others = [h for h in at.goal.hypotheses if S not in h.free]
    wanted = (
        at.goal.conclusion
        if S in at.goal.conclusion.free
        else negate(all_of(*(h for h in at.goal.hypotheses if S in h.free and h.op != "forall")))
    )
    return not looks_false(others, substitute(wanted, {S: value}))


def _limits_at_ends(at: Attempt, binder: Bind) -> Iterator[tuple[Bind, Var, Expr, Expr]]:
    """The limit at an end of the domain, as a binder; and a path to that end, with its index and the value along it."""
    domain, n = binder.args[0], at.fresh("n", INT)
    for end in reversed(domain.args) if domain.op in INTERVALS else ():
        limit = Bind("limit", binder.variables, (domain, end), binder.body)
        for path in paths(at, limit, n):
            with suppress(Stuck, Rejected):
                yield limit, n, path, expansions(at, n).limit(body_at(binder, path))


def _passing_to_limit(at: Attempt, reached: Expr, upper: Bind, end: Bind, n: Var, path: Expr) -> Attempt:
    """Add what follows, by a limit along the path, from an inequality that holds throughout the domain."""
    proof, rest = at.apply(logic.have, reached)
    proof = proof.then(logic.suppose, FALSE)
    always = Bind("near", upper.variables, end.args, upper.body)
    proof = proof.have(always, by=lambda at: at.then(limits.nearby, ()).solve())
    proof = proof.have(negate(always), by=lambda at: follow(at.keep(lambda h: h not in (upper, always)), n, path))
    proof.apply(logic.assumption)
    return rest
