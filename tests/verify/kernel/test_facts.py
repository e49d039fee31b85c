"""Each fact has a source, holds on the grid, and is named by some tactic."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import pytest

from symbolic.language.build import all_of
from symbolic.language.parse import parse
from symbolic.language.traversal import body_at
from verify.claims.model import Declaration
from verify.kernel.instance import instance
from verify.kernel.rules.facts import fact_claim, fact_rows
from verify.numeric.grid import check_grid
from verify.numeric.results import GridSettings

# A grid cannot search the plane or a space of vectors, so it is told what exists there.
CHOICES = {
    "quadratic-roots-in-disc": {"u": "(p + csqrt(p^2 + 4*q))/2", "v": "(p - csqrt(p^2 + 4*q))/2"},
    "companion-eigenvalues": {"u": "(p + csqrt(p^2 + 4*q))/2", "v": "(p - csqrt(p^2 + 4*q))/2"},
    "aligned-vector": {"w": "(norm(v)*u + (1 - sign(norm(u)))*v)/(norm(u) + 1 - sign(norm(u)))"},
    "dual-norm": {"w": "u/(norm(u) + 1 - sign(norm(u)))"},
}
# The sum of a series is estimated from its first terms, which say nothing at a huge x.
MODERATE = tuple(map(parse, ("-7", "-1", "-2/3", "-1/2", "-1/1000", "0", "1/10", "1/3", "3/4", "1", "5/2")))


def with_choices(proposition, choices):
    declarations = list(proposition.declarations)

    def opened(statement):
        if statement.op == "exists":
            scope = {d.variable.name: d.variable for d in declarations}
            return opened(body_at(statement, parse(choices[statement.variables[0].name], scope)))
        if statement.op == "forall":
            declarations.append(Declaration(*statement.variables, *statement.args))
            return statement.body
        return all_of(*map(opened, statement.args)) if statement.op == "and" else statement

    statement = opened(proposition.statement)
    return replace(proposition, statement=statement, declarations=tuple(declarations))


@pytest.mark.parametrize("name", [name for name in fact_rows() if not name.startswith("matrix-")])
def test_a_fact_holds_on_the_grid(name):
    claim = fact_claim(name)
    proposition = with_choices(claim.proposition, CHOICES[name]) if name in CHOICES else claim.proposition
    values = {"x": MODERATE} if {"sum", "oo"} <= proposition.statement.ops else {}
    settings = GridSettings(digits=30, points=40, values=values, seconds=60)
    report = check_grid(instance(proposition, 2, {}), settings)
    assert claim.source
    assert report.outcome == "holds", report


def names_in(source):
    """A pattern for each string. A hole in an f-string stands for any word that the same file has as a string."""
    nodes = list(ast.walk(ast.parse(source)))
    words = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    hole = f"(?:{'|'.join(filter(str.isalpha, words))})"
    yield from (re.escape(word) for word in words if "-" in word or word.isalpha())
    for node in nodes:
        if isinstance(node, ast.JoinedStr):
            yield "".join(re.escape(part.value) if isinstance(part, ast.Constant) else hole for part in node.values)


def test_each_fact_is_named_by_a_tactic():
    paths = (Path(__file__).parents[3] / "verify/search").rglob("*.py")
    named = re.compile("|".join({name for path in paths for name in names_in(path.read_text("utf-8"))}))
    by_role = re.compile("matrix-(law|use|source|series|decay|test|bound)-.*")
    unnamed = [name for name in fact_rows() if not named.fullmatch(name) and not by_role.fullmatch(name)]
    assert unnamed == ["aligned-vector"]  # stored certificates name it
