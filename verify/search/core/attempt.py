"""A proof under construction, and the loop that runs the schedule on it.

A tactic is a function of an `Attempt`. It closes the goal by applying kernel rules, or raises `Stuck`; one that does
not apply simply returns. Applying a rule discards whatever was tried on the goal before, so backtracking is free:

    def by_bounded_tanh(at: Attempt) -> None:
        for t in subterms(at.goal.conclusion):
            if t.op == "tanh":
                at = at.fact("tanh-bounded", t.args[0])
        at.solve()

A tactic that fails on a goal is never tried on it again. One that ran out of time is, once there is more.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from math import inf
from time import process_time
from typing import Any

from symbolic.language.build import all_of, conjuncts, negate, normal
from symbolic.language.sorts import REAL, Sort, SortError
from symbolic.language.text import to_text
from symbolic.language.traversal import fresh
from symbolic.language.tree import Expr, Operand, Var, term
from verify.claims.model import Hint
from verify.kernel.certificate import Step
from verify.kernel.checker import Theorem, infer
from verify.kernel.goal import Goal, P, Rejected, Rule
from verify.kernel.rules import facts, logic
from verify.search.core.budget import Budget
from verify.search.core.tactic import Section, Tactic

MAX_DEPTH = 48
QUICK_SECONDS, BRIEF_SECONDS = 0.5, 0.005
STRICT = "VERIFY_CLAIMS_STRICT"
"""The tests set this environment variable, so that a programming error in a tactic is raised."""


class Stuck(Exception):
    """No proof was found; `goal` is where the search gave up."""

    def __init__(self, goal: Goal) -> None:
        super().__init__(goal)
        self.goal = goal


class OutOfTime(Stuck):
    pass


class LooksFalse(Stuck):
    """The goal fails at a sample point, so no further tactic is tried on it."""


Prover = Callable[["Attempt"], object]


@dataclass
class Search(Budget):
    """What the attempts on one claim share. `screened` says that the claim has held on a whole grid."""

    hints: tuple[Hint, ...] = ()
    lemmas: Mapping[str, Theorem] = field(default_factory=dict)
    screened: bool = False
    proved: dict[Expr, list[Attempt]] = field(default_factory=dict)
    unproved: dict[tuple[Goal, bool], tuple[Stuck, float]] = field(default_factory=dict)
    """Each with the seconds after which the search ran out; infinite if it failed."""
    failed: set[tuple[Goal, bool, Prover]] = field(default_factory=set)
    active: list[Goal] = field(default_factory=list)
    used: set[str] = field(default_factory=set)
    """The tactics that had a part in the last certificate."""
    passed_over: bool = False
    """Whether one of the author's steps could not be carried out."""
    notes: dict[object, Any] = field(default_factory=dict)
    """What a tactic keeps for its later goals, under a key of its own."""
    trace: Callable[[str], object] | None = None

    @staticmethod
    def lasting(seconds: float, hints: tuple[Hint, ...] = (), lemmas: Mapping[str, Theorem] | None = None) -> Search:
        return Search(process_time() + seconds, hints=hints, lemmas=lemmas or {})


@cache
def schedule() -> Section:
    """Tactics call `solve` and `solve` calls tactics, so this one import points upward, and is made late."""
    found: Section = import_module("verify.search.schedule").SCHEDULE
    return found


class Attempt:
    """One goal, and the rule last applied to it. A method that returns an attempt returns the goal that remains."""

    def __init__(self, goal: Goal, search: Search) -> None:
        self.goal, self.search = goal, search
        self.step: Step | None = None
        self.children: list[Attempt] = []
        self.tactic: str | None = None
        self._closed = False

    @property
    def closed(self) -> bool:
        stack, visited = [self], []
        while stack:
            at = stack.pop()
            if not at._closed:
                if at.step is None:
                    return False
                visited.append(at)
                stack.extend(at.children)
        for at in visited:
            at._closed = True
        return True

    def proof(self) -> Iterator[Attempt]:
        """This attempt and those below it, depth first."""
        stack = [self]
        while stack:
            yield (at := stack.pop())
            stack.extend(reversed(at.children))

    def steps(self) -> tuple[Step, ...]:
        steps = []
        for at in self.proof():
            if at.step is None:
                raise Stuck(at.goal)
            steps.append(at.step)
        return tuple(steps)

    def check_time(self) -> None:
        if self.search.seconds_left <= 0:
            raise OutOfTime(self.goal)

    def apply(self, rule: Rule[P], *args: P.args, **kwargs: P.kwargs) -> list[Attempt]:
        """The subgoals, all still open. A refusal by the kernel is `Stuck`."""
        self.check_time()
        step = Step(rule.name, args)
        try:
            subgoals = infer(self.goal, step)
        except Rejected as refusal:
            raise Stuck(self.goal) from refusal
        self.step, self.children, self._closed = step, [Attempt(goal, self.search) for goal in subgoals], False
        self.tactic = None
        return self.children

    def then(self, rule: Rule[P], *args: P.args, **kwargs: P.kwargs) -> Attempt:
        """Apply a rule and solve every subgoal but the last."""
        return _last(self.apply(rule, *args, **kwargs), None)

    def close(self, rule: Rule[P], *args: P.args, **kwargs: P.kwargs) -> None:
        """Apply a rule and solve every subgoal."""
        for child in self.apply(rule, *args, **kwargs):
            child.solve()

    def have(self, statement: Expr, by: Prover | None = None) -> Attempt:
        if all(map(self.goal.evident, conjuncts(normal(statement)))):
            return self
        return _last(self.apply(logic.have, statement), by)

    def fact(self, name: str, *values: Operand) -> Attempt:
        """Add a row of the fact table, at these values of its `for` variables, to the hypotheses."""
        return self.then(facts.fact, name, tuple(map(term, values)))

    def rewrite(
        self, old: Expr, new: Operand, by: Prover | None = None, within: Iterable[Expr] | None = None
    ) -> Attempt:
        if old is term(new):
            return self
        return _last(self.apply(logic.rewrite, old, term(new), None if within is None else tuple(within)), by)

    def rewrite_by(self, name: str, *values: Operand) -> Attempt:
        """Put the right side of a fact's equation or equivalence for its left side."""
        old, new = conjuncts(facts.instance(name, tuple(map(term, values)))[1])[-1].args
        return self.fact(name, *values).rewrite(old, new)

    def keep(self, wanted: Callable[[Expr], object]) -> Attempt:
        kept = tuple(h for h in self.goal.hypotheses if wanted(h))
        return self if kept == self.goal.hypotheses else self.then(logic.keep, kept)

    def without(self, *hypotheses: Expr) -> Attempt:
        return self.keep(lambda h: h not in hypotheses)

    def fresh(self, name: str, sort: Sort = REAL) -> Var:
        return fresh(name, self.goal.free, sort)

    def aside(self, statement: Expr, *assumed: Expr) -> Attempt:
        """A scratch attempt at another statement. If `solve` closes it, the same goal later costs nothing."""
        return Attempt(self.goal.assuming(*assumed).showing(statement), self.search)

    def shows(self, *statements: Expr, seconds: float = QUICK_SECONDS, quick: bool = True) -> bool:
        """Can these be proved from the hypotheses, by the quick tactics? The proof is kept for when it is needed."""
        with self.search.glancing(seconds, quick=quick):
            return all(self.aside(part).tries(Attempt.solve) for part in conjuncts(normal(all_of(*statements))))

    def decides(self, statement: Expr) -> bool | None:
        return True if self.shows(statement) else False if self.shows(negate(statement)) else None

    def tries(self, prover: Prover, share: float = 1) -> bool:
        """Does the prover close the goal, within this part of the time left?"""
        try:
            with self.search.limited(self.search.portion(share)):
                prover(self)
        except (Stuck, Rejected, SortError):
            return False
        return self.closed

    def solve(self) -> None:
        """Close the goal by the first tactic of the schedule that can, or raise `Stuck`."""
        self.remembering(Attempt._by_schedule)

    def remembering(self, prover: Prover) -> None:
        """Close the goal by an earlier proof that needs no other hypotheses; else by the prover, and keep that."""
        goal, search = self.goal, self.search
        if goal.evident(goal.conclusion):
            self.apply(logic.assumption)
            return
        for known in search.proved.get(goal.conclusion, ()):
            if known.goal == goal or set(known.goal.hypotheses) <= set(goal.hypotheses):
                at = self if known.goal == goal else self.apply(logic.keep, known.goal.hypotheses)[0]
                at.step, at.children, at.tactic, at._closed = known.step, known.children, known.tactic, True
                return
        start = search.clock
        prover(self)
        if self.closed:
            search.refund(start)
            search.proved.setdefault(goal.conclusion, []).append(copy(self))

    def _by_schedule(self) -> None:
        goal, search = self.goal, self.search
        key, seconds, overruns = (goal, search.quick), search.seconds_left, search.overruns
        if goal in search.active or len(search.active) >= MAX_DEPTH:
            raise Stuck(goal)
        if key in search.unproved and seconds <= 1.5 * (before := search.unproved[key])[1]:
            search.overruns += before[1] < inf
            raise before[0]
        search.active.append(goal)
        try:
            if not self._by_section(schedule()):
                raise (OutOfTime if search.overruns > overruns else Stuck)(goal)
        except Stuck as stuck:
            ran_out = search.overruns > overruns or isinstance(stuck, OutOfTime)
            self.step, search.unproved[key] = None, (stuck, seconds if ran_out else inf)
            raise
        finally:
            search.active.pop()

    def _by_section(self, section: Section) -> bool:
        ops = self.goal.ops
        with self._guarded(section.title):
            for line in (section.quick_lines if self.search.quick else section.lines) if section.when(self) else ():
                if line.on and ops.isdisjoint(line.on):
                    continue
                self.check_time()
                if isinstance(line, Tactic):
                    closed = self._by_tactic(line)
                else:
                    closed = self._by_section(line) if line.share == 1 else self._by_share(line)
                if closed:
                    return True
        return False

    def _by_share(self, section: Section) -> bool:
        with suppress(OutOfTime), self.search.limited(self.search.portion(section.share)):
            return self._by_section(section)
        return False

    def _by_tactic(self, tactic: Tactic) -> bool:
        """Raises `Stuck` only if the goal is seen to be false, or is equivalent to a subgoal that is stuck."""
        search, key = self.search, (self.goal, self.search.quick, tactic.run)
        if key in search.failed:
            return False
        self.step, self._closed = None, False
        start, overruns, stuck = process_time(), search.overruns, None
        try:
            with self._guarded(tactic.name), search.limited(search.portion(1 if tactic.lossless else tactic.share)):
                tactic.run(self)
        except Stuck as reason:
            stuck = reason
        seconds = process_time() - start
        decisive = (tactic.lossless and self.step) or (isinstance(stuck, LooksFalse) and stuck.goal is self.goal)
        if self.closed:
            self.tactic, outcome = tactic.name, "closed"
        elif search.overruns > overruns or isinstance(stuck, OutOfTime):
            search.overruns, outcome = search.overruns + 1, "ran out"
        elif self.step or stuck or seconds > BRIEF_SECONDS:
            outcome = "failed"
            if not decisive:
                search.failed.add(key)
        else:
            return False  # it does not apply
        if search.trace:
            brief = to_text(self.goal.conclusion)[:160]
            search.trace(f"{'  ' * len(search.active)}{tactic.name} {outcome} {seconds:.2f}s: {brief}")
        if stuck and decisive and not self.closed:
            raise stuck
        return self.closed

    @contextmanager
    def _guarded(self, name: str) -> Iterator[None]:
        """Nothing rests on a tactic, so a user loses only that tactic to an error in it."""
        try:
            yield
        except (Stuck, MemoryError):
            raise
        except (Rejected, SortError, RecursionError):
            self.step = None
        except Exception as error:
            if self.search.trace or os.environ.get(STRICT):
                if not hasattr(error, "__notes__"):
                    error.add_note(f"in {name}, on the goal {to_text(self.goal.conclusion)[:300]}")
                raise
            self.step = None


def _last(subgoals: list[Attempt], by: Prover | None) -> Attempt:
    for side in subgoals[:-1]:
        (by or Attempt.solve)(side)
        if not side.closed:
            raise Stuck(side.goal)
    return subgoals[-1]
