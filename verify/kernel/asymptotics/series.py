"""Arithmetic on expansions f(x) = Σ c·m(x) + R(x), where |R| <= bound·m₀ and each monomial m outgrows m₀.

If the scale has a start, that holds for all x from there on. If not, it holds for some bound and all large x, and the
balls are not looked at. Functions are applied through Taylor series at 0 whose non-zero coefficients aₖ do not grow in
size, and are never two apart: for |δ| < 1 the terms from δⁿ on add up to at most max(|aₙ|, |aₙ₊₁|)·|δ|ⁿ/(1 - |δ|).
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cmp_to_key
from math import comb, factorial

from flint import arb, fmpq

from verify.kernel.asymptotics.constants import Constant
from verify.kernel.asymptotics.scale import Monomial, Scale, Term
from verify.kernel.goal import Rejected, require

Remainder = tuple[Monomial, arb]
TAYLOR: dict[str, Callable[[int], fmpq]] = {
    "1/(1 + δ)": lambda k: fmpq((-1) ** k),
    "log(1 + δ)": lambda k: fmpq(-((-1) ** k), k) if k else fmpq(0),
    "sqrt(1 + δ)": lambda k: fmpq(comb(2 * k, k), (-4) ** k * (1 - 2 * k)),
    "exp": lambda k: fmpq(1, factorial(k)),
    "sin": lambda k: fmpq(k % 2 * (-1) ** (k // 2), factorial(k)),
    "cos": lambda k: fmpq((k + 1) % 2 * (-1) ** (k // 2), factorial(k)),
    "atan": lambda k: fmpq((-1) ** (k // 2), k) if k % 2 else fmpq(0),
}


class TooFewTerms(Rejected):
    pass


class StartsTooEarly(Rejected):
    pass


@dataclass(frozen=True, eq=False)
class Series:
    algebra: Algebra
    terms: tuple[Term, ...]
    remainder: tuple[Remainder, ...]
    """One remainder, or none if the sum is exact."""

    def __add__(self, other: Series) -> Series:
        return self.algebra.series((*self.terms, *other.terms), (*self.remainder, *other.remainder))

    def __neg__(self) -> Series:
        return Series(self.algebra, tuple((m, -c) for m, c in self.terms), self.remainder)

    def __sub__(self, other: Series) -> Series:
        return self + -other

    def __mul__(self, other: Series) -> Series:
        if self.is_zero or other.is_zero:
            return self if self.is_zero else other
        times = self.algebra.scale.times
        remainders = [
            (times(m, b.top), bound * b.size(b.top))
            for a, b in ((self, other), (other, self))
            for m, bound in a.remainder
        ]
        return self.algebra.series(((times(m, n), c * d) for m, c in self.terms for n, d in other.terms), remainders)

    def __pow__(self, n: int) -> Series:
        if n <= 1:
            return self if n == 1 else self.inverse() ** -n if n else self.algebra.number(fmpq(1))
        half = self ** (n // 2)
        return half * half * self ** (n % 2)

    @property
    def is_zero(self) -> bool:
        return not self.terms and not self.remainder

    @property
    def top(self) -> Monomial:
        return (self.terms or self.remainder)[0][0]

    def size(self, unit: Monomial) -> arb:
        """A bound of |f|/unit."""
        scale = self.algebra.scale
        if scale.start is None:
            return arb.nan()
        parts = (*((m, abs(c.ball)) for m, c in self.terms), *self.remainder)
        return sum((bound * scale.ceiling(scale.ratio(m, unit)) for m, bound in parts), arb(0)).upper()

    def factored(self) -> tuple[Constant, Monomial, Series]:
        """c, m and δ with f = c·m·(1 + δ), where c is not 0, δ tends to 0, and |δ| < 1."""
        algebra = self.algebra
        terms = algebra.scale.significant(self.terms)
        if not terms:
            raise (TooFewTerms if self.remainder else Rejected)("the expansion has no leading term")
        m, c = terms[0]
        delta = Series(algebra, terms[1:], self.remainder) * algebra.series([(algebra.scale.inverse(m), c**-1)])
        delta.radius()
        return c, m, delta

    def radius(self) -> arb:
        """A bound, below 1, of a series that tends to 0."""
        radius = self.size(self.algebra.scale.one)
        if self.algebra.scale.start is not None and not radius < 1:
            raise StartsTooEarly("the leading term does not outweigh the others from the start")
        return radius

    def sign(self) -> int:
        vanishes = not self.remainder and not self.algebra.scale.significant(self.terms)
        return 0 if vanishes else self.algebra.constants.sign(self.factored()[0])

    def parts(self) -> tuple[tuple[Term, ...], Constant, Series]:
        """The terms that tend to infinity, the constant, and the rest, which tends to 0."""
        growth = self.algebra.scale.growth
        if any(growth(m) >= 0 for m, _ in self.remainder):
            raise TooFewTerms("the remainder does not tend to 0")
        large, constant, small = (tuple(t for t in self.terms if growth(t[0]) == sign) for sign in (1, 0, -1))
        c = constant[0][1] if constant else self.algebra.constants.zero
        return large, c, Series(self.algebra, small, self.remainder)

    def taylor(self, function: str) -> Series:
        """A function of a series that tends to 0."""
        algebra, a, n = self.algebra, TAYLOR[function], self.algebra.order + 1
        if self.is_zero:
            return algebra.number(a(0))
        bound, m = arb(max(abs(a(n)), abs(a(n + 1)))) / (1 - self.radius()), algebra.scale.one
        result, power, size = algebra.number(fmpq(0)), algebra.number(fmpq(1)), self.size(self.top)
        for k in range(n):
            power = power * self if k else power
            result += power * algebra.number(a(k))
            bound, m = bound * size, algebra.scale.times(m, self.top)
        return result + Series(algebra, (), ((m, bound),))

    def inverse(self) -> Series:
        c, m, delta = self.factored()
        return delta.taylor("1/(1 + δ)") * self.algebra.series([(self.algebra.scale.inverse(m), c**-1)])

    def exp(self) -> Series:
        large, c, small = self.parts()
        algebra = self.algebra
        return small.taylor("exp") * algebra.series(
            [(algebra.scale.monomial(fmpq(0), large), algebra.constants.exp(c))]
        )

    def log(self) -> Series:
        c, m, logarithm = self._logarithm()
        require(m.p == 0, "log log log x is beyond the scale")
        return self.algebra.constant(self.algebra.constants.log(c)) + logarithm

    def sqrt(self) -> Series:
        c, m, delta = self.factored()
        algebra, half = self.algebra, self.algebra.constants.number(fmpq(1, 2))
        require(algebra.constants.sign(c) > 0, "a root is taken of a negative term")
        root = algebra.scale.monomial(m.p / 2, ((n, half * d) for n, d in m.exponent))
        return delta.taylor("sqrt(1 + δ)") * algebra.series([(root, algebra.constants.power(c, half))])

    def power(self, exponent: Series) -> Series:
        """f^g = (c·(log log x)^p)^g₀·exp(g₀·h + (g - g₀)·log f), for a constant g₀ and h = `_logarithm`."""
        algebra = self.algebra
        c, m, logarithm = self._logarithm()
        g0 = next((d for n, d in exponent.terms if n is algebra.scale.one), algebra.constants.zero)
        rest = exponent - algebra.constant(g0)
        require(m.p == 0 or g0.rational is not None, "log log log x is beyond the scale")
        factor = algebra.scale.monomial(m.p * (g0.rational or 0), ()), algebra.constants.power(c, g0)
        inner = algebra.constant(g0) * logarithm + (rest if rest.is_zero else rest * self.log())
        return algebra.series([factor]) * inner.exp()

    def _logarithm(self) -> tuple[Constant, Monomial, Series]:
        """For a positive f with leading term c·m: c, m, and log f without the logarithm of c·(log log x)^p."""
        c, m, delta = self.factored()
        require(self.algebra.constants.sign(c) > 0, "a logarithm or a power is taken of a negative term")
        return c, m, self.algebra.series(m.exponent) + delta.taylor("log(1 + δ)")


class Algebra:
    """The series with at most `order` terms."""

    def __init__(self, scale: Scale, order: int) -> None:
        self.scale, self.constants, self.order = scale, scale.constants, order

    def constant(self, c: Constant) -> Series:
        return self.series([(self.scale.one, c)])

    def number(self, value: fmpq) -> Series:
        return self.constant(self.constants.number(value))

    def series(self, terms: Iterable[Term], remainders: Iterable[Remainder] = ()) -> Series:
        ordered, remainders = self.scale.ordered(terms), tuple(remainders)
        dropped = [m for m, _ in ordered[self.order : self.order + 1]] + [m for m, _ in remainders]
        if not dropped:
            return Series(self, tuple(ordered), ())
        unit = max(dropped, key=cmp_to_key(self.scale.compare))
        kept = sum(self.scale.compare(m, unit) > 0 for m, _ in ordered[: self.order])
        bound = Series(self, tuple(ordered[kept:]), remainders).size(unit)
        return Series(self, tuple(ordered[:kept]), ((unit, bound),))
