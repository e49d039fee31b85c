"""Short ways to write a proof's formulas: simplified, in the author's definitions, with new letters for what recurs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from symbolic.language.checker import Checker
from symbolic.language.names import Call, Scope, Value
from symbolic.language.runs import at, components, name_of, recurrence_of
from symbolic.language.sorts import COMPLEX, INT, REAL, VECTOR, SortError
from symbolic.language.stages import OMEGA
from symbolic.language.syntax import LanguageError, Node
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import Bind, Expr, Num, Var
from symbolic.language.unparse import applied, name, unparse
from verify.claims.model import Claim
from verify.report.proofs.simplifying import Simplifier, printed_size
from verify.search.logic.matching import match

LARGEST = 1500
"""Nodes of a formula that is still worth printing."""
_LARGEST_PATTERN = 5_000
"""Matching visits a shared subterm each time that it occurs."""
_FOR_MATRICES, _FOR_FUNCTIONS, _FOR_NUMBERS = "MNBK", "VWGHJYZ", "rsuwcdqpv"
_FOR_POINTS = "yzwv"
_MOST_LETTERS, _LEAST_SIZE, _LEAST_SAVING = 7, 6, 26


@dataclass(frozen=True, slots=True)
class Abbreviation:
    name: str
    parameters: tuple[Var, ...]
    body: Expr
    offset: int = 0
    """Of an iterate: its index exceeds the parameter by this."""


def names_in(claim: Claim) -> set[str]:
    """Those of its definitions and its sequences."""
    wording = claim.wording
    lines = (*wording.shared_definitions, *wording.definitions, *wording.run) if wording else ()
    return {line.children[0].head or line.children[0].label for line in lines if line.children}


class Notation:
    """No new letter is among the names that are `taken`."""

    def __init__(self, claim: Claim) -> None:
        self._variables = {each.variable for each in claim.proposition.declarations}
        self.taken = {x.name for x in self._variables} | names_in(claim)
        self._lightly = Simplifier()
        self._patterns: list[Abbreviation] = []
        self._instances: dict[Expr, Call] = {}
        self.letters: list[Abbreviation] = []
        self._forget()
        iterates = list(_iterates(claim))
        self._sequences = {each.name for each in iterates}
        for each in (*_definitions(claim), *iterates):
            self._learn(each)

    def _forget(self) -> None:
        self._calls: dict[Expr, Call | None] = {}
        self._nodes: dict[Expr, Node | None] = {}
        self.simplified = Simplifier(self._tidy_call, thoroughly=True)

    def _learn(self, new: Abbreviation, arguments: Iterable[Expr] = ()) -> None:
        """It is known as it stands and once simplified. An index loses its shape in that, so its shifts are listed."""
        plain = Abbreviation(new.name, new.parameters, self._lightly(new.body), new.offset)
        self._patterns += dict.fromkeys((new, plain))
        for value in arguments:
            self._instances[self._lightly(substitute(new.body, {new.parameters[0]: value}))] = new.name, (value,)
        self._forget()

    def call(self, expr: Expr) -> Call | None:
        """The shortest way to write the term as a call, if that is shorter than the term."""
        if expr not in self._calls:
            plain = self._lightly(expr)
            pairs = ((each, form) for each in self._patterns for form in {expr: 0, plain: 0} if each.body.op == form.op)
            calls = [*filter(None, (*(_as_call(*pair) for pair in pairs), self._instances.get(plain)))]
            best = min(reversed(calls), key=lambda call: sum(map(printed_size, call[1])), default=None)
            margin = 6 if best and best[1] and all(arg.rational is not None for arg in best[1]) else 3
            margin = -printed_size(plain) if best and best[0] in self._sequences else margin
            is_shorter = best and margin + sum(map(printed_size, best[1])) < printed_size(plain)
            self._calls[expr] = best if is_shorter else None
        return self._calls[expr]

    def _tidy_call(self, expr: Expr) -> Call | None:
        call = self.call(expr)
        return call and (call[0], tuple(map(self.simplified, call[1])))

    def called(self, label: str, arguments: Sequence[Expr]) -> Node:
        return applied(label, *(unparse(each, LARGEST) for each in arguments)) if arguments else name(label)

    def node(self, expr: Expr) -> Node | None:
        """None if it is too long to print."""
        if expr not in self._nodes:
            self._nodes[expr] = self._node(self.simplified(expr))
        return self._nodes[expr]

    def grouped(self, term: Expr, parts: Sequence[Expr]) -> Node | None:
        """Nothing is multiplied out or cancelled across the `parts`."""
        inner = {part: self.simplified(part) for part in parts if part.args}
        letters = {part: Var(f"#{i}", part.sort) for i, part in enumerate(inner)}
        outer = Simplifier(self._tidy_call)(replace(term, dict(letters)))
        node = self._node(replace(outer, {letter: inner[part] for part, letter in letters.items()}))
        return node and _bracketed(node)

    def _node(self, expr: Expr) -> Node | None:
        node = unparse(expr, 2 * LARGEST, self._tidy_call)
        return self._indexed(node) if sum(1 for _ in node.walk()) <= LARGEST else None

    def _indexed(self, node: Node) -> Node:
        """With the brackets of a sequence, where a term is written as the iterate that it is."""
        if not self._sequences:
            return node
        label = "[]" if node.head in self._sequences else node.label
        return Node(node.kind, label, tuple(map(self._indexed, node.children)))

    def size(self, expr: Expr) -> int:
        return sum(1 for _ in self._written(self.simplified(expr)))

    def _written(self, expr: Expr) -> Iterator[Expr]:
        """The subterms that are printed, each as often as it is, up to a bound."""
        stack = [expr]
        for _ in range(2 * LARGEST):
            if stack:
                yield (node := stack.pop())
                call = self._tidy_call(node)
                stack += call[1] if call else () if node.op == "component" else node.children

    def name_potential(self, term: Expr, k: Var, first: Expr) -> None:
        """One side of a statement that is proved by induction on k."""
        indices = [x for x in self._variables if x.sort == INT]
        if k in term.free and self.size(term) > 2 * _LEAST_SIZE + 4 and term.free <= self._variables | {k}:
            self._name(term, [k], (k, k + 1, first, *indices, *(j + 1 for j in indices)))

    def choose_letters(self, formulas: Sequence[Expr]) -> None:
        """Name the terms whose repetition costs the most. A term is a function of its indices and bound variables."""
        for _ in range(_MOST_LETTERS):
            written = [node for formula in formulas for node in self._written(self.simplified(formula))]
            points = {node.args[-1] for node in written if node.op in ("grad", "value")}
            counts = Counter(node for node in written if node.sort.is_number or node.op == "rows" or node in points)
            sizes = {
                term: self._cost(term) for term, count in counts.items() if count > 2 and self._varying(term)[1:] == []
            }
            savings = {
                term: (counts[term] - 1) * (size - 2 - 2 * len(self._varying(term))) - size
                for term, size in sizes.items()
                if size >= _LEAST_SIZE * (1 + len(self._varying(term)))
            }
            best = max(savings, key=savings.__getitem__, default=None)
            if best is None or savings[best] < _LEAST_SAVING or not self._name(best, self._varying(best)):
                return

    def _cost(self, term: Expr) -> int:
        """A matrix takes up more of a page than its nodes tell. A term that is made of vectors is best seen."""
        size = sum(1 + 4 * (node.op == "rows") for node in self._written(term))
        if term.sort == VECTOR:
            return size
        return size // 3 if term.ops & {"grad", "value", "dot"} or ("norm" in term.ops and "run" in term.ops) else size

    def _varying(self, term: Expr) -> list[Var]:
        return [x for x in term.free if x not in (*self._variables, OMEGA)]

    def _name(self, term: Expr, varying: Sequence[Var], arguments: Iterable[Expr] = ()) -> bool:
        pool = _FOR_MATRICES if term.op == "rows" else _FOR_FUNCTIONS if varying else _FOR_NUMBERS
        pool = _FOR_POINTS if term.sort == VECTOR else pool
        if letter := next((letter for letter in pool if letter not in self.taken), None):
            self.taken.add(letter)
            holes = {x: Var(f"{x.name}'", x.sort) for x in varying}
            self.letters.append(Abbreviation(letter, tuple(holes.values()), substitute(term, holes)))
            self._learn(self.letters[-1], arguments)
        return bool(letter)

    def definition(self, letter: Abbreviation) -> Node:
        """It is written with shorter letters only."""
        shown = [Var(x.name.rstrip("'"), x.sort) for x in letter.parameters]
        body = substitute(letter.body, dict(zip(letter.parameters, shown, strict=True)))
        later = {each.name for each in self.letters if self.length(each) >= self.length(letter)}

        def earlier(expr: Expr) -> Call | None:
            if (call := self._tidy_call(expr)) and call[0] in later:
                others = (
                    _as_call(each, expr)
                    for each in self._patterns
                    if each.name not in later and each.body.op == expr.op
                )
                call = min(filter(None, others), key=lambda call: sum(map(printed_size, call[1])), default=None)
            is_shorter = call and (
                call[0] in self._sequences or 3 + sum(map(printed_size, call[1])) < printed_size(expr)
            )
            return call if is_shorter else None

        left = applied(letter.name, *(name(x.name) for x in shown)) if shown else name(letter.name)
        return Node(
            "=", "", (left, self._indexed(unparse(Simplifier(earlier, thoroughly=True)(body), 4 * LARGEST, earlier)))
        )

    def length(self, letter: Abbreviation) -> int:
        return printed_size(self._lightly(letter.body))

    def _line(self, value: Expr) -> Node:
        """The right side of a line of a run, which must not be written as the line's own term."""
        call = self.call(value)
        return (None if call and call[0] in self._sequences else self.node(value)) or unparse(value, LARGEST)

    def run_lines(self, run: Bind) -> Iterator[Node]:
        """The equations that define the sequences of a run."""
        for x in components(run):
            r = recurrence_of(x)
            lines = [
                (Num(n), value)
                for n, value in r.starts.items()
                if not (isinstance(value, Var) and value.name.endswith("]"))
            ]
            general = [(r.step.variables[0] + r.offset, r.step.body)] if r.step else []
            for index, value in (*lines, *general):
                yield Node("=", "", (unparse(at(x, index)), self._line(value)))


def _bracketed(node: Node) -> Node:
    """A sum within a sum keeps its brackets."""
    children = map(_bracketed, node.children)
    kept = (Node("group", "()", (child,)) if child.kind == node.kind == "sum" else child for child in children)
    return Node(node.kind, node.label, tuple(kept))


def _as_call(abbreviation: Abbreviation, expr: Expr) -> Call | None:
    if abbreviation.parameters and abbreviation.body.size > _LARGEST_PATTERN:
        return None
    with suppress(SortError):
        binding = match(abbreviation.body, expr, frozenset(abbreviation.parameters), {})
        is_whole = binding is not None and len(binding) == len(abbreviation.parameters)
        if binding is not None and is_whole and all(value.free <= expr.free for value in binding.values()):
            return abbreviation.name, tuple(
                binding[x] + abbreviation.offset if abbreviation.offset else binding[x] for x in abbreviation.parameters
            )
    return None


def sequences_in(*formulas: Expr) -> dict[str, Expr]:
    """The sequences of their runs, by name."""
    found = (x for run in runs_in(*formulas) for x in components(run))
    return {name_of(x): x for x in found}


def runs_in(*formulas: Expr) -> Iterator[Bind]:
    """Those of numbers and vectors: a run of statements only says which terms have values."""
    for node in subterms(*formulas, under_binders=True) if formulas else ():
        if isinstance(node, Bind) and node.op == "run" and node.variables[0].sort.kind != "statement":
            yield node


def _iterates(claim: Claim) -> Iterator[Abbreviation]:
    """A point that a condition defines, such as a proximal point, is best known as the iterate that it is."""
    for label, x in sequences_in(claim.proposition.statement).items():
        r = recurrence_of(x)
        if r.step and r.step.body.op in ("prox", "proj", "resolvent", "pick") and all(n < r.offset for n in r.starts):
            k = Var("k'", INT)
            yield Abbreviation(label, (k,), body_at(r.step, k), r.offset)


def _definitions(claim: Claim) -> Iterator[Abbreviation]:
    """Those that the claim uses, for real or complex arguments, or else for indices or for vectors."""
    if claim.wording is None:
        return
    proposition = claim.proposition
    known = {each.variable.name: each.variable for each in proposition.declarations} | sequences_in(
        proposition.statement
    )
    shared = Scope({})
    own = Scope({name: Value(value) for name, value in known.items()}, shared)
    definitions = [*map(shared.define, claim.wording.shared_definitions), *map(own.define, claim.wording.definitions)]
    first = (REAL, *{each.variable.sort for each in proposition.declarations} & {COMPLEX})
    for definition in definitions:
        found: list[Abbreviation] = []
        for sort in (*first, INT, VECTOR) if own.get(definition.name) is definition else ():
            holes = tuple(Var(f"{parameter}'", sort) for parameter in definition.parameters)
            with suppress(LanguageError):
                if sort in first or not found:
                    body = Checker((*known, *(x.name for x in holes))).value(definition, definition.line, holes)
                    found.append(Abbreviation(definition.name, holes, body))
        yield from found
