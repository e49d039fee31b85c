"""The unknowns of an identity  Σ multiplier·form + sum of squares = 0,  whose coefficients are polynomials in y >= 0.

A multiplier has non-negative coefficients. The sum of squares is Σ yᵉ·zᵀQz over e in {0, 1}ⁿ, where z lists the vectors
times the powers of y, so that one semidefinite program with constant data serves all values of the parameters.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import combinations_with_replacement, product
from math import prod
from operator import add, sub

from flint import fmpq

from symbolic.language.tree import Expr, Num
from verify.kernel.rules.vectors import Square
from verify.search.estimation.forms import Form, Forms, Powers
from verify.search.polynomial.conic.semidefinite import MAX_UNKNOWNS, Block, Cone, Linear, echelon

Multiplier = Mapping[Powers, int]
"""The unknown coefficient of each power of y."""


def powers_up_to(degrees: Iterable[int]) -> Iterator[Powers]:
    return product(*(range(d + 1) for d in degrees))


def highest(degrees: Iterable[Powers]) -> Powers:
    return tuple(map(max, zip(*degrees, strict=True)))


def multiplier(cone: Cone, degrees: Iterable[int], *, signed: bool = False) -> Multiplier:
    return {powers: cone.free() if signed else cone.nonnegative() for powers in powers_up_to(degrees)}


def solved(unknown: Multiplier, point: Sequence[fmpq]) -> dict[Powers, fmpq]:
    return {powers: point[j] for powers, j in unknown.items() if point[j]}


def is_too_large(basis: Sized, degrees: Iterable[int]) -> bool:
    """Would the squares alone have more unknowns than the solver is given?"""
    return len(basis) ** 2 * prod((d // 2 + 1) ** 2 + ((d + 1) // 2) ** 2 for d in degrees) > 2 * MAX_UNKNOWNS


class Identity:
    def __init__(self, cone: Cone, basis: Mapping[int, Expr], degrees: Powers) -> None:
        self.cone, self.basis, self.degrees = cone, basis, degrees
        self._equations: defaultdict[tuple[Hashable, Powers], Linear] = defaultdict(dict)
        self._squares: list[tuple[Powers, Powers, list[tuple[Powers, int]], Block]] = []

    def add(self, unknown: Multiplier, form: Form, factor: Mapping[Powers, int] | None = None) -> None:
        """The product of the multiplier, the form and a known polynomial."""
        shifts = [(j, powers, 1) for powers, j in unknown.items()]
        if factor:
            shifts = [(j, tuple(map(add, y, more)), n) for j, y, _ in shifts for more, n in factor.items()]
        for (key, powers), c in form.coefficients.items():
            if not isinstance(key, tuple) or (key[0] in self.basis and key[1] in self.basis):
                for j, y, n in shifts:
                    equation = self._equations[key, tuple(map(add, powers, y))]
                    equation[j] = equation.get(j, 0) + n * c

    def weigh(self, form: Form, *, signed: bool = False) -> Multiplier:
        """Add the form with a new multiplier, of the highest degree that fits."""
        unknown = multiplier(self.cone, map(sub, self.degrees, form.degrees), signed=signed)
        self.add(unknown, form)
        return unknown

    def modulo(self, relation: Mapping[Powers, fmpq]) -> None:
        """Allow any multiple of a polynomial that vanishes."""
        keys = {key for key, _ in self._equations}.union(combinations_with_replacement(self.basis, 2))
        for key in sorted(keys, key=repr):
            unknown = multiplier(self.cone, map(sub, self.degrees, highest(relation)), signed=True)
            for (y, j), (powers, c) in product(unknown.items(), relation.items()):
                self._equations[key, tuple(map(add, powers, y))][j] = c

    def close(self) -> None:
        """Add the sum of squares, and hand the equations to the cone."""
        for parity in powers_up_to(min(1, d) for d in self.degrees):
            halves = tuple((d - e) // 2 for d, e in zip(self.degrees, parity, strict=True))
            z = [(powers, i) for powers in powers_up_to(halves) for i in self.basis]
            block = self.cone.block(len(z))
            for column, (right, j) in enumerate(z):
                for row, (left, i) in enumerate(z[: column + 1]):
                    powers = tuple(map(sum, zip(parity, left, right, strict=True)))
                    self._equations[(min(i, j), max(i, j)), powers][block[row][column]] = fmpq(
                        1 if row == column else 2
                    )
            self._squares.append((parity, halves, z, block))
        self.cone.equations += ({j: c for j, c in row.items() if c} for row in self._equations.values())

    def vanish_on(self, runs: Iterable[tuple[Sequence[fmpq], Mapping[int, fmpq]]]) -> None:
        """Each run gives y and a number for each vector, at which every term of the identity is zero."""
        if runs := list(runs):
            for _, _, z, block in self._squares:
                rows = [[prod(map(pow, y, powers), start=vectors[i]) for powers, i in z] for y, vectors in runs]
                self.cone.kernels[block[0][0]] = echelon(rows)

    def squares(self, forms: Forms, point: Sequence[fmpq]) -> Iterator[Square]:
        for parity, halves, z, block in self._squares:
            if used := [i for i, row in enumerate(block) if point[row[i]]]:
                odd = tuple(d - 2 * half for d, half in zip(self.degrees, halves, strict=True))
                vectors = (forms.homogeneous({z[i][0]: fmpq(1)}, halves) * self.basis[z[i][1]] for i in used)
                Q = tuple(tuple(Num(point[block[i][j]]) for j in used) for i in used)
                yield forms.homogeneous({parity: fmpq(1)}, odd), tuple(vectors), Q
