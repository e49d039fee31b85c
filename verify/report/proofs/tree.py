"""A certificate as a tree of goals, without the steps that the rest of the proof never draws on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from symbolic.language.build import negate
from symbolic.language.tree import Expr
from verify.kernel.certificate import Step
from verify.kernel.checker import Inference, infer, inferences
from verify.kernel.goal import Goal, Rejected
from verify.kernel.numerals import truth
from verify.kernel.rules.logic import equal

_NAME_THEIR_PREMISES = (
    "combine",
    "coefficients",
    "decompose",
    "gram",
    "weigh",
    "congruent",
    "compute",
    "have",
    "cases",
    "split",
    "fix",
    "suppose",
    "keep",
)


@dataclass(frozen=True, slots=True, eq=False)
class Proof:
    """`children` prove `subgoals`. `needs` are the hypotheses drawn on; `steps` and `rules` cover the whole subtree."""

    goal: Goal
    rule: str
    arguments: tuple[object, ...]
    subgoals: tuple[Goal, ...]
    children: tuple[Proof, ...]
    needs: frozenset[Expr]
    steps: int
    rules: frozenset[str]

    def assumed(self, i: int = -1) -> list[Expr]:
        """The hypotheses that a subgoal adds."""
        return [h for h in self.subgoals[i].hypotheses if h not in self.goal.hypotheses]

    def gained(self, i: int = -1) -> list[Expr]:
        """Those of them that its proof draws on."""
        return [h for h in self.assumed(i) if h in self.children[i].needs]


def proof_tree(goal: Goal, steps: tuple[Step, ...]) -> Proof:
    finished: list[Proof] = []
    for inference in reversed(list(inferences(goal, steps))):
        finished.append(_joined(inference, tuple(finished.pop() for _ in inference.subgoals)))
    return finished[0]


def _joined(inference: Inference, children: tuple[Proof, ...]) -> Proof:
    goal, step = inference.goal, inference.step
    known = frozenset(goal.hypotheses)
    for child in reversed(children):
        if child.goal.conclusion is goal.conclusion and child.needs <= known:
            return child
    needs = set(_premises(inference))
    for subgoal, child in zip(inference.subgoals, children, strict=True):
        needs |= child.needs & known
        if not child.needs <= known:  # a new hypothesis may be an old one in another form
            needs |= known.difference(subgoal.hypotheses)
    steps, rules = (
        1 + sum(child.steps for child in children),
        frozenset((step.rule,)).union(*(c.rules for c in children)),
    )
    return Proof(goal, step.rule, step.arguments, inference.subgoals, children, frozenset(needs), steps, rules)


def _premises(inference: Inference) -> set[Expr]:
    """The hypotheses that the step itself reads: tried again with only those that it names, it asks for the rest."""
    goal, step = inference.goal, inference.step
    known = set(goal.hypotheses)
    if step.rule == "assumption":
        if goal.conclusion in known or truth(goal.conclusion):
            return known & {goal.conclusion}
        return {h for h in known if truth(h) is False or negate(h) in known} or known
    named = known.intersection(terms_in(step.arguments)) if step.rule != "keep" else set()
    if step.rule in _NAME_THEIR_PREMISES:
        return named
    if step.rule == "rewrite":
        return known & {equal(*list(terms_in(step.arguments))[:2])}
    if step.rule != "box":
        with suppress(Rejected):
            asked = infer(Goal(tuple(h for h in goal.hypotheses if h in named), goal.conclusion), step)
            return named | known.intersection(subgoal.conclusion for subgoal in asked)
    return known


def terms_in(argument: object) -> Iterator[Expr]:
    if isinstance(argument, Expr):
        yield argument
    elif isinstance(argument, tuple):
        for part in argument:
            yield from terms_in(part)
