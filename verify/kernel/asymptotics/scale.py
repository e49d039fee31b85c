"""Orders of growth as x → ∞, after Hardy, Orders of Infinity, chapter III.

A monomial is (log log x)^p · exp(c₁·m₁ + … + cₖ·mₖ), where the mᵢ are monomials that tend to infinity: so log x is
exp(log log x), x^c is exp(c·log x), and ρ^x is exp(log ρ·x). Each mᵢ outgrows log log log x, so a monomial tends to
infinity or to 0 with the sign of its largest non-zero cᵢ·mᵢ, or of p if there is none.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cmp_to_key

from flint import arb, fmpq

from verify.kernel.asymptotics.constants import Constant, Constants
from verify.kernel.goal import require

LEAST_START = 3
"""From here on log log x is positive."""


@dataclass(frozen=True, eq=False)
class Monomial:
    p: fmpq
    exponent: tuple[Term, ...]


Term = tuple[Monomial, Constant]


class Scale:
    """Equal monomials are one object. With a `start`, bounds hold for all x >= start; with none, they are not used."""

    def __init__(self, constants: Constants, start: fmpq | None) -> None:
        require(start is None or start >= LEAST_START, f"an expansion starts at {LEAST_START} or later")
        self.constants, self.start = constants, start
        self._monomials: dict[object, Monomial] = {}
        self.times, self.inverse = cache(self._times), cache(self._inverse)
        self.growth, self.ceiling = cache(self._growth), cache(self._ceiling)
        self.one, self.log_log = self.monomial(fmpq(0), ()), self.monomial(fmpq(1), ())
        self.log = self.monomial(fmpq(0), [(self.log_log, constants.one)])
        self.x = self.monomial(fmpq(0), [(self.log, constants.one)])

    def monomial(self, p: fmpq, exponent: Iterable[Term]) -> Monomial:
        terms = self.ordered(exponent)
        return self._monomials.setdefault((p, *((m, c.key) for m, c in terms)), Monomial(p, tuple(terms)))

    def ratio(self, a: Monomial, b: Monomial) -> Monomial:
        return self.one if a is b else self.times(a, self.inverse(b))

    def compare(self, a: Monomial, b: Monomial) -> int:
        """1 if a/b tends to infinity, -1 if it tends to 0, and 0 if a and b are the same function."""
        return self.growth(self.ratio(a, b))

    def ordered(self, terms: Iterable[Term]) -> list[Term]:
        """The same sum, with one term for each order of growth, the largest first."""
        sums: dict[Monomial, Constant] = {}
        for m, c in terms:
            sums[m] = sums[m] + c if m in sums else c
        merged: list[Term] = []
        for m in sorted(sums, key=cmp_to_key(self.compare), reverse=True):
            same = merged and self.compare(merged[-1][0], m) == 0
            merged.append((m, sums[m] + merged.pop()[1] if same else sums[m]))
        return [(m, c) for m, c in merged if not c.top.is_zero()]

    def significant(self, terms: tuple[Term, ...]) -> tuple[Term, ...]:
        """The terms from the first whose coefficient is not zero."""
        return next((terms[i:] for i, (_, c) in enumerate(terms) if not self.constants.vanishes(c)), ())

    def _times(self, a: Monomial, b: Monomial) -> Monomial:
        return self.monomial(a.p + b.p, (*a.exponent, *b.exponent))

    def _inverse(self, a: Monomial) -> Monomial:
        return self.monomial(-a.p, ((m, -c) for m, c in a.exponent))

    def _growth(self, a: Monomial) -> int:
        terms = self.significant(a.exponent)
        return self.constants.sign(terms[0][1]) if terms else (a.p > 0) - (a.p < 0)

    def _ceiling(self, a: Monomial) -> arb:
        """A ball that holds an upper bound of the monomial for x >= start, or `nan`."""
        if self.start is None or self.growth(a) > 0:
            return arb.nan()
        least = arb(self.start).log().log()
        terms = self.significant(a.exponent)
        if not terms:
            return (a.p * least.log()).exp()
        (largest, c), *others = terms
        rate = c.ball + sum(abs(d.ball) * self.ceiling(self.ratio(m, largest)) for m, d in others if not d.ball < 0)
        if not rate < 0:
            return arb.nan()
        # The exponent is at most rate·largest.
        if a.p <= 0:
            return (a.p * least.log() + rate.upper() / self.ceiling(self.inverse(largest)).upper()).exp()
        # With u = log log x it is at most slope·u, and u^p·exp(slope·u) falls beyond u = -p/slope.
        slope = rate.upper() / self.ceiling(self.ratio(self.log_log, largest)).upper()
        u = least.max(-a.p / slope)
        return (a.p * u.log() + slope * u).exp() if slope < 0 else arb.nan()
