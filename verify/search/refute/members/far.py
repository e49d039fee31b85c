"""Bounds that first fail after many steps: quadratics and Huber-like functions, tuned to one horizon after another.

At a horizon of hundreds of steps the functions that break a bound form a thin band, which blind sampling misses. Here
all but one number of the function are fixed, and that one is swept over many decades, then refined.
"""

from collections.abc import Iterator
from itertools import islice, product

import numpy as np
from flint import fmpq

from symbolic.language.build import call, conjuncts, normal
from symbolic.language.evaluator import Program
from symbolic.language.explicit import is_abstract
from symbolic.language.sorts import FUNCTION
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.claims.model import Proposition
from verify.kernel.instance import instance
from verify.numeric.cloud import number_or_nan
from verify.numeric.floats import Array, Floats, plain
from verify.search.core.attempt import Search
from verify.search.estimation.forms import approximate
from verify.search.estimation.unrolling import counter
from verify.search.polynomial.conic.semidefinite import simplest
from verify.search.refute.members.failures import assignments, folded, is_assignable

HORIZONS, FIRST_HORIZON = (40, 200, 1000, 4000), 800
MOST_ASSIGNMENTS = 6
_TUNED = Var("f.t")
_SWEEP = np.concatenate([np.logspace(-7, 0, 160), 1 - np.logspace(-0.5, -5, 40)])


def far_witnesses(proposition: Proposition, search: Search, *, thorough: bool) -> Iterator[dict[str, Expr]]:
    """A first look tries one horizon, and the simplest values of the parameters."""
    k = counter(proposition.statement)
    classes = [d for d in proposition.declarations if d.variable.sort == FUNCTION]
    scalars = [d for d in proposition.declarations if not is_abstract(d.variable) and d.variable is not k]
    if k is None or len(classes) != 1 or not all(is_assignable(d.variable) and k not in d.domain.free for d in scalars):
        return
    (f, domain), steps = (
        (classes[0].variable, classes[0].domain),
        next(d.domain for d in proposition.declarations if d.variable is k),
    )
    last = int(approximate(steps.args[1])) if steps.op == "[]" and not steps.args[1].free else HORIZONS[-1]
    horizons = sorted({min(n, last) for n in (HORIZONS if thorough else (FIRST_HORIZON,))})
    for horizon, fixed in product(horizons, islice(assignments(scalars), MOST_ASSIGNMENTS if thorough else 1)):
        m, L = (folded(substitute(end, fixed)) for end in domain.args)
        shapes = [call("spline", 0, 0, m + (L - m) * _TUNED)]
        if domain.op != "quadratic":
            shapes += [call("spline", 0, 0, a, call("above", _TUNED, b)) for a, b in ((L, m), (m, L))]
        for shape in shapes:
            if search.seconds_left <= 0:
                return
            line = instance(proposition, 1, {f: shape})
            point = {d.variable: _start(d.variable) for d in line.declarations if d.variable is not k} | fixed
            for part in conjuncts(normal(substitute(line.statement, point))):
                if part.op in ("le", "lt") and (failure := _first_failure(part, k, horizon, search)):
                    tuned = {f: folded_spline(substitute(shape, {_TUNED: failure[1]})), k: Num(failure[0])}
                    yield {x.name: value for x, value in (point | tuned).items()}


def folded_spline(spline: Expr) -> Expr:
    return call("spline", *(folded(arg) if arg.sort.is_real else arg for arg in spline.args))


def _start(x: Var) -> Expr:
    return call("table", 0) if x.sort.sequence else ZERO if x.name == "xstar" else ONE


def _first_failure(comparison: Expr, k: Var, horizon: int, search: Search) -> tuple[int, fmpq] | None:
    """The least number of steps that bisection finds, and a simple value of the tuned number that fails there."""
    small, large = comparison.args
    excess = (small - large) / (call("abs", small) + call("abs", large))

    def at(n: int, sweep: Array) -> Array:
        numbers, term = Floats(longest=2 * n + 2, work=10**8), substitute(excess, {k: n})
        frame = Program(numbers, term).frame()
        frame.assign(_TUNED, sweep[None, :])
        with numbers.watching():
            found: Array = np.broadcast_to(plain(number_or_nan(frame, term)), (1, len(sweep)))[0]
        return np.where(np.isfinite(found), found, -1)

    def worst(n: int) -> float | None:
        sweep = _SWEEP
        for spread in (0.12, 0.004):
            found = at(n, sweep)
            if found.max() < -0.05:
                return None
            best = float(sweep[found.argmax()])
            sweep = np.minimum(1, best * np.linspace(1 - spread, 1 + spread, 64))
        return best if found.max() > 1e-9 else None

    low, best = 0, worst(horizon)
    while best is not None and horizon - low > 1 and search.seconds_left > 0:
        middle = (low + horizon) // 2
        low, horizon, best = (
            (low, middle, earlier) if (earlier := worst(middle)) is not None else (middle, horizon, best)
        )
    if best is None:
        return None
    simple = [simplest(best, best * 10.0**-digits) for digits in (1, 2, 3, 4, 6, 9)]
    return horizon, simple[int(np.argmax(at(horizon, np.array([float(q) for q in simple])) > 1e-10))]
