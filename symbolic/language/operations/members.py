"""Explicit members of the classes, as a witness writes them (see `symbolic.language.explicit`)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.row import TOTAL, Operation, Row, takes
from symbolic.language.sorts import FUNCTION, REAL, STRUCTURE, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr


def _spline(args: Sequence[Expr]) -> Sort | None:
    knots = all(knot.op in ("above", "below") for knot in args[3:])
    return takes(REAL, REAL, REAL, gives=FUNCTION)(args[:3]) if knots else None


def _paraboloid(args: Sequence[Expr]) -> Sort | None:
    match args:
        case [s, c, diagonal] if s.op == diagonal.op == "column" and s.sort == diagonal.sort:
            return FUNCTION if s.sort.kind == "real" and c.sort.is_real else None
    return None


def _sample(args: Sequence[Expr]) -> Sort | None:
    match args:
        case [x, g, v] if v.sort.is_real:
            columns = x.op == g.op == "column" and x.sort == g.sort and x.sort.kind == "real"
            return STRUCTURE if columns or (x.sort.is_real and g.sort.is_real) else None
    return None


def _interpolant(args: Sequence[Expr]) -> Sort | None:
    if not args or any(sample.op != "sample" for sample in args):
        return None
    return FUNCTION if len({sample.args[0].sort.shape for sample in args}) == 1 else None


ROWS: tuple[Row, ...] = (
    Operation("spline", _spline, TOTAL),
    *(Operation(knot, takes(REAL, REAL, gives=STRUCTURE), TOTAL) for knot in ("above", "below")),
    Operation("paraboloid", _paraboloid, TOTAL),
    Operation("sample", _sample, TOTAL),
    Operation("interpolant", _interpolant, TOTAL),
)
