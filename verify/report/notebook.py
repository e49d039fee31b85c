"""Results as mathematics in Jupyter. Users' text goes between <code> tags, inside which MathJax reads nothing."""

from collections.abc import Iterable
from html import escape

from symbolic.derivations.steps import Derivation
from symbolic.language.latex import Typesetter, to_latex
from symbolic.language.symbols import symbol
from symbolic.language.syntax import Node
from symbolic.language.unparse import unparse
from verify.claims.model import Claim
from verify.engine.results import Result
from verify.report.phrases import headline


def result_latex(result: Result) -> str:
    parts = [rf"\textbf{{{result.verdict}:}}\quad {_statement(result.claim)}"]
    if result.witness and not any(value.sort.kind == "function" for value in result.witness.values()):
        values = (f"{_name(name)} = {to_latex(value)}" for name, value in result.witness.items())
        parts.append(r"\text{at }" + r",\ ".join(values))
    if result.threshold is not None and (large := result.claim.proposition.eventually):
        parts.append(rf"\text{{from }}{_name(large.name)} = {to_latex(result.threshold)}")
    return r"$\displaystyle " + r"\qquad ".join(parts) + "$"


def results_html(results: Iterable[Result]) -> str:
    rows = (
        (_code(result.claim.id), f"<b>{result.verdict}</b>", _math(_statement(result.claim)), _code(headline(result)))
        for result in results
    )
    return "<table>" + "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows) + "</table>"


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
