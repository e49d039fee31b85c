"""The grid of a claim over a function class: the grids of some explicit families of its members, taken together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from time import process_time

from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Var
from verify.claims.model import Proposition
from verify.numeric.grid import check_grid
from verify.numeric.judge import is_estimate
from verify.numeric.results import GridReport, GridSettings, Reading
from verify.search.refute.members.families import HORIZON, Family, families
from verify.search.refute.members.witness import first_failure

MOST_FAMILIES, GLANCE_SECONDS = 5, 0.06


def check_families(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The report, and the families on which the statement held."""
    deadline = process_time() + settings.seconds
    is_glance = settings.cross_check and not (settings.values or proposition.eventually)
    if is_glance and (found := first_failure(proposition, min(GLANCE_SECONDS, settings.seconds / 4))):
        return _violated(proposition, *found, settings)
    members = [family.within(HORIZON) for family in islice(families(proposition), MOST_FAMILIES)]
    held: dict[str, GridReport] = {}
    report = GridReport("unknown", settings.digits, reason="no grid samples a function that the statement itself binds")
    for i, family in enumerate(members):
        missing, left = settings.points - sum(each.points for each in held.values()), len(members) - i
        share = replace(settings, points=max(1, -(-missing // left)), seconds=(deadline - process_time()) / left)
        report = check_grid(family.proposition, share)
        report = replace(
            report,
            violation=_for_claim(report.violation, family, proposition),
            tightest=_for_claim(report.tightest, family, proposition),
        )
        if report.violation:
            return report, family.description
        if report.outcome == "holds":
            held[family.description] = report
    return (_merged(list(held.values()), proposition, settings), "on " + "; ".join(held)) if held else (report, "")


def _violated(
    proposition: Proposition, family: Family, witness: Mapping[str, Expr], settings: GridSettings
) -> tuple[GridReport, str]:
    reading = Reading(_point(proposition, witness), (), None)
    estimated = any(
        map(is_estimate, subterms(family.proposition.statement, *family.proposition.assumptions, under_binders=True))
    )
    reason = "it fails at a point of the grid"
    return GridReport(
        "violated", settings.digits, violation=reading, estimated=estimated, reason=reason
    ), family.description


def _point(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[Var, Expr]:
    variables = {d.variable.name: d.variable for d in proposition.declarations}
    return {variables.get(name) or Var(name, INT): value for name, value in witness.items()}


def _for_claim(reading: Reading | None, family: Family, proposition: Proposition) -> Reading | None:
    if reading is None:
        return None
    witness = family.witness({x.name: value for x, value in reading.point.items()})
    return replace(reading, point=_point(proposition, witness))


def _merged(reports: Sequence[GridReport], proposition: Proposition, settings: GridSettings) -> GridReport:
    """The ranges and the decades are those of the first family."""
    names, points = {d.variable.name for d in proposition.declarations}, sum(report.points for report in reports)
    readings = [report.tightest for report in reports if report.tightest]
    thresholds = [report.threshold for report in reports if report.threshold is not None]
    return replace(
        reports[0],
        points=points,
        libraries=sum((Counter(report.libraries) for report in reports), Counter[str]()),
        skipped=sum((Counter(report.skipped) for report in reports), Counter[str]()),
        ranges={name: ends for name, ends in reports[0].ranges.items() if name in names},
        tightest=min(readings, key=lambda reading: float(reading.margin or "inf"), default=None),
        estimated=any(report.estimated for report in reports),
        complete=points >= settings.points or all(report.complete for report in reports),
        threshold=max(thresholds, key=float, default=None),
    )
