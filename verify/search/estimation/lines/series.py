"""Series and limits that a falling potential controls.

A series of terms that are not negative converges if its partial sums are bounded, and its terms then tend to 0. The
bound is the claimed one; or else what a recursion V(k + 1) <= V(k) − c·term gives.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from symbolic.language.build import OO, conjuncts, interval
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel.rules import series as rules
from verify.kernel.rules import sums
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.collect import Known
from verify.search.estimation.lines.invariants import recursions
from verify.search.estimation.lines.telescopes import linear_parts
from verify.search.estimation.terms import free_parts, with_index
from verify.search.terms.linear import affine, shifted
from verify.search.terms.rational import as_linear, tidy

MOST_BOUNDS = 4


def by_bounded_series(at: Attempt) -> None:
    conclusion = at.goal.conclusion
    for binder in (t for t in free_parts(conclusion) if isinstance(t, Bind) and t.op in ("sum", "limit")):
        if binder.variables[0].sort == INT and binder.sort.is_real and OO in (*binder.args, *binder.args[0].args):
            guesses = _claimed(conclusion, binder) if binder.op == "sum" else ()
            for series, bound in islice((*guesses, *_from_recursions(at, binder)), MOST_BOUNDS):
                if at.tries(partial(_conclude, binder, series, bound), 0.6):
                    return
            return


def _conclude(binder: Bind, series: Bind, bound: Expr, at: Attempt) -> None:
    at = at.then(rules.bounded_series, series, bound)
    if binder.op == "limit":
        at = at.then(rules.terms_vanish, binder, series)
    elif series is not binder:
        head = range(affine(sums.ends(series)[0] - sums.ends(binder)[0]).offset)
        at = at.then(sums.split_range, binder, (*(sums.ends(binder)[0] + n for n in head), series))
    at.solve()


def _claimed(conclusion: Expr, series: Bind) -> Iterator[tuple[Bind, Expr]]:
    for part in filter(is_comparison, conjuncts(conclusion)):
        if part.op == "le" and (line := as_linear(slack(part), series)):
            yield series, tidy(-line[1] / line[0])


def _from_recursions(at: Attempt, binder: Bind) -> Iterator[tuple[Bind, Expr]]:
    """The series starts where the recursion does. For a limit its terms are those of the limit, or their squares."""
    k, (i,) = at.fresh("k", INT), binder.variables
    start = sums.ends(binder)[0] if binder.op == "sum" else ZERO
    for first in (start, start + 1):
        known, found = recursions(at, k, first)
        for recursion in found:
            V = recursion.potential
            drop = linear_parts(known.terms, V - shifted(V, k, 1) - slack(recursion.statement), k)
            for term in (binder.body, binder.body**2)[: 1 + (binder.op == "limit")]:
                for lag in (0, 1):
                    own = linear_parts(known.terms, body_at(Bind("sequence", (i,), (), term), k + lag), k)
                    for key in list(own.keys() & drop.keys())[:1]:
                        floors = _floors(known, V, k)
                        top = with_index(V, k, first) - next(floors, ZERO)
                        series = Bind("sum", (i,), (interval(affine(first + lag).term, OO),), term)
                        if k not in (scale := tidy(own[key][0] / drop[key][0])).free:
                            yield (binder if series.args == binder.args and binder.op == "sum" else series), scale * top
        if found:
            return


def _floors(known: Known, potential: Expr, k: Var) -> Iterator[Expr]:
    """Constant lower bounds of the terms of the potential."""
    parts = linear_parts(known.terms, potential, k)
    for low, term in (fact.statement.args for fact in known.comparisons if fact.statement.op == "le"):
        if k not in low.free and low is not ZERO and (part := parts.get(known.terms.key(term))):
            yield part[0] * low
