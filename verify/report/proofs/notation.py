"""Short ways to write a proof's formulas: the author's own definitions, and new letters for what recurs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from symbolic.language.checker import Checker
from symbolic.language.names import Call, Scope, Value
from symbolic.language.sorts import COMPLEX, INT, REAL, SortError
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import substitute
from symbolic.language.tree import Expr, Var
from symbolic.language.unparse import applied, name, unparse
from verify.claims.model import Claim
from verify.report.proofs.tidying import tidied
from verify.search.logic.matching import match

LARGEST = 220
"""Nodes of a formula that is still worth printing."""
_LARGEST_PATTERN = 5_000
"""Matching visits a shared subterm each time that it occurs."""
_LETTERS = "VWUGHJKYZ"
_MOST_LETTERS, _LEAST_SIZE, _LEAST_SAVING = 4, 12, 45


@dataclass(frozen=True, slots=True)
class Abbreviation:
    name: str
    parameters: tuple[Var, ...]
    body: Expr


class Notation:
    """`taken` are the names that the proof itself brings in, which hide definitions of the same name."""

    def __init__(self, claim: Claim, taken: set[str]) -> None:
        self._variables = {each.variable for each in claim.proposition.declarations}
        given = list(_definitions(claim))
        self._abbreviations = [each for each in given if each.name not in taken]
        wording = claim.wording
        lines = (*wording.shared_definitions, *wording.definitions, *wording.run) if wording else ()
        self._taken = taken | {x.name for x in self._variables} | {part.label for line in lines for part in line.walk()}
        self._calls: dict[Expr, Call | None] = {}
        self._nodes: dict[Expr, Node | None] = {}
        self.letters: list[Abbreviation] = []

    def call(self, expr: Expr) -> Call | None:
        """The shortest way to write the term as a call, if that is shorter than the term."""
        if expr not in self._calls:
            alike = (each for each in self._abbreviations if each.body.op == expr.op)
            calls = [call for each in alike if (call := _as_call(each, expr))]
            best = min(reversed(calls), key=lambda call: sum(arg.size for arg in call[1]), default=None)
            self._calls[expr] = best if best and 4 + sum(arg.size for arg in best[1]) < expr.size else None
        return self._calls[expr]

    def node(self, expr: Expr) -> Node | None:
        """None if it is too long to print."""
        if expr not in self._nodes:
            node = unparse(expr, 2 * LARGEST, self.call)
            self._nodes[expr] = tidied(node, "matpow" in expr.ops) if sum(1 for _ in node.walk()) <= LARGEST else None
        return self._nodes[expr]

    def _written(self, expr: Expr) -> Iterator[Expr]:
        """The subterms that are printed, each as often as it is, up to a bound."""
        stack = [expr]
        for _ in range(4 * LARGEST):
            if stack:
                yield (node := stack.pop())
                call = self.call(node)
                stack += call[1] if call else () if node.op == "component" else node.children

    def choose_letters(self, formulas: Sequence[Expr]) -> None:
        """Name the terms whose repetition costs the most. A term is a function of its indices and bound variables."""
        for letter in [letter for letter in _LETTERS if letter not in self._taken][:_MOST_LETTERS]:
            counts = Counter(node for formula in formulas for node in self._written(formula) if _may_be_named(node))
            sizes = {term: sum(1 for _ in self._written(term)) for term, count in counts.items() if count > 2}
            savings = {
                term: (counts[term] - 1) * (size - 4) * (4 if term.op == "rows" else 1)
                for term, size in sizes.items()
                if size >= _least_size(term)
            }
            best = max(savings, key=savings.__getitem__, default=None)
            if best is None or savings[best] < _LEAST_SAVING or self.call(best):
                return
            varying = [x for x in best.free if x.sort == INT or (x.sort.is_number and x not in self._variables)]
            self.letters.append(_abbreviation(letter, sorted(varying, key=lambda x: x.name), best))
            self._abbreviations.append(self.letters[-1])
            self._calls.clear()
            self._nodes.clear()

    def definition(self, letter: Abbreviation) -> Node:
        """It is written with shorter letters only."""
        shown = [Var(x.name.rstrip("'"), x.sort) for x in letter.parameters]
        body = substitute(letter.body, dict(zip(letter.parameters, shown, strict=True)))
        later = {each.name for each in self.letters if each.body.size >= letter.body.size}

        def earlier(expr: Expr) -> Call | None:
            call = self.call(expr)
            return call if call and call[0] not in later else None

        left = applied(letter.name, *(name(x.name) for x in shown)) if shown else name(letter.name)
        return Node("=", "", (left, tidied(unparse(body, 4 * LARGEST, earlier), "matpow" in body.ops)))


def _may_be_named(term: Expr) -> bool:
    return term.sort.is_number or term.op == "rows"


def _least_size(term: Expr) -> int:
    """A matrix takes up more of a page than its nodes tell."""
    return 7 if term.op == "rows" else _LEAST_SIZE


def _abbreviation(label: str, variables: Sequence[Var], body: Expr) -> Abbreviation:
    holes = {x: Var(f"{x.name}'", x.sort) for x in variables}
    return Abbreviation(label, tuple(holes.values()), substitute(body, holes))


def _as_call(abbreviation: Abbreviation, expr: Expr) -> Call | None:
    if abbreviation.parameters and abbreviation.body.size > _LARGEST_PATTERN:
        return None
    with suppress(SortError):
        binding = match(abbreviation.body, expr, frozenset(abbreviation.parameters), {})
        is_whole = binding is not None and len(binding) == len(abbreviation.parameters)
        if binding is not None and is_whole and all(value.free <= expr.free for value in binding.values()):
            return abbreviation.name, tuple(binding[x] for x in abbreviation.parameters)
    return None


def _definitions(claim: Claim) -> Iterator[Abbreviation]:
    """Those that the claim uses and that make sense for numbers, without the terms of a run."""
    if claim.wording is None:
        return
    variables = {each.variable.name: Value(each.variable) for each in claim.proposition.declarations}
    shared = Scope({})
    own = Scope(variables, shared)
    definitions = [*map(shared.define, claim.wording.shared_definitions), *map(own.define, claim.wording.definitions)]
    sorts = (REAL, *{each.variable.sort for each in claim.proposition.declarations} & {COMPLEX})
    for definition in definitions:
        for sort in sorts if own.get(definition.name) is definition else ():
            holes = tuple(Var(f"{parameter}'", sort) for parameter in definition.parameters)
            with suppress(LanguageError):
                checker = Checker((*variables, *(x.name for x in holes)))
                yield Abbreviation(definition.name, holes, checker.value(definition, definition.line, holes))
