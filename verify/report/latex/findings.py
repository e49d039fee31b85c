"""The page for a review: the statements that fail, each with all that a reader needs to confirm it."""

from collections.abc import Iterator

from verify.engine.results import FALSE, Result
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
    for each in links if claim.proposition.earlier and links else [entry]:
        place = each.claim.place
        parts += [rf"\vcfield{{At}}{escape(place)}." * bool(place), each.statement(alone=True), *each.failure()]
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
    if unread := sum(len(result.claim.unread) for result in ledger.results.values()):
        yield f"Not read: {counted(unread, 'display')}."
