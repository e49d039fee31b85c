"""From a tree of goals to sentences, along the main line of the argument: the last subgoal of each rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from symbolic.language.build import FALSE, TRUE
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.rules.facts import fact_claim
from verify.kernel.rules.logic import equal
from verify.report.proofs import routine
from verify.report.proofs.routine import CLOSING, REWRITING, is_routine, printed_size
from verify.report.proofs.sentences import Part, Sentence, closing, listed, reason
from verify.report.proofs.tree import Proof, terms_in

_PLAIN_EQUATION, _EQUATION_BY_HAND, _LONG_EQUATION = 20, 45, 300
_BRANCHING = ("cases", "either", "split", "induct")


@dataclass(frozen=True, slots=True)
class Draft:
    parts: Sentence
    below: tuple[Draft, ...] = ()
    lemmas: tuple[str, ...] = ()
    is_heading: bool = False


def _say(*parts: Part, below: Iterable[Draft] = ()) -> Draft:
    return Draft(parts, tuple(below))


@dataclass
class Narrator:
    """`has_value` holds the conditions under which the claim is defined. `said` is what the reader has been told."""

    lemmas: Mapping[Expr, str]
    has_value: frozenset[Expr]
    said: set[Expr] = field(default_factory=set)
    familiar: set[Expr] = field(default_factory=set)
    cited: set[str] = field(default_factory=set)
    shown: dict[Expr, frozenset[Expr]] = field(default_factory=dict)

    def told(self, proof: Proof, depth: int, is_stated: bool = True) -> list[Draft]:
        """`is_stated`: the reader has just seen the goal. `depth` is how many levels of side arguments are told."""
        lines: list[Draft] = []
        known = proof.goal.conclusion
        while proof.rule not in CLOSING and proof.children and not routine.is_plain_algebra(proof):
            conclusion = proof.goal.conclusion
            if proof.rule in _BRANCHING:
                live = [i for i, child in enumerate(proof.children) if not self.is_passed_over(proof, child)]
                if len(live) > 1 or proof.rule == "induct":
                    is_new = conclusion is not known and conclusion is not FALSE and proof.rule != "split"
                    lines += [_say("It remains to show ", conclusion, ".")] * is_new
                    return [*lines, *self.branches(proof, live, depth)]
                if not live and proof.rule == "split":
                    return lines or [_say("Each part is plain.")] * is_stated
                i = live[0] if live else -1
                if proof.rule != "split" and (assumed := proof.gained(i)):
                    lines.append(_say("The other cases are plain, so assume ", *listed(assumed), "."))
                    is_stated = False
                proof = proof.children[i]
                known = proof.goal.conclusion if conclusion is known else known
                continue
            sentences = self.step(proof, depth, is_stated and conclusion is known)
            lines += sentences
            is_stated = is_stated and not sentences
            remaining = proof.subgoals[-1].conclusion
            if proof.rule not in REWRITING and remaining is not conclusion and (conclusion is known or sentences):
                known, is_stated = remaining, is_stated or (bool(sentences) and proof.rule not in ("choose", "fix"))
            proof = proof.children[-1]
        if lines and routine.is_restatement(proof) and proof.needs <= self.said:
            return lines
        self.said.add(proof.goal.conclusion)
        sentence = closing(proof, is_stated and proof.goal.conclusion is known)
        sides = proof.children if proof.rule in CLOSING else ()
        return [*lines, _say(*sentence, below=self.sides(proof, sides, depth))] if sentence else lines

    def is_passed_over(self, proof: Proof, child: Proof) -> bool:
        if proof.rule != "split":
            return child.rule == "assumption" and proof.rule != "induct"
        return self.is_left_out(child)

    def is_left_out(self, proof: Proof) -> bool:
        return is_routine(proof) or (proof.goal.conclusion in self.has_value and routine.is_elementary(proof))

    def supported(self, proof: Proof, depth: int, *sentence: Part, is_stated: bool = True) -> Draft:
        """The sentence, then the proof of what it asserts."""
        conclusion = proof.goal.conclusion
        if conclusion in self.shown and self.shown[conclusion] <= set(proof.goal.hypotheses) and proof.steps > 2:
            return Draft((*sentence, " This is as above."), is_heading=True)
        if depth <= 0 and proof.steps > 3:
            return Draft((*sentence, f" This takes {proof.steps:,} steps of the certificate."), is_heading=True)
        below = self.told(proof, depth - 1, is_stated)
        self.shown[conclusion] = proof.needs
        if len(below) == 1:
            joint = " Then " if isinstance(below[0].parts[0], Expr) else " "
            return replace(below[0], parts=(*sentence, joint, *below[0].parts), is_heading=True)
        return Draft(sentence, tuple(below), is_heading=True)

    def sides(self, proof: Proof, children: Sequence[Proof], depth: int) -> Iterator[Draft]:
        for i, child in enumerate(children):
            if not self.is_left_out(child) and not routine.is_minor(child):
                given = (", given ", *listed(proof.gained(i))) if proof.gained(i) else ()
                yield self.supported(child, depth, "We check ", child.goal.conclusion, *given, ".")

    def branches(self, proof: Proof, live: Sequence[int], depth: int) -> Iterator[Draft]:
        for number, i in enumerate(live, 1):
            child, wanted, assumed = proof.children[i], proof.subgoals[i].conclusion, listed(proof.assumed(i))
            if proof.rule == "split":
                given = (", given ", *assumed) if proof.goal.conclusion.op == "iff" and assumed else ()
                yield self.supported(child, depth, f"Part {number}: ", wanted, *given, ".")
            elif proof.rule == "induct" and i == 0:
                k, first = next(terms_in(proof.arguments)), wanted.args[1] if wanted.op == "implies" else wanted
                yield self.supported(child, depth, "Use induction on ", k, ". The first case is ", first, ".")
            elif proof.rule == "induct":
                hypotheses = listed(proof.gained(i) or proof.assumed(i) or (TRUE,))
                yield self.supported(child, depth, "For the step, assume ", *hypotheses, ", and show ", wanted, ".")
            else:
                opening = f"Case {number}: " if assumed else f"Case {number}"
                yield self.supported(child, depth, opening, *assumed, ".", is_stated=False)
        if proof.rule != "split" and len(live) < len(proof.children):
            yield _say("The other cases are plain.")

    def step(self, proof: Proof, depth: int, is_stated: bool) -> list[Draft]:
        conclusion, remaining, assumed = proof.goal.conclusion, proof.subgoals[-1].conclusion, proof.assumed()
        match proof.rule, proof.arguments:
            case "fix", (Var() as x,) if isinstance(conclusion, Bind) and (x.name != conclusion.variables[0].name):
                return [_say("Take any ", x, *((" with ", *listed(assumed)) if assumed else ()), ".")]
            case "suppose", _ if remaining is FALSE and assumed:
                return [_say("Suppose, to the contrary, ", *listed(assumed), ".")]
            case "fix" | "suppose" | "all_terms" | "entrywise", _:
                return []
            case "choose", (Expr() as value,) if isinstance(conclusion, Bind):
                return [_say("Take ", equal(conclusion.variables[0], value), ".")]
            case "obtain", (_, Var() as x):
                return [_say("Let ", x, " be such that ", *listed(assumed or (TRUE,)), ".")]
            case "name", (Var() as x, Expr() as value):
                self.said.add(equal(x, value))
                return [_say("Put ", equal(x, value), ".")]
            case "rewrite", (Expr() as old, Expr() as new, *_):
                return self.rewriting(proof, equal(old, new), depth)
            case "pointwise", (Bind() as binder, Expr() as body):
                return self.rewriting(proof, equal(binder.body, body), depth)
            case "have", (Expr() as statement,):
                return self.lemma(statement, proof.children[0], depth)
            case "unfold" | "instantiate", (Expr() as term, *_) if term in self.familiar or (
                proof.rule == "unfold" and routine.is_familiar(term)
            ):
                self.familiar.update(assumed)
                self.said.update(assumed)
                return list(self.sides(proof, proof.children[:-1], depth))
        return self.inference(proof, depth, is_stated)

    def inference(self, proof: Proof, depth: int, is_stated: bool) -> list[Draft]:
        """A rule that gives new hypotheses, or another goal."""
        below = list(self.sides(proof, proof.children[:-1], depth))
        remaining, premises = proof.subgoals[-1].conclusion, {goal.conclusion for goal in proof.subgoals[:-1]}
        if remaining is not proof.goal.conclusion or not proof.gained():
            return [_say(*reason(proof), ", it is enough to show ", remaining, ".", below=below)]
        gained = [h for h in proof.gained() if h not in premises and not routine.goes_without_saying(h)]
        gained = [h for h in gained if h not in self.said or below or h is remaining]
        self.said.update(proof.gained())
        if not gained:
            return below
        is_goal = is_stated and gained == [remaining]
        result = ("this holds",) if is_goal else listed(gained)
        if proof.rule == "fact":
            source = self.citation(str(proof.arguments[0]), gained, always=is_goal)
            return [_say(*(("This is known",) if is_goal else ("We have ", *result)), source, ".", below=below)]
        if lemma_id := next(filter(None, map(self.lemmas.get, terms_in(proof.arguments))), None):
            return [Draft(("By another claim, ", *result, "."), tuple(below), (lemma_id,))]
        quoted = [h for h in terms_in(proof.arguments[:1]) if proof.rule == "instantiate" and h in self.said]
        if quoted and not is_goal:
            return [_say("By ", *quoted, " we have ", *result, ".", below=below)]
        return [_say(*reason(proof), ", ", *result, ".", below=below)]

    def lemma(self, statement: Expr, proof: Proof, depth: int) -> list[Draft]:
        """A statement that its own proof ends by saying, or whose parts it shows one by one, needs no announcement."""
        if self.is_left_out(proof):
            lines = []
        elif routine.speaks_for_itself(proof) and (depth > 0 or proof.steps <= 3):
            lines = self.told(proof, depth, is_stated=False)
        else:
            lines = [self.supported(proof, depth, "We show ", statement, ".")]
        self.said.add(statement)
        return lines

    def rewriting(self, proof: Proof, equation: Expr, depth: int) -> list[Draft]:
        """An equation that was just stated, or a small simplification, needs no words."""
        if len(proof.children) < 2 or equation in self.said or equation.args[1] in (TRUE, FALSE):
            return self.lemma(equation.args[0], proof.children[0], depth) if _is_decided(proof, equation) else []
        side, size = proof.children[0], printed_size(equation)
        is_identity = side.rule == "combine" and not side.arguments[0]
        if is_identity and not _PLAIN_EQUATION < size < _LONG_EQUATION:
            lines = []
        elif is_routine(side) or is_identity or (routine.is_elementary(side) and size <= _EQUATION_BY_HAND):
            lines = [_say("Note that ", equation, ".")]
        else:
            return self.lemma(equation, side, depth)
        self.said.add(equation)
        return lines

    def citation(self, fact: str, statements: Sequence[Expr], always: bool) -> str:
        source = fact_claim(fact).source
        is_small = all(statement.op == "eq" or statement.size <= 6 for statement in statements)
        if not always and (source in self.cited or is_small):
            return ""
        self.cited.add(source)
        return f" ({source})"


def _is_decided(proof: Proof, equation: Expr) -> bool:
    """Is a statement replaced by `true`, after an argument of its own?"""
    return len(proof.children) > 1 and equation.args[1] is TRUE and proof.children[0].steps > 4
