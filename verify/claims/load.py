"""Claim files, read into claims. Every function raises one `ClaimFileError` that lists all the errors it found."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from graphlib import CycleError, TopologicalSorter
from os import PathLike
from typing import cast, get_args

from symbolic.language import limits
from symbolic.language.names import Scope
from symbolic.language.syntax import LanguageError, Node, Source, Span, did_you_mean
from symbolic.language.tree import Expr
from symbolic.latex.lines import has_latex, is_reference
from verify.claims.contexts import Contexts, whole
from verify.claims.errors import ClaimFileError, Locator, Problem
from verify.claims.extras import DERIVATION_KEYS, FIGURE_KEYS, read_derivation, read_figure
from verify.claims.givens import given
from verify.claims.glossary import Glossary, completed
from verify.claims.inference import read_formulas
from verify.claims.lines import Lines
from verify.claims.model import Claim, ClaimFile, Hint, Verdict
from verify.claims.papers import Library, guesses
from verify.claims.presumptions import presumed
from verify.claims.proofs import read_steps
from verify.claims.reading import Formulas, Reading, collecting
from verify.claims.steps import StepReader
from verify.claims.tables import LATEX_ADVICE, Table

__all__ = ["ClaimFile", "ClaimFileError", "build_claim", "load_files", "load_text"]

_FILE_KEYS = (
    "format",
    "title",
    "note",
    "tex",
    "notation",
    "let",
    "symbols",
    "context",
    "claim",
    "figure",
    "derivation",
    "unchecked",
)
_FORMULA_KEYS = ("show", "for", "let", "assume", "eventually", "run", "proof")
_CLAIM_KEYS = ("id", *_FORMULA_KEYS, "notation", "context", "given", "source", "note", "uses", "corrects", "expect")
_TOML_ADVICE = {
    **dict.fromkeys(("Unescaped '\\'", "Invalid hex value"), LATEX_ADVICE),
    "Expected newline": 'put text between double quotes, as in `id = "2.1.3"`, and write a quote inside it as `\\"`',
    "Illegal character": 'close the quotes; text over several lines goes between """triple quotes"""',
    "Invalid value": 'put text between straight double quotes, as in `show = "x >= 0"`',
    "Cannot overwrite": "a key may appear once in a table; start each claim with a line `[[claim]]`",
    "Cannot declare": "start each claim with `[[claim]]`, in double brackets",
    "Unclosed array": "separate the strings of a list with commas, and close it with `]`",
}

_PASTED = {
    "\u00a0": "this line holds a hard space; outside quotes, TOML takes only plain spaces",
    "```": "remove the lines of ``` that Markdown puts around code",
}


def load_files(paths: Iterable[str | PathLike[str]]) -> tuple[ClaimFile, ...]:
    loader = _Loader()
    for path in map(str, paths):
        try:
            with open(path, encoding="utf-8-sig") as file:
                loader.add(file.read(limits.FILE_BYTES + 1), path)
        except OSError as error:
            loader.problems.append(Problem(path, f"cannot read the file: {error.strerror}", "check the path"))
        except UnicodeDecodeError:
            loader.problems.append(Problem(path, "the file is not UTF-8 text", "save it with the encoding UTF-8"))
    return loader.finished()


def load_text(text: str, name: str = "<text>") -> ClaimFile:
    loader = _Loader()
    loader.add(text.removeprefix("\ufeff").replace("\r\n", "\n"), name)
    return loader.finished()[0]


def build_claim(entry: Mapping[str, object], internal: bool = False) -> Claim:
    """One `[[claim]]` table, whose `id` may be left out. `internal` admits the kernel's own operations."""
    table = Table({"id": "claim", **entry}, (), [key for key in _CLAIM_KEYS if key not in ("context", "given")])
    if (read := _claim(table, Scope({}), Library(), [], internal)) is None:
        raise ClaimFileError([Locator("").problem(error, str(entry.get("id", ""))) for error in table.errors])
    return read[0]


def _claim(
    table: Table, shared: Scope, library: Library, contexts: Sequence[Lines], internal: bool = False
) -> tuple[Claim, Reading, Sequence[Lines]] | None:
    """The claim, as yet without its givens, and all the lines that it has."""
    errors = table.errors
    table.require("id", '"lemma-1"')
    table.require("show", '"x^2 >= 0"')
    name, source, note = (table.text(key) for key in ("id", "source", "note"))
    expect = str(table.entries.get("expect", ""))
    if "id" in table.entries and not errors and (not name.strip() or not name.isprintable()):
        table.fail("id", "an id is one line of visible text", 'write a short name, such as `id = "lemma-1"`')
    if "expect" in table.entries and expect not in get_args(Verdict):
        verdicts = get_args(Verdict)
        table.fail(
            "expect", f"`{expect}` is not a verdict", f"{did_you_mean(expect, verdicts)}Use: {', '.join(verdicts)}."
        )
    uses, corrects = (tuple(each.text for each in table.sources(key)) for key in ("uses", "corrects"))
    before = len(errors)
    show, eventually = table.formula("show"), table.formula("eventually")
    stack = (*contexts, library.lines(table, contexts))
    if show is None or len(errors) > before:
        return None
    translator = cache(partial(library.translator, stack))

    def without_latex(node: Node) -> Node:
        return translator().part(node, {}, is_assumed=False) if has_latex(node) else node

    taken: dict[Reading, list[Lines]] = {}
    is_extended = bool(contexts or table.sources("given") or has_latex(show) or any(x.has_latex for x in stack))
    steps_text = " ".join([*(step.text for step in table.sources("proof")), table.text("eventually")])

    def read(formulas: Formulas, others: Sequence[Node] = ()) -> Reading:
        stated = Lines(definitions=list(formulas.definitions), assumptions=[formulas.show, *others])
        symbols = library.glossary.taken([*stack, stated], re.findall(r"\w+", steps_text))
        reading = read_formulas(completed(formulas, symbols), shared, internal, is_extended or bool(symbols))
        taken[reading] = symbols
        return reading

    with collecting(errors):
        is_proof = is_reference(show.bare, "proof")
        formulas = Formulas(
            show if is_proof else without_latex(show),
            [line for lines in stack for line in lines.declarations],
            [line for lines in stack for line in lines.definitions],
            [line for lines in stack for line in lines.assumptions],
            [line for lines in stack for line in lines.run],
            eventually,
        )
        steps = read_steps(formulas, translator(), read) if is_proof else None
        reading = steps.reading if steps else read(formulas)
        errors += reading.errors
        if reading.errors:
            return None
        hints: list[Hint] = []
        reader = StepReader(reading, without_latex)
        for step in table.sources("proof"):
            with collecting(errors):
                hints.append(reader.step(step))
        if not errors:
            verdict = cast(Verdict | None, expect or None)
            proposition, wording = reading.proposition(_mentioned(hints)), reading.wording()
            proposition = replace(proposition, presumed=presumed(reading, proposition))
            every = (*taken[reading], *stack)
            marked = dict.fromkeys(line for lines in (library.shared, *every) for line in lines.guesses)
            guessed = (*marked, *guesses(table, "show"))
            claim = Claim(name, proposition, tuple(hints), source, note, uses, corrects, verdict, wording, guessed)
            return steps.claim(claim) if steps else claim, reading, every
    return None


def _mentioned(hints: Iterable[Hint]) -> list[Expr]:
    return [expr for hint in hints for expr in (hint.expr, *hint.values.values()) if expr]


@dataclass
class _Entry:
    locator: Locator
    table: Table
    glossary: Glossary
    lines: Sequence[Lines]
    claim: Claim | None = None
    reading: Reading | None = None


@dataclass
class _Loader:
    files: list[ClaimFile] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    entries: dict[str, _Entry] = field(default_factory=dict)

    def add(self, text: str, path: str) -> None:
        locator = Locator(path, text)
        document = self._document(locator)
        if document is None:
            return
        top = Table(document, (), _FILE_KEYS, text)
        errors = top.errors
        if document.get("format", 1) not in (1, "1"):
            top.fail("format", "this format is not known", "this version reads `format = 1`")
        title, shared = top.text("title"), Scope({})
        before = len(errors)
        library = Library.of(top, path)
        if ("tex" in document and library.paper is None) or ("symbols" in document and len(errors) > before):
            self._note(locator, errors)
            return
        for line in library.shared.definitions:
            with collecting(errors):
                shared.define(line)
        has_definitions, tables = len(errors) == before, top.tables("claim")
        if not tables and not errors:
            top.fail("claim", "the file has no claims", "start each with a line `[[claim]]`, then `id` and `show`")
        note, unchecked = top.text("note"), tuple(source.text for source in top.sources("unchecked"))
        drawn = [Table(*each, FIGURE_KEYS, text) for each in top.tables("figure")]
        derived = [Table(*each, DERIVATION_KEYS, text) for each in top.tables("derivation")]
        figures = tuple(figure for table in drawn if has_definitions and (figure := read_figure(table, shared)))
        derivations = tuple(request for table in derived if (request := read_derivation(table)))
        contexts = Contexts(top, library)
        others = (top, *contexts.tables.values(), *drawn, *derived)
        self._note(locator, [error for table in others for error in table.errors])
        claims = [
            self._add_claim(locator, Table(*each, _CLAIM_KEYS, text), shared, library, contexts, has_definitions)
            for each in tables
        ]
        self.files.append(ClaimFile(path, title, tuple(filter(None, claims)), note, unchecked, figures, derivations))

    def _document(self, locator: Locator) -> dict[str, object] | None:
        if len(locator.text) > limits.FILE_BYTES:
            message = f"the file is longer than {limits.FILE_BYTES:,} characters"
            self.problems.append(Problem(locator.file, message, "split it into several"))
            return None
        try:
            return tomllib.loads(locator.text, parse_float=str)  # so that `id = 3.10` keeps its digits
        except (ValueError, RecursionError) as error:
            message = "its brackets are nested too deeply" if isinstance(error, RecursionError) else str(error)
            reason, _, where = message.partition(" (at ")
            advice = next((advice for start, advice in _TOML_ADVICE.items() if reason.startswith(start)), "")
            numbers = [int(number) for number in re.findall(r"\d+", where)]
            offset = locator.line_starts[numbers[0] - 1] + numbers[1] - 1 if numbers else len(locator.text.rstrip())
            advice = advice or 'each line is `[[claim]]`, `key = "text"` or `key = ["text", …]`'
            line = locator.at(offset, 1, "", "").text
            advice = next((advice for sign, advice in _PASTED.items() if sign in line), advice)
            self.problems.append(locator.at(offset, 1, f"this is not valid TOML: {reason}", advice))
            return None

    def _add_claim(
        self, locator: Locator, table: Table, shared: Scope, library: Library, contexts: Contexts, has_definitions: bool
    ) -> Claim | None:
        stack = contexts.of(table)
        claim, reading, lines = (None if stack is None else _claim(table, shared, library, stack)) or (None, None, ())
        if not has_definitions:  # a name that seems undeclared may be one whose definition could not be read
            table.errors[:] = [error for error in table.errors if not error.message.endswith("is not declared")]
        name = claim.id if claim else str(table.entries.get("id", ""))
        if name in self.entries:
            table.fail("id", f"the id is already used in {self.entries[name].locator.file}", "give each claim its own")
        elif name:
            self.entries[name] = _Entry(locator, table, library.glossary, lines, claim, reading)
        self._note(locator, table.errors, name)
        return claim

    def _note(self, locator: Locator, errors: Sequence[LanguageError], claim: str = "") -> None:
        problems = dict.fromkeys(locator.problem(error, claim) for error in errors)
        self.problems += sorted(problems, key=lambda problem: (problem.line, problem.column))

    def finished(self) -> tuple[ClaimFile, ...]:
        self._check_lemmas()
        whole_claims = {name: self._with_givens(entry) for name, entry in self.entries.items()}
        if self.problems:
            raise ClaimFileError(self.problems)
        return tuple(
            replace(file, claims=tuple(whole_claims[claim.id] or claim for claim in file.claims)) for file in self.files
        )

    def _with_givens(self, entry: _Entry) -> Claim | None:
        claim, reading, givens = entry.claim, entry.reading, []
        errors: list[LanguageError] = []
        if not claim or not reading:
            return None
        for source in {source.text: source for source in entry.table.sources("given")}.values():
            if (other := self.entries.get(source.text)) and other.reading:
                shared = entry.glossary.common(entry.lines, other.lines)
                with collecting(errors):
                    givens.append(given(source.text, other.reading, reading, shared, claim.proposition, whole(source)))
        self._note(entry.locator, errors, claim.id)
        if not givens:
            return claim
        proposition = reading.proposition([*_mentioned(claim.proof), *(each.statement for each in givens)])
        return replace(
            claim, proposition=replace(claim.proposition, declarations=proposition.declarations, givens=tuple(givens))
        )

    def _check_lemmas(self) -> None:
        """The claims that a `proof` uses, or that are given, exist, and never lead back to it."""
        lemmas: dict[str, dict[str, Source]] = {}
        for name, entry in self.entries.items():
            if entry.claim is None:
                continue
            steps = zip(entry.claim.proof, entry.table.sources("proof"), strict=True)
            used = [(hint, source) for hint, source in steps if hint.kind == "use"]
            lemmas[name] = {hint.name: source for hint, source in used}
            for hint, source in used:
                self._check_use(name, hint.name, hint.values, source)
            for source in entry.table.sources("given"):
                lemmas[name][source.text] = source
                self._check_use(name, source.text, (), source)
        try:
            TopologicalSorter(lemmas).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = f"this use is circular: {' uses '.join(cycle)}"
            self._fail(cycle[0], lemmas[cycle[0]][cycle[1]], cycle[1], message, "remove one of these")

    def _check_use(self, name: str, lemma: str, variables: Iterable[str], source: Source) -> None:
        if lemma not in self.entries:
            near = did_you_mean(lemma, self.entries) if len(self.problems) < 20 else ""
            self._fail(name, source, lemma, f"no claim has the id `{lemma}`", f"{near}Give its file in the same call.")
        elif claim := self.entries[lemma].claim:
            known = [each.variable.name for each in claim.proposition.declarations]
            for x in variables:
                if x not in known:
                    advice = f"{did_you_mean(x, known)}Its variables are: {', '.join(known) or 'none'}."
                    self._fail(name, source, f"{x} ", f"`{lemma}` has no variable `{x}`", advice)

    def _fail(self, name: str, source: Source, word: str, message: str, suggestion: str) -> None:
        start = max(0, source.text.rfind(word))
        error = LanguageError(message, Span(source, start, start + len(word.strip())), suggestion)
        self._note(self.entries[name].locator, [error], name)
