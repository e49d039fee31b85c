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
from symbolic.language.advice import strange_character, unexpected
from symbolic.language.syntax import LanguageError, Node, Source, Span

_LETTER = "A-Za-z_Α-Ωα-ωϑϕϖϱϵϰµℓℎ\U0001d434-\U0001d467\U0001d6fc-\U0001d714"  # the last: italics, as copied from a PDF
_GRAMMAR = rf"""
items: item (_COMMA item)*
?item: iff | iff (ARROW | EQUALS | DRAWN) iff -> binary | QUANTIFIER iff -> quantified
?iff: implies | implies IFF implies -> binary
?implies: or | or IMPLIES implies -> binary
?or: and (OR and)*
?and: not (AND not)*
?not: chain | NOT not -> prefix
?chain: meet (RELATION meet)* | meet IN meet -> binary
?meet: sum (MEET sum)*
?sum: product (PLUS product)*
?product: signed (TIMES signed)*
?signed: power | (PLUS | ROOT) signed -> prefix
?power: atom | atom POWER signed -> binary | atom SUPERSCRIPT -> superscript
?atom: NUMBER -> number | NAME -> name | LATEX -> latex | STRING -> string
    | OPEN items? CLOSE -> group | atom OPEN items? CLOSE -> call

_COMMA: ","
ARROW.3: /->|→/
EQUALS: /:?=/
DRAWN: /[~∼]/
QUANTIFIER.4: /(exists|least|greatest)\s+(?=[{_LETTER}])(?!(in|and|or|implies|iff)\b)/
MEET: /[&∩]/
IFF.3: /iff\b|[⇔⟺]/
IMPLIES.3: /implies\b|[⇒⟹]/
OR.3: /or\b|∨/
AND.3: /and\b|∧/
NOT.3: /not\b|¬/
IN.3: /in\b|∈/
RELATION.2: /[=!<>]=|[<>≤≥≠⩽⩾≦≧⪯≺⪰≻≼≽]/
PLUS: /[-+−–‐‑]/
TIMES: /[*\/·⋅×∗÷⁄∕]/
POWER.2: /\^|\*\*/
ROOT: "√"
SUPERSCRIPT: /[⁻⁺]?[⁰¹²³⁴-⁹]+/
OPEN: /[(\[{{]/
CLOSE: /[)\]}}]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+−]?[0-9]+)?/
NAME: /[{_LETTER}][{_LETTER}0-9₀-₉]*(['′″]+(?=\s*\())?|[∞ℝℤℂ]/
LATEX: /\$\$[^$]+\$\$|\$(?:\\(?:text[a-z]*|mbox)\{{[^{{}}$]*\$[^{{}}]*\}}|[^$])+\$/
STRING.2: /"[^"]*"|(?<=\()'[^']*'/
%ignore /[\s\u200b\ufeff]+/
"""

GUESS = re.compile(r"\s*guess:")
"""Starts a line that `init` has guessed, and that no verdict may rest on."""

_SPELLINGS = {
    **dict.fromkeys("≤⩽≦", "<="),
    **dict.fromkeys("≥⩾≧", ">="),
    **dict.fromkeys("−–‐‑", "-"),
    **dict.fromkeys("·⋅×∗", "*"),
    **dict.fromkeys("÷⁄∕", "/"),
    "≠": "!=",
    "≼": "⪯",
    "≽": "⪰",
    "∞": "oo",
    "ℝ": "reals",
    "ℤ": "integers",
    "ℂ": "complex",
    "ℓ": "ell",
    "′": "'",
    "″": "''",
}
_BINARY = {"ARROW": "->", "DRAWN": "~", "EQUALS": "=", "IFF": "iff", "IMPLIES": "implies", "IN": "in", "POWER": "pow"}
_BRACKETS = ("()", "[]", "[)", "(]", "{}")


def read(source: Source, start: int = 0, end: int | None = None) -> tuple[Node, ...]:
    """The comma-separated items of the text, or of a part of it."""
    start = mark.end() if start == 0 and (mark := GUESS.match(source.text)) else start
    text = " " * start + source.text[start:end]
    if len(text) > limits.STRING_LENGTH:
        raise LanguageError(f"this formula is longer than {limits.STRING_LENGTH:,} characters", Span(source))
    try:
        tree = _parser().parse(text)
    except UnexpectedCharacters as error:
        raise strange_character(source, error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        raise unexpected(error.token, source, text) from None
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
        if rule in ("latex", "string"):
            return Node(rule, str(parts[0][1:-1] if rule == "string" else parts[0]), (), span)
        if rule in ("or", "and", "meet", "chain", "sum", "product"):
            signs = "" if rule in ("or", "and", "meet") else " ".join(map(spelled, parts[1::2]))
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

    def quantified(self, span: Span, word: Token, declaration: Node) -> Node:
        return Node("quantified", word.strip(), (declaration,), span)

    def superscript(self, span: Span, base: Node, digits: Token) -> Node:
        return Node("pow", "", (base, Node("number", spelled(digits).lstrip("+"), (), self.span(digits))), span)

    def group(self, span: Span, *parts: Any) -> Node:
        brackets = str(parts[0] + parts[-1])
        if brackets not in _BRACKETS:
            raise LanguageError(f"`{parts[0]}` is closed by `{parts[-1]}`", span, "match the brackets")
        return Node("group", brackets, parts[1:-1], span)

    def call(self, span: Span, head: Node, *parts: Any) -> Node:
        items = self.group(span, *parts)
        return Node("call", items.label, (head, *items.children), span)
