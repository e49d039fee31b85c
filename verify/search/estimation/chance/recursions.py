"""Bounds on expectations for all k, by induction.

The invariant is the author's, or the claim itself. Failing those, the search for claims with no randomness is run on a
shadow of the goal, in which each expectation is its body and noise is orthogonal to the past. What it proves by
induction or by telescoping, taken in the mean, is then the invariant. The shadow is only ever a guess.
"""

from collections.abc import Iterator
from functools import partial
from typing import cast

from symbolic.language.build import OO, WHOLE, all_of, call, eq, forall, interval, le
from symbolic.language.sorts import INT
from symbolic.language.stages import OMEGA, START
from symbolic.language.traversal import body_at, canonical, rebuild, replace, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal
from verify.kernel.meaning import plain, value
from verify.kernel.moments import laws
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.chance.averaging import by_averaging
from verify.search.estimation.chance.draws import draws_of, offers
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import side_condition
from verify.search.estimation.lines.step import both_ways, by_step
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.lines.unrolling import counters
from verify.search.estimation.terms import free_parts, parts_of, with_index
from verify.search.logic.connectives import introduced
from verify.search.terms.linear import affine


def by_induction(at: Attempt) -> None:
    """Close the goal, or raise `Stuck`."""
    if at.goal.conclusion.op == "eq":
        return both_ways(at, by_induction)
    if any(t.op == "expectation" and len(t.args) > 1 for t in free_parts(at.goal.conclusion)):
        raise Stuck(at.goal)
    for n, first in list(counters(at.aside(shadow(at.goal.conclusion))))[:1]:
        for invariant in _invariants(at, n, first):
            if at.tries(partial(_through, n=n, first=first, invariant=invariant), 0.5):
                return None
        if all(law.op != "bernoulli" for law in laws(at.goal.hypotheses)) and at.tries(partial(_by_the_shadow, n=n)):
            return None
    raise Stuck(at.goal)


def _invariants(at: Attempt, n: Var, first: Expr) -> Iterator[Expr]:
    for hint in (hint for hint in at.search.hints if hint.name == n.name and hint.expr):
        assert hint.expr is not None
        if hint.kind == "invariant":
            yield value(hint.expr)
        elif hint.kind == "potential":
            potential = in_the_mean(plain(hint.expr), {})
            yield le(potential, with_index(potential, n, first))
    yield at.goal.conclusion
    for t in (t for t in free_parts(at.goal.conclusion) if t.op == "pow" and t.args[0].op == "expectation"):
        yield replace(
            at.goal.conclusion, {t: rebuild(t.args[0], [*t.args[0].args, t.args[0].children[-1] ** t.args[1]])}
        )


def _through(at: Attempt, n: Var, first: Expr, invariant: Expr) -> None:
    j = at.fresh("j", INT)
    claim = forall(j, interval(first, n), with_index(invariant, n, j))
    _line(at.have(claim, _by_steps).then(logic.instantiate, claim, (n,)).without(claim))


def _by_steps(at: Attempt) -> None:
    base, step = at.apply(logic.induct, at.fresh("j", INT))
    for case in (step, base):  # the step fails more often
        _line(case)


def _line(at: Attempt) -> None:
    at = introduced(at)
    if at.goal.evident(at.goal.conclusion):
        at.apply(logic.assumption)
    elif at.goal.conclusion.op == "and":
        for part in at.apply(logic.split):
            _line(part)
    elif "expectation" not in at.goal.conclusion.ops:
        at.solve()
    elif not at.tries(by_averaging, 0.8):
        (by_sums if "sum" in at.goal.conclusion.ops else by_step)(at)


def shadow(expr: Expr) -> Expr:
    if "expectation" not in expr.ops:
        return expr
    if expr.op == "expectation":
        return shadow(body_at(cast(Bind, expr), OMEGA))
    return rebuild(expr, [shadow(child) for child in expr.children])


def in_the_mean(term: Expr, bodies: dict[Expr, Expr]) -> Expr:
    """The expectation of a term, taken inside its sums. `bodies` gives those that the claim has, by their shadows."""
    if OMEGA not in term.free:
        return term
    if term.op == "sum" and isinstance(term, Bind):
        own = bodies.get(canonical(Bind("sequence", term.variables, (), term.body)))
        body = body_at(cast(Bind, own), *term.variables) if own else in_the_mean(term.body, bodies)
        return Bind("sum", term.variables, term.args, body)
    is_scaled = term.op in ("mul", "div") and OMEGA not in term.args[term.op == "div"].free
    is_scaled |= term.op == "mul" and OMEGA not in term.args[1].free
    if (is_scaled or term.op in ("add", "sub", "neg")) and any(x.op == "sum" for x in atoms_of(term)):
        return rebuild(term, [in_the_mean(arg, bodies) for arg in term.args])
    return Bind("expectation", (OMEGA,), (WHOLE,), term)


def _by_the_shadow(at: Attempt, n: Var) -> None:
    conclusion = at.goal.conclusion
    own = [cast(Bind, t) for t in free_parts(conclusion) if t.op == "sum"]
    bodies: dict[Expr, Expr] = {
        canonical(Bind("sequence", t.variables, (), shadow(t.body))): Bind("sequence", t.variables, (), t.body)
        for t in own
    }
    kept = [h for h in at.goal.hypotheses if h.op != "finite" and OMEGA not in h.free]
    guess = Attempt(
        Goal.of((*(shadow(h) for h in kept if "finite" not in h.ops), *_fairness(at)), shadow(conclusion)), at.search
    )
    if not (own and guess.tries(by_sums, 0.35)) and not guess.tries(Attempt.solve, 0.6):
        return None
    for step in _walk(guess):
        if step.step and step.step.rule == "termwise" and step.goal.free <= at.goal.free | {OMEGA}:
            relation, totals, weights, potential = cast(
                tuple[str, tuple[Bind, ...], tuple[Expr, ...], Bind], step.step.arguments
            )
            totals = tuple(cast(Bind, in_the_mean(t, bodies)) for t in totals)
            potential = Bind("sequence", potential.variables, (), in_the_mean(potential.body, bodies))
            *sides, rest = at.apply(sums.termwise, relation, totals, weights, potential)
            for side in sides:
                (_line if side.goal.conclusion.op == "forall" else side_condition)(side)
            return _line(rest)
        if step.step and step.step.rule == "induct" and step.goal.conclusion.free <= at.goal.free | {OMEGA}:
            claim = cast(Bind, step.goal.conclusion)
            parts = claim.body.args if claim.body.op == "and" else (claim.body,)
            if all(part.op == "le" for part in parts) and OMEGA in claim.body.free:
                lifted = forall(
                    claim.variables[0], claim.args[0], all_of(*(le(0, in_the_mean(slack(p), bodies)) for p in parts))
                )
                at = at.have(lifted, _by_steps)
                ends = (affine(n + shift).term for shift in (0, 1))
                for end in (end for end in ends if end is n or claim.args[0].args[1] is not n):
                    at = at.then(logic.instantiate, lifted, (end,))
                return _line(at.without(lifted))
    return None


def _walk(at: Attempt) -> Iterator[Attempt]:
    yield at
    for child in at.children:
        yield from _walk(child)


def _fairness(at: Attempt) -> Iterator[Expr]:
    """What holds of each draw in the mean, as if it held at every outcome."""
    k = at.fresh("k", INT)
    runs = [t for t in subterms(at.goal.conclusion, under_binders=True) if t.op == "component" and OMEGA in t.free]
    state = [call("at", x, k + shift) for x in runs for shift in (0, 1)]
    values = [t for t in parts_of(at.goal.conclusion) if t.op == "value" and t.free <= at.goal.free]
    known = Known(Attempt(Goal.of((*at.goal.hypotheses, le(0, k)), le(0, 0)), at.search), [*state, *values])
    for law in draws_of(known, START):
        facts = (le(0, each.term) if each.weight is None else eq(each.term, 0) for each in offers(known, law))
        yield from (forall(k, interval(0, OO), fact) for fact in facts)
