"""x[k + 1] = p(k)·x[k] + b(k), or `<=` or `>=` with p >= 0: the sequence is, or is bounded by, F(k) + c·H(k).

H solves the homogeneous recurrence, and Gosper's algorithm finds the particular solution F (variation of constants).

Reference: Elaydi, An Introduction to Difference Equations, section 1.2.
"""

from symbolic.language.build import call, interval, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.search.algebra.forms import tidy
from verify.search.attempt import Attempt
from verify.search.discrete.closing import conclude
from verify.search.discrete.forms import affine, combination, factors, generic, shifted
from verify.search.discrete.gosper import multiplier, particular
from verify.search.discrete.induction import at_index, from_index, induction
from verify.search.discrete.linear import apart, doubtful_divisor, natural_start, values_at
from verify.search.discrete.reduction import atoms, beyond, is_slack, is_state, normal_forms
from verify.search.discrete.terms import is_term


def by_variation_of_constants(at: Attempt) -> None:
    for x in atoms([at.goal.conclusion], is_term):
        for k in (k for k in x.args[1].free if x.sort.is_real and k.sort == INT):
            if (found := _solution(at, x, k)) is not None:
                statement, formula, start = found
                constant = product(f**n for f, n in factors(formula)[1] if k not in f.free)
                if (divisor := doubtful_divisor(at, constant)) is not None:
                    return apart(at, divisor)
                at = at_index(from_index(induction(at, k, statement, start), k, start), k)
                return at.rewrite(x, formula).solve() if statement.op == "eq" else conclude(at)
    return None


def _solution(at: Attempt, x: Expr, k: Var) -> tuple[Expr, Expr, Expr] | None:
    """What is known of x from some index on, the formula in it, and that index."""
    if (start := natural_start(at, x, k)) is None:
        return None
    now, after = normal_forms(beyond(at, k, start), [x, shifted(x, k, 1)])[1]
    slacks = atoms([after], is_slack)
    line = combination(after, [x, ONE, *slacks], lambda atom: bool(atoms([atom], is_state)) and k in atom.free)
    if now is not x or line is None or line[0] is ZERO or len(slacks) > 1 or atoms(line[:1]):
        return None
    p, b, *error = line
    if (F := particular(p, b, k)) is None:
        return None
    (first,) = values_at(at, x, k, [start])
    weight = tidy(first - normal_forms(at, [substitute(F, {k: start})])[1][0])
    formula = F + weight * _homogeneous(at, p, k, start)
    if not slacks:
        return call("eq", x, formula), formula, start
    if error[0].rational is None:
        return None
    return call("le", *((x, formula) if error[0].rational < 0 else (formula, x))), formula, start


def _homogeneous(at: Attempt, p: Expr, k: Var, start: Expr) -> Expr:
    """The product of p from `start` up to k − 1."""
    if k not in p.free:
        return ONE if p is ONE else p ** affine(k - start).term
    if (H := multiplier(generic(p), k)) is not None:
        return tidy(H / substitute(H, {k: start}))
    i = at.fresh("i", INT)
    return Bind("product", (i,), (interval(start, k - 1),), replace(p, {k: i}))
