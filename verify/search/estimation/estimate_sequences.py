"""The classical potential of a momentum method on convex functions, read off its lines.

Some combination z of the two vectors of the state moves by gradients alone: z⁺ = z − γ·∇f(y)/L. If the point y lies
between z and a vector p of the state, with (A + γ)·y = A·p + γ·z, the potential is A·(f(p) − f*)/L + ‖z − x*‖²/2. That
is so for Nesterov's method in all its forms, and for heavy ball with decreasing steps. The optimized gradient method
has f(y) − ‖∇f(y)‖²/2L, at the y before, in the place of f(p).

References: Beck and Teboulle, A fast iterative shrinkage-thresholding algorithm for linear inverse problems, SIAM
Journal on Imaging Sciences 2 (2009), Lemma 4.1; d'Aspremont, Scieur and Taylor, Acceleration Methods (2021), chapter 4.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product

from symbolic.language.build import OO, call, eq, forall, interval, le, lt
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.kernel.expansion import Expansion
from verify.kernel.rules import logic
from verify.kernel.rules.vectors import squared
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.estimation.forms import is_scalar
from verify.search.estimation.invariants import descending, unquantified
from verify.search.estimation.linear import add_up, collected
from verify.search.estimation.rates import Rate
from verify.search.estimation.setting import unit_of
from verify.search.estimation.signs import by_scalars
from verify.search.estimation.unrolling import Unrolling, minimisers, shift
from verify.search.induction.principle import from_index
from verify.search.terms.linear import combination, shifted
from verify.search.terms.rational import tidy, vanishes


@dataclass(frozen=True, slots=True)
class Potential:
    """weight·measure + ‖offset‖²/2. At step k + `lag` the measure is at least what the goal bounds at step k.

    It is taken after the gradient step. `before` is the same ahead of that step, with the weight A for A + γ.
    """

    weight: Expr
    measure: Expr
    offset: Expr
    lag: int
    before: "Potential | None" = None

    @property
    def value(self) -> Expr:
        return self.weight * self.measure + squared(self.offset) / 2


def by_estimate_sequence(at: Attempt, rate: Rate, unrolling: Unrolling) -> None:
    gaps = [t for t in subterms(rate.current) if t.op == "value" and rate.k in t.free]
    radii = [c for term, c in collected(rate.initial).items() if term.op == "pow"]
    if len(unrolling.state) == 2 and len(gaps) == len(radii) == 1 and rate.power is ONE and rate.running is ZERO:
        for potential in _potentials(at, rate, unrolling, gaps[0]):
            if at.tries(partial(_follow, rate, potential, 1 / (2 * radii[0]), max(unrolling.first, 0)), 0.8):
                return


def _coordinates(vector: Expr, k: Var) -> dict[Expr, Expr]:
    """In terms of the state at step k and of gradients."""
    ring = Expansion([vector], Unrolling(k, [vector]).definitions)
    top, bottom = ring.quotient(vector)
    slopes = {atom: top.derivative(i) for i, atom in enumerate(ring.atoms) if atom.sort == VECTOR}
    used = {atom: c for atom, c in slopes.items() if not ring.without_squares(c)[0].is_zero()}
    return {atom: ring.expression(c) / ring.expression(bottom) for atom, c in used.items()}


def _share(vector: Expr, q: Expr, k: Var) -> Expr:
    """The a of a vector p + a·(q − p) + gradients, with the terms of sequences of numbers kept as they are written."""
    lines = [line for line in Unrolling(k, [vector]).definitions if line.args[0].sort == VECTOR]
    ring = Expansion([vector, q], lines)
    (top, bottom), position = ring.quotient(vector), ring.generators.index(ring.quotient(q)[0])
    return tidy(ring.expression(top.derivative(position)) / ring.expression(bottom))


def _levers(unrolling: Unrolling, p: Expr, q: Expr) -> Iterator[Expr]:
    """Guesses of the a in z = p + a·(q − p). One that is linear in k is solved for."""
    k = unrolling.k
    if unrolling.numbers:
        yield from (b for t in unrolling.numbers for a in (t, 1 / t) for b in (a, 1 - a))
        yield from (ZERO, ONE)
        return
    u, v = (_share(shifted(x, k, 1), q, k) for x in (p, q))
    if line := combination(u, [1 - (v - u), k - (k + 1) * (v - u)], lambda atom: k in atom.free):
        yield line[0] + line[1] * k


def _potentials(at: Attempt, rate: Rate, unrolling: Unrolling, gap: Expr) -> Iterator[Potential]:
    k, L, (f, point), (p, q) = rate.k, unit_of(at.goal), gap.args, unrolling.state
    centres = minimisers(at.goal, f)
    for a, centre in product(_levers(unrolling, p, q), centres):
        z = p + a * (q - p)
        match list(_coordinates(shifted(z, k, 1) - z, k).items()):
            case [(gradient, c)] if gradient.op == "grad":
                y, gamma = gradient.args[1], tidy(-L * c)
            case _:
                continue
        b = _share(y, q, k)
        for anchor, end in ((p, ZERO), (q, ONE)):
            lag = _lag(anchor, point, k)
            if lag is not None and not vanishes(b - end):
                A = tidy(gamma * (a - b) / (b - end))
                after = partial(Potential, tidy(A + gamma), offset=z - gamma / L * gradient - centre, lag=lag - 1)
                if looks_false(filter(is_scalar, at.goal.hypotheses), le(2 * gamma**2, 3 * (A + gamma))):
                    # γ²/(A + γ) is at most 1 for Nesterov's method, and 2 for the optimized one
                    yield after(replace(rate.current, {gap: call("value", f, y) - squared(gradient) / (2 * L)}))
                else:
                    before = Potential(A, replace(rate.current, {point: anchor}), z - centre, lag)
                    yield after(shifted(before.measure, k, 1), before=before)


def _lag(anchor: Expr, point: Expr, k: Var) -> int | None:
    """The j for which the anchor at step k + j is the point."""
    if point.op != "at" or point.args[0] is not anchor.args[0]:
        return None
    return shift(point.args[1] - anchor.args[1] + k, k)


def _follow(rate: Rate, V: Potential, scale: Expr, first: int, at: Attempt) -> None:
    """The weight must outgrow the claimed rate, which it may do only from the second step on."""
    k = rate.k
    weight, measure, offset = (shifted(part, k, V.lag) for part in (V.weight, V.measure, V.offset))
    enough = le(scale, rate.factor * weight)
    for start in (first - V.lag, first - V.lag + 1):
        if not looks_false((*filter(is_scalar, at.goal.hypotheses), le(start, k)), enough):
            break
    else:
        return
    at = from_index(at, k, start)
    at = descending(at, k, Num(first), V.value, scale * rate.initial, partial(_decrease, V, k, first))
    at = at.then(logic.instantiate, at.goal.hypotheses[-1], (k + V.lag,))
    bound, above, positive = at.goal.hypotheses[-1], le(rate.current, measure), le(0, rate.current)
    at = unquantified(at).have(enough, by=by_scalars).have(lt(0, rate.factor), by=by_scalars)
    at = at.have(above, by=partial(_apart_from, bound)).have(positive, by=partial(_apart_from, bound))
    at = at.have(le(0, weight), by=by_scalars)
    weighted = [(rate.factor, bound), (rate.factor * weight, above), (rate.current, enough)]
    add_up(at, [*weighted, (rate.factor / 2, le(0, squared(offset)))], scale * rate.weight)


def _decrease(V: Potential, k: Var, first: int, at: Attempt) -> None:
    """Split such that the estimate has the numbers of one step only, and no relation between those of two."""
    if V.before is None:
        at.solve()
        return
    slower = le(shifted(V.before.weight, k, 1), V.weight)
    for sign in (lt(0, t) for t in subterms(slower) if t.op == "at"):  # once, for all the divisors that follow
        at = at.have(sign) if at.shows(sign, seconds=2, quick=False) else at
    j, given = at.fresh("j", INT), at.goal.hypotheses
    moved = eq(squared(V.offset), squared(shifted(V.before.offset, k, 1)))
    for part in (slower, moved, le(0, V.measure)):
        at = at.have(part, by=lambda goal: goal.keep(lambda h: h in given).solve())
    each = forall(j, interval(first, OO), substitute(le(V.value, V.before.value), {k: j}))
    at = at.have(each, by=lambda goal: goal.keep(lambda h: k not in h.free).solve())
    at = at.then(logic.instantiate, each, (k + 1,))
    add_up(at, [(ONE, at.goal.hypotheses[-1]), (V.measure, slower), (ONE / 2, moved)])


def _apart_from(bound: Expr, at: Attempt) -> None:
    at.keep(lambda h: h is not bound and (is_scalar(h) or h.op != "le")).solve()
