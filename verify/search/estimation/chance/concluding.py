"""From the weights of a line in the mean to the kernel's steps, in the order in which a person would take them:
an inequality at each outcome, then its expectation, and last what was known of the expectations before."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, partial

from symbolic.language.build import TRUE, call, le, total
from symbolic.language.sorts import VECTOR
from symbolic.language.stages import OMEGA, START, Stage, known
from symbolic.language.traversal import body_at, replace
from symbolic.language.tree import ZERO, Bind, Expr
from verify.kernel.convexity import vector_sum
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.expectations import Fair, bounded_mean, fair_term, times
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.draws import Offer, from_the_law
from verify.search.estimation.chance.finite import Toss
from verify.search.estimation.chance.outcomewise import averaged, is_integrable, means_in, with_laws, with_tosses
from verify.search.estimation.facts import Fact
from verify.search.estimation.lines.combination import POSITIVE, Combination, column_of
from verify.search.estimation.lines.forms import written
from verify.search.estimation.lines.program import Column
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.lines.weights import Weights
from verify.search.terms.rational import tidy


@dataclass(frozen=True)
class Mean:
    """An expectation. `body` is what is left of its own once the `coins` are weighed."""

    binder: Bind
    coins: tuple[Toss, ...]

    @property
    def body(self) -> Expr:
        return self.coins[-1].mean if self.coins else body_at(self.binder, OMEGA)


@dataclass
class Averaging:
    """The line holds at each outcome, by the `weights`, once the `centred` and the `offered` terms are added to it."""

    combination: Combination
    start: Stage
    laws: Sequence[Expr]
    weights: Weights
    centred: Sequence[tuple[Expr, Mean]]
    offered: Sequence[tuple[Offer, Expr]]

    def prove(self, at: Attempt) -> None:
        of, denial = self.weights.of, self.combination.denial
        told = {column: w for column, w in of.items() if denial not in column.facts and _is_told(column)}
        early = [square for square in self.weights.squares if all(map(_is_at_the_start, square.coordinates))]
        write = partial(written, parameters=self.combination.parameters)
        parts = [(w, _square(c.square) if c.square else c.parts[0][1]) for c, w in told.items()]
        parts += ((s.weight, _square(_combined([(write(c), x) for x, c in s.coordinates.items()]))) for s in early)
        given = total(write(w) * term for w, term in parts)
        terms, gap = self.combination.known.terms, slack(at.goal.conclusion) - given
        rest = tidy(replace(plain := terms.plain(gap), {m: ZERO for m in means_in(plain) if m.sort.is_real}))
        is_linear = all(a.sort.is_real and "expectation" not in a.ops for a, _ in self.centred)
        if not is_linear or terms.key(gap - rest - total(a * mean.binder for a, mean in self.centred)):
            added = (times(a, mean.body - mean.binder) for a, mean in self.centred)
            return self._in_the_mean(at, le(0, slack(at.goal.conclusion) + total(added) + self._fair_sum))
        later = [square for square in self.weights.squares if all(square is not each for each in early)]
        self.weights = Weights({column: w for column, w in of.items() if column not in told}, later)
        lemma = _sided([(a, mean.binder) for a, mean in self.centred], rest)
        pointwise = _sided([(a, mean.body) for a, mean in self.centred], rest + self._fair_sum)
        if not told and slack(lemma) is slack(at.goal.conclusion):
            return self._in_the_mean(at, pointwise)
        at = at.have(lemma, partial(self._in_the_mean, pointwise=pointwise))
        denied = {column: w for column, w in of.items() if denial in column.facts}
        return self._weighed(
            at, Weights({**denied, **told, column_of(Fact(lemma)): next(iter(denied.values()))}, early)
        )

    @cached_property
    def _fair(self) -> tuple[Fair, ...]:
        """The program's columns add up to 0 with the denied conclusion, so each enters the line with the other sign."""
        grouped: dict[tuple[Expr, Expr], list[tuple[Expr, Expr]]] = {}
        for offer, weight in self.offered:
            if offer.weight is not None:
                grouped.setdefault((offer.law, offer.values or ZERO), []).append((tidy(-weight), offer.weight))
        linear = ((law, _combined(parts), values) for (law, values), parts in grouped.items())
        return *linear, *((offer.law, ZERO, weight) for offer, weight in self.offered if offer.weight is None)

    @property
    def _fair_sum(self) -> Expr:
        return total(fair_term(OMEGA, *each)[0] for each in self._fair)

    def _in_the_mean(self, at: Attempt, pointwise: Expr) -> None:
        stated = tuple((a, mean.binder) for a, mean in self.centred)
        coins = [(a, toss) for a, mean in self.centred for toss in mean.coins]
        fair = *self._fair, *(toss.fair(a) for a, toss in coins)

        def at_each_outcome(goal: Attempt) -> None:
            for law in self.laws:
                goal = from_the_law(goal, law)
            goal = goal.have(pointwise, lambda line: line.remembering(partial(self._weighed, weights=self.weights)))
            with_tosses(goal, pointwise, coins)

        def by_its_bound(goal: Attempt, mean: Bind) -> None:
            bound, others = slack(at.goal.conclusion) + mean, tuple(each for each in stated if each[1] is not mean)
            at_each_outcome(with_laws(goal.apply(bounded_mean, bound, OMEGA, self.start.step, others, fair), fair))

        for a, mean in stated:
            if a.sort.is_real and tidy(a).rational == -1 and not is_integrable(at, mean):
                by = partial(Attempt.remembering, prover=partial(by_its_bound, mean=mean))
                at.aside(call("finite", mean)).tries(by)
        at_each_outcome(averaged(at, self.start, stated, fair))

    def _weighed(self, at: Attempt, weights: Weights) -> None:
        combination = copy(self.combination)
        combination.known = copy(combination.known)
        combination.known.at = at
        if not combination.conclude(weights):
            by_step(at)


def _is_told(column: Column) -> bool:
    """Is it a hypothesis on expectations, or a term of the start alone that is dropped?"""
    if len(column.facts) != 1:
        return column.square is not None and _is_at_the_start(column.square)
    fact = column.facts[0]
    return fact is POSITIVE or (not fact.rule and fact.statement.op != "lt" and "expectation" in fact.statement.ops)


def _is_at_the_start(term: Expr) -> bool:
    return known(term, OMEGA, START) is TRUE and "expectation" not in term.ops


def _square(term: Expr) -> Expr:
    return (call("norm", term) if term.sort == VECTOR else term) ** 2


def _combined(parts: list[tuple[Expr, Expr]]) -> Expr:
    return vector_sum(parts) if parts[0][1].sort == VECTOR else total(c * b for c, b in parts)


def _sided(weighted: Sequence[tuple[Expr, Expr]], rest: Expr) -> Expr:
    """That the weighted terms and the rest add up to 0 or more, with those of a negative weight on the left."""
    tidied = [(tidy(a), term) for a, term in weighted]
    left = [(tidy(-a), term) for a, term in tidied if (a.rational or 0) < 0]
    right = [(a, term) for a, term in tidied if (a.rational or 0) >= 0]
    return le(total(a * term for a, term in left), total(a * term for a, term in right) + rest)
