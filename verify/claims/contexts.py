"""The contexts of a file: lines that its claims share."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from symbolic.language import limits
from symbolic.language.syntax import LanguageError, Source, Span, did_you_mean
from verify.claims.lines import Lines
from verify.claims.papers import Library
from verify.claims.tables import Table

CONTEXT_KEYS = ("for", "let", "assume", "run", "notation", "context")


class Contexts:
    """`tables` hold the errors."""

    def __init__(self, top: Table, library: Library) -> None:
        entries = top.entries.get("context", {})
        if not isinstance(entries, Mapping) or not all(isinstance(entry, Mapping) for entry in entries.values()):
            top.fail(
                "context", "each context is a table with a name", "start it with a line such as `[context.descent]`"
            )
            entries = {}
        if len(entries) > limits.CONTEXTS:
            top.fail("context", f"a file may have at most {limits.CONTEXTS} contexts", "split it into several")
            entries = {}
        self.tables = {
            name: Table(entry, ("context", i), CONTEXT_KEYS, top.typed)
            for i, (name, entry) in enumerate(entries.items())
        }
        self._stacks: dict[str, list[Lines]] = {}
        outer = {name: self._named(table) for name, table in self.tables.items()}
        try:
            order = list(TopologicalSorter(outer).static_order())
        except CycleError as error:
            cycle, order = error.args[1][::-1], []
            self.tables[cycle[0]].fail(
                "context", f"these contexts are circular: {' in '.join(cycle)}", "remove one link"
            )
        for name in order:
            if all(each in self._stacks for each in outer[name]):
                stack = self._stacked(outer[name])
                lines = library.lines(self.tables[name], stack)
                if not self.tables[name].errors:
                    self._stacks[name] = [*stack, lines]

    def of(self, table: Table) -> list[Lines] | None:
        """Those that a claim names and all that they rest on, each once; None if one cannot be read."""
        names = self._named(table)
        return self._stacked(names) if all(name in self._stacks for name in names) else None

    def _stacked(self, names: Iterable[str]) -> list[Lines]:
        return list(dict.fromkeys(lines for name in names for lines in self._stacks[name]))

    def _named(self, table: Table) -> list[str]:
        sources = table.sources("context")
        for source in sources:
            if source.text not in self.tables:
                advice = did_you_mean(source.text, self.tables) + f"Start it with a line `[context.{source.text}]`."
                table.errors.append(LanguageError(f"this file has no context `{source.text}`", whole(source), advice))
        return [source.text for source in sources if source.text in self.tables]


def whole(source: Source) -> Span:
    return Span(source, 0, len(source.text))
