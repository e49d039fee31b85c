"""Tight bounds whose numbers hold square roots, or are too long to be recognised from floats.

The sum of squares in a certificate vanishes on each function that attains the bound. The functions that are tried for
that are the two extreme quadratics, and Huber's. Estimated multipliers are then made to satisfy these equations
exactly, in the field of the roots, together with those by which the function values cancel.
"""

from collections.abc import Hashable, Mapping, Sequence
from functools import cache

from flint import fmpq

from symbolic.language.build import total
from symbolic.language.tree import ONE, Expr, Num
from verify.kernel.goal import Goal
from verify.kernel.rules.vectors import Square
from verify.search.estimation.forms import Forms
from verify.search.estimation.setting import curvatures
from verify.search.polynomial.conic.chart import at_values
from verify.search.polynomial.conic.semidefinite import Subspace
from verify.search.polynomial.conic.towers import Radical, Tower
from verify.search.terms.constants import fraction_near

Coefficients = Mapping[Hashable, Radical]
Run = tuple[dict[int, Radical], Coefficients]
"""A method on the line: a number for each vector of the basis, and for each function value."""
_CUTS = (1e-7, 1e-5, 1e-3)


class Extremes:
    """Exact arithmetic on the terms of `forms`, at fixed values of the parameters."""

    def __init__(self, forms: Forms, basis: Mapping[int, Expr], parameters: Mapping[int, fmpq]) -> None:
        self.forms, self.basis, self._parameters = forms, basis, dict(parameters)
        roots = [atom for atom in forms.ring.atoms if atom.op == "sqrt" and forms.is_constant(atom)]
        radicands = {forms.scalars.index(root): forms.lower(forms.ring.quotient(root.args[0])) for root in roots}
        self.tower = Tower(radicands, forms.constants)
        self.exact = cache(self._exact)
        self.zero = self.exact(ONE)[0] * 0

    def _exact(self, term: Expr) -> dict[Hashable, Radical]:
        entries = self.forms.entries(term).items()
        return {
            key: self.tower.number((at_values(a, self._parameters), at_values(b, self._parameters)))
            for key, (a, b) in entries
        }

    def attaining(self, slack: Coefficients, goal: Goal) -> list[Run]:
        """Runs from one start at which the slack is zero. Huber's slope is that at which it has a double root."""
        if sum(self.forms.vectors[i].op != "grad" for i in self.basis) != 1 or not curvatures(goal):
            return []
        one, zero, (m, L) = self.zero + 1, self.zero, curvatures(goal)
        low, high = (self.exact(end / self.forms.unit).get(0, zero) for end in (m, L))
        runs = [self._run(one, low, zero), self._run(one, high, zero)]
        if high - low:
            a, both, c = (self._at(slack, *run) for run in (runs[0], *(self._run(x, low, one) for x in (one, zero))))
            runs += [self._run(one, low, (a + c - both) / (c * 2))] if a and c else []
        return [run for run in runs if not self._at(slack, *run)]

    def certificate(
        self, terms: Sequence[Coefficients], goal: int, tight: Sequence[Run], estimates: Sequence[float]
    ) -> tuple[list[Expr], list[Square]] | None:
        """A multiplier for each of the terms, positive for that at `goal`, and the squares that cancel their sum."""
        slack = {n for n, term in enumerate(terms) if any(self._at(term, *run) for run in tight)}
        for cut in _CUTS if tight else ():
            space: Subspace[Radical] = Subspace()
            used = {n: term for n, term in enumerate(terms) if n not in slack and abs(estimates[n]) > cut}
            for key in {key for term in used.values() for key in term if not isinstance(key, tuple)}:
                space.impose({n: term[key] for n, term in used.items() if key in term})
            for v, _ in tight:
                for i in self.basis:
                    space.impose(
                        {
                            n: sum((self._entry(term, i, j) * v[j] for j in self.basis), self.zero)
                            for n, term in used.items()
                        }
                    )
            for tolerance in (1e-3, 1e-6, 1e-11):
                near = {n: fraction_near(estimates[n], tolerance * abs(estimates[n])) for n in used}
                exact = {n: self.zero + sum((c * near[j] for j, c in space.of(n).items()), self.zero) for n in used}
                if (
                    exact.get(goal)
                    and all(float(x) >= 0 for x in exact.values())
                    and (squares := self._squares(terms, exact)) is not None
                ):
                    return [self._expression(exact.get(n, self.zero)) for n in range(len(terms))], squares
        return None

    def _entry(self, term: Coefficients, i: int, j: int) -> Radical:
        return term.get((min(i, j), max(i, j)), self.zero) * (1 if i == j else fmpq(1, 2))

    def _at(self, term: Coefficients, vectors: Mapping[int, Radical], values: Coefficients) -> Radical:
        entries = (
            (key, c) for key, c in term.items() if isinstance(key, tuple) and key[0] in vectors and key[1] in vectors
        )
        products = (c * vectors[i] * vectors[j] for (i, j), c in entries)
        return sum(products, self.zero) + sum((c * values[key] for key, c in term.items() if key in values), self.zero)

    def _run(self, start: Radical, curvature: Radical, slope: Radical) -> Run:
        """On f(x) = curvature·x²/2 + slope·x − drop, which joins x²/2 smoothly; but f(xstar) = 0."""
        forms = self.forms
        known: dict[Hashable, Radical] = {}
        centres: set[Hashable] = {forms.codes[v] for i, v in enumerate(forms.vectors) if i not in self.basis}

        @cache
        def place(x: Expr) -> Radical:
            terms = (c.polynomial * known[key].polynomial for key, c in self.exact(x).items())
            return Radical(self.tower, sum(terms, self.zero.polynomial))

        for i, atom in reversed(list(enumerate(forms.vectors))):
            free = start if i in self.basis else self.zero
            known[forms.codes[atom]] = curvature * place(atom.args[1]) + slope if atom.op == "grad" else free
        values: dict[Hashable, Radical] = {}
        drop = slope * slope / (curvature * -2 + 2) if slope else slope
        for key, atom in forms.values.items():
            x = place(atom.args[1])
            values[key] = (
                self.zero if centres.issuperset(self.exact(atom.args[1])) else (curvature * x / 2 + slope) * x - drop
            )
        return {i: known[forms.codes[forms.vectors[i]]] for i in self.basis}, values

    def _squares(self, terms: Sequence[Coefficients], multipliers: Mapping[int, Radical]) -> list[Square] | None:
        """The LDLᵀ factorisation of what the weighted premises leave, if that is semidefinite."""
        Q = {
            (i, j): sum((self._entry(terms[n], i, j) * x for n, x in multipliers.items()), self.zero) * -1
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
