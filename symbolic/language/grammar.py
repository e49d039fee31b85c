"""From text to the surface tree.

Brackets of all kinds share one rule, because only the context tells the interval `[a, b]` from the column `[a, b]`.
Mathematical signs and Greek letters are read as their ASCII spellings, in place, so positions stay those of the text.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken

from symbolic.language import limits
from symbolic.language.syntax import LanguageError, Node, Source, Span

_LETTER = "A-Za-z_Α-Ωα-ωϑϕϖϱϵϰµℓℎ\U0001d434-\U0001d467\U0001d6fc-\U0001d714"  # the last: italics, as copied from a PDF
_GRAMMAR = rf"""
items: item (_COMMA item)*
?item: iff | iff (ARROW | EQUALS) iff -> binary
?iff: implies | implies IFF implies -> binary
?implies: or | or IMPLIES implies -> binary
?or: and (OR and)*
?and: not (AND not)*
?not: chain | NOT not -> prefix
?chain: sum (RELATION sum)* | sum IN sum -> binary
?sum: product (PLUS product)*
?product: signed (TIMES signed)*
?signed: power | (PLUS | ROOT) signed -> prefix
?power: atom | atom POWER signed -> binary | atom SUPERSCRIPT -> superscript
?atom: NUMBER -> number | NAME -> name | OPEN items? CLOSE -> group | atom OPEN items? CLOSE -> call

_COMMA: ","
ARROW.3: /->|→/
EQUALS: /:?=/
IFF.3: /iff\b|[⇔⟺]/
IMPLIES.3: /implies\b|[⇒⟹]/
OR.3: /or\b|∨/
AND.3: /and\b|∧/
NOT.3: /not\b|¬/
IN.3: /in\b|∈/
RELATION.2: /[=!<>]=|[<>≤≥≠⩽⩾≦≧]/
PLUS: /[-+−–]/
TIMES: /[*\/·⋅×∗÷⁄∕]/
POWER.2: /\^|\*\*/
ROOT: "√"
SUPERSCRIPT: /⁻?[⁰¹²³⁴-⁹]+/
OPEN: /[(\[{{]/
CLOSE: /[)\]}}]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?/
NAME: /[{_LETTER}][{_LETTER}0-9₀-₉]*|[∞ℝℤℂ]/
%ignore /[\s\u200b\ufeff]+/
"""

_SPELLINGS = {
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **dict.fromkeys("−–", "-"),
    **dict.fromkeys("·⋅×∗", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    "≠": "!=",
    "∞": "oo",
    "ℝ": "reals",
    "ℤ": "integers",
    "ℂ": "complex",
    "ℓ": "ell",
}
_BINARY = {"ARROW": "->", "EQUALS": "=", "IFF": "iff", "IMPLIES": "implies", "IN": "in", "POWER": "pow"}
_BRACKETS = ("()", "[]", "[)", "(]", "{}")
_INSTEAD = {
    "|": "write `abs(x)` for |x|, `norm(v)` for ||v||, and `or` for a choice",
    "‖": "write `norm(v)`",
    "!": "write `factorial(n)` for n!, `!=` for ≠, and `not` for a negation",
    "&": "write `and`",
    "%": "there is no remainder sign; write `a - b*floor(a/b)`",
    "'": "write `transpose(M)` or `diff(expr, x)`",
    "ᵀ": "write `transpose(M)`",
    "@": "write `*` for a matrix product",
    ";": "separate items with `,`; a matrix is `[[a, b], [c, d]]`",
    "⟨": "write `dot(u, v)`",
    "∇": "write `grad(f, x)`",
    "∑": "write `sum(expr, i in integers[a, b])`",
    "∀": "declare the variable in `for`, or write `forall(statement, x in DOMAIN)`",
    "∃": "write `exists(statement, x in DOMAIN)`",
    "⌊": "write `floor(x)`",
    "⌈": "write `ceil(x)`",
    "≈": "state a `limit`, or a bound such as `abs(a - b) < 0.01`",
    "≫": 'write `eventually = "x"` for a claim about large x',
    "#": "a comment goes outside the quotes",
    **dict.fromkeys("\\$", "formulas are not LaTeX: write `rho`, `a/b`, `sqrt(x)` and `<=`, with no backslash or `$`"),
}


def read(source: Source, start: int = 0, end: int | None = None) -> tuple[Node, ...]:
    """The comma-separated items of the text, or of a part of it."""
    text = " " * start + source.text[start:end]
    if len(text) > limits.STRING_LENGTH:
        raise LanguageError(f"this formula is longer than {limits.STRING_LENGTH:,} characters", Span(source))
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        sign, at = error.char, error.pos_in_stream or 0
        advice = _INSTEAD.get(sign, "names are made of Latin or Greek letters, digits and `_`")
        shown = f"`{sign}`" if sign.isprintable() else f"the character U+{ord(sign):04X}"
        raise LanguageError(f"{shown} is not part of the language", Span(source, at, at + 1), advice) from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, source, text) from None
    return tuple(_Builder(source).node(item, 0) for item in tree.children)


def read_one(source: Source, start: int = 0, end: int | None = None) -> Node:
    first, *others = read(source, start, end)
    if others:
        advice = "give each formula its own string, or join statements with `and`; a decimal takes a point"
        raise LanguageError("one formula was expected, but a comma starts another", others[0].span, advice)
    return first


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="items", parser="lalr", lexer="basic", maybe_placeholders=False)


def _unexpected(token: Token, source: Source, text: str) -> LanguageError:
    if token.type == "$END":
        span = Span(source, len(text.rstrip()), len(text.rstrip()) + 1)
        if sum(map(text.count, "([{")) > sum(map(text.count, ")]}")):
            return LanguageError("a bracket is still open where the formula ends", span, "close it")
        message = "the formula ends too soon" if text.strip() else "the formula is empty"
        return LanguageError(message, span, "an operand is missing")
    span = Span(source, token.start_pos or 0, token.end_pos or 0)
    before = re.findall(r"[\w.]+|\S", text[max(0, span.start - 40) : span.start])[-1:] or [""]
    if token.type in ("NAME", "NUMBER", "ROOT"):
        advice = f"write a product with `*`, as in `{before[0]}*{token}`, and a call with brackets, as in `log(x)`"
        return LanguageError(f"an operator is missing before `{token}`", span, advice)
    if token.type == "EQUALS" or before == ["="]:
        advice = "the relations are `==`, `!=`, `<`, `<=`, `>`, `>=`, and an implication is `implies`"
    elif token.type == "CLOSE":
        advice = "an operand is missing before it, or the bracket was never opened"
    else:
        advice = "an operand is missing before it, or brackets are needed around one side"
    return LanguageError(f"`{token}` was not expected here", span, advice)


def spelled(text: str) -> str:
    """The ASCII spelling of a name or sign: `κ₁` is `kappa1`."""
    return text if text.isascii() else "".join(map(_spell, text))


def _spell(sign: str) -> str:
    if sign in _SPELLINGS:
        return _SPELLINGS[sign]
    plain = unicodedata.normalize("NFKC", sign)
    words = unicodedata.name(plain[0], "").split()
    if words[:1] != ["GREEK"]:
        return _SPELLINGS.get(plain, plain)
    name = words[-1].lower().replace("lamda", "lambda")
    return name.capitalize() if "CAPITAL" in words else name


class _Builder:
    """Turns Lark's tree into nodes, with one method for each rule."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def node(self, tree: Any, depth: int) -> Node:
        if depth > limits.NESTING:
            message = f"this formula is nested more than {limits.NESTING} levels deep"
            raise LanguageError(message, Span(self.source), "remove needless brackets, or split the claim")
        parts: list[Any] = []
        for child in tree.children:
            if isinstance(child, Token):
                parts.append(child)
            else:
                for item in child.children if child.data == "items" else (child,):
                    parts.append(self.node(item, depth + 1))
        span = Span(self.source, self.span(parts[0]).start, self.span(parts[-1]).end)
        rule = str(tree.data)
        if rule in ("number", "name"):
            return Node(rule, spelled(str(parts[0])), (), span)
        if rule in ("or", "and", "chain", "sum", "product"):
            signs = "" if rule in ("or", "and") else " ".join(map(spelled, parts[1::2]))
            return Node(rule, signs, tuple(parts[::2]), span)
        build: Callable[..., Node] = getattr(self, rule)
        return build(span, *parts)

    def span(self, part: Node | Token) -> Span:
        return part.span if isinstance(part, Node) else Span(self.source, part.start_pos or 0, part.end_pos or 0)

    def binary(self, span: Span, left: Node, sign: Token, right: Node) -> Node:
        return Node(_BINARY[sign.type], "", (left, right), span)

    def prefix(self, span: Span, sign: Token, operand: Node) -> Node:
        if sign.type == "ROOT":
            if operand.kind == "pow":
                raise LanguageError("it is unclear how far this root reaches", span, "write `sqrt(x^2)` or `sqrt(x)^2`")
            return Node("call", "()", (Node("name", "sqrt", (), self.span(sign)), operand), span)
        if sign == "+":
            return Node("group", "()", (operand,), span)
        return Node("not" if sign.type == "NOT" else "neg", "", (operand,), span)

    def superscript(self, span: Span, base: Node, digits: Token) -> Node:
        return Node("pow", "", (base, Node("number", spelled(digits), (), self.span(digits))), span)

    def group(self, span: Span, *parts: Any) -> Node:
        brackets = str(parts[0] + parts[-1])
        if brackets not in _BRACKETS:
            raise LanguageError(f"`{parts[0]}` is closed by `{parts[-1]}`", span, "match the brackets")
        return Node("group", brackets, parts[1:-1], span)

    def call(self, span: Span, head: Node, *parts: Any) -> Node:
        items = self.group(span, *parts)
        return Node("call", items.label, (head, *items.children), span)
