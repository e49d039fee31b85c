"""A proof as sentences, with each side argument below the sentence that it supports.

A long statement that is needed again gets a number. If the proof is too long, the deepest side arguments are
summarised by their number of steps, one level after another.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic.language.build import FALSE, TRUE, conjuncts, normal
from symbolic.language.sorts import BOOL
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from symbolic.language.tree import Expr, Var
from verify.claims.model import Claim
from verify.engine.results import Certified
from verify.kernel.checker import first_goal
from verify.kernel.goal import Goal
from verify.kernel.meaning import defined
from verify.report.patience import in_time
from verify.report.phrases import counted
from verify.report.proofs.essence import essence
from verify.report.proofs.narration import Draft, Narrator
from verify.report.proofs.notation import Notation
from verify.report.proofs.routine import printed_size
from verify.report.proofs.tree import Proof, proof_tree, terms_in

_DEEPEST, ROOM = 6, 2600
"""Levels of side arguments, and the size of a printed proof: nodes of its formulas, and ten for each sentence."""
_WORTH_A_NUMBER = 16


@dataclass(frozen=True, slots=True)
class Line:
    """With a `lemma`, the parts follow "By" and that claim. A heading opens a side argument."""

    parts: tuple[str | Node, ...]
    below: tuple[Line, ...] = ()
    lemma: str = ""
    is_heading: bool = False

    @property
    def size(self) -> int:
        own = sum(1 for part in self.parts if isinstance(part, Node) for _ in part.walk())
        return 10 + own + sum(line.size for line in self.below)


def outline(claim: Claim, evidence: Certified, room: int = ROOM) -> list[Line]:
    """Empty for a counterexample that is simply evaluated."""
    steps = counted(len(evidence.certificate.steps), "step")
    late = Line((f"The time ran out in writing the proof. It is in the certificate, which has {steps}.",))
    return in_time(lambda: _outline(claim, evidence, room), [late])


def _outline(claim: Claim, evidence: Certified, room: int) -> list[Line]:
    certificate, proposition = evidence.certificate, claim.proposition
    is_witnessed = certificate.verdict in ("refuted", "undefined")
    if is_witnessed and [step.rule for step in certificate.steps] == ["compute"]:
        return []
    proof = proof_tree(first_goal(proposition, certificate, evidence.lemmas), certificate.steps)
    given = {name: Goal.of([evidence.lemmas[name].statement], TRUE).hypotheses for name in certificate.lemmas}
    lemmas = {hypothesis: name for name, hypotheses in given.items() for hypothesis in hypotheses}
    has_value = frozenset(conjuncts(normal(defined(proposition.statement))))
    names = {x.name for step in certificate.steps for x in terms_in(step.arguments) if isinstance(x, Var)}
    notation = Notation(claim, names)
    authors = frozenset(essence(normal(step.expr)) for step in claim.proof if step.kind == "have" and step.expr)
    mechanical: dict[Proof, bool] = {}
    for depth in range(_DEEPEST, -1, -1):
        drafts = Narrator(lemmas, has_value, authors, mechanical).told(
            proof, depth, is_stated=certificate.verdict == "proved"
        )
        if depth == _DEEPEST:
            notation.choose_letters(list(dict.fromkeys(_formulas(drafts)))[:400])
        lines = _written(drafts, notation)
        if sum(line.size for line in lines) <= room:
            return lines or ([] if is_witnessed else [Line(("This is immediate.",))])
    return list(_cut_short(lines, proof.steps, room))


def _formulas(drafts: Sequence[Draft]) -> Iterator[Expr]:
    for draft in drafts:
        yield from (part for part in draft.parts if isinstance(part, Expr))
        yield from _formulas(draft.below)


def _written(drafts: Sequence[Draft], notation: Notation) -> list[Line]:
    counts = Counter(_formulas(drafts))
    numbers: dict[Expr, str] = {}
    names: set[str] = set()

    def formula(expr: Expr) -> tuple[str | Node, ...]:
        if expr in numbers:
            return (numbers[expr],)
        if expr is FALSE:
            return ("a contradiction",)
        node = notation.node(expr)
        labels = [part.label for part in node.walk()] if node else []
        names.update(labels)
        shown = node or f"⟨a formula of {printed_size(expr):,} operations⟩"
        if expr.sort != BOOL or counts[expr] == 1 or 0 < len(labels) < _WORTH_A_NUMBER:
            return (shown,)
        numbers[expr] = f"({len(numbers) + 1})"
        return shown, f" {numbers[expr]}"

    def line(draft: Draft) -> Line:
        parts = tuple(piece for part in draft.parts for piece in ((part,) if isinstance(part, str) else formula(part)))
        return Line(parts, tuple(map(line, _joined(draft.below, notation))), draft.lemma, draft.is_heading)

    lines = list(map(line, _joined(drafts, notation)))
    for letter in sorted(notation.letters, key=lambda letter: -letter.body.size):
        if letter.name in names:
            definition = notation.definition(letter)
            names.update(part.label for part in definition.walk())
            lines.insert(0, Line(("Write ", definition, ".")))
    return lines


def _joined(drafts: Sequence[Draft], notation: Notation) -> list[Draft]:
    """Remarks in a row become one sentence, and no formula follows straight on from the one before it."""
    joined: list[Draft] = []
    for draft in drafts:
        last = joined[-1] if joined else None
        if not draft.below and not draft.is_heading and _says_nothing(draft, notation):
            continue
        is_remark = draft.parts[0] in ("Note that ", "Put ") and not draft.below
        if last and is_remark and last.parts[0] == draft.parts[0]:
            if draft.parts[1] in last.parts:
                continue
            joined[-1] = replace(last, parts=(*last.parts[:-1], ", ", *draft.parts[1:]))
        elif last and _follows_on(draft, joined[-2:]):
            joined.append(replace(draft, parts=("Hence ", draft.parts[0], ".")))
        elif last and isinstance(draft.parts[0], Expr):
            joined.append(replace(draft, parts=("Then ", *draft.parts)))
        else:
            joined.append(draft)
    return joined


def _follows_on(draft: Draft, before: Sequence[Draft]) -> bool:
    """Does it follow from what has just been said, and from plain bounds on variables?"""
    if draft.parts[1:2] != (" follows from ",) or draft.parts[-1] != "." or draft.below:
        return False
    recent = {part for each in before for part in each.parts}
    premises = [part for part in draft.parts[2:] if isinstance(part, Expr) and part.size > 3]
    return isinstance(draft.parts[0], Expr) and bool(premises) and recent.issuperset(premises)


def _says_nothing(draft: Draft, notation: Notation) -> bool:
    """As it is written, does it compare a term with itself, or infer a statement from itself?"""
    nodes = [notation.node(part) for part in draft.parts if isinstance(part, Expr)]
    if not nodes or (first := nodes[0]) is None:
        return False
    if draft.parts[1:2] == (" follows from ",):
        return surface_text(first) in (surface_text(node) for node in nodes[1:] if node)
    return len(nodes) == 1 and first.label in ("==", "<=") and len(set(map(surface_text, first.children))) == 1


def _cut_short(lines: Sequence[Line], steps: int, left: int) -> Iterator[Line]:
    for line in lines:
        if (left := left - line.size) < 0:
            break
        yield line
    yield Line((f"The rest is in the certificate, which has {counted(steps, 'step')}.",))
