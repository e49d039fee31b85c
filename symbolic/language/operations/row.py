"""What a row of the table says, and short ways to say which sorts an operation takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT, REAL, Shape, Sort, widest

if TYPE_CHECKING:
    from symbolic.language.tree import Expr, Var

SortRule = Callable[[Sequence["Expr"]], Sort | None]
"""From the operands to the sort of the result; None if it cannot take them."""
BinderRule = Callable[[Sequence["Var"], Sequence["Expr"], "Expr"], Sort | None]
"""Likewise, from the variables, the operands and the body."""

TOTAL = "true"
STRUCTURAL = "structural"
"""For a domain that depends on the form of the operands. `verify.kernel.meaning` spells it out, or raises."""

OPERANDS = "abcd"
"""The names of the operands in a row's formulas."""


@dataclass(frozen=True, slots=True)
class Operation:
    """Formulas are in the claim language.

    domain      where it has a value, given that its operands have
    arity       the least and the most arguments, if users call it by its name
    slope       the derivative, for a real function of one operand. It is valid on the open set `smooth`, and the
                function is continuous on `continuous`; each is the `domain` unless it is given
    admits      for a domain: may a variable of this sort range over it, with these operands?
    latex       its sign, if that is not its name
    is_reserved its name cannot be a free sequence's, and a claim that uses only such rows is read as format 1 began
    """

    name: str
    sort: SortRule
    domain: str
    arity: tuple[int, int | None] | None = None
    slope: str = ""
    smooth: str = ""
    continuous: str = ""
    admits: Callable[[Sort, Sequence[Expr]], bool] | None = None
    latex: str = ""
    is_reserved: bool = False


@dataclass(frozen=True, slots=True)
class Binder:
    """`domain` is TOTAL, STRUCTURAL or FINITE; the body must have a value throughout. `form` is how it is typed."""

    name: str
    sort: BinderRule
    domain: str
    form: str = ""
    admits: Callable[[Sort, Sequence[Expr]], bool] | None = None
    is_reserved: bool = False


FINITE = "finite(a)"
"""For a binder that may fail to have a finite value."""


@dataclass(frozen=True, slots=True)
class Abbreviation:
    """A function that the reader writes out, so that every engine serves it at once."""

    name: str
    parameters: tuple[str, ...]
    meaning: str


Row = Operation | Binder | Abbreviation


def takes(*wanted: Sort, gives: Sort) -> SortRule:
    def rule(args: Sequence[Expr]) -> Sort | None:
        fits = len(args) == len(wanted) and all(arg.sort.within(sort) for arg, sort in zip(args, wanted, strict=True))
        return gives if fits else None

    return rule


def either(*rules: SortRule) -> SortRule:
    def rule(args: Sequence[Expr]) -> Sort | None:
        for each in rules:
            if sort := each(args):
                return sort
        return None

    return rule


def on_numbers(count: int | None, result: Callable[..., Sort | None]) -> SortRule:
    """`result` is given the sorts of `count` numbers; with None, of one or more."""

    def rule(args: Sequence[Expr]) -> Sort | None:
        sorts = [arg.sort for arg in args]
        fits = sorts and count in (None, len(sorts)) and all(sort.is_number for sort in sorts)
        return result(*sorts) if fits else None

    return rule


def matrix_sort(shape: Shape, *entries: Sort) -> Sort:
    return Sort(widest(REAL, *entries).kind, shape)


def agree(a: int | None, b: int | None) -> bool:
    return a is None or b is None or a == b


def is_extended_real(expr: Expr) -> bool:
    return expr.sort.is_real or expr.op in ("oo", "-oo")


def is_integer_numeral(expr: Expr) -> bool:
    return expr.rational is not None and expr.sort == INT


def fixed_size(expr: Expr) -> int | None:
    size = integer_value(expr)
    return size if size is not None and size >= 1 else None
