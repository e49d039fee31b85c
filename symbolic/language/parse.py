"""From text to a checked expression, in one call."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from types import MappingProxyType

from symbolic.language.checker import Checker
from symbolic.language.grammar import read_one
from symbolic.language.names import Scope, Value
from symbolic.language.sorts import Sort
from symbolic.language.syntax import Source
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Var


def parse(text: str, scope: Mapping[str, Expr] = MappingProxyType({})) -> Expr:
    """The expression or statement in `text`, whose names are the keys of `scope`. Raises `LanguageError`.

    A key may be a free term, such as `x[0]`. The kernel's own operations (`finite`, `near`, …) are admitted.
    """
    checker = Checker((x.name for value in scope.values() for x in value.free), internal=True)
    return checker.formula(read_one(Source(text)), Scope({name: Value(value) for name, value in scope.items()}))


@cache
def _template(text: str, names: tuple[str, ...], sorts: tuple[Sort, ...]) -> tuple[tuple[Var, ...], Expr]:
    variables = tuple(map(Var, names, sorts))
    return variables, parse(text, dict(zip(names, variables, strict=True)))


def formula_at(text: str, names: Iterable[str], values: Sequence[Expr]) -> Expr:
    """A formula of a table's row, with these values for its names."""
    variables, formula = _template(text, tuple(names)[: len(values)], tuple(value.sort for value in values))
    return substitute(formula, dict(zip(variables, values, strict=False)))
