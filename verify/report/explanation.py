"""One result in full, as text: the statement as it was understood, then its evidence."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from verify.engine.results import Certified, Result, Undecided
from verify.numeric.results import GridReport, Side
from verify.report.phrases import assignments, comparison, counted, formula, headline, point_text, shortened, visible
from verify.report.terminal import STYLES

_FORMULA_WIDTH = 2000


def answer(result: Result) -> Iterator[Text]:
    """The verdict, with the witness and both sides, or else the tightest point and the goal where the proof stuck."""
    evidence, line = result.evidence, headline(result)
    yield Text.assemble((result.verdict, STYLES[result.verdict]), visible(f": {line}") if line else "")
    if isinstance(evidence, Certified):
        yield from _sides(evidence.sides)
        return
    if isinstance(evidence, Undecided) and evidence.suspect:
        yield from _sides(evidence.suspect.sides)
    elif result.grid:
        yield from _tightest(result.grid)
    if goal := result.stuck:
        yield Text("The proof stuck at:", "bold")
        yield from (_line("given", formula(hypothesis)) for hypothesis in goal.hypotheses)
        yield _line("show", formula(goal.conclusion))


def _line(label: str, text: str) -> Text:
    return Text.assemble("  ", (f"{label:<10}", "dim"), " ", visible(shortened(text, _FORMULA_WIDTH)))


def _sides(sides: Sequence[Side]) -> Iterator[Text]:
    for side in sides[:1]:
        for label, term, value in zip(("left", "right"), side.relation.args, (side.left, side.right), strict=False):
            yield _line(label, value if term.rational is not None else f"{shortened(formula(term), 300)} = {value}")


def _tightest(grid: GridReport) -> Iterator[Text]:
    if grid.tightest and grid.tightest.point:
        yield _line("tightest", assignments(point_text({x.name: value for x, value in grid.tightest.point.items()})))
        if grid.tightest.sides:
            margin = f", relative margin {grid.tightest.margin}" if grid.tightest.margin else ""
            yield _line("there", comparison(grid.tightest.sides[0]) + margin)
    for reason, number in grid.skipped.items():
        yield _line("skipped", f"{counted(number, 'point')}: {reason}")
