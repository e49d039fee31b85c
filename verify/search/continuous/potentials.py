"""Comparisons at a time, by a potential that does not increase, or by Grönwall's inequality for the comparison itself.

The candidates are the author's; those that the damping suggests, for a flow on a function (see `energies`); the claim,
or its square; and its bound, taken at the present in place of the start.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from symbolic.language.build import OO, call, conjuncts, forall, interval, le, lt, normal
from symbolic.language.sorts import REAL
from symbolic.language.traversal import body_at, rebuild, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.meaning import plain, value
from verify.kernel.rules import facts, flows, logic
from verify.kernel.rules.integrals import Weighted
from verify.search.continuous import energies
from verify.search.continuous.convergence import OWN_VALUE
from verify.search.continuous.instants import (
    at_instants,
    instantly,
    is_plain,
    known_for,
    laws,
    new_time,
    rate,
    settle,
    solutions,
    values_in,
)
from verify.search.continuous.integrals import gain, integrals_in, linear_form
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.connectives import introduced
from verify.search.logic.moves import put_in
from verify.search.terms.linear import factors
from verify.search.terms.rational import as_linear, coefficients, powers_product, tidy

_LENGTHS = ("norm", "abs", "sqrt")


@dataclass(frozen=True)
class Course:
    """A comparison at the time s, which is wanted at b, and is to be followed from a."""

    s: Var
    state: Expr
    a: Expr
    b: Expr
    maps: frozenset[Var]

    def now(self, term: Expr) -> Expr:
        """With the present in place of the start."""
        starts = (x for x in values_in([term], self.maps) if x.args[1] is self.a)
        return replace(term, {x: call("apply", x.args[0], self.s) for x in starts})

    def is_state(self, term: Expr) -> bool:
        return any(self.s in x.free for x in values_in([term], self.maps, under_binders=True))


def by_derivatives(at: Attempt) -> None:
    """A `diff` along a solution, and the claim that a function moves in some way."""
    conclusion, s = at.goal.conclusion, new_time(at)
    if conclusion.op == "moves":
        for part in at.apply(flows.solves, s, known_for(at.goal, conclusion)):
            at_instants(part, s)
        return
    for term in (t for t in subterms(conclusion) if isinstance(t, Bind) and t.op == "diff" and t.sort.is_real):
        if not term.ops.isdisjoint(("apply", "integral", "dot", "norm", "expm")):
            ends = [law.args[0].args[1] for law in laws(at.goal)]
            end = (term.args[0] + ends[0]) / 2 if ends and ends[0] is not OO else term.args[0] + 1
            at = settle(at.apply(flows.chain_rule, s, term, end, known_for(at.goal, term)))
            equation = at.goal.hypotheses[-1]
            put_in(put_in(at, equation), call("finite", term)).solve()
            return


def by_potential(at: Attempt) -> None:
    maps, claim = solutions(at.goal), at.goal.conclusion
    if claim.op == "forall" or claim.op in ("and", "moves"):
        return None
    if claim.free.isdisjoint(maps) or (course := course_of(at)) is None:
        return at_instants(at)
    for invariant in _hinted(at, course, "invariant"):
        for part in conjuncts(normal(value(invariant))):
            with suppress(Stuck), at.search.limited(at.search.portion(0.5)):
                at = with_lemma(at, course.s, part)
    if not any(at.tries(method, share) for method, share in _methods(at, course)):
        _with_signs(at, course)
    return None


def course_of(at: Attempt) -> Course | None:
    claim, maps, s = at.goal.conclusion, solutions(at.goal), new_time(at)
    times = [x.args[1] for x in values_in([claim], maps)]
    times += [end for each in integrals_in(claim) if each.free & maps for end in each.args[0].args]
    later = [time for time in dict.fromkeys(times) if time is not ZERO]
    if len(later) == 2 and later[0] is not OO and (later[1] is OO or is_plain(at, le(later[0], later[1]))):
        later.reverse()
    if claim.op not in ("le", "lt", "eq") or not 1 <= len(later) <= 2:
        return None
    b, a = later[0], later[1] if later[1:] else ZERO
    changes = {x: call("apply", x.args[0], s) for x in values_in([claim], maps) if x.args[1] is b}
    for x in sorted(b.free - a.free, key=repr):
        if x.sort == REAL and (line := as_linear(b, x)):
            changes |= {x: tidy((s - line[1]) / line[0]), b: s}
            break
    return Course(s, replace(claim, changes), a, b, maps)


def _hinted(at: Attempt, course: Course, kind: str) -> Iterator[Expr]:
    for hint in at.search.hints:
        if hint.kind == kind and hint.expr is not None and Var(hint.name) in hint.expr.free:
            yield substitute(hint.expr, {Var(hint.name): course.s})


def _methods(at: Attempt, course: Course) -> Iterator[tuple[Prover, float]]:
    """Each with its share of the time left."""
    integrals = [each for each in integrals_in(at.goal.conclusion) if each.free & course.maps]
    if integrals:
        yield from ((method, 0.5) for method in _with_integrals(at, course, integrals))
        return
    for V in _hinted(at, course, "potential"):
        yield partial(_descending, course=course, V=plain(V)), 0.7
    yield partial(_at_once, course=course), 0.08
    small, large = course.state.args
    states = [_squares(course.state)] if small.op in _LENGTHS and course.state.op != "eq" else []
    states += [course.state] if not states or large.op == "add" or small.op != "norm" else []
    if "value" in course.state.ops and course.state.op != "eq":
        yield from _energies(at, course, states[0])
    for state in states:
        for K in dict.fromkeys(_growth_rates(at, course, state)):
            yield partial(_persisting, course=course, state=state, K=K), 0.4
    if course.state.op == "eq":
        return
    if "value" not in course.state.ops:
        yield from _energies(at, course, states[0])
    for V in _from_the_bound(course, states[0]):
        yield partial(_descending, course=course, V=V), 0.4
    if course.state.op == "lt" and is_plain(at, lt(course.a, course.b)):
        yield partial(_descending, course=course, V=small - large, relation="lt"), 0.4
    yield partial(_persisting, course=course, state=states[0], K=None), 0.4


def _at_once(at: Attempt, course: Course) -> None:
    """From lemmas, or from the lines alone."""
    if any(h.op == "forall" and h.free & course.maps for h in at.goal.hypotheses) or course.a is ZERO:
        at_instants(at, course.a, course.b)


def _energies(at: Attempt, course: Course, state: Expr) -> Iterator[tuple[Prover, float]]:
    weights = (tidy(1 / time_factor(state.args[1], course.s)), ONE)
    for V, _ in energies.energies(at.goal, course.s, weights):
        yield partial(_descending, course=course, V=V), 0.4


def time_factor(bound: Expr, s: Var) -> Expr:
    return powers_product(ONE.value, ((g, n) for g, n in factors(bound)[1] if s in g.free and "apply" not in g.ops))


def _from_the_bound(course: Course, state: Expr) -> Iterator[Expr]:
    """If the bound is c(t)·H(X(0)), then H(X(t))/c(t) may be a potential."""
    for sign, side in ((1, state.args[1]), (-1, state.args[0])):
        if not course.is_state(side) and course.now(side) is not side:
            c = time_factor(side, course.s)
            if course.s not in (H := tidy(side / c)).free:
                yield sign * course.now(H) / c


def _squares(state: Expr) -> Expr:
    def squared(term: Expr) -> Expr:
        if term.op in ("mul", "div") and term.args[0].sort.is_real:
            return rebuild(term, list(map(squared, term.args)))
        return term.args[0] if term.op == "sqrt" else term.args[0] ** 2 if term.op == "abs" else term**2

    return rebuild(state, list(map(squared, state.args)))


def _growth_rates(at: Attempt, course: Course, state: Expr) -> Iterator[Expr]:
    """Candidates for K in D' <= K·D. The best leaves a remainder without the state."""
    s, D = course.s, state.args[0] - state.args[1]
    with suppress(Rejected):
        if not D.sort.is_real:
            for law in laws(at.goal):
                u, v = body_at(law, s).args
                yield energies.coefficient(v, u)
            return
        slope = _with_bounds(at, rate(at.goal, D, s, course.b), s)
        for x in (x for x in values_in([D], course.maps) if s in x.free and x.sort.is_real):
            if (line := as_linear(D, x)) and not course.is_state(line[0]) and coefficients(slope, x):
                yield tidy((slope - replace(slope, {x: -line[1] / line[0]})) / D)
        for t in subterms(D):
            if t.op == "exp" and s in t.free and not course.is_state(t):
                for power in (2, 1) if t**2 in subterms(D) else (1,):
                    yield tidy(power * rate(at.goal, t.args[0], s, course.b))
        for side in state.args:
            if not course.is_state(side) and s in (c := time_factor(side, s)).free:
                yield tidy(rate(at.goal, c, s, course.b) / c)
    yield ZERO
    for law in laws(at.goal):
        u, v = body_at(law, s).args
        if u.sort.is_real and (line := as_linear(_with_bounds(at, v, s), u)) and s not in line[0].free:
            yield from (line[0], 2 * line[0])


def _with_bounds(at: Attempt, term: Expr, s: Var) -> Expr:
    """With its bound for each derivative that only has one."""
    lines = (
        body_at(h, s)
        for h in at.goal.hypotheses
        if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == REAL
    )
    pairs = [sides for line in lines if line.op in ("le", "lt") for sides in (line.args, line.args[::-1])]
    return replace(term, {u: v for u, v in pairs if u.op == "apply" and repr(u.args[0]).endswith("'")})


def _persisting(at: Attempt, course: Course, state: Expr, K: Expr | None) -> None:
    known = known_for(at.goal, state, K or state)
    subgoals = at.apply(flows.persists, course.s, state, K, course.a, course.b, known)
    if K is not None and subgoals[-2].goal.conclusion.op == "le":
        subgoals[-2] = _expanded(subgoals[-2])
    _conclude(settle(subgoals, course.s), course)


def _expanded(at: Attempt) -> Attempt:
    """With all on one side, where the terms that K was chosen to cancel are gone."""
    slope, growth = at.goal.conclusion.args
    lemma, rest = at.apply(logic.have, le(tidy(slope - growth), 0))
    at_instants(rest)
    return lemma


def _descending(at: Attempt, course: Course, V: Expr, relation: str = "le") -> None:
    at = gain(at, course.s, V, interval(course.a, course.b), (OWN_VALUE, OWN_VALUE), relation)
    _conclude(at, course)


def _conclude(at: Attempt, course: Course) -> None:
    claim = at.goal.conclusion
    if not at.goal.evident(claim) and claim.op != "eq" and claim.args[0].op in _LENGTHS:
        squares = _squares(claim)
        at = at.have(squares, instantly(course.a, course.b))
        at = at.have(rebuild(claim, [side**2 for side in claim.args]), instantly())
        at = settle(at.apply(facts.fact, f"squares-{claim.op}", claim.args))
    at_instants(at, course.a, course.b)


def _with_integrals(at: Attempt, course: Course, integrals: list[Bind]) -> Iterator[Prover]:
    """Σ w·∫g + rest <= 0. The potential is the rest, with the present for b, or for the start with its sign changed."""
    claim, s = at.goal.conclusion, course.s
    if (form := linear_form(claim.args[0] - claim.args[1], integrals)) is None:
        return
    (terms, rest), where = form, integrals[0].args[0]
    given = [(plain(V), ONE) for V in _hinted(at, course, "potential")]
    own = [(-course.now(rest), ONE)]
    if course.b is not OO:
        moving = replace(course.state.args[0] - course.state.args[1], dict.fromkeys(integrals_in(course.state), ZERO))
        own = [(moving, ONE), *own] if course.is_state(moving) else own
    g = body_at(integrals[0], s)
    found = [] if claim.op == "eq" else energies.dissipating(at.goal, s, g)
    for V, k in (*given, *own, *found):
        scaled = [(k * w, each) for w, each in terms] if k is ONE else [(k, integrals[0])]
        yield partial(_dissipating, course=course, V=V, where=where, terms=scaled)


def _dissipating(at: Attempt, course: Course, V: Expr, where: Expr, terms: list[Weighted]) -> None:
    claim = at.goal.conclusion
    finish = OWN_VALUE if course.b is not OO else ("limit" if claim.op == "eq" else "bound", ZERO)
    at = gain(at, course.s, V, where, (OWN_VALUE, finish), "eq" if claim.op == "eq" else "le", terms)
    at_instants(at, *(end for end in where.args if end is not OO))


def with_lemma(at: Attempt, s: Var, statement: Expr) -> Attempt:
    """With the statement at each time of the solutions' life."""
    end = laws(at.goal)[0].args[0].args[1]

    def prove(goal: Attempt) -> None:
        goal = introduced(goal)
        if (course := course_of(goal)) is not None:
            any(goal.tries(method, share) for method, share in _methods(goal, course))

    return at.have(forall(s, interval(0, end, "[)"), statement), prove)


def _with_signs(at: Attempt, course: Course) -> None:
    """Many estimates hold only because a solution keeps its sign."""
    richer = at
    for u in (body_at(law, course.s).args[0] for law in laws(at.goal)):
        for sign in (lt(0, u), le(0, u), lt(u, 0), le(u, 0)) if u.sort.is_real else ():
            at_first = richer.aside(substitute(sign, {course.s: ZERO}))
            if sign is not course.state and at_first.tries(instantly(), 0.03):
                with suppress(Stuck), at.search.limited(at.search.portion(0.25)):
                    richer = with_lemma(richer, course.s, sign)
                    break
    if richer is not at:
        any(richer.tries(method, share) for method, share in _methods(richer, course))
