"""How a stretch of a paper uses its letters, and what its words say of its functions. Only guesses rest on this."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from symbolic.language.syntax import NOWHERE, LanguageError
from symbolic.latex.atoms import Atom, Atoms, lists, walk
from symbolic.latex.paper import Formula, Passage
from symbolic.latex.scripts import is_transpose
from symbolic.latex.symbols import new_name
from symbolic.latex.usage import Usage, is_binder

Typeset = Callable[[Formula], Atoms]


def formulas(passages: Sequence[Passage], typeset: Typeset) -> Iterator[tuple[int, Formula, Atoms]]:
    for at, passage in enumerate(passages):
        if isinstance(passage, Formula):
            with suppress(LanguageError):
                yield at, passage, typeset(passage)


class Habits:
    """Each set holds stems.

    bare      it stands somewhere with no index, and is not bound there
    counted   it has somewhere a subscript such as k or t + 1
    calls     for a letter before a round bracket, the first such pair
    fonts     for a letter that is both plain and calligraphic, where it is the second, with the bracket after it
    """

    def __init__(self, every: Sequence[Atoms]) -> None:
        self.differentiated, self.matrices, self.sets, self.bare, self.counted = (set[str]() for _ in range(5))
        self.calls: dict[str, tuple[Atom, Atom]] = {}
        self.fonts: dict[str, tuple[Atom, Atom | None]] = {}
        plain = {atom.stem for atoms in every for atom in walk(atoms) if atom.kind == "letter" and not atom.font}
        for atoms in every:
            bound = {x.stem for atom in walk(atoms) if is_binder(atom) for x in atom.script("_")[:1]}
            for row in lists(atoms):
                bound |= {atom.stem for before, atom in pairwise(row) if before.is_sign("∀")}
                for before, atom, after in zip((None, *row), row, (*row[1:], None), strict=False):
                    if atom.kind == "letter":
                        self._note(before, atom, after, bound)
                        if atom.font == "cal" and atom.stem in plain:
                            bracket = after if after and after.is_fence("()") else None
                            if bracket or atom.stem not in self.fonts:
                                self.fonts[atom.stem] = atom, bracket
        parted = tuple(atom for atoms in every for atom in (*atoms, Atom("sign", ",", NOWHERE)))
        self.usage = Usage(parted, lambda atom: atom.stem in self.differentiated or atom.stem == "f")

    def _note(self, before: Atom | None, atom: Atom, after: Atom | None, bound: set[str]) -> None:
        stem, low, high = atom.stem, atom.script("_"), atom.script("^")
        if after and after.is_fence("()") and not atom.scripts:
            self.calls.setdefault(stem, (atom, after))
        if before and before.is_sign("∇", "∂"):
            self.differentiated.add(stem)
        if before and before.kind == "relation" and before.text == "in" and atom.is_lone_letter and atom.font != "bb":
            self.sets.add(stem)
        is_ordered = after is not None and after.kind == "relation" and after.text in "⪯⪰≺≻"
        if stem[0].isupper() and (atom.font == "bf" or is_ordered or is_transpose(high)):
            self.matrices.add(stem)
        if not low and stem not in bound and (not high or is_transpose(high) or high[0].text == "2"):
            self.bare.add(stem)
        if low and (low[0].text in ("k", "t", "n", "s", "0", "K", "T", "N") and low[0].font != "text"):
            self.counted.add(stem)


def constants(passages: Sequence[Passage], typeset: Typeset) -> dict[str, str]:
    """From words such as "$L$-smooth": the last name before each of `smooth`, `Lipschitz` and `strongly`."""
    found = {}
    for formula, text in pairwise(passages):
        words = re.match(r"\s*-\s*(smooth|gradient|Lipschitz|strongly)", text) if isinstance(text, str) else None
        for _, _, atoms in formulas([formula], typeset) if words else ():
            if words and len(atoms) == 1 and atoms[0].kind == "letter" and (name := new_name(atoms[0])):
                found[words[1].replace("gradient", "smooth")] = name
    return found


def prose(passages: Sequence[Passage]) -> str:
    return " ".join(each for each in passages if isinstance(each, str))
