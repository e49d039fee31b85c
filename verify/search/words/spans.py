"""Sparse Gaussian elimination over the coefficients of words."""

from collections.abc import Hashable, Mapping
from typing import Generic, TypeVar

from verify.kernel.words.algebra import Table
from verify.kernel.words.letters import add_to, mapped
from verify.kernel.words.scalars import UNIT, Scalar, parts

Label = TypeVar("Label", bound=Hashable)
Vector = dict[Hashable, Scalar]


def flat(a: Table) -> Vector:
    return {(at, word): c for at, p in a.blocks.items() for word, c in p.items()}


def complexity(c: Scalar) -> int:
    top, bottom = parts(c)
    return sum(1 + 2 * len(monomial) for monomial in (*top, *bottom))


class Span(Generic[Label]):
    """Of labelled vectors. A combination uses only those that were independent of the earlier ones."""

    def __init__(self) -> None:
        self._rows: dict[Hashable, tuple[Vector, dict[Label, Scalar]]] = {}

    def add(self, label: Label, vector: Mapping[Hashable, Scalar]) -> bool:
        """Is it independent of the earlier ones?"""
        rest, combination = self._reduced(vector)
        if rest:
            pivot = min(rest, key=lambda key: complexity(rest[key]))
            scale = UNIT / rest[pivot]
            self._rows[pivot] = mapped(rest, lambda c: c * scale), add_to({label: scale}, combination.items(), -scale)
        return bool(rest)

    def combination(self, vector: Mapping[Hashable, Scalar]) -> dict[Label, Scalar] | None:
        rest, combination = self._reduced(vector)
        return None if rest else combination

    def _reduced(self, vector: Mapping[Hashable, Scalar]) -> tuple[Vector, dict[Label, Scalar]]:
        rest: Vector = dict(vector)
        combination: dict[Label, Scalar] = {}
        for pivot, (row, origin) in self._rows.items():
            if c := rest.get(pivot):
                add_to(rest, row.items(), -c)
                add_to(combination, origin.items(), c)
        return rest, combination
