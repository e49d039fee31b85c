"""Derivations on a terminal, as JSON, and as a claim file."""

from collections.abc import Iterable, Iterator
from typing import cast

from rich.text import Text

from symbolic.derivations.steps import Derivation
from symbolic.language.syntax import Node
from symbolic.language.text import surface_text
from verify.claims.model import Verdict
from verify.claims.writing import file_text
from verify.report.phrases import visible
from verify.report.terminal import STYLES


def derivation_lines(derivations: Iterable[Derivation]) -> Iterator[Text]:
    for derivation in derivations:
        yield Text.assemble((visible(derivation.title), "bold"), (_where(derivation.conditions), "dim"))
        for step in derivation.steps:
            yield Text(f"  {step.text}")
            if step.formula:
                verdict = (f"  [{step.verdict}]", STYLES[cast(Verdict, step.verdict)]) if step.verdict else ""
                yield Text.assemble("      ", surface_text(step.formula), (_where(step.conditions), "dim"), verdict)
        yield Text()


def _where(conditions: tuple[Node, ...]) -> str:
    return f"  for {', '.join(map(surface_text, conditions))}" if conditions else ""


def derivation_json(derivation: Derivation) -> dict[str, object]:
    steps = [
        {
            "text": step.text,
            "formula": step.formula and surface_text(step.formula),
            "conditions": list(map(surface_text, step.conditions)),
            "claim": step.claim and step.claim["id"],
            "verdict": step.verdict or None,
        }
        for step in derivation.steps
    ]
    return {"title": derivation.title, "conditions": list(map(surface_text, derivation.conditions)), "steps": steps}


def claim_file(title: str, derivations: Iterable[Derivation]) -> str:
    return file_text({"title": title}, (table for derivation in derivations for table in derivation.claims))
