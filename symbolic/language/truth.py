"""Three-valued logic, with room for "cannot tell".

A statement is true, false or undefined. A `Truth` is the *set* of these that an evaluation has not ruled out, as bits:
`HOLDS | FAILS` is a statement that is defined but too close to call. Each connective gives the set of its results over
all choices from its operands' sets. The formulas use bit operations alone, so they serve arrays of truths as well.
"""

from typing import Any

Truth = Any
"""An int, or an array of them."""

HOLDS, FAILS, UNDEFINED = 1, 2, 4
EITHER, ANYTHING = HOLDS | FAILS, HOLDS | FAILS | UNDEFINED


class Undefined(Exception):
    """The term certainly has no value."""


class CannotTell(Exception):
    """The value, or whether there is one, is out of reach: too little precision, too much work, or no method."""


def negation(a: Truth) -> Truth:
    return (a & UNDEFINED) | (a & HOLDS) << 1 | (a & FAILS) >> 1


def conjunction(a: Truth, b: Truth) -> Truth:
    """`a and b`, where b counts only if a holds."""
    return (a & (FAILS | UNDEFINED)) | (a & HOLDS) * b


def equivalence(a: Truth, b: Truth) -> Truth:
    return (a & UNDEFINED) | (a & HOLDS) * b | (a >> 1 & 1) * negation(b)


def both(a: Truth, b: Truth) -> Truth:
    """Two cases of a `forall`: a false one settles it; failing that, an undefined one does."""
    undefined = (a & (b | b << 2) | b & a << 2) & UNDEFINED
    return (a & b & HOLDS) | ((a | b) & FAILS) | undefined
