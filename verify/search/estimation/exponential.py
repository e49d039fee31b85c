"""Rates stated with exp(−c·k), and step counts stated with a logarithm, from a geometric rate that is stronger.

exp(−c) is at least 1 − c and, for 0 <= c <= 2, at least (2 − c)/(2 + c). A premise k >= A·log(B/eps) says that
eps >= B·exp(−k/A).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from symbolic.language.build import E, call, le
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.norms import as_numbers
from verify.search.estimation.setting import is_scalar
from verify.search.estimation.signs import by_scalars
from verify.search.estimation.unrolling import counter
from verify.search.terms.rational import tidy


@dataclass(frozen=True, slots=True)
class _Geometric:
    """front·base^n, where base <= exp(rate)."""

    front: Expr
    base: Expr
    rate: Expr
    n: Expr


def by_geometric_rate(at: Attempt) -> None:
    if at.goal.conclusion.op not in ("le", "lt") or (k := counter(at.goal.conclusion)) is None:
        return
    for term, size, exponent, given in _exponentials(at, k):
        for power in _powers(at, exponent, k):
            if at.tries(partial(_follow, term, size * power.front, given, power), 0.7):
                return


def _follow(term: Expr, size: Expr, given: Expr | None, geometric: _Geometric, at: Attempt) -> None:
    """Prove the goal with size·power for the term, and that this is smaller."""
    power, bound = call("pow", geometric.base, geometric.n), call("exp", geometric.n * geometric.rate)
    lemma = replace(call("le", *at.goal.conclusion.args), {term: size * power})
    at = at.have(call(given.op if given else "le", size * bound, term), by=_numerically).keep(lambda h: h is not given)
    at = at.have(lemma, by=lambda goal: goal.keep(lambda h: bound not in subterms(h)).solve())
    at = at.have(le(0, power)).fact("geometric-below-exponential", geometric.base, geometric.rate, geometric.n)
    at = at.have(le(0, size), by=_numerically)
    for atom in (power, bound, term):
        at = at if isinstance(atom, Var) else at.then(logic.name, at.fresh("q"), atom)
    as_numbers(at.keep(lambda h: h.op != "eq"))


def _numerically(at: Attempt) -> None:
    (by_scalars if is_scalar(at.goal.conclusion) else as_numbers)(at)


def _exponentials(at: Attempt, k: Var) -> Iterator[tuple[Expr, Expr, Expr, Expr | None]]:
    """A term of the conclusion that is at least size·exp(exponent), and the premise that says so, if it takes one."""
    for t in subterms(at.goal.conclusion):
        if (t.op == "exp" or (t.op == "pow" and t.args[0] is E)) and k in t.free and is_scalar(t):
            yield t, ONE, t.args[-1], None
    for h in at.goal.hypotheses:
        for log in (
            t for t in subterms(h) if t.op == "log" and k in h.free and h.op in ("le", "lt") and is_comparison(h)
        ):
            constant, at_one = (replace(slack(h), {log: value}) for value in (ONE - 1, ONE))
            root = tidy(constant / (constant - at_one))
            for eps in sorted(log.free & at.goal.conclusion.free, key=repr):
                if eps.sort.is_real and eps.sort != INT and eps not in root.free:
                    if eps not in (size := tidy(log.args[0] * eps)).free:
                        yield eps, size, -root, h
                    elif eps not in (size := tidy(eps / log.args[0])).free:
                        yield eps, size, root, h


def _powers(at: Attempt, exponent: Expr, k: Var) -> Iterator[_Geometric]:
    start = substitute(exponent, {k: 0})
    c = tidy(start - substitute(exponent, {k: 1}))
    if k in c.free or c is ZERO or tidy(exponent - start + c * k) is not ZERO:
        return
    lag = tidy(start / c)
    n, front = (k - lag, ONE) if lag.sort == INT else (k, call("exp", tidy(start)))
    if at.shows(le(c, 1)):
        yield _Geometric(front, tidy(1 - c), -c, n)
    for parts in (1, 2):
        if at.shows(le(c, 2 * parts)):
            yield _Geometric(front, tidy((2 * parts - c) / (2 * parts + c)), -c / parts, parts * n)
            return
