"""The displays of a proof, as steps. One that defines a new name is a definition; one that cannot be read is listed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from symbolic.language.syntax import LanguageError, Node, Span
from symbolic.latex.atoms import Atoms, has_relation, printed, sides
from symbolic.latex.conditions import is_implied
from symbolic.latex.displays import Setting
from symbolic.latex.nodes import names_in
from symbolic.latex.paper import Block, Formula, Missing, Paper
from symbolic.latex.prose import Supposition, asides, suppositions
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import declared_name


@dataclass(frozen=True, slots=True)
class Step:
    """`caveat` names what the prose supposes here that the claim does not."""

    statement: Node
    span: Span
    caveat: str = ""


@dataclass
class Proof:
    steps: list[Step] = field(default_factory=list)
    definitions: list[Node] = field(default_factory=list)
    unread: list[tuple[Span, LanguageError]] = field(default_factory=list)


def read_proof(paper: Paper, block: Block, setting: Setting) -> Proof:
    """Every name must be the claim's, or defined in the proof: as a free term it would only make a step false."""
    reader = _ProofReader(replace(setting, is_closed=True))
    passages = paper.passages[block.start : block.end]
    supposed = list(suppositions(passages))
    supposed += [
        Supposition(inner.start - block.start, f"the {inner.kind} inside this proof")
        for inner in paper.theorems
        if block.start <= inner.start < block.end
    ]
    for at, passage in enumerate(passages):
        for each in supposed:
            if each.start == at:
                reader.suppose(each)
        if isinstance(passage, Missing):
            reader.proof.unread.append((passage.span, LanguageError("this file is not there", passage.span)))
        elif isinstance(passage, Formula) and passage.environment:
            reader.display(passage)
    return reader.proof


class _ProofReader:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.proof = setting, Proof()
        self.caveats: list[tuple[str, str]] = []  # each with the one name that it concerns, or nothing
        self.defining: set[tuple[Formula, int]] = set()

    def suppose(self, supposition: Supposition) -> None:
        formula = supposition.formula
        if formula is None:
            self.caveats.append((f'"{supposition.word}"', ""))
            return
        try:
            atoms = self.setting.atoms(formula)[0]
            found = self.setting.statements(formula, hence=True) if has_relation(atoms) else []
        except LanguageError:
            self.caveats.append((f'"{supposition.word} …" at {formula.span.location}', ""))
            return
        for at, statement in enumerate(found):
            if not self._defines(formula, at, statement):
                for piece in statement.chains:
                    self._note(supposition.word, tuple(piece.atoms), formula)

    def _note(self, word: str, atoms: Atoms, formula: Formula) -> None:
        reader, left = self.setting.reader(atoms), sides(atoms)[0][0]
        if not has_relation(atoms) or is_implied(reader, atoms):
            return
        subject = ""
        if left and all(atom.is_lone_letter or atom.is_sign(",") for atom in left) and left[0].kind == "letter":
            name = (declared_name(reader, left[0]) or (left[0].stem,))[0]
            kind = reader.of(name)
            is_alone = len(left) == 1 or left[1].is_sign(",")
            if is_alone and (kind is None or kind.depth or kind.parameters):  # it is a variable of some cited result
                return
            subject = name if len(left) == 1 and kind and kind.is_column and sides(atoms)[1][0].text == "==" else ""
        self.caveats.append((f'"{word} {printed(atoms)}" at {formula.span.location}', subject))

    def _defines(self, formula: Formula, at: int, statement: Statement) -> bool:
        """If its left side is a new name, the definition is added."""
        if (formula, at) not in self.defining:
            with suppress(LanguageError):
                line = self.setting.definition(statement)
                left = line.children[0]
                name, first = left.head or left.label, statement.chains[0].atoms[0]
                is_last = sides(statement.chains[0].atoms)[1][-1].text == "=:"
                is_term = not is_last and (found := declared_name(self.setting.reader(()), first)) and found[0] != name
                if (
                    not self.setting.vocabulary.of(name)
                    and name != "xstar"
                    and not (is_term and self._is_indexed(found))
                ):
                    self.setting.vocabulary.define(line)
                    self.proof.definitions.append(line)
                    self.defining.add((formula, at))
        return (formula, at) in self.defining

    def _is_indexed(self, found: tuple[str, object] | None) -> bool:
        """`V_0 = …` is about a term of V, if V has terms or entries."""
        kind = self.setting.vocabulary.of(found[0]) if found else None
        return kind is not None and bool(kind.depth or kind.parameters or kind.is_("vector", "matrix"))

    def display(self, formula: Formula) -> None:
        try:
            found = self.setting.statements(formula, hence=True)
            between = [(offset, each) for offset, passages in asides(formula) for each in suppositions(passages)]
        except LanguageError as error:
            self.proof.unread.append((formula.span, error))
            return
        for at, statement in enumerate(found):
            while between and between[0][0] < max(atom.span.start for atom in statement.atoms):
                self.suppose(between.pop(0)[1])
            marks = sides(statement.chains[0].atoms)[1]
            try:
                if self._defines(formula, at, statement):
                    if len(marks) == 1:
                        continue
                elif any(mark.text in (":=", "=:") for mark in marks) and len(marks) == 1:
                    self._note("define", tuple(statement.chains[0].atoms), formula)
                node = self.setting.claimed([statement], is_assumed=False)
            except LanguageError as error:
                self.proof.unread.append((statement.atoms[0].span, error))
                continue
            names = names_in(node)
            caveat = next((text for text, subject in reversed(self.caveats) if not subject or subject in names), "")
            self.proof.steps.append(Step(node, statement.atoms[0].span, caveat))
