"""From a stored entry to a result. No verdict is searched for; only a point of the domain, where none is stored."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from verify.claims.model import Claim, Proposition
from verify.engine.budget import Budget
from verify.engine.confirming import confirm, inhabit, joined, with_failing_value
from verify.engine.entries import Entry, read_entry
from verify.engine.papers import is_special, special
from verify.engine.results import Certified, Result, Undecided, link_claims
from verify.engine.schedule import in_order
from verify.engine.workers import Pool, Task
from verify.kernel.checker import Theorem

_NOT_STORED = Undecided("no certificate is stored for it")


def replay_claims(
    claims: Sequence[Claim], stored: Mapping[str, str], seconds: float, pool: Pool
) -> Generator[Result, None, None]:
    def task(claim: Claim, lemmas: Mapping[str, Theorem]) -> Task[Result]:
        budget, entry = Budget(seconds), read_entry(stored.get(claim.id))
        if is_special(claim):
            return (yield from special(claim, lemmas, entry, budget, decide))
        result = yield from replayed(claim, entry, lemmas, budget, seconds)
        result = yield from inhabit(result, entry.inhabited, lemmas, budget)
        return replace(result, seconds=budget.spent, faults=tuple(budget.faults))

    def decide(claim: Claim, lemmas: Mapping[str, Theorem], entry: Entry, budget: Budget) -> Task[Result]:
        return replayed(claim, entry, lemmas, budget, seconds)

    return in_order(claims, partial(stored_lemmas, stored), task, pool)


def stored_lemmas(stored: Mapping[str, str], claim: Claim) -> list[str]:
    """The ids that a claim is given, and those that its stored certificates say they rest on."""
    return [*(given.name for given in claim.proposition.givens), *read_entry(stored.get(claim.id)).lemmas]


def replayed(claim: Claim, entry: Entry, lemmas: Mapping[str, Theorem], budget: Budget, seconds: float) -> Task[Result]:
    def confirmed(proposition: Proposition, text: str | None) -> Task[Certified | Undecided]:
        found = (yield from confirm(proposition, text, lemmas, budget, seconds)) if text else _NOT_STORED
        return replace(found, replayed=True) if isinstance(found, Certified) else found

    links = []
    for i, link in enumerate(link_claims(claim)):
        text = entry.links[i] if i < len(entry.links) else None
        links.append(Result(link, (yield from confirmed(link.proposition, text))))
    evidence = yield from confirmed(claim.proposition, entry.whole)
    if isinstance(evidence, Undecided):
        evidence = (yield from joined(claim.proposition, links, budget)) or _refusal(entry, evidence, links)
    result = Result(claim, evidence).with_links_alike(links)
    return (yield from with_failing_value(result, entry.fails_at, lemmas, budget))


def _refusal(entry: Entry, whole: Undecided, links: Sequence[Result]) -> Undecided:
    if entry.whole:
        return whole
    for number, link in enumerate(links, 1):
        if isinstance(link.evidence, Undecided) and link.evidence.is_rejection:
            return replace(link.evidence, reason=f"link {number}: {link.evidence.reason}")
    if entry.claims_verdict or any(entry.links):
        return Undecided(
            "the certificates that are stored for its links do not settle it", None, None, entry.claims_verdict
        )
    return whole
