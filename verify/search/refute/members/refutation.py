"""Counterexamples from the worst case of a whole class, for one choice of the parameters after another."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from time import process_time

import numpy as np
from flint import fmpq

from symbolic.language.build import all_of, membership, negate
from symbolic.language.classes import CLASSES
from symbolic.language.explicit import is_abstract, is_object
from symbolic.language.sorts import VECTOR, SortError
from symbolic.language.traversal import substitute
from symbolic.language.tree import App, Expr, Var
from verify.claims.model import Declaration, Proposition
from verify.kernel import meaning
from verify.kernel.goal import Rejected
from verify.kernel.instance import classes_in
from verify.search.core.attempt import Search
from verify.search.refute.members.blends import Blending
from verify.search.refute.members.failures import MOST_WAYS, assignments, conditions, global_minima, is_assignable, ways
from verify.search.refute.members.polish import polished
from verify.search.refute.members.realise import realisations, sketch
from verify.search.refute.members.unknowns import Unknowns
from verify.search.refute.members.worst_case import Solution, WorstCase
from verify.search.terms.constants import plain

MOST_ASSIGNMENTS, MOST_REFUSALS = 400, 6
POLISH_SECONDS, NEARLY_FLAT = 0.3, 0.15
Steps = Sequence[Sequence[fmpq]]
Worst = tuple[dict[str, Expr], Iterator[dict[str, Expr]]]
"""A witness, and shorter ones that are sought only when asked for."""


class Failure:
    """That a claim fails, as a statement about its `abstract` variables and its `scalars`."""

    def __init__(self, proposition: Proposition) -> None:
        self.proposition, declarations = proposition, proposition.declarations
        self.abstract = [d for d in declarations if is_abstract(d.variable) or is_object(d.variable)]
        self.scalars = [d for d in declarations if d not in self.abstract]
        inside = (
            membership(d.variable, meaning.plain(d.domain)) for d in self.abstract if d.variable.sort.kind == "vector"
        )
        self.statement = all_of(
            *inside, *map(meaning.value, proposition.assumptions), negate(meaning.value(proposition.statement))
        )

    def assignments(self, scalars: Sequence[Declaration]) -> Iterator[dict[Var, Expr]]:
        if not self.proposition.eventually and all(is_assignable(d.variable) for d in scalars):
            yield from islice(assignments(scalars), MOST_ASSIGNMENTS)

    def ways(self, values: Mapping[Var, Expr]) -> Iterator["Way"]:
        """Raises `Rejected` or `SortError`, as where a divisor vanishes at these values."""
        classes = {d.variable: [_with_numbers(each, values) for each in classes_in(d.domain)] for d in self.abstract}
        for atoms in islice(ways(substitute(self.statement, values)), MOST_WAYS):
            blending = Blending(classes, atoms)
            yield Way(self.proposition, values, blending, blending.atoms)


def _with_numbers(domain: Expr, values: Mapping[Var, Expr]) -> Expr:
    return App(domain.op, tuple(plain(substitute(parameter, values)) for parameter in domain.args))


@dataclass(frozen=True)
class Way:
    """One way to fail, at these values of the scalars."""

    proposition: Proposition
    values: Mapping[Var, Expr]
    blending: Blending
    atoms: Sequence[Expr]

    def posed(self, steps: Steps = ()) -> WorstCase | None:
        classes = self.blending.classes
        rows = {x: [CLASSES[each.op] for each in given] for x, given in classes.items()}
        unknowns = Unknowns((x for x in rows if any(row.single for row in rows[x])), steps)
        found = conditions(self.atoms, unknowns)
        for f, samples in list(unknowns.samples.items()):
            has_least = any(sample.slope in unknowns.equations for sample in samples)
            if any(row.attained for x in f.free for row in rows[x]) and not has_least:
                unknowns.equations.append(unknowns.sample(f, unknowns.vector(Var(f"#least {f!r}", VECTOR))).slope)
        found += global_minima(unknowns, classes)
        if not unknowns.owners:
            return None
        case = WorstCase(unknowns, {f: classes[min(f.free, key=repr)] for f in unknowns.samples}, found)
        return case if case.basis else None

    def witness(self, members: Mapping[Var, Expr]) -> dict[str, Expr]:
        found = {**self.values, **self.blending.restored(members)}
        return {d.variable.name: found[d.variable] for d in self.proposition.declarations}


def worst_cases(proposition: Proposition, search: Search, seconds: float) -> Iterator[Worst]:
    """Each program is solved once. None is begun after these seconds, of which the caller's are a part."""
    failure, deadline = Failure(proposition), process_time() + seconds
    seen: set[bytes] = set()
    refusals = 0
    for values in failure.assignments(failure.scalars):
        if process_time() > deadline or search.seconds_left <= 0 or (refusals >= MOST_REFUSALS and not seen):
            return
        try:
            for way in failure.ways(values):
                yield from _witnesses(way, search, seen)
        except (Rejected, SortError):
            refusals += 1


def _witnesses(way: Way, search: Search, seen: set[bytes], steps: Steps = ()) -> Iterator[Worst]:
    """The steps of exact searches are read off a first solution, which leaves them open, and are then fixed."""
    case = way.posed(steps)
    if case is None or (key := case.gram.round(9).tobytes() + case.linear.round(9).tobytes()) in seen:
        return
    seen.add(key)
    for solution in case.solutions(search):
        if case.unknowns.searches and not steps:
            yield from _witnesses(way, search, seen, case.steps(solution, 0.003))
            continue
        for witness in map(way.witness, realisations(case, solution, way.blending.classes)):
            yield witness, _shorter(way, case, solution, witness)


def _shorter(way: Way, case: WorstCase, solution: Solution, witness: dict[str, Expr]) -> Iterator[dict[str, Expr]]:
    sizes = np.linalg.svd(solution.vectors, compute_uv=False)
    if solution.dimension == 1 or sizes[1] < NEARLY_FLAT * sizes[0]:
        with suppress(Rejected, SortError):
            if solution.dimension > 1:
                witness = way.witness(sketch(case, solution.on_the_line(), way.blending.classes))
            if short := polished(way.proposition, witness, process_time() + POLISH_SECONDS):
                yield short
