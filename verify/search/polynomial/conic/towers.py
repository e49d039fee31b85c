"""Arithmetic in a tower of square roots: polynomials of degree at most 1 in each root."""

from __future__ import annotations

from collections.abc import Mapping

from flint import fmpq

from verify.kernel.expansion import without_square
from verify.kernel.polynomials import Polynomial, Quotient, coefficients_in
from verify.search.polynomial.conic.chart import at_values


class Tower:
    """The roots are generators, innermost first; `approximations` gives a rational near each."""

    def __init__(self, radicands: Mapping[int, Quotient], approximations: Mapping[int, fmpq]) -> None:
        self.approximations = approximations
        self.squares: dict[int, Polynomial] = {}
        for position, radicand in radicands.items():
            self.squares[position] = self.number(radicand).polynomial

    def number(self, quotient: Quotient) -> Radical:
        top, bottom = quotient
        return Radical(self, top) if bottom.is_one() else Radical(self, top) / Radical(self, bottom)


class Radical:
    def __init__(self, tower: Tower, polynomial: Polynomial) -> None:
        for position, square in reversed(tower.squares.items()):
            if polynomial.degrees()[position] > 1:
                polynomial = without_square(polynomial, position, (square, square**0))
        self.tower, self.polynomial = tower, polynomial

    def __add__(self, other: Radical | fmpq | int) -> Radical:
        return Radical(self.tower, self.polynomial + _plain(other))

    def __mul__(self, other: Radical | fmpq | int) -> Radical:
        return Radical(self.tower, self.polynomial * _plain(other))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Radical) -> Radical:
        return self + other * -1

    def __truediv__(self, other: Radical | fmpq | int) -> Radical:
        return self * (1 / other if isinstance(other, Radical) else 1 / fmpq(other))

    def __rtruediv__(self, numerator: int) -> Radical:
        """1/(a + b·r) is (a − b·r)/(a² − b²·r²), and the last has no r."""
        for position in reversed(self.tower.squares):
            if self.polynomial.degrees()[position] > 0:
                conjugate = Radical(self.tower, 2 * coefficients_in(self.polynomial, position)[0] - self.polynomial)
                return conjugate * (numerator / (self * conjugate))
        if not self.polynomial.is_constant() or not self:
            raise ZeroDivisionError
        return Radical(self.tower, self.polynomial**0 * numerator / self.polynomial.leading_coefficient())

    @property
    def rational(self) -> fmpq:
        """The number itself if it has no root, and else an approximation."""
        return sum(at_values(self.polynomial, self.tower.approximations).coeffs(), fmpq())

    def __bool__(self) -> bool:
        return not self.polynomial.is_zero()

    def __float__(self) -> float:
        return float(self.rational)

    def __abs__(self) -> float:
        return abs(float(self))


def _plain(number: Radical | fmpq | int) -> Polynomial | fmpq | int:
    return number.polynomial if isinstance(number, Radical) else number
