"""The statements of a display: where each begins and ends, what conditions it bears, and what is only a remark.

A row goes on with the statement above it if it starts with a relation or a sign, or if the row above ends with one. A
wide space between two operands parts a statement from what follows it. Where the layout leaves a doubt, the
statements concerned get a bad atom.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symbolic.latex.atoms import Atom, Atoms, has_relation, walk
from symbolic.latex.words import CONDITIONS, KEYWORDS, QUANTIFIERS, REASONS, has_condition

_ARROWS = ("⇒", "⇐", "⇔")
_STOPS = (",", ".", ";")
_HENCE = ("and", "so", "hence", "thus", "therefore")


@dataclass(eq=False)
class Piece:
    """A run of mathematics. `role` is `forall` or `if` after such words, and else empty.

    `joint` ties it to the piece before: nothing, an arrow or `or`. `starts_row`: it is the first on its printed row.
    `interrupts`: the chain that it stands beside goes on below it.
    """

    atoms: list[Atom] = field(default_factory=list)
    role: str = ""
    joint: str = ""
    starts_row: bool = False
    interrupts: bool = False

    @property
    def rows(self) -> range:
        rows = [atom.row for atom in walk(self.atoms)]
        return range(min(rows), max(rows) + 1)

    @property
    def is_complete(self) -> bool:
        return bool(self.atoms) and self.atoms[-1].ends_operand and (bool(self.role) or has_relation(self.atoms))


def pieces(atoms: Atoms, environment: str) -> list[Piece]:
    rows: list[list[Atom]] = [[]]
    for atom in atoms:
        rows.append([]) if atom.kind == "layout" and atom.text == "row" else rows[-1].append(atom)
    cutter = _Cutter(environment == "multline")
    for row in rows:
        if row := _without_remarks(row):
            cutter.add_row(row)
    for piece in cutter.pieces:
        while piece.atoms and piece.atoms[-1].is_sign(*_STOPS, ":"):
            piece.atoms.pop()
    return [piece for piece in cutter.pieces if piece.atoms]


def bad(atom: Atom, message: str) -> Atom:
    return replace(atom, kind="bad", text=message, parts=(), scripts=())


def _is_word(atom: Atom, words: Sequence[str] | frozenset[str]) -> bool:
    return atom.kind == "word" and atom.text.lower() in words and not atom.scripts


def _without_remarks(row: list[Atom]) -> list[Atom]:
    """A remark runs to the end of its row. Brackets around a condition are taken off."""
    for at, atom in enumerate(row):
        before = next((each for each in reversed(row[:at]) if each.kind != "layout"), None)
        is_apart = at > 0 and (row[at - 1].kind == "layout" or row[at - 1].is_sign(*_STOPS))
        rest = [each for each in row[at:] if each.kind != "layout" and not each.is_sign(*_STOPS)]
        if not rest or rest[0] is not atom:
            continue
        is_bracketed = len(rest) == 1 and atom.is_fence("()", "[]") and not atom.scripts and bool(atom.parts[0])
        inner = list(atom.parts[0]) if is_bracketed else rest
        is_prose = all(each.font == "text" or each.kind == "number" or each.is_sign("*", *_STOPS) for each in inner)
        has_words = any(each.font == "text" for each in walk(inner))
        is_tag = is_bracketed and is_apart and (is_prose or (has_words and not has_relation(inner)))
        follows = before is not None and (before.ends_operand or before.is_sign(*_STOPS))
        if (
            _is_word(inner[0], REASONS)
            or (follows and is_tag)
            or (follows and is_prose and has_words and (is_apart or len(inner) > 1) and not _is_word(inner[-1], _HENCE))
        ):
            text = " ".join(each.text for each in walk(row[at:]) if each.font == "text" or each.is_sign("."))
            if not has_condition(text) and not any(each.is_sign("∀", "∃") for each in walk(inner)):
                return _trimmed(row[:at])
            if _is_word(inner[0], REASONS) or is_prose:
                return [*_trimmed(row[:at]), bad(atom, "these words narrow the claim in a way that is not read")]
        opens_condition = inner[0].is_sign("∀") or _is_word(inner[0], ("for", *CONDITIONS))
        if is_bracketed and follows and (opens_condition or (is_apart and has_relation(inner))):
            gap = replace(atom, kind="layout", text="gap", parts=())
            return [*row[:at], gap, *[replace(gap, kind="word", text="if")] * (not opens_condition), *inner]
        if before is None and atom.is_fence("()") and atom.parts[0] and atom.parts[0][0].is_sign("∀"):
            return [*atom.parts[0], replace(atom, kind="sign", text=":", parts=()), *_without_remarks(row[at + 1 :])]
    return _trimmed(row)


def _trimmed(row: list[Atom]) -> list[Atom]:
    while row and row[-1].kind == "layout":
        row = row[:-1]
    return row


class _Cutter:
    def __init__(self, is_one_formula: bool) -> None:
        self.pieces: list[Piece] = []
        self.is_one_formula = is_one_formula
        self.main: Piece | None = None  # the statement that a further row may go on with
        self.is_aligned = False  # its relation stands at the mark `&`
        self.is_flush = False  # it starts at the mark
        self.is_indented = False  # its last row is indented from the mark

    def add_row(self, row: list[Atom]) -> None:
        if (current := self._continued(row)) is None:
            current = self.main = self._start(starts_row=True)
            self.is_aligned = False
            self.is_flush = len(row) > 1 and row[0].text == "&" and row[1].kind != "layout"
            self.is_indented = False
        else:
            self.is_indented = row[0].text == "&" and row[1].text == "gap"
        marks = 0
        for at, atom in enumerate(row):
            before = row[at - 1] if at else atom
            after = next((each for each in row[at + 1 :] if each.kind != "layout"), atom)
            if atom.kind == "layout":
                marks += atom.text == "&"
                self.is_aligned |= atom.text == "&" and "relation" in (before.kind, after.kind)
                if any(each.kind != "layout" for each in row[:at]):
                    current = self._gap(current, atom, row[at + 1 :], is_first_mark=atom.text == "&" and marks == 1)
            elif atom.is_sign(*_ARROWS) or _is_word(atom, ("or", *_HENCE)):
                if current.role and atom.text == "and":
                    current = self._start(role=current.role)
                else:
                    joint = atom.text if atom.kind == "sign" or atom.text == "or" else ""
                    current = self.main = self._start(joint=joint, starts_row=current.starts_row and not current.atoms)
            elif atom.is_sign("∀") or _is_word(atom, ("for", *CONDITIONS)):
                is_universal = atom.is_sign("∀") or (atom.text.lower() == "for" and _is_word(after, QUANTIFIERS))
                is_universal |= atom.text.lower() == "for" and after.kind != "word"
                role = "forall" if is_universal else "where" if atom.text in ("where", "with") else "if"
                current = self._start(role=role, starts_row=current.starts_row and not current.atoms)
            elif current.role and (atom.is_sign(":", ";") and self.main is not None and not self.main.atoms):
                current = self.main = self._start()
            elif atom.is_sign(";") and current.is_complete:
                current = self._start()
            elif _is_word(atom, KEYWORDS):
                current.atoms.append(bad(atom, f'the words from "{atom.text}" on are not read'))
            elif not (current.role and not current.atoms and _is_word(atom, QUANTIFIERS)):
                current.atoms.append(atom)

    def _start(self, role: str = "", joint: str = "", starts_row: bool = False) -> Piece:
        if self.pieces and not self.pieces[-1].atoms:
            joint = joint or self.pieces[-1].joint
        self.pieces.append(Piece([], role, joint, starts_row))
        return self.pieces[-1]

    def _gap(self, current: Piece, gap: Atom, following: list[Atom], is_first_mark: bool) -> Piece:
        rest = [atom for atom in following if atom.kind != "layout"]
        if not current.atoms or not rest or rest[0].kind == "relation" or rest[0].is_sign(*_STOPS, ":", *_ARROWS):
            return current
        last, first = current.atoms[-1], rest[0]
        if first.is_sign("∀") or _is_word(first, KEYWORDS):
            return current
        is_stopped = last.is_sign(*_STOPS) and (bool(current.role) or has_relation(current.atoms))
        if is_stopped and any(atom.is_sign("…") for atom in rest[:7]) and not has_relation(rest):
            return current
        if not is_stopped and (not last.ends_operand or first.is_sign("+", "·", "×", "/")):
            return current
        if not is_stopped and first.is_sign("-"):
            if current.is_complete and has_relation(rest) and not is_first_mark:
                current.atoms.append(bad(first, "this sign may go on with the formula, or start another"))
            return current
        if is_stopped or current.is_complete:
            piece = self._start()
            self.main = piece if self.main is None or not self.main.atoms else self.main
            return piece
        if not is_first_mark:
            current.atoms.append(bad(gap, "this space parts two things that are not statements"))
        return current

    def _continued(self, row: list[Atom]) -> Piece | None:
        """The statement that this row goes on with."""
        main, seen = self.main, [atom for atom in row if atom.kind != "layout"]
        first = seen[0]
        if main is None or not main.atoms or first.is_sign("∀", *_ARROWS) or _is_word(first, KEYWORDS):
            return None
        beside = [piece for piece in self.pieces[self.pieces.index(main) + 1 :] if piece.atoms]
        is_stopped, last = main.atoms[-1].is_sign(*_STOPS), main.atoms[-1]
        if first.kind == "relation" or first.is_sign("+", "·", "×", "/"):
            if is_stopped or (last.kind, last.text) == (first.kind, first.text):  # some repeat the sign
                main.atoms.pop()
        elif is_stopped or beside:
            return None
        elif last.is_sign("-") and first.is_sign("-"):
            main.atoms.append(bad(first, "this minus may repeat the one above it, or be a second"))
        elif last.ends_operand and not (first.is_sign("-") and self._subtracts(main, row)):
            is_left_side = has_relation(seen) or (
                self.is_aligned if row[0].kind != "layout" else self.is_flush and row[1] is first and self.is_indented
            )
            if main.is_complete and is_left_side and not (first.is_sign("-") and not self.is_aligned):
                return None
            main.atoms.append(bad(first, "this row may go on with the one above it, or start another statement"))
        for piece in beside:
            piece.interrupts = True
        return main

    def _subtracts(self, main: Piece, row: list[Atom]) -> bool:
        """For a row that starts with a minus."""
        if self.is_one_formula or not main.is_complete:
            return True
        return (
            (row[0].kind == "layout" and self.is_aligned)
            or (not has_relation(row) and not self.is_aligned)
            or (row[0].kind == "layout" and not has_relation(row))
        )
