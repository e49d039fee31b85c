"""Statements that follow from a goal's hypotheses, each with the kernel's steps that derive it.

Hundreds of facts are offered to a search that uses a handful. So no step is taken when a fact is found: `establish`
takes them, for the facts that a proof turns out to need.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations_with_replacement
from typing import Any

from symbolic.language.build import FALSE, le, lt, negate
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import BOOL, INT, SortError
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.checker import all_rules
from verify.kernel.goal import Goal, Rejected, Rule
from verify.kernel.numerals import truth
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import SLACK_SIGNS, combine, is_comparison, sign_reader, slack
from verify.kernel.rules.weighing import congruent, weigh
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.terms import Terms, free_parts
from verify.search.polynomial.factors import by_shape
from verify.search.terms.linear import Direction, affine

_MOST_BOUNDS, _SIDE_SECONDS, _DOUBT_SECONDS = 10, 0.12, 1.5
_DEFINITIONS = ("class_law", "class_trait", "characterise", "spell_out", "first_order", "convexity", "jensen")


@dataclass(frozen=True, eq=False)
class Fact:
    """With no `rule` it is a hypothesis, or is left to be proved where it is needed.

    parents  facts that are established before the rule is applied
    doubts   premises, its own or its parents', that nothing has yet been seen to imply
    by       proves the rule's side goals, in place of the usual search
    near     false of an inequality between points that are far apart in a run
    """

    statement: Expr
    rule: str = ""
    arguments: tuple[object, ...] = ()
    parents: tuple[Fact, ...] = ()
    doubts: tuple[Expr, ...] = ()
    by: Prover | None = None
    near: bool = True

    @property
    def source(self) -> Fact:
        """The hypothesis, or the lemma, of which it is an instance."""
        return self.parents[0].source if self.rule == "instantiate" else self

    @property
    def is_derived(self) -> bool:
        """Does it come from the definition of a class, a set or an oracle, and not from what the claim states?"""
        is_inherited = self.rule != "fact" and any(
            f.is_derived and f.statement.op != "in_domain" for f in self.parents[:1]
        )
        return self.rule in _DEFINITIONS or is_inherited


def is_about_numbers(statement: Expr) -> bool:
    """It is free of vectors, maps and quantifiers."""
    return statement.ops.isdisjoint(("forall", "exists", "apply")) and not any(map(is_abstract, statement.free))


def is_about_integers(statement: Expr) -> bool:
    return is_comparison(statement) and all(side.sort == INT for side in statement.args)


def _holds_later(comparison: Expr) -> bool:
    return comparison.op == "ne" or all(c > 0 for _, c in affine(slack(comparison)).direction)


def run_terms(expr: Expr) -> Iterator[Expr]:
    return (t for t in free_parts(expr) if t.op == "at" and t.args[0].op == "component" and t.args[1].sort == INT)


class Facts:
    """What a goal's hypotheses support. No atom is replaced by its definition; `Definitions` does that."""

    def __init__(self, at: Attempt) -> None:
        self.at, self.terms = at, Terms(self._unfolded)
        self.found: dict[int, Fact] = {}
        self.equations: dict[Expr, Fact] = {}
        self.wishes: dict[Expr, None] = {}
        """Comparisons of numbers that would have let a fact be used, and so are worth a case of their own."""
        self.origins: dict[Var, Fact] = {}
        """For each new variable, a fact whose steps introduce it."""
        self._failed: set[Expr] = set()
        self._shown: dict[Expr, bool] = {}

    def derive(self, rule: Rule[Any], *arguments: object, parent: Fact | None = None, near: bool = True) -> list[Fact]:
        """What a rule that carries the goal forward would add to it; nothing if a premise seems not to hold."""
        parents = [parent] if parent else []
        start = Goal(tuple(fact.statement for fact in parents), FALSE)
        try:
            *sides, rest = rule.function(start, *arguments)
        except (Rejected, SortError):
            return []
        for side in sides:
            if (reason := self.support(side.conclusion)) is None:
                return []
            parents.append(reason)
        doubts = tuple(dict.fromkeys(doubt for fact in parents for doubt in fact.doubts))
        given = {fact.statement for fact in parents}
        new = (statement for statement in rest.hypotheses if statement not in given)
        return [Fact(statement, rule.name, arguments, tuple(parents), doubts, near=near) for statement in new]

    def lemma(self, statement: Expr, by: Prover | None = None, parents: Iterable[Fact] = ()) -> Fact:
        """A statement that is sure to be provable, once the parents are hypotheses."""
        parents = tuple(parents)
        doubts = tuple(dict.fromkeys(doubt for fact in parents for doubt in fact.doubts))
        return Fact(statement, "have", (statement,), parents, doubts, by)

    def lookup(self, statement: Expr) -> Fact | None:
        """From a fact that says the same of equal terms."""
        fact = self.found.get(self.terms.key(statement))
        if fact is None or fact.statement is statement:
            return fact
        definitions = self.definitions([statement, fact.statement])
        arguments = tuple(definition.statement for definition in definitions), fact.statement
        return self.lemma(statement, partial(close_by, rule=congruent, arguments=arguments), (fact, *definitions))

    def by_expansion(self, statement: Expr, weight: Expr = ONE, fact: Fact | None = None) -> Fact:
        """A statement whose slack vanishes, or is a multiple of a fact's."""
        return self.by_adding(statement, [(weight, fact)] if fact else [])

    def by_adding(self, statement: Expr, weighted: Sequence[tuple[Expr, Fact]]) -> Fact:
        premises = tuple((weight, fact.statement) for weight, fact in weighted)
        definitions = self.definitions([statement, *(term for premise in premises for term in premise)])
        arguments = tuple(d.statement for d in definitions), (), premises, ()
        parents = (*(fact for _, fact in weighted), *definitions)
        return self.lemma(statement, partial(close_by, rule=weigh, arguments=arguments), parents)

    def definitions(self, exprs: Iterable[Expr]) -> list[Fact]:
        return [self.equations[equation] for equation in self.terms.definitions(exprs)]

    def support(self, premise: Expr) -> Fact | None:
        """Why a premise may be expected to hold."""
        if truth(premise) is not None:
            return Fact(premise) if truth(premise) else None
        if self.at.goal.evident(premise) or (premise.op == "at" and premise.sort == BOOL):
            return Fact(premise)
        if is_about_integers(premise):
            is_open = not (holds := self.follows(premise)) and not self.follows(negate(premise))
            if is_open and len(premise.free) == 1 and premise.free <= self.at.goal.free and _holds_later(premise):
                self.wishes[premise] = None
            return Fact(premise) if holds else None
        if fact := self.lookup(premise):
            return fact
        if premise.op == "eq" and self.terms.key(premise.args[0]) == self.terms.key(premise.args[1]):
            return self.by_expansion(premise)
        if is_comparison(premise) and (fact := self.by_signs(premise)):
            return fact
        if is_comparison(premise) and is_about_numbers(premise) and "sum" not in premise.ops:
            if self.shows(premise):
                return Fact(premise)
            if self.shows(negate(premise)):
                return None
            self.wishes[premise] = None
        return None if premise.op == "exists" else Fact(premise, doubts=(premise,))

    def by_signs(self, comparison: Expr) -> Fact | None:
        """By its shape, from the known signs of its parts."""
        if comparison.op == "eq" or not slack(comparison).sort.is_real:
            return None
        parts = (t for t in free_parts(slack(comparison)) if t.sort.is_real and t.rational is None)
        signed = (next(filter(None, (self._evident(sign(0, t)) for sign in (lt, le))), None) for t in parts)
        facts = [fact for fact in signed if fact and not fact.doubts]
        signs = tuple(fact.statement for fact in facts)
        if not sign_reader(signs)(slack(comparison)) <= SLACK_SIGNS[comparison.op]:
            return None
        return self.lemma(comparison, partial(close_by, rule=combine, arguments=(signs, slack(comparison))), facts)

    def _evident(self, sign: Expr) -> Fact | None:
        is_evident = self.at.goal.evident(sign) or (is_about_integers(sign) and self.follows(sign))
        return Fact(sign) if is_evident else self.lookup(sign)

    def is_sure(self, premise: Expr) -> bool:
        reason = self.support(premise)
        return reason is not None and not reason.doubts

    def shows(self, statement: Expr) -> bool:
        """By the quick tactics, from the hypotheses about numbers."""
        if statement not in self._shown:
            self._shown[statement] = self._numbers.shows(statement, seconds=_SIDE_SECONDS)
        return self._shown[statement]

    @cached_property
    def _numbers(self) -> Attempt:
        return Attempt(Goal(tuple(filter(is_about_numbers, self.at.goal.hypotheses)), FALSE), self.at.search)

    def follows(self, comparison: Expr) -> bool:
        """Is this comparison of integers a sum of at most three of the hypotheses?"""
        a, b = comparison.args
        if comparison.op == "ne":
            return self.follows(le(a + 1, b)) or self.follows(le(b + 1, a))
        if comparison.op == "eq":
            return self.follows(le(a, b)) and self.follows(le(b, a))
        direction, offset = affine(b - a - int(comparison.op == "lt"))
        return direction in self._bounds and self._bounds[direction] <= offset

    @cached_property
    def _bounds(self) -> dict[Direction, int]:
        """For each direction, the least offset with which it is known not to be negative."""
        given = [h for h in self.at.goal.hypotheses if is_about_integers(h) and h.op != "ne"]
        slacks = [slack(h) - int(h.op == "lt") for h in given] + [-slack(h) for h in given if h.op == "eq"]
        forms, bounds = [affine(term) for term in slacks[-_MOST_BOUNDS:]], dict[Direction, int]({(): 0})
        for chosen in (c for n in (1, 2, 3) for c in combinations_with_replacement(forms, n)):
            multiples: dict[Expr, int] = {}
            for x, c in (part for form in chosen for part in form.direction):
                multiples[x] = multiples.get(x, 0) + c
            direction = tuple(sorted(((x, c) for x, c in multiples.items() if c), key=repr))
            offset = sum(form.offset for form in chosen)
            bounds[direction] = min(offset, bounds.get(direction, offset))
        return bounds

    def _unfolded(self, term: Expr) -> Expr | None:
        return None

    def has_failed(self, fact: Fact) -> bool:
        """Has it turned out that it, or a premise of it, cannot be proved?"""
        return (bool(self._failed) and not self._failed.isdisjoint((fact.statement, *fact.doubts))) or any(
            map(self.has_failed, fact.parents if self._failed else ())
        )

    def establish(self, at: Attempt, *facts: Fact) -> Attempt:
        """The goal with these facts among its hypotheses. Raises `Stuck` if a premise fails after all."""
        for fact in facts:
            if fact.rule and not at.goal.evident(fact.statement):
                named = [self.origins[x] for x in fact.statement.free - at.goal.free if x in self.origins]
                at = self.establish(at, *(named if fact.rule != "obtain" else ()), *fact.parents)
                if not at.goal.evident(fact.statement):
                    *sides, at = at.apply(all_rules()[fact.rule], *fact.arguments)
                    for side in sides:
                        self._settle(side, fact)
        return at

    def _settle(self, side: Attempt, fact: Fact) -> None:
        premise = side.goal.conclusion
        try:
            if fact.by:
                side.remembering(fact.by)
            elif premise in fact.doubts:
                settle_doubt(side, fact.source.statement)
            else:
                side_condition(side)
        except Stuck:
            side.check_time()
        if not side.closed:
            self._failed.update((premise, fact.statement))
            raise Stuck(side.goal)


def close_by(at: Attempt, rule: Rule[Any], arguments: tuple[object, ...]) -> None:
    """Apply a rule all of whose subgoals are side conditions."""
    for side in at.apply(rule, *arguments):
        side_condition(side)


def settle_doubt(at: Attempt, source: Expr) -> None:
    """Briefly, and without the statement whose premise it is, which could otherwise be used again and again."""
    is_of_a_run = len({affine(t.args[1]).direction for t in run_terms(at.goal.conclusion)}) > 1  # it needs an induction
    seconds = _DOUBT_SECONDS / (5 if is_comparison(at.goal.conclusion) and not is_of_a_run else 1)
    with at.search.limited(min(seconds, at.search.portion(0.6))):
        side_condition(at if at.goal.evident(at.goal.conclusion) else at.without(source))


def side_condition(at: Attempt) -> None:
    """A condition on numbers is first sought from the hypotheses on numbers, which many goals share."""
    if at.goal.evident(at.goal.conclusion):
        at.apply(logic.assumption)
    elif (
        not at.tries(by_shape)
        and not at.tries(by_known_signs)
        and not (_needs_no_instance(at.goal) and at.tries(_by_numbers, 0.5))
    ):
        at.solve()


def by_known_signs(at: Attempt) -> None:
    conclusion, facts = at.goal.conclusion, Facts(at)
    is_compound = is_comparison(conclusion) and not is_about_integers(conclusion) and not at.goal.evident(conclusion)
    if is_compound and (fact := facts.by_signs(conclusion)):
        facts.establish(at, fact).apply(logic.assumption)


def _needs_no_instance(goal: Goal) -> bool:
    """Is the conclusion about numbers, and about no sequence of which a quantified hypothesis speaks?"""
    sequences = {x for x in goal.conclusion.free if x.sort.sequence}
    return is_about_numbers(goal.conclusion) and all(
        sequences.isdisjoint(h.free) for h in goal.hypotheses if h.op == "forall"
    )


def _by_numbers(at: Attempt) -> None:
    with at.search.glancing(4 * _SIDE_SECONDS, quick=True):
        at.keep(is_about_numbers).solve()
