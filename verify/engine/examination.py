"""From one statement to its result: a glance at the grid, the search, and the kernel on what that finds.

The glance is the cross-check of a proof, and gives the search its first counterexample. The full grid runs only for a
statement that stays open, or on request. Each stage is its own call in a worker, so an overrun or a crash never costs
another's answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from symbolic.language.text import to_text
from symbolic.language.tree import Expr
from verify.claims.model import Claim, Hint, Proposition
from verify.engine import stages
from verify.engine.budget import Budget
from verify.engine.confirming import confirm, with_failing_value
from verify.engine.results import FALSE, Certified, Checked, Evidence, Result, StepAnswer, Undecided
from verify.engine.settings import POINTS, Settings
from verify.engine.workers import Failure, Task
from verify.kernel.checker import Theorem, known_givens
from verify.kernel.instance import has_vectors
from verify.kernel.parts import constants, fixed, merged
from verify.numeric.judge import Status
from verify.numeric.results import GridReport, GridSettings

GLANCE_POINTS, REPLAYED_POINTS = 200, 16
GLANCE_SECONDS, MEMBERS_SECONDS, PATIENCE_SECONDS = 0.4, 0.15, 0.12
"""A point of a function class costs ten times as much as one of numbers, and a line's proof less than the glance."""
GRID_SHARE, WITNESS_SHARE, REVIEW_SHARE = 0.12, 0.1, 0.3
LEAST_POINTS = 30
"""A grid of fewer is no evidence, unless they are all that there are, or all that were asked for."""
KERNEL_SHARE = 0.5
"""The kernel has at least this part of the time, even if the search used it all: a proof once found is not dropped."""
SECONDS_PER_EXTRA_POINT = 0.005
SIDES_SECONDS = 0.5


@dataclass
class Examination:
    """`budget` is the whole claim's, which its links share. `sampled` is the proposition that the grid sees."""

    claim: Claim
    lemmas: Mapping[str, Theorem]
    settings: Settings
    budget: Budget
    grid: GridReport | None = None
    scope: str = ""
    is_full: bool = False
    suspect: Mapping[str, Expr] | None = None
    fails_at: str | None = None
    took_steps: bool = False
    is_unmeant: bool = False

    def __post_init__(self) -> None:
        proposition = self.claim.proposition
        self.sampled: Proposition = replace(merged(proposition, known_givens(proposition, self.lemmas)), presumed=())

    @property
    def violation(self) -> Mapping[str, Expr] | None:
        reading = self.grid and self.grid.violation
        return {x.name: value for x, value in reading.point.items()} if reading else None

    @property
    def is_violated(self) -> bool:
        """A failure of an `eventually` claim may lie below its threshold."""
        return bool(self.grid and self.grid.outcome == "violated" and not self.sampled.eventually)

    def decide(self, share: float = 1, *points: Mapping[str, Expr]) -> Task[Result]:
        """Within this part of the time left. The search tries `points` first as counterexamples."""
        settings, budget = self.settings, self.budget
        seconds = share * budget.left
        end = budget.spent + seconds
        if settings.grid_only:
            yield from self._full_grid((1 - 2 * WITNESS_SHARE) * seconds)
            return (yield from self.conclude((yield from self._search(end - budget.spent, False, *points))))
        yield from self.glance()
        shares_time = settings.points > POINTS and settings.timeout
        kept = 0 if self.is_violated else (0.5 if shares_time else GRID_SHARE) * seconds
        found = yield from self._search(end - budget.spent - kept, True, *points)
        is_open = isinstance(found, Undecided) or found.theorem.verdict == "undefined"
        if is_open and not (self.is_violated or self.is_unmeant):
            earlier = self.violation
            yield from self._full_grid(max(end - budget.spent, GRID_SHARE * seconds))
            if self.is_violated or (self.violation is not None and earlier is None):
                late = yield from self._search(max(end - budget.spent, WITNESS_SHARE * seconds), False)
                found = late if isinstance(late, Certified) else found
        return (yield from self.conclude(found))

    def glance(self, points: int = GLANCE_POINTS) -> Task[None]:
        if self.grid is None and not constants(self.sampled):
            seconds = min(MEMBERS_SECONDS if has_vectors(self.sampled) else GLANCE_SECONDS, self.budget.seconds / 4)
            yield from self._run_grid(min(points, self.settings.points), seconds, PATIENCE_SECONDS, cross_check=True)

    def confirm(self, entry: str) -> Task[Certified | Undecided]:
        """Of what the search has just found, so that a refusal is a fault."""
        budget = self.budget
        seconds = max(budget.left, KERNEL_SHARE * budget.seconds)
        found = yield from confirm(self.claim.proposition, entry, self.lemmas, budget, seconds)
        if isinstance(found, Undecided):
            budget.faults.append(f"the search found an argument, but {found.reason}")
        return found

    def conclude(self, found: Certified | Undecided) -> Task[Result]:
        """Weigh what was found against the grid, and evaluate the sides at its witness."""
        if isinstance(found, Certified) and found.theorem.verdict == "proved":
            self.sampled = fixed(self.sampled, found.witness) if found.witness else self.sampled
            if not (found.replayed and self.claim.place):  # a paper is run again at each edit, and has many lines
                yield from self.glance(REPLAYED_POINTS if found.replayed else GLANCE_POINTS)
            if self.settings.wants_full_grid:
                yield from self._full_grid(max(self.budget.left, GRID_SHARE * self.budget.seconds))
        evidence = self._weigh(found)
        if isinstance(evidence, Certified) and evidence.theorem.verdict in FALSE:
            evidence = yield from self.with_sides(evidence)
        elif isinstance(evidence, Undecided) and (point := self.violation or self.suspect):
            look = partial(stages.suspect, self.sampled, point)
            outcome = yield from self.budget.call("the evaluation at the suspected point", look, SIDES_SECONDS)
            evidence = replace(evidence, suspect=None if isinstance(outcome, Failure) else outcome)
        result = Result(self.claim, evidence, self.grid, scope=self.scope)
        return (yield from with_failing_value(result, self.fails_at, self.lemmas, self.budget))

    def with_answers(self, result: Result) -> Task[Result]:
        """A proof that passed over none of its steps holds each that is simply followed, and needs no second look."""
        steps, found, settings = self.claim.proof, result.certified, self.settings
        if (
            not steps
            or settings.grid_only
            or result.verdict == "vacuous"
            or (found and found.replayed and not settings.reviews)
        ):
            return result
        proof = found if result.verdict == "proved" else None
        answers = [self._evident(step, result) for step in steps]
        if None in answers or (proof and settings.reviews):
            seconds = max(self.budget.left / 2, REVIEW_SHARE * self.budget.seconds)
            review = partial(stages.review, self.claim, self.lemmas, proof, seconds, bool(proof and settings.reviews))
            outcome = yield from self.budget.call("the review of the steps", review, seconds)
            looked = [StepAnswer("not proved")] * len(steps) if isinstance(outcome, Failure) else outcome
            answers = [
                new if old is None or new.outcome == "not needed" else old
                for old, new in zip(answers, looked, strict=True)
            ]
        return replace(result, steps=tuple(filter(None, answers)))

    def _evident(self, step: Hint, result: Result) -> StepAnswer | None:
        """What the verdict's own certificate tells of a step, if anything."""
        found = result.certified
        if found and step.kind in ("witness", "choose"):
            is_taken = step.values.items() <= found.witness.items() and (step.kind == "witness") == (
                result.verdict in FALSE
            )
            return StepAnswer("proved") if is_taken else None
        if not found or result.verdict != "proved" or step.kind in ("invariant", "potential"):
            return None
        if step.kind == "threshold":
            return StepAnswer("proved") if step.expr is found.threshold else None
        return StepAnswer("proved" if step.kind in ("use", "have") else "followed") if self.took_steps else None

    def with_sides(self, evidence: Certified) -> Task[Certified]:
        if evidence.sides or constants(self.sampled) or any(value.free for value in evidence.witness.values()):
            return evidence
        status: Status = "false" if evidence.theorem.verdict == "refuted" else "undefined"
        sides = partial(stages.sides, self.sampled, evidence.witness, status)
        outcome = yield from self.budget.call("the evaluation at the witness", sides, SIDES_SECONDS)
        return evidence if isinstance(outcome, Failure) else replace(evidence, sides=outcome)

    def _search(self, seconds: float, provers: bool, *points: Mapping[str, Expr]) -> Task[Certified | Undecided]:
        proposition, seconds = self.claim.proposition, max(0, seconds)
        suspected = () if self.violation is None or proposition.eventually else (self.violation,)
        hints = (*self.claim.proof, *(Hint("witness", values=point) for point in (*points, *suspected)))
        # Explicit members often miss a domain that is not empty.
        held = bool(
            self.grid and (self.grid.outcome == "holds" or (has_vectors(self.sampled) and not self.grid.violation))
        )
        search = partial(stages.search, proposition, hints, self.lemmas, seconds, provers, self.settings.debug, held)
        proposal = yield from self.budget.call("the search", search, seconds)
        if isinstance(proposal, Failure):
            return Undecided(proposal.reason)
        self.fails_at, self.took_steps = proposal.fails_at, provers and not proposal.passed_over
        self.is_unmeant |= proposal.is_unmeant
        if proposal.entry is None:
            self.suspect = proposal.suspect if self.suspect is None else self.suspect
            return Undecided(f"no proof was {'found' if provers else 'tried'}{_tried(proposal.tried)}", proposal.stuck)
        return (yield from self.confirm(proposal.entry))

    def _full_grid(self, seconds: float) -> Task[None]:
        extra = 0 if self.settings.timeout else SECONDS_PER_EXTRA_POINT * max(0, self.settings.points - POINTS)
        if not (self.is_full or constants(self.sampled) or (self.grid and self.grid.exhaustive)):
            self.is_full = True
            yield from self._run_grid(self.settings.points, seconds + extra)

    def _run_grid(self, points: int, seconds: float, patience: float = inf, cross_check: bool = False) -> Task[None]:
        settings = self.settings
        wanted = GridSettings(settings.digits, points, settings.grid, seconds, "arb", patience, cross_check)
        outcome = yield from self.budget.call("the grid", partial(stages.grid, self.sampled, wanted), seconds)
        if not isinstance(outcome, Failure):
            self.grid, self.scope = outcome
            self.grid = replace(self.grid, exhaustive=self.grid.exhaustive and not has_vectors(self.sampled))
        elif self.grid is None:
            self.grid = GridReport("unknown", wanted.digits, complete=False, reason=outcome.reason)
        else:
            self.grid = replace(self.grid, complete=False)

    def _weigh(self, found: Certified | Undecided) -> Evidence:
        """Put the search's answer together with the grid's."""
        grid, presumed = self.grid, self.claim.proposition.presumed
        if (
            isinstance(found, Undecided)
            and presumed
            and (self.is_unmeant or (self.settings.grid_only and self.is_violated))
        ):
            broken = "; or ".join(dict.fromkeys(text for _, text in presumed))
            return Undecided(f"each counterexample found breaks {broken}")
        if grid is None:
            return found
        if isinstance(found, Undecided):
            if grid.violation or self.suspect is not None:
                reason = grid.reason if grid.violation else "the search suspects a failure"
                return Undecided(f"{reason}, and the kernel confirmed no failure", found.stuck)
            if grid.outcome != "holds" or not grid.points:
                return Undecided(f"{found.reason}; {grid.reason}", found.stuck)
            if grid.exhaustive or grid.points >= min(LEAST_POINTS, self.settings.points):
                return Checked(found.stuck)
            return Undecided(f"{found.reason}; the grid reached only {grid.points} of its points", found.stuck)
        verdict = found.theorem.verdict
        if verdict == "undefined" and grid.outcome == "violated" and not grid.estimated:
            return Undecided("it has no value at one point, and seems to be false at another")
        if (verdict == "proved" and grid.violation) or (verdict == "vacuous" and (grid.violation or grid.points)):
            # The grid's estimates can be wrong, and its largest values can lie below the threshold.
            if grid.estimated or self.sampled.eventually:
                return found
            fault = f"the kernel accepted a certificate for `{verdict}`, but the grid contradicts it"
            self.budget.faults.append(fault)
            return Undecided(fault)
        return found


def _tried(choice: Mapping[str, Expr] | None) -> str:
    values = ", ".join(f"{name} = {to_text(value)}" for name, value in (choice or {}).items())
    return f"; the first choice tried was {values}" if values else ""
