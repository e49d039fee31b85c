"""Results as mathematics in Jupyter. Users' text goes between <code> tags, inside which MathJax reads nothing."""

from collections.abc import Iterable
from html import escape

from symbolic.derivations.steps import Derivation
from symbolic.language.latex import Typesetter, to_latex
from symbolic.language.symbols import symbol
from symbolic.language.syntax import Node
from symbolic.language.unparse import unparse
from verify.claims.model import Claim
from verify.engine.results import FALSE, Result
from verify.report.phrases import evidence_line, headline, numbered, shown
from verify.report.proofs.outline import outline
from verify.report.proofs.writing import Line, Part

_DISPLAY = r"\displaystyle "


def result_latex(result: Result) -> str:
    parts = [rf"\textbf{{{result.verdict}:}}\quad {_statement(result.claim)}"]
    for number in numbered(result, *FALSE, "checked", "undecided"):
        link = result.links[number - 1]
        parts.append(rf"\text{{link {number} is {link.verdict}: }}{_latex(shown(link.claim))}")
    for opening, point in (("at", result.witness), ("with", result.chosen)):
        if point and all(value.sort.kind in ("integer", "real", "complex") for value in point.values()):
            values = (f"{_name(name)} = {to_latex(value)}" for name, value in point.items())
            parts.append(rf"\text{{{opening} }}" + r",\ ".join(values))
    if result.threshold is not None and (large := result.claim.proposition.eventually):
        parts.append(rf"\text{{from }}{_name(large.name)} = {to_latex(result.threshold)}")
    if result.best is not None:
        parts.append(rf"\text{{({'the' if result.fails_at else 'not shown to be the'} best)}}")
    if result.unproved:
        parts.append(r"\text{(rests on a given that is not proved)}")
    if result.verdict == "proved" and result.inhabited is None:
        parts.append(r"\text{(no point of its domain was found)}")
    return f"${_DISPLAY}" + r"\qquad ".join(parts) + "$"


def result_html(result: Result) -> str:
    """With the proof that `explain` and the report give."""
    parts = [f"<p>{_math(result_latex(result).strip('$').removeprefix(_DISPLAY))}</p>"]
    for number, part in result.arguments:
        if part.own and (lines := outline(part.claim, part.own)):
            heading = "Proof" if number is None else f"Proof, for link {number}"
            parts.append(f"<details><summary>{heading}</summary>{_proof(lines)}</details>")
    return "".join(parts)


def _proof(lines: Iterable[Line]) -> str:
    def said(part: Part) -> str:
        return (
            _math(_latex(part))
            if isinstance(part, Node)
            else escape(part)
            if isinstance(part, str)
            else _code(part.name)
        )

    items = (f"<p>{line.label} {''.join(map(said, line.parts))}</p>{_proof(line.below)}" for line in lines)
    return f'<div style="margin-left:2em">{text}</div>' if (text := "".join(items)) else ""


def results_html(results: Iterable[Result]) -> str:
    rows = []
    for result in results:
        rows.append(_row(result.claim.id, result, _statement(result.claim), headline(result)))
        for number in numbered(result, *FALSE, "checked", "undecided"):
            link = result.links[number - 1]
            rows.append(_row(f"link {number}", link, _latex(shown(link.claim)), evidence_line(link)))
    return f"<table>{''.join(rows)}</table>"


def _row(label: str, result: Result, latex: str, evidence: str) -> str:
    cells = _code(label), f"<b>{result.verdict}</b>", _math(latex), _code(evidence)
    return f"<tr><td>{'</td><td>'.join(cells)}</td></tr>"


def derivations_html(derivations: Iterable[Derivation]) -> str:
    parts = []
    for derivation in derivations:
        parts.append(f"<h4>{_code(derivation.title)} {_math(_where(derivation.conditions))}</h4>")
        for step in derivation.steps:
            formula = _math(_latex(step.formula) + _where(step.conditions)) if step.formula else ""
            parts.append(f"<p>{escape(step.text)}<br>{formula} <b>{step.verdict}</b></p>")
    return "".join(parts)


def _statement(claim: Claim) -> str:
    if not (wording := claim.wording):
        return _latex(unparse(claim.proposition.statement))
    domains = [
        Node("in", "", (item, items[-1].children[1])) if item.kind == "name" else item
        for items in wording.declarations
        for item in items
    ]
    return _latex(wording.show) + _where((*domains, *wording.assumptions, *wording.run))


def _where(conditions: tuple[Node, ...]) -> str:
    return r"\quad\text{for }" + r",\ ".join(map(_latex, conditions)) if conditions else ""


def _name(name: str) -> str:
    return symbol(name).latex()


def _latex(node: Node) -> str:
    return Typesetter().box(node).latex


def _math(latex: str) -> str:
    return rf"\(\displaystyle {escape(latex)}\)" if latex else ""


def _code(text: str) -> str:
    return f"<code>{escape(text)}</code>"
