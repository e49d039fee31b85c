"""Inner-product algebra: vectors as linear forms, and inner products as quadratic forms, in opaque vector atoms.

Each vector atom is a generator of the ring. A vector has degree 1 in these generators and a coefficient has degree 0,
so in a `form` the monomial u·v stands for ⟨u, v⟩ and for nothing else. A form whose coefficients all vanish is thus
zero in every dimension. Two atoms are one where they apply one operation to equal arguments, and a term of a run at a
numeral is what its line says. All this holds wherever the ring's `divisors` are not zero.
"""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache, reduce
from math import ceil, floor
from typing import cast

from symbolic.language.build import ORIGIN, total
from symbolic.language.dependencies import well_founded
from symbolic.language.runs import entry, recurrence_of
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import body_at, canonical
from symbolic.language.tree import App, Bind, Expr, Num
from verify.kernel.confirmed import cofactors, product
from verify.kernel.goal import require
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import (
    Polynomial,
    Quotient,
    Ring,
    coefficients_in,
    operands,
    power,
    quotient_product,
    quotient_sum,
    times,
)

MAX_NODES = 20_000
MAX_SUMMANDS = 256
_PRODUCTS = frozenset(("dot", "norm"))


def common_denominator(quotients: Sequence[Quotient]) -> tuple[list[Polynomial], Polynomial]:
    common = reduce(lambda a, b: product(a, cofactors(a, b)[1]), (bottom for _, bottom in quotients))
    return [product(top, common / bottom) for top, bottom in quotients], common


def without_square(polynomial: Polynomial, position: int, square: Quotient) -> Polynomial:
    """With `square` for the square of one generator, and its denominator cleared."""
    root, parts = polynomial.context().gen(position), coefficients_in(polynomial, position)
    half = (len(parts) - 1) // 2
    factors = (
        reduce(product, (power(root, n % 2), power(square[0], n // 2), power(square[1], half - n // 2)))
        for n in range(len(parts))
    )
    return sum(map(times, parts, factors), 0 * root)


@lru_cache(maxsize=1 << 12)
def written_out(term: Expr) -> Expr | None:
    """The line that gives a term of a run at a numeral, or a short sum term by term."""
    match term:
        case App("at", (App("component", (run, _)) as x, index)) if (n := rational_value(index)) is not None:
            if n.q == 1 and well_founded(cast(Bind, run)):
                return recurrence_of(x).line(int(n.p)) if isinstance(index, Num) else App("at", (x, Num(n)))
        case App("at", (App("at") as row, j)) if line := written_out(row):
            return entry(line, j)
        case Bind("sum", _, (domain,)):
            low, high = map(rational_value, domain.args)
            if low is not None and high is not None and high - low < MAX_SUMMANDS:
                first = ceil(low) if domain.op[0] == "[" else floor(low) + 1
                last = floor(high) if domain.op[1] == "]" else ceil(high) - 1
                parts = [body_at(term, i) for i in range(int(first), int(last) + 1)]
                return total(parts) if parts or term.sort != VECTOR else ORIGIN
    return None


def reachable(terms: Iterable[Expr]) -> list[Expr]:
    """The subterms, those of whatever is `written_out` among them, each after its parts."""
    found: list[Expr] = []
    seen: set[Expr] = set()
    stack = [(term, False) for term in reversed(list(terms))]
    while stack:
        node, finished = stack.pop()
        if finished:
            found.append(node)
        elif node not in seen:
            seen.add(node)
            require(len(seen) <= MAX_NODES, "a run is followed too far")
            line = written_out(node) if node.op in ("at", "sum") else None
            stack.append((node, True))
            stack.extend((part, False) for part in ((line,) if line else reversed(node.args)) if is_expanded(part))
    return found


def is_expanded(expr: Expr) -> bool:
    sort = expr.sort
    return sort.kind in ("vector", "real", "integer", "complex") and sort.shape is None and not sort.sequence


class Expansion(Ring):
    """`quotient` expands a vector, or a number with its inner products left opaque; `form` expands those too.

    Each of the `definitions` is an equation `atom == term`, which is used from left to right in all that follows it.
    """

    def __init__(self, terms: Iterable[Expr], definitions: Iterable[Expr] = (), room: int = 0) -> None:
        definitions = list(definitions)
        nodes = reachable([*(side for equation in definitions for side in equation.args), *terms])
        super().__init__((), spare=room + sum(operands(node) is None and not written_out(node) for node in nodes))
        self._atoms: dict[Hashable, Quotient] = {}
        self._forms: dict[Expr, Quotient] = {}
        for equation in definitions:
            require(equation.op == "eq" and all(map(is_expanded, equation.args)), "a definition is not an equation")
            atom, value = equation.args
            while line := written_out(atom):
                atom = line
            self._atoms.setdefault(self._key(atom), self.quotient(value))
        for node in nodes:  # in order, so that a long run needs no deep recursion
            if node.op == "grad":
                self.quotient(node)

    def form(self, expr: Expr) -> Quotient:
        if expr not in self._forms:
            self._forms[expr] = self._form(expr)
        return self._forms[expr]

    def without_squares(self, polynomial: Polynomial) -> tuple[Polynomial, list[Expr]]:
        """A multiple of the polynomial with u for each sqrt(u)², and those u, which must not be negative."""
        radicands = []
        for position, atom in reversed(list(enumerate(self.atoms))):
            if atom.op == "sqrt" and polynomial.degrees()[position] > 1:
                polynomial = without_square(polynomial, position, self.quotient(atom.args[0]))
                radicands.append(atom.args[0])
        return polynomial, radicands

    def _form(self, expr: Expr) -> Quotient:
        if expr.ops.isdisjoint(_PRODUCTS):
            return self.quotient(expr)
        match expr:
            case App("dot", (u, v)) if u.sort == VECTOR:
                return quotient_product(self.quotient(u), self.quotient(v))
            case App("pow", (App("norm", (u,)), n)) if u.sort == VECTOR and rational_value(n) == 2:
                return quotient_product(self.quotient(u), self.quotient(u))
            case App("add" | "sub" | "neg" as op, (*first, b)):
                top, bottom = self.form(b)
                last = (top if op == "add" else -top), bottom
                return quotient_sum(self.form(first[0]), last) if first else last
            case App("mul", (a, b)):
                if b.ops.isdisjoint(_PRODUCTS) or (a.ops & _PRODUCTS and self.form(b) == self.quotient(b)):
                    a, b = b, a
                return quotient_product(self.quotient(a), self.form(b))
            case App("div", (a, b)):
                return quotient_product(self.form(a), self.quotient(1 / b))
        line = written_out(expr)
        return self.form(line) if line else self.quotient(expr)

    def _quotient(self, expr: Expr) -> Quotient:
        if operands(expr) is not None:
            return super()._quotient(expr)
        if expr is ORIGIN:
            return 0 * self.one, self.one
        if line := written_out(expr):
            return self.quotient(line)
        return self._atom(self._key(expr), expr)

    def _atom(self, key: Hashable, expr: Expr) -> Quotient:
        if key not in self._atoms:
            self._atoms[key] = self.generators[len(self.atoms)], self.one
            self.atoms.append(expr)
        return self._atoms[key]

    def _key(self, atom: Expr) -> Hashable:
        if not isinstance(atom, App):
            return canonical(atom)
        return atom.op, *(str(self.quotient(arg)) if is_expanded(arg) else arg for arg in atom.args)
