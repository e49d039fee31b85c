"""Statements.

    finite(B) rises(B) falls(B)   about a binder B: it has a finite value; the limit B is oo; it is -oo
    surely(s)                     s has a value and is true. It always has a value itself
    regardless(s)                 s, with no claim that its terms have values
    provided(t, s)                the term t, which has a value only where s is true

The last three say where the user's formula has a value, so `verify.kernel.meaning` leaves none of them in a goal.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from symbolic.language.operations.arrays import alike
from symbolic.language.operations.row import (
    STRUCTURAL,
    TOTAL,
    Operation,
    Row,
    either,
    is_extended_real,
    on_numbers,
    takes,
)
from symbolic.language.signatures import ORDERINGS
from symbolic.language.sorts import BOOL, REAL, VECTOR, Sort

if TYPE_CHECKING:
    from symbolic.language.tree import Expr

_row = partial(Operation, is_reserved=True)


def _ordering(args: Sequence[Expr]) -> Sort | None:
    return BOOL if len(args) == 2 and all(map(is_extended_real, args)) else None


_equality = either(
    _ordering,
    on_numbers(2, lambda *_: BOOL),
    takes(VECTOR, VECTOR, gives=BOOL),
    lambda args: BOOL if len(args) == 2 and alike(args) else None,
)


def _connective(args: Sequence[Expr]) -> Sort | None:
    return BOOL if len(args) > 1 and all(arg.sort == BOOL for arg in args) else None


def _about_a_value(args: Sequence[Expr]) -> Sort | None:
    """A binder has a body, which is a child and not an operand."""
    is_binder = len(args) == 1 and len(args[0].children) > len(args[0].args)
    sort = args[0].sort if is_binder and args[0].op not in ("vector", "matrix") else BOOL
    return BOOL if sort.is_number or sort.is_matrix or sort == VECTOR else None


def _about_a_limit(args: Sequence[Expr]) -> Sort | None:
    return BOOL if len(args) == 1 and args[0].op == "limit" and args[0].sort == REAL else None


ROWS: tuple[Row, ...] = (
    *(_row(name, takes(gives=BOOL), TOTAL) for name in ("true", "false")),
    *(_row(name, _ordering, TOTAL) for name in ORDERINGS),
    *(_row(name, _equality, TOTAL) for name in ("eq", "ne")),
    *(_row(name, _connective, STRUCTURAL) for name in ("and", "or")),
    _row("implies", takes(BOOL, BOOL, gives=BOOL), STRUCTURAL),
    _row("iff", takes(BOOL, BOOL, gives=BOOL), TOTAL),
    _row("not", takes(BOOL, gives=BOOL), TOTAL),
    _row("is_integer", takes(REAL, gives=BOOL), TOTAL),
    _row("finite", _about_a_value, TOTAL),
    *(_row(name, _about_a_limit, TOTAL) for name in ("rises", "falls")),
    *(_row(name, takes(BOOL, gives=BOOL), STRUCTURAL) for name in ("surely", "regardless")),
    _row("provided", lambda args: args[0].sort if len(args) == 2 and args[1].sort == BOOL else None, STRUCTURAL),
)
