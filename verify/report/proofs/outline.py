"""A proof as sentences, with each side argument below the sentence that it supports.

Bookkeeping and routine side conditions are left out. If the proof is still too long, the deepest side arguments are
summarised by their number of steps, one level after another.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symbolic.language.build import FALSE, TRUE
from symbolic.language.tree import Bind, Expr, Var
from verify.claims.model import Proposition
from verify.engine.results import Certified
from verify.kernel.checker import first_goal
from verify.kernel.goal import Goal
from verify.kernel.rules.facts import fact_claim
from verify.kernel.rules.logic import equal
from verify.report.phrases import counted
from verify.report.proofs.sentences import CLOSING, Sentence, closing, listed, printed_size, reason, shown_or_sized
from verify.report.proofs.tree import Proof, proof_tree, terms_in

_DEEPEST, _BUDGET = 6, 2400
"""Levels of side arguments, and the size of a printed proof: nodes of its formulas, and ten for each sentence."""
_SMALL = 12
_REWRITING = ("rewrite", "name", "entrywise", "pointwise")
_BRANCHING = ("cases", "either", "split", "induct")
_ELEMENTARY = frozenset(
    ("assumption", "have", "cases", "split", "suppose", "either", "fix", "choose", "instantiate", "all_terms", "unfold")
) | frozenset((*_REWRITING, "combine", "coefficients", "compute", "fact", "recur"))


@dataclass(frozen=True, slots=True)
class Line:
    """`lemmas` are the ids of the other claims that the sentence draws on."""

    parts: Sentence
    below: tuple[Line, ...] = ()
    lemmas: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        own = sum(printed_size(part) for part in self.parts if isinstance(part, Expr))
        return 10 + own + sum(line.size for line in self.below)


def outline(proposition: Proposition, evidence: Certified) -> list[Line]:
    """Empty where all is routine, as for a counterexample that is simply evaluated."""
    certificate = evidence.certificate
    proof = proof_tree(first_goal(proposition, certificate, evidence.lemmas), certificate.steps)
    if certificate.verdict in ("refuted", "undefined") and proof.rules <= {"compute", "split", "assumption"}:
        return []
    lemmas = {
        hypothesis: name
        for name in certificate.lemmas
        for hypothesis in Goal.of((evidence.lemmas[name].statement,), TRUE).hypotheses
    }
    for depth in range(_DEEPEST, -1, -1):
        lines = _Narrator(lemmas).told(proof, depth)
        if sum(line.size for line in lines) <= _BUDGET:
            return lines
    return list(_cut_short(lines, proof))


def _cut_short(lines: Sequence[Line], proof: Proof) -> Iterator[Line]:
    left = _BUDGET
    for line in lines:
        if (left := left - line.size) < 0:
            break
        yield line
    yield Line((f"The rest is in the certificate, which has {counted(proof.steps, 'step')}.",))


def _is_routine(proof: Proof) -> bool:
    """A side condition that a reader takes in at a glance, such as the sign of a product of positive factors."""
    conclusion = proof.goal.conclusion
    while conclusion.op in ("forall", "implies"):
        conclusion = conclusion.children[-1]
    if proof.rule == "assumption" or conclusion.op in ("is_integer", "at") or proof.rules == {"compute"}:
        return True
    if not proof.rules <= _ELEMENTARY:
        return False
    is_sign = conclusion.op in ("lt", "le", "ne") and any(side.rational == 0 for side in conclusion.args)
    return printed_size(conclusion) <= (3 * _SMALL if is_sign else _SMALL) and proof.steps <= 3 * _SMALL


def _is_identity(proof: Proof) -> bool:
    return proof.rule == "combine" and proof.goal.conclusion.op == "eq" and not proof.arguments[0]


class _Narrator:
    def __init__(self, lemmas: dict[Expr, str]) -> None:
        self.lemmas = lemmas
        self.said: set[Expr] = set()
        self.cited: set[str] = set()
        self.shown: dict[Expr, frozenset[Expr]] = {}

    def told(self, proof: Proof, depth: int) -> list[Line]:
        """Follows the main line, which is each rule's last subgoal."""
        lines: list[Line] = []
        stated = proof.goal.conclusion
        while True:
            conclusion = proof.goal.conclusion
            is_last = proof.rule in CLOSING or not proof.children
            if conclusion is not stated and not is_last and proof.rule not in (*_REWRITING, "split"):
                lines += [Line(("It remains to show ", shown_or_sized(conclusion), "."))] * (conclusion is not FALSE)
                stated = conclusion
            if is_last:
                sentence = closing(proof)
                return [*lines, *[Line(sentence, self.sides(proof, len(proof.children), depth))] * bool(sentence)]
            if proof.rule in _BRANCHING:
                live = [i for i, child in enumerate(proof.children) if not self.is_passed_over(proof, child)]
                if proof.rule != "split" or len(live) > 1:
                    return [*lines, *self.branches(proof, live, depth)]
                proof = proof.children[live[0] if live else -1]
                stated = proof.goal.conclusion if conclusion is stated else stated
                continue
            lines += self.step(proof, depth)
            if proof.rule not in _REWRITING:
                stated = proof.subgoals[-1].conclusion
            proof = proof.children[-1]

    def is_passed_over(self, proof: Proof, child: Proof) -> bool:
        return proof.rule == "split" and _is_routine(child)

    def supported(self, sentence: Sentence, proof: Proof, depth: int) -> Line:
        """The sentence, then the proof of what it asserts."""
        conclusion = proof.goal.conclusion
        if conclusion in self.shown and self.shown[conclusion] <= set(proof.goal.hypotheses) and proof.steps > 2:
            return Line((*sentence, " (As above.)"))
        if depth <= 0:
            return Line((*sentence, f" ({counted(proof.steps, 'step')} of the certificate.)"))
        below = self.told(proof, depth - 1)
        self.shown[conclusion] = proof.needs
        return Line(sentence, tuple(below))

    def sides(self, proof: Proof, count: int, depth: int) -> tuple[Line, ...]:
        lines: list[Line] = []
        for i, child in enumerate(proof.children[:count]):
            if not _is_routine(child):
                given = (", given ", *listed(proof.gained(i))) if proof.gained(i) else ()
                if child.rule in CLOSING and not given and depth > 0:
                    lines += self.told(child, depth - 1)
                else:
                    sentence = "Here ", shown_or_sized(child.goal.conclusion), *given, "."
                    lines.append(self.supported(sentence, child, depth))
        return tuple(lines)

    def branches(self, proof: Proof, live: Sequence[int], depth: int) -> Iterator[Line]:
        for number, i in enumerate(live, 1):
            child = proof.children[i]
            wanted = shown_or_sized(proof.subgoals[i].conclusion)
            if proof.rule == "split":
                given = (", given ", *listed(proof.assumed(i))) if proof.goal.conclusion.op == "iff" else ()
                sentence: Sentence = f"Part {number}: ", wanted, *given, "."
            elif proof.rule == "induct" and i == 0:
                sentence = "By induction on ", *terms_in(proof.arguments), ". The first case is ", wanted, "."
            elif proof.rule == "induct":
                sentence = "For the step, assume ", *listed(proof.assumed(i)), ", and show ", wanted, "."
            else:
                sentence = f"Case {number}", *((": ", *listed(proof.assumed(i))) if proof.assumed(i) else ()), "."
            yield self.supported(sentence, child, depth)

    def step(self, proof: Proof, depth: int) -> list[Line]:
        """One step of the main line."""
        conclusion, remaining = proof.goal.conclusion, proof.subgoals[-1].conclusion
        sides = len(proof.children) - 1
        match proof.rule, proof.arguments:
            case "fix", (Var() as x,) if isinstance(conclusion, Bind) and (x.name != conclusion.variables[0].name):
                return [Line(("Take any ", x, *((" with ", *listed(proof.assumed())) if proof.assumed() else ()), "."))]
            case "suppose", _ if remaining is FALSE:
                return [Line(("Suppose, to the contrary, ", *listed(proof.assumed()), "."))]
            case "fix" | "suppose" | "all_terms" | "entrywise", _:
                return []
            case "choose", (Expr() as value,) if isinstance(conclusion, Bind):
                return [Line(("Take ", equal(conclusion.variables[0], value), "."))]
            case "obtain", (_, Var() as x):
                return [Line(("Let ", x, " be such that ", *listed(proof.assumed() or (TRUE,)), "."))]
            case "name", (Var() as x, Expr() as value):
                self.said.add(equal(x, value))
                return [Line(("Put ", shown_or_sized(equal(x, value)), "."))]
            case "rewrite", (Expr() as old, Expr() as new, *_):
                return self.rewriting(proof, equal(old, new), depth)
            case "pointwise", (Bind() as binder, Expr() as body):
                return self.rewriting(proof, equal(binder.body, body), depth)
            case "have", (Expr() as statement,):
                self.said.add(statement)
                if _is_routine(lemma := proof.children[0]):
                    return []
                if lemma.rule in CLOSING and depth > 0:
                    return self.told(lemma, depth - 1)
                return [self.supported(("We first show ", shown_or_sized(statement), "."), lemma, depth)]
        gained = proof.gained()
        self.said.update(gained)
        below = self.sides(proof, sides, depth)
        if remaining is not conclusion or not gained:
            return [Line((*reason(proof), ", it is enough to show ", shown_or_sized(remaining), "."), below)]
        if proof.rule == "fact":
            return [Line(("We have ", *listed(gained), self.citation(str(proof.arguments[0]), gained), "."), below)]
        line = Line((*reason(proof), ", ", *listed(gained), "."), below)
        if lemma_id := next(filter(None, map(self.lemmas.get, terms_in(proof.arguments))), None):
            line = replace(line, parts=("By an earlier claim, ", *listed(gained), "."), lemmas=(lemma_id,))
        return [line]

    def rewriting(self, proof: Proof, equation: Expr, depth: int) -> list[Line]:
        """An equation that was just stated, or a small simplification, needs no words."""
        side = proof.children[0] if len(proof.children) > 1 else None
        if side is None or equation in self.said:
            return []
        self.said.add(equation)
        if _is_identity(side) or _is_routine(side):
            is_plain = printed_size(equation) <= 2 * _SMALL and _is_identity(side)
            return [] if is_plain else [Line(("Note ", shown_or_sized(equation), "."))]
        return [self.supported(("We use ", shown_or_sized(equation), "."), side, depth)]

    def citation(self, fact: str, statements: Sequence[Expr]) -> str:
        source = fact_claim(fact).source
        if source in self.cited or all(statement.op == "eq" or statement.size <= 4 for statement in statements):
            return ""
        self.cited.add(source)
        return f" ({source})"
