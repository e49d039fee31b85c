"""`notation`: pieces of LaTeX that the user has said stand for a formula of the plain language.

A key is matched against whole atoms, so `v(t)` is not found in `a_v(t)` or in `\\hat v(t)`. Scripts that the key does
not name stay on what it stands for. A key that is spelt with a macro matches only what that macro made.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from symbolic.language.grammar import read_one
from symbolic.language.syntax import LanguageError, Node, Source, Span
from symbolic.latex.atoms import Atom, Atoms, extent, has_relation, has_sum, walk
from symbolic.latex.conventions import ORDERING, rewritten, transposing
from symbolic.latex.expansion import Expander
from symbolic.latex.macros import Macro
from symbolic.latex.paper import Formula
from symbolic.latex.tokens import tokenise
from symbolic.latex.typesetting import typeset

Holes = Mapping[str, Atoms]
_MOST_HOLES = 3
_CONVENTIONS = (("'", "transpose"), ("<", "≺"))
"""A prime is a transpose; and between matrices, `<` and the like are the Loewner order."""


@dataclass(frozen=True, slots=True)
class Entry:
    """`#1`, `#2` and `#3` in the key match any formula, and are the names `_1`, `_2` and `_3` in the value."""

    key: Source
    value: Node

    @staticmethod
    def read(key: str, value: Source) -> "Entry":
        if (key.strip(), value.text.strip()) in _CONVENTIONS:
            return Entry(Source(key.strip(), value.place), Node("convention"))
        holes = set(re.findall(r"#(\d)", key))
        if not set(re.findall(r"#(\d)", value.text)) <= holes <= set(map(str, range(1, _MOST_HOLES + 1))):
            advice = f"a key may hold `#1` to `#{_MOST_HOLES}`, and its value those that it holds"
            raise LanguageError("the placeholders do not fit", Span(value, 0, len(value.text)), advice)
        return Entry(
            Source(key.strip().strip("$"), value.place), read_one(replace(value, text=value.text.replace("#", "_")))
        )


class Notation:
    """Of two entries that match at one place the longer wins, and of two as long the later."""

    def __init__(self, entries: Sequence[Entry], macros: Mapping[str, Macro]) -> None:
        self.conventions = {entry.key.text for entry in entries if entry.value.kind == "convention"}
        keys = [(_key(x, macros), x.value) for x in reversed(entries) if x.value.kind != "convention"]
        self.keys = sorted(keys, key=lambda pair: -sum(1 + len(atom.accents) for atom in walk(pair[0])))

    def applied(self, atoms: Atoms) -> Atoms:
        atoms = self._replaced(atoms)
        if "<" in self.conventions:
            atoms = tuple(replace(atom, font=ORDERING) if atom.kind == "relation" else atom for atom in atoms)
        return rewritten(atoms, transposing) if "'" in self.conventions else atoms

    def _replaced(self, atoms: Atoms) -> Atoms:
        if not self.keys:
            return atoms
        result: list[Atom] = []
        while atoms:
            atom, length = next(self._matches(atoms, is_whole=not result), (atoms[0], 1))
            scripts = tuple((side, self._replaced(script)) for side, script in atom.scripts)
            result.append(replace(atom, parts=tuple(map(self._replaced, atom.parts)), scripts=scripts))
            atoms = atoms[length:]
        return tuple(result)

    def _matches(self, atoms: Atoms, is_whole: bool) -> Iterator[tuple[Atom, int]]:
        for key, value in self.keys:
            if len(key) > len(atoms) or (has_sum(key) and not (is_whole and len(key) == len(atoms))):
                continue
            last = atoms[len(key) - 1]
            named, others = _named_scripts(key[-1], last)
            is_name = value.kind == "name"
            accents = last.accents[len(key[-1].accents) :] if is_name and len(key) == 1 else ()
            core = replace(last, scripts=named, accents=last.accents[: len(last.accents) - len(accents)])
            for holes in _match(key, (*atoms[: len(key) - 1], core), {}):
                found = Atom("noted", "", extent(atoms[: len(key)]), row=last.row, scripts=others, node=value)
                if is_name and not holes:
                    yield replace(found, kind="letter", text=value.label, font="given", accents=accents), len(key)
                yield replace(found, parts=tuple(holes.get(str(n + 1), ()) for n in range(_MOST_HOLES))), len(key)


def _key(entry: Entry, macros: Mapping[str, Macro]) -> Atoms:
    whole = Span(entry.key, 0, 0)
    try:
        atoms = typeset(Formula(tuple(Expander(tokenise(entry.key), macros)), macros, whole))[0]
    except LanguageError as error:
        raise LanguageError(f"in the key `{entry.key.text}`: {error.message}", whole, error.suggestion) from None
    atoms = tuple(atom for atom in atoms if atom.kind != "layout")
    if (called := macros.get(entry.key.text)) and called.endings and called.default is None:
        advice = f"write them, as in '{entry.key.text}{{#1}}'"
        raise LanguageError(f"the key `{entry.key.text}` lacks its arguments", whole, advice)
    if not atoms or has_relation(atoms) or any(atom.kind == "hole" for atom in atoms):
        advice = "a key is a symbol or an expression; a placeholder stands in its brackets or scripts"
        raise LanguageError(f"`{entry.key.text}` cannot be a key of `notation`", whole, advice)
    return atoms


def _named_scripts(key: Atom, atom: Atom) -> tuple[tuple[tuple[str, Atoms], ...], tuple[tuple[str, Atoms], ...]]:
    """The scripts of the atom on the sides on which the key has one, and the others."""
    wanted, named, others = [side for side, _ in key.scripts], [], []
    for script in atom.scripts:
        if script[0] in wanted:
            wanted.remove(script[0])
            named.append(script)
        else:
            others.append(script)
    return tuple(named), tuple(others)


def _match(key: Atoms, atoms: Atoms, holes: Holes) -> Iterator[Holes]:
    if not key or not atoms:
        yield from [holes] * (not key and not atoms)
    elif key[0].kind == "hole":
        for length in range(1, len(atoms) + 1) if len(key) > 1 else (len(atoms),):
            earlier = holes.get(key[0].text)
            if not key[0].scripts and (earlier is None or any(True for _ in _match(earlier, atoms[:length], {}))):
                yield from _match(key[1:], atoms[length:], {**holes, key[0].text: atoms[:length]})
    elif _outline(key[0]) == _outline(atoms[0]) and key[0].via <= atoms[0].via:
        for found in _match_all(_ordered(key[0]), _ordered(atoms[0]), holes):
            yield from _match(key[1:], atoms[1:], found)


def _match_all(keys: Sequence[Atoms], inner: Sequence[Atoms], holes: Holes) -> Iterator[Holes]:
    if not keys:
        yield holes
        return
    for found in _match(keys[0], inner[0], holes):
        yield from _match_all(keys[1:], inner[1:], found)


def _outline(atom: Atom) -> tuple[object, ...]:
    font = atom.font if atom.kind != "word" else ""
    return atom.kind, atom.text, font, atom.accents, len(atom.parts), sorted(side for side, _ in atom.scripts)


def _ordered(atom: Atom) -> list[Atoms]:
    return [*atom.parts, *(script for _, script in sorted(atom.scripts, key=lambda pair: pair[0]))]
