"""The binders, with their operands.

sum product sup inf argmax argmin forall exists vector (domain) · matrix (domain, domain) · diff (point) · root (k)
limit (domain, point) · sequence () · run (see `symbolic.language.runs`)
near (domain, point): the body holds at all points of the domain close enough to `point`, other than `point`
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbolic.language.operations.row import (
    FINITE,
    STRUCTURAL,
    TOTAL,
    Binder,
    BinderRule,
    Row,
    is_extended_real,
    is_integer_numeral,
    matrix_sort,
)
from symbolic.language.signatures import INTERVALS, integer_value
from symbolic.language.sorts import BOOL, DOMAIN, FUNCTION, INT, OPERATOR, REAL, STRUCTURE, VECTOR, Sort, widest

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

_row = partial(Binder, is_reserved=True)


def over_a_domain(result: Callable[[Sort, Sort], Sort | None]) -> BinderRule:
    """One variable in one domain. `result` is given the sorts of the variable and of the body."""
    return lambda xs, args, body: (
        result(xs[0].sort, body.sort) if len(xs) == len(args) == 1 and args[0].sort == DOMAIN else None
    )


def _summand(sort: Sort) -> Sort:
    return widest(REAL, sort) if sort.is_number else sort


def _counted(count: int, xs: Sequence[Var], args: Sequence[Expr]) -> bool:
    return len(xs) == len(args) == count and all(x.sort == INT for x in xs) and all(a.op in INTERVALS for a in args)


def _sum(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    adds = body.sort.is_number or body.sort.is_matrix or body.sort in (VECTOR, FUNCTION, OPERATOR)
    return _summand(body.sort) if _counted(1, xs, args) and adds else None


def _product(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    return _summand(body.sort) if _counted(1, xs, args) and body.sort.is_number else None


def _approach(takes: Callable[[Sort], bool]) -> BinderRule:
    def rule(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
        fits = (len(xs), len(args)) == (1, 2) and args[0].op in INTERVALS and is_extended_real(args[1])
        return _summand(body.sort) if fits and takes(body.sort) else None

    return rule


def _diff(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    fits = len(xs) == len(args) == 1 and xs[0].sort == REAL and args[0].sort.is_real
    return _summand(body.sort) if fits and (body.sort.is_number or body.sort.is_matrix) else None


def _root(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    fits = len(xs) == len(args) == 1 and xs[0].sort == REAL and is_integer_numeral(args[0])
    return REAL if fits and body.sort.is_real else None


def _entries(count: int) -> BinderRule:
    def rule(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
        if not _counted(count, xs, args) or not body.sort.is_number:
            return None
        return matrix_sort((_length(args[0]), _length(args[1]) if count == 2 else 1), body.sort)

    return rule


def _length(interval: Expr) -> int | None:
    low, high = map(integer_value, interval.args)
    if low is None or high is None:
        return None
    count = high - low + 1 - interval.op.count("(") - interval.op.count(")")
    return count if count >= 1 else None


def _sequence(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    return body.sort.sequences if len(xs) == 1 and not args and xs[0].sort == INT else None


def _run(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    fits = body.op == "system" and len(xs) == len(args) == len(body.args)
    return STRUCTURE if fits and all(map(_defines, xs, args, body.args)) else None


def _defines(x: Var, rest: Expr, lines: Expr) -> bool:
    return (
        x.sort.sequence > 0
        and rest.sort.within(x.sort)
        and all(line.args[1].sort.within(x.sort if line.op == "step" else x.sort.element) for line in lines.args)
    )


_quantifier = over_a_domain(lambda _, body: BOOL if body == BOOL else None)
_bound = over_a_domain(lambda _, body: REAL if body.is_real else None)
_place = over_a_domain(lambda x, body: x if x.is_real and body.is_real else None)

ROWS: tuple[Row, ...] = (
    *(_row(op, _quantifier, STRUCTURAL, f"{op}(statement, x in DOMAIN)") for op in ("forall", "exists")),
    *(_row(op, _bound, FINITE, f"{op}(expr, x in DOMAIN)") for op in ("sup", "inf")),
    *(_row(op, _place, FINITE, f"{op}(expr, x in DOMAIN)") for op in ("argmax", "argmin")),
    _row("sum", _sum, STRUCTURAL, "sum(expr, i in integers[a, b])"),
    _row("product", _product, STRUCTURAL, "product(expr, i in integers[a, b])"),
    _row("vector", _entries(1), STRUCTURAL, "vector(expr, i in integers[a, b])"),
    _row("matrix", _entries(2), STRUCTURAL, "matrix(expr, i in integers[1, m], j in integers[1, n])"),
    _row(
        "limit",
        _approach(lambda sort: sort.is_number or sort.is_matrix or sort == VECTOR),
        FINITE,
        "limit(expr, x -> a)` or `limit(expr, x -> a, x in DOMAIN)",
    ),
    _row("near", _approach(lambda sort: sort == BOOL), FINITE),
    _row("diff", _diff, FINITE, "diff(expr, x)` or `diff(expr, x = a)"),
    _row("root", _root, FINITE, "root(x^3 - x - 1, k)"),
    _row("sequence", _sequence, TOTAL),
    _row("run", _run, FINITE),
)
