"""The displays of a proof, as steps. One that defines a new name is a definition; one that cannot be read is listed."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product

from symbolic.language.syntax import LanguageError, Node, Span
from symbolic.language.text import surface_text
from symbolic.latex.atoms import Atom, Atoms, has_relation, printed, sides, walk
from symbolic.latex.conditions import condition, is_implied
from symbolic.latex.displays import Setting
from symbolic.latex.nodes import conjuncts, free_names, joined, plain
from symbolic.latex.paper import Block, Formula, Missing, Paper
from symbolic.latex.prose import INDUCTION, Supposition, asides, suppositions
from symbolic.latex.relations import bridged
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import Undeclared, declared_name
from symbolic.latex.vocabulary import INTEGER


@dataclass(frozen=True, slots=True)
class Step:
    """What the prose has supposed so far, and the claim does not: `supposed` where it is read, else `caveat`."""

    statement: Node
    span: Span
    caveat: str = ""
    supposed: tuple[tuple[Node, str], ...] = ()


@dataclass(frozen=True, slots=True)
class _Premise:
    """`subject` is the one name that it concerns, or nothing."""

    words: str
    statement: Node | None = None
    subject: str = ""
    is_passing: bool = False


@dataclass
class Proof:
    """`wanted` are the undeclared names for want of which an equation could not be a definition."""

    wanted: list[Undeclared] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    definitions: list[Node] = field(default_factory=list)
    unread: list[tuple[Span, LanguageError]] = field(default_factory=list)


def read_proof(paper: Paper, block: Block, setting: Setting) -> Proof:
    """Every name must be the claim's, or defined in the proof: as a free term it would only make a step false."""
    reader = _ProofReader(replace(setting, is_closed=True))
    passages = paper.passages[block.start : block.end]
    supposed = suppositions(passages) + [
        Supposition(inner.start - block.start, f"the {inner.kind} inside this proof")
        for inner in paper.theorems
        if block.start <= inner.start < block.end
    ]
    conditions: dict[int | None, list[Node]] = {}
    for at, passage in enumerate(passages):
        for each in supposed:
            if each.start == at:
                conditions.setdefault(each.governs, []).extend(reader.suppose(each))
        if isinstance(passage, Missing):
            reader.proof.unread.append((passage.span, LanguageError("this file is not there", passage.span)))
        elif isinstance(passage, Formula) and passage.environment:
            reader.display(passage, conditions.get(at, []))
    return reader.proof


class _ProofReader:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.proof = setting, Proof()
        self.premises: list[_Premise] = []
        self.defining: set[tuple[Formula, int]] = set()

    def suppose(self, supposition: Supposition) -> list[Node]:
        """Gives those of its statements that can be a condition on a display: the ones about numbers."""
        formula = supposition.formula
        if supposition.word == INDUCTION:
            self.premises = [each for each in self.premises if not self._is_base_case(each.statement)]
            return []
        if formula is None:
            self.premises.append(_Premise(f'"{supposition.word}"', is_passing=supposition.is_passing))
            return []
        try:
            atoms = self.setting.atoms(formula)[0]
            found = self.setting.statements(formula, hence=True) if has_relation(atoms) else []
        except LanguageError:
            self.premises.append(_Premise(f'"{supposition.word} …" at {formula.span.location}'))
            return []
        stated = [
            self._note(supposition.word, tuple(piece.atoms), formula, not (statement.joints or statement.conditions))
            for at, statement in enumerate(found)
            if not self._defines(formula, at, statement)
            for piece in statement.chains
        ]
        return [node for node in stated if node and all(map(self._is_about_numbers, conjuncts(node)))]

    def _is_base_case(self, node: Node | None) -> bool:
        if node is None or node.label != "==" or not node.children[1].label.isdigit():
            return False
        return self.setting.vocabulary.kind(node.children[0]) == INTEGER

    def _is_about_numbers(self, link: Node) -> bool:
        """An equation only if it gives a variable a value: `a_0 = 1` is as often a remark."""
        left = link.children[0]
        return self.setting.vocabulary.kind(left).is_number and (link.label != "==" or left.kind == "name")

    def _note(self, word: str, atoms: Atoms, formula: Formula, is_whole: bool = True) -> Node | None:
        reader, left = self.setting.reader(atoms), sides(atoms)[0][0]
        if not has_relation(atoms) or is_implied(reader, atoms):
            return None
        subject, node = "", None
        if left and all(atom.is_lone_letter or atom.is_sign(",") for atom in left) and left[0].kind == "letter":
            name = (declared_name(reader, left[0]) or (left[0].stem,))[0]
            kind = reader.of(name)
            is_alone = len(left) == 1 or left[1].is_sign(",")
            if is_alone and (kind is None or kind.depth or kind.parameters):  # it is a variable of some cited result
                return None
            subject = name if len(left) == 1 and kind and kind.is_column and sides(atoms)[1][0].text == "==" else ""
        with suppress(LanguageError):
            node = condition(reader, atoms) if is_whole else None
        self.premises = [each for each in self.premises if not (node and _is_other_case(each.statement, node))]
        self.premises.append(_Premise(f'"{word} {printed(atoms)}" at {formula.span.location}', node, subject))
        return node

    def _defines(self, formula: Formula, at: int, statement: Statement) -> bool:
        """If its left side is a new name, the definition is added."""
        if (formula, at) not in self.defining:
            with suppress(LanguageError):
                line = self._definition(statement)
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

    def _definition(self, statement: Statement) -> Node:
        try:
            return self.setting.definition(statement)
        except Undeclared as missing:
            self.proof.wanted.append(missing)
            raise

    def _is_indexed(self, found: tuple[str, object] | None) -> bool:
        """`V_0 = …` is about a term of V, if V has terms or entries."""
        kind = self.setting.vocabulary.of(found[0]) if found else None
        return kind is not None and bool(kind.depth or kind.parameters or kind.is_("vector", "matrix"))

    def display(self, formula: Formula, conditions: list[Node]) -> None:
        """The conditions reach as far as the first words between its rows."""
        try:
            found, between = self.setting.statements(formula, hence=True), list(asides(formula))
        except LanguageError as error:
            self.proof.unread.append((formula.span, error))
            return
        unread = len(self.proof.unread)
        for at, statement in enumerate(found):
            first, last = (pick(atom.span.start for atom in statement.atoms) for pick in (min, max))
            earlier = conditions
            while between and between[0][0] < last:
                offset, passages = between.pop(0)
                stated = [(each.governs, self.suppose(each)) for each in suppositions(passages)]
                conditions = [node for governs, nodes in stated if governs is not None for node in nodes]
                earlier = conditions if offset < first else earlier
            try:
                self._step(formula, at, statement, earlier)
            except LanguageError as error:
                self.proof.unread.append((statement.atoms[0].span, error))
        if len(self.proof.unread) == unread:
            self.premises = [each for each in self.premises if not each.is_passing]

    def _step(self, formula: Formula, at: int, statement: Statement, conditions: list[Node]) -> None:
        marks = sides(statement.chains[0].atoms)[1]
        if self._defines(formula, at, statement):
            if len(marks) == 1:
                return
        elif any(mark.text in (":=", "=:") for mark in marks) and len(marks) == 1:
            left = sides(statement.chains[0].atoms)[0][marks[0].text == "=:"]
            if any(atom.kind == "letter" for atom in walk(left)):
                self._note("define", tuple(statement.chains[0].atoms), formula, is_whole=False)
        node = self._claimed(statement)
        names, kind = free_names(node), self.setting.vocabulary.kind
        conditions = [
            each
            for n, each in enumerate(conditions)
            if free_names(each) & names or kind(conjuncts(each)[0].children[0]) != INTEGER  # "summing for k ≥ 0"
            if all(free_names(each).isdisjoint(free_names(later)) for later in conditions[n + 1 :])  # or another case
        ]
        links = [_under(conditions, link) for link in _links(node)]
        bearing = [each for each in self.premises if not each.subject or each.subject in names]
        caveat = next((each.words for each in reversed(bearing) if each.statement is None), "")
        supposed = tuple((x.statement, x.words) for x in bearing if x.statement and x.statement not in conditions)
        self.proof.steps.append(Step(joined("and", links), statement.atoms[0].span, caveat, supposed))

    def _claimed(self, statement: Statement) -> Node:
        """A side of a chain that cannot be read costs only itself."""
        try:
            return self.setting.claimed([statement], is_assumed=False)
        except LanguageError as whole:
            parts, marks = sides(statement.chains[0].atoms)
            if len(statement.chains) > 1 or len(marks) < 2 or not all(parts):
                raise
            errors = {at: error for at, part in enumerate(parts) if (error := self._fault(statement, part, marks[0]))}
            chains = bridged(parts, marks, errors.keys())
            if not errors or not chains:
                raise whole from None
        group = [replace(statement.chains[0], atoms=atoms) for atoms in chains]
        node = self.setting.claimed([replace(statement, groups=[group])], is_assumed=False)
        self.proof.unread += [(parts[at][0].span, error) for at, error in errors.items()]
        return node

    def _fault(self, statement: Statement, side: Atoms, mark: Atom) -> LanguageError | None:
        alone = replace(statement.chains[0], atoms=[*side, replace(mark, text="==", scripts=()), *side])
        try:
            self.setting.claimed([replace(statement, groups=[[alone]])], is_assumed=False)
        except LanguageError as error:
            return error
        return None


def _links(node: Node) -> list[Node]:
    """A condition or a quantifier on a chain goes on each of its links."""
    node = node.bare
    if node.kind == "and":
        return [link for child in node.children for link in _links(child)]
    if node.kind != "implies" and node.head != "forall":
        return conjuncts(node)
    return [replace(node, children=(node.children[0], link, *node.children[2:])) for link in _links(node.children[1])]


def _under(conditions: list[Node], link: Node) -> Node:
    return plain("_1 implies _2", link.span, joined("and", conditions), link) if conditions else link


def _is_other_case(earlier: Node | None, later: Node) -> bool:
    """Do the two plainly exclude each other, as `k = 0` and `k \\ge 1` do, or `a \\le b` and `a > b`?"""
    for one, other in product(conjuncts(earlier) if earlier else (), conjuncts(later)):
        if one.kind == other.kind == "chain" and surface_text(one.children[0]) == surface_text(other.children[0]):
            ends = [surface_text(link.children[1]) for link in (one, other)]
            if ends[0] == ends[1] and _SIGNS[one.label].isdisjoint(_SIGNS[other.label]):
                return True
            if one.label == "==" and all(map(str.isdigit, ends)):
                return (int(ends[0]) > int(ends[1])) - (int(ends[0]) < int(ends[1])) not in _SIGNS[other.label]
    return False


_SIGNS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
