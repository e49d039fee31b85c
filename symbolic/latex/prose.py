"""What the words of a proof suppose. A display under a supposition may be false as it stands, and yet right.

This only ever withholds a `refuted`, or proposes the definition of a name that is otherwise unknown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symbolic.latex.paper import Formula, Passage
from symbolic.latex.tokens import Stream
from symbolic.latex.words import words

_SUPPOSING = words(
    """suppose supposing assume assuming if case let letting set setting choose choosing take pick picking fix
    define defining denote denoting write writing such satisfying where provided unless"""
)
_NARROWING = words("""for with when whenever taking plugging substituting consider given at on long once""")
_CONCLUDING = words(
    """since because by have has get obtain gives yields implies then so hence thus therefore recall note using
    from follows conclude shows find see deduce arrive know becomes leads"""
)
_STRONG = re.compile(
    r"contradict\w*|contrary|for some|there (?:exists?|is an?|is some)|with (?:high )?probability|on th\w+ event"
    r"|sufficiently \w+|(?:large|small) enough|without loss|w\.?l\.?o\.?g|otherwise|suffices|equivalent\w*",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?:i\.e|e\.g|cf|[Ee]qs?|resp|s\.t)\.|[A-Za-z]+|[.,\n]")


@dataclass(frozen=True, slots=True)
class Supposition:
    """A formula or a phrase that holds from the passage `start` on. `word` is the one that makes it a supposition."""

    start: int
    word: str
    formula: Formula | None = None


def asides(display: Formula) -> Iterator[tuple[int, list[Passage]]]:
    """The prose of each `\\intertext` in a display, with the offset at which it stands."""
    stream = Stream(display.tokens)
    while stream.pending:
        if (command := stream.pending.pop()).text.endswith("intertext") and stream.peek() == "{":
            text, passages = Stream(stream.argument(command)), list[Passage]([""])
            while text.pending:
                if (token := text.pending.pop()).text in ("$", "\\("):
                    tokens = text.until("$" if token.text == "$" else "\\)", token)
                    passages += [Formula(tuple(tokens), display.macros, token.span), ""]
                else:
                    passages[-1] = f"{passages[-1]}{token.text if len(token.text) == 1 else ' '}"
            yield command.start, passages


def suppositions(passages: Sequence[Passage]) -> Iterator[Supposition]:
    """Those in the same sentence as a display, as in "…, where η = 1/L", start at that display."""
    governing, is_direct, display = "", False, None
    for at, passage in enumerate(passages):
        if isinstance(passage, str):
            for word in _WORD.finditer(passage):
                text = word[0].lower()
                if strong := _STRONG.match(passage, word.start()):
                    yield Supposition(at if display is None else display, strong[0])
                if text in (".", "\n"):
                    governing, is_direct, display = "", False, None
                elif text in _CONCLUDING:
                    governing, is_direct = "", False
                elif text in _SUPPOSING or text in _NARROWING:
                    governing, is_direct = text, text in _SUPPOSING
                elif text == ",":
                    is_direct = False
        elif isinstance(passage, Formula) and not passage.environment:
            if governing:
                yield Supposition(at if display is None else display, governing, passage)
            if passage.tokens and passage.tokens[-1].text == ".":
                governing, is_direct, display = "", False, None
        elif isinstance(passage, Formula):
            if is_direct:
                yield Supposition(at if display is None else display, governing, passage)
            is_closed = "." in [token.text for token in passage.tokens if token.text != " "][-2:]
            governing, is_direct, display = "", False, None if is_closed else at
