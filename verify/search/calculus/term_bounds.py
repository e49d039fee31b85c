"""What is known of each transcendental term, added to the hypotheses so that algebra can use it."""

from itertools import combinations

from flint import fmpq

from symbolic.language.build import PI, E, call, le, lt
from symbolic.language.tree import ONE, App, Expr, Num
from verify.kernel.rules import calculus
from verify.search.calculus.normal_form import normalise
from verify.search.core.attempt import Attempt
from verify.search.signs.samples import Samples
from verify.search.terms.constants import approximate, simplest_between
from verify.search.terms.transcendental import is_power, transcendentals

_MAX_TERMS = 8


def _order(at: Attempt, a: Expr, b: Expr) -> Expr | None:
    """The strongest comparison of two terms that is quickly shown."""
    for low, high in ((a, b), (b, a)):
        if at.shows(le(low, high), seconds=0.1):
            return lt(low, high) if at.shows(lt(low, high), seconds=0.1) else le(low, high)
    return None


def _across(at: Attempt, a: Expr, b: Expr, whole: tuple[Expr, ...], forward: bool) -> Attempt:
    """Carry the order of two positive numbers over to their logarithms, or back."""
    (log_a, first), (log_b, second) = (calculus.logarithm(u, whole) for u in (a, b))
    known = at.shows(first, second) and (_order(at, a, b) if forward else _order(at, log_a, log_b))
    if not known:
        return at
    ordered = (a, b) if known.args[0] is (a if forward else log_a) else (b, a)
    return at.then(calculus.logarithms, App(known.op, ordered), whole, forward)


def with_signs(at: Attempt, terms: list[Expr]) -> Attempt:
    """The side of 0 or 1 on which each term lies, and the range of each bounded function."""
    for t in terms[:_MAX_TERMS]:
        u = t.args[0]
        if t.op == "log":
            at = _across(at, ONE, u, (u,), True)
        elif t.op == "exp":
            at = _across(at, ONE, t, (), False)
        elif is_power(t) and at.shows(lt(0, u)):
            at = _across(at.fact("power-positive", *t.args), ONE, u, (u,), True)
            at = _across(at, ONE, t, (u,), False)
        elif t.op in ("sin", "cos"):
            at = _with_half_turn(at, t)
        elif t.op == "atan" or (t.op == "asin" and at.shows(le(-1, u), le(u, 1))):
            at = at.fact(f"{t.op}-range", u)
        elif t.op == "lambertw" and at.shows(le(-1 / E, u)):
            at = at.fact("lambertw-inverts", u)
    return at


def _with_half_turn(at: Attempt, t: Expr) -> Attempt:
    """The sign of a sine or cosine whose angle stays between two of its zeros."""
    (u,), shift = t.args, fmpq(int(t.op == "cos"), 2)
    turns = Samples.of(at.goal.showing(le(0, u))).values(call("floor", u / PI + shift))
    if not turns or turns[0] is None or not all(turns[0] == other for other in turns):
        return at
    n = turns[0].fmpz()
    low, high = Num(n - shift) * PI, Num(n + 1 - shift) * PI
    if not at.shows(le(low, u), le(u, high), seconds=0.1):
        return at
    return at.fact(f"{t.op}-sign" if at.shows(lt(low, u), lt(u, high), seconds=0.1) else f"{t.op}-weak-sign", n, u)


def with_enclosures(at: Attempt, constants: list[Expr]) -> Attempt:
    """Rational bounds on irrational constants, six digits apart."""
    for c in constants[:_MAX_TERMS]:
        value = approximate(c)
        if value is not None and 1e-30 < abs(middle := float(value)) < 1e30:
            step = 1e-6 * abs(middle)
            low, high = simplest_between(middle - step, middle), simplest_between(middle, middle + step)
            at = at.have(lt(low, c)).have(lt(c, high))
    return at


def with_circles(at: Attempt, terms: list[Expr]) -> Attempt:
    for u in dict.fromkeys(t.args[0] for t in terms if t.op in ("sin", "cos")):
        at = at.fact("pythagoras", u)
    return at


def with_order(at: Attempt, terms: list[Expr]) -> Attempt:
    """The order of each two logarithms, and of each two exponentials or powers."""
    for s, t in combinations(terms[:_MAX_TERMS], 2):
        if s.op == t.op == "log":
            at = _across(at, s.args[0], t.args[0], (*s.args, *t.args), True)
        elif {s.op, t.op} <= {"exp", "pow"}:
            bases = tuple(u.args[0] for u in (s, t) if u.op == "pow")
            alike = len(bases) == 2 and s.args[1] is t.args[1] and at.shows(le(0, s.args[1]))
            if alike and (known := _order(at, *bases)) and at.shows(le(0, known.args[0])):
                at = at.fact("power-rises-with-base", *known.args, s.args[1])
            at = _across(at, s, t, bases, False)
    return at


def by_known_bounds(at: Attempt, seconds: float) -> None:
    """Quick algebra, with the tangents and signs of the terms in the conclusion, and the hypotheses in normal form."""
    at = normalise(at)
    terms = transcendentals(at.goal.conclusion)
    at = with_tangents(with_signs(at, terms), terms)
    if at.shows(at.goal.conclusion, seconds=seconds):
        at.solve()


def with_tangents(at: Attempt, terms: list[Expr]) -> Attempt:
    for t in terms[:_MAX_TERMS]:
        u = t.args[0]
        if t.op in ("exp", "sin"):
            at = at.fact("exp-tangent" if t.op == "exp" else "sin-chord", u)
        elif t.op in ("log", "pow") and at.shows(lt(0, u)):
            at = at.fact("log-tangent", u)
    return at
