"""The true claims nearest to a false one, and the least threshold of a true `eventually`.

The search only proposes. Each proposal is decided as any other claim is, and is kept if it is `proved` or `checked`.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from verify.claims.model import Claim
from verify.engine.budget import Budget
from verify.engine.checking import check_claims
from verify.engine.results import TRUE, Certified, Repair, Result
from verify.engine.settings import POINTS, SECONDS, Settings
from verify.engine.workers import Failure, Pool, Task
from verify.kernel.parts import constants
from verify.search.repairs.proposals import (
    Candidate,
    better_constant,
    least_threshold,
    other_relation,
    propose,
    smaller_domain,
)

MOST_REPAIRS = 4
SHARES = {other_relation: 0.1, smaller_domain: 0.4, better_constant: 0.4}
THRESHOLD_SHARE = 0.2
DECIDING_SHARE = 0.3
"""Parts of a claim's time: for each kind of proposal, and for deciding one."""


@dataclass
class _Proposed:
    """Each list of `alternatives` is for one repair, the sharpest first."""

    id: str
    alternatives: list[list[Candidate]] = field(default_factory=list)
    failing: Claim | None = None
    faults: list[str] = field(default_factory=list)


def with_repairs(results: Sequence[Result], settings: Settings, pool: Pool) -> list[Result]:
    """A false claim that a true one among the results `corrects` already is left as it is."""
    corrected = {name for result in results if result.verdict in TRUE for name in result.claim.corrects}
    seconds = settings.timeout or SECONDS
    wanted = (result for result in results if result.claim.id not in corrected)
    tasks = deque(_proposing(result, Budget(seconds, settings.debug)) for result in wanted)
    proposed = {each.id: each for each in pool.run(tasks)}
    brief = replace(settings, timeout=DECIDING_SHARE * seconds, points=min(settings.points, POINTS), grid={})
    repairs = _first_true(proposed.values(), brief, pool)
    failing = [replace(each.failing, id=each.id) for each in proposed.values() if each.failing]
    failures = check_claims(failing, replace(brief, grid_only=True), pool)
    confirmed = {result.claim.id: result for result in failures if result.witness is not None}

    def completed(result: Result) -> Result:
        name = result.claim.id
        faults = (*result.faults, *(proposed[name].faults if name in proposed else ()))
        return replace(result, repairs=tuple(repairs.get(name, ())), last_failure=confirmed.get(name), faults=faults)

    return list(map(completed, results))


def _proposing(result: Result, budget: Budget) -> Task[_Proposed]:
    claim, evidence, found = result.claim, result.evidence, _Proposed(result.claim.id, faults=budget.faults)
    if not claim.wording or not isinstance(evidence, Certified) or constants(claim.proposition):
        return found
    if claim.proposition.earlier:
        return found
    if result.verdict == "proved" and evidence.threshold is not None:
        seconds = THRESHOLD_SHARE * budget.seconds
        search = partial(least_threshold, claim, evidence.threshold, seconds)
        outcome = yield from budget.call("the search for a threshold", search, seconds)
        if outcome is not None and not isinstance(outcome, Failure):
            found.failing, found.alternatives = outcome[0], [outcome[1]]
    elif result.witness is not None:
        for proposer, share in SHARES.items():
            call = partial(propose, proposer, claim, evidence.witness, share * budget.seconds)
            lists = yield from budget.call("the search for a repair", call, share * budget.seconds)
            found.alternatives += [] if isinstance(lists, Failure) else lists
    return found


def _first_true(proposed: Iterable[_Proposed], settings: Settings, pool: Pool) -> Mapping[str, list[Repair]]:
    """The sharpest true alternative of each list, by the id of the false claim."""
    lists = [(each.id, alternatives) for each in proposed for alternatives in each.alternatives[:MOST_REPAIRS]]
    found: dict[int, Repair] = {}
    for rank in range(max((len(alternatives) for _, alternatives in lists), default=0)):
        tried = {i: each[rank] for i, (_, each) in enumerate(lists) if i not in found and rank < len(each)}
        for result in check_claims([replace(each.claim, id=str(i)) for i, each in tried.items()], settings, pool):
            candidate = tried[i := int(result.claim.id)]
            is_enough = result.verdict == "proved" or (result.verdict == "checked" and not candidate.needs_proof)
            if is_enough and result.grid and result.grid.points:  # they show that the domain has not become empty
                found[i] = Repair(candidate.edit.key, candidate.edit.new, candidate.edit.old is None, result)
    repairs: dict[str, list[Repair]] = {}
    for i in sorted(found, key=lambda i: (found[i].result.verdict != "proved", i)):
        repairs.setdefault(lists[i][0], []).append(found[i])
    return repairs
