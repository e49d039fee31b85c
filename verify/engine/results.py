"""What is known about a claim. A verdict is read off its evidence, so there is none without any."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn

from symbolic.language.syntax import Node
from symbolic.language.tree import Expr
from symbolic.language.unparse import unparse
from verify.claims.model import Claim, Verdict
from verify.kernel.certificate import Certificate, from_json
from verify.kernel.checker import Theorem
from verify.kernel.displays import link_propositions
from verify.kernel.goal import Goal
from verify.kernel.parts import showing
from verify.numeric.results import GridReport, Side

TRUE, FALSE = ("proved", "checked"), ("refuted", "undefined")
"""The verdicts that speak for a claim, and those that speak against it."""


@dataclass(frozen=True, slots=True)
class Certified:
    """An argument that the kernel has accepted: the evidence for `proved`, `refuted`, `undefined` and `vacuous`.

    entry     the certificate as JSON text, exactly as it was checked; empty for a claim that its links prove
    witness   of a failure, a value for each variable but the constants; of a proof, the constants that it chose
    terms     the same point as a reader sees it: a free sequence gives way to those of its terms that the claim reads
    lemmas    the theorems that it takes as given, by claim id
    sides     the statement's comparisons at the witness, the deciding one first; empty if they have no decimal value
    replayed  whether it came from a file of certificates
    without   the givens that it leaves out
    """

    theorem: Theorem
    entry: str = field(repr=False)
    witness: Mapping[str, Expr]
    threshold: Expr | None
    lemmas: Mapping[str, Theorem]
    sides: tuple[Side, ...] = ()
    replayed: bool = False
    terms: Mapping[str, Expr] | None = None
    without: tuple[str, ...] = ()

    @property
    def point(self) -> Mapping[str, Expr]:
        return self.witness if self.terms is None else self.terms

    @property
    def certificate(self) -> Certificate:
        return from_json(json.loads(self.entry))


@dataclass(frozen=True, slots=True)
class Checked:
    """No proof, but the statement held on the result's grid. `stuck` is the goal at which the proof was given up."""

    stuck: Goal | None = None


@dataclass(frozen=True, slots=True)
class Suspect:
    """A point at which the statement seems to fail or to have no value. The kernel has not confirmed it."""

    point: Mapping[str, Expr]
    sides: tuple[Side, ...] = ()


@dataclass(frozen=True, slots=True)
class Undecided:
    """`is_rejection`: there was a certificate, and it does not stand."""

    reason: str
    stuck: Goal | None = None
    suspect: Suspect | None = None
    is_rejection: bool = False


Evidence = Certified | Checked | Undecided


@dataclass(frozen=True, slots=True)
class StepAnswer:
    """What became of one proof step. One that asserts nothing is only `followed`; a `false` one fails at `point`."""

    outcome: Literal["proved", "followed", "false", "not proved", "not needed"]
    point: Mapping[str, Expr] | None = None
    stuck: Goal | None = None

    @property
    def is_carried_out(self) -> bool:
        return self.outcome in ("proved", "followed")


@dataclass(frozen=True, slots=True)
class Repair:
    """A claim that is `proved` or `checked`, and differs from another in one `line` of the claim file."""

    key: str
    line: tuple[Node, ...]
    is_added: bool
    result: Result


@dataclass(frozen=True)
class Result:
    """`seconds` is processor time. `faults` are the tool's own: an internal error, or a grid that contradicts a proof.

    `scope` says what the grid covered, where that is only a part of the claim, such as some members of a class.

    `repairs` are the true claims found near a false one. For a proved `eventually`, `last_failure` is the claim without
    that, shown false at a late point, and `repairs` has it from a lower threshold. Both are sought only on request.

    links       a result for each link, if there are several
    inhabited   beside a proof: a point of the domain, as a counterexample to its being empty
    fails_at    beside a `best` constant: a counterexample for a slightly better one
    steps       an answer for each of the claim's proof steps; none beside a stored certificate, unless asked for
    searched    for a line of a paper that stays open, a digest of the question, so that it is not searched twice
    unproved    the claims that it is given, directly or through others, and that are not proved, with their verdicts
    """

    claim: Claim
    evidence: Evidence
    grid: GridReport | None = None
    seconds: float = 0.0
    faults: tuple[str, ...] = ()
    scope: str = ""
    repairs: tuple[Repair, ...] = ()
    last_failure: Result | None = None
    links: tuple[Result, ...] = ()
    inhabited: Certified | None = None
    fails_at: Certified | None = None
    steps: tuple[StepAnswer, ...] = ()
    searched: str = ""
    unproved: Mapping[str, Verdict] = field(default_factory=dict)

    @property
    def certified(self) -> Certified | None:
        return self.evidence if isinstance(self.evidence, Certified) else None

    @property
    def own(self) -> Certified | None:
        """Its evidence, if that is a certificate for this very statement, and not for its links or for their whole."""
        found = self.certified
        return found if found and found.entry and found.theorem.proposition == self.claim.proposition else None

    @property
    def given(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(given.name for given in self.claim.proposition.givens))

    @property
    def chosen(self) -> Mapping[str, Expr]:
        """The values for which a claim with `exists`, `least` or `greatest` is proved."""
        return self.certified.witness if self.certified and self.verdict == "proved" else {}

    @property
    def best(self) -> Expr | None:
        """The chosen value of a `least` or `greatest` constant. It is known to be the best only with `fails_at`."""
        asked = (d for d in self.claim.proposition.declarations[:1] if d.quantifier in ("least", "greatest"))
        return next((self.chosen.get(d.variable.name) for d in asked), None)

    @property
    def arguments(self) -> list[tuple[int | None, Result]]:
        """The results whose certificates establish the verdict: itself, or else links, each with its number."""
        if self.own:
            return [(None, self)]
        links = enumerate(self.links if self.certified else (), 1)
        return [(number, link) for number, link in links if link.own and link.verdict == self.verdict]

    def with_links_alike(self, links: Sequence[Result]) -> Result:
        """With these links. A proof of the whole is one of each, and an empty domain is each one's."""
        if self.verdict in ("proved", "vacuous"):
            links = [each if each.verdict == self.verdict else Result(each.claim, self.evidence) for each in links]
        return replace(self, links=tuple(links))

    @property
    def verdict(self) -> Verdict:
        if isinstance(self.evidence, Certified):
            return self.evidence.theorem.verdict
        return "checked" if isinstance(self.evidence, Checked) else "undecided"

    @property
    def as_expected(self) -> bool:
        return self.verdict in ((self.claim.expect,) if self.claim.expect else TRUE)

    @property
    def witness(self) -> Mapping[str, Expr] | None:
        """The confirmed point of a `refuted` or `undefined` claim."""
        return self.certified.point if self.certified and self.verdict in FALSE else None

    @property
    def threshold(self) -> Expr | None:
        """The value from which an `eventually` claim is proved, or its domain is shown to be empty."""
        return self.evidence.threshold if self.witness is None and isinstance(self.evidence, Certified) else None

    @property
    def stuck(self) -> Goal | None:
        """The goal of the first step that stayed open, which is the smaller, or else what the steps leave."""
        if isinstance(self.evidence, Certified):
            return None
        return next((step.stuck for step in self.steps if step.stuck), self.evidence.stuck)

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is one of six verdicts, not true or false: compare its `verdict`")


def link_claims(claim: Claim) -> list[Claim]:
    """The claim that each link is checked as; none if there is only one, unless it is a paper's proof."""
    links, wording = claim.proposition.links, claim.wording
    typed = wording.links if wording and len(wording.links) == len(links) else [unparse(link) for link in links]
    alone = (showing(claim.proposition, link) for link in links)
    propositions = link_propositions(claim.proposition) if claim.proposition.earlier else alone
    return [
        replace(
            claim,
            proposition=replace(proposition, presumed=(*supposed, *proposition.presumed)),
            unread=(),
            caveats=(),
            supposed=(),
            expect=None,
            note="",
            wording=wording and replace(wording, show=node, links=()),
        )
        for proposition, node, supposed in zip(propositions, typed, claim.supposed or [()] * len(links), strict=True)
        if len(links) > 1 or claim.proposition.earlier
    ]
