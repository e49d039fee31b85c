"""The paper that a claim file names, and the LaTeX in the file's lines, which is replaced by what it says.

A line is read under the declarations of its own table and of the contexts that the table names, so a context means
the same in every claim.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from symbolic.language.grammar import GUESS
from symbolic.language.syntax import Node, Source, Span
from symbolic.latex.displays import Setting
from symbolic.latex.lines import Translator, has_latex
from symbolic.latex.notation import Entry
from symbolic.latex.paper import Paper, read_paper
from symbolic.latex.vocabulary import Vocabulary
from verify.claims.reading import collecting, quantified
from verify.claims.tables import Table

_LINE_KEYS = ("for", "let", "assume", "run")


@dataclass(frozen=True, slots=True, eq=False)
class Lines:
    """Those of the file, of one context, or a claim's own. `guesses` are those that are marked as not confirmed."""

    declarations: list[tuple[Node, ...]] = field(default_factory=list)
    definitions: list[Node] = field(default_factory=list)
    assumptions: list[Node] = field(default_factory=list)
    run: list[Node] = field(default_factory=list)
    notation: list[Entry] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    has_latex: bool = False

    @property
    def roots(self) -> tuple[Node, ...]:
        return (
            *(item for items in self.declarations for item in items),
            *self.assumptions,
            *self.run,
            *self.definitions,
        )

    @property
    def variables(self) -> set[str]:
        return {name.label for items in self.declarations for name, _, _ in quantified(items)}

    @property
    def names(self) -> set[str]:
        return {part.label for root in self.roots for part in root.walk() if part.kind == "name"}


@dataclass(frozen=True, slots=True)
class Library:
    """What all the tables of a file share: its paper, and its own `let` and `notation`."""

    paper: Paper | None = None
    shared: Lines = field(default_factory=Lines)

    @staticmethod
    def of(top: Table, path: str) -> "Library":
        paper = None
        if source := top.source("tex"):
            with collecting(top.errors):
                paper = read_paper(Path(os.path.dirname(path)), source.text, Span(source, 0, len(source.text)))
        return Library(paper, Library(paper).lines(top, (), keys=("let",)))

    def translator(self, stack: Sequence[Lines]) -> Translator:
        vocabulary, stack = Vocabulary(), (self.shared, *stack)
        for lines in stack:
            _learn(vocabulary, lines)
        return Translator(Setting(vocabulary, [entry for lines in stack for entry in lines.notation]), self.paper)

    def lines(self, table: Table, outer: Sequence[Lines], keys: Sequence[str] = _LINE_KEYS) -> Lines:
        """Errors go to the table."""
        before = len(table.errors)
        definitions, assumptions, run = (table.formulas(key) if key in keys else [] for key in _LINE_KEYS[1:])
        declarations = table.items("for") if "for" in keys else []
        typed = Lines(declarations, definitions, assumptions, run, _notation(table), guesses(table, *keys))
        if len(table.errors) > before or not any(map(has_latex, typed.roots)):
            return typed
        with collecting(table.errors):
            return self._translated(typed, outer)
        return Lines()

    def _translated(self, typed: Lines, outer: Sequence[Lines]) -> Lines:
        """The plain lines are learnt first, wherever they stand, and then each of the others in its turn."""
        declarations = [items for items in typed.declarations if not any(map(has_latex, items))]
        definitions, assumptions, run = (
            list(filterfalse(has_latex, lines)) for lines in (typed.definitions, typed.assumptions, typed.run)
        )
        translator = self.translator([*outer, Lines(declarations, definitions, assumptions, run, typed.notation)])
        letters = translator.plain_letters(typed.declarations)
        read = [translator.declarations(items, letters) for items in typed.declarations]
        for line in typed.run:
            translator.announce(line)
        definitions = [each for line in typed.definitions for each in translator.definitions(line)]
        run = [each for line in typed.run for each in translator.steps(line)]
        assumptions = [translator.part(line, {}) for line in typed.assumptions]
        return replace(
            typed, declarations=read, definitions=definitions, assumptions=assumptions, run=run, has_latex=True
        )


def _learn(vocabulary: Vocabulary, lines: Lines) -> None:
    for items in lines.declarations:
        vocabulary.declare_all(items)
    for line in lines.definitions:
        vocabulary.define(line)
    for line in lines.assumptions:
        vocabulary.assume(line)
    for line in lines.run * 2:  # a line may use the sequence of a later one
        vocabulary.step(line)


def _notation(table: Table) -> list[Entry]:
    entries, read = table.entries.get("notation", {}), list[Entry]()
    if not isinstance(entries, Mapping) or not all(isinstance(value, str) for value in entries.values()):
        advice = """write, for instance, `notation = { '\\Loss' = "f" }`, with each key in single quotes"""
        table.fail("notation", "`notation` is a table from LaTeX to formulas", advice)
        return []
    for key, value in entries.items():
        if not key.isprintable():
            table.fail("notation", "TOML has read a backslash in this key as an escape", "put the key in single quotes")
        with collecting(table.errors):
            read.append(Entry.read(key, Source(value, (*table.place, "notation", key))))
    return read


def guesses(table: Table, *keys: str) -> list[str]:
    values = (table.entries.get(key, []) for key in keys)
    texts = (text for value in values for text in (value if isinstance(value, list | tuple) else [value]))
    return [str(text)[mark.end() :].strip() for text in texts if (mark := GUESS.match(str(text)))]
