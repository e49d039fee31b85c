"""The values of a variable at which something happens: an equation holds, a denominator vanishes, `abs` turns.

An expression g of degree at most 2 in x is fixed by g(−1), g(0) and g(1), which give its roots as expressions in the
other variables.
"""

from collections.abc import Iterator
from functools import lru_cache
from operator import add, mul, sub, truediv
from typing import Any

from flint import fmpq

from symbolic.language.build import call
from symbolic.language.matrices import transpose
from symbolic.language.signatures import RELATIONS
from symbolic.language.sorts import COMPLEX
from symbolic.language.traversal import substitute, subterms, transform
from symbolic.language.tree import ZERO, Expr, Num, Operand, Var

_ARITHMETIC: dict[str, Any] = {"add": add, "sub": sub, "mul": mul, "div": truediv, "pow": pow, "neg": lambda a: -a}
_ON_NUMERALS: dict[str, Any] = {"floor": fmpq.floor, "ceil": fmpq.ceil, "abs": abs}
_LINEAR = ("add", "sub", "neg", "column", "rows", "scalar", "transpose", "trace")
_VANISHING = ("abs", "sign", "sqrt", "log", "csqrt", "clog", "pow", "cpow")
_LARGEST = 400


def folded(expr: Expr) -> Expr:
    """With arithmetic on numerals done."""
    return transform(expr, _fold)


def _fold(node: Expr) -> Expr:
    if node.op in _ON_NUMERALS and (value := node.args[0].rational) is not None:
        return Num(_ON_NUMERALS[node.op](value))
    result: Expr = _ARITHMETIC[node.op](*node.args) if node.op in _ARITHMETIC and node.sort.is_number else node
    return result


def value_at(g: Expr, x: Var, value: Operand) -> Expr:
    return folded(substitute(g, {x: value}))


@lru_cache(maxsize=1 << 14)
def degree(g: Expr, x: Var) -> int:
    """A bound on the degree in x; 3 stands for anything higher, and for what is not a polynomial."""
    if x not in g.free or g is x:
        return int(g is x)
    if g.op in _LINEAR:
        return max(degree(arg, x) for arg in g.args)
    if g.op in ("mul", "matmul", "dot"):
        return min(3, sum(degree(arg, x) for arg in g.args))
    if g.op in ("div", "entry") and all(x not in arg.free for arg in g.args[1:]):
        return degree(g.args[0], x)
    if g.op == "pow" and g.args[1] in (Num(1), Num(2)):
        return min(3, degree(g.args[0], x) * (1 if g.args[1] is Num(1) else 2))
    return 3


def slope(g: Expr, x: Var) -> Expr:
    """Of a linear g. It is read off the tree, since g(1) − g(0) would not fold to a numeral."""
    if x not in g.free or g is x:
        return Num(int(g is x))
    if g.op in ("add", "sub", "neg"):
        result: Expr = _ARITHMETIC[g.op](*(slope(arg, x) for arg in g.args))
        return result
    if g.op in ("mul", "div") and g.args[0].sort.is_number:
        a, b = g.args
        return slope(a, x) / b if g.op == "div" else slope(a, x) * b if x in a.free else a * slope(b, x)
    return value_at(g, x, 1) - value_at(g, x, 0)


@lru_cache(maxsize=1 << 12)
def roots(g: Expr, x: Var) -> tuple[Expr, ...]:
    """One for a linear g. For a quadratic: its two roots, and then its vertex, which stands for a double root."""
    if degree(g, x) not in (1, 2) or (g.sort == COMPLEX) != (x.sort == COMPLEX):
        return ()
    c = value_at(g, x, 0)
    if degree(g, x) == 1:
        return (c if slope(g, x) is Num(-1) else -c / slope(g, x),)
    right, left = value_at(g, x, 1), value_at(g, x, -1)
    a, b = (right + left) / 2 - c, (right - left) / 2
    if a is ZERO:
        return (-c / b,)
    vertex = -b / (2 * a)
    half = call("csqrt" if x.sort == COMPLEX else "sqrt", vertex * vertex - c / a)
    return vertex + half, vertex - half, vertex


def gap(relation: Expr) -> Expr | None:
    """The right side less the left, if they are numbers."""
    if relation.op in RELATIONS and all(side.sort.is_number for side in relation.args):
        return relation.args[1] - relation.args[0]
    return None


def critical(*statements: Expr) -> list[Expr]:
    """Small expressions at whose zeros the statements may change."""
    found = (factor for node in subterms(*statements) for g in _critical(node) for factor in _factors(g))
    return [g for g in dict.fromkeys(found) if g.free and g.size <= _LARGEST and g.sort.is_number]


def _critical(node: Expr) -> Iterator[Expr]:
    if (difference := gap(node)) is not None:
        yield difference
    elif node.op in _VANISHING or node.op == "div":
        yield node.args[node.op == "div"]
    elif node.op in ("min", "max") and len(node.args) == 2:
        yield node.args[0] - node.args[1]
    elif node.op == "rows" and node.sort.shape == (2, 2) and all(row.op == "column" for row in node.args):
        (a, c), (b, d) = transpose(tuple(row.args for row in node.args))
        yield from (a * d - b * c, (a - d) ** 2 + 4 * b * c)


def _factors(g: Expr) -> Iterator[Expr]:
    if g.op in ("mul", "neg", "div", "pow", "abs", "sqrt"):
        for arg in g.args if g.op == "mul" else g.args[:1]:
            yield from _factors(arg)
    else:
        yield g
