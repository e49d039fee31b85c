"""Explicit members of the classes, as a witness writes them. A point of Rⁿ is a number for n = 1, and else a column.

Functions
    piecewise(c, p, a, part, …)     on the line, c + p·x + a·x²/2 plus its parts: `kink(b, w)` is w·|x − b|,
                                    `upward(b, d)` is d·max(0, x − b)²/2, `downward(b, d)` has min for max, and a closed
                                    interval is 0 within itself and oo outside
    separable(piecewise, …)         the sum of one such function of each coordinate
    quadric(a, b, d, p, c)          in the plane, c + ⟨p, x⟩ + ⟨x, Hx⟩/2 with H = [[a, b], [b, d]]
    interpolant(sample(x, g, v), …) some member of its class with the subgradient g and the value v at each x
    envelope(sample(x, g, v), …)    the least such member, which is known around each x as well
    blend(c, interpolant, …)        the sum of the c·φ, each φ a differentiable convex function with those samples
    spline, paraboloid              see `symbolic.language.explicit`
Operators
    slopes(f)                       at each point, the slopes of f from the left and from the right, and all between
    affine(M, p)                    in the plane, x ↦ Mx + p
    pairs(pair(x, g), …)            some member of its class with the value g at each x
Sets
    box(interval, …), ball(centre, radius), half_space(normal, level), flat(point, direction, …), hull(point, …)
Maps, of those of their arguments that are not functions or sets
    formula                         a binder, whose variables are the arguments
    cases(default, case(x, …, value), …)    the value of the first case that fits, or else the default
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.row import TOTAL, Binder, Operation, Row, SortRule, takes
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import FUNCTION, OPERATOR, REAL, SET, STRUCTURE, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

MAP = Sort("map")
"""The sort of an explicit map, whatever it takes and gives."""


def _is_point(x: Expr) -> bool:
    return x.sort.is_real or (x.op == "column" and x.sort.kind == "real" and len(x.args) > 1)


def _points(args: Sequence[Expr]) -> bool:
    return all(map(_is_point, args)) and len({x.sort.shape for x in args}) == 1


def _numbers_then(*parts: str) -> SortRule:
    three = takes(REAL, REAL, REAL, gives=FUNCTION)
    return lambda args: three(args[:3]) if all(part.op in parts for part in args[3:]) else None


def _made_of(parts: Sequence[str], sort: Sort) -> SortRule:
    return lambda args: sort if args and all(part.op in parts for part in args) else None


def _data(part: str, sort: Sort) -> SortRule:
    return lambda args: sort if _made_of([part], sort)(args) and _points([each.args[0] for each in args]) else None


def _points_then(count: int, numbers: int, sort: Sort) -> SortRule:
    rest = takes(*[REAL] * numbers, gives=sort)
    return lambda args: rest(args[count:]) if len(args) >= count and _points(args[:count]) else None


def _paraboloid(args: Sequence[Expr]) -> Sort | None:
    match args:
        case [s, c, diagonal] if s.op == diagonal.op == "column" and _points([s, diagonal]):
            return FUNCTION if c.sort.is_real else None
    return None


def _in_the_plane(x: Expr) -> bool:
    return _is_point(x) and x.sort.shape == (2, 1)


def _quadric(args: Sequence[Expr]) -> Sort | None:
    fits = len(args) == 5 and _in_the_plane(args[3])
    return FUNCTION if fits and all(arg.sort.is_real for arg in (*args[:3], args[4])) else None


def _affine(args: Sequence[Expr]) -> Sort | None:
    fits = len(args) == 2 and args[0].op == "rows" and args[0].sort == Sort("real", (2, 2)) and _in_the_plane(args[1])
    return OPERATOR if fits else None


def _slopes(args: Sequence[Expr]) -> Sort | None:
    return OPERATOR if len(args) == 1 and args[0].op in ("piecewise", "separable") else None


def _blend(args: Sequence[Expr]) -> Sort | None:
    weights, parts = args[::2], args[1::2]
    fits = len(weights) == len(parts) and all(c.rational is not None for c in weights)
    is_one_space = _made_of(["interpolant"], FUNCTION)(parts) and _points([f.args[0].args[0] for f in parts])
    return FUNCTION if fits and is_one_space else None


def _is_concrete(sort: Sort) -> bool:
    return sort.is_number or sort.is_matrix


def _is_line(domain: Expr) -> bool:
    return [end.op for end in domain.args] == ["-oo", "oo"]


def _formula(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    fits = xs and len(xs) == len(args) and all(arg.op == "whole" or _is_line(arg) for arg in args)
    return MAP if fits and all(_is_concrete(each.sort) for each in (*xs, body)) else None


def _cases(args: Sequence[Expr]) -> Sort | None:
    return MAP if args and _is_concrete(args[0].sort) and all(each.op == "case" for each in args[1:]) else None


_KNOTS, _PARTS = ("above", "below"), ("kink", "upward", "downward")

ROWS: tuple[Row, ...] = (
    *(Operation(part, takes(REAL, REAL, gives=STRUCTURE), TOTAL) for part in (*_KNOTS, *_PARTS)),
    Operation("spline", _numbers_then(*_KNOTS), TOTAL),
    Operation("paraboloid", _paraboloid, TOTAL),
    Operation("piecewise", _numbers_then(*_PARTS, *INTERVALS), TOTAL),
    Operation("separable", _made_of(["piecewise"], FUNCTION), TOTAL),
    Operation("quadric", _quadric, TOTAL),
    Operation("sample", _points_then(2, 1, STRUCTURE), TOTAL),
    *(Operation(name, _data("sample", FUNCTION), TOTAL) for name in ("interpolant", "envelope")),
    Operation("blend", _blend, TOTAL),
    Operation("slopes", _slopes, TOTAL),
    Operation("affine", _affine, TOTAL),
    Operation("pair", _points_then(2, 0, STRUCTURE), TOTAL),
    Operation("pairs", _data("pair", OPERATOR), TOTAL),
    Operation("box", _made_of(INTERVALS, SET), TOTAL),
    *(Operation(name, _points_then(1, 1, SET), TOTAL) for name in ("ball", "half_space")),
    *(Operation(name, lambda args: SET if _points(args) else None, TOTAL) for name in ("flat", "hull")),
    Binder("formula", _formula, TOTAL),
    Operation("case", lambda args: STRUCTURE if args and all(_is_concrete(x.sort) for x in args) else None, TOTAL),
    Operation("cases", _cases, TOTAL),
)
