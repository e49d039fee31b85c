"""The coefficients of a potential V, as formulas in the parameters.

    V(j + 1) <= r·V(j)  at each step,        V(n) <= rⁿ⁻ⁿ⁰·V(n₀)  implies the bound at n.

Each term of the template is multiplied by powers of a clock: the step, or a sequence of the method's own. Both
conditions are linear in the coefficients. They are solved in floats at a few steps and parameters,
with as few facts as will do. With those facts alone the step is an identity, whose linear equations hold at every j,
and so leave one V up to its scale.

Reference: Taylor and Bach, Stochastic first-order methods: non-asymptotic and computer-aided analyses via potential
functions, COLT 2019.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations_with_replacement

import numpy as np

from symbolic.language.build import FALSE, call, le
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.expansion import Expansion, common_denominator
from verify.kernel.polynomials import Polynomial
from verify.kernel.rules.vectors import squared
from verify.search.core.attempt import Attempt
from verify.search.estimation.linear import summands
from verify.search.estimation.potentials.bound import Bound, following
from verify.search.estimation.potentials.condition import Condition, Unknown, independent, natural_vectors
from verify.search.estimation.potentials.field import Field, Number, eliminate
from verify.search.estimation.potentials.instances import near_ends, near_step
from verify.search.estimation.potentials.points import Points, typical_points
from verify.search.estimation.potentials.shape import with_squares
from verify.search.estimation.potentials.sparse import SHARED, Choice, Program, Solution
from verify.search.estimation.potentials.table import Table, by_atoms
from verify.search.estimation.potentials.templates import Template
from verify.search.estimation.supply import Supply, signed
from verify.search.terms.linear import generic, is_power
from verify.search.terms.rational import factored

_STEPS, _SHORT_STEPS, _FEW_STEPS, _HORIZON = (0, 1, 3, 7, 18), (0, 1, 2, 3, 5), (0, 2), 21
"""After the first: as a rule; where a clock grows geometrically; where nothing but a power depends on the step."""


def _anchored(expr: Expr) -> Expr:
    """With qᵏ⁺¹ as q·qᵏ."""
    return replace(expr, {p: generic(p) for p in subterms(expr) if is_power(p)})


class Fitting:
    """`low` is the least n of the bound. Raises `Rejected` if the terms are too many, or have no values in floats."""

    def __init__(self, at: Attempt, bound: Bound, template: Template, low: int) -> None:
        self.at, self.bound, self.template = at, bound, template
        j, n, first = bound.j, bound.n, template.first
        probes = [*template.numbers, *bound.sums, *map(squared, template.vectors)]
        near = [*probes, *(following(t, j) for t in probes)]
        last = [bound.slack, *(substitute(t, {j: index}) for t in probes for index in (n, first))]
        facts, definitions = [], list[Expr]()
        step, end = at.aside(FALSE, le(first, j), le(j + 1, n)), at.aside(FALSE, le(first, n))
        for terms, scratch in ((near, near_step(step, j)), (last, near_ends(end, first, n))):
            supply = Supply(scratch, terms)
            facts.append([_anchored(term) for term in signed(supply.facts)])
            definitions += (d for d in supply.definitions([*terms, *facts[-1]]) if not is_power(d.args[0]))
        steps = _SHORT_STEPS if any(map(is_power, bound.clocks)) else _STEPS if bound.ratio is ONE else _FEW_STEPS
        points = typical_points(at.goal, 16)
        points = points.spanning(bound.ratio) if bound.ratio.free else points[[0]]
        later = points.with_values(n, [first + _HORIZON]).with_values(j, [first + s for s in steps])
        ends = points.with_values(j, [first]).with_values(
            n, [first + _HORIZON] if bound.fixed else [max(first, low) + s for s in steps]
        )
        vectors = _moving_freely(template.vectors, [*facts[0], *bound.current], definitions, later)
        self.products = {
            (u, v): squared(u) if u is v else call("dot", u, v) for u, v in combinations_with_replacement(vectors, 2)
        }
        clocked = [
            (c, t) for t in (*template.numbers, *self.products.values()) for c in _clocks(bound, template, later)
        ]
        self.terms: list[tuple[Expr, Expr]] = [(ONE, t) for t in (*template.guesses, *bound.sums)]
        self.terms += ((c, t) for c, t in clocked if j in (c * t).free or bound.ratio is not ONE)
        self.terms += ((ONE, t) for t in bound.weighted[:1])
        parts, power = [c * t for c, t in self.terms], bound.power_after(n - first)
        changes = [_anchored(following(t, j) - bound.ratio * t) for t in parts]
        rooms = [_anchored(power * substitute(t, {j: first}) - substitute(t, {j: n})) for t in parts]
        target = _anchored(-bound.slack)
        moves = [_anchored(following(u, j) - u) for u in vectors]
        self.ring = Expansion([target, *changes, *moves, *rooms, *facts[0], *facts[1]], definitions)
        self.step = Condition(self.ring, later, None, changes, facts[0], moves)
        self.program = Program(at, [self.step, Condition(self.ring, ends, target, rooms, facts[1])], points.count)

    def potentials(self) -> Iterator[Expr]:
        """First those that the bound itself suggests, then the one that needs the fewest facts, and then one that
        weighs the bound's own terms as the bound does."""
        program, guesses = self.program, range(len(self.template.guesses))
        if not (found := program.solve(program.everything(range(len(guesses), len(self.terms))))):
            return
        for a in guesses:
            if (guessed := program.solve(program.everything([a]))) and guessed.coefficients.sum() > 0:
                yield self.terms[a][1]
        if V := self._exact(found):
            yield V
        own = (*self.bound.current, *self.bound.sums, ONE)
        rigid = [a for a, (_, t) in enumerate(self.terms) if t not in own and a not in guesses][::-1]
        if self.bound.weighted and (found := program.solve(program.everything(rigid))) and (V := self._exact(found)):
            yield V

    def _exact(self, solution: Solution) -> Expr | None:
        """The step is made sparse first, then V, and then the end, until the equations leave one V."""
        for focus, count in ((0, 1), (SHARED, 1), (1, 2)):
            for solution in self.program.sparser(solution, focus):  # noqa: B020
                if self.program.freedom(solution.choice, count) == 1:
                    space = self._solutions(solution.choice, count)
                    return self._expression(space[0], solution) if len(space) == 1 else None
        return None

    def _solutions(self, choice: Choice, count: int) -> list[dict[int, Number]]:
        """A basis of the coefficients that the equations of the step allow, or those of the step and of the end."""
        field, equations = Field(self.ring), list[dict[Unknown, Number]]()
        parts = zip(self.program.conditions, choice.supports, (self.bound.j, self.bound.n), strict=True)
        for condition, support, k in list(parts)[:count]:
            self.at.check_time()
            rows = condition.equations(field, choice.shared, support)
            weights = {unknown for row in rows for unknown in row if unknown[0] != "shared"}
            for row in eliminate(rows, weights)[1]:
                equations += [row] if k is self.bound.n and self.bound.fixed else self._at_every(k, row, field)
        solved, _ = eliminate(equations, {("shared", a) for a in choice.shared})
        free = [unknown for a in choice.shared if (unknown := ("shared", a)) not in solved]
        return [{p[1]: field.one} | {q[1]: value[p] for q, value in solved.items() if p in value} for p in free]

    def _at_every(self, k: Var, row: dict[Unknown, Number], field: Field) -> list[dict[Unknown, Number]]:
        """The equation holds at every step if each coefficient of what varies with the step vanishes."""
        groups: defaultdict[object, dict[Unknown, Number]] = defaultdict(dict)
        for unknown, top in zip(row, common_denominator([(c.top, c.bottom) for c in row.values()])[0], strict=True):
            for key, c in by_atoms(self.ring, top, lambda atom: k in atom.free).items():
                groups[key][unknown] = field.number(c, self.ring.one)
        return list(groups.values())

    def _expression(self, coefficients: dict[int, Number], solution: Solution) -> Expr:
        """Without denominators or a common factor, and with the sign that it has in floats."""
        tops = common_denominator([(c.top, c.bottom) for c in coefficients.values()])[0]
        common = reduce(Polynomial.gcd, tops)
        exact = {a: top / common for a, top in sorted(zip(coefficients, tops, strict=True), key=lambda pair: pair[0])}
        estimates = dict(zip(solution.choice.shared, solution.coefficients, strict=True))
        sign = 1 if sum(self.step.table.number(top)[0] * estimates[a] for a, top in exact.items()) > 0 else -1
        weights: dict[Expr, Expr] = {}
        for a, top in exact.items():
            for c, term in summands(self.terms[a][1], factored(self.ring, sign * top) * self.terms[a][0]):
                weights[term] = weights.get(term, ZERO) + c
        return with_squares(weights, self.products)


def _moving_freely(
    vectors: Sequence[Expr], terms: Sequence[Expr], definitions: Sequence[Expr], points: Points
) -> list[Expr]:
    """Independent ones, among those that the terms can see: a difference of two points, and never a point by itself."""
    if not (seen := natural_vectors(terms)) or not vectors:
        return []
    ring = Expansion([*seen, *vectors], definitions)
    table = Table(ring, points)
    columns = [table.column(ring.quotient(u)) for u in (*seen, *vectors)]
    keys = sorted({key for column in columns for key in column})
    matrix = np.nan_to_num([[column[key][-1] if key in column else 0 for column in columns] for key in keys])
    frame, candidates = matrix[:, independent(matrix[:, : len(seen)])], matrix[:, len(seen) :]
    missed = np.abs(candidates - frame @ np.linalg.lstsq(frame, candidates)[0]).max(axis=0)
    return [vectors[n] for n in independent(candidates * (missed < 1e-8))]


def _clocks(bound: Bound, template: Template, points: Points) -> list[Expr]:
    """Powers of the method's own sequences, or else of the step; and the bound's own. Each is made to grow."""

    def growing(clock: Expr) -> Expr:
        values = points.of(clock)
        return 1 / clock if values[-1] < values[0] else clock

    if bound.ratio is not ONE:
        return [ONE]
    own = [growing(t) ** power for t in template.sequences for power in (1, 2)]
    degree = max(1, bound.degree) if bound.clocks else max(2, bound.degree)
    plain = [bound.j**power for power in range(1, degree + 1) if not any(map(is_power, bound.clocks))]
    others = (c for c in bound.clocks if not any(c.op == "at" and c.args[0] is t.args[0] for t in template.sequences))
    return list(dict.fromkeys((ONE, *(own or plain), *map(growing, others))))
