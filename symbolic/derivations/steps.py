"""A derivation as plain values. Showing one needs no SymPy."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from symbolic.language.syntax import Node

ClaimTable = Mapping[str, str | list[str]]
"""A `[[claim]]` table of a claim file."""


@dataclass(frozen=True, slots=True)
class Step:
    """One sentence, and the definition or result that it introduces.

    conditions  where the formula holds: the domains of its own variables, and assumptions
    claim       for a result: the same formula as a claim, with all the definitions that it needs
    value       what SymPy computed
    verdict     that claim's verdict, once it has been checked. Until then the result is only SymPy's suggestion
    """

    text: str
    formula: Node | None = None
    conditions: tuple[Node, ...] = ()
    claim: ClaimTable | None = None
    value: Any = field(default=None, repr=False)
    verdict: str = ""


@dataclass(frozen=True, slots=True)
class Derivation:
    """`conditions` hold throughout. A derivation's `name` starts the id of each of its claims."""

    name: str
    title: str
    conditions: tuple[Node, ...]
    steps: tuple[Step, ...]

    @property
    def claims(self) -> list[ClaimTable]:
        return [step.claim for step in self.steps if step.claim]

    def __getitem__(self, result: str) -> Any:
        """What SymPy computed for the result whose claim has the id `name-result`."""
        return {step.claim["id"]: step.value for step in self.steps if step.claim}[f"{self.name}-{result}"]
