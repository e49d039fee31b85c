"""Real algebraic numbers, exactly: an irreducible polynomial, and an interval that holds just one of its roots.

Roots are isolated by Descartes' rule of signs, with bisection. The value of a polynomial at an algebraic point is a
root of an iterated resultant, and is told from the other roots by a ball. That a polynomial is irreducible is FLINT's
word, which cannot be confirmed. If it were not, a step here would be refused or never end; none would answer wrongly.

Reference: Basu, Pollack and Roy, Algorithms in Real Algebraic Geometry, sections 4.2 and 10.2.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache, total_ordering
from itertools import count, pairwise
from math import prod

from flint import arb, ctx, fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly, fmpz_poly

from verify.kernel.confirmed import composed, product, resultant, univariate_factors
from verify.kernel.goal import require
from verify.kernel.polynomials import power


@total_ordering
class Algebraic:
    """`low` and `high` only ever move closer to the number; they are equal exactly when it is rational."""

    def __init__(self, polynomial: fmpz_poly, low: fmpq, high: fmpq) -> None:
        self.polynomial, self.low, self.high = polynomial, low, high

    @staticmethod
    def of(value: Algebraic | fmpq | int) -> Algebraic:
        if isinstance(value, Algebraic):
            return value
        value = fmpq(value)
        return Algebraic(fmpz_poly([-value.p, value.q]), value, value)

    @property
    def degree(self) -> int:
        return int(self.polynomial.degree())

    @property
    def rational(self) -> fmpq | None:
        return self.low if self.degree == 1 else None

    def narrow(self) -> None:
        """Try a short interval about the secant's root, which doubles the correct digits; then halve what is left."""
        if self.degree == 1:
            return
        width, at_low = self.high - self.low, self.polynomial(self.low)
        parts = 1 << max(2, int(width.q.bit_length() - width.p.bit_length()) // 2)
        guess = (parts * at_low / (at_low - self.polynomial(self.high))).floor()
        for cut in (self.low + width * guess / parts, self.low + width * (guess + 1) / parts, self.low + width / 2):
            if self.low < cut < self.high:
                if (self.polynomial(cut) > 0) == (at_low > 0):
                    self.low = cut
                else:
                    self.high = cut

    def enclosure(self, bits: int) -> arb:
        while (self.high - self.low) * 2**bits > min(abs(self.low), abs(self.high)):
            self.narrow()
        with ctx.workprec(bits + 8):
            return arb(self.low).union(arb(self.high))

    def sign(self) -> int:
        while self.low <= 0 <= self.high and self.degree > 1:
            self.narrow()
        return (self.low > 0) - (self.low < 0)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Algebraic):
            return False
        if self.polynomial != other.polynomial:
            self._separate(other)
        low, high = max(self.low, other.low), min(self.high, other.high)
        return bool(low <= high and self.polynomial(low) * self.polynomial(high) <= 0)

    def __hash__(self) -> int:
        return self.degree

    def __lt__(self, other: Algebraic) -> bool:
        """Afterwards the intervals of two different numbers are disjoint."""
        if self == other:
            return False
        self._separate(other)
        return bool(self.high < other.low)

    def _separate(self, other: Algebraic) -> None:
        while self.low <= other.high and other.low <= self.high:
            max(self, other, key=lambda x: x.high - x.low).narrow()

    def leave_integers(self) -> None:
        """Narrow the interval of an irrational number until it holds no integer."""
        while self.low.ceil() <= self.high:
            self.narrow()

    def __neg__(self) -> Algebraic:
        return Algebraic(_primitive(composed(self.polynomial, fmpz_poly([0, -1]))), -self.high, -self.low)

    def __add__(self, other: Algebraic) -> Algebraic:
        return value_at(_X + _Y, (self, other))

    def __sub__(self, other: Algebraic) -> Algebraic:
        return value_at(_X - _Y, (self, other))

    def __mul__(self, other: Algebraic) -> Algebraic:
        return value_at(product(_X, _Y), (self, other))

    def __truediv__(self, other: Algebraic) -> Algebraic:
        require(other.sign(), "division by zero")
        reciprocal = Algebraic(_primitive(fmpz_poly(other.polynomial.coeffs()[::-1])), 1 / other.high, 1 / other.low)
        return self * reciprocal

    def __pow__(self, n: int) -> Algebraic:
        return value_at(power(_X, n), (self,)) if n >= 0 else Algebraic.of(1) / self**-n

    def root(self, n: int) -> Algebraic:
        """The positive n-th root of a positive number. Taking it keeps the order of the positive roots."""
        require(self.sign() > 0, "the number is not positive")
        above = sum(self < other for other in real_roots(fmpq_poly(self.polynomial)))
        return real_roots(fmpq_poly(composed(self.polynomial, fmpz_poly([0] * n + [1]))))[-1 - above]


_X, _Y = fmpq_mpoly_ctx.get(("x", 2), "lex").gens()


def real_roots(polynomial: fmpq_poly) -> list[Algebraic]:
    """The distinct real roots, in increasing order."""
    require(polynomial.degree() >= 0, "every number is a root of the zero polynomial")
    factors = {tuple(map(int, _primitive(factor).coeffs())) for factor in univariate_factors(polynomial.numer())}
    return sorted(root for factor in factors for root in _roots(factor))


def _primitive(p: fmpz_poly) -> fmpz_poly:
    return p if p.leading_coefficient() > 0 else -p


@lru_cache(maxsize=1 << 12)
def _roots(coefficients: tuple[int, ...]) -> tuple[Algebraic, ...]:
    """Of an irreducible polynomial, which from degree 2 on has no root at a rational cut."""
    p = fmpz_poly(list(coefficients))
    if p.degree() == 1:
        return (Algebraic.of(fmpq(-coefficients[0], coefficients[1])),)
    # Fujiwara's bound: no root exceeds twice the largest |c[n-i]/c[n]|^(1/i).
    top = coefficients[-1].bit_length()
    bits = max(0, *((c.bit_length() - top + i) // i for i, c in enumerate(coefficients[-2::-1], 1))) + 1
    return tuple(
        Algebraic(p, *sorted((side * low, side * high)))
        for side in (-(1 << bits), 1 << bits)
        for low, high in _unit_roots(composed(p, fmpz_poly([0, side])))
    )


def _unit_roots(p: fmpz_poly) -> Iterator[tuple[fmpq, fmpq]]:
    """The roots in (0, 1) number as many as the sign changes of (1 + x)^n·p(1/(1 + x)), or an even number fewer."""
    shift, double, stack = fmpz_poly([1, 1]), fmpz_poly([0, 2]), [(p, fmpq(0), fmpq(1))]
    while stack:
        p, low, high = stack.pop()
        require(p[0] != 0, "a factor has a rational root")
        reverse = fmpz_poly(p.coeffs()[::-1])
        changes = sum(a != b for a, b in pairwise([c > 0 for c in composed(reverse, shift).coeffs() if c]))
        if changes == 1:
            yield low, high
        elif changes:
            left, middle = fmpz_poly(composed(reverse, double).coeffs()[::-1]), (low + high) / 2
            stack += [(left, low, middle), (composed(left, shift), middle, high)]


def enclosure_at(polynomial: fmpq_mpoly, point: Sequence[Algebraic], bits: int) -> arb:
    """The point gives the first generators, and no other occurs."""
    with ctx.workprec(bits):
        powers = []
        for x, degree in zip(point, polynomial.degrees(), strict=False):
            powers.append([arb(1)])
            for _ in range(degree):
                powers[-1].append(powers[-1][-1] * x.enclosure(bits))
        terms = polynomial.terms()
        return sum((prod((row[n] for row, n in zip(powers, m, strict=False)), start=arb(c)) for m, c in terms), arb(0))


def eliminated(polynomial: fmpq_mpoly, point: Sequence[Algebraic]) -> fmpq_poly:
    """A polynomial in the one generator after the point's, that vanishes wherever this one does at the point.

    The given one must not vanish identically there; then neither does the result.
    """
    context = polynomial.context()
    for i, (x, generator) in enumerate(zip(point, context.gens(), strict=False)):
        if polynomial.degrees()[i] > 0:
            minimal = sum((c * power(generator, n) for n, c in enumerate(x.polynomial.coeffs())), context.constant(0))
            while (
                not polynomial.is_zero() and (polynomial % minimal).is_zero()
            ):  # a factor that a conjugate of an earlier coordinate brought
                polynomial /= minimal
            polynomial = polynomial.subs({i: x.low}) if x.degree == 1 else resultant(polynomial, minimal, i)
    coefficients = [fmpq(0)] * (int(polynomial.total_degree()) + 1)
    for exponents, c in polynomial.terms():
        coefficients[sum(exponents)] = c
    return fmpq_poly(coefficients)


def value_at(polynomial: fmpq_mpoly, point: Sequence[Algebraic]) -> Algebraic:
    n = len(point)
    context = fmpq_mpoly_ctx.get(("x", n + 1), "lex")
    lifted = context.from_dict({(*m[:n], 0): c for m, c in polynomial.terms()})
    candidates = real_roots(eliminated(context.gen(n) - lifted, point))
    for doubling in count():
        if len(candidates) == 1:
            break
        ball = enclosure_at(polynomial, point, 64 << doubling)
        candidates = [root for root in candidates if root.enclosure(64 << doubling).overlaps(ball)]
    return candidates[0]


def sign_at(polynomial: fmpq_mpoly, point: Sequence[Algebraic]) -> int:
    if polynomial.is_constant():
        return 0 if polynomial.is_zero() else 1 if polynomial.leading_coefficient() > 0 else -1
    ball = enclosure_at(polynomial, point, 128)
    return 1 if ball > 0 else -1 if ball < 0 else value_at(polynomial, point).sign()
