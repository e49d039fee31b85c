"""Matrices of any size: their domains, their blocks, and further functions of a matrix.

sized(A, n, m)                  A, cut or padded with zeros to n × m (see `symbolic.language.sizes`)
stack(A, …) beside(A, …)        blocks one above the other, and side by side
diagonal(v)                     the square matrix with this column on its diagonal
coordinates(v) point(c)         a vector of the claim's space as a column of `dim` entries, and back
matrices(n, m)                  a domain. Each term that is read from its members is `sized`, so it asks nothing of them
symmetric(n) positive_semidefinite(n) positive_definite(n)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.arrays import alike, one_matrix, shape_of
from symbolic.language.operations.row import (
    STRUCTURAL,
    TOTAL,
    Operation,
    Row,
    SortRule,
    agree,
    fixed_size,
    matrix_sort,
    takes,
)
from symbolic.language.sorts import BOOL, DOMAIN, INT, REAL, VECTOR, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr

SQUARE_DOMAINS = ("symmetric", "positive_semidefinite", "positive_definite")
MATRIX_DOMAINS = ("matrices", *SQUARE_DOMAINS)


def _sized(args: Sequence[Expr]) -> Sort | None:
    return one_matrix(lambda sort: matrix_sort((fixed_size(args[1]), fixed_size(args[2])), sort), INT, INT)(args)


def _joined(axis: int) -> SortRule:
    def rule(args: Sequence[Expr]) -> Sort | None:
        if not args or not all(arg.sort.is_matrix for arg in args):
            return None
        along, across = ([shape_of(arg.sort)[i] for arg in args] for i in (axis, 1 - axis))
        if not all(agree(a, b) for a in across for b in across):
            return None
        length = None if None in along else sum(filter(None, along))
        return matrix_sort((across[0], length) if axis else (length, across[0]), *(arg.sort for arg in args))

    return rule


def _kron(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 2 or not all(arg.sort.is_matrix for arg in args):
        return None
    (a, b), (c, d) = (shape_of(arg.sort) for arg in args)
    return matrix_sort((a and c and a * c, b and d and b * d), args[0].sort, args[1].sort)


def _equation(args: Sequence[Expr]) -> Sort | None:
    fits = len(args) == 2 and alike(args) and agree(*shape_of(args[0].sort))
    return matrix_sort(shape_of(args[0].sort), args[0].sort, args[1].sort) if fits else None


def _system(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 4 or not all(arg.sort.is_matrix and arg.sort.kind == "real" for arg in args):
        return None
    (n, n1), (n2, m), (p, n3), (p1, m1) = (shape_of(arg.sort) for arg in args)
    return REAL if all(map(agree, (n, n, n, m, p), (n1, n2, n3, m1, p1))) else None


def _of_column(result: Callable[[Sort], Sort], real: bool = False) -> SortRule:
    return lambda args: one_matrix(result, real=real)(args) if args and shape_of(args[0].sort)[1] == 1 else None


def _holds(sort: Sort, sizes: Sequence[Expr]) -> bool:
    return (
        sort.kind == "real"
        and sort.is_matrix
        and all(
            side in (None, fixed_size(size)) for side, size in zip(shape_of(sort), (sizes[0], sizes[-1]), strict=True)
        )
    )


def _function(name: str, sort: SortRule, domain: str = TOTAL, count: int = 1, latex: str = "") -> Operation:
    return Operation(name, sort, domain, (count, count), latex=latex)


ROWS: tuple[Row, ...] = (
    Operation("matrices", takes(INT, INT, gives=DOMAIN), STRUCTURAL, admits=_holds),
    *(Operation(name, takes(INT, gives=DOMAIN), STRUCTURAL, admits=_holds) for name in SQUARE_DOMAINS),
    Operation("sized", _sized, TOTAL),
    Operation("stack", _joined(0), TOTAL),
    Operation("beside", _joined(1), TOTAL),
    Operation("diagonal", _of_column(lambda sort: matrix_sort((shape_of(sort)[0],) * 2, sort)), TOTAL),
    Operation("coordinates", takes(VECTOR, gives=Sort("real", (None, 1))), TOTAL),
    Operation("point", _of_column(lambda _: VECTOR, real=True), TOTAL),
    _function(
        "ones", lambda args: takes(INT, gives=matrix_sort((fixed_size(args[0]), 1)))(args) if args else None, STRUCTURAL
    ),
    _function("frobenius", one_matrix(lambda _: REAL)),
    _function("sigma_min", one_matrix(lambda _: REAL), latex=r"\sigma_{\min}"),
    _function("rank", one_matrix(lambda _: INT)),
    _function("pinv", one_matrix(lambda sort: matrix_sort(shape_of(sort)[::-1], sort))),
    _function("kron", _kron, count=2),
    _function("sqrtm", one_matrix(lambda sort: sort, square=True, real=True), "a == transpose(a) and psd(a)"),
    _function("expm", one_matrix(lambda sort: sort, square=True), latex=r"\exp"),
    _function("hurwitz", one_matrix(lambda _: BOOL, square=True)),
    _function("hinf", _system, "hurwitz(a)", 4),
    _function("lyap", _equation, STRUCTURAL, 2),
    _function("dlyap", _equation, STRUCTURAL, 2),
)
