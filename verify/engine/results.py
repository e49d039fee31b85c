"""What is known about a claim. A verdict is read off its evidence, so there is none without any."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NoReturn

from symbolic.language.syntax import Node
from symbolic.language.tree import Expr
from verify.claims.model import Claim, Verdict
from verify.kernel.certificate import Certificate, from_json
from verify.kernel.checker import Theorem
from verify.kernel.goal import Goal
from verify.numeric.results import GridReport, Side

TRUE, FALSE = ("proved", "checked"), ("refuted", "undefined")
"""The verdicts that speak for a claim, and those that speak against it."""


@dataclass(frozen=True, slots=True)
class Certified:
    """An argument that the kernel has accepted: the evidence for `proved`, `refuted`, `undefined` and `vacuous`.

    entry     the certificate as JSON text, exactly as it was checked and as it is stored
    witness   a value for each variable of the proposition
    terms     the same point as a reader sees it: a free sequence gives way to those of its terms that the claim reads
    lemmas    the theorems that it takes as given, by claim id
    sides     the statement's comparisons at the witness, the deciding one first; empty if they have no decimal value
    replayed  whether it came from a file of certificates
    """

    theorem: Theorem
    entry: str = field(repr=False)
    witness: Mapping[str, Expr]
    threshold: Expr | None
    lemmas: Mapping[str, Theorem]
    sides: tuple[Side, ...] = ()
    replayed: bool = False
    terms: Mapping[str, Expr] | None = None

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
    reason: str
    stuck: Goal | None = None
    suspect: Suspect | None = None


Evidence = Certified | Checked | Undecided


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
    """

    claim: Claim
    evidence: Evidence
    grid: GridReport | None = None
    seconds: float = 0.0
    faults: tuple[str, ...] = ()
    scope: str = ""
    repairs: tuple[Repair, ...] = ()
    last_failure: Result | None = None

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
        if self.verdict not in FALSE or not isinstance(self.evidence, Certified):
            return None
        return self.evidence.witness if self.evidence.terms is None else self.evidence.terms

    @property
    def threshold(self) -> Expr | None:
        """The value from which an `eventually` claim is proved, or its domain is shown to be empty."""
        return self.evidence.threshold if self.witness is None and isinstance(self.evidence, Certified) else None

    @property
    def stuck(self) -> Goal | None:
        return None if isinstance(self.evidence, Certified) else self.evidence.stuck

    def __bool__(self) -> NoReturn:
        raise TypeError("a result is one of six verdicts, not true or false: compare its `verdict`")
