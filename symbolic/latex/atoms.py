"""A formula as it is printed: a list of atoms, each with its scripts, as in TeX's own math lists.

What leaves no trace in print leaves none here: spacing, sizes, colour, and braces that only group. What cannot be read
becomes an atom of the kind `bad`, so that it costs only the statement in which it stands.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic.language.syntax import LanguageError, Node, Span
from symbolic.latex.tokens import covering


@dataclass(frozen=True, slots=True, eq=False)
class Atom:
    """
    kind                 text                         parts
    letter               `x`, `alpha`                 none; it has a `font`, and `accents` from the inside out
    number, word         as printed                   none
    sign, relation       as `signs` names it          none
    open, close, bar     the bracket                  none; `fences` pairs them
    fence                both brackets                what they enclose
    frac, binom, sqrt                                 the operands; a root's degree is last
    matrix               the length of each row       the entries
    layout               `row`, `&` or `gap`          none
    noted                                             what its placeholders matched; `node` is its `notation`
    hole                 the placeholder's digit      none
    command, bad         its name; what is wrong      none

    `scripts` are in printed order, each under `_` or `^`. `row` counts the rows of a display that can bear a label.
    """

    kind: str
    text: str
    span: Span
    via: frozenset[str] = frozenset()
    row: int = 0
    font: str = ""
    accents: tuple[str, ...] = ()
    parts: tuple[Atoms, ...] = ()
    scripts: tuple[tuple[str, Atoms], ...] = ()
    node: Node | None = None

    def is_sign(self, *texts: str) -> bool:
        return self.kind == "sign" and self.text in texts

    def is_fence(self, *brackets: str) -> bool:
        return self.kind == "fence" and self.text in brackets

    @property
    def is_lone_letter(self) -> bool:
        return self.kind == "letter" and not self.scripts

    @property
    def stem(self) -> str:
        """A letter's name with its accents, as in `xbar`."""
        return self.text + "".join(self.accents)

    @property
    def ends_operand(self) -> bool:
        return self.kind not in ("sign", "relation", "open", "layout") or self.is_sign("!", "∞", "…", "*", "'")

    def script(self, side: str) -> Atoms:
        """The first subscript or superscript, or nothing."""
        return next((atoms for each, atoms in self.scripts if each == side), ())

    def with_script(self, side: str, atoms: Atoms) -> Atom:
        span = covering(self.span, atoms[-1].span)
        return replace(self, scripts=(*self.scripts, (side, atoms)), span=span)

    @property
    def inner(self) -> tuple[Atoms, ...]:
        return (*self.parts, *(atoms for _, atoms in self.scripts))


Atoms = tuple[Atom, ...]


def walk(atoms: Sequence[Atom]) -> Iterator[Atom]:
    for atom in atoms:
        yield atom
        for inner in atom.inner:
            yield from walk(inner)


def lists(atoms: Atoms) -> Iterator[Atoms]:
    """This list, and every one inside it."""
    yield atoms
    for atom in atoms:
        for inner in atom.inner:
            yield from lists(inner)


def extent(atoms: Sequence[Atom]) -> Span:
    return covering(atoms[0].span, atoms[-1].span)


def split(atoms: Sequence[Atom], *signs: str) -> list[Atoms]:
    pieces: list[list[Atom]] = [[]]
    for atom in atoms:
        if atom.is_sign(*signs):
            pieces.append([])
        else:
            pieces[-1].append(atom)
    return list(map(tuple, pieces))


def sides(atoms: Sequence[Atom]) -> tuple[list[Atoms], list[Atom]]:
    """What stands between the relations, and the relations."""
    marks = [at for at, atom in enumerate(atoms) if atom.kind == "relation"]
    ends = zip([-1, *marks], [*marks, len(atoms)], strict=True)
    return [tuple(atoms[start + 1 : end]) for start, end in ends], [atoms[at] for at in marks]


def has_relation(atoms: Sequence[Atom]) -> bool:
    return any(atom.kind == "relation" for atom in atoms)


def has_sum(atoms: Sequence[Atom]) -> bool:
    """Does a plus or minus join two terms, outside all brackets?"""
    depth = 0
    for at, atom in enumerate(atoms):
        depth += (atom.kind == "open") - (atom.kind == "close")
        if at and depth == 0 and atom.is_sign("+", "-") and sum(each.kind == "bar" for each in atoms[:at]) % 2 == 0:
            return True
    return False


def printed(atoms: Sequence[Atom]) -> str:
    """As the source has it, for a message."""
    text = " ".join(extent(atoms).text.split())
    text += "}" * (text.count("{") - text.count("}"))
    return text if len(text) <= 60 else text[:59] + "…"


def two_readings(atoms: Sequence[Atom], doubt: str, *readings: str) -> LanguageError:
    """The refusal of a piece of LaTeX, with the `notation` line for each reading."""
    key = printed(atoms)
    lines = " or ".join(f"{{ '{key}' = \"{reading}\" }}" for reading in readings or ("…",))
    return LanguageError(f"`{key}` {doubt}", extent(atoms), f"say what it stands for, with notation = {lines}")


class Cursor:
    """A place in a list of atoms."""

    def __init__(self, atoms: Sequence[Atom]) -> None:
        self.atoms, self.at = tuple(atoms), 0

    @property
    def next(self) -> Atom | None:
        return self.atoms[self.at] if self.at < len(self.atoms) else None

    @property
    def rest(self) -> Atoms:
        return self.atoms[self.at :]

    def pop(self) -> Atom:
        if self.at >= len(self.atoms):
            last = self.atoms[-1:]
            raise LanguageError(f"an operand is missing after `{printed(last)}`", last[0].span, "it is read as printed")
        self.at += 1
        return self.atoms[self.at - 1]

    def sees(self, *signs: str) -> bool:
        return bool(self.next and self.next.is_sign(*signs))

    def sees_fence(self, *brackets: str) -> bool:
        return bool(self.next and self.next.is_fence(*brackets))

    @property
    def is_in_product(self) -> bool:
        """Is the atom that was taken last beside another factor?"""
        return not (self.at_term_end and (self.at < 2 or self.atoms[self.at - 2].is_sign("+", "-")))

    @property
    def at_term_end(self) -> bool:
        return self.next is None or self.sees("+", "-", ",")
