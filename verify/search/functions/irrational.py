"""Exact certificates for fixed horizons whose coefficients hold square roots, tight bounds included.

The multipliers are estimated with the roots rounded, and then made to satisfy exactly, in the field of those roots, the
equations that any certificate must: the function values cancel, and the sum of squares vanishes on each function that
attains the bound. The functions that are tried for that are the two extreme quadratics, and Huber's.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from flint import fmpq

from symbolic.language.build import total
from symbolic.language.tree import ONE, Expr, Num
from verify.kernel.rules.vectors import Square
from verify.search.functions.forms import Forms
from verify.search.functions.radicals import Radical, Tower
from verify.search.functions.semidefinite import Subspace, simplest

Coefficients = Mapping[Hashable, Radical]
_CUTS = (1e-7, 1e-5, 1e-3)


class Irrational:
    """`terms` are the slacks of the premises, each times its ratio; that at `goal` is the negated conclusion's."""

    def __init__(self, forms: Forms, basis: Mapping[int, Expr], terms: Sequence[Expr], goal: int) -> None:
        self.forms, self.basis, self.goal = forms, basis, goal
        roots = [atom for atom in forms.ring.atoms if atom.op == "sqrt" and forms.is_constant(atom)]
        radicands = {forms.scalars.index(root): forms.lower(forms.ring.quotient(root.args[0])) for root in roots}
        self.tower = Tower(radicands, forms.constants)
        self.zero = self._exact(ONE)[0] * 0
        self.terms = [self._exact(term) for term in terms]

    def _exact(self, term: Expr) -> dict[Hashable, Radical]:
        return {key: self.tower.number(quotient) for key, quotient in self.forms.entries(term).items()}

    def certificate(self, estimates: Sequence[float], curvatures: Sequence[Expr]) -> tuple[list[Expr], list[Square]] | None:
        """The multipliers and the squares."""
        tight = [(v, f) for v, f in self._instances(curvatures) if not self._at(self.terms[self.goal], v, f)]
        slack = {n for n, term in enumerate(self.terms) if any(self._at(term, v, f) for v, f in tight)}
        for cut in _CUTS:
            space: Subspace[Radical] = Subspace()
            used = {n: term for n, term in enumerate(self.terms) if n not in slack and abs(estimates[n]) > cut}
            for key in {key for term in used.values() for key in term if not isinstance(key, tuple)}:
                space.impose({n: term[key] for n, term in used.items() if key in term})
            for v, _ in tight:
                for i in self.basis:
                    space.impose({n: sum((self._entry(term, i, j) * v[j] for j in self.basis), self.zero) for n, term in used.items()})
            for tolerance in (1e-3, 1e-6, 1e-11):
                near = {n: simplest(estimates[n], tolerance * abs(estimates[n])) for n in used}
                exact = {n: sum((c * near[j] for j, c in space.of(n).items()), self.zero) for n in used}
                if exact.get(self.goal) and all(float(x) >= 0 for x in exact.values()) and (squares := self._squares(exact)) is not None:
                    return [self._expression(exact.get(n, self.zero)) for n in range(len(self.terms))], squares
        return None

    def _entry(self, term: Coefficients, i: int, j: int) -> Radical:
        return term.get((min(i, j), max(i, j)), self.zero) * (1 if i == j else fmpq(1, 2))

    def _at(self, term: Coefficients, vectors: Mapping[int, Radical], values: Coefficients) -> Radical:
        products = (self._entry(term, i, j) * vectors[i] * vectors[j] for i in self.basis for j in self.basis)
        return sum(products, self.zero) + sum((c * values[key] for key, c in term.items() if key in values), self.zero)

    def _instances(self, curvatures: Sequence[Expr]) -> Iterator[tuple[dict[int, Radical], Coefficients]]:
        """Runs on the line from one start. Huber's slope is that at which the bound's slack has a double root."""
        if sum(self.forms.vectors[i].op != "grad" for i in self.basis) == 1:
            one = self.zero + 1
            for curvature in curvatures:
                yield self._run(one, self._exact(curvature / self.forms.unit).get(0, self.zero), self.zero)
            a, both, c = (self._at(self.terms[self.goal], *self._run(one * x, self.zero, one * g)) for x, g in ((1, 0), (1, 1), (0, 1)))
            if a and c:
                yield self._run(one, self.zero, (a + c - both) / (c * 2))

    def _run(self, start: Radical, curvature: Radical, slope: Radical) -> tuple[dict[int, Radical], Coefficients]:
        """On f(x) = curvature·x²/2 + slope·x − slope²/2, but for f(xstar) = 0."""
        forms, known = self.forms, {}

        def place(x: Expr) -> Radical:
            return sum((c * known[key] for key, c in self._exact(x).items()), self.zero)

        for i, atom in reversed(list(enumerate(forms.vectors))):
            free = start if i in self.basis else self.zero
            known[forms.codes[atom]] = curvature * place(atom.args[1]) + slope if atom.op == "grad" else free
        values = {}
        for key, atom in forms.values.items():
            x = place(atom.args[1])
            is_centre = all(code in (forms.codes[v] for i, v in enumerate(forms.vectors) if i not in self.basis) for code in self._exact(atom.args[1]))
            values[key] = self.zero if is_centre else (curvature * x * x - slope * slope) / 2 + slope * x
        return {i: known[forms.codes[forms.vectors[i]]] for i in self.basis}, values  # type: ignore[return-value]

    def _squares(self, multipliers: Mapping[int, Radical]) -> list[Square] | None:
        """The LDLᵀ factorisation of what the weighted premises leave, if that is semidefinite."""
        Q = {
            (i, j): sum((self._entry(self.terms[n], i, j) * x for n, x in multipliers.items()), self.zero) * -1
            for i in self.basis
            for j in self.basis
        }
        squares: list[Square] = []
        while any(Q.values()):
            p = max(self.basis, key=lambda i: float(Q[i, i]))
            if float(Q[p, p]) <= 0:
                return None
            inverse = 1 / Q[p, p]
            column = {i: Q[i, p] * inverse for i in self.basis}
            vector = total(self._expression(c) * self.basis[i] for i, c in column.items() if c)
            squares.append((self._expression(Q[p, p]), (vector,), ((Num(1),),)))
            Q = {(i, j): entry - column[i] * Q[p, j] for (i, j), entry in Q.items()}
        return squares

    def _expression(self, number: Radical) -> Expr:
        return self.forms.expression(number.polynomial)
