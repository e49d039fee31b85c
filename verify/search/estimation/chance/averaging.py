"""A line about expectations, from one that holds at every outcome.

The program for a single line gets further columns: each expectation less its body, and each draw less its mean, times
whatever is known before them. Their weights are the arguments of the rule `average`, which leaves a routine step.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import cast

from symbolic.language.build import WHOLE, call
from symbolic.language.sorts import VECTOR
from symbolic.language.stages import OMEGA, Stage, no_later, stage_of
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr
from verify.kernel.goal import Goal
from verify.kernel.moments import laws
from verify.kernel.rules import logic
from verify.kernel.rules.definitions import definition, unfold
from verify.kernel.rules.expectations import drawn, mean_over, settled, times
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.chance.concluding import Averaging, Mean
from verify.search.estimation.chance.draws import (
    draws_of,
    from_the_law,
    is_before,
    is_evident,
    is_over_steps,
    last_stage,
    mean_functions,
    offers,
    values_at,
    weights_at,
)
from verify.search.estimation.chance.finite import tosses
from verify.search.estimation.chance.orthogonal import Orthogonal
from verify.search.estimation.chance.outcomewise import (
    means_in,
    start_of,
)
from verify.search.estimation.chance.tables import renewed_sums
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, run_terms
from verify.search.estimation.lines.forms import Monomial, exactly, written
from verify.search.estimation.lines.program import Column
from verify.search.estimation.lines.ranges import Ranges
from verify.search.estimation.lines.step import Line, both_ways
from verify.search.estimation.lines.weights import Weights
from verify.search.estimation.terms import free_parts, parts_of

MOST_MEANS = 16


def by_averaging(at: Attempt, splits: int = 2) -> None:
    """Close the goal, or raise `Stuck`."""
    conclusion = at.goal.conclusion
    if conclusion.op == "eq":
        return both_ways(at, partial(by_averaging, splits=splits))
    if conclusion.op == "le" and at.tries(_by_fair_terms, 0.9):
        return None
    pieces = [t for t in free_parts(conclusion) if t.op in ("abs", "min", "max") and t.sort.is_real]
    if not pieces or not splits:
        raise Stuck(at.goal)
    for case in at.then(unfold, pieces[0]).apply(logic.either, definition(pieces[0])):
        value = next(h.args[1] for h in reversed(case.goal.hypotheses) if h.op == "eq" and h.args[0] is pieces[0])
        by_averaging(case.rewrite(pieces[0], value), splits=splits - 1)
    return None


def _by_fair_terms(at: Attempt) -> None:
    for line, weights in _solutions(at):
        if at.tries(partial(line.conclude, weights=weights), 0.7):
            return


def weights_of(at: Attempt, hypotheses: Sequence[Expr]) -> list[Expr]:
    """With which weights these would serve the goal; 0 if nothing would."""
    with suppress(Stuck), at.search.limited(at.search.portion(0.6)):
        for line, weights in _solutions(at):
            found = {c.facts[0].statement: written(w, line.parameters) for c, w in weights.of.items() if c.facts}
            return [found.get(h, ZERO) for h in hypotheses]
    return [ZERO] * len(hypotheses)


def _solutions(at: Attempt) -> Iterator[tuple["AveragedLine", Weights]]:
    start = start_of(at)
    kept = tuple(h for h in settled(at.goal.hypotheses, OMEGA, start) if not _says_finite(h))
    own = means_in(at.goal.conclusion, *kept)
    newest = last_stage(call("and", *(App("eq", (t.body, t.body)) for t in (*own, *own)))) if own else None
    first = start.step if not newest or newest.step.rational is not None else newest.step
    means = Means(kept, first)
    seeds = [_AT_HAND, *(means[t].body for t in own)]
    if any(t.op == "expectation" and len(t.args) > 1 for h in kept for t in parts_of(h)):
        stages = [(t, last_stage(t.body)) for t in means_in(at.goal.conclusion) if len(t.args) == 1]
        seeds += [Bind(t.op, t.variables, (WHOLE, OMEGA, last.step), t.body) for t, last in stages if last]
    if any(t.sort.sequence for seed in seeds for t in run_terms(seed)):  # a sum over a table hides its draw
        seeds += [call("at", call("draws", law.args[0], OMEGA, law.args[2]), first) for law in laws(kept)]
    parts = [t for seed in seeds for t in free_parts(seed)]
    centres = {body_at(t, OMEGA): t for t in means_in(*parts) if t.sort == VECTOR}
    calls = (t for t in parts if t.op in ("grad", "apply") and t.args[-1] in centres)
    seeds += [App(t.op, (*t.args[:-1], centres[t.args[-1]])) for t in calls]  # a variance is least about the mean
    here = Attempt(Goal(kept, at.goal.conclusion), at.search)
    for law in draws_of(Known(here, seeds, corollaries=False, passes=0), start):
        here = Attempt(from_the_law(here, law).goal, at.search)
    known = _AtOneOutcome(Attempt(here.goal.assuming(_AT_HAND), at.search), seeds[1:])
    for line in _lines(known, start, means):
        for is_orthogonal in (True, False) if line.orthogonal.parts else (False,):
            line.is_orthogonal = is_orthogonal
            yield from ((line, weights) for weights in (line.solutions() if line.parameters.count else ()))


def _lines(known: Known, start: Stage, means: "Means") -> Iterator["AveragedLine"]:
    """First from what is given of expectations alone. Facts that need an inequality at all points come last."""
    doubtful = []
    for line in _rounds(known, start, means):
        facts, line.facts = line.facts, [f for f in line.facts if not any(map(_is_hard, f.doubts))]
        doubtful += [(line, facts)] * (len(facts) > len(line.facts))
        yield line
    for line, facts in doubtful[:1]:
        line.facts = facts
        yield line


def _is_hard(premise: Expr) -> bool:
    return "forall" in premise.ops and premise.ops.isdisjoint(("member", "in_domain"))


def _rounds(known: Known, start: Stage, means: "Means") -> Iterator["AveragedLine"]:
    goal = known.at.goal
    if givens := [h for h in goal.hypotheses if h.op == "forall" and "expectation" in h.ops]:
        yield AveragedLine(_AtOneOutcome(known.at, known.seeds[1:], stated=True), start, Means((), means.first))
    yield AveragedLine(known, start, means)
    if givens:  # their instances at other steps would crowd out the facts about this one
        alone = _AtOneOutcome(Attempt(reduce(Goal.without, givens, goal), known.at.search), known.seeds[1:])
        yield from [AveragedLine(alone, start, Means(means.hypotheses, means.first))] if alone.widen() else []
    if known.widen():
        yield AveragedLine(known, start, means)


def _says_finite(statement: Expr) -> bool:
    if statement.op == "forall":
        return _says_finite(statement.children[-1])
    return statement.op == "finite" and statement.args[0].op == "expectation"


_AT_HAND = App("finite", (Bind("expectation", (OMEGA,), (WHOLE, OMEGA, ZERO), ZERO),))
"""A true statement that names the outcome, so that what holds of every outcome is instantiated at it."""


class _AtOneOutcome(Known):
    def _read(self, fact: Fact) -> None:
        """What the laws say of the draws at hand is a hypothesis already. At other steps it would only bring draws."""
        if not any(laws([fact.statement])):
            super()._read(fact)


class Means(dict[Bind, Mean]):
    """Coins are weighed from the step `first` on."""

    def __init__(self, hypotheses: tuple[Expr, ...], first: Expr) -> None:
        self.hypotheses, self.first = hypotheses, first

    def __missing__(self, binder: Bind) -> Mean:
        kinds = ("bernoulli",) if binder.sort.is_real else ()
        self[binder] = Mean(binder, tuple(tosses(self.hypotheses, body_at(binder, OMEGA), self.first, kinds)))
        return self[binder]


class AveragedLine(Line):
    def __init__(self, known: Known, start: Stage, means: Means) -> None:
        self.start = start
        for _ in range(2):  # the facts about a body may hold further expectations and draws
            sums = [t for t in known.calls.values() if is_over_steps(t) and not known.terms.value(t)]
            known.add(Ranges(known, sums).facts)
            for binder in cast(list[Bind], known.by_operation["expectation"][:MOST_MEANS]):
                if binder.body is not ZERO:
                    known.register(means[binder].body)
            for law in draws_of(known, start):
                moved = [t for t in known.by_operation["sum"] if not is_before(known, t, law)]
                known.add(map(known.lemma, mean_functions(known.at.goal.hypotheses, moved)))
                known.add(renewed_sums(known, law) if law.op == "uniform" else ())
                for U in values_at(known, law) if law.op == "uniform" else ():
                    known.register(body_at(U, drawn(law)) - mean_over(law, U))
            known.saturate()
        self.centred: dict[Column, tuple[Expr, Mean]] = {}
        for mean in means.values():
            if is_evident(known, no_later(start, stage := stage_of(mean.binder))):
                for b in _weights(known, stage, mean):
                    term = times(b, mean.body - mean.binder)
                    self.centred[Column(((0, term),), "eq", cost=0.3 if b is ONE else 0.6)] = b, mean
        self.laws = list(draws_of(known, start))
        self.fair = {
            Column(((0, offer.term),), "le" if offer.weight is None else "eq", cost=0.5): offer
            for law in self.laws
            for offer in offers(known, law)
        }
        # With the variances first, the square of a noise is the first to be cancelled exactly.
        super().__init__(known, (), [*self.fair, *self.centred])
        self.orthogonal, self.is_orthogonal = Orthogonal(self.combination, self.laws), False

    def completed(self, columns: list[Column]) -> list[Column]:
        if not self.is_orthogonal:
            return columns
        self.combination.exact = exactly(self.parameters)  # they may have grown
        averaged = map(self.orthogonal.averaged, columns)
        return [column for column in averaged if self.known.terms.key(column.parts[0][1])]

    def _monomials(self, columns: Sequence[Column]) -> list[Monomial]:
        bodies = (term for column in columns if column in self.centred for _, term in column.parts)
        return [*super()._monomials(columns), *(m for term in bodies for m in self.combination.floats.of(term))]

    def conclude(self, at: Attempt, weights: Weights) -> None:
        weights, offered = self.orthogonal.restored(weights) if self.is_orthogonal else (weights, [])
        offered += ((offer, weights.of[column]) for column, offer in self.fair.items() if column in weights.of)
        added = [(offer, written(weight, self.parameters)) for offer, weight in offered]
        used = {column: written(w, self.parameters) for column, w in weights.of.items()}
        centred = [(-used[column] * b, mean) for column, (b, mean) in self.centred.items() if column in used]
        if self.combination.has_signs(weights):
            Averaging(self.combination, self.start, self.laws, weights, centred, added).prove(at)


def _weights(known: Known, stage: Stage, mean: Mean) -> Iterator[Expr]:
    """A real expectation is multiplied by another only where the conclusion does so, as Jensen's inequality does."""
    products = [
        t
        for t in free_parts(known.at.goal.conclusion)
        if t.op == "pow" or (t.op == "mul" and all("expectation" in a.ops for a in t.args))
    ]
    factors = {x for t in products for side in t.args for x in free_parts(side) if x.op == "expectation"}
    is_scalar = mean.binder.sort != VECTOR and any(
        t.op == "apply" or t.args[0].op == "draws" for t in free_parts(mean.body)[-1:] if t.op in ("apply", "at")
    )
    for b in weights_at(known, stage, mean.binder):
        if b is ONE or b.sort == VECTOR or is_scalar or (mean.binder in factors and b in factors):
            yield b
