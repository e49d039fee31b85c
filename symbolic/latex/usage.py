"""How one formula uses its letters. For a name that is not declared, this is all there is to go by."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from symbolic.latex.atoms import Atom, Atoms, lists, sides, split, walk

_BINDERS = ("min", "max", "inf", "sup", "lim", "limsup", "liminf", "argmin", "argmax")


class Usage:
    """Each set holds stems, such as `x` or `xbar`.

    subscripted     it has a subscript somewhere that is not a star
    raised          somewhere it has a superscript with a letter in it, and no subscript
    factors         somewhere no round bracket follows it, so it is no function
    vectors         it is a term of the argument of a function, of a norm or of an inner product
    indices         it stands in a subscript
    """

    def __init__(self, atoms: Atoms, takes_vectors: Callable[[Atom], bool]) -> None:
        self.subscripted, self.raised, self.factors, self.vectors, self.indices = (set[str]() for _ in range(5))
        self.fonts: defaultdict[tuple[str, bool], dict[str, Atom]] = defaultdict(dict)
        for row in lists(atoms):
            for atom, before, after in zip(row, (None, *row), (*row[1:], None), strict=False):
                if atom.kind == "letter":
                    self._letter(atom, after)
                if atom.is_fence("‖‖", "⟨⟩") or (atom.is_fence("()") and before and takes_vectors(before)):
                    self.vectors |= {each.stem for each in _last_factors(atom.parts[0])}

    def _letter(self, atom: Atom, after: Atom | None) -> None:
        low, high = atom.script("_"), atom.script("^")
        if low and not low[0].is_sign("*"):
            self.subscripted.add(atom.stem)
            self.indices |= {each.stem for each in walk(low) if each.kind == "letter"}
        elif any(each.kind == "letter" and each.text != "T" for each in walk(high)):
            self.raised.add(atom.stem)
        if not (after and after.is_fence("()")):
            self.factors.add(atom.stem)


def _last_factors(atoms: Atoms) -> Iterator[Atom]:
    for term in split(atoms, "+", "-", ","):
        last = term[-1] if term else None
        if last and last.kind == "letter" and not last.text[0].isupper() and (len(term) == 1 or len(last.text) == 1):
            yield last


def is_binder(atom: Atom) -> bool:
    return atom.is_sign("∑", "∏") or (atom.kind == "word" and atom.text in _BINDERS and bool(atom.script("_")))


def mentions(atoms: Sequence[Atom], letter: str) -> bool:
    """Does the letter occur, other than under a sum or the like that binds it afresh?"""
    is_hidden = False
    for atom in atoms:
        is_hidden &= not (atom.is_sign("+", "-") or atom.kind == "relation")
        if is_hidden:
            continue
        parts = sides(atom.script("_"))[0]
        if is_binder(atom) and any(each.stem == letter for each in parts[len(parts) == 3]):
            is_hidden = True
        elif (
            (atom.kind == "letter" and atom.stem == letter)
            or (atom.node and any(part.is_name(letter) for part in atom.node.walk()))
            or any(mentions(inner, letter) for inner in atom.inner)
        ):
            return True
    return False
