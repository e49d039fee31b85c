"""From a claim to its result: a stored certificate, a glance at the grid, the search, and then the kernel.

The glance is the cross-check of a proof, and gives the search its first counterexample. The full grid runs only for a
claim that stays open, or on request. Each stage is its own call in a worker, so an overrun or a crash never costs
another's answer.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from verify.claims.model import Claim, Hint
from verify.engine import stages
from verify.engine.budget import Budget
from verify.engine.replay import confirm
from verify.engine.results import Certified, Checked, Evidence, Result, Suspect, Undecided
from verify.engine.schedule import in_order
from verify.engine.settings import POINTS, SECONDS, Settings
from verify.engine.workers import Failure, Pool, Task
from verify.kernel.checker import Theorem
from verify.numeric.results import GridReport, GridSettings, Reading, Side

GLANCE_POINTS, REPLAYED_POINTS = 200, 16
GLANCE_SECONDS, PATIENCE_SECONDS = 0.5, 0.12
GRID_SHARE, WITNESS_SHARE = 0.12, 0.1
LEAST_POINTS = 30
"""A grid of fewer is no evidence, unless they are all that there are, or all that were asked for."""
KERNEL_SHARE = 0.5
"""The kernel has at least this part of the time, even if the search used it all: a proof once found is not dropped."""
SECONDS_PER_EXTRA_POINT = 0.005
SIDES_SECONDS = 0.5


def check_claims(
    claims: Sequence[Claim], settings: Settings, pool: Pool, stored: Mapping[str, str] | None = None
) -> Generator[Result, None, None]:
    """Results as they finish. `stored` holds certificates from an earlier run, which are checked afresh."""

    def task(claim: Claim, lemmas: Mapping[str, Theorem]) -> Task[Result]:
        budget = Budget(settings.timeout or SECONDS, settings.debug)
        return _Examination(claim, lemmas, settings, budget).run((stored or {}).get(claim.id))

    return in_order(claims, used_lemmas, task, pool)


def used_lemmas(claim: Claim) -> list[str]:
    return [hint.name for hint in claim.proof if hint.kind == "use"]


@dataclass
class _Examination:
    claim: Claim
    lemmas: Mapping[str, Theorem]
    settings: Settings
    budget: Budget
    grid: GridReport | None = None
    scope: str = ""

    def run(self, stored: str | None) -> Task[Result]:
        found: Certified | Undecided | None = None
        if stored and not self.settings.grid_only:
            found = yield from self._reuse(stored)
        if found is None:
            found = yield from self._afresh()
        evidence = self._weigh(found)
        if isinstance(evidence, Certified) and evidence.theorem.verdict in ("refuted", "undefined"):
            evidence = replace(evidence, sides=(yield from self._sides(evidence)))
        elif isinstance(evidence, Undecided) and evidence.suspect and not evidence.suspect.sides:
            sides = yield from self._sides(evidence.suspect)
            evidence = replace(evidence, suspect=Suspect(evidence.suspect.point, sides))
        return Result(self.claim, evidence, self.grid, self.budget.spent, tuple(self.budget.faults), self.scope)

    def _reuse(self, entry: str) -> Task[Certified | None]:
        """An edit can leave a certificate valid but outranked: `undefined` by `refuted`, `proved` by `vacuous`."""
        found = yield from self._confirm(entry, KERNEL_SHARE * self.budget.seconds)
        if isinstance(found, Undecided) or found.theorem.verdict == "undefined":
            return None
        if found.theorem.verdict == "proved":
            yield from self._glance(REPLAYED_POINTS)
            if self.grid and self.grid.outcome == "empty":
                return None
            if self.settings.wants_full_grid:
                yield from self._full_grid()
        return replace(found, replayed=True)

    def _afresh(self) -> Task[Certified | Undecided]:
        settings, budget = self.settings, self.budget
        if settings.grid_only:
            yield from self._full_grid(1 - 2 * WITNESS_SHARE)
            return (yield from self._search(budget.left, provers=False))
        yield from self._glance(GLANCE_POINTS)
        shares_time = settings.points > POINTS and settings.timeout
        kept = 0 if self._is_violated() else (0.5 if shares_time else GRID_SHARE) * budget.seconds
        found = yield from self._search(budget.left - kept, provers=True)
        verdict = found.theorem.verdict if isinstance(found, Certified) else None
        is_settled = verdict in ("refuted", "vacuous") or (verdict == "proved" and not settings.wants_full_grid)
        if is_settled or self._is_violated():
            return found
        was_suspected = self.grid and self.grid.violation
        yield from self._full_grid()
        if verdict != "proved" and (self._is_violated() or (self.grid and self.grid.violation and not was_suspected)):
            late = yield from self._search(max(budget.left, WITNESS_SHARE * budget.seconds), provers=False)
            return late if isinstance(late, Certified) else found
        return found

    def _is_violated(self) -> bool:
        """A failure of an `eventually` claim may lie below its threshold."""
        return bool(self.grid and self.grid.outcome == "violated" and not self.claim.proposition.eventually)

    def _search(self, seconds: float, provers: bool) -> Task[Certified | Undecided]:
        proposition, hints = self.claim.proposition, self.claim.proof
        if self.grid and self.grid.violation and not proposition.eventually:
            hints += (Hint("witness", values=_suspect(self.grid.violation).point),)
        held = bool(self.grid and self.grid.outcome == "holds")
        search = partial(stages.search, proposition, hints, self.lemmas, seconds, provers, self.settings.debug, held)
        proposal = yield from self.budget.call("the search", search, seconds)
        if isinstance(proposal, Failure):
            return Undecided(proposal.reason)
        if proposal.entry is None:
            reason = "no proof was found" if provers else "no proof was tried"
            return Undecided(reason, proposal.stuck, None if proposal.suspect is None else Suspect(proposal.suspect))
        found = yield from self._confirm(proposal.entry, max(self.budget.left, KERNEL_SHARE * self.budget.seconds))
        if isinstance(found, Undecided):
            self.budget.faults.append(f"the search found an argument, but {found.reason}")
        return found

    def _confirm(self, entry: str, seconds: float) -> Task[Certified | Undecided]:
        return confirm(self.claim.proposition, entry, self.lemmas, self.budget, seconds)

    def _glance(self, points: int) -> Task[None]:
        seconds = min(GLANCE_SECONDS, self.budget.seconds / 4)
        return self._run_grid(min(points, self.settings.points), seconds, PATIENCE_SECONDS, cross_check=True)

    def _full_grid(self, share: float = 1) -> Task[None]:
        extra = 0 if self.settings.timeout else SECONDS_PER_EXTRA_POINT * max(0, self.settings.points - POINTS)
        seconds = max(share * self.budget.left, GRID_SHARE * self.budget.seconds) + extra
        if not (self.grid and self.grid.exhaustive):
            yield from self._run_grid(self.settings.points, seconds)

    def _run_grid(self, points: int, seconds: float, patience: float = inf, cross_check: bool = False) -> Task[None]:
        settings = self.settings
        wanted = GridSettings(settings.digits, points, settings.grid, seconds, "arb", patience, cross_check)
        outcome = yield from self.budget.call("the grid", partial(stages.grid, self.claim.proposition, wanted), seconds)
        if not isinstance(outcome, Failure):
            self.grid, self.scope = outcome
        elif self.grid is None:
            self.grid = GridReport("unknown", wanted.digits, complete=False, reason=outcome.reason)
        else:
            self.grid = replace(self.grid, complete=False)

    def _sides(self, at: Certified | Suspect) -> Task[tuple[Side, ...]]:
        point = at.point if isinstance(at, Suspect) else at.witness
        if any(value.free for value in point.values()):  # a family of points
            return ()
        sides = partial(stages.sides, self.claim.proposition, point)
        outcome = yield from self.budget.call("the evaluation at the witness", sides, SIDES_SECONDS)
        return () if isinstance(outcome, Failure) else outcome

    def _weigh(self, found: Certified | Undecided) -> Evidence:
        """Put the search's answer together with the grid's."""
        grid = self.grid
        if grid is None:
            return found
        suspect = _suspect(grid.violation) if grid.violation else None
        if isinstance(found, Undecided):
            if suspect or found.suspect:
                reason = grid.reason if suspect else "the statement seems to fail at a point"
                return Undecided(
                    f"{reason}; the kernel could not confirm a failure", found.stuck, suspect or found.suspect
                )
            if grid.outcome == "holds" and grid.points:
                if grid.exhaustive or grid.points >= min(LEAST_POINTS, self.settings.points):
                    return Checked(found.stuck)
                return Undecided(f"{found.reason}; the grid reached only {grid.points} of its points", found.stuck)
            return Undecided(f"{found.reason}; {grid.reason}", found.stuck)
        verdict = found.theorem.verdict
        if verdict == "undefined" and grid.outcome == "violated" and not grid.estimated:
            return Undecided("it has no value at one point, and seems to be false at another", None, suspect)
        if (verdict == "proved" and suspect) or (verdict == "vacuous" and (suspect or grid.points)):
            # The grid's estimates can be wrong, and its largest values can lie below the threshold.
            if grid.estimated or self.claim.proposition.eventually:
                return found
            fault = f"the kernel accepted a certificate for `{verdict}`, but the grid contradicts it"
            self.budget.faults.append(fault)
            return Undecided(fault, None, suspect)
        return found


def _suspect(reading: Reading) -> Suspect:
    return Suspect({x.name: value for x, value in reading.point.items()}, reading.sides)
