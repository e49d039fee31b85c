"""From a tree of goals to sentences, along the main line of the argument: the last subgoal of each rule."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from symbolic.language.build import FALSE, TRUE
from symbolic.language.traversal import rebuild
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.rules.facts import fact_claim
from verify.kernel.rules.logic import equal
from verify.report.proofs import routine
from verify.report.proofs.essence import conditions, essence, essential, is_known
from verify.report.proofs.routine import CLOSING, REWRITING, is_routine, printed_size
from verify.report.proofs.sentences import (
    Part,
    Sentence,
    by_hand,
    closing,
    is_plain_step,
    is_substitution,
    listed,
    premises_of,
    reason,
    summary,
)
from verify.report.proofs.tree import Proof, terms_in
from verify.search.terms.rational import tidy

_PLAIN_EQUATION, _EQUATION_BY_HAND, _LONG_EQUATION = 20, 45, 300
_SHORT, _CASES_TOLD = 10, 2
_MECHANICAL = ("split", "suppose", "fix", "instantiate", "all_terms", "keep", "unfold", *REWRITING)
_IDEAS = frozenset(
    ("induct", "monotone", "taylor", "schur", "gram", "weigh", "box", "decompose", "cases", "leading_term")
)
_BRANCHING = ("cases", "either", "split", "induct")


@dataclass(frozen=True, slots=True)
class Draft:
    parts: Sentence
    below: tuple[Draft, ...] = ()
    lemma: str = ""
    is_heading: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "parts", tuple(part if isinstance(part, str) else essence(part) for part in self.parts)
        )


def _say(*parts: Part, below: Iterable[Draft] = ()) -> Draft:
    return Draft(parts, tuple(below))


@dataclass
class Narrator:
    """`has_value` holds the conditions under which the claim is defined, and `authors` the steps that its file gives.

    `said` is what the reader has been told.
    """

    lemmas: Mapping[Expr, str]
    has_value: frozenset[Expr]
    authors: frozenset[Expr] = frozenset()
    mechanical: dict[Proof, bool] = field(default_factory=dict)
    laws: dict[Expr, str] = field(default_factory=dict)
    said: set[Expr] = field(default_factory=set)
    familiar: set[Expr] = field(default_factory=set)
    cited: set[str] = field(default_factory=set)
    shown: dict[Expr, frozenset[Expr]] = field(default_factory=dict)

    def told(self, proof: Proof, depth: int, is_stated: bool = True) -> list[Draft]:
        """`is_stated`: the reader has just seen the goal. `depth` is how many levels of side arguments are told."""
        lines: list[Draft] = []
        known, ideas = proof.goal.conclusion, list[frozenset[str]]()
        while proof.rule not in CLOSING and proof.children and not self.needs_no_steps(proof):
            conclusion = proof.goal.conclusion
            if self.only_restates(proof):
                proof = proof.children[0]
                known = proof.goal.conclusion if conclusion is known else known
                continue
            if proof.rule == "cases" and self.has_a_main_case(proof):
                if len(ideas) >= _CASES_TOLD and proof.rules & _IDEAS <= {"cases"}.union(*ideas):
                    return [*lines, _say("The other cases go the same way.", summary(proof))]
                ideas.append(proof.children[0].rules)
                lines.append(self.supported(proof.children[0], depth, "First let ", *listed(proof.assumed(0)), "."))
                lines.append(_say("Now let ", *listed(proof.assumed()), "."))
                proof, is_stated = proof.children[-1], False
                continue
            if proof.rule in _BRANCHING:
                live = [i for i, child in enumerate(proof.children) if not self.is_passed_over(proof, child)]
                if len(live) > 1 or proof.rule == "induct":
                    is_new = conclusion is not known and conclusion is not FALSE and proof.rule != "split"
                    lines += [_say("It remains to show ", conclusion, ".")] * is_new
                    return [*lines, *self.branches(proof, live, depth)]
                if not live and proof.rule == "split":
                    return lines or [_say("Each part is plain.")] * is_stated
                i = live[0] if live else -1
                if proof.rule != "split" and (assumed := premises_of(proof.gained(i))):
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
        if lines and (is_known(proof.goal) or (routine.is_restatement(proof) and proof.needs <= self.said)):
            return lines
        self.said.add(proof.goal.conclusion)
        is_stated = is_stated and essence(proof.goal.conclusion) is essence(known)
        if proof.rule != "assumption" and self.is_mechanical(proof):
            return [*lines, _say(*by_hand(proof, is_stated, self.laws))]
        sentence = closing(proof, is_stated)
        sides = proof.children if proof.rule in CLOSING else ()
        return [*lines, _say(*sentence, below=self.sides(proof, sides, depth))] if sentence else lines

    def is_passed_over(self, proof: Proof, child: Proof) -> bool:
        if proof.rule != "split":
            is_endless = any(h.op == "not" and h.args[0].op == "finite" for h in child.needs)
            return proof.rule != "induct" and (
                routine.is_mere_logic(child) or (is_endless and routine.is_elementary(child))
            )
        parts = [goal.conclusion for goal in proof.subgoals]
        is_condition = child.goal.conclusion not in essential(parts) and routine.is_elementary(child)
        return is_condition or self.is_left_out(child)

    def needs_no_steps(self, proof: Proof) -> bool:
        return self.is_mechanical(proof) or (routine.is_plain_algebra(proof) and not self.is_guided(proof))

    def is_guided(self, proof: Proof) -> bool:
        """Does it draw on another claim, or start with one of the author's steps?"""
        is_authors = proof.rule == "have" and essence(proof.subgoals[0].conclusion) in self.authors
        return is_authors or not proof.needs.isdisjoint(self.lemmas)

    def is_mechanical(self, proof: Proof) -> bool:
        """Does it only substitute, expand and add, so that a reader can do it from its premises alone?"""
        if proof not in self.mechanical:
            self.mechanical[proof] = not self.is_guided(proof) and self._is_mechanical(proof)
        return self.mechanical[proof]

    def _is_mechanical(self, proof: Proof) -> bool:
        if proof.rule in CLOSING:
            is_plain = proof.rule == "assumption" or is_plain_step(proof)
            return is_plain and all(is_routine(side) or self.is_mechanical(side) for side in proof.children)
        if proof.rule == "fact":
            is_plain = all(h.op == "eq" or h.size <= 3 or routine.goes_without_saying(h) for h in proof.gained())
            is_plain = is_plain and proof.goal.conclusion not in proof.gained()
        elif proof.rule == "have":
            statement = proof.subgoals[0].conclusion
            is_plain = is_routine(proof.children[0]) or printed_size(statement) <= _EQUATION_BY_HAND
        else:
            is_plain = proof.rule in _MECHANICAL or is_substitution(proof)
        if not is_plain or not proof.children:
            return is_plain
        *sides, last = proof.children
        sides_are_plain = all(self.is_left_out(side) or self.is_mechanical(side) for side in sides)
        return sides_are_plain and (self.is_mechanical(last) or (proof.rule == "split" and is_routine(last)))

    def only_restates(self, proof: Proof) -> bool:
        """Is the goal proved in another form, or for all values of its variable, and then read off?"""
        if proof.rule != "have" or self.is_guided(proof) or self.is_left_out(proof.children[0]):
            return False
        lemma, rest = essence(proof.subgoals[0].conclusion), proof.children[-1]
        if lemma is essence(proof.goal.conclusion):
            return True
        if isinstance(lemma, Bind) and lemma.op == "forall":
            return lemma.body is essence(proof.goal.conclusion) and self.is_mechanical(rest)
        return routine.is_restatement(rest) and lemma in rest.needs

    def has_a_main_case(self, proof: Proof) -> bool:
        """The argument then goes on in the last case, and a chain of cases does not drift to the right."""
        first, last = proof.children
        return "cases" in last.rules and last.steps > first.steps and not self.is_passed_over(proof, first)

    def is_left_out(self, proof: Proof) -> bool:
        if essence(proof.goal.conclusion) in self.authors:
            return False
        if is_known(proof.goal) and proof.goal.conclusion is not FALSE:
            return True
        return is_routine(proof) or (proof.goal.conclusion in self.has_value and routine.is_elementary(proof))

    def supported(self, proof: Proof, depth: int, *sentence: Part, is_stated: bool = True) -> Draft:
        """The sentence, then the proof of what it asserts."""
        conclusion = proof.goal.conclusion
        if conclusion in self.shown and self.shown[conclusion] <= set(proof.goal.hypotheses) and proof.steps > 2:
            return Draft((*sentence, " This is as above."), is_heading=True)
        if depth <= 0 and proof.steps > 3 and not self.is_mechanical(proof):
            return Draft((*sentence, summary(proof)), is_heading=True)
        below = self.told(proof, depth - 1, is_stated)
        self.shown[conclusion] = proof.needs
        if len(below) == 1 and not below[0].is_heading and not below[0].lemma:
            joint = " Then " if isinstance(below[0].parts[0], Expr) else " "
            return replace(below[0], parts=(*sentence, joint, *below[0].parts), is_heading=True)
        return Draft(sentence, tuple(below), is_heading=True)

    def sides(self, proof: Proof, children: Sequence[Proof], depth: int) -> Iterator[Draft]:
        """The premises of a rule that are worth a word."""
        told = [i for i, child in enumerate(children) if not self.is_immediate(child)]
        if depth <= 0 and len(told) > 1:
            steps = sum(children[i].steps for i in told)
            yield _say(f"The certificate checks {len(told)} premises of this in {steps:,} steps.")
            return
        for i in told:
            wanted = children[i].goal.conclusion
            given = (", given ", *listed(assumed)) if (assumed := premises_of(proof.gained(i))) else ()
            is_slope = proof.rule == "monotone" and given
            opening = (
                ("For the sign of the derivative we need ", _factored(wanted)) if is_slope else ("We check ", wanted)
            )
            yield self.supported(children[i], depth, *opening, *given, ".")

    def is_immediate(self, premise: Proof) -> bool:
        is_short = all(printed_size(hypothesis) <= _SHORT for hypothesis in premise.needs)
        return self.is_left_out(premise) or routine.is_minor(premise) or (is_short and self.is_mechanical(premise))

    def branches(self, proof: Proof, live: Sequence[int], depth: int) -> Iterator[Draft]:
        if proof.rule == "split":
            yield from self.parts(proof, live, depth)
            return
        for number, i in enumerate(live, 1):
            child, wanted, assumed = proof.children[i], proof.subgoals[i].conclusion, listed(proof.assumed(i))
            if proof.rule == "induct" and i == 0:
                k, first = next(terms_in(proof.arguments)), wanted.args[1] if wanted.op == "implies" else wanted
                base = child.children[0] if wanted.op == "implies" and child.rule == "suppose" else child
                yield self.supported(base, depth, "Use induction on ", k, ". The first case is ", first, ".")
            elif proof.rule == "induct":
                hypotheses = listed(essential(proof.gained(i) or proof.assumed(i)) or (TRUE,))
                yield self.supported(child, depth, "For the step, assume ", *hypotheses, ", and show ", wanted, ".")
            else:
                opening = f"Case {number}: " if assumed else f"Case {number}"
                yield self.supported(child, depth, opening, *assumed, ".", is_stated=False)
        if len(live) < len(proof.children):
            yield _say("The other cases are plain.")

    def parts(self, proof: Proof, live: Sequence[int], depth: int) -> Iterator[Draft]:
        """Of parts that are proved alike, such as the entries of a matrix, the first is told."""
        kinds: dict[object, list[int]] = {}
        for i in live:
            child = proof.children[i]
            is_typical = len(live) > 2 and not self.is_guided(child)
            kind = child.goal.conclusion.op, child.rules & _IDEAS, self.is_mechanical(child)
            kinds.setdefault(kind if is_typical else i, []).append(i)
        for number, (i, *others) in enumerate(kinds.values(), 1):
            assumed = listed(proof.assumed(i))
            given = (", given ", *assumed) if proof.goal.conclusion.op == "iff" and assumed else ()
            yield self.supported(
                proof.children[i], depth, f"Part {number}: ", proof.subgoals[i].conclusion, *given, "."
            )
            if others:
                rest = listed(proof.subgoals[j].conclusion for j in others)
                yield Draft(("The same kind of argument gives ", *rest, "."), is_heading=True)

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
            case "have", (Expr() as statement,) if statement in conditions(conclusion) - self.authors:
                return []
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
            remaining = _factored(remaining) if proof.rule == "schur" else remaining
            return [_say(*reason(proof), ", it is enough to show ", remaining, ".", below=below)]
        implied = premises | conditions(remaining)
        gained = [h for h in essential(proof.gained()) if h not in implied and not routine.goes_without_saying(h)]
        if proof.rule == "fact":  # an implication is told when it is used
            self.laws.update((h, str(proof.arguments[0])) for h in gained if h.op == "implies")
            gained = [h for h in gained if h is remaining or h.op != "implies"]
        gained = [h for h in gained if (h not in self.said and h.size > 3) or below or h is remaining]
        self.said.update(proof.gained())
        if not gained:
            return below
        is_goal = is_stated and gained == [remaining]
        result = ("this holds",) if is_goal else listed(gained)
        law = next(filter(None, map(self.laws.get, terms_in(proof.arguments[:1]))), None)
        if proof.rule == "fact" or law:
            source = self.citation(law or str(proof.arguments[0]), gained, always=is_goal)
            return [_say(*(("This is known",) if is_goal else ("We have ", *result)), source, ".", below=below)]
        if lemma_id := next(filter(None, map(self.lemmas.get, terms_in(proof.arguments))), None):
            return [Draft((", ", *result, "."), tuple(below), lemma_id)]
        quoted = [h for h in terms_in(proof.arguments[:1]) if proof.rule == "instantiate" and h in self.said]
        if quoted and not is_goal:
            return [_say("By ", *quoted, " we have ", *result, ".", below=below)]
        return [_say(*reason(proof), ", ", *result, ".", below=below)]

    def lemma(self, statement: Expr, proof: Proof, depth: int) -> list[Draft]:
        """A statement that its own proof ends by saying, or whose parts it shows one by one, needs no announcement."""
        is_authors = essence(statement) in self.authors
        if self.is_left_out(proof) or (statement.size <= 3 and routine.is_elementary(proof)):
            lines = []
        elif is_authors and routine.is_routine(proof):
            lines = [_say("We have ", statement, ".")]
        elif self.is_mechanical(proof):
            self.said.add(statement)
            return [_say(*(statement if part == "This" else part for part in by_hand(proof, True, self.laws)))]
        elif not is_authors and routine.speaks_for_itself(proof) and (depth > 0 or proof.steps <= 3):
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


def _factored(statement: Expr) -> Expr:
    """A Schur complement or a derivative comes as it was computed, which hides its sign."""
    if statement.op in ("lt", "le"):
        return rebuild(
            statement,
            [min(side, tidy(side), key=lambda each: each.size - 8 * (each is not side)) for side in statement.args],
        )
    return statement


def _is_decided(proof: Proof, equation: Expr) -> bool:
    """Is a statement replaced by `true`, after an argument of its own?"""
    return len(proof.children) > 1 and equation.args[1] is TRUE and proof.children[0].steps > 4
