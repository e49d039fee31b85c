"""The paper that a claim file names, and the LaTeX in the file's lines, which is replaced by what it says.

A line is read under the declarations of its own table and of the contexts that the table names, so a context means
the same in every claim.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from symbolic.language import limits
from symbolic.language.grammar import GUESS
from symbolic.language.syntax import Source, Span
from symbolic.latex.displays import Setting
from symbolic.latex.lines import Translator, has_latex
from symbolic.latex.notation import Entry
from symbolic.latex.paper import Paper, read_paper
from symbolic.latex.vocabulary import Vocabulary
from verify.claims.glossary import Glossary, singly
from verify.claims.lines import Lines
from verify.claims.reading import collecting
from verify.claims.tables import Table

_LINE_KEYS, _SYMBOL_KEYS = ("for", "let", "assume", "run"), ("for", "let", "run")


@dataclass(frozen=True, slots=True)
class Library:
    """What all the tables of a file share: its paper, its own `let` and `notation`, and its `[symbols]`."""

    paper: Paper | None = None
    shared: Lines = field(default_factory=Lines)
    glossary: Glossary = field(default_factory=Glossary)

    @staticmethod
    def of(top: Table, path: str) -> "Library":
        paper = None
        if source := top.source("tex"):
            with collecting(top.errors):
                paper = read_paper(Path(os.path.dirname(path)), source.text, Span(source, 0, len(source.text)))
        library = Library(paper, Library(paper).lines(top, (), keys=("let",)))
        return replace(library, glossary=library._glossary(top))

    def _glossary(self, top: Table) -> Glossary:
        entries = top.entries.get("symbols", {})
        if not isinstance(entries, Mapping):
            top.fail("symbols", "`symbols` is a table", "start it with a line `[symbols]`, then `for`, `let` and `run`")
            return Glossary()
        table = Table(entries, ("symbols", 0), _SYMBOL_KEYS, top.typed)
        typed = [
            *(Lines([items], guesses=_guessed(items[0].span.source)) for items in table.items("for")),
            *(Lines(definitions=[line], guesses=_guessed(line.span.source)) for line in table.formulas("let")),
            *(Lines(run=[line], guesses=_guessed(line.span.source)) for line in table.formulas("run")),
        ]
        top.errors += table.errors
        if len(typed) > limits.SYMBOLS:
            top.fail("symbols", f"`[symbols]` may have at most {limits.SYMBOLS:,} lines", "split the file into several")
        elif not table.errors:
            with collecting(top.errors):
                return Glossary([entry for lines in self._translated(typed, ()) for entry in singly(lines)])
        return Glossary()

    def translator(self, stack: Sequence[Lines]) -> Translator:
        vocabulary, stack = Vocabulary(), (self.shared, *self.glossary.beside(stack), *stack)
        for lines in stack:
            _learn(vocabulary, lines)
        for line in (line for lines in stack for line in lines.run):  # a line may use the sequence of a later one
            vocabulary.step(line)
        return Translator(Setting(vocabulary, [entry for lines in stack for entry in lines.notation]), self.paper)

    def lines(self, table: Table, outer: Sequence[Lines], keys: Sequence[str] = _LINE_KEYS) -> Lines:
        """Errors go to the table."""
        before = len(table.errors)
        definitions, assumptions, run = (table.formulas(key) if key in keys else [] for key in _LINE_KEYS[1:])
        declarations = table.items("for") if "for" in keys else []
        typed = Lines(declarations, definitions, assumptions, run, _notation(table), guesses(table, *keys))
        if len(table.errors) > before:
            return typed
        with collecting(table.errors):
            return self._translated([typed], outer)[0]
        return Lines()

    def _translated(self, parts: Sequence[Lines], outer: Sequence[Lines]) -> Sequence[Lines]:
        """The plain lines are learnt first, wherever they stand, and then each of the others in its turn."""
        if not any(has_latex(root) for typed in parts for root in typed.roots):
            return parts
        translator = self.translator([*outer, *map(_plain_lines, parts)])
        letters = translator.plain_letters([items for typed in parts for items in typed.declarations])
        declarations = [[translator.declarations(items, letters) for items in typed.declarations] for typed in parts]
        for line in (line for typed in parts for line in typed.run):
            translator.announce(line)
        definitions = [[x for line in typed.definitions for x in translator.definitions(line)] for typed in parts]
        run = [[each for line in typed.run for each in translator.steps(line)] for typed in parts]
        assumptions = [[translator.part(line, {}) for line in typed.assumptions] for typed in parts]
        return [
            Lines(declarations[at], definitions[at], assumptions[at], run[at], typed.notation, typed.guesses, True)
            for at, typed in enumerate(parts)
        ]


def _plain_lines(typed: Lines) -> Lines:
    declarations = [items for items in typed.declarations if not any(map(has_latex, items))]
    definitions, assumptions, run = (
        list(filterfalse(has_latex, lines)) for lines in (typed.definitions, typed.assumptions, typed.run)
    )
    return Lines(declarations, definitions, assumptions, run, typed.notation)


def _learn(vocabulary: Vocabulary, lines: Lines) -> None:
    for items in lines.declarations:
        vocabulary.declare_all(items)
    for line in lines.definitions:
        vocabulary.define(line)
    for line in lines.assumptions:
        vocabulary.assume(line)
    for line in lines.run:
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
    return [guess for text in texts for guess in _guessed(Source(str(text)))]


def _guessed(source: Source) -> list[str]:
    return [source.text[mark.end() :].strip()] if (mark := GUESS.match(source.text)) else []
