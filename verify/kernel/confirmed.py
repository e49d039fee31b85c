"""Every operation of the kernel that may multiply two polynomials inside FLINT.

FLINT 3.6 sometimes gives one coefficient of a Schönhage–Strassen product the wrong sign (flintlib/flint#2790). Its
products, powers, compositions, gcds, factorisations, resultants, complex roots and long products of balls can all reach
that routine. Here each is kept to sizes that cannot, or is confirmed by operations that never do: sums, derivatives,
division, evaluation and arithmetic modulo a word. The functions of matrices and of single balls need neither.

Two different polynomials of degree d agree at a random point of 60 bits with probability at most d/2⁶⁰, and a number
of b bits is divisible by a random prime of 60 bits with probability below b/2⁵⁹. Points and primes come from the
operating system, so whoever writes a certificate cannot aim at them.

Reference: Schwartz, Fast probabilistic algorithms for verification of polynomial identities, J. ACM 27 (1980).
Trusted: a test fails if any other module of the kernel uses these operations directly.
"""

from collections.abc import Iterable
from functools import cache, reduce
from secrets import randbits
from typing import cast

from flint import acb, acb_poly, arb, arb_series, fmpq, fmpq_mpoly, fmpz, fmpz_poly, nmod_poly

from verify.kernel.goal import require

RANDOM_BITS = 60
SHORT = 6
"""With a factor of at most this many coefficients, FLINT and Arb multiply term by term."""
SHORT_SERIES = 8
"""So does Arb, when it cuts the product at this many."""
_UNCONFIRMED = "a result of FLINT failed its confirmation"


def product(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    """FLINT goes over to dense polynomials only where many pairs of terms fall on each term of the product."""
    result, pairs = a * b, len(a) * len(b)
    if pairs < 8 * SHORT or pairs < (4 if a.context().nvars() == 1 else 32) * (len(result) - 1):
        return result
    point = _random_point(a)
    if result(*point) == a(*point) * b(*point):
        return result
    return sum((a.context().term(c, monomial) * b for monomial, c in a.terms()), 0 * a)


def cofactors(a: fmpq_mpoly, b: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    """Both over a common factor, which the exact divisions confirm. Nothing may rest on its being the greatest."""
    common = a.gcd(b)
    return a / common, b / common


def factors(p: fmpq_mpoly) -> list[tuple[fmpq_mpoly, int]]:
    """Powers whose product is a constant times p. Nothing may rest on their being irreducible."""
    constant, powers = p.factor()
    repeated = (factor for factor, n in powers for _ in range(n))
    require(reduce(product, repeated, p.context().constant(constant)) == p, _UNCONFIRMED)
    return [(factor, int(n)) for factor, n in powers]


def univariate_factors(p: fmpz_poly) -> list[fmpz_poly]:
    """Between them they have just the roots of p. Nothing may rest on their being irreducible."""
    return _bases(p, *p.factor())


def resultant(p: fmpq_mpoly, q: fmpq_mpoly, position: int) -> fmpq_mpoly:
    """Taking it commutes with fixing the other generators, and with reduction modulo a prime, if no degree drops."""
    result, point = p.resultant(q, position), _random_point(p)
    (a, a_scale), (b, b_scale) = (_modular(f, point, position) for f in (p, q))
    m, n = int(p.degrees()[position]), int(q.degrees()[position])
    require(a.degree() == m and b.degree() == n, _UNCONFIRMED)
    value = result(*point) * a_scale ** max(n, 0) * b_scale ** max(m, 0)
    require((int(a.resultant(b)) * value.q - value.p) % _random_prime() == 0, _UNCONFIRMED)
    return result


def composed(p: fmpz_poly, inner: fmpz_poly) -> fmpz_poly:
    result = p(inner)
    if len(p) > SHORT or len(result) > SHORT:
        x = fmpz(randbits(RANDOM_BITS))
        require(result(x) == p(inner(x)), _UNCONFIRMED)
    return result


def complex_roots(p: fmpz_poly) -> list[acb]:
    """Balls around all the roots. Just those of the real roots have an imaginary part of exactly 0."""
    roots: list[acb] = []
    for factor in _bases(p, *p.factor_squarefree()):
        # For a polynomial in a power of x, Arb would compute a root of unity from a product of polynomials.
        shift = int(factor.degree() > 2 and factor[factor.degree() - 1] == 0)
        found = cast(list[tuple[acb, int]], composed(factor, fmpz_poly([shift, 1])).complex_roots())
        require(len(found) == factor.degree(), _UNCONFIRMED)  # else FLINT has split the factor again
        roots += (z + shift if shift else z for z, _ in found)
    return roots


def ball_product(a: acb_poly, b: acb_poly) -> acb_poly:
    coefficients = a.coeffs()
    parts = ((acb_poly(coefficients[i : i + SHORT]) * b).left_shift(i) for i in range(0, len(coefficients), SHORT))
    return sum(parts, acb_poly([]))


def series_at(x: arb, terms: int) -> arb_series:
    """x + h. No function of it has more terms than it has."""
    require(terms <= SHORT_SERIES, "a series is too long")
    return arb_series([x, 1], prec=terms)


def _bases(p: fmpz_poly, content: fmpz, powers: Iterable[tuple[fmpz_poly, int]]) -> list[fmpz_poly]:
    x, value, bases = fmpz(randbits(RANDOM_BITS)), content, []
    for base, n in powers:
        value *= base(x) ** n
        bases.append(base)
    require(value == p(x), _UNCONFIRMED)
    return bases


def _random_point(p: fmpq_mpoly) -> list[fmpq]:
    return [fmpq(randbits(RANDOM_BITS)) for _ in range(p.context().nvars())]


def _modular(p: fmpq_mpoly, point: list[fmpq], position: int) -> tuple[nmod_poly, fmpz]:
    """With all generators but one fixed, and times the integer that clears its denominators, which is returned too."""
    terms = list(p.subs({i: x for i, x in enumerate(point) if i != position}).terms())
    scale = reduce(fmpz.lcm, (c.q for _, c in terms), fmpz(1))
    coefficients = [fmpz(0)] * (int(p.degrees()[position]) + 1)
    for monomial, c in terms:
        coefficients[monomial[position]] = (c * scale).p
    return nmod_poly(fmpz_poly(coefficients), _random_prime()), scale


@cache
def _random_prime() -> int:
    while not fmpz(candidate := randbits(RANDOM_BITS) | 1 << RANDOM_BITS).is_prime():
        pass
    return candidate
