"""A letter with its scripts, and the bracket that may follow it: which declared name it is, and how it is used.

First the scripts that are part of a name are found, by trying the declared names. What the name is then says whether
the other scripts are indices, arguments, entries or powers, and whether a bracket after it is a call or a factor.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from typing import TYPE_CHECKING

from symbolic.language.syntax import LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex import calculus, scripts
from symbolic.latex.atoms import Atom, Atoms, Cursor, extent, has_sum, printed, two_readings, walk
from symbolic.latex.nodes import called, named
from symbolic.latex.scripts import Script, is_bracketed, is_transpose
from symbolic.latex.signs import GREEK
from symbolic.latex.vocabulary import INTEGER, UNKNOWN, Kind
from symbolic.latex.words import words

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

_MARKS = {"*": "star", "+": "plus", "-": "minus", "'": "prime", "∞": "inf", "†": "dagger", ",": ""}
_SHORT = {"epsilon": "eps", "lambda": "lam", "ell": "l"}
_WEIGHTS = words("alpha beta gamma delta epsilon eta theta lambda mu nu rho tau a b s t A")
_LONGEST_NAME = 12
SEQUENCE, BARE = "_seq", "_"
"""Where a letter is both one thing and, with an index, a sequence, one of the two names has such an ending."""


class Undeclared(LanguageError):
    """`atom` is where the name stands, and `following` the round bracket after it, if there is one."""

    def __init__(
        self, name: str, atom: Atom, following: Atom | None = None, words: tuple[str, str] | None = None
    ) -> None:
        advice = f"declare it in `for` or `let`, or add notation = {{ '{printed([atom])}' = \"…\" }}"
        message, advice = words or (f"`{name}` is not declared", advice)
        super().__init__(message, atom.span, advice)
        self.name, self.atom, self.following = name, atom, following
        self.is_indexed = bool(atom.script("_")) and not name.startswith(atom.stem + str(spelling(atom.script("_"))))


def spelling(atoms: Atoms) -> str | None:
    """A script as a part of a name, if it can be one."""
    if len(atoms) == 1 and atoms[0].is_fence("()") and not atoms[0].scripts:
        atoms = atoms[0].parts[0]
    parts = []
    for atom in atoms:
        is_mark = atom.kind == "sign" and atom.text in _MARKS and (len(atoms) == 1 or atom.text in "*,")
        inner = [spelling(script) for _, script in atom.scripts]
        if not (is_mark or (atom.kind in ("letter", "word", "number") and atom.text.isalnum())) or None in inner:
            return None
        parts += [_MARKS[atom.text] if is_mark else atom.stem, *filter(None, inner)]
    return "".join(parts) or None


def _is_label(script: Script) -> bool:
    """A mark or a word, which can only be a part of the name."""
    atoms = script[1]
    is_word = all(atom.kind == "word" or (atom.font == "rm" and atom.kind == "letter") for atom in atoms)
    is_mark = len(atoms) == 1 and atoms[0].is_sign("*", "+", "-", "'")
    return (is_word or is_mark) and not is_transpose(atoms) and spelling(atoms) is not None


def _is_index(side: str, atoms: Atoms) -> bool:
    return side == "_" or is_bracketed(atoms)


def _stems(atom: Atom) -> list[str]:
    accents = "".join(atom.accents)
    if atom.font == "given":
        return [atom.stem]
    in_font = {"": [], "text": [], "var": ["var" + atom.text]}.get(atom.font, [atom.text + atom.font])
    return [letter + accents for letter in (*in_font, atom.text, _SHORT.get(atom.text, atom.text))]


def _candidates(reader: Reader, atom: Atom) -> Iterator[tuple[str, list[Script]]]:
    """Each name that the atom may spell, the longest first, with the scripts that are then left."""
    every = scripts.peeled(atom.scripts)

    def may_name(side: str, atoms: Atoms) -> bool:
        letters = [each for each in walk(atoms) if each.kind == "letter"]
        is_value = all(reader.of(each.stem) for each in letters) and not _is_label((side, atoms))
        return spelling(atoms) is not None and (side == "_" or not (is_value or is_transpose(atoms)))

    usable = [script for script in every if may_name(*script)][:3]
    for count in range(len(usable), -1, -1):
        for chosen in combinations(usable, count):
            left = [script for script in every if script not in chosen]
            if any(_is_label(script) and not script[1][0].is_sign("'") for script in left):
                continue
            for order in permutations(sorted(chosen, key=lambda script: script[0] != "_")):
                for stem in _stems(atom):
                    for joint in ("", "_"):
                        yield stem + "".join(joint + str(spelling(atoms)) for _, atoms in order), left


def declared_name(reader: Reader, atom: Atom) -> tuple[str, list[Script]] | None:
    for name, left in _candidates(reader, atom):
        kind = reader.of(name)
        is_power = any(each and each.is_number for each in (kind, reader.of(name + BARE)))
        if (
            kind
            and is_power
            and reader.of(name + BARE)
            and any(side == "^" and is_bracketed(atoms) for side, atoms in left)
        ):
            return name, left
        has_index = any(side == "_" or not (is_power or is_transpose(atoms)) for side, atoms in left)
        if has_index and reader.of(name + SEQUENCE) and not (kind and (kind.depth or kind.parameters)):
            return name + SEQUENCE, left
        if not has_index and (not kind or kind.depth or kind.parameters) and reader.of(name + BARE):
            return name + BARE, left
        if kind:
            return name, left
    return None


def new_name(atom: Atom) -> str | None:
    """The name that the atom spells with all its scripts."""
    parts = [spelling(atoms) for _, atoms in sorted(scripts.peeled(atom.scripts), key=lambda each: each[0] != "_")]
    is_name = atom.kind in ("letter", "word") and None not in parts and atom.text.isalnum() and atom.text.isascii()
    return atom.stem + "".join(filter(None, parts)) if is_name else None


def read(reader: Reader, cursor: Cursor) -> Node:
    atom = _with_further_letters(reader, cursor)
    if own := reader.renamed.get(atom.stem):
        is_number = reader.bound[own].is_number
        if all(
            side == "^" and not _is_label((side, atoms)) and (is_number or is_transpose(atoms))
            for side, atoms in atom.scripts
        ):
            return value(reader, named(own, atom.span), atom, atom.scripts, cursor)
    if found := calculus.primed(reader, atom, cursor):
        return found
    name, left = declared_name(reader, atom) or _free_name(reader, atom, cursor)
    _check_font(reader, atom, name, any(side == "_" for side, _ in left))
    node, kind = named(name, atom.span), reader.of(name)
    if kind is None and (name == "xstar" or (name in ("pi", "e") and not any(_is_index(*each) for each in left))):
        return value(reader, node, atom, left, cursor)
    if kind is None or kind.depth:
        node, left = _term(reader, node, kind, atom, left, cursor)
    return value(reader, node, atom, left, cursor)


def _with_further_letters(reader: Reader, cursor: Cursor) -> Atom:
    """Letters side by side are factors, unless together they are a declared name, such as `gap` or `\\delta u`."""
    run: list[Atom] = []
    for atom in cursor.rest[:_LONGEST_NAME]:
        if atom.kind != "letter" or atom.font == "given" or (run and (run[-1].scripts or run[-1].accents)):
            break
        run.append(atom)
    for length in range(len(run), 1, -1):
        letters = run[:length]
        whole = replace(letters[-1], text="".join(each.text for each in letters), span=extent(letters), font="")
        if whole.text not in GREEK and (found := declared_name(reader, whole)):
            if all(declared_name(reader, each) for each in letters):
                raise two_readings(letters, "is one name or a product", found[0], "*".join(x.stem for x in letters))
            cursor.at += length
            return whole
    return cursor.pop()


def _free_name(reader: Reader, atom: Atom, cursor: Cursor) -> tuple[str, list[Script]]:
    """A name that is not declared: a free sequence, a constant, or the minimiser."""
    every = scripts.peeled(atom.scripts)
    labels, left = [each for each in every if _is_label(each)], [each for each in every if not _is_label(each)]
    name = new_name(replace(atom, scripts=tuple(labels))) or atom.stem
    if name == "xstar" and reader.vocabulary.count("set"):
        advice = "declare it, as in `xstar in minimisers(f, C)` or `xstar in minimisers(f)`"
        raise Undeclared(name, atom, None, ("the starred point may minimise over a set, or everywhere", advice))
    if (name == "xstar" and reader.vocabulary.count("function") == 1) or (
        name in ("pi", "e") and not any(_is_index(*each) for each in left) and name not in reader.usage.vectors
    ):
        return name, left
    following = cursor.next if cursor.sees_fence("()") else None
    low = next((atoms for side, atoms in left if side == "_"), ())
    if unknown := [each for each in walk(low) if each.kind in ("letter", "word") and not declared_name(reader, each)]:
        if len(low) == 1 and unknown[0].text not in tuple("ijklmnstKNT"):
            whole = new_name(replace(atom, scripts=(*labels, ("_", low))))
            raise Undeclared(whole or name, atom, following)
        reader.expression(low)
    elif len(low) == 1 and reader.is_closed and (reader.of(low[0].stem) or INTEGER) != INTEGER:
        raise Undeclared(new_name(replace(atom, scripts=(*labels, ("_", low)))) or name, atom, following)
    is_raised = any(not is_transpose(atoms) for _, atoms in left) and atom.stem in reader.usage.vectors
    is_raised |= any(is_bracketed(atoms) for _, atoms in left)
    if reader.is_closed or not (low or is_raised) or (atom.kind == "word" and not low):
        raise Undeclared(name, atom, following)
    if following and atom.stem not in reader.usage.factors and not _is_weight(reader, atom, following):
        doubt = "is not declared, so it is a factor or a function"
        advice = f"declare `{name} in sequences(reals)`, or a family of functions"
        raise LanguageError(f"`{printed([atom])}` {doubt}", extent([atom, following]), advice)
    return name, left


def _is_weight(reader: Reader, atom: Atom, fence: Atom) -> bool:
    """In `\\eta_k(a - b)` a letter that papers give to step sizes stands before a sum, which is no time or matrix."""
    inner = fence.parts[0]
    kinds = [reader.of(each.stem) for each in inner if each.kind == "letter"]
    is_time, is_matrix = (
        all(_is_integral(reader, x) for x in inner),
        any(x and x.is_("matrix") and not x.is_column for x in kinds),
    )
    return atom.text in _WEIGHTS and has_sum(inner) and not (is_time or is_matrix or any(x.is_sign(",") for x in inner))


def _check_font(reader: Reader, atom: Atom, name: str, is_indexed: bool) -> None:
    """Fonts are dropped, but not so as to merge two letters that one formula sets apart."""
    font = "" if atom.font in ("rm", "text") else atom.font
    if font == "given":
        return
    for key, shown in (((name, is_indexed), font), ((name + " ", False), "" if font == "bf" else font)):
        fonts = reader.usage.fonts[key]
        fonts.setdefault(shown, atom)
        if len(fonts) > 1:
            other = printed([next(iter(fonts.values()))])
            raise two_readings([atom], f"and `{other}` are in two fonts, but both would be `{name}`")


def _term(
    reader: Reader, node: Node, kind: Kind | None, atom: Atom, left: list[Script], cursor: Cursor
) -> tuple[Node, list[Script]]:
    """A sequence with its indices: the subscript, or else the superscript, or else a bracket."""
    name, depth = node.label, kind.depth if kind else 1
    index = next((each for each in left if each[0] == "_"), None)
    if index is None:
        is_time = reader.of("T") == INTEGER and atom.stem not in reader.usage.subscripted
        index = next((each for each in left if not is_transpose(each[1]) or (is_time and each[1][0].text == "T")), None)
    if index is None and cursor.sees_fence("()") and kind and kind.base not in ("function", "operator"):
        fence = cursor.pop()
        index, left = ("_", fence.parts[0]), [*left, *fence.scripts]
    if index is None:
        advice = f"if the letter is also one thing, declare that as `{name}{BARE}`"
        raise LanguageError(f"`{printed([atom])}` has no index, though `{name}` is a sequence", atom.span, advice)
    side, atoms = index
    if side == "^":
        is_numeral = atoms[-1].kind == "number" and len(atoms) <= 2 and atoms[0].text not in ("0", "1")
        is_vector = atom.stem in reader.usage.vectors or (kind or UNKNOWN).base == "vector"
        if atom.stem in reader.usage.subscripted or (
            is_numeral and not is_vector and atom.stem not in reader.usage.raised
        ):
            raise two_readings([atom], f"has an index or a power, and `{name}` is a sequence")
    items = scripts.indices(reader, atoms, atom, min(depth, 2))
    left = [each for each in left if each != index]
    is_raised_too = side == "_" and atom.stem in reader.usage.raised and any(not is_transpose(x) for _, x in left)
    if len(items) < depth or (len(items) > depth and kind is None) or is_raised_too:
        raise two_readings([atom], "has indices whose order is not declared", f"{name}[k][i]", f"{name}[i][k]")
    for item in items[:depth]:
        node = called(node, [item], atom.span, "[]")
    if reader.kind(node) == UNKNOWN and atom.text[0].isupper() and atom.font == "bf":
        raise LanguageError(f"`{name}` may hold numbers or matrices", atom.span, f"declare `{name} in sequences(…)`")
    if extra := items[depth:]:
        if not reader.kind(node).is_column:
            raise two_readings([atom], f"has more indices than `{name}` takes")
        node = scripts.entry(reader, node, extra, atom)
    return node, left


def value(reader: Reader, node: Node, atom: Atom, left: Sequence[Script], cursor: Cursor) -> Node:
    """What a name or a term makes with the scripts that are left on it, and with a bracket after it."""
    kind = reader.kind(node)
    if kind.parameters or kind.is_("function", "operator"):
        return _call(reader, node, kind, atom, left, cursor)
    if (fence := cursor.next) and fence.is_fence("()") and (inner := fence.parts[0]):
        is_bare = len(inner) == 1 and inner[0].kind in ("letter", "number") and not fence.scripts
        is_bare &= not (kind.is_("matrix") and inner[0].scripts) and not any(side == "^" for side, _ in left)
        is_function = atom.font == "cal" or (reader.of(atom.stem) or UNKNOWN).is_("function")
        is_constant = node.is_name("e", "pi") and not reader.of(node.label)
        is_time = (is_constant or kind.is_("vector", "matrix")) and all(_is_integral(reader, each) for each in inner)
        if is_bare or is_time or (is_function and kind.is_number):
            text = surface_text(node)
            doubt = f"looks like a call, but `{text}` is not declared as a function"
            raise two_readings([atom, fence], doubt, f"{text}*(…)", text)
    return scripts.applied(reader, node, atom, left)


def _is_integral(reader: Reader, atom: Atom) -> bool:
    return atom.kind in ("number", "sign") or (atom.kind == "letter" and reader.of(atom.stem) == INTEGER)


def _call(reader: Reader, head: Node, kind: Kind, atom: Atom, left: Sequence[Script], cursor: Cursor) -> Node:
    count, has_bracket = kind.parameters or 1, cursor.sees_fence("()")
    index = next((each for each in left if each[0] == "_"), None)
    if index is None and kind.parameters and not has_bracket and not calculus.now(reader, head.label, atom):
        index = next((each for each in left if not is_transpose(each[1])), None)
    if index and not kind.parameters:
        raise Undeclared(new_name(replace(atom, scripts=(index,))) or head.label, atom, cursor.next)
    first = reader.arguments(replace(atom, parts=(index[1],))) if index else []
    left = [each for each in left if each != index]
    if len(first) >= count:
        return value(reader, called(head, first, atom.span), atom, left, cursor)
    if not has_bracket and not first and (time := calculus.now(reader, head.label, atom)):
        return scripts.applied(reader, called(head, [time], atom.span), atom, left)
    if not all(is_transpose(atoms) for _, atoms in left):
        doubt = "has a script on a function's name: a power, an inverse, a derivative or another function"
        raise two_readings([atom, *cursor.rest[:has_bracket]], doubt)
    if has_bracket:
        return scripts.applied(reader, reader.applied(head, cursor.pop(), first), atom, left)
    if kind.is_("operator") and cursor.next and cursor.next.kind in ("letter", "noted") and not left:
        operand = reader.factor(cursor)
        if reader.kind(operand).is_column or reader.kind(operand) == UNKNOWN:
            return called(head, [operand], atom.span)
    if kind.parameters or not (cursor.at_term_end or cursor.sees("/")):
        raise LanguageError(f"`{printed([atom])}` is a function, and lacks its argument", atom.span, "see `notation`")
    return head
