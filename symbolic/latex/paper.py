"""A paper as a list of passages (prose, inline formulas and displays), with its labels, theorems and proofs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from symbolic.language.syntax import LanguageError, Span, did_you_mean
from symbolic.latex.expansion import Expander
from symbolic.latex.files import Folder
from symbolic.latex.macros import OPAQUE, Macro
from symbolic.latex.tokens import Token, spelling

_DISPLAY = re.compile(
    r"\\begin\{(equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|IEEEeqnarray|dmath|empheq)\*?\}"
)
_THEOREMS = "theorem lemma proposition corollary claim fact thm lem prop cor restatable"
_NOT_RESULTS = re.compile(r"defin|assum|remark|example|exercise|problem|condition|notation|algorithm|note|hypoth", re.I)
_HEADINGS = ("\\chapter", "\\section", "\\subsection", "\\subsubsection", "\\paragraph")
_REFERENCES = ("\\ref", "\\cref", "\\Cref", "\\autoref", "\\eqref")
_CLOSINGS = {"\\[": "\\]", "\\(": "\\)", "\\begin{math}": "\\end{math}"}


@dataclass(frozen=True, slots=True, eq=False)
class Formula:
    """Expanded tokens, with the macros that were in force. `environment` is empty for a formula in the prose."""

    tokens: tuple[Token, ...]
    macros: Mapping[str, Macro]
    span: Span
    environment: str = ""


@dataclass(frozen=True, slots=True)
class Missing:
    """An `\\input` of a file that is not there."""

    span: Span


Passage = str | Formula | Missing


@dataclass(frozen=True, slots=True)
class Label:
    """`passage` is the display that holds it, or else the first passage after it."""

    span: Span
    passage: int
    in_display: bool = False


@dataclass(eq=False)
class Block:
    """A theorem, a proof, or a section: the passages from `start` to before `end`.

    `labels` are a theorem's own, and for the others those of what they prove. The third lemma, if it has none, has
    the label `lemma #3`.
    """

    kind: str
    span: Span
    start: int
    end: int = 0
    labels: list[str] = field(default_factory=list)


@dataclass
class Paper:
    """`macros` serve formulas that are typed in a claim file: one that changes within the document has no meaning."""

    passages: list[Passage] = field(default_factory=list)
    labels: dict[str, list[Label]] = field(default_factory=dict)
    theorems: list[Block] = field(default_factory=list)
    assumptions: list[Block] = field(default_factory=list)
    proofs: list[Block] = field(default_factory=list)
    macros: Mapping[str, Macro] = field(default_factory=dict)

    def label(self, name: str, which: int | None, span: Span) -> Label:
        found = self.labels.get(" ".join(name.split()), [])
        if not found:
            advice = did_you_mean(name, self.labels) + "Labels in comments and in dead text do not count."
            raise LanguageError(f"the paper has no label `{name}`", span, advice)
        return found[_chosen([each.span for each in found], which, f"the label `{name}` stands", span)]

    def displays(self, start: int = 0, end: int | None = None) -> list[Formula]:
        return [each for each in self.passages[start:end] if isinstance(each, Formula) and each.environment]

    def proofs_of(self, name: str) -> list[Block]:
        names = {name}.union(*(theorem.labels for theorem in self.theorems if name in theorem.labels))
        found = [proof for proof in self.proofs if names.intersection(proof.labels)]
        found = [proof for proof in found if self.displays(proof.start, proof.end)] or found
        return [proof for proof in found if proof.kind != "section"] or found

    def proof(self, name: str, which: int | None, span: Span) -> Block:
        self.label(name, 1, span)
        if not (found := self.proofs_of(" ".join(name.split()))):
            advice = f'a proof follows its theorem, or names it in its title; else use `display("{name}", 1)`'
            raise LanguageError(f"no proof of `{name}` was found", span, advice)
        return found[_chosen([each.span for each in found], which, f"a proof of `{name}` stands", span)]


def _chosen(places: list[Span], which: int | None, what: str, span: Span) -> int:
    if (which is None and len(places) > 1) or not 1 <= (1 if which is None else which) <= len(places):
        listed = " and at ".join(place.location for place in places[:5])
        raise LanguageError(f"{what} at {listed}", span, f"say which in a last argument, from 1 to {len(places)}")
    return (which or 1) - 1


def read_paper(folder: Path, root: str, span: Span) -> Paper:
    """`span` is where the root file was named."""
    files = Folder(folder)
    return _Reader(Expander(files.root(root, span), {}, files)).read()


class _Reader:
    def __init__(self, expander: Expander) -> None:
        self.expander, self.tokens, self.paper = expander, iter(expander), Paper()
        self.results = set(_THEOREMS.split())
        self.assumed = {"assumption", "assump", "ass", "hypothesis"}
        self.prose: list[str] = []
        self.open: list[Block] = []
        self.section: Block | None = None
        self.unclosed: Block | None = None  # a proof that `\proof` opens, and that may have no `\endproof`
        self.awaiting: list[str] = []  # the labels of what an untitled proof would now prove
        self.restated: dict[str, list[str]] = {}

    def read(self) -> Paper:
        for token in self.tokens:
            if len(token.text) == 1 and token.text != "$":
                self.prose.append(token.text)
            else:
                self._command(token)
        for block in (*self.open, self.section):
            self._close(block)
        meanings: dict[str, Macro] = {}
        scopes = {id(each.macros): each.macros for each in self.paper.passages if isinstance(each, Formula)}
        for macros in (*scopes.values(), self.expander.macros):
            for name, meaning in macros.items():
                meanings[name] = meaning if meanings.get(name, meaning) == meaning else OPAQUE
        self.paper.macros = meanings
        return self.paper

    def _here(self) -> int:
        if self.prose:
            self.paper.passages.append("".join(self.prose))
            self.prose = []
        return len(self.paper.passages)

    def _command(self, token: Token) -> None:
        text = token.text
        name = text.partition("{")[2].rstrip("*}")
        is_block = text.startswith("\\begin{") and (name in self.results or _is_proof(name))
        if self.open and self.open[-1] is self.unclosed and (is_block or text in ("\\qed", "\\proof", *_HEADINGS[:-1])):
            self._close(self.open.pop())
        if text in ("$", *_CLOSINGS) or _DISPLAY.fullmatch(text):
            self._formula(token)
        elif text == "\\label":
            label = self._argument()
            self.paper.labels.setdefault(label, []).append(Label(token.span, self._here()))
            if self.open and self.open[-1].kind != "proof":
                self.open[-1].labels.append(label)
        elif text in ("\\newtheorem", "\\declaretheorem", "\\spnewtheorem"):
            self._theorem_kind(token)
        elif text == "\\proof" or (text.startswith("\\begin{") and _is_proof(name)):
            self._proof(token)
        elif text.startswith("\\begin{") and name in self.results | self.assumed:
            self.open.append(block := Block(name, token.span, self._here()))
            if name == "restatable":
                self._title(token)
                block.kind, command = self._argument(), self._argument()
                self.restated["\\" + command] = block.labels
            if block.kind in self.assumed:
                self.paper.assumptions.append(block)
            elif not _NOT_RESULTS.search(block.kind):
                self.paper.theorems.append(block)
        elif self.open and (text == "\\endproof" or (text.startswith("\\end{") and self._ends_block(name))):
            block = self.open.pop()
            self._close(block)
            if not block.labels and block in self.paper.theorems:
                number = sum(
                    each.kind == block.kind for each in self.paper.theorems[: self.paper.theorems.index(block) + 1]
                )
                block.labels.append(f"{block.kind} #{number}")
                self.paper.labels[block.labels[0]] = [Label(block.span, block.start)]
            if block.kind not in self.assumed:
                is_proved = any(proof.labels is block.labels for proof in self.paper.proofs[-1:])
                self.awaiting = [] if block.kind == "proof" or is_proved else block.labels
        elif text in _HEADINGS:
            self._heading(token)
        elif text in self.restated:
            self.awaiting = self.restated[text]
        elif text in ("\\input", "\\include"):
            self._here()
            self.paper.passages.append(Missing(token.span))
        else:
            self.prose.append("\n" if text in ("\\par", "\\item") else " ")

    def _ends_block(self, name: str) -> bool:
        return _is_proof(name) if self.open[-1].kind == "proof" else name in self.results | self.assumed

    def _close(self, block: Block | None) -> None:
        if block and not block.end:
            block.end = self._here()

    def _group(self) -> Iterator[Token]:
        """The expanded tokens of the next argument."""
        depth = 0
        for token in self.tokens:
            depth += (token.text == "{") - (token.text == "}")
            if depth > 0 or token.text not in (" ", "*"):
                yield token
                if depth <= 0:
                    return

    def _argument(self) -> str:
        return label_text(list(self._group())[1:-1])

    def _theorem_kind(self, token: Token) -> None:
        self._title(token)
        name = self._argument()
        self._title(token)
        title = self._argument() if token.text != "\\declaretheorem" else name
        (self.assumed.add if re.search(r"assum|hypoth", title, re.I) else self.assumed.discard)(name.rstrip("*"))
        (self.results.discard if _NOT_RESULTS.search(title) or _is_proof(name) else self.results.add)(name.rstrip("*"))

    def _title(self, token: Token) -> list[Token]:
        """What stands in square brackets after the token, expanded."""
        try:
            title = self.expander.stream.optional(token)
        except LanguageError:
            return []
        return list(Expander(title, self.expander.macros)) if title else []

    def _proof(self, token: Token) -> None:
        title = self._title(token)
        is_titled = token.text != "\\proof" or "Proof" in spelling(self.expander.stream.pending[:-12:-1])
        if not title and self.expander.stream.peek() == "{" and token.text != "\\begin{proof}" and is_titled:
            title = list(self._group())
        if self.open and self.open[-1].kind != "proof":  # it stands inside its theorem, whose statement ends here
            self._close(self.open[-1])
            self.awaiting = self.open[-1].labels
        self.open.append(Block("proof", token.span, self._here(), labels=_proved(title) or self.awaiting))
        self.paper.proofs.append(self.open[-1])
        self.unclosed = self.open[-1] if token.text == "\\proof" else None
        self.awaiting = []

    def _heading(self, token: Token) -> None:
        self.expander.stream.take("*")
        self._title(token)
        title = list(self._group())
        self.prose.append(f"\n{spelling(title)}.\n" if token.text == "\\paragraph" else "\n")
        labels = _proved(title) if "proof" in spelling(title).lower() else []
        if labels or (token.text != "\\paragraph" and not self.open):
            self._close(self.section)
            self.section, self.awaiting = None, labels
        if labels:
            self.section = Block("section", token.span, self._here(), labels=labels)
            self.paper.proofs.append(self.section)

    def _formula(self, opening: Token) -> None:
        pending = self.expander.stream.pending
        is_double = opening.text == "$" and bool(pending) and pending[-1].text == "$"
        if is_double:
            pending.pop()
        closing = _CLOSINGS.get(opening.text) or opening.text.replace("\\begin", "\\end")
        is_display = is_double or closing not in ("$", "\\)", "\\end{math}")
        macros, tokens, depth = self.expander.snapshot(), list[Token](), 0
        for token in self.tokens:
            if token.text == closing and (depth <= 0 or closing != "$"):
                break
            if token.text == "\\par" and closing == "$":  # a stray dollar sign costs only its paragraph
                tokens.append(token.saying("$"))
                break
            depth += (token.text == "{") - (token.text == "}")
            tokens.append(token)
        else:
            if is_display:
                raise LanguageError("this display is never closed", opening.span, f"end it with `{closing}`")
        if is_double and pending and pending[-1].text == "$":
            pending.pop()
        here = self._here()
        environment = (opening.text.partition("{")[2].rstrip("*}") or "displaymath") if is_display else ""
        self.paper.passages.append(Formula(tuple(tokens), macros, opening.span, environment))
        for at, token in enumerate(tokens):
            if token.text == "\\label":
                end = next((i for i in range(at, len(tokens)) if tokens[i].text == "}"), at)
                name = label_text(tokens[at + 1 : end]).removeprefix("{").strip()
                self.paper.labels.setdefault(name, []).append(Label(token.span, here, is_display))


def label_text(tokens: list[Token]) -> str:
    return " ".join(spelling(tokens).split())


def _is_proof(environment: str) -> bool:
    return "proof" in environment.lower() or environment in ("pf", "prf")


def _proved(title: list[Token]) -> list[str]:
    """The labels that a title such as "Proof of Theorem \\ref{a}" names, without those that it only uses."""
    text = re.split(r"\b(?:using|via|by|from|with|assuming|given)\b(?![^{]*\})", spelling(title))[0]
    references = re.findall(rf"(?:{'|'.join(map(re.escape, _REFERENCES))})\*?\s*\{{([^{{}}]*)\}}", text)
    return [" ".join(label.split()) for each in references for label in each.split(",")]
