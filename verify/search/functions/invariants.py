"""Induction with a potential or an invariant that is given: by the author, or by the shape of Nesterov's method.

Where the momentum comes from a sequence of numbers a[k], the potential is A·s·(f(x) − f*) + ‖z − x*‖²/2. Here s is the
step size, A is a² or a² − a, and z is the combination of the state that moves by gradients alone.

Reference: Beck and Teboulle, A fast iterative shrinkage-thresholding algorithm for linear inverse problems, SIAM
Journal on Imaging Sciences 2 (2009), Lemma 4.1.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import permutations

from symbolic.language.build import le, lt
from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, Expr, Num, Var
from verify.kernel.expansion import Expansion
from verify.kernel.meaning import value
from verify.kernel.rules import logic
from verify.kernel.rules.vectors import squared
from verify.numeric.probe import looks_false
from verify.search.algebra.forms import tidy
from verify.search.attempt import Attempt
from verify.search.discrete.forms import shifted
from verify.search.discrete.induction import at_index, from_index, induction
from verify.search.functions.forms import is_scalar
from verify.search.functions.linear import Rate, add_up
from verify.search.functions.norms import as_numbers
from verify.search.functions.setting import unit_of
from verify.search.functions.signs import by_scalars, solve_without
from verify.search.functions.unrolling import Unrolling, stationary


def by_given(at: Attempt, k: Var, first: Expr, given: Sequence[Expr]) -> None:
    """Each is a statement that holds for all k, or a number that does not increase."""
    for expr in given:
        if expr.sort.is_real:
            at = _descending(at, k, first, expr, substitute(expr, {k: first}))
        else:
            at = induction(at, k, value(expr), first, step=lambda goal: _plain(goal).solve())
    _plain(at_index(at, k)).solve()


def _plain(at: Attempt) -> Attempt:
    return at.keep(lambda h: h.op != "forall")


def _descending(at: Attempt, k: Var, first: Expr, potential: Expr, ceiling: Expr) -> Attempt:
    bound, decrease = le(potential, ceiling), le(shifted(potential, k, 1), potential)

    def step(goal: Attempt) -> None:
        add_up(_plain(goal).have(decrease, by=solve_without(bound)), [(ONE, bound), (ONE, decrease)])

    return induction(at, k, bound, first, step=step)


def by_estimate_sequence(at: Attempt, rate: Rate, unrolling: Unrolling) -> None:
    for z, weight in _candidates(at, rate, unrolling):
        if at.tries(partial(_follow, rate, z, weight, max(unrolling.first, 0)), 0.8):
            return


def _candidates(at: Attempt, rate: Rate, unrolling: Unrolling) -> Iterator[tuple[Expr, Expr]]:
    """z − x*, and the weight A·s·L of `rate.current`."""
    k, numbers = rate.k, [a for t in unrolling.numbers for a in (t, 1 / t)]
    sites = [shifted(t.args[1], k, 1) for t in subterms(rate.current) if t.op == "value" and k in t.free]
    points = [*unrolling.state, *(p + a * (q - p) for p, q in permutations(unrolling.state, 2) for a in numbers)]
    for z, site, centre in ((z, x, h.args[0].args[1]) for z in points for x in sites for h in stationary(at.goal)):
        move = shifted(z, k, 1) - z
        ring = Expansion([move, site], Unrolling(k, [move, site]).definitions)
        moved, (top, bottom) = ring.without_squares(ring.quotient(move)[0])[0], ring.quotient(site)
        used = [i for i, atom in enumerate(ring.atoms) if atom.sort == VECTOR and moved.degrees()[i] > 0]
        if len(used) == 1 and ring.atoms[used[0]].op == "grad":
            step = tidy(unit_of(at.goal) * ring.expression(-top.derivative(used[0])) / ring.expression(bottom))
            yield from ((z - centre, step * A) for a in numbers for A in (a**2 - a, a**2))


def _follow(rate: Rate, z: Expr, weight: Expr, first: int, at: Attempt) -> None:
    """The weight must outgrow the claimed rate, which it may do only from the second step on."""
    k, enough = rate.k, le(1, 2 * rate.factor * weight)
    potential = weight * rate.current + squared(z) / 2
    for start in (first, first + 1):
        if not looks_false((*filter(is_scalar, at.goal.hypotheses), le(start, k)), enough):
            at = from_index(at, k, start).have(enough, by=by_scalars).have(lt(0, rate.factor))
            at = _plain(at_index(_descending(at, k, Num(first), potential, rate.initial / 2), k))
            as_numbers(at.then(logic.name, at.fresh("A"), weight).keep(lambda h: h.op != "eq"))
            return
