"""Arithmetic on numerals alone, with a cap on the size of a power."""

from functools import lru_cache
from operator import add, eq, le, lt, mul, ne, sub

from flint import fmpq

from symbolic.language.tree import App, Expr

MAX_POWER_BITS = 1 << 18
COMPARE = {"lt": lt, "le": le, "eq": eq, "ne": ne}
_ARITHMETIC = {"add": add, "sub": sub, "mul": mul}
_FOLDED = frozenset(("number", "add", "sub", "mul", "div", "neg", "pow"))


@lru_cache(maxsize=1 << 14)
def rational_value(expr: Expr) -> fmpq | None:
    """The value of an expression in numerals and + - * / ^, or None if that is not an ordinary rational number."""
    if not expr.args or not expr.ops <= _FOLDED:
        return expr.rational
    a, b = rational_value(expr.args[0]), rational_value(expr.args[-1])
    if a is None or b is None:
        return None
    if expr.op == "neg":
        return -a
    if expr.op == "div":
        return a / b if b != 0 else None
    if expr.op == "pow":
        small = b.q == 1 and abs(b) * a.height_bits() <= MAX_POWER_BITS
        return a ** int(b.p) if small and (a != 0 or b >= 0) else None
    return fmpq(_ARITHMETIC[expr.op](a, b))


def truth(statement: Expr) -> bool | None:
    """Whether a comparison of numerals holds; None for any other statement."""
    match statement:
        case App("true" | "false" as op):
            return op == "true"
        case App("is_integer", (a,)) if (value := rational_value(a)) is not None:
            return bool(value.q == 1)
        case App(op, (a, b)) if op in COMPARE:
            left, right = rational_value(a), rational_value(b)
            return None if left is None or right is None else bool(COMPARE[op](left, right))
    return None
