"""Which points a grid has met, in a fixed amount of memory. Different positions may give one point.

A Bloom filter holds them. It errs only by taking a new point for an old one, so no point is ever counted twice; among
the points of a default grid that happens about once in 100,000 grids.

Reference: Bloom, Space/time trade-offs in hash coding with allowable errors, Comm. ACM 13 (1970).
"""

from collections.abc import Sequence

from flint import acb, arb

from symbolic.language.tree import Var
from symbolic.language.values import Value
from verify.numeric.space import Position
from verify.numeric.survey import Survey

_ADDRESS_BITS = 25


class Seen:
    def __init__(self, variables: Sequence[Var]) -> None:
        self.variables, self._bits = variables, bytearray(1 << _ADDRESS_BITS - 3)
        self._values: list[Value] = [None] * len(variables)
        self._prints = [0] * len(variables)

    def is_new(self, survey: Survey, position: Position) -> bool:
        """Of the point that was judged last, which is then no longer new."""
        for i, x in enumerate(self.variables):
            if (value := survey.judge.frame.value(x)) is not self._values[i]:
                self._values[i] = value
                self._prints[i] = hash(_fingerprint(value) or survey.space.coordinates(position, x))
        key, new = hash(tuple(self._prints)), False
        for address in (key, key >> _ADDRESS_BITS):
            byte, bit = address >> 3 & len(self._bits) - 1, 1 << (address & 7)
            new |= not self._bits[byte] & bit
            self._bits[byte] |= bit
        return new


def _fingerprint(value: Value) -> tuple[object, ...]:
    """Empty for a value that is not a finite number."""
    if isinstance(value, acb):
        return _fingerprint(value.real), _fingerprint(value.imag)
    if not (isinstance(value, arb) and value.is_finite()):
        return ()
    mantissa, exponent = value.mid().man_exp()
    return 3 * mantissa, 3 * exponent  # Python gives −1 and −2 the same hash
