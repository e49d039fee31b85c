"""A line about expectations, from one that holds at every outcome.

The program for a single line gets further columns: each expectation less its body, and each draw less its mean, times
whatever is known before them. Their weights are the arguments of the rule `average`, which leaves a routine step.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import cast

from symbolic.language.build import call, le, total
from symbolic.language.sorts import VECTOR
from symbolic.language.stages import OMEGA, START, Stage, no_later, stage_of
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr
from verify.kernel.goal import Goal
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.definitions import definition, unfold
from verify.kernel.rules.expectations import Centred, Fair, average, drawn, mean_over, settled, times
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.chance.coins import Toss, from_the_law, last_stage, tosses
from verify.search.estimation.chance.draws import Offer, draws_of, is_evident, offers, values_at, weights_at
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, close_by, side_condition
from verify.search.estimation.lines.forms import written
from verify.search.estimation.lines.program import Column
from verify.search.estimation.lines.ranges import Ranges, range_of
from verify.search.estimation.lines.step import Line, both_ways, by_step
from verify.search.estimation.lines.weights import Weights
from verify.search.estimation.terms import free_parts, parts_of
from verify.search.terms.rational import forget_value

MOST_MEANS, ROUNDS = 16, 2


@dataclass(frozen=True)
class Mean:
    """An expectation. `body` is what is left of its own once the `coins` are weighed."""

    binder: Bind
    coins: tuple[Toss, ...]

    @property
    def body(self) -> Expr:
        return self.coins[-1].mean if self.coins else body_at(self.binder, OMEGA)


def by_averaging(at: Attempt, splits: int = 2) -> None:
    """Close the goal, or raise `Stuck`."""
    conclusion = at.goal.conclusion
    if conclusion.op == "eq":
        return both_ways(at, partial(by_averaging, splits=splits))
    if conclusion.op == "le" and _is_local(at) and at.tries(_by_fair_terms, 0.8):
        return None
    pieces = [t for t in free_parts(conclusion) if t.op in ("abs", "min", "max") and t.sort.is_real]
    if not pieces or not splits:
        raise Stuck(at.goal)
    for case in at.then(unfold, pieces[0]).apply(logic.either, definition(pieces[0])):
        value = next(h.args[1] for h in reversed(case.goal.hypotheses) if h.op == "eq" and h.args[0] is pieces[0])
        by_averaging(case.rewrite(pieces[0], value), splits - 1)
    return None


def _is_local(at: Attempt) -> bool:
    """False if the conclusion ties a general step to the start, and no hypothesis speaks of that step's mean."""
    indices = [t.args[1] for t in parts_of(at.goal.conclusion) if t.op == "at" and t.args[0].op == "component"]
    general = {x for index in indices for x in index.free & at.goal.free}
    is_told = any(h.op != "finite" and "expectation" in h.ops and h.free & general for h in at.goal.hypotheses)
    return is_told or not general or all(index.free for index in indices)


def _by_fair_terms(at: Attempt) -> None:
    outer = Known(at, corollaries=False, passes=0)
    if ranged := [t for t in outer.calls.values() if range_of(t) and "expectation" in t.ops]:
        at = outer.establish(at, *Ranges(outer, ranged).facts)
    last = last_stage(at.goal.conclusion)
    start = START if not last or is_evident(outer, no_later(last, START)) else Stage(last.step + int(last.place > 0))
    kept = settled(at.goal.hypotheses, OMEGA, start)
    own = [
        cast(Bind, t)
        for s in (at.goal.conclusion, *kept)
        if s.op != "forall"
        for t in free_parts(s)
        if t.op == "expectation"
    ]
    newest = last_stage(call("and", *(App("eq", (t.body, t.body)) for t in (*own, *own)))) if own else None
    first = start.step if not newest or newest.step.rational is not None else newest.step
    means = {t: Mean(t, tuple(tosses(kept, body_at(t, OMEGA), first))) for t in own if t.body.sort.is_real}
    means |= {t: Mean(t, ()) for t in own if t not in means}
    here = Attempt(Goal((*kept, _AT_HAND), at.goal.conclusion), at.search)
    known = Known(here, [mean.body for mean in means.values()])
    for n in range(ROUNDS):
        if n and not known.widen():
            return
        line = AveragedLine(known, start, means)
        for weights in line.solutions() if line.parameters.count else ():
            if at.tries(partial(line.conclude, weights=weights), 0.7):
                return


_AT_HAND = App("finite", (Bind("expectation", (OMEGA,), (App("whole"), OMEGA, ZERO), ZERO),))
"""A true statement that names the outcome, so that what holds of every outcome is instantiated at it."""


class AveragedLine(Line):
    def __init__(self, known: Known, start: Stage, means: dict[Bind, Mean]) -> None:
        self.start, self.events = start, list[Fact]()
        for _ in range(2):  # the facts about a body may hold further expectations and draws
            for binder in cast(list[Bind], known.by_operation["expectation"][:MOST_MEANS]):
                known.register(means.setdefault(binder, Mean(binder, ())).body)
            for law in draws_of(known, start):
                for U in values_at(known, law) if law.op == "uniform" else ():
                    known.register(body_at(U, drawn(law)) - mean_over(law, U))
            known.add(fact for event in known.by_operation["indicator"] for fact in _bounds(known, event))
            known.saturate()
        self.centred: dict[Column, tuple[Expr, Mean]] = {}
        for mean in means.values():
            if is_evident(known, no_later(start, stage := stage_of(mean.binder))):
                for b in _weights(known, stage, mean):
                    self.centred[
                        Column(((0, times(b, mean.body - mean.binder)),), "eq", cost=0.3 if b is ONE else 0.6)
                    ] = b, mean
        self.fair = {
            Column(((0, offer.term),), "le" if offer.weight is None else "eq", cost=0.5): offer
            for law in draws_of(known, start)
            for offer in offers(known, law)
        }
        super().__init__(known, (), [*self.centred, *self.fair])

    def conclude(self, at: Attempt, weights: Weights) -> None:
        used = {column: written(w, self.parameters) for column, w in weights.of.items()}
        centred = [(-used[column] * b, mean) for column, (b, mean) in self.centred.items() if column in used]
        fair = [_fair(offer, used[column]) for column, offer in self.fair.items() if column in used]
        coins = [(a, toss) for a, mean in centred for toss in mean.coins]
        rest = [*(times(a, mean.body - mean.binder) for a, mean in centred)]
        rest += (-used[column] * offer.term for column, offer in self.fair.items() if column in used)
        reduced = le(0, slack(at.goal.conclusion) + total(rest))
        stated: tuple[Centred, ...] = tuple((a, mean.binder) for a, mean in centred)
        tossed = [(toss.law, -a, toss.values) for a, toss in coins]
        *sides, anywhere = at.apply(average, OMEGA, self.start.step, stated, (*fair, *tossed))
        for side in sides:
            law = side.goal.conclusion
            side_condition(from_the_law(side, law) if any(law is each[0] for each in (*fair, *tossed)) else side)
        for law in dict.fromkeys(each[0] for each in (*fair, *tossed)):
            anywhere = from_the_law(anywhere, law)
        events = (f for column in weights.of for f in column.facts if "indicator" in f.statement.ops and f.by)
        anywhere = self.known.establish(anywhere, *events)
        if not coins:
            return by_step(anywhere)
        anywhere = anywhere.have(reduced, by_step)
        for _, toss in coins:
            anywhere = anywhere.have(toss.equation, toss.prove)
        return close_by(anywhere, weigh, ((), (), ((ONE, reduced), *((a, toss.equation) for a, toss in coins)), ()))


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


def _fair(offer: Offer, weight: Expr) -> Fair:
    """The program's columns add up to 0 with the denied conclusion, so each enters the line with the other sign."""
    if offer.weight is None:
        return offer.law, ZERO, weight
    return offer.law, -weight * offer.weight, offer.values or ZERO


def _bounds(known: Known, indicator: Expr) -> Iterator[Fact]:
    """What Markov's and Chebyshev's inequalities start from."""
    event = indicator.args[0]
    bounds = [le(0, indicator), le(indicator, 1)]
    if event.op in ("lt", "le", "gt", "ge"):
        level, size = event.args[:: 1 if event.op in ("lt", "le") else -1]
        if known.is_sure(le(0, level)):
            is_length = size.op in ("norm", "abs")
            square = size.args[0] ** 2 if size.op == "abs" else size**2
            bounds += [
                le(level**2 * indicator, square),
                *[le(level * indicator, size)] * (is_length or known.is_sure(le(0, size))),
            ]

    def by_cases(at: Attempt) -> None:
        lengths = [t for t in event.args if t.op == "norm"]
        for case in at.then(unfold, indicator).apply(logic.either, definition(indicator)):
            case = case.rewrite(indicator, case.goal.hypotheses[-1].args[1])
            for length in lengths:
                case = forget_value(case.have(le(0, length)), length, case.fresh("r"))
            case.solve()

    return (known.lemma(bound, by_cases) for bound in bounds)
