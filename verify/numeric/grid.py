"""The high-precision grid: a claim at a stated number of distinct points of its domain.

Balls decide each point, and mpmath evaluates the default grid a second time. Points past that run in blocks of balls.
"""

from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from math import inf, isnan
from time import process_time

from flint import acb, arb

from symbolic.language.tree import Var
from verify.claims.model import Proposition
from verify.numeric.bulk import blocks
from verify.numeric.cloud import REGULAR, Positions
from verify.numeric.eventually import Growth, Trial, further
from verify.numeric.judge import Finding, decimal
from verify.numeric.pointwise import OutOfTime
from verify.numeric.results import GridReport, GridSettings, Reading
from verify.numeric.second_opinion import SecondOpinion
from verify.numeric.space import Position
from verify.numeric.survey import Survey, is_clear, is_simple, surveys

DEFAULT_POINTS = GridSettings().points
_OUTSIDE, _DOUBT = "outside the domain", "too close to call, or too costly"
_DISAGREEMENT, _BELOW = "mpmath and Arb disagree", "below the threshold"


class _Settled(Exception):
    """More points would not change the outcome."""


def check_grid(proposition: Proposition, settings: GridSettings, mpmath_points: int = DEFAULT_POINTS) -> GridReport:
    """`mpmath_points` is how many points mpmath evaluates before balls go on alone."""
    deadline = process_time() + settings.seconds
    found = surveys(proposition, settings.digits, deadline, settings.values)
    if not found:
        return GridReport("unknown", settings.digits, reason="a grid cannot range over a class of functions")
    grid, complete = _Grid(proposition, settings, found, deadline, min(settings.points, mpmath_points)), True
    try:
        with suppress(_Settled):
            grid.run()
    except OutOfTime:
        complete = False
    return grid.report(complete)


class _Grid:
    def __init__(
        self, proposition: Proposition, settings: GridSettings, found: list[Survey], deadline: float, quota: int
    ):
        self.proposition, self.settings, self.surveys, self.deadline, self.quota = (
            proposition,
            settings,
            found,
            deadline,
            quota,
        )
        self.variables = [d.variable for d in proposition.declarations]
        self.opinions = {survey: SecondOpinion(survey.judge) for survey in found}
        self.libraries: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.seen: set[Hashable] = set()
        self.ranges: dict[Var, list[arb]] = {}
        self.tightest: Trial | None = None
        self.failures: dict[str, Trial] = {}
        self.growth = Growth()
        self.held: list[tuple[Trial, str, list[arb]]] = []
        """For `eventually`: the points that held, which a later failure further out may yet put below the threshold."""

    def run(self) -> None:
        last = self.surveys[-1]
        if last.listed is not None:
            self._take(last, ((position, last.judge.at(position)) for position in last.every_position()), self.quota)
            return
        for survey in self.surveys:
            self._scout(survey)
        self._chase()
        for share, survey in enumerate(self.surveys, 1):
            self._fill(survey, self.quota * share // len(self.surveys))
        if "undefined" in self.failures and not self.proposition.eventually:
            return
        self._chase()
        self._fill(last, self.quota)
        self._in_bulk(last)
        self._fill(last, self.settings.points)

    def _scout(self, survey: Survey) -> None:
        """The points most likely to fail. Balls alone take the extreme ones, which come on top of the grid."""
        self._visit(survey, survey.screened(), self.quota)
        self._visit(survey, survey.far(40 if survey.judge.estimated else 120), 0)
        self._visit(survey, survey.long(6000 if len(survey.space.axes) == 1 else 600), 0)

    def _chase(self) -> None:
        """Follow the furthest failure of an `eventually` claim outward, for as long as that succeeds."""
        listed = self.proposition.eventually is not None and self.proposition.eventually.name in self.settings.values
        patience = 3
        while (worst := self.growth.worst) and not self.growth.still_fails(listed) and patience:
            self._visit(worst.survey, further(worst, 16), 0)
            patience = 3 if self.growth.floor > 1.5 * abs(worst.size) else patience - 1
        if self.growth.still_fails(listed):
            for survey in self.surveys:  # for the table by decade
                self._visit(survey, survey.regular(60, replace(REGULAR, far=True), run=1), 0)
            raise _Settled

    def _fill(self, survey: Survey, target: int) -> None:
        """Until `target` points have held, or the domain seems to have no more."""
        reach, barren = REGULAR, 0
        quota = min(target, self.quota)
        while barren < 4 and (missing := target - self._count(target <= self.quota)) > 0:
            before, size = self.libraries.total(), min(3000, max(200, missing * 5 // 4))
            batch = survey.regular(size, reach, run=24 if survey.space.looping else 8)
            with suppress(_Enough):
                self._visit(survey, self._above_threshold(survey, batch), quota, target)
            if (gain := self.libraries.total() - before) < min(missing, size / 3):
                reach = replace(
                    reach, horizon=min(20_000, 8 * reach.horizon), far=bool(gain < size / 10 and not barren % 2)
                )
            barren = barren + 1 if gain < min(missing, size / 100) else 0
            if "undefined" in self.failures and not self.proposition.eventually:
                return

    def _count(self, by_mpmath: bool) -> int:
        """Points by balls alone count toward the default grid only where mpmath can evaluate none."""
        return (
            self.libraries["mpmath"]
            if by_mpmath and self.libraries["mpmath"] > self.libraries["arb"] / 8
            else self.libraries.total()
        )

    def _above_threshold(self, survey: Survey, batch: Positions) -> Positions:
        if not (self.proposition.eventually and self.growth.worst and len(batch)):
            return batch
        with survey.floats.watching():
            return batch[~(survey.cloud(batch).values(self.proposition.eventually) <= self.growth.floor)]

    def _in_bulk(self, survey: Survey) -> None:
        if self.libraries.total() >= self.settings.points or survey.judge.estimated or self.growth.worst:
            return
        wasted = 0
        for block in blocks(survey.space, self.proposition.statement, survey.judge.bits, survey.rng):
            self.libraries["arb"] += block.held
            self.skipped[_OUTSIDE] += block.outside
            missing = max(0, self.settings.points - self.libraries.total())
            self._take(survey, ((p, survey.judge.at(p)) for p in block.doubtful[:missing]), 0, distinct=True)
            wasted = 0 if block.held or block.doubtful else wasted + 1
            if self.libraries.total() >= self.settings.points or wasted > 20:
                return
            if process_time() > self.deadline:
                raise OutOfTime

    def _visit(self, survey: Survey, batch: Positions, quota: int, target: float = inf) -> None:
        self._take(survey, survey.visit(batch.distinct()), quota, target)

    def _take(
        self,
        survey: Survey,
        findings: Iterable[tuple[Position, Finding]],
        quota: int,
        target: float = inf,
        distinct: bool = False,
    ) -> None:
        """mpmath joins in while it has evaluated fewer than `quota` points."""
        for position, finding in findings:
            if finding.status in ("outside", "unknown"):
                self.skipped[_OUTSIDE if finding.status == "outside" else _DOUBT] += 1
            elif distinct or self._is_new(survey, position):
                self._record(survey, position, finding, self.libraries["mpmath"] < quota)
                if self._count(target <= self.quota) >= target:
                    raise _Enough
            if process_time() > self.deadline:
                raise OutOfTime

    def _is_new(self, survey: Survey, position: Position) -> bool:
        values = map(survey.judge.frame.value, self.variables)
        key = tuple([_fingerprint(value) or position for value in values])
        return key not in self.seen and not self.seen.add(key)  # type: ignore[func-returns-value]

    def _record(self, survey: Survey, position: Position, finding: Finding, twice: bool) -> None:
        judge, growing = survey.judge, self.proposition.eventually
        holds, margin = finding.status == "holds", judge.margin()
        if not holds and not is_clear(judge, finding) and not is_simple(position):
            self.skipped[_DOUBT] += 1
            return
        size = float(judge.frame.value(growing)) if growing else 0.0
        trial = Trial(size, survey, position, inf if isnan(margin) else margin)
        if growing:
            before = self.growth.floor
            self.growth.record(trial, holds, finding.tied)
            if self.growth.floor > before:
                self.failures = {finding.status: trial}
                self._recount()
            if size <= self.growth.floor:
                self.skipped[_BELOW] += 1
                return
        if not holds:
            self.failures.setdefault(finding.status, trial)
            if finding.status == "false":
                raise _Settled
        elif (agreed := self.opinions[survey].agrees(finding.level) if twice else None) is False:
            self.skipped[_DISAGREEMENT] += 1
        else:
            entry = trial, "mpmath" if agreed else "arb", [judge.frame.value(x) for x in self.variables]
            self._tally(*entry)
            if growing and len(self.held) < 4 * DEFAULT_POINTS:
                self.held.append(entry)

    def _tally(self, trial: Trial, library: str, values: list[arb]) -> None:
        self.libraries[library] += 1
        if self.tightest is None or trial.margin < self.tightest.margin:
            self.tightest = trial
        for x, value in zip(self.variables, values, strict=True):
            if x.sort.is_real:
                ends = self.ranges.get(x) or self.ranges.setdefault(x, [value, value])
                if value < ends[0]:
                    ends[0] = value
                elif value > ends[1]:
                    ends[1] = value

    def _recount(self) -> None:
        self.held = [entry for entry in self.held if entry[0].size > self.growth.floor]
        self.skipped[_BELOW] += self.libraries.total() - len(self.held)
        self.libraries, self.ranges, self.tightest = Counter(), {}, None
        for entry in self.held:
            self._tally(*entry)

    def report(self, complete: bool) -> GridReport:
        growing, points = self.proposition.eventually, self.libraries.total()
        for survey in self.surveys:
            survey.judge.numbers.deadline = process_time() + max(0.2, self.settings.seconds / 10)
        ranges = {x.name: (decimal(low, 16), decimal(high, 16)) for x, (low, high) in self.ranges.items()}
        report = GridReport(
            "holds",
            self.settings.digits,
            points,
            libraries=dict(+self.libraries),
            skipped=dict(+self.skipped),
            ranges=ranges,
            estimated=self.surveys[0].judge.estimated,
            complete=complete,
        )
        failure = self.failures.get("false") or self.failures.get("undefined")
        if failure and (not growing or self.growth.still_fails(growing.name in self.settings.values)):
            where = f"among the largest values of {growing.name} tried" if growing else "at a point of the grid"
            fault = ("still fails" if growing else "fails") if "false" in self.failures else "has no value"
            report = replace(report, violation=_reading(failure), reason=f"it {fault} {where}")
            report = replace(report, outcome="violated" if "false" in self.failures else "undefined")
        elif points > 0 and points >= self.skipped[_DOUBT] + self.skipped[_DISAGREEMENT]:
            threshold = ranges[growing.name][0] if growing else None
            report = replace(report, tightest=self.tightest and _reading(self.tightest), threshold=threshold)
        elif not complete:
            report = replace(report, outcome="unknown", reason="the time ran out before the grid had shown anything")
        elif self.skipped[_DOUBT] + self.skipped[_DISAGREEMENT]:
            report = replace(report, outcome="unknown", reason="most points were too close to call, or too costly")
        else:
            report = replace(report, outcome="empty", reason="no point of the domain was found")
        return replace(report, decades=tuple(filter(None, map(_reading, self.growth.decades()))))


class _Enough(Exception):
    """The batch has given as many points as were wanted of it."""


def _reading(trial: Trial) -> Reading | None:
    try:
        return trial.survey.judge.reading(trial.position)
    except OutOfTime:
        return None


def _fingerprint(value: object) -> Hashable:
    if isinstance(value, acb):
        return _fingerprint(value.real), _fingerprint(value.imag)
    return value.mid().man_exp() if isinstance(value, arb) and value.is_finite() else None
