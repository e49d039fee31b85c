"""A witness on the line with short numbers, from one with long ones.

A program's solution has knots that nearly coincide, and slopes that are nearly 0. No number can be rounded alone there,
so all are first rounded together, as coarsely as leaves the claim false. Numbers that are nearly equal in size become
equal, which removes the thin pieces. Then each is made simpler by itself.
"""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from symbolic.language.sorts import SortError
from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.kernel.goal import Rejected
from verify.numeric.floats import Array
from verify.search.refute.members.descent import DENSE, simplified
from verify.search.refute.members.families import family_around
from verify.search.refute.members.sampler import Sampler
from verify.search.refute.members.slack import ABSOLUTE
from verify.search.terms.constants import fraction_near

MOST_NUMBERS = 48
_TOLERANCES = np.geomspace(0.1, 1e-7, 25)


def polished(proposition: Proposition, witness: Mapping[str, Expr], deadline: float) -> dict[str, Expr] | None:
    """None if floats see no failure near it. The result has yet to be evaluated exactly."""
    with suppress(SortError, Rejected):
        family, numbers = family_around(proposition, witness)
        if 0 < len(numbers) <= MOST_NUMBERS:
            sampler = Sampler(family, ABSOLUTE)
            start = np.array([numbers[axis.variable] for axis in sampler.axes])
            trials = np.column_stack([*(_snapped(start, tolerance) for tolerance in _TOLERANCES), start])
            for genes in trials[:, sampler.scores(trials, DENSE) < 0].T:
                return family.witness(sampler.point(simplified(sampler, genes, deadline)))
    return None


def _snapped(numbers: Array, tolerance: float) -> Array:
    result, anchor, rounded = numbers.copy(), 0.0, 0.0
    for i in np.argsort(np.abs(numbers)):
        if (size := abs(float(numbers[i]))) > anchor + tolerance:
            anchor, rounded = size, float(fraction_near(size, float(tolerance)))
        result[i] = np.copysign(rounded, numbers[i]) + 0.0
    return result
