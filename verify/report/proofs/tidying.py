"""A formula without what a substitution or a tactic leaves behind: factors 1 and -1, terms 0, double signs."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import groupby

from symbolic.language.syntax import Node

_VALUES: dict[tuple[str, int | None], int] = {("log", 1): 0, ("exp", 0): 1, ("sqrt", 0): 0, ("sqrt", 1): 1}


def tidied(node: Node, has_inverses: bool = False) -> Node:
    """With `has_inverses`, a base may be a matrix, whose powers are no divisors."""
    negated = any(child.kind == "neg" for child in node.children)
    node = replace(node, children=tuple(tidied(child, has_inverses) for child in node.children))
    match node.kind:
        case "pow" if _integer(node.children[1]) == 1 or _integer(node.children[0]) == 1:
            return node.children[0]
        case "pow" if _integer(node.children[1]) == 0 and not has_inverses:
            return _number(1)
        case "pow" if _integer(node.children[1]) == 2 and node.children[0].head == "sqrt":
            return node.children[0].children[1]
        case "pow" if _integer(node.children[0]) == 0 and (_integer(node.children[1]) or 0) > 0:
            return node.children[0]
        case "call" if node.label == "()" and (key := (node.head, _integer(node.children[-1]))) in _VALUES:
            return _number(_VALUES[key])
        case "product" | "neg":
            return _product(node, has_inverses)
        case "sum":
            return _sum(node)
        case "chain" if len(node.children) == 2 and negated:
            (a, left), (b, right) = map(_signed, node.children)
            if (a < 0 or _integer(left) == 0) and (b < 0 or _integer(right) == 0) and min(a, b) < 0:
                return replace(node, children=(right, left))
    return node


def _integer(node: Node) -> int | None:
    return int(node.label) if node.kind == "number" and re.fullmatch(r"-?\d{1,9}", node.label) else None


def _number(value: int) -> Node:
    return Node("number", str(value))


def _signed(node: Node) -> tuple[int, Node]:
    """The sign that a tidied term starts with, and the rest."""
    if node.kind == "neg":
        return -1, node.children[0]
    if node.kind == "number" and node.label[0] == "-":
        return -1, replace(node, label=node.label[1:])
    if node.kind == "product" and (first := _signed(node.children[0]))[0] < 0:
        return -1, replace(node, children=(first[1], *node.children[1:]))
    return 1, node


def _negated(node: Node) -> Node:
    if node.kind == "product":
        return replace(node, children=(_negated(node.children[0]), *node.children[1:]))
    return replace(node, label=f"-{node.label}") if node.kind == "number" else Node("neg", "", (node,))


def _sum(node: Node) -> Node:
    terms = []
    for sign, child in zip(("+", *node.label.split()), node.children, strict=True):
        own, rest = _signed(child)
        terms.append((own if sign == "+" else -own, rest))
    constants = [sign * value for sign, term in terms if (value := _integer(term)) is not None]
    if len(constants) > 1 or constants == [0]:
        total, terms = sum(constants), [term for term in terms if _integer(term[1]) is None]
        terms += [(-1 if total < 0 else 1, _number(abs(total)))] * (total != 0 or not terms)
    first = _negated(terms[0][1]) if terms[0][0] < 0 else terms[0][1]
    signs = " ".join("+" if sign > 0 else "-" for sign, _ in terms[1:])
    return Node("sum", signs, (first, *(term for _, term in terms[1:]))) if signs else first


def _product(node: Node, has_inverses: bool) -> Node:
    """One sign, one number, and at most one division. The factors above the line keep their order."""
    factors: dict[int, list[Node]] = {1: [], -1: []}
    weight = Fraction(1)

    def gather(part: Node, side: int) -> None:
        nonlocal weight
        if part.kind == "neg":
            weight = -weight
            gather(part.children[0], side)
        elif part.kind == "product":
            for sign, child in zip(("*", *part.label.split()), part.children, strict=True):
                gather(child, side if sign == "*" else -side)
        elif (value := _integer(part)) is not None and (value or side > 0):
            weight *= Fraction(value) ** side
        elif part.kind == "pow" and not has_inverses and (power := _integer(part.children[1]) or 0) < 0:
            factors[-side].append(tidied(Node("pow", "", (part.children[0], _number(-power)))))
        else:
            own, rest = _signed(part)
            weight *= own
            factors[side].append(rest)

    gather(node, 1)
    if not weight:
        return _number(0)
    top, bottom = abs(weight.numerator), weight.denominator
    if bottom > 1 and factors[1] and not factors[-1]:
        whole = Node("product", "/" + " *" * len(factors[1]), (_number(top), _number(bottom), *factors[1]))
    elif bottom > 1 or factors[-1]:
        above = _multiplied(top, factors[1])
        signs, parts = (f"{above.label} /", above.children) if above.kind == "product" else ("/", (above,))
        whole = Node("product", signs, (*parts, _multiplied(bottom, factors[-1])))
    else:
        whole = _multiplied(top, factors[1])
    return _negated(whole) if weight < 0 else whole


def _multiplied(number: int, factors: list[Node]) -> Node:
    parts = [_number(number)] * (number != 1 or not factors)
    for _, run in groupby(factors, key=lambda factor: factor.label if factor.kind == "name" else factor):
        first, *repeats = run
        parts.append(Node("pow", "", (first, _number(1 + len(repeats)))) if repeats else first)
    return Node("product", " ".join("*" * (len(parts) - 1)), tuple(parts)) if len(parts) > 1 else parts[0]
