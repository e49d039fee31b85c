"""A logarithm lies below each of its tangents, and an exponential above. So the line is linear in their values."""

from collections.abc import Iterator
from itertools import permutations

from symbolic.language.tree import Expr
from verify.kernel.rules import facts as table
from verify.search.estimation.collect import Known
from verify.search.estimation.facts import Fact

TOUCHED, MOST_POINTS = ("log", "exp"), 4


def has_tangents(known: Known) -> bool:
    return any(_points(known, op) for op in TOUCHED)


def tangents(known: Known) -> Iterator[Fact]:
    for op in TOUCHED:
        for u in _points(known, op):
            yield from known.derive(table.fact, f"{op}-tangent", (u,))
        for pair in permutations(_points(known, op), 2):
            yield from known.derive(table.fact, f"{op}-tangent-at", pair)


def _points(known: Known, op: str) -> list[Expr]:
    found = {known.terms.key(t): t.args[0] for t in known.by_operation[op] if t.sort.is_real and t.free}
    return list(found.values())[:MOST_POINTS]
