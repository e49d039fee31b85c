"""What to say about text that the grammar refuses: the likely cause, and the form to type."""

import re
import unicodedata

from lark import Token

from symbolic.language.operations import ARITIES
from symbolic.language.syntax import LanguageError, Source, Span

_INSTEAD = {
    "|": "write `abs(x)` for |x|, `norm(v)` for ||v||, and `or` for a choice",
    "‖": "write `norm(v)`",
    "!": "write `factorial(n)` for n!, `!=` for ≠, and `not` for a negation",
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
    "—": "write `-`",
    "∛": "write `x^(1/3)`",
    "ⁿ": "write `x^n`",
    "ℕ": "write `integers[0, oo)` or `integers[1, oo)`",
    "₊": "write `[0, oo)` or `(0, oo)`",
    **dict.fromkeys(".…", "write `integers[1, n]` for 1, …, n, and a function by its name alone, as in `log(x)`"),
    "#": "a comment goes outside the quotes",
    **dict.fromkeys("\\$", "plain formulas are not LaTeX: write `rho`, `a/b`, `<=`, or put the LaTeX between two `$`"),
}
_WORDS = {
    **{word.upper(): f"write `{word}` in small letters" for word in ("and", "or", "implies", "in")},
    **dict.fromkeys(("if", "then", "when", "where"), "write `a implies b`, or put the condition in `assume`"),
    "for": "declare the variable under the key `for`",
    "mod": _INSTEAD["%"],
}


def strange_character(source: Source, at: int) -> LanguageError:
    sign = source.text[at]
    plain = unicodedata.normalize("NFKC", sign).replace("⁄", "/")
    if sign in _INSTEAD:
        advice = _INSTEAD[sign]
    elif plain != sign and plain.isascii():
        advice = f"write `{plain}`"
    else:
        name = unicodedata.name(sign, "unnamed").lower()
        advice = f"it is Unicode's {name}; names are made of Latin or Greek letters, digits and `_`"
    shown = f"`{sign}`" if sign.isprintable() else f"the character U+{ord(sign):04X}"
    return LanguageError(f"{shown} is not part of the language", Span(source, at, at + 1), advice)


def unexpected(token: Token, source: Source, text: str) -> LanguageError:
    if token.type == "$END":
        span = Span(source, len(text.rstrip()), len(text.rstrip()) + 1)
        if sum(map(text.count, "([{")) > sum(map(text.count, ")]}")):
            return LanguageError("a bracket is still open where the formula ends", span, "close it")
        message = "the formula ends too soon" if text.strip() else "the formula is empty"
        return LanguageError(message, span, "an operand is missing")
    span = Span(source, token.start_pos or 0, token.end_pos or 0)
    before = re.findall(r"[\w.]+|\S", text[max(0, span.start - 40) : span.start])[-1:] or [""]
    if token.type in ("NAME", "NUMBER", "ROOT"):
        advice = _between(before[0], str(token))
        return LanguageError(f"an operator is missing before `{token}`", span, advice)
    if token.type == "EQUALS" or (token.type == "RELATION" and before[0] in ("=", "<")):
        advice = "the relations are `==`, `!=`, `<`, `<=`, `>`, `>=`, and an implication is `implies`"
    elif token.type == "OPEN":
        advice = "write a power of a function after its call, as in `sin(x)^2`, and a product with `*`"
    elif token.type == "CLOSE":
        advice = "an operand is missing before it, or the bracket was never opened"
    else:
        advice = "an operand is missing before it, or brackets are needed around one side"
    return LanguageError(f"`{token}` was not expected here", span, advice)


def _between(left: str, right: str) -> str:
    """For two operands with no operator."""
    if advice := _WORDS.get(right) or _WORDS.get(left):
        return advice
    if left in (*ARITIES, "ln"):
        return f"a call takes brackets: write `{left}({right})`"
    if left[-1:].isdigit() and re.fullmatch(r"_?\d{3}", right):
        return f"write a number in one piece, as `{left}{right.lstrip('_')}`"
    if right.startswith("."):
        return "a number has one point, and a range is `[a, b]` or `integers[a, b]`"
    return f"write a product with `*`, as in `{left}*{right}`"
