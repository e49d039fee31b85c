"""The surface tree: a formula as it was typed, with positions, before any name is looked up.

kind              label                        children
number, name      the text                     none
latex, string     with its `$`; without quotes  none; `symbolic.latex` replaces both
group             its brackets, such as `[)`   the items between them: `(a)`, `[u, v]`, `[0, 1)`, `{1, 2}`
call              its brackets                 the head, then the items: `f(x)`, `M[1, 2]`, `integers[0, oo)`
sum, product      the signs, space-separated   the operands
chain             the relations, likewise      the operands
quantified        exists, least or greatest    the declaration
and, or, implies, iff, not, neg, pow, in, meet, ->, =, ~        the operands
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

Place = tuple[str | int, ...]
"""The keys that lead to a value in a claim file, such as ("claim", 3, "for", 0)."""


@dataclass(frozen=True, slots=True)
class Source:
    """A string of a claim file, at `place`; or the whole of one `file` of a paper."""

    text: str
    place: Place = ()
    file: str = ""


@dataclass(frozen=True, slots=True)
class Span:
    source: Source
    start: int = 0
    end: int = 0

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.source.text.count("\n", 0, self.start) + 1

    @property
    def location(self) -> str:
        """`FILE:LINE` in a paper, and nothing elsewhere."""
        return self.source.file and f"{self.source.file}:{self.line}"


NOWHERE = Span(Source(""))


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    kind: str
    label: str = ""
    children: tuple[Node, ...] = ()
    span: Span = NOWHERE

    def is_name(self, *names: str) -> bool:
        return self.kind == "name" and self.label in names

    @property
    def head(self) -> str:
        """The name that is called or indexed, if there is one."""
        return self.children[0].label if self.kind == "call" and self.children[0].kind == "name" else ""

    @property
    def bare(self) -> Node:
        """The node without the parentheses around it."""
        node = self
        while node.kind == "group" and node.label == "()" and len(node.children) == 1:
            node = node.children[0]
        return node

    def walk(self) -> Iterator[Node]:
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))


class LanguageError(Exception):
    """A fault in a formula: what is wrong, where, and the way out."""

    def __init__(self, message: str, span: Span = NOWHERE, suggestion: str = "") -> None:
        super().__init__(message, span, suggestion)
        self.message, self.span, self.suggestion = message, span, suggestion

    def __str__(self) -> str:
        return f"{self.message}; {self.suggestion}" if self.suggestion else self.message


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A question that names the nearest known word, or nothing if none is near."""
    by_lower = {name.lower(): name for name in known}
    near = get_close_matches(word.lower()[:100], by_lower, 1)
    return f"did you mean `{by_lower[near[0]]}`? " if near else ""
