"""x[k + 1] = p(k)·x[k] + b(k), or `<=` or `>=` with p >= 0: the sequence is, or is bounded by, F(k) + c·H(k).

H solves the homogeneous recurrence, and Gosper's algorithm finds the particular solution F (variation of constants).

Reference: Elaydi, An Introduction to Difference Equations, section 1.2.
"""

from symbolic.language.build import all_of, eq, interval, le, product
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.search.core.attempt import Attempt
from verify.search.induction.invariants import by_invariant
from verify.search.induction.linear import apart, doubtful_divisor, natural_start, values_at
from verify.search.induction.principle import at_index, from_index, induction
from verify.search.sequences.atom_bounds import conclude, eliminated
from verify.search.sequences.gosper import multiplier, particular
from verify.search.sequences.moves import without_sequences
from verify.search.sequences.reduction import (
    beyond,
    is_slack,
    is_state,
    needs_its_terms,
    normal_forms,
    outermost,
    seems_of_terms,
)
from verify.search.sequences.unfolding import is_term, unfold_terms
from verify.search.terms.linear import affine, combination, factors, shifted
from verify.search.terms.rational import powers_product, tidy


def by_variation_of_constants(at: Attempt) -> None:
    terms = outermost([at.goal.conclusion], is_term)
    for x in sorted(terms, key=lambda x: affine(x.args[1]).offset):
        for k in (k for k in x.args[1].free if x.sort.is_real and k.sort == INT):
            if (found := first_order_solution(at, x, k)) is not None:
                statement, formula, start = found
                constant = product(f**n for f, n in factors(formula)[1] if k not in f.free)
                if (divisor := doubtful_divisor(at, constant)) is not None:
                    return apart(at, divisor)
                at = from_index(unfold_terms(at), k, start)
                if "product" in formula.ops:  # the step needs its sign
                    at = at.have(statement, lambda side: by_invariant(without_sequences(side)))
                else:
                    at = at_index(induction(at, k, statement, start), k)
                rest = at.rewrite(x, formula) if statement.op == "eq" else eliminated(at, x, statement, sure=True)
                return without_sequences(rest).solve() if rest and not needs_its_terms(rest) else conclude(rest or at)
    return None


def first_order_solution(at: Attempt, x: Expr, k: Var) -> tuple[Expr, Expr, Expr] | None:
    """What is known of x from some index on, the formula in it, and that index."""
    if (start := natural_start(at, x, k)) is None:
        return None
    now, after = normal_forms(beyond(at, k, start), [x, shifted(x, k, 1)])[1]
    slacks = outermost([after], is_slack)
    line = combination(after, [x, ONE, *slacks], lambda atom: bool(outermost([atom], is_state)) and k in atom.free)
    if now is not x or line is None or line[0] is ZERO or len(slacks) > 1 or outermost(line[:1], is_state):
        return None
    p, b, *error = line
    if error and error[0].rational is None:
        return None
    (first,), H = values_at(at, x, k, [start]), _homogeneous(at, p, k, start)
    side = 0 if not error else 1 if seems_of_terms(at, le(error[0], 0)) else -1
    i = at.fresh("i", INT)
    past, b_i = interval(start, k - 1), substitute(b, {k: i})
    if (F := particular(p, b, k)) is not None:
        formula = F + tidy(first - values_at(at, F, k, [start])[0]) * H
    elif k not in p.free:
        formula = first * H + Bind("sum", (i,), (past,), b_i if p is ONE else p ** (k - 1 - i) * b_i)
    elif side >= 0 and seems_of_terms(at, all_of(le(1, p), le(0, b))):  # Gronwall's lemma
        formula, side = H * (first + Bind("sum", (i,), (past,), b_i)), 1
    else:
        return None
    return eq(x, formula) if side == 0 else le(*(x, formula)[::side]), formula, start


def _homogeneous(at: Attempt, p: Expr, k: Var, start: Expr) -> Expr:
    """The product of p from `start` up to k − 1."""
    if k not in p.free:
        return ONE if p is ONE else p ** affine(k - start).term
    constant, parts = factors(p)
    rate = powers_product(constant, ((f, n) for f, n in parts if k not in f.free))
    if (H := multiplier(tidy(p / rate), k)) is not None:
        return tidy(H / substitute(H, {k: start})) * _homogeneous(at, rate, k, start)
    i = at.fresh("i", INT)
    return Bind("product", (i,), (interval(start, k - 1),), replace(p, {k: i}))
