"""Changing one line of a claim. The result is read again from its text, so what is shown is what is decided."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from verify.claims.load import load_text
from verify.claims.model import Claim, Wording
from verify.claims.writing import file_text

Key = Literal["show", "for", "assume"]
_ARITHMETIC = ("chain", "sum", "product", "neg", "group", "in", "and", "or", "implies")


@dataclass(frozen=True, slots=True)
class Edit:
    """`new` takes the place of the line `old`; with None, it is one more. A line of `for` has several items."""

    key: Key
    new: tuple[Node, ...]
    old: tuple[Node, ...] | None = None

    @property
    def text(self) -> str:
        return _text(self.new)

    def swapped(self, part: Node, other: Node) -> "Edit":
        return replace(self, new=tuple(_swapped(node, part, other) for node in self.new))


def lines(wording: Wording) -> list[Edit]:
    """Each line that a repair may change, as an edit that changes nothing yet."""
    found = [Edit("show", (wording.show,), (wording.show,))]
    found += [Edit("assume", (line,), (line,)) for line in wording.assumptions]
    return found + [Edit("for", items, items) for items in wording.declarations]


def assuming(relation: str, left: Node, right: Node) -> Edit:
    return Edit("assume", (Node("chain", relation, (left, right)),))


def edited(claim: Claim, edit: Edit, *further: str, eventually: bool = True) -> Claim:
    """`further` are more lines of `for`, which come first. Raises `ClaimFileError`."""
    assert claim.wording
    wording, large = claim.wording, claim.proposition.eventually
    texts: dict[str, list[str]] = {"show": [], "for": [*further], "assume": []}
    for line in lines(wording):
        texts[line.key].append((edit if line.old == edit.old else line).text)
    texts[edit.key] += [edit.text] * (edit.old is None)
    table: dict[str, object] = {"id": "repair", **texts, "show": texts["show"][0]}
    table |= {"let": list(map(surface_text, wording.definitions)), "run": list(map(surface_text, wording.run))}
    table |= {"eventually": large.name} if large and eventually else {}
    (read,) = load_text(file_text({"let": list(map(surface_text, wording.shared_definitions))}, [table])).claims
    return replace(read, proof=tuple(step for step in claim.proof if step.kind not in ("use", "threshold", "witness")))


def constants(node: Node) -> Iterator[Node]:
    """The numerals that are terms or factors, from the right; not those of exponents, indices and calls."""
    if node.kind == "number" or _is_fraction(node):
        yield node
    elif node.kind in _ARITHMETIC:
        for child in reversed(node.children):
            yield from constants(child)


def with_fractions(node: Node) -> Node:
    """The same formula, in which the 3/2 of `3/2*x` is one node."""
    children = tuple(map(with_fractions, node.children))
    first = Node("product", node.label[:1], children[:2])
    if node.kind == "product" and len(children) > 2 and _is_fraction(first):
        return Node("product", node.label[2:], (first, *children[2:]))
    return replace(node, children=children)


def _is_fraction(node: Node) -> bool:
    return node.kind == "product" and node.label == "/" and all(part.kind == "number" for part in node.children)


def _swapped(node: Node, part: Node, other: Node) -> Node:
    if node is part:
        return other
    children = tuple(_swapped(child, part, other) for child in node.children)
    if node.kind == "product" and node.label == "/" and children[0].kind == "number" and _is_fraction(other):
        # 1/(c*x) with 16/3 for c is written 3/(16*x).
        top, below = children[0], node.children[1].bare
        if top.label.isdecimal() and below.kind == "product" and below.children[0] is part:
            times = Node("number", str(int(top.label) * int(other.children[1].label)))
            children = times, _swapped(below, part, other.children[0])
    return replace(node, children=children)


def _text(items: Sequence[Node]) -> str:
    return ", ".join(map(surface_text, items))
