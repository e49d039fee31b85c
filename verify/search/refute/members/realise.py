"""From a numerical worst case to explicit members with exact numbers.

The unknowns are rounded, as coarsely as leaves every inequality true, and the equations are then solved exactly. On the
line a formula goes through the samples (see `through`); in more dimensions the samples themselves are the witness.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from flint import fmpq

from symbolic.language.build import call
from symbolic.language.classes import CLASSES
from symbolic.language.explicit import is_object
from symbolic.language.sorts import FUNCTION, SET, VECTOR
from symbolic.language.tree import ZERO, Expr, Num, Var
from verify.kernel.members.terms import point
from verify.search.polynomial.conic.semidefinite import Subspace
from verify.search.refute.members.shapes import Bounds
from verify.search.refute.members.through import through
from verify.search.refute.members.unknowns import Form, Sample, Vector
from verify.search.refute.members.worst_case import Solution, WorstCase


class Rounded:
    """Exact coordinates for the vector unknowns of a worst case, and exact values for the real ones."""

    def __init__(self, case: WorstCase, solution: Solution, digits: int, grain: fmpq | None = None) -> None:
        self.case, self.dimension, self.grain = case, solution.dimension, grain or fmpq()
        self.unit = 10 ** (digits + 3)
        self.vectors = [[fmpq(round(t * 10**digits), 10**digits) for t in row] for row in solution.vectors.tolist()]
        self.reals = [fmpq(round(t * 10 ** (digits + 1)), 10 ** (digits + 1)) for t in solution.reals.tolist()]
        groups: dict[int, list[Form]] = defaultdict(list)
        for form in (condition.form for condition in case.conditions if condition.op == "eq"):
            pairs = [key for key in form if isinstance(key, tuple) and set(key) <= set(case.basis)]
            has_value = any(key in case.values for key in form if isinstance(key, int))
            groups[len(self.vectors) if has_value or not pairs else max(map(max, pairs))].append(form)
        for last in sorted(groups):
            self._solve(groups[last], self.vectors[last] if last < len(self.vectors) else self.reals)

    def _solve(self, equations: Sequence[Form], numbers: list[fmpq]) -> None:
        """As if they were affine in these numbers, which they are unless the square of a vector is among them."""
        space: Subspace[fmpq] = Subspace()
        for form in equations:
            here, slopes = self.value(form), {}
            for i in range(len(numbers)):
                numbers[i] += 1
                slopes[i] = self.value(form) - here
                numbers[i] -= 1
            space.impose({i: c for i, c in (slopes | {-1: here}).items() if c})
        for i, row in space.solved.items():
            if i >= 0:
                numbers[i] += row.get(-1, fmpq())

    def value(self, form: Form) -> fmpq:
        def each(key: object) -> fmpq:
            if isinstance(key, tuple):
                return sum(map(fmpq.__mul__, self.vectors[key[0]], self.vectors[key[1]]), fmpq())
            return self.reals[key] if isinstance(key, int) else fmpq(1)

        return sum((c * each(key) for key, c in form.items()), fmpq())

    @property
    def is_feasible(self) -> bool:
        floats = Solution(
            np.array([[float(t) for t in row] for row in self.vectors]), np.array([float(t) for t in self.reals])
        )
        slacks, exact = self.case.slacks(floats), self.case.kinds == "eq"
        return bool((slacks[~exact] > 1e-13).all() and (np.abs(slacks[exact]) < 1e-12).all())

    def coordinates(self, vector: Vector) -> list[fmpq]:
        terms = self.case.reduced(vector).items()
        exact = [sum((c * self.vectors[i][n] for i, c in terms), fmpq()) for n in range(self.dimension)]
        # Where the coefficients are rounded themselves, no sample is hit exactly in any case.
        return (
            exact
            if self.case.unknowns.is_exact
            else [fmpq((t * self.unit + fmpq(1, 2)).floor(), self.unit) for t in exact]
        )

    def point(self, vector: Vector) -> Expr:
        return point(map(Num, self.coordinates(vector)))

    def real(self, index: int | None) -> fmpq:
        return (
            sum((c * self.reals[i] for i, c in self.case.reals.of(index).items()), fmpq())
            if index is not None
            else fmpq()
        )

    def member(self, f: Expr, classes: Sequence[Expr]) -> Expr:
        """One that the failure does not involve has a single sample, at 0."""
        samples = sorted(self.case.samples.get(f) or [Sample({}, {})], key=lambda sample: bool(sample.slope))
        if self.dimension == 1:
            rows = [(self.coordinates(s.point)[0], self.coordinates(s.slope)[0], self.real(s.value)) for s in samples]
            if f.sort == SET:
                return call("box", call("[]", min(rows)[0], max(rows)[0]))
            named = {key for condition in self.case.conditions for key in condition.form}
            has_values = any(named.intersection(self.case.reals.of(s.value)) for s in samples if s.value is not None)
            has_values |= f in self.case.unknowns.throughout
            formula = through(rows, Bounds.of(classes), has_values, self.grain)
            return formula if f.sort == FUNCTION else call("slopes", formula)
        if f.sort == SET:
            return call("hull", *dict.fromkeys(self.point(s.point) for s in samples))
        if f.sort == FUNCTION:
            return call(
                "interpolant" if self.case.unknowns.is_exact and f not in self.case.unknowns.throughout else "envelope",
                *(call("sample", self.point(s.point), self.point(s.slope), self.real(s.value)) for s in samples),
            )
        return call("pairs", *(call("pair", self.point(s.point), self.point(s.slope)) for s in samples))

    def of(self, x: Var, classes: Sequence[Expr]) -> Expr:
        """The value of an abstract variable. What the failure does not involve is 0."""
        if is_object(x) and x.sort.kind != "map":
            if not x.sort.sequence:
                return self.member(x, classes)
            terms = {f.args[1]: self.member(f, classes) for f in self.case.samples if f.args[:1] == (x,)}
            return call(
                "table",
                self.member(Var("#other", x.sort.element), classes),
                *(part for pair in terms.items() for part in pair),
            )
        rows = [
            [
                self.point(part) if isinstance(part, dict) else Num(part)
                for part in (*args, value if isinstance(value, dict) else self.real(value))
            ]
            for y, args, value in self.case.unknowns.named.values()
            if y is x
        ]
        zero = self.point({}) if (x.sort.signature or [x.sort.element])[-1] == VECTOR else ZERO
        if x.sort.kind == "map":
            return call("cases", zero, *(call("case", *row) for row in rows))
        return (
            call("table", zero, *(part for row in rows for part in row))
            if x.sort.sequence
            else rows[0][0]
            if rows
            else zero
        )


def realisations(
    case: WorstCase, solution: Solution, classes: Mapping[Var, Sequence[Expr]]
) -> Iterator[dict[Var, Expr]]:
    """A value for each of the variables that `classes` lists; none if no member is known to go through the samples."""
    narrow = [[each for each in given if each.op != "differentiable"] for given in classes.values()]
    interpolate = all(len(given) <= 1 and all(CLASSES[each.op].interpolates for each in given) for given in narrow)
    is_placed = case.unknowns.is_exact or all(x.sort.kind != "operator" for x in classes)
    if solution.dimension == 1 or (interpolate and is_placed):
        for digits in range(1, 14):
            if (rounded := Rounded(case, solution, digits)).is_feasible:
                yield {x: rounded.of(x, given) for x, given in classes.items()}
                return


def sketch(case: WorstCase, solution: Solution, classes: Mapping[Var, Sequence[Expr]]) -> dict[Var, Expr]:
    """Members near a solution on the line that leaves no room for rounding. They are yet to be polished."""
    rounded = Rounded(case, solution, 9, fmpq(1, 10**5))
    return {x: rounded.of(x, given) for x, given in classes.items()}
