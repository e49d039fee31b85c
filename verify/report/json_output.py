"""Results as the one object that `--json` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from symbolic.language.text import surface_text
from verify.claims.model import Claim
from verify.engine.results import Certified, Result, Undecided
from verify.kernel.goal import Goal
from verify.numeric.results import GridReport, Side
from verify.report.open_goals import bearing_on, writer
from verify.report.phrases import formula, point_text, repair_line, shown, step_text, witness_text
from verify.report.proofs.essence import essence

SCHEMA = 1


def results_json(results: Sequence[Result], digits: int | None) -> dict[str, Any]:
    return {"schema": SCHEMA, "claims": [result_json(result, digits) for result in results]}


def result_json(result: Result, digits: int | None) -> dict[str, Any]:
    evidence, grid = result.evidence, result.grid
    certified = evidence if isinstance(evidence, Certified) else None
    suspect = evidence.suspect if isinstance(evidence, Undecided) else None
    family_start = certified.threshold if certified and result.witness is not None else None
    return {
        "id": result.claim.id,
        "verdict": result.verdict,
        "witness": witness_text(result),
        "threshold": None if result.threshold is None else formula(result.threshold),
        "points": grid.points if grid else 0,
        "digits": grid.digits if grid else digits,
        "seconds": round(result.seconds, 3),
        "source": result.claim.source,
        "expect": result.claim.expect,
        "as_expected": result.as_expected,
        "reason": evidence.reason if isinstance(evidence, Undecided) else None,
        "sides": _sides(certified.sides if certified else ()),
        "family_from": None if family_start is None else formula(family_start),
        "suspect": suspect and {"point": point_text(suspect.point), "sides": _sides(suspect.sides)},
        "stuck": _goal(result.stuck, result.claim),
        "steps": _steps(result),
        **_reading(result.claim),
        "lemmas": list(certified.lemmas) if certified else [],
        "links": [_link(link) for link in result.links or [result] * (not result.claim.unread)],
        "unread": [asdict(each) for each in result.claim.unread],
        "guesses": list(result.claim.guesses),
        "given": list(result.given),
        "unproved_given": dict(result.unproved),
        "inhabited": result.inhabited and point_text(result.inhabited.point),
        "chosen": point_text(result.chosen) or None,
        "best": _best(result),
        "replayed": bool(certified and certified.replayed),
        "grid": grid and _grid(grid, result.scope),
        "faults": list(result.faults),
        "repairs": [
            {"key": each.key, "line": repair_line(each), "added": each.is_added, "verdict": each.result.verdict}
            for each in result.repairs
        ],
        "last_failure": None if result.last_failure is None else witness_text(result.last_failure),
    }


def _reading(claim: Claim) -> dict[str, object]:
    words = claim.wording
    return {
        "reads": formula(claim.proposition.statement),
        "sequences": dict(words.sorts) if words else {},
        "run": [{"line": surface_text(line), "holds": words.indices.get(line)} for line in words.run] if words else [],
    }


def _goal(goal: Goal | None, claim: Claim) -> dict[str, object] | None:
    if goal is None:
        return None
    written = writer(claim)
    return {"hypotheses": list(map(written, bearing_on(goal))), "goal": written(essence(goal.conclusion))}


def _steps(result: Result) -> list[dict[str, object]]:
    written = writer(result.claim) if result.steps else formula
    return [
        {
            "step": step_text(step, written),
            "outcome": found.outcome,
            "point": None if found.point is None else point_text(found.point),
            "stuck": _goal(found.stuck, result.claim),
        }
        for step, found in zip(result.claim.proof, result.steps, strict=False)
    ]


def _link(link: Result) -> dict[str, object]:
    """One that is no comparison stands whole on the left."""
    node, certified = shown(link.claim), link.certified
    is_comparison = node.kind == "chain" and len(node.children) == 2
    return {
        "left": surface_text(node.children[0] if is_comparison else node),
        "relation": node.label if is_comparison else None,
        "right": surface_text(node.children[1]) if is_comparison else None,
        "verdict": link.verdict,
        "place": link.claim.place or None,
        "reason": link.evidence.reason if isinstance(link.evidence, Undecided) else None,
        "witness": witness_text(link),
        "sides": _sides(certified.sides if certified else ()),
    }


def _best(result: Result) -> dict[str, object] | None:
    if result.best is None:
        return None
    name, beyond = result.claim.proposition.declarations[0].variable.name, result.fails_at
    return {
        "holds_at": formula(result.best),
        "fails_at": beyond and formula(beyond.witness[name]),
        "witness": beyond and point_text(beyond.point),
    }


def _sides(sides: Sequence[Side]) -> list[dict[str, object]]:
    return [{"relation": s.relation.op, "left": s.left, "right": s.right, "holds": s.holds} for s in sides]


def _grid(grid: GridReport, scope: str) -> dict[str, object]:
    tightest = grid.tightest
    return {
        "outcome": grid.outcome,
        "scope": scope or None,
        "libraries": dict(grid.libraries),
        "skipped": dict(grid.skipped),
        "ranges": dict(grid.ranges),
        "tightest": tightest and point_text({x.name: value for x, value in tightest.point.items()}),
        "margin": tightest and tightest.margin,
        "estimated": grid.estimated,
        "complete": grid.complete,
        "observed_threshold": grid.threshold,
    }
