"""Powers with an integer exponent, of a base that may be zero, negative or complex.

Each is written through a few *anchors* a^n: a^(2t + 1) = a·(a^t)², (ab)^t = a^t·b^t and |a^t| = |a|^t. If a base may
vanish, no negative exponent may appear, so the anchor has the least exponent that occurs: a^(t - 1), not a^t/a.
"""

from collections.abc import Iterator
from functools import partial
from itertools import permutations
from math import gcd

from symbolic.language.build import FALSE, all_of, call, eq, le, lt, ne
from symbolic.language.sorts import COMPLEX, INT, REAL
from symbolic.language.traversal import replace
from symbolic.language.tree import ONE, ZERO, App, Expr, Num
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import atoms_of, operands
from verify.kernel.rules.arithmetic import combine, slack
from verify.search.core.attempt import Attempt
from verify.search.sequences.moves import is_nonzero, parameters_show, repeatedly, replace_by_fact
from verify.search.terms.linear import Affine, Direction, affine, factors, is_power, primes
from verify.search.terms.rational import identity, occurring, tidy, vanishes

MINUS_ONE = Num(-1)
MOST_POWERS = 8


def normalise_powers(at: Attempt) -> Attempt:
    return repeatedly(at, _size, through_anchors)


def through_anchors(at: Attempt) -> Attempt:
    return repeatedly(at, _exponent, _base, _anchor, _sum_of_exponents, whole_exponents)


def _powers(at: Attempt) -> list[Expr]:
    whole = {t.args[0] for t in occurring(at, lambda t: t.op == "floor")} if "floor" in at.goal.ops else set()
    return [power for power in occurring(at, is_power) if power not in whole or power.args[0].sort != INT]


def _pow(base: Expr, exponent: Expr) -> Expr:
    return App("pow", (base, exponent))


def _size(at: Attempt) -> Attempt:
    """Take a power out of `abs`, and with it any complex atom that is a factor."""
    has_powers = bool(_powers(at))
    for node in occurring(at, lambda node: has_powers and node.op == "abs" and node.args[0].sort.is_number):
        z = node.args[0]
        if is_power(z) and (parameters_show(at, le(0, z.args[1])) or is_nonzero(at, z.args[0])):
            new = _pow(call("abs", z.args[0]), z.args[1])
            return replace_by_fact(at, node, new, "integer-power-size", *z.args)
        if operands(z) and (z.sort == COMPLEX or any(map(is_power, atoms_of(z)))):
            for f, n in factors(z)[1]:
                if n > 0 and (is_power(f) or (f.sort == COMPLEX and operands(f) is None)):
                    rest = tidy(z / f)
                    return replace_by_fact(at, node, _abs(f) * _abs(rest), "size-of-product", f, rest, z, _abs(rest))
    return at


def _abs(z: Expr) -> Expr:
    return call("abs", z) if z.rational is None else Num(abs(z.rational))


def _exponent(at: Attempt) -> Attempt:
    for power in _powers(at):
        exponent = power.args[1]
        if not affine(exponent).direction:
            return at.rewrite(exponent, affine(exponent).offset, identity)
    return at


def _base(at: Attempt) -> Attempt:
    """Write a base through simpler ones that occur, if it is a product of their powers."""
    powers = _powers(at)
    bases = sorted(dict.fromkeys(power.args[0] for power in powers), key=_complexity)
    for power in powers:
        a, n = power.args
        if a is ONE:
            return replace_by_fact(at, power, ONE, "integer-power-of-one", n)
        if a is ZERO and parameters_show(at, le(1, n)):
            return replace_by_fact(at, power, ZERO, "integer-power-of-zero", n)
        if a is ZERO or a is MINUS_ONE:
            continue
        for b in (ZERO, ONE, MINUS_ONE, *bases[: bases.index(a)]):
            if vanishes(a - b):
                return at.rewrite(a, b, identity)
        if a.op == "abs" and a.args[0].sort != COMPLEX and parameters_show(at, le(0, a.args[0])):
            return at.rewrite(a, a.args[0])
        if (split := _split(a, bases)) and (
            parameters_show(at, le(0, n)) or parameters_show(at, ne(split[0], 0), ne(split[1], 0))
        ):
            return _product(at, power, *split)
    return at


def _complexity(base: Expr) -> tuple[int, int]:
    return (0, 0) if vanishes(base) else (sum(abs(n) + (n < 0) for _, n in primes(base)), base.size)


def _split(a: Expr, bases: list[Expr]) -> tuple[Expr, Expr] | None:
    """a as b·c, where b is another base or its reciprocal and c is simpler than a, or b is a shared prime."""
    others = [b for b in bases if b is not a and not vanishes(b)]
    known = (ONE, MINUS_ONE, *bases[: bases.index(a)])
    for b in (b for b in others if b in known):
        if vanishes(a * b - 1):
            return a, b
        cofactors = (*known, b**2, b**3, *(1 / c for c in known if not vanishes(c)))
        for first, c in (*((b, c) for c in cofactors), (1 / b, 1 / b), (1 / b, 1 / b**2)):
            if vanishes(a - first * c) and _complexity(c) < _complexity(a):
                return first, c
    if rational_value(a) is not None:
        shared = {p for b in others if rational_value(b) is not None for p, _ in primes(b)}
        for p, n in primes(a):
            if p in shared and (b := p if n > 0 else 1 / p) is not Num(rational_value(a) or 0):
                return b, Num(rational_value(a / b) or 0)
    return None


def _product(at: Attempt, power: Expr, b: Expr, c: Expr) -> Attempt:
    a, n = power.args
    if b is a:  # a·c = 1
        at = at.have(ne(c, 0)).fact("integer-power-nonzero", c, n).fact("integer-power-of-one", n)
        at, one, inverse = at.fact("integer-power-of-product", a, c, ONE, n), _pow(ONE, n), _pow(c, n)
        premises = (eq(one, 1), eq(one, power * inverse), ne(inverse, 0))
        form = (slack(premises[0]) - slack(premises[1])) / slack(premises[2])
        return at.rewrite(power, 1 / inverse, lambda side: side.close(combine, premises, form))
    return replace_by_fact(at, power, _pow(b, n) * _pow(c, n), "integer-power-of-product", b, c, a, n)


def _primitive(exponent: Expr) -> tuple[Direction, int, int]:
    """The exponent as c·direction + offset, with c > 0."""
    direction, offset = affine(exponent)
    c = gcd(*(n for _, n in direction))
    return tuple((x, n // c) for x, n in direction), c, offset


def _anchor(at: Attempt) -> Attempt:
    powers = _powers(at)
    for power in powers:
        exponent = power.args[1]
        n, c = _anchor_of(at, power, powers)
        if exponent is not n:
            return _sum(at, power, n, c, affine(exponent - c * n).term)
    return at


def _anchor_of(at: Attempt, power: Expr, powers: list[Expr]) -> tuple[Expr, int]:
    """The exponent n of the anchor, and its multiple in this power's exponent."""
    direction, c, offset = _primitive(power.args[1])
    least = min(d // m for e, m, d in (_primitive(p.args[1]) for p in powers) if e == direction)
    options = [Affine(direction, start).term for start in dict.fromkeys((min(0, least), least))]
    simple = len(direction) == 1 and direction[0][1] == 1
    if simple or not all(is_nonzero(at, p.args[0]) for p in powers):
        for n in options:
            if parameters_show(at, le(0, n)):
                return n, c
    if is_nonzero(at, power.args[0]):
        return affine(power.args[1]).direction[0]
    own = Affine(direction, offset // c).term
    return (own, c) if parameters_show(at, le(0, own)) else (power.args[1], 1)


def _sum(at: Attempt, power: Expr, n: Expr, c: int, rest: Expr) -> Attempt:
    a, exponent = power.args
    new = a**rest * _pow(a, n) ** c
    return replace_by_fact(at, power, new, "integer-power-of-sum", a, exponent, c, n, rest)


def _sum_of_exponents(at: Attempt) -> Attempt:
    """With anchors at i and at t - 1 - i, a^t is a·a^i·a^(t - 1 - i)."""
    powers = _powers(at)
    exponents = list(dict.fromkeys(power.args[1] for power in powers))
    for m, n in permutations(exponents, 2):
        if len(affine(n).direction) > 1 and any(c < 0 for _, c in affine(n).direction):
            for power in powers:
                rest = affine(power.args[1] - m - n)
                if not rest.direction and parameters_show(at, le(0, m), le(0, n), le(0, n + rest.offset)):
                    return _sum(at, power, m, 1, affine(n + rest.offset).term)
    return at


def whole_exponents(at: Attempt) -> Attempt:
    """An exponent such as 2^k is a real number as written. With floor(2^k) in its place it is an integer."""
    for node in occurring(at, lambda node: node.op in ("pow", "is_integer") and node.args[-1].sort == REAL):
        inner = [p for p in atoms_of(node.args[-1]) if is_power(p) and p.args[0].sort == INT]
        exponent = replace(node.args[-1], {p: call("floor", p) for p in inner})
        if exponent.sort == INT and parameters_show(at, *(le(0, p.args[1]) for p in inner)):
            return at.rewrite(node, App(node.op, (*node.args[:-1], exponent)), partial(_by_whole_powers, inner))
    return at


def _by_whole_powers(powers: list[Expr], at: Attempt) -> None:
    for power in powers:
        at = at.rewrite_by("integer-power-whole", *power.args)
    at.solve()


def bound_powers(at: Attempt) -> Attempt:
    """Add the sign of each real power, how it compares with 1, and how it compares with the others."""
    powers = [power for power in _powers(at) if power.sort.is_real][:MOST_POWERS]
    for power in powers:
        for options in _bounds(power):
            at = _first_that_applies(at, options)
    for power in _powers(at) if at.goal.conclusion.op in ("ne", "lt") or "div" in at.goal.conclusion.ops else ():
        if not at.goal.evident(lt(0, power) if power.sort.is_real else FALSE) and is_nonzero(at, power.args[0]):
            at = at.fact("integer-power-nonzero", *power.args)
    for low, high in permutations(powers, 2):
        (a, m), (b, n) = low.args, high.args
        if m is n:
            at = _first_that_applies(at, _by_base(a, b, n))
        elif a is b:
            shrinks = all_of(le(0, a), le(a, 1), le(0, m), le(m, n)), "integer-power-shrinks", (a, m, n)
            at = _first_that_applies(at, [shrinks, (all_of(le(1, a), le(m, n)), "integer-power-grows", (a, m, n))])
    return at


Option = tuple[Expr, str, tuple[Expr, ...]]
"""A condition, and the fact that it allows at these values."""


def _bounds(power: Expr) -> Iterator[list[Option]]:
    a, n = power.args
    if a is MINUS_ONE:
        yield [(all_of(), "integer-power-of-minus-one", (n,))]
        return
    yield [
        (lt(0, a), "integer-power-positive", (a, n)),
        (all_of(le(0, a), le(0, n)), "integer-power-nonnegative", (a, n)),
    ]
    yield [
        *((all_of(le(0, a), le(a, 1), le(m, n)), "integer-power-shrinks", (a, m, n)) for m in (ONE, ZERO)),
        *((all_of(le(1, a), le(m, n)), "integer-power-grows", (a, m, n)) for m in (ONE, ZERO)),
        (all_of(le(-1, a), le(a, 1), le(0, n)), "integer-power-within-one", (a, n)),
    ]


def _by_base(a: Expr, b: Expr, n: Expr) -> list[Option]:
    return [
        (all_of(le(0, a), lt(a, b), le(1, n)), "integer-power-by-base-strictly", (a, b, n)),
        (all_of(le(0, a), le(a, b), le(0, n)), "power-rises-with-base", (a, b, n)),
        (all_of(le(-b, a), le(a, b), le(0, n)), "integer-power-by-size", (a, b, n)),
    ]


def _first_that_applies(at: Attempt, options: list[Option]) -> Attempt:
    return next((at.fact(name, *values) for condition, name, values in options if parameters_show(at, condition)), at)


def bernoulli(at: Attempt) -> Attempt:
    """Add the tangent bounds 1 + n(a - 1) <= a^n <= 1/(1 + n(1 - a)); and beside n^n, the peak of (1 - a)·a^n."""
    for power in _powers(at)[:MOST_POWERS]:
        a, n = power.args
        if power.sort.is_real and n.sort == INT and parameters_show(at, le(0, a), le(0, n)):
            at = at.fact("integer-power-bernoulli", a, n)
            if any(affine(other.args[0]).direction == affine(n).direction for other in _powers(at)) and parameters_show(
                at, le(a, 1), le(1, n)
            ):
                at = at.fact("integer-power-peak", a, n)
    return at
