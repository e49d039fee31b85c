"""Rational functions of the parameters and of their square roots, and linear equations over them.

A number is kept with no root below the bar and no square of a root above it. That form is unique as long as the roots
are independent, so a coefficient that vanishes is seen to. Nothing here asks whether a divisor may be zero.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import TypeVar

from verify.kernel.expansion import Expansion, without_square
from verify.kernel.goal import require
from verify.kernel.polynomials import Polynomial, Quotient, coefficients_in, lowest, times

MAX_TERMS = 3000
Unknown = TypeVar("Unknown", bound=Hashable)


class Field:
    """Over the atoms that the ring has met so far."""

    def __init__(self, ring: Expansion) -> None:
        self._radicands: dict[int, Quotient] = {}
        for position, atom in enumerate(list(ring.atoms)):  # an inner root comes before one that holds it
            if atom.op == "sqrt":
                radicand = self.number(*ring.quotient(atom.args[0]))
                self._radicands[position] = radicand.top, radicand.bottom
        self.zero, self.one = self.number(0 * ring.one, ring.one), self.number(ring.one, ring.one)

    def number(self, top: Polynomial, bottom: Polynomial) -> Number:
        for position in reversed(self._radicands):
            if bottom.degrees()[position] > 0:
                bottom, top = self._without_squares(bottom, top)
                if bottom.degrees()[position] > 0:
                    conjugate = 2 * coefficients_in(bottom, position)[0] - bottom
                    bottom, top = self._without_squares(times(bottom, conjugate), times(top, conjugate))
        require(not bottom.is_zero(), "a divisor is identically zero")
        top, bottom = lowest(*self._without_squares(top, bottom))
        require(len(top) + len(bottom) <= MAX_TERMS, "a weight is too long")
        return Number(self, top, bottom)

    def _without_squares(self, polynomial: Polynomial, other: Polynomial) -> Quotient:
        """Both are multiplied by the denominators that this clears."""
        for position, radicand in reversed(self._radicands.items()):
            if (degree := int(polynomial.degrees()[position])) > 1:
                polynomial, other = without_square(polynomial, position, radicand), other * radicand[1] ** (degree // 2)
        return polynomial, other


@dataclass(frozen=True, slots=True, eq=False)
class Number:
    field: Field
    top: Polynomial
    bottom: Polynomial

    def __add__(self, other: Number) -> Number:
        if self.bottom == other.bottom:
            return self.field.number(self.top + other.top, self.bottom)
        top = times(self.top, other.bottom) + times(other.top, self.bottom)
        return self.field.number(top, times(self.bottom, other.bottom))

    def __neg__(self) -> Number:
        return Number(self.field, -self.top, self.bottom)

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __mul__(self, other: Number) -> Number:
        return self.field.number(times(self.top, other.top), times(self.bottom, other.bottom))

    def __truediv__(self, other: Number) -> Number:
        return self.field.number(times(self.top, other.bottom), times(self.bottom, other.top))

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __len__(self) -> int:
        return len(self.top) + len(self.bottom)


def eliminate(
    equations: Iterable[dict[Unknown, Number]], unknowns: Collection[Unknown]
) -> tuple[dict[Unknown, dict[Unknown, Number]], list[dict[Unknown, Number]]]:
    """As many of the unknowns as possible in terms of all the others; and the equations that then hold none of them."""
    rows = [row for equation in equations if (row := {j: c for j, c in equation.items() if c})]
    solved: dict[Unknown, dict[Unknown, Number]] = {}
    while pivots := [(len(row) * len(c), n, j) for n, row in enumerate(rows) for j, c in row.items() if j in unknowns]:
        _, n, pivot = min(pivots, key=lambda choice: choice[0])
        row = rows.pop(n)
        size = -row.pop(pivot)
        value = {j: c / size for j, c in row.items()}
        for other in (*rows, *solved.values()):
            if factor := other.pop(pivot, None):
                for j, c in value.items():
                    other[j] = other[j] + factor * c if j in other else factor * c
                    if not other[j]:
                        del other[j]
        rows, solved[pivot] = [other for other in rows if other], value
    return solved, rows
