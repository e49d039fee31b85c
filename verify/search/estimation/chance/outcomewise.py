"""A comparison of expectations, from one that the whole search proves of a single outcome.

The comparison is a function of its expectations. Each is moved to its body along that function's tangent. Where the
function is linear this only drops the sign E, as for Markov's inequality; where it is concave it gives Jensen's.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import cast

from symbolic.language.build import FALSE, call, lt, total
from symbolic.language.sorts import VECTOR
from symbolic.language.stages import OMEGA, START, Stage, no_later
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.moments import has_a_mean
from verify.kernel.numerals import truth
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.definitions import unfold
from verify.kernel.rules.expectations import Centred, Fair, average, mean_of_sum, times
from verify.kernel.rules.weighing import weigh
from verify.search.core.attempt import Attempt
from verify.search.estimation.chance.draws import from_the_law, is_evident, last_stage
from verify.search.estimation.chance.finite import Toss, tosses
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import close_by, side_condition
from verify.search.estimation.lines.step import both_ways
from verify.search.terms.rational import forget_value, same_as, tidy


def means_in(*statements: Expr) -> list[Bind]:
    """The expectations that stand inside no other binder."""
    return [cast(Bind, t) for t in subterms(*statements) if t.op == "expectation"]


def is_integrable(at: Attempt, mean: Bind) -> bool:
    """By a hypothesis, or by its growth."""
    return at.goal.evident(call("finite", mean)) or has_a_mean(mean, at.goal.hypotheses)


def start_of(at: Attempt) -> Stage:
    """The first stage that knows the conclusion."""
    last = last_stage(at.goal.conclusion)
    if not last or is_evident(Known(at, corollaries=False, passes=0), no_later(last, START)):
        return START
    return Stage(last.step + int(last.place > 0))


def by_tangent(at: Attempt, kinds: Collection[str] = ("bernoulli", "uniform")) -> None:
    """Close the goal, or raise `Stuck`. The last draws are summed, if they are of these kinds."""
    if at.goal.conclusion.op == "eq":
        return both_ways(at, partial(by_tangent, kinds=kinds))
    if at.goal.conclusion.op == "ne":
        return same_as(at.have(strict := lt(*at.goal.conclusion.args[::-1]), by_tangent), strict)
    for means in [t for t in subterms(at.goal.conclusion) if t.op == "sum" and t.children[-1].op == "expectation"]:
        at = at.then(mean_of_sum, cast(Bind, means))
        at = at.rewrite(means, at.goal.hypotheses[-1].args[1])
    if at.goal.evident(at.goal.conclusion) or at.goal.conclusion.args[0] is at.goal.conclusion.args[1]:
        return at.solve()
    names: dict[Expr, Var] = {m: Var(f"#{i}") for i, m in enumerate(means_in(at.goal.conclusion)) if m.sort != VECTOR}
    gap, back = replace(slack(at.goal.conclusion), names), {x: m for m, x in names.items()}
    return with_weights(
        at, {cast(Bind, m): substitute(tidy(derivative(gap, x)), back) for m, x in names.items()}, kinds
    )


def with_weights(at: Attempt, weights: Mapping[Bind, Expr], kinds: Collection[str] = ()) -> None:
    """By the comparison that has each body less its mean added, with its weight."""
    start, conclusion = start_of(at), at.goal.conclusion
    summed = {m: _summed(at, m, start, kinds) for m in weights}
    draws = [(a, toss) for m, a in weights.items() for toss in summed[m]]
    bodies = {m: own[-1].mean if own else body_at(m, OMEGA) for m, own in summed.items()}
    added = total(times(a, bodies[m] - m) for m, a in weights.items())
    plain = call(conclusion.op, 0, tidy(slack(conclusion) + added))
    fair = tuple(toss.fair(a) for a, toss in draws)
    rest = averaged(at, start, tuple((a, m) for m, a in weights.items()), fair).have(plain, _at_one_outcome)
    with_tosses(rest, plain, draws)


def _summed(at: Attempt, mean: Bind, start: Stage, kinds: Collection[str]) -> list[Toss]:
    is_real = mean.sort != VECTOR and len(mean.args) == 1 + 2 * (start != START)
    return tosses(at.goal.hypotheses, body_at(mean, OMEGA), start.step, kinds) if is_real and kinds else []


def averaged(at: Attempt, start: Stage, centred: tuple[Centred, ...], fair: tuple[Fair, ...]) -> Attempt:
    """The goal that the rule `average` leaves, with what the laws that it names say."""
    return with_laws(at.apply(average, OMEGA, start.step, centred, fair), fair)


def with_laws(subgoals: Sequence[Attempt], fair: tuple[Fair, ...]) -> Attempt:
    laws, (*sides, rest) = dict.fromkeys(law for law, _, _ in fair), subgoals
    for side in sides:
        side_condition(from_the_law(side, side.goal.conclusion) if side.goal.conclusion in laws else side)
    for law in laws:
        rest = from_the_law(rest, law)
    return rest


def with_tosses(at: Attempt, proved: Expr, draws: list[tuple[Expr, Toss]]) -> None:
    """The conclusion is what is `proved`, once each body is written as a function of its draw."""
    if at.goal.evident(at.goal.conclusion):
        at.apply(logic.assumption)
        return
    for _, toss in draws:
        at = at.have(toss.equation, toss.prove)
    close_by(at, weigh, ((), (), ((ONE, proved), *((a, toss.equation) for a, toss in draws)), ()))


def _at_one_outcome(at: Attempt) -> None:
    for h in at.goal.hypotheses:
        if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort == OMEGA.sort:
            at = at.then(logic.instantiate, h, (OMEGA,)).without(h)
    for case in _by_events(without_means(at)):
        for value in [t for t in subterms(*case.goal.statements) if t.op == "apply" and t.args[1:] == (OMEGA,)]:
            stem = getattr(value.args[0], "name", "X")
            case = forget_value(case, value, case.fresh(stem, value.sort))
        (case.have(FALSE) if truth(case.goal.conclusion) is False else case).solve()


def without_means(at: Attempt) -> Attempt:
    """With a variable for each expectation, and nothing else about them."""
    at = at.keep(lambda h: h.op != "finite" or "expectation" not in h.ops)
    for mean in sorted(means_in(*at.goal.statements), key=lambda m: -m.size):
        at = forget_value(at, mean, at.fresh("m", mean.sort))
    return at.keep(lambda h: "expectation" not in h.ops)


def _by_events(at: Attempt) -> Iterator[Attempt]:
    indicator = next((t for t in subterms(at.goal.conclusion) if t.op == "indicator"), None)
    if indicator is None:
        yield at
        return
    at = at.then(unfold, indicator)
    for n, case in enumerate(at.apply(logic.either, at.goal.hypotheses[-1])):
        yield from _by_events(case.rewrite(indicator, 1 - n))
