"""The points of a grid, cut to what a reader needs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Context, Decimal

from symbolic.language.explicit import is_object
from symbolic.language.sorts import INT
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.language.traversal import transform
from symbolic.language.tree import Expr, Num
from symbolic.language.unparse import name, unparse
from verify.numeric.results import GridReport, Reading
from verify.numeric.tally import OUTSIDE
from verify.search.terms.constants import approximate

DIGITS = 6
_SHORT = 4


def skipped_inside(grid: GridReport) -> dict[str, int]:
    """The points of the domain that the grid passed over, by reason."""
    return {reason: number for reason, number in grid.skipped.items() if reason != OUTSIDE}


def tightest_inequality(grid: GridReport) -> Reading | None:
    """An equation is as tight at one point as at another."""
    tightest = grid.tightest
    is_equation = tightest and all(side.relation.op == "eq" for side in tightest.sides)
    return tightest if tightest and tightest.point and not is_equation else None


def rough_equations(point: Mapping[str, Expr]) -> list[Node]:
    """For the numbers and matrices of a grid point, whose exact values may be long formulas with hundreds of digits."""

    def evaluated(term: Expr) -> Expr:
        value = approximate(term) if term.sort.is_real and not term.free and term.size > _SHORT else None
        return term if value is None else Num(value)

    equations = []
    for x, value in point.items():
        if not value.sort.sequence and not is_object(value):
            number = evaluated(value) if value.sort.is_real else transform(value, evaluated)
            rough = rounded(unparse(number, 60), DIGITS)
            is_exact = (number is value or value.sort == INT) and surface_text(rough) == surface_text(
                unparse(number, 60)
            )
            equations.append(Node("chain", "==" if is_exact else "≈", (name(x), rough)))
    return equations


def rounded(node: Node, digits: int) -> Node:
    if node.kind == "number" and len(exponent := node.label.partition("e")[2]) > DIGITS:
        return Node("pow", "", (Node("number", "10"), rounded(Node("number", exponent), 2)))
    is_fraction = node.label == "/" and all(part.kind == "number" for part in node.children)
    texts = [part.label for part in (node.children if is_fraction else (node,))]
    if (node.kind != "number" and not is_fraction) or sum(map(len, texts)) <= digits:
        return replace(node, children=tuple(rounded(child, digits) for child in node.children))
    with suppress(ArithmeticError):
        context = Context(prec=digits)
        value = context.divide(Decimal(texts[0]), Decimal(texts[1] if is_fraction else 1)).normalize(context)
        return Node("number", f"{value:f}" if -4 < value.adjusted() < max(digits, DIGITS) else f"{value:e}")
    return node
