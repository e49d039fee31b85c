"""The values of expressions, other than numbers and truths. What a number is, the number system decides."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any

from symbolic.language.truth import Undefined

Number = Any
Value = Any
"""A number, an `Infinity`, a `Matrix`, a `Truth`, a domain, or a sequence: a function from int to value."""

Matrix = tuple[tuple[Number, ...], ...]
"""By rows, and never empty. A vector is one column."""

Body = Callable[..., Value]
"""The body of a binder, as a function of its variables."""


class Infinity(Enum):
    MINUS = -1
    PLUS = 1


@dataclass(frozen=True, slots=True)
class Interval:
    """Each end is a number or an `Infinity`. The other domains are a tuple of members, and None for a whole sort."""

    brackets: str
    low: Value
    high: Value


Domain = Interval | tuple[Value, ...] | None


def finite(value: Value) -> Value:
    if isinstance(value, Infinity):
        raise Undefined("arithmetic on infinity")
    return value
