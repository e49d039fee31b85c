"""The closed statement that each verdict asserts. Every verdict is a proof of one of these."""

from collections.abc import Callable, Mapping
from typing import Literal

from symbolic.language.build import FALSE, OO, TRUE, all_of, forall, implies, interval, le, membership, negate
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Var
from verify.claims.model import FAMILY_INDEX, Proposition
from verify.kernel.goal import Rejected, require
from verify.kernel.instance import instance_at
from verify.kernel.meaning import defined, fails, holds, is_exact

Decided = Literal["proved", "refuted", "undefined", "vacuous"]


def obligation(proposition: Proposition, verdict: Decided, witness: Mapping[str, Expr], threshold: Expr | None) -> Expr:
    """With `eventually`, `threshold` is where the proof starts, or where the index of a family of witnesses starts."""
    require(
        (threshold is None) == (proposition.eventually is None), "a threshold goes with `eventually`, and only there"
    )
    require(threshold is None or (not threshold.free and threshold.sort.is_real), "a threshold is one real number")
    if verdict in ("proved", "vacuous"):
        require(not witness, f"`{verdict}` takes no witness")
        conclusion = holds(proposition.statement) if verdict == "proved" else FALSE
        if threshold is None or proposition.eventually is None:
            return everywhere(proposition, conclusion)
        return all_of(defined(threshold), everywhere(proposition, conclusion, le(threshold, proposition.eventually)))
    for value in witness.values():
        written_out = value.free <= ({FAMILY_INDEX} if proposition.eventually else set()) and "run" not in value.ops
        require(written_out, "a witness is written out in numbers")
        require(verdict == "refuted" or value.op != "interpolant", "an interpolant cannot show that a value is lacking")
    proposition, numbers = instance_at(proposition, witness)
    values = _values(proposition, numbers)
    statement = proposition.statement
    require(
        verdict == "refuted" or is_exact(statement), "an infinite value inside a bound or a binder is not supported"
    )
    at_witness = all_of(
        *map(defined, witness.values()),
        *(_lies_in(values[d.variable], substitute(d.domain, values)) for d in proposition.declarations),
        *(_meaning_at(holds, assumption, values) for assumption in proposition.assumptions),
        _meaning_at(fails, statement, values)
        if verdict == "refuted"
        else negate(_meaning_at(defined, statement, values)),
    )
    if threshold is None or proposition.eventually is None:
        return at_witness
    require(threshold.sort == INT, "a family starts at an integer")
    grows = le(FAMILY_INDEX, values[proposition.eventually])
    return all_of(defined(threshold), forall(FAMILY_INDEX, interval(threshold, OO), all_of(grows, at_witness)))


def everywhere(proposition: Proposition, conclusion: Expr, beyond: Expr = TRUE) -> Expr:
    """That `conclusion` is true at each point of the claim's domain at which `beyond` is."""
    narrowing = (*proposition.assumptions, *(d.domain for d in proposition.declarations))
    require(all(map(is_exact, narrowing)), "an infinite value inside a bound or an assumption is not supported")
    statement = implies(all_of(beyond, *map(holds, proposition.assumptions)), conclusion)
    for declaration in reversed(proposition.declarations):
        statement = implies(defined(declaration.domain), forall(declaration.variable, declaration.domain, statement))
    require(not statement.free, "the claim has an undeclared variable")
    return statement


def _meaning_at(meaning: Callable[[Expr], Expr], statement: Expr, values: Mapping[Var, Expr]) -> Expr:
    """Values go in first, which settles many conditions; but a complex limit must not turn real, and so reach `oo`."""
    if any(node.op == "limit" and node.sort == COMPLEX for node in subterms(statement, under_binders=True)):
        return substitute(meaning(statement), values)
    return meaning(substitute(statement, values))


def _lies_in(value: Expr, domain: Expr) -> Expr:
    return all_of(defined(domain), membership(value, domain))


def _values(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[Var, Expr]:
    variables = [declaration.variable for declaration in proposition.declarations]
    if sorted(witness) != sorted(x.name for x in variables):
        raise Rejected("the witness does not give exactly the claim's variables")
    return {x: witness[x.name] for x in variables}
