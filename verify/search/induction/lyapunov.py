"""Bounds on M^t from a Lyapunov matrix.

If P is positive definite and r²·P − MᵀPM is semidefinite, then V(w) = wᵀPw has V(M^t·w) <= r^(2t)·V(w), and so
‖M^t‖² <= r^(2t)·λmax(P)/λmin(P). The same holds with Mᵀ for M. P comes from the hypotheses, or solves a Stein equation.

Reference: Horn and Johnson, Topics in Matrix Analysis, section 2.2.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import cast

from symbolic.language.build import LINE, call, eq, forall, le, lt, total
from symbolic.language.matrices import entrywise, transpose
from symbolic.language.traversal import body_at, fresh, replace, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.matrices import Grid, determinant, grid, is_fixed, literal, matrix_product
from verify.kernel.rules import arithmetic, definitions, logic, matrices, spectra
from verify.kernel.rules.arithmetic import slack
from verify.numeric import probe
from verify.search.core.attempt import Attempt
from verify.search.induction.principle import induction
from verify.search.matrices.spectra import with_closed_forms
from verify.search.sequences.atom_bounds import at_extreme, conclude
from verify.search.sequences.moves import across, first_proof, parameters
from verify.search.sequences.reduction import abstract, generalise, is_state, outermost, simplify
from verify.search.terms.linear import combination, is_power
from verify.search.terms.rational import same_as, tidy, vanishes

LARGEST_ORDER = 4
Vector = Sequence[Expr]


def form(P: Grid, w: Vector) -> Expr:
    return total(a * b for a, b in zip(w, image(P, w), strict=True))


def image(M: Grid, w: Vector) -> Vector:
    return transpose(matrix_product(M, transpose((tuple(w),))))[0]


def square(w: Vector) -> Expr:
    return total(x**2 for x in w)


@dataclass(frozen=True)
class Energy:
    """P decreases, at the rate r, along M or along its transpose."""

    power: Expr
    P: Grid
    r: Expr
    transposed: bool
    squared: bool = False
    """Is `r` the square of the rate?"""

    @property
    def factor(self) -> Expr:
        return self.r if self.squared else self.r**2

    def oriented(self, A: Expr) -> Grid:
        return transpose(grid(A)) if self.transposed else grid(A)

    @property
    def decrease(self) -> Expr:
        M = self.oriented(self.power.args[0])
        after = matrix_product(transpose(M), matrix_product(self.P, M))
        return call("psd", literal(entrywise(lambda a, b: tidy(self.factor * a - b), self.P, after)))

    @property
    def extremes(self) -> tuple[Expr, Expr]:
        return call("eig_min", literal(self.P)), call("eig_max", literal(self.P))

    @property
    def decay(self) -> Expr:
        return ONE if self.r is ONE else (self.r ** self.power.args[1]) ** (1 if self.squared else 2)

    @property
    def gain(self) -> Expr:
        """The bound on the square of the norm."""
        return self.decay * self.extremes[1] / self.extremes[0]


def by_lyapunov_matrix(at: Attempt) -> None:
    goal = at.goal.conclusion
    powers = (p for p in subterms(goal) if p.op == "matpow" and isinstance(p.args[1], Var) and is_fixed(p))
    energies = (e for p in powers if p.sort.kind == "real" and len(grid(p)) <= LARGEST_ORDER for e in _energies(at, p))
    if goal.op in ("le", "lt"):
        first_proof(at, (partial(_conclude, energy) for energy in energies if _promising(at, energy)), 0.7)


def _energies(at: Attempt, power: Expr) -> Iterator[Energy]:
    M, t = grid(power.args[0]), power.args[1]
    n = len(M)
    rates = [p.args[0] for p in outermost([at.goal.conclusion], is_power) if t in p.free and p.sort.is_real]
    stated = (node.args[0] for node in subterms(*at.goal.statements) if node.op in ("pd", "eig_min"))
    given = [grid(P) for P in dict.fromkeys(stated) if P.sort.shape == (n, n)]
    unit = grid(call("eye", n))
    corners = [tuple(tuple(x if i == j else ZERO for x in row) for i, row in enumerate(unit)) for j in (n - 1, 0)]
    if call("norm", power) ** 2 in subterms(at.goal.conclusion):
        yield from (Energy(power, P, r, True, squared=True) for r in rates for P in (*given, unit))
    for r in dict.fromkeys((*rates, ONE)):
        for transposed in (True, False):
            yield from (Energy(power, P, r, transposed) for P in (*given, unit))
        if n == 2:  # the form that M multiplies by its determinant
            (a, b), (c, d) = M
            for sign in (1, -1):
                cross = tidy(sign * (d - a) / 2)
                yield Energy(power, ((tidy(sign * c), cross), (cross, tidy(-sign * b))), r, False)
        for transposed in (True, False):
            for Q in (*corners, unit):
                if (P := _stein(transpose(M) if transposed else M, r, Q)) is not None:
                    yield Energy(power, P, r, transposed)


def _stein(M: Grid, r: Expr, Q: Grid) -> Grid | None:
    """The solution of r²·P − MᵀPM = Q, scaled so that its first entry is 1."""
    w = _vector(r.free.union(*(x.free for row in M for x in row)), len(M))
    Mw, pairs = image(M, w), list(combinations_with_replacement(range(len(M)), 2))
    terms = [(1 + (i != j)) * (r**2 * w[i] * w[j] - Mw[i] * Mw[j]) for i, j in pairs]
    found = combination(form(Q, w), terms, w.__contains__)
    if found is None or found[0] is ZERO:
        return None
    return tuple(
        tuple(tidy(found[pairs.index((min(i, j), max(i, j)))] / found[0]) for j in range(len(M))) for i in range(len(M))
    )


def _vector(taken: frozenset[Var], n: int) -> list[Var]:
    w: list[Var] = []
    for _ in range(n):
        w.append(fresh("w1", (*taken, *w)))
    return w


def _promising(at: Attempt, found: Energy) -> bool:
    at.check_time()
    hypotheses = parameters(at)
    if vanishes(determinant(found.P)):
        return False
    lowest = call("eig_min", found.decrease.args[0])
    if any(
        probe.looks_false(hypotheses, s) for s in (lt(0, found.extremes[0]), le(-found.extremes[1] / 10**9, lowest))
    ):
        return False
    size = call("sqrt", found.gain)
    products = {node: size * call("sqrt", square(w)) for node, (w, _) in _products(at, found.power).items()}
    worst = replace(at.goal.conclusion, {call("norm", found.power): size} | products)
    best = replace(at.goal.conclusion, dict.fromkeys((call("norm", found.power), *products), ZERO))
    return found.power not in subterms(worst) and not any(probe.looks_false(hypotheses, s) for s in (worst, best))


def _products(at: Attempt, power: Expr) -> dict[Expr, tuple[Vector, bool]]:
    """Each norm of M^t·w, or of its transpose times w, in the conclusion."""
    found: dict[Expr, tuple[Vector, bool]] = {}
    for node in subterms(at.goal.conclusion):
        if node.op == "sqrt":
            first = next((s.args[0] for s in subterms(node) if s.op == "pow" and outermost([s], is_state)), None)
            for transposed, row in ((False, grid(power)[0]), (True, transpose(grid(power))[0])) if first else ():
                if (w := combination(first or ZERO, row, is_state)) is not None:
                    E = transpose(grid(power)) if transposed else grid(power)
                    if tidy(node.args[0] - square(image(E, w))) is ZERO:
                        found[node] = w, transposed
    return found


def _for_all(w: Sequence[Var], statement: Expr) -> Expr:
    for x in reversed(w):
        statement = forall(x, LINE, statement)
    return statement


def _fixed(at: Attempt, w: Sequence[Var]) -> Attempt:
    for x in w:
        at = at.then(logic.fix, x)
    return at


def _at(at: Attempt, statement: Expr, w: Vector) -> tuple[Attempt, Expr]:
    """Add what a statement about all vectors says of one."""
    instance = statement
    for x in w:
        instance = body_at(cast(Bind, instance), x)
    return at.then(logic.instantiate, statement, tuple(w)), instance


def _as_form(at: Attempt, semidefinite: Expr) -> tuple[Attempt, Expr]:
    everywhere = matrices.criterion(semidefinite, "form")
    at = at.have(semidefinite).then(matrices.definite, semidefinite, "form")
    return across(at, everywhere, call("iff", semidefinite, everywhere)), everywhere


def _rayleigh(at: Attempt, extreme: Expr) -> tuple[Attempt, Expr]:
    comparison, condition = spectra.bound_condition(extreme, extreme, False)
    at = at.have(comparison, lambda side: side.close(arithmetic.combine, (), ZERO))
    at = across(at.then(spectra.spectral_bound, extreme, extreme, False), condition, call("iff", comparison, condition))
    return _as_form(at, condition)


def _conclude(found: Energy, at: Attempt) -> None:
    power, (low, high), gain = found.power, found.extremes, found.gain
    w = _vector(at.goal.free, len(found.P))
    E, given = found.oriented(power), at.goal.hypotheses
    bounded = _for_all(w, le(square(image(E, w)), gain * square(w)))
    both = {
        found.transposed: bounded,
        not found.transposed: _for_all(w, le(square(image(transpose(E), w)), gain * square(w))),
    }
    at = at.have(lt(0, low)).have(le(low, high)).have(found.decrease)
    at = at.have(bounded, lambda side: _bound(side, found, w))
    signs = (lt(0, low), le(0, high), le(0, found.decay))
    at = at.have(
        signs[1], lambda side: side.close(arithmetic.combine, (signs[0], le(low, high)), slack(signs[0]) + (high - low))
    )
    at = at.have(le(0, gain), lambda side: side.close(arithmetic.combine, signs, gain))
    products, norm, bounds = _products(at, power), call("norm", power), []
    if any(transposed != found.transposed for _, transposed in (*products.values(), ((), False))):
        at = at.have(both[not found.transposed], lambda side: _transpose(side, bounded, E, gain, w))
    tops = {norm**2: gain, norm: call("sqrt", gain)}
    if norm in subterms(at.goal.conclusion):
        at = at.have(le(norm, tops[norm]), lambda side: _norm(side, both[False], gain, w))
        bounds += [le(norm, tops[norm]), le(0, norm)]
    for node, (vector, transposed) in products.items():
        at, instance = _at(at, both[transposed], vector)
        tops |= {node**2: instance.args[1], node: call("sqrt", instance.args[1])}
        at = at.have(le(node.args[0], instance.args[1]), partial(same_as, premise=instance))
        bounds += [le(node.args[0], instance.args[1])]
    for t in outermost([at.goal.conclusion], tops.__contains__):
        at = at.have(le(t, tops[t]), partial(_by_monotonicity, (*bounds, le(0, gain))))
    at_extreme(at, tops, lambda side: conclude(with_closed_forms(side.keep(given.__contains__), (low, high))))


def _by_monotonicity(bounds: Sequence[Expr], at: Attempt) -> None:
    """A bound on a norm from that on its square, or the other way, whatever the two numbers are."""
    for bound in bounds:
        at = at.have(bound)
    at = at.keep(bounds.__contains__)
    for side in (side for bound in bounds for side in bound.args):
        inner = side.args[0] if side.op == "sqrt" else side
        if inner.free and inner in subterms(*at.goal.statements):
            at = generalise(at.have(le(0, inner)), inner)
    at.solve()


def _bound(at: Attempt, found: Energy, w: Sequence[Var]) -> None:
    t, (low, high) = cast(Var, found.power.args[1]), found.extremes
    E, M = found.oriented(found.power), found.oriented(found.power.args[0])
    at, decrease = _as_form(at, found.decrease)
    signs = (le(0, found.factor), le(0, found.decay)) if found.squared else ()
    factor, decay = map(slack, signs) if signs else (found.factor, found.decay)
    shrinks = _for_all(w, le(form(found.P, image(E, w)), found.decay * form(found.P, w)))

    def step(at: Attempt) -> None:
        at, before = _at(_fixed(at, w), shrinks, image(M, w) if found.transposed else w)
        at, gap = _at(at, decrease, w if found.transposed else image(E, w))
        gaps = slack(before) + decay * slack(gap) if found.transposed else factor * slack(before) + slack(gap)
        at = simplify(at.keep(lambda h: h in (before, gap) or h.op != "forall"))
        at.close(arithmetic.combine, (before, gap, *signs), gaps)

    def base(at: Attempt) -> None:
        simplify(_fixed(at, w).then(matrices.entrywise)).close(arithmetic.combine, (), ZERO)

    at = induction(at, t, shrinks, 0, step=step, base=base)
    at = at.then(logic.instantiate, at.goal.hypotheses[-1], (t,))
    at, above = _rayleigh(at, low)
    at, below = _rayleigh(at, high)
    at, middle = _at(_fixed(at, w), shrinks, w)
    at, left = _at(at, above, image(E, w))
    at, right = _at(at, below, w)
    chain = (slack(left) + slack(middle) + decay * slack(right)) / low
    at.close(arithmetic.combine, (left, middle, right, lt(0, low), *signs), chain)


def _transpose(at: Attempt, bounded: Expr, E: Grid, gain: Expr, w: Sequence[Var]) -> None:
    """With y = Eᵀw and c the gain, c·(c·|w|² − |y|²) = |Ey − c·w|² + c·|y|² − |Ey|²."""
    y = image(transpose(E), w)
    at, known = _at(_fixed(at, w), bounded, y)
    rest = square([a - gain * b for a, b in zip(image(E, y), w, strict=True)])
    positive, zero = at.apply(logic.cases, lt(0, gain))
    positive.close(arithmetic.combine, (known, lt(0, gain)), (rest + slack(known)) / gain)
    columns = []
    for unit in grid(call("eye", len(E))):
        zero, column = _at(zero, bounded, unit)
        columns.append(column)
    abstract(generalise(zero.keep((*columns, le(0, gain), le(gain, 0)).__contains__), gain)).solve()


def _norm(at: Attempt, bounded: Expr, gain: Expr, w: Sequence[Var]) -> None:
    norm, root = at.goal.conclusion.args
    comparison, condition = spectra.bound_condition(norm, root, False)
    semidefinite = condition.args[-1]
    everywhere = matrices.criterion(semidefinite, "form")

    def prove(side: Attempt) -> None:
        side, known = _at(_fixed(side, w), bounded, w)
        side = side.then(definitions.unfold, root)
        side = side.then(logic.instantiate, side.goal.hypotheses[-1], ())
        squared = eq(root**2, gain)
        side.close(arithmetic.combine, (known, squared), slack(known) + square(w) * slack(squared))

    at = at.have(everywhere, prove).then(matrices.definite, semidefinite, "form")
    at = across(at, semidefinite, call("iff", semidefinite, everywhere))
    at = at.have(le(0, root), lambda side: side.close(arithmetic.combine, (), root))
    at = at.then(spectra.spectral_bound, norm, root, False)
    at.rewrite(comparison, condition).solve()
