"""A drafted claim file, and its text. What the paper says goes in as TOML strings or as one-line comments."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_HEADER = """\
# Drafted from {root}. Each line that starts with `guess:` is a guess, and a claim that rests on one gets no verdict.
# Read it against the paper, correct it, and delete `guess:` to confirm it. Then run
#   verify-claims check FILE        a verdict for each claim, and the lines of the paper that fail
#   verify-claims explain ID FILE   one claim, with each formula as it was read"""
_NOTATION = (
    """# notation = { '\\Loss' = "f", '\\nabla f(x_k, \\xi_k)' = "g[k]" }   # for what the reader cannot settle"""
)
_SYMBOLS = """\
# A claim takes from here the lines for the names that it uses, unless it has its own.
# Nothing is random until a line of `run` says so, as "w[k] ~ noise(sigma^2)" or "i[k] ~ uniform(1, n)" does."""


@dataclass(eq=False)
class Line:
    """One string under `key`, about the names `subjects`. `refusal` says why it is commented out.

    `plain` is the same in the plain language, where `text` names a formula of the paper.
    """

    key: str
    text: str
    comment: str = ""
    subjects: frozenset[str] = frozenset()
    refusal: str = ""
    plain: str = ""


@dataclass
class Show:
    """One claim, with the lines that only it has."""

    id: str
    text: str
    lines: list[Line] = field(default_factory=list)
    refusal: str = ""


@dataclass
class Result:
    """A theorem: the lines that its claims share, and those claims."""

    name: str
    source: str
    lines: list[Line] = field(default_factory=list)
    shows: list[Show] = field(default_factory=list)


Rows = Iterator[tuple[str, Line | None]]


@dataclass
class Draft:
    """`unlabelled` and `in_words` count the results that are left out."""

    root: str
    symbols: list[Line] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    unlabelled: int = 0
    in_words: int = 0

    @property
    def text(self) -> str:
        return "".join(f"{row}\n" for row, _ in self._rows())

    def lines_by_number(self) -> dict[int, Line]:
        return {number: line for number, (_, line) in enumerate(self._rows(), 1) if line}

    @property
    def counts(self) -> tuple[int, int, int]:
        """The claims, those that are commented out, and the guesses."""
        refused = [bool(show.refusal) for each in self.results for show in each.shows]
        guesses = sum("guess: " in row and not row.lstrip().startswith("#") for row, _ in self._rows())
        return len(refused) - sum(refused), sum(refused), guesses

    def _rows(self) -> Rows:
        yield from _plain(*_HEADER.format(root=_one_line(self.root)).split("\n"), f"tex = {_string(self.root)}")
        yield from _plain(_NOTATION, "", *_SYMBOLS.split("\n"), "[symbols]")
        yield from _keys(self.symbols)
        for result in self.results:
            yield from _result(result)


def _result(result: Result) -> Rows:
    has_context = bool(result.lines) and len(result.shows) > 1
    yield from _plain("", "", f"# {_one_line(result.source)}")
    if has_context:
        yield from _plain(f"[context.{result.name}]")
        yield from _keys(result.lines)
    for at, show in enumerate(result.shows):
        rows = [
            *_plain("[[claim]]", f"id = {_string(show.id)}", f"source = {_string(result.source)}"),
            *_plain(*[f"context = {_string(result.name)}"] * has_context),
            *_keys(show.lines if has_context else [*result.lines, *show.lines]),
            *_plain(f"show = {_string(show.text)}"),
        ]
        yield from _plain(*[""] * (at > 0 or has_context), *[f"# {_one_line(show.refusal)}"] * bool(show.refusal))
        yield from _plain(*(f"# {row}" for row, _ in rows)) if show.refusal else rows


def _keys(lines: Sequence[Line]) -> Rows:
    for key in ("for", "let", "run", "assume"):
        own = [line for line in lines if line.key == key]
        if len(own) == 1 and not own[0].refusal:
            yield _commented(f"{key} = {_string('guess: ' + own[0].text)}", own[0].comment), own[0]
        elif own:
            yield f"{key} = [", None
            for line in own:
                row = f"  {'# ' * bool(line.refusal)}{_string('guess: ' + line.text)}," if line.text else ""
                yield _commented(row, ": ".join(filter(None, (line.comment, line.refusal)))), line
            yield "]", None


def _plain(*rows: str) -> Rows:
    return ((row, None) for row in rows)


def _commented(row: str, comment: str) -> str:
    return f"{row}  # {_one_line(comment)}" if comment else row


def _one_line(text: str) -> str:
    return " ".join("".join(sign if sign.isprintable() else " " for sign in text).split())


def _string(text: str) -> str:
    is_literal = '"' in text and "'" not in text and text.isprintable()
    return f"'{text}'" if is_literal else json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
