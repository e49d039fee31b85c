"""Building surface trees, and looking into them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from symbolic.language.grammar import read_one
from symbolic.language.syntax import Node, Source, Span
from symbolic.latex.tokens import covering

_parsed = lru_cache(maxsize=512)(lambda text: read_one(Source(text)))


def plain(text: str, span: Span, *operands: Node) -> Node:
    """A formula of the plain language that stands at `span`, with the operands in place of `_1`, `_2`, …"""
    return instance(_parsed(text), span, operands)


def instance(template: Node, span: Span, operands: Sequence[Node] = ()) -> Node:
    if template.kind == "name" and template.label in ("_1", "_2", "_3", "_4"):
        return operands[int(template.label[1]) - 1]
    return Node(
        template.kind, template.label, tuple(instance(each, span, operands) for each in template.children), span
    )


def substituted(node: Node, values: Mapping[str, Node]) -> Node:
    if node.kind == "name":
        return values.get(node.label, node)
    return replace(node, children=tuple(substituted(child, values) for child in node.children))


def named(label: str, span: Span) -> Node:
    return Node("name", label, (), span)


def called(head: Node, items: Sequence[Node], span: Span, brackets: str = "()") -> Node:
    return Node("call", brackets, (head, *items), span)


def joined(kind: str, operands: Sequence[Node], signs: Sequence[str] = ()) -> Node:
    """A sum, product, chain or connective; of one operand, that operand."""
    if len(operands) == 1:
        return operands[0]
    return Node(kind, " ".join(signs), tuple(operands), covering(operands[0].span, operands[-1].span))


def times(factors: Sequence[Node]) -> Node:
    """As it would be typed: c times a/b is `c*a/b`."""
    operands: list[Node] = []
    signs: list[str] = []
    for factor in factors:
        is_product = factor.kind == "product"
        operands += factor.children if is_product else (factor,)
        signs += ["*", *(factor.label.split() if is_product else ())]
    return joined("product", operands, signs[1:])


def over(top: Node, bottom: Node, span: Span) -> Node:
    operands, signs = (top.children, top.label.split()) if top.kind == "product" else ((top,), [])
    return Node("product", " ".join([*signs, "/"]), (*operands, bottom), span)


def negated(node: Node, span: Span) -> Node:
    """As it would be typed: the sign goes on the first factor."""
    if node.kind == "product":
        return replace(node, children=(negated(node.children[0], span), *node.children[1:]))
    return Node("neg", "", (node,), covering(span, node.span))


def names_in(node: Node) -> set[str]:
    return {part.label for part in node.walk() if part.kind == "name"}


def free_names(node: Node) -> set[str]:
    """The names that no binder in it declares. A derivative `X'` counts as `X`."""
    found, pending = set[str](), [(node, frozenset[str]())]
    while pending:
        node, bound = pending.pop()
        if node.kind == "name" and node.label not in bound:
            found.add(node.label.rstrip("'"))
        items = node.children[2:] if node.kind == "call" and node.label == "()" else ()
        ranges = [item for item in items if item.kind in ("in", "->") and item.children[0].kind == "name"]
        own = bound.union(item.children[0].label for item in ranges)
        pending += [(child.children[1], bound) if child in ranges else (child, own) for child in node.children]
    return found


def conjuncts(node: Node) -> list[Node]:
    """The links of a statement: each comparison of a chain, and each part of an `and`."""
    node = node.bare
    if node.kind == "and":
        return [link for child in node.children for link in conjuncts(child)]
    if node.kind != "chain" or len(node.children) == 2:
        return [node]
    pairs = zip(node.label.split(), node.children, node.children[1:], strict=False)
    return [Node("chain", sign, (left, right), right.span) for sign, left, right in pairs]
