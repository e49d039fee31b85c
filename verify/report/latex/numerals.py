"""The grid's long decimals, cut to the digits that a reader needs."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal

from symbolic.language.explicit import is_object
from symbolic.language.grammar import read_one
from symbolic.language.syntax import LanguageError, Source
from symbolic.language.tree import Expr
from verify.report.grid_points import DIGITS, rough_equations, rounded
from verify.report.latex.escape import escape
from verify.report.latex.formulas import Formulas

_MOST_DIGITS = 14


def decimal(text: str, digits: int = DIGITS) -> str:
    """A value as the grid reports it: in the claim language, or in words."""
    if text not in ("undefined", "unknown"):
        with suppress(LanguageError):
            return Formulas().inline(rounded(read_one(Source(text)), digits))
    return escape(text)


def two_sides(left: str, right: str) -> str:
    """To as many digits as tell them apart; or, where that takes too many, with their difference."""
    digits, difference = DIGITS, ""
    with suppress(ArithmeticError):
        a, b = Decimal(left), Decimal(right)
        if gap := a - b:
            digits = max(DIGITS, max(abs(a), abs(b)).adjusted() - gap.adjusted() + 2)
        if digits > _MOST_DIGITS:
            digits, difference = DIGITS, f"; left minus right is {decimal(str(gap), 3)}"
    return f"the left side is {decimal(left, digits)} and the right side is {decimal(right, digits)}{difference}"


def rough_point(formulas: Formulas, values: Mapping[str, Expr]) -> str:
    functions = formulas.point({x: value for x, value in values.items() if is_object(value)})
    return ", ".join(filter(None, (*map(formulas.inline, rough_equations(values)), functions)))
