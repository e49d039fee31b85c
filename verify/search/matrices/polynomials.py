"""Terms as polynomials in one unknown, whose coefficients are terms."""

from collections.abc import Sequence

from symbolic.language.tree import ZERO, Expr
from verify.kernel.polynomials import Polynomial, Ring, coefficients_in
from verify.kernel.rules.spectra import Coefficients
from verify.search.terms.rational import coefficients, factored, ordered_ring


def lowest_terms(ring: Ring, top: Polynomial, bottom: Polynomial) -> Expr:
    """The quotient in lowest terms, factored."""
    common = top.gcd(bottom)
    return ZERO if top.is_zero() else factored(ring, top / common, bottom / common)


def monic_factors(p: Sequence[Expr]) -> tuple[Coefficients, ...]:
    """The irreducible factors of a monic polynomial, each without its leading 1, and as often as it divides."""
    ring = Ring([*ordered_ring(p).atoms, *p], spare=1)
    position = len(ring.atoms)
    top, bottom = ring.one * 0, ring.one
    for a, b in map(ring.quotient, p):
        common = bottom.gcd(b)
        top, bottom = top * ring.generators[position] * (b / common) + a * (bottom / common), bottom * (b / common)
    factors: list[Coefficients] = []
    for factor, multiplicity in top.factor()[1]:
        leading, *others = reversed(coefficients_in(factor, position))
        if others:
            factors += [tuple(lowest_terms(ring, c, leading) for c in others)] * int(multiplicity)
    return tuple(factors)


def in_powers_of(term: Expr, x: Expr) -> Coefficients:
    """From the highest, as the kernel's tests for roots take them."""
    return coefficients(term, x)[::-1]
