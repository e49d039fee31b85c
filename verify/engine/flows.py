"""The grid of a claim about solutions: simple starts and members, with each solution enclosed by Taylor's method."""

from dataclasses import replace

from symbolic.language.sorts import SortError
from verify.claims.model import Proposition
from verify.engine.classes import check_families
from verify.kernel.goal import Rejected
from verify.kernel.starts import from_starts
from verify.numeric.results import GridReport, GridSettings

DIGITS = 15
"""Those that an enclosure keeps at the grid's precision, at the least."""


def check_solutions(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    try:
        instance = from_starts(proposition)
    except (Rejected, SortError) as obstacle:
        return GridReport("unknown", settings.digits, reason=f"the grid cannot follow this claim: {obstacle}"), ""
    report, members = check_families(instance, settings)
    scope = "along one solution from each start" + f", {members}" * ("short tables" not in members)
    return replace(report, digits=min(report.digits, DIGITS)), scope if members else ""
