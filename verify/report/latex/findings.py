"""The page for a review: the statements that fail, each with all that a reader needs to confirm it."""

from collections.abc import Iterable, Iterator

from verify.engine.results import FALSE, Result, Undecided
from verify.report.latex.entries import Entry
from verify.report.latex.escape import escape
from verify.report.latex.ledger import Ledger
from verify.report.phrases import counted


def findings(ledger: Ledger) -> Iterator[str]:
    failures = [result for result in ledger.results.values() if ledger.is_printed(result.claim.id)]
    count = f"{len(failures):,} fail{'s' * (len(failures) == 1)}" if failures else "none was found to fail"
    yield rf"Of {counted(len(ledger.results), 'statement')}, \textbf{{{count}}}."
    if failures:
        yield "Each counterexample is exact, and was confirmed in exact or ball arithmetic."
    for file, groups in ledger.groups:
        if failing := [result for group in groups for result in group if ledger.is_printed(result.claim.id)]:
            yield rf"\section{{{escape(file.title) or 'Claims'}}}" * (len(ledger.groups) > 1)
            yield from (_finding(ledger, result) for result in failing)
    yield from _left_open(ledger)


def _finding(ledger: Ledger, result: Result) -> str:
    entry, claim = Entry(ledger, result), result.claim
    links = [Entry(ledger, link) for link in result.links if link.verdict in FALSE]
    parts = [entry.heading()]
    for count, each in enumerate(links if claim.proposition.earlier and links else [entry]):
        place = each.claim.place
        statement = (
            "In the same setting:" + each.formulas.display(each.wording.show) if count else each.statement(alone=True)
        )
        parts += [rf"\vcfield{{At}}{escape(place)}." * bool(place), statement, *each.failure()]
    parts += [*entry.given(), *entry.corrections()]
    if resting := ledger.resting_on.get(claim.id):
        parts.append(rf"\vcfield{{Resting on it, and true:}}{ledger.references(resting)}.")
    return "\n".join(filter(None, parts))


def _left_open(ledger: Ledger) -> Iterator[str]:
    """That nothing else is listed does not mean that all else is true."""
    verdicts = [result.verdict for result in ledger.results.values()]
    kinds = {"proved": "proved", "checked": "true on a grid but not proved", "undecided": "not decided"}
    if others := [f"{verdicts.count(verdict):,} {words}" for verdict, words in kinds.items() if verdict in verdicts]:
        yield rf"\bigskip\vcfield{{The other statements:}}{', '.join(others)}."
    results = [result for result in ledger.results.values() if not result.claim.guesses]
    lines = [link for result in results for link in result.links or [result] * (not result.claim.unread)]
    for line in lines:
        if line.claim.place and isinstance(found := line.evidence, Undecided) and found.suspect:
            shown = Entry(ledger, line).formulas.display(line.claim.wording.show) if line.claim.wording else ""
            yield rf"\vcfield{{Suspected, at}}{escape(line.claim.place)}: {escape(found.reason)}.{shown}"
    for words, places in (
        ("Lines neither proved nor refuted:", [x.claim.place for x in lines if x.verdict in ("checked", "undecided")]),
        ("Lines not read:", [each.place for result in results for each in result.claim.unread]),
    ):
        if listed := _by_file(filter(None, places)):
            yield rf"\vcfield{{{words}}}{escape(listed)}."


def _by_file(places: Iterable[str]) -> str:
    numbers: dict[str, set[int]] = {}
    for file, _, line in (place.rpartition(":") for place in places):
        numbers.setdefault(file, set()).add(int(line))
    return "; ".join(f"{file}: {', '.join(map(str, sorted(lines)))}" for file, lines in numbers.items())
