"""Goals, and what a rule is.

A goal `hypotheses ⊢ conclusion` says: for all values of the free variables, each within its sort, at which the
hypotheses are true, the conclusion is true. The logic is classical and every function is total (see `meaning`).

A rule maps a goal and some arguments to subgoals that together imply it, or refuses. The arguments come from a
certificate, so nothing about them is believed. A rule that carries the goal forward returns that subgoal last.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Concatenate, Generic, ParamSpec

from symbolic.language.build import all_of, conjuncts, normal
from symbolic.language.sorts import BOOL
from symbolic.language.traversal import canonical
from symbolic.language.tree import Expr, Var
from verify.kernel.numerals import truth

P = ParamSpec("P")


class Rejected(Exception):
    """The argument does not stand. The message says which premise failed."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


@dataclass(frozen=True)
class Goal:
    """Statements are in the form that `normal` gives, and no hypothesis is a conjunction. Build one with `Goal.of`."""

    hypotheses: tuple[Expr, ...]
    conclusion: Expr

    @staticmethod
    def of(hypotheses: Iterable[Expr], conclusion: Expr) -> Goal:
        return Goal((), conclusion).assuming(*hypotheses).showing(conclusion)

    def assuming(self, *statements: Expr) -> Goal:
        require(all(statement.sort == BOOL for statement in statements), "only a statement can be assumed")
        new = [part for statement in statements for part in conjuncts(normal(statement)) if not truth(part)]
        return Goal(tuple(dict.fromkeys((*self.hypotheses, *new))), self.conclusion)

    def showing(self, conclusion: Expr) -> Goal:
        require(conclusion.sort == BOOL, "only a statement can be shown")
        return Goal(self.hypotheses, normal(conclusion))

    def without(self, hypothesis: Expr) -> Goal:
        self.must_have(hypothesis)
        return Goal(tuple(other for other in self.hypotheses if other is not hypothesis), self.conclusion)

    def needs(self, *conditions: Expr) -> tuple[Goal, ...]:
        """A subgoal for each conjunct of the side conditions that is not evident."""
        return tuple(self.showing(part) for part in conjuncts(normal(all_of(*conditions))) if not self.evident(part))

    def evident(self, statement: Expr) -> bool:
        """Is it a hypothesis, up to the names of bound variables, or a true comparison of numerals?"""
        if statement in self.hypotheses or truth(statement):
            return True
        alike = (h for h in self.hypotheses if h.size == statement.size and h.ops == statement.ops)
        return any(canonical(h) is canonical(statement) for h in alike)

    def must_have(self, hypothesis: Expr) -> None:
        require(hypothesis in self.hypotheses, "the statement named is not a hypothesis")

    def must_lack(self, *variables: Var) -> None:
        names = [x.name for x in variables]
        require(len(set(names)) == len(names) and all(y.name not in names for y in self.free), "the name is not new")

    @cached_property
    def free(self) -> frozenset[Var]:
        return self.conclusion.free.union(*(hypothesis.free for hypothesis in self.hypotheses))

    @cached_property
    def ops(self) -> frozenset[str]:
        return self.conclusion.ops.union(*(hypothesis.ops for hypothesis in self.hypotheses))

    @property
    def statements(self) -> tuple[Expr, ...]:
        return (self.conclusion, *self.hypotheses)


Subgoals = tuple[Goal, ...]


@dataclass(frozen=True)
class Rule(Generic[P]):
    """Arguments are positional, and are expressions, integers, strings, None, or tuples of these.

    The checker holds stored arguments to the annotations of `function`.
    """

    name: str
    function: Callable[Concatenate[Goal, P], Subgoals]


def rule(function: Callable[Concatenate[Goal, P], Subgoals]) -> Rule[P]:
    return Rule(function.__name__, function)
