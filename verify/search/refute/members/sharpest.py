"""The constant at which a claim over classes turns true, from its performance estimate, and a witness just short of it.

With the other parameters fixed, the claim fails where R + t(c)·D > 0, for two linear forms R and D in the Gram matrix
and the values. It is homogeneous, so the largest t at which it fails is the largest R with D = −1: one program.

Its optimum leaves no room for rounding. If it lies on the line, a formula near it is polished, and that lies in the
class by construction. Otherwise a very little of a point with room is mixed in.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from time import process_time

import numpy as np
from flint import fmpq
from scipy.optimize import brentq

from symbolic.language.sorts import SortError
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel.goal import Rejected, require
from verify.kernel.parts import fixed
from verify.numeric.floats import Array
from verify.search.core.attempt import Search
from verify.search.refute.members.failures import conditions
from verify.search.refute.members.polish import polished
from verify.search.refute.members.realise import realisations, sketch
from verify.search.refute.members.refutation import MOST_REFUSALS, POLISH_SECONDS, Failure, Steps, Way
from verify.search.refute.members.worst_case import WorstCase
from verify.search.terms.constants import approximate, fraction_near

SURVEY_SECONDS, LEAST_ASSIGNMENTS = 0.25, 2
"""For further values of the other parameters."""
_LARGEST, _FLATTENING, _ROUNDS, _CHORDS = 1e4, 3000, 3, 8


@dataclass
class Ratio:
    """The program for one way to fail. t is 0 and 1 at the `probes`: two values of the constant, the harder first."""

    failure: Failure
    values: Mapping[Var, Expr]
    index: int
    probes: tuple[fmpq, fmpq]
    steps: Steps = ()

    def __post_init__(self) -> None:
        hard, easy = map(self.way, self.probes)
        self._still = frozenset(hard.atoms) & frozenset(easy.atoms)
        require(hard.blending.classes == easy.blending.classes, "the constant is a parameter of a class")
        self.case = self.posed(hard)
        self._size = len(self.case.unknowns.owners), self.case.unknowns.reals
        self.goals = self._goals(hard)
        moves = self._goals(easy) - self.goals
        self.move = moves[0]
        require(bool(self.move.any() and np.allclose(moves, self.move, atol=1e-13)), "the constant is no factor")

    def way(self, value: fmpq) -> Way:
        constant = self.failure.scalars[0].variable
        way = next(islice(self.failure.ways({constant: Num(value), **self.values}), self.index, None), None)
        if way is None:
            raise Rejected("the claim cannot fail so at this value")
        return way

    def posed(self, way: Way) -> WorstCase:
        """Its first rows are those that move with the constant."""
        if case := replace(way, atoms=sorted(way.atoms, key=self._still.__contains__)).posed(self.steps):
            return case
        raise Rejected("there are no vectors")

    def _goals(self, way: Way) -> Array:
        moving, unknowns = [atom for atom in way.atoms if atom not in self._still], self.case.unknowns
        require(all(atom.op == "lt" for atom in moving), "the constant is not only in the bound")
        found = conditions(moving, unknowns)[: len(moving)]
        is_alike = (len(unknowns.owners), unknowns.reals) == self._size and len(found) == len(moving) > 0
        require(is_alike and not any(each.diameter for each in found), "the constant is not only in the bound")
        return np.array([self.case.row_of(each) for each in found])

    def t(self, value: float) -> float:
        goals = self._goals(self.way(fraction_near(value, 1e-14 * abs(value))))
        return float((goals[0] - self.goals[0]) @ self.move / (self.move @ self.move))

    def is_on_the_line(self, value: float) -> bool:
        """If R and D do not give the claim at this value, they were only a chord of it, and a nearer one is needed."""
        goals = self._goals(self.way(fraction_near(value, 1e-14 * abs(value))))
        return bool(np.abs(goals - self.goals - self.t(value) * self.move).max() <= 1e-9 * np.abs(goals).max())

    def constant(self, t: float) -> float:
        """The value with this t. Unless t is affine in it, it keeps its sign."""
        hard, easy = map(float, self.probes)
        with suppress(Rejected):
            if abs(self.t(straight := hard + t * (easy - hard)) - t) < 1e-11 * (1 + abs(t)):
                return straight
        for factor in (1.0001, 2, 16, 1e3, 1e9):
            ends = sorted((hard, easy), key=abs)
            low, high = ends[0] / factor, ends[1] * factor
            if (self.t(low) - t) * (self.t(high) - t) <= 0:
                return float(brentq(lambda value: self.t(value) - t, low, high, xtol=1e-300, rtol=1e-13))
        raise Rejected("no value of the constant is at the frontier")

    def solved(self, search: Search, penalty: Array | float = 0) -> Array | None:
        """The optimum, whose last entry is t."""
        case, size = self.case, np.abs(self.move).max()
        rows, exact = np.pad(case.rows, ((0, 0), (0, 1)))[len(self.goals) :], case.kinds[len(self.goals) :] == "eq"
        goals, last = np.column_stack([self.goals / size, -np.ones(len(self.goals))]), np.eye(rows.shape[1])[-2:]
        level = np.append(-self.move / size, 0)
        equations = np.vstack([level, rows[exact], *([] if case.is_affine else last[:1])])
        bounds = [last[0], level - case.trace / _LARGEST]
        inequalities = np.vstack([goals, rows[~exact], *bounds[not case.is_affine :]])
        found = case.best(penalty - last[1], equations, np.eye(len(equations))[0], inequalities, search)
        return None if found is None or found[-1] > _LARGEST / 100 else found


@dataclass
class Extreme:
    """`value` is the constant at the optimum `point`."""

    ratio: Ratio
    point: Array
    value: float

    @property
    def is_accurate(self) -> bool:
        """A high power of the constant hardly moves the program, whose own error then hides it."""
        with suppress(Rejected):
            return abs(self.ratio.t(self.value * (1 + 1e-6)) - self.ratio.t(self.value)) > 1e-8
        return True

    def witnesses(self, value: fmpq, search: Search) -> Iterator[dict[str, Expr]]:
        """For the claim at this value of the constant, which is a little harder than the extreme one."""
        with suppress(Rejected, SortError):
            yield from self._witnesses(value, search)

    def _witnesses(self, value: fmpq, search: Search) -> Iterator[dict[str, Expr]]:
        ratio, case = self.ratio, self.ratio.case
        way, lead = ratio.way(value), self.point[-1] - ratio.t(float(value))
        point, name = self._flattened(lead, search), ratio.failure.scalars[0].variable.name
        solution = case.solution(point, case.rank(point, 1e-4))
        if case.unknowns.searches and not ratio.steps:
            ratio = replace(ratio, steps=case.steps(solution, 1e-6))
            if (found := ratio.solved(search)) is not None:
                yield from Extreme(ratio, found, self.value)._witnesses(value, search)
            return
        if solution.dimension == 1:
            plain, near = fixed(way.proposition, {name: Num(value)}), sketch(case, solution, way.blending.classes)
            rough = {x: each for x, each in way.witness(near).items() if x != name}
            yield polished(plain, rough, process_time() + POLISH_SECONDS) or rough
        room = np.where(np.arange(len(case.kinds)) < len(ratio.goals), np.inf, 1)
        for inner in case.roomiest(room, search):
            loss = (ratio.goals + ratio.t(float(value)) * ratio.move) @ inner[:-1] / np.abs(ratio.move).max()
            mixed = self.point + 0.8 * lead / max(-loss.min(), lead) * inner
            for members in realisations(ratio.posed(way), case.solution(mixed, len(case.basis)), way.blending.classes):
                yield {x: each for x, each in way.witness(members).items() if x != name}

    def _flattened(self, lead: float, search: Search) -> Array:
        """An optimum of lower rank, if one loses little of the lead."""
        case, point = self.ratio.case, self.point
        for _ in range(_ROUNDS):
            if case.rank(point, 1e-4) == 1 or search.seconds_left <= 0:
                break
            cost = case.flattening(point)
            found = self.ratio.solved(search, _FLATTENING * lead * cost / (cost @ point))
            if found is None or found[-1] < self.point[-1] - lead / 2:
                break
            point = found
        return point


def extremes(family: Proposition, direction: int, search: Search) -> list[Extreme]:
    """One for each program, at the first few values of the other parameters. The claim is easier in the `direction`."""
    failure, found, refusals, start = Failure(family), list[Extreme](), 0, process_time()
    constant, *others = failure.scalars
    if any(constant.variable in d.domain.free for d in others) or len(constant.domain.args) != 2:
        return []
    seen: set[bytes] = set()
    for count, values in enumerate(failure.assignments(others)):
        is_enough = process_time() > start + SURVEY_SECONDS and count >= LEAST_ASSIGNMENTS and found
        if is_enough or search.seconds_left <= 0 or (refusals >= MOST_REFUSALS and not found):
            break
        try:
            probes = _probes(constant.domain, direction)
            for index, _ in enumerate(failure.ways({constant.variable: Num(probes[0]), **values})):
                found += _extreme(failure, values, index, probes, search, seen)
        except (Rejected, SortError):
            refusals += 1
    return [each for each in found if each.is_accurate] or found[:1]


def along(extreme: Extreme, k: Var, count: int, search: Search) -> list[tuple[int, float]]:
    """The constant at the first values of an integer, with the other parameters as they are at this extreme."""
    ratio, found = extreme.ratio, []
    first = next(int(d.domain.args[0].rational or 0) for d in ratio.failure.scalars if d.variable is k)
    with suppress(Rejected, SortError):
        for n in range(max(1, first), max(1, first) + count):
            other = replace(ratio, values={**ratio.values, k: Num(n)})
            if search.seconds_left <= 0 or (point := other.solved(search)) is None:
                break
            if not (there := Extreme(other, point, other.constant(point[-1]))).is_accurate:
                break
            found.append((n, there.value))
    return found


def _extreme(
    failure: Failure,
    values: Mapping[Var, Expr],
    index: int,
    probes: tuple[fmpq, fmpq],
    search: Search,
    seen: set[bytes],
) -> list[Extreme]:
    """A program that differs from an earlier one only in its units is the same program."""
    ratio = Ratio(failure, values, index, probes)
    if (key := (ratio.case.rows.round(9) + 0.0).tobytes()) in seen:
        return []
    seen.add(key)
    for _ in range(_CHORDS):
        if (point := ratio.solved(search)) is None:
            return []
        value = ratio.constant(point[-1])
        if ratio.is_on_the_line(value):
            break
        near = fraction_near(value, 1e-11)
        ratio = replace(ratio, probes=(near, near + fraction_near((probes[1] - probes[0]) / 500, 1e-5)))
    else:
        return []
    return [Extreme(ratio, point, value)]


def _probes(domain: Expr, direction: int) -> tuple[fmpq, fmpq]:
    """Inside the domain, and unlikely to make anything cancel."""
    low, high = (approximate(end) if end.sort.is_real else None for end in domain.args)
    start = low if low is not None else fmpq() if high is None or high >= 1 else high - 1
    width = fmpq(1) if high is None or low is None else min(fmpq(1), high - low)
    a, b = (fraction_near(start + width * fmpq(part, 97), width / 10**6) for part in (41, 89))
    return (a, b) if direction > 0 else (b, a)
