"""Terms as polynomials in one unknown, whose coefficients are terms."""

from collections.abc import Sequence

from symbolic.language.build import product
from symbolic.language.tree import ZERO, Expr, Num
from verify.kernel.polynomials import Polynomial, Ring, coefficients_in
from verify.kernel.rules.spectra import Coefficients


def vanishes(term: Expr) -> bool:
    return bool(Ring([term]).quotient(term)[0].is_zero())


def tidy(ring: Ring, top: Polynomial, bottom: Polynomial) -> Expr:
    """The quotient in lowest terms, factored."""
    if top.is_zero():
        return ZERO
    common = top.gcd(bottom)
    (a, above), (b, below) = (top / common).factor(), (bottom / common).factor()
    numerator, denominator = (product(ring.expression(f) ** int(n) for f, n in side) for side in (above, below))
    return (-numerator if a / b == -1 else Num(a / b) * numerator) / denominator


def in_powers_of(term: Expr, x: Expr) -> Coefficients | None:
    """The coefficients, from the highest, if the term is a polynomial in the atom x."""
    ring = Ring([term, x])
    (top, bottom), position = ring.quotient(term), ring.position(x)
    if bottom.degrees()[position] > 0:
        return None
    return tuple(tidy(ring, c, bottom) for c in reversed(coefficients_in(top, position)))


def monic_factors(p: Sequence[Expr]) -> tuple[Coefficients, ...]:
    """The irreducible factors of a monic polynomial, each without its leading 1, and as often as it divides."""
    ring = Ring(p, spare=1)
    position = len(ring.atoms)
    top, bottom = ring.one * 0, ring.one
    for a, b in map(ring.quotient, p):
        common = bottom.gcd(b)
        top, bottom = top * ring.generators[position] * (b / common) + a * (bottom / common), bottom * (b / common)
    factors: list[Coefficients] = []
    for factor, multiplicity in top.factor()[1]:
        leading, *others = reversed(coefficients_in(factor, position))
        if others:
            factors += [tuple(tidy(ring, c, leading) for c in others)] * int(multiplicity)
    return tuple(factors)
