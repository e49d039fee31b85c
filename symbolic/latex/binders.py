"""Sums, products, extremes and limits: their variable, its range, and how far their body reaches.

A body with no brackets is the rest of its term. Where the variable comes again after a plus, a sum is refused, since
that may be a slip; an extreme or a limit runs on, if the letter can mean nothing else there. A product, an extreme or a
limit ends before another binder of the same letter.
"""

from __future__ import annotations

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from symbolic.language.syntax import LanguageError, Node
from symbolic.language.text import surface_text
from symbolic.latex import domains
from symbolic.latex.atoms import Atom, Atoms, Cursor, extent, sides, two_readings, walk
from symbolic.latex.nodes import free_names, named, plain, times
from symbolic.latex.usage import is_binder, mentions
from symbolic.latex.vocabulary import INTEGER, NUMBER, UNKNOWN

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

_NAMES = {"∑": "sum", "∏": "product", "lim": "limit", "argmin": "minimisers", "argmax": "minimisers"}


def read(reader: Reader, cursor: Cursor) -> Node | None:
    if not is_binder(cursor.rest[0]):
        return None
    start, atom = cursor.at, cursor.pop()
    word = _NAMES.get(atom.text, atom.text)
    if word.startswith("lim"):
        return _limit(reader, cursor, atom, word)
    pairs = _ranges(reader, atom, cursor.rest, is_counted=atom.kind == "sign")
    letters = [letter for letter, _ in pairs]
    atoms = _reach(reader, cursor, start, letters)
    with ExitStack() as stack:
        kinds = [reader.vocabulary.of_domain(domain) for _, domain in pairs]
        names = [stack.enter_context(reader.binding(*pair)) for pair in zip(letters, kinds, strict=True)]
        body, outside = _body(reader, atom, atoms, names)
    span = extent(cursor.atoms[start : cursor.at])
    if word == "minimisers" and len(pairs) > 1:
        raise two_readings([atom], "minimises over several variables")
    for name, (_, domain) in reversed(list(zip(names, pairs, strict=True))):
        form = f"{word}({'-' * (atom.text == 'argmax')}_1, _2 in _3)"
        body = reader.call(form, span, body.bare, named(name, atom.span), domain)
    return times([body, *outside])


def _ranges(reader: Reader, atom: Atom, body: Atoms, is_counted: bool) -> list[tuple[str, Node]]:
    low, high = atom.script("_"), atom.script("^")
    parts, marks = sides(low)
    if high and [mark.text for mark in marks] == ["=="] and (letters := domains.letters(parts[0])):
        ends = reader.expression(parts[1], atom), reader.expression(high)
        return [(letter.stem, domains.interval(ends[0], False, ends[1], False, True, atom.span)) for letter in letters]
    found = domains.range_of(reader, low) if low and not high else None
    if found is None:
        raise two_readings([atom], "has a range that is not read")
    pairs = []
    for letter in found.letters:
        declared = reader.vocabulary.domains.get(letter.stem)
        is_index = letter.stem in reader.usage.indices or reader.of(letter.stem) == INTEGER
        domain = found.domain(reader, letter, is_integer=is_counted or is_index or None)
        if not found.is_bounded and (size := _size_of_families(reader, letter.stem, body)):
            domain = plain("integers[1, _1]", atom.span, size)
        elif domain is None and not is_counted and not found.is_bounded:
            is_whole = declared is not None and (declared.head or declared.label) in ("vectors", "reals")
            is_whole &= declared is not None and declared.label not in ("[]", "[)", "(]")
            if declared is None and letter.stem in reader.usage.vectors and not reader.vocabulary.count("set"):
                domain = named("vectors", atom.span)
            elif is_whole:
                domain = declared
        if domain is None:
            advice = "state this formula in the plain language, with the range"
            raise LanguageError(f"the range of `{letter.stem}` is not printed in full", atom.span, advice)
        pairs.append((letter.stem, domain))
    return pairs


def _size_of_families(reader: Reader, letter: str, body: Atoms) -> Node | None:
    """In a sum over a bare i, its range is that of the families that it indexes, if it indexes nothing else."""
    indexed = [x for x in walk(body) if x.kind == "letter" and any(mentions(script, letter) for script in x.inner)]
    sizes = {}
    for atom in indexed:
        domain = reader.vocabulary.domains.get(atom.stem)
        if domain is None or domain.head != "family" or [x.stem for x in atom.script("_")] != [letter]:
            return None
        sizes[surface_text(domain.children[1])] = domain.children[1]
    return next(iter(sizes.values())) if len(sizes) == 1 else None


def _reach(reader: Reader, cursor: Cursor, start: int, letters: list[str]) -> Atoms:
    """Takes the atoms of the body."""
    atom, rest = cursor.atoms[start], cursor.rest
    ends = [
        at for at, each in enumerate(rest) if at and each.is_sign("+", "-") and not rest[at - 1].is_sign("·", "×", "/")
    ]
    ends.append(len(rest))
    last = max(
        (n for n in range(1, len(ends)) if any(mentions(rest[ends[n - 1] : ends[n]], x) for x in letters)), default=0
    )
    if last:
        has_other_meaning = any((kind := reader.of(x)) and not kind.depth for x in letters)
        is_scaled = start > 0 and not cursor.atoms[start - 1].is_sign("+")
        if atom.kind == "sign" or has_other_meaning or (is_scaled and last < len(ends) - 1):
            doubt = f"leaves open where it ends: `{letters[0]}` comes again after a plus or minus"
            raise two_readings(cursor.atoms[start : cursor.at + ends[last]], doubt)
    elif atom.is_sign("∑") and len(ends) > 1 and _is_gap(reader, rest[: ends[0]], rest[ends[0] : ends[1]]):
        is_mean = start > 0 and cursor.atoms[start - 1].kind == "frac" and len(cursor.atoms[start - 1].parts[0]) == 1
        if not is_mean:
            raise two_readings(cursor.atoms[start : cursor.at + ends[1]], "subtracts once, or in each term")
    end = ends[-1] if atom.text.startswith("arg") else ends[last]
    if not (last or atom.is_sign("∑") or atom.text.startswith("arg")):
        end = _before_rebinding(rest[:end], letters)
    if start and cursor.atoms[start - 1].is_sign("/"):
        cuts = (at for at in range(end) if rest[at].is_sign("·", "×", "/"))
        if any(not any(mentions(rest[at:end], x) for x in letters) for at in cuts):
            raise two_readings(cursor.atoms[start : cursor.at + end], "leaves open what is under the slash")
    cursor.at += end
    return rest[:end]


def _before_rebinding(body: Atoms, letters: list[str]) -> int:
    """In Π aᵢ / Π bᵢ the second product is no part of each factor of the first."""

    def has_letter(atoms: Atoms) -> bool:
        return any(mentions(atoms, letter) for letter in letters)

    for at, atom in enumerate(body):
        if is_binder(atom) and has_letter(body[:at]) and has_letter(body[at + 1 :]) and not has_letter(body[at:]):
            return at - body[at - 1].is_sign("·", "×", "/")
    return len(body)


def _is_gap(reader: Reader, body: Atoms, following: Atoms) -> bool:
    """In Σ f(xₖ) − f*, many authors mean the sum of the gaps."""
    first = [
        next((x for x in walk(atoms) if x.kind == "letter" and x.text != "E"), None) for atoms in (body, following)
    ]
    if not (following[0].is_sign("-") and first[0] and first[1]) or any(map(is_binder, following)):
        return False
    kind = reader.of(first[0].stem) or UNKNOWN
    return first[0].text == first[1].text and kind.base == "function"


def _body(reader: Reader, atom: Atom, atoms: Atoms, names: list[str]) -> tuple[Node, list[Node]]:
    """The body, and the factors after it that stay outside. Only for a sum is it the same wherever they are."""
    inner = Cursor(atoms)
    has_sign = any(each.is_sign("+", "-") for each in atoms)
    if has_sign and atom.is_sign("∏") and not any(mentions(atoms[-1:], name.removesuffix("_")) for name in names):
        raise two_readings([atom, *atoms], "leaves open which factors the product covers")
    if not atoms or atom.is_sign("∑") or has_sign:
        return reader.expression(atoms, atom), []
    factors = reader.factors(inner)
    if inner.next:
        return reader.expression(atoms, atom), []
    count = max((n + 1 for n, (node, _) in enumerate(factors) if free_names(node).intersection(names)), default=1)
    nodes, trailing = [node for node, _ in factors], [each[0] for _, each in factors[count:]]
    if atom.is_sign("∏"):
        last, parts = factors[count - 1]
        is_bracket = count == 1 and len(parts) == 1 and parts[0].is_fence("()", "[]")
        is_divided = any(each.is_sign("/") for each in parts) and free_names(last.children[-1]).isdisjoint(names)
        if is_divided or (trailing and not is_bracket):
            raise two_readings([atom, *atoms], "leaves open which factors the product covers")
        return reader.product(nodes[:count]), nodes[count:]
    if any(is_binder(each) for _, parts in factors[count:] for each in parts):
        raise two_readings([atom, *atoms], "leaves open which factors it covers")
    return reader.product(nodes), []


def _limit(reader: Reader, cursor: Cursor, atom: Atom, word: str) -> Node:
    start, (parts, marks) = cursor.at - 1, sides(atom.script("_"))
    arrow = marks[0].text if len(marks) == 1 else ""
    if (
        arrow not in ("->", "from above", "from below")
        or len(parts[0]) != 1
        or not parts[0][0].is_lone_letter
        or not parts[1]
    ):
        raise two_readings([atom], "is a limit whose variable is not read")
    letter, target = parts[0][0].stem, parts[1]
    side = target[-1].script("^") or target[-1].script("_") or target[-1:]
    if len(side) == 1 and side[0].is_sign("+", "-"):
        arrow = "from above" if side[0].text == "+" else "from below"
        target = target[:-1] if side[0] is target[-1] else (*target[:-1], replace(target[-1], scripts=()))
    point = reader.expression(target, atom).bare
    is_integer = letter in reader.usage.indices or reader.of(letter) == INTEGER
    if not is_integer and not reader.of(letter) and letter in tuple("ijklmnNKT"):
        raise LanguageError(f"`{letter}` may run through the integers or the reals", atom.span, "declare it in `for`")
    atoms = _reach(reader, cursor, start, [letter])
    with reader.binding(letter, INTEGER if is_integer else NUMBER) as name:
        body, _ = _body(reader, atom, atoms, [name])
    within = "integers" if is_integer else {"from above": "(_3, oo)", "from below": "(-oo, _3)"}.get(arrow, "")
    form = f"{word}(_1, _2 -> _3{f', _2 in {within}' if within else ''})"
    return reader.call(form, extent(cursor.atoms[start : cursor.at]), body.bare, named(name, atom.span), point)
