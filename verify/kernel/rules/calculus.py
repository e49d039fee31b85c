"""Derivatives, the mean value theorem, and the laws of logarithms.

A function is given as a term f in a new real variable x. Its ends a and b are any real terms, so an integer may be one.
"""

from math import factorial

from symbolic.language.build import TRUE, E, all_of, call, eq, le, lt, total
from symbolic.language.sorts import REAL
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.derivatives import continuous, derivative, differentiable, slope_at
from verify.kernel.goal import Goal, Subgoals, require, rule
from verify.kernel.rules.arithmetic import is_comparison

MAX_ORDER = 24


@rule
def differentiate(goal: Goal, term: Bind) -> Subgoals:
    """Where its parts are differentiable, a `diff` exists, and the rules of differentiation give its value."""
    require(term.op == "diff", "the term is not a derivative")
    slope, condition = slope_at(term)
    return *goal.needs(condition), goal.assuming(call("finite", term), eq(term, slope))


@rule
def monotone(goal: Goal, x: Var, f: Expr, a: Expr, b: Expr, strict: bool) -> Subgoals:
    """If a <= b, f is continuous on [a, b] and f' >= 0 on (a, b), then f(a) <= f(b); likewise with < throughout.

    The last two subgoals are the sign of f', and the goal with what has been gained. Rudin, Theorem 5.11.
    """
    _require_function(goal, x, f, a, b)
    below = lt if strict else le
    inside, smooth = goal.assuming(lt(a, x), lt(x, b)), differentiable(f, x)
    return (
        *goal.needs(below(a, b)),
        *goal.assuming(le(a, x), le(x, b)).needs(continuous(f, x)),
        *inside.needs(smooth),
        inside.assuming(smooth).showing(below(0, derivative(f, x))),
        goal.assuming(below(substitute(f, {x: a}), substitute(f, {x: b}))),
    )


@rule
def taylor(goal: Goal, x: Var, f: Expr, a: Expr, b: Expr, n: int) -> Subgoals:
    """f(b) is the sum of f⁽ᵏ⁾(a)·(b - a)ᵏ/k! over k < n, plus f⁽ⁿ⁾(x)·(b - a)ⁿ/n! for some x from a to b.

    f must be n times differentiable from a to b, which may come in either order. Rudin, Theorem 5.15.
    """
    _require_function(goal, x, f, a, b)
    require(1 <= n <= MAX_ORDER, "the order is out of range")
    between = goal.assuming(le(call("min", a, b), x), le(x, call("max", a, b)))
    polynomial, remainder, smooth = expansion(x, f, a, b, n)
    return *between.needs(smooth), between.assuming(eq(substitute(f, {x: b}), polynomial + remainder))


def expansion(x: Var, f: Expr, a: Expr, b: Expr, n: int) -> tuple[Expr, Expr, Expr]:
    """Taylor's polynomial, Lagrange's remainder at x, and the condition on x that f be n times differentiable."""
    terms, smooth = [], all_of()
    for k in range(n):
        terms.append(substitute(f, {x: a}) * (b - a) ** k / factorial(k))
        smooth, f = all_of(smooth, differentiable(f, x)), derivative(f, x)
    return total(terms), f * (b - a) ** n / factorial(n), smooth


def _require_function(goal: Goal, x: Var, f: Expr, *ends: Expr) -> None:
    goal.must_lack(x)
    require(x.sort == REAL and f.sort.is_real, "calculus is on real functions of a real variable")
    require(all(end.sort.is_real and x not in end.free for end in ends), "an end is not a fixed real number")


@rule
def logarithms(goal: Goal, comparison: Expr, whole: tuple[Expr, ...], forward: bool) -> Subgoals:
    """Two products of powers of positive numbers compare as their logarithms do, which are sums of multiples.

    The terms in `whole` are not taken apart. `forward` derives the comparison of logarithms, and otherwise the
    comparison is derived from that. The last two subgoals are the premise, and the goal with what has been gained.
    """
    require(is_comparison(comparison) and all(side.sort.is_real for side in comparison.args), "compare real numbers")
    (left, first), (right, second) = (logarithm(side, whole) for side in comparison.args)
    of_logarithms = App(comparison.op, (left, right))
    premise, gained = (comparison, of_logarithms) if forward else (of_logarithms, comparison)
    positive = all_of(first, second)
    return *goal.needs(positive), goal.assuming(positive).showing(premise), goal.assuming(gained)


@rule
def log_of_product(goal: Goal, u: Expr, whole: tuple[Expr, ...]) -> Subgoals:
    """The logarithm of a product of powers of positive numbers is a sum of multiples of their logarithms."""
    require(u.sort.is_real, "the product is not a real number")
    value, positive = logarithm(u, whole)
    return *goal.needs(positive), goal.assuming(eq(call("log", u), value))


def logarithm(u: Expr, whole: tuple[Expr, ...] = ()) -> tuple[Expr, Expr]:
    """A term and a condition, under which u is positive and the term is its logarithm."""
    if u is ONE or u is E:
        return ZERO if u is ONE else ONE, TRUE
    if u not in whole:
        match u:
            case App("exp", (v,)):
                return v, TRUE
            case App("mul" | "div" as op, (v, w)):
                (a, first), (b, second) = logarithm(v, whole), logarithm(w, whole)
                return a + b if op == "mul" else a - b, all_of(first, second)
            case App("pow" | "sqrt" as op, (v, *_)):
                a, condition = logarithm(v, whole)
                return a / 2 if op == "sqrt" else u.args[1] * a, condition
    return call("log", u), lt(0, u)
