"""The order in which counterexamples to a claim about abstract things are sought.

First come simple members with small numbers, which most false lines fall to. Then the worst case of the whole class,
and the worst member of each family; last, long horizons, and the exact points that no sample hits.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from itertools import chain, islice
from math import inf
from time import process_time

from symbolic.language.build import WHOLE
from symbolic.language.sorts import SortError
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import Expr, Num
from symbolic.language.truth import FAILS, HOLDS, UNDEFINED
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.evaluation import truth_at_stage
from verify.kernel.goal import Rejected
from verify.kernel.instance import has_vectors, instance_at
from verify.numeric.floats import Array
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.refute.finder import PLAIN_ENOUGH, Failure, find_witness
from verify.search.refute.members.descent import evolved, failing, simplified
from verify.search.refute.members.families import HORIZON, families
from verify.search.refute.members.far import Horizons
from verify.search.refute.members.polish import polished
from verify.search.refute.members.sampler import Sampler
from verify.search.refute.members.stalls import stand_ins
from verify.search.refute.members.throughout import prover_for
from verify.search.terms.constants import complexity

Witness = Mapping[str, Expr]
GLANCE_POINTS, THOROUGH_POINTS = 512, 6000
BRIEF_SECONDS, GLANCE_SECONDS, WORST_CASE_SECONDS, DISTANT_SECONDS = 0.02, 0.15, 0.2, 0.4
SPARE_SECONDS, _ROUNDS, _RESTARTS = 0.3, 3, 4
MOST_AXES, SHORT_ENOUGH = 10, 16
_TABLES = frozenset(("interpolant", "envelope", "pairs", "hull"))
MOST_TRIES = 3
"""Of the kernel, for each way of looking."""


def find_function_witness(proposition: Proposition, search: Search, effort: float = 1) -> Certificate | None:
    """None if nothing looks wrong. An effort of 1 is a first look; a greater one may use all the time that is left."""
    hunt = _Hunt(proposition, search)
    for plain in (hunt.stalled(), hunt.suggested(PLAIN_ENOUGH), hunt.simple(GLANCE_POINTS, GLANCE_SECONDS)):
        if found := hunt.confirmed(plain):
            return found
    if effort <= 1:
        found = hunt.worst_case(WORST_CASE_SECONDS) or hunt.confirmed(hunt.nearby())
        found = found or hunt.confirmed(hunt.distant(DISTANT_SECONDS))
    else:
        found = (
            hunt.worst_case(0.3 * search.seconds_left)
            or hunt.confirmed(hunt.simple(THOROUGH_POINTS, 0.15 * search.seconds_left))
            or hunt.confirmed(hunt.distant(0.5 * search.seconds_left))
            or hunt.confirmed(hunt.worst_members(0.7 * search.seconds_left))
            or hunt.confirmed(hunt.exact_points(effort))
        )
    return found or hunt.confirmed(hunt.suggested(inf)) or hunt.confirmed(hunt.lacking(), "undefined")


def needs_members(proposition: Proposition) -> bool:
    """Does it range over something that the ordinary grid has no values for?"""
    return has_vectors(proposition) or any(d.variable.sort.sequence > 1 for d in proposition.declarations)


def has_free_sequences(proposition: Proposition) -> bool:
    """Does the claim declare a sequence, or assume something of endlessly many terms of one?"""
    declared = any(d.variable.sort.sequence and d.domain is not WHOLE for d in proposition.declarations)
    return declared or any("at" in each.ops and "forall" in each.ops for each in proposition.assumptions)


def likely_failure(proposition: Proposition, search: Search, others: Iterable[Witness] = ()) -> Witness | None:
    """A simple witness, or else the first of the others, that evaluation does not rule out. The kernel is not asked."""
    hunt = _Hunt(proposition, search)
    found = chain(hunt.simple(GLANCE_POINTS, BRIEF_SECONDS), others)
    return next((witness for witness in found if hunt.may_stand(witness, "refuted") is not False), None)


def is_plain(witness: Witness, most: float = PLAIN_ENOUGH) -> bool:
    return all(complexity(n) <= most for n in subterms(*witness.values()) if isinstance(n, Num))


def _is_readable(witness: Witness) -> bool:
    """A formula is easier to check than a table of samples."""
    return is_plain(witness) and all(_TABLES.isdisjoint(value.ops) for value in witness.values())


@dataclass
class _Hunt:
    proposition: Proposition
    search: Search
    made: list[Sampler] = field(default_factory=list)
    _tried: list[Witness] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._families = families(self.proposition)

    def samplers(self) -> Iterator[Sampler]:
        """Each is made when it is first needed."""
        yield from list(self.made)
        for family in self._families:
            self.made.append(Sampler(family))
            yield self.made[-1]

    def _until(self, seconds: float) -> float:
        return process_time() + min(seconds, self.search.seconds_left)

    def _written(self, sampler: Sampler, points: Iterable[Array]) -> Iterator[Witness]:
        for genes in points:
            with suppress(SortError):
                yield sampler.family.witness(sampler.point(genes))

    def _simplest(self, sampler: Sampler, points: Iterable[Array]) -> Iterator[Witness]:
        for witness in self._written(sampler, (simplified(sampler, each, self._until(0.4)) for each in points)):
            is_long = sampler.family.shape.dimension == 1 and not is_plain(witness, SHORT_ENOUGH)
            if is_long and (short := polished(self.proposition, witness, self._until(0.2))):
                yield short
            yield witness

    def suggested(self, most: float) -> Iterator[Witness]:
        names = {d.variable.name for d in self.proposition.declarations}
        points = (hint.values for hint in self.search.hints if hint.kind == "witness" and names <= hint.values.keys())
        return (point for point in points if is_plain(point, most))

    def simple(self, count: int, seconds: float) -> Iterator[Witness]:
        deadline = self._until(seconds)
        for n, sampler in enumerate(self.samplers()):
            start = process_time()
            yield from self._simplest(
                sampler, islice(failing(sampler, sampler.lattice(count), (start + deadline) / 2 + 0.02), 2)
            )
            if process_time() > deadline and n:
                return

    def stalled(self) -> Iterator[Witness]:
        """Each is checked much farther along too, since a long slope passes for a stall."""
        for near, far in zip(stand_ins(self.proposition, 4), stand_ins(self.proposition, 100), strict=True):
            found = islice(_Hunt(near, self.search).simple(4 * GLANCE_POINTS, GLANCE_SECONDS), 4)
            yield from (each for each in found if _Hunt(far, self.search).may_stand(each, "refuted") is not False)

    def lacking(self) -> Iterator[Witness]:
        for sampler in self.made[:2]:
            yield from self._written(
                sampler, islice(failing(sampler, sampler.lattice(GLANCE_POINTS), self._until(0.05), True), 1)
            )

    def worst_members(self, seconds: float, most: int | None = None) -> Iterator[Witness]:
        """In rounds of equal length, after each of which the half of the families that came nearest to failing go on.

        A shifted family only repeats a centred one, with less precision.
        """
        deadline, samplers = self._until(seconds), list(islice(self.samplers(), most and most + 1))
        samplers = [sampler for sampler in samplers[1:] + samplers[:1] if sampler.axes][:most]
        best: dict[Sampler, tuple[float, Array]] = {}
        unfinished: set[Sampler] = set()  # the others have converged, and start afresh
        for rounds_left in range(1 if most else _ROUNDS, 0, -1):
            end = process_time() + (deadline - process_time()) / rounds_left
            for n, sampler in enumerate(samplers):
                if process_time() >= deadline:
                    return
                before, start = best.get(sampler, (inf, sampler.lattice(2048)))
                start = start if sampler not in best or sampler in unfinished else sampler.lattice(2048)
                until = process_time() + (end - process_time()) / (len(samplers) - n)
                for _ in range(_RESTARTS if sampler in best else 1):
                    genes, scores = evolved(sampler, start, until)
                    best[sampler] = (before := min(before, scores[0])), genes
                    yield from self._simplest(sampler, islice(failing(sampler, genes, deadline), 1))
                    if process_time() >= until:
                        unfinished.add(sampler)
                        break
                    unfinished.discard(sampler)
                    start = sampler.lattice(2048)
            samplers = sorted(samplers, key=lambda each: best[each][0])[: (len(samplers) + 1) // 2]

    def worst_case(self, seconds: float) -> Certificate | None:
        """The verdict is secured first. What time is left goes into a witness that is easier to check."""
        refutation = import_module("verify.search.refute.members.refutation")  # it loads the solver
        for witness, shorter in islice(refutation.worst_cases(self.proposition, self.search, seconds), MOST_TRIES):
            if found := self.confirmed([witness], share=0.95):
                has_time = self.search.seconds_left > SPARE_SECONDS
                found = (has_time and not _is_readable(witness) and self.confirmed(shorter)) or found
                return (has_time and not _is_readable(found.witness) and self.confirmed(self.nearby())) or found
        return None

    def nearby(self) -> Iterator[Witness]:
        return self.worst_members(min(0.3 * self.search.seconds_left, 0.3), 2)

    def distant(self, seconds: float) -> Iterator[Witness]:
        deadline = self._until(seconds)
        samplers = [each for each in self.samplers() if each.family.shape.centred and each.family.counters][:3]
        for sampler in sorted(samplers, key=lambda each: each.family.shape.dimension):
            if process_time() < deadline:
                yield from self._written(
                    sampler, Horizons(sampler.family, (process_time() + 2 * deadline) / 3).failures()
                )

    def exact_points(self, effort: float) -> Iterator[Witness]:
        """The search for ordinary claims, on each of the first families."""
        for sampler in (each for each in self.made[:3] if len(each.axes) <= MOST_AXES):
            family = sampler.family.within(HORIZON)
            with self.search.limited(0.4 * self.search.seconds_left):
                found = find_witness(family.proposition, self.search, effort / 2)
            if found and found.verdict == "refuted":
                yield family.witness(found.witness)

    def may_stand(self, witness: Witness, verdict: Failure) -> bool | None:
        """By evaluation; None where that cannot tell."""
        try:
            concrete, numbers = instance_at(self.proposition, witness)
            point = {d.variable: numbers[d.variable.name] for d in concrete.declarations}
            wanted = [
                (concrete.statement, FAILS if verdict == "refuted" else UNDEFINED),
                *((each, HOLDS) for each in concrete.assumptions),
            ]
            truths = [(truth_at_stage(substitute(each, point), 0), bit) for each, bit in wanted]
        except (SortError, Rejected):
            return False
        return all(truth & bit for truth, bit in truths) and (truths[0][0] == truths[0][1] or None)

    def confirmed(
        self, witnesses: Iterable[Witness], verdict: Failure = "refuted", share: float = 0.5
    ) -> Certificate | None:
        tries = 0
        for witness in witnesses:
            if self.search.seconds_left <= 0:
                break
            if witness in self._tried or self.may_stand(witness, verdict) is False:
                continue
            self._tried.append(witness)
            with suppress(Stuck, Rejected), self.search.limited(max(share * self.search.seconds_left, 0.3)):
                return certify(self.proposition, verdict, self.search, witness, by=prover_for(witness))
            if (tries := tries + 1) == MOST_TRIES:
                break
        return None
