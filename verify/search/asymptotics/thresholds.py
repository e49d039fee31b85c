"""The least tidy number from which something holds, found on a ladder of powers of ten."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

from flint import fmpq, fmpz

from symbolic.language.build import call
from symbolic.language.tree import Expr, Num

_EXPONENTS = (1, 2, 3, 5, 8, 16, 32, 64, 128, 256, 512, 1024, 4096, 16384, 65536)
_DIGITS = (1, 2, 3, 5)
_LARGEST_WRITTEN_OUT = 7


def ladder(low: fmpq, last_exponent: int) -> list[fmpq]:
    """The whole number `low` and the tidy numbers above it, which thin out as they grow."""
    small = (fmpq(k) for k in (1, 2, 3, 5, 10, 12, 20, 30, 50))
    middle = (fmpq(digit * 10**k) for k in range(2, min(last_exponent, 12)) for digit in _DIGITS)
    large = (fmpq(fmpz(10) ** k) for k in range(min(last_exponent, 12), last_exponent + 1))
    return [low, *(number for part in (small, middle, large) for number in part if number > low)]


def least_number(holds: Callable[[fmpq], bool], low: fmpq) -> fmpq | None:
    """For a test that keeps holding once it holds."""
    if holds(low):
        return low
    failed = low
    for k in _EXPONENTS:
        if (top := fmpq(fmpz(10) ** k)) > low:
            if holds(top):
                return bisect(holds, _between(failed, top, k))
            failed = top
    return None


def _between(low: fmpq, high: fmpq, exponent: int) -> list[fmpq]:
    if exponent > 1024:
        return [low, high]
    return ladder(low, exponent)


def bisect(holds: Callable[[fmpq], bool], numbers: Sequence[fmpq]) -> fmpq:
    """The test fails at the first number and holds at the last."""
    return numbers[bisect_left(numbers, True, 1, len(numbers) - 1, key=holds)]


def written(number: fmpq) -> Expr:
    """A large power of ten is written as one."""
    exponent = len(str(number.p)) - 1
    is_power = exponent > _LARGEST_WRITTEN_OUT and number == fmpz(10) ** exponent
    return call("pow", 10, exponent) if is_power else Num(number)
