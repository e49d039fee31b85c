"""Claims that come from a paper: one that rests on a guess, and a proof, whose links are decided in their order.

Each link of a proof has the time of a whole claim. One that is proved serves those after it as a lemma; one that is
not is still given to them, so that they are judged on whether they follow. Since much follows from a false line, each
is first tried without those.
"""

import json
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from functools import partial

from verify.claims.model import Claim
from verify.engine.budget import Budget
from verify.engine.confirming import inhabit
from verify.engine.entries import Entry
from verify.engine.results import FALSE, TRUE, Certified, Checked, Evidence, Result, Suspect, Undecided, link_claims
from verify.engine.workers import Failure, Task
from verify.kernel.checker import Theorem, from_displays
from verify.kernel.displays import link_name

WITHOUT_SHARE = 0.4

Decide = Callable[[Claim, Mapping[str, Theorem], Entry, Budget], Task[Result]]
"""Gives the result for one claim, with no look for a point of its domain."""


def is_special(claim: Claim) -> bool:
    return bool(claim.guesses or claim.unread or claim.proposition.earlier)


def special(claim: Claim, lemmas: Mapping[str, Theorem], entry: Entry, budget: Budget, decide: Decide) -> Task[Result]:
    if claim.guesses:
        more = f", and {len(claim.guesses) - 3} more" * (len(claim.guesses) > 3)
        reason = f"it rests on guesses: {'; '.join(claim.guesses[:3])}{more}. To confirm one, delete its `guess:`"
        waiting = Undecided("it rests on guesses")
        return Result(claim, Undecided(reason), links=tuple(Result(link, waiting) for link in link_claims(claim)))
    links: list[Result] = []
    known, false = dict(lemmas), set[str]()
    for i, link in enumerate(link_claims(claim)):
        own = Budget(budget.seconds, budget.debug, faults=budget.faults)
        stored = entry.links[i] if i < len(entry.links) else None
        stored = (yield from _proof_without(false, link, known, stored, own, decide)) or stored
        result = yield from decide(link, known, Entry(stored), own)
        if result.certified and result.verdict == "proved":
            known[link_name(i)] = result.certified.theorem
        if result.certified and (result.verdict in FALSE or result.certified.theorem.premises & false):
            false.add(link_name(i))
        links.append(replace(_with_caveat(result, claim.caveats[i]), seconds=own.spent))
    grids = [link.grid for link in links if link.grid and link.verdict == "checked"]
    evidence = yield from _joined(claim, links, budget)
    whole = Result(claim, evidence, min(grids, key=lambda grid: grid.points, default=None), links=tuple(links))
    whole = yield from inhabit(whole, entry.inhabited, lemmas, budget)
    return replace(whole, seconds=budget.spent + sum(link.seconds for link in links), faults=tuple(budget.faults))


def _proof_without(
    false: Set[str], link: Claim, lemmas: Mapping[str, Theorem], stored: str | None, budget: Budget, decide: Decide
) -> Task[str | None]:
    """A certificate for the link that leaves out these givens. It is sought only if none is stored."""
    givens = tuple(given for given in link.proposition.givens if given.name not in false)
    if stored or len(givens) == len(link.proposition.givens):
        return None
    own = Budget(WITHOUT_SHARE * budget.seconds, budget.debug, faults=budget.faults)
    result = yield from decide(
        replace(link, proposition=replace(link.proposition, givens=givens)), lemmas, Entry(), own
    )
    budget.spent += own.spent
    if not result.own or result.verdict != "proved":
        return None
    return json.dumps({**json.loads(result.own.entry), "without": sorted({*result.own.without, *false})})


def _with_caveat(link: Result, caveat: str) -> Result:
    if not caveat or link.verdict not in FALSE or not link.certified:
        return link
    reason = f"it {'is false' if link.verdict == 'refuted' else 'has no value'} unless the prose is taken in: {caveat}"
    return replace(link, evidence=Undecided(reason, suspect=Suspect(link.certified.point, link.certified.sides)))


def _joined(claim: Claim, links: list[Result], budget: Budget) -> Task[Evidence]:
    """A false link settles the whole. An empty domain does so only where no earlier link is given."""
    if failing := [link.evidence for verdict in FALSE for link in links if link.verdict == verdict]:
        return failing[0]
    if links and links[0].verdict == "vacuous":
        return links[0].evidence
    if claim.unread:
        return Undecided(f"{len(claim.unread)} of its displays {'is' if len(claim.unread) == 1 else 'are'} not read")
    for link in links:
        if isinstance(link.evidence, Undecided):
            return link.evidence
        if link.verdict not in TRUE:
            return Undecided("the displays before one of its links contradict each other, or the assumptions")
    proofs = [link.certified for link in links if link.certified]
    if len(proofs) < len(links):
        return Checked(next(link.stuck for link in links if not link.certified))
    join = partial(from_displays, claim.proposition, [proof.theorem for proof in proofs])
    theorem = yield from budget.call("the kernel", join, budget.seconds)
    if isinstance(theorem, Failure):
        return Undecided(theorem.reason)
    lemmas = {name: lemma for proof in proofs for name, lemma in proof.lemmas.items()}
    return Certified(theorem, "", {}, None, lemmas, replayed=all(proof.replayed for proof in proofs))
