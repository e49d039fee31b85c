"""Claims that come from a paper: one that rests on a guess, and a proof, whose links are decided in their order.

Each link of a proof has the time of a whole claim. One that is proved serves those after it as a lemma; one that is
not is still given to them, so that they are judged on whether they follow. Since much follows from a false line, each
is first tried without those.
"""

import json
from collections.abc import Callable, Mapping, Set
from dataclasses import replace
from functools import partial
from hashlib import sha256

from symbolic.language.text import to_text
from verify import __version__
from verify.claims.model import Claim
from verify.engine.budget import Budget
from verify.engine.confirming import inhabit
from verify.engine.entries import Entry
from verify.engine.results import FALSE, TRUE, Certified, Checked, Evidence, Result, Suspect, Undecided, link_claims
from verify.engine.workers import Failure, Task
from verify.kernel.checker import Theorem, from_displays, known_givens
from verify.kernel.displays import link_name

WITHOUT_SHARE, ALONE_SHARE, AGAIN_SHARE = 0.4, 0.2, 0.15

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
        is_new = not (entry.searched and not stored and digest(link, known, own) in entry.searched)
        if is_new and not stored:
            stored = yield from _proof_without(false, link, known, own, decide)
        result = yield from decide(link, known, Entry(stored, searched=entry.searched), own)
        if is_new and not result.certified and not claim.caveats[i]:
            result = yield from _false_alone(result, known, own, decide)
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


def digest(claim: Claim, lemmas: Mapping[str, Theorem], budget: Budget) -> str:
    """Of all that a search depends on."""
    asked = claim.proposition
    terms = (
        *(part for each in asked.declarations for part in (each.variable, each.domain)),
        *(*asked.assumptions, asked.statement, *(given.statement for given in asked.givens)),
        *(statement for statement, _ in asked.presumed),
        *(term for hint in claim.proof for term in (hint.expr, *hint.values.values()) if term),
        *(theorem.statement for name, theorem in lemmas.items() if any(hint.name == name for hint in claim.proof)),
    )
    words = (*(each.quantifier for each in asked.declarations), *(hint.kind for hint in claim.proof), *sorted(lemmas))
    texts = (*map(to_text, terms), *words, str(asked.eventually), str(budget.seconds), __version__)
    return sha256("\n".join(texts).encode()).hexdigest()[:20]


def searching_once(
    claim: Claim, lemmas: Mapping[str, Theorem], entry: Entry, budget: Budget, examine: Callable[[bool], Task[Result]]
) -> Task[Result]:
    """A line of a paper that stayed open, and has not changed, gets only its grid again: `examine(True)`."""
    if not (entry.searched and (key := digest(claim, lemmas, budget)) in entry.searched):
        result = yield from examine(False)
        is_open = claim.place and not result.certified and not budget.faults
        return replace(result, searched=digest(claim, lemmas, budget)) if is_open else result
    saved = (1 - AGAIN_SHARE) * budget.left
    budget.spent += saved
    result = yield from examine(True)
    budget.spent -= saved
    if isinstance(evidence := result.evidence, Undecided):
        reason = evidence.reason.replace("was tried", "was found before, and only another --timeout searches again")
        result = replace(result, evidence=replace(evidence, reason=reason))
    return replace(result, searched="" if result.certified else key, seconds=budget.spent)


def _proof_without(
    false: Set[str], link: Claim, lemmas: Mapping[str, Theorem], budget: Budget, decide: Decide
) -> Task[str | None]:
    """A certificate for the link that leaves out these givens."""
    result = yield from _without(false, WITHOUT_SHARE, link, lemmas, budget, decide)
    if result is None or not result.own or result.verdict != "proved":
        return None
    return json.dumps({**json.loads(result.own.entry), "without": sorted({*result.own.without, *false})})


def _false_alone(result: Result, lemmas: Mapping[str, Theorem], budget: Budget, decide: Decide) -> Task[Result]:
    """A witness for a link must meet the open lines before it, which is hard. One that does not is worth telling."""
    asked = result.claim.proposition
    earlier = {link_name(i) for i in range(len(asked.givens))} - known_givens(asked, lemmas)
    alone = yield from _without(earlier, ALONE_SHARE, result.claim, lemmas, budget, decide)
    if alone is None or not alone.certified or alone.verdict != "refuted":
        return result
    reason = "it is false by itself, but may follow from earlier lines that are not proved"
    suspect = Suspect(alone.certified.point, alone.certified.sides)
    return replace(result, evidence=Undecided(reason, suspect=suspect), searched="")


def _without(
    names: Set[str], share: float, link: Claim, lemmas: Mapping[str, Theorem], budget: Budget, decide: Decide
) -> Task[Result | None]:
    givens = tuple(given for given in link.proposition.givens if given.name not in names)
    if len(givens) == len(link.proposition.givens):
        return None
    own = Budget(share * budget.seconds, budget.debug, faults=budget.faults)
    result = yield from decide(
        replace(link, proposition=replace(link.proposition, givens=givens)), lemmas, Entry(), own
    )
    budget.spent += own.spent
    return result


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
