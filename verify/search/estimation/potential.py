"""A bound for all k, by a potential function that a semidefinite program finds.

The goal is read as  current(k) <= a(k)·E(k)·initial,  with a rational in k and E(k + 1) = r·E(k). A potential V(k) is a
quadratic form in the state of the method plus a combination of function values, with polynomial coefficients, such that

    V(k + 1) <= r·V(k),      V(k₁) <= σ·E(k₁)·initial,      σ·current(k) <= a(k)·V(k)      for k >= k₁, with σ > 0.

A sum over the steps, times σ, is added to V in the first two of these.

They are linear in V and σ together, so one program finds them. Each is then proved as a goal of its own.

Reference: Taylor and Bach, Stochastic first-order methods: non-asymptotic and computer-aided analyses via potential
functions, COLT 2019.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import combinations_with_replacement, product
from math import comb, prod
from operator import add, sub

from flint import fmpq

from symbolic.language.build import FALSE, OO, call, eq, forall, interval, le, lt, total
from symbolic.language.runs import at as term_at
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.kernel.expansion import Expansion
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.vectors import interpolation, squared
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.estimate import estimate, estimate_near
from verify.search.estimation.forms import Form, Forms, Powers, Unbounded, is_scalar
from verify.search.estimation.identity import Identity, highest, is_too_large, multiplier, powers_up_to, solved
from verify.search.estimation.linear import add_up, collected
from verify.search.estimation.rates import Rate, with_next_summand
from verify.search.estimation.setting import Setting, memberships, unit_of
from verify.search.estimation.signs import positive, with_sign
from verify.search.estimation.unrolling import Unrolling, minimisers, shift, stationary
from verify.search.induction.principle import at_index, from_index, induction
from verify.search.polynomial.conic.chart import at_values
from verify.search.polynomial.conic.semidefinite import Cone
from verify.search.terms.linear import shifted
from verify.search.terms.rational import forget_value, tidy, vanishes

MAX_DEGREE, MAX_AXES = 6, 4
_FEW_LINKS = 30


@dataclass(frozen=True, slots=True)
class Template:
    """The terms that V may combine, the step from which it is used, and the `cut` of its `Unrolling`."""

    terms: tuple[Expr, ...]
    first: int
    cut: int


def by_potential(at: Attempt, rate: Rate, low: int) -> None:
    k = rate.k
    for first, V, sigma in _optimal_potentials(at, rate):
        if at.tries(partial(_prove, rate=rate, first=max(low, first), potential=V, sigma=sigma), 0.4):
            return
    for template in _templates(at, rate, low):
        late = reduce(at_index, (k, *map(Num, range(template.first))), at.aside(FALSE, le(template.first, k)))
        program = _Program(_at_any_step(late, rate), rate, template)
        for degree in program.degrees():
            with at.search.limited(at.search.portion(0.6)):
                found = program.solution(degree)
            if found is not None:
                _prove(at, rate, template.first, *found)
                return
    raise Stuck(at.goal)


def _optimal_potentials(at: Attempt, rate: Rate) -> Iterator[tuple[int, Expr, Expr]]:
    """The first step, V and σ for a method with the optimal rate (1 − √(m/L))², which leaves a search no room.

    V is ‖z − x*‖² + J/(m·L), where J is the slack of the interpolation inequality between x* and the last gradient's
    point.
    """
    measures = [(c, term) for term, c in collected(rate.current).items() if rate.k in term.free]
    if len(measures) != 1 or len(memberships(at.goal)) != 1 or rate.k in rate.factor.free:
        return
    ((c, measure),), (membership,) = measures, memberships(at.goal)
    (m, L), unrolling = membership.args[1].args, Unrolling(rate.k, [measure], -1)
    if not vanishes((1 + m / L - rate.ratio) ** 2 - 4 * m / L):
        return
    sites = (t.args[1] for t in subterms(*unrolling.definitions) if t.op == "grad")
    for y, centre in product(sites, minimisers(at.goal)):
        distance, size = (squared(measure.args[1] - centre), c * L / 2) if measure.op == "value" else (measure, c)
        J = slack(interpolation(membership, y, centre))
        yield unrolling.first, distance + J / (m * L), tidy(rate.factor / size)


def _at_any_step(at: Attempt, rate: Rate) -> Attempt:
    """With what holds of every step, and bounds on the clock."""
    k, atom = rate.k, rate.clock.atom

    def is_kept(h: Expr) -> bool:
        from_below = h.op == "le" and h.args[1] is k and not h.args[0].free
        return h.op != "forall" and (k not in h.free or from_below or (is_scalar(h) and "at" in h.ops))

    if atom is not k:
        grows = [lt(1, atom), le(1, atom), lt(0, atom), le(0, atom)]
        shrinks = [grows[2:], [lt(atom, 1), le(atom, 1)]]
        for options in shrinks if atom is not rate.clock.time else [grows[2:] if atom.op == "sum" else grows]:
            at = next((at.have(bound) for bound in options if at.shows(bound, quick=atom.op != "at")), at)
    return at.keep(lambda h: is_kept(h) or (atom is not k and atom in h.args))


def _templates(at: Attempt, rate: Rate, low: int) -> Iterator[Template]:
    """The cheapest first."""
    k = rate.k
    time, degree = rate.clock.time, rate.clock.degree
    order = degree + (degree == 0 and rate.ratio is ONE)

    def template(level: int, later: int, extra: int = 0) -> Template:
        cut = -1 if level == 3 else 0
        unrolling = Unrolling(k, [shifted(rate.watched, k, j) for j in range(3)], cut)
        terms = _quadratic_terms(at, rate, unrolling, level) if level else [rate.current]
        powers = range((order + extra if order else 0) + 1)
        return Template(tuple(time**n * term for term in terms for n in powers), max(low, unrolling.first) + later, cut)

    if rate.ratio is ONE:
        plan = [(1, 0, 0), (1, 2, 0), (2, 0, 1), (2, 4, 0), (3, 0, 1), (3, 3, 1)]
        plan = [(1, 0, -1), (2, 0, -1), (3, 0, -1), *plan] if degree == 0 else plan
    else:
        plan = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0), (1, 1, 0)]
    return (template(*choice) for choice in plan)


def _quadratic_terms(at: Attempt, rate: Rate, unrolling: Unrolling, level: int) -> list[Expr]:
    """Products of the state's vectors, from level 2 on with gradients among them, and values above the minimum."""
    unit, centres = unit_of(at.goal), {h.args[0].args[0]: h.args[0].args[1] for h in stationary(at.goal)}
    measured = rate.current if rate.increment is ZERO else rate.current + _at_step(rate.increment, rate.k)
    own = [t for t in subterms(measured) if t.op == "at" and t.sort == VECTOR]
    positions = [t for t in unrolling.state if _is_position(t)]
    anchors = [*centres.values(), *positions]
    vectors = [x - anchor for x, anchor in zip(positions, anchors if centres else [], strict=False)]
    vectors += [x - positions[0] for x in positions[1:] if not centres]
    fixed = (t for line in unrolling.definitions for t in subterms(line) if t.op == "at" and t.sort == VECTOR)
    vectors += [x - c for x in dict.fromkeys(fixed) if rate.k not in x.free for c in centres.values()]
    vectors += [p / unit if _is_slope(p) else p for p in unrolling.state if p not in positions]
    lines = Unrolling(rate.k, own, -1 if level == 3 else 0).definitions
    uses = [t for t in subterms(measured, *lines) if t.op in ("grad", "value") and rate.k in t.args[1].free]
    sites = [(t.args[0], t.args[1]) for t in uses] + [(f, x) for f in centres for x in own if _is_position(x)]
    sites = list(dict.fromkeys(sites))
    if level >= 2 or "grad" in {t.op for t in subterms(measured)}:
        vectors += [call("grad", f, x) / unit for f, x in sites]
    values = [(call("value", f, x) - call("value", f, centres[f])) / unit for f, x in sites if f in centres]
    products = (squared(u) if u is v else call("dot", u, v) for u, v in combinations_with_replacement(vectors, 2))
    return [*values, *products]


def _at_step(expr: Expr, k: Var) -> Expr:
    """Shifted such that its latest term is the k-th."""
    steps = (shift(t.args[1], k) for t in subterms(expr) if t.op == "at" and t.sort == VECTOR)
    return shifted(expr, k, -max((j for j in steps if j is not None), default=0))


def _early(term: Expr) -> tuple[Expansion, Expr]:
    early = term_at(term.args[0], 2)
    return Expansion([early]), early


def _is_position(term: Expr) -> bool:
    """Does the sequence move with the starting points, as an iterate does and a direction does not?"""
    ring, early = _early(term)
    top, bottom = ring.quotient(early)
    vectors = {i: int(atom.op != "grad") for i, atom in enumerate(ring.atoms) if atom.sort == VECTOR}
    return bool(at_values(top, vectors) == bottom)


def _is_slope(term: Expr) -> bool:
    """Is the sequence in the units of a gradient: does some gradient enter it with a numeral for its coefficient?"""
    ring, early = _early(term)
    top, bottom = ring.quotient(early)
    slopes = (top.derivative(i) for i, atom in enumerate(ring.atoms) if atom.op == "grad")
    return any(
        not slope.is_zero() and slope * bottom.leading_coefficient() == bottom * slope.leading_coefficient()
        for slope in slopes
    )


class _Program:
    """Each of the three conditions is a group of forms: its negation's slack for each term of V, and last for σ."""

    def __init__(self, at: Attempt, rate: Rate, template: Template) -> None:
        self.at, self.terms = at, template.terms
        k, start = rate.k, {rate.k: template.first}
        conditions = [
            [*(rate.following(t) - rate.ratio * t for t in self.terms), rate.increment],
            [*(substitute(t, start) for t in self.terms), substitute(rate.running - rate.power * rate.initial, start)],
            [*(-rate.factor * t for t in self.terms), rate.current],
        ]
        terms = [term for condition in conditions for term in condition]
        setting = Setting(at.goal, terms, Unrolling(k, terms, template.cut))
        self.links = [all_ if len(all_) <= _FEW_LINKS else near for _, near, all_ in map(setting.links, conditions)]
        between = [[slack(interpolation(*link))] for group in self.links for link in group]
        self.forms = Forms(at.goal, setting.ring, [*conditions, *between], unit_of(at.goal))
        self.parametric = tuple(
            all(x is not k and not x.sort.sequence for x in self.forms.scalars[i].free) for i in self.forms.axes
        )

    def degrees(self) -> range:
        """Those of V in the parameters that are worth trying: none, if there is no V even for one value of them."""
        if self.forms.constants or len(self.parametric) > MAX_AXES or any(self.forms.relations()):
            return range(0)
        if not any(self.parametric):
            return range(1)
        pins = {i: fmpq(2) for i, varies in enumerate(self.parametric) if varies}
        pinned = [[form.pinned(pins) for form in group] for group in self.forms.groups]
        return range(MAX_DEGREE + 1 if self._solve(pinned, (0,) * len(self.parametric)) else 0)

    def solution(self, degree: int) -> tuple[Expr, Expr] | None:
        """V and σ."""
        degrees = tuple(degree * varies for varies in self.parametric)
        if (found := self._solve(self.forms.groups, degrees)) is None:
            return None
        *coefficients, sigma = (self.forms.homogeneous(polynomial, degrees) for polynomial in found)
        return total(c * term for c, term in zip(coefficients, self.terms, strict=True) if c is not ZERO), sigma

    def _solve(self, groups: Sequence[Sequence[Form]], degrees: Powers) -> list[dict[Powers, fmpq]] | None:
        cone, inequalities = Cone(), iter(groups[3:])
        unknowns = [*(multiplier(cone, degrees, signed=True) for _ in self.terms), multiplier(cone, degrees)]
        for group, links in zip(groups, self.links, strict=False):
            premises = [next(inequalities)[0] for _ in links]
            natural = tuple(map(add, group[0].degrees, degrees))
            full = highest([natural, *(premise.degrees for premise in premises)])
            if is_too_large(basis := self.forms.basis([*group, *premises]), full):
                return None
            identity = Identity(cone, basis, full)
            lacking = tuple(map(sub, full, natural))
            binomials = {powers: prod(map(comb, lacking, powers)) for powers in powers_up_to(lacking)}
            for unknown, form in zip(unknowns, group, strict=True):
                identity.add(unknown, form, binomials)
            for premise in premises:
                identity.weigh(premise)
            identity.close()
        point = cone.interior_point(list(unknowns[-1].values()), self.at)
        return [solved(unknown, point) for unknown in unknowns] if point else None


def _prove(at: Attempt, rate: Rate, first: int, potential: Expr, sigma: Expr) -> None:
    k = rate.k
    at = positive(from_index(at, k, first), [sigma])
    if (time := rate.clock.time).op == "sum" and "forall" in at.goal.ops and at.shows(lt(0, time)):
        j = at.fresh("j", INT)  # the step of the induction sees single terms only, which do not give their sum a sign
        at = at.have(forall(j, interval(first, OO), lt(0, substitute(time, {k: j}))))
    invariant = le(potential + sigma * rate.running, sigma * rate.power * rate.initial)
    decrease = le(rate.following(potential) + sigma * rate.increment, rate.ratio * potential)
    growth = eq(substitute(rate.power, {k: k + 1}), rate.ratio * rate.power)

    def step(goal: Attempt) -> None:
        goal = goal.have(decrease, by=alone).have(growth)
        weighted = [(rate.ratio, invariant), (ONE, decrease), (sigma * rate.initial, growth)]
        for term, c in collected(rate.running).items():
            if k in term.free:
                goal, longer = with_next_summand(goal, term, k)
                weighted.append((-sigma * c, longer))
        atom, definitions = rate.clock.atom, []
        if atom.op in ("pow", "sum"):
            definitions.append(eq(shifted(atom, k, 1), rate.clock.successor))
            goal = with_next_summand(goal, atom, k)[0] if atom.op == "sum" else goal
        add_up(goal, weighted, definitions=definitions)

    def alone(goal: Attempt) -> None:
        goal, atom = _at_any_step(goal, rate), rate.clock.atom
        goal = forget_value(goal, atom, goal.fresh("A")) if atom.op in ("pow", "sum") else goal
        try:
            estimate_near(goal, k)
        except Unbounded as unbounded:
            with_sign(goal, unbounded)

    def base(goal: Attempt) -> None:
        """On quadratics, too, this is an estimate on the whole class, as the search for V has found."""
        with suppress(Unbounded):
            goal.tries(estimate, 0.6)
        if not goal.closed:
            goal.solve()

    lower = le(sigma * rate.current, rate.factor * potential)
    at = at_index(induction(at, k, invariant, first, base=base, step=step), k).have(lower, by=alone)
    add_up(at, [(rate.factor, invariant), (ONE, lower)], sigma * rate.weight)
