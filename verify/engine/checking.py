"""From a claim to its result: a stored certificate, then the grid, then the search, and the kernel on what that finds.

The grid goes first, on a share of the time, and the search has the rest. Each runs as its own call in a worker, so an
overrun or a crash of one never costs the other's answer. A grid of very costly points gives way at once, and keeps its
share in case the search fails. Time that is left over goes back to an unfinished grid.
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
from verify.numeric.results import SPOT_CHECK_POINTS, GridReport, GridSettings, Reading, Side

GRID_SHARE, PATIENCE_SHARE, WITNESS_SHARE = 0.25, 0.04, 0.1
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
    grid_seconds: float = 0.0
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
            whole = self.settings.full_grid or self.settings.grid
            yield from self._first_grid(POINTS if whole else SPOT_CHECK_POINTS)
            if self.grid and self.grid.outcome == "empty":
                return None
            if whole:
                yield from self._finish_grid(proved=True)
        return replace(found, replayed=True)

    def _afresh(self) -> Task[Certified | Undecided]:
        settings, budget = self.settings, self.budget
        yield from self._first_grid(POINTS)
        kept = 0.0
        if self._grid_is_unfinished():
            shares_time = settings.grid_only or (settings.points > POINTS and settings.timeout)
            kept = budget.left / 2 if shares_time else max(0, GRID_SHARE * budget.seconds - budget.spent)
        found = yield from self._search(budget.left - kept, provers=not settings.grid_only)
        if isinstance(found, Certified) and found.theorem.verdict != "proved":
            return found
        finished = yield from self._finish_grid(isinstance(found, Certified))
        if finished and isinstance(found, Undecided) and self.grid and self.grid.violation:
            late = yield from self._search(max(budget.left, WITNESS_SHARE * budget.seconds), provers=False)
            return late if isinstance(late, Certified) else found
        return found

    def _search(self, seconds: float, provers: bool) -> Task[Certified | Undecided]:
        proposition, hints = self.claim.proposition, self.claim.proof
        if self.grid and self.grid.violation and not proposition.eventually:
            hints += (Hint("witness", values=_suspect(self.grid.violation).point),)
        held = bool(self.grid and self.grid.outcome == "holds" and self.grid.complete)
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

    def _first_grid(self, points: int) -> Task[None]:
        patience = inf if self.settings.grid_only else max(0.3, PATIENCE_SHARE * self.budget.seconds)
        return self._run_grid(points, GRID_SHARE * self.budget.seconds, patience)

    def _run_grid(self, points: int, seconds: float, patience: float = inf) -> Task[None]:
        points = min(points, self.settings.points)
        wanted = GridSettings(self.settings.digits, points, self.settings.grid, seconds, patience=patience)
        before = self.budget.spent
        outcome = yield from self.budget.call("the grid", partial(stages.grid, self.claim.proposition, wanted), seconds)
        self.grid_seconds = self.budget.spent - before
        if not isinstance(outcome, Failure):
            self.grid, self.scope = outcome
        elif self.grid is None:
            self.grid = GridReport("unknown", wanted.digits, complete=False, reason=outcome.reason)

    def _grid_is_unfinished(self) -> bool:
        grid = self.grid
        if grid is None or grid.violation:
            return False
        return not grid.complete or (grid.outcome == "holds" and self.settings.points > max(POINTS, grid.points))

    def _finish_grid(self, proved: bool) -> Task[bool]:
        """Whether it ran again. Beside a proof it does not, if it could only add a few costly points."""
        extra = 0 if self.settings.timeout else SECONDS_PER_EXTRA_POINT * max(0, self.settings.points - POINTS)
        seconds = self.budget.left + extra
        if not self.grid or not self._grid_is_unfinished() or seconds <= self.grid_seconds:
            return False
        if proved and not self.grid.complete and self.grid.points < min(POINTS, self.settings.points) / 10:
            return False
        yield from self._run_grid(self.settings.points, seconds)
        return True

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
                return Undecided(f"{reason}, which the kernel could not confirm", found.stuck, suspect or found.suspect)
            if grid.outcome == "holds" and grid.points:
                return Checked(found.stuck)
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
