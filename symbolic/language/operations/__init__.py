"""The table of operations, domains and binders: one row each, in a module for each family.

Trusted: the kernel relies on a node of sort INT having an integer value, and so on for each sort, and on each row's
domain and derivative. A name with no row makes no node.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations import (
    arithmetic,
    arrays,
    binders,
    blocks,
    chance,
    continuous,
    convexity,
    domains,
    elementary,
    logic,
    members,
)
from symbolic.language.operations.row import Abbreviation, Binder, Operation, Row
from symbolic.language.sorts import Sort, SortError

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

OPERATIONS: dict[str, Operation] = {}
BINDERS: dict[str, Binder] = {}
ABBREVIATIONS: dict[str, Abbreviation] = {}


def add_row(row: Row) -> None:
    assert not any(row.name in table for table in (OPERATIONS, BINDERS, ABBREVIATIONS)), f"`{row.name}` has two rows"
    if isinstance(row, Operation):
        OPERATIONS[row.name] = row
    elif isinstance(row, Binder):
        BINDERS[row.name] = row
    else:
        ABBREVIATIONS[row.name] = row


for _family in (
    arithmetic,
    elementary,
    logic,
    arrays,
    blocks,
    domains,
    binders,
    convexity,
    members,
    chance,
    continuous,
):
    for _row in _family.ROWS:
        add_row(_row)

ARITIES = {name: row.arity for name, row in OPERATIONS.items() if row.arity}
"""The functions that users call, with the least and the most arguments that each takes."""


def row_of(expr: Expr) -> Operation | Binder:
    return OPERATIONS.get(expr.op) or BINDERS[expr.op]


def application_sort(op: str, args: Sequence[Expr]) -> Sort:
    if op in OPERATIONS and (sort := OPERATIONS[op].sort(args)):
        return sort
    raise SortError(f"`{op}` cannot take {' and '.join(str(arg.sort) for arg in args) or 'no arguments'}")


def binder_sort(op: str, variables: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort:
    if op in BINDERS and len(set(variables)) == len(variables):
        ranges = [(x.sort, arg) for x, arg in zip(variables, args, strict=False) if arg.sort.kind == "domain"]
        if all(admits(*pair) for pair in ranges) and (sort := BINDERS[op].sort(variables, args, body)):
            return sort
    raise SortError(f"`{op}` cannot take {body.sort} over this domain")


def admits(sort: Sort, domain: Expr) -> bool:
    """Can a variable of this sort range over this domain?"""
    row = row_of(domain)
    if row.admits is None or not row.admits(sort, domain.children):
        return False
    if isinstance(row, Binder):  # `such_that`, which narrows the domain of its own variable
        return all(x.sort == sort for x in getattr(domain, "variables", ()))
    parts = [arg for arg in domain.args if arg.sort.kind == "domain"]
    return all(map(admits, domains.part_sorts(sort, domain), parts))
