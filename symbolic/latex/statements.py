"""From the pieces of a display to its statements: which pieces assert, and which are conditions on the others."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symbolic.latex.atoms import Atom, Atoms, has_relation, sides, split, walk
from symbolic.latex.domains import letters, range_of
from symbolic.latex.expressions import Reader
from symbolic.latex.rows import Piece, bad
from symbolic.latex.usage import mentions
from symbolic.latex.vocabulary import INTEGER


@dataclass(eq=False)
class Statement:
    """`groups` are joined by `joints`, which are arrows or `or`, and the chains of a group by "and".

    A condition's role is `forall`, `if`, `where`, or `maybe` where it is not sure to be one, or to reach this far.
    """

    groups: list[list[Piece]]
    joints: list[str] = field(default_factory=list)
    conditions: list[Piece] = field(default_factory=list)

    @property
    def chains(self) -> list[Piece]:
        return [piece for group in self.groups for piece in group]

    @property
    def atoms(self) -> Atoms:
        return tuple(atom for piece in (*self.chains, *self.conditions) for atom in piece.atoms)

    def holds_row(self, row: int) -> bool:
        return any(row in piece.rows for piece in self.chains) or any(
            row in piece.rows and piece.role != "maybe" for piece in self.conditions
        )


def statements(reader: Reader, pieces: Sequence[Piece], hence: bool = False) -> list[Statement]:
    """`hence`: an arrow that starts a row only says that the row follows, and makes no implication."""
    found: list[Statement] = []
    leading: list[Piece] = []
    row_start = 0
    every = [part for piece in pieces for part in _at_commas(piece)]
    for at, piece in enumerate(every):
        if found and not piece.role and not piece.joint:
            piece.role = _role(reader, piece, found[-1])
        if piece.role and not found:
            leading.append(piece)
        elif piece.role:
            is_last = all(each.role or not each.starts_row for each in every[at + 1 :])
            _attach(piece, found, row_start, is_last)
        elif found and piece.joint and not (hence and piece.joint == "⇒" and piece.starts_row):
            _join(piece, found, row_start)
            row_start = len(found) - 1
        elif found and found[-1].joints and not piece.starts_row:
            found[-1].groups[-1].append(piece)
        else:
            row_start = len(found) if piece.starts_row else row_start
            found.append(Statement([[piece]], conditions=list(leading)))
    return found


def _join(piece: Piece, found: list[Statement], row_start: int) -> None:
    """The premise of an arrow is all that stands before it: on its row, or above it if it starts one."""
    last = found[-1]
    if not last.joints:
        start = 0 if piece.starts_row else row_start
        while any(each.joints for each in found[start:]):
            start += 1
        chains = [chain for each in found[start:] for chain in each.chains]
        conditions = list(dict.fromkeys(condition for each in found[start:] for condition in each.conditions))
        last = Statement([chains], conditions=conditions)
        found[start:] = [last]
    if any(condition.atoms[0].span.start > last.chains[0].atoms[0].span.start for condition in last.conditions):
        piece.atoms.append(bad(piece.atoms[0], "the condition before this may be the premise's, or the whole's"))
    last.groups.append([piece])
    last.joints.append(piece.joint)


def _attach(condition: Piece, found: list[Statement], row_start: int, is_last: bool) -> None:
    """It is the last statement's, and that of those on its row that have none. It may be that of the rows above."""
    own = {atom.stem for atom in walk(condition.atoms) if atom.kind == "letter"}
    doubtful = replace(condition, role="maybe")
    shared = [each for each in found[-1].conditions if each.role != "maybe"]
    for at, statement in enumerate(found[:-1]):
        has_own = any(each.role != "maybe" and each not in shared for each in statement.conditions)
        atoms = [atom for chain in statement.chains for atom in chain.atoms]
        if not has_own and any(mentions(atoms, letter) for letter in own):
            is_sure = at >= row_start or condition.starts_row
            statement.conditions += [condition] if is_sure else [doubtful] * is_last
    found[-1].conditions.append(doubtful if condition.interrupts else condition)


def _role(reader: Reader, piece: Piece, main: Statement) -> str:
    """For what follows a statement with no word before it: nothing if it is a statement too."""
    atoms, first = tuple(piece.atoms), tuple(main.chains[0].atoms)
    before = [atom for chain in main.chains for atom in chain.atoms]
    if not has_relation(atoms):
        return ""
    found = range_of(reader, atoms)
    if found and range_of(reader, first) is None and any(mentions(before, each.stem) for each in found.letters):
        kinds = [reader.of(each.stem) for each in found.letters]
        return "forall" if all(kind in (None, INTEGER) for kind in kinds) else "maybe"
    parts, marks = sides(atoms)
    names = [atom for atom in walk(atoms) if atom.kind == "letter"]
    is_about_parameters = all(not atom.script("_") and mentions(before, atom.stem) for atom in names)
    is_about_parameters &= all((kind := reader.of(atom.stem)) and kind.is_number for atom in names)
    is_bound = any(mark.text in ("<", "<=", ">", ">=", "!=") for mark in marks)
    is_value = bool(letters(parts[0])) and mentions(before, parts[0][0].stem) and not _is_setting(first)
    if piece.interrupts or (not piece.starts_row and names and ((is_about_parameters and is_bound) or is_value)):
        return "maybe"
    return ""


def _is_setting(atoms: Atoms) -> bool:
    """As in a list of parameters, `a = 2b, b = 1`."""
    parts, marks = sides(atoms)
    return bool(letters(parts[0]) and marks) and marks[0].text in ("==", ":=")


def _at_commas(piece: Piece) -> list[Piece]:
    """A comma parts two statements if each has a relation; else it is in a list, as in `x, y \\in C`."""
    commas = [atom for atom in piece.atoms if atom.is_sign(",")]
    groups: list[list[Atom]] = []
    fragments = split(piece.atoms, ",")
    for at, fragment in enumerate(fragments):
        last = groups[-1] if groups else []
        is_name = bool(letters(fragment, scripted=True))
        is_listed = any(each.is_sign("…") for each in last[-1:]) or any(
            x.is_sign("…") for y in fragments[at : at + 3] for x in y
        )
        goes_on = not has_relation(last) or (not has_relation(fragment) and (is_listed or not is_name))
        if last and (goes_on or _shares_bounds(last, fragment)):
            last += [commas[at - 1], *fragment]
        else:
            groups.append(list(fragment))
    others = [replace(piece, atoms=atoms, joint="", starts_row=False) for atoms in groups[1:] if atoms]
    return [replace(piece, atoms=groups[0]), *others] if groups[0] else [piece]


def _shares_bounds(first: Sequence[Atom], second: Sequence[Atom]) -> bool:
    """`0 < x, y < 1` is one statement or two, and `a < u, v > b` may hold an inner product."""
    (left, before), (right, after) = sides(first), sides(second)
    if not before or not after:
        return False
    signs = {before[-1].text, after[0].text}
    is_pair = bool(letters(left[-1], True) and letters(right[0], True)) and not letters(left[0], True)
    return (is_pair and (signs <= {"<", "<="} or signs <= {">", ">="})) or (before[-1].text, after[0].text) == (
        "<",
        ">",
    )
