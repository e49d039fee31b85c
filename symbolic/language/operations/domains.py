"""Domains. `symbolic.language.build.membership` says what it is to lie in each.

[] [) (] ()             intervals by their ends; they hold only integers for a variable of sort INT
set(a, …)               these numbers
whole                   all of the variable's sort
meet(A, B)              the members of both
sequences(D)            each term lies in D
family(n, D)            the terms 1, …, n do
functions(D1, …, D)     the maps that take D1 × … into D
within(S)               the members of a set of vectors
minimisers(f)           the points at which the gradient of f is 0; for a convex f only
convex_sets             the sets that are closed, convex and not empty
a class                 by its parameters; `member(f, class)` is the statement
such_that               a binder: the members of a domain at which its body is true
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.classes import CLASSES, Class
from symbolic.language.operations.row import TOTAL, Binder, Operation, Row, is_extended_real, on_numbers, takes
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import BOOL, DOMAIN, FUNCTION, INFINITY, REAL, SET, STRUCTURE, VECTOR, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr


def part_sorts(sort: Sort, domain: Expr) -> Sequence[Sort]:
    """The sorts that range over the domains from which this one is made."""
    return sort.signature if domain.op == "functions" else (sort, sort) if domain.op == "meet" else (sort.element,)


def class_row(row: Class) -> Operation:
    def sort(args: Sequence[Expr]) -> Sort | None:
        implied = all(arg.rational == 0 for arg in args[: row.implied])
        return takes(*[REAL] * len(row.parameters), gives=DOMAIN)(args) if implied else None

    return Operation(row.name, sort, TOTAL, admits=lambda sort, _: sort == row.sort, is_reserved=row.attained)


def _member(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 2:
        return None
    holds = SET if args[1].op == "convex_sets" else CLASSES[args[1].op].sort if args[1].op in CLASSES else None
    return BOOL if args[0].sort == holds else None


ROWS: tuple[Row, ...] = (
    *(
        Operation(
            brackets,
            lambda args: DOMAIN if len(args) == 2 and all(map(is_extended_real, args)) else None,
            TOTAL,
            admits=lambda sort, _: sort.is_real,
            is_reserved=True,
        )
        for brackets in INTERVALS
    ),
    Operation(
        "set",
        on_numbers(None, lambda *_: DOMAIN),
        TOTAL,
        admits=lambda sort, values: all(value.sort.within(sort) for value in values),
        is_reserved=True,
    ),
    Operation(
        "whole",
        takes(gives=DOMAIN),
        TOTAL,
        admits=lambda sort, _: not sort.is_real and sort not in (FUNCTION, DOMAIN, STRUCTURE, INFINITY),
        is_reserved=True,
    ),
    Operation(
        "minimisers",
        takes(FUNCTION, gives=DOMAIN),
        TOTAL,
        admits=lambda sort, _: sort == VECTOR,
        latex=r"\operatorname{arg\,min}",
        is_reserved=True,
    ),
    Operation("meet", takes(DOMAIN, DOMAIN, gives=DOMAIN), TOTAL, admits=lambda *_: True),
    Operation("sequences", takes(DOMAIN, gives=DOMAIN), TOTAL, admits=lambda sort, _: sort.sequence > 0),
    Operation("family", takes(REAL, DOMAIN, gives=DOMAIN), "1 <= a", admits=lambda sort, _: sort.sequence > 0),
    Operation(
        "functions",
        lambda args: DOMAIN if len(args) > 1 and all(arg.sort == DOMAIN for arg in args) else None,
        TOTAL,
        admits=lambda sort, parts: sort.kind == "map" and not sort.sequence and len(sort.signature) == len(parts),
    ),
    Operation("within", takes(SET, gives=DOMAIN), TOTAL, admits=lambda sort, _: sort == VECTOR),
    Operation("convex_sets", takes(gives=DOMAIN), TOTAL, admits=lambda sort, _: sort == SET),
    *map(class_row, CLASSES.values()),
    Operation("member", _member, TOTAL),
    Binder(
        "such_that",
        lambda xs, args, body: (
            DOMAIN if len(xs) == len(args) == 1 and (args[0].sort, body.sort) == (DOMAIN, BOOL) else None
        ),
        TOTAL,
        admits=lambda *_: True,
    ),
)
