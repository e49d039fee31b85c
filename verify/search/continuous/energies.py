"""Potentials for a flow that a gradient drives, found by cancelling the terms of their derivative that have no sign.

Let u = X − x*, v = X' and g = ∇f(X). For X'' = −γ·v − β·g, with coefficients that depend on the time, take

    V = A·(f(X) − f*) + p·‖u‖²/2 + q·⟨u, v⟩ + r·‖v‖²/2,    r = A/β,    p = q·γ − q'.

Then V' = A'·(f(X) − f*) − q·β·⟨g, u⟩ + p'·‖u‖²/2 + (q + r'/2 − r·γ)·‖v‖². Convexity serves the first two terms from
q = A'/β upward, and the last has its sign up to q = r·γ − r'/2. The weight A is that which the claim suggests. For
X' = −β·g the same reasoning leaves V = A·(f(X) − f*) + A'·‖u‖²/(2β).
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from symbolic.language.build import ORIGIN, call, total
from symbolic.language.traversal import subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Goal, Rejected
from verify.search.continuous.instants import speeds
from verify.search.terms.rational import tidy

Energy = tuple[Expr, dict[Expr, Expr]]
"""A potential, and the rate at which it loses each of some terms."""


def coefficient(term: Expr, u: Expr) -> Expr:
    """Of a vector or column u in a sum of multiples. It may be a matrix."""
    match term:
        case _ if term is u:
            return ONE
        case App("add" | "sub" as op, (a, b)):
            return _sum(coefficient(a, u), coefficient(b, u) if op == "add" else _scaled(-ONE, coefficient(b, u)))
        case App("neg" | "point" | "coordinates" as op, (a,)):
            return _scaled(-ONE if op == "neg" else ONE, coefficient(a, u))
        case App("mul" | "matmul", (c, a)) if not a.sort.is_number:
            return _scaled(c, coefficient(a, u))
        case App("mul" | "div" as op, (a, c)):
            return _scaled(c if op == "mul" else 1 / c, coefficient(a, u))
    return ZERO


def _scaled(c: Expr, term: Expr) -> Expr:
    return ZERO if term is ZERO else c if term is ONE else c * term


def _sum(a: Expr, b: Expr) -> Expr:
    if ZERO in (a, b) or a.sort.is_matrix == b.sort.is_matrix:
        return a + b
    c, M = (b, a) if a.sort.is_matrix else (a, b)
    return M + c * call("matpow", M, 0)


def energies(goal: Goal, s: Var, weights: Iterable[Expr]) -> Iterator[Energy]:
    moves = speeds(goal, s)
    for A in dict.fromkeys(weights):
        for x, v in moves.items():
            force = moves.get(v, v)
            slopes = [
                g for g in subterms(force) if g.op == "grad" and g.args[1] is x and coefficient(force, g) is not ZERO
            ]
            with suppress(Rejected):
                yield from _for_one_flow(goal, s, A, x, v if v in moves else None, force, slopes) if slopes else ()


def _for_one_flow(
    goal: Goal, s: Var, A: Expr, x: Expr, v: Expr | None, force: Expr, slopes: list[Expr]
) -> Iterator[Energy]:
    pulls = [tidy(-coefficient(force, g)) for g in slopes]
    if not all(pull.sort.is_real for pull in pulls):
        return
    beta, best = pulls[0], _minimiser(goal, slopes[0].args[0])
    parts = [(tidy(pull / beta), g.args[0]) for pull, g in zip(pulls, slopes, strict=True)]
    height = total(c * call("value", f, x) for c, f in parts)
    gap = height - total(c * call("value", f, best) for c, f in parts) if best else height
    growth, u = tidy(derivative(A, s) / beta), x - (best or x)
    if v is None:
        yield A * gap, {_square(slopes[0]): A * beta, _square(force): A / beta}
        if best and growth is not ZERO:
            yield A * gap + growth / 2 * _square(u), {_square(slopes[0]): A * beta}
        if best:
            yield A / 2 * _square(u), {gap: A * beta}
        return
    gamma, r = tidy(-coefficient(force, v)), tidy(A / beta)
    most = tidy(r * gamma - derivative(r, s) / 2)
    for q in dict.fromkeys((growth, most) if growth is ZERO else (most, growth)) if best else (ZERO,):
        p = tidy(q * gamma - derivative(q, s))
        mixed = ZERO if q is ZERO else p / 2 * _square(u) + q * call("dot", u, v)
        yield A * gap + mixed + r / 2 * _square(v), {gap: tidy((q - growth) * beta), _square(v): tidy(most - q)}


def dissipating(goal: Goal, s: Var, g: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each potential with the constant k for which it may fall at the rate k·g."""
    for V, losses in energies(goal, s, (ONE, s, s**2)):
        for term, loss in losses.items():
            if s not in (k := tidy(loss * term / g)).free and k is not ZERO:
                yield V, k


def _square(u: Expr) -> Expr:
    return call("norm", u) ** 2


def _minimiser(goal: Goal, f: Expr) -> Expr | None:
    """A point that is declared to minimise f, or a sum with f."""
    for h in goal.hypotheses:
        if h.op == "eq" and h.args[1] is ORIGIN and h.args[0].op == "grad" and h.args[0].args[0] is f:
            return h.args[0].args[1]
        if h.op == "contains" and h.args[0].op == "argmins" and f.free <= h.args[0].free:
            return h.args[1]
    return None
