"""Typesetting formulas, with amsmath and amssymb alone.

TeX can break a line of mathematics at a sign, but not inside a fraction, a root, a matrix or `\\left…\\right`. So each
part carries an estimate of its width, and one that is wider than the line is set in a form that can break.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import inf

from symbolic.language.classes import CLASSES
from symbolic.language.operations import OPERATIONS
from symbolic.language.symbols import symbol
from symbolic.language.syntax import Node
from symbolic.language.tree import Expr
from symbolic.language.unparse import LEVEL, precedence, unparse

_SIGNS = {
    "==": "=",
    "=": "=",
    "!=": r"\ne",
    "<": "<",
    "<=": r"\le",
    "⪯": r"\preceq",
    "≺": r"\prec",
    "⪰": r"\succeq",
    "≻": r"\succ",
    ">": ">",
    ">=": r"\ge",
    "+": "+",
    "-": "-",
    "->": r"\to",
    "~": r"\sim",
    "meet": r"\cap",
    "≈": r"\approx",
    "implies": r"\;\Longrightarrow\;",
    "iff": r"\;\Longleftrightarrow\;",
    **{word: rf"\mathrel{{\;\text{{{word}}}\;}}" for word in ("and", "or")},
}
_NAMED = {name: row.latex for name, row in OPERATIONS.items() if row.latex} | {"ln": r"\log"}
_NAMED |= {"positive_definite": r"\mathbb{S}_{++}", "positive_semidefinite": r"\mathbb{S}_{+}"}
_FENCES = {
    "abs": (r"\lvert", r"\rvert"),
    "norm": (r"\lVert", r"\rVert"),
    "floor": (r"\lfloor", r"\rfloor"),
    "ceil": (r"\lceil", r"\rceil"),
    "dot": (r"\langle", r"\rangle"),
}
_IN_WORDS = {name for name in (*CLASSES, "convex_sets", "positive_definite", "positive_semidefinite") if "_" in name}
"""Domains whose underscore starts no subscript."""
_CLASSES = {name: row.latex for name, row in CLASSES.items() if row.latex}
_OPERATORS = {
    "sum": r"\sum",
    "product": r"\prod",
    "sup": r"\sup",
    "inf": r"\inf",
    "limit": r"\lim",
    "argmax": r"\operatorname*{arg\,max}",
    "argmin": r"\operatorname*{arg\,min}",
}
_PREDICATES = {
    "psd": r"\succeq 0",
    "pd": r"\succ 0",
    "is_integer": r"\in \mathbb{Z}",
    "finite": r"\ \text{exists}",
    "rises": r"= \infty",
    "falls": r"= -\infty",
}
_ATOM, _OPERATOR = LEVEL["atom"], LEVEL["sum"] + 0.5
_FRACTION = LEVEL["product"] + 0.5
_SCRIPT_SCALE, _UNBROKEN = 0.72, 13.0


@dataclass(frozen=True, slots=True)
class Box:
    """LaTeX with its width in em, its height (0 a line, 1 scripts, 2 a fraction, 3 more) and its precedence."""

    latex: str
    width: float
    height: int = 0
    level: float = _ATOM


def to_latex(expr: Expr, width: float = inf) -> str:
    """Mathematics for use between `$` signs; no unbreakable part is estimated to be wider than `width` em."""
    return Typesetter(width).box(unparse(expr, 20_000)).latex


def _joined(*parts: Box | str, level: float = _ATOM) -> Box:
    """A string is a sign between boxes."""
    boxes = [part if isinstance(part, Box) else Box(part, 2.6 if "\\;" in part else 1.25) for part in parts]
    height = max((box.height for box in boxes), default=0)
    return Box(" ".join(box.latex for box in boxes), sum(box.width for box in boxes), height, level)


@dataclass(frozen=True, slots=True)
class Typesetter:
    """`sequences` names the sequences of the claim at hand; `script` is set inside an exponent or an index."""

    width: float = inf
    sequences: frozenset[str] = frozenset()
    script: bool = False

    def box(self, node: Node, level: float = 0) -> Box:
        """The node, in parentheses if it binds less tightly than `level`."""
        return self._at_level(self._unbracketed(node.bare), level)

    def _at_level(self, box: Box, level: float) -> Box:
        return box if box.level >= level else self._fenced("(", box, ")")

    def _small(self, *nodes: Node) -> Box:
        inner = replace(self, script=True, width=inf)
        box = inner.listed([inner.box(node) for node in nodes])
        return Box(box.latex, _SCRIPT_SCALE * box.width, 1)

    def listed(self, boxes: Iterable[Box]) -> Box:
        items = list(boxes)
        comma = Box("," + r"\allowbreak" * self._may_break(items), 0.5)
        return _joined(*[part for box in items for part in (comma, box)][1:], level=0)

    def _may_break(self, parts: Iterable[Box]) -> bool:
        """Only a list or a product that may overrun a column is cluttered with places to break it."""
        return self.width < inf and sum(part.width for part in parts) > min(self.width, _UNBROKEN)

    def _fenced(self, left: str, inner: Box, right: str) -> Box:
        if inner.height >= 3 and inner.width + 1.6 < self.width:
            return Box(rf"\left{left} {inner.latex} \right{right}", inner.width + 1.6, 3)
        size = "" if self.script else ("", "big", "Big", "bigg")[inner.height]
        opening, closing = (rf"\{size}l{left}", rf"\{size}r{right}") if size else (left, right)
        return Box(f"{opening} {inner.latex} {closing}", inner.width + 0.8 + 0.2 * inner.height, inner.height)

    def _unbracketed(self, node: Node) -> Box:
        children, own = node.children, precedence(node)
        match node.kind:
            case "number":
                return self._number(node.label, own)
            case "name" if node.label in _IN_WORDS:
                return Box(rf"\text{{{node.label.replace('_', '-')}}}", 0.5 * len(node.label))
            case "name":
                name = symbol(node.label, self.sequences)
                return Box(name.latex(), name.width, 0, LEVEL["pow"] if name.superscript else _ATOM)
            case "group":
                return self._group(node)
            case "call":
                return self._call(node) if node.label == "()" and node.head != "integers" else self._indexed(node)
            case "product":
                return self._product(node)
            case "pow":
                return self._power(self.box(children[0], _ATOM), children[1])
            case "neg":
                return _joined(Box("-", 0.8), self.box(children[0], _OPERATOR), level=LEVEL["sum"])
            case "in":
                return self._member(*children)
            case "quantified":
                word = r"\exists" if node.label == "exists" else rf"\text{{{node.label} }}"
                return _joined(Box(word, 0.5 * len(node.label)), self.box(children[0]), level=0)
            case "not":
                return _joined(Box(r"\lnot", 0.7), self.box(children[0], _ATOM), level=own)
            case "and" if _is_chain(children):
                sides = (children[0].children[0], *(link.children[1] for link in children))
                return self._unbracketed(Node("chain", " ".join(link.label for link in children), sides))
        tighter = own + 0.25 if node.kind != "or" else LEVEL["and"] + 0.25
        parts: list[Box | str] = [self.box(children[0], own if node.kind == "sum" else tighter)]
        for sign, operand in zip(node.label.split() or [node.kind] * (len(children) - 1), children[1:], strict=True):
            if node.kind == "sum" and (size := _without_sign(operand)) and operand.bare is operand:
                sign, operand = "-" if sign == "+" else "+", size
            box = self.box(operand)
            is_plain_sum = (
                sign == "+" and box.level == own and not box.latex.startswith("-") and operand.bare is operand
            )
            parts += [_SIGNS[sign], box if is_plain_sum else self._at_level(box, tighter)]
        return _joined(*parts, level=own)

    def _number(self, text: str, level: float) -> Box:
        digits, _, exponent = text.lower().partition("e")
        level = LEVEL["sum"] if level < _ATOM else _ATOM
        width = 0.5 * len(digits) + 0.3 * (level < _ATOM)
        if width > self.width:
            digits = r"\allowbreak ".join(digits[i : i + 10] for i in range(0, len(digits), 10))
        if not exponent:
            return Box(digits, width, 0, level)
        factor = {"1": "", "-1": "-"}.get(digits, rf"{digits} \cdot ")
        return Box(f"{factor}10^{{{int(exponent)}}}", width + 2.5, 1, min(level, LEVEL["product" if factor else "pow"]))

    def _group(self, node: Node) -> Box:
        if node.label != "[]":
            return self._bracketed(node.label, node.children)
        is_matrix = all(item.kind == "group" and item.label == "[]" for item in node.children)
        rows = [[self.box(entry) for entry in (row.children if is_matrix else (row,))] for row in node.children]
        columns = max(map(len, rows), default=0)
        width = 1 + sum(1 + max(row[j].width for row in rows if j < len(row)) for j in range(columns))
        if width > self.width or columns > 10 or len(rows) > 12 or self.script:
            listed = [self._fenced("[", self.listed(row), "]") if is_matrix else row[0] for row in rows]
            return self._fenced("[", self.listed(listed), "]")
        is_tall = any(entry.height for row in rows for entry in row)
        body = (r" \\[3pt] " if is_tall else r" \\ ").join(
            " & ".join(f"{{{entry.latex}}}" for entry in row) for row in rows
        )
        return Box(rf"\begin{{bmatrix}} {body} \end{{bmatrix}}", width, 3 if len(rows) > 1 else 1)

    def _bracketed(self, brackets: str, items: Sequence[Node]) -> Box:
        left, right = (r"\{", r"\}") if brackets == "{}" else (brackets[0], brackets[1])
        return self._fenced(left, self.listed(map(self.box, items)), right)

    def _domain(self, node: Node) -> Box:
        return self._bracketed(node.label, node.children) if node.kind == "group" else self.box(node)

    def declaration(self, items: Sequence[Node]) -> Box:
        """`x, y in DOMAIN`."""
        return self.listed(map(self.box, items))

    def _member(self, element: Node, domain: Node) -> Box:
        return _joined(self.box(element, LEVEL["sum"]), r"\in", self._domain(domain), level=LEVEL["in"])

    def _product(self, node: Node) -> Box:
        if size := _without_sign(node):
            return self._unbracketed(Node("neg", "", (size,)))
        first, *others = node.children
        if first.kind == "product" and first.label == "/" and node.label[0] == "/":
            return self._product(Node("product", f"/ {node.label}", (*first.children, *others)))
        factors = [self.box(first)]
        for sign, run in groupby(zip(node.label.split(), others, strict=True), key=lambda pair: pair[0]):
            boxes = [self.box(operand) for _, operand in run]
            if sign == "*":
                factors += boxes
            else:
                factors = [self._quotient(self._multiplied(factors), self._multiplied(boxes))]
        return self._multiplied(factors)

    def _multiplied(self, factors: Sequence[Box]) -> Box:
        if len(factors) == 1:
            return factors[0]
        parts: list[Box] = []
        is_open = factors[-1].level == _OPERATOR
        for i, factor in enumerate(factors):
            box = self._at_level(factor, _OPERATOR if is_open and i == len(factors) - 1 else LEVEL["product"])
            if parts:
                is_numeral = box.latex[0].isdigit() or (box.level == _FRACTION and parts[-1].latex[-1].isdigit())
                if is_numeral:
                    parts.append(Box(r"\cdot", 0.7))
                else:
                    may_break = self._may_break(factors) and box.width + parts[-1].width > 3
                    is_spaced = not self.script and not parts[-1].latex.isdigit()
                    parts.append(Box(r"\," * is_spaced + r"\*" * may_break, 0.17))
            parts.append(box)
        return _joined(*parts, level=_OPERATOR if is_open else LEVEL["product"])

    def _quotient(self, top: Box, bottom: Box) -> Box:
        width = max(top.width, bottom.width) + 0.3
        if self.script or width > self.width or max(top.height, bottom.height) >= 3:
            slash = Box("/" if self.script else r"\mathbin{\big/}", 0.5 if self.script else 1.1)
            parts = self._at_level(top, LEVEL["product"]), slash, self._at_level(bottom, LEVEL["pow"])
            return _joined(*parts, level=LEVEL["sum"] + 0.75)
        if top.latex.isdigit() and bottom.latex.isdigit() and width < 1.5:
            return Box(rf"\tfrac{{{top.latex}}}{{{bottom.latex}}}", width, 1, _FRACTION)
        height = 2 if max(top.height, bottom.height) < 2 else 3
        return Box(rf"\frac{{{top.latex}}}{{{bottom.latex}}}", width, height, _FRACTION)

    def _power(self, base: Box, exponent: Node) -> Box:
        small = self._small(exponent)
        if small.width > self.width - 3:
            return _joined(base, r"\mathbin{\hat{\ }}", self.box(exponent, _ATOM), level=LEVEL["sum"])
        return Box(f"{base.latex}^{{{small.latex}}}", base.width + small.width, max(base.height, 1), LEVEL["pow"])

    def _indexed(self, node: Node) -> Box:
        head, *items = node.children
        if node.head in ("integers", "reals"):
            interval = self._bracketed(node.label, items)
            return interval if node.head == "reals" else _joined(self.box(head), Box(r"\cap", 1.1), interval)
        index = self._small(*items)
        if index.width > self.width - 3:
            return _joined(self.box(head, _ATOM), self._bracketed("[]", items))
        if node.head:
            name = symbol(node.head)
            return Box(
                name.latex(index.latex), name.width + index.width, 0, LEVEL["pow"] if name.superscript else _ATOM
            )
        base = self.box(head)
        base = base if base.level == _ATOM and base.latex.endswith((")", "]")) else self._fenced("(", base, ")")
        return Box(f"{base.latex}_{{{index.latex}}}", base.width + index.width, base.height)

    def _call(self, node: Node) -> Box:
        head, *items = node.children
        name = node.head
        special = self._function(name, items) if items else None
        if special := special or (self._binder(name, items[0], items[1:]) if len(items) > 1 else None):
            return special
        function = Box(_NAMED[name], 0.55 * min(len(name), 6)) if name in _NAMED else self.box(head, LEVEL["pow"])
        arguments = self._bracketed("()", items)
        return Box(function.latex + arguments.latex, function.width + arguments.width, arguments.height)

    def _function(self, name: str, items: Sequence[Node]) -> Box | None:
        if name in _FENCES and len(items) == 1 + (name == "dot"):
            return self._fenced(_FENCES[name][0], self.listed(map(self.box, items)), _FENCES[name][1])
        if name in _CLASSES:
            index = self._small(*[Node("number", "0")] * (len(items) == 1), *items)
            if index.width < self.width - 3:
                return Box(f"{_CLASSES[name]}_{{{index.latex}}}", 0.8 + index.width)
        match name, items:
            case _, [operand] if name in _PREDICATES:
                return _joined(self.box(operand, LEVEL["sum"]), Box(_PREDICATES[name], 2.5), level=LEVEL["chain"])
            case "sqrt", [operand]:
                inner = self.box(operand)
                if inner.width + 1 > self.width:
                    return self._power(self._fenced("(", inner, ")"), _HALF)
                return Box(rf"\sqrt{{{inner.latex}}}", inner.width + 1, max(inner.height, 1), LEVEL["pow"])
            case "conj", [operand] if operand.kind == "name":
                inner = self.box(operand)
                return Box(rf"\overline{{{inner.latex}}}", inner.width)
            case "transpose" | "inv" | "factorial", [operand]:
                base = self.box(operand, _ATOM)
                mark = {"transpose": r"^{\top}", "inv": "^{-1}", "factorial": "!"}[name]
                return Box(base.latex + mark, base.width + 0.8, max(base.height, 1), LEVEL["pow"])
            case "eye" | "zeros", _ if (size := self._small(*items)).width < 8:
                return Box(f"{'I' if name == 'eye' else '0'}_{{{size.latex}}}", 0.6 + size.width)
            case "grad", [f, x]:
                return _joined(Box(r"\nabla", 0.9), self.box(f), self._bracketed("()", [x]))
            case "binomial", [n, k] if sum(1 for item in items for _ in item.walk()) < 16:
                top, bottom = self.box(n), self.box(k)
                return Box(rf"\binom{{{top.latex}}}{{{bottom.latex}}}", max(top.width, bottom.width) + 1.6, 2)
        return None

    def _binder(self, name: str, body: Node, items: Sequence[Node]) -> Box | None:
        if name in ("forall", "exists") and items[-1].kind == "in":
            quantifier = _joined(Box(rf"\{name}", 0.7), self.declaration(items), Box(r"\mathrel{:}", 0.9))
            return _joined(quantifier, self.box(body), level=0)
        if name == "near" and items[0].kind == "->":
            words = Box(r"\mathrel{\;\text{as}\;}", 2)
            return _joined(self.box(body, LEVEL["chain"]), words, self.declaration(items), level=0)
        if name == "diff" and len(items) == 1:
            x = self.box(items[0].children[0] if items[0].kind == "=" else items[0])
            sign = Box(rf"\frac{{\partial}}{{\partial {x.latex}}}", x.width + 1, 2)
            derivative = _joined(sign, self.box(body, LEVEL["pow"]), level=_OPERATOR)
            if items[0].kind != "=":
                return derivative
            if (point := self._small(items[0])).width < self.width / 2:
                return _joined(derivative, Box(rf"\Big\rvert_{{{point.latex}}}", point.width + 0.4), level=_OPERATOR)
        if not all(item.kind in ("in", "->") for item in items):
            return None
        small = replace(self, script=True, width=inf)
        if name in ("matrix", "vector") and (ranges := small.declaration(items)).width < self.width:
            entries = self._bracketed("[]", [body])
            return Box(f"{entries.latex}_{{{ranges.latex}}}", entries.width + _SCRIPT_SCALE * ranges.width, 2)
        if name == "integral" and len(items) == 1 and items[0].kind == "in":
            t, where = items[0].children
            low, high = map(small.box, where.children) if len(where.children) == 2 else _WHOLE_LINE
            sign = Box(rf"\int_{{{low.latex}}}^{{{high.latex}}}", 1.2 + _SCRIPT_SCALE * max(low.width, high.width), 2)
            return _joined(sign, self.box(body, _OPERATOR), Box(r"\,\mathrm{d}", 0.8), self.box(t), level=_OPERATOR)
        if name not in _OPERATORS:
            return None
        below, above = small.declaration(items), Box("", 0)
        where = items[0].children[1]
        if name in ("sum", "product") and len(items) == 1 and where.head == "integers" and _is_closed(where):
            below, above = (
                _joined(small.box(items[0].children[0]), "=", small.box(where.children[1])),
                small.box(where.children[2]),
            )
        width = max(_SCRIPT_SCALE * max(below.width, above.width), 3.6 if "arg" in name else 1.6)
        if width > self.width / 2:
            return None
        sign = Box(f"{_OPERATORS[name]}_{{{below.latex}}}" + f"^{{{above.latex}}}" * bool(above.latex), width + 0.2, 2)
        return _joined(sign, self.box(body, _OPERATOR), level=_OPERATOR)


_WHOLE_LINE = Box(r"-\infty", 1.8), Box(r"\infty", 1)
_HALF = Node("product", "/", (Node("number", "1"), Node("number", "2")))


def _without_sign(node: Node) -> Node | None:
    """The opposite of a term that starts with a minus sign."""
    if node.kind == "product" and (first := _without_sign(node.children[0].bare)):
        return replace(node, children=(first, *node.children[1:]))
    if node.kind == "number" and node.label[0] == "-":
        return replace(node, label=node.label[1:])
    return node.children[0] if node.kind == "neg" else None


def _is_closed(integers: Node) -> bool:
    """Does the range hold both its ends, but for an infinite upper one?"""
    if len(integers.children) != 3:
        return False
    return integers.label == "[]" or (integers.label == "[)" and integers.children[2].is_name("oo", "inf"))


def _is_chain(links: Sequence[Node]) -> bool:
    """Do these relations run on, as in a ≤ b and b < c?"""
    if not all(link.kind == "chain" and len(link.children) == 2 and link.label in ("<", "<=", "==") for link in links):
        return False
    sides = [[[(part.kind, part.label) for part in side.walk()] for side in link.children] for link in links]
    return all(first[1] == second[0] for first, second in pairwise(sides))
