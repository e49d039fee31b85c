"""The one solver of an equation in one variable. Nothing here is proved, and a guess may be out of range or no zero.

The equation is factored. A factor that holds x in one atom is solved as a polynomial in that atom, and the atom's
function is inverted. One that holds it in several loses a square root by squaring, or its powers by logarithms.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Literal

from flint import fmpq, fmpq_poly

from symbolic.language.build import PI, E, call, product, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import transform
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.algebraic import real_roots
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.kernel.polynomials import Ring, operands
from verify.search.terms.constants import approximate, written
from verify.search.terms.linear import combination, factors, generic
from verify.search.terms.rational import atoms, coefficients, tidy
from verify.search.terms.transcendental import transcendentals

Reach = Literal["monotone", "principal", "all"]
"""Invert only functions that are monotone, and square nothing; or take one turn of an angle too; or take several
turns, and the exact roots of a rational polynomial of any degree."""

_MONOTONE: dict[str, Callable[[Expr], list[Expr]]] = {
    "exp": lambda c: [] if c is ZERO else [ZERO if c is ONE else call("log", c)],
    "log": lambda c: [ONE if c is ZERO else E if c is ONE else call("exp", c)],
    "sqrt": lambda c: [c**2],
}
_INVERSES: dict[str, Callable[[Expr], list[Expr]]] = _MONOTONE | {
    "abs": lambda c: [c, -c],
    "sin": lambda c: [_angle("asin", c), PI - _angle("asin", c)],
    "cos": lambda c: [_angle("acos", c), -_angle("acos", c)],
    "tan": lambda c: [_angle("atan", c)],
    "cosh": lambda c: [call("acosh", c), -call("acosh", c)],
    **{f: lambda c, f=f: [call(f"a{f}", c)] for f in ("sinh", "tanh")},
    **{f"a{f}": lambda c, f=f: [call(f, c)] for f in ("sin", "cos", "tan", "sinh", "tanh")},
}
_TURNS = {"sin": (-2, 0, 2, 4), "cos": (-2, 0, 2, 4), "tan": range(-2, 4)}
"""In multiples of π."""


def roots(f: Expr, x: Var, reach: Reach = "principal") -> Iterator[Expr]:
    for g in vanishing_factors(independent(f) if reach == "principal" else f, x):
        yield from roots_of_factor(g, x, reach)


def vanishing_factors(f: Expr, x: Var) -> list[Expr]:
    """The factors of the numerator that depend on x."""
    return [g for g, n in factors(f)[1] if n > 0 and x in g.free]


def roots_of_factor(g: Expr, x: Var, reach: Reach = "principal") -> Iterator[Expr]:
    match [atom for atom in atoms(g) if x in atom.free]:
        case [atom]:
            for value in _polynomial_roots(coefficients(g, atom), reach):
                yield from _where(atom, value, x, reach)
        case [*several]:
            simpler = None if reach == "monotone" else _without_an_atom(g, several, x)
            for equation in simpler or _by_logarithms(g, several, x):
                yield from roots(equation, x, reach)


def turning_points(f: Expr, x: Var) -> list[Expr]:
    with suppress(Rejected):
        return list(roots(derivative(f, x), x, "monotone"))
    return []


def _polynomial_roots(parts: Sequence[Expr], reach: Reach) -> list[Expr]:
    match parts:
        case [c, b]:
            return [
                min(tidy(-c / b), c / _expanded(-b), key=lambda root: root.size)
                if reach == "principal"
                else tidy(-c / b)
            ]
        case _ if reach == "all" and all(isinstance(a, Num) for a in parts):
            return [written(root) for root in real_roots(fmpq_poly([a.rational or 0 for a in parts]))]
        case [c, *middle, a] if all(part is ZERO for part in middle):
            power = tidy(-c / a)
            root = _square_root(power) if len(parts) == 3 else power ** Num(fmpq(1, len(parts) - 1))
            return [root, -root]
        case [c, b, a] if reach == "principal":
            return [quadratic_root(a, b, c), quadratic_root(a, b, c, 1)]
        case [c, b, a]:
            centre = tidy(-b / (2 * a))
            radius = call("sqrt", tidy(centre**2 - c / a))
            return [centre + radius, centre - radius, *([centre] if reach == "all" else [])]
    return []


def _where(atom: Expr, value: Expr, x: Var, reach: Reach) -> Iterator[Expr]:
    inverses = _MONOTONE if reach == "monotone" else _INVERSES
    match atom:
        case Var():
            yield value
        case App("pow", (u, v)) if x not in v.free and (value is not ZERO or reach == "all"):
            yield from roots(u - (value if value in (ZERO, ONE) else value ** tidy(1 / v)), x, reach)
        case App("pow", (u, v)) if value is not ZERO and x not in u.free:
            yield from roots(v - call("log", value) / call("log", u), x, reach)
        case App(op, (u,)) if op in inverses:
            for inner in inverses[op](value):
                for turn in _TURNS.get(op, (0,)) if reach == "all" else (0,):
                    yield from roots(u - (inner + turn * PI), x, reach)


def _angle(inverse: str, value: Expr) -> Expr:
    """As a multiple of π, where it is one of the usual ones."""
    angle = call(inverse, value)
    turns = None if value.free else approximate(12 * angle / PI)
    if turns is not None and abs(turns - (whole := (turns + fmpq(1, 2)).floor())) < fmpq(1, 10**40):
        return fmpq(whole, 12).p * PI / fmpq(whole, 12).q if whole else ZERO
    return angle


def _without_an_atom(g: Expr, moving: list[Expr], x: Var) -> list[Expr]:
    """Square away a root or a size, the outermost first; or read a·sin u + b·cos u as a tangent."""
    for atom in sorted(moving, key=lambda atom: -atom.size):
        parts, u = coefficients(g, atom), atom.args[0] if atom.args else atom
        if atom.op in ("sqrt", "abs"):
            square = u if atom.op == "sqrt" else u**2
            even, odd = (total(c * square**j for j, c in enumerate(parts[i::2])) for i in (0, 1))
            return [even if odd is ZERO else odd**2 * square - even**2]
        if (
            atom.op == "sin"
            and len(parts) == 2
            and x not in (slope := tidy(-parts[0] / parts[1] / call("cos", u))).free
        ):
            return [u - _angle("atan", slope), u - _angle("atan", slope) - PI]
    return []


def _by_logarithms(g: Expr, moving: list[Expr], x: Var) -> list[Expr]:
    """Take the logarithms of two terms that are powers; and undo those of a sum of small multiples of logarithms."""
    for atom in (atom for atom in moving if atom.op in ("exp", "pow")):
        first, *middle, last = coefficients(g, atom)
        if first is not ZERO and all(part is ZERO for part in middle):
            constant, powers = factors(-first / last / atom ** (len(middle) + 1))
            fixed = product((Num(constant), *(f**n for f, n in powers if x not in f.free)))
            g = total((_logarithm(fixed), *(n * _logarithm(f) for f, n in powers if x in f.free)))
            if any(a.op in ("exp", "pow") and x in a.free for a in atoms(g)):
                return []
            return _without_logarithms(g, x) or [g]
    return _without_logarithms(g, x)


def _logarithm(f: Expr) -> Expr:
    match f:
        case App("exp", (u,)):
            return u
        case App("pow", (u, v)):
            return v * call("log", u)
    return ZERO if f is ONE else call("log", f)


def _without_logarithms(g: Expr, x: Var) -> list[Expr]:
    logs = [t for t in atoms(g) if t.op == "log"]
    weights = (combination(g, logs, logs.__contains__) if sum(x in t.free for t in logs) > 1 else None) or []
    for unit in (w for t, w in zip(logs, weights, strict=False) if x in t.free and w is not ZERO):
        exponents = {t.args[0]: tidy(w / unit) for t, w in zip(logs, weights, strict=True)}
        if all(n.sort == INT and n.rational is not None and abs(n.rational) < 5 for n in exponents.values()):
            balance = product(u**n for u, n in exponents.items()) - 1
            return [] if transcendentals(balance) else [balance]
    return []


def independent(f: Expr) -> Expr:
    """The same function, with its powers and factorials written through independent atoms."""
    return generic(transform(f, _split_exponent))


def quadratic_root(a: Expr, b: Expr, c: Expr, sign: int = -1) -> Expr:
    """With the sign -1, the one at which the quadratic falls."""
    root = call("sqrt", App("sub", (App("pow", (b, Num(2))), App("mul", (App("mul", (Num(4), a)), c)))))
    return App("div", (App("add" if sign > 0 else "sub", (App("neg", (b,)), root)), App("mul", (Num(2), a))))


def _square_root(square: Expr) -> Expr:
    """Up to its sign, with the square factors of the numerator taken out, so that it changes sign with them."""
    outside = product(f ** (n // 2) for f, n in factors(square)[1] if n > 1 and f.free)
    return outside * call("sqrt", tidy(square / outside**2))


def _expanded(polynomial: Expr) -> Expr:
    ring = Ring([polynomial])
    return ring.expression(ring.polynomial(polynomial))


def _split_exponent(node: Expr) -> Expr:
    """a^(2t - 1/2) as (a^t)²/a^(1/2), for an exponent that need not be an integer."""
    if not node.free:
        return node
    if node.op not in ("exp", "pow") or operands(node) is not None or (node.op == "pow" and node.args[1].sort == INT):
        return node
    ring = Ring([node.args[-1]])
    top, bottom = ring.quotient(node.args[-1])
    if not bottom.is_one():
        whole, top = divmod(top, bottom)
        if node.op == "exp" or not whole.is_constant():
            return node
        return node.args[0] ** ring.expression(whole) * node.args[0] ** (ring.expression(top) / ring.expression(bottom))
    result: Expr = ONE
    for exponents, c in top.terms():
        unit = ring.expression(ring.context.from_dict({exponents: fmpq(1, c.q)}))
        if node.op == "pow" and unit.rational is not None:
            result *= node.args[0] ** (c.p // c.q) * (node.args[0] ** unit) ** (c.p % c.q)
        else:
            result *= (call("exp", unit) if node.op == "exp" else node.args[0] ** unit) ** c.p
    return result


def plain_roots(f: Expr, x: Var) -> Iterator[Expr]:
    """Those at which a proof can cut a domain or put in a value: with no angle, and no false ones from squaring."""
    return roots(f, x, "monotone")
