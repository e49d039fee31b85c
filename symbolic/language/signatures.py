"""Groups of operations that are often matched together, and integers that can be read off a term."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbolic.language.sorts import INT

if TYPE_CHECKING:
    from symbolic.language.tree import Expr

INTERVALS = ("[]", "[)", "(]", "()")
ORDERINGS = ("lt", "le", "gt", "ge")
RELATIONS = (*ORDERINGS, "eq", "ne")
ABOUT_BINDERS = ("finite", "rises", "falls")
MAY_BE_INFINITE = ("sup", "inf", "limit")


def integer_value(expr: Expr) -> int | None:
    """The value of a short sum or product of integer numerals, as in a size or an index."""
    if expr.rational is not None:
        return int(expr.rational.p) if expr.sort == INT else None
    if expr.op not in ("add", "sub", "mul", "neg") or expr.size > 64:
        return None
    a, b = integer_value(expr.args[0]), integer_value(expr.args[-1])
    if a is None or b is None:
        return None
    return {"add": a + b, "sub": a - b, "mul": a * b, "neg": -a}[expr.op]
