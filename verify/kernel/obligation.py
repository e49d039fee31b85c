"""The closed statement that each verdict asserts. Every verdict is a proof of one of these."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from symbolic.language.build import (
    FALSE,
    OO,
    TRUE,
    all_of,
    any_of,
    exists,
    forall,
    interval,
    le,
    membership,
    negate,
)
from symbolic.language.sorts import COMPLEX, INT
from symbolic.language.traversal import body_at, rebuild, substitute, subterms
from symbolic.language.tree import App, Bind, Expr, Var
from verify.claims.model import FAMILY_INDEX, Proposition
from verify.kernel.goal import Rejected, require
from verify.kernel.instance import instance_at, loses_values
from verify.kernel.meaning import defined, fails, holds, is_exact, plain
from verify.kernel.parts import constants, fixed, merged, presuming, universal
from verify.kernel.quantifiers import leaves_room, needs_dimension, quantified

Decided = Literal["proved", "refuted", "undefined", "vacuous"]


def obligation(proposition: Proposition, verdict: Decided, witness: Mapping[str, Expr], threshold: Expr | None) -> Expr:
    """With `eventually`, `threshold` is where the proof starts, or where the index of a family of witnesses starts.

    The `witness` of a proof chooses constants. That of a failure gives the other variables, in terms of the constants.
    """
    require(
        (threshold is None) == (proposition.eventually is None), "a threshold goes with `eventually`, and only there"
    )
    require(threshold is None or (not threshold.free and threshold.sort.is_real), "a threshold is one real number")
    proposition = merged(proposition)
    if verdict in ("refuted", "undefined"):
        failure = _failure(proposition, verdict, witness)
        if threshold is None:
            return failure
        require(threshold.sort == INT, "a family starts at an integer")
        return all_of(defined(threshold), forall(FAMILY_INDEX, interval(threshold, OO), failure))
    if verdict == "vacuous":
        proposition = universal(proposition)
    require(witness.keys() <= {d.variable.name for d in constants(proposition)}, f"`{verdict}` takes no witness")
    conclusion = holds(proposition.statement) if verdict == "proved" else FALSE
    if threshold is None or proposition.eventually is None:
        return everywhere(proposition, conclusion, TRUE, witness)
    return all_of(
        defined(threshold), everywhere(proposition, conclusion, le(threshold, proposition.eventually), witness)
    )


def everywhere(
    proposition: Proposition, conclusion: Expr, beyond: Expr = TRUE, chosen: Mapping[str, Expr] | None = None
) -> Expr:
    """That `conclusion` is true at each point of the claim's domain at which `beyond` is."""
    statement = quantified(proposition.declarations, all_of(beyond, _assumed(proposition)), conclusion, chosen or {})
    require(not statement.free, "the claim has an undeclared variable")
    return statement


def _assumed(proposition: Proposition) -> Expr:
    assumptions = merged(proposition).assumptions
    narrowing = (*assumptions, *(d.domain for d in proposition.declarations))
    require(all(map(is_exact, narrowing)), "an infinite value or a table with gaps is not supported in an assumption")
    return all_of(*map(holds, assumptions))


def _failure(proposition: Proposition, verdict: Decided, witness: Mapping[str, Expr]) -> Expr:
    """That the witness is a point of the domain at which the claim fails, whatever the constants are."""
    _require_written_out(proposition, witness)
    require(
        verdict == "refuted" or not loses_values(proposition, witness),
        "these members cannot show that a value is lacking",
    )
    unknown = [d.variable for d in constants(proposition)]
    # A member may not name a declared variable, so until the end each constant has a name that no file can spell.
    aliases = {x: Var(f"{x.name} itself", x.sort) for x in unknown}
    point = {name: substitute(value, aliases) for name, value in witness.items()} if aliases else witness
    instance, numbers = instance_at(
        universal(presuming(proposition)), {**point, **{x.name: aliases[x] for x in unknown}}
    )
    values, statement = _values(instance, numbers), instance.statement
    require(
        verdict == "refuted" or is_exact(statement),
        "an infinite value inside a bound or a binder, or a table with gaps, is not supported",
    )
    domains = {d.variable: substitute(d.domain, values) for d in instance.declarations}
    failure = all_of(
        le(FAMILY_INDEX, values[instance.eventually]) if instance.eventually else TRUE,
        *map(defined, witness.values()),
        *(_lies_in(values[x], domain) for x, domain in domains.items() if x not in unknown),
        *(_meaning_at(holds, assumption, values) for assumption in instance.assumptions),
        _meaning_at(fails, statement, values)
        if verdict == "refuted"
        else negate(_meaning_at(defined, statement, values)),
    )
    if formulas := frozenset(plain(value) for value in values.values() if value.op == "sequence"):
        failure = _with_terms(failure, formulas)
    restored = {alias: x for x, alias in aliases.items()}
    failure, domains = substitute(failure, restored), {x: substitute(domains[x], restored) for x in unknown}
    for x in reversed(unknown):
        # A constant that empties the domain loses as well, so long as there is one that does not.
        emptied = _emptied(proposition, witness) if x is unknown[-1] else FALSE
        some = exists(x, domains[x], TRUE if emptied is FALSE else failure)
        failure = all_of(defined(domains[x]), some, forall(x, domains[x], any_of(failure, emptied)))
    return failure


@lru_cache(maxsize=1 << 10)
def _with_terms(expr: Expr, formulas: frozenset[Expr]) -> Expr:
    """Each term of these sequences by its formula, also under binders, where no rule could put it in."""
    if "sequence" not in expr.ops or expr in formulas:
        return expr
    node = rebuild(expr, [_with_terms(child, formulas) for child in expr.children])
    match node:
        case App("at", (Bind() as formula, index)) if formula in formulas and index.sort == INT:
            return body_at(formula, index)
    return node


def _require_written_out(proposition: Proposition, witness: Mapping[str, Expr]) -> None:
    """A value may hold the constants before its variable; and, unless it comes before them, the index of a family."""
    unknown = {d.variable for d in constants(proposition)}
    index = {FAMILY_INDEX} if proposition.eventually else set()
    require(not any(x.name in witness or x in index for x in unknown), "a witness cannot choose a constant")
    require(not needs_dimension(*unknown), "no witness is known against a constant that is a vector or a function")
    variables = [declaration.variable for declaration in proposition.declarations]
    before = {x.name: unknown.intersection(variables[:i]) for i, x in enumerate(variables)} if unknown else {}
    for name, value in witness.items():
        known = before.get(name, set())
        allowed = known | index if known or not unknown else known
        require(value.free <= allowed and "run" not in value.ops, "a witness is written out in numbers")


def _emptied(proposition: Proposition, witness: Mapping[str, Expr]) -> Expr:
    """That the last constant leaves no point to the variables after it; or false, where that is not worth saying."""
    last = proposition.declarations.index(constant := constants(proposition)[-1])
    earlier, later = proposition.declarations[:last], proposition.declarations[last + 1 :]
    if proposition.eventually or any(needs_dimension(d.variable) for d in earlier):
        return FALSE
    if leaves_room(constant.variable, later, proposition.assumptions) is TRUE:
        return FALSE
    rest = fixed(proposition, {d.variable.name: witness.get(d.variable.name, d.variable) for d in earlier})
    rest = replace(rest, declarations=rest.declarations[1:])
    return quantified(rest.declarations, _assumed(rest), FALSE, {})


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
