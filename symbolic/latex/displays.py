"""One formula of a paper, or of a claim file, cut into its statements and read under a claim's declarations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

from symbolic.language.syntax import LanguageError, Node
from symbolic.latex import calculus, scripts
from symbolic.latex.atoms import Atom, Atoms, extent, has_relation, sides, two_readings, walk
from symbolic.latex.conditions import is_implied, statement_node
from symbolic.latex.conventions import half_step, rewritten
from symbolic.latex.domains import Range, letters, range_of
from symbolic.latex.expressions import Reader
from symbolic.latex.nodes import called, joined, named, plain, substituted
from symbolic.latex.notation import Entry, Notation
from symbolic.latex.paper import Formula
from symbolic.latex.relations import chain
from symbolic.latex.rows import pieces
from symbolic.latex.statements import Statement, statements
from symbolic.latex.symbols import SEQUENCE, declared_name, new_name
from symbolic.latex.typesetting import typeset
from symbolic.latex.vocabulary import INTEGER, UNKNOWN, VECTOR, Kind, Vocabulary


@dataclass
class Setting:
    """What formulas are read under. `is_closed`: an undeclared name is refused, and is not a free sequence."""

    vocabulary: Vocabulary
    entries: Sequence[Entry] = ()
    is_closed: bool = False
    _notations: dict[int, Notation] = field(default_factory=dict)

    def atoms(self, formula: Formula) -> tuple[Atoms, dict[str, int]]:
        if id(formula.macros) not in self._notations:
            self._notations[id(formula.macros)] = Notation(self.entries, formula.macros)
        atoms, rows = typeset(formula)
        atoms = self._notations[id(formula.macros)].applied(atoms)
        return rewritten(atoms, partial(half_step, self.vocabulary)), rows

    def copy(self) -> "Setting":
        """One to which definitions can be added, and this stays as it is."""
        return replace(self, vocabulary=self.vocabulary.copy())

    def reader(self, atoms: Atoms, bound: Mapping[str, Kind] | None = None) -> Reader:
        return Reader(self.vocabulary, atoms, bound or {}, self.is_closed)

    def statements(self, formula: Formula, label: str | None = None, hence: bool = False) -> list[Statement]:
        """All of them, or those on the label's row."""
        atoms, rows = self.atoms(formula)
        found = statements(self.reader(atoms), pieces(atoms, formula.environment), hence)
        found = [each for each in found if label is None or each.holds_row(rows[label])]
        if not found:
            message = "this formula states nothing" if label is None else f"the row of `{label}` states nothing"
            raise LanguageError(message, formula.span, "it is read as printed")
        return found

    def claimed(self, found: Sequence[Statement], is_assumed: bool, bound: Mapping[str, Kind] | None = None) -> Node:
        return joined("and", [statement_node(self.reader(each.atoms, bound), each, is_assumed) for each in found])

    def definition(self, statement: Statement) -> Node:
        """`name = expr` or `name(parameters) = expr`, from the first link of a chain, or from a last one with `=:`."""
        parts, marks = _one_chain(statement)
        left, right = (parts[-1], parts[-2]) if marks[-1].text == "=:" else parts[:2]
        if marks[-1].text != "=:" and marks[0].text not in ("==", ":="):
            raise LanguageError("this is not a definition", marks[0].span, "put it in `assume`")
        head, parameters = self.defined(left, statement.atoms)
        reader = self.reader(statement.atoms, parameters)
        for condition in statement.conditions:
            found = range_of(reader, tuple(condition.atoms))
            is_natural = found is not None and (not found.is_bounded or (found.within and found.within[0].font == "bb"))
            is_counter = found is not None and all(parameters.get(each.stem) == INTEGER for each in found.letters)
            if not (is_natural or is_counter or is_implied(reader, tuple(condition.atoms))):
                raise two_readings(condition.atoms, "is a condition on a definition")
        body = reader.expression(right, marks[0]).bare
        if body.head == "minimisers":
            raise LanguageError(
                "a minimiser is declared, not defined", body.span, "write `x in minimisers(…)` in `for`"
            )
        return Node("=", "", (head, body), extent(statement.atoms))

    def defined(self, left: Atoms, everything: Atoms) -> tuple[Node, dict[str, Kind]]:
        """The left side of a definition. A script is a parameter if it is an index, and else a part of the name."""
        arguments = (
            letters(left[1].parts[0]) if len(left) == 2 and left[1].is_fence("()") and not left[1].scripts else ()
        )
        if len(left) != 1 + bool(arguments):
            raise two_readings(left or everything, "is not a name, or a name with parameters")
        reader, atom = self.reader(everything), left[0]
        index = next((each for each in scripts.peeled(atom.scripts) if _is_counter(reader, each[1])), None)
        name = new_name(replace(atom, scripts=tuple(each for each in scripts.peeled(atom.scripts) if each != index)))
        if name is None or any(side == "^" and script[0].kind == "number" for side, script in atom.scripts):
            raise two_readings(left, "is not a name, or a name with parameters")
        parameters = {each.stem: INTEGER for each in letters(_bare(index[1]))} if index else {}
        for each in arguments:
            known = reader.of(each.stem)
            guessed = (
                VECTOR
                if each.stem in reader.usage.vectors
                else INTEGER
                if each.stem in reader.usage.indices
                else UNKNOWN
            )
            parameters[each.stem] = known if known and not known.depth and not known.parameters else guessed
        head = named(name, atom.span)
        return called(head, [named(x, atom.span) for x in parameters], extent(left)) if parameters else head, parameters

    def announce(self, statement: Statement) -> None:
        """Note the sequence that a line of `run` is about, so that the other lines can name it."""
        left = sides(statement.chains[0].atoms)[0][0]
        found = declared_name(self.reader(left), left[0]) if left and left[0].kind == "letter" else ("", [])
        kind = found and found[1] and self.vocabulary.of(found[0])
        if found and kind and not (kind.depth or kind.parameters):
            self.vocabulary.sequences[found[0] + SEQUENCE] = replace(kind, depth=1)
        elif not found:
            is_path = left[0].accents[-1:] in (("dot",), ("ddot",)) or any(x.is_sign("'") for x in left[0].script("^"))
            name = left[0].text + "".join(accent for accent in left[0].accents if "dot" not in accent)
            self.vocabulary.sequences[name] = Kind("unknown", depth=int(not is_path), parameters=int(is_path))

    def step(self, statement: Statement) -> Node:
        """A line of `run`. One that is printed for k ≥ c is shifted, since the language's lines hold from k = 0."""
        parts, marks = _one_chain(statement)
        if len(marks) > 1:
            raise LanguageError(
                "a line of `run` has one relation", marks[1].span, "state the line in the plain language"
            )
        inner = [atom for first in parts[0] for each in first.inner for atom in walk(each) if atom.kind == "letter"]
        is_path = (self.vocabulary.of(parts[0][0].text) or UNKNOWN).parameters if parts[0] else 0
        own = {atom.stem: Kind("number") if is_path else INTEGER for atom in inner}
        own = own or ({calculus.TIME: Kind("number")} if is_path else {})
        reader = self.reader(statement.atoms, own)
        line = chain(reader, (*parts[0], replace(marks[0], text=marks[0].text.replace("←", "==")), *parts[1]))
        line = replace(line, kind="=", label="") if line.label == "==" else line
        for condition in statement.conditions:
            found = range_of(reader, tuple(condition.atoms))
            if found is None or len(found.letters) > 1 or found.letters[0].stem not in own or is_path:
                raise two_readings(condition.atoms, "is a condition that a line of `run` cannot bear")
            if start := _first_index(reader, found):
                k = named(found.letters[0].stem, line.span)
                line = substituted(line, {k.label: plain(f"(_1 + {start})", line.span, k)})
        return line

    def declarations(self, formula: Formula, plain_letters: set[str]) -> list[Node]:
        """`x in DOMAIN` for each new name, each declared at once for those after it."""
        atoms, items = self.atoms(formula)[0], list[Node]()
        for statement in statements(self.reader(atoms), pieces(atoms, "")) if has_relation(atoms) else ():
            for piece in sorted((*statement.chains, *statement.conditions), key=lambda each: each.atoms[0].span.start):
                for found in self._ranges(tuple(piece.atoms), plain_letters):
                    for letter in found.letters:
                        reader = self.reader(atoms)
                        name, domain = _declared(reader, letter, plain_letters), found.domain(reader, letter)
                        if domain is None:
                            raise two_readings(found.atoms, "is a range that is not read")
                        self.vocabulary.declare(name, domain)
                        items.append(Node("in", "", (named(name, letter.span), domain), extent(piece.atoms)))
        if not items:
            raise LanguageError("a declaration was expected", formula.span, "write `$x \\in [0, 1]$` or `$L > 0$`")
        return items

    def _ranges(self, atoms: Atoms, plain_letters: set[str]) -> list[Range]:
        """`0 < \\mu \\le L` declares each of its new names in turn."""
        reader, (parts, marks) = self.reader(atoms), sides(atoms)
        if marks and all(mark.text in (">", ">=") for mark in marks):
            parts, marks = parts[::-1], marks[::-1]
        elif not marks or not all(mark.text in ("<", "<=") for mark in marks):
            found = range_of(reader, atoms, scripted=True)
            parts = [] if found is None or not found.is_bounded else parts
            if found and parts:
                return [found]
        new = [
            x
            if (x := letters(part, True)) and new_name(x[0]) and not reader.of(_declared(reader, x[0], plain_letters))
            else ()
            for part in parts
        ]
        if not parts or not all(parts) or not all(a or b for a, b in pairwise(new)):
            raise LanguageError("this declares no new name", extent(atoms), "other conditions go in `assume`")
        ranges = []
        for at, names in enumerate(new):
            low = (parts[at - 1], "=" not in marks[at - 1].text) if at else None
            high = (parts[at + 1], "=" not in marks[at].text) if at < len(marks) and not new[at + 1] else None
            if names and ((len(names) > 1 and any(new[at + 1 : at + 2])) or not (low or high)):
                raise two_readings(atoms, "does not give each name a range of its own")
            ranges += [Range(atoms, names, low=low, high=high)] * bool(names)
        return ranges


def _one_chain(statement: Statement) -> tuple[list[Atoms], list[Atom]]:
    parts, marks = sides(statement.chains[0].atoms)
    if len(statement.chains) > 1 or not marks:
        raise LanguageError("one equation was expected", extent(statement.atoms), "state it in the plain language")
    return parts, marks


def _bare(atoms: Atoms) -> Atoms:
    return atoms[0].parts[0] if len(atoms) == 1 and atoms[0].is_fence("()") else atoms


def _is_counter(reader: Reader, script: Atoms) -> bool:
    found = letters(_bare(script))
    return bool(found) and all(
        reader.of(each.stem) == INTEGER or (not reader.of(each.stem) and each.stem in tuple("ijklmnstKNT"))
        for each in found
    )


def _first_index(reader: Reader, found: Range) -> int:
    """A line with a last index is refused, since the language's would go on giving terms."""
    domain = found.domain(reader, found.letters[0], is_integer=True)
    if not found.is_bounded:
        return 0
    if domain and domain.head == "integers" and domain.children[2].is_name("oo") and domain.children[1].label.isdigit():
        return int(domain.children[1].label) + (domain.label[0] == "(")
    raise two_readings(found.atoms, "is a range that a line of `run` cannot have")


def _declared(reader: Reader, letter: Atom, plain_letters: set[str]) -> str:
    """A font becomes a part of the name only where the letter is also declared in another."""
    name = new_name(letter)
    if name is None:
        raise two_readings([letter], "is not a name")
    if letter.font not in ("", "given") and (name in plain_letters or reader.of(name)):
        text = "var" + letter.text if letter.font == "var" else letter.text + letter.font
        return text + name.removeprefix(letter.text)
    return name
