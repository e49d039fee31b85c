"""Potentials for a flow that a gradient drives, found by cancelling the terms of their derivative that have no sign.

Let u = X − x*, v = X' and g = ∇f(X). For X'' = −γ·v − β·g, with coefficients that depend on the time, take

    V = A·(f(X) − f*) + p·‖u‖²/2 + q·⟨u, v⟩ + r·‖v‖²/2,    r = A/β,    p = q·γ − q'.

Then V' = A'·(f(X) − f*) − q·β·⟨g, u⟩ + p'·‖u‖²/2 + (q + r'/2 − r·γ)·‖v‖². Convexity serves the first two terms from
q = A'/β upward, and the last has its sign up to q = r·γ − r'/2. The weight A is that which the claim suggests. For
X' = −β·g the same reasoning leaves V = A·(f(X) − f*) + A'·‖u‖²/(2β).
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from symbolic.language.build import ORIGIN, call, total
from symbolic.language.sizes import dimensions, is_sized
from symbolic.language.sorts import SortError
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Goal, Rejected
from verify.search.continuous.antiderivatives import antiderivatives
from verify.search.continuous.instants import speeds
from verify.search.continuous.powers import in_lowest_terms
from verify.search.core.attempt import Attempt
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


def energies(at: Attempt, s: Var, weights: Iterable[Expr]) -> Iterator[Energy]:
    goal, moves = at.goal, speeds(at.goal, s)
    yield from _of_oscillators(at, moves)
    for A in dict.fromkeys(weights):
        yield from ((A * V, {}) for V in forms(goal, s))
        for x, v in moves.items():
            force = moves.get(v, v)
            slopes = [
                g for g in subterms(force) if g.op == "grad" and g.args[1] is x and coefficient(force, g) is not ZERO
            ]
            with suppress(Rejected):
                yield from _for_one_flow(goal, s, A, x, v if v in moves else None, force, slopes) if slopes else ()


def forms(goal: Goal, s: Var) -> Iterator[Expr]:
    """The quadratic form of each matrix that is assumed to be semidefinite, or that solves a Lyapunov equation."""
    given = (h.args[0] for h in goal.hypotheses if h.op in ("psd", "pd") and h.args[0].op in ("sized", "variable"))
    for P in dict.fromkeys((*given, *(t for t in subterms(goal.conclusion) if t.op == "lyap"))):
        for x in speeds(goal, s):
            with suppress(SortError):
                if is_sized(form := call("dot", x, call("matmul", P, x)).args[1]) and dimensions(form).fit(
                    dimensions(x)
                ):
                    yield call("dot", x, form)


def _of_oscillators(at: Attempt, moves: Mapping[Expr, Expr]) -> Iterator[Energy]:
    """For a number with X'' = F(X, X'), half the square of X', less the work of F(X, 0)."""
    for x, v in moves.items():
        if x.sort.is_real and v in moves:
            force = tidy(replace(moves[v], {v: ZERO, x: (y := at.fresh("y"))}))
            for work in antiderivatives(at, force, y) if x.free.isdisjoint(force.free) else ():
                yield v**2 / 2 - substitute(work, {y: x}), {v**2: tidy((replace(force, {y: x}) - moves[v]) / v)}


def _for_one_flow(
    goal: Goal, s: Var, A: Expr, x: Expr, v: Expr | None, force: Expr, slopes: list[Expr]
) -> Iterator[Energy]:
    pulls = [tidy(-coefficient(force, g)) for g in slopes]
    if not all(pull.sort.is_real for pull in pulls):
        return
    beta, best = pulls[0], minimiser(goal, slopes[0].args[0])
    parts = [(tidy(pull / beta), g.args[0]) for pull, g in zip(pulls, slopes, strict=True)]
    height = total(c * call("value", f, x) for c, f in parts)
    gap = height - total(c * call("value", f, best) for c, f in parts) if best else height
    growth, u = in_lowest_terms(derivative(A, s) / beta), x - (best or x)
    if v is None:
        yield A * gap, {_square(slopes[0]): A * beta, _square(force): A / beta}
        if best and growth is not ZERO:
            yield A * gap + growth / 2 * _square(u), {_square(slopes[0]): A * beta}
        if best:
            yield A / 2 * _square(u), {gap: A * beta}
        return
    gamma, r = tidy(-coefficient(force, v)), in_lowest_terms(A / beta)
    most = tidy(r * gamma - derivative(r, s) / 2)
    for q in dict.fromkeys((growth, most) if growth is ZERO else (most, growth)) if best else (ZERO,):
        p = tidy(q * gamma - derivative(q, s))
        mixed = ZERO if q is ZERO else p / 2 * _square(u) + q * call("dot", u, v)
        yield A * gap + mixed + r / 2 * _square(v), {gap: tidy((q - growth) * beta), _square(v): tidy(most - q)}


def dissipating(at: Attempt, s: Var, g: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Each potential with the constant k for which it may fall at the rate k·g."""
    for V, losses in energies(at, s, (ONE, s, s**2)):
        for term, loss in losses.items():
            if s not in (k := tidy(loss * term / g)).free and k is not ZERO:
                yield V, k


def _square(u: Expr) -> Expr:
    return call("norm", u) ** 2


def minimiser(goal: Goal, f: Expr) -> Expr | None:
    """A point that is declared to minimise f, or a sum with f."""
    for h in goal.hypotheses:
        if h.op == "eq" and h.args[1] is ORIGIN and h.args[0].op == "grad" and h.args[0].args[0] is f:
            return h.args[0].args[1]
        if h.op == "contains" and h.args[0].op == "argmins" and f.free <= h.args[0].free:
            return h.args[1]
    return None
