"""Fitting a row of the table of definite integrals to an integral."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest

from symbolic.language.build import conjuncts
from symbolic.language.sorts import SortError
from symbolic.language.traversal import body_at, replace, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.rules import facts
from verify.search.core.attempt import Attempt
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import as_linear, atoms, coefficients, ordered_ring, tidy

_ROWS = (
    "euler-gamma-integral",
    "euler-beta-integral",
    "gaussian-cosine-integral",
    "quartic-integral",
    "half-quartic-integral",
)


def tabulated(at: Attempt, integral: Bind, s: Var) -> Iterator[tuple[Attempt, Bind, Expr, Expr]]:
    """The goal with a row as a hypothesis; that row's integral and its value; and the ratio of the integrands."""
    g = body_at(integral, s)
    for name in _ROWS:
        holes = tuple(
            Var(f"#{d.variable.name}", d.variable.sort) for d in facts.fact_claim(name).proposition.declarations
        )
        row = conjuncts(facts.instance(name, holes)[1])[-1].args[0]
        assert isinstance(row, Bind)
        if row.args[0].args == integral.args[0].args and (fit := _fitted(body_at(row, s), g, s, holes)):
            with suppress(SortError):
                premise, conclusion = facts.instance(name, fit[0])
                known, value = conjuncts(conclusion)[-1].args
                if isinstance(known, Bind) and seems_true(at, premise):
                    yield at.fact(name, *fit[0]), known, value, fit[1]


def _fitted(pattern: Expr, g: Expr, s: Var, holes: tuple[Var, ...]) -> tuple[tuple[Expr, ...], Expr] | None:
    own, others = ([x for x in atoms(term) if s in x.free and x is not s] for term in (pattern, g))
    alike = {
        x: y for x in own for y in others if x.op == y.op and (x.op != "pow" or tidy(x.args[0] - y.args[0]) is ZERO)
    }
    if len(alike) != len(own) or len(own) != len(others):
        return None
    pairs = [(x.args[-1], y.args[-1]) for x, y in alike.items()]
    rests = [replace(term, dict.fromkeys(parts, ONE)) for term, parts in ((pattern, own), (g, others))]
    if not own:
        ring = ordered_ring(rests)
        pairs += zip(*(map(ring.expression, ring.quotient(rest)) for rest in rests), strict=True)
    values: dict[Var, Expr] = {}
    for mine, theirs in pairs:
        for c, wanted in zip_longest(coefficients(mine, s), coefficients(theirs, s), fillvalue=ZERO):
            hole = next(iter(c.free.intersection(holes)), None)
            if hole and (line := as_linear(c, hole)):
                values[hole] = tidy((wanted - line[1]) / line[0])
            elif tidy(c - wanted) is not ZERO:
                return None
    if len(values) < len(holes) or not all(value.sort.within(hole.sort) for hole, value in values.items()):
        return None
    multiple = tidy(rests[1] / substitute(rests[0], values))
    return None if s in multiple.free else (tuple(map(values.__getitem__, holes)), multiple)
