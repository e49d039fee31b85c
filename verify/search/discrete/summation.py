"""Sums by their terms: closed forms, comparison term by term, and comparison with an integral.

References: Petkovšek, Wilf and Zeilberger, A = B, chapter 5 (Gosper's algorithm); Apostol, Calculus I, Section 10.13.
"""

from collections.abc import Iterator
from functools import lru_cache, partial
from importlib import import_module
from itertools import product as cartesian_product
from typing import cast

from symbolic.language.build import OO, TRUE, call, forall, interval, le, product, total
from symbolic.language.parse import parse
from symbolic.language.sorts import INT
from symbolic.language.syntax import LanguageError
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.polynomials import Ring
from verify.kernel.rules import logic, sums
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.sums import ends
from verify.numeric import probe
from verify.search.algebra.forms import same_as, tidy, vanishes
from verify.search.algebra.structure import introduced
from verify.search.analysis.monotonic import rises
from verify.search.attempt import Attempt, Prover
from verify.search.discrete.forms import absorbed, affine, by_monomial, combination, factors, generic, shifted
from verify.search.discrete.linear import apart, doubtful_divisor
from verify.search.discrete.ranges import (
    index_for,
    is_finite,
    is_range,
    normalise_ranges,
    over,
    ranges_in,
    split,
    termwise,
    with_body,
)
from verify.search.discrete.reduction import abstract, atoms, generalise, is_state
from verify.search.discrete.steps import earliest_proof, first_proof, knows, parameters, plain

FURTHEST_DISPERSION = 8
HEADS = (0, 1, 2, 4, 8, 16, 32, 64, 128)
"""How many terms to add exactly before the rest is compared with an integral."""


def antidifference(f: Expr, i: Var) -> Expr | None:
    """F with F(i + 1) − F(i) = f(i)."""
    ring = Ring([f])
    top, bottom = ring.quotient(f)
    groups = by_monomial(ring, top, lambda atom: i in atom.free and atom is not i)
    kinds = [product(atom**n for atom, n in zip(ring.atoms, monomial, strict=False)) for monomial in groups]
    terms = [
        ring.expression(c) * kind / ring.expression(bottom) for c, kind in zip(groups.values(), kinds, strict=True)
    ]
    parts = [_gosper(term, i) for term in terms]
    if None not in parts:
        return total(cast(list[Expr], parts))
    pieces = [tidy(term) for term in terms] + [tidy(shifted(term, i, -1)) for term in terms]
    differences = [generic(shifted(piece, i, 1) - piece) for piece in pieces]
    weights = combination(generic(f), differences, lambda atom: i in atom.free)
    return None if weights is None else total(w * piece for w, piece in zip(weights, pieces, strict=True))


def _gosper(f: Expr, i: Var) -> Expr | None:
    """With f(i + 1)/f(i) = a(i)/b(i)·c(i + 1)/c(i), solve a(i)·x(i + 1) − b(i − 1)·x(i) = c(i) for a polynomial x."""
    constant, parts = factors(generic(shifted(f, i, 1) / f))
    if any(i in atom.free and atom is not i for atom in Ring(g for g, _ in parts).atoms):
        return None
    above, below = [g for g, n in parts for _ in range(n)], [g for g, n in parts for _ in range(-n)]
    c: Expr = ONE
    for h in range(1, FURTHEST_DISPERSION + 1):
        for g in [g for g in above if i in g.free]:
            if match := next((m for m in below if vanishes(g - shifted(m, i, h))), None):
                above.remove(g)
                below.remove(match)
                c = c * product(shifted(g, i, -j) for j in range(1, h + 1))
    a, b = constant * product(above), shifted(product(below), i, -1)
    ring = Ring([i, c])
    powers = [i**d for d in range(int(ring.polynomial(c).degrees()[0]) + 3)]
    weights = combination(c, [a * shifted(x, i, 1) - b * x for x in powers], lambda atom: atom is i)
    return None if weights is None else absorbed(b * total(w * x for w, x in zip(weights, powers, strict=True)) / c * f)


def sums_in(at: Attempt, *, infinite: bool = False) -> list[Bind]:
    return [binder for binder in ranges_in(at, infinite=infinite) if binder.op == "sum"]


def open_series(at: Attempt) -> list[Bind]:
    """Those whose value the goal holds, or whose convergence it is to show."""
    asked = [node.args[0] for node in subterms(at.goal.conclusion) if node.op == "finite"]
    return [s for s in sums_in(at, infinite=True) if s in asked or s in atoms(at.goal.statements)]


def long_enough(at: Attempt, binder: Bind, count: int) -> Attempt:
    """The goal when the range has at least this many terms, once the other cases are solved."""
    first, last = ends(binder)
    if last is OO or knows(at, condition := le(first + count, last + 1)):
        return at
    onward, short = at.apply(logic.cases, condition)
    (short if count else split(short, binder, ())).solve()
    return onward


def telescoped(at: Attempt, binder: Bind, i: Var, F: Expr) -> Attempt:
    at = termwise(long_enough(at, binder, 0), "eq", (binder,), (ONE,), i, F)
    return at.rewrite(binder, at.goal.hypotheses[-1].args[1])


def by_antidifference(at: Attempt) -> None:
    for binder in (*sums_in(at), *open_series(at)):
        i = index_for(at, binder)
        if (F := antidifference(body_at(binder, i), i)) is not None:
            constant = product(f**n for f, n in factors(F)[1] if i not in f.free)
            if (divisor := doubtful_divisor(at, constant)) is not None:
                return apart(at, divisor)
            return telescoped(at, binder, i, F).solve()
    return None


def by_terms(at: Attempt) -> None:
    first_proof(at, (_by_triangle, _by_comparison, _by_signs), 0.7)


def _by_triangle(at: Attempt) -> None:
    goal = at.goal.conclusion
    for node in atoms([goal], lambda atom: atom.op == "abs" and atom.args[0] in sums_in(at))[:1]:
        binder = cast(Bind, node.args[0])
        sizes = with_body(binder, binder.variables[0], call("abs", binder.body))
        bounded = at.then(sums.dominated, binder, sizes).have(replace(goal, {node: sizes}))
        abstract(generalise(bounded, node), is_state).solve()


def _by_comparison(at: Attempt) -> None:
    """An inequality between sums over one range holds for each term, given an equal share of what is left over."""
    if at.goal.conclusion.op not in ("le", "lt") or not is_comparison(at.goal.conclusion):
        return
    at = normalise_ranges(at)
    binders = concluded_sums(at)
    if not binders or any(ends(binder) != ends(binders[0]) for binder in binders):
        return
    if (found := combination(-slack(at.goal.conclusion), [*binders, -ONE], binders.__contains__)) is None:
        return
    *weights, rest = found
    i, (first, last) = index_for(at, *binders), ends(binders[0])
    terms = total(w * body_at(binder, i) for w, binder in zip(weights, binders, strict=True))

    def compare(share: Expr, at: Attempt) -> None:
        at = at if share is ZERO else long_enough(at, binders[0], 1)
        abstract(termwise(at, "le", binders, weights, i, share * i), is_state).solve()

    shares = dict.fromkeys((ZERO,) if last is OO else (ZERO, tidy(rest / (last + 1 - first))))
    first_proof(at, (partial(compare, c) for c in shares if plausible(at, i, first, last, le(terms, c))), 0.6)


def concluded_sums(at: Attempt) -> list[Bind]:
    return [cast(Bind, atom) for atom in atoms([at.goal.conclusion]) if atom.op == "sum" and is_range(atom)]


def plausible(at: Attempt, i: Var, first: Expr, last: Expr, statement: Expr) -> bool:
    inside = (le(first, i),) if last is OO else (le(first, i), le(i, last))
    return not probe.looks_false((*parameters(at), *inside), statement)


def _by_signs(at: Attempt) -> None:
    """A sum of terms that are not negative is not negative, and is at least its first term."""
    signed = at
    for binder in (*sums_in(at), *sums_in(at, infinite=True)):
        i, (first, last) = index_for(at, binder), ends(binder)
        each = forall(i, interval(first, last), le(0, body_at(binder, i))) if binder.sort.is_real else None
        if each and binder in atoms([at.goal.conclusion]) and at.shows(each):
            if last is OO or knows(at, le(first, last)):
                signed = signed.then(sums.split_range, binder, (first, binder := over(binder, first + 1, last)))
            signed = termwise(signed, "le", (binder,), (-ONE,))
    if signed is not at:
        abstract(signed, is_state).solve()


@lru_cache(maxsize=256)
def antiderivative(f: Expr, i: Var) -> Expr | None:
    """By SymPy, as a term in a real variable of the same name."""
    sympy, bridge = import_module("sympy"), import_module("symbolic.bridge")
    names = {f"v{n}": Var(x.name) if x is i else x for n, x in enumerate(sorted(f.free, key=repr))}
    symbols = {
        x: sympy.Symbol(name, positive=x is i or None) for name, x in zip(names, sorted(f.free, key=repr), strict=True)
    }
    if i not in symbols or any(not x.sort.is_real for x in symbols) or any(i in x.free for x in atoms([f], is_state)):
        return None
    try:
        integrand = bridge.to_sympy(f, symbols)
        primitive = sympy.integrate(integrand, symbols[i], conds="none", heurisch=False, meijerg=False)
        if primitive.has(sympy.Integral, sympy.Piecewise, sympy.I):
            return None
        return parse(bridge.from_sympy(primitive), names)
    except (bridge.Untranslatable, LanguageError):
        return None


def integral_bounds(f: Expr, i: Var) -> Iterator[Expr]:
    """Functions whose differences approximate f: the integral by the rectangle, trapezoid and midpoint rules."""
    if (G := antiderivative(f, i)) is not None:
        x = Var(i.name)
        for shift, correction in ((0, ZERO), (1, ZERO), (0, f / 2), (ONE / 2, ZERO)):
            yield substitute(G, {x: i - shift}) - correction


def by_integral(at: Attempt) -> None:
    first_proof(at, (prover for binder in concluded_sums(at) for prover in _comparisons(at, binder)), 0.5)


def _comparisons(at: Attempt, binder: Bind) -> Iterator[Prover]:
    i, (first, last), X = index_for(at, binder), ends(binder), at.fresh("X")
    f, goal = body_at(binder, i), replace(at.goal.conclusion, {binder: X})
    for head in () if not f.sort.is_real else HEADS if isinstance(first, Num) else HEADS[:3]:
        start = affine(first + head).term
        given = (*parameters(at), TRUE if last is OO else le(start, last + 1))
        for G, sign in cartesian_product(integral_bounds(f, i), (1, -1)):
            at.check_time()
            estimate = total(body_at(binder, first + j) for j in range(head)) - substitute(G, {i: start})
            estimate += ZERO if last is OO else substitute(G, {i: last + 1})
            each = le(sign * f, sign * (shifted(G, i, 1) - G))
            if plausible(at, i, start, last, each) and _suffices(
                (*given, le(sign * X, sign * estimate)), goal, X, estimate
            ):
                yield partial(_compare, binder, head, sign, i, G)


def _suffices(hypotheses: tuple[Expr, ...], conclusion: Expr, X: Var, estimate: Expr) -> bool:
    """Integers are relaxed, so that the samples reach far out."""
    real: dict[Expr, Expr] = {n: Var(n.name) for h in (conclusion, *hypotheses) for n in h.free if n.sort == INT}
    *given, bound, goal = (replace(s, real) for s in (*hypotheses, conclusion))
    at_estimate = replace(goal, {X: replace(estimate, real)})
    sampled = probe.values(replace(estimate, real), probe.samples(given, sorted(at_estimate.free, key=repr), 20))
    return (
        bool((sampled == sampled).any())
        and not probe.looks_false(given, at_estimate)
        and not probe.looks_false((*given, bound), goal)
    )


def _compare(binder: Bind, head: int, sign: int, i: Var, G: Expr, at: Attempt) -> None:
    first, last = ends(binder)
    at = at.have(is_finite(binder)) if last is OO else long_enough(at, binder, head)
    rest = over(binder, first + head, last) if head else binder
    if head:
        at = split(at, binder, (*(affine(first + j).term for j in range(head)), rest))
    f = sign * body_at(binder, i)
    each = forall(i, interval(*ends(rest)), le(f, shifted(sign * G, i, 1) - sign * G))
    at = at.have(
        each,
        lambda side: earliest_proof(plain(introduced(side)), (partial(_by_mean_value, f, sign * G, i), Attempt.solve)),
    )
    abstract(termwise(at, "le", (rest,), (Num(sign),), i, sign * G), lambda atom: atom is rest).solve()


def _by_mean_value(f: Expr, G: Expr, i: Var, at: Attempt) -> None:
    """G(i + 1) − G(i) >= f(i), if G' >= f(i) between the two."""
    x = at.fresh("x")
    at = rises(at, x, replace(G, {i: x}) - f * x, i, i + 1)
    same_as(at, at.goal.hypotheses[-1])
