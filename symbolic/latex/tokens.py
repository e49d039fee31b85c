"""LaTeX text as tokens that remember their place, and a stream from which arguments are read as TeX reads them.

pylatexenc finds the commands and comments. Verbatim text is skipped here, before anything in it can look like either.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream

from symbolic.language.syntax import LanguageError, Source, Span

_VERBATIM = re.compile(
    r"\\begin\s*\{(verbatim\*?|Verbatim|lstlisting|minted|comment|filecontents\*?)\}.*?\\end\s*\{\1\}"
    r"|\\verb\*?([^\sA-Za-z*])[^\n]*?\2|\\(?:url|href)\{[^{}\n]*\}",
    re.DOTALL,
)
_PRIVATE_NAME = re.compile(r"\\[A-Za-z@]+")
_SPACE = re.compile(r"\s+")


class Token(NamedTuple):
    """A character, or a command with its backslash. What a macro made has the call's place, and the macro in `via`."""

    text: str
    source: Source
    start: int
    end: int
    via: frozenset[str] = frozenset()

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.end)

    def saying(self, text: str) -> "Token":
        return Token(text, self.source, self.start, self.end, self.via)


def tokenise(source: Source, start: int = 0, end: int | None = None, private: bool = False) -> Iterator[Token]:
    """`private` makes `@` a letter, as it is in a style file. Any run of white space is one space, or `\\par`."""
    text = source.text[:end]
    walker = LatexWalker(text)
    state, at, after_word = walker.make_parsing_state(), start, False
    while at < len(text):
        sign = text[at]
        if sign.isspace() and (blank := _SPACE.match(text, at)):
            if (is_paragraph := blank[0].count("\n") > 1) or not after_word:
                yield Token("\\par" if is_paragraph else " ", source, at, blank.end())
            at = blank.end()
        elif sign not in "\\%":
            yield Token(sign, source, at, at + 1)
            at, after_word = at + 1, False
        elif verbatim := _VERBATIM.match(text, at):
            at = verbatim.end()
        else:
            try:
                found = walker.get_token(at, environments=False, parsing_state=state)
            except LatexWalkerEndOfStream:
                return
            if found.tok == "comment":
                at += found.len
                continue
            name = "\\" + found.arg.removeprefix("\\") if found.arg != "\\" else "\\\\"
            if private and (whole := _PRIVATE_NAME.match(text, at)):
                name = whole[0]
            yield Token("\\ " if name[1].isspace() else name, source, at, at + len(name))
            private = {"\\makeatletter": True, "\\makeatother": source.file.endswith((".sty", ".cls"))}.get(
                name, private
            )
            at, after_word = at + len(name), name[-1].isalpha()


def spelling(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def covering(first: Span, last: Span) -> Span:
    return Span(first.source, first.start, max(first.end, last.end)) if first.source is last.source else first


class Stream:
    """Tokens still to be read. More can be put back in front."""

    def __init__(self, tokens: Iterable[Token] = ()) -> None:
        self.pending = list(tokens)[::-1]

    def push(self, tokens: Sequence[Token]) -> None:
        self.pending += reversed(tokens)

    def peek(self) -> str:
        """The next token that is no space, or nothing at the end."""
        return next((token.text for token in reversed(self.pending) if token.text != " "), "")

    def skip_spaces(self) -> None:
        while self.pending and self.pending[-1].text == " ":
            self.pending.pop()

    def take(self, text: str) -> bool:
        if found := self.peek() == text:
            self.skip_spaces()
            self.pending.pop()
        return found

    def argument(self, owner: Token) -> list[Token]:
        """One token, or what a pair of braces holds."""
        if self.take("{"):
            return self.until("}", owner)
        if self.peek() in ("", "}"):
            raise LanguageError(f"`{owner.text}` lacks an argument", owner.span, "give it one, in braces")
        self.skip_spaces()
        return [self.pending.pop()]

    def optional(self, owner: Token) -> list[Token] | None:
        return self.until("]", owner) if self.take("[") else None

    def until(self, closing: str, owner: Token) -> list[Token]:
        """The tokens before the next `closing` outside braces, which is dropped."""
        depth = 0
        for at in range(len(self.pending) - 1, -1, -1):
            text = self.pending[at].text
            if text == closing and depth == 0:
                taken = self.pending[:at:-1]
                del self.pending[at:]
                return taken
            depth += (text == "{") - (text == "}")
            if depth < 0 or not text:
                break
        raise LanguageError(f"a `{closing}` is missing after `{owner.text}`", owner.span, "close the argument")
