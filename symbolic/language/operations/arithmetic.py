"""Constants and arithmetic, on numbers and on all else that adds and scales.

`as_number(oo)` is infinity where a number is needed: it has no value, and prints as its operand. `pow` is the real
power, which also takes a complex base with an integer exponent; `cpow` is the principal branch. The reader chooses
once, so putting in a real value never changes the function. `mul` has a number on at least one side.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbolic.language.operations.arrays import alike, one_matrix
from symbolic.language.operations.row import (
    STRUCTURAL,
    TOTAL,
    Operation,
    Row,
    either,
    matrix_sort,
    on_numbers,
    takes,
)
from symbolic.language.sorts import COMPLEX, FUNCTION, INFINITY, INT, OPERATOR, REAL, SET, VECTOR, Sort, widest

if TYPE_CHECKING:
    from symbolic.language.tree import Expr

LINEAR = (VECTOR, FUNCTION, OPERATOR, SET)
"""Besides numbers and matrices, these add and take real multiples. Sets do so member by member."""

_row = partial(Operation, is_reserved=True)


def _sum(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 2:
        return None
    a, b = args[0].sort, args[1].sort
    if a.is_number and b.is_number:
        return widest(a, b)
    if alike(args) and a.shape:
        return matrix_sort(a.shape, a, b)  # one operand alone gives the size, in case the two differ
    return a if a == b and a in LINEAR else None


def _negative(args: Sequence[Expr]) -> Sort | None:
    sort = args[0].sort if len(args) == 1 else None
    return sort if sort and (sort.is_number or sort.is_matrix or sort in LINEAR) else None


def _scaled(array: Sort, factor: Sort) -> Sort | None:
    if not factor.is_number:
        return None
    if array.is_number:
        return widest(array, factor)
    if array.is_matrix and array.shape:
        return matrix_sort(array.shape, array, factor)
    return array if array in LINEAR and factor.is_real else None


def _product(args: Sequence[Expr]) -> Sort | None:
    return _scaled(args[1].sort, args[0].sort) or _scaled(args[0].sort, args[1].sort) if len(args) == 2 else None


def _quotient(args: Sequence[Expr]) -> Sort | None:
    sort = _scaled(args[0].sort, args[1].sort) if len(args) == 2 else None
    return REAL if sort == INT else sort


def _power(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 2 or not all(arg.sort.is_number for arg in args):
        return None
    base, exponent = args
    if exponent.sort != INT and COMPLEX in (base.sort, exponent.sort):
        return None
    natural = exponent.sort == INT and exponent.rational is not None and exponent.rational >= 0
    return base.sort if natural else widest(REAL, base.sort)


_extreme = on_numbers(None, lambda *sorts: None if COMPLEX in sorts else widest(*sorts))

ROWS: tuple[Row, ...] = (
    *(_row(leaf, lambda _: None, TOTAL) for leaf in ("number", "variable")),
    *(_row(name, takes(gives=REAL), TOTAL) for name in ("e", "pi")),
    *(_row(name, takes(gives=INFINITY), TOTAL) for name in ("oo", "-oo")),
    _row("I", takes(gives=COMPLEX), TOTAL),
    _row("as_number", takes(INFINITY, gives=REAL), STRUCTURAL),
    _row("add", _sum, TOTAL),
    _row("sub", _sum, TOTAL),
    _row("neg", _negative, TOTAL),
    _row("mul", _product, TOTAL),
    _row("div", _quotient, "b != 0"),
    _row("pow", _power, STRUCTURAL),
    _row("cpow", takes(COMPLEX, COMPLEX, gives=COMPLEX), STRUCTURAL),
    _row("min", _extreme, TOTAL, (1, None), latex=r"\min"),
    _row("max", _extreme, TOTAL, (1, None), latex=r"\max"),
    _row("re", takes(COMPLEX, gives=REAL), TOTAL, (1, 1), latex=r"\operatorname{Re}"),
    _row("im", takes(COMPLEX, gives=REAL), TOTAL, (1, 1), latex=r"\operatorname{Im}"),
    _row("conj", either(on_numbers(1, widest), one_matrix(lambda sort: sort)), TOTAL, (1, 1)),
)
