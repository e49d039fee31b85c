"""Results on a terminal: a row for each claim, and a closing summary. Users' text is never read as markup."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from rich.cells import cell_len
from rich.text import Text

from symbolic.language.text import surface_text
from verify.claims.model import ClaimFile, Verdict
from verify.engine.results import FALSE, TRUE, Result
from verify.report.findings import findings, is_in_paper
from verify.report.phrases import counted, evidence_line, headline, numbered, repair_line, shortened, shown, visible

STYLES: dict[Verdict, str] = {
    "proved": "green",
    "refuted": "bold red",
    "undefined": "red",
    "vacuous": "magenta",
    "checked": "cyan",
    "undecided": "yellow",
}
_ID_WIDTH, _SOURCE_WIDTH, _EVIDENCE_WIDTH = 36, 28, 400
_ROWS_IN_VIEW = 12


def table(files: Sequence[ClaimFile], results: Sequence[Result], width: int | None) -> Iterator[Text]:
    """Under each file's title, its claims in their order. With no `width`, as in a pipe, nothing is cut or wrapped."""
    by_id = {result.claim.id: result for result in results}
    for file in files:
        if rows := [by_id[claim.id] for claim in file.claims if claim.id in by_id]:
            yield Text(visible(file.title or file.path), "bold")
            yield from _rows(rows, width)
            yield Text()
            if found := [line for row in rows for line in findings(row, file.path, STYLES)]:
                yield from (*found, Text())


def false_statements(results: Sequence[Result], width: int | None) -> Iterator[Text]:
    """The end of a run whose table does not stay in view."""
    if len(results) > _ROWS_IN_VIEW and (false := [result for result in results if result.verdict in FALSE]):
        yield from (Text(), Text("False, or with no value:", "bold"), *_rows(false, width))


def _rows(rows: Sequence[Result], width: int | None) -> Iterator[Text]:
    id_width = min(_ID_WIDTH, max(cell_len(row.claim.id) for row in rows))
    source_width = min(_SOURCE_WIDTH, max(cell_len(visible(row.claim.source)) for row in rows))
    for row in rows:
        yield from _row(row, id_width, source_width, width)


def _row(result: Result, id_width: int, source_width: int, width: int | None) -> Iterator[Text]:
    """Evidence that does not fit in `width` goes below its row."""
    claim, source, evidence = result.claim, visible(result.claim.source), visible(headline(result))
    if width:
        source, evidence = shortened(source, source_width), shortened(evidence, _EVIDENCE_WIDTH)
    line = Text.assemble("  ", (f"{result.verdict:<9}", STYLES[result.verdict]), "  ", visible(claim.id))
    line.pad_right(max(0, id_width - cell_len(claim.id)))
    if source_width:
        line.append(f"  {source}{' ' * (source_width - cell_len(source))}", "dim")
    if claim.expect and not result.as_expected:
        line.append(f"  expected {claim.expect}", "bold red")
    fits = not width or line.cell_len + 2 + len(evidence) <= width
    line.append(f"  {evidence}" if fits else "")
    line.rstrip()
    yield line
    if evidence and not fits:
        yield Text(" " * 13 + evidence)
    listed = () if is_in_paper(result) or claim.guesses else (*FALSE, "checked", "undecided")
    below = (*links(result, width, listed), *repairs(result))
    yield from (Text(" " * 11) + line for line in below)


def links(result: Result, width: int | None, verdicts: Sequence[str]) -> Iterator[Text]:
    """Those that have one of these verdicts, as typed; each with its evidence, unless that is the claim's own."""
    for number in numbered(result, *verdicts):
        link = result.links[number - 1]
        text, evidence = surface_text(shown(link.claim)), evidence_line(link)
        is_told = evidence == evidence_line(result) and not result.claim.proposition.earlier
        text += f"   {evidence}" if evidence and not is_told else ""
        place = f" ({link.claim.place})" * bool(link.claim.place)
        text = visible(shortened(text, _EVIDENCE_WIDTH) if width else text)
        yield Text.assemble(
            "  ", (f"{link.verdict:<9}", STYLES[link.verdict]), visible(f"  link {number}{place}: "), text
        )


def repairs(result: Result) -> Iterator[Text]:
    """Each as the line to put in the claim file."""
    if (failure := result.last_failure) is not None:
        yield Text.assemble("  ", ("refuted", STYLES["refuted"]), visible(f" below the threshold, {headline(failure)}"))
    for repair in result.repairs:
        verdict, line = repair.result.verdict, f'{repair.key} = "{repair_line(repair)}"'
        how = "if you add" if repair.is_added else "with"
        yield Text.assemble("  ", (verdict, STYLES[verdict]), visible(f" {how} {line}"))


def summary(results: Sequence[Result]) -> Iterator[Text]:
    """It says how many statements are false, so that exit status 0 is not read as "the paper is right"."""
    counts = Counter(result.verdict for result in results)
    tally = [
        Text(f"{counts[verdict]:,} {verdict}", STYLES[verdict]) for verdict in get_args(Verdict) if counts[verdict]
    ]
    yield Text.assemble(counted(len(results), "claim"), ": " * bool(tally), Text(", ").join(tally), ".")
    if false := counts["refuted"]:
        yield Text(f"{counted(false, 'statement')} {'is' if false == 1 else 'are'} false.", "bold red")
    if undefined := counts["undefined"]:
        yield Text(
            f"{counted(undefined, 'statement')} {'has' if undefined == 1 else 'have'} no value somewhere.", "red"
        )
    if resting := sum(result.verdict in TRUE and bool(result.unproved) for result in results):
        yield Text(f"Proved or checked only from a given that is not proved: {resting:,}.", "yellow")
    if counts["checked"]:
        yield Text("`checked` is not a proof: it says that the statement held at the points tried.")


def expectations(results: Sequence[Result]) -> Iterator[Text]:
    if missed := [visible(result.claim.id) for result in results if not result.as_expected]:
        yield Text(f"Not as expected ({len(missed):,}): {', '.join(missed)}", "bold")
    elif any(result.verdict not in TRUE for result in results):
        yield Text("Each verdict is the one that its file expects, which does not make each statement true.")


def faults(results: Sequence[Result]) -> Iterator[Text]:
    for result in results:
        for fault in result.faults:
            yield Text(visible(f'FAULT in verify-claims itself, on claim "{result.claim.id}": {fault}'), "bold red")
