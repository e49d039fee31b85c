"""Performance estimation with an exact answer: a goal that is linear in inner products and function values.

The goal's negation, the other premises and the interpolation inequalities are given multipliers such that their sum,
with a sum of squares, is identically zero. The rule `gram` checks that.

Reference: Drori and Teboulle, Performance of first-order methods for smooth convex minimization: a novel approach,
Mathematical Programming 145 (2014).
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import product
from math import prod
from operator import mul, sub
from random import Random

import numpy as np
from flint import fmpq

from symbolic.language.build import FALSE, le, lt, negate, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num
from verify.kernel.expansion import Expansion
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.vectors import Square, weighted_slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.extremes import Extremes
from verify.search.estimation.facts import Fact
from verify.search.estimation.forms import Form, Forms, Powers, Unbounded
from verify.search.estimation.identity import Identity, Multiplier, highest, is_too_large, solved
from verify.search.estimation.linear import is_linear
from verify.search.estimation.parameters import rational_goal
from verify.search.estimation.setting import curvatures, is_vector_relation, scalar_bounds, unit_of, vector_premises
from verify.search.estimation.signs import Factors, positive, with_sign
from verify.search.estimation.supply import Supply
from verify.search.estimation.unrolling import counter
from verify.search.polynomial.conic.semidefinite import Cone, echelon
from verify.search.sequences.powers import normalise_powers
from verify.search.terms.constants import fraction_near

MAX_AXES, MAX_RAISE = 3, 5
"""Of parameters besides the scale, and of degrees that a multiplier may have beyond those of the forms."""
_FEW_FACTS, _LOW_DEGREE = 14, 2
_STRICT, _PINS = ("lt", "ne"), (fmpq(1, 3), fmpq(4))


def by_program(at: Attempt) -> None:
    """A goal about the terms near a step k is read in the state of the method there, or else one step earlier."""
    conclusion = at.goal.conclusion
    if not (conclusion is FALSE or is_vector_relation(conclusion) or is_linear(slack(conclusion))):
        return
    if conclusion.op == "ne" or (conclusion.op == "eq" and is_comparison(conclusion)):
        return
    is_near = counter(conclusion, *vector_premises(at.goal))
    at = rational_goal(normalise_powers(at) if is_near else at)
    try:
        if not any(
            at.tries(partial(_estimate, depth=depth), 0.7 if is_near else 1) for depth in range(1 + bool(is_near))
        ):
            raise Stuck(at.goal)
    except Unbounded as unbounded:
        with_sign(at, unbounded)


def _estimate(at: Attempt, depth: int) -> None:
    """The lines of a run are followed `depth` steps further back than the goal's terms."""
    supply, problems = Supply(at, depth=depth, sparing=True), list["Estimate"]()
    for facts in _choices(supply):
        problems.append(Estimate(at, supply, facts))
        if problems[-1].proves(0):
            return
    for raised, problem in product(range(1, MAX_RAISE + 1), problems):
        if problem.is_promising and problem.proves(raised):
            return
    raise Stuck(at.goal)


def _choices(supply: Supply) -> Iterator[list[Fact]]:
    """Ever more facts: those between neighbours, all of them, and those that bring new points."""
    count = -1
    if len(near := supply.facts) > _FEW_FACTS:
        yield near
        count = len(near)
    for more in (supply.complete, supply.widen):
        more()
        if count < len(facts := supply.facts):
            yield facts
            count = len(facts)


class Estimate:
    """The first of the `facts` is the goal's negation, unless the goal is `false`."""

    def __init__(self, at: Attempt, supply: Supply, facts: Sequence[Fact]) -> None:
        self.at, self.supply, conclusion = at, supply, at.goal.conclusion
        apart = [h for h in at.goal.hypotheses if h.op == "ne" and is_vector_relation(h)]
        self.facts = [*map(Fact, [*([] if conclusion is FALSE else [negate(conclusion)]), *apart]), *facts]
        self._lower()
        if any(self.forms.is_number(key) for (form,) in self.forms.groups for key, _ in form.coefficients):
            self.facts += map(Fact, self._bounds_on_numbers(self.terms))
            self._lower()
        self.basis = self.forms.basis(form for (form,) in self.forms.groups)

    def _lower(self) -> None:
        goal, self.terms = self.at.goal, [weighted_slack(ONE, fact.statement) for fact in self.facts]
        covered = [*self.terms, unit_of(goal), *map(slack, scalar_bounds(goal)), *curvatures(goal)]
        self.forms = Forms(
            goal, Expansion(covered, self.supply.definitions(covered)), [[t] for t in self.terms], unit_of(goal)
        )

    def _bounds_on_numbers(self, terms: Sequence[Expr]) -> list[Expr]:
        """What is known of the numbers that stand alone in the premises, as a tolerance or a radius does."""
        alone = set(self.forms.numbers)
        squares = (t for t in subterms(*terms) if t.op == "pow" and t.args[0] in alone and t.args[1].rational == 2)
        bounds = (h for h in scalar_bounds(self.at.goal) if not alone.isdisjoint(subterms(h)))
        return [lt(0, 1), *bounds, *(le(0, square) for square in squares)]

    def _identity(self, forms: Sequence[Form], raised: int) -> tuple[Identity, list[Multiplier]]:
        identity = Identity(Cone(), self.basis, tuple(d + raised for d in highest(form.degrees for form in forms)))
        return identity, [identity.weigh(form, signed=op == "eq") for form, op in zip(forms, self.kinds, strict=True)]

    @property
    def kinds(self) -> list[str]:
        return [fact.statement.op for fact in self.facts]

    @cached_property
    def is_promising(self) -> bool:
        """Higher degrees are no help if there is no certificate even at single values of the parameters."""
        return 0 < len(self.forms.axes) <= MAX_AXES and all(map(self._holds_at, _PINS))

    def _holds_at(self, y: fmpq) -> bool:
        """With y for each coordinate; but that of a root is what its relation asks for."""
        pins = dict.fromkeys(range(len(self.forms.axes)), y)
        for axis, relation in self.forms.relations():
            polynomial = np.zeros(max(powers[axis] for powers in relation) + 1)
            for powers, c in relation.items():
                polynomial[powers[axis]] += float(
                    prod((pins[i] ** n for i, n in enumerate(powers) if i != axis), start=c)
                )
            roots = [z.real for z in np.roots(polynomial[::-1]) if z.imag == 0 and z.real > 0]
            if not roots:
                return True
            pins[axis] = fraction_near(max(roots), 1e-12)
        identity, unknowns = self._identity([form.pinned(pins) for (form,) in self.forms.groups], 0)
        identity.close()
        strict = [
            j for unknown, op in zip(unknowns, self.kinds, strict=True) if op in _STRICT for j in unknown.values()
        ]
        found = identity.cone.estimate(self.at)
        return found is not None and any(found.get(j, 0) > 1e-6 for j in strict)

    def proves(self, raised: int) -> bool:
        forms, kinds = [form for (form,) in self.forms.groups], self.kinds
        if is_too_large(self.basis, [d + raised for d in highest(form.degrees for form in forms)]):
            return False
        identity, unknowns = self._identity(forms, raised)
        cone, degrees = identity.cone, identity.degrees
        for _, relation in self.forms.relations():
            identity.modulo(relation)
        identity.close()
        strict = [n for n, kind in enumerate(kinds) if kind in _STRICT]
        rounded = bool(self.forms.constants)
        if not strict or (rounded and degrees):
            return False
        if not rounded and self._is_plain and self._has_long_numbers(degrees):
            identity.vanish_on(self._attained(strict[0], degrees))
        found = None
        wanted = [j for n in strict for j in unknowns[n].values()]
        if point := cone.interior_point(wanted, self.at, exact=not (rounded and self._is_plain), sparse=True):
            multipliers = [
                self.forms.homogeneous(solved(unknown, point), tuple(map(sub, degrees, form.degrees)))
                for form, unknown in zip(forms, unknowns, strict=True)
            ]
            squares = list(identity.squares(self.forms, point))
            found = multipliers, self._remainder(multipliers, squares) if rounded else squares
        elif rounded and self._is_plain:
            found = self._on_the_face(cone, [unknown[()] for unknown in unknowns], strict[0])
        if found:
            self._certify(*found, next(found[0][n] for n in strict if found[0][n] is not ZERO))
        return bool(found)

    @property
    def _is_plain(self) -> bool:
        """Is it a bound on a few gradient steps on one smooth function, with nothing assumed?"""
        vectors = all(
            v.op in ("grad", "variable", "at") and not any(x.sort == INT for x in v.free) for v in self.forms.vectors
        )
        return vectors and bool(curvatures(self.at.goal)) and all(fact.rule == "class_law" for fact in self.facts[1:])

    def _has_long_numbers(self, degrees: Powers) -> bool:
        """Powers of 1 − m/L, or of a parameter, make a tight bound's numbers too long to be recognised from floats."""
        strongly_convex = curvatures(self.at.goal)[0] is not ZERO
        return max(degrees) > _LOW_DEGREE if degrees else strongly_convex

    def _scaled_terms(self) -> list[Expr]:
        factors = Factors(self.forms)
        return [factors.of(form.ratio) * term for (form,), term in zip(self.forms.groups, self.terms, strict=True)]

    def _attained(self, goal: int, degrees: Powers) -> Iterator[tuple[Sequence[fmpq], dict[int, fmpq]]]:
        """Coordinates y, each with the vectors of a run that attains the bound there."""
        random, runs = Random(0), []
        for _ in range(prod(2 * d + 1 for d in degrees)):
            y = [fmpq(random.randint(1, 400), 101) for _ in degrees]
            field = Extremes(self.forms, self.basis, self.forms.parameters_at(y))
            runs.append((y, field.attaining(field.exact(self.terms[goal]), self.at.goal)))
            if not runs[-1][1]:
                return
        for y, attaining in runs:
            yield from ((y, {i: x.rational for i, x in run[0].items()}) for run in attaining)

    def _remainder(self, multipliers: Sequence[Expr], near: Sequence[Square]) -> list[Square]:
        """The exact matrix that cancels the weighted premises, where the search had only rounded constants.

        A direction in which the form `near` vanishes is one that no premise sees, such as a linear function added to f
        and taken from h. That holds for any constants, so the matrix is written in a basis without it.
        """
        entries = self.forms.entries(-total(map(mul, multipliers, self._scaled_terms())))
        exact = {
            key: self.forms.expression(top) / self.forms.expression(bottom) for key, (top, bottom) in entries.items()
        }
        place, squares = {u: i for i, u in self.basis.items()}, list[Square]()
        for _, vectors, rounded in near:
            basis = echelon([[q.rational or fmpq(0) for q in row] for row in rounded])
            rows = [place[vectors[pivot]] for pivot in basis]
            Q = tuple(tuple(exact.get((min(i, j), max(i, j)), ZERO) / (1 + (i != j)) for j in rows) for i in rows)
            combined = tuple(total(Num(c) * vectors[j] for j, c in row.items()) for row in basis.values())
            squares.append((ONE, combined, Q))
        return squares

    def _on_the_face(self, cone: Cone, unknowns: Sequence[int], goal: int) -> tuple[list[Expr], list[Square]] | None:
        if (estimates := cone.estimate(self.at)) is None:
            return None
        with suppress(ZeroDivisionError):  # the roots depend on one another, or a constant is no root
            field = Extremes(self.forms, self.basis, self.forms.parameters_at(()))
            terms = [field.exact(term) for term in self._scaled_terms()]
            tight = field.attaining(terms[goal], self.at.goal)
            return field.certificate(terms, goal, tight, [estimates.get(j, 0) for j in unknowns])
        return None

    def _certify(self, multipliers: list[Expr], squares: list[Square], leading: Expr) -> None:
        """`leading` is the multiplier of a strict premise."""
        factors = Factors(self.forms)
        scaled = zip(multipliers, self.forms.groups, self.facts, strict=True)
        weighted = [(m * factors.of(form.ratio), fact) for m, (form,), fact in scaled if m is not ZERO]
        sides = [side for pair in self.forms.sides() for side in pair if side.rational is None]
        irrational = [*multipliers, *(weight for weight, _, _ in squares)] if self.forms.constants else []
        at = positive(self.at, factors.found)
        if not at.shows(lt(0, leading), seconds=1):
            at = positive(at, sides)
        signs = [lt(0, p) for p in (*factors.found, leading)]
        signs += (le(0, p) for p in (*sides, *irrational) if p.rational is None)
        self.supply.conclude(at, signs, weighted, squares)
