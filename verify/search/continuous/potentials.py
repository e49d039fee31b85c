"""Comparisons at a time: which potential to try, or which rate for Grönwall's inequality, and in which order.

The candidates are the author's; the comparison itself, or its square; those that the damping suggests (`energies`); the
bound, taken at the present in place of the start; polynomials (`polynomials`); and the solution's formula (`formulas`).
Last, the signs that the solutions keep are proved, and all is tried again.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symbolic.language.build import OO, call, conjuncts, interval, le, lt, normal
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.meaning import plain, value
from verify.kernel.rules import flows, logic
from verify.search.continuous import energies, formulas, polynomials
from verify.search.continuous.antiderivatives import antiderivatives
from verify.search.continuous.courses import (
    LENGTHS,
    Course,
    conclude,
    course_of,
    descended,
    descending,
    for_all_time,
    hinted,
    persisting,
    squares,
    time_factor,
)
from verify.search.continuous.dissipation import by_dissipation
from verify.search.continuous.instants import (
    at_instants,
    bounds_at,
    instantly,
    is_plain,
    known_for,
    lifetime,
    new_time,
    rate,
    settle,
    solutions,
    speeds,
    values_in,
)
from verify.search.continuous.integrals import integrals_in
from verify.search.continuous.powers import in_lowest_terms
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.moves import put_in
from verify.search.terms.rational import as_linear, coefficients, tidy

Methods = Iterator[tuple[Prover, float]]
"""Each with its share of the time left."""


def by_derivatives(at: Attempt) -> None:
    """A `diff` along a solution, and the claim that a function moves in some way."""
    conclusion, s = at.goal.conclusion, new_time(at)
    if conclusion.op == "moves":
        for part in at.apply(flows.solves, s, known_for(at.goal, conclusion)):
            at_instants(part, s)
        return
    for term in (t for t in subterms(conclusion) if isinstance(t, Bind) and t.op == "diff" and t.sort.is_real):
        if not term.ops.isdisjoint(("apply", "integral", "dot", "norm", "expm", "value")):
            end = term.args[0] + 1 if (last := lifetime(at.goal)) is OO else (term.args[0] + last) / 2
            at = settle(at.apply(flows.chain_rule, s, term, end, known_for(at.goal, term)), by=instantly())
            put_in(put_in(at, at.goal.hypotheses[-1]), call("finite", term)).solve()
            return


def by_potential(at: Attempt) -> None:
    maps, claim = solutions(at.goal), at.goal.conclusion
    if claim.op == "or" and len(rest := [part for part in claim.args if part.args[:1] != (LIFETIME,)]) == 1:
        return at.then(logic.suppose, rest[0]).solve()
    if claim.op in ("forall", "and", "moves", "finite") or not (maps or "expm" in claim.ops):
        return None
    if not maps and not _is_about_orbits(at):
        return None
    if (course := course_of(at)) is None:
        if maps and not at.tries(at_instants, 0.6) and claim.free.isdisjoint(maps) and claim.free:
            formulas.by_the_end_of_life(at)
        return None
    at = with_invariants(at, course.s)
    if not follow(at) and maps and (richer := with_signs(at, course.s)) is not at:
        follow(richer)
    return None


def _is_about_orbits(at: Attempt) -> bool:
    """Is it a claim's own comparison of numbers, in which each exponential acts on a vector?"""
    claim = at.goal.conclusion
    holders = [t for t in subterms(claim) if any(arg.op == "expm" for arg in t.args)]
    acts = all(t.op == "matmul" and 1 in (t.sort.shape or ()) for t in holders)
    return acts and len(at.search.active) <= 3 and claim.op in ("le", "lt", "eq") and claim.args[0].sort.is_real


def follow(at: Attempt) -> bool:
    course = course_of(at)
    return course is not None and any(at.tries(method, share) for method, share in _methods(at, course))


def with_invariants(at: Attempt, s: Var) -> Attempt:
    for invariant in hinted(at, s, "invariant"):
        for part in conjuncts(normal(value(invariant))):
            with suppress(Stuck), at.search.limited(at.search.portion(0.5)):
                at = for_all_time(at, s, part, follow)
    return at


def _methods(at: Attempt, course: Course) -> Methods:
    if any(each.free & course.maps for each in integrals_in(at.goal.conclusion)):
        yield partial(by_dissipation, course=course), 0.9
        return
    for V in hinted(at, course.s, "potential"):
        yield partial(descending, course=course, V=plain(V)), 0.7
    if any(h.op == "forall" and h.free & course.maps for h in at.goal.hypotheses):
        yield instantly(course.a, course.b), 0.08
    small, large = course.state.args
    states = [squares(course.state)] if small.op in LENGTHS and small.sort.is_real else []
    states += [course.state] if not states or large.op in ("add", "sub", "max") or small.op == "sqrt" else []
    if large.op == "add" and small.op == "norm":
        states.reverse()
    is_order, has_classes = course.state.op != "eq", "member" in at.goal.ops
    if has_classes and is_order and "value" in course.state.ops:
        yield from _potentials(at, course, states[0])
    is_rough = any(not v.ops.isdisjoint(("sqrt", "pow")) for v in bounds_at(at.goal, course.s).values())
    if is_rough and not course.state.ops.isdisjoint(("max", "sqrt")):
        yield partial(_by_separation, course=course), 0.6
    if not is_order:
        yield partial(formulas.by_the_claimed_formula, course=course), 0.5
    for state in states:
        for K in dict.fromkeys(_growth_rates(at, course, state)):
            yield partial(persisting, course=course, state=state, K=K), 0.3
    if is_order:
        if not has_classes or "value" not in course.state.ops:
            yield from _potentials(at, course, states[0])
        if course.state.op == "lt" and is_plain(at, lt(course.a, course.b)):
            yield partial(descending, course=course, V=small - large, relation="lt"), 0.3
        yield partial(persisting, course=course, state=states[0], K=None), 0.3
        yield partial(polynomials.by_polynomial, course=course, state=states[0]), 0.7
    yield partial(_by_separation, course=course), 0.4
    yield partial(formulas.by_formulas, course=course), 0.7
    yield partial(formulas.by_comparison, course=course), 0.7


def _potentials(at: Attempt, course: Course, state: Expr) -> Methods:
    weights: tuple[Expr, ...] = (in_lowest_terms(1 / time_factor(state.args[1], course.s)), ONE)
    weights += (course.s**2,) if "member" in at.goal.ops and "value" not in state.ops else ()
    found = (V for V, _ in energies.energies(at, course.s, weights))
    for V in dict.fromkeys((*found, *_from_the_bound(course, state))):
        yield partial(descending, course=course, V=V), 0.35


def _from_the_bound(course: Course, state: Expr) -> Iterator[Expr]:
    """For the claim g <= c(t)·H(X(0)), try H(X(t))/c(t); and g/c(t) + H(X(t)), if c starts at oo."""
    for sign, (other, side) in ((1, state.args), (-1, state.args[::-1])):
        if not course.is_state(side) and course.now(side) is not side:
            c = time_factor(side, course.s)
            if course.s not in (H := tidy(side / c)).free:
                yield sign * course.now(H) * tidy(1 / c)
                if sign > 0 and "exp" not in c.ops and c is not ONE:
                    yield other * tidy(1 / c) + course.now(H)


def _growth_rates(at: Attempt, course: Course, state: Expr) -> Iterator[Expr]:
    """Candidates for K in D' <= K·D. The best leaves a remainder without the state."""
    s, D, bounds = course.s, state.args[0] - state.args[1], bounds_at(at.goal, course.s)
    moving = {u: replace(v, bounds) for u, v in speeds(at.goal, s).items()}
    with suppress(Rejected):
        if not D.sort.is_real:
            yield from (rate(at.goal, t.args[0], s) for t in subterms(D) if t.op == "expm" and s in t.free)
            yield from (energies.coefficient(v, u) for u, v in moving.items())
            yield ZERO
            return
        slope = replace(rate(at.goal, D, s, course.b), bounds)
        for x in (x for x in values_in([D], course.maps) if s in x.free and x.sort.is_real):
            if (line := as_linear(D, x)) and not course.is_state(line[0]) and coefficients(slope, x):
                yield tidy((slope - replace(slope, {x: -line[1] / line[0]})) / D)
        for t in subterms(D):
            if t.op == "exp" and s in t.free and not course.is_state(t):
                for power in (2, 1) if t**2 in subterms(D) else (1,):
                    yield tidy(power * rate(at.goal, t.args[0], s, course.b))
        for side in state.args:
            if not course.is_state(side) and s in (c := time_factor(side, s)).free:
                yield in_lowest_terms(rate(at.goal, c, s, course.b) / c)
    yield ZERO
    for u, v in moving.items():
        if u.sort.is_real and (line := as_linear(v, u)) and s not in line[0].free and u in subterms(D):
            yield from (line[0], 2 * line[0])


def _by_separation(at: Attempt, course: Course) -> None:
    """If u' <= −F(u) takes u down to 0, then ∫du/F(u) + t does not increase while u is positive."""
    s, moving, y = course.s, speeds(at.goal, course.s), at.fresh("y")
    for u, v in moving.items() if len(moving) == 1 and next(iter(moving)).sort.is_real else ():
        F, last = replace(replace(v, bounds_at(at.goal, s)), {u: y}), substitute(u, {s: course.b})
        if s in F.free or as_linear(F, y):
            return
        for G in antiderivatives(Attempt(at.goal.assuming(lt(0, y)), at.search), tidy(-1 / F), y):
            positive, spent = at.apply(logic.cases, lt(0, last))
            at_instants(spent, course.a, course.b)
            if not positive.tries(instantly(course.a, course.b), 0.1):
                falls = partial(_falls, u=u, s=s)
                positive = for_all_time(positive, s, le(last, u), falls, interval(course.a, course.b))
                conclude(descended(positive, course, substitute(G, {y: u}) + s), course)
            return


def _falls(at: Attempt, u: Expr, s: Var) -> None:
    if course := course_of(at):
        descending(at, course, substitute(u, {s: course.s}))


def with_signs(at: Attempt, s: Var) -> Attempt:
    """Many estimates hold only because a solution keeps its sign, and then only moves one way."""
    moving = {u: v for u, v in speeds(at.goal, s).items() if u.sort.is_real}
    for u in moving:
        for sign in (lt(0, u), le(0, u), lt(u, 0), le(u, 0)):
            if at.aside(substitute(sign, {s: ZERO})).tries(instantly(), 0.03):
                with suppress(Stuck), at.search.limited(at.search.portion(0.25)):
                    at = for_all_time(at, s, sign, _by_growth_alone)
                    break
    for u, v in moving.items() if len(moving) > 1 else ():
        first, now = substitute(u, {s: ZERO}), (lt(0, s), *([] if (end := lifetime(at.goal)) is OO else [lt(s, end)]))
        for sign, order in ((le(v, 0), le(u, first)), (le(0, v), le(first, u))):
            if at.aside(sign, *now).tries(instantly(s), 0.03):
                with suppress(Stuck), at.search.limited(at.search.portion(0.25)):
                    at = for_all_time(at, s, order, _by_growth_alone)
    return at


def _by_growth_alone(at: Attempt) -> None:
    if course := course_of(at):
        rates = [*dict.fromkeys(_growth_rates(at, course, course.state)), None]
        any(at.tries(partial(persisting, course=course, state=course.state, K=K), 0.5) for K in rates)
