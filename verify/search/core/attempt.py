"""A proof under construction, and the loop that tries tactics on it.

A tactic is a function of an `Attempt`. It closes the goal by applying kernel rules, or raises `Stuck`; one that does
not apply simply returns. Applying a rule discards whatever was tried on the goal before, so backtracking is free:

    @tactic(rank=50, on=("tanh",))
    def bounded_tanh(at: Attempt) -> None:
        for t in subterms(at.goal.conclusion):
            if t.op == "tanh":
                at = at.fact("tanh-bounded", t.args[0])
        at.solve()

Time is CPU time, so that a busy machine changes no verdict.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from math import inf
from time import process_time

from symbolic.language.build import all_of, conjuncts, negate, normal
from symbolic.language.sorts import REAL, Sort, SortError
from symbolic.language.text import to_text
from symbolic.language.traversal import fresh
from symbolic.language.tree import Expr, Operand, Var, term
from verify import search as search_package
from verify.claims.model import Hint
from verify.kernel.certificate import Step
from verify.kernel.checker import Theorem, infer
from verify.kernel.goal import Goal, P, Rejected, Rule
from verify.kernel.rules import facts, logic

MAX_DEPTH = 48
QUICK_SECONDS = 0.5
LEAST_SECONDS, MOST_SHARE = 0.5, 0.85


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


@dataclass(frozen=True)
class Tactic:
    run: Prover
    rank: int
    on: frozenset[str]
    quick: bool
    share: float
    final: bool

    def __call__(self, at: Attempt) -> None:
        self.run(at)


def tactic(
    rank: int, on: Iterable[str] = (), *, quick: bool = False, share: float = 0.6, final: bool = False
) -> Callable[[Prover], Tactic]:
    """Offer a function to `Attempt.solve`, which tries the lowest rank first.

    on      it is tried only on goals in which one of these operations occurs
    quick   it is cheap enough for guesses and side conditions (`Attempt.shows`)
    share   the part of the time left that it may use
    final   it loses nothing: it has all the time, and once it has applied a rule no other tactic is tried
    """
    return lambda run: Tactic(run, rank, frozenset(on), quick, 1 if final else share, final)


@cache
def all_tactics() -> tuple[Tactic, ...]:
    """Those of the modules called `tactics`, one in each package of `verify.search`."""
    packages = ["polynomial", "calculus", "extrema", "logic", "sums", "estimation", "matrices"]
    names = [f"{search_package.__name__}.{package}.tactics" for package in packages]
    modules = [import_module(name) for name in names if find_spec(name)]
    found = dict.fromkeys(item for module in modules for item in vars(module).values() if isinstance(item, Tactic))
    return tuple(sorted(found, key=lambda item: item.rank))


@dataclass
class Search:
    """What the attempts on one claim share. `screened` says that the claim has held on a whole grid."""

    deadline: float
    hints: tuple[Hint, ...] = ()
    lemmas: Mapping[str, Theorem] = field(default_factory=dict)
    screened: bool = False
    quick: bool = False
    proved: dict[Expr, list[Attempt]] = field(default_factory=dict)
    failed: dict[tuple[Goal, bool], Stuck] = field(default_factory=dict)
    active: list[Goal] = field(default_factory=list)
    end: float = inf
    refunded: float = 0
    trace: Callable[[str], object] | None = None

    @staticmethod
    def lasting(seconds: float, hints: tuple[Hint, ...] = (), lemmas: Mapping[str, Theorem] | None = None) -> Search:
        return Search(process_time() + seconds, hints, lemmas or {})

    @property
    def clock(self) -> float:
        """What deadlines are measured on: processor time, less what went into goals that are now closed."""
        return process_time() - self.refunded

    @property
    def seconds_left(self) -> float:
        return min(self.deadline - self.clock, self.end - process_time())

    def portion(self, share: float) -> float:
        """Shares of shares soon leave too little for anything, so a deep goal's tactics get more than theirs."""
        left = self.seconds_left
        return max(share * left, min(LEAST_SECONDS, MOST_SHARE * left))

    @contextmanager
    def limited(self, seconds: float, *, quick: bool = False) -> Iterator[None]:
        before = self.deadline, self.quick
        self.deadline, self.quick = min(self.deadline, self.clock + seconds), self.quick or quick
        try:
            yield
        finally:
            self.deadline, self.quick = before

    @contextmanager
    def refunding(self) -> Iterator[None]:
        """Within this, only failures count against a tactic's share: one that keeps closing subgoals may go on.

        The whole still ends at the present deadline.
        """
        before = self.end, self.refunded
        self.end = process_time() + self.seconds_left
        try:
            yield
        finally:
            self.end, self.refunded = before

    def refund(self, since: float) -> None:
        if self.end < inf:
            self.refunded += self.clock - since


class Attempt:
    """One goal, and the rule last applied to it. A method that returns an attempt returns the goal that remains."""

    def __init__(self, goal: Goal, search: Search) -> None:
        self.goal, self.search = goal, search
        self.step: Step | None = None
        self.children: list[Attempt] = []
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

    def steps(self) -> tuple[Step, ...]:
        steps, stack = [], [self]
        while stack:
            at = stack.pop()
            if at.step is None:
                raise Stuck(at.goal)
            steps.append(at.step)
            stack.extend(reversed(at.children))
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
        with self.search.limited(seconds, quick=quick):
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
        """Close the goal by the first tactic that can, or raise `Stuck`."""
        goal, search = self.goal, self.search
        if goal.evident(goal.conclusion):
            self.apply(logic.assumption)
        elif not self._recall():
            key = (goal, search.quick)
            if key in search.failed or goal in search.active or len(search.active) >= MAX_DEPTH:
                raise search.failed.get(key) or Stuck(goal)
            search.active.append(goal)
            start = search.clock
            try:
                self._try_tactics()
            except Stuck as stuck:
                if search.quick or not isinstance(stuck, OutOfTime):
                    search.failed[key] = stuck
                raise
            finally:
                search.active.pop()
            search.refund(start)
            known = Attempt(goal, search)
            known._copy(self)
            search.proved.setdefault(goal.conclusion, []).append(known)

    def _copy(self, other: Attempt) -> None:
        self.step, self.children, self._closed = other.step, other.children, True

    def _recall(self) -> bool:
        for known in self.search.proved.get(self.goal.conclusion, ()):
            if known.goal == self.goal:
                self._copy(known)
                return True
            if set(known.goal.hypotheses) <= set(self.goal.hypotheses):
                self.apply(logic.keep, known.goal.hypotheses)[0]._copy(known)
                return True
        return False

    def _try_tactics(self) -> None:
        hurried = False
        for candidate in all_tactics():
            if (self.search.quick and not candidate.quick) or (candidate.on and candidate.on.isdisjoint(self.goal.ops)):
                continue
            self.check_time()
            try:
                self._run(candidate)
                if self.closed:
                    return
            except Stuck as stuck:
                if (candidate.final and self.step) or (isinstance(stuck, LooksFalse) and stuck.goal is self.goal):
                    raise
                hurried = hurried or isinstance(stuck, OutOfTime)
        self.step = None
        raise (OutOfTime if hurried else Stuck)(self.goal)

    def _run(self, candidate: Tactic) -> None:
        search, start = self.search, process_time()
        self.step, self._closed = None, False
        try:
            with search.limited(search.portion(candidate.share)):
                candidate.run(self)
        except (Rejected, SortError):
            self.step = None
        except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError):
            # Nothing rests on a tactic, so a goal that one of them cannot digest costs only that tactic.
            if search.trace:
                raise
            self.step = None
        finally:
            if search.trace and (self.step or process_time() - start > 0.02):
                outcome = f"{candidate.run.__name__} {'closed' if self.closed else 'failed'}"
                search.trace(f"{'  ' * len(search.active)}{outcome} {process_time() - start:.2f}s: {self._brief()}")

    def _brief(self) -> str:
        return to_text(self.goal.conclusion)[:160]


def _last(subgoals: list[Attempt], by: Prover | None) -> Attempt:
    for side in subgoals[:-1]:
        (by or Attempt.solve)(side)
        if not side.closed:
            raise Stuck(side.goal)
    return subgoals[-1]
