"""Macros: reading their definitions, and what a call puts in its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from symbolic.language.syntax import LanguageError
from symbolic.latex.tokens import Stream, Token, spelling
from symbolic.latex.words import words

KEPT = frozenset(
    "\\" + name
    for name in words(
        """begin end label ref eqref cref Cref autoref tag nonumber notag left right middle big Big bigg Bigg
    stackrel overset underset overbrace underbrace frac sqrt text mbox color textcolor item par input include
    section subsection subsubsection paragraph chapter appendix maketitle caption footnote cite proof endproof
    qed qedhere widebar widehat widetilde widecheck coloneqq eqqcolon small footnotesize normalsize large
    Large [ ] ( ) \\"""
    )
)
"""Commands that papers redefine only to change how they look. They keep their standard meaning."""

MARKED_RELATION = re.compile(r"\\[a-z]*(stackrel|overset)", re.IGNORECASE)
"""A paper's own variant of a command that sets a mark on a relation."""
_PROGRAMMING = re.compile(r"\\(?!@ifstar$)\w*@.*|\\(futurelet|loop|catcode|afterassignment|foreach|write)")


@dataclass(frozen=True, slots=True)
class Macro:
    """`endings` has, for each parameter, the token that ends it, or nothing. `default` makes the first optional.

    `opaque`: its meaning cannot be told without running TeX. `alias`: it is the standard command that is its body.
    `delimiter`: a star or a size may stand before its arguments.
    """

    body: tuple[Token, ...] = field(default=(), compare=False)
    endings: tuple[str, ...] = ()
    default: tuple[Token, ...] | None = None
    opaque: bool = False
    alias: bool = False
    delimiter: bool = False
    spelt: str = ""

    def replacement(self, call: Token, stream: Stream) -> list[Token]:
        """Takes the arguments from the stream."""
        arguments: list[Sequence[Token]] = []
        if self.delimiter and not stream.take("*"):
            stream.optional(call)
        if self.default is not None:
            given = stream.optional(call)
            arguments.append(made_by(call, self.default) if given is None else given)
        for ending in self.endings[len(arguments) :]:
            arguments.append(stream.until(ending, call) if ending else stream.argument(call))
        result: list[Token] = []
        body = iter(made_by(call, self.body))
        for token in body:
            after = next(body, token) if token.text == "#" else token
            is_parameter = token.text == "#" and after.text in map(str, range(1, len(arguments) + 1))
            result += arguments[int(after.text) - 1] if is_parameter else (after,)
        return result


OPAQUE = Macro(opaque=True)


def made_by(call: Token, tokens: Sequence[Token]) -> list[Token]:
    via = call.via | {call.text}
    return [Token(token.text, call.source, call.start, call.end, via) for token in tokens]


def macro(
    body: Sequence[Token], endings: Sequence[str] = (), default: Sequence[Token] | None = None, delimiter: bool = False
) -> Macro:
    opaque = any(_PROGRAMMING.fullmatch(token.text) for token in body if len(token.text) > 2)
    optional = None if default is None else tuple(default)
    return Macro(tuple(body), tuple(endings), optional, opaque, False, delimiter, spelling(body))


def read_def(command: Token, stream: Stream) -> tuple[str, Macro]:
    """`\\def\\name#1#2{…}`, where one token may end each parameter."""
    name, parameters = spelling(stream.argument(command)), stream.until("{", command)
    body, endings = stream.until("}", command), list[str]()
    texts = [token.text for token in parameters]
    while texts[:2] == ["#", str(len(endings) + 1)]:
        ending = texts[2] if texts[2:3] not in ([], ["#"]) else ""
        endings.append(ending)
        del texts[: 3 if ending else 2]
    return name, OPAQUE if texts else macro(body, endings)


def read_newcommand(command: Token, stream: Stream) -> tuple[str, Macro]:
    """`\\newcommand{\\name}[n][default]{…}`, and the first half of `\\newenvironment`."""
    stream.take("*")
    name, count = _name(command, stream), spelling(stream.optional(command) or ()).strip() or "0"
    if not re.fullmatch("[0-9]", count):
        raise LanguageError("a macro takes at most 9 arguments", command.span, "give their number as one digit")
    default = stream.optional(command)
    return name, macro(stream.argument(command), [""] * int(count), default)


def read_document_command(command: Token, stream: Stream) -> tuple[str, Macro]:
    """`\\NewDocumentCommand`, with mandatory arguments alone."""
    name, kinds = _name(command, stream), spelling(stream.argument(command)).replace(" ", "")
    body = stream.argument(command)
    return name, OPAQUE if kinds.strip("m") else macro(body, [""] * len(kinds))


def read_operator(command: Token, stream: Stream) -> tuple[str, Macro]:
    stream.take("*")
    name, word = _name(command, stream), stream.argument(command)
    return name, macro([command.saying("\\operatorname"), command.saying("{"), *word, command.saying("}")])


def read_delimiter(command: Token, stream: Stream) -> tuple[str, Macro]:
    """`\\DeclarePairedDelimiter\\name{left}{right}`, and its form with `X`, which has a body."""
    name, has_body = _name(command, stream), command.text.endswith("X")
    count = spelling(stream.optional(command) or ()).strip() if has_body else "1"
    left, right = stream.argument(command), stream.argument(command)
    inner = stream.argument(command) if has_body else [command.saying("#"), command.saying("1")]
    body = [command.saying("\\left"), *left, *inner, command.saying("\\right"), *right]
    return name, macro(body, [""] * int(count), delimiter=True) if re.fullmatch("[0-9]", count) else OPAQUE


def _name(command: Token, stream: Stream) -> str:
    return spelling(stream.argument(command)).strip()


READERS = {
    **dict.fromkeys(("\\def", "\\gdef", "\\edef", "\\xdef"), read_def),
    **dict.fromkeys(("\\newcommand", "\\renewcommand", "\\providecommand", "\\DeclareRobustCommand"), read_newcommand),
    **dict.fromkeys((f"\\{how}DocumentCommand" for how in ("New", "Renew", "Declare")), read_document_command),
    **dict.fromkeys(("\\DeclarePairedDelimiter", "\\DeclarePairedDelimiterX"), read_delimiter),
    "\\DeclareMathOperator": read_operator,
}
