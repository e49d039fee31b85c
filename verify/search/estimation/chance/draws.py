"""The terms of a line whose mean is 0, or at most 0, given the past."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from symbolic.language.build import FALSE, TRUE, call, conjuncts, disjuncts, le
from symbolic.language.sorts import FUNCTION, INT, OPERATOR, VECTOR
from symbolic.language.stages import OMEGA, Stage, Unbounded, known, needs, no_later
from symbolic.language.traversal import body_at, fresh, replace, substitute
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.classes import is_membership, row_of
from verify.kernel.expansion import is_expanded
from verify.kernel.moments import laws
from verify.kernel.rules import logic
from verify.kernel.rules.expectations import drawn, mean_over, times
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import is_about_integers
from verify.search.estimation.lines.ranges import range_of
from verify.search.estimation.terms import is_function_of_numbers, parts_of


@dataclass(frozen=True)
class Offer:
    """`term` has mean 0: it is ⟨weight, what the law draws⟩, or ⟨weight, values[draw] − their mean⟩.

    With no weight it is the room that noise leaves below its variance, whose mean is not negative.
    """

    term: Expr
    law: Expr
    weight: Expr | None
    values: Bind | None = None


def law_at(statements: tuple[Expr, ...], sequence: Expr, k: Expr) -> Expr | None:
    for law in laws(statements):
        if law.args[:3:2] == sequence.args[::2]:
            return substitute(law, {cast(Var, law.args[1]): OMEGA, cast(Var, law.args[3]): k})
    return None


def from_the_law(at: Attempt, law: Expr) -> Attempt:
    """With all that the hypothesis on a draw says at its step."""
    general = next(h for h in at.goal.hypotheses if any(other.args[:3:2] == law.args[:3:2] for other in laws([h])))
    return at if at.goal.evident(law) else at.then(logic.instantiate, general, (law.args[3], OMEGA))


def before(law: Expr) -> Stage:
    return Stage(law.args[3], int(law.args[2].rational or 0) - 1)


def last_stage(term: Expr) -> Stage | None:
    try:
        stages = needs(term, OMEGA)
    except Unbounded:
        return None
    return next((a for a in stages if all(no_later(b, a) is TRUE for b in stages)), None)


def is_over_steps(term: Expr) -> bool:
    """Is it a sum of symbolic length, and not one over the members of a family?"""
    if not isinstance(term, Bind) or term.op != "sum" or not range_of(term):
        return False
    indexed = [t for t in parts_of(term.body) if t.op == "at" and term.variables[0] in t.args[1].free]
    return all(t.sort not in (FUNCTION, OPERATOR) for t in indexed)


def is_evident(facts: Known, condition: Expr) -> bool:
    """Of a condition on stages."""
    return condition is not FALSE and all(
        any(is_about_integers(part) and facts.follows(part) for part in disjuncts(each))
        for each in conjuncts(condition)
    )


def is_before(facts: Known, term: Expr, law: Expr) -> bool:
    return is_evident(facts, known(term, OMEGA, before(law)))


def weights_at(facts: Known, stage: Stage, like: Expr) -> Iterator[Expr]:
    """The atoms that are known at the stage, and by which a term like this one can be multiplied."""
    yield from [] if like.sort == VECTOR else [ONE]
    for atom in list(facts.calls.values()):
        is_alike = atom.sort == VECTOR if like.sort == VECTOR else atom.sort.is_real and atom.sort != INT
        is_plain = is_expanded(atom) and not facts.terms.value(atom) and not is_function_of_numbers(atom)
        if is_alike and is_plain and is_evident(facts, known(atom, OMEGA, stage)):
            yield atom


def draws_of(facts: Known, start: Stage) -> Iterator[Expr]:
    """The laws of the draws that the line holds, and that are made from the start on."""
    for term in list(facts.by_operation["at"]):
        law = law_at(facts.at.goal.hypotheses, *term.args) if term.args[0].op == "draws" else None
        if law and is_evident(facts, no_later(start, before(law))) and facts.follows(le(0, law.args[3])):
            yield law


def values_at(facts: Known, law: Expr) -> list[Bind]:
    """For a uniform draw: the calls that it selects, and the terms of each sum over its range."""
    d, j = drawn(law), fresh("j", facts.at.goal.free, INT)
    selected = [t for t in facts.calls.values() if is_expanded(t) and t.children and not facts.terms.value(t)]
    bodies = [replace(t, {d: j}) for t in selected if not is_function_of_numbers(t)]
    bodies = [u for u in bodies if u is not j or all(other is j or j not in other.free for other in bodies)]
    bodies += [body_at(cast(Bind, t), j) for t in selected if t.op == "sum" and range_of(t) == law.args[4:]]
    kept = (u for u in dict.fromkeys(bodies) if j in u.free and is_before(facts, u, law))
    return [Bind("sequence", (j,), (), u) for u in kept]


def mean_functions(hypotheses: tuple[Expr, ...], terms: Iterable[Expr]) -> Iterator[Expr]:
    """The class of the mean of each family that these sums call."""
    for total in (t for t in terms if isinstance(t, Bind) and t.body.op in ("value", "grad", "apply")):
        (j,), f, span = total.variables, total.body.args[0], range_of(total)
        for h in (h for h in hypotheses if isinstance(h, Bind) and h.op == "forall" and h.args == total.args and span):
            for member in filter(is_membership, conjuncts(body_at(h, j))):
                if member.args[0] is f and row_of(member).averages and span:
                    yield call("member", call("div", Bind("sum", (j,), total.args, f), span.length), member.args[1])


def offers(facts: Known, law: Expr) -> Iterator[Offer]:
    d, stage = drawn(law), before(law)
    if law.op == "noise":
        yield Offer(-times(d, d) + law.args[4], law, None)
        yield from (Offer(times(b, d), law, b) for b in weights_at(facts, stage, d))
    elif law.op == "uniform":
        for U in values_at(facts, law):
            deviation = body_at(U, d) - mean_over(law, U)
            weights = weights_at(facts, stage, deviation) if deviation.sort == VECTOR else [ONE]
            yield from (Offer(times(b, deviation), law, b, U) for b in weights)
