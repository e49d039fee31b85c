"""One side of a supremum: it is below each bound of its body, and above each value."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product

from symbolic.language.build import FALSE, all_of, call, conjuncts, exists, negate
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.rules import extrema, logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.kernel.rules.extrema import POINTS, VALUES, no_better
from verify.search.calculus.peaks import Peak, Profile
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.extrema.chains import by_estimates
from verify.search.extrema.unattained import best_of_all, limits_at_ends, passing_to_limit
from verify.search.logic import matching
from verify.search.logic.connectives import introduced
from verify.search.logic.lemmas import is_spoken_of
from verify.search.logic.moves import abstractly, latest, opened, put_in, solve_unquantified
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import forget_value
from verify.search.terms.roots import roots


def by_known_bounds(at: Attempt, binder: Bind) -> None:
    if is_spoken_of(at, binder):
        by_estimates(at, [binder])


def by_given_bound(at: Attempt, binder: Bind) -> None:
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
            *premises, at = at.without(
                *(h for h in at.goal.hypotheses if h.op == "forall" and h is not hypothesis)
            ).apply(logic.instantiate, hypothesis, values)
            for premise in premises:
                solve_unquantified(premise)
            break
    at.solve()


def by_given_point(at: Attempt, binder: Bind) -> None:
    """The author's steps may speak of the body at some point, or of an inner supremum's body."""
    core, depth = _innermost(binder)
    terms = subterms(*(h for h in at.goal.hypotheses if h.op in ("le", "lt", "eq"))) if at.search.hints else ()
    found = (matching.match(core, term, frozenset(depth), {}) for term in terms if term.op == core.op)
    points = [binding[depth[0]] for binding in found if binding and depth[0] in binding]
    if points:
        by_lower_bound(at, binder, points[:1])


def by_balanced_terms(at: Attempt, binder: Bind) -> None:
    """A sum of a rising and a falling term is near its extreme where the two are equal."""
    profile = Profile(at, binder)
    if profile.f.op in ("add", "sub") and all(profile.x in part.free for part in profile.f.args):
        points = [p for p in roots(profile.f.args[0] - profile.f.args[1], profile.x) if p.sort.within(profile.x.sort)]
        peaks = [Peak(point, body_at(binder, point)) for point in points]
        wanted = (part for part in subterms(at.goal.conclusion) if is_comparison(part) and binder in part.args)
        for claim, peak in product([part for part in wanted if part.op in ("le", "lt")], peaks):
            if seems_true(at, all_of(profile.is_inside(peak), replace(claim, {binder: peak.value}))):
                by_lower_bound(at, binder, [peak.point])
                return


def by_some_point(at: Attempt, binder: Bind) -> None:
    """A supremum exceeds a number if the body does so somewhere, at a point that need not be named."""
    x, f = opened(at, binder)
    for part in subterms(at.goal.conclusion) if binder.op in VALUES else ():
        other = part.args[part.args[0] is binder] if part.op == "lt" and binder in part.args else binder
        if part is no_better(binder, other, binder, strictly=True) and binder not in subterms(other):
            somewhere = exists(x, binder.args[0], no_better(binder, other, f, strictly=True))
            by_lower_bound(at.have(somewhere, by=solve_unquantified).then(logic.obtain, somewhere, x), binder, [x])
            return


def by_upper_bound(at: Attempt, binder: Bind) -> None:
    profile = Profile(at, binder)
    for bound in _upper_bounds(at, binder):
        if seems_true(at, no_better(binder, profile.f, bound), profile.inside):
            _bounded(at, binder, bound)
            return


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
        (by if premise.goal.conclusion.op == "forall" else solve_unquantified)(
            premise.keep(lambda h: binder not in subterms(h))
        )
    put_in(at, call("finite", binder), forget=False).solve()


def by_lower_bound(at: Attempt, binder: Bind, given: Sequence[Expr] = ()) -> None:
    """A supremum is at least each value of its body, and so at least each limit of such values."""
    finite, profile = call("finite", binder), Profile(at, binder)
    if binder.op in POINTS or finite in conjuncts(at.goal.conclusion):
        return
    if not at.goal.evident(finite):
        if negate(finite) in subterms(*at.goal.statements):
            bounded, unbounded = at.apply(logic.cases, finite)
            by_lower_bound(put_in(bounded, finite, forget=False), binder, given)
            put_in(unbounded, negate(finite)).solve()
        return
    S = at.fresh("S")
    at = forget_value(at.then(extrema.extreme, binder), binder, S).without(finite)
    upper = latest(at)
    for peak in [Peak(point, body_at(binder, point)) for point in given] or profile.candidates + profile.samples():
        if given or (seems_true(at, profile.is_inside(peak)) and _would_do(at, S, peak.value)):
            with suppress(Stuck), at.search.limited(at.search.portion(0.7)):
                _reaching(at.then(logic.instantiate, upper, (peak.point,)).without(upper), S, peak.value)
                return
    for end, n, path, value in limits_at_ends(at, binder):
        if value is best_of_all(binder) or (value.sort.is_real and _would_do(at, S, value)):
            reached = no_better(binder, value, S) if value.sort.is_real else FALSE
            passing_to_limit(at, reached, upper, end, n, path).without(upper).solve()
            return


def _would_do(at: Attempt, S: Var, value: Expr) -> bool:
    """Does the conclusion seem to follow, if the supremum S is at least this value?"""
    wanted = (
        at.goal.conclusion
        if S in at.goal.conclusion.free
        else negate(all_of(*(h for h in at.goal.hypotheses if S in h.free and h.op != "forall")))
    )
    others = (h for h in at.goal.hypotheses if S not in h.free)
    return seems_true(Attempt(Goal.of(others, wanted), at.search), substitute(wanted, {S: value}))


def _reaching(at: Attempt, S: Var, value: Expr) -> None:
    """Close the goal, given that S is at least this value: where S is one side, the value can take its place."""
    for part in conjuncts(at.goal.conclusion):
        if part.op in ("le", "lt", "eq") and S in part.args and seems_true(at, plain := substitute(part, {S: value})):
            at = at.have(plain, by=partial(_apart_from, S=S))
            known = [plain, *(other for other in at.goal.hypotheses if S in other.free)]
            at = at.have(part, by=partial(_from_the_sides, known=known, sides=(value, *part.args)))
    at.solve()


def _apart_from(at: Attempt, S: Var) -> None:
    at.keep(lambda h: S not in h.free).solve()


def _from_the_sides(at: Attempt, known: list[Expr], sides: tuple[Expr, ...]) -> None:
    abstractly(at, *known, hiding=sides)
