"""Candidates for a counterexample, for the witness search to simplify and the kernel to confirm."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from symbolic.language.tree import Expr, Var
from verify.claims.model import Proposition
from verify.numeric.cloud import Reach
from verify.numeric.pointwise import OutOfTime
from verify.numeric.space import Position
from verify.numeric.survey import Findings, Survey, is_simple, surveys

Kind = Literal["false", "undefined", "tight"]

_MOST = {"false": 12, "undefined": 6, "tight": 4}
_TIGHT = 1e-5


@dataclass(frozen=True, slots=True)
class Suspect:
    """ "tight" is a point where the statement holds, but so narrowly that it may fail by equality nearby.

    The variables in `solved` were found numerically, as roots of an equation, and are given as long rationals.
    """

    point: dict[Var, Expr]
    kind: Kind
    solved: frozenset[Var] = frozenset()


def suspects(proposition: Proposition, seconds: float) -> Iterator[Suspect]:
    """Points where the statement is false, as they are found; then where it is undefined; then the tightest.

    `seconds` is CPU time from the first request, the caller's own included. For an `eventually` claim, the points
    farthest out come first.
    """
    later: dict[Kind, list[tuple[float, Suspect]]] = {"undefined": [], "tight": []}
    given: list[dict[Var, Expr]] = []
    with suppress(OutOfTime):
        for survey, position, kind, margin in _findings(proposition, seconds):
            solved = frozenset(axis.variable for axis in survey.space.axes if axis.equation)
            if kind != "false" and len(later[kind]) >= 10 * _MOST[kind]:
                continue
            if (suspect := Suspect(survey.judge.point(position), kind, solved)).point in given:
                continue
            if kind != "false":
                later[kind].append((margin, suspect))
                continue
            given.append(suspect.point)
            yield suspect
            if len(given) == _MOST["false"]:
                break
    for kind, found in later.items():
        distinct = {tuple(s.point.values()): s for _, s in sorted(found, key=lambda pair: pair[0])}
        yield from list(distinct.values())[: _MOST[kind]]


def _findings(proposition: Proposition, seconds: float) -> Iterator[tuple[Survey, Position, Kind, float]]:
    for survey in surveys(proposition, 50, seconds):
        for position, finding in _tried(survey, proposition.eventually is not None):
            if survey.is_failure(position, finding):
                yield survey, position, "false" if finding.status == "false" else "undefined", 0
            elif finding.status == "holds" and is_simple(position) and (margin := survey.judge.margin()) < _TIGHT:
                yield survey, position, "tight", margin


def _tried(survey: Survey, eventually: bool) -> Findings:
    if survey.is_listed:
        yield from survey.every_point()
        return
    if eventually:
        yield from survey.briefly(survey.visit(survey.far(60)))
    yield from survey.scout()
    yield from survey.visit(survey.regular(30 if survey.judge.estimated else 200, run=1))
    if survey.space.looping:
        yield from survey.visit(survey.screened(400, Reach(3, 600, far=True), rounds=0))
