"""Printing in the claim language itself: parsing the text gives the same tree again."""

from symbolic.language.syntax import Node
from symbolic.language.tree import Expr
from symbolic.language.unparse import LEVEL, precedence, unparse


def to_text(expr: Expr) -> str:
    return surface_text(unparse(expr))


def surface_text(node: Node, level: int = 0) -> str:
    """The text of a surface tree, in parentheses if it binds less tightly than `level`."""
    node = node.bare
    own = precedence(node)
    text = _unbracketed(node, own)
    return f"({text})" if own < level else text


def _unbracketed(node: Node, own: int) -> str:
    children = node.children
    match node.kind:
        case "number" | "name":
            return node.label
        case "group" | "call":
            head = surface_text(children[0], own) if node.kind == "call" else ""
            items = [surface_text(item) for item in children[node.kind == "call" :]]
            return f"{head}{node.label[0]}{', '.join(items)}{node.label[1]}"
        case "neg":
            return "-" + surface_text(children[0], own + 1)
        case "not":
            return "not " + surface_text(children[0], own)
        case "quantified":
            return f"{node.label} {surface_text(children[0])}"
        case "pow":
            return f"{surface_text(children[0], own + 1)}^{surface_text(children[1], own + 1)}"
    space = "" if node.kind == "product" else " "
    parts = [surface_text(children[0], own + (node.kind not in ("sum", "product")))]
    for sign, operand in zip(
        node.label.split() or [node.kind.replace("meet", "&")] * (len(children) - 1), children[1:], strict=True
    ):
        is_signed = node.kind in ("sum", "product") and precedence(operand.bare) == LEVEL["neg"]
        parts += [sign, surface_text(operand, LEVEL["atom"] if is_signed else own + (node.kind != "implies"))]
    return space.join(parts)
