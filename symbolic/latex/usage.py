"""How one formula uses its letters. For a name that is not declared, this is all there is to go by."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from symbolic.latex.atoms import Atom, Atoms, lists, sides, split, walk

_BINDERS = ("min", "max", "inf", "sup", "lim", "limsup", "liminf", "argmin", "argmax")


class Usage:
    """Each set holds stems, such as `x` or `xbar`.

    subscripted     it has a subscript somewhere that is not a star
    raised          somewhere it has a superscript with a letter in it, and no subscript
    bracketed       somewhere its superscript is in round brackets
    factors         somewhere no round bracket follows it, so it is no function
    vectors         it is a term of the argument of a function, of a norm or of an inner product
    iterates        it is such a term with a subscript
    scalars         it is raised to a power or divided by, so it is no vector, wherever it stands
    indices         it stands in a subscript, and not as the argument of a definition or the time of a solution
    """

    def __init__(
        self, atoms: Atoms, takes_vectors: Callable[[Atom], bool], has_arguments: Callable[[Atom], bool]
    ) -> None:
        self.subscripted, self.raised, self.factors, self.vectors, self.indices = (set[str]() for _ in range(5))
        self.bracketed, self.iterates, self.scalars = set[str](), set[str](), set[str]()
        self.fonts: defaultdict[tuple[str, bool], dict[str, Atom]] = defaultdict(dict)
        for row in lists(atoms):
            for atom, before, after in zip(row, (None, *row), (*row[1:], None), strict=False):
                if atom.kind == "letter":
                    self._letter(atom, after, has_arguments(atom))
                if atom.is_fence("‖‖", "⟨⟩") or (atom.is_fence("()") and before and takes_vectors(before)):
                    self.vectors |= {each.stem for each in _last_factors(atom.parts[0])}
                    self.iterates |= {each.stem for each in _last_factors(atom.parts[0]) if each.script("_")}
                if atom.kind == "frac":
                    self.scalars |= {
                        each.stem for each in atom.parts[1] if each.kind == "letter" and not each.script("^")
                    }
        self.vectors -= self.scalars

    def _letter(self, atom: Atom, after: Atom | None, has_arguments: bool) -> None:
        low, high = atom.script("_"), atom.script("^")
        if low and not low[0].is_sign("*"):
            self.subscripted.add(atom.stem)
            self.indices |= {each.stem for each in walk(low) if each.kind == "letter" and not has_arguments}
        elif any(each.kind == "letter" and each.text != "T" for each in walk(high)):
            self.raised.add(atom.stem)
            self.bracketed |= {atom.stem} if high[0].is_fence("()") else set()
        if low and high and high[-1].kind == "number":
            self.scalars.add(atom.stem)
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
