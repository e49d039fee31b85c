"""Habits of a field that change what atoms are, before any is read: half steps, and a prime for the transpose."""

from collections.abc import Callable
from dataclasses import replace

from symbolic.latex.atoms import Atom, Atoms
from symbolic.latex.vocabulary import Vocabulary

HALF = "half"
"""x at k + 1/2 is the term k of the sequence `xhalf`."""
ORDERING = "ordering"
"""The font of a relation that is the Loewner order, if it stands between matrices."""


def rewritten(atoms: Atoms, change: Callable[[Atom], Atom]) -> Atoms:
    """With the change made to each atom, from the inside out."""

    def inside(atom: Atom) -> Atom:
        scripts = tuple((side, rewritten(script, change)) for side, script in atom.scripts)
        return replace(atom, parts=tuple(rewritten(part, change) for part in atom.parts), scripts=scripts)

    return tuple(change(inside(atom) if atom.inner else atom) for atom in atoms)


def transposing(atom: Atom) -> Atom:
    return replace(atom, text="⊤") if atom.is_sign("'") else atom


def half_step(vocabulary: Vocabulary, atom: Atom) -> Atom:
    """In a superscript it is a power, unless the letter is a sequence that has no subscript there."""
    if atom.kind != "letter" or not atom.scripts:
        return atom
    kind = vocabulary.of(atom.stem)
    for at, (side, script) in enumerate(atom.scripts):
        index = script[0].parts[0] if len(script) == 1 and script[0].is_fence("()") else script
        may_be_index = side == "_" or (not atom.script("_") and (kind.depth if kind else atom.text in "xyzuvw"))
        if may_be_index and not (kind and kind.parameters) and (whole := _without_half(index)):
            scripts = (*atom.scripts[:at], (side, whole), *atom.scripts[at + 1 :])
            return replace(atom, accents=(*atom.accents, HALF), scripts=scripts)
    return atom


def _without_half(index: Atoms) -> Atoms:
    """k for k + 1/2, and k − 1 for k − 1/2."""
    if len(index) < 3 or not index[0].is_lone_letter or not index[1].is_sign("+", "-"):
        return ()
    rest = index[2:]
    parts = [x for part in rest[0].parts for x in part] if rest[0].kind == "frac" and len(rest) == 1 else rest[::2]
    is_slash = len(rest) == 3 and rest[1].is_sign("/")
    if [(x.text, x.scripts) for x in parts] != [("1", ()), ("2", ())] or not (is_slash or len(rest) == 1):
        return ()
    return index[:1] if index[1].text == "+" else (*index[:2], parts[0])
