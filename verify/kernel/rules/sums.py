"""Sums, products and series over a range of integers, and powers of a matrix as repeated products.

Reference: Rudin, Principles of Mathematical Analysis, chapter 3.
"""

from itertools import pairwise
from typing import cast

from symbolic.language.build import (
    LINE,
    MINUS_OO,
    OO,
    TRUE,
    all_of,
    any_of,
    call,
    eq,
    exists,
    forall,
    implies,
    interval,
    le,
    lt,
    membership,
    ne,
    product,
    total,
)
from symbolic.language.signatures import INTERVALS
from symbolic.language.sizes import dimensions, is_declared, is_sized
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at, fresh
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.goal import Goal, Rejected, Subgoals, require, rule
from verify.kernel.polynomials import Ring


def ends(binder: Bind) -> tuple[Expr, Expr]:
    """The first and the last index of a sum or product; the last may be `oo`."""
    require(binder.op in ("sum", "product"), "this is not a sum or a product")
    is_open = None in (binder.sort.shape or ()) and not (is_declared(binder) and is_sized(binder))
    require(not is_open, "the size of the terms is not fixed")
    return integer_ends(binder.args[0])


def integer_ends(domain: Expr) -> tuple[Expr, Expr]:
    """The least and the greatest integer of an interval."""
    require(domain.op in INTERVALS, "the range is not an interval")
    low, high = domain.args
    require(low.sort.is_real and high is not MINUS_OO, "the range has no first index")
    if low.sort == INT:
        first = low if domain.op[0] == "[" else low + 1
    else:
        first = call("ceil", low) if domain.op[0] == "[" else call("floor", low) + 1
    if high is OO:
        return first, OO
    if high.sort == INT:
        return first, high if domain.op[1] == "]" else high - 1
    return first, call("floor", high) if domain.op[1] == "]" else call("ceil", high) - 1


@rule
def split_range(goal: Goal, whole: Bind, parts: tuple[Expr, ...]) -> Subgoals:
    """A sum is the sum of its consecutive parts, and a product their product; with no parts the range is empty.

    A part is one index, or the same binder over a stretch of the range. A series converges exactly when its tail does.
    """
    first, last = ends(whole)
    stretches = [(part, part) if part.sort == INT else _stretch(whole, part) for part in parts]
    require(all(high is not OO for _, high in stretches[:-1]), "only the last part may be infinite")
    require((last is OO) == bool(stretches and stretches[-1][1] is OO), "the parts do not reach the end of the range")
    conditions = [_same(a + 1, b) for (_, a), (b, _) in pairwise(stretches)]
    conditions += [le(low, high + 1) for low, high in stretches if high is not low and high is not OO]
    conditions += [_same(first, stretches[0][0]), _same(last, stretches[-1][1])] if parts else [lt(last, first)]
    values = [body_at(whole, part) if part.sort == INT else part for part in parts]
    if not values and whole.sort.is_matrix and is_declared(whole):
        values = [call("zeros", dimensions(whole).rows, dimensions(whole).columns)]
        conditions += [le(1, n) for n in sorted(dimensions(whole).parts, key=hash) if n.op != "dim"]
    require(values or whole.sort.is_number, "an empty sum of vectors is not unfolded")
    equation = eq(whole, (total if whole.op == "sum" else product)(values))
    if last is OO:
        require(whole.op == "sum", "an infinite product is not split")
        equation = all_of(call("iff", _finite(whole), _finite(parts[-1])), implies(_finite(whole), equation))
    return *goal.needs(*conditions), goal.assuming(equation)


@rule
def reindex(goal: Goal, old: Bind, new: Bind, shift: Expr, direction: int) -> Subgoals:
    """Putting `shift + direction·j` for the index, with direction ±1, changes no sum or product."""
    (first, last), (low, high) = ends(old), ends(new)
    require(old.op == new.op and shift.sort == INT, "the two are not of one kind, or the shift is not an integer")
    require(direction == 1 or (direction == -1 and OO not in (last, high)), "only a finite range can be reversed")
    require((last is OO) == (high is OO), "one range is finite and the other is not")
    j = _index(goal, old, new, shift)
    images = (shift + low, OO if high is OO else shift + high) if direction == 1 else (shift - high, shift - low)
    terms_agree = eq(body_at(old, shift + j if direction == 1 else shift - j), body_at(new, j))
    unchanged = terms_agree.args[0] is terms_agree.args[1]
    return (
        *goal.needs(
            *map(_same, (first, last), images), TRUE if unchanged else forall(j, interval(low, high), terms_agree)
        ),
        goal.assuming(eq(old, new), call("iff", _finite(old), _finite(new)) if last is OO else TRUE),
    )


@rule
def termwise(goal: Goal, relation: str, sums: tuple[Bind, ...], weights: tuple[Expr, ...], F: Bind) -> Subgoals:
    """If Σⱼ wⱼ·fⱼ(i) <= F(i + 1) - F(i) for a <= i <= b, then Σⱼ wⱼ·Σ fⱼ <= F(b + 1) - F(a); and the same with `==`.

    This is linearity, comparison and telescoping at once. For series F must tend to 0, and each must converge, except
    that an equation shows that the first one does, if its weight is 1.
    """
    require(relation in ("le", "eq") and F.op == "sequence" and len(sums) == len(weights) > 0, "the form is wrong")
    require(all(s.op == "sum" and s.sort.is_number for s in sums), "these are not sums of numbers")
    require(all(w.sort.is_number for w in weights) and F.body.sort.is_number, "a weight or F is not a number")
    first, last = ends(sums[0])
    require(all(ends(s) == (first, last) for s in sums), "the ranges differ")
    i = _index(goal, *sums, *weights, F)
    terms = total(w * body_at(s, i) for w, s in zip(weights, sums, strict=True))
    each = forall(i, interval(first, last), call(relation, terms, body_at(F, i + 1) - body_at(F, i)))
    whole = total(w * s for w, s in zip(weights, sums, strict=True))
    if last is not OO:
        long_enough = TRUE if F.body is ZERO else le(first, last + 1)
        return *goal.needs(long_enough, each), goal.assuming(
            call(relation, whole, body_at(F, last + 1) - body_at(F, first))
        )
    given = sums[1:] if relation == "eq" and weights[0] is ONE else sums
    vanishes = (
        TRUE if F.body is ZERO else _tends_to(Bind("limit", (i,), (interval(first, OO), OO), body_at(F, i)), ZERO)
    )
    return (
        *goal.needs(*map(_finite, given), vanishes, each),
        goal.assuming(_finite(sums[0]), call(relation, whole, -body_at(F, first))),
    )


@rule
def dot_sum(goal: Goal, vectors: Bind, v: Expr) -> Subgoals:
    """An inner product with a finite sum is the sum of the inner products."""
    require(vectors.op == "sum" and vectors.sort == VECTOR and ends(vectors)[1] is not OO, "this is not a finite sum")
    i = fresh(vectors.variables[0].name, vectors.free | v.free, INT)
    return (
        goal.assuming(
            eq(call("dot", vectors, v), Bind("sum", (i,), vectors.args, call("dot", body_at(vectors, i), v)))
        ),
    )


@rule
def exchange(goal: Goal, old: Bind, new: Bind) -> Subgoals:
    """Two finite double sums are equal if they add the same terms over the same pairs, by rows and by columns."""
    rows, columns = old.body, new.body
    if not (
        isinstance(rows, Bind) and isinstance(columns, Bind) and old.op == new.op == rows.op == columns.op == "sum"
    ):
        raise Rejected("these are not double sums")
    require(all(ends(s)[1] is not OO for s in (old, new, rows, columns)), "a range is not finite")
    i = _index(goal, old, new)
    j = _index(goal, new, old, i)
    row, column = cast(Bind, body_at(old, i)), cast(Bind, body_at(new, j))
    by_rows = all_of(membership(i, old.args[0]), membership(j, row.args[0]))
    by_columns = all_of(membership(j, new.args[0]), membership(i, column.args[0]))
    alike = TRUE if body_at(row, j) is body_at(column, i) else eq(body_at(row, j), body_at(column, i))
    same = all_of(implies(by_rows, all_of(by_columns, alike)), implies(by_columns, by_rows))
    return *goal.needs(forall(i, LINE, forall(j, LINE, same))), goal.assuming(eq(old, new))


@rule
def attained(goal: Goal, extreme: Bind) -> Subgoals:
    """Of finitely many numbers, at least one, there is a least and a greatest."""
    require(extreme.op in ("inf", "sup") and extreme.variables[0].sort == INT, "this is not an extreme over integers")
    first, last = integer_ends(extreme.args[0])
    require(last is not OO, "the range is not finite")
    i = fresh(extreme.variables[0].name, extreme.free, INT)
    somewhere = exists(i, extreme.args[0], eq(extreme, body_at(extreme, i)))
    return *goal.needs(le(first, last)), goal.assuming(_finite(extreme), somewhere)


@rule
def dominated(goal: Goal, series: Bind, bound: Bind) -> Subgoals:
    """If |f(i)| <= g(i) throughout and Σ g converges, then Σ f converges and |Σ f| <= Σ g (Theorem 3.25).

    For a finite range this is the triangle inequality.
    """
    require(series.op == bound.op == "sum" and ends(series) == ends(bound), "these are not sums over one range")
    first, last = ends(series)
    i = _index(goal, series, bound)
    each = forall(i, interval(first, last), le(call("abs", body_at(series, i)), body_at(bound, i)))
    return (
        *goal.needs(_finite(bound) if last is OO else TRUE, each),
        goal.assuming(_finite(series) if last is OO else TRUE, le(call("abs", series), bound)),
    )


@rule
def diverges(goal: Goal, series: Bind, start: Expr, c: Expr) -> Subgoals:
    """A series diverges if from some index on |f(i)| >= |c|, or f(i)/c >= 1/i, for some c != 0 (3.23 and 3.28)."""
    require(series.op == "sum" and ends(series)[1] is OO and start.sort == INT, "this is not a series")
    i = _index(goal, series, start, c)
    f, tail = body_at(series, i), interval(start, OO)
    large = forall(i, tail, le(call("abs", c), call("abs", f)))
    harmonic = [all_of(le(1, start), forall(i, tail, le(1, i * f / c)))] if f.sort.is_real else []
    return *goal.needs(ne(c, 0), any_of(large, *harmonic)), goal.assuming(call("not", _finite(series)))


@rule
def partial_sums(goal: Goal, series: Bind) -> Subgoals:
    """A series or an infinite product is the limit of its partial sums or products."""
    first, last = ends(series)
    require(last is OO, "the range is finite")
    n = fresh("n", (*goal.free, *series.free, *series.variables), INT)
    partial = Bind(series.op, series.variables, (interval(first, n),), series.body)
    limit = Bind("limit", (n,), (interval(first, OO), OO), partial)
    return (goal.assuming(call("iff", _finite(series), _finite(limit)), implies(_finite(limit), eq(series, limit))),)


@rule
def matrix_power(goal: Goal, power: Expr, m: Expr, n: Expr) -> Subgoals:
    """M^(m + n) = M^m·M^n for integers m, n >= 0."""
    require(power.op == "matpow" and m.sort == n.sort == INT, "this is not an integer power of a matrix")
    M, exponent = power.args
    require(None not in (M.sort.shape or ()), "the size of the matrix is not known")
    return (
        *goal.needs(_same(exponent, m + n), le(0, m), le(0, n)),
        goal.assuming(eq(power, call("matpow", M, m) * call("matpow", M, n))),
    )


def _stretch(whole: Bind, part: Expr) -> tuple[Expr, Expr]:
    require(
        isinstance(part, Bind) and (part.op, part.variables, part.body) == (whole.op, whole.variables, whole.body),
        "a part has other terms than the whole",
    )
    return ends(cast(Bind, part))


def _index(goal: Goal, binder: Bind, *others: Expr) -> Var:
    return fresh(binder.variables[0].name, goal.free.union(binder.free, *(other.free for other in others)), INT)


def _same(a: Expr, b: Expr) -> Expr:
    """`a == b`, or `true` if the two are one polynomial."""
    if a is b:
        return TRUE
    ring = Ring([a, b])
    return TRUE if ring.quotient(a - b)[0].is_zero() and not ring.divisors else eq(a, b)


def _finite(binder: Expr) -> Expr:
    return call("finite", binder)


def _tends_to(limit: Bind, value: Expr) -> Expr:
    return all_of(_finite(limit), eq(limit, value))
