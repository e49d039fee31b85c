"""Comparing a function's values at two points by the sign of its derivative in between."""

from symbolic.language.build import all_of, call, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import fresh, replace, substitute
from symbolic.language.tree import Expr, Var
from verify.kernel.rules import calculus
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.calculus.normal_form import normalise
from verify.search.core.attempt import Attempt, Prover
from verify.search.signs.samples import Samples
from verify.search.terms.rational import as_linear, by_form, nonzero_divisors, tidy


def rises(at: Attempt, x: Var, f: Expr, a: Expr, b: Expr, strict: bool = False, by: Prover = Attempt.solve) -> Attempt:
    """Add f(a) <= f(b), or f(a) < f(b), to the hypotheses. `by` proves the sign of the derivative.

    f is a term in x, which may be an integer variable, and may be in use.
    """
    t = fresh(x.name, at.goal.free | f.free | a.free | b.free)
    *conditions, slope, rest = at.apply(calculus.monotone, t, replace(f, {x: t}), a, b, strict)
    for end in (a, b):
        if isinstance(end, Var):
            slope = forget(slope, end)
    by(slope)
    for condition in conditions:
        condition.solve()
    return rest


def toward(
    at: Attempt, x: Var, g: Expr, near: Expr, far: Expr, side: int, strict: bool, by: Prover
) -> tuple[Attempt, Expr]:
    """Add that g is less at `near` than at `far`, which lies to its right (1) or left (-1); and that statement."""
    f, a, b = (g, near, far) if side > 0 else (-g, far, near)
    return rises(at, x, f, a, b, strict, by), (lt if strict else le)(replace(f, {x: a}), replace(f, {x: b}))


def from_anchor(at: Attempt, x: Var, g: Expr, start: Expr, c: Expr, side: int, strict: bool, by: Prover) -> None:
    """Close a goal whose slack is g, from the hypothesis `start` on the sign of g(c), since g rises from c to x."""
    rest, gained = toward(at, x, g, c, x, side, strict, by)
    by_adding(rest, start, gained)


def by_adding(at: Attempt, first: Expr, second: Expr) -> None:
    at.close(combine, (first, second), call("add", slack(first), slack(second)))


def value_at(x: Var, at: Attempt, by: Prover) -> None:
    """Prove a goal in which a value has been put for x."""
    by(normalise(forget(at, x), hypotheses=False))


def forget(at: Attempt, x: Var) -> Attempt:
    """Drop a variable that the conclusion lacks, keeping what its linear bounds say of the others (Fourier-Motzkin).

    The variable stays if the conclusion seems false without it.
    """
    if x in at.goal.conclusion.free:
        return at
    orders = (h for h in at.goal.hypotheses if h.op in ("lt", "le") and is_comparison(h) and x in h.free)
    bounds = [(h, line[0]) for h in orders if (line := as_linear(slack(h), x)) and x not in _divisors(h)]
    for lower, a in bounds:
        for upper, b in bounds:
            if a.rational is not None and b.rational is not None and a.rational > 0 > b.rational:
                form = call("add", slack(lower) / a, slack(upper) / -b)
                left, right = (tidy(substitute(slack(h), {x: 0}) / -c) for h, c in ((lower, a), (upper, b)))
                implied = (le if lower.op == upper.op == "le" else lt)(left, right)
                if implied.free:
                    at = at.have(implied, by=by_form((lower, upper), form))
    bare = Attempt(at.goal, at.search).keep(lambda h: x not in h.free)
    nonlinear = any(x in h.free and h not in dict(bounds) and h.op != "ne" for h in at.goal.hypotheses)
    if nonlinear or x.sort == INT or any(slope.free for _, slope in bounds):
        conclusion = at.goal.conclusion
        if conclusion.op not in ("lt", "le") or Samples.of(bare.goal).sign(slack(conclusion)) not in (0, 1):
            return at
    return at.keep(lambda h: x not in h.free)


def _divisors(comparison: Expr) -> frozenset[Var]:
    return all_of(*nonzero_divisors(slack(comparison))).free
