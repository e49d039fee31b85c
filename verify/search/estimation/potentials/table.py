"""Terms as columns of coefficients: exactly, and in floats at some points.

A key names what a coefficient multiplies, by the positions of its atoms in the ring: two vectors for their inner
product, one for that vector, a function's value, any other number that depends on a vector, or none for a constant.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from flint import fmpq

from symbolic.language.tree import Expr
from verify.kernel.expansion import Expansion
from verify.kernel.polynomials import Polynomial, Quotient
from verify.search.estimation.potentials.points import Points
from verify.search.estimation.setting import is_scalar
from verify.search.polynomial.conic.solver import Array

Key = tuple[int, ...]


def by_atoms(ring: Expansion, polynomial: Polynomial, chosen: Callable[[Expr], bool]) -> dict[Key, Polynomial]:
    """The coefficient of each product of the chosen atoms."""
    positions = [i for i, n in enumerate(polynomial.degrees()) if n > 0 and chosen(ring.atoms[i])]
    groups: defaultdict[Key, dict[Key, fmpq]] = defaultdict(dict)
    for powers, c in polynomial.terms():
        rest = list(powers)
        for i in positions:
            rest[i] = 0
        groups[tuple(i for i in positions for _ in range(powers[i]))][tuple(rest)] = c
    return {key: ring.context.from_dict(group) for key, group in groups.items()}


def coefficients(ring: Expansion, polynomial: Polynomial) -> dict[Key, Polynomial]:
    return by_atoms(ring, polynomial, lambda atom: not is_scalar(atom))


class Table:
    """Each coefficient is an array, with its value at each of the points."""

    def __init__(self, ring: Expansion, points: Points) -> None:
        self.ring, self.points = ring, points
        self._atoms: dict[int, Array | None] = {}

    def _atom(self, position: int) -> Array | None:
        if position not in self._atoms:
            atom = self.ring.atoms[position]
            self._atoms[position] = self.points.of(atom) if is_scalar(atom) else None
        return self._atoms[position]

    def _polynomial(self, polynomial: Polynomial, *, absolute: bool = False) -> dict[Key, Array]:
        used = [(i, self._atom(i)) for i, n in enumerate(polynomial.degrees()) if n > 0]
        keyed = [i for i, column in used if column is None]
        powers = np.array([[int(monomial[i]) for i, _ in used] for monomial in polynomial.monoms()], dtype=int)
        terms = np.outer([float(c) for c in polynomial.coeffs()], np.ones(self.points.count))
        for n, (_, column) in enumerate(used):
            if column is not None:
                terms *= column ** powers[:, n, None]
        found: dict[Key, Array] = {}
        for monomial, term in zip(polynomial.monoms(), np.abs(terms) if absolute else terms, strict=True):
            key = tuple(i for i in keyed for _ in range(monomial[i]))
            found[key] = found[key] + term if key in found else term
        return found

    def number(self, polynomial: Polynomial) -> Array:
        """Of a polynomial in the parameters."""
        return self._polynomial(polynomial).get((), np.zeros(self.points.count))

    def size(self, polynomial: Polynomial) -> Array:
        """The sum of the sizes of its monomials, to which its rounding error is proportional."""
        return self._polynomial(polynomial, absolute=True).get((), np.zeros(self.points.count))

    def column(self, quotient: Quotient) -> dict[Key, Array]:
        """Not finite where the denominator holds a vector."""
        with np.errstate(all="ignore"):
            below = self._polynomial(quotient[1])
            divisor = below[()] if list(below) == [()] else np.nan
            return {key: c / divisor for key, c in self._polynomial(quotient[0]).items()}
