"""From a claim to its result: what is stored, then its links and the whole, then a point of its domain.

Links come first where each can stand alone. The whole comes first where they share something that is still to be found
or was written for all of them: a constant, a threshold, the author's steps.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbolic.language.tree import Expr
from verify.claims.model import Claim
from verify.engine import stages
from verify.engine.budget import Budget
from verify.engine.confirming import inhabit, joined
from verify.engine.entries import Entry, read_entry
from verify.engine.examination import KERNEL_SHARE, Examination
from verify.engine.papers import is_special, searching_once, special
from verify.engine.replay import replayed
from verify.engine.results import FALSE, TRUE, Certified, Result, Undecided, link_claims
from verify.engine.schedule import in_order
from verify.engine.settings import SECONDS, Settings
from verify.engine.workers import Failure, Pool, Task
from verify.kernel.checker import Theorem
from verify.kernel.instance import has_vectors
from verify.kernel.parts import constants

EASY_SHARE, LINKS_SHARE, WHOLE_SHARE = 0.35, 0.8, 0.8
"""Of the time left: for a first try at every link; for the open links, or the whole, if the other is to come."""


def check_claims(
    claims: Sequence[Claim], settings: Settings, pool: Pool, stored: Mapping[str, str] | None = None
) -> Generator[Result, None, None]:
    """Results as they finish. `stored` holds certificates from an earlier run, which are checked afresh."""

    def task(claim: Claim, lemmas: Mapping[str, Theorem]) -> Task[Result]:
        budget = Budget(settings.timeout or SECONDS, settings.debug)
        entry = read_entry(None if settings.grid_only else (stored or {}).get(claim.id))
        if is_special(claim):
            return special(claim, lemmas, entry, budget, partial(examined, _Inquiry.verdict))
        return examined(_Inquiry.run, claim, lemmas, entry, budget)

    def examined(
        method: Callable[["_Inquiry", Entry], Task[Result]],
        claim: Claim,
        lemmas: Mapping[str, Theorem],
        entry: Entry,
        budget: Budget,
    ) -> Task[Result]:
        own = settings if method is _Inquiry.run else replace(settings, full_grid=False)  # a link's grid is not shown

        def examine(grid_only: bool) -> Task[Result]:
            chosen = replace(own, grid_only=grid_only or own.grid_only)
            return method(_Inquiry(Examination(claim, lemmas, chosen, budget)), entry)

        return examine(False) if own.wants_full_grid else searching_once(claim, lemmas, entry, budget, examine)

    return in_order(claims, needed_claims, task, pool)


def used_lemmas(claim: Claim) -> list[str]:
    return [hint.name for hint in claim.proof if hint.kind == "use"]


def needed_claims(claim: Claim) -> list[str]:
    return [*used_lemmas(claim), *(given.name for given in claim.proposition.givens)]


class _Inquiry:
    def __init__(self, whole: Examination) -> None:
        self.whole, self.claim, self.budget = whole, whole.claim, whole.budget
        self.parts = [
            Examination(link, whole.lemmas, whole.settings, whole.budget) for link in link_claims(whole.claim)
        ]
        self.links: dict[int, Result] = {}

    @property
    def open(self) -> list[int]:
        return [i for i in range(len(self.parts)) if i not in self.links]

    def run(self, entry: Entry) -> Task[Result]:
        result = yield from self.verdict(entry)
        result = yield from inhabit(result, entry.inhabited, self.whole.lemmas, self.budget)
        result = yield from self.whole.with_answers(result)
        return replace(result, seconds=self.budget.spent, faults=tuple(self.budget.faults))

    def verdict(self, entry: Entry) -> Task[Result]:
        whole, proposition = self.whole, self.claim.proposition
        result = yield from self._stored(entry)
        if result is None and self.parts and not (proposition.eventually or constants(proposition) or self.claim.proof):
            result = yield from self._by_links()
        if result is None:
            result = yield from whole.decide(WHOLE_SHARE if self.open else 1)
        if result.verdict not in ("proved", "vacuous") and self.open:
            if proposition.declarations:  # or the whole's search has been through these very goals
                yield from self._try_links()
            yield from self._decide_links(1, result.certified)
            if not result.certified:
                settled = yield from self._joined()
                result = _with_open_link(result, list(self.links.values())) if settled is None else settled
        unseen = Undecided("it was not examined")
        return result.with_links_alike(
            [self.links.get(i, Result(part.claim, unseen)) for i, part in enumerate(self.parts)]
        )

    def _stored(self, entry: Entry) -> Task[Result | None]:
        """An edit can leave a certificate for `undefined` valid, and yet make the claim false."""
        budget = self.budget
        old = yield from replayed(self.claim, entry, self.whole.lemmas, budget, KERNEL_SHARE * budget.seconds)
        for i, link in enumerate(old.links):
            if link.own and link.verdict != "undefined":
                evidence = (yield from self.parts[i].with_sides(link.own)) if link.verdict in FALSE else link.own
                self.links[i] = replace(link, evidence=evidence)
        if not old.certified or old.verdict == "undefined":
            return None
        if not old.own:
            return (yield from self._joined())
        return replace((yield from self.whole.conclude(old.own)), fails_at=old.fails_at)

    def _by_links(self) -> Task[Result | None]:
        whole = self.whole
        yield from whole.glance()
        if whole.grid and whole.grid.outcome == "empty" and not has_vectors(whole.sampled):
            return None
        if joint := (yield from self._try_links()):
            return (yield from whole.conclude(joint))
        yield from self._decide_links(LINKS_SHARE)
        if (result := (yield from self._joined())) is not None:
            return result
        links = [self.links[i] for i in sorted(self.links)]
        if all(link.verdict in TRUE for link in links):  # so the grid has done its work
            thinnest = min((self.parts[i] for i in self.links if self.parts[i].is_full), key=_points, default=whole)
            whole.grid, whole.scope, whole.is_full = thinnest.grid, thinnest.scope, thinnest.is_full
        result = yield from whole.decide(
            1, *(link.certified.witness for link in links if link.certified and link.verdict in FALSE)
        )
        return _with_open_link(result, links)

    def _joined(self) -> Task[Result | None]:
        links = [self.links.get(i) for i in range(len(self.parts))]
        evidence = yield from joined(self.claim.proposition, links, self.budget)
        return None if evidence is None else (yield from self.whole.conclude(evidence))

    def _try_links(self) -> Task[Certified | None]:
        """A proof of the whole, if that is what the first try finds."""
        whole, proposition, chosen = self.whole, self.claim.proposition, self.open
        if whole.settings.grid_only or proposition.eventually or constants(proposition) or not chosen:
            return None
        seconds, links = EASY_SHARE * self.budget.left, [self.parts[i].claim.proposition for i in chosen]
        arguments = (self.claim.proof, whole.lemmas, seconds, whole.settings.debug, whole.violation)
        outcome = yield from self.budget.call(
            "the search", partial(stages.easy_links, proposition, links, *arguments), seconds
        )
        if isinstance(outcome, Failure):
            return None
        for i, entry in zip(chosen, outcome[1], strict=False):
            if entry and isinstance(found := (yield from self.parts[i].confirm(entry)), Certified):
                self.links[i] = Result(self.parts[i].claim, found)
        joint = outcome[0] and (yield from whole.confirm(outcome[0]))
        return joint if isinstance(joint, Certified) else None

    def _decide_links(self, share: float, failure: Certified | None = None) -> Task[None]:
        """Each has up to twice its share, since most need far less. One's counterexample may serve the next."""
        budget, grid = self.budget, self.whole.grid
        end = budget.spent + share * budget.left
        points: list[Mapping[str, Expr]] = [failure.witness] if failure else []
        for i in self.open:
            part = self.parts[i]
            if grid and grid.outcome == "holds" and not self.claim.proposition.eventually:
                part.grid, part.scope, part.is_full = replace(grid, tightest=None), self.whole.scope, self.whole.is_full
            seconds = max(0, end - budget.spent) * min(1, 2 / (len(self.open) + 1))
            self.links[i] = link = yield from part.decide(seconds / (budget.left or 1), *points[-1:])
            points += [link.certified.witness] if link.certified and link.verdict == "refuted" else []


def _points(part: Examination) -> int:
    return part.grid.points if part.grid else 0


def _with_open_link(result: Result, links: Sequence[Result]) -> Result:
    """An open claim is only as good as its weakest link, and that link's open goal is the smaller."""
    weakest = min(links, key=lambda link: (link.verdict == "proved", link.verdict in TRUE, link.verdict not in FALSE))
    if isinstance(result.evidence, Certified) or weakest.verdict == "proved":
        return result
    if weakest.certified:
        return replace(
            result, evidence=Undecided("a link fails, but an earlier one is not known to have a value there")
        )
    if weakest.verdict == "undecided":
        return replace(result, evidence=weakest.evidence)
    return replace(result, evidence=replace(result.evidence, stuck=weakest.stuck))
