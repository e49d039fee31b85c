"""Trigonometric terms as polynomials in the sines and cosines of independent angles, and exact values."""

from flint import fmpq

from symbolic.language.build import PI, call, eq, le, lt, ne, product, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import Ring
from verify.search.core.attempt import Attempt
from verify.search.terms.rational import atoms, tidy, vanishes
from verify.search.terms.transcendental import CIRCULAR, by_size, denominator, relations

_MAX_MULTIPLE = 12
_SPECIAL = {fmpq(1, 6): "sin-sixth-of-pi", fmpq(1, 4): "sin-quarter-of-pi", fmpq(1, 3): "sin-third-of-pi"}
_INVERSE_VALUES = {  # the angle as a multiple of pi, by the square of the argument
    "asin": {fmpq(k, 4): turn for k, turn in enumerate((fmpq(0), fmpq(1, 6), fmpq(1, 4), fmpq(1, 3), fmpq(1, 2)))},
    "atan": {fmpq(0): fmpq(0), fmpq(1, 3): fmpq(1, 6), fmpq(1): fmpq(1, 4), fmpq(3): fmpq(1, 3)},
}


def inverse_laws(at: Attempt, terms: list[Expr]) -> Attempt:
    for t in terms:
        u = t.args[0]
        if t.op == "acos" and (len(terms) > 1 or not u.free) and at.shows(le(-1, u), le(u, 1)):
            return at.rewrite_by("acos-as-asin", u)
        if t.op in ("sin", "cos") and u.op in ("asin", "atan"):
            (v,) = u.args
            if u.op == "atan" or at.shows(le(-1, v), le(v, 1)):
                return at.rewrite_by(f"{t.op}-{u.op}", v)
        if t.op in _INVERSE_VALUES and (after := _inverse(at, t, terms)) is not at:
            return after
    return at


def _inverse(at: Attempt, t: Expr, terms: list[Expr]) -> Attempt:
    (u,) = t.args
    if u.op == {"asin": "sin", "atan": "tan"}[t.op] and at.shows(lt(-PI / 2, u.args[0]), lt(u.args[0], PI / 2)):
        return at.rewrite_by(f"{t.op}-unique", u, u.args[0])
    if not u.free and u.ops.isdisjoint(t.op for t in terms):
        number = rational_value(tidy(u))
        for square, turn in _INVERSE_VALUES[t.op].items():
            if number**2 == square if number is not None else at.shows(eq(u**2, square)):
                return at.rewrite_by(f"{t.op}-unique", u, Num(turn if at.shows(le(0, u)) else -turn) * PI)
    for (v,) in (s.args for s in by_size(terms)[: by_size(terms).index(t)] if s.op == t.op):
        if vanishes(u + v) and (t.op == "atan" or at.shows(le(-1, u), le(u, 1))):
            return at.rewrite_by(f"{t.op}-odd", u, v)
        if t.op == "atan" and vanishes(u * v - 1) and at.shows(lt(0, u)):
            return at.rewrite_by("atan-reciprocal", u, v)
    return at


def square_roots(at: Attempt, terms: list[Expr]) -> Attempt:
    """The root of what is a square by Pythagoras, such as 1 - cos(u)^2, as an absolute value."""
    angles = {t.args[0] for t in terms if t.op in ("sin", "cos")}
    for root in (t for t in subterms(at.goal.conclusion) if t.op == "sqrt"):
        for wave in (t for t in atoms(root.args[0]) if t.op in ("sin", "cos") and t.args[0] in angles):
            other = call("sin" if wave.op == "cos" else "cos", *wave.args)
            ring = Ring([wave, other, *root.args])
            top, bottom = ring.quotient(root.args[0])
            constant, factors = (top % ring.polynomial(wave**2 + other**2 - 1)).factor()
            if bottom.is_one() and constant == 1 and factors and all(n % 2 == 0 for _, n in factors):
                base = product(ring.expression(p) ** (n // 2) for p, n in factors)
                return at.fact("pythagoras", *wave.args).rewrite_by("root-of-square", root.args[0], base)
    return at


def angle_laws(at: Attempt, terms: list[Expr]) -> Attempt:
    waves = [t for t in terms if t.op in CIRCULAR]
    inverses = [t for t in terms if t.op in ("asin", "acos", "atan")]
    for t in waves:
        (u,) = t.args
        if t.op != "tan":
            if (after := _by_turns(at, t)) is not at:
                return after
        elif (len(waves) > 1 or not u.free or inverses or "pi" in u.ops) and at.shows(ne(call("cos", u), 0)):
            return at.rewrite_by("tan-as-quotient", u)
    inside = [t for t in inverses if any(t in subterms(wave) for wave in waves)]
    angles = by_size((*inside, *(t.args[0] for t in waves if t.op != "tan" and t.args[0].free)))
    basis = [PI, *angles]
    found = {
        j: relation
        for j, relation in relations(basis).items()
        if all(max(abs(c.p), c.q) <= _MAX_MULTIPLE for c in relation.values())
    }
    if not found:
        return at
    steps = {i: denominator(r[i] for r in found.values() if i in r) for i in range(1, len(basis))}
    units = {i: basis[i] if n == 1 else tidy(basis[i] / n) for i, n in steps.items()}
    for j, relation in (found | {i: {i: fmpq(1)} for i, n in steps.items() if n > 1}).items():
        parts = [(int((c * steps[i]).p), units[i]) if i else (1, Num(c) * PI) for i, c in relation.items()]
        at = _expand(at, basis[j], parts)
    return at


def _expand(at: Attempt, angle: Expr, parts: list[tuple[int, Expr]]) -> Attempt:
    """Rewrite the sine and cosine of an angle that is a sum of multiples of others."""
    present = [op for op in ("sin", "cos") if call(op, angle) in subterms(*at.goal.statements)]
    (n, unit), *others = parts
    if not others and n == 1:
        return at.rewrite(angle, unit) if present and angle not in subterms(unit) else at
    halves = [parts[:1], others] if others else [[(n // 2, unit)], [(n - n // 2, unit)]] if n > 0 else [[(-n, unit)]]
    angles = [total(k * u for k, u in half) for half in halves]
    for op in present:
        law = f"{op}-sum" if len(halves) == 2 else "sin-odd" if op == "sin" else "cos-even"
        at = at.rewrite_by(law, angle, *angles)
    for half, u in zip(halves, angles, strict=True) if present else ():
        at = _expand(at, u, half)
    return at


def _by_turns(at: Attempt, t: Expr) -> Attempt:
    """Take whole and half turns out of an angle, and reduce a rational multiple of pi to the first quadrant."""
    (u,) = t.args
    whole, fraction = _half_turns(u)
    rest = tidy(u - whole * PI)
    if rest is ZERO:
        at, sign = at.rewrite_by(f"{t.op}-half-turns", u, whole), call("pow", -1, whole)
        return at.rewrite(sign, Num(-1) ** whole) if t.op == "cos" else at
    if whole is not ZERO:
        periods = tidy(whole / 2)
        if periods.sort == INT:
            return at.rewrite_by(f"{t.op}-period", u, rest, periods)
        return at.rewrite_by(f"{t.op}-sum", u, whole * PI, rest)
    constant = vanishes(u - fraction * PI)
    if constant and t.op == "sin" and fraction in _SPECIAL:
        return at.rewrite_by(_SPECIAL[fraction], u)
    if constant and (fraction == fmpq(1, 2) or (t.op == "cos" and fraction in _SPECIAL)):
        return at.rewrite_by(f"{t.op}-complement", u, (ONE / 2 - fraction) * PI)
    if fraction == fmpq(1, 2) or (constant and fraction > fmpq(1, 2)):
        return at.rewrite_by(f"{t.op}-sum", u, PI / 2, tidy(u - PI / 2))
    return at


def _half_turns(angle: Expr) -> tuple[Expr, fmpq]:
    """An integer term n and a fraction q in [0, 1), for which (n + q)·pi is a part of the angle."""
    ring = Ring([angle, PI])
    top, bottom = ring.quotient(angle)
    pi = ring.position(PI)
    whole, constant = ring.one * 0, fmpq(0)
    for exponents, c in top.terms() if bottom.is_one() else ():
        others = [atom for i, atom in enumerate(ring.atoms) if exponents[i] and i != pi]
        if exponents[pi] == 1 and not others:
            constant = c
        elif exponents[pi] == 1 and c.q == 1 and all(atom.sort == INT for atom in others):
            whole += ring.context.from_dict({exponents: c}) / ring.generators[pi]
    return ring.expression(whole + constant.floor()), constant - constant.floor()
