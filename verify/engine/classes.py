"""The grid of a claim about vectors, functions, operators, sets or maps: those of some explicit families, together."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from time import process_time

from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var
from verify.claims.model import Proposition
from verify.numeric.grid import check_grid
from verify.numeric.results import GridReport, GridSettings, Reading
from verify.search.refute.members.families import HORIZON, Family, families
from verify.search.refute.members.grid import check_sampled
from verify.search.refute.members.sampler import Sampler
from verify.search.refute.members.witness import has_free_sequences, needs_members

MOST_FAMILIES, GLANCE_FAMILIES, MOST_AXES = 5, 2, 12
GLANCE_SECONDS = 0.02
"""For each family. A glance is taken at each link of each claim."""


def check_members(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The ordinary grid has few sequences, and they may all miss what is assumed. Tables are aimed at that."""
    if needs_members(proposition):
        return check_families(proposition, settings)
    if not has_free_sequences(proposition):
        return check_grid(proposition, settings), ""
    half = replace(settings, seconds=settings.seconds / 2)
    if (report := check_grid(proposition, half)).violation:
        return report, ""
    tabled, scope = check_families(proposition, half)
    return (tabled, scope) if tabled.violation or tabled.points > report.points else (report, "")


def check_families(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The report, and the families on which the statement held."""
    deadline, is_ordinary = process_time() + settings.seconds, bool(settings.values or proposition.eventually)
    is_glance = settings.cross_check and not is_ordinary
    members = families(proposition) if is_glance else list(islice(families(proposition), MOST_FAMILIES))
    count = len(members) if isinstance(members, list) else GLANCE_FAMILIES
    held: list[GridReport] = []
    names: dict[str, None] = {}
    report = GridReport("unknown", settings.digits, reason="the statement has no closed form for any simple member")
    for i, family in enumerate(each.within(HORIZON) for each in islice(members, count)):
        left, missing = count - i, settings.points - sum(each.points for each in held)
        seconds = GLANCE_SECONDS if is_glance else (deadline - process_time()) / left
        share, sampler = replace(settings, points=max(1, -(-missing // left)), seconds=seconds), Sampler(family)
        if is_glance or (
            not is_ordinary
            and (family.is_partial or sampler.quantified or sampler.equations or len(sampler.axes) > MOST_AXES)
        ):
            report = check_sampled(sampler, share)
        else:
            report = check_grid(family.proposition, share)
        if report.outcome in ("undefined", "empty") and (family.is_partial or report.outcome == "empty"):
            report = GridReport("unknown", settings.digits, reason="no member that was tried meets the assumptions")
        report = replace(
            report,
            violation=_for_claim(report.violation, family, proposition),
            tightest=_for_claim(report.tightest, family, proposition),
        )
        if report.violation:
            return report, family.description
        if report.outcome == "holds":
            held.append(report)
            names[family.description] = None
        if process_time() > deadline:
            break
    return (joined(held, proposition, settings), "on " + "; ".join(names)) if held else (report, "")


def _for_claim(reading: Reading | None, family: Family, proposition: Proposition) -> Reading | None:
    if reading is None:
        return None
    witness = family.witness({x.name: value for x, value in reading.point.items()})
    return replace(reading, point=as_point(proposition, witness))


def as_point(proposition: Proposition, witness: Mapping[str, Expr]) -> dict[Var, Expr]:
    variables = {d.variable.name: d.variable for d in proposition.declarations}
    return {variables.get(name) or Var(name, INT): value for name, value in witness.items()}


def joined(reports: Sequence[GridReport], proposition: Proposition, settings: GridSettings) -> GridReport:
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
