"""The points at which a claim is tried, in batches. Floats choose and filter them; a `Judge` decides each.

screened    the most suspicious of thousands of float points, after a local search for the least margin
regular     the bulk of a grid: ends, landmarks, and offsets from 10⁻¹² to 10¹²
far         offsets out to 10^±120, where floats see nothing
long        a few points with long loops, up to 20,000 steps
"""

from collections.abc import Iterator, Mapping
from functools import cached_property, reduce
from itertools import product
from time import process_time

import numpy as np

from symbolic.language.build import conjuncts
from symbolic.language.sorts import FUNCTION, INT, VECTOR
from symbolic.language.tree import Expr, Var
from symbolic.language.truth import ANYTHING, EITHER, FAILS, HOLDS
from verify.claims.model import Proposition
from verify.numeric.cloud import FAR, REGULAR, Cloud, Positions, Reach, descend, draw, moved, program_for
from verify.numeric.costs import axes_by_cost
from verify.numeric.float_search import SearchingFloats
from verify.numeric.floats import Array
from verify.numeric.judge import Finding, Judge, hypotheses_of
from verify.numeric.margins import atoms, margin, sides
from verify.numeric.pointwise import OutOfTime
from verify.numeric.polish import polished
from verify.numeric.space import Position, Space

Findings = Iterator[tuple[Position, Finding]]
"""Each comes while the judge still holds its values."""

_LONG, _LONGEST = 500, 20_000
_NO_MARGIN = 2.0
"""Above every margin. Points outside the domain lie higher still, by how far out they are."""
_FLOAT_WORK = 12_000
_RUNS_IN_A_ROW = 4
_FUTILE_WORK = 40_000
"""Operations that a brief look may spend on points that cannot be decided."""


def surveys(
    proposition: Proposition, digits: int, seconds: float, values: Mapping[str, tuple[Expr, ...]] | None = None
) -> list["Survey"]:
    """For `a implies b`, a second survey keeps to the points where `a` holds, which chance alone may never meet."""
    if any(d.variable.sort.element in (FUNCTION, VECTOR) for d in proposition.declarations):
        return []
    statement, premises = proposition.statement, list[Expr]()
    while statement.op == "implies":
        premises += conjuncts(statement.args[0])
        statement = statement.args[1]
    variables, hypotheses = [d.variable for d in proposition.declarations], hypotheses_of(proposition)
    parts = [(premises, statement), ([], proposition.statement)] if premises else [([], statement)]
    spaces = [(Space((*hypotheses, *more), variables, (target,), values), target) for more, target in parts]
    return [Survey(Judge(proposition, digits, space), space, target, seconds) for space, target in spaces]


class Survey:
    def __init__(self, judge: Judge, space: Space, target: Expr, seconds: float) -> None:
        self.judge, self.space, self.target, self.rng = judge, space, target, np.random.default_rng(0)
        judge.numbers.deadline, self._moment = process_time() + seconds, min(max(seconds / 5, 0.05), 0.5)
        self.touches = False
        """Whether the margin of a strict inequality was seen to shrink to nothing."""
        self.floats = SearchingFloats(REGULAR.horizon + 16, _FLOAT_WORK)
        shown = (side for atom in self._atoms for side in sides(atom) or ())
        self.program = program_for(space, self.floats, target, *shown)
        self.feasible = draw(space, 0, REGULAR, self.rng)
        """Points of the domain found so far, from which to reach more where chance finds few."""

    @cached_property
    def _atoms(self) -> list[Expr]:
        return [atom for statement in (self.target, *self.space.hypotheses) for atom in atoms(statement)]

    @property
    def is_listed(self) -> bool:
        """Are there finitely many positions, because no placement takes a number?"""
        return all(p.draw == "fixed" for axis in self.space.axes for p in axis.placements)

    def every_point(self) -> Findings:
        for position in product(*([(i, 0.0) for i in range(len(axis.placements))] for axis in self.space.axes)):
            yield position, self.judged(position)

    def check_time(self) -> None:
        if process_time() > self.judge.numbers.deadline:
            raise OutOfTime

    def judged(self, position: Position) -> Finding:
        self.check_time()
        return self.judge.at(position)

    def is_failure(self, position: Position, finding: Finding) -> bool:
        """Of the finding just made. A failure that a tie may have caused counts only at a simple point.

        So does an estimate with no value: a series that barely converges looks divergent.
        """
        if finding.status not in ("false", "undefined"):
            return False
        ties = self.judge.numbers.ties
        if is_simple(position) or (ties <= {"premise"} and not (self.judge.estimated and finding.status != "false")):
            return True
        return finding.status == "false" and "domain" not in ties and self.judge.margin() < 0

    def briefly(self, findings: Findings) -> Findings:
        """As many as a moment allows, so that a few costly points do not take the time of all the others."""
        numbers = self.judge.numbers
        end, futile = process_time() + self._moment, 0
        while futile < _FUTILE_WORK:
            deadline, before = numbers.deadline, numbers.spent
            numbers.deadline = min(deadline, end)
            try:
                found = next(findings)
            except (StopIteration, OutOfTime):
                return
            finally:
                numbers.deadline = deadline
            futile += numbers.spent - before if found[1].status == "unknown" else 0
            yield found

    def scout(self, effort: float = 1) -> Findings:
        """The points most likely to fail. `effort` is at most 1."""
        yield from self._closing_in(self.briefly(self.visit(self.screened(500 + int(2500 * effort)))))
        yield from self.briefly(self.visit(self.far(int((10 + 30 * effort) * (1 if self.judge.estimated else 3)))))
        if self.space.looping - self.space.sizing:
            yield from self.briefly(self._climb(_LONGEST if effort > 0.5 else _LONG))

    def _closing_in(self, findings: Findings) -> Findings:
        """The findings, and then the minimisers of the margin near the tightest of them."""
        tight = []
        for position, finding in findings:
            if finding.status == "holds" and 1e-30 < (least := self.judge.margin()) < 1e-3:
                tight.append((any(u and not 1e-3 < abs(u) < 1e3 for _, u in position), least, position))
            yield position, finding
        for *_, start in sorted(tight)[:3]:
            if minimiser := polished(self.judge, self.space, start):
                finding = self.judged(minimiser)
                if finding.status == "holds" and self.judge.margin() < 2.0 ** (-self.judge.bits * 5 // 4):
                    self.touches |= not finding.tied and self._is_strict()
                yield minimiser, finding

    def _is_strict(self) -> bool:
        """Would the statement fail if the sides of the deciding comparison were equal?"""
        deciding = self.judge.deciding()

        def truth(atom: Expr) -> int:
            holds = atom.op in ("le", "ge", "eq", "psd") if atom in deciding else self.judge.frame.value(atom) == HOLDS
            return 1 if holds else -1

        return bool(margin(self.judge.statement, truth) < 0)

    def _climb(self, horizon: int) -> Findings:
        """Long loops where the margin is least and falls, and up to the horizon at the one where it goes on falling."""
        plain = self.feasible[np.argsort(_extremity(self.feasible), kind="stable")]
        rows = self._lengthened(plain, np.array([0])).distinct()[:200]
        if not len(rows):
            return
        with self.floats.watching():
            early, late = self._height_at(self._lengthened(rows, np.array([32, 64]))).reshape(-1, 2).T
        chosen, falling = rows[np.argsort(np.where(late < early, 2 * late - early, np.inf), kind="stable")[:2]], []
        for row in (rows[:1], chosen[:1], chosen[1:]):
            margins = []
            for position, finding in self.visit(self._lengthened(row, np.geomspace(90, _LONG, 6).round())):
                margins.append(self.judge.margin() if finding.status == "holds" and finding.level < 2 else np.nan)
                yield position, finding
            if len(margins) > 1 and margins[-1] < margins[-2]:
                falling.append((8 * margins[-1] - 7 * margins[-2], row))
        if falling and horizon > _LONG:
            row = min(falling, key=lambda pair: pair[0])[1]
            yield from self.visit(self._lengthened(row, np.geomspace(2 * _LONG, horizon, 6).round()))

    def _lengthened(self, positions: Positions, counts: Array) -> Positions:
        """Each position once for each count, with every variable that sets the length of a loop at that count."""
        longer = positions[np.arange(len(positions)).repeat(len(counts))]
        for i, axis in enumerate(self.space.axes):
            draws = [p.draw for p in axis.placements]
            if "count" in draws and axis.variable in self.space.looping - self.space.sizing:
                longer.choices[i], longer.us[i] = draws.index("count"), np.tile(counts, len(positions))
        return longer

    def above(self, positions: Positions, x: Var, floor: float) -> Positions:
        with self.floats.watching():
            return positions[~(self.cloud(positions).values(x) <= floor)] if len(positions) else positions

    def cloud(self, positions: Positions, work: int = _FLOAT_WORK) -> Cloud:
        self.floats.work = work
        self.floats.guesses.clear()
        return Cloud(self.space, self.program, positions)

    def visit(self, positions: Positions) -> Findings:
        guesses, positions = {}, positions.distinct()
        if self.judge.estimated and len(positions):
            with self.floats.watching():
                self.cloud(positions).truths(self.target)
            shape = (1, len(positions))
            guesses = {node: np.broadcast_to(g, (len(g), *shape))[:, 0].T for node, g in self.floats.guesses.items()}
        for i, position in enumerate(positions.each()):
            here = {node: sorted(set(g[i].tolist())) for node, g in guesses.items() if not np.isnan(g[i, 0])}
            self.judge.numbers.guesses = here
            try:
                finding = self.judged(position)
            finally:
                self.judge.numbers.guesses = {}
            yield position, finding

    def screened(self, count: int = 3000, reach: Reach = REGULAR, rounds: int = 8) -> Positions:
        """Failures first, simple before extreme; then points with no value; then ties and the tightest."""
        if self.judge.estimated:
            count, rounds = count // 8, rounds // 3
        self.floats.longest = reach.horizon + 16
        work = _FLOAT_WORK * max(1, reach.horizon // REGULAR.horizon)
        with self.floats.watching():
            cloud = self.cloud(draw(self.space, count, reach, self.rng), work)
            heights, truth, found = self._heights(cloud), cloud.truths(self.target), cloud.positions
            plainness = np.argsort(_extremity(found), kind="stable")
            failing, missing, tied = (
                found[plainness[(cloud.plausible & (truth == kind))[plainness]][:most]]
                for kind, most in ((FAILS, 8), (ANYTHING, 12), (EITHER, 12))
            )
            self.feasible += found[cloud.plausible]
            lowest = found[np.argsort(heights, kind="stable")[:8]]
            if rounds and not len(failing) and self.floats.work > work * 3 // 4:
                moderate = plainness[: count // 2]
                starts = lowest + found[moderate[np.argsort(heights[moderate], kind="stable")[:60:5]]]
                tries = 6 if self.judge.estimated else 24
                ends, depths = descend(self.space, starts, self._height_at, reach, self.rng, rounds, tries)
                self.feasible += ends[depths <= _NO_MARGIN]
                lowest = ends[np.argsort(depths, kind="stable")]
        self.floats.longest = REGULAR.horizon + 16
        return failing + missing + tied + lowest

    def regular(self, count: int, reach: Reach = REGULAR, run: int = 8) -> Positions:
        """In runs of points that differ only in the variable that is cheapest to change, so that they share most work.

        With `reach.thrifty`, several runs in a row differ only in the two cheapest.
        """
        with self.floats.watching():
            found = self._possible(draw(self.space, count, reach, self.rng))
            if len(found) < count / 4 and len(self.feasible) and not reach.far:
                starts = self.feasible[self.rng.integers(len(self.feasible), size=count)]
                steps = 10 ** self.rng.uniform(-3, 0, count)
                return found + self._possible(moved(self.space, starts, steps, reach, self.rng))
            if len(self._by_cost) < 2 or not len(found) or run == 1:
                return found
            index, (inner, middle, *_) = np.arange(len(found)), self._by_cost
            runs = found[index // (run * _RUNS_IN_A_ROW if reach.thrifty and len(self._by_cost) > 2 else run)]
            for axis, columns in ((middle, index // run), (inner, index)):
                runs.choices[axis], runs.us[axis] = found.choices[axis, columns], found.us[axis, columns]
            return self._possible(runs)

    @cached_property
    def _by_cost(self) -> list[int]:
        return axes_by_cost(self.space, self.judge.statement)

    def far(self, count: int) -> Positions:
        return self.regular(count, FAR, run=1)

    def _possible(self, positions: Positions) -> Positions:
        """Of those that round to the same integers, one is kept."""
        if not len(positions):
            return positions
        cloud, marks = self.cloud(positions), positions[np.arange(len(positions))]
        for i, axis in enumerate(self.space.axes):
            if axis.variable.sort == INT:
                small = np.abs(values := cloud.values(axis.variable)) < 1e9
                marks.choices[i, small], marks.us[i, small] = -1, values[small]
        kept = marks.firsts()
        return positions[kept[cloud.possible[kept]]]

    def _height_at(self, positions: Positions) -> Array:
        return self._heights(self.cloud(positions))

    def _heights(self, cloud: Cloud) -> Array:
        heights = np.nan_to_num(margin(self.target, lambda atom: _margin(cloud, atom)), nan=_NO_MARGIN)
        if cloud.plausible.all():
            return np.asarray(heights)
        shortfalls = (np.fmin(0, margin(h, lambda atom: _margin(cloud, atom))) for h in self.space.hypotheses)
        return np.asarray(np.where(cloud.plausible, heights, _NO_MARGIN + 1 - reduce(np.add, shortfalls)))


def _margin(cloud: Cloud, atom: Expr) -> Array:
    truth, pair, size = cloud.truths(atom), sides(atom), np.ones(1)
    if pair and pair[0].sort.is_number and pair[1].sort.is_number:
        a, b = map(cloud.values, pair)
        scale = 1 + np.abs(a - b) if 0 in (pair[0].rational, pair[1].rational) else np.abs(a) + np.abs(b)
        size = (
            np.fmin(1, np.abs(a - b) / scale) if atom.op != "eq" else np.where(truth == HOLDS, 1, np.abs(a - b) / scale)
        )
    return np.where(truth == HOLDS, size, np.where(truth == FAILS, -size, np.nan))


def _extremity(positions: Positions) -> Array:
    """Least where each u is 0 or a short number near 1."""
    us = np.abs(positions.us)
    result: Array = (np.abs(np.log10(np.where(us == 0, 1, us))) + (us * 20 % 1 != 0) + (us != 0) / 4).sum(axis=0)
    return result


def is_simple(position: Position) -> bool:
    """At such a point, two sides that agree to hundreds of digits are very likely equal."""
    return all(u == 0 or 0.05 <= abs(float(u)) <= 5 for _, u in position)
