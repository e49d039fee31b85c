"""The table of textbook theorems. Each row of `kernel/facts/*.toml` is a sourced claim that is taken as true."""

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from types import MappingProxyType

from symbolic.language.build import all_of, conjuncts, membership
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr
from verify.claims.load import build_claim
from verify.claims.model import Claim
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.meaning import defined, holds, value
from verify.kernel.sizes import unwrapped


@cache
def fact_rows() -> Mapping[str, Mapping[str, object]]:
    tables = sorted((path for path in files("verify.kernel").joinpath("facts").iterdir()), key=lambda path: path.name)
    rows = [row for path in tables for row in tomllib.loads(path.read_text(encoding="utf-8"))["claim"]]
    by_id = {row["id"]: row for row in rows}
    assert len(by_id) == len(rows), "two facts have one id"
    return MappingProxyType(by_id)


@cache
def fact_claim(name: str) -> Claim:
    require(name in fact_rows(), "there is no such fact")
    return build_claim(fact_rows()[name])


def instance(name: str, values: tuple[Expr, ...]) -> tuple[Expr, Expr]:
    """The premise and the conclusion of a fact, at one value for each of its variables."""
    row = fact_claim(name).proposition
    require(len(values) == len(row.declarations) and row.eventually is None, "give one value for each variable")
    at = {declaration.variable: value for declaration, value in zip(row.declarations, values, strict=True)}
    inside = (all_of(defined(d.domain), membership(d.variable, d.domain)) for d in row.declarations)
    finite = (part for part in conjuncts(defined(row.statement)) if part.op == "finite")
    premise, conclusion = all_of(*inside, *map(holds, row.assumptions)), all_of(*finite, value(row.statement))
    (premise, conclusion), sizes = unwrapped([substitute(premise, at), substitute(conclusion, at)])
    return all_of(*sizes, premise) if sizes else premise, conclusion


@rule
def fact(goal: Goal, name: str, values: tuple[Expr, ...]) -> Subgoals:
    """A row of the table holds wherever its side conditions do."""
    premise, conclusion = instance(name, values)
    return *goal.needs(premise), goal.assuming(conclusion)
