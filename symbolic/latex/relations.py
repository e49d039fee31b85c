"""A chain of relations. Each side after the first stands where its relation does, so a link's place is its own row."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING

from symbolic.language.syntax import LanguageError, Node
from symbolic.latex import arrays, domains
from symbolic.latex.atoms import Atom, Atoms, extent, printed, sides, split, two_readings, walk
from symbolic.latex.conventions import ORDERING
from symbolic.latex.nodes import joined, negated, plain
from symbolic.latex.tokens import covering

if TYPE_CHECKING:
    from symbolic.latex.expressions import Reader

_COMPARISONS = {**{sign: sign for sign in ("==", "!=", "<", "<=", ">", ">=")}, ":=": "==", "=:": "=="}
_ORDER = {"<": "≺", "<=": "⪯", ">": "≻", ">=": "⪰"}
_LOEWNER = {"⪯": "psd", "≺": "pd", "⪰": "psd", "≻": "pd"}


def chain(reader: Reader, atoms: Atoms) -> Node:
    if bad := next((atom for atom in walk(atoms) if atom.kind == "bad"), None):
        reader.expression([bad])
    parts, marks = sides(atoms)
    if [mark.text for mark in marks] == ["∋"]:
        parts, marks = parts[::-1], [replace(marks[0], text="in")]
    if not marks:
        span = extent(atoms) if atoms else reader.span
        raise LanguageError("this formula has no relation, so it states nothing", span, "it is read as printed")
    for mark in marks:
        if mark.scripts or mark.text not in (*_COMPARISONS, *_LOEWNER, "in", "not in"):
            raise LanguageError(
                f"the relation `{printed([mark])}` is not read", mark.span, "state it in the plain language"
            )
    if len(marks) == 1 and len(subjects := domains.letters(parts[0], scripted=True)) > 1:
        return joined("and", [chain(reader, (subject, marks[0], *parts[1])) for subject in subjects])
    if any(len(split(part, ",")) > 1 for part in parts):
        raise two_readings(atoms, "has a comma that parts statements, or items of a list")
    nodes = [reader.expression(parts[0], marks[0])]
    for mark, part in zip(marks, parts[1:], strict=True):
        node = domains.domain(reader, part, mark) if "in" in mark.text else reader.expression(part, mark)
        nodes.append(replace(node, span=covering(mark.span, node.span)))
    nodes = arrays.with_sizes(reader, nodes)
    if unsized := next((part for node in nodes for part in node.walk() if arrays.is_unsized(part)), None):
        advice = f"say it, with notation = {{ '{unsized.span.text}' = \"eye(n)\" }}"
        raise LanguageError("this may be an identity matrix, but nothing gives its size", unsized.span, advice)
    if any(kind.is_("matrix") and not kind.is_column for kind in map(reader.kind, nodes)):
        marks = [_between_matrices(mark) for mark in marks]
    if all(mark.text in _COMPARISONS for mark in marks) and not any(node.head == "minimisers" for node in nodes):
        return joined("chain", nodes, [_COMPARISONS[mark.text] for mark in marks])
    return joined("and", [_link(reader, *link) for link in zip(nodes, marks, nodes[1:], strict=False)])


def _between_matrices(mark: Atom) -> Atom:
    if mark.text in _ORDER and mark.font != ORDERING:
        advice = """if it is the Loewner order all through, add notation = { '<' = "≺" }"""
        raise LanguageError("between matrices this is the Loewner order, or holds entry by entry", mark.span, advice)
    return replace(mark, text=_ORDER.get(mark.text, mark.text))


def bridged(parts: Sequence[Atoms], marks: Sequence[Atom], left_out: Collection[int]) -> list[list[Atom]]:
    """The chains that are left without these sides: of a ≤ ? < b, that a < b."""
    kept = [at for at in range(len(parts)) if at not in left_out]
    chains: list[list[Atom]] = [[]]
    for start, end in pairwise(kept):
        signs = {_COMPARISONS.get(mark.text, "?") for mark in marks[start:end]} - {"=="}
        if end > start + 1 and not (signs <= {"<", "<="} or signs <= {">", ">="}):
            chains.append([])
        else:
            mark = replace(marks[end - 1], text=min(signs, default="==")) if end > start + 1 else marks[start]
            chains[-1] += [*(() if chains[-1] else parts[start]), mark, *parts[end]]
    return list(filter(None, chains))


def _link(reader: Reader, left: Node, mark: Atom, right: Node) -> Node:
    span = right.span
    if form := _LOEWNER.get(mark.text):
        smaller, larger = (left, right) if mark.text in "⪯≺" else (right, left)
        if "0" in (smaller.label, larger.label):
            return reader.call(f"{form}(_1)", span, larger if smaller.label == "0" else negated(smaller, span))
        return reader.call(f"{form}(_1 - _2)", span, larger, smaller)
    if "in" in mark.text or (right.head == "minimisers" and _COMPARISONS[mark.text] == "=="):
        return plain("not _1 in _2" if mark.text == "not in" else "_1 in _2", span, left, right)
    return Node("chain", _COMPARISONS[mark.text], (left, right), span)
