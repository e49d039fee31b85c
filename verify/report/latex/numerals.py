"""The grid's long decimals, cut to the digits that a reader needs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Context, Decimal

from symbolic.language.grammar import read_one
from symbolic.language.sorts import FUNCTION
from symbolic.language.syntax import LanguageError, Node, Source
from symbolic.language.tree import Expr
from symbolic.language.unparse import name, unparse
from verify.report.latex.escape import escape
from verify.report.latex.formulas import Formulas

_DIGITS, _MOST_DIGITS = 6, 14


def decimal(text: str, digits: int = _DIGITS) -> str:
    """A value as the grid reports it: in the claim language, or in words."""
    if text not in ("undefined", "unknown"):
        with suppress(LanguageError):
            return Formulas().inline(_rounded(read_one(Source(text)), digits))
    return escape(text)


def two_sides(left: str, right: str) -> str:
    """To as many digits as tell them apart; or, where that takes too many, with their difference."""
    digits, difference = _DIGITS, ""
    with suppress(ArithmeticError):
        a, b = Decimal(left), Decimal(right)
        if gap := a - b:
            digits = max(_DIGITS, max(abs(a), abs(b)).adjusted() - gap.adjusted() + 2)
        if digits > _MOST_DIGITS:
            digits, difference = _DIGITS, f"; left minus right is {decimal(str(gap), 3)}"
    return f"the left side is {decimal(left, digits)} and the right side is {decimal(right, digits)}{difference}"


def rough_point(formulas: Formulas, values: Mapping[str, Expr]) -> str:
    """A point of the grid, whose exact coordinates may have hundreds of digits."""
    exact = {x: unparse(value, 60) for x, value in values.items() if not value.sort.sequence and value.sort != FUNCTION}
    rough = {x: _rounded(node, _DIGITS) for x, node in exact.items()}
    signs = {x: "==" if formulas.box(rough[x]) == formulas.box(exact[x]) else "≈" for x in exact}
    numbers = [formulas.inline(Node("chain", signs[x], (name(x), rough[x]))) for x in exact]
    functions = formulas.point({x: value for x, value in values.items() if value.sort == FUNCTION})
    return ", ".join(filter(None, (*numbers, functions)))


def _rounded(node: Node, digits: int) -> Node:
    if node.kind == "number" and len(exponent := node.label.partition("e")[2]) > _DIGITS:
        return Node("pow", "", (Node("number", "10"), _rounded(Node("number", exponent), 2)))
    is_fraction = node.label == "/" and all(part.kind == "number" for part in node.children)
    texts = [part.label for part in (node.children if is_fraction else (node,))]
    if (node.kind != "number" and not is_fraction) or sum(map(len, texts)) <= digits:
        return replace(node, children=tuple(_rounded(child, digits) for child in node.children))
    with suppress(ArithmeticError):
        context = Context(prec=digits)
        value = context.divide(Decimal(texts[0]), Decimal(texts[1] if is_fraction else 1)).normalize(context)
        return Node("number", f"{value:f}" if -4 < value.adjusted() < max(digits, _DIGITS) else f"{value:e}")
    return node
