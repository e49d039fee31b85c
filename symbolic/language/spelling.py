"""Ways of typing that parse, and that an author may well have meant otherwise. Each is refused with both readings."""

import re
from collections.abc import Iterable
from itertools import pairwise

from symbolic.language.syntax import LanguageError, Node, Span

_VARIANTS = {"ϑ": "θ", "ϕ": "φ", "ϖ": "π", "ϱ": "ρ", "ϵ": "ε", "ϰ": "κ"}
_DIRECTION = {"<": 1, "<=": 1, ">": -1, ">=": -1}


def require_one_reading(formulas: Iterable[Node]) -> None:
    """Of the formulas of one claim."""
    letters: dict[str, Node] = {}
    for node in (node for formula in formulas for node in formula.walk() if not node.span.source.file):
        if node.kind == "name":
            letters.setdefault(node.span.text, node)
        elif node.kind == "number" and re.fullmatch(r"(?!1e)[0-9]+e−[0-9]+", node.span.text):
            whole, _, power = node.span.text.partition("e−")
            advice = f"write `{whole}e-{power}` for the numeral, or `{whole}*e - {power}` for Euler's number"
            raise LanguageError("this has two readings", node.span, advice)
        elif node.kind == "group" and node.label == "[]":
            _require_commas(node)
        elif node.kind == "chain":
            _require_one_line(node)
    for text, node in letters.items():
        if (plain := text.translate(str.maketrans(_VARIANTS))) != text and plain in letters:
            advice = f"both are read as `{node.label}`; rename one, or type them alike"
            raise LanguageError(f"`{text}` and `{plain}` could be one name or two", node.span, advice)


def _signs(node: Node) -> Iterable[Span]:
    """What stands between the terms of a sum."""
    if node.kind == "sum":
        yield from (Span(node.span.source, a.span.end, b.span.start) for a, b in pairwise(node.children))


def _require_commas(row: Node) -> None:
    for gap in (gap for entry in row.children for gap in _signs(entry)):
        if re.fullmatch(r"\s+\S", gap.text):
            advice = "put a comma between entries, as in `[1, -2]`, or a space after the sign, as in `[1 - 2]`"
            raise LanguageError("this could be one entry or two", gap, advice)


def _require_one_line(chain: Node) -> None:
    """A line that starts with a sign may go on with the formula above it, or start another."""
    for (before, after), side in zip(pairwise(chain.label.split()), chain.children[1:], strict=False):
        turns = _DIRECTION.get(before, 0) * _DIRECTION.get(after, 0) < 0
        for gap in _signs(side):
            if re.fullmatch(r"\s*\n\s*\S\s*" if turns else r"\s*\n\s*\S", gap.text):
                advice = "give each statement its own string, or end the first line with the sign"
                raise LanguageError("these lines could be one chain or two statements", gap, advice)
