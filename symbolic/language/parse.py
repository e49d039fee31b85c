"""From text to a checked expression, in one call."""

from collections.abc import Mapping
from types import MappingProxyType

from symbolic.language.checker import Checker
from symbolic.language.grammar import read_one
from symbolic.language.names import Scope, Value
from symbolic.language.syntax import Source
from symbolic.language.tree import Expr


def parse(text: str, scope: Mapping[str, Expr] = MappingProxyType({})) -> Expr:
    """The expression or statement in `text`, whose names are the keys of `scope`. Raises `LanguageError`.

    A key may be a free term, such as `x[0]`. The kernel's own operations (`finite`, `near`, …) are admitted.
    """
    checker = Checker((x.name for value in scope.values() for x in value.free), internal=True)
    return checker.formula(read_one(Source(text)), Scope({name: Value(value) for name, value in scope.items()}))
