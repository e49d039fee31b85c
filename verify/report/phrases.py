"""Evidence in plain text, for the terminal and for JSON."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import inf

from symbolic.language.explicit import is_object
from symbolic.language.sorts import INT
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text, to_text
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr
from symbolic.language.unparse import unparse
from verify.claims.model import Claim, Hint
from verify.engine.results import FALSE, Certified, Checked, Repair, Result, Undecided
from verify.kernel.instance import instance_at
from verify.kernel.parts import constants, merged
from verify.numeric.results import Side
from verify.report.noise import COIN, spreads, without_directions
from verify.search.refute.members.display import member_text
from verify.search.refute.numerals import numeral
from verify.search.terms.constants import plain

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
    return {name: member_text(value) if is_object(value) else formula(value) for name, value in point.items()}


def witness_text(result: Result) -> dict[str, str] | None:
    return None if result.witness is None else point_text(result.witness)


def assignments(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())


def exact_sides(result: Result) -> tuple[Side, ...]:
    """The deciding comparison at the witness, with a short fraction in place of a decimal that does not end."""
    evidence = result.evidence
    if not isinstance(evidence, Certified) or not evidence.sides or len(evidence.sides[0].relation.args) != 2:
        return evidence.sides[:1] if isinstance(evidence, Certified) else ()
    side = evidence.sides[0]
    guesses = [_short_fraction(text) for text in (side.left, side.right)]
    if None in guesses or all(len(text) < 10 for text in (side.left, side.right)):
        return (side,)
    instance, values = instance_at(merged(result.claim.proposition, evidence.without), evidence.witness)
    point = {each.variable: values[each.variable.name] for each in instance.declarations}
    texts = [formula(plain(substitute(term, point))) for term in side.relation.args]
    return (replace(side, left=texts[0], right=texts[1]) if texts == guesses else side,)


def _short_fraction(decimal: str) -> str | None:
    """The one that the decimal may stand for."""
    if not re.fullmatch(r"-?\d{1,6}(\.\d{1,20})?", decimal):
        return None
    guess = Fraction(decimal).limit_denominator(10**4)
    return str(guess) if abs(guess - Fraction(decimal)) < abs(guess) / 10**13 or not guess else None


def comparison(side: Side) -> str:
    """The two sides' values, with the relation between them."""
    if side.relation.op not in _SIGNS:
        return f"{side.relation.op}: {side.left}"
    return f"{side.left} {_SIGNS[side.relation.op]} {side.right}"


def _judged(side: Side) -> str:
    """Under a `not`, or before an `implies`, it is a true comparison that makes the statement false."""
    return "" if side.holds is None else f"{comparison(side)} is {'true' if side.holds else 'false'}"


def reach(result: Result, most: int | None = None) -> str:
    """How far the grid went in each integer variable, and in as many of the others as there is room for."""
    ranges = result.grid.ranges if result.grid else {}
    whole = [d.variable.name for d in result.claim.proposition.declarations if d.variable.sort == INT]
    names = [name for name in whole if name in ranges]
    names += [name for name in ranges if name not in whole][: None if most is None else max(0, most - len(names))]
    return ", ".join(f"{name} from {_rough(ranges[name][0])} to {_rough(ranges[name][1])}" for name in names)


def _rough(decimal: str) -> str:
    """A number that is nearly whole keeps its digits: it may lie just inside an open end."""
    with suppress(ValueError, OverflowError):
        if len(decimal) > 7 and float(short := f"{float(decimal):.4g}") not in (-1, 0, 1, 2, inf, -inf):
            return short.replace("e+", "e")
    return decimal


def repair_line(repair: Repair) -> str:
    return ", ".join(map(surface_text, repair.line))


def numbered(result: Result, *verdicts: str) -> list[int]:
    """The numbers of the links that have one of these verdicts."""
    return [number for number, link in enumerate(result.links, 1) if link.verdict in verdicts]


def headline(result: Result) -> str:
    """The evidence in one line, with all that it rests on."""
    failing, still_open = numbered(result, *FALSE), numbered(result, "checked", "undecided")
    links = _links(failing, "fails", "fail") or _links(still_open, "is open", "are open") * (not result.certified)
    if result.claim.guesses or (result.claim.proposition.earlier and result.verdict not in ("proved", "vacuous")):
        unread = f"{counted(len(result.claim.unread), 'display')} not read" * bool(result.claim.unread)
        parts = (evidence_line(result),) if result.claim.guesses else (links, unread, *caveats(result))
        return "; ".join(filter(None, parts)) or evidence_line(result)
    return "; ".join(filter(None, (links, evidence_line(result), *failed_steps(result), *caveats(result))))


def _links(numbers: Sequence[int], one: str, several: str) -> str:
    listed = ", ".join(map(str, numbers))
    return f"link {listed} {one}" if len(numbers) == 1 else f"links {listed} {several}" * bool(numbers)


def caveats(result: Result) -> Iterator[str]:
    if result.given:
        yield f"given {', '.join(result.given)}"
    if result.unproved:
        doubtful = ", ".join(f"{name} ({verdict})" for name, verdict in result.unproved.items())
        yield f"rests on what is not proved: {doubtful}"
    if result.verdict == "proved" and result.inhabited is None:
        yield "no point of its domain was found, so it may be vacuous"


def constants_line(result: Result) -> str:
    """A constant is called best only if a slightly better one is refuted."""
    first = result.claim.proposition.declarations[:1]
    chosen = point_text(result.chosen)
    if result.best is None:
        return f"with {assignments(chosen)}" * bool(chosen)
    name, which = first[0].variable.name, first[0].quantifier
    if result.fails_at is None:
        return f"with {assignments(chosen)}, which is not shown to be the {which}"
    best = (
        f"the {which} {name} is {_number(result.best)} (it fails at {name} = {_number(result.fails_at.witness[name])})"
    )
    del chosen[name]
    return best + f", with {assignments(chosen)}" * bool(chosen)


def _number(value: Expr) -> str:
    """A long fraction as the decimal that it is, if it is one."""
    return surface_text(numeral(value)) if len(formula(value)) > 9 else formula(value)


def evidence_line(result: Result) -> str:
    evidence, grid, proposition = result.evidence, result.grid, result.claim.proposition
    match evidence:
        case Undecided(reason, _, suspect):
            return (
                f"{reason}; suspected at {assignments(point_text(suspect.point))}"
                if suspect and suspect.point
                else reason
            )
        case Checked() if grid:
            parts = [f"held at {counted(grid.points, 'point')}, {grid.digits} digits", reach(result, 2), result.scope]
            if grid.threshold is not None and (large := proposition.eventually):
                parts.append(f"from {large.name} = {grid.threshold} on")
            parts.append("rests on numerical estimates" * grid.estimated)
            parts.append("the time ran out before the rest of the grid" * (not grid.complete))
            return "; ".join(filter(None, parts))
        case Certified() if result.witness is not None:
            witness = point_text(without_directions(result.witness))
            where = [f"at {assignments(witness)}"] * bool(witness)
            noises = spreads(proposition, result.witness)
            where += (f"{surface_text(w)} = ±({surface_text(u)}) {COIN}" for w, u in noises)
            where += [f"for every {each.variable.name}" for each in constants(proposition)]
            if evidence.threshold is not None:
                where.append(f"for every integer n >= {formula(evidence.threshold)}")
            if result.verdict == "undefined":
                return f"no value {', '.join(where)}".strip()
            return ": ".join(filter(None, (", ".join(where), *map(_judged, exact_sides(result)))))
    beyond = proposition.eventually
    start = f"for {beyond.name} >= {formula(result.threshold)}" if beyond and result.threshold is not None else ""
    if result.verdict == "vacuous":
        return f"no point meets the domain and assumptions {start}".strip()
    return ", ".join(filter(None, (constants_line(result), start)))


def shown(claim: Claim) -> Node:
    """Its statement, as typed if it was."""
    return claim.wording.show.bare if claim.wording else unparse(claim.proposition.statement)


def step_text(step: Hint, written: Callable[[Expr], str] = formula) -> str:
    values = ", ".join(f"{name} = {written(value)}" for name, value in step.values.items())
    if step.expr is None:
        return " ".join(filter(None, (step.kind, step.name, "with" * bool(step.name and values), values)))
    named = f"{step.name} = " if step.kind == "substitute" else f"{step.name}: " * bool(step.name)
    return f"{step.kind} {named}{written(step.expr)}"


def failed_steps(result: Result) -> Iterator[str]:
    for number, answer in enumerate(result.steps, 1):
        if answer.outcome in ("false", "not proved") and result.verdict not in FALSE:
            where = f" at {assignments(point_text(answer.point))}" if answer.point else ""
            yield f"step {number} is {answer.outcome}{where}"
