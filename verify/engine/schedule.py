"""Running claims so that each starts after the claims that it uses or is given."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace

from symbolic.language.syntax import did_you_mean
from verify.claims.model import Claim, Verdict
from verify.engine.results import Result
from verify.engine.workers import Pool, Task
from verify.kernel.checker import Theorem

Needs = Callable[[Claim], Iterable[str]]


class UnknownClaim(ValueError):
    """No claim has an id that was asked for."""


def chosen_ids(names: Sequence[str] | None, claims: Sequence[Claim]) -> list[str]:
    """In the order of the claims; with None, all."""
    known = dict.fromkeys(claim.id for claim in claims)
    for name in names or ():
        if name not in known:
            advice = "put the files before --only" if name.endswith(".toml") else did_you_mean(name, known).strip()
            raise UnknownClaim("; ".join(filter(None, (f"no claim has the id `{name}`", advice))))
    wanted = set(known if names is None else names)
    return [name for name in known if name in wanted]


def with_lemmas(wanted: Iterable[str], claims: Sequence[Claim], needs: Needs) -> list[Claim]:
    """The claims with these ids and all that they rest on, in the order of `claims`."""
    by_id = {claim.id: claim for claim in claims}
    found, stack = set(), list(wanted)
    while stack:
        if (name := stack.pop()) in by_id and name not in found:
            found.add(name)
            stack.extend(needs(by_id[name]))
    return [claim for claim in claims if claim.id in found]


def in_order(
    claims: Sequence[Claim], needs: Needs, task: Callable[[Claim, Mapping[str, Theorem]], Task[Result]], pool: Pool
) -> Generator[Result, None, None]:
    """Results as they finish. A task is given those of its lemmas that are proved; on a cycle, none of the cycle's."""
    users: dict[str, list[Claim]] = {claim.id: [] for claim in claims}
    blocked = {claim.id: {name for name in needs(claim) if name in users} for claim in claims}
    for claim in claims:
        for name in blocked[claim.id]:
            users[name].append(claim)
    proved: dict[str, Theorem] = {}
    doubts: dict[str, Mapping[str, Verdict]] = {}
    """For each finished claim, those that are not proved among itself and all that it is given."""

    def start(claim: Claim) -> Task[Result]:
        del blocked[claim.id]
        return task(claim, {name: proved[name] for name in needs(claim) if name in proved})

    while blocked:
        pending = [claim for claim in claims if claim.id in blocked]
        ready = [claim for claim in pending if not blocked[claim.id]] or pending
        waiting = deque(map(start, sorted(ready, key=lambda claim: not users[claim.id])))
        with closing(pool.run(waiting)) as results:
            for result in results:
                behind = (doubts.get(name, {name: "undecided"}) for name in result.given)
                result = replace(result, unproved={name: each[name] for each in behind for name in each})
                doubts[result.claim.id] = {result.claim.id: result.verdict, **result.unproved}
                if result.verdict == "proved" and result.certified:
                    proved[result.claim.id], doubts[result.claim.id] = result.certified.theorem, result.unproved
                for user in users[result.claim.id]:
                    if user.id in blocked:
                        blocked[user.id].discard(result.claim.id)
                        if not blocked[user.id]:
                            waiting.appendleft(start(user))
                yield result
