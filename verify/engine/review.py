"""What became of each of the author's proof steps. It runs in a worker, and the kernel checks each answer.

A step that asserts something is a claim of its own, on the claim's domain and with the steps before it. After `cases`
it is asked in each case, and one is enough, since the steps are followed wherever they can be.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from symbolic.language.build import FALSE, call, le, membership
from symbolic.language.sorts import SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Var
from verify.claims.model import Hint, Proposition
from verify.engine.results import StepAnswer
from verify.kernel.checker import Theorem, check, known_givens
from verify.kernel.goal import Goal, Rejected
from verify.kernel.obligation import everywhere
from verify.kernel.parts import fixed, merged, showing, universal
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.core.certify import certify
from verify.search.domain import completed
from verify.search.givens import prove, refute
from verify.search.hints import follow_use
from verify.search.logic.connectives import introduced
from verify.search.refute.text import witness_terms

_MOST_CASES = 8


class Review:
    """`chosen` and `threshold` are those of the claim's proof, if it has one. The author's own choice comes first."""

    def __init__(
        self,
        proposition: Proposition,
        lemmas: Mapping[str, Theorem],
        search: Search,
        chosen: Mapping[str, Expr],
        threshold: Expr | None,
    ) -> None:
        self.claim, self.lemmas, self.search, self.steps = proposition, lemmas, search, search.hints
        self.known = known_givens(proposition, lemmas)
        names = {d.variable.name for d in proposition.declarations if d.quantifier != "forall"}
        own = {x: value for step in self.steps if step.kind == "choose" for x, value in step.values.items()}
        self.choice = {**chosen, **{x: value for x, value in own.items() if x in names}}
        self.start = threshold or next((step.expr for step in self.steps if step.kind == "threshold"), None)

    def answers(self) -> list[StepAnswer]:
        answers: list[StepAnswer] = []
        for i, step in enumerate(self.steps):
            earlier = [each for each, answer in zip(self.steps, answers, strict=False) if answer.is_carried_out]
            with self.search.limited(2 * self.search.seconds_left / (len(self.steps) - i + 1)):
                try:
                    answers.append(self._answer(step, earlier))
                except (Rejected, SortError):
                    answers.append(StepAnswer("not proved"))
        return answers

    def spare(self, answers: Sequence[StepAnswer]) -> list[StepAnswer]:
        """Of a proved claim: mark the steps without which it is proved too, all of them together."""
        kept = {i: step for i, step in enumerate(self.steps) if answers[i].is_carried_out}
        for dropped in ({*kept}, *({i} for i in reversed(kept))):
            if dropped & kept.keys():
                rest = {i: step for i, step in kept.items() if i not in dropped}
                kept = rest if self._is_proved_by(tuple(rest.values()), 1 / (len(kept) + 1)) else kept
        unused = {i for i, answer in enumerate(answers) if answer.is_carried_out and i not in kept}
        return [StepAnswer("not needed") if i in unused else answer for i, answer in enumerate(answers)]

    def _is_proved_by(self, steps: tuple[Hint, ...], share: float) -> bool:
        """In a search of its own, which remembers nothing that the other steps gave. A choice is a step too."""
        if any(step.kind in ("choose", "threshold") and step not in steps for step in self.steps):
            return False
        lemmas = {step.name: self.lemmas[step.name] for step in steps if step.kind == "use"}
        search = Search.lasting(share * self.search.seconds_left, steps, lemmas)
        return prove(self._plain(self.claim), search, search.seconds_left).certificate is not None

    def _plain(self, proposition: Proposition, start: Expr | None = None) -> Proposition:
        plain, start = universal(fixed(proposition, self.choice)), start or self.start
        if plain.eventually is None or start is None:
            return replace(plain, eventually=None)
        return replace(plain, assumptions=(le(start, plain.eventually), *plain.assumptions), eventually=None)

    def _answer(self, step: Hint, earlier: Sequence[Hint]) -> StepAnswer:
        self.search.hints = (*earlier, step) if step.kind in ("invariant", "potential") else tuple(earlier)
        if step.kind == "use":
            return self._used(step)
        if step.kind == "witness":
            return self._witnessed(step)
        if step.kind in ("cases", "substitute") or (step.kind == "choose" and not self.choice):
            return StepAnswer("followed")
        if step.kind in ("choose", "threshold"):
            self.search.hints = tuple(each for each in self.steps if each.kind != "witness")
            return self._decided(self._plain(self.claim, step.expr))
        found = [self._decided(self._plain(case)) for case in self._asserted(step, earlier)]
        return min(found, key=lambda answer: ("proved", "not proved", "false").index(answer.outcome))

    def _asserted(self, step: Hint, earlier: Sequence[Hint]) -> Iterator[Proposition]:
        """What the step says, in each of the cases that it is in."""
        names: dict[Var, Expr] = {}
        cases: list[tuple[Expr, ...]] = [()]
        for each in earlier:
            if each.expr and each.kind == "substitute":
                names[Var(each.name, each.expr.sort)] = substitute(each.expr, names)
            elif each.expr and each.kind == "cases" and step.kind == "have" and len(cases) < _MOST_CASES:
                condition = substitute(each.expr, names)
                cases = [(*case, side) for case in cases for side in (condition, call("not", condition))]
        statement = substitute(step.expr or FALSE, names)
        if step.kind == "potential":
            k, domain = next((d.variable, d.domain) for d in self.claim.declarations if d.variable.name == step.name)
            statement, cases = le(substitute(statement, {k: k + 1}), statement), [(membership(k + 1, domain),)]
        for case in cases:
            yield replace(showing(self.claim, statement), assumptions=(*self.claim.assumptions, *case))

    def _decided(self, proposition: Proposition) -> StepAnswer:
        search = self.search
        proof = prove(proposition, search, search.seconds_left / 2)
        if proof.certificate:
            check(proposition, proof.certificate, self.lemmas)
            return StepAnswer("proved")
        with search.limited(search.seconds_left / 2):
            failure = refute(proposition, self.known, search).certificate
        if failure is None or check(proposition, failure, self.lemmas).verdict != "refuted":
            return StepAnswer("not proved", stuck=proof.stuck)
        if proposition.declarations and self.claim.eventually and self.start is None:  # it may be meant farther out
            return StepAnswer("not proved", stuck=proof.stuck)
        return StepAnswer("false", witness_terms(merged(proposition, self.known), failure.witness))

    def _used(self, step: Hint) -> StepAnswer:
        if step.name not in self.lemmas:
            return StepAnswer("not proved")
        goal = Goal.of([self.lemmas[step.name].statement], everywhere(self._plain(self.claim), FALSE))
        try:
            follow_use(introduced(Attempt(goal, self.search)), step)
        except Stuck as stuck:
            return StepAnswer("not proved", stuck=stuck.goal)
        return StepAnswer("proved")

    def _witnessed(self, step: Hint) -> StepAnswer:
        plain = merged(self.claim, self.known)
        for verdict in ("refuted", "undefined") if not plain.eventually else ():
            with suppress(Stuck, Rejected), self.search.limited(self.search.seconds_left / 2):
                check(plain, certify(plain, verdict, self.search, completed(plain, step.values)), self.lemmas)
                return StepAnswer("proved")
        return StepAnswer("not proved")
