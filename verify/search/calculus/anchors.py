"""Candidates for the point at which a function is least: ends, zeros of its derivative, and points of coincidence."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from flint import arb, fmpq

from symbolic.language.build import MINUS_OO, OO, PI, E, call, product, total
from symbolic.language.sorts import INFINITY
from symbolic.language.traversal import replace
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.kernel.goal import Goal
from verify.kernel.intervals import Interval
from verify.kernel.polynomials import Polynomial, Ring, coefficients_in
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.calculus import logarithm
from verify.search.signs.samples import Samples
from verify.search.terms.rational import atoms, tidy, vanishes
from verify.search.terms.transcendental import is_power, transcendentals


def roots(term: Expr, x: Var) -> Iterator[Expr]:
    """Some zeros in closed form: of factors that are linear, or a binomial, in the one atom of theirs that holds x."""
    ring = Ring([term])
    for factor, _ in ring.quotient(term)[0].factor()[1]:
        holding = [i for i, atom in enumerate(ring.atoms) if x in atom.free and factor.degrees()[i]]
        if len(holding) > 1:
            yield from _balancing(ring, factor, x)
        if len(holding) != 1:
            continue
        first, *between, last = map(ring.expression, coefficients_in(factor, holding[0]))
        value = tidy(-first / last)
        if not between:
            yield from _inverted(ring.atoms[holding[0]], value, x)
        elif all(c is ZERO for c in between):
            root = call("sqrt", value) if len(between) == 1 else value ** fmpq(1, len(between) + 1)
            for sign in (root, -root)[: 1 + len(between) % 2]:
                yield from _inverted(ring.atoms[holding[0]], sign, x)
        elif len(between) == 1 and ring.atoms[holding[0]] is x:
            root = call("sqrt", tidy(between[0] ** 2 - 4 * first * last))
            yield from ((-between[0] + root) / (2 * last), (-between[0] - root) / (2 * last))


def _balancing(ring: Ring, polynomial: Polynomial, x: Var) -> Iterator[Expr]:
    """Zeros of a sum of multiples of logarithms, or of a difference of two products of powers, as u^p == c·v^q."""
    term = ring.expression(polynomial)
    if len(polynomial) == 2 and term.op == "sub" and any(is_power(t) and x in t.free for t in ring.atoms):
        bases = tuple(t.args[0] for t in ring.atoms if is_power(t))
        term = logarithm(term.args[0], bases)[0] - logarithm(term.args[1], bases)[0]
    logs = [t for t in atoms(term) if t.op == "log"]
    bare = replace(term, dict.fromkeys(logs, ZERO))
    weights = {t: tidy(replace(term, {s: Num(int(s is t)) for s in logs}) - bare) for t in logs}
    unit = next((w for t, w in weights.items() if x in t.free and w is not ZERO), None)
    if unit is None or not vanishes(term - total(w * t for t, w in weights.items())):
        return
    exponents = {t.args[0]: tidy(w / unit) for t, w in weights.items()}
    if all(n.rational is not None and n.rational.q == 1 and abs(n.rational) < 5 for n in exponents.values()):
        balance = product(u**n for u, n in exponents.items()) - 1
        yield from () if transcendentals(balance) else roots(balance, x)


def _inverted(atom: Expr, value: Expr, x: Var) -> Iterator[Expr]:
    if atom is x:
        yield value
    elif atom.op == "sqrt":
        yield from roots(atom.args[0] - value**2, x)
    elif atom.op == "log":
        yield from roots(atom.args[0] - (ONE if value is ZERO else E if value is ONE else call("exp", value)), x)
    elif value is ZERO:
        return
    elif atom.op == "exp":
        yield from roots(atom.args[0] - (ZERO if value is ONE else call("log", value)), x)
    elif atom.op == "pow" and x not in atom.args[0].free:
        yield from roots(atom.args[1] - call("log", value) / call("log", atom.args[0]), x)
    elif atom.op == "pow" and x not in atom.args[1].free:
        yield from roots(atom.args[0] - (value if value is ONE else value ** tidy(1 / atom.args[1])), x)


def ends(goal: Goal, x: Var) -> list[Expr]:
    """The values of x at which a hypothesis is about to fail, but for constants beyond another bound."""
    bounds = (h for h in goal.hypotheses if x in h.free and h.op in ("lt", "le") and is_comparison(h))
    found = dict.fromkeys(root for h in bounds for root in roots(slack(h), x))
    return [c for c in found if c.free or Samples.of(goal).reaches(x, c)]


def singular_end(samples: Samples, f: Expr, x: Var, side: int, among: list[Expr]) -> Expr | None:
    """The lower (1) or upper (-1) end of x, if it is infinite, or a constant at which f has no value."""
    extent = samples.ranges[x]
    if not (extent.low if side > 0 else extent.high).is_finite():
        return MINUS_OO if side > 0 else OO
    facing = (c for c in among if not c.free and samples.sign(x - c) == side)
    return next((c for c in facing if None in samples.signs(replace(f, {x: c}))), None)


def close_to(end: Expr, side: int) -> Expr:
    return Num(-side * 10**12) if end.sort == INFINITY else end + fmpq(side, 10**12)


def coincidences(f: Expr, x: Var) -> Iterator[Expr]:
    """The values of x at which a transcendental term is trivial, or two of one kind agree."""
    terms = transcendentals(f)
    for t in terms:
        yield from roots(t.args[0] - int(t.op in ("log", "pow")), x)
        if is_power(t):
            yield from (*roots(t.args[1], x), *roots(t.args[1] - 1, x))
    for s, t in combinations(terms[:6], 2):
        if s.op == t.op:
            yield from roots(s.args[0] - t.args[0], x)


def recognised(place: Interval) -> Iterator[Expr]:
    """The simple number, if any, that a very short interval seems to mark."""
    for unit, size in ((ONE, arb(1)), (PI, arb.pi()), (E, arb.const_e()), (1 / E, 1 / arb.const_e())):
        ratio = float(place.ball.mid() / size) if place.bounded else float("inf")
        if (
            abs(ratio) < 1e9
            and place.ball.rad() < 1e-3
            and abs((guess := Fraction(ratio).limit_denominator(24)) - ratio) < 1e-9 + 8 * float(place.ball.rad())
        ):
            yield Num(fmpq(guess.numerator, guess.denominator)) * unit
            return


def stretch(samples: Samples, x: Var, term: Expr, side: int, sign: int) -> Expr | None:
    """A point well inside the stretch, from the lower (1) or upper (-1) end of x, on which the term has this sign."""
    row = [(float(v), s) for v, s in zip(samples.values(x), samples.signs(term), strict=True) if v is not None and s]
    row.sort(key=lambda pair: side * pair[0])
    good = next((i for i, (_, s) in enumerate(row) if s == -sign), len(row))
    last = min(good - 1, 3 * len(row) // 4)
    if good < 2 or row[2 * last // 3][0] == row[last][0]:
        return None
    return simplest_between(row[2 * last // 3][0], row[last][0])


def simplest_between(low: float, high: float) -> Expr:
    """A fraction with a small denominator, in the middle half of an interval."""
    centre, reach = Fraction(low) / 2 + Fraction(high) / 2, abs(Fraction(high) - Fraction(low)) / 4
    guess, limit = Fraction(round(centre)), 1
    while abs(guess - centre) > reach:
        guess = centre.limit_denominator(limit := 2 * limit)
    return Num(fmpq(guess.numerator, guess.denominator))
