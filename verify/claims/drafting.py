"""A first claim file for a paper: its labelled results and their proofs, and a guess for each symbol.

Each symbol is a context of its own, so it is declared once, and a claim rests on just those that it uses.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from symbolic.language.syntax import NOWHERE, LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex.atoms import has_relation
from symbolic.latex.conditions import is_implied
from symbolic.latex.guesses import Guess, Guesser, Survey
from symbolic.latex.nodes import names_in
from symbolic.latex.paper import Block, Formula, Paper, read_paper
from symbolic.latex.proofs import read_proof
from symbolic.latex.prose import suppositions
from symbolic.latex.symbols import Undeclared
from verify.claims.errors import ClaimFileError, Locator
from verify.claims.load import load_text

_HEADER = """\
# Drafted from {root}. Each line that starts with `guess:` is a guess, and a claim that rests on one gets no verdict.
# Read it against the paper, correct it, and delete `guess:` to confirm it. Then run
#   verify-claims check FILE        a verdict for each claim, and the lines of the paper that fail
#   verify-claims explain ID FILE   one claim, with each formula as it was read
"""


@dataclass
class _Table:
    """`refusal` says why it is commented out."""

    name: str
    entries: dict[str, str | list[str]]
    comment: str = ""
    refusal: str = ""

    def text(self, header: str) -> str:
        lines = [header, *(f"{key} = {_value(value)}" for key, value in self.entries.items() if value)]
        comments = [
            f"# {' '.join(''.join(filter(str.isprintable, each)).split())}"
            for each in (self.comment, self.refusal)
            if each
        ]
        return "\n".join([*comments, *(f"# {line}" if self.refusal else line for line in lines)]) + "\n"


@dataclass
class Draft:
    root: str
    contexts: list[_Table] = field(default_factory=list)
    claims: list[_Table] = field(default_factory=list)
    unlabelled: int = 0

    @property
    def text(self) -> str:
        top = _HEADER.format(root="".join(filter(str.isprintable, self.root))) + f"tex = {_value(self.root)}\n"
        needed = {name for claim in self.claims for name in claim.entries["context"]}
        for table in reversed(self.contexts):
            needed.update(table.entries["context"] if table.name in needed else ())
        contexts = (each.text(f"[context.{each.name}]") for each in self.contexts if each.name in needed)
        return "\n".join([top, *contexts, *(each.text("[[claim]]") for each in self.claims)])

    @property
    def counts(self) -> tuple[int, int, int]:
        """The claims, those that are commented out, and the guesses."""
        refused = sum(bool(each.refusal) for each in self.claims)
        return len(self.claims) - refused, refused, len(re.findall(r"(?m)^[^#].*?guess: ", self.text))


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
    _comment_out_refused(drafter.draft, str(claim_path))
    return drafter.draft


def _comment_out_refused(found: Draft, path: str) -> None:
    """A claim that cannot be read with its guessed rules is tried without them."""
    for is_last in (False, True):
        try:
            load_text(found.text, path)
        except ClaimFileError as error:
            reasons = {problem.claim: problem for problem in reversed(error.problems)}
            for claim in found.claims:
                if problem := reasons.get(claim.name):
                    claim.entries["context"] = [each for each in claim.entries["context"] if "-rule" not in each]
                    claim.refusal = f"Not read, at {problem.file}:{problem.line}: {problem.message}" * is_last
        else:
            return


class _Drafter:
    """Results whose guesses for a symbol agree share its context."""

    def __init__(self, paper: Paper, found: Draft) -> None:
        self.paper, self.draft, self.survey = paper, found, Survey(paper)
        self.guesser = Guesser(self.survey, (), 0)
        self.names: dict[str, str] = {}  # of each context, by its lines
        self.used: set[str] = set()

    def add(self, theorem: Block) -> None:
        if not theorem.labels or len(self.paper.labels[theorem.labels[0]]) > 1 or '"' in theorem.labels[0]:
            self.draft.unlabelled += 1
            return
        label, passages = theorem.labels[0], self.paper.passages[theorem.start : theorem.end]
        proofs = self.paper.proofs_of(label)
        later = [each for proof in proofs for each in self.paper.passages[proof.start : proof.end]]
        self.guesser = Guesser(self.survey, [*passages, *later], theorem.end)
        name, source = _unused(label, self.used), f"{theorem.kind.capitalize()} at {theorem.span.location}"
        supposed = [each.formula for each in suppositions(passages) if each.formula]
        displays = self.paper.displays(self.paper.labels[label][0].passage, theorem.end)
        shows = [(number, each, self._refusal(each)) for number, each in enumerate(displays, 1) if each not in supposed]
        context = self._hypotheses(name, supposed)
        for number, display, refusal in shows:
            show = self._reference(display) or f'display("{label}", {number})'
            own = name if len(shows) == 1 else _unused(f"{name}-{number}", self.used)
            self._claim(own, source, show, self.guesser.mentioned(display), context, refusal)
        for number, proof in enumerate(proofs, 1):
            if self.paper.displays(proof.start, proof.end):
                show = f'proof("{label}", {number})' if len(proofs) > 1 else f'proof("{label}")'
                self._claim(_unused(f"{name}-proof", self.used), source, show, self._proof_names(proof), context)

    def add_equations(self) -> None:
        """For a paper with no theorems."""
        for at, passage in enumerate(self.paper.passages):
            if isinstance(passage, Formula) and passage.environment and (show := self._reference(passage)):
                self.guesser = Guesser(self.survey, [passage], at)
                name, refusal = _unused(show.split('"')[1], self.used), self._refusal(passage)
                self._claim(name, passage.span.location, show, self.guesser.mentioned(passage), [], refusal)

    def _reference(self, display: Formula) -> str:
        """By its label, if that names all that it states."""
        setting = self.guesser.setting
        with suppress(LanguageError):
            for label in setting.atoms(display)[1]:
                is_whole = len(setting.statements(display, label)) == len(setting.statements(display))
                if is_whole and len(self.paper.labels.get(label, ())) == 1 and '"' not in label:
                    return f'equation("{label}")'
        return ""

    def _read(self, formula: Formula, is_assumed: bool) -> Node:
        setting = self.guesser.setting
        return self.guesser.reading(lambda: setting.claimed(setting.statements(formula), is_assumed))

    def _refusal(self, display: Formula) -> str:
        try:
            self._read(display, is_assumed=False)
        except LanguageError as error:
            return f"Not read, at {error.span.location}: {error}"
        return ""

    def _proof_names(self, block: Block) -> set[str]:
        """What the proof defines is not guessed. A name that cannot be guessed costs only its displays."""
        hopeless: set[str] = set()

        def read() -> set[str]:
            proof = read_proof(self.paper, block, self.guesser.setting.copy())
            for _, error in proof.unread:
                if isinstance(error, Undeclared) and error.name not in hopeless:
                    raise error
            names = (self.guesser.mentioned(each) for each in self.paper.displays(block.start, block.end))
            return set[str]().union(*names, *map(names_in, proof.definitions))

        while True:
            try:
                return self.guesser.reading(read)
            except Undeclared as error:
                hopeless.add(error.name)

    def _hypotheses(self, name: str, supposed: list[Formula]) -> list[str]:
        """A context for what the statement supposes beyond the guessed domains."""
        lines, names, setting = dict[str, None](), set[str](), self.guesser.setting
        for formula in supposed:
            with suppress(LanguageError):
                atoms = tuple(atom for atom in self.survey.atoms(formula) if atom.kind != "layout")
                atoms = atoms[:-1] if atoms and atoms[-1].is_sign(".", ",") else atoms
                if has_relation(atoms) and not any(atom.font == "bb" for atom in atoms):
                    node = self._read(formula, is_assumed=True)
                    if not is_implied(setting.reader(atoms), atoms):
                        lines[f"guess: {surface_text(node)}"] = None
                        names |= self.guesser.mentioned(formula)
        entries: dict[str, str | list[str]] = {"context": self._contexts(names), "assume": list(lines)}
        return [self._context(f"{name}-supposes", entries)] if lines else []

    def _claim(self, name: str, source: str, show: str, names: set[str], context: list[str], refusal: str = "") -> None:
        contexts = list(dict.fromkeys([*self._contexts(names), *context]))
        self.draft.claims.append(
            _Table(name, {"id": name, "source": source, "context": contexts, "show": show}, "", refusal)
        )

    def _contexts(self, names: set[str]) -> list[str]:
        """Those of these symbols, and the rules of all the sequences that they lead to."""
        guesser, rules = self.guesser, dict[str, Guess]()
        pending = [name for name in guesser.guesses if name in names]
        for name in pending:
            if rule := guesser.rule(name):
                rules[f"{name}-rule"] = rule
            further = [*guesser.needs(guesser.guesses[name]), *(guesser.needs(rule) if rule else ())]
            pending += [each for each in dict.fromkeys(further) if each not in pending]
        own = {name: guess for name, guess in guesser.guesses.items() if name in names}
        return [self._symbol(name, guess) for name, guess in {**own, **rules}.items()]

    def _symbol(self, name: str, guess: Guess) -> str:
        """A line that the paper labels is named by its label, so that it follows later edits."""
        formula, guesser = guess.formula, self.guesser
        is_whole = formula and guess.key != "for" and len(self.survey.statements(formula)) == 1
        reference, text = self._reference(formula) if formula and is_whole else "", surface_text(guess.line)
        comment = f"From {formula.span.location}{f': {text}' if reference else '.'}" if formula else ""
        order = list(guesser.guesses)
        needs = [each for each in guesser.needs(guess) if name not in order or order.index(each) < order.index(name)]
        outer = sorted(self._symbol(each, guesser.guesses[each]) for each in needs)
        return self._context(name, {"context": outer, guess.key: f"guess: {reference or text}"}, comment)

    def _context(self, name: str, entries: dict[str, str | list[str]], comment: str = "") -> str:
        if (key := repr(entries)) not in self.names:
            self.names[key] = _unused(name, set(self.names.values()))
            self.draft.contexts.append(_Table(self.names[key], entries, comment))
        return self.names[key]


def _unused(label: str, used: set[str]) -> str:
    """A name like the label, which is then added to those that are used."""
    base = re.sub(r"[^A-Za-z0-9_]+", "-", label).strip("-") or "claim"
    name = next(each for each in (base, *(f"{base}-{n}" for n in range(2, len(used) + 3))) if each not in used)
    used.add(name)
    return name


def _value(value: str | list[str]) -> str:
    if isinstance(value, list):
        items = list(map(_value, value))
        is_long = len(items) > 1 and items[0].startswith('"guess')
        return "[\n" + "".join(f"  {item},\n" for item in items) + "]" if is_long else f"[{', '.join(items)}]"
    return (
        f"'{value}'"
        if '"' in value and "'" not in value and value.isprintable()
        else json.dumps(value, ensure_ascii=False)
    )
