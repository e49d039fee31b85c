"""Closed terms as witnesses hold them: their approximate values, their plainest forms, and simpler neighbours."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain

from flint import fmpq, fmpq_poly, fmpz, fmpz_mat

from symbolic.language.build import PI, E, call, total
from symbolic.language.tree import Bind, Expr, Num, Var
from symbolic.language.truth import CannotTell, Undefined
from verify.kernel.algebraic import Algebraic, real_roots
from verify.kernel.evaluation import STAGES, at_stage, enclose
from verify.kernel.goal import Rejected

_SMALL = [fmpq(n) for n in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, 10)] + [fmpq(1, 2), fmpq(-1, 2), fmpq(3, 2), fmpq(1, 4)]
_UNITS = (PI, E, 1 / E, 1 / PI, *(call("sqrt", n) for n in (2, 3, 5, 6)), call("log", 2), E**2)
_MOST_BITS = 1 << 15


@lru_cache(maxsize=1 << 12)
def approximate(value: Expr) -> fmpq | None:
    """None if the term has no value, or an astronomical one."""
    if value.rational is not None:
        return value.rational
    with suppress(Rejected):
        mantissa, exponent = enclose(value, 256).mid().man_exp()
        if abs(exponent) < _MOST_BITS:
            return fmpq(mantissa) * fmpq(2) ** int(exponent)
    return None


@lru_cache(maxsize=1 << 12)
def plain(value: Expr) -> Expr:
    """The simplest form found of a closed real term."""
    if value.rational is None:
        with suppress(Undefined, CannotTell):
            number = at_stage(value, *STAGES[2])
            if isinstance(number, fmpq) and number.height_bits() < 256 * value.size:
                return min(Num(number), value, key=lambda v: complexity(v) if number.height_bits() > 128 else 0)
            if isinstance(number, Algebraic):
                return min(written(number), value, key=complexity)
    return value


def written(number: Algebraic) -> Expr:
    """A rational, a + b·√d, or `root(…)`."""
    if number.rational is not None:
        return Num(number.rational)
    p = number.polynomial
    k = [root == number for root in real_roots(fmpq_poly(p))].index(True)
    if p.degree() == 2:
        c, b, a = p.coeffs()
        square, rest = fmpz(1), b * b - 4 * a * c
        for prime, power in rest.factor_smooth(12):
            square, rest = square * prime ** (power // 2), rest // prime ** (power // 2 * 2)
        half = fmpq(square, 2 * abs(a))
        surd = half.p * call("sqrt", rest) / half.q
        return fmpq(-b, 2 * a) + (surd if k else -surd)
    x = Var("x")
    terms = [(Num(abs(c)) * x**n, c > 0) for n, c in reversed(list(enumerate(p.coeffs()))) if c != 0]
    return Bind("root", (x,), (Num(k + 1),), total(part if positive else -part for part, positive in terms))


def complexity(value: Expr) -> float:
    """Small integers come first, then small fractions; a power of ten counts for little."""
    if (q := value.rational) is None:
        return 3 + sum(map(complexity, value.children))
    return _digits(q.p) + (q.q != 1) * (2 + _digits(q.q)) + (q < 0) / 4


def _digits(n: fmpz) -> float:
    text = str(abs(n))
    head = text.rstrip("0")
    return 2 * len(head) + int(head[:1] or 0) / 10 + (len(text) - len(head)) ** 0.3 * 1.5 if head else 0


def simpler(value: fmpq) -> list[Expr]:
    """Small numbers, and ever closer roundings of the value; the simplest first."""
    return sorted(map(Num, dict.fromkeys((*_SMALL, *roundings(value)))), key=complexity)


def roundings(value: fmpq) -> Iterator[fmpq]:
    """Up and down, on the scale of the value and on that of its distance from the nearest integer; and convergents."""
    nearest = fmpq((value + fmpq(1, 2)).floor())
    for centre in dict.fromkeys((fmpq(0), nearest)):
        if (offset := value - centre) != 0:
            scale = len(str(abs(offset.p))) - len(str(offset.q))
            for digits in (-1, 0, 1, 2, 3, 4, 6, 9, 14, 22, 44, 88):
                unit = fmpq(10) ** (scale - digits)
                yield from (centre + unit * (offset / unit).floor(), centre + unit * (offset / unit).ceil())
    yield from (q for q, _ in zip(convergents(value), range(8), strict=False))


def convergents(value: fmpq) -> Iterator[fmpq]:
    p, q, p0, q0 = fmpz(1), fmpz(0), fmpz(0), fmpz(1)
    while True:
        whole = value.floor()
        p, q, p0, q0 = whole * p + p0, whole * q + q0, p, q
        yield fmpq(p, q)
        if value == whole:
            return
        value = 1 / (value - whole)


def fraction_near(value: fmpq | float, distance: fmpq | float) -> fmpq:
    """The nearest integer, or else the first convergent, that is within this distance."""
    value, distance = (x if isinstance(x, fmpq) else fmpq(*x.as_integer_ratio()) for x in (value, distance))
    candidates = chain([fmpq((value + fmpq(1, 2)).floor())], convergents(value))
    return next(q for q in candidates if abs(q - value) <= distance)


def simplest_between(low: float, high: float) -> Expr:
    """A fraction with a small denominator, in the middle half of an interval."""
    return Num(fraction_near(low / 2 + high / 2, abs(high - low) / 4))


def recognised(value: fmpq, tolerance: fmpq) -> Expr | None:
    """The simplest small multiple of 1, π, e, a surd or the like, within this relative distance of the value."""
    found = []
    for unit in (Num(1), *_UNITS):
        ratio = value / (approximate(unit) or 1)
        q = fraction_near(ratio, tolerance * (1 + abs(ratio)))
        if q.q**2 * (1 + abs(ratio)) * tolerance < fmpq(1, 50):
            found.append((q.p * unit if q.p != -1 else -unit) / q.q)
    return min(found, key=complexity, default=None)


def quadratic_near(value: fmpq, distance: fmpq) -> Expr | None:
    """The root of a quadratic within this distance, if its coefficients are too small for that to be an accident."""
    columns = [[int(i == j) for j in range(3)] + [int((value**i / distance).floor())] for i in range(3)]
    coefficients = fmpz_mat(columns).lll().tolist()[0][:3]
    if not coefficients[2] or max(map(abs, coefficients)) ** 3 * distance > fmpq(1, 200):
        return None
    found = map(written, real_roots(fmpq_poly(coefficients)))
    return next((root for root in found if abs((approximate(root) or 0) - value) <= distance), None)


def marked(value: float, distance: float, largest_denominator: int) -> Iterator[Expr]:
    """The multiples of 1, π, e and 1/e that a rough value may stand for."""
    for unit in (Num(1), *_UNITS[:3]) if abs(value) < 1e9 else ():
        q = fraction_near(value / (size := float(approximate(unit) or 1)), distance / size)
        if q.q <= largest_denominator:
            yield Num(q) * unit
