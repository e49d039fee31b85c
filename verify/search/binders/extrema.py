"""Suprema and maximisers: replaced by their closed form, or compared with a bound point by point."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from symbolic.language.build import FALSE, MINUS_OO, OO, all_of, call, conjuncts, eq, negate
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules import extrema, limits, logic
from verify.kernel.rules.extrema import POINTS, VALUES, is_optimal, no_better
from verify.numeric.probe import looks_false
from verify.search.algebra import matching
from verify.search.algebra.forms import identity, tidy
from verify.search.algebra.structure import introduced
from verify.search.attempt import Attempt, Prover, Stuck, tactic
from verify.search.binders.chains import by_estimates
from verify.search.binders.lemmas import is_spoken_of
from verify.search.binders.near import follow, paths
from verify.search.binders.peaks import Peak, Profile, find_peak
from verify.search.binders.squeezes import expansions
from verify.search.binders.steps import (
    abstractly,
    binders_in,
    by_cases,
    forget_value,
    latest,
    plausible,
    put_in,
    without,
)
from verify.search.binders.unimodal import prove_optimal, seems_unimodal, with_known_bases

_OPS = (*VALUES, *POINTS)


@tactic(rank=3, on=_OPS, share=0.97)
def extremum_to_show(at: Attempt) -> None:
    """That the bodies are defined is shown apart: as hypotheses, those quantifiers would only be in the way."""
    parts = conjuncts(at.goal.conclusion)
    binders = list(binders_in(parts, *_OPS))
    if binders and all(is_spoken_of(at, b) for b in binders) and at.goal.conclusion.op in ("and", "or"):
        return  # logic takes the conclusion apart first
    apart = [part for part in parts if part.op in ("forall", "exists") and part.ops.isdisjoint(_OPS)]
    if apart and len(apart) < len(parts):
        proofs = [at.aside(part) for part in (*apart, all_of(*(part for part in parts if part not in apart)))]
        for proof in proofs:
            proof.solve()
        for proof in proofs:
            at = at.have(proof.goal.conclusion)
        at.close(logic.split)
    else:
        _settle(at, binders_in([at.goal.conclusion], *_OPS))


@tactic(rank=63, on=_OPS, share=0.7)
def extremum_assumed(at: Attempt) -> None:
    if at.goal.conclusion.ops.isdisjoint(_OPS):
        _settle(at, binders_in([h for h in at.goal.hypotheses if h.op != "finite"], *_OPS))


def _settle(at: Attempt, binders: Iterator[Bind]) -> None:
    binder = next((binder for binder in binders if binder.variables[0].sort.is_real), None)
    if binder is None:
        return
    for route, share in _ROUTES:
        if at.tries(by_cases(partial(route, binder=binder)), share):
            return


def _by_known_bounds(at: Attempt, binder: Bind) -> None:
    if is_spoken_of(at, binder):
        by_estimates(at, [binder])


def _by_given_bound(at: Attempt, binder: Bind) -> None:
    """The author's steps may have bounded the body already."""
    if not at.search.hints or binder.op in POINTS or at.goal.evident(call("finite", binder)):
        return
    core, _ = _innermost(binder)
    for h in at.goal.hypotheses:
        variables, _, known = matching.opened(h, avoid=at.goal.free)
        holes = frozenset(x for x in variables if isinstance(x, Var))
        for part in conjuncts(known) if variables else ():
            if part.op == "le":
                term, bound = part.args if binder.op == "sup" else part.args[::-1]
                if bound.free.isdisjoint(variables) and matching.match(term, core, holes, {}) is not None:
                    _bounded(at, binder, bound, by=partial(_from_the_hypothesis, hypothesis=h))
                    return


def _innermost(binder: Bind) -> tuple[Expr, list[Var]]:
    """The body of a nest of suprema, and their variables."""
    inner = binder.body
    core, depth = _innermost(inner) if isinstance(inner, Bind) and inner.op == binder.op else (inner, [])
    return core, [*binder.variables, *depth]


def _from_the_hypothesis(at: Attempt, hypothesis: Expr) -> None:
    at = introduced(at)
    for values, _, result in matching.instances(hypothesis, at.goal):
        if at.goal.conclusion in conjuncts(result):
            *premises, at = without(
                at, *(h for h in at.goal.hypotheses if h.op == "forall" and h is not hypothesis)
            ).apply(logic.instantiate, hypothesis, values)
            for premise in premises:
                _plainly(premise)
            break
    at.solve()


def _by_given_point(at: Attempt, binder: Bind) -> None:
    """The author's steps may speak of the body at some point, or of an inner supremum's body."""
    core, depth = _innermost(binder)
    terms = subterms(*(h for h in at.goal.hypotheses if h.op in ("le", "lt", "eq"))) if at.search.hints else ()
    found = (matching.match(core, term, frozenset(depth), {}) for term in terms if term.op == core.op)
    points = [binding[depth[0]] for binding in found if binding and depth[0] in binding]
    if points:
        _by_lower_bound(at, binder, points[:1])


def _by_slope(at: Attempt, binder: Bind) -> None:
    """The body rises up to a point and falls after it."""
    profile = Profile(at, binder)
    if binder.args[0].op in INTERVALS and (profile.factors or binder.op in POINTS):
        peak = find_peak(profile)
        if seems_unimodal(profile, peak):
            at = with_known_bases(at, profile)
            at = at.have(is_optimal(binder, peak.point), by=lambda at: prove_optimal(at, profile, peak))
            _located(at, binder, peak)


def _by_upper_bound(at: Attempt, binder: Bind) -> None:
    profile = Profile(at, binder)
    for bound in _upper_bounds(at, binder):
        if plausible(at, no_better(binder, profile.f, bound), profile.inside):
            _bounded(at, binder, bound)
            return


def _by_lower_bound(at: Attempt, binder: Bind, given: Sequence[Expr] = ()) -> None:
    """A supremum is at least each value of its body, and so at least each limit of such values."""
    finite, profile = call("finite", binder), Profile(at, binder)
    if binder.op in POINTS or finite in conjuncts(at.goal.conclusion):
        return
    if not at.goal.evident(finite):
        if negate(finite) in subterms(*at.goal.statements):
            bounded, unbounded = at.apply(logic.cases, finite)
            _by_lower_bound(put_in(bounded, finite, forget=False), binder, given)
            put_in(unbounded, negate(finite)).solve()
        return
    S = at.fresh("S")
    at = without(forget_value(at.then(extrema.extreme, binder), binder, S), finite)
    upper = latest(at)
    for peak in [Peak(point, body_at(binder, point)) for point in given] or profile.candidates + profile.samples():
        if given or (plausible(at, profile.is_inside(peak)) and _would_do(at, S, peak.value)):
            with suppress(Stuck), at.search.limited(0.7 * at.search.seconds_left):
                _reaching(without(at.then(logic.instantiate, upper, (peak.point,)), upper), S, peak.value)
                return
    for end, n, path, value in _limits_at_ends(at, binder):
        if value is _best_of_all(binder) or (value.sort.is_real and _would_do(at, S, value)):
            reached = no_better(binder, value, S) if value.sort.is_real else FALSE
            without(_passing_to_limit(at, reached, upper, end, n, path), upper).solve()
            return


def _reaching(at: Attempt, S: Var, value: Expr) -> None:
    """Close the goal, given that S is at least this value: where S is one side, the value can take its place."""
    for part in conjuncts(at.goal.conclusion):
        if part.op in ("le", "lt", "eq") and S in part.args and plausible(at, plain := substitute(part, {S: value})):
            at = at.have(plain, by=partial(_apart_from, S=S))
            known = [plain, *(other for other in at.goal.hypotheses if S in other.free)]
            at = at.have(part, by=partial(_from_the_sides, known=known, sides=(value, *part.args)))
    at.solve()


def _apart_from(at: Attempt, S: Var) -> None:
    at.keep(lambda h: S not in h.free).solve()


def _from_the_sides(at: Attempt, known: list[Expr], sides: tuple[Expr, ...]) -> None:
    abstractly(at, *known, hiding=sides)


def _by_best_point(at: Attempt, binder: Bind) -> None:
    """The guessed point is compared with every other, by any means."""
    peak = find_peak(Profile(at, binder))
    if at.search.proved.get(is_optimal(binder, peak.point)):  # the route by the slope has been here
        return
    optimal = conjuncts(is_optimal(binder, peak.point))
    _located(at.have(all_of(*(optimal if binder.op in POINTS else optimal[-1:])), by=_plainly), binder, peak)


def _by_limit_at_an_end(at: Attempt, binder: Bind) -> None:
    """The best value is approached and never taken."""
    profile, finite = Profile(at, binder), call("finite", binder)
    for end, n, path, value in _limits_at_ends(at, binder):
        if value.sort.is_real and plausible(at, no_better(binder, profile.f, value), profile.inside):
            if binder.op in VALUES:
                _approached(at, binder, end, n, path, value)
                return
        elif value is not _best_of_all(binder):
            continue
        denial, at = at.apply(logic.have, negate(finite))
        denial = denial.keep(lambda h: binder not in subterms(h)).then(logic.suppose, FALSE)
        denial = forget_value(denial.then(extrema.extreme, binder), binder, denial.fresh("S", binder.sort))
        upper = latest(denial)
        denial = without(denial, finite, *(h for h in denial.goal.hypotheses[:-1] if h.op == "forall"))
        if value.sort.is_real:
            best = upper.body.args[binder.op == "argmax"]
            denial = denial.have(no_better(binder, best, value, strictly=True), by=_plainly)
        _passing_to_limit(denial, FALSE, upper, end, n, path).solve()
        put_in(at, negate(finite)).solve()
        return


def _approached(at: Attempt, binder: Bind, end: Bind, n: Var, path: Expr, value: Expr) -> None:
    known = all_of(call("finite", binder), eq(binder, value))
    proof, rest = at.apply(logic.have, known)
    proof = proof.keep(lambda h: binder not in subterms(h)).then(extrema.bounded, binder, value)
    finite, proof = proof.apply(logic.split)
    finite.solve()
    S = proof.fresh("S")
    proof = without(forget_value(proof.then(extrema.extreme, binder), binder, S), call("finite", binder))
    upper = latest(proof)
    without(_passing_to_limit(proof, no_better(binder, value, S), upper, end, n, path), upper).solve()
    put_in(rest, known).solve()


def _best_of_all(binder: Bind) -> Expr:
    return OO if binder.op in ("sup", "argmax") else MINUS_OO


def _plainly(at: Attempt) -> None:
    at.keep(lambda h: h.ops.isdisjoint(_OPS) and h.op != "forall").solve()


def _upper_bounds(at: Attempt, binder: Bind) -> Iterator[Expr]:
    """Terms that the conclusion asks the binder not to pass, unless the goal already knows a bound."""
    if binder.op in POINTS or any(binder in h.args and h.op == "le" for h in at.goal.hypotheses):
        return
    for part in conjuncts(at.goal.conclusion):
        if part.op in ("le", "eq") and binder in part.args:
            other = part.args[part.args[0] is binder]
            if (part.op == "eq" or part is no_better(binder, binder, other)) and binder not in subterms(other):
                yield other


def _bounded(at: Attempt, binder: Bind, bound: Expr, by: Prover = Attempt.solve) -> None:
    *premises, at = at.apply(extrema.bounded, binder, bound)
    for premise in premises:
        (by if premise.goal.conclusion.op == "forall" else _plainly)(premise.keep(lambda h: binder not in subterms(h)))
    put_in(at, call("finite", binder), forget=False).solve()


def _located(at: Attempt, binder: Bind, peak: Peak) -> None:
    """Go on with the closed form, once the hypotheses say that the peak is the best point."""
    finite, optimal = call("finite", binder), conjuncts(is_optimal(binder, peak.point))
    known = all_of(finite, eq(binder, peak.point if binder.op in POINTS else peak.value))

    def by_definition(at: Attempt) -> None:
        if binder.op in POINTS:
            at.then(extrema.optimal, binder, peak.point).solve()
            return
        *premises, at = at.apply(extrema.bounded, binder, peak.value)
        for nonempty in premises:
            nonempty.then(logic.choose, peak.point).solve()
        at = at.then(extrema.extreme, binder)
        at = at.then(logic.instantiate, at.goal.hypotheses[-1], (peak.point,))
        first, second = at.apply(logic.split)
        first.apply(logic.assumption)
        bounds = no_better(binder, binder, peak.value), no_better(binder, peak.value, binder)
        abstractly(second, *bounds, hiding=(binder, peak.value))

    at = without(at.have(known, by=by_definition), *(h for h in optimal if h.op == "forall" or binder.op in VALUES))
    at = put_in(at, known)
    for term in (u for atom in atoms_of(peak.value) for u in atom.args if binder.op in VALUES and u.sort.is_real):
        if tidy(term).size < term.size and tidy(term).free < term.free:  # a parameter cancels at the peak
            at = at.rewrite(term, tidy(term), by=identity)
    at.solve()


def _would_do(at: Attempt, S: Var, value: Expr) -> bool:
    """Does the conclusion seem to follow, if the supremum S is at least this value?"""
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


_ROUTES = (
    (_by_known_bounds, 0.9),
    (_by_given_bound, 0.7),
    (_by_given_point, 0.7),
    (_by_slope, 0.75),
    (_by_upper_bound, 0.7),
    (_by_lower_bound, 0.7),
    (_by_best_point, 0.7),
    (_by_limit_at_an_end, 1),
)
