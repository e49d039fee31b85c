"""One result in full, as text: the statement as it was understood, then its evidence."""

from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from rich.text import Text

from symbolic.language.build import WHOLE
from symbolic.language.explicit import is_object
from symbolic.language.text import surface_text
from symbolic.language.tree import Expr
from symbolic.language.unparse import declaration, unparse
from verify.claims.model import Claim, Verdict
from verify.engine.results import Certified, Result, Undecided
from verify.numeric.results import GridReport, Side
from verify.report.arithmetic import worked
from verify.report.grid_points import rough_equations, skipped_inside, tightest_inequality
from verify.report.open_goals import bearing_on, is_whole_claim, writer
from verify.report.phrases import (
    assignments,
    comparison,
    counted,
    exact_sides,
    formula,
    headline,
    point_text,
    reach,
    shortened,
    step_text,
    visible,
)
from verify.report.proofs.essence import essence
from verify.report.proofs.notation import Notation
from verify.report.proofs.outline import outline
from verify.report.proofs.writing import Line
from verify.report.terminal import STYLES, links, repairs

_FORMULA_WIDTH = 2000


def explanation(result: Result) -> Iterator[Text]:
    claim = result.claim
    yield Text.assemble((visible(claim.id), "bold"), visible(f" ({claim.source})" if claim.source else ""))
    yield from _understood(claim)
    yield Text()
    yield from answer(result)
    for number, part in result.arguments:
        if part.own and (proof := outline(part.claim, part.own)):
            yield Text("Proof:" if number is None else f"Proof, for link {number}:", "bold")
            yield from _proof(proof, 1)
    if result.inhabited and result.inhabited.point:
        yield _line("inhabited", f"at {assignments(point_text(result.inhabited.point))}")
    if result.verdict == "proved" and result.grid and result.grid.points:
        yield Text(f"It also held at {counted(result.grid.points, 'point')}, {result.grid.digits} digits.")
        yield from _tightest(result.grid)
    if claim.note:
        yield Text.assemble(("The file's note: ", "dim"), visible(claim.note))


def _proof(lines: Sequence[Line], depth: int) -> Iterator[Text]:
    for line in lines:
        yield Text("  " * depth + f"{line.label:<5}" + visible(line.text))
        yield from _proof(line.below, depth + 1)


def _understood(claim: Claim) -> Iterator[Text]:
    """With every variable, also those that the claim leaves implicit, and with its definitions written out."""
    proposition, wording = claim.proposition, claim.wording
    for each in proposition.declarations:
        sort, quantifier = each.variable.sort, f"{each.quantifier} " * (each.quantifier != "forall")
        if sort.is_matrix and each.domain is WHOLE:
            yield _line(
                "for", f"{each.variable.name} any {'×'.join(str(size or 'n') for size in sort.shape or ())} matrix"
            )
        elif "[]" not in each.variable.name:
            yield _line("for", quantifier + surface_text(declaration(each.variable, each.domain)))
    if proposition.eventually:
        yield _line("eventually", f"for all large enough {proposition.eventually.name}")
    if wording:
        yield from (_line("let", surface_text(node)) for node in (*wording.shared_definitions, *wording.definitions))
        yield from (_line("sequence", f"{name}: {sort}") for name, sort in wording.sorts.items())
        for node in wording.run:
            yield _line("run", "   ".join(filter(None, (surface_text(node), wording.indices.get(node)))))
        yield from (_line("assume", surface_text(node)) for node in wording.assumptions)
    yield from (_line("given", f"{each.name}: {formula(each.statement)}") for each in proposition.givens)
    if proposition.earlier:  # a paper's proof, whose links are listed below
        return
    if wording:
        yield _line("show", surface_text(wording.show))
    yield _line("reads", formula(proposition.statement))


def answer(result: Result) -> Iterator[Text]:
    """The verdict, with the witness and both sides, or else the tightest point and the goal where the proof stuck."""
    evidence, line = result.evidence, headline(result)
    yield Text.assemble((result.verdict, STYLES[result.verdict]), visible(f": {line}") if line else "")
    if result.verdict not in ("proved", "vacuous") or result.claim.proposition.earlier:
        yield from links(result, None, get_args(Verdict))
    for each in result.claim.unread:
        yield _line("not read", f"{each.place}: {'; '.join(filter(None, (each.reason, each.suggestion)))}")
    yield from _steps(result)
    if isinstance(evidence, Certified):
        first = next((link for link in result.links if link.witness is not None), result)
        deciding = first if first.witness == result.witness else result
        yield from _sides(deciding.claim, exact_sides(deciding))
        if values := worked(deciding):
            yield _line("where", ", ".join(surface_text(equation).replace("==", "=") for equation in values))
        if found := list(repairs(result)):
            yield Text(
                "The nearest true claims found:" if result.threshold is None else "Without `eventually`:", "bold"
            )
            yield from found
        return
    if isinstance(evidence, Undecided) and evidence.suspect:
        yield from _sides(result.claim, evidence.suspect.sides)
    elif result.grid:
        yield from _tightest(result.grid)
        if (whole := reach(result)) != reach(result, 2):
            yield _line("reach", whole)
    if (goal := result.stuck) and is_whole_claim(goal, result.claim):
        yield Text("The proof stuck at the statement itself. A proof step would give the search a smaller goal.")
    elif goal:
        written = writer(result.claim)
        yield Text("The proof stuck at:", "bold")
        yield from (_line("given", written(hypothesis)) for hypothesis in bearing_on(goal))
        yield _line("show", written(essence(goal.conclusion)))


def _steps(result: Result) -> Iterator[Text]:
    written = writer(result.claim) if result.steps else formula
    for number, (step, found) in enumerate(zip(result.claim.proof, result.steps, strict=False), 1):
        where = f"   at {assignments(point_text(found.point))}" if found.point else ""
        yield _line(found.outcome, f"step {number}: {step_text(step, written)}{where}")


def _line(label: str, text: str) -> Text:
    return Text.assemble("  ", (f"{label:<10}", "dim"), " ", visible(shortened(text, _FORMULA_WIDTH)))


def _sides(claim: Claim, sides: Sequence[Side]) -> Iterator[Text]:
    """As they were typed, if the statement is one comparison."""
    typed = claim.wording and claim.wording.show.bare
    for side in sides[:1]:
        nodes = [Notation(claim).node(term) or unparse(term, 300) for term in side.relation.args]
        is_whole = typed and typed.kind == "chain" and len(typed.children) == 2
        terms = typed.children if typed and is_whole else nodes
        for label, term, value in zip(("left", "right"), terms, (side.left, side.right), strict=False):
            text = shortened(surface_text(term), 300)
            yield _line(label, value if text == value else f"{text} = {value}")


def _equations(point: Mapping[str, Expr]) -> str:
    return ", ".join(surface_text(equation).replace("==", "=") for equation in rough_equations(point))


def _tightest(grid: GridReport) -> Iterator[Text]:
    if tightest := tightest_inequality(grid):
        point = {x.name: value for x, value in tightest.point.items()}
        functions = assignments(point_text({x: value for x, value in point.items() if is_object(value)}))
        yield _line("tightest", ", ".join(filter(None, (_equations(point), functions))))
        if tightest.sides:
            margin = f", relative margin {tightest.margin}" if tightest.margin else ""
            yield _line("there", comparison(tightest.sides[0]) + margin)
    for reason, number in skipped_inside(grid).items():
        yield _line("skipped", f"{counted(number, 'point')}: {reason}")
