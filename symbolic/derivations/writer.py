"""Writing a derivation step by step, so that what is shown and what is claimed are one formula."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from symbolic.bridge import Symbolic, from_sympy
from symbolic.derivations.steps import Derivation, Step
from symbolic.language.grammar import read_one
from symbolic.language.syntax import Node, Source


@dataclass
class Writer:
    """Formulas are text of the claim language, with `{}` for each value that SymPy computed."""

    name: str
    title: str
    declarations: Sequence[str] = ()
    assumptions: Sequence[str] = ()
    definitions: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def remark(self, text: str) -> None:
        self.steps.append(Step(text))

    def display(self, text: str, formula: str) -> None:
        self.steps.append(Step(text, read_one(Source(formula))))

    def define(self, text: str, left: str, value: Symbolic | str) -> None:
        """Later results may use the name."""
        self.definitions.append(f"{left} = {value if isinstance(value, str) else from_sympy(value)}")
        self.steps.append(Step(text, read_one(Source(self.definitions[-1])), value=value))

    def result(
        self,
        name: str,
        text: str,
        template: str,
        *values: Symbolic,
        over: Sequence[str] = (),
        assume: Sequence[str] = (),
        run: Sequence[str] = (),
        proof: Sequence[str] = (),
    ) -> None:
        """`over` declares further variables, `assume` adds side conditions, and `proof` has steps for the search."""
        show = template.format(*map(from_sympy, values))
        declarations, assumptions = [*self.declarations, *over], [*self.assumptions, *assume]
        claim: dict[str, str | list[str]] = {
            "id": f"{self.name}-{name}",
            "source": self.title,
            "for": declarations,
            "let": self._needed(show, *declarations, *assumptions, *run, *proof),
            "assume": assumptions,
            "run": list(run),
            "show": show,
            "proof": list(proof),
        }
        table = {key: part for key, part in claim.items() if part}
        value = values[0] if len(values) == 1 else values
        self.steps.append(Step(text, read_one(Source(show)), _nodes((*over, *assume)), table, value))

    def finished(self) -> Derivation:
        return Derivation(self.name, self.title, _nodes((*self.declarations, *self.assumptions)), tuple(self.steps))

    def _needed(self, *formulas: str) -> list[str]:
        words, needed = set(re.findall(r"\w+", " ".join(formulas))), []
        for line in reversed(self.definitions):
            defined, *used = re.findall(r"\w+", line)
            if defined in words:
                needed.append(line)
                words.update(used)
        return needed[::-1]


def _nodes(conditions: Sequence[str]) -> tuple[Node, ...]:
    return tuple(read_one(Source(condition)) for condition in conditions)
