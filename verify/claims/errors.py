"""Errors in a claim file, each shown at its place in the file with a caret.

The TOML reader gives values without positions, so a file with errors is scanned once more for where each value starts.
"""

import os
import re
import tomllib
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from symbolic.language.syntax import LanguageError, Place

_TOKEN = re.compile(
    r"""(?P<skip>\s+|\#[^\n]*)
    |(?P<string>"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5}|"(?:\\.|[^"\\])*"|'[^']*')
    |(?P<sign>[\[\]{},=])|(?P<word>[^\s\[\]{},=\#"']+)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_OR_CHARACTER = re.compile(r"(?P<joint>\\[ \t]*\n\s*)|\\u.{4}|\\U.{8}|\\.|.", re.DOTALL)
_SHOWN_WIDTH = 110
_MOST_SHOWN = 200


@dataclass(frozen=True, slots=True)
class Problem:
    """One error. `line` and `column` count from 1, and `line` is 0 where there is no file to point into."""

    file: str
    message: str
    suggestion: str = ""
    claim: str = ""
    line: int = 0
    column: int = 0
    width: int = 1
    text: str = ""

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        within = f' in claim "{self.claim}"' if self.claim else ""
        lines = [f"{place}{': ' if place else ''}error{within}: {self.message}"]
        if self.text.strip():
            skipped = max(0, min(self.column - _SHOWN_WIDTH // 2, len(self.text) - _SHOWN_WIDTH))
            shown, indent = self.text[skipped : skipped + _SHOWN_WIDTH], self.column - 1 - skipped
            carets = "^" * max(1, min(self.width, len(shown) - indent))
            lines += [f"{self.line or '':>5} | {shown}", f"{'':>5} | {' ' * indent}{carets}"]
        lines += [self.suggestion] * bool(self.suggestion)
        return "\n".join("".join(sign if sign.isprintable() else " " for sign in line) for line in lines)


class ClaimFileError(Exception):
    """Everything that is wrong with the files of one call."""

    def __init__(self, problems: Sequence[Problem]) -> None:
        super().__init__(tuple(problems))
        self.problems = tuple(problems)

    def __str__(self) -> str:
        hidden = len(self.problems) - _MOST_SHOWN
        return "\n\n".join([*map(str, self.problems[:_MOST_SHOWN]), *[f"… and {hidden} more errors"] * (hidden > 0)])


class Locator:
    """Turns an error's place and span into a line and column of the file. With no text, it shows the formula alone."""

    def __init__(self, file: str, text: str = "") -> None:
        self.file, self.text = file, text

    def problem(self, error: LanguageError, claim: str = "") -> Problem:
        span, place = error.span, error.span.source.place
        if source := span.source.file:
            paper = Locator(os.path.join(os.path.dirname(self.file), source), span.source.text)
            return paper.at(span.start, span.end - span.start, error.message, error.suggestion, claim)
        while place and place not in self._positions:
            place = place[:-1]
        if not place:
            width = span.end - span.start
            return Problem(
                self.file, error.message, error.suggestion, claim, 0, span.start + 1, width, span.source.text
            )
        key, value = self._positions[place]
        start, end = key.span() if not span.source.text else value.span()
        if span.source.text and value.lastgroup == "string":
            offsets = _character_offsets(value)
            start, end = (offsets[min(at, len(offsets) - 1)] for at in (span.start, span.end))
        return self.at(start, end - start, error.message, error.suggestion, claim)

    def at(self, offset: int, width: int, message: str, suggestion: str, claim: str = "") -> Problem:
        line = bisect_right(self.line_starts, offset)
        start = self.line_starts[line - 1]
        text = self.text[start : self.line_starts[line] - 1]
        return Problem(self.file, message, suggestion, claim, line, offset - start + 1, width, text)

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text)), len(self.text) + 1]

    @cached_property
    def _positions(self) -> dict[Place, tuple[re.Match[str], re.Match[str]]]:
        """For each place, the token of its key and the first token of its value."""
        tokens = [match for match in _TOKEN.finditer(self.text) if match.lastgroup != "skip"]
        positions: dict[Place, tuple[re.Match[str], re.Match[str]]] = {}
        counts: dict[str, int] = {}
        table: Place = ()
        open_values: list[list[str | int]] = []  # the place of each open array or inline table, then its next index
        place: Place = ()
        key = None
        for i, token in enumerate(tokens):
            before, after = tokens[i - 1][0] if i else "", tokens[i + 1][0] if i + 1 < len(tokens) else ""
            if after == "=":
                key, place = token, (*(open_values[-1][:-1] if open_values else table), _key(token))
            elif not open_values and before != "=":
                if token.lastgroup != "sign":  # the name in a table's header
                    name = _key(token)
                    counts[name] = counts.get(name, -1) + 1
                    table = (name, counts[name])
                    positions[table] = token, token
                    positions.setdefault((name,), (token, token))
            elif token[0] in "]}":
                open_values.pop()
            elif token[0] not in ",=":
                if before != "=":
                    key, place = token, tuple(open_values[-1])
                    open_values[-1][-1] = int(place[-1]) + 1
                positions[place] = key or token, token
                if token[0] in "[{":
                    open_values.append([*place, 0])
        return positions


def _key(token: re.Match[str]) -> str:
    return str(tomllib.loads(f"key = {token[0]}")["key"]) if token.lastgroup == "string" else token[0].split(".")[0]


def _character_offsets(string: re.Match[str]) -> list[int]:
    """Where in the file each character of a string's value stands, and last where the value ends."""
    quotes = 3 if string[0][:3] in ('"""', "'''") else 1
    start, end = string.start() + quotes, string.end() - quotes
    start += quotes == 3 and string.string[start] == "\n"
    if string[0][0] == "'":
        return list(range(start, end + 1))
    return [*(m.start() for m in _ESCAPE_OR_CHARACTER.finditer(string.string, start, end) if not m["joint"]), end]
