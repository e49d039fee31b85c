"""Coordinates y >= 0 for the parameters of a goal, each between bounds that may depend on the parameters before it.

A parameter p in [low, high] has y = (p − low)/(high − p). With only a lower bound y is p − low, or p/low − 1 where that
bound varies, so that an overall scale stays in one coordinate and cancels.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from flint import fmpq

from verify.kernel.polynomials import Polynomial, Quotient, coefficients_in, quotient_product, quotient_sum

_INSIDE = (fmpq(3, 7), fmpq(4, 11), fmpq(7, 13), fmpq(5, 17))


@dataclass(frozen=True, slots=True)
class Axis:
    """y = u/v, where u and v are non-negative polynomials in the parameters; `value` is the parameter in terms of y."""

    u: Polynomial
    v: Polynomial
    value: Quotient


def occurring(polynomial: Polynomial) -> set[int]:
    return {i for i, degree in enumerate(polynomial.degrees()) if degree > 0}


def at_values(polynomial: Polynomial, values: Mapping[int, fmpq] | Mapping[int, int]) -> Polynomial:
    """With numbers for the generators at some positions."""
    return polynomial.subs({position: values[position] for position in values}) if values else polynomial


class Chart:
    """`sample` is a point inside the domain. A parameter that is unbounded both ways has no axis."""

    def __init__(self, generators: Sequence[Polynomial], constraints: Sequence[Polynomial], known: Mapping[int, fmpq]):
        """The constraints are non-negative on the domain. `known` gives the parameters that are constants."""
        self.sample = [known.get(i, fmpq(1)) for i in range(len(generators))]
        self.axes: dict[int, Axis] = {}
        for i, p in enumerate(generators):
            own = [c for c in constraints if max(occurring(c).difference(known), default=-1) == i]
            if own and (axis := self._axis(i, p, own)):
                self.axes[i] = axis

    def sign(self, polynomial: Polynomial) -> int:
        return 1 if polynomial(*self.sample) >= 0 else -1

    def _axis(self, i: int, p: Polynomial, constraints: Sequence[Polynomial]) -> Axis | None:
        roots: dict[fmpq, Quotient] = {}
        for factor, _ in (pair for constraint in constraints for pair in constraint.factor()[1]):
            if factor.degrees()[i] == 1:
                constant, slope = coefficients_in(factor, i)
                if steepness := slope(*self.sample):
                    roots[-constant(*self.sample) / steepness] = -constant * self.sign(slope), slope * self.sign(slope)
        ends = sorted(roots)
        cells = list(pairwise([ends[0] - 3, *ends, ends[-1] + 3])) if ends else []
        inside = {}
        for cell, (left, right) in enumerate(cells):
            self.sample[i] = left + (right - left) * _INSIDE[i % len(_INSIDE)]
            if all(self.sign(constraint) > 0 for constraint in constraints):
                inside[cell] = self.sample[i]
        if not inside:
            return None
        self.sample[i] = inside[max(inside)]
        low = roots[ends[min(inside) - 1]] if min(inside) > 0 else None
        high = roots[ends[max(inside)]] if max(inside) < len(ends) else None
        one = p**0
        if low and high:
            value = quotient_product(quotient_sum(low, quotient_product(high, (p, one))), (one, 1 + p))
            return Axis((p * low[1] - low[0]) * high[1], (high[0] - p * high[1]) * low[1], value)
        if low:
            varies = occurring(low[0] * low[1]) and ends[min(inside) - 1] > 0
            step = low[0] if varies else low[1]
            return Axis(p * low[1] - low[0], step, (low[0] + step * p, low[1]))
        return Axis(high[0] - p * high[1], high[1], (high[0] - high[1] * p, high[1])) if high else None
