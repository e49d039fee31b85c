"""Evidence in plain text, for the terminal and for JSON."""

from collections.abc import Mapping

from symbolic.language.sorts import FUNCTION
from symbolic.language.text import surface_text, to_text
from symbolic.language.tree import Expr
from verify.engine.results import Certified, Checked, Repair, Result, Undecided
from verify.numeric.results import Side
from verify.search.functions.display import function_text

_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def visible(text: str) -> str:
    """Text with nothing in it that a terminal would act on."""
    return text if text.isprintable() else "".join(sign if sign.isprintable() else " " for sign in text)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def formula(expr: Expr) -> str:
    """A shared subterm is printed each time that it occurs, so a small tree can have an endless text."""
    return to_text(expr) if expr.size <= 20_000 else f"(a formula of {expr.size:,} operations)"


def point_text(point: Mapping[str, Expr]) -> dict[str, str]:
    return {name: function_text(value) if value.sort == FUNCTION else formula(value) for name, value in point.items()}


def witness_text(result: Result) -> dict[str, str] | None:
    return None if result.witness is None else point_text(result.witness)


def assignments(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def comparison(side: Side) -> str:
    """The two sides' values, with the relation between them."""
    if side.relation.op not in _SIGNS:
        return f"{side.relation.op}: {side.left}"
    return f"{side.left} {_SIGNS[side.relation.op]} {side.right}"


def repair_line(repair: Repair) -> str:
    return ", ".join(map(surface_text, repair.line))


def headline(result: Result) -> str:
    """The evidence in one line."""
    evidence, grid = result.evidence, result.grid
    match evidence:
        case Undecided(reason, _, suspect):
            where = f"; suspected at {assignments(point_text(suspect.point))}" if suspect and suspect.point else ""
            return reason + where
        case Checked() if grid:
            parts = [f"held at {counted(grid.points, 'point')}, {grid.digits} digits", result.scope]
            if grid.threshold is not None and (large := result.claim.proposition.eventually):
                parts.append(f"from {large.name} = {grid.threshold} on")
            parts.append("rests on numerical estimates" * grid.estimated)
            parts.append("the time ran out before the rest of the grid" * (not grid.complete))
            return "; ".join(filter(None, parts))
        case Certified() if (witness := witness_text(result)) is not None:
            where = f"at {assignments(witness)}" if witness else ""
            if evidence.threshold is not None:
                where += f", for every integer n >= {formula(evidence.threshold)}"
            if result.verdict == "undefined":
                return f"no value {where}".strip()
            return ": ".join(filter(None, (where, *(f"{comparison(side)} is false" for side in evidence.sides[:1]))))
    beyond = result.claim.proposition.eventually
    start = f"for {beyond.name} >= {formula(result.threshold)}" if beyond and result.threshold is not None else ""
    return f"no point meets the domain and assumptions {start}".strip() if result.verdict == "vacuous" else start
