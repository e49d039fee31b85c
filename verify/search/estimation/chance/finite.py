"""The mean of a term over a draw from finitely many values: the term is written out for each value, and summed."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from symbolic.language.build import ORIGIN, TRUE, any_of, call, eq, total
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import VECTOR, SortError
from symbolic.language.stages import OMEGA, Stage, known, no_later
from symbolic.language.traversal import body_at, fresh, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.convexity import gradient, slope, vector_sum
from verify.kernel.derivatives import derivative
from verify.kernel.expansion import written_out
from verify.kernel.goal import Rejected, require
from verify.kernel.moments import laws
from verify.kernel.rules import logic
from verify.kernel.rules.expectations import Fair, drawn, mean_over, times
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.draws import before, from_the_law, is_over_steps, last_stage, law_at
from verify.search.estimation.facts import run_terms
from verify.search.estimation.lines.ranges import Range, range_of
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.lines.sums import by_sums
from verify.search.estimation.terms import Terms
from verify.search.terms.linear import affine
from verify.search.terms.rational import tidy

MOST_DRAWS = 3


@dataclass(frozen=True)
class Toss:
    """`sides` gives the value of each term of `body` that depends on the draw: for tails and for heads of a coin, and
    for a uniform draw at its value `j`."""

    law: Expr
    body: Expr
    j: Var
    sides: tuple[dict[Expr, Expr], ...]

    def _weighed(self, heads: Expr) -> Expr:
        weights = (1 - heads, heads) if self.law.op == "bernoulli" else (ONE,)
        return total(weight * replace(self.body, side) for weight, side in zip(weights, self.sides, strict=True))

    @property
    def values(self) -> Bind:
        return Bind("sequence", (self.j,), (), self._weighed(self.j))

    @property
    def mean(self) -> Expr:
        is_coin = self.law.op == "bernoulli"
        return self._weighed(self.law.args[4]) if is_coin else mean_over(self.law, self.values)

    @property
    def equation(self) -> Expr:
        return eq(self.body, body_at(self.values, drawn(self.law)))

    def fair(self, weight: Expr) -> Fair:
        """What turns this multiple of the body into that of its mean."""
        return self.law, -weight, self.values

    def prove(self, at: Attempt) -> None:
        """The equation, for each side."""
        d, at = drawn(self.law), from_the_law(at, self.law)
        cases = at.apply(logic.either, any_of(eq(d, 0), eq(d, 1))) if self.law.op == "bernoulli" else [at]
        for case, side in zip(cases, self.sides, strict=True):
            for term, value in side.items():
                by = by_sums if range_of(term) else by_step
                case = case.rewrite(term, substitute(value, {self.j: d}), by, within=[case.goal.conclusion])
            by_step(case)


class Spread(Toss):
    """The same for a body that is quadratic in a noise, which `j` stands for. Its `mean` is only an upper bound."""

    @cached_property
    def parts(self) -> tuple[Expr, Expr, Expr]:
        """The b, a and q of b + ⟨a, w⟩ + q·‖w‖²."""
        body, zero = self._weighed(ONE), ORIGIN if self.j.sort == VECTOR else ZERO
        if self.j.sort == VECTOR:
            first = gradient(body, self.j, [])
            second = slope(first, self.j)
        else:
            second = derivative(first := derivative(body, self.j), self.j)
        require(self.j not in second.free, "the body is not quadratic in the noise")
        return substitute(body, {self.j: zero}), substitute(first, {self.j: zero}), tidy(second / 2)

    @property
    def mean(self) -> Expr:
        return self.parts[0] + self.parts[2] * self.law.args[4]

    @property
    def equation(self) -> Expr:
        (b, a, q), w = self.parts, drawn(self.law)
        return eq(self.body, b + times(a, w) + q * times(w, w))

    def fair(self, weight: Expr) -> Fair:
        return self.law, -weight * self.parts[1], -weight * self.parts[2]


def tosses(hypotheses: tuple[Expr, ...], body: Expr, first: Expr, kinds: Collection[str]) -> list[Toss]:
    """While the last draw of the body is of these kinds, and of the step `first` or a later one."""
    found: list[Toss] = []
    with suppress(Rejected, SortError):
        for toss in _tosses(hypotheses, body, first, kinds):
            found.append(toss)
    while found and isinstance(found[-1], Spread):  # a noise is taken out only to reach a coin before it
        found.pop()
    return found


def _tosses(hypotheses: tuple[Expr, ...], body: Expr, first: Expr, kinds: Collection[str]) -> Iterator[Toss]:
    has_coins = any(law.op == "bernoulli" for law in laws(hypotheses))
    for _ in range(MOST_DRAWS):
        last = last_stage(body)
        if not last or no_later(Stage(first), Stage(last.step)) is not TRUE or (last.step.rational or 0) < 0:
            return
        general = next((law for law in laws(hypotheses) if law.args[2].rational == last.place), None)
        law = general and law_at(hypotheses, call("draws", *general.args[:3]), last.step)
        if not law or any(t.sort.sequence for t in run_terms(body)):
            return
        if law.op not in kinds and not (law.op == "noise" and has_coins and kinds):
            return
        j = fresh("j", body.free | law.free, drawn(law).sort)
        values = (ZERO, ONE) if law.op == "bernoulli" else (j,)
        yield (
            toss := (Spread if law.op == "noise" else Toss)(
                law, body, j, tuple(_side(body, law, value) for value in values)
            )
        )
        body = toss.mean


def _side(body: Expr, law: Expr, value: Expr) -> dict[Expr, Expr]:
    """The draw comes last, since the others' lines still mention it."""
    c = drawn(law)
    sums = [t for t in subterms(body) if is_over_steps(t) or (t.op == "sum" and written_out(t))]
    late = [t for t in (*sums, *run_terms(body)) if known(t, OMEGA, before(law)) is not TRUE]
    side = {t: _plain(replace(line := _line(t), _side(line, law, value))) for t in late}
    coins = (t for t in Terms(lambda _: None).calls(body).values() if t.op == "at" and t.args[0] is c.args[0])
    return side | {t: value for t in coins if affine(t.args[1]) == affine(c.args[1])}


def _line(term: Expr) -> Expr:
    """Of a sum: with its last term split off."""
    if isinstance(term, Bind) and (span := range_of(term)):
        return Range(span.first, affine(span.last - 1).term).sum_of(term) + body_at(term, span.last)
    if isinstance(term, Bind):
        return cast(Expr, written_out(term))
    r, index = recurrence_of(term.args[0]), affine(term.args[1])
    if not index.direction or r.step is None:
        return r.line(index.offset)
    return body_at(r.step, affine(term.args[1] - r.offset).term)


def _plain(term: Expr) -> Expr:
    """Without the parts that a side of a coin multiplies by 0."""
    if term.sort != VECTOR:
        return tidy(term)
    return vector_sum([(tidy(c), atom) for atom, c in Terms(lambda _: None).coordinates(term).items()])
