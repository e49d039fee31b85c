"""Matrices, columns and sequences.

    column(a, …) rows(column, …)      `[a, b]`, and a matrix by its rows, each written as a column
    scalar(M)                         the entry of a 1×1 matrix
    at(sequence, index)               a term
    table(default, index, value, …)   a sequence that is written out
    start step lines system component the parts of a run (see `symbolic.language.runs`)

That open sizes agree is a condition of every operation here, which `verify.kernel.meaning` adds.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbolic.language.operations.row import (
    STRUCTURAL,
    TOTAL,
    Operation,
    Row,
    SortRule,
    agree,
    either,
    fixed_size,
    is_integer_numeral,
    matrix_sort,
    on_numbers,
    takes,
)
from symbolic.language.sorts import BOOL, INT, REAL, STRUCTURE, VECTOR, Shape, Sort, widest

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

_row = partial(Operation, is_reserved=True)
_called = partial(_row, arity=(1, 1))


def shape_of(sort: Sort) -> Shape:
    return sort.shape or (None, None)


def alike(args: Sequence[Expr]) -> bool:
    """Are they matrices that may have the size of the first?"""
    return all(arg.sort.is_matrix and all(map(agree, shape_of(args[0].sort), shape_of(arg.sort))) for arg in args)


def one_matrix(result: Callable[[Sort], Sort], *others: Sort, square: bool = False, real: bool = False) -> SortRule:
    """A matrix, and after it operands of the `others` sorts."""
    rest = takes(*others, gives=BOOL)

    def rule(args: Sequence[Expr]) -> Sort | None:
        if not args or not (sort := args[0].sort).is_matrix or not rest(args[1:]):
            return None
        fits = (not square or agree(*shape_of(sort))) and not (real and sort.kind == "complex")
        return result(sort) if fits else None

    return rule


def _filled(count: int) -> SortRule:
    def rule(args: Sequence[Expr]) -> Sort | None:
        fits = len(args) == count and all(arg.sort.is_real for arg in args)
        return matrix_sort((fixed_size(args[0]), fixed_size(args[-1]))) if fits else None

    return rule


def _rows(args: Sequence[Expr]) -> Sort | None:
    width = shape_of(args[0].sort)[0] if args else None
    fits = width and all(arg.sort.is_matrix and arg.sort.shape == (width, 1) for arg in args)
    return matrix_sort((len(args), width), *(arg.sort for arg in args)) if fits else None


def _matmul(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 2 or not all(arg.sort.is_matrix for arg in args):
        return None
    (rows, inner), (other, columns) = (shape_of(arg.sort) for arg in args)
    return matrix_sort((rows, columns), args[0].sort, args[1].sort) if agree(inner, other) else None


def _dot(args: Sequence[Expr]) -> Sort | None:
    columns = all(shape_of(arg.sort)[1] == 1 and arg.sort.kind != "complex" for arg in args)
    return REAL if len(args) == 2 and alike(args) and columns else None


def _at(args: Sequence[Expr]) -> Sort | None:
    return args[0].sort.element if len(args) == 2 and args[0].sort.sequence and args[1].sort.is_real else None


def _table(args: Sequence[Expr]) -> Sort | None:
    if len(args) % 2 == 0 or not all(map(is_integer_numeral, args[1::2])):
        return None
    sorts = [value.sort for value in args[::2]]
    sort = widest(*sorts) if all(sort.is_number for sort in sorts) else sorts[0]
    sort = REAL if sort == INT else sort
    return sort.sequences if all(other.within(sort) for other in sorts) else None


def _line(value: str | None) -> SortRule:
    def rule(args: Sequence[Expr]) -> Sort | None:
        return STRUCTURE if len(args) == 2 and is_integer_numeral(args[0]) and value in (None, args[1].op) else None

    return rule


def _made_of(*parts: str) -> SortRule:
    return lambda args: STRUCTURE if all(arg.op in parts for arg in args) else None


def _component(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 2 or args[0].op != "run" or not is_integer_numeral(args[1]):
        return None
    variables: tuple[Var, ...] = getattr(args[0], "variables", ())
    return next((x.sort for i, x in enumerate(variables) if args[1].rational == i), None)


_SYMMETRIC = "a == transpose(a)"
_eigenvalue = one_matrix(lambda _: REAL, square=True, real=True)
_definite = one_matrix(lambda _: BOOL, square=True, real=True)

ROWS: tuple[Row, ...] = (
    _row("column", on_numbers(None, lambda *sorts: matrix_sort((len(sorts), 1), *sorts)), TOTAL),
    _row("rows", _rows, TOTAL),
    _row("scalar", lambda args: one_matrix(widest)(args) if args and args[0].sort.shape == (1, 1) else None, TOTAL),
    _called("eye", _filled(1), STRUCTURAL),
    _row("zeros", _filled(2), STRUCTURAL, (1, 2)),
    _row("diag", lambda _: None, TOTAL, (1, None)),  # the reader writes it out
    _row("matmul", _matmul, TOTAL),
    _row("matpow", one_matrix(lambda sort: sort, REAL, square=True), STRUCTURAL),
    _row("entry", one_matrix(widest, REAL, REAL), STRUCTURAL),
    _called("inv", one_matrix(lambda sort: sort, square=True), "det(a) != 0"),
    _called("transpose", one_matrix(lambda sort: matrix_sort(shape_of(sort)[::-1], sort)), TOTAL),
    _called("det", one_matrix(widest, square=True), TOTAL, latex=r"\det"),
    _called("trace", one_matrix(widest, square=True), TOTAL, latex=r"\operatorname{tr}"),
    _row("dot", either(takes(VECTOR, VECTOR, gives=REAL), _dot), TOTAL, (2, 2)),
    _called("norm", either(takes(VECTOR, gives=REAL), one_matrix(lambda _: REAL)), TOTAL),
    _called("spectral_radius", one_matrix(lambda _: REAL, square=True), TOTAL, latex=r"\operatorname{spr}"),
    _called("eig_min", _eigenvalue, _SYMMETRIC, latex=r"\lambda_{\min}"),
    _called("eig_max", _eigenvalue, _SYMMETRIC, latex=r"\lambda_{\max}"),
    _called("psd", _definite, _SYMMETRIC),
    _called("pd", _definite, _SYMMETRIC),
    *(_row(name, one_matrix(lambda _: INT), TOTAL) for name in ("height", "width")),
    _row("at", _at, STRUCTURAL),
    _row("table", _table, TOTAL),
    _row("start", _line(None), TOTAL),
    _row("step", _line("sequence"), TOTAL),
    _row("lines", _made_of("start", "step"), TOTAL),
    _row("system", _made_of("lines"), TOTAL),
    _row("component", _component, TOTAL),
)
