"""What the words of a proof suppose. A display under a supposition may be false as it stands, and yet right.

"If S, then DISPLAY" claims the display only where S holds. Every other use of the prose only withholds a `refuted`, or
proposes the definition of a name that is otherwise unknown.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic.latex.paper import Formula, Passage
from symbolic.latex.tokens import Stream, spelling
from symbolic.latex.words import words

_SUPPOSING = words(
    """suppose supposing assume assuming if case let letting set setting choose choosing take pick picking fix
    define defining denote denoting write writing such satisfying where provided unless"""
)
_NARROWING = words("""for with when whenever taking plugging substituting consider given at on long once""")
_CONCLUDING = words(
    """since because by have has get obtain gives yields implies then so hence thus therefore recall note using
    from follows conclude shows find see deduce arrive know becomes leads use uses used applied"""
)
_STRONG = re.compile(
    r"contradict\w*|contrary|for some|there (?:exists?|is an?|is some)|with (?:high )?probability|on th\w+ event"
    r"|sufficiently \w+|(?:large|small) enough|without loss|w\.?l\.?o\.?g|otherwise|suffices|equivalent\w*",
    re.IGNORECASE,
)
INDUCTION = "induction"
"""The word of a supposition that only ends the base case."""
_INDUCTIVE_STEP = re.compile(
    r"induct\w+ (?:step|hypothesis)|(?:assum\w+|suppos\w+|if)\b[^.]{0,60}\b(?:holds|true|valid)\b(?=[^.]{0,20}\bfor\b)",
    re.IGNORECASE,
)
_CLOSED = re.compile(
    r"(?<!\\right)(?<!\.)\.(\s|[~}]|\\[\\,;!]|\\(?:nonumber|notag|qedhere)|\\(?:label|tag|end)\*?\{[^{}]*\})*$"
)
_WORD = re.compile(r"(?:i\.e|e\.g|cf|[Ee]qs?|resp|s\.t)\.|[A-Za-z]+|[.,\n]")


_CONDITIONAL = words("if when whenever provided for long")
_OPENING_CASE = words("case suppose supposing assume assuming")
_ENDING_CONDITION = words(
    """if when whenever case otherwise conversely while whereas but holds true trivial trivially obvious clear done
    nothing immediate now next general"""
)
_OF_ONE_DISPLAY = re.compile(r"suffices|equivalent", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Supposition:
    """A formula or a phrase that holds from the passage `start` on. `word` is the one that makes it a supposition.

    `governs` is the display of which it is plainly a condition, if there is one. Past the last passage, that is what
    follows them.
    """

    start: int
    word: str
    formula: Formula | None = None
    governs: int | None = None

    @property
    def is_passing(self) -> bool:
        """As in "this is equivalent to DISPLAY". Later lines are given that display, so they need no such care."""
        return self.formula is None and bool(_OF_ONE_DISPLAY.match(self.word))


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


def suppositions(passages: Sequence[Passage]) -> list[Supposition]:
    """Those in the same sentence as a display, as in "…, where η = 1/L", start at that display."""
    found: list[Supposition] = []
    waiting: list[int] = []  # the conditions whose display is still to come
    is_followed = False  # something has been concluded from them already
    governing, is_direct, display = "", False, None

    def govern(at: int) -> None:
        for each in waiting:
            found[each] = replace(found[each], governs=at)
        waiting.clear()

    for at, passage in enumerate(passages):
        if isinstance(passage, Formula) and (is_direct if passage.environment else governing):
            found.append(Supposition(at if display is None else display, governing, passage))
            if not passage.environment and governing in _CONDITIONAL | _OPENING_CASE:
                waiting.append(len(found) - 1)
                is_followed = False
        if isinstance(passage, Formula) and passage.environment:
            waiting[:] = [each for each in waiting if found[each].start != display]  # it may be of either display
            govern(at)
            governing, is_direct, display = "", False, at
        for text, start in _words(passage):
            if isinstance(passage, str) and _INDUCTIVE_STEP.match(passage, start):
                found.append(Supposition(at, INDUCTION))
            is_inductive = bool(found) and found[-1].word == INDUCTION and text == "for"
            if isinstance(passage, str) and not is_inductive and (strong := _STRONG.match(passage, start)):
                found.append(Supposition(at if display is None else display, strong[0]))
            if text in (".", "\n"):
                if display is not None:
                    govern(display)
                waiting[:] = [each for each in waiting if found[each].word in _OPENING_CASE and not is_followed]
                governing, is_direct, display = "", False, None
                continue
            if text in _ENDING_CONDITION:
                waiting[:] = [each for each in waiting if text == "if" and found[each].word in _OPENING_CASE]
            if text in _CONCLUDING:
                governing, is_direct, is_followed = "", False, True
            elif text in _SUPPOSING or text in _NARROWING:
                governing, is_direct = text, text in _SUPPOSING
            elif text == ",":
                is_direct = False
    govern(len(passages) if display is None else display)
    return found


def _words(passage: Passage) -> list[tuple[str, int]]:
    """Each with its offset. Of a formula, only the full stop that closes it."""
    if isinstance(passage, str):
        return [(word[0].lower(), word.start()) for word in _WORD.finditer(passage)]
    ending = spelling(passage.tokens[-60:]) if isinstance(passage, Formula) else ""
    return [(".", 0)] if _CLOSED.search(ending) else []
