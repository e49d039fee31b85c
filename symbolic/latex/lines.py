"""The lines of a claim, with each `$…$`, `equation(…)` and `display(…)` in them replaced by what it says."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from symbolic.language.syntax import LanguageError, Node
from symbolic.latex import arrays, domains
from symbolic.latex.atoms import Atoms, has_relation, two_readings, walk
from symbolic.latex.displays import Setting
from symbolic.latex.expansion import Expander
from symbolic.latex.nodes import named, names_in
from symbolic.latex.paper import Formula, Paper
from symbolic.latex.statements import Statement
from symbolic.latex.symbols import new_name
from symbolic.latex.tokens import tokenise
from symbolic.latex.vocabulary import INTEGER, NUMBER, UNKNOWN, Kind

FORMS = {"equation": 'equation("LABEL")', "display": 'display("LABEL", 1)', "proof": 'proof("LABEL")'}
_NO_PAPER = Paper()


def has_latex(node: Node) -> bool:
    return any(part.kind in ("latex", "string") for part in node.walk())


def is_reference(node: Node, *forms: str) -> bool:
    return node.head in (forms or FORMS) and len(node.children) > 1 and node.children[1].kind == "string"


def reference(node: Node) -> tuple[str, list[int]]:
    """The label, and the numbers after it."""
    _, label, *others = node.children
    is_counted = node.head == "display"
    if not is_counted <= len(others) <= 1 + is_counted or not all(
        x.label.isdigit() and len(x.label) < 9 for x in others
    ):
        raise LanguageError(f"`{node.head}` is not typed this way", node.span, f"write `{FORMS[node.head]}`")
    return " ".join(label.label.split()), [int(each.label) for each in others]


class Translator:
    """The caller tells `setting.vocabulary` of the plain lines. Those that are read here are added to it."""

    def __init__(self, setting: Setting, paper: Paper | None) -> None:
        self.setting, self.vocabulary, self._paper = setting, setting.vocabulary, paper

    def paper(self, node: Node) -> Paper:
        if self._paper is None:
            raise LanguageError("the file names no paper", node.span, 'add `tex = "paper.tex"` above its first table')
        return self._paper

    def formula(self, node: Node) -> Formula:
        """What stands between the dollar signs."""
        span, macros = node.span, (self._paper or _NO_PAPER).macros
        signs = 2 if node.label.startswith("$$") and node.label.endswith("$$") else 1
        tokens = Expander(tokenise(span.source, span.start + signs, span.end - signs), macros)
        return Formula(tuple(tokens), macros, span)

    def statements(self, node: Node) -> list[Statement]:
        if node.kind == "latex":
            return self.setting.statements(self.formula(node))
        paper, (name, numbers) = self.paper(node), reference(node)
        if node.head == "proof":
            raise LanguageError("a proof is not one statement", node.span, "`proof(…)` stands alone, in `show`")
        label = paper.label(name, next(iter(numbers[node.head == "display" :]), None), node.children[1].span)
        if node.head == "display":
            following = paper.displays(label.passage + label.in_display)
            if not 1 <= numbers[0] <= len(following):
                raise LanguageError(f"{len(following)} displays follow that label", node.span, "they count from 1")
            return self.setting.statements(following[numbers[0] - 1])
        display = paper.passages[label.passage] if label.in_display else None
        if not isinstance(display, Formula):
            raise LanguageError(f"`{name}` does not label a display", node.span, f'write `display("{name}", 1)`')
        return self.setting.statements(display, name)

    def _is_whole(self, node: Node) -> bool:
        return node.kind == "latex" or is_reference(node)

    def _atoms(self, node: Node) -> Atoms:
        return tuple(
            atom for atom in self.setting.atoms(self.formula(node))[0] if atom.kind != "layout" or atom.text == "gap"
        )

    def part(self, node: Node, bound: Mapping[str, Kind], is_assumed: bool = True) -> Node:
        """`is_assumed` is false only where the formula is claimed for all values of the claim's variables."""
        if is_reference(node) or (node.kind == "latex" and has_relation(self._atoms(node))):
            return self.setting.claimed(self.statements(node), is_assumed, bound)
        if node.kind == "latex":
            atoms = self._atoms(node)
            value = self.setting.reader(atoms or (), bound).expression(atoms) if atoms else None
            if value is None or any(map(arrays.is_unsized, value.walk())):
                message = "nothing gives the size of this identity" if value else "this formula is empty"
                raise LanguageError(message, node.span, "write it in the plain language")
            return value if value.kind in ("name", "number", "call") else Node("group", "()", (value,), node.span)
        if not has_latex(node):
            return node
        if node.kind == "in":
            return replace(node, children=(self.part(node.children[0], bound), self._domain(node.children[1], bound)))
        children, inner = list(node.children), dict(bound)
        if node.kind == "call" and node.label == "()":
            for at in range(2, len(children)):
                if children[at].kind in ("in", "->", "="):
                    children[at] = item = self._declaration(children[at], inner)
                    kind = self.vocabulary.of_domain(item.children[1]) if item.kind == "in" else NUMBER
                    inner |= {name.label: kind for name in (*children[2:at], item.children[0]) if name.kind == "name"}
        for at, child in enumerate(children):
            is_claimed = node.kind in ("and", "group") or (
                at == 1 and (node.kind == "implies" or node.head == "forall")
            )
            children[at] = self.part(child, inner, is_assumed or not is_claimed)
        return replace(node, children=tuple(children))

    def _domain(self, node: Node, bound: Mapping[str, Kind]) -> Node:
        if node.kind == "latex" and (atoms := self._atoms(node)):
            return domains.domain(self.setting.reader(atoms, bound), atoms, atoms[0])
        return self.part(node, bound)

    def _name(self, node: Node) -> Node:
        if node.kind != "latex" or not (atoms := self._atoms(node)):
            return node
        if len(atoms) > 1 or (name := new_name(atoms[0])) is None:
            raise two_readings(atoms, "is not a name")
        return named(name, node.span)

    def _declaration(self, item: Node, bound: Mapping[str, Kind]) -> Node:
        name, where = item.children
        return replace(
            item,
            children=(self._name(name), self._domain(where, bound) if item.kind == "in" else self.part(where, bound)),
        )

    def plain_letters(self, lines: Sequence[Sequence[Node]]) -> set[str]:
        """The names that the lines of `for` hold in no special font."""
        items = [part for line in lines for item in line for part in item.walk()]
        atoms = [atom for item in items if item.kind == "latex" for atom in walk(self._atoms(item))]
        return {atom.stem for atom in atoms if atom.kind == "letter" and not atom.font} | {x.label for x in items}

    def declarations(self, items: Sequence[Node], plain_letters: set[str]) -> tuple[Node, ...]:
        result: list[Node] = []
        for item in items:
            inner = item.children[0] if item.kind == "quantified" else item
            if inner.kind == "latex" and has_relation(self._atoms(inner)):
                read = self.setting.declarations(self.formula(inner), plain_letters)
            else:
                read = [self._declaration(inner, {}) if inner.kind == "in" else self._name(inner)]
            result += [replace(item, children=(each,)) for each in read] if item is not inner else read
            self.vocabulary.declare_all(result)
        return tuple(result)

    def definitions(self, line: Node) -> list[Node]:
        if self._is_whole(line):
            read = []
            for statement in self.statements(line):
                read.append(self.setting.definition(statement))
                self.vocabulary.define(read[-1])
            return read
        if line.kind == "=":
            left, body = line.children
            parameters = {each.label: self._parameter(each.label) for each in left.children[1:]}
            if left.kind == "latex":
                left, parameters = self.setting.defined(self._atoms(left), self._atoms(left))
            line = replace(line, children=(left, self.part(body, parameters)))
        self.vocabulary.define(line)
        return [line]

    def _parameter(self, name: str) -> Kind:
        known = self.vocabulary.of(name)
        return known if known and not known.depth and not known.parameters else UNKNOWN

    def announce(self, line: Node) -> None:
        """Before anything is read, the sequences that the lines of `run` give."""
        if self._is_whole(line):
            for statement in self.statements(line):
                self.setting.announce(statement)
        elif line.children and not has_latex(line.children[0]):
            self.vocabulary.step(line)

    def steps(self, line: Node) -> list[Node]:
        if self._is_whole(line):
            read = [self.setting.step(statement) for statement in self.statements(line)]
        else:
            left = line.children[0] if line.children else line
            kind = NUMBER if left.label == "()" else INTEGER
            own = {
                name for part in left.walk() if part.kind == "call" for x in part.children[1:] for name in names_in(x)
            }
            read = [self.part(line, dict.fromkeys(own, kind))]
        for each in read:
            self.vocabulary.step(each)
        return read
