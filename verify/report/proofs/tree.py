"""A certificate as a tree of goals, without the steps that the rest of the proof never draws on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from symbolic.language.build import negate
from symbolic.language.traversal import canonical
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
    """`children` prove `subgoals`. The step itself `reads` some hypotheses; `needs` and `steps` cover the subtree."""

    goal: Goal
    rule: str
    arguments: tuple[object, ...]
    subgoals: tuple[Goal, ...]
    children: tuple[Proof, ...]
    reads: frozenset[Expr]
    needs: frozenset[Expr]
    steps: int

    def assumed(self, i: int = -1) -> list[Expr]:
        """The hypotheses that a subgoal adds."""
        return [h for h in self.subgoals[i].hypotheses if h not in self.goal.hypotheses]

    def gained(self, i: int = -1) -> list[Expr]:
        """Those of them that its proof draws on."""
        return [h for h in self.assumed(i) if h in self.children[i].needs]


def proof_tree(goal: Goal, steps: tuple[Step, ...], shortened: Callable[[Proof], Proof] = lambda proof: proof) -> Proof:
    """`shortened` is offered each subtree, the inner ones first."""
    finished: list[Proof] = []
    for inference in reversed(list(inferences(goal, steps))):
        finished.append(shortened(joined(inference, tuple(finished.pop() for _ in inference.subgoals))))
    return finished[0]


def joined(inference: Inference, children: tuple[Proof, ...]) -> Proof:
    goal, step = inference.goal, inference.step
    known = frozenset(goal.hypotheses)
    for child in reversed(children):
        if child.goal.conclusion is goal.conclusion and child.needs <= known:
            return child
    reads = frozenset(_premises(inference))
    needs = set(reads)
    for subgoal, child in zip(inference.subgoals, children, strict=True):
        needs |= child.needs & known
        if not child.needs <= known:  # a new hypothesis may be an old one in another form
            needs |= known.difference(subgoal.hypotheses)
    steps = 1 + sum(child.steps for child in children)
    return Proof(goal, step.rule, step.arguments, inference.subgoals, children, reads, frozenset(needs), steps)


def _premises(inference: Inference) -> set[Expr]:
    """The hypotheses that the step itself reads: tried again with only those that it names, it asks for the rest."""
    goal, step = inference.goal, inference.step
    known = set(goal.hypotheses)
    if step.rule == "assumption":
        if goal.conclusion in known or truth(goal.conclusion):
            return known & {goal.conclusion}
        absurd = next(
            ({h, negate(h)} & known for h in goal.hypotheses if truth(h) is False or negate(h) in known), None
        )
        return absurd or {h for h in known if canonical(h) is canonical(goal.conclusion)}
    named = known.intersection(terms_in(step.arguments)) if step.rule not in ("keep", "have", "cases") else set()
    if step.rule in _NAME_THEIR_PREMISES:
        return named
    if step.rule == "rewrite":
        return known & {equal(*list(terms_in(step.arguments))[:2])}
    if step.rule != "box":
        with suppress(Rejected):
            asked = infer(Goal(tuple(h for h in goal.hypotheses if h in named), goal.conclusion), step)
            wanted = {canonical(subgoal.conclusion) for subgoal in asked}
            sizes = {statement.size for statement in wanted}
            return named | {h for h in known if h.size in sizes and canonical(h) in wanted}
    return known


def terms_in(argument: object) -> Iterator[Expr]:
    if isinstance(argument, Expr):
        yield argument
    elif isinstance(argument, tuple):
        for part in argument:
            yield from terms_in(part)
