"""From expanded tokens to atoms."""

import re
from collections.abc import Sequence
from dataclasses import replace

from symbolic.language import limits
from symbolic.language.grammar import spelled
from symbolic.language.syntax import LanguageError
from symbolic.latex import signs
from symbolic.latex.atoms import Atom, Atoms, has_sum
from symbolic.latex.expansion import UNKNOWN
from symbolic.latex.fences import fenced
from symbolic.latex.paper import Formula, label_text
from symbolic.latex.tokens import Stream, Token, covering, spelling
from symbolic.latex.words import changes_relation, has_condition

_ONE_NUMBER = ("equation", "multline", "displaymath", "dmath", "")
_MOST_SCRIPTS = 5
_APART = ("{", *signs.THIN_SPACES)


def typeset(formula: Formula) -> tuple[Atoms, dict[str, int]]:
    """The atoms with their brackets paired, and the row of each label."""
    if len(formula.tokens) > limits.LATEX_TOKENS:
        raise LanguageError(f"this formula has more than {limits.LATEX_TOKENS:,} tokens", formula.span, "split it")
    setter, stream = _Setter(formula.environment not in _ONE_NUMBER), Stream(formula.tokens)
    if formula.tokens and formula.environment in ("alignat", "IEEEeqnarray", "empheq"):
        stream.optional(formula.tokens[0])
        stream.argument(formula.tokens[0])
    return fenced(setter.sequence(stream, "")), setter.labels


class _Setter:
    def __init__(self, numbers_rows: bool) -> None:
        self.labels: dict[str, int] = {}
        self.row, self.depth, self.numbers_rows = 0, 0, numbers_rows

    def atom(self, kind: str, text: str, token: Token, font: str = "", parts: Sequence[Atoms] = ()) -> Atom:
        span = covering(token.span, parts[-1][-1].span) if parts and parts[-1] else token.span
        return Atom(kind, text, span, token.via, self.row, font, parts=tuple(parts))

    def sequence(self, stream: Stream, font: str) -> list[Atom]:
        atoms: list[Atom] = []
        spaces, before = 0, ""
        while stream.peek():
            stream.skip_spaces()
            token = stream.pending.pop()
            text = token.text
            spaces = spaces + 1 if text in signs.THIN_SPACES else 0
            if text in signs.FONT_SWITCHES:
                font = signs.FONT_SWITCHES[text]
            elif text in ("\\over", "\\choose"):
                parts = tuple(atoms), tuple(self.group(stream.pending[::-1], font, token))
                return [self.atom("frac" if text == "\\over" else "binom", "", token, parts=parts)]
            elif text in ("_", "^", "'"):
                self.attach(atoms, token, stream, font)
            elif spaces == 3:
                atoms.append(self.atom("layout", "gap", token))
            else:
                for atom in self.item(token, stream, font, atoms[-1] if atoms else None):
                    _append(atoms, atom, joined=len(text) == 1 and text != "{" and before not in _APART)
            before = text
        return atoms

    def group(self, tokens: Sequence[Token], font: str, owner: Token) -> list[Atom]:
        self.depth += 1
        if self.depth > limits.LATEX_NESTING:
            raise LanguageError(f"this formula is nested more than {limits.LATEX_NESTING} deep", owner.span, "split it")
        atoms = self.sequence(Stream(tokens), font)
        self.depth -= 1
        return atoms

    def operand(self, owner: Token, stream: Stream, font: str) -> Atoms:
        """A group, or one command with its own arguments, as in `x_\\mathrm{max}`."""
        tokens = [*stream.pending[-1:]] if stream.peek() == "" else []
        while not tokens or (tokens[-1].text in (*signs.FONTS, *signs.ACCENTS, *signs.TEXTS, "\\sqrt")):
            is_group = stream.peek() == "{"
            inner = stream.argument(owner)
            tokens += [owner.saying("{"), *inner, owner.saying("}")] if is_group else inner
        for _ in range(2 if tokens[-1].text in signs.FRACTIONS else tokens[-1].text == "\\mathpalette"):
            tokens += [owner.saying("{"), *stream.argument(owner), owner.saying("}")]
        return tuple(self.group(tokens[1:-1] if tokens[0].text == "{" else tokens, font, owner))

    def attach(self, atoms: list[Atom], token: Token, stream: Stream, font: str) -> None:
        is_bare_digit = token.text != "'" and stream.peek().isdigit()
        script = (self.atom("sign", "'", token),) if token.text == "'" else self.operand(token, stream, font)
        if is_bare_digit and stream.pending and stream.pending[-1].text.isdigit():
            script = (self.atom("bad", "only the first digit is printed in this script", token),)
        if script and atoms and atoms[-1].kind != "layout" and len(atoms[-1].scripts) < _MOST_SCRIPTS:
            atoms[-1] = atoms[-1].with_script("_" if token.text == "_" else "^", script)
        elif script:
            atoms.append(self.atom("bad", "this script has nothing to stand on", token))

    def item(self, token: Token, stream: Stream, font: str, before: Atom | None) -> Sequence[Atom]:
        text = token.text
        if text == "{":
            inner = self.group(stream.until("}", token), font, token)
            if has_sum(inner) and (stream.peek() in ("^", "_") or (before and before.kind == "word")):
                return [self.atom("bad", "these braces group a sum, but are not printed", token)]
            return inner
        if letter := _letter(text):
            return [self.atom("letter", letter[0], token, font if font not in ("", "plain") else letter[1])]
        if text.isdigit() and text.isascii():
            return [self.atom("number", text, token, font)]
        if text in signs.SIZES:
            return self.bracket(token, stream)
        for kind, table in _SIMPLE.items():
            if text in table:
                return [self.atom(kind, table[text], token)]
        if text in signs.UNSEEN or text in signs.THIN_SPACES:
            return []
        if text in signs.OPERATORS:
            return [self.atom("word", text[1:], token)]
        if text == "#" and stream.peek().isdigit():
            return [self.atom("hole", spelling(stream.argument(token)), token)]
        if text in ("\\begin{cases}", "\\begin{dcases}") and before and before.kind == "relation":
            return [
                self.atom("bad", "a value that is given by cases is not read", token),
                *self.environment(token, stream, font),
            ]
        if (layout := self.layout(token, stream)) is not None:
            return layout
        return self.construct(token, stream, font)

    def bracket(self, size: Token, stream: Stream) -> list[Atom]:
        side, tokens = signs.SIZES[size.text], stream.argument(size)
        text = spelling(tokens).strip()
        text = {"<": "\\langle", ">": "\\rangle"}.get(text, text)
        if text in signs.BARS and side:
            kind = {"l": "open", "r": "close", "m": "sign"}[side]
            return [replace(self.atom(kind, signs.BARS[text], size), span=covering(size.span, tokens[-1].span))]
        if text in ("", "."):
            return []
        atoms = self.group([tokens[0].saying(text)], "", size)
        return [replace(atom, span=covering(size.span, atom.span)) for atom in atoms]

    def layout(self, token: Token, stream: Stream) -> list[Atom] | None:
        text = token.text
        if text in ("\\\\", "\\cr"):
            if stream.pending and stream.pending[-1].text == "*":  # after a space it is an entry of a matrix
                stream.pending.pop()
            if re.match(r"\[\s*-?[\d.]+\s*(pt|em|ex|mm|cm|in|\\\w+)\s*\]", spelling(stream.pending[:-20:-1]).strip()):
                stream.optional(token)
            self.row += self.numbers_rows and self.depth == 0
            return [self.atom("layout", "row", token)]
        if text == "&" or text in signs.WIDE_SPACES:
            return [self.atom("layout", "&" if text == "&" else "gap", token)]
        if text in ("\\kern", "\\mkern", "\\hskip", "\\mskip"):
            length = re.match(r"\s*-?[\d.]+\s*[a-z]{2}", spelling(stream.pending[:-20:-1]))
            del stream.pending[len(stream.pending) - (length.end() if length else 0) :]
            return [] if length else None
        if text in ("\\addtocounter", "\\setcounter"):
            stream.argument(token), stream.argument(token)
            return []
        if text not in ("\\label", "\\tag", "\\intertext", "\\shortintertext", "\\hspace", *signs.UNSEEN_ARGUMENT):
            return None
        stream.take("*")
        argument = stream.argument(token)
        if text == "\\label":
            self.labels[label_text(argument)] = self.row
        elif text == "\\hspace":
            is_small = re.match(r"\s*(-|0*\.\d*\s*e[mx]|\d\s*(pt|mm))", spelling(argument))
            return [] if is_small else [self.atom("layout", "gap", token)]
        elif text == "\\tag" and has_condition(spelling(argument)):
            return [self.atom("bad", "this remark holds a condition", token)]
        return [self.atom("layout", "row", token)] if "intertext" in text else []

    def construct(self, token: Token, stream: Stream, font: str) -> Sequence[Atom]:
        text = token.text
        if text in signs.FONTS:
            stream.take("*" if text == "\\operatorname" else "\0")
            inner = "bf" if font == "bf" and signs.FONTS[text] in ("rm", "plain") else signs.FONTS[text]
            inner = font if font in ("cal", "bb") and inner == "bf" else inner
            return _from(token, self.operand(token, stream, inner))
        if text in signs.ACCENTS:
            match self.operand(token, stream, font):
                case [Atom("letter") as letter]:
                    return _from(token, [replace(letter, accents=(*letter.accents, signs.ACCENTS[text]))])
                case operand:
                    return [self.atom("command", text, token, parts=[operand])]
        if text in signs.FRACTIONS:
            parts = [self.operand(token, stream, font) for _ in range(2)]
            return [self.atom(signs.FRACTIONS[text], "", token, parts=parts)]
        if text == "\\sqrt":
            degree = [tuple(self.group(given, font, token))] if (given := stream.optional(token)) else []
            return [self.atom("sqrt", "", token, parts=[self.operand(token, stream, font), *degree])]
        if text in signs.TEXTS:
            return self.words(stream.argument(token), signs.TEXTS[text], token)
        if text in signs.REFERENCES:
            stream.optional(token)
            return [
                self.atom("word", "ref", token, "text", [(self.atom("word", spelling(stream.argument(token)), token),)])
            ]
        if text.startswith("\\begin{"):
            return self.environment(token, stream, font)
        if (marked := self.marked(token, stream, font)) is not None:
            return marked
        return [self.atom("command", text.replace(UNKNOWN, "") if text.startswith("\\") else text, token)]

    def marked(self, token: Token, stream: Stream, font: str) -> Sequence[Atom] | None:
        """Commands that leave their operand as it is."""
        text = token.text
        if text in ("\\stackrel", "\\overset", "\\underset"):
            mark = stream.argument(token)
            aligned = self.item(token.saying("&"), stream, font, None) if stream.take("&") else ()
            base = self.operand(token, stream, font)
            if base and all(atom.kind == "word" for atom in base) and text != "\\stackrel":
                return [base[-1].with_script("_" if "under" in text else "^", tuple(self.group(mark, "", token)))]
            if len(base) != 1 or not (base[0].kind == "relation" or base[0].is_sign("⇒", "⇔")):
                return [self.atom("bad", "a mark is read only on a relation", token)]
            if changes_relation(spelling(mark)):
                return [self.atom("bad", "this mark changes what the relation says", token)]
            is_definition = base[0].text == "==" and re.search(r"def|triangle|Delta", spelling(mark))
            return [*aligned, *_from(token, [replace(base[0], text=":=") if is_definition else base[0]])]
        if text in ("\\underbrace", "\\overbrace"):
            operand = self.operand(token, stream, font)
            if stream.take("_" if "under" in text else "^"):
                self.operand(token, stream, font) if stream.peek() != "{" else stream.argument(token)
            return operand
        if text in ("\\textcolor", "\\raisebox"):
            stream.argument(token)
            return self.group([each for each in stream.argument(token) if each.text != "$"], font, token)
        if text == "\\mathpalette":
            operand = self.operand(token, stream, font)
            return operand if len(operand) == 1 and operand[0].is_sign("⊤", "·") else None
        if text == "\\not" and stream.peek() in ("=", "\\in"):
            return [self.atom("relation", "!=" if spelling(stream.argument(token)) == "=" else "not in", token)]
        return self.operand(token, stream, "bf" if text == "\\vec" else font) if text in signs.WRAPPERS else None

    def words(self, tokens: list[Token], font: str, owner: Token) -> list[Atom]:
        """Text, with the formulas in it."""
        if len(tokens) == 1 and (tokens[0].text.isalpha() or tokens[0].text.isdigit()):
            return _from(owner, self.group(tokens, font, owner))
        atoms, stream, is_joined = list[Atom](), Stream(tokens), False
        while stream.pending:
            token = stream.pending.pop()
            text = token.text
            if text in ("$", "\\("):
                atoms += self.group(stream.until("$" if text == "$" else "\\)", token), "", token)
            elif text in signs.REFERENCES or text in signs.WIDE_SPACES or text in "()[],.:;=<>":
                atoms += self.item(token, stream, "", None)
            elif len(text) == 1 and text not in " ~{}":
                if is_joined:
                    last = atoms.pop()
                    text, token = last.text + text, token._replace(start=last.span.start)
                atoms.append(self.atom("word", text, token, "text"))
            elif text in signs.UNSEEN_ARGUMENT or text == "\\textcolor":
                stream.argument(token)
            is_joined = len(token.text) == 1 and token.text not in " ~{}$()[],.:;=<>"
        return _from(owner, atoms)

    def environment(self, token: Token, stream: Stream, font: str) -> list[Atom]:
        name, body, depth = token.text[7:-1], list[Token](), 1
        while stream.pending:
            body.append(stream.pending.pop())
            depth += (body[-1].text == token.text) - (body[-1].text == f"\\end{{{name}}}")
            if depth == 0:
                break
        inner = Stream(body[:-1])
        if re.match(r"\[[tbclr]\]", spelling(body[:3])):
            inner.optional(token)
        if name in ("array", "alignedat"):
            inner.argument(token)
        atoms = self.group([each for each in inner.pending[::-1] if each.text != "\\hline"], font, token)
        name = name.rstrip("*")
        if name in signs.LAYOUTS or (name in ("array", "cases", "dcases") and _is_system(atoms)):
            return atoms
        if name not in signs.MATRICES:
            return [self.atom("bad", f"the environment `{name}` is not read", token)]
        rows: list[list[list[Atom]]] = [[[]]]
        for atom in atoms:
            if atom.kind != "layout":
                rows[-1][-1].append(atom)
            elif atom.text != "gap":
                rows.append([[]]) if atom.text == "row" else rows[-1].append([])
        rows = [row for row in rows if any(row)]
        entries = [tuple(entry) for row in rows for entry in row]
        matrix = self.atom("matrix", " ".join(str(len(row)) for row in rows), token, parts=entries)
        if brackets := signs.MATRICES[name]:
            return [self.atom("open", brackets[0], token), matrix, self.atom("close", brackets[1], body[-1])]
        return [matrix]


_SIMPLE = {
    "relation": signs.RELATIONS,
    "sign": signs.SIGNS,
    "open": signs.OPENINGS,
    "close": signs.CLOSINGS,
    "bar": signs.BARS,
    "word": {"\\land": "and", "\\lor": "or"},
}


def _is_system(atoms: Sequence[Atom]) -> bool:
    """Each row starts with a statement, and not with a value whose condition follows."""
    marks = "".join(
        "=" if x.kind == "relation" else {"row": ";", "&": "&"}.get(x.text, "") if x.kind == "layout" else "x"
        for x in atoms
    )
    return "=" in marks and all(re.match(r"&*x*&?=|&*$|&+x", row) for row in marks.split(";"))


def _letter(text: str) -> tuple[str, str] | None:
    """The name and the font: `\\varphi` is `phi` in another."""
    if len(text) == 1 and text.isalpha() and (text.isascii() or spelled(text) in signs.GREEK):
        return spelled(text), ""
    name = text[1:].removeprefix("var")
    return (name, "var" if name != text[1:] else "") if text.startswith("\\") and name in signs.GREEK else None


def _from(command: Token, atoms: Sequence[Atom]) -> list[Atom]:
    """The atoms, with the first starting at the command that made them."""
    first = [replace(atom, span=covering(command.span, atom.span), via=atom.via | command.via) for atom in atoms[:1]]
    return [*first, *atoms[1:]]


def _append(atoms: list[Atom], atom: Atom, joined: bool) -> None:
    """Digits make a number, upright letters a word, and `:` with `=` one relation."""
    last = atoms[-1] if atoms and not atoms[-1].scripts else None
    merged: tuple[str, str] | None = None
    if last is None:
        pass
    elif last.is_sign(":") and atom.kind == "relation" and atom.text == "==":
        merged = "relation", ":="
    elif last.kind == "relation" and last.text == "==" and atom.is_sign(":"):
        merged = "relation", "=:"
    elif last.is_sign(".", "…") and atom.is_sign(".") and joined:
        merged = "sign", "…"
    elif last.kind == "word" and last.text == "arg" and atom.kind == "word":
        merged = "word", "arg" + atom.text
    elif joined and atom.kind == "number" and last.kind == "number":
        merged = "number", last.text + atom.text
    elif joined and atom.kind == "number" and last.is_sign("."):
        whole = atoms.pop(-2) if len(atoms) > 1 and atoms[-2].kind == "number" and not atoms[-2].scripts else None
        merged, last = ("number", f"{whole.text if whole else 0}.{atom.text}"), whole or last
    elif joined and last.font == atom.font == "rm" and atom.kind == "letter" and last.kind in ("letter", "word"):
        is_latin = atom.text not in signs.GREEK and last.text not in signs.GREEK and not (last.accents or atom.accents)
        merged = ("word", last.text + atom.text) if is_latin else None
    if merged and last:
        span = covering(last.span, atom.span)
        atoms[-1] = replace(last, kind=merged[0], text=merged[1], span=span, scripts=atom.scripts)
    else:
        atoms.append(atom)
