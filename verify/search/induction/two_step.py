"""Bounds on a solution of x[n + 2] = p·x[n + 1] + q·x[n], whose characteristic roots u, v have size at most r.

Let U be the solution that starts 0, 1, and write A = U[n + 1], B = q·U[n]. Then x[n + 1] = x[1]·A + x[0]·B. Since
A − u·U[n] = vⁿ, induction gives |A| <= (n + 1)·rⁿ and |B| <= n·rⁿ⁺¹, whether the roots are real, complex or equal.
Also p·A/2 + B = (uⁿ⁺¹ + vⁿ⁺¹)/2. For |u| = |v| = r these two are the Chebyshev polynomials, scaled.

Reference: Elaydi, An Introduction to Difference Equations, sections 2.3 and 2.5.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import cast

from symbolic.language.build import LINE, OO, WHOLE, all_of, call, eq, forall, implies, interval, le, product, total
from symbolic.language.matrices import entries
from symbolic.language.runs import Recurrence, solutions
from symbolic.language.runs import at as term_at
from symbolic.language.sorts import COMPLEX, INT, REAL, Sort, widest
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, App, Bind, Expr, Var
from verify.kernel.matrices import grid, literal
from verify.kernel.rules import arithmetic, logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric import probe
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.induction.linear import by_recurrence, characteristic_roots, natural_start, recurrence, values_at
from verify.search.induction.principle import from_index, indices, induction
from verify.search.sequences.atom_bounds import at_extreme, conclude
from verify.search.sequences.moves import first_proof, is_inequality, parameters, repeatedly, without_sequences
from verify.search.sequences.powers import through_anchors
from verify.search.sequences.reduction import abstract, generalise, is_state, outermost, seems_of_terms, without_roots
from verify.search.sequences.triangle import size, size_of, triangle
from verify.search.sequences.unfolding import unfold_terms, with_entries, with_start_values
from verify.search.terms.linear import affine, factors, is_power
from verify.search.terms.rational import identity, tidy

_u, _v, _r, _n = Var("u", COMPLEX), Var("v", COMPLEX), Var("r"), Var("n", INT)


def fundamental(p: Expr, q: Expr, n: Expr) -> tuple[Expr, Expr]:
    """U[n] and U[n + 1]."""
    sort = widest(REAL, p.sort, q.sort)
    U, j, a, b = Var("U", sort.sequences), Var("j", INT), Var("p", sort), Var("q", sort)
    step = Bind("sequence", (j,), (), a * term_at(U, j + 1) + b * term_at(U, j))
    (solution,) = solutions([Recurrence(U, {0: ZERO, 1: ONE}, 2, step, call("table", 0))])
    solution = substitute(solution, {a: p, b: q})
    return term_at(solution, n), term_at(solution, App("add", (n, ONE)))


def _lemma(sort: Sort, chebyshev: bool) -> Expr:
    """Only with the bounds that will be used, since its proof is printed."""
    p, q = Var("p", sort), Var("q", sort)
    roots = all_of(eq(_u + _v, p), eq(_u * _v, -q), le(size(_u), _r), le(size(_v), _r))
    statement = implies(roots, all_of(*_sizes(p, q)[: 2 + chebyshev]))
    statement = forall(_n, interval(0, OO), statement)
    for x in (_r, _v, _u, q, p):
        statement = forall(x, WHOLE if x.sort == COMPLEX else LINE, statement)
    return statement


def _sizes(p: Expr, q: Expr) -> tuple[Expr, Expr, Expr]:
    before, A = fundamental(p, q, _n)
    B, power = q * before, _r**_n
    return le(size(A), (_n + 1) * power), le(size(B), _n * _r * power), le(size(p * A / 2 + B), _r * power)


def _prove_lemma(chebyshev: bool, at: Attempt) -> None:
    at = at.keep(lambda h: False)
    while at.goal.conclusion.op == "forall":
        at = at.then(logic.fix, cast(Bind, at.goal.conclusion).variables[0])
    at = at.then(logic.suppose, at.goal.conclusion.args[1])
    by_sum, by_product = (h for h in at.goal.hypotheses if h.op == "eq")
    p, q = by_sum.args[1], -by_product.args[1]
    before, A = fundamental(p, q, _n)
    first, second = eq(A - _u * before, _v**_n), eq(A - _v * before, _u**_n)
    known: dict[Expr, Expr] = {_u: _r, _v: _r}
    drift = before * slack(by_product) - A * slack(by_sum)
    equations = (first, second)[: 1 + chebyshev]
    premises = (*equations, by_sum, by_product)

    def step(at: Attempt) -> None:
        *lines, grows, lags = through_anchors(unfold_terms(at)).apply(logic.split)
        for line, equation, root in zip(lines, equations, (_v, _u), strict=False):
            line.close(arithmetic.combine, premises, root * slack(equation) + drift)
        sizes = known | {A: (_n + 1) * _r**_n}
        _bound_as(grows, _u * A + _v * _v**_n, sizes, premises, _v * slack(first) + drift)
        _bound_as(lags, -1 * _u * _v * A, sizes, premises, A * slack(by_product))

    def base(at: Attempt) -> None:
        conclude(at.keep(lambda h: False))

    at = induction(at, _n, all_of(*equations, *_sizes(p, q)[:2]), 0, step=step, base=base)
    parts = at.then(logic.instantiate, at.goal.hypotheses[-1], (_n,)).apply(logic.split)
    for part in parts[:2]:
        part.solve()
    half = (_v * slack(first) + _u * slack(second) - A * slack(by_sum)) / 2 + before * slack(by_product)
    for mean in parts[2:]:
        _bound_as(mean, ONE / 2 * (_u * _u**_n + _v * _v**_n), known, premises, half)


def _bound_as(at: Attempt, form: Expr, known: Mapping[Expr, Expr], premises: tuple[Expr, ...], why: Expr) -> None:
    """Close |z| <= b, where z − form is `why`, which vanishes, and b is what the triangle inequality gives for form."""
    goal = at.goal.conclusion
    at = at.rewrite(goal.args[0].args[0], form, lambda side: side.close(arithmetic.combine, premises, why), (goal,))
    at, bound = triangle(at, form, known)
    at.close(arithmetic.combine, (le(size(form), bound),), slack(le(size(form), bound)))


@dataclass(frozen=True)
class Solution:
    """A term in k that satisfies the recurrence from the index `start`, where it takes the two values."""

    x: Expr
    k: Var
    p: Expr
    q: Expr
    start: Expr
    values: tuple[Expr, ...]

    @property
    def n(self) -> Expr:
        return affine(self.k - self.start - 1).term

    def parts(self, r: Expr, chebyshev: bool) -> list[tuple[Expr, Expr, Expr]]:
        """The term as a combination: each weight, with the basic solution that it multiplies and that one's bound."""
        x0, x1 = self.values
        p, q = (Var(name, widest(REAL, self.p.sort, self.q.sort)) for name in "pq")
        values = {p: self.p, q: self.q, _r: r, _n: self.n}
        A, B, mean = ((b.args[0].args[0], b.args[1]) for b in (substitute(b, values) for b in _sizes(p, q)))
        found = [(tidy(x1 - self.p * x0 / 2), *A), (tidy(x0), *mean)] if chebyshev else [(tidy(x1), *A), (tidy(x0), *B)]
        return [part for part in found if part[0] is not ZERO]


def by_root_bound(at: Attempt) -> None:
    if at.goal.conclusion.op in ("le", "lt") and is_comparison(at.goal.conclusion):
        at = with_start_values(at)
        for k in indices(at, lambda atom: is_state(atom) and atom.op in ("at", "entry"))[:1]:
            first_proof(at, _ways(at, k), 0.7)


def by_frobenius_norm(at: Attempt) -> None:
    """The square of a norm is at most the sum of the squares of the entries, and each of those has a bound."""
    goal = at.goal.conclusion
    for norm in outermost([goal], lambda t: t.op == "norm" and "matpow" in t.ops and t.args[0].sort.shape == (2, 2))[
        :1
    ]:
        if not is_inequality(goal) or norm.args[0].sort.kind != "real" or goal.args[0] not in (norm, norm**2):
            return
        squares = total(x**2 for x in entries(grid(norm.args[0])))
        bound = goal.args[1] ** 2 if goal.args[0] is norm else goal.args[1]
        if seems_of_terms(at, call(goal.op, squares, bound)):
            at = with_entries(at)
            at = at.have(call(goal.op, squares, bound), lambda side: by_root_bound(without_sequences(side)))
            at = at.have(le(0, goal.args[1]), lambda side: without_sequences(side).solve())
            at = at.keep((call(goal.op, squares, bound), le(0, goal.args[1])).__contains__)
            abstract(generalise(at, goal.args[1]) if goal.args[1].free else at).solve()


def _ways(at: Attempt, k: Var) -> Iterator[Prover]:
    subjects = [x for x in outermost([at.goal.conclusion], is_state) if k in x.free]
    for scale in (ONE, *_scales(at.goal.conclusion, k)) if len(subjects) <= 4 else ():
        for delay in (0, 1):
            found = [s for x in subjects if (s := _solution(at, x / scale, k, delay))]
            if len(found) < len(subjects) or all(s.q is ZERO for s in found):
                break
            for r in _radii(at, k) if scale is ONE else (ONE,):
                for chebyshev in sorted((False, True), key=lambda chebyshev: len(found[0].parts(ONE, chebyshev))):
                    if _promising(at, found, r, chebyshev, scale):
                        yield partial(_conclude, found, r, chebyshev)


def _scales(goal: Expr, k: Var) -> list[Expr]:
    """A recurrence with varying coefficients may have constant ones once the claimed bound is divided out."""
    bound = goal.args[1]
    if outermost([bound], is_state) or goal.args[0].op != "abs":
        return []
    scale = product(f**n for f, n in factors(bound)[1] if k in f.free)
    return [] if scale is ONE else [scale]


def _solution(at: Attempt, x: Expr, k: Var, delay: int) -> Solution | None:
    start = natural_start(at, x, k)
    coefficients = None if start is None else recurrence(at, x, k, start, most=2)
    if start is None or coefficients is None:
        return None
    q, p = coefficients if len(coefficients) == 2 else (ZERO, coefficients[0])
    return Solution(x, k, p, q, affine(start + delay).term, values_at(at, x, k, (start + delay, start + delay + 1)))


def _radii(at: Attempt, k: Var) -> Iterator[Expr]:
    bases = dict.fromkeys(power.args[0] for power in outermost([at.goal.conclusion], is_power) if k in power.free)
    real = [base for base in bases if base.sort.is_real and k not in base.free]
    yield from (*real, ONE, *(call("sqrt", base) for base in real))


def _bound(solution: Solution, r: Expr, chebyshev: bool) -> Expr:
    bounds = [App("mul", (size_of(weight), bound)) for weight, _, bound in solution.parts(r, chebyshev)]
    return App("add", tuple(bounds)) if len(bounds) == 2 else bounds[0] if bounds else ZERO


def _promising(at: Attempt, found: list[Solution], r: Expr, chebyshev: bool, scale: Expr) -> bool:
    """Do the roots seem to lie within r, and does the goal seem to hold with each term at either end of its range?"""
    hypotheses = (*parameters(at), *(le(0, s.n) for s in found))
    for s in found:
        gap = call("csqrt", s.p**2 + 4 * s.q)
        if probe.looks_false(hypotheses, le(call("max", size(s.p + gap), size(s.p - gap)), (2 + ONE / 10**5) * r)):
            return False
    extremes = (
        {outermost([s.x], is_state)[0]: sign * scale * _bound(s, r, chebyshev) for s in found} for sign in (1, -1)
    )
    return not any(probe.looks_false(hypotheses, replace(at.goal.conclusion, extreme)) for extreme in extremes)


def _conclude(found: list[Solution], r: Expr, chebyshev: bool, at: Attempt) -> None:
    at = repeatedly(without_sequences(at), without_roots)
    for s in found:
        at = from_index(at, s.k, affine(s.start + 1).term)
    given = at.goal.hypotheses
    for s in {(s.p, s.q, s.n): s for s in found}.values():
        at = _basic_bounds(at, s, r, chebyshev)
    bounds = {s.x: _bound(s, r, chebyshev) for s in found}
    for s in found:
        at = at.have(le(size(s.x), bounds[s.x]), partial(_by_parts, s, r, chebyshev))
    for s in (s for s in found if s.x.op == "div"):
        (x, scale), bound = s.x.args, bounds.pop(s.x)
        at = at.have(le(size(scale), scale), lambda side: without_sequences(side).solve()).fact(
            "bound-on-product", s.x, scale, bound, scale
        )
        at, bounds[x] = at.rewrite(s.x * scale, x, identity), App("mul", (bound, scale))
    within_bounds(at.keep(lambda h: h in given or (h.op == "le" and h.args[1] in bounds.values())), bounds)


def within_bounds(at: Attempt, bounds: Mapping[Expr, Expr]) -> None:
    """Close a goal from the hypotheses |x| <= b."""
    present, tops = set(subterms(at.goal.conclusion)), dict[Expr, Expr]()
    for x, b in bounds.items():
        at = at.fact("bound-on-square", x, b) if x**2 in present else at
        at = at.fact("bound-on-power", x, b, 2) if size(x) ** 2 in present else at
        tops |= {x**2: b**2, size(x) ** 2: b**2, size(x): b}
    at_extreme(at, tops)


def _by_parts(s: Solution, r: Expr, chebyshev: bool, at: Attempt) -> None:
    parts = s.parts(r, chebyshev)
    terms = [App("mul", (weight, basic)) for weight, basic, _ in parts]
    form = App("add", tuple(terms)) if len(terms) == 2 else terms[0] if terms else ZERO
    at = by_recurrence(at, s.k, eq(s.x, form), (s.q, s.p), affine(s.start + 1).term)
    at = at.rewrite(s.x, form, within=(at.goal.conclusion,))
    triangle(at, form, {basic: bound for _, basic, bound in parts})[0].solve()


def _basic_bounds(at: Attempt, s: Solution, r: Expr, chebyshev: bool) -> Attempt:
    sort = widest(REAL, s.p.sort, s.q.sort)
    if sort == COMPLEX:
        if (roots := characteristic_roots(at, (s.q, s.p))) is None:
            raise Stuck(at.goal)
        u, v = roots.elements()
    else:
        if r is call("spectral_radius", literal(((ZERO, ONE), (s.q, s.p)))):
            at = at.fact("companion-eigenvalues", s.p, s.q)
        else:
            at = at.fact("quadratic-roots-in-disc", s.p, s.q, r)
        u, v = at.fresh("u", COMPLEX), at.fresh("v", COMPLEX)
        for root in (u, v):
            at = at.then(logic.obtain, at.goal.hypotheses[-1], root)
    at = at.have(_lemma(sort, chebyshev), partial(_prove_lemma, chebyshev))
    return at.then(logic.instantiate, _lemma(sort, chebyshev), (s.p, s.q, u, v, r, s.n))
