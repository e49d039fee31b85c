"""Reading the keys of one TOML table, with an error at its place for each that is unknown or of the wrong type."""

import re
from collections.abc import Collection, Mapping

from symbolic.language.grammar import read, read_one
from symbolic.language.syntax import LanguageError, Node, Place, Source, Span, did_you_mean
from verify.claims.reading import collecting

LATEX_ADVICE = "plain formulas are not LaTeX: write `rho`, `a/b`, `<=`. Around `$…$` or a note, use 'single quotes'"
_ESCAPED = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r", "\x1b": "e"}
_SWALLOWED_COMMAND = re.compile(
    r"[\b\f][a-z]*|\x1b[a-z]+|\r(?!\n)[a-z]*"
    r"|(?:\t(?:au|heta|imes|ilde|ext[a-z]*|frac|op|anh?|o|race)|\n(?:abla|e[qg]?|orm|ot|otin|u))(?![a-z])"
)
"""What TOML makes of `\\beta`, `\\frac`, `\\rho`, `\\theta` or `\\nabla` between double quotes; in 1.1, `\\eta`."""


_MISPLACED = {
    **dict.fromkeys(("id", "show", "for", "given"), "put a line `[[claim]]` above it. "),
    **dict.fromkeys(("title", "format", "unchecked", "tex"), "it goes above the first `[[claim]]`. "),
}


class Table:
    """`typed` is the text of the table's file, if it has one."""

    def __init__(self, entries: Mapping[str, object], place: Place, keys: Collection[str], typed: str = "") -> None:
        self.entries, self.place, self.typed = entries, place, typed
        self.errors: list[LanguageError] = []
        for key in entries:
            if key not in keys:
                advice = _MISPLACED.get(key) or did_you_mean(key, keys)
                self.fail(key, f"unknown key `{key}`", f"{advice}The keys are: {', '.join(keys)}.")

    def fail(self, key: str, message: str, suggestion: str) -> None:
        self.errors.append(LanguageError(message, Span(Source("", (*self.place, key))), suggestion))

    def require(self, key: str, example: str) -> None:
        if key not in self.entries:
            self.fail(key, f"the key `{key}` is missing", f"add a line such as `{key} = {example}`")

    def sources(self, key: str) -> list[Source]:
        """A list of strings, or one string. A whole number is taken as its digits."""
        value, place = self.entries.get(key, []), (*self.place, key)
        items = (
            [((*place, i), item) for i, item in enumerate(value)]
            if isinstance(value, list | tuple)
            else [(place, value)]
        )
        if not all(isinstance(item, str) or type(item) is int for _, item in items):
            self.fail(key, f"`{key}` takes text", 'put it in quotes, as in `"1.5"`')
            return []
        return [source for where, item in items if self._is_as_typed(source := Source(str(item), where))]

    def _is_as_typed(self, source: Source) -> bool:
        for match in _SWALLOWED_COMMAND.finditer(source.text):
            command = f"\\{_ESCAPED[match[0][0]]}{match[0][1:]}"
            if not self.typed or command in self.typed:  # or else it is a line that starts with `u`, say
                message = f"`{command}` is LaTeX, and TOML reads its backslash as an escape"
                self.errors.append(LanguageError(message, Span(source, *match.span()), LATEX_ADVICE))
                return False
        return True

    def source(self, key: str) -> Source | None:
        sources = self.sources(key)
        if isinstance(self.entries.get(key), list | tuple) and len(sources) != 1:
            self.fail(key, f"`{key}` takes one string", "join statements with `and`, or write a claim for each")
        return sources[0] if sources else None

    def text(self, key: str) -> str:
        source = self.source(key)
        return source.text if source else ""

    def items(self, key: str) -> list[tuple[Node, ...]]:
        """The comma-separated items of each string."""
        parsed = []
        for source in self.sources(key):
            with collecting(self.errors):
                parsed.append(read(source))
        return parsed

    def formulas(self, key: str) -> list[Node]:
        """One formula for each string: with commas, `0 < x, y < 1` would have two readings."""
        return [node for source in self.sources(key) if (node := self._parsed(source))]

    def formula(self, key: str) -> Node | None:
        source = self.source(key)
        return self._parsed(source) if source else None

    def _parsed(self, source: Source) -> Node | None:
        with collecting(self.errors):
            return read_one(source)
        return None

    def tables(self, key: str) -> list[tuple[Mapping[str, object], Place]]:
        value = self.entries.get(key, [])
        entries = [value] if isinstance(value, dict) else value
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            self.fail(key, f"`{key}` is a list of tables", f"start each with a line `[[{key}]]`")
            return []
        return [(entry, (*self.place, key, i)) for i, entry in enumerate(entries)]
