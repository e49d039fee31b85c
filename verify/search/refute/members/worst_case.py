"""Counterexamples from the primal side of a performance estimate, at fixed values of the parameters.

The unknowns are the Gram matrix of the start and the gradients, and the function values. The program maximises the
margin by which the claim fails. A Gram matrix of rank one is data on the line, so a penalty drives it toward its top
eigenvector; if the failure does not survive that, the data stay in their own dimension.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from symbolic.language.build import FALSE, ORIGIN, call, eq
from symbolic.language.sorts import VECTOR
from symbolic.language.tree import ONE, Expr
from verify.kernel.goal import Goal
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import interpolation, weighted_slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.forms import Form, Forms, approximate
from verify.search.estimation.setting import Setting, is_vector_relation, unit_of
from verify.search.polynomial.conic.semidefinite import Linear
from verify.search.polynomial.conic.solver import Array, minimise, symmetric, triangle

MAX_POINTS = 24
_VISIBLE = 1e-7
_PENALTIES = (0.01, 0.1, 1, 3, 10, 30)


@dataclass(frozen=True, slots=True)
class Data:
    """Coordinates for each vector atom and a number for each value, in the claim's own units."""

    vectors: Mapping[Expr, Array]
    values: Mapping[Expr, float]


class WorstCase:
    """The goal's hypotheses are memberships, and `failure` lists linear comparisons that make the claim false."""

    def __init__(self, at: Attempt, centres: Mapping[Expr, Expr], failure: Sequence[Expr]) -> None:
        self.at = at
        goal = Goal.of((*at.goal.hypotheses, *(eq(call("grad", f, x), ORIGIN) for f, x in centres.items())), FALSE)
        self.equations = [p.args[0] - p.args[1] for p in failure if p.op == "eq" and is_vector_relation(p)]
        self.premises = [p for p in failure if p.op != "eq" or not is_vector_relation(p)]
        terms = [weighted_slack(ONE, premise) for premise in self.premises]
        self.terms = [*terms, *self.equations]
        self.setting = Setting(goal, self.terms)
        self.links = self.setting.links(self.terms).every
        self.is_small = len(self.links) <= MAX_POINTS**2
        if self.is_small:
            between = [slack(interpolation(*link)) for link in self.links]
            squares = [call("dot", u, u) for u in self.equations]
            groups = [[term] for term in (*terms, *between, *squares)]
            self.forms = Forms(goal, self.setting.ring, groups, unit_of(goal))
            self.basis = list(self.forms.basis(form for (form,) in self.forms.groups))
            self.n, self.size = len(self.basis), len(self.basis) * (len(self.basis) + 1) // 2
            self.rows = np.array([self._row(form) for (form,) in self.forms.groups[: len(terms) + len(between)]])

    def _row(self, form: Form) -> Array:
        """Over the triangle of the Gram matrix, the values, and a number that stands for 1."""
        place = {i: position for position, i in enumerate(self.basis)}
        values: dict[Hashable, int] = {code: self.size + position for position, code in enumerate(self.forms.values)}
        row = np.zeros(self.size + len(values) + 1)
        for (key, _), c in form.coefficients.items():
            if not isinstance(key, tuple):
                row[values.get(key, -1)] += float(c)
            elif key[0] in place and key[1] in place:
                row[place[key[1]] * (place[key[1]] + 1) // 2 + place[key[0]]] += float(c)
        return row

    def linear(self, vector: Expr) -> Linear:
        """The coefficient of each vector atom, by its position in the ring."""
        ring = self.setting.ring
        top, bottom = ring.quotient(vector)
        slopes = ((i, top.derivative(i)) for i, atom in enumerate(ring.atoms) if atom.sort == VECTOR)
        return {i: approximate(ring.expression(c) / ring.expression(bottom)) for i, c in slopes if not c.is_zero()}

    def candidates(self) -> Iterator[Data]:
        """On the line if possible; last, with room in every interpolation inequality, in full dimension."""
        roomy = 0.1 if self.equations else 0.0
        if (solution := self._solve(roomy)) is None:
            return
        for penalty in (0, *_PENALTIES):
            if (
                penalty
                and (solution := self._solve(roomy, penalty * np.linalg.eigh(self._gram(solution))[1][:, :-1])) is None
            ):
                break
            heights = np.linalg.eigvalsh(self._gram(solution))
            if self.n == 1 or heights[-2] < 1e-5 * heights[-1]:
                yield self._data(solution, 1)
                break
        if (solution := self._solve(0.1)) is not None:
            heights = np.linalg.eigvalsh(self._gram(solution))
            yield self._data(solution, int(np.sum(heights > 1e-2 * solution[-1] / self.n)) or 1)

    def _gram(self, solution: Array) -> Array:
        return symmetric(solution[: self.size], self.n)

    def _solve(self, room: float, unwanted: Array | None = None) -> Array | None:
        """The unknowns, then the margin. The Gram matrix has trace 1, and is penalised on the columns of `unwanted`."""
        self.at.check_time()
        width = self.rows.shape[1]
        identity, diagonal = np.eye(width + 1), np.equal(*triangle(self.n)) * 1.0
        kinds = [premise.op for premise in self.premises]
        shares = [float(op in ("lt", "ne")) or room for op in kinds] + [room] * len(self.links)
        rows = np.column_stack([self.rows, np.negative(shares)])
        exact = np.array([op == "eq" for op in kinds] + [False] * len(self.links))
        trace = np.pad(diagonal, (0, width + 1 - self.size)) + identity[width - 1]
        equations = [trace, *np.pad(self.rows[exact], ((0, 0), (0, 1))), *self._vector_equations(width + 1)]
        bounds = [identity[width - 1] - identity[width] if self.rows[:, -1].any() else identity[width - 1]]
        bounds += [10 * trace + sign * identity[j] for j in range(self.size, width - 1) for sign in (1, -1)]
        cost = -identity[width]
        if unwanted is not None:
            cost = (
                cost
                + np.pad((unwanted @ unwanted.T)[triangle(self.n)] * (2 - diagonal), (0, width + 1 - self.size)) * 1e-2
            )
        entries = np.vstack([identity[: self.size], rows[~exact], *bounds])
        sizes = [self.n] + [1] * (len(entries) - self.size)
        targets = np.eye(len(equations))[0]
        optimum = minimise(cost, np.array(equations), targets, entries, sizes, self.at.search.seconds_left)
        return optimum.point if optimum and (optimum.point[-1] > _VISIBLE or unwanted is not None) else None

    def _vector_equations(self, width: int) -> Iterator[Array]:
        atoms, unit = self.setting.ring.atoms, float(approximate(self.forms.unit))
        for equation in self.equations:
            given = {
                atoms[i]: float(c) * (unit if atoms[i] in self.forms.slopes else 1)
                for i, c in self.linear(equation).items()
            }
            a = np.array([given.get(self.forms.vectors[i], 0) for i in self.basis])
            for row in np.eye(self.n):
                both = np.outer(a, row) + np.outer(row, a)
                yield np.pad((both - np.diag(np.diag(both)) / 2)[triangle(self.n)], (0, width - self.size))

    def _data(self, solution: Array, dimension: int) -> Data:
        heights, directions = np.linalg.eigh(self._gram(solution))
        factor = (directions * np.sqrt(np.maximum(heights, 0)))[:, ::-1][:, :dimension]
        starts = [row for row, i in zip(factor, self.basis, strict=True) if self.forms.vectors[i].op != "grad"]
        longest = max(starts, key=np.linalg.norm, default=factor[0])
        scale = np.sqrt(solution[-2]) if self.rows[:, -1].any() else np.linalg.norm(longest) or 1
        factor *= np.copysign(1, longest[0]) / scale
        unit = float(approximate(self.forms.unit))
        vectors = {atom: np.zeros(dimension) for atom in self.forms.vectors}
        for row, i in zip(factor, self.basis, strict=True):
            vectors[self.forms.vectors[i]] = row * (unit if self.forms.vectors[i] in self.forms.slopes else 1)
        heights = solution[self.size : -2] * unit / scale**2
        return Data(vectors, dict(zip(self.forms.values.values(), heights.tolist(), strict=True)))
