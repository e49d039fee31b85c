"""Reading expectations, probabilities and random variables, and stating the law of a draw.

The outcome is one variable, which each expectation binds anew. See `symbolic.language.operations.chance`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language import overloads
from symbolic.language.build import (
    LINE,
    OO,
    TRUE,
    WHOLE,
    all_of,
    any_of,
    call,
    conjuncts,
    eq,
    forall,
    interval,
    le,
    throughout,
)
from symbolic.language.operations.chance import LAWS, OUTCOME, values_of
from symbolic.language.runs import at
from symbolic.language.signatures import MAY_BE_INFINITE
from symbolic.language.sorts import BOOL, INT, VECTOR, SortError
from symbolic.language.stages import OMEGA
from symbolic.language.tree import Bind, Expr, Var

if TYPE_CHECKING:
    from symbolic.language.checker import Checker

CALLS: dict[str, tuple[int, int | None]] = {"E": (1, 2), "prob": (1, 2)}


def realised(term: Expr) -> Expr:
    """A random variable stands for its value at the outcome at hand."""
    return call("apply", term, OMEGA) if values_of(term.sort) and not term.sort.sequence else term


def expectation(checker: Checker, name: str, args: Sequence[Expr]) -> Expr:
    body, *given = map(overloads.number, args)
    if name == "prob":
        if body.sort != BOOL or not body.ops.isdisjoint((*MAY_BE_INFINITE, "oo", "-oo")):
            raise SortError("`prob` takes a statement about finite values; write `prob(norm(X) >= t)`, for instance")
        body = call("indicator", body)
    if not body.sort.is_real and body.sort != VECTOR and not (body.sort.is_matrix and body.sort.kind != "complex"):
        raise SortError(f"`E` takes a real number, a vector or a real matrix, not {body.sort}")
    if given and (given[0].sort != INT or OMEGA in given[0].free):
        raise SortError("the second argument is a step; write `E(expr, k)` for the mean given the steps before k")
    checker.expectations.append(
        mean := Bind("expectation", (OMEGA,), (WHOLE, *[OMEGA, *given][: 2 * len(given)]), body)
    )
    return mean


def finite_means(expr: Expr) -> Expr:
    """That each expectation in it is finite, but for those that see only draws from finitely many values."""
    done: dict[Expr, Expr] = {}

    def visit(node: Expr) -> Expr:
        if "expectation" in node.ops and node not in done:
            found = [visit(arg) for arg in node.args]
            if isinstance(node, Bind) and node.op != "run":
                inner = conjuncts(visit(node.body))
                found += [s if s.free.isdisjoint(node.variables) else _throughout(node, s) for s in inner]
            if node.op == "expectation" and any(map(_may_be_large, node.free)):
                found.append(call("finite", node))
            done[node] = all_of(*found)
        return done.get(node, TRUE)

    return visit(expr)


def _throughout(binder: Bind, statement: Expr) -> Expr:
    return throughout(binder, statement) if binder.args else forall(binder.variables[0], LINE, statement)


def _may_be_large(x: Var) -> bool:
    values = values_of(x.sort)
    return values is not None and not (values == INT and x.name.endswith("~"))


def almost_surely(statement: Expr) -> Expr:
    return forall(OMEGA, WHOLE, statement) if OMEGA in statement.free else statement


def admissible_law(law: Expr) -> Expr:
    """That there is a law with these parameters."""
    a, b = law.args[4], law.args[-1]
    return le(a, b) if law.op == "uniform" else all_of(le(0, a), le(a, 1) if law.op == "bernoulli" else TRUE)


def at_each_step(law: Expr) -> Expr:
    """A law in its counter as an assumption, with what it says of each outcome."""
    d, k = at(call("draws", *law.args[:3]), law.args[3]), law.args[3]
    assert isinstance(k, Var)
    values = (
        {"uniform": all_of(le(law.args[4], d), le(d, law.args[-1])), "bernoulli": any_of(eq(d, 0), eq(d, 1))}
        if law.op != "noise"
        else {}
    )
    return forall(k, interval(0, OO), forall(OMEGA, WHOLE, all_of(law, admissible_law(law), values.get(law.op, TRUE))))


def law_of(assumption: Expr) -> Expr | None:
    """The inverse of `at_each_step`."""
    match assumption:
        case Bind("forall", (k,), _, Bind("forall", (outcome,), _, body)) if outcome.sort == OUTCOME:
            law = next(iter(conjuncts(body)), TRUE)
            if law.op in LAWS and law.args[1:4:2] == (OMEGA, k) and at_each_step(law) is assumption:
                return law
    return None
