"""Continuous time. A solution is an unknown map on the reals, and a line of `run` is an assumption about it.

    integral (interval)    a binder: Lebesgue's integral, entry by entry, which is 0 if the ends cross. It means
                           something where it is `finite`: the body is measurable and absolutely integrable
    moves (interval)       a binder, with the body `changes(u, v)`: u has the derivative v at each point of the
                           interval, and, if there is such a point, is continuous from the right at a finite left end

`moves` depends on u just outside its interval. Its body is no number or statement, so no rule puts an equal one for it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.row import FINITE, TOTAL, Binder, Operation, Row
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import BOOL, REAL, STRUCTURE, VECTOR, Sort, widest

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var


def is_state(sort: Sort) -> bool:
    """A real number, a real matrix or a vector."""
    return sort.is_real or sort == VECTOR or (sort.is_matrix and sort.kind == "real")


def _over_time(xs: Sequence[Var], args: Sequence[Expr]) -> bool:
    return len(xs) == len(args) == 1 and xs[0].sort == REAL and args[0].op in INTERVALS


def _integral(xs: Sequence[Var], args: Sequence[Expr], body: Expr) -> Sort | None:
    if not _over_time(xs, args):
        return None
    return widest(REAL, body.sort) if body.sort.is_number else body.sort if is_state(body.sort) else None


def _changes(args: Sequence[Expr]) -> Sort | None:
    kinds = {(arg.sort == VECTOR, arg.sort.is_matrix) for arg in args}
    return STRUCTURE if len(args) == 2 and len(kinds) == 1 and all(is_state(arg.sort) for arg in args) else None


ROWS: tuple[Row, ...] = (
    Binder("integral", _integral, FINITE, "integral(expr, t in [a, b])"),
    Binder("moves", lambda xs, args, body: BOOL if _over_time(xs, args) and body.op == "changes" else None, TOTAL),
    Operation("changes", _changes, TOTAL),
)
