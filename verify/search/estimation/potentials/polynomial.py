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
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement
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
from verify.kernel.rules.vectors import squared
from verify.search.core.attempt import Attempt, Stuck
from verify.search.estimation.forms import Form, Forms, Powers, Unbounded
from verify.search.estimation.identity import Identity, highest, is_too_large, multiplier, powers_up_to, solved
from verify.search.estimation.linear import add_up, collected
from verify.search.estimation.parameters import rational_goal
from verify.search.estimation.potentials.bound import last_step, with_next_summand
from verify.search.estimation.potentials.descent import by_line
from verify.search.estimation.potentials.rates import Rate, read_rate
from verify.search.estimation.setting import is_scalar, memberships, scalar_bounds, unit_of, vector_premises
from verify.search.estimation.signs import positive, with_sign
from verify.search.estimation.supply import Supply
from verify.search.estimation.unrolling import Unrolling, shift, stationary
from verify.search.induction.principle import at_index, extent, from_index, induction
from verify.search.polynomial.conic.chart import at_values
from verify.search.polynomial.conic.semidefinite import Cone
from verify.search.terms.linear import shifted
from verify.search.terms.rational import forget_value

MAX_DEGREE, MAX_AXES = 6, 4
_FEW_LINKS = 30


@dataclass(frozen=True, slots=True)
class Template:
    """The terms that V may combine, and the step from which it is used."""

    terms: tuple[Expr, ...]
    first: int


def by_polynomial_potential(at: Attempt) -> None:
    if (k := last_step(at.goal)) is None or len(stationary(at.goal)) < len(memberships(at.goal)):
        return
    at = rational_goal(at)
    at = at.without(*(h for h in vector_premises(at.goal) if k in h.free))
    if (rate := read_rate(at, k)) and (low := extent(at, k)[0]) and low.rational is not None:
        try:
            _by_templates(at, rate, int(low.rational))
        except Unbounded as unbounded:
            with_sign(at, unbounded)


def _by_templates(at: Attempt, rate: Rate, low: int) -> None:
    k = rate.k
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
        return Template(tuple(time**n * term for term in terms for n in powers), max(low, unrolling.first) + later)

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
        supplies = [Supply(at, condition) for condition in conditions]
        offered = ([fact for fact in supply.facts if fact.rule == "class_law"] for supply in supplies)
        self.links = [[f for f in facts if f.near or len(facts) <= _FEW_LINKS] for facts in offered]
        between = [[slack(fact.statement)] for group in self.links for fact in group]
        covered = [*terms, *(term for (term,) in between), unit_of(at.goal), *map(slack, scalar_bounds(at.goal))]
        definitions = dict.fromkeys(
            d for supply in supplies[::2] for d in supply.definitions(covered) if d.args[0].op != "pow"
        )
        self.forms = Forms(at.goal, Expansion(covered, definitions), [*conditions, *between], unit_of(at.goal))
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
        by_line(goal)

    lower = le(sigma * rate.current, rate.factor * potential)
    at = at_index(induction(at, k, invariant, first, base=by_line, step=step), k).have(lower, by=alone)
    add_up(at, [(rate.factor, invariant), (ONE, lower)], sigma * rate.weight)
