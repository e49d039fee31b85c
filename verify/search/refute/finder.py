"""Finding a point at which a claim is false, or else undefined, and having the kernel confirm it.

Candidates come from the author, from the numerical screening, and from the claim's own shape. Each is made exact and
tested; one that fails is made as simple as it can be, and certified.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from time import process_time
from typing import Literal

from symbolic.language.build import negate, normal
from symbolic.language.sorts import SortError
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import defined, fails, holds
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.judge import Status, hypotheses_of
from verify.numeric.probe import tightest
from verify.numeric.screening import suspects
from verify.numeric.space import exact
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.polynomial.cells import WORK_PER_SECOND
from verify.search.refute.candidates import exact_points, landmarks, tight_points
from verify.search.refute.cells import failing_point
from verify.search.refute.points import Chart
from verify.search.refute.shrinking import shrink
from verify.search.refute.simple import SimplePoints, default
from verify.search.terms.constants import complexity
from verify.search.terms.solutions import Values

SCREENING_SECONDS, SYMBOLIC_SECONDS, SHRINKING_SECONDS = 0.12, 0.25, 2.0
MOST_ATTEMPTS = 3
"""Of the kernel, for each of the two verdicts."""
PLAIN_ENOUGH = 12
Failure = Literal["refuted", "undefined"]
_VERDICTS: dict[Status, Failure] = {"false": "refuted", "undefined": "undefined"}


@dataclass(frozen=True, slots=True)
class Suspicion:
    """A witness that the kernel has not confirmed."""

    verdict: Failure
    witness: Mapping[str, Expr]


def find_witness(proposition: Proposition, search: Search, effort: float = 1) -> Certificate | Suspicion | None:
    """None if nothing looks wrong. `effort` multiplies the time spent on looking.

    A point that looks false outranks one that is shown to be undefined, since the claim would then be `refuted`.
    """
    found: dict[Failure, Certificate | Suspicion] = {}
    tried: dict[Failure, list[dict[str, Expr]]] = {"refuted": [], "undefined": []}
    for chart, values, as_given in _candidates(proposition, search, effort):
        if search.seconds_left <= 0 or len(tried["refuted"]) >= MOST_ATTEMPTS:
            break
        status = chart.status(values)
        verdict = _VERDICTS.get(status, "refuted" if as_given and status == "unknown" else None)
        if not verdict or isinstance(found.get(verdict), Certificate) or len(tried[verdict]) >= MOST_ATTEMPTS:
            continue
        if not as_given and len(tried[verdict]) < MOST_ATTEMPTS - 1:
            values = shrink(chart, values, status, process_time() + min(SHRINKING_SECONDS, search.seconds_left / 4))
        witness = {x.name: value for x, value in chart.point(values).items()}
        if witness not in tried[verdict]:
            tried[verdict].append(witness)
            share = 0.4 if verdict != "refuted" else 0.6 if witness else 1  # with no variable there is no other point
            try:
                with search.limited(search.seconds_left * share):
                    found[verdict] = certify(proposition, verdict, search, witness)
            except (Stuck, Rejected):
                if status != "unknown":
                    found.setdefault(verdict, Suspicion(verdict, witness))
        if isinstance(found.get("refuted"), Certificate):
            break
    confirmed = [finding for finding in found.values() if isinstance(finding, Certificate)]
    return found.get("refuted") or next(iter(confirmed), found.get("undefined"))


def _candidates(proposition: Proposition, search: Search, effort: float) -> Iterator[tuple[Chart, Values, bool]]:
    """Each with whether it is the author's own, and so to be kept as it is."""
    variables = [d.variable for d in proposition.declarations]
    if not variables:
        yield Chart(proposition, {}), {}, False
        return
    for hint in search.hints:
        if hint.kind == "witness":
            for chart in _chart(proposition, {x: hint.values.get(x.name, default(x)) for x in variables}):
                yield chart, chart.origin, all(complexity(value) <= PLAIN_ENOUGH for value in chart.origin.values())
                yield from ((chart, values, False) for values in _within(exact_points(chart), SYMBOLIC_SECONDS))
    tight: list[Chart] = []
    for suspect in islice(suspects(proposition, min(effort * SCREENING_SECONDS, search.seconds_left / 2)), 24):
        for chart in _chart(proposition, suspect.point):
            if suspect.kind == "tight":
                tight.append(chart)
                continue
            if not suspect.solved:
                yield chart, chart.origin, False
            yield from ((chart, values, False) for values in _within(exact_points(chart), SYMBOLIC_SECONDS))
    simple = SimplePoints(proposition)
    for point in simple.doubtful(effort * SYMBOLIC_SECONDS / 5):
        yield from ((chart, chart.origin, False) for chart in _chart(proposition, point))
    special = (
        *((chart, tight_points(chart)) for chart in tight[:3]),
        *((chart, landmarks(chart)) for point in simple.bases() for chart in _chart(proposition, point)),
    )
    for chart, points in special:
        yield from ((chart, values, False) for values in _within(points, effort * SYMBOLIC_SECONDS / len(special)))
    if effort > 1:
        for chart in _least_slacks(proposition):
            yield from ((chart, values, False) for values in _within(tight_points(chart), SYMBOLIC_SECONDS))
    spare = min((effort - 1) * SYMBOLIC_SECONDS, search.seconds_left / 2)
    for point in _solutions(proposition, spare) if spare > 0 else ():
        yield from ((chart, chart.origin, False) for chart in _chart(proposition, point))


def _least_slacks(proposition: Proposition) -> Iterator[Chart]:
    """About the least slack of each inequality. A margin relative to the two sides can hide it, if one side is tiny."""
    inequalities = [s for s in subterms(normal(proposition.statement)) if s.op in ("lt", "le") and is_comparison(s)]
    for inequality in inequalities[:3]:
        if least := tightest(hypotheses_of(proposition), slack(inequality)):
            point = {x: Num(exact(value)) for x, value in least.items() if isfinite(value)}
            yield from _chart(
                proposition, {(x := d.variable): point.get(x, default(x)) for d in proposition.declarations}
            )


def _solutions(proposition: Proposition, seconds: float) -> Iterator[dict[Var, Expr]]:
    """For an algebraic claim in a few variables, a point where it is false, and one where it has no value."""
    statement, inside = proposition.statement, [holds(h) for h in hypotheses_of(proposition)]
    for hoped in (negate(fails(statement)), defined(statement)):
        with suppress(Rejected):
            if hoped.free and (point := failing_point(Goal.of(inside, hoped), int(WORK_PER_SECOND * seconds))):
                yield {d.variable: point.get(d.variable.name, default(d.variable)) for d in proposition.declarations}


def _within(points: Iterator[Values], seconds: float) -> Iterator[Values]:
    """Time that the caller spends on a point counts too."""
    deadline = process_time() + seconds
    with suppress(Rejected, SortError):
        for values in points:
            yield values
            if process_time() > deadline:
                return


def _chart(proposition: Proposition, point: Mapping[Var, Expr]) -> list[Chart]:
    with suppress(Rejected, SortError):
        if not any(value.free for value in point.values()):
            return [Chart(proposition, point)]
    return []
