"""Which numbers of a line are parameters, on which weights may depend, and what is known of those.

The rest are unknowns: values, inner products, and whatever else the statements are polynomials in. A number is a
parameter if it divides, scales a vector or multiplies an unknown. Each has a value at some typical points, where
weights are first sought in floats; the signs of exact weights go to the search for numbers.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property, partial
from typing import Literal

import numpy as np

from symbolic.language.build import FALSE, le
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring, atoms_of
from verify.kernel.rules.arithmetic import slack
from verify.numeric.floats import Array
from verify.numeric.probe import is_bound, looks_false, typical, values
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact, is_about_numbers, side_condition
from verify.search.estimation.terms import Terms, is_arithmetic, is_function_of_numbers, is_measure
from verify.search.terms.rational import atoms, forget_value

Reading = Literal["plain", "linear", "tangent", "numbers"]
"""With "linear", a norm or a value that is multiplied or put into a function is a parameter too. With "tangent" that is
so, but logarithms and exponentials are unknowns. With "numbers" there is no unknown."""
POINTS, _COPIES = 24, 4
_QUICK_SECONDS, _SLOW_SECONDS = 0.3, 2.0
_INNER_PRODUCT = Var("#inner product")


def is_measured(atom: Expr) -> bool:
    return atom is _INNER_PRODUCT or (atom.op != "diameter" and any(map(is_abstract, atom.free)))


def leaves(expr: Expr) -> list[Expr]:
    """The atoms of a number or a comparison, with those inside a function of numbers in its place."""
    return [
        leaf for x in atoms(expr) for leaf in (leaves_in(x) if is_function_of_numbers(x) and x.op != "dim" else [x])
    ]


def leaves_in(function: Expr) -> list[Expr]:
    return [leaf for arg in function.args for leaf in leaves(arg)]


def _is_opaque(leaf: Expr) -> bool:
    """Floats can evaluate the terms of a run of numbers, and the search for numbers knows of them."""
    return not isinstance(leaf, Var) and (leaf.op == "dim" or not all(x.sort.is_number for x in leaf.free))


class _Products:
    """Which atoms must be parameters, and which multiply one another."""

    def __init__(self, terms: Terms, touched: Collection[str] = ()) -> None:
        self.terms, self.forced, self.touched = terms, dict[Expr, None](), touched
        self.partners: defaultdict[Expr, set[Expr]] = defaultdict(set)
        self.scales: set[Expr] = set()
        self._atoms: dict[Expr, frozenset[Expr]] = {}

    def atoms(self, expr: Expr) -> frozenset[Expr]:
        if expr not in self._atoms:
            self._atoms[expr] = self._read(expr)
        return self._atoms[expr]

    def _read(self, expr: Expr) -> frozenset[Expr]:
        if rational_value(expr) is not None or (is_measure(expr) and self.terms.key(expr) == 0):
            return frozenset()
        if is_arithmetic(expr):
            first, last, n = expr.args[0], expr.args[-1], rational_value(expr.args[-1]) or 0
            if expr.op == "div" or (expr.op == "pow" and n < 0):
                self.force(last if expr.op == "div" else first)
                return self.atoms(first)
            if expr.op == "pow" and first.op == "norm" and is_measure(first) and int(n) % 2 == 0:
                self.atoms(first)
                return frozenset((_INNER_PRODUCT,))
            left, right = self.atoms(first), self.atoms(first if expr.op == "pow" else last)
            for x, others in (
                (x, b) for a, b in ((left, right), (right, left)) for x in a if expr.op in ("mul", "pow")
            ):
                self.partners[x] |= others
            return left | right
        if is_measure(expr):
            for c in (c for u in expr.args for c in self.terms.coordinates(u).values() if c is not ONE):
                self.force(c)
            if expr.op == "dot":
                return frozenset((_INNER_PRODUCT,))
        atom = self.terms.plain(expr)
        if self.terms.value(expr) or atom.rational is not None:
            return self.atoms(self.terms.value(expr) or atom)
        if atom.op in self.touched:
            self.force(atom.args[0])
        elif atom.op == "sqrt" and is_measured(atom):
            self.atoms(atom.args[0])
        elif atom.sort == INT or atom.op == "diameter" or (is_function_of_numbers(atom) and not is_measured(atom)):
            self.force(atom)
        return frozenset((atom,))

    def force(self, term: Expr) -> None:
        if term not in self.forced and rational_value(term) is None:
            plain = self.terms.plain(term)
            self.scales.update([plain] if plain.args else [])
            self.forced.update(dict.fromkeys((*atoms_of(plain), *leaves(plain))))
            for measure in filter(is_measure, leaves(plain)):
                self.atoms(measure)


class Parameters:
    """Of the numbers `slacks`, under the `facts`. With no typical point `count` is 0."""

    def __init__(
        self, known: Known, slacks: Sequence[Expr], facts: Sequence[Fact], indices: Sequence[Var], reading: Reading
    ) -> None:
        self.known, self._touched = known, ("log", "exp") if reading == "tangent" else ()
        self._ring: Ring | None = None
        products = _Products(known.terms, self._touched)
        found = {x: None for term in slacks for x in sorted(products.atoms(term), key=hash)}
        measured = [x for x in found if is_measured(x) and x is not _INNER_PRODUCT and x.op not in self._touched]
        curved = [x for x in measured if is_function_of_numbers(x) or any(map(is_measured, products.partners[x]))]
        for x in curved:
            if reading != "plain" or (is_function_of_numbers(x) and products.forced.keys() >= set(leaves(x))):
                products.force(x)
        for x in found if indices else ():  # so that it may weigh a potential
            if x.op == "variable" and products.partners[x] and not is_measured(x):
                products.force(x)
        for term in slacks if reading == "numbers" else ():
            products.force(term)
        free = [x for x in found if x not in products.forced and reading != "numbers"]
        found = {x: None for x in found if x is not _INNER_PRODUCT or free}
        unknowns = {x for x in free if is_measured(x) or x.op in self._touched}
        has_vectors, self.is_linear = bool(unknowns), unknowns.isdisjoint(curved)
        strict = (fact.statement.args for fact in facts if fact.statement.op == "lt")
        positive = {known.terms.plain(large) for small, large in strict if small.rational is not None}
        for x in sorted(free, key=lambda x: (x in positive, len(products.partners[x]), x.op == "variable")):
            if products.partners[x].isdisjoint(unknowns) and not (has_vectors and x in products.partners[x]):
                unknowns.add(x)
        self.unknowns, self.squared = unknowns, {x for x in unknowns if x in products.partners[x]}
        self.atoms = [x for x in {**found, **products.forced} if x not in unknowns]
        self.indices = indices
        scales = (*products.scales, *(x for x in self.atoms if products.partners[x]))
        self.copies = _COPIES if any(map(self.varies, scales)) else 1
        self.facts = {
            known.terms.plain(fact.statement): fact
            for fact in facts
            if not fact.doubts and self._is_condition(fact.statement, products.atoms(slack(fact.statement)))
        }
        """What the search for numbers is told, each in the form that it is told."""

    def _is_condition(self, statement: Expr, held: frozenset[Expr]) -> bool:
        return self.unknowns.isdisjoint(held) or (is_bound(statement) and is_about_numbers(statement))

    def admit(self, term: Expr) -> bool:
        """Can a further term be read with these parameters? Its new norms become unknowns, and its roots parameters."""
        products = _Products(self.known.terms, self._touched)
        new = products.atoms(term).difference(self.atoms, products.forced)
        missing = [x for x in products.forced if x not in self.values]
        if not all(x.op == "sqrt" and set(leaves(x)) <= self.values.keys() for x in missing):
            return False
        points = {
            x: column for leaf, column in self.values.items() if isinstance(x := self._names.get(leaf, leaf), Var)
        }
        self.values.update({x: values(replace(x, self._names), points) * self.values[ONE] for x in missing})
        self.atoms += missing
        self.unknowns |= new
        return True

    @property
    def ring(self) -> Ring:
        if self._ring is None or len(self._ring.atoms) < len(self.atoms):
            self._ring = Ring(self.atoms)
        return self._ring

    @cached_property
    def _names(self) -> dict[Expr, Expr]:
        found = dict.fromkeys(leaf for term in (*self.atoms, *self.facts) for leaf in leaves(term) if _is_opaque(leaf))
        return {leaf: Var(f"#{i}", INT if leaf.sort == INT else REAL) for i, leaf in enumerate(found)}

    @cached_property
    def _conditions(self) -> tuple[Expr, ...]:
        signs = (le(int(leaf.op == "dim"), leaf) for leaf in self._names if leaf.op in ("norm", "dim"))
        roots = (le(0, x.args[0]) for x in self.atoms if x.op == "sqrt")
        return tuple(replace(statement, self._names) for statement in (*signs, *self.facts, *roots))

    @cached_property
    def values(self) -> dict[Expr, Array]:
        """Points that lie `count` apart differ only in what depends on the index of a sum."""
        named = [replace(x, self._names) for x in self.atoms]
        variables = sorted({x for term in (*named, *self._conditions) for x in term.free}, key=repr)
        varying = [*self.indices, *(name for leaf, name in self._names.items() if self.varies(leaf))]
        copies = [{x: Var(f"{x!r}#{n}", x.sort) for x in varying} if n else {} for n in range(self.copies)]
        conditions = dict.fromkeys(replace(condition, copy) for copy in copies for condition in self._conditions)
        drawn = typical(tuple(conditions), tuple(dict.fromkeys(c.get(x, x) for c in copies for x in variables)), POINTS)
        points = {x: np.concatenate([drawn[copy.get(x, x)] for copy in copies]) for x in variables if x in drawn}
        size = min((len(column) for column in points.values()), default=self.copies)
        columns = [
            np.ones(size),
            *(points[x] if isinstance(x, Var) else values(x, points) * np.ones(size) for x in named),
        ]
        valid = np.tile(np.isfinite(columns).all(axis=0).reshape(self.copies, -1).all(axis=0), self.copies)
        return {x: column[valid] for x, column in zip((ONE, *self.atoms), columns, strict=True)}

    @property
    def count(self) -> int:
        return len(self.values[ONE]) // self.copies

    def varies(self, term: Expr) -> bool:
        return not term.free.isdisjoint(self.indices)

    def may_fail(self, condition: Expr) -> bool:
        """Anywhere, and not only at the typical points."""
        return looks_false(self._conditions, replace(condition, self._names))

    def shows(self, condition: Expr, *, quick: bool = True) -> bool:
        return self.known.at.aside(condition).tries(partial(self.prove, quick=quick))

    def prove(self, at: Attempt, *, quick: bool = False) -> None:
        """A condition on the parameters: from the hypotheses on them, or else with the derived facts too."""
        given = [statement for statement in self.facts if at.goal.evident(statement)]
        own, every = (_related(at.goal.conclusion, statements) for statements in (given, list(self.facts)))
        if not (0 < len(own) < len(every) and at.tries(partial(_from_numbers, statements=own, quick=True))):
            derived = (self._restated(statement) for statement in every if statement not in given)
            _from_numbers(self.known.establish(at, *derived), every, quick)

    def _restated(self, statement: Expr) -> Fact:
        fact = self.facts[statement]
        if fact.statement is statement:
            return fact
        return self.known.lookup(statement) or self.known.by_expansion(statement, ONE, fact)


def _related(conclusion: Expr, statements: Sequence[Expr]) -> list[Expr]:
    reached, related = set(leaves(conclusion)), list(statements) if conclusion is FALSE else []
    while more := [s for s in statements if s not in related and not reached.isdisjoint(leaves(s))]:
        related += more
        reached.update(leaf for statement in more for leaf in leaves(statement))
    return related


def _from_numbers(at: Attempt, statements: Sequence[Expr], quick: bool) -> None:
    """With a new variable for each term that the search for numbers could make nothing of; or for f(x) − f*,
    where f(x) occurs only so."""
    at = at.keep(statements.__contains__)
    opaque = {leaf for statement in at.goal.statements for leaf in leaves(statement) if _is_opaque(leaf)}
    for leaf in sorted(opaque, key=lambda leaf: (-leaf.size, hash(leaf))):
        at = at.have(le(0, leaf), side_condition) if leaf.op == "norm" else at
        users = [t for t in subterms(*at.goal.statements) if leaf in t.args]
        term = users[0] if len(users) == 1 and users[0].op == "sub" and users[0].args[0] is leaf else leaf
        name = at.fresh("r" if leaf.op == "norm" else "c", INT if term.sort == INT else REAL)
        at = forget_value(at, term, name) if users else at
    with at.search.glancing(_QUICK_SECONDS if quick else _SLOW_SECONDS, quick=quick):
        at.solve()
