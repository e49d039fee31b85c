"""A proof as sentences, with each side argument below the sentence that it supports.

Bookkeeping and routine side conditions are left out. If the proof is still too long, the deepest side arguments are
summarised by their number of steps, one level after another.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from symbolic.language.build import FALSE, TRUE, conjuncts, normal
from symbolic.language.names import Call
from symbolic.language.syntax import Node
from symbolic.language.tree import Bind, Expr, Var
from symbolic.language.unparse import unparse
from verify.claims.model import Claim
from verify.engine.results import Certified
from verify.kernel.checker import first_goal
from verify.kernel.goal import Goal
from verify.kernel.meaning import defined
from verify.kernel.rules.facts import fact_claim
from verify.kernel.rules.logic import equal
from verify.report.phrases import counted
from verify.report.proofs.routine import (
    REWRITING,
    goes_without_saying,
    is_elementary,
    is_familiar,
    is_routine,
    printed_size,
)
from verify.report.proofs.sentences import CLOSING, LARGEST, Part, closing, listed, reason
from verify.report.proofs.tree import Proof, proof_tree, terms_in

_DEEPEST, _BUDGET = 7, 2400
"""Levels of side arguments, and the size of a printed proof: nodes of its formulas, and ten for each sentence."""
_PLAIN_EQUATION, _EQUATION_BY_HAND = 20, 45
_BRANCHING = ("cases", "either", "split", "induct")


@dataclass(frozen=True, slots=True)
class Line:
    """`lemmas` are the ids of the other claims that the sentence draws on."""

    parts: tuple[str | Node, ...]
    below: tuple[Line, ...] = ()
    lemmas: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        own = sum(1 for part in self.parts if isinstance(part, Node) for _ in part.walk())
        return 10 + own + sum(line.size for line in self.below)


def outline(claim: Claim, evidence: Certified) -> list[Line]:
    """Empty for a counterexample that is simply evaluated."""
    certificate, proposition = evidence.certificate, claim.proposition
    if certificate.verdict in ("refuted", "undefined") and [step.rule for step in certificate.steps] == ["compute"]:
        return []
    proof = proof_tree(first_goal(proposition, certificate, evidence.lemmas), certificate.steps)
    lemmas = {
        h: name for name in certificate.lemmas for h in Goal.of([evidence.lemmas[name].statement], TRUE).hypotheses
    }
    new_names = {x.name for step in certificate.steps for x in terms_in(step.arguments) if isinstance(x, Var)}
    calls = {e: call for e, call in (claim.wording.calls if claim.wording else {}).items() if call[0] not in new_names}
    has_value = frozenset(conjuncts(normal(defined(proposition.statement))))
    for depth in range(_DEEPEST, -1, -1):
        lines = _Narrator(lemmas, calls, has_value).told(proof, depth)
        if sum(line.size for line in lines) <= _BUDGET:
            return lines or [Line(("This is immediate.",))]
    return list(_cut_short(lines, proof))


def _cut_short(lines: Sequence[Line], proof: Proof) -> Iterator[Line]:
    left = _BUDGET
    for line in lines:
        if (left := left - line.size) < 0:
            break
        yield line
    yield Line((f"The rest is in the certificate, which has {counted(proof.steps, 'step')}.",))


@dataclass
class _Narrator:
    """`has_value` holds the conditions under which the claim is defined. `said` is what the reader has been told."""

    lemmas: Mapping[Expr, str]
    calls: Mapping[Expr, Call]
    has_value: frozenset[Expr]
    said: set[Expr] = field(default_factory=set)
    familiar: set[Expr] = field(default_factory=set)
    cited: set[str] = field(default_factory=set)
    shown: dict[Expr, frozenset[Expr]] = field(default_factory=dict)

    def line(self, *parts: Part, below: Iterable[Line] = ()) -> Line:
        return Line(tuple(part if isinstance(part, str) else self.formula(part) for part in parts), tuple(below))

    def formula(self, expr: Expr) -> str | Node:
        if expr is FALSE:
            return "a contradiction"
        node = unparse(expr, 2 * LARGEST, self.calls)
        is_long = sum(1 for _ in node.walk()) > LARGEST
        return f"⟨a formula of {printed_size(expr):,} operations⟩" if is_long else node

    def told(self, proof: Proof, depth: int, is_stated: bool = True) -> list[Line]:
        """Follows the main line, which is each rule's last subgoal. `is_stated`: the reader has just seen the goal."""
        lines: list[Line] = []
        known = proof.goal.conclusion
        while proof.rule not in CLOSING and proof.children:
            conclusion = proof.goal.conclusion
            if proof.rule in _BRANCHING:
                live = [i for i, child in enumerate(proof.children) if not self.is_passed_over(proof, child)]
                if len(live) > 1 or proof.rule == "induct":
                    is_new = conclusion is not known and conclusion is not FALSE and proof.rule != "split"
                    lines += [self.line("It remains to show ", conclusion, ".")] * is_new
                    return [*lines, *self.branches(proof, live, depth)]
                i = live[0] if live else -1
                if proof.rule != "split" and (assumed := proof.gained(i)):
                    lines.append(self.line("The other cases are plain, so assume ", *listed(assumed), "."))
                    is_stated = False
                proof = proof.children[i]
                known = proof.goal.conclusion if conclusion is known else known
                continue
            sentences = self.step(proof, depth)
            lines += sentences
            is_stated = is_stated and not sentences
            remaining = proof.subgoals[-1].conclusion
            if proof.rule not in REWRITING and remaining is not conclusion and (conclusion is known or sentences):
                known, is_stated = remaining, is_stated or proof.rule not in ("choose", "fix")
            proof = proof.children[-1]
        if lines and _is_rearrangement(proof) and proof.needs <= self.said:
            return lines
        sentence = closing(proof, is_stated and proof.goal.conclusion is known)
        self.said.add(proof.goal.conclusion)
        return [*lines, self.line(*sentence, below=self.sides(proof, proof.children, depth))] if sentence else lines

    def is_passed_over(self, proof: Proof, child: Proof) -> bool:
        if proof.rule != "split":
            return child.rule == "assumption" and proof.rule != "induct"
        return is_routine(child) or (child.goal.conclusion in self.has_value and is_elementary(child))

    def supported(self, proof: Proof, depth: int, *sentence: Part, is_stated: bool = True) -> Line:
        """The sentence, then the proof of what it asserts."""
        conclusion = proof.goal.conclusion
        if conclusion in self.shown and self.shown[conclusion] <= set(proof.goal.hypotheses) and proof.steps > 2:
            return self.line(*sentence, " This is as above.")
        if depth <= 0 and proof.steps > 1:
            return self.line(*sentence, f" This takes {proof.steps:,} steps of the certificate.")
        below = self.told(proof, depth - 1, is_stated)
        self.shown[conclusion] = proof.needs
        if len(below) == 1:
            return replace(below[0], parts=(*self.line(*sentence, " ").parts, *below[0].parts))
        return self.line(*sentence, below=below)

    def sides(self, proof: Proof, children: Sequence[Proof], depth: int) -> Iterator[Line]:
        for i, child in enumerate(children):
            if not is_routine(child):
                given = (", given ", *listed(proof.gained(i))) if proof.gained(i) else ()
                yield self.supported(child, depth, "Here ", child.goal.conclusion, *given, ".")

    def branches(self, proof: Proof, live: Sequence[int], depth: int) -> Iterator[Line]:
        for number, i in enumerate(live, 1):
            child, wanted, assumed = proof.children[i], proof.subgoals[i].conclusion, listed(proof.assumed(i))
            if proof.rule == "split":
                given = (", given ", *assumed) if proof.goal.conclusion.op == "iff" and assumed else ()
                yield self.supported(child, depth, f"Part {number}: ", wanted, *given, ".")
            elif proof.rule == "induct" and i == 0:
                k = next(terms_in(proof.arguments))
                yield self.supported(child, depth, "Use induction on ", k, ". The first case is ", wanted, ".")
            elif proof.rule == "induct":
                yield self.supported(child, depth, "For the step, assume ", *assumed, ", and show ", wanted, ".")
            else:
                yield self.supported(
                    child, depth, f"Case {number}{': ' * bool(assumed)}", *assumed, ".", is_stated=False
                )
        if proof.rule != "split" and len(live) < len(proof.children):
            yield Line(("The other cases are plain.",))

    def step(self, proof: Proof, depth: int) -> list[Line]:
        """One step of the main line."""
        conclusion, remaining = proof.goal.conclusion, proof.subgoals[-1].conclusion
        match proof.rule, proof.arguments:
            case "fix", (Var() as x,) if isinstance(conclusion, Bind) and (x.name != conclusion.variables[0].name):
                return [
                    self.line("Take any ", x, *((" with ", *listed(proof.assumed())) if proof.assumed() else ()), ".")
                ]
            case "suppose", _ if remaining is FALSE and proof.assumed():
                return [self.line("Suppose, to the contrary, ", *listed(proof.assumed()), ".")]
            case "fix" | "suppose" | "all_terms" | "entrywise", _:
                return []
            case "choose", (Expr() as value,) if isinstance(conclusion, Bind):
                return [self.line("Take ", equal(conclusion.variables[0], value), ".")]
            case "obtain", (_, Var() as x):
                return [self.line("Let ", x, " be such that ", *listed(proof.assumed() or (TRUE,)), ".")]
            case "name", (Var() as x, Expr() as value):
                self.said.add(equal(x, value))
                return [self.line("Put ", equal(x, value), ".")]
            case "rewrite", (Expr() as old, Expr() as new, *_):
                return self.rewriting(proof, equal(old, new), depth)
            case "pointwise", (Bind() as binder, Expr() as body):
                return self.rewriting(proof, equal(binder.body, body), depth)
            case "have", (Expr() as statement,):
                return self.lemma(statement, proof.children[0], depth)
            case "unfold" | "instantiate", (Expr() as term, *_) if term in self.familiar or (
                proof.rule == "unfold" and is_familiar(term)
            ):
                self.familiar.update(proof.assumed())
                self.said.update(proof.assumed())
                return list(self.sides(proof, proof.children[:-1], depth))
        return self.inference(proof, depth)

    def inference(self, proof: Proof, depth: int) -> list[Line]:
        """A rule that gives new hypotheses, or another goal."""
        below = list(self.sides(proof, proof.children[:-1], depth))
        remaining, premises = proof.subgoals[-1].conclusion, {goal.conclusion for goal in proof.subgoals[:-1]}
        if remaining is not proof.goal.conclusion or not proof.gained():
            return [self.line(*reason(proof), ", it is enough to show ", remaining, ".", below=below)]
        gained = [h for h in proof.gained() if h not in premises and not goes_without_saying(h)]
        gained = [h for h in gained if h not in self.said or below]
        self.said.update(proof.gained())
        if not gained:
            return below
        if proof.rule == "fact":
            return [
                self.line("We have ", *listed(gained), self.citation(str(proof.arguments[0]), gained), ".", below=below)
            ]
        if lemma_id := next(filter(None, map(self.lemmas.get, terms_in(proof.arguments))), None):
            return [replace(self.line("By another claim, ", *listed(gained), ".", below=below), lemmas=(lemma_id,))]
        return [self.line(*reason(proof), ", ", *listed(gained), ".", below=below)]

    def lemma(self, statement: Expr, proof: Proof, depth: int) -> list[Line]:
        self.said.add(statement)
        if is_routine(proof):
            return []
        if proof.rule in CLOSING and depth > 0:
            return self.told(proof, depth - 1, is_stated=False)
        return [self.supported(proof, depth, "We show ", statement, ".")]

    def rewriting(self, proof: Proof, equation: Expr, depth: int) -> list[Line]:
        """An equation that was just stated, or a small simplification, needs no words."""
        if len(proof.children) < 2 or equation in self.said:
            return []
        self.said.add(equation)
        side, size = proof.children[0], printed_size(equation)
        is_identity = side.rule == "combine" and not side.arguments[0]
        if is_identity and (size <= _PLAIN_EQUATION or isinstance(self.formula(equation), str)):
            return []
        if is_identity or is_routine(side) or (is_elementary(side) and size <= _EQUATION_BY_HAND and side.steps < 40):
            return [self.line("Note that ", equation, ".")]
        return [self.supported(side, depth, "We use ", equation, ".")]

    def citation(self, fact: str, statements: Sequence[Expr]) -> str:
        source = fact_claim(fact).source
        if source in self.cited or all(statement.op == "eq" or statement.size <= 6 for statement in statements):
            return ""
        self.cited.add(source)
        return f" ({source})"


def _is_rearrangement(proof: Proof) -> bool:
    """Is the conclusion one hypothesis with its terms moved?"""
    if proof.rule != "combine" or proof.steps > 1 or len(proof.needs) != 1:
        return False
    (premise,), conclusion = proof.needs, proof.goal.conclusion
    return premise.op == conclusion.op and premise.free == conclusion.free
