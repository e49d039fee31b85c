"""Numbers as quotients of polynomials in the inner products of vector atoms, and in other atoms.

`Expansion.form` opens one inner product in each term. Here each ⟨a, b⟩ of two vector atoms is a generator of its own,
so they may be multiplied, divided by and put into coefficients. A norm is an atom whose square is known.
"""

from collections.abc import Hashable, Sequence
from contextlib import suppress

from symbolic.language.build import call
from symbolic.language.signatures import ABOUT_BINDERS
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import canonical
from symbolic.language.tree import App, Expr
from verify.kernel.expansion import Expansion, is_expanded, without_square, written_out
from verify.kernel.goal import Rejected
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Polynomial, Quotient, lowest, times

_ROOMS = (24, 160, 1200)
"""How many generators are set aside for inner products. Each one slows every product, so few are tried first."""


class _Full(Exception):
    pass


class Entries(Expansion):
    """Build one with `Entries.covering`."""

    @staticmethod
    def covering(terms: Sequence[Expr], definitions: Sequence[Expr]) -> "Entries":
        for room in _ROOMS:
            with suppress(_Full):
                ring = Entries(terms, definitions, room)
                for term in terms:
                    ring.identity(term)
                return ring
        raise Rejected("there are too many inner products")

    def identity(self, term: Expr) -> Hashable:
        """Terms of one sort, or statements, with the same identity are equal."""
        if is_expanded(term):
            return str(self.quotient(term))
        line = written_out(term) if term.op == "at" else None
        return self.identity(line) if line else self._key(term)

    def without_squares(self, polynomial: Polynomial) -> tuple[Polynomial, list[Expr]]:
        """Also with ⟨u, u⟩ for each ‖u‖²."""
        radicands = []
        for position, atom in reversed(list(enumerate(self.atoms))):
            if (atom.op == "sqrt" or _is_length(atom)) and polynomial.degrees()[position] > 1:
                (u,) = atom.args
                square = self.quotient(u) if atom.op == "sqrt" else self._inner(u, u)
                polynomial = without_square(polynomial, position, square)
                radicands += [u] if atom.op == "sqrt" else []
        return polynomial, radicands

    def _quotient(self, expr: Expr) -> Quotient:
        match expr:
            case App("dot", (u, v)) if u.sort == VECTOR:
                return self._inner(u, v)
            case App("pow", (length, n)) if _is_length(length) and rational_value(n) == 2:
                return self._inner(length.args[0], length.args[0])
            case App("norm", (u,)) if u.sort == VECTOR:
                square = self._inner(u, u)
                return square if square[0].is_zero() else self._atom(("length", str(square)), expr)
        return super()._quotient(expr)

    def _inner(self, u: Expr, v: Expr) -> Quotient:
        (left, below), (right, under) = self.quotient(u), self.quotient(v)
        top, columns = 0 * self.one, self._coordinates(right)
        for i, a in self._coordinates(left):
            top += times(a, sum((times(b, self._entry(*sorted((i, j)))) for j, b in columns), 0 * self.one))
        return lowest(top, times(below, under))

    def _coordinates(self, vector: Polynomial) -> list[tuple[int, Polynomial]]:
        used = zip(self.atoms, vector.degrees(), strict=False)
        return [(i, vector.derivative(i)) for i, (atom, n) in enumerate(used) if n > 0 and atom.sort == VECTOR]

    def _entry(self, i: int, j: int) -> Polynomial:
        return self._atom(("entry", i, j), call("dot", self.atoms[i], self.atoms[j]))[0]

    def _atom(self, key: Hashable, expr: Expr) -> Quotient:
        if key not in self._atoms and len(self.atoms) == len(self.generators):
            raise _Full
        return super()._atom(key, expr)

    def _key(self, atom: Expr) -> Hashable:
        if not isinstance(atom, App) or atom.op in ABOUT_BINDERS:
            return canonical(atom)
        return atom.op, *((arg.sort == VECTOR, self.identity(arg)) for arg in atom.args)


def _is_length(term: Expr) -> bool:
    return term.op == "norm" and term.args[0].sort == VECTOR
