"""Formulas and sentences on the page: inline if short, displayed if long, and in a second form for a narrow column."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from symbolic.language.explicit import is_object
from symbolic.language.latex import Box, Typesetter
from symbolic.language.syntax import Node
from symbolic.language.tree import Expr
from symbolic.language.unparse import applied, name, unparse
from verify.report.latex.escape import escape
from verify.search.refute.members.display import X, described

_WIDE, _NARROW = 30.0, 16.5
"""The widest unbreakable part, in em, on a full page and in one of two columns, with room left for indents."""
_INLINE = 33.0
_MOST_NODES, _MOST_WORDS = 400, 80
_IN_WORDS = str.maketrans({"↦": "goes to", "×": "by"})


@dataclass(frozen=True, slots=True)
class Formulas:
    """Typesets for one claim, whose sequences are named in `sequences`."""

    sequences: frozenset[str] = frozenset()

    def _fitted(self, draw: Callable[[Typesetter], Box]) -> Box:
        wide, narrow = (draw(Typesetter(width, self.sequences)) for width in (_WIDE, _NARROW))
        if wide.latex == narrow.latex:
            return wide
        return Box(rf"\vcfit{{{wide.latex}}}{{{narrow.latex}}}", wide.width, wide.height)

    def box(self, formula: Expr | Node) -> Box:
        node = unparse(formula, _MOST_NODES) if isinstance(formula, Expr) else formula
        return self._fitted(lambda typesetter: typesetter.box(node))

    def inline(self, formula: Expr | Node) -> str:
        return f"${self.box(formula).latex}$"

    def display(self, formula: Expr | Node) -> str:
        return rf"\vcdisplay{{{self.box(formula).latex}}}"

    def declaration(self, items: Sequence[Node]) -> str:
        return f"${self._fitted(lambda typesetter: typesetter.declaration(items)).latex}$"

    def sentence(self, parts: Iterable[str | Expr | Node]) -> str:
        """Text and formulas in turn. A displayed formula takes with it the punctuation that follows."""
        pieces: list[str] = []
        for part in parts:
            if not isinstance(part, str):
                box = self.box(part)
                is_short = box.width <= _INLINE and box.height < 3
                pieces.append(f"${box.latex}$" if is_short else rf"\vcdisplay{{{box.latex}}}")
                continue
            if pieces and pieces[-1].startswith(r"\vcdisplay") and re.fullmatch(r" \(\d+\)", part):
                pieces[-1] = f"{pieces[-1][:-1]}\\quad{part}}}"
                continue
            if pieces and pieces[-1].startswith(r"\vcdisplay") and part[:1] in tuple(".,;:"):
                pieces[-1], part = f"{pieces[-1][:-1]}{part[0]}}}", part[1:]
            pieces.append(_spaced(part))
        return "".join(pieces)

    def point(self, values: Mapping[str, Expr]) -> str:
        return ", ".join(self._value(x, value) for x, value in values.items())

    def _value(self, x: str, value: Expr) -> str:
        if is_object(value):
            words = described(value)
            if len(words) == 1 and isinstance(words[0], Node) and value.sort.kind != "set":
                return self.inline(equation(applied(x, name(X.name)), words[0]))
            shown = (
                _spaced(part.translate(_IN_WORDS)) if isinstance(part, str) else self.inline(part)
                for part in words[:_MOST_WORDS]
            )
            more = "; the rest is in the certificate" * (len(words) > _MOST_WORDS)
            return f"{self.inline(name(x))} given by {''.join(shown)}{more}"
        return self.inline(equation(name(x), unparse(value, _MOST_NODES)))


def _spaced(text: str) -> str:
    return " " * text.startswith(" ") + escape(text) + " " * text.endswith(" ")


def equation(left: Node, right: Node) -> Node:
    return Node("=", "", (left, right))


def listed(items: Sequence[str], word: str = "and", separator: str = ", ") -> str:
    return f" {word} ".join(filter(None, (separator.join(items[:-1]), *items[-1:])))
