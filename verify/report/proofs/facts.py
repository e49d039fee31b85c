"""A proof as facts, each drawn from earlier ones, under the suppositions of some scopes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from symbolic.language.tree import Expr, Var
from verify.report.proofs.reasons import Reason

Kind = Literal["general", "case", "contrary", "base", "step", "premise"]
"""Why a scope is opened: to prove `forall` or `implies`, for a case, to be refuted, for the two halves of an induction,
or for a premise of any other rule."""


@dataclass(eq=False)
class Scope:
    kind: Kind
    parent: Scope | None = None
    variables: list[Var] = field(default_factory=list)
    supposed: list[Fact] = field(default_factory=list)

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


@dataclass(frozen=True, slots=True)
class Block:
    scope: Scope
    result: Fact


@dataclass(eq=False)
class Fact:
    """`number` orders the facts, premises first. `cited` has the premises that the reason names, by their statements.

    It holds within each of the scopes that it `rests` on. It `introduces` variables if it says "let x be such that".
    """

    number: int
    statement: Expr
    reason: Reason
    rests: frozenset[Scope]
    premises: tuple[Fact, ...] = ()
    blocks: tuple[Block, ...] = ()
    cited: Mapping[Expr, Fact] = field(default_factory=dict)
    introduces: tuple[Var, ...] = ()
    supposed_in: Scope | None = None
    is_obvious: bool = False
    is_elementary: bool = False
    is_substituted: bool = False
    is_authors: bool = False
