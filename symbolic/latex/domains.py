"""Sets after `\\in`, and the ranges that are printed for a variable: `k \\ge 1`, `x, y \\in C`, `i = 1, \\dots, n`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from symbolic.language.syntax import Node, Span
from symbolic.language.text import surface_text
from symbolic.latex.atoms import Atom, Atoms, extent, sides, split, two_readings
from symbolic.latex.nodes import named, names_in, plain
from symbolic.latex.symbols import Undeclared, declared_name, spelling
from symbolic.latex.vocabulary import INTEGER, NUMBER

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

_SIGNED = {"+": "[0, oo)", ">=0": "[0, oo)", "0+": "[0, oo)", "++": "(0, oo)", ">0": "(0, oo)", "+*": "(0, oo)"}
_CONES = {"": "symmetric", "+": "positive_semidefinite", "++": "positive_definite"}
_COUNTERS = tuple("ijklmnNKTdt")
Bound = tuple[Atoms, bool]
"""An end of a range, and whether it is left out."""


def interval(low: Node, is_open_below: bool, high: Node, is_open_above: bool, is_integer: bool, span: Span) -> Node:
    opening = "(" if is_open_below or "oo" in names_in(low) else "["
    closing = ")" if is_open_above or "oo" in names_in(high) else "]"
    return plain(f"{'integers' * is_integer}{opening}_1, _2{closing}", span, low.bare, high.bare)


def is_naturals(atoms: Atoms) -> bool:
    """ℕ with no script, which starts at 0 in one paper and at 1 in the next."""
    return len(atoms) == 1 and atoms[0].is_lone_letter and (atoms[0].text, atoms[0].font) == ("N", "bb")


def domain(reader: Reader, atoms: Atoms, owner: Atom) -> Node:
    """A domain, or else an expression, which may be a set."""
    atom = atoms[0] if len(atoms) == 1 else None
    is_standard = atom and (atom.font == "bb" or (atom.font == "bf" and not declared_name(reader, atom)))
    if atom and is_standard and atom.kind == "letter" and atom.text in tuple("RZNCS"):
        return _numbers(reader, atom)
    is_space = atom and atom.is_lone_letter and (atom.text, atom.font) in (("E", "bb"), ("H", "cal"), ("H", "bb"))
    if atom and is_space and not declared_name(reader, atom):
        return named("vectors", atom.span)
    if atom and atom.kind == "letter" and atom.font == "given" and not reader.of(atom.text) and not atom.scripts:
        return named(atom.text, atom.span)
    if atom and atom.kind == "fence" and not atom.scripts:
        items = split(atom.parts[0], ",")
        if atom.is_fence("{}"):
            listed = _listed(reader, items, atom)
            return listed or Node("group", "{}", tuple(reader.expression(item, atom) for item in items), atom.span)
        if atom.is_fence("[]", "[)", "(]", "()") and len(items) == 2:
            low, high = (reader.expression(item, atom) for item in items)
            return interval(low, atom.text[0] == "(", high, atom.text[1] == ")", False, atom.span)
        if (
            atom.is_fence("[]")
            and len(items) == 1
            and reader.kind(last := reader.expression(items[0], atom)) == INTEGER
        ):
            return plain("integers[1, _1]", atom.span, last)
    return reader.expression(atoms, owner).bare


def _numbers(reader: Reader, atom: Atom) -> Node:
    marks, sizes = "", list[Atoms]()
    for side, script in sorted(atom.scripts, reverse=True):
        if script[0].kind in ("sign", "relation") or (side == "_" and spelling(script) == "0"):
            marks += "".join(each.text for each in script)
        elif side == "^" and not sizes:
            sizes = split(script, "×")
        else:
            marks += "?"
    span, letter = atom.span, atom.text
    if not sizes:
        forms = {"R": {"": "reals", **_SIGNED}, "C": {"": "complex"}, "S": {}}
        forms["Z"] = {"": "integers", ">=0": "integers[0, oo)", ">0": "integers[1, oo)", "++": "integers[1, oo)"}
        forms["N"] = {
            **forms["Z"],
            **dict.fromkeys(("", "0"), "integers[0, oo)"),
            **dict.fromkeys("*+", "integers[1, oo)"),
        }
        if form := forms[letter].get(marks):
            return plain(form, span)
    elif (
        letter == "R"
        and not marks
        and len(sizes) == 1
        and len(sizes[0]) == 1
        and sizes[0][0].is_lone_letter
        and (not reader.of(sizes[0][0].stem) or reader.vocabulary.count("function", "operator", "set"))
    ):
        reader.vocabulary.spaces.add(sizes[0][0].stem)
        if len(reader.vocabulary.spaces) == 1:
            return named("vectors", span)
    elif (letter == "R" and not marks and len(sizes) <= 2) or (letter == "S" and marks in _CONES and len(sizes) == 1):
        form = _CONES[marks] + "(_1)" if letter == "S" else ("vectors(_1)", "matrices(_1, _2)")[len(sizes) - 1]
        return plain(form, span, *(reader.expression(size, atom) for size in sizes))
    raise two_readings([atom], "is not a set whose meaning is settled")


def _listed(reader: Reader, items: list[Atoms], owner: Atom) -> Node | None:
    """`1, \\dots, n`, or `0, 1, 2, \\dots`: the integers in steps of one."""
    if items and len(items[-1]) > 1 and any(each.is_sign("…") for each in items[-1]):  # a comma is left out
        before, *after = split(items[-1], "…")
        dots = tuple(each for each in items[-1] if each.is_sign("…"))[:1]
        items = [*items[:-1], *filter(None, (before, dots, *after))]
    at = next((n for n, item in enumerate(items) if len(item) == 1 and item[0].is_sign("…")), None)
    if at is None:
        return None
    first, last = ([reader.expression(item, owner).bare for item in part] for part in (items[:at], items[at + 1 :]))
    texts = [surface_text(node) for node in first]
    steps = [str(int(texts[0]) + n) if texts[0].isdigit() else f"{texts[0]} + {n}" for n in range(1, len(texts))]
    if not first or len(last) > 1 or texts[1:] != steps or (last and last[0].label == "0" != texts[0]):
        raise two_readings([owner], "is not a list of integers that rise in steps of one")
    if reader.kind(first[0]) != INTEGER or (last and last[0].kind == "number" and not texts[0].isdigit()):
        raise two_readings([owner], "is not a list of integers that rise in steps of one")
    return interval(first[0], False, last[0] if last else named("oo", owner.span), False, True, owner.span)


def letters(atoms: Atoms, scripted: bool = False) -> Atoms:
    """The letters of a list such as `x, y`; none if it is not one."""
    items = split(atoms, ",")
    is_list = all(
        len(item) == 1 and (item[0].is_lone_letter or (scripted and item[0].kind == "letter")) for item in items
    )
    return tuple(item[0] for item in items) if is_list else ()


@dataclass(frozen=True, slots=True)
class Range:
    """Some letters, and what is printed of where they lie: a set, a list, bounds, or nothing."""

    atoms: Atoms
    letters: Atoms
    within: Atoms = ()
    listed: Atoms = ()
    low: Bound | None = None
    high: Bound | None = None

    @property
    def is_bounded(self) -> bool:
        return bool(self.within or self.listed or self.low or self.high)

    def ends(self, reader: Reader) -> tuple[Node, bool, Node, bool]:
        span = extent(self.atoms)
        low = (reader.expression(self.low[0]), self.low[1]) if self.low else (plain("-oo", span), True)
        high = (reader.expression(self.high[0]), self.high[1]) if self.high else (plain("oo", span), True)
        return *low, *high

    def domain(self, reader: Reader, letter: Atom, is_integer: bool | None = None) -> Node | None:
        """None if too little is printed: nothing, no lower end for an integer, or not whether it is one."""
        whole = replace(letter, span=extent(self.atoms))
        if self.within:
            return domain(reader, self.within, whole)
        if self.listed:
            return _listed(reader, split(self.listed, ","), whole)
        if not self.is_bounded:
            return None
        if is_integer is None and reader.of(letter.stem) != NUMBER and letter.stem in _COUNTERS and not letter.scripts:
            is_positive = self.low is not None and self.low[1] and spelling(self.low[0]) == "0"
            if not (letter.stem in "mtTd" and is_positive):
                advice = f"say which, as in `{letter.stem} in integers[1, oo)`"
                raise Undeclared(
                    letter.stem, letter, None, (f"`{letter.stem}` may be an integer or a real number", advice)
                )
        return None if is_integer and not self.low else interval(*self.ends(reader), bool(is_integer), whole.span)


def range_of(reader: Reader, atoms: Atoms, scripted: bool = False) -> Range | None:
    """`scripted` admits names such as `L_1`."""
    parts, marks = sides(atoms)
    signs, found = [mark.text for mark in marks], [letters(part, scripted) for part in parts]
    if not all(parts):
        return None
    if found[0] and signs in ([], ["in"]):
        return Range(atoms, found[0], within=parts[1] if signs else ())
    if found[0] and signs == ["=="] and any(each.is_sign("…") for each in parts[1]):
        return Range(atoms, found[0], listed=parts[1])
    is_rising = all(sign in ("<", "<=") for sign in signs)
    if len(signs) not in (1, 2) or not (is_rising or all(sign in (">", ">=") for sign in signs)):
        return None
    is_second = len(signs) == 2 or not found[0]
    is_second |= bool(
        found[0] and found[1] and declared_name(reader, found[0][0]) and not declared_name(reader, found[1][0])
    )
    if not found[at := int(is_second)]:
        return None
    before = (parts[0], "=" not in signs[0]) if at else None
    after = (parts[at + 1], "=" not in signs[at]) if at < len(signs) else None
    return Range(atoms, found[at], low=before if is_rising else after, high=after if is_rising else before)
