"""The high-precision grid: a claim at a stated number of distinct points of its domain.

The points most likely to fail come first. Balls decide each point, and mpmath evaluates those of the default grid a
second time. Points past that run in blocks.
"""

from contextlib import suppress
from dataclasses import replace
from math import ceil, inf, isnan, log10
from time import process_time

from symbolic.language.sorts import INT
from verify.claims.model import Proposition
from verify.numeric.bulk import blocks
from verify.numeric.cloud import FAR, REGULAR, THRIFTY, Reach
from verify.numeric.decimals import decimal
from verify.numeric.eventually import Growth, further
from verify.numeric.judge import Finding
from verify.numeric.pointwise import OutOfTime
from verify.numeric.results import GridReport, GridSettings, Outcome, Reading
from verify.numeric.second_opinion import SecondOpinion
from verify.numeric.seen import Seen
from verify.numeric.space import Position
from verify.numeric.survey import Findings, Survey, surveys
from verify.numeric.tally import BELOW, DISAGREEMENT, DOUBT, OUTSIDE, Tally, Trial

DEFAULT_POINTS = GridSettings().points
_VARIED_SHARE = 0.15
"""This part of the default grid has long loops and short runs. The rest shares as much work as it can."""
_FUTILE_WORK = 100_000
_HARDLY_ANY = 12


class _Settled(Exception):
    """More points would not change the outcome."""


def check_grid(proposition: Proposition, settings: GridSettings) -> GridReport:
    found = surveys(proposition, settings.digits, settings.seconds, settings.values)
    if not found:
        return GridReport("unknown", settings.digits, reason="a grid cannot range over a class of functions")
    grid = _Grid(proposition, settings, found, min(settings.points, DEFAULT_POINTS))
    try:
        with suppress(_Settled):
            grid.run()
    except OutOfTime:
        return grid.report(complete=False)
    return grid.report(complete=True)


class _Grid:
    def __init__(self, proposition: Proposition, settings: GridSettings, found: list[Survey], quota: int) -> None:
        self.statement, self.settings, self.surveys, self.quota = proposition.statement, settings, found, quota
        self.variables = [d.variable for d in proposition.declarations]
        self.is_narrowed = bool(proposition.assumptions)
        self.opinions = {survey: SecondOpinion(survey.judge) for survey in found}
        self.tally, self.seen = Tally([x for x in self.variables if x.sort.is_real]), Seen(self.variables)
        self.asked = 0
        """How many of the points that held were put to mpmath."""
        self.failures: dict[str, Trial] = {}
        self.leans_on_tie = False
        growing = proposition.eventually
        self.growth = Growth(growing, self.tally.variables, growing.name in settings.values) if growing else None
        self.held: list[tuple[Trial, str]] = []
        """For `eventually`: points that a later failure further out may yet put below the threshold."""
        self.decided, self.deadline = 0, found[0].judge.numbers.deadline
        self._stop_at(min(self.deadline, process_time() + settings.patience))

    def _stop_at(self, deadline: float) -> None:
        for survey in self.surveys:
            survey.judge.numbers.deadline = deadline

    def run(self) -> None:
        last = self.surveys[-1]
        if last.is_listed:
            self._take(last, last.every_point())
            return
        if self.settings.cross_check:
            self._fill(last, self.quota)
            if self.tally.points:
                return
        for survey in self.surveys:
            self._take(survey, survey.scout(min(1, self.settings.points / DEFAULT_POINTS)), twice=False)
        self._chase()
        for share, survey in enumerate(self.surveys, 1):
            self._fill(survey, ceil(_VARIED_SHARE * self.quota * share / len(self.surveys)))
        self._chase()
        for share, survey in enumerate(self.surveys, 1):
            self._fill(survey, self.quota * share // len(self.surveys), THRIFTY)
        self._chase()
        self._fill(last, self.quota)
        self._in_bulk(last)
        self._fill(last, self.settings.points)

    def _chase(self) -> None:
        """Follow the furthest failure of an `eventually` claim outward, for as long as that succeeds."""
        growth, patience = self.growth, 3
        while growth and (worst := growth.worst) and not growth.still_fails and patience:
            before = growth.floor
            self._take(worst.survey, worst.survey.briefly(worst.survey.visit(further(worst, 16))), twice=False)
            patience = 3 if growth.floor > 1.5 * abs(before) + 1 else patience - 1
        if growth and growth.still_fails:
            for survey in self.surveys:  # for the table by decade
                self._take(survey, survey.briefly(survey.visit(survey.regular(60, Reach(13, 64, True), run=1))), False)
            raise _Settled

    def _missing(self, target: int) -> int:
        return target - (self.asked if target <= self.quota else self.tally.points)

    def _fill(self, survey: Survey, target: int, reach: Reach = REGULAR) -> None:
        """Until `target` points have held, or the domain seems to have no more."""
        barren = 0
        while barren < 4 and (missing := self._missing(target)) > 0:
            if "undefined" in self.failures and not self.growth and self.asked:
                raise _Settled
            floor = self.growth.floor if self.growth else -inf
            if floor > 1e4:
                reach = replace(reach, decades=min(FAR.decades, 2 * log10(floor) + 4), far=True)
            size = min(3000, max(200, missing * 5 // 4))
            batch = survey.regular(size, reach, run=40 if reach.thrifty else 24 if survey.space.looping else 8)
            if self.growth and self.growth.worst:
                batch = survey.above(batch, self.growth.variable, floor)
            self._take(survey, survey.visit(batch), target=target)
            gain = missing - self._missing(target)
            if gain < min(missing, size / 8) and len(survey.space.axes) < 4:
                reach = replace(reach, horizon=min(20_000, 8 * reach.horizon), far=gain < size / 10 and not barren % 2)
            barren = barren + 1 if gain < min(missing, size / 100) else 0

    def _in_bulk(self, survey: Survey) -> None:
        if self.tally.points >= self.settings.points or survey.judge.estimated or self.failures:
            return
        barren = 0
        for block in blocks(survey.space, self.statement, self.settings.library, survey.judge.bits, survey.rng):
            before = self.tally.points
            self.tally.count(block.held, self.settings.library)
            self.tally.skipped[OUTSIDE] += block.outside
            for position in block.doubtful:
                self._record(survey, position, survey.judged(position), self.settings.library == "mpmath")
            barren = 0 if self.tally.points > before else barren + 1
            if self.tally.points >= self.settings.points or barren > 20:
                return
            survey.check_time()

    def _take(self, survey: Survey, findings: Findings, twice: bool = True, target: int | None = None) -> None:
        points, doubts, spent = self.tally.points, self.tally.doubts, survey.judge.numbers.spent
        for position, finding in findings:
            self.decided += finding.status != "unknown"
            if self.decided == _HARDLY_ANY:
                self._stop_at(self.deadline)
            if finding.status in ("outside", "unknown", "false") or self.seen.is_new(survey, position):
                self._record(
                    survey, position, finding, twice and (self.asked < self.quota or self.settings.library == "mpmath")
                )
                if target is None:
                    continue
                if self._missing(target) <= 0:
                    return
                if finding.status != "holds":
                    patience = 30 if survey.judge.numbers.spent - spent < _FUTILE_WORK else 3
                    if self.tally.doubts - doubts > patience + 5 * max(0, self.tally.points - points):
                        raise _Settled  # the rest of the domain is out of reach

    def _record(self, survey: Survey, position: Position, finding: Finding, twice: bool) -> None:
        judge, tally, growth, holds = survey.judge, self.tally, self.growth, finding.status == "holds"
        if not holds and not survey.is_failure(position, finding):
            tally.skipped[OUTSIDE if finding.status == "outside" else DOUBT] += 1
            return
        values = [judge.frame.value(x) for x in tally.variables]
        margin = judge.margin()
        trial = Trial(
            survey, position, inf if isnan(margin) or (margin == 0 and holds and judge.is_trivial()) else margin, values
        )
        if growth:
            growth.record(trial, holds, finding.tied)
            if growth.worst is trial:
                self.failures, points = {finding.status: trial}, tally.points
                self.held = [entry for entry in self.held if growth.size(entry[0]) > growth.floor]
                tally.keep_only(self.held)
                self.asked = max(tally.libraries["mpmath"], self.asked - (points - tally.points))
            if growth.size(trial) <= growth.floor:
                tally.skipped[BELOW] += 1
                return
        if not holds:
            self.failures.setdefault(finding.status, trial)
            self.leans_on_tie |= finding.tied and self.failures[finding.status] is trial
            if finding.status == "false":
                raise _Settled
        elif (agreed := self.opinions[survey].agrees(finding.level) if twice else None) is False:
            tally.skipped[DISAGREEMENT] += 1
        else:
            self.asked += twice
            tally.add(trial, library := "mpmath" if agreed else "arb")
            if growth and len(self.held) < 2 * DEFAULT_POINTS:
                self.held.append((trial, library))

    def report(self, complete: bool) -> GridReport:
        tally, growth = self.tally, self.growth
        self._stop_at(process_time() + max(0.1, self.settings.seconds / 10))
        report = GridReport(
            "holds",
            self.settings.digits,
            tally.points,
            libraries=dict(+tally.libraries),
            skipped=dict(+tally.skipped),
            ranges={x.name: (decimal(low, 16), decimal(high, 16)) for x, low, high in tally.ranges},
            estimated=self.surveys[0].judge.estimated or self.leans_on_tie,
            complete=complete,
            exhaustive=complete and not tally.doubts and self._has_met_every_point(),
        )
        failure = self.failures.get("false") or self.failures.get("undefined")
        if failure and (not growth or growth.still_fails):
            false = "false" in self.failures
            where = f"among the largest values of {growth.variable.name} tried" if growth else "at a point of the grid"
            reason = f"it {'still ' if growth else ''}seems to {'be false' if false else 'lack a value'} {where}"
            if self.surveys[0].judge.estimated:
                reason = "a numerical estimate, which may be wrong, does not bear it out"
            outcome: Outcome = "violated" if false else "undefined"
            report = replace(report, outcome=outcome, violation=failure.reading(), reason=reason)
        elif reason := self._shortfall(complete):
            report = replace(
                report, outcome="unknown" if tally.doubts or tally.points or not complete else "empty", reason=reason
            )
        else:
            threshold = report.ranges[growth.variable.name][0] if growth else None
            report = replace(report, tightest=self._tightest(), threshold=threshold)
        return replace(report, decades=tuple(filter(None, map(Trial.reading, growth.decades if growth else ()))))

    def _has_met_every_point(self) -> bool:
        """The grid stops far short of its quota on a range of integers only once that yields no new point."""
        survey = self.surveys[-1]
        varying = (axis for axis in survey.space.axes if any(p.draw != "fixed" for p in axis.placements))
        is_finite = all(axis.variable.sort == INT and axis.usual.draw == "fraction" for axis in varying)
        return survey.is_listed or (is_finite and not self.is_narrowed and 2 * self.tally.points < self.quota)

    def _tightest(self) -> Reading | None:
        reading = self.tally.tightest.reading() if self.tally.tightest else None
        return None if reading and any(side.left == side.right == "0" for side in reading.sides[:1]) else reading

    def _shortfall(self, complete: bool) -> str:
        """Why a grid with no failure is still no evidence, if it is not."""
        if not self.growth and any(survey.touches for survey in self.surveys):
            return "the two sides of a strict inequality seem to meet"
        if self.tally.points > 0 and 10 * self.tally.points >= self.tally.doubts:
            return ""
        if not complete:
            return "the time ran out before the grid had shown anything"
        if not self.tally.doubts:
            return "no point of the domain was found"
        obstacle = self.surveys[-1].judge.numbers.obstacle or "sides that are too close to call"
        return f"the grid could not decide {'most points' if self.variables else 'it'} ({obstacle})"
