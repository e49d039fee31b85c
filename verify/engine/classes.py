"""The grid of a claim over a function class: the grids of some explicit families of its members, taken together."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from time import process_time

from verify.claims.model import Proposition
from verify.numeric.grid import check_grid
from verify.numeric.results import GridReport, GridSettings, Reading
from verify.search.refute.members.instances import HORIZON, Family, families


def check_families(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The report, and the families on which the statement held."""
    members, deadline = list(families(proposition, HORIZON)), process_time() + settings.seconds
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


def _for_claim(reading: Reading | None, family: Family, proposition: Proposition) -> Reading | None:
    if reading is None:
        return None
    witness = family.witness(proposition, {x.name: value for x, value in reading.point.items()})
    return replace(reading, point={d.variable: witness[d.variable.name] for d in proposition.declarations})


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
