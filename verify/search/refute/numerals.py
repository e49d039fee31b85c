"""Numbers as a reader expects them: one that was rounded is written as a decimal."""

from decimal import Context

from flint import fmpq

from symbolic.language.syntax import Node
from symbolic.language.tree import Expr
from symbolic.language.unparse import unparse


def numeral(value: Expr) -> Node:
    """Of a number, or of each entry of a column."""
    if value.op == "column":
        return Node("group", "[]", tuple(map(numeral, value.args)))
    q = value.rational
    if q is None or q.q in (1, 2, 4, 8) or 10**15 % q.q:
        is_large = q is not None and q.q == 1 and abs(q) >= 10**7 and q.p % 10**4 == 0
        return _decimal(q, "e") if q is not None and is_large else unparse(value)
    return _decimal(q, "f" if abs(q) > fmpq(1, 10**4) else "e")


def _decimal(q: fmpq, style: str) -> Node:
    context = Context(prec=q.height_bits() + 16)
    return Node("number", format(context.divide(int(q.p), int(q.q)).normalize(context), style).replace("+", ""))
