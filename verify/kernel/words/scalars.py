"""The coefficients of words: rational functions in atoms that are numbered as they are met.

There may be thousands of atoms, of which one function has few, so monomials are sparse. A constant is a plain `fmpq`.
The value of a denominator is never zero: whoever divides has to see to that.

Trusted: the algebra of matrices rests on this module.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from flint import fmpq, fmpq_mpoly_ctx

from verify.kernel.confirmed import cofactors
from verify.kernel.goal import require

Monomial = tuple[int, ...]
"""Its atoms in rising order, each as often as its exponent says."""
Terms = dict[Monomial, fmpq]
NIL, UNIT = fmpq(0), fmpq(1)
MOST_PRODUCT_TERMS = 200_000
_ONE: Terms = {(): UNIT}


class Fraction:
    """In lowest terms, and not constant. Build one with `scalar`."""

    def __init__(self, top: Terms, bottom: Terms) -> None:
        self.top, self.bottom = top, bottom

    @cached_property
    def atoms(self) -> tuple[int, ...]:
        return tuple(sorted({atom for monomial in (*self.top, *self.bottom) for atom in monomial}))

    @cached_property
    def _hash(self) -> int:
        return hash((frozenset(self.top), frozenset(self.bottom), int(self.top[max(self.top)].p)))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Fraction) and self.top == other.top and self.bottom == other.bottom

    def __neg__(self) -> Scalar:
        return self * -UNIT

    def __add__(self, other: Scalar) -> Scalar:
        top, bottom = parts(other)
        if bottom == self.bottom:
            return scalar(_sum((*self.top.items(), *top.items())), bottom)
        crossed = (*_product(self.top, bottom).items(), *_product(top, self.bottom).items())
        return scalar(_sum(crossed), _product(self.bottom, bottom))

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __mul__(self, other: Scalar) -> Scalar:
        if isinstance(other, Fraction):
            return scalar(_product(self.top, other.top), _product(self.bottom, other.bottom))
        return Fraction({m: c * other for m, c in self.top.items()}, self.bottom) if other else NIL

    def __truediv__(self, other: Scalar) -> Scalar:
        return self * (UNIT / other)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return scalar(self.bottom, self.top) * other

    __radd__, __rmul__ = __add__, __mul__


Scalar = fmpq | Fraction


def scalar(top: Terms, bottom: Terms = _ONE) -> Scalar:
    if not top:
        return NIL
    if bottom != _ONE:
        top, bottom = without_common_factor(top, bottom)
        leading = bottom[max(bottom)]
        top, bottom = ({m: c / leading for m, c in p.items()} for p in (top, bottom))
    return top[()] if bottom == _ONE and top.keys() == {()} else Fraction(top, bottom)


def parts(c: Scalar) -> tuple[Terms, Terms]:
    """The numerator and the denominator."""
    return (c.top, c.bottom) if isinstance(c, Fraction) else ({(): c} if c else {}, _ONE)


def generator(atom: int) -> Fraction:
    return Fraction({(atom,): UNIT}, _ONE)


def atoms_in(c: Scalar) -> tuple[int, ...]:
    return c.atoms if isinstance(c, Fraction) else ()


def multiplied(factors: Iterable[Scalar]) -> Scalar:
    result: Scalar = UNIT
    for factor in factors:
        result = result * factor
    return result


def with_values(c: Scalar, value: Callable[[Monomial], Scalar]) -> Scalar:
    """With an equal number in place of each monomial."""
    top, bottom = (sum((value(monomial) * a for monomial, a in p.items()), NIL) for p in parts(c))
    require(bottom, "a divisor is identically zero")
    return top / bottom


def without_common_factor(p: Terms, q: Terms) -> tuple[Terms, Terms]:
    atoms = sorted({atom for monomial in (*p, *q) for atom in monomial})
    if p.keys() == {()} or q.keys() == {()}:
        return p, q
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    a, b = (ring.from_dict({tuple(map(m.count, atoms)): c for m, c in r.items()}) for r in (p, q))
    if (reduced := cofactors(a, b))[1].degrees() == b.degrees():
        return p, q
    top, bottom = (
        {tuple(x for x, n in zip(atoms, powers, strict=True) for _ in range(n)): c for powers, c in r.terms()}
        for r in reduced
    )
    return top, bottom


def _sum(terms: Iterable[tuple[Monomial, fmpq]]) -> Terms:
    total: Terms = {}
    for monomial, c in terms:
        total[monomial] = total[monomial] + c if monomial in total else c
    return {monomial: c for monomial, c in total.items() if c}


def _product(p: Terms, q: Terms) -> Terms:
    if p == _ONE or q == _ONE:
        return q if p == _ONE else p
    require(len(p) * len(q) <= MOST_PRODUCT_TERMS, "a polynomial is too large")
    return _sum((tuple(sorted(m + n)), c * d) for m, c in p.items() for n, d in q.items())
