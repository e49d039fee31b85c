"""The grid of a random claim: the grids of its first finite spaces. Each expectation there is an exact finite sum."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from time import process_time

from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT
from verify.claims.model import Proposition
from verify.engine.classes import as_point, joined
from verify.numeric.results import GridReport, GridSettings, Reading
from verify.search.refute.outcomes import Instance, instances

MOST_SPACES = 8


def check_spaces(
    proposition: Proposition,
    settings: GridSettings,
    grid: Callable[[Proposition, GridSettings], tuple[GridReport, str]],
) -> tuple[GridReport, str]:
    """`grid` is that of claims with no randomness."""
    deadline = process_time() + settings.seconds
    spaces = list(islice(instances(proposition), 2 if settings.cross_check else MOST_SPACES))
    report, scope = GridReport("unknown", settings.digits, reason="no finite space serves this claim"), ""
    held: list[tuple[GridReport, Instance, str]] = []
    for n, space in enumerate(spaces):
        if (left := deadline - process_time()) <= 0:
            break
        share = replace(settings, points=-(-settings.points // len(spaces)), seconds=left / (len(spaces) - n))
        report, scope = grid(space.proposition, share)
        report = replace(
            report,
            violation=_for_claim(report.violation, space, proposition),
            tightest=_for_claim(report.tightest, space, proposition),
        )
        if report.outcome == "violated":
            return report, scope
        held += [(report, space, scope)] if report.outcome == "holds" else []
    if not held:  # a value that is lacking on a finite space may exist in the claim
        return replace(report, outcome="unknown", violation=None), ""
    integers = [d.variable.name for d in proposition.declarations if d.variable.sort == INT]
    reached = (f"{x} up to {max(integer_value(space.witness[x]) or 0 for _, space, _ in held)}" for x in integers)
    laws = ", ".join(("with exact expectations over finitely many outcomes", *reached))
    merged = joined([each for each, _, _ in held], proposition, settings)
    merged = replace(merged, exhaustive=False, ranges={x: r for x, r in merged.ranges.items() if x not in integers})
    return merged, "; ".join(filter(None, (laws, held[-1][2])))


def _for_claim(reading: Reading | None, space: Instance, proposition: Proposition) -> Reading | None:
    if reading is None:
        return None
    values = {x.name: value for x, value in reading.point.items()}
    return replace(reading, point=as_point(proposition, {**values, **space.witness}))
