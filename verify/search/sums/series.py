"""Infinite series: their values from the table of facts, and whether they converge.

Reference: Rudin, Principles of Mathematical Analysis, chapter 3.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from itertools import product as cartesian_product
from operator import mul
from typing import cast

import numpy as np

from symbolic.language.build import FALSE, OO, call, conjuncts, eq, le, negate, product, total
from symbolic.language.traversal import body_at, substitute
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.rules import facts, sums
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.sums import ends
from verify.numeric import probe
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.connectives import introduced
from verify.search.sequences.antiderivatives import integral_bounds
from verify.search.sequences.moves import first_proof, parameters, without_sequences
from verify.search.sequences.ranges import (
    both_converge,
    index_for,
    is_finite,
    over,
    reindex,
    split,
    termwise,
    with_body,
    with_parts,
)
from verify.search.sequences.reduction import abstract, outermost, seems_termwise
from verify.search.sums.summation import open_series, sums_in
from verify.search.sums.telescoping import by_mean_value
from verify.search.terms.linear import affine, combination, factors, generic, is_power, shifted

Row = tuple[str, tuple[Expr, ...]]
"""A fact and the values at which it is used."""
COMPLEX_SERIES = ("geometric", "exp")
REAL_SERIES = ("log", "sin", "cos", "sinh", "cosh", "atan", "atanh")
HIGHEST_DEGREE = 4


def _ratios(f: Expr, i: Var) -> list[Expr]:
    """The x for which f might be a coefficient times x^i or x^(2i), up to sign."""
    powers = [
        (atom.args[0], n)
        for g, n in factors(generic(f))[1]
        for atom in outermost([g], is_power)
        if atom.args[1] is i and i not in atom.args[0].free
    ]
    exponentials = [g**n for g, n in factors(generic(f))[1] if g.op == "exp" and i in g.free]
    whole = product(base**n for base, n in dict(powers).items()) * product(
        substitute(g, {i: 1}) / substitute(g, {i: 0}) for g in exponentials
    )
    even = [(base, n) for base, n in dict(powers).items() if base is not Num(-1)]
    half = [product(base ** (n // 2) for base, n in even)] if all(n % 2 == 0 for _, n in even) else []
    return list(dict.fromkeys((whole, *half)))


def _families(f: Expr, i: Var) -> Iterator[Sequence[Row]]:
    for x in _ratios(f, i):
        yield from ([(f"{name}-series", (x,))] for name in (*COMPLEX_SERIES, *(REAL_SERIES if x.sort.is_real else ())))
        yield [("negative-binomial-series", (x, Num(m))) for m in range(HIGHEST_DEGREE + 1)]
    yield [("zeta-two", ()), ("zeta-four", ())]


def _equation(row: Row) -> tuple[Bind, Expr]:
    series, value = conjuncts(facts.instance(*row)[1])[-1].args
    return cast(Bind, series), value


def by_known_series(at: Attempt) -> None:
    first_proof(at, (prover for series in open_series(at) for prover in _evaluations(at, series)), 0.7)


def _evaluations(at: Attempt, series: Bind) -> Iterator[Prover]:
    i, first = index_for(at, series), ends(series)[0]
    f = body_at(series, i)
    for family in _families(f, i):
        known = [_equation(row)[0] for row in family]
        bodies = [generic(body_at(other, i)) for other in known]
        for shift in dict.fromkeys(affine(s).term for s in (first - ends(known[0])[0], ZERO, ONE, -ONE)):
            at.check_time()
            weights = combination(generic(shifted(f, i, shift)), bodies, lambda atom: i in atom.free)
            if used := [(row, w) for row, w in zip(family, weights or (), strict=False) if w is not ZERO]:
                yield partial(_evaluate, series, i, shift, used)


def _evaluate(series: Bind, i: Var, shift: Expr, used: Sequence[tuple[Row, Expr]], at: Attempt) -> None:
    """Shifted, the series is a combination of the tails of known ones. Add that it converges, and put in its value."""
    start = affine(ends(series)[0] - shift).term
    moved = over(with_body(series, i, shifted(body_at(series, i), i, shift)), start, OO)
    equations: list[tuple[Expr, Expr]] = [(ONE, eq(series, moved))]
    value: Expr = ZERO
    tails = []
    given = at.goal.hypotheses
    for row, weight in used:
        known, whole = _equation(row)
        at, first = at.fact(row[0], *row[1]), ends(known)[0]
        equations.append((weight, eq(known, whole)))
        tails.append(known if start is first else over(known, start, OO))
        head = ZERO if start is first else over(known, first, start - 1)
        if head is not ZERO:
            at = with_parts(at, known, (head, tails[-1]))
            equations.append((-weight, eq(known, head + tails[-1])))
        value += weight * (whole - head)
    weights = (ONE, *(-weight for _, weight in used))
    at = termwise(at, "eq", (moved, *tails), weights)
    equations.append((ONE, eq(total(map(mul, weights, (moved, *tails))), 0)))
    at = both_converge(reindex(at, series, moved, shift), series, moved)
    premises, form = tuple(e for _, e in equations), total(w * slack(e) for w, e in equations)
    at = at.have(eq(series, value), lambda side: side.close(combine, premises, form))
    at.keep((*given, is_finite(series), eq(series, value)).__contains__).rewrite(series, value).solve()


def by_majorant(at: Attempt) -> None:
    """Convergence, and a bound on the size, by comparison with a geometric or a telescoping series."""

    def ways(series: Bind) -> Iterator[Prover]:
        i, first = index_for(at, series), ends(series)[0]
        f = body_at(series, i)
        for crude, head in cartesian_product((False, True), (0, 1, 2, 4, 16)):
            tail = over(series, first + head, OO) if head else series
            start = ends(tail)[0]
            any_will_do = at.goal.conclusion is is_finite(series)
            if crude and not any_will_do:
                return
            for g, G in _crude_majorants(i) if crude else _majorants(f, i, start, any_will_do):
                at.check_time()
                if seems_termwise(at, i, start, OO, le(call("abs", f), g)) and _has_values(at, g, i, start):
                    yield partial(_dominate, series, head, with_body(tail, i, g), G)

    wanted = [s for s in open_series(at) if at.goal.conclusion is is_finite(s) or s in outermost([at.goal.conclusion])]
    first_proof(at, (prover for series in wanted for prover in ways(series)), 0.3)


def _has_values(at: Attempt, g: Expr, i: Var, start: Expr) -> bool:
    first = substitute(g, {i: start})
    points = probe.samples(parameters(at), sorted(first.free, key=repr), 20)
    return bool(np.isfinite(probe.values(first, points)).any())


def _majorants(f: Expr, i: Var, start: Expr, any_will_do: bool) -> Iterator[tuple[Expr, Expr | None]]:
    """Each with the integral whose differences it is, if it comes from one."""
    x = _ratios(f, i)[0]
    size = call("abs", x) if x.free else x if probe.values(x, {})[0].real >= 0 else -x
    terms: list[Expr] = [] if size is ONE else [call("abs", substitute(f, {i: start})) * size ** (i - start), size**i]
    yield from ((g, None) for g in terms)
    if any_will_do:
        yield from ((shifted(G, i, 1) - G, G) for G in islice(integral_bounds(f, i), 2))


def _crude_majorants(i: Var) -> Iterator[tuple[Expr, None]]:
    for g in (1 / (i * (i + 1)), 1 / call("sqrt", i) - 1 / call("sqrt", i + 1)):
        yield from ((c * g, None) for c in (1, 4, 100))


def _dominate(series: Bind, head: int, bound: Bind, G: Expr | None, at: Attempt) -> None:
    first, (i,) = ends(series)[0], bound.variables
    tail = over(series, first + head, OO) if head else series
    *finite, each, at = at.apply(sums.dominated, tail, bound)
    each, f = without_sequences(introduced(each)), body_at(series, i)
    if G is None:
        each.solve()
    else:
        by_mean_value(f, G, i, each.rewrite(call("abs", f), f))
    for side in finite:
        (side if G is None else termwise(side, "eq", (bound,), (ONE,), i, G)).solve()
    if head:
        at = split(at, series, (*(affine(first + j).term for j in range(head)), tail))
    (at if at.goal.conclusion.op == "finite" else abstract(at, lambda atom: atom is tail)).solve()


def by_divergence(at: Attempt) -> None:
    """From terms that stay away from 0, or that are no smaller than those of the harmonic series."""

    def diverges(series: Bind, start: Expr, c: Expr, at: Attempt) -> None:
        at.close(sums.diverges, series, start, c)

    def ways(series: Bind) -> Iterator[Prover]:
        for start in (affine(ends(series)[0] + head).term for head in (0, 2, 16)):
            value = body_at(series, start)
            yield from (partial(diverges, series, start, c) for c in (value, value / 2, ONE / 1000, -ONE / 1000))

    denied = [negate(at.goal.conclusion), *(at.goal.hypotheses if at.goal.conclusion is FALSE else ())]
    first_proof(at, (way for s in sums_in(at, infinite=True) if is_finite(s) in denied for way in ways(s)), 0.2)
