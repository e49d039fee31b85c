"""Whether polynomial conditions have a real solution, by cylindrical algebraic decomposition.

Lazard's projection (leading and trailing coefficients, discriminants, resultants) cuts space into cells on each of
which every polynomial keeps its sign, so one sample point decides a cell. A cell over which the conditions already fail
is not lifted. Strict conditions stay true near a solution, so a solution can be moved off every section but those of
the *weak* polynomials: the ones that some condition allows to vanish, and their own projection. Only those are sampled.

References: McCallum, Parusiński and Paunescu, Validity proof of Lazard's method for CAD construction (2019);
Strzeboński, Solving systems of strict polynomial inequalities (2000).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise
from math import prod

from flint import fmpq

from verify.kernel.algebraic import Algebraic, eliminated, enclosure_at, real_roots, sign_at
from verify.kernel.confirmed import factors, product, resultant
from verify.kernel.goal import require
from verify.kernel.polynomials import Polynomial, coefficients_in

Point = tuple[Algebraic, ...]


@dataclass(frozen=True)
class Condition:
    """The sign of `constant` times these powers of the polynomials, given by number, is one of `signs`."""

    constant: int
    powers: tuple[tuple[int, int], ...]
    signs: frozenset[int]


@dataclass(frozen=True)
class Junction:
    every: bool
    parts: tuple["Condition | Junction", ...]


class Decomposition:
    """Generator 0 is the base line. `work` is a rough count of microseconds, the same on every machine."""

    def __init__(self, dimension: int, work: int) -> None:
        self.dimension, self.work = dimension, work
        self.polynomials: list[Polynomial] = []
        self.levels: list[list[int]] = [[] for _ in range(dimension)]
        self.weak: set[int] = set()
        self._numbers: dict[str, int] = {}
        self._given = 0

    def condition(self, top: Polynomial, bottom: Polynomial, signs: frozenset[int]) -> Condition:
        """On a quotient whose denominator does not vanish at any solution."""
        if top.is_zero():
            return Condition(0, (), signs)
        constant = 1 if top.leading_coefficient() * bottom.leading_coefficient() > 0 else -1
        return Condition(constant, (*self._factors(top, 0 in signs), *self._factors(bottom, False)), signs)

    def solution(self, formula: Junction) -> Point | None:
        self._given = len(self.polynomials)
        for level in range(self.dimension - 1, 0, -1):
            self._project(level)
        return self._lift(formula, (), {})

    def _spend(self, work: float) -> None:
        self.work -= int(work)
        require(self.work >= 0, "the decomposition is too large")

    def _factors(self, polynomial: Polynomial, weak: bool) -> list[tuple[int, int]]:
        """Each factor has a positive leading coefficient."""
        if polynomial.is_constant():
            return []
        self._spend(50 + len(polynomial) * int(polynomial.total_degree()))
        powers = []
        for factor, n in factors(polynomial):
            factor = factor if factor.leading_coefficient() > 0 else -factor
            number = self._numbers.setdefault(str(factor), len(self.polynomials))
            if number == len(self.polynomials):
                self.polynomials.append(factor)
                self.levels[max(i for i, d in enumerate(factor.degrees()) if d > 0)].append(number)
            if weak:
                self.weak.add(number)
            powers.append((number, n))
        return powers

    def _project(self, level: int) -> None:
        for i in self.levels[level]:
            p = self.polynomials[i]
            present = [c for c in coefficients_in(p, level) if not c.is_zero()]
            self._factors(product(present[0], present[-1]), i in self.weak)
            if p.degrees()[level] > 1:
                self._factors(self._resultant(p, p.derivative(level), level), i in self.weak)
        for i, j in combinations(self.levels[level], 2):
            self._factors(self._resultant(self.polynomials[i], self.polynomials[j], level), {i, j} <= self.weak)

    def _resultant(self, p: Polynomial, q: Polynomial, level: int) -> Polynomial:
        m, n = int(p.degrees()[level]), int(q.degrees()[level])
        dense = prod(int(n * a + m * b) + 1 for a, b in zip(p.degrees()[:level], q.degrees(), strict=False))
        terms = min(dense, len(p) ** n * len(q) ** m)
        self._spend(20 + terms * (m + n) * (1 + min(m, n) ** 2 * min(terms, 10**6) ** 0.5 / 100))
        result = resultant(p, q, level)
        require(not result.is_zero(), "the factors are not square-free and coprime")
        return result

    def _lift(self, formula: Junction, point: Point, signs: dict[int, int]) -> Point | None:
        truth = _truth(formula, signs)
        if truth is False:
            return None
        if len(point) == self.dimension:
            return point
        numbers = self.levels[len(point)]
        over = {i: self._partly(self.polynomials[i], point) for i in numbers if i < self._given}
        for x in self._samples(numbers, point):
            self._spend(40 + 30 * len(over) * prod(y.degree for y in (*point, x)) ** 2)
            here = {
                i: sign_at(p.subs({len(point): x.low}) if x.degree == 1 else p, (*point, x)) for i, p in over.items()
            }
            if found := self._lift(formula, (*point, x), signs | here):
                return found
        return None

    def _samples(self, numbers: Sequence[int], point: Point) -> Iterator[Algebraic]:
        """A rational point in each sector, and then the weak sections. A spurious root only adds a sample."""
        roots: list[tuple[Algebraic, bool]] = []
        for i in numbers:
            p = self._residue(self.polynomials[i], point)
            degree = int(p.degrees()[len(point)]) * prod(x.degree for x in point)
            self._spend(60 + len(self.polynomials[i]) + 30 * degree + degree**2 + degree**3 / 50)
            for root in real_roots(eliminated(p, point)) if degree else ():
                if all(x.degree == 1 for x in point) or enclosure_at(p, (*point, root), 128).contains(0):
                    roots.append((root, i in self.weak))
        roots.sort(key=lambda root: root[0])
        sections = [(x, any(weak for _, weak in group)) for x, group in groupby(roots, key=lambda root: root[0])]
        cuts = [x for x, _ in sections]
        yield Algebraic.of(cuts[-1].high.floor() + 1 if cuts else 0)
        for a, b in pairwise(cuts):
            require(a < b, "the roots are out of order")
            yield Algebraic.of(simplest_between(a.high, b.low))
        yield from (Algebraic.of(x.low.ceil() - 1) for x in cuts[:1])
        yield from (x for x, weak in sections if weak)

    @staticmethod
    def _partly(p: Polynomial, point: Point) -> Polynomial:
        return p.subs({i: x.low for i, x in enumerate(point) if x.degree == 1})

    def _residue(self, p: Polynomial, point: Point) -> Polynomial:
        """Lazard's evaluation: where p vanishes identically, its first derivative that does not takes its place."""
        if _vanishes(self._partly(p, point), point):
            for i in range(len(point)):
                while _vanishes(self._partly(p, point[: i + 1]), point[: i + 1]):
                    p = p.derivative(i)
        return self._partly(p, point)


def _vanishes(p: Polynomial, point: Point) -> bool:
    """Identically in the generators after the point's, with the rational coordinates already put in."""
    if all(x.degree == 1 for x in point):
        return bool(p.is_zero())
    parts = [p]
    for i in range(len(point), p.context().nvars()):
        parts = [c for part in parts for c in coefficients_in(part, i)]
    return not any(sign_at(part, point) for part in parts)


def _truth(formula: Condition | Junction, signs: dict[int, int]) -> bool | None:
    if isinstance(formula, Junction):
        values = {_truth(part, signs) for part in formula.parts}
        return (not formula.every) if (not formula.every) in values else None if None in values else formula.every
    sign = formula.constant * prod(signs.get(i, 1) ** n for i, n in formula.powers)
    return sign in formula.signs if sign == 0 or all(i in signs for i, _ in formula.powers) else None


def simplest_between(low: fmpq, high: fmpq) -> fmpq:
    """A fraction with a small power of two for denominator, strictly between the two."""
    scale = 1
    while (x := fmpq((low * scale).floor() + 1, scale)) >= high:
        scale *= 2
    return x
