"""Continuous time. A solution is an unknown map on the reals, and a line of `run` is an assumption about it.

    integral (interval)    a binder: Lebesgue's integral, entry by entry, which is 0 if the ends cross. It means
                           something where it is `finite`: the body is measurable and absolutely integrable
    moves (interval)       a binder, with the body `changes(u, v)`: u has the derivative v at each point of the
                           interval, and, if there is such a point, is continuous from the right at a finite left end

`moves` depends on u just outside its interval. Its body is no number or statement, so no rule puts an equal one for it.

A witness may name a solution by its start (see `verify.kernel.starts`):

    course (start, …)      a binder of a time t and states y, with the body `field(condition, r, F, r, F, …)`: one
                           solution, chosen once and for all, of y' = F − r·y/t for t > 0 that cannot go on. It is
                           continuous from its start, and goes straight on to the left of that
    along(course, i, t)    its state number i, counted from 0, at a time; some fixed value where it has ended
    reaches(course, T)     it exists until T and beyond, and until then meets the condition, which does not affect it
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from symbolic.language.operations.row import FINITE, STRUCTURAL, TOTAL, Binder, Operation, Row
from symbolic.language.signatures import INTERVALS, integer_value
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


def _course(xs: Sequence[Var], starts: Sequence[Expr], body: Expr) -> Sort | None:
    if not starts or len(xs) != len(starts) + 1 or body.op != "field" or len(body.args) != 2 * len(starts) + 1:
        return None
    triples = zip(xs[1:], starts, body.args[2::2], strict=True)
    fits = all(start.sort.within(y.sort) and _changes((y, F)) for y, start, F in triples)
    return STRUCTURE if fits and xs[0].sort == REAL else None


def _field(args: Sequence[Expr]) -> Sort | None:
    return STRUCTURE if args and args[0].sort == BOOL and all(r.sort.is_real for r in args[1::2]) else None


def _along(args: Sequence[Expr]) -> Sort | None:
    if len(args) != 3 or args[0].op != "course" or not args[2].sort.is_real:
        return None
    states: Sequence[Var] = getattr(args[0], "variables", ())[1:]
    return states[i].sort if (i := integer_value(args[1])) is not None and 0 <= i < len(states) else None


def _reaches(args: Sequence[Expr]) -> Sort | None:
    return BOOL if len(args) == 2 and args[0].op == "course" and args[1].sort.is_real else None


ROWS: tuple[Row, ...] = (
    Binder("integral", _integral, FINITE, "integral(expr, t in [a, b])"),
    Binder("moves", lambda xs, args, body: BOOL if _over_time(xs, args) and body.op == "changes" else None, TOTAL),
    Operation("changes", _changes, TOTAL),
    Binder("course", _course, TOTAL),
    Operation("field", _field, TOTAL),
    Operation("along", _along, TOTAL),
    Operation("reaches", _reaches, STRUCTURAL),
)
