"""The best constant of a claim over classes, from its performance estimate, and in closed form if it has one.

A witness with short numbers that attains the program's value gives that value exactly. Failing that, it is recognised
from its digits: as a fraction, or as the root of a quadratic. A constant that keeps growing with the horizon is
extrapolated.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise

import numpy as np
from flint import fmpq

from symbolic.language.build import OO, normal
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import rebuild, substitute
from symbolic.language.tree import Expr, Num
from verify.claims.model import Proposition
from verify.kernel.goal import Rejected
from verify.kernel.instance import instance_at
from verify.kernel.parts import fixed
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Search
from verify.search.refute.members.witness import is_plain, likely_failure
from verify.search.terms.constants import approximate, complexity, fraction_near, plain, quadratic_near
from verify.search.terms.roots import roots

SHORT_OF = fmpq(35, 10**8)
"""Relative: how far before the program's value a witness is sought."""
_HORIZONS = 7
_ACCURACY, _CLEARLY, _LONGEST = fmpq(1, 10**8), fmpq(1, 10**4), 60


@dataclass(frozen=True, slots=True)
class Worst:
    """`witness` fails a little before the `estimate`, and `exact` lists what that may stand for."""

    estimate: fmpq
    witness: Mapping[str, Expr] | None
    exact: list[Expr]
    is_attained: bool = True


def worst(family: Proposition, direction: int, search: Search) -> Worst | None:
    """The constant is the first variable. None if the claim has no program, or fails beyond those that were solved."""
    sharpest = import_module("verify.search.refute.members.sharpest")  # it loads the solver
    extremes = sharpest.extremes(family, direction, search)
    farthest = max((direction * each.value for each in extremes), default=0)
    extreme = next((each for each in extremes if direction * each.value >= farthest - 1e-7 * abs(farthest)), None)
    if extreme is None or abs(extreme.value) < 1e-7:
        return None
    estimate, name = fmpq(*extreme.value.as_integer_ratio()), family.declarations[0].variable.name

    def moved(by: fmpq) -> fmpq:
        return fraction_near(estimate + direction * by * abs(estimate), abs(by * estimate) / 20)

    for d in family.declarations[1:]:
        if d.variable.sort == INT and d.domain.args[-1] is OO and d.variable in extreme.ratio.values:
            values = sharpest.along(extreme, d.variable, _HORIZONS, search)
            steps = [direction * (b - a) for (_, a), (_, b) in pairwise(values)]
            if len(values) == _HORIZONS and min(steps[-3:]) > 1e-6 * abs(extreme.value):
                return None if (limit := _limit(values)) is None else Worst(limit, None, [Num(limit)], False)
    if extreme.ratio.values and likely_failure(fixed(family, {name: Num(moved(_CLEARLY))}), search):
        return None
    before = moved(-SHORT_OF)
    witness = likely_failure(fixed(family, {name: Num(before)}), search, extreme.witnesses(before, search))
    tolerance = _ACCURACY * (abs(estimate) + fmpq(1, 10))
    ends = (end for end in _attained(family, witness) if abs((approximate(end) or 0) - estimate) <= 10 * tolerance)
    exact = [end for end in ends if complexity(end) <= _LONGEST][:1] or list(_recognised(estimate, tolerance))[:1]
    return Worst(estimate, witness, exact)


def _limit(values: Sequence[tuple[int, float]]) -> fmpq | None:
    """Of a quotient of two polynomials of one degree, if the values fit one."""
    k, c = np.array(values).T
    for degree in (1, 2):
        powers = k[:, None] ** np.arange(degree + 1)
        system = np.hstack([powers, -c[:, None] * powers[:, :-1]])
        fit = np.linalg.lstsq(system, c * k**degree)[0]
        if np.abs(system @ fit / k**degree - c).max() < 1e-8 * np.abs(c).max():
            return fraction_near(float(fit[degree]), 1e-4 * abs(float(fit[degree])))
    return None


def _attained(family: Proposition, witness: Mapping[str, Expr] | None) -> Iterator[Expr]:
    """The values of the constant at which the two sides are equal for this witness."""
    c = family.declarations[0].variable

    def evaluated(term: Expr) -> Expr:
        if c not in term.free:
            return plain(term) if term.sort.is_real else term
        return rebuild(term, list(map(evaluated, term.children))) if term.children else term

    if witness is None or not is_plain(witness):
        return
    with suppress(Rejected, SortError):
        instance, numbers = instance_at(family, {**witness, c.name: c})
        point = {d.variable: numbers[d.variable.name] for d in instance.declarations}
        if is_comparison(statement := normal(instance.statement)):
            yield from map(plain, roots(evaluated(substitute(slack(statement), point)), c))


def _recognised(estimate: fmpq, tolerance: fmpq) -> Iterator[Expr]:
    if (near := fraction_near(estimate, tolerance)).q ** 2 * tolerance < fmpq(1, 50):
        yield Num(near)
    elif root := quadratic_near(estimate, tolerance):
        yield root
