"""Sorts: what kind of value an expression has."""

from dataclasses import dataclass, replace
from typing import Literal

Kind = Literal[
    "statement", "integer", "real", "complex", "infinity", "vector", "function", "operator", "set", "map", "outcome",
    "domain", "structure",
]  # fmt: skip
Shape = tuple[int | None, int | None]
"""Rows and columns; None where the size depends on a variable."""

_NUMBER_KINDS = ("integer", "real", "complex")


class SortError(Exception):
    """An operation was given operands that it cannot take. The message is written for the user."""


@dataclass(frozen=True, slots=True)
class Sort:
    """A matrix or column is a number kind with a `shape`; the kind "vector" is a point of unspecified dimension.

    `sequence` counts indices: 2 for a sequence of sequences. A "map" has the sorts of its arguments, and last that of
    its values, as its `signature`. A "set" holds vectors.
    """

    kind: Kind
    shape: Shape | None = None
    sequence: int = 0
    signature: tuple["Sort", ...] = ()

    @property
    def is_number(self) -> bool:
        return self.kind in _NUMBER_KINDS and self.shape is None and not self.sequence

    @property
    def is_real(self) -> bool:
        """A real number, which may be an integer."""
        return self.is_number and self.kind != "complex"

    @property
    def is_matrix(self) -> bool:
        return self.shape is not None and not self.sequence

    @property
    def element(self) -> "Sort":
        return replace(self, sequence=max(0, self.sequence - 1))

    @property
    def sequences(self) -> "Sort":
        return replace(self, sequence=self.sequence + 1)

    def within(self, other: "Sort") -> bool:
        """Is every value of this sort a value of `other`?"""
        if self.sequence != other.sequence or (self.shape is None) != (other.shape is None):
            return False
        if self.shape and other.shape and any(b not in (None, a) for a, b in zip(self.shape, other.shape, strict=True)):
            return False
        if self.kind in _NUMBER_KINDS and other.kind in _NUMBER_KINDS:
            return _NUMBER_KINDS.index(self.kind) <= _NUMBER_KINDS.index(other.kind)
        return self.kind == other.kind and self.signature == other.signature

    def __str__(self) -> str:
        if self.sequence:
            return "a sequence"
        if self.shape:
            return "a {}×{} matrix".format(*("n" if size is None else size for size in self.shape))
        return {
            "infinity": "infinity",
            "integer": "an integer",
            "operator": "an operator",
            "outcome": "an outcome",
            "real": "a real number",
            "complex": "a complex number",
        }.get(self.kind, f"a {self.kind}")


BOOL, INT, REAL, COMPLEX = Sort("statement"), Sort("integer"), Sort("real"), Sort("complex")
VECTOR, FUNCTION, DOMAIN, STRUCTURE = Sort("vector"), Sort("function"), Sort("domain"), Sort("structure")
OPERATOR, SET = Sort("operator"), Sort("set")
INFINITY = Sort("infinity")
"""`oo` and `-oo`. They are not numbers, so no variable can ever stand for one."""


def widest(*sorts: Sort) -> Sort:
    """The least number sort that holds the given numbers, or the entries of the given matrices."""
    return (INT, REAL, COMPLEX)[max(_NUMBER_KINDS.index(sort.kind) for sort in sorts)]


def map_sort(*signature: Sort) -> Sort:
    return Sort("map", signature=signature)
