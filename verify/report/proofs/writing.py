"""The sentences of a proof: "By ⟨the reason and the lines that it draws on⟩, ⟨the statement⟩."."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic.language.build import FALSE, all_of
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.language.tree import Bind, Expr, Num, Var
from symbolic.language.unparse import name, unparse
from verify.claims.model import Claim
from verify.report.grid_points import DIGITS, rounded
from verify.report.proofs.facts import Block, Fact, Scope
from verify.report.proofs.notation import Notation, runs_in
from verify.report.proofs.obvious import is_idle
from verify.report.proofs.quantifiers import in_words
from verify.report.proofs.reasons import Approximately, Cite, Grouped, Lemma, Word, Words, listed
from verify.report.proofs.selection import Selection
from verify.report.proofs.simplifying import Simplifier, printed_size
from verify.search.terms.constants import plain

Part = str | Node | Lemma
Draft = Word | Fact | Node
"""A fact stands for its number."""
_WORTH_REPEATING, _WORTH_RESTATING = 22, 90


@dataclass(frozen=True, slots=True)
class Formula:
    """A statement, and the way in which the proof writes it."""

    meaning: Expr
    node: Node | None


@dataclass(frozen=True, slots=True)
class Line:
    """A sentence, with its number if it is cited, and with the side argument that supports it.

    It `asserts` a statement wherever those that are `supposed`, by itself and by the lines that it stands below, hold.
    If it `introduces` a variable, what it asserts defines that variable for the lines after it.
    """

    parts: tuple[Part, ...]
    below: tuple[Line, ...] = ()
    label: str = ""
    asserts: Formula | None = None
    supposed: tuple[Formula, ...] = ()
    introduces: bool = False

    @property
    def text(self) -> str:
        words = (part.name if isinstance(part, Lemma) else part for part in self.parts)
        return "".join(word if isinstance(word, str) else surface_text(word) for word in words)

    def walk(self) -> Iterator[Line]:
        yield self
        for line in self.below:
            yield from line.walk()


@dataclass(frozen=True, slots=True)
class _Sentence:
    parts: tuple[Draft, ...]
    below: tuple[_Sentence, ...] = ()
    facts: tuple[Fact, ...] = ()
    supposed: tuple[Expr, ...] = ()

    def walk(self) -> Iterator[_Sentence]:
        yield self
        for sentence in self.below:
            yield from sentence.walk()


class Writer:
    """`is_stated`: the conclusion is the claim as the reader has just seen it."""

    def __init__(self, claim: Claim, conclusion: Fact, notation: Notation, is_stated: bool) -> None:
        self.notation, self.is_stated, self.conclusion = notation, is_stated, conclusion
        self.lightly = Simplifier()
        self.numbers: dict[Fact, str] = {}
        self.declared = {each.variable.name for each in claim.proposition.declarations}
        self.runs = list(runs_in(claim.proposition.statement, *claim.proposition.assumptions))

    def _drafted(self) -> list[_Sentence]:
        self.selection = Selection(self.conclusion, self.notation.size)
        self.standing: dict[Scope | None, list[Fact]] = {}
        self.said_with: dict[Fact, Fact] = {}
        for fact in self.selection.lines:
            self.standing.setdefault((None, *self.selection.places[fact])[-1], []).append(fact)
        return self._scope(None, self.conclusion, "the claim" if self.is_stated else "")

    def _choose_letters(self) -> None:
        parts = [part for sentence in self._drafted() for each in sentence.walk() for part in each.parts]
        for fact in self.selection.lines:
            if fact.blocks and fact.blocks[-1].scope.kind == "step" and isinstance(general := fact.statement, Bind):
                for side in general.body.args if general.body.op in ("lt", "le") else ():
                    self.notation.name_potential(side, general.variables[0], general.args[0].args[0])
        formulas = [part.term if isinstance(part, Grouped) else part for part in parts]
        self.notation.choose_letters([part for part in formulas if isinstance(part, Expr)][:400])

    def lines(self) -> list[Line]:
        self._choose_letters()
        sentences = self._drafted()
        every = [each for sentence in sentences for each in sentence.walk()]
        parts = [part for sentence in every for part in sentence.parts]
        cited, count = {part for part in parts if isinstance(part, Fact)}, 0
        for sentence in every:
            if not cited.isdisjoint(sentence.facts):
                count += 1
                self.numbers |= dict.fromkeys(sentence.facts, f"({count})")
        self.defined = {self._run_text(run) for run in self.runs}
        lines = [self._line(sentence) for sentence in sentences]
        return [*self._letters(lines), *lines]

    def _letters(self, lines: Sequence[Line]) -> Iterator[Line]:
        nodes = (part for line in lines for each in line.walk() for part in each.parts if isinstance(part, Node))
        names = {part.label for node in nodes for part in node.walk()}
        definitions: list[Part] = []
        for letter in sorted(self.notation.letters, key=self.notation.length, reverse=True):
            if letter.name in names:
                definition = self.notation.definition(letter)
                names.update(part.label for part in definition.walk())
                definitions[:0] = [", ", definition]
        if definitions:
            yield Line(("Write ", *definitions[1:], "."))

    def _scope(self, scope: Scope | None, result: Fact, subject: str | Fact) -> list[_Sentence]:
        """Its lines, which end with the result. That is called by `subject`, if it has been announced."""
        sentences: list[_Sentence] = []
        facts = self.standing.get(scope, [])
        for fact in facts:
            if fact.supposed_in and fact.supposed_in.kind != "general":
                continue
            is_known = scope.kind == "base" if scope else subject or _ends_absurdly(fact)
            if fact is result and is_known and self._is_general(fact):
                return [*sentences, *self._opened(self.selection.blocks(fact)[0], subject)]
            new = self._sentence(fact, subject if fact is result and not fact.supposed_in else "")
            sentences[-1:] = self._joined(sentences[-1], new) if sentences else [new]
        if result not in facts or result.supposed_in:
            known: tuple[Draft, ...] = ("This is clear",)
            if self.selection.is_numbered(result):
                known = "This is ", self._reference(result)
            elif self.notation.size(result.statement) <= _WORTH_REPEATING and not is_idle(
                self.lightly(result.statement)
            ):
                known = "Clearly ", result.statement
            sentences.append(_Sentence((*known, ".")))
        return sentences

    def _is_general(self, fact: Fact) -> bool:
        return [block.scope.kind for block in self.selection.blocks(fact)] == ["general"]

    def _opened(self, block: Block, subject: str | Fact) -> list[_Sentence]:
        """The lines of a block whose variables and suppositions the reader knows."""
        supposed = tuple(fact.statement for fact in block.scope.supposed)
        inner = self._scope(block.scope, block.result, subject)
        return [replace(sentence, supposed=(*supposed, *sentence.supposed)) for sentence in inner]

    def _joined(self, first: _Sentence, second: _Sentence) -> list[_Sentence]:
        """What one step gives is said in one sentence, unless a part is cited with a weight."""
        is_alike = (
            len(first.parts) > 2
            and first.parts[:-2] == second.parts[:-2]
            and first.parts[0] == "By "
            and second.parts[-1] == "."
        )
        facts = (*first.facts, *second.facts)
        if is_alike and not first.below and not second.below and self.selection.forced.isdisjoint(facts):
            a, b = first.parts[-2], second.parts[-2]
            if isinstance(a, Expr) and isinstance(b, Expr) and {a.op, b.op} <= {"and", "eq", "le", "lt"}:
                self.said_with[second.facts[0]] = first.facts[0]
                return [_Sentence((*first.parts[:-2], all_of(a, b), "."), facts=facts)]
        return [first, second]

    def _sentence(self, fact: Fact, subject: str | Fact = "") -> _Sentence:
        blocks = self.selection.blocks(fact)
        is_long = self.notation.size(fact.statement) > _WORTH_REPEATING
        stated: tuple[Draft, ...] = (fact.statement,)
        if fact.statement is FALSE:
            stated = ("this is impossible",)
        elif subject and (is_long or blocks):
            stated = (subject, " holds")
        if not blocks:
            return _Sentence(self._inference(fact, stated), facts=(fact,))
        if self._is_general(fact):
            inner = self._opened(blocks[0], subject or fact)
            if len(inner) == 1 and inner[0].facts == (blocks[0].result,):
                return replace(
                    inner[0], facts=(fact, blocks[0].result), parts=self._sentence_about(blocks[0].result, stated)
                )
            return _Sentence(("We show that ", *stated, "."), tuple(inner), (fact,))
        below = tuple(self._block(block, number, fact, subject) for number, block in enumerate(blocks, 1))
        return _Sentence(self._sentence_about(fact, stated), below, (fact,))

    def _sentence_about(self, fact: Fact, stated: tuple[Draft, ...]) -> tuple[Draft, ...]:
        if not (blocks := self.selection.blocks(fact)):
            return self._inference(fact, stated)
        if fact.reason.effort is None and blocks[0].scope.kind == "premise":
            return (*self._inference(fact, stated)[:-1], ":")
        if fact.statement.op == "iff" and len(blocks) == 2:
            return "We show that ", *stated, ", in each direction."
        how = {"case": ", case by case", "base": ", by induction"}.get(blocks[0].scope.kind, "")
        grounds = self._grounds(fact)
        return ("We show that ", *stated, how, *((", with ", *grounds) if grounds else ()), ".")

    def _block(self, block: Block, number: int, owner: Fact, subject: str | Fact) -> _Sentence:
        scope = block.scope
        supposed = [
            fact
            for fact in scope.supposed
            if not is_idle(self.lightly(fact.statement)) or scope.kind in ("case", "contrary")
        ]
        statements = listed(fact.statement for fact in supposed)
        self.said_with |= dict.fromkeys(scope.supposed, *scope.supposed[:1])
        opening: tuple[Draft, ...]
        if scope.kind == "base" and isinstance(general := owner.statement, Bind):
            opening = (
                "For ",
                Node(
                    "=", "", (name(general.variables[0].name), self.notation.node(general.args[0].args[0]) or name("…"))
                ),
                ":",
            )
        elif scope.kind == "step":
            opening = "Now assume it for ", scope.variables[0], ", and go on to ", scope.variables[0] + 1, "."
        elif scope.kind == "contrary":
            opening = "Suppose instead that ", *statements, "."
        else:
            opening = (
                (
                    f"Case {number}: " if scope.kind == "case" else "Let " if scope.variables else "Suppose that ",
                    *statements,
                    ".",
                )
                if supposed
                else ("Indeed:",)
            )
        is_same = scope.kind == "case" and block.result.statement is not FALSE
        is_long = scope.kind in ("base", "step") and self.notation.size(block.result.statement) > _WORTH_RESTATING
        inner = self._scope(scope, block.result, (subject or owner) if is_same else "it" * is_long)
        assumed = tuple(fact.statement for fact in scope.supposed)
        if len(inner) == 1 and not inner[0].below and not any(map(self.selection.is_numbered, scope.supposed)):
            return replace(inner[0], parts=(*opening, " ", *inner[0].parts), supposed=(*assumed, *inner[0].supposed))
        if len(inner) == 1 and not inner[0].below and scope.kind == "step":
            parts = (
                "the hypothesis" if isinstance(part, Fact) and part in scope.supposed else part
                for part in inner[0].parts
            )
            return replace(inner[0], parts=(*opening, " ", *parts), supposed=(*assumed, *inner[0].supposed))
        return _Sentence(opening, tuple(inner), tuple(scope.supposed), assumed)

    def _grounds(self, fact: Fact) -> tuple[Draft, ...]:
        grounds = self.selection.grounds(fact)
        cited = sorted(grounds.cited, key=lambda each: each.number)
        others = dict.fromkeys((*((self._reference(each),) for each in cited), *grounds.means))
        own = self._words(fact, fact.reason.by)
        others.pop(own, None)
        if own and others and len(own) > 1:
            return *own, ", and using ", *listed(others)  # type: ignore[arg-type]
        return listed(filter(None, (own, *others)))  # type: ignore[arg-type]

    def _inference(self, fact: Fact, stated: tuple[Draft, ...]) -> tuple[Draft, ...]:
        grounds, since = self._grounds(fact), self._words(fact, fact.reason.since)
        if fact.introduces:
            stated = (
                f"there {'is' if len(fact.introduces) == 1 else 'are'} ",
                *listed(fact.introduces),
                " with ",
                *stated,
            )
        if grounds:
            is_crowded = (
                isinstance(grounds[-1], Expr | Grouped)
                and isinstance(stated[0], Expr)
                and not isinstance(grounds[-1], Var)
            )
            return (
                "By ",
                *grounds,
                " we get " if is_crowded and len(in_words(fact.statement)) == 1 else ", ",
                *stated,
                *since,
                ".",
            )
        if isinstance(stated[0], str):
            return stated[0].capitalize(), *stated[1:], *(since or (" by direct computation",)), "."
        if since:
            return "We have " * isinstance(stated[0], Expr), *stated, *since, "."
        if fact.statement.op in ("lt", "le") and self.notation.size(fact.statement) <= _WORTH_REPEATING:
            return "Clearly ", *stated, "."
        return "By ", "direct computation", ", ", *stated, "."

    def _words(self, fact: Fact, words: Words) -> tuple[Draft, ...]:
        def said(cite: Cite) -> Draft:
            premise = fact.cited.get(cite.statement)
            return self._reference(premise) if premise else cite.statement

        return tuple(said(word) if isinstance(word, Cite) else word for word in words)

    def _reference(self, fact: Fact) -> Draft:
        return self.said_with.get(fact, fact) if self.selection.is_numbered(fact) else fact.statement

    def _line(self, sentence: _Sentence) -> Line:
        parts = [
            self._part(word)
            for part in sentence.parts
            for word in (in_words(part) if isinstance(part, Expr) else (part,))
        ]
        for run in runs_in(*(part for part in sentence.parts if isinstance(part, Expr))):
            if (text := self._run_text(run)) not in self.defined:
                self.defined.add(text)
                parts += [" Here ", *[part for node in self.notation.run_lines(run) for part in (", ", node)][1:], "."]
        fact = sentence.facts[0] if sentence.facts else None
        label = self.numbers.get(fact, "") if fact else ""
        asserts = None if not fact or (fact.supposed_in and fact.supposed_in.kind != "general") else fact.statement
        if asserts and fact and not fact.blocks:
            asserts = all_of(*(each.statement for each in sentence.facts))
        said = Formula(asserts, self.notation.node(asserts)) if asserts else None
        supposed = tuple(Formula(each, self.notation.node(each)) for each in sentence.supposed)
        below = tuple(map(self._line, sentence.below))
        return Line(_compared(parts), below, label, said, supposed, bool(fact and fact.introduces))

    def _run_text(self, run: Bind) -> tuple[str, ...]:
        return tuple(map(surface_text, self.notation.run_lines(run)))

    def _part(self, part: Draft) -> Part:
        if isinstance(part, Fact):
            return self.numbers[part]
        if isinstance(part, Approximately):
            exact, rough = unparse(Num(part.value)), rounded(unparse(Num(part.value)), DIGITS)
            is_exact = plain(part.term).rational == part.value and surface_text(exact) == surface_text(rough)
            return Node("chain", "==" if is_exact else "≈", (self.notation.node(part.term) or name("…"), rough))
        if isinstance(part, Cite):
            part = part.statement
        if isinstance(part, Grouped | Expr):
            term = part.term if isinstance(part, Grouped) else part
            node = self.notation.grouped(term, part.parts) if isinstance(part, Grouped) else self.notation.node(term)
            return node or f"⟨a formula of {printed_size(term):,} operations, which is in the certificate⟩"
        return part


def _ends_absurdly(fact: Fact) -> bool:
    """As the proof that a domain is empty does."""
    return any(block.result.statement is FALSE for block in fact.blocks)


def _compared(parts: Iterable[Part]) -> tuple[Part, ...]:
    """With `x`, " = " and a value as one formula, and likewise a weight, "·" and a number's bracket."""
    joined: list[Part] = []
    for part in parts:
        if isinstance(part, Node) and joined[-1:] == [" = "] and isinstance(left := joined[-2], Node):
            joined[-2:] = [Node("=", "", (left, part))]
        elif part == "·" and isinstance(weight := joined[-1], Node) and weight.kind in ("sum", "neg"):
            joined[-1:] = ["(", weight, ")·"]
        elif isinstance(part, Node) and joined[-1:] in (["·"], [")·"]):
            joined += ["[", part, "]"]
        elif isinstance(part, str) and joined == ["We have "] and part:
            joined[0] = part[0].upper() + part[1:]
        elif part != "":
            joined.append(part)
    return tuple(joined)
