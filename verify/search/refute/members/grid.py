"""A grid over one family, on the points that its sampler finds inside the domain.

Floats screen some hundreds of simple points for a failure, and balls then decide those that are counted. Unlike the
ordinary grid, this one meets equations and quantified assumptions, and costs next to nothing to set up.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from math import inf
from time import process_time

import numpy as np

from symbolic.language.tree import Expr, Var
from verify.numeric.cloud import shortened
from verify.numeric.floats import Array
from verify.numeric.judge import Judge
from verify.numeric.pointwise import OutOfTime
from verify.numeric.results import GridReport, GridSettings
from verify.numeric.tally import DOUBT, OUTSIDE
from verify.search.refute.members.descent import CHUNK, DENSE, failing, simplified
from verify.search.refute.members.sampler import Sampler

SCREENED, MOST_BATCHES, LEAST = 512, 12, 4


def check_sampled(sampler: Sampler, settings: GridSettings) -> GridReport:
    """A point at which the family's statement has no value is passed over if the claim's may have one."""
    family, deadline = sampler.family, process_time() + settings.seconds
    judge = Judge(replace(family.proposition, assumptions=tuple(sampler.assumptions)), settings.digits)
    judge.numbers.deadline = deadline + 0.3
    report = GridReport("holds", settings.digits, estimated=judge.estimated or bool(sampler.quantified))
    simple = sampler.lattice(SCREENED)
    shortfall, slack = sampler.measure(simple, 0)
    failures = failing(sampler, simple[:, (shortfall == 0) & (slack < 0)], deadline)
    suspects = (simplified(sampler, genes, process_time() + 0.2) for genes in failures)
    held: dict[tuple[Expr, ...], float] = {}
    skipped: Counter[str] = Counter()

    def exactly(genes: Array) -> dict[Var, Expr]:
        point = sampler.point(genes)
        return {axis.variable: point[axis.variable.name] for axis in sampler.axes}

    with suppress(OutOfTime):
        for point in map(exactly, chain(islice(suspects, 2), _inside(sampler, simple[:, shortfall == 0], deadline))):
            status = judge.at(point).status
            if status == "false" and sampler.is_blind:
                return replace(report, outcome="unknown", reason="an assumption cannot be evaluated on samples")
            if status == "false" or (status == "undefined" and not family.is_partial):
                reason = f"it {'fails' if status == 'false' else 'has no value'} at a point of the grid"
                outcome = replace(report, outcome="violated" if status == "false" else "undefined", reason=reason)
                return replace(outcome, violation=judge.reading(point))
            if status == "holds":
                held[tuple(point.values())] = np.nan_to_num(judge.margin(), nan=inf) or inf
            else:
                skipped[OUTSIDE if status == "outside" else DOUBT] += 1
            is_late = process_time() > deadline and len(held) + skipped.total() >= LEAST
            if len(held) >= settings.points or is_late or not sampler.axes:  # with no axis there is one point
                break
        if held and not settings.cross_check:
            nearest = dict(zip((axis.variable for axis in sampler.axes), min(held, key=held.__getitem__), strict=True))
            report = replace(report, tightest=judge.reading(nearest))
    if not held:
        return replace(
            report, outcome="unknown", skipped=skipped, reason="no member that was tried meets the assumptions"
        )
    if "course" in family.proposition.statement.ops:  # so that the report can say how far it integrated
        numbers = ([float(x.rational) for x in column if x.rational is not None] for column in zip(*held, strict=True))
        columns = zip(sampler.axes, numbers, strict=True)
        report = replace(report, ranges={a.variable.name: (f"{min(xs):g}", f"{max(xs):g}") for a, xs in columns if xs})
    is_complete = len(held) >= settings.points or process_time() <= deadline
    return replace(report, points=len(held), libraries={"arb": len(held)}, skipped=skipped, complete=is_complete)


def _inside(sampler: Sampler, genes: Array, deadline: float) -> Iterator[Array]:
    """In no order. After the simple points come others, whose numbers are moved off the lattice."""
    low, high = (np.array([axis.limits[side] for axis in sampler.axes]).reshape(-1, 1) for side in (0, 1))
    for batch in range(MOST_BATCHES):
        if batch:
            genes = sampler.lattice(SCREENED)
            moved = np.clip(shortened(genes * np.exp(sampler.rng.standard_normal(genes.shape)), 2), low, high)
            genes = np.where(sampler.is_real & (sampler.rng.random(genes.shape) < 0.5), moved, genes)
            genes = genes[:, sampler.measure(genes, 0)[0] == 0]
        genes = genes[:, sampler.rng.permutation(genes.shape[1])]
        for start in range(0, genes.shape[1], CHUNK):
            chunk = genes[:, start : start + CHUNK]
            for point in (chunk[:, sampler.measure(chunk)[0] == 0] if sampler.quantified else chunk).T:
                if (
                    not sampler.quantified
                    or sampler.scores(point[:, None], 0)[0] > 0
                    or sampler.scores(point[:, None], DENSE)[0] < 0
                ):
                    yield point
            if process_time() > deadline:
                return
        if process_time() > deadline:
            return
