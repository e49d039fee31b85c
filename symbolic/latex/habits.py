"""How a stretch of a paper uses its letters, and what its words say of its functions. Only guesses rest on this."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from symbolic.language.syntax import NOWHERE, LanguageError
from symbolic.latex.atoms import Atom, Atoms, has_sum, lists, sides, split, walk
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
    calls     for a letter before a round bracket, the first such pair with the fewest arguments
    starred   where it first has a star, and no other script
    squared   it is a term of a sum that is squared, so it is a number
    maps      its call is a term in a norm or an inner product, so it gives vectors
    fonts     for a letter that is both plain and calligraphic, where it is the second, with the bracket after it
    """

    def __init__(self, every: Sequence[Atoms]) -> None:
        self.differentiated, self.matrices, self.sets, self.bare, self.counted = (set[str]() for _ in range(5))
        self.maps, self.squared = set[str](), set[str]()
        self.starred: dict[str, Atom] = {}
        self.calls: dict[str, tuple[Atom, Atom]] = {}
        self.fonts: dict[str, tuple[Atom, Atom | None]] = {}
        plain = {atom.stem for atoms in every for atom in walk(atoms) if atom.kind == "letter" and not atom.font}
        for atoms in every:
            bound = {x.stem for atom in walk(atoms) if is_binder(atom) for x in atom.script("_")[:1]}
            for fence in (atom for atom in walk(atoms) if atom.is_fence("‖‖", "⟨⟩")):
                terms = (term for term in split(fence.parts[0], "+", "-", ",") if len(term) == 2)
                self.maps |= {name.stem for name, call in terms if call.is_fence("()") and not has_sum(call.parts[0])}
            for fence in (x for x in walk(atoms) if x.is_fence("()") and [y.text for y in x.script("^")] == ["2"]):
                self.squared |= {term[0].stem for term in split(fence.parts[0], "+", "-") if len(term) == 1}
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
        self.usage = Usage(parted, lambda atom: atom.stem in self.differentiated or atom.stem == "f", lambda _: False)

    def _note(self, before: Atom | None, atom: Atom, after: Atom | None, bound: set[str]) -> None:
        stem, low, high = atom.stem, atom.script("_"), atom.script("^")
        if after and after.is_fence("()") and not atom.scripts:
            self.calls[stem] = min(self.calls.get(stem, (atom, after)), (atom, after), key=lambda x: arity(x[1]))
        if new_name(atom) == f"{stem}star":
            self.starred.setdefault(stem, atom)
        if before and before.is_sign("∇"):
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


def arity(bracket: Atom) -> int:
    return len(split(bracket.parts[0], ",", ";"))


def constants(passages: Sequence[Passage], typeset: Typeset) -> dict[str, str]:
    """From words such as "$L$-smooth": the most frequent name before each of `smooth`, `Lipschitz` and `strongly`."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for _, _, atoms in formulas(passages, typeset):
        match sides(atoms)[0]:
            case [[left], [Atom("letter") as constant, right, *_]] if left.is_fence("‖‖") and right.is_fence("‖‖"):
                if sum(each.is_sign("∇") for each in left.parts[0]) == 2 and (name := new_name(constant)):
                    found["smooth"][name] += 1
    for formula, text in pairwise(passages):
        words = re.match(r"\s*-\s*(smooth|gradient|Lipschitz|strongly)", text) if isinstance(text, str) else None
        for _, _, atoms in formulas([formula], typeset) if words else ():
            if words and len(atoms) == 1 and atoms[0].kind == "letter" and (name := new_name(atoms[0])):
                found[words[1].replace("gradient", "smooth")][name] += 1
    return {word: names.most_common(1)[0][0] for word, names in found.items()}


def prose(passages: Sequence[Passage]) -> str:
    return " ".join(each for each in passages if isinstance(each, str))
