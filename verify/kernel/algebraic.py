"""Real algebraic numbers, each held as its minimal polynomial and its rank among that polynomial's real roots.

A sum, product or root of such numbers is a root of a resultant. Of that resultant's real roots, the result is the only
one whose enclosure meets its own, once both are narrow enough.

Reference: Cohen, A Course in Computational Algebraic Number Theory, section 4.2.1.
Trusted: exact evaluation relies on this module.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import cast

from flint import acb, arb, ctx, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

_RING = fmpq_mpoly_ctx.get(("z", "y"), "lex")
_Z, _Y = _RING.gens()


@dataclass(frozen=True, slots=True)
class Algebraic:
    """The polynomial is monic and irreducible, so equal numbers are equal objects. Its constant term comes first."""

    coefficients: tuple[fmpq, ...]
    rank: int

    @staticmethod
    def of(x: fmpq | Algebraic) -> Algebraic:
        return x if isinstance(x, Algebraic) else Algebraic((-x, fmpq(1)), 0)

    @property
    def polynomial(self) -> fmpq_poly:
        return fmpq_poly(list(self.coefficients))

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def rational(self) -> fmpq | None:
        return -self.coefficients[0] if self.degree == 1 else None

    def enclosure(self, bits: int) -> arb:
        """A new ball each time."""
        return arb(_enclosures(self.coefficients, bits)[self.rank])

    def sign(self) -> int:
        bits = 64
        while not ((x := self.enclosure(bits)) > 0 or x < 0 or x.is_zero()):
            bits *= 2
        return (x > 0) - (x < 0)

    def __neg__(self) -> Algebraic:
        mirrored = tuple(-c if (self.degree - k) % 2 else c for k, c in enumerate(self.coefficients))
        return Algebraic(mirrored, len(_enclosures(self.coefficients, 64)) - 1 - self.rank)

    def __add__(self, other: Algebraic) -> Algebraic:
        return _select(_eliminate(other, self._at(_Z - _Y)), lambda bits: self.enclosure(bits) + other.enclosure(bits))

    def __sub__(self, other: Algebraic) -> Algebraic:
        return self + -other

    def __mul__(self, other: Algebraic) -> Algebraic:
        if 0 in (self.rational, other.rational):
            return Algebraic.of(fmpq(0))
        return _select(_eliminate(other, self._at(_Z, _Y)), lambda bits: self.enclosure(bits) * other.enclosure(bits))

    def __truediv__(self, other: Algebraic) -> Algebraic:
        if other.rational == 0:
            raise ZeroDivisionError
        return self * _select(fmpq_poly(list(other.coefficients[::-1])), lambda bits: 1 / other.enclosure(bits))

    def root(self, n: int) -> Algebraic:
        """The positive n-th root of a positive number."""
        if self.sign() <= 0:
            raise ValueError("the number is not positive")
        return _select(self.polynomial(fmpq_poly([0] * n + [1])), lambda bits: self.enclosure(bits).root(n))

    def _at(self, top: fmpq_mpoly, bottom: fmpq_mpoly | int = 1) -> fmpq_mpoly:
        return sum((c * top**k * bottom ** (self.degree - k) for k, c in enumerate(self.coefficients)), 0 * _Z)


def real_roots(p: fmpq_poly) -> list[Algebraic]:
    """The distinct real roots, from the smallest."""
    roots, bits = _roots(p), 64
    while True:
        roots.sort(key=lambda x: x.enclosure(bits).mid())
        if all(a.enclosure(bits) < b.enclosure(bits) for a, b in pairwise(roots)):
            return roots
        bits *= 2


def complex_roots(p: fmpq_poly) -> list[acb]:
    """Disjoint balls around the distinct roots. Just those of the real roots have an imaginary part of exactly 0."""
    return [z for z, _ in cast(list[tuple[acb, int]], p.complex_roots())]


def _roots(p: fmpq_poly) -> list[Algebraic]:
    monic = (tuple((f / f.leading_coefficient()).coeffs()) for f, _ in p.factor()[1])
    return [Algebraic(c, k) for c in monic for k in range(len(_enclosures(c, 64)))]


@lru_cache(maxsize=1 << 12)
def _enclosures(coefficients: tuple[fmpq, ...], bits: int) -> list[arb]:
    with ctx.workprec(bits):
        roots = complex_roots(fmpq_poly(list(coefficients)))
    return sorted((z.real for z in roots if z.imag.is_zero()), key=arb.mid)


def _eliminate(y: Algebraic, p: fmpq_mpoly) -> fmpq_poly:
    terms = y._at(_Y).resultant(p, "y").to_dict()
    return fmpq_poly([terms.get((k, 0), 0) for k in range(1 + max(k for k, _ in terms))])


def _select(p: fmpq_poly, enclosure: Callable[[int], arb]) -> Algebraic:
    """The real root of p that lies in every enclosure. A ball that is not finite overlaps them all."""
    roots, bits = _roots(p), 64
    while len(roots) > 1:
        with ctx.workprec(bits):
            ball = enclosure(bits)
        roots, bits = [x for x in roots if ball.overlaps(x.enclosure(bits))], 2 * bits
    return roots[0]
