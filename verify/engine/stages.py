"""The untrusted work on a claim. Each function runs in a worker, within the processor time that it is given."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from symbolic.language.tree import Expr
from verify.claims.model import Hint, Proposition
from verify.engine.classes import check_families
from verify.kernel.certificate import to_json
from verify.kernel.checker import Theorem, all_rules
from verify.kernel.goal import Goal
from verify.kernel.instance import has_vectors, instance_at
from verify.numeric.grid import check_grid
from verify.numeric.judge import sides_at
from verify.numeric.results import GridReport, GridSettings, Side
from verify.search.core.attempt import Search, schedule
from verify.search.strategy import decide, quick_witness

# Imported with this module, so that no claim is charged for them and forked workers share them.
all_rules()
schedule()


@dataclass(frozen=True, slots=True)
class Proposal:
    """What a search hands in: a certificate as JSON text, or else where it stuck and a point that it suspects."""

    entry: str | None = None
    stuck: Goal | None = None
    suspect: Mapping[str, Expr] | None = None


def search(
    proposition: Proposition,
    hints: tuple[Hint, ...],
    lemmas: Mapping[str, Theorem],
    seconds: float,
    provers: bool,
    debug: bool,
    screened: bool = False,
) -> Proposal:
    state = Search.lasting(seconds, hints, lemmas)
    state.screened = screened
    if debug:
        state.trace = partial(print, file=sys.stderr, flush=True)
    finding = (decide if provers else quick_witness)(proposition, state)
    if finding.certificate:
        return Proposal(json.dumps(to_json(finding.certificate), separators=(",", ":")))
    return Proposal(None, finding.stuck, finding.suspect.witness if finding.suspect else None)


def grid(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The report, and what it covers if that is only a part of the claim."""
    return (
        check_families(proposition, settings) if has_vectors(proposition) else (check_grid(proposition, settings), "")
    )


def sides(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[Side, ...]:
    proposition, witness = instance_at(proposition, witness)
    return sides_at(proposition, {d.variable: witness[d.variable.name] for d in proposition.declarations})
