"""Values of the parameters at which a program in floats is well scaled and has no accidental ties.

A sequence of which only bounds are known is stood in for by one that falls slowly from a typical value.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from symbolic.language.build import conjuncts
from symbolic.language.runs import recurrence_of
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Goal, require
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.probe import samples, typical, values
from verify.search.estimation.setting import is_scalar
from verify.search.polynomial.conic.solver import Array

_FAR_INDEX, _DRAWN, _FURTHEST = 48, 400, 40


@dataclass(frozen=True, slots=True)
class Points:
    """The values of each variable, in arrays of one length."""

    columns: Mapping[Var, Array]
    count: int

    def __getitem__(self, chosen: list[int]) -> "Points":
        return Points({x: column[chosen] for x, column in self.columns.items()}, len(chosen))

    def with_values(self, x: Var, column: Sequence[float]) -> "Points":
        """Each point, once for each value of x."""
        repeated = self[np.repeat(range(self.count), len(column)).tolist()]
        return Points({**repeated.columns, x: np.tile(np.array(column, dtype=float), self.count)}, repeated.count)

    def spanning(self, ratio: Expr) -> "Points":
        """The first point, and those at which the ratio is nearly least and nearly greatest."""
        heights = np.nan_to_num(self.of(ratio), nan=np.inf)
        return self[list(dict.fromkeys((0, *(int(np.argmin(np.abs(heights - aim))) for aim in (0.2, 0.9)))))]

    def of(self, number: Expr) -> Array:
        number = _with_stand_ins(number)
        require(number.free <= self.columns.keys(), "a number has no typical values")
        if isinstance(number, Var):
            return self.columns[number]
        return np.broadcast_to(values(number, {x: self.columns[x] for x in number.free}), self.count)


def _with_stand_ins(expr: Expr) -> Expr:
    i = Var("#i", INT)
    sequences = (a for a in expr.free if a.sort.sequence)
    bodies = {a: i if a.sort.element == INT else _size_of(a) * (9 + 20 / (20 + i)) / 10 for a in sequences}
    return replace(expr, {a: Bind("sequence", (i,), (), body) for a, body in bodies.items()})


def _size_of(sequence: Var) -> Var:
    return Var(f"{sequence.name}#size")


def _comparisons(statement: Expr) -> Iterator[Expr]:
    """A statement about all the terms of a sequence is looked at near its start and far out."""
    if statement.op == "forall" and cast(Bind, statement).variables[0].sort == INT:
        for index in (1, _FAR_INDEX):
            for part in conjuncts(body_at(cast(Bind, statement), index)):
                yield from _comparisons(part)
    elif statement.op in ("le", "lt") and is_comparison(statement) and is_scalar(statement):
        yield statement


def _is_computed(bound: Expr) -> bool:
    """A bound on terms that a run's lines give says nothing of the parameters."""
    return any(t.op == "component" and recurrence_of(t).step for t in subterms(bound))


def typical_points(goal: Goal, most: int) -> Points:
    """Two at least. The later ones lie further out, though not near an end of a range."""
    bounds = (bound for h in goal.hypotheses for bound in _comparisons(h) if not _is_computed(bound))
    variables = {_size_of(x) if x.sort.sequence else x for x in goal.free if is_scalar(x)}
    plain, ordered = tuple(map(_with_stand_ins, bounds)), tuple(sorted(variables, key=repr))
    found = typical(plain, ordered, most)
    count = min(map(len, found.values()), default=2)
    require(count > 1, "no values of the parameters were found")
    drawn = samples(plain, ordered, _DRAWN)
    far = Points(drawn, min(map(len, drawn.values()), default=0))
    kept = np.full(far.count, drawn.keys() == found.keys())
    for column in drawn.values():
        kept &= (np.abs(column) < _FURTHEST) & (np.abs(column) > 1 / _FURTHEST)
    for bound in (bound for bound in plain if kept.any() and slack(bound).sort != INT):
        kept &= far.of(slack(bound)) > np.abs(far.of(bound.args[0])) / 20
    far = far[np.flatnonzero(kept)[:most].tolist()]
    return Points({x: np.append(own, far.columns.get(x, [])) for x, own in found.items()}, count + far.count)
