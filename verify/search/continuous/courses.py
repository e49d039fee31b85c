"""Following a comparison along the solutions to a later time: by a potential, or by Grönwall's inequality."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from symbolic.language.build import OO, call, forall, interval, le
from symbolic.language.sorts import REAL
from symbolic.language.traversal import rebuild, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.rules import facts, flows
from verify.search.continuous.convergence import OWN_VALUE
from verify.search.continuous.instants import (
    instantly,
    is_plain,
    known_for,
    lifetime,
    new_time,
    settle,
    solutions,
    speeds,
    values_in,
)
from verify.search.continuous.integrals import gain, integrals_in
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.connectives import introduced
from verify.search.logic.moves import abstractly
from verify.search.terms.linear import factors
from verify.search.terms.rational import as_linear, powers_product, tidy

LENGTHS = ("norm", "abs", "sqrt")


@dataclass(frozen=True)
class Course:
    """A comparison at the time s, which is wanted at b, and is to be followed from a.

    `present` has the value at s for each way in which the goal writes a value at a.
    """

    s: Var
    state: Expr
    a: Expr
    b: Expr
    maps: frozenset[Var]
    present: Mapping[Expr, Expr]

    def now(self, term: Expr) -> Expr:
        return replace(term, self.present)

    def is_state(self, term: Expr) -> bool:
        return any(self.s in x.free for x in values_in([term], self.maps, under_binders=True))


def course_of(at: Attempt) -> Course | None:
    claim, maps, s = at.goal.conclusion, solutions(at.goal), new_time(at)
    times = [x.args[1] for x in values_in([claim], maps)]
    times += [end for each in integrals_in(claim) if each.free & maps for end in each.args[0].args]
    times = times or _times_of_exponentials(claim)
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
    return Course(s, replace(claim, changes), a, b, maps, present_values(at, s, a))


def present_values(at: Attempt, s: Var, a: Expr) -> dict[Expr, Expr]:
    present = {call("apply", X, a): call("apply", X, s) for X in solutions(at.goal)}
    return present | {start: u for u, start in start_values(at, s, a).items() if start.op in ("variable", "sized")}


def start_values(at: Attempt, s: Var, a: Expr = ZERO) -> dict[Expr, Expr]:
    """For each solution's value at s, that at a, as a hypothesis gives it if one does."""
    given = {h.args[0]: h.args[1] for h in at.goal.hypotheses if h.op == "eq"}
    return {u: given.get(first := substitute(u, {s: a}), first) for u in speeds(at.goal, s)}


def _times_of_exponentials(claim: Expr) -> list[Expr]:
    """The t of expm(t·A)."""
    exponents = [t.args[0] for t in subterms(claim) if t.op == "expm"]
    return [
        *sorted({x for M in exponents for x in M.free if x.sort == REAL}, key=lambda x: (x.name != "t", x.name))[:1]
    ]


def hinted(at: Attempt, s: Var, kind: str) -> Iterator[Expr]:
    for hint in at.search.hints:
        if hint.kind == kind and hint.expr is not None and Var(hint.name) in hint.expr.free:
            yield substitute(hint.expr, {Var(hint.name): s})


def time_factor(bound: Expr, s: Var) -> Expr:
    return powers_product(ONE.value, ((g, n) for g, n in factors(bound)[1] if s in g.free and "apply" not in g.ops))


def squares(state: Expr) -> Expr:
    def squared(term: Expr) -> Expr:
        if term.op in ("mul", "div") and term.args[0].sort.is_real:
            return rebuild(term, list(map(squared, term.args)))
        return term.args[0] if term.op == "sqrt" else term.args[0] ** 2 if term.op == "abs" else term**2

    return rebuild(state, list(map(squared, state.args)))


def persisted(at: Attempt, course: Course, state: Expr, K: Expr | None, by: Prover | None = None) -> Attempt:
    """With the state at the course's end. `by` proves the condition on its derivative."""
    known = known_for(at.goal, state, K or state)
    return settle(at.apply(flows.persists, course.s, state, K, course.a, course.b, known), course.s, by=by)


def persisting(at: Attempt, course: Course, state: Expr, K: Expr | None) -> None:
    conclude(persisted(at, course, state, K), course)


def descended(at: Attempt, course: Course, V: Expr, relation: str = "le") -> Attempt:
    return gain(at, course.s, V, interval(course.a, course.b), (OWN_VALUE, OWN_VALUE), relation)


def descending(at: Attempt, course: Course, V: Expr, relation: str = "le") -> None:
    conclude(descended(at, course, V, relation), course)


def conclude(at: Attempt, course: Course) -> None:
    """From what is known at the two ends. Lengths are compared by their squares."""
    claim, at_ends = at.goal.conclusion, instantly(course.a, course.b)
    if not at.goal.evident(claim) and claim.args[0].op in LENGTHS and claim.args[0].sort.is_real:
        if claim.op != "eq" and claim.args[1].op in ("add", "sub", "max") and at.tries(at_ends, 0.5):
            return None
        whole = rebuild(claim, [side**2 for side in claim.args])
        at = at.have(squares(claim), at_ends).have(whole, instantly())
        if claim.op == "eq":
            signs = [le(0, side) for side in claim.args]
            return abstractly(at.have(signs[0], at_ends).have(signs[1], at_ends), whole, *signs, hiding=claim.args)
        at = settle(at.apply(facts.fact, f"squares-{claim.op}", claim.args), by=at_ends)
    at_ends(at)
    return None


def for_all_time(at: Attempt, s: Var, statement: Expr, by: Prover, where: Expr | None = None) -> Attempt:
    """With the statement at each time of the solutions' life, or of the interval. `by` proves it at one."""
    lemma: Bind | Expr = forall(s, where or interval(0, lifetime(at.goal), "[)"), statement)
    return at.have(lemma, lambda goal: by(introduced(goal)))
