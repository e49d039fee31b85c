"""Guesses at the solutions of an equation in one variable. Nothing here is proved, and a guess may be out of range."""

from collections.abc import Callable, Iterator

from flint import fmpq

from symbolic.language.build import PI, call, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import transform
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.polynomials import Ring, coefficients_in, operands
from verify.search.terms.linear import factors, generic
from verify.search.terms.rational import tidy

_INVERSES: dict[str, Callable[[Expr], list[Expr]]] = {
    "exp": lambda c: [ZERO if c is ONE else call("log", c)],
    "log": lambda c: [ONE if c is ZERO else call("exp", c)],
    "sqrt": lambda c: [c**2],
    "abs": lambda c: [c, -c],
    "sin": lambda c: [ZERO, PI] if c is ZERO else [call("asin", c), PI - call("asin", c)],
    "cos": lambda c: [PI / 2, -PI / 2] if c is ZERO else [call("acos", c), -call("acos", c)],
    "tan": lambda c: [call("atan", c)],
    "atan": lambda c: [call("tan", c)],
    "sinh": lambda c: [call("asinh", c)],
    "cosh": lambda c: [call("acosh", c), -call("acosh", c)],
    "tanh": lambda c: [call("atanh", c)],
}


def independent(f: Expr) -> Expr:
    """The same function, with its powers and factorials written through independent atoms."""
    return generic(transform(f, _split_exponent))


def vanishing_factors(f: Expr, x: Var) -> list[Expr]:
    """The factors of the numerator that depend on x."""
    return [g for g, n in factors(independent(f))[1] if n > 0 and x in g.free]


def coefficients(g: Expr, atom: Expr) -> list[Expr]:
    """Of a polynomial in an atom, lowest first."""
    ring = Ring([g, atom])
    return [ring.expression(c) for c in coefficients_in(ring.polynomial(g), ring.position(atom))]


def quadratic_root(a: Expr, b: Expr, c: Expr, sign: int = -1) -> Expr:
    """With the sign -1, the one at which the quadratic falls."""
    root = call("sqrt", App("sub", (App("pow", (b, Num(2))), App("mul", (App("mul", (Num(4), a)), c)))))
    return App("div", (App("add" if sign > 0 else "sub", (App("neg", (b,)), root)), App("mul", (Num(2), a))))


def roots(f: Expr, x: Var) -> Iterator[Expr]:
    for g in vanishing_factors(f, x):
        yield from roots_of_factor(g, x)


def roots_of_factor(g: Expr, x: Var) -> Iterator[Expr]:
    match [atom for atom in Ring([g]).atoms if x in atom.free]:
        case [atom]:
            for value in _polynomial_roots(coefficients(g, atom)):
                yield from _where(atom, value, x)
        case [*atoms]:
            yield from _ratio_roots(g, atoms, x)


def _ratio_roots(g: Expr, atoms: list[Expr], x: Var) -> Iterator[Expr]:
    """Square away a root; read a·sin u + b·cos u as a tangent; take logarithms of two terms that are powers."""
    for atom in atoms:
        match atom, coefficients(g, atom):
            case App("sqrt", (u,)), [b, a]:
                yield from roots(a**2 * u - b**2, x)
                return
            case App("sin", (u,)), [b, a] if x not in (slope := tidy(-b / a / call("cos", u))).free:
                angle = PI / 4 * slope if slope.rational in (1, -1) else call("atan", slope)
                yield from (root for turn in (angle, angle + PI) for root in roots(u - turn, x))
                return
    for atom in atoms:
        first, *middle, last = coefficients(g, atom)
        if atom.op in ("exp", "pow") and first is not ZERO and all(part is ZERO for part in middle):
            constant, powers = factors(-first / last / atom ** (len(middle) + 1))
            fixed = product((Num(constant), *(f**n for f, n in powers if x not in f.free)))
            logarithm = sum((n * _logarithm(f, x) for f, n in powers if x in f.free), call("log", fixed))
            if not any(a.op in ("exp", "pow") and x in a.free for a in Ring([logarithm]).atoms):
                yield from roots(logarithm, x)
            return


def _logarithm(f: Expr, x: Var) -> Expr:
    return f.args[0] if f.op == "exp" else f.args[1] * call("log", f.args[0]) if f.op == "pow" else call("log", f)


def _polynomial_roots(parts: list[Expr]) -> list[Expr]:
    match parts:
        case [c, b]:
            return [min(tidy(-c / b), c / _expanded(-b), key=lambda root: root.size)]
        case [c, *middle, a] if all(part is ZERO for part in middle):
            power = tidy(-c / a)
            root = _square_root(power) if len(parts) == 3 else power ** Num(fmpq(1, len(parts) - 1))
            return [root, -root]
        case [c, b, a]:
            return [quadratic_root(a, b, c), quadratic_root(a, b, c, 1)]
    return []


def _square_root(square: Expr) -> Expr:
    """Up to its sign, with the square factors of the numerator taken out, so that it changes sign with them."""
    outside = product(f ** (n // 2) for f, n in factors(square)[1] if n > 1 and f.free)
    return outside * call("sqrt", tidy(square / outside**2))


def _expanded(polynomial: Expr) -> Expr:
    ring = Ring([polynomial])
    return ring.expression(ring.polynomial(polynomial))


def _where(atom: Expr, value: Expr, x: Var) -> Iterator[Expr]:
    match atom:
        case Var():
            yield value
        case App("pow", (u, v)) if value is not ZERO and x not in v.free:
            yield from roots(u - value ** tidy(1 / v), x)
        case App("pow", (u, v)) if value is not ZERO and x not in u.free:
            yield from roots(v - call("log", value) / call("log", u), x)
        case App(op, (u,)) if op in _INVERSES and not (op == "exp" and value is ZERO):
            for inner in _INVERSES[op](value):
                yield from roots(u - inner, x)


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
