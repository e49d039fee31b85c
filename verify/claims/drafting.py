"""A first claim file for a paper: its results and their proofs, and a guess for each symbol.

Each result is guessed at on its own. The guess that most results make for a name goes in `[symbols]`, and a result
keeps a line of its own only for what it supposes, and for a name that it uses as another kind of thing.
"""

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from symbolic.language.syntax import NOWHERE, LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.guesses import Guess, Guesser, Survey
from symbolic.latex.nodes import free_names
from symbolic.latex.paper import Block, Formula, Paper, read_paper
from symbolic.latex.proofs import read_proof
from symbolic.latex.symbols import Undeclared
from symbolic.latex.theorems import Theorem
from verify.claims.drafts import Draft, Line, Result, Show
from verify.claims.errors import ClaimFileError, Locator
from verify.claims.lines import Lines
from verify.claims.load import load_text

_ROUNDS = 8
_EXISTS = "The statement says that something exists. Declare it in `for`, as `exists C in (0, oo)`, and uncomment this."
_FREE = "any sequence: no recurrence was found"


def draft(paper_path: Path, claim_path: Path) -> Draft:
    root = Path(os.path.relpath(paper_path, claim_path.parent)).as_posix()
    try:
        paper = read_paper(claim_path.parent, root, NOWHERE)
    except LanguageError as error:
        raise ClaimFileError([Locator(str(claim_path) if error.span.source.file else "").problem(error)]) from None
    drafter = _Drafter(paper, Draft(root))
    for theorem in paper.theorems:
        drafter.add(theorem)
    if not paper.theorems:
        drafter.add_equations()
    drafter.share_symbols()
    _comment_out_refused(drafter.draft, str(claim_path))
    return drafter.draft


def _comment_out_refused(found: Draft, path: str) -> None:
    """A guessed line that is refused is given up before the claims that have it are."""
    owners = {show.id: (result, show) for result in found.results for show in result.shows}
    for count in range(_ROUNDS):
        try:
            load_text(found.text, path)
        except ClaimFileError as error:
            lines = found.lines_by_number()
            for problem in reversed(error.problems):
                line = lines.get(problem.line) if problem.file == path else None
                result, show = owners.get(problem.claim, (None, None))
                if line and (not result or (count < _ROUNDS / 2 and line not in found.symbols)):
                    line.refusal = problem.message
                elif line and result and count < _ROUNDS / 2 and line.key == "run":
                    _free(found, result, line, problem.message)
                elif not result:  # it lies in the paper, so the line that names that formula is written out
                    for each in lines.values():
                        each.text = each.plain or each.text
                elif show:
                    place = f", at {os.path.relpath(problem.file, Path(path).parent)}:{problem.line}"
                    show.refusal = f"Not read{place * (problem.file != path)}: {problem.message}"
        else:
            return


def _free(found: Draft, result: Result, rule: Line, reason: str) -> None:
    """Declare anew, for this result, the sequence whose recurrence does not fit it."""
    names = {name.removesuffix("[]") for name in rule.subjects}
    if not any(line.subjects == names for line in result.lines):
        comment = f"any sequence: its recurrence is not read here: {reason}"
        result.lines += [replace(line, comment=comment) for line in found.symbols if line.subjects == names]


class _Drafter:
    def __init__(self, paper: Paper, found: Draft) -> None:
        self.paper, self.draft, self.survey = paper, found, Survey(paper)
        self.guessed: list[tuple[Result, Guesser, set[str]]] = []  # with the names that the result uses
        self.ids: set[str] = set()

    def add(self, block: Block) -> None:
        if not block.labels or len(self.paper.labels[block.labels[0]]) > 1 or '"' in block.labels[0]:
            self.draft.unlabelled += 1
            return
        theorem = Theorem(self.survey, block)
        guesser, label, name = theorem.guesser, theorem.label, self._id(theorem.label)
        result = Result(name, f"{block.kind.capitalize()} at {block.span.location}")
        result.lines = self._lines(theorem.hypotheses, guesser)
        names = {x for guess in theorem.hypotheses for x in free_names(guess.line)}
        for count, each in enumerate(theorem.conclusions, 1):
            node, refusal = _read(each.formula, guesser)
            refusal = refusal or _EXISTS * theorem.is_existential
            if each.number:
                text = _reference(each.formula, guesser) or f'display("{label}", {each.number})'
            else:
                text = f"guess: {surface_text(node)}" if node else ""
            own = name if len(theorem.conclusions) == 1 else self._id(f"{name}-{count}")
            taken = {x for line in result.lines for x in line.subjects}
            further = [line for line in self._lines(each.hypotheses, guesser) if taken.isdisjoint(line.subjects)]
            result.shows += [Show(own, text, further, refusal)] * bool(text)
            names.update(guesser.mentioned(each.formula), *(free_names(guess.line) for guess in each.hypotheses))
        for number, proof in enumerate(theorem.proofs, 1):
            if self.paper.displays(proof.start, proof.end):
                text = f'proof("{label}", {number})' if len(theorem.proofs) > 1 else f'proof("{label}")'
                result.shows.append(Show(self._id(f"{name}-proof"), text))
                names |= self._proof_names(proof, guesser)
        if result.shows:
            self.guessed.append((result, guesser, names))
        else:
            self.draft.in_words += 1

    def add_equations(self) -> None:
        """For a paper with no theorems."""
        for at, passage in enumerate(self.paper.passages):
            if isinstance(passage, Formula) and passage.environment:
                guesser = Guesser(self.survey, [passage], at, [])
                if text := _reference(passage, guesser):
                    name = self._id(text.split('"')[1])
                    shows = [Show(name, text, [], _read(passage, guesser)[1])]
                    self.guessed.append(
                        (Result(name, passage.span.location, [], shows), guesser, guesser.mentioned(passage))
                    )

    def share_symbols(self) -> None:
        every = [(result, guesser, self._symbols(guesser, names)) for result, guesser, names in self.guessed]
        votes = Counter((name, line.text) for _, _, own in every for name, line in own.items())
        shared: dict[str, tuple[Line, Guesser]] = {}
        for _, guesser, own in every:
            for name, line in own.items():
                if name in ("pi", "e", "I"):  # the other results mean the constants
                    continue
                if name not in shared or votes[name, line.text] > votes[name, shared[name][0].text]:
                    shared[name] = line, guesser
        for name in [name for name in shared if name.endswith("[]")]:
            if name[:-2] not in shared or "sequences" not in shared[name[:-2]][0].text:
                del shared[name]
        self.draft.symbols = sorted((line for line, _ in shared.values()), key=_rank)
        for result, guesser, own in every:
            supposed = {x for line in result.lines for x in line.subjects}
            result.lines = [line for line in result.lines if line.text not in {x.text for x in self.draft.symbols}]
            for name, line in reversed(own.items()):
                is_free = f"{name}[]" in shared and f"{name}[]" not in own and f"{name}[]" not in supposed
                if name not in shared or (is_free and line.key == "for" and name not in supposed):
                    result.lines.insert(0, line)
                    continue
                kinds = {each.setting.vocabulary.of(name) for each in (guesser, shared[name][1])}
                is_class = line.key == "for" and any(x and x.base in ("function", "operator") for x in kinds)
                is_other = len(kinds) > 1 or is_class or line.key == "run" or shared[name][0].key != line.key
                if line.text != shared[name][0].text and is_other and supposed.isdisjoint(line.subjects):
                    result.lines.insert(0, line)
            self.draft.results.append(result)

    def _symbols(self, guesser: Guesser, names: set[str]) -> dict[str, Line]:
        """The lines for these names and all that they lead to. A recurrence is under its name with brackets."""
        found, reached = dict[str, Line](), guesser.reached(names)
        for name, guess in guesser.guesses.items():
            if name in reached:
                found[name], kind = self._line(guess, guesser), guesser.setting.vocabulary.of(name)
                if rule := guesser.rules.get(name):
                    found[f"{name}[]"] = self._line(rule, guesser)
                elif kind and kind.depth:
                    found[name].comment = _FREE
        return found

    def _lines(self, guesses: list[Guess], guesser: Guesser) -> list[Line]:
        """Of two lines that give one name, the first."""
        lines: dict[object, Line] = {}
        for line in (self._line(guess, guesser) for guess in guesses):
            lines.setdefault(line.subjects or (line.text, line.refusal), line)
        return list(lines.values())

    def _line(self, guess: Guess, guesser: Guesser) -> Line:
        """One that the paper labels is named by its label, so that it follows later edits."""
        formula, text = guess.formula, surface_text(guess.line)
        place = formula.span.location if formula else ""
        if guess.key == "unread":
            return Line("assume", "", place, refusal=f"what is supposed here is not read: {guess.line.label}")
        is_whole = formula and guess.key in ("let", "run") and len(self.survey.statements(formula)) == 1
        reference = _reference(formula, guesser) if formula and is_whole else ""
        lines = {"for": Lines([(guess.line,)]), "let": Lines([], [guess.line]), "run": Lines(run=[guess.line])}
        own = lines.get(guess.key, Lines())
        subjects = frozenset(own.variables | own.defined | {f"{name}[]" for name in own.stepped})
        return Line(guess.key, reference or text, f"{place}: {text}" if reference else place, subjects, plain=text)

    def _proof_names(self, block: Block, guesser: Guesser) -> set[str]:
        """What the proof defines is not guessed. A name that cannot be guessed costs only its displays."""
        tried: set[str] = set()
        while True:
            proof = read_proof(self.paper, block, guesser.setting.copy())
            wanted = [error for error in proof.wanted if error.name not in tried][:1]
            missing = wanted or [x for _, x in proof.unread if isinstance(x, Undeclared) and x.name not in tried]
            if not missing:
                names = (guesser.mentioned(each) for each in self.paper.displays(block.start, block.end))
                return set[str]().union(*names, *map(free_names, proof.definitions))
            for error in missing:
                tried.add(error.name)
                with suppress(LanguageError):
                    guesser.learn(error)

    def _id(self, label: str) -> str:
        """A name like the label that no other claim has."""
        base = re.sub(r"[^A-Za-z0-9_]+", "-", label).strip("-") or "claim"
        name = next(x for x in (base, *(f"{base}-{n}" for n in range(2, len(self.ids) + 3))) if x not in self.ids)
        self.ids.add(name)
        return name


def _rank(line: Line) -> int:
    """Numbers, then functions and sets, then points, then sequences."""
    kinds = (
        r"in [(\[](0|1), oo",
        r"in ([(\[]|integers)",
        r"in (?!vectors|minimisers|sequences)",
        r"in (?!sequences)",
        "",
    )
    return next(at for at, kind in enumerate(kinds) if re.search(kind, line.text)) if line.key == "for" else 0


def _reference(display: Formula, guesser: Guesser) -> str:
    """By its label, if that names all that it states."""
    setting, labels = guesser.setting, guesser.survey.paper.labels
    with suppress(LanguageError):
        for label in setting.atoms(display)[1] if display.environment else ():
            is_whole = len(setting.statements(display, label)) == len(setting.statements(display))
            if is_whole and len(labels.get(label, ())) == 1 and '"' not in label:
                return f'equation("{label}")'
    return ""


def _read(formula: Formula, guesser: Guesser) -> tuple[Node | None, str]:
    """What it claims, or else why it is not read."""
    setting = guesser.setting
    try:
        return guesser.reading(lambda: setting.claimed(setting.statements(formula), is_assumed=False)), ""
    except LanguageError as error:
        return None, f"Not read, at {error.span.location}: {error}"
