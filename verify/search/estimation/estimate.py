"""Performance estimation with an exact answer: a goal that is linear in inner products and function values.

The goal's negation, the other premises and the interpolation inequalities are given multipliers such that their sum,
with a sum of squares, is identically zero. The rule `gram` checks that.

Reference: Drori and Teboulle, Performance of first-order methods for smooth convex minimization: a novel approach,
Mathematical Programming 145 (2014).
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import prod
from operator import mul, sub
from random import Random

import numpy as np
from flint import fmpq

from symbolic.language.build import le, lt, negate, total
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.expansion import reachable
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import Square, Weighted, gram, interpolation, weighted_slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.extremes import Extremes
from verify.search.estimation.forms import Form, Forms, Powers, scalar_bounds
from verify.search.estimation.identity import Identity, Multiplier, highest, is_too_large, solved
from verify.search.estimation.setting import Link, Setting, is_vector_relation, memberships, unit_of, vector_premises
from verify.search.estimation.signs import Factors, contrary, positive
from verify.search.estimation.unrolling import Unrolling, minimisers
from verify.search.polynomial.conic.semidefinite import Cone, simplest

MAX_AXES, MAX_RAISE = 3, 5
"""Of parameters besides the scale, and of degrees that a multiplier may have beyond those of the forms."""
_FEW_LINKS, _LOW_DEGREE = 20, 2
_STRICT, _PINS = ("lt", "ne"), (fmpq(1, 3), fmpq(4))


def estimate(at: Attempt, unrolling: Unrolling | None = None) -> None:
    """Raises `Unbounded`, as `Forms` does."""
    premises = _premises(contrary(at.aside(at.goal.conclusion)))
    terms = [weighted_slack(weight, premise) for weight, premise in premises]
    setting = Setting(at.goal.assuming(negate(at.goal.conclusion)), terms, unrolling)
    offered = setting.links(terms)
    choices = [offered.every] if len(offered.every) <= _FEW_LINKS else list(offered)
    centres = set(minimisers(at.goal))
    if centres.isdisjoint(subterms(*terms, under_binders=True)):
        choices.insert(0, [link for link in choices[0] if centres.isdisjoint(link[1:])])
    problems: dict[int, Estimate] = {}
    for raised in range(MAX_RAISE + 1):
        for n, links in enumerate(choices):
            if n == 0 or links != choices[n - 1]:
                problem = problems[n] = problems.get(n) or Estimate(at, setting, premises, links)
                if (raised == 0 or problem.is_promising) and problem.proves(raised, unrolling):
                    return
    raise Stuck(at.goal)


def estimate_near(at: Attempt, k: Var) -> None:
    """A goal about the terms near step k, through the state of the method there, or else one step earlier."""
    statements = (at.goal.conclusion, *vector_premises(at.goal))
    for cut in (0, -1):
        unrolling = Unrolling(k, statements, cut)

        def from_there(goal: Attempt, unrolling: Unrolling = unrolling) -> None:
            early = None
            if unrolling.definitions and not goal.shows(le(unrolling.first, k)):
                goal, early = goal.apply(logic.cases, le(unrolling.first, k))
            estimate(goal, unrolling)
            if early:
                early.solve()

        if at.tries(from_there, 0.7):
            return
    raise Stuck(at.goal)


def _premises(at: Attempt) -> list[Weighted]:
    """An equation of vectors counts once for each vector that it can be multiplied by."""
    premises: list[Weighted] = []
    found = vector_premises(at.goal)
    for h in found:
        if h.op == "eq" and is_vector_relation(h):
            nodes = reachable(side for premise in found for side in premise.args)
            premises += ((v, h) for v in nodes if v.sort == VECTOR and v.op in ("variable", "grad"))
        else:
            premises.append((ONE, h))
    return premises


class Estimate:
    def __init__(self, at: Attempt, setting: Setting, premises: Sequence[Weighted], links: Sequence[Link]) -> None:
        self.at, self.setting, self.links = at, setting, links
        self.premises = list(premises)
        self._lower()
        if any(self.forms.is_number(key) for (form,) in self.forms.groups for key, _ in form.coefficients):
            self.premises += ((ONE, h) for h in self._bounds_on_numbers(self.terms[len(links) :]))
            self._lower()
        self.basis = self.forms.basis(form for (form,) in self.forms.groups)

    def _lower(self) -> None:
        between = (slack(interpolation(*link)) for link in self.links)
        self.terms = [*between, *(weighted_slack(weight, premise) for weight, premise in self.premises)]
        self.forms = Forms(self.at.goal, self.setting.ring, [[term] for term in self.terms], unit_of(self.at.goal))

    def _bounds_on_numbers(self, terms: Sequence[Expr]) -> list[Expr]:
        """What is known of the numbers that stand alone in the premises, as a tolerance or a radius does."""
        alone = set(self.forms.numbers)
        squares = (t for t in subterms(*terms) if t.op == "pow" and t.args[0] in alone and t.args[1].rational == 2)
        bounds = (h for h in scalar_bounds(self.setting.goal) if not alone.isdisjoint(subterms(h)))
        return [lt(0, 1), *bounds, *(le(0, square) for square in squares)]

    def _identity(self, forms: Sequence[Form], raised: int) -> tuple[Identity, list[Multiplier]]:
        identity = Identity(Cone(), self.basis, tuple(d + raised for d in highest(form.degrees for form in forms)))
        return identity, [identity.weigh(form, signed=op == "eq") for form, op in zip(forms, self.kinds, strict=True)]

    @property
    def kinds(self) -> list[str]:
        return ["le"] * len(self.links) + [premise.op for _, premise in self.premises]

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
            pins[axis] = simplest(max(roots), 1e-12)
        identity, unknowns = self._identity([form.pinned(pins) for (form,) in self.forms.groups], 0)
        identity.close()
        strict = [
            j for unknown, op in zip(unknowns, self.kinds, strict=True) if op in _STRICT for j in unknown.values()
        ]
        found = identity.cone.estimate(self.at)
        return found is not None and any(found.get(j, 0) > 1e-6 for j in strict)

    def proves(self, raised: int, unrolling: Unrolling | None) -> bool:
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
        if len(self.premises) == 1 and not rounded and not unrolling and self._has_long_numbers(degrees):
            identity.vanish_on(self._attained(strict[0], degrees))
        found = None
        if point := cone.interior_point([j for n in strict for j in unknowns[n].values()], self.at, not rounded):
            multipliers = [
                self.forms.homogeneous(solved(unknown, point), tuple(map(sub, degrees, form.degrees)))
                for form, unknown in zip(forms, unknowns, strict=True)
            ]
            found = multipliers, self._remainder(multipliers) if rounded else list(identity.squares(self.forms, point))
        elif rounded and "eq" not in kinds:
            found = self._on_the_face(cone, [unknown[()] for unknown in unknowns], strict[0])
        if found:
            self._certify(*found, next(found[0][n] for n in strict if found[0][n] is not ZERO), unrolling)
        return bool(found)

    def _has_long_numbers(self, degrees: Powers) -> bool:
        """Powers of 1 − m/L, or of a parameter, make a tight bound's numbers too long to be recognised from floats."""
        strongly_convex = any(h.args[1].args[0] is not ZERO for h in memberships(self.at.goal))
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

    def _remainder(self, multipliers: Sequence[Expr]) -> list[Square]:
        """The exact matrix that cancels the weighted premises, where the search had only rounded constants."""
        entries = self.forms.entries(-total(map(mul, multipliers, self._scaled_terms())))
        exact = {
            key: self.forms.expression(top) / self.forms.expression(bottom) for key, (top, bottom) in entries.items()
        }
        Q = tuple(
            tuple(exact.get((min(i, j), max(i, j)), ZERO) / (1 + (i != j)) for j in self.basis) for i in self.basis
        )
        return [(ONE, tuple(self.basis.values()), Q)]

    def _on_the_face(self, cone: Cone, unknowns: Sequence[int], goal: int) -> tuple[list[Expr], list[Square]] | None:
        if (estimates := cone.estimate(self.at)) is None:
            return None
        with suppress(ZeroDivisionError):  # the roots depend on one another, or a constant is no root
            field = Extremes(self.forms, self.basis, self.forms.parameters_at(()))
            terms = [field.exact(term) for term in self._scaled_terms()]
            tight = field.attaining(terms[goal], self.at.goal)
            return field.certificate(terms, goal, tight, [estimates.get(j, 0) for j in unknowns])
        return None

    def _certify(
        self, multipliers: list[Expr], squares: list[Square], leading: Expr, unrolling: Unrolling | None
    ) -> None:
        """`leading` is the multiplier of a strict premise."""
        factors = Factors(self.forms)
        scaled = zip(multipliers, self.forms.groups, strict=True)
        weights = [ZERO if m is ZERO else m * factors.of(form.ratio) for m, (form,) in scaled]
        pairs = [(weight, *link) for weight, link in zip(weights, self.links, strict=False) if weight is not ZERO]
        own = zip(weights[len(self.links) :], self.premises, strict=True)
        weighted = [(weight * factor, premise) for weight, (factor, premise) in own if weight is not ZERO]
        sides = [side for pair in self.forms.sides() for side in pair if side.rational is None]
        irrational = [*multipliers, *(weight for weight, _, _ in squares)] if self.forms.constants else []
        at = positive(self.at, factors.found)
        if not at.shows(lt(0, leading), seconds=1):
            at = positive(at, sides)
        signs = [lt(0, p) for p in (*factors.found, leading)]
        signs += (le(0, p) for p in (*sides, *irrational) if p.rational is None)
        arguments = self.setting.definitions, tuple(signs), tuple(weighted), tuple(pairs), tuple(squares)
        for side in contrary(at).apply(gram, *arguments):
            (unrolling.prove if unrolling else Attempt.solve)(side)
