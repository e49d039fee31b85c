"""Polynomial Lyapunov and barrier functions, for polynomial equations.

Where one linear system gives the function, its coefficients may hold parameters. Otherwise each condition on it is a
polynomial that has to be a sum of squares, plus such sums times the premises; all share one semidefinite program.

References: Parrilo, Structured semidefinite programs and semialgebraic geometry methods (2000), chapter 7; Prajna and
Jadbabaie, Safety verification of hybrid systems using barrier certificates, HSCC 2004.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import combinations_with_replacement

from flint import fmpq

from symbolic.language.build import all_of, call, implies, le, lt, negate, product, total
from symbolic.language.matrices import entries
from symbolic.language.traversal import substitute
from symbolic.language.tree import ONE, ZERO, Expr, Num, Var
from verify.kernel.goal import Rejected
from verify.kernel.matrices import expanded, grid, is_fixed
from verify.kernel.polynomials import Polynomial, Ring
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.continuous.courses import (
    Course,
    conclude,
    for_all_time,
    persisted,
    squares,
    time_factor,
)
from verify.search.continuous.instants import at_instants, rate, speeds
from verify.search.core.attempt import Attempt
from verify.search.terms.linear import combination
from verify.search.terms.rational import atoms, tidy

DEGREES, MOST_STATES, LARGEST_BLOCK = (2, 4, 6), 5, 28
_BARRIER_RATES = (fmpq(-1), fmpq(0), fmpq(-1, 8), fmpq(1))


def numbers(at: Attempt, s: Var) -> dict[Expr, Expr]:
    """Each number of the state with its derivative, if those are polynomials in the state and nothing else moves."""
    found: dict[Expr, Expr] = {}
    for u, v in speeds(at.goal, s).items():
        if not u.sort.is_real and not is_fixed(u):
            return {}
        found |= {u: expanded(v)} if u.sort.is_real else zip(entries(grid(u)), entries(grid(v)), strict=True)
    is_polynomial = all(_is_polynomial(v, found, s) for v in found.values())
    return found if is_polynomial and len(found) <= MOST_STATES else {}


def _is_polynomial(term: Expr, states: Mapping[Expr, Expr], s: Var) -> bool:
    ring = Ring([term])
    divisor = ring.expression(ring.quotient(term)[1])
    return s not in divisor.free and all(x in states or s not in x.free for x in ring.atoms)


def _monomials(xs: Sequence[Expr], degrees: range) -> list[Expr]:
    return [product(chosen) for n in degrees for chosen in combinations_with_replacement(xs, n)]


def storages(at: Attempt, s: Var, g: Expr, centre: Mapping[Expr, Expr] | None = None) -> Iterator[Expr]:
    """Polynomials V that may be non-negative, with V' + g <= 0. The first have V' = −g, and vanish at the centre."""
    states, g = numbers(at, s), expanded(g)
    if not states or not _is_polynomial(g, states, s):
        return
    offsets = [x - (centre or {}).get(x, ZERO) for x in states]
    for degree in DEGREES[: 1 + (len(states) < 4)]:
        basis = _monomials(offsets, range(2, degree + 1))
        slopes = [expanded(rate(at.goal, m, s)) for m in basis]
        if weights := combination(-g, slopes, states.__contains__):
            yield total(w * m for w, m in zip(weights, basis, strict=True))
            break
    for degree in DEGREES[:2]:
        program = _Program(at, s, degree)
        if found := program.solved([_Condition(1, 0, ZERO), _Condition(0, -1, -g)]):
            yield found[0]
            return


@dataclass(frozen=True)
class _Condition:
    """own·V + slope·V' + rest is not negative, or positive, wherever the premises hold."""

    own: fmpq | int
    slope: int
    rest: Expr
    premises: tuple[Expr, ...] = ()
    is_strict: bool = False


def by_polynomial(at: Attempt, course: Course, state: Expr) -> None:
    s, states = course.s, numbers(at, course.s)
    if not states or course.a is not ZERO:
        return None
    small, large = map(expanded, state.args)
    first = _at_the_start(at, course, states)
    c = time_factor(large, s) if not course.is_state(large) else ONE
    bound, growth = course.now(tidy(large / c)), tidy(rate(at.goal, c, s) / c).rational
    if bound is not tidy(large / c) or c is not ONE:
        if (
            growth is None
            or course.now(small) is not small
            or not all(_is_polynomial(x, states, s) for x in (small, bound))
        ):
            return None
        lyapunov = [_Condition(1, 0, -small), _Condition(-1, 0, bound, first), _Condition(growth, -1, ZERO)]
        for degree in DEGREES[:2]:
            if found := _Program(at, s, degree).solved(lyapunov):
                V, at = found[0], _with_conditions(at, course, found[1])
                return conclude(
                    persisted(at, course, le(V, c * tidy(large / c)), Num(growth), partial(_then, s=s)), course
                )
    elif first and course.now(state) is state and _is_polynomial(large - small, states, s):
        safe, unsafe = (call(op, 0, sign * (large - small)) for op, sign in (("le", 1), ("le", -1)))
        for degree, growth in ((d, k) for d in DEGREES for k in _BARRIER_RATES):
            edge = _Condition(growth, -1, ZERO, (safe,), is_strict=True)
            barrier = [_Condition(1, 0, ZERO, (unsafe,), is_strict=True), _Condition(-1, 0, ZERO, first), edge]
            if found := _Program(at, s, degree).solved(barrier):
                at = _with_conditions(at, course, found[1])
                at = persisted(at, course, le(found[0], 0), None, partial(_by_cases, on=unsafe, s=s))
                return _by_cases(at, substitute(unsafe, {s: course.b}), course.b, partial(conclude, course=course))
    return None


def _then(at: Attempt, s: Expr) -> None:
    at_instants(at, s)


def _by_cases(at: Attempt, on: Expr, s: Expr, by: Callable[[Attempt], None] | None = None) -> None:
    unsafe, safe = at.apply(logic.cases, on)
    at_instants(unsafe.then(logic.suppose, call("false")), s)
    safe = safe.have(le(0, tidy(-on.args[1])), lambda side: side.keep(lambda h: h is negate(on)).solve())
    by(safe) if by else at_instants(safe, s)


def _at_the_start(at: Attempt, course: Course, states: Mapping[Expr, Expr]) -> tuple[Expr, ...]:
    """What is assumed of the start, as statements about the present."""
    assumed = (h for h in at.goal.hypotheses if h.op in ("le", "lt", "eq") and course.now(h) is not h)
    present = (expanded(course.now(squares(h) if h.args[0].op in ("abs", "norm") else h)) for h in assumed)
    parts = (part for h in present for part in (h.args if h.op == "and" else [h]))
    return tuple(h for h in parts if is_comparison(h) and _is_polynomial(slack(h), states, course.s))


Proof = tuple[Expr, tuple[Expr, ...], Expr]
"""An inequality, its premises, and its slack as a sum of squares times theirs."""


def _with_conditions(at: Attempt, course: Course, proofs: Sequence[Proof]) -> Attempt:
    for inequality, premises, form in proofs:
        statement = implies(all_of(*(h for h in premises if course.s in h.free)), inequality)
        at = for_all_time(at, course.s, statement, lambda goal: goal.close(combine, premises, form))  # noqa: B023
    return at


class _Program:
    def __init__(self, at: Attempt, s: Var, degree: int) -> None:
        self.at, self.s, self.states = at, s, numbers(at, s)
        self.basis = _monomials(list(self.states), range(degree + 1))
        self.slopes = [expanded(rate(at.goal, m, s)) for m in self.basis]
        self.cone = import_module("verify.search.polynomial.conic.semidefinite").Cone()  # it loads the solver
        self.scale, self.weights = self.cone.nonnegative(), [self.cone.free() for _ in self.basis]

    def solved(self, conditions: Sequence[_Condition]) -> tuple[Expr, list[Proof]] | None:
        with suppress(Rejected):
            margin = self.cone.nonnegative() if any(each.is_strict for each in conditions) else self.scale
            readers = [self._imposed(each, margin) for each in conditions]
            if (point := self.cone.interior_point([margin], self.at)) is not None:
                point = [x / point[margin] for x in point]
                V = tidy(total(point[w] * m for w, m in zip(self.weights, self.basis, strict=True)))
                return V, [read(point) for read in readers]
        return None

    def _imposed(self, condition: _Condition, margin: int) -> Callable[[list[fmpq]], Proof]:
        terms = {
            w: Num(condition.own) * m + condition.slope * v
            for w, m, v in zip(self.weights, self.basis, self.slopes, strict=True)
        }
        terms[self.scale] = condition.rest
        parameters = {x for term in terms.values() for x in atoms(term)}.difference(self.states)
        ranges = (h for h in self.at.goal.hypotheses if h.op in ("le", "lt") and parameters.issuperset(atoms(h)))
        premises = (*condition.premises, *ranges)
        ring = Ring([*terms.values(), *map(slack, premises)])
        polynomials = {unknown: ring.polynomial(term) for unknown, term in terms.items()}
        degree = max(
            int(p.total_degree()) for p in (*polynomials.values(), *(ring.polynomial(slack(h)) for h in premises))
        )
        degree += degree % 2 * bool(premises)
        rows: defaultdict[tuple[int, ...], dict[int, fmpq]] = defaultdict(dict)

        def enter(unknown: int, polynomial: Polynomial) -> None:
            for monomial, c in polynomial.terms():
                rows[monomial][unknown] = rows[monomial].get(unknown, 0) + c

        for unknown, polynomial in (*polynomials.items(), *([(margin, -ring.one)] if condition.is_strict else [])):
            enter(unknown, polynomial)
        readers = []
        for premise in (*premises, None):
            factor = slack(premise) if premise else ONE
            room = degree - int((p := ring.polynomial(factor)).total_degree())
            is_free = premise is not None and premise.op == "eq"
            basis = _monomials(ring.atoms, range((room if is_free else room // 2) + 1))
            if len(basis) > LARGEST_BLOCK * (1 + 4 * is_free):
                raise Rejected("the program is too large")
            readers.append((factor, self._multiplier(ring, basis, lambda u, q: enter(u, -q * p), is_free)))
        self.cone.equations += rows.values()

        def read(point: list[fmpq]) -> Proof:
            whole = tidy(total(point[unknown] * term for unknown, term in terms.items()))
            form = total((*([ONE] if condition.is_strict else []), *(each(point) * factor for factor, each in readers)))
            return (lt if condition.is_strict else le)(0, whole), premises, form

        return read

    def _multiplier(
        self, ring: Ring, basis: Sequence[Expr], enter: Callable[[int, Polynomial], None], is_free: bool
    ) -> Callable[[list[fmpq]], Expr]:
        monomials = list(map(ring.polynomial, basis))
        if is_free:
            unknowns = [self.cone.free() for _ in basis]
            for unknown, m in zip(unknowns, monomials, strict=True):
                enter(unknown, m)
            return lambda point: total(point[u] * m for u, m in zip(unknowns, basis, strict=True))
        block = self.cone.block(len(basis))
        for i, j in combinations_with_replacement(range(len(basis)), 2):
            enter(block[i][j], (1 if i == j else 2) * monomials[i] * monomials[j])
        completed = import_module("verify.search.polynomial.squares").completed_squares
        return lambda point: total(w * ring.expression(root) ** 2 for w, root in completed(point, block, monomials))
