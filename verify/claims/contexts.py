"""The contexts of a file: lines that its claims share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from symbolic.language import limits
from symbolic.language.syntax import LanguageError, Node, Source, Span, did_you_mean
from verify.claims.reading import quantified
from verify.claims.tables import Table

CONTEXT_KEYS = ("for", "let", "assume", "run", "context")


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """Those of one context, or a claim's own."""

    declarations: list[tuple[Node, ...]]
    definitions: list[Node]
    assumptions: list[Node]
    run: list[Node]

    @staticmethod
    def of(table: Table) -> "Lines":
        return Lines(table.items("for"), table.formulas("let"), table.formulas("assume"), table.formulas("run"))

    @property
    def variables(self) -> set[str]:
        return {name.label for items in self.declarations for name, _, _ in quantified(items)}

    @property
    def names(self) -> set[str]:
        roots = (*(item for items in self.declarations for item in items), *self.assumptions, *self.run)
        return {part.label for root in (*roots, *self.definitions) for part in root.walk() if part.kind == "name"}


class Contexts:
    """`tables` hold the errors."""

    def __init__(self, top: Table) -> None:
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
            lines = Lines.of(self.tables[name])
            if not self.tables[name].errors and all(each in self._stacks for each in outer[name]):
                self._stacks[name] = [*self._stacked(outer[name]), lines]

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
