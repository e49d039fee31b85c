"""The mean of a term over a coin: the term is written out for each side, and the two are weighed."""

from collections.abc import Iterator
from dataclasses import dataclass

from symbolic.language.build import TRUE, any_of, call, eq, total
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.stages import OMEGA, Stage, Unbounded, known, needs, no_later
from symbolic.language.traversal import body_at, fresh, replace
from symbolic.language.tree import ONE, ZERO, Bind, Expr
from verify.kernel.convexity import vector_sum
from verify.kernel.moments import laws
from verify.kernel.rules import logic
from verify.kernel.rules.expectations import drawn
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.draws import before, law_at
from verify.search.estimation.facts import run_terms
from verify.search.estimation.lines.step import by_step
from verify.search.estimation.terms import Terms
from verify.search.terms.linear import affine
from verify.search.terms.rational import tidy

MOST_COINS = 3


@dataclass(frozen=True)
class Toss:
    """`sides` gives, for tails and for heads, the value of each term of `body` that depends on the coin."""

    law: Expr
    body: Expr
    sides: tuple[dict[Expr, Expr], dict[Expr, Expr]]

    def weighed(self, heads: Expr) -> Expr:
        return total(
            weight * replace(self.body, side) for weight, side in zip((1 - heads, heads), self.sides, strict=True)
        )

    @property
    def mean(self) -> Expr:
        return self.weighed(self.law.args[4])

    @property
    def values(self) -> Bind:
        j = fresh("j", self.body.free | self.mean.free, INT)
        return Bind("sequence", (j,), (), self.weighed(j))

    @property
    def equation(self) -> Expr:
        return eq(self.body, body_at(self.values, drawn(self.law)))

    def prove(self, at: Attempt) -> None:
        """The equation, one side of the coin at a time."""
        c = drawn(self.law)
        either = any_of(eq(c, 0), eq(c, 1))
        for case, side in zip(from_the_law(at, self.law).apply(logic.either, either), self.sides, strict=True):
            for term, value in side.items():
                case = case.rewrite(term, value, by_step, within=[case.goal.conclusion])
            by_step(case)


def from_the_law(at: Attempt, law: Expr) -> Attempt:
    """With all that the hypothesis on a draw says at its step."""
    general = next(h for h in at.goal.hypotheses if any(other.args[:3:2] == law.args[:3:2] for other in laws([h])))
    return at if at.goal.evident(law) else at.then(logic.instantiate, general, (law.args[3], OMEGA))


def last_stage(term: Expr) -> Stage | None:
    try:
        stages = needs(term, OMEGA)
    except Unbounded:
        return None
    return next((a for a in stages if all(no_later(b, a) is TRUE for b in stages)), None)


def tosses(hypotheses: tuple[Expr, ...], body: Expr, first: Expr) -> Iterator[Toss]:
    """While the last draw of the body is a coin of the step `first` or a later one."""
    for _ in range(MOST_COINS):
        last = last_stage(body)
        coins = (
            law for law in laws(hypotheses) if law.op == "bernoulli" and last and law.args[2].rational == last.place
        )
        general = next(coins, None)
        if (
            not general
            or not last
            or no_later(Stage(first), Stage(last.step)) is not TRUE
            or (last.step.rational or 0) < 0
        ):
            return
        law = law_at(hypotheses, call("draws", *general.args[:3]), last.step)
        assert law is not None
        tails, heads = (_side(body, law, value) for value in (ZERO, ONE))
        yield (toss := Toss(law, body, (tails, heads)))
        body = toss.mean


def _side(body: Expr, law: Expr, value: Expr) -> dict[Expr, Expr]:
    """The coin comes last, since the others' lines still mention it."""
    c = drawn(law)
    late = [t for t in run_terms(body) if known(t, OMEGA, before(law)) is not TRUE]
    side = {t: _plain(replace(line := _line(t), _side(line, law, value))) for t in late}
    coins = (t for t in Terms(lambda _: None).calls(body).values() if t.op == "at" and t.args[0] is c.args[0])
    return side | {t: value for t in coins if affine(t.args[1]) == affine(c.args[1])}


def _line(term: Expr) -> Expr:
    r, index = recurrence_of(term.args[0]), affine(term.args[1])
    if not index.direction or r.step is None:
        return r.line(index.offset)
    return body_at(r.step, affine(term.args[1] - r.offset).term)


def _plain(term: Expr) -> Expr:
    """Without the parts that a side of the coin multiplies by 0."""
    if term.sort != VECTOR:
        return tidy(term)
    return vector_sum([(tidy(c), atom) for atom, c in Terms(lambda _: None).coordinates(term).items()])
