"""Atoms that are replaced by their definitions: terms of runs, powers, short or closed sums, products, roots of 0."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import cast

from flint import fmpq_poly

from symbolic.language.build import OO, eq, interval, le, total
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at
from symbolic.language.tree import ONE, Bind, Expr, Num
from verify.kernel.rules import sums
from verify.kernel.rules.definitions import recur
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt
from verify.search.estimation.facts import Facts, close_by, is_about_integers, run_terms, side_condition
from verify.search.estimation.terms import free_parts
from verify.search.terms.linear import Affine, Direction, affine, is_power
from verify.search.terms.rational import atoms, coefficients, forget_value, tidy

_MOST_WRITTEN, _MOST_LOWERED = 4, 10
_VALUES = {("sqrt", 0): 0, ("sqrt", 1): 1, ("log", 1): 0, ("exp", 0): 1}


class Definitions(Facts):
    """A term of a run is replaced by its line, unless that reaches further back than `depth` before the `seeds` do.

    With no depth none is.
    """

    def __init__(self, at: Attempt, seeds: Iterable[Expr], depth: int | None = 0) -> None:
        super().__init__(at)
        self._depth, self._floors = depth, dict[Direction, int]()
        self._exponents: dict[Direction, int] = {}
        seeds = list(seeds)
        products = (t for seed in seeds for t in free_parts(seed) if isinstance(t, Bind) and t.op == "product")
        self._products = [t for t in products if t.sort.is_real and OO not in t.args[0].args]
        for direction, offset in (affine(t.args[1]) for seed in seeds for t in free_parts(seed) if is_power(t)):
            self._exponents[direction] = min(offset, self._exponents.get(direction, 0))
        for direction, offset in (affine(t.args[1]) for seed in seeds for t in run_terms(seed)):
            self._floors[direction] = min(offset - (depth or 0), self._floors.get(direction, offset))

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
        if not 0 <= offset - lowest.offset <= _MOST_LOWERED or (direction and offset == lowest.offset):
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
