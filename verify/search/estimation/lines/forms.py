"""Numbers as polynomials in the unknowns, with coefficients that are floats at the typical points, or are exact."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Generic, TypeVar

import numpy as np
from flint import fmpq

from symbolic.language.tree import ONE, App, Expr
from verify.kernel.expansion import without_square
from verify.kernel.goal import require
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Polynomial
from verify.numeric.floats import Array
from verify.search.estimation.lines.parameters import Parameters
from verify.search.estimation.terms import is_arithmetic, is_measure
from verify.search.terms.rational import factored

Monomial = tuple[Expr, ...]
"""Unknowns, in a fixed order. An inner product is always one of two vector atoms."""
_CANCELLED = 1e-9


@dataclass(frozen=True, slots=True)
class Ratio:
    """A rational function of the parameters, with its values. Those also know the relations among parameters."""

    top: Polynomial
    bottom: Polynomial
    values: Array

    @staticmethod
    def lowest(top: Polynomial, bottom: Polynomial, values: Array) -> Ratio:
        require(not bottom.is_zero(), "a divisor is identically zero")
        if not bottom.is_one():
            common = top.gcd(bottom) * bottom.leading_coefficient()
            top, bottom = top / common, bottom / common
        return Ratio(top, bottom, values)

    def __bool__(self) -> bool:
        return not self.top.is_zero() and bool(self.values.any())

    def __add__(self, other: Ratio) -> Ratio:
        values = self.values + other.values
        values = np.where(np.abs(values) <= _CANCELLED * np.abs(self.values), 0, values)
        if self.bottom == other.bottom:
            return Ratio.lowest(self.top + other.top, self.bottom, values)
        return Ratio.lowest(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom, values)

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom, -self.values)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio.lowest(self.top * other.top, self.bottom * other.bottom, self.values * other.values)

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio.lowest(self.top * other.bottom, self.bottom * other.top, self.values / other.values)

    def __pow__(self, n: int) -> Ratio:
        top, bottom = (self.top, self.bottom) if n >= 0 else (self.bottom, self.top)
        return Ratio.lowest(top ** abs(n), bottom ** abs(n), self.values**n)

    @property
    def size(self) -> int:
        return 2 * (len(self.top) + len(self.bottom)) + int(self.top.total_degree() + self.bottom.total_degree() > 0)


K = TypeVar("K", Array, Ratio)


class Forms(Generic[K]):
    def __init__(self, parameters: Parameters, number: Callable[[fmpq], K], atom: Callable[[Expr], K]) -> None:
        self.parameters, self.terms = parameters, parameters.known.terms
        self.number: Callable[[fmpq], K] = number
        self._atom: Callable[[Expr], K] = atom
        self._coefficients: dict[Expr, K] = {}
        self._forms: dict[Expr, Mapping[Monomial, K]] = {}

    def coefficient(self, expr: Expr) -> K:
        """Of a term in the parameters alone."""
        if expr not in self._coefficients:
            self._coefficients[expr] = self._coefficient(expr)
        return self._coefficients[expr]

    def _coefficient(self, expr: Expr) -> K:
        if (number := rational_value(expr)) is not None:
            return self.number(number)
        if not is_arithmetic(expr):
            plain = self.terms.plain(expr)
            return self._atom(expr) if plain is expr else self.coefficient(plain)
        if expr.op == "pow" and rational_value(expr.args[1]) == 0:
            return self.coefficient(ONE)
        a = self.coefficient(expr.args[0])
        if expr.op in ("neg", "pow"):
            return -a if expr.op == "neg" else a ** int(rational_value(expr.args[1]) or 0)
        b = self.coefficient(expr.args[1])
        return a + b if expr.op == "add" else a - b if expr.op == "sub" else a * b if expr.op == "mul" else a / b

    def of(self, expr: Expr) -> Mapping[Monomial, K]:
        if expr not in self._forms:
            self._forms[expr] = self._form(expr)
        return self._forms[expr]

    def _form(self, expr: Expr) -> Mapping[Monomial, K]:
        if rational_value(expr) is not None:
            return {(): self.coefficient(expr)}
        match expr:
            case App("add" | "sub" | "neg" as op, (*first, last)):
                found = dict(self.of(first[0])) if first else {}
                for monomial, c in self.of(last).items():
                    self._add(found, monomial, c if op == "add" else -c)
                return found
            case App("mul", (a, b)):
                return self._product(self.of(a), self.of(b))
            case App("div", (a, b)):
                return {monomial: c / self.coefficient(b) for monomial, c in self.of(a).items()}
            case App("pow", (base, exponent)) if is_arithmetic(expr):
                n = int(rational_value(exponent) or 0)
                if n <= 0:
                    return {(): self.coefficient(expr)}
                squared = base.op == "norm" and is_measure(base) and n % 2 == 0
                factors = [self.of(App("dot", base.args * 2))] * (n // 2) if squared else [self.of(base)] * n
                return reduce(self._product, factors)
            case App("dot", (u, v)) if is_measure(expr):
                return self._inner(u, v) if self.terms.key(expr) else {}
        if (plain := self.terms.value(expr) or self.terms.plain(expr)) is not expr:
            return self.of(plain)
        return {(expr,): self.coefficient(ONE)} if expr in self.parameters.unknowns else {(): self._atom(expr)}

    def _inner(self, u: Expr, v: Expr) -> Mapping[Monomial, K]:
        found: dict[Monomial, K] = {}
        right = [(b, self.coefficient(c)) for b, c in self.terms.coordinates(v).items()]
        for a, factor in self.terms.coordinates(u).items():
            c = self.coefficient(factor)
            for b, d in right:
                self._add(found, (App("dot", (a, b) if hash(a) <= hash(b) else (b, a)),), c * d)
        return found

    def _product(self, left: Mapping[Monomial, K], right: Mapping[Monomial, K]) -> Mapping[Monomial, K]:
        found: dict[Monomial, K] = {}
        for m, c in left.items():
            for n, d in right.items():
                self._add(found, tuple(sorted(m + n, key=hash)), c * d)
        return found

    def _add(self, form: dict[Monomial, K], monomial: Monomial, c: K) -> None:
        form[monomial] = form[monomial] + c if monomial in form else c


def in_floats(parameters: Parameters) -> Forms[Array]:
    values = parameters.values
    return Forms(parameters, lambda q: values[ONE] * float(q), values.__getitem__)


def exactly(parameters: Parameters) -> Forms[Ratio]:
    ring, values = parameters.ring, parameters.values
    return Forms(
        parameters,
        lambda q: Ratio(ring.one * q, ring.one, values[ONE] * float(q)),
        lambda atom: Ratio(ring.generators[ring.position(atom)], ring.one, values[atom]),
    )


def written(ratio: Ratio, parameters: Parameters) -> Expr:
    """In factors; and with u for each sqrt(u)², where that is shorter."""
    ring, top, bottom = parameters.ring, ratio.top, ratio.bottom
    for position, atom in reversed(list(enumerate(ring.atoms))):
        if atom.op == "sqrt" and max(top.degrees()[position], bottom.degrees()[position]) > 1:
            square = ring.quotient(atom.args[0])
            above, below = (square[1] ** (max(0, int(p.degrees()[position])) // 2) for p in (bottom, top))
            reduced = [without_square(p, position, square) * scale for p, scale in ((top, above), (bottom, below))]
            if not reduced[1].is_zero():
                shorter = Ratio.lowest(reduced[0], reduced[1], ratio.values)
                top, bottom = (shorter.top, shorter.bottom) if shorter.size <= ratio.size + 2 else (top, bottom)
    return factored(ring, top, bottom)
