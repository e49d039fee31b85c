"""Statements that follow from a goal's hypotheses, each with the kernel's steps that derive it.

Hundreds of facts are offered to a search that uses a handful. So no step is taken when a fact is found: `establish`
takes them, for the facts that a proof turns out to need.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import combinations_with_replacement
from typing import Any, cast

from flint import fmpq_poly

from symbolic.language.build import FALSE, OO, eq, interval, le, lt, negate, total
from symbolic.language.explicit import is_abstract
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import BOOL, INT, SortError
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, Bind, Expr, Num, Var
from verify.kernel.checker import all_rules
from verify.kernel.goal import Goal, Rejected, Rule
from verify.kernel.numerals import truth
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import SLACK_SIGNS, combine, is_comparison, sign_reader, slack
from verify.kernel.rules.definitions import recur
from verify.kernel.rules.weighing import congruent, weigh
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.estimation.terms import Terms, free_parts
from verify.search.polynomial.factors import by_shape
from verify.search.terms.linear import Affine, Direction, affine, is_power
from verify.search.terms.rational import atoms, coefficients, forget_value, tidy

_MOST_BOUNDS, _MOST_WRITTEN, _SIDE_SECONDS, _DOUBT_SECONDS = 10, 4, 0.12, 1.5
_DEFINITIONS = ("class_law", "class_trait", "characterise", "spell_out", "first_order", "convexity", "jensen")
_VALUES = {("sqrt", 0): 0, ("sqrt", 1): 1, ("log", 1): 0, ("exp", 0): 1}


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
        return self.rule in _DEFINITIONS or (
            bool(self.parents)
            and self.parents[0].is_derived
            and self.rule != "fact"
            and self.parents[0].statement.op != "in_domain"
        )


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
    """A term of a run is replaced by its line, unless that reaches further back than `depth` before the `seeds` do.

    With no depth none is.
    """

    def __init__(self, at: Attempt, seeds: Iterable[Expr], depth: int | None = 0) -> None:
        self.at, self.terms = at, Terms(self._unfolded)
        self.found: dict[int, Fact] = {}
        self.equations: dict[Expr, Fact] = {}
        self.wishes: dict[Expr, None] = {}
        """Comparisons of numbers that would have let a fact be used, and so are worth a case of their own."""
        self.origins: dict[Var, Fact] = {}
        """For each new variable, a fact whose steps introduce it."""
        self._failed: set[Expr] = set()
        self._shown: dict[Expr, bool] = {}
        self._depth, self._floors = depth, dict[Direction, int]()
        self._exponents: dict[Direction, int] = {}
        seeds = list(seeds)
        products = (t for seed in seeds for t in free_parts(seed) if isinstance(t, Bind) and t.op == "product")
        self._products = [t for t in products if t.sort.is_real and OO not in t.args[0].args]
        for direction, offset in (affine(t.args[1]) for seed in seeds for t in free_parts(seed) if is_power(t)):
            self._exponents[direction] = min(offset, self._exponents.get(direction, 0))
        for direction, offset in (affine(t.args[1]) for seed in seeds for t in run_terms(seed)):
            self._floors[direction] = min(offset - (depth or 0), self._floors.get(direction, offset))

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

    def _closed(self, whole: Bind) -> Expr | None:
        """A few terms are written out, a polynomial is summed in closed form, and a product loses outer factors."""
        if not whole.args[0].args or not whole.args[0].args[0].sort.is_real or OO in whole.args[0].args:
            return None
        first, last = sums.ends(whole)
        if not (length := affine(last - first + 1)).direction and 0 <= length.offset <= _MOST_WRITTEN:
            return self._split(whole, *(affine(first + n).term for n in range(length.offset)))
        if whole.op == "product":
            return self._shortened(whole)
        if not whole.sort.is_real or (F := _antidifference(whole)) is None or not self.follows(le(first, last + 1)):
            return None
        equation = eq(whole, tidy(body_at(F, last + 1) - body_at(F, first)))
        self.equations[equation] = self.lemma(equation, partial(_by_counting, F))
        return equation

    def _split(self, whole: Bind, *parts: Expr) -> Expr | None:
        for fact in self.derive(sums.split_range, whole, parts):
            self.equations[fact.statement] = fact
            return fact.statement
        return None

    def _shortened(self, whole: Bind) -> Expr | None:
        """By one factor, towards a product of the seeds that has the same factors but for a few."""
        first, last = sums.ends(whole)
        for other in self._products:
            low, high = sums.ends(other)
            before, after = affine(low - first), affine(last - high)
            is_inside = not (before.direction or after.direction) and min(before.offset, after.offset) >= 0
            if is_inside and body_at(other, *whole.variables) is whole.body and before.offset + after.offset:
                ends = (first, affine(last - 1).term) if after.offset else (affine(first + 1).term, last)
                rest = Bind("product", whole.variables, (interval(*ends),), whole.body)
                return self._split(whole, *((rest, last) if after.offset else (first, rest)))
        return None

    def _lowered(self, power: Expr) -> Expr | None:
        """qᵏ⁺¹ as q·qᵏ, where that is the lowest power of its kind."""
        base, (direction, offset) = power.args[0], affine(power.args[1])
        lowest = Affine(direction, self._exponents.setdefault(direction, min(offset, 0)))
        if not self.follows(le(0, lowest.term)):
            lowest = Affine(direction, min(offset, self._bounds.get(direction, offset)))
        if not 0 <= offset - lowest.offset <= _MOST_BOUNDS or (direction and offset == lowest.offset):
            return None
        equation = eq(power, base ** (offset - lowest.offset) * base**lowest.term)
        self.equations[equation] = self.lemma(equation, _by_exponents)
        return equation

    def _evaluated(self, term: Expr) -> Expr | None:
        """Where the argument is 0 or 1, as it often is at the start of a run."""
        if (value := _VALUES.get((term.op, self.terms.key(term.args[0])))) is None:
            return None
        point, equation = Num(self.terms.key(term.args[0])), eq(term, value)
        parents = [] if term.args[0] is point else [self.by_expansion(eq(term.args[0], point))]
        self.equations[equation] = self.lemma(equation, partial(_at_a_numeral, point), parents)
        return equation

    def _unfolded(self, term: Expr) -> Expr | None:
        if isinstance(term, Bind):
            return self._closed(term)
        if term.op in ("sqrt", "log", "exp"):
            return self._evaluated(term)
        if term.op == "pow":
            return self._lowered(term) if is_power(term) else None
        sequence, index = (term.args[0] if term.args[0].op == "at" else term).args
        if sequence.op != "component" or index.sort != INT or self._depth is None:
            return None
        recurrence, (direction, offset) = recurrence_of(sequence), affine(index)
        floor = self._floors.setdefault(direction, offset - self._depth)
        k = Affine(direction, offset - recurrence.offset).term
        if recurrence.step is None or not direction:
            return None
        earlier = (affine(t.args[1]) for t in run_terms(body_at(recurrence.step, k)))
        if any(each.direction == direction and each.offset < floor for each in earlier):
            return None
        for fact in self.derive(recur, term, k):
            self.equations[fact.statement] = fact
            return fact.statement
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
    conclusion, facts = at.goal.conclusion, Facts(at, ())
    is_compound = is_comparison(conclusion) and not is_about_integers(conclusion) and not at.goal.evident(conclusion)
    if is_compound and (fact := facts.by_signs(conclusion)):
        facts.establish(at, fact).apply(logic.assumption)


def _needs_no_instance(goal: Goal) -> bool:
    """Is the conclusion about numbers, and about no sequence of which a quantified hypothesis speaks?"""
    sequences = {x for x in goal.conclusion.free if x.sort.sequence}
    return is_about_numbers(goal.conclusion) and all(
        sequences.isdisjoint(h.free) for h in goal.hypotheses if h.op == "forall"
    )


def _by_exponents(at: Attempt) -> None:
    """A new variable stands for the base, so that only the bounds on the exponent are left to look at."""
    base = at.goal.conclusion.args[0].args[0]
    at = at.keep(is_about_integers)
    (forget_value(at, base, at.fresh("q")) if base.args and base.sort != INT else at).solve()


def _at_a_numeral(point: Expr, at: Attempt) -> None:
    at.rewrite(at.goal.conclusion.args[0].args[0], point, within=[at.goal.conclusion]).keep(lambda _: False).solve()


@lru_cache(maxsize=1 << 10)
def _antidifference(whole: Bind) -> Bind | None:
    """Of a polynomial in the index, by Bernoulli's polynomials."""
    (i,) = whole.variables
    if any(i in x.free for x in atoms(whole.body) if x is not i) or not (parts := coefficients(whole.body, i)):
        return None
    powers = (fmpq_poly.bernoulli_poly(n + 1) / (n + 1) for n in range(len(parts)))
    terms = (
        c * total(Num(b) * i**m for m, b in enumerate(p.coeffs()) if m) for c, p in zip(parts, powers, strict=True)
    )
    return Bind("sequence", (i,), (), total(terms))


def _by_counting(antidifference: Bind, at: Attempt) -> None:
    *sides, rest = at.apply(sums.termwise, "eq", (cast(Bind, at.goal.conclusion.args[0]),), (ONE,), antidifference)
    for side in sides:
        side_condition(side)
    close_by(rest, weigh, ((), (), ((ONE, rest.goal.hypotheses[-1]),), ()))


def _by_numbers(at: Attempt) -> None:
    with at.search.glancing(4 * _SIDE_SECONDS, quick=True):
        at.keep(is_about_numbers).solve()
