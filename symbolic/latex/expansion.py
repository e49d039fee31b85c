"""Expanding a source as TeX would: macros with their scope, switches, and included files.

Where TeX would have to be run to know which branch of a conditional counts, both are read. A macro to which they give
two meanings has none, and stays behind as an unknown command, so that a formula with it is refused.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress

from symbolic.language import limits
from symbolic.language.syntax import LanguageError
from symbolic.latex.files import Folder
from symbolic.latex.macros import KEPT, MARKED_RELATION, OPAQUE, READERS, Macro, macro, made_by, read_newcommand
from symbolic.latex.signs import FRACTIONS
from symbolic.latex.tokens import Stream, Token, spelling

UNKNOWN = "\0"
"""Ends the text of a command whose meaning is not known, whatever it means in standard LaTeX."""
_END_OF_FILE, _END_OF_BRANCHES, _END_OF_ENVIRONMENT = "", "\\end branches", "\\end environment"
_OPENING, _CLOSING = ("{", "\\begingroup", "\\bgroup"), ("}", "\\endgroup", "\\egroup")
_KEPT_ENVIRONMENTS = ("document", "proof", "equation", "align", "eqnarray", "abstract", "pmatrix", "bmatrix", "cases")
_TWO_BRANCHES = ["\\ifthenelse", "\\iftoggle", "\\ifbool", "\\ifdef", "\\ifundef", "\\IfFileExists"]
_TWO_BRANCHES += ["\\@ifundefined", "\\@ifpackageloaded", "\\@ifclassloaded"]
_USUAL = {"\\norm": ("\\lVert", "\\rVert"), "\\abs": ("\\lvert", "\\rvert")}
"""What the packages that define these make of them, for a paper that does not."""
_INPUTS = ("\\input", "\\include", "\\subfile", "\\import", "\\subimport")
_STYLES = {"\\usepackage": ".sty", "\\RequirePackage": ".sty", "\\documentclass": ".cls", "\\LoadClass": ".cls"}


class Expander:
    """Iterating gives the tokens that are left. `\\begin{name}` and `\\end{name}` come as one token each."""

    def __init__(self, tokens: Iterable[Token], macros: Mapping[str, Macro], folder: Folder | None = None) -> None:
        self.stream, self.macros, self.folder = Stream(tokens), dict(macros), folder
        self._snapshot: Mapping[str, Macro] | None = None
        self._groups: list[dict[str, Macro | None]] = []  # what each open group must restore
        self._conditionals: list[bool] = []  # for each open one, whether both of its branches are being read
        self._undecided_calls = 0
        self._made: Counter[tuple[int, int]] = Counter()
        self._total, self._is_global = 0, False
        self._commands: dict[str, Callable[[Token], Token | None]] = {
            **dict.fromkeys(READERS, self._definition),
            **dict.fromkeys(("\\newenvironment", "\\renewenvironment"), self._environment),
            **dict.fromkeys(("\\else", "\\fi"), self._end_branch),
            **dict.fromkeys(_TWO_BRANCHES, self._both_branches),
            **dict.fromkeys((*_INPUTS, *_STYLES), self._include),
            **dict.fromkeys(("\\begin", "\\end", _END_OF_ENVIRONMENT), self._begin_or_end),
            **dict.fromkeys(("\\global", "\\endinput", _END_OF_FILE, _END_OF_BRANCHES), self._mark),
            **dict.fromkeys(("\\AtBeginDocument", "\\ensuremath", "\\@ifstar", "\\mathpalette"), self._unwrap),
            **dict.fromkeys(FRACTIONS, self._brace_arguments),
            "\\let": self._let,
            "\\newif": self._switch,
            "\\expandafter": self._expand_after,
            "\\csname": lambda token: self.stream.push([self._built_name(token)]),
        }

    def snapshot(self) -> Mapping[str, Macro]:
        """The macros as they now are."""
        if self._snapshot is None:
            self._snapshot = dict(self.macros)
        return self._snapshot

    def __iter__(self) -> Iterator[Token]:
        pending = self.stream.pending
        while pending:
            token = pending.pop()
            if len(token.text) == 1 and token.text not in "{}":
                if not (self.folder and self.folder.in_style):
                    yield token
            elif self.folder and self.folder.in_style:
                # A style is read for its definitions alone, and much in it is beyond this reader.
                with suppress(_Malformed):
                    self._step(token, calls=False)
            elif left := self._step(token, calls=True):
                yield left

    def _step(self, token: Token, calls: bool) -> Token | None:
        text = token.text
        if (known := self.macros.get(text)) and not _is_conditional(text, known):
            if not calls and not known.spelt.startswith("\\let\\if"):
                return None
            if known.alias:
                return made_by(token, known.body)[0]
            if known.opaque or (self._in_doubt and text in token.via):
                return token.saying(text + UNKNOWN)
            try:
                self._put(token, known.replacement(token, self.stream))
            except _PastLimit:
                raise
            except LanguageError:
                return token.saying(text + UNKNOWN)
            return None
        if text in _USUAL and calls and self.stream.peek() == "{":
            left, right = (token.saying(sign) for sign in _USUAL[text])
            self.stream.push([left, *self.stream.argument(token), right])
            return None
        if command := self._commands.get(text):
            try:
                return command(token)
            except LanguageError as error:
                raise error if calls or text in (*_INPUTS, *_STYLES) else _Malformed from None
        if text in _OPENING:
            self._groups.append({})
        elif text in _CLOSING:
            self._close_group()
        elif (_is_conditional(text, known) and self.stream.peek() != "{") or known or text in ("\\iftrue", "\\iffalse"):
            return self._conditional(token)
        return token

    @property
    def _in_doubt(self) -> bool:
        return bool(self._undecided_calls) or any(self._conditionals)

    def _put(self, call: Token, tokens: list[Token]) -> None:
        place = id(call.source), call.start
        self._made[place] += len(tokens) + 1
        self._total += len(tokens) + 1
        if self._made[place] > limits.MACRO_TOKENS:
            message = f"`{call.text}` expands to more than {limits.MACRO_TOKENS:,} tokens"
            raise _PastLimit(message, call.span, "see whether it is defined through itself")
        if self._total > limits.PAPER_TOKENS:
            message = f"the macros of this paper expand to more than {limits.PAPER_TOKENS:,} tokens"
            raise _PastLimit(message, call.span, "check its chapters one at a time")
        self.stream.push(tokens)

    def _define(self, name: str, meaning: Macro, is_new: bool = False) -> None:
        is_global, self._is_global = self._is_global, False
        if name in KEPT:
            return
        if MARKED_RELATION.fullmatch(name) and len(meaning.endings) == 2 and meaning.default is None:
            meaning = Macro((meaning.body[0].saying("\\stackrel"),), alias=True) if meaning.body else meaning
        if self._in_doubt and self.macros.get(name, meaning if is_new else None) != meaning:
            meaning = OPAQUE
        if is_global:
            for group in self._groups:
                group.pop(name, None)
        elif self._groups:
            self._groups[-1].setdefault(name, self.macros.get(name))
        self.macros[name], self._snapshot = meaning, None

    def _close_group(self) -> None:
        for name, before in (self._groups.pop() if self._groups else {}).items():
            self._snapshot = None
            if before is None:
                del self.macros[name]
            else:
                self.macros[name] = before

    def _definition(self, token: Token) -> None:
        name, meaning = READERS[token.text](token, self.stream)
        self._is_global |= token.text in ("\\gdef", "\\xdef")
        if token.text in ("\\edef", "\\xdef") and any(part.text in self.macros for part in meaning.body):
            meaning = OPAQUE
        if token.text != "\\providecommand" or name not in self.macros:
            self._define(name, meaning, is_new="renew" not in token.text.lower())

    def _environment(self, token: Token) -> None:
        name, opening = read_newcommand(token, self.stream)
        closing = macro(self.stream.argument(token))
        if name.rstrip("*") not in _KEPT_ENVIRONMENTS and not opening.opaque and not closing.opaque:
            self._define(f"begin {name}", opening, is_new=True)
            self._define(f"end {name}", closing, is_new=True)

    def _let(self, token: Token) -> None:
        name = spelling(self.stream.argument(token))
        self.stream.take("=")
        self.stream.skip_spaces()
        if self.stream.peek():
            other = self.stream.pending.pop()
            self._define(name, self.macros.get(other.text) or Macro((other,), alias=True, spelt=other.text), True)

    def _switch(self, token: Token) -> None:
        name = spelling(self.stream.argument(token))
        self._define(name, Macro(alias=True, spelt="\\iffalse"), is_new=True)
        for value in ("true", "false"):
            self._define(f"\\{name[3:]}{value}", macro([*map(token.saying, ("\\let", name, f"\\if{value}"))]), True)

    def _conditional(self, token: Token) -> Token | None:
        name = known.spelt if (known := self.macros.get(token.text)) else token.text
        holds = {"\\iftrue": True, "\\ifmmode": True, "\\iffalse": False}.get(name)
        if name == "\\ifx" and len(self.stream.pending) > 1:
            holds = self._are_alike(self.stream.pending.pop().text, self.stream.pending.pop().text)
        if holds is not False or self._skip_branch() == "\\else":
            self._conditionals.append(holds is None)
        return token.saying(token.text + UNKNOWN) if holds is None else None

    def _are_alike(self, a: str, b: str) -> bool | None:
        if a == b or (a in self.macros and b in self.macros and OPAQUE not in (self.macros[a], self.macros[b])):
            return a == b or self.macros[a] == self.macros[b]
        return False if 1 in (len(a), len(b)) else None

    def _end_branch(self, token: Token) -> Token | None:
        if not self._conditionals or (token.text == "\\else" and self._conditionals[-1]):
            return token
        if token.text == "\\else":
            self._skip_branch()
        return token if self._conditionals.pop() else None

    def _skip_branch(self) -> str:
        depth, pending = 0, self.stream.pending
        while pending and pending[-1].text != _END_OF_FILE:
            text = pending.pop().text
            if depth == 0 and text in ("\\else", "\\fi"):
                return text
            known = self.macros.get(text)
            is_call = not known and self.stream.peek() == "{" and text not in ("\\iftrue", "\\iffalse")
            depth += (_is_conditional(text, known) and not is_call) - (text == "\\fi")
        return "\\fi"

    def _both_branches(self, token: Token) -> Token:
        _, first, second = (self.stream.argument(token) for _ in range(3))
        self._undecided_calls += 1
        self.stream.push([*first, *second, token.saying(_END_OF_BRANCHES)])
        return token

    def _mark(self, token: Token) -> None:
        if token.text == "\\global":
            self._is_global = True
        elif token.text == _END_OF_BRANCHES:
            self._undecided_calls -= 1
        elif token.text == "\\endinput":
            while not self._in_doubt and self.stream.pending and self.stream.pending[-1].text != _END_OF_FILE:
                self.stream.pending.pop()
        elif self.folder:
            groups, conditionals = self.folder.leave()
            if token.source.file.endswith((".sty", ".cls")):
                del self._groups[groups:], self._conditionals[conditionals:]

    def _unwrap(self, token: Token) -> Token | None:
        first = self.stream.argument(token)
        if token.text == "\\mathpalette":  # its first argument only typesets the second
            return token
        if token.text == "\\@ifstar":
            second = self.stream.argument(token)
            first = first if self.stream.take("*") else second
        self.stream.push([token.saying("{"), *first, token.saying("}")] if token.text == "\\ensuremath" else first)
        return None

    def _brace_arguments(self, token: Token) -> Token:
        """In `\\frac\\a\\b` each macro is one argument, however many tokens it expands to."""
        if self.stream.peek() not in ("", "}"):
            top = self.stream.argument(token)
            bottom = self.stream.argument(token) if self.stream.peek() not in ("", "}") else []
            opening, closing = token.saying("{"), token.saying("}")
            self.stream.push([opening, *top, closing, opening, *bottom, closing])
        return token

    def _expand_after(self, token: Token) -> None:
        if len(self.stream.pending) > 1:
            first, second = self.stream.pending.pop(), self.stream.pending.pop()
            if second.text == "\\expandafter" or (left := self._step(second, calls=True)):
                self.stream.push([second if second.text == "\\expandafter" else left or second])
            self.stream.push([first])

    def _built_name(self, token: Token) -> Token:
        return token.saying("\\" + self.expanded_text(self.stream.until("\\endcsname", token)))

    def expanded_text(self, tokens: list[Token]) -> str:
        """For a name or a path, whose macros take no arguments."""
        stream, parts = Stream(tokens), []
        for _ in range(limits.MACRO_TOKENS):
            if not stream.pending:
                break
            token = stream.pending.pop()
            if (known := self.macros.get(token.text)) and not (known.endings or known.alias or known.opaque):
                stream.push(known.body)
            else:
                parts.append(token.text)
        return "".join(parts).strip()

    def _begin_or_end(self, token: Token) -> Token | None:
        name = self.expanded_text(self.stream.argument(token))
        code = self.macros.get(f"{token.text[1:]} {name}")
        if token.text == "\\begin":
            self._groups += [{}] * (name != "document")
            if code and "proof" not in name.lower():
                self._put(token, code.replacement(token, self.stream))
            return token.saying(f"\\begin{{{name}}}")
        if code and "proof" not in name.lower():
            closing = map(token.saying, (_END_OF_ENVIRONMENT, "{", name + " ", "}"))
            self._put(token, [*made_by(token, code.body), *closing])
            return None
        if name == "document":
            self._conditionals.clear()
            self._mark(token.saying("\\endinput"))
        else:
            self._close_group()
        return token.saying(f"\\end{{{name}}}")

    def _include(self, token: Token) -> Token | None:
        """A source that is not there leaves its command behind, since it may have held a part of a proof."""
        if self.folder is None:
            return token
        self.stream.optional(token)
        if self.stream.peek() == "{":
            parts = [self.stream.argument(token) for _ in range(2 if "import" in token.text else 1)]
        else:
            self.stream.skip_spaces()
            parts = [[]]
            while self.stream.pending and self.stream.pending[-1].text not in (" ", "\\par", "\\relax", "}", ""):
                parts[0].append(self.stream.pending.pop())
        path, suffix = "/".join(map(self.expanded_text, parts)), _STYLES.get(token.text, ".tex")
        name, _, others = path.partition(",") if suffix == ".sty" else (path, "", "")
        if others.strip():
            self.stream.push([token, *map(token.saying, ("{", others, "}"))])
        tokens = self.folder.enter(name.strip(), suffix, token, (len(self._groups), len(self._conditionals)))
        if tokens is None:
            return token if suffix == ".tex" else None
        self.stream.push(tokens)
        return None


class _PastLimit(LanguageError):
    """Ends the reading, where a call that lacks its arguments costs only the formula that it is in."""


class _Malformed(Exception):
    """A command of a style file that is not used as this reader expects."""


def _is_conditional(text: str, known: Macro | None) -> bool:
    if known:
        return text.startswith("\\if") and (known is OPAQUE or (known.alias and known.spelt.startswith("\\if")))
    return text.startswith("\\if") and text != "\\iff" and text not in _TWO_BRANCHES
