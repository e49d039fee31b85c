"""Solutions in closed form. By Grönwall's inequality, a formula that solves the equation is the only solution."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import import_module

from symbolic.language.build import FALSE, TRUE, all_of, call, eq, le, lt
from symbolic.language.lifetimes import LIFETIME
from symbolic.language.matrices import entries
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Expr, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.kernel.matrices import literal
from verify.kernel.rules import logic
from verify.search.continuous.courses import Course, for_all_time, persisted, start_values
from verify.search.continuous.instants import at_instants, bounds_at, instantly, is_plain, new_time, rate, speeds
from verify.search.core.attempt import Attempt, Stuck
from verify.search.terms.rational import as_linear, coefficients, ordered_ring, tidy
from verify.search.terms.roots import roots

Formulas = Mapping[Expr, Expr]
"""For each solution's value at s, a term without the solutions but for their starts."""


def _equations(at: Attempt, s: Var) -> dict[Expr, Expr]:
    """None unless the solutions are numbers, and equations give their derivatives."""
    moving = speeds(at.goal, s)
    others = (t for t in subterms(*moving.values()) if t.op == "apply" and s in t.free and t not in moving)
    return moving if all(u.sort.is_real for u in moving) and not any(others) else {}


def by_the_claimed_formula(at: Attempt, course: Course) -> None:
    """The formula for one solution gives those for the others, one line after another."""
    s, moving = course.s, _equations(at, course.s)
    known = {u: v for u, v in (course.state.args, course.state.args[::-1]) if u in moving and not course.is_state(v)}
    for _ in moving:
        for u, formula in list(known.items()):
            speed = replace(moving[u], known)
            if len(unknown := [y for y in moving if y in subterms(speed)]) == 1 and (
                line := as_linear(speed, unknown[0])
            ):
                known[unknown[0]] = tidy((derivative(formula, s) - line[1]) / line[0])
    if known and len(known) == len(moving):
        at_instants(_solved(at, course, known), course.b)


def by_formulas(at: Attempt, course: Course) -> None:
    for known in found(at, course.s) if course.a is ZERO else ():
        at = _solved(at, course, known)
        for u, formula in known.items():
            at = at.rewrite(substitute(u, {course.s: course.b}), substitute(formula, {course.s: course.b}), instantly())
        at_instants(at)


def by_comparison(at: Attempt, course: Course) -> None:
    """A number whose derivative has a linear bound stays on one side of the solution of that equation."""
    s, bounds = course.s, bounds_at(at.goal, course.s)
    moving = {u: replace(v, bounds) for u, v in speeds(at.goal, s).items() if u.sort.is_real and v in bounds}
    for known in found(at, s, moving) if len(moving) == 1 and course.a is ZERO else ():
        ((u, formula),) = known.items()
        if line := as_linear(moving[u], u):
            state = le(u, formula) if course.is_state(course.state.args[0]) else le(formula, u)
            at_instants(persisted(at, course, state, line[0]), course.b)


def with_formulas(at: Attempt, s: Var) -> Iterator[Attempt]:
    """With each solution between two copies of its formula, at all times: the form in which a limit can use that."""
    for known in found(at, s):

        def prove(goal: Attempt, known: Formulas = known) -> None:
            (now,) = goal.goal.conclusion.free - at.goal.free
            course = Course(r := new_time(goal), goal.goal.conclusion, ZERO, now, frozenset(), {})
            at_instants(_solved(goal, course, {substitute(u, {s: r}): substitute(x, {s: r}) for u, x in known.items()}))

        yield for_all_time(at, s, all_of(*(all_of(le(x, u), le(u, x)) for u, x in known.items())), prove)


def found(at: Attempt, s: Var, moving: Formulas | None = None) -> Iterator[Formulas]:
    moving, starts = moving or _equations(at, s), start_values(at, s)
    if 1 <= len(moving) <= 3 and (len(moving) == 1 or _matrix(moving, s)):
        names = {
            x: at.fresh(f"y{i}_") for i, x in enumerate((*moving, *(x for x in starts.values() if "apply" in x.ops)))
        }
        rates = {names[u]: replace(v, dict(names)) for u, v in moving.items()}
        symbolic = import_module("verify.search.continuous.symbolic")
        first, is_positive = [names.get(x, x) for x in starts.values()], lambda x: is_plain(at, lt(0, x))
        if paths := symbolic.solved(rates, first, s, at.search.seconds_left / 2, is_positive):
            yield {u: replace(path, {y: x for x, y in names.items()}) for u, path in zip(moving, paths, strict=True)}


def _matrix(moving: Formulas, s: Var) -> Expr | None:
    """Of a linear system."""
    rows = [[(*coefficients(v, u), ZERO, ZERO)[1] for u in moving] for v in moving.values()]
    is_linear = all(len(coefficients(v, u)) in (1, 2) for u in moving for v in moving.values() if v is not ZERO)
    return (
        literal(rows) if is_linear and moving.keys().isdisjoint(subterms(*entries(tuple(map(tuple, rows))))) else None
    )


def _solved(at: Attempt, course: Course, known: Formulas) -> Attempt:
    """With the formulas at the course's end. That of a single solution is multiplied out, since it may have a pole."""
    s, moving = course.s, speeds(at.goal, course.s)
    if len(moving) > 1:
        if (K := _matrix(moving, s)) is None:
            raise Stuck(at.goal)
        return persisted(at, course, eq(call("column", *moving), call("column", *map(known.__getitem__, moving))), K)
    ((u, formula),), ring = known.items(), ordered_ring(known.values())
    top, bottom = map(ring.expression, ring.quotient(formula))
    for size, value in ((bottom, top), (ONE, formula)) if s in bottom.free else ((ONE, formula),):
        with suppress(Stuck, Rejected), at.search.limited(at.search.portion(0.6)):
            slope = rate(at.goal, D := size * u - value, s)
            return persisted(at, course, eq(size * u, value), tidy((slope - replace(slope, {u: formula})) / D))
    raise Stuck(at.goal)


def by_the_end_of_life(at: Attempt) -> None:
    """A solution does not outlive a pole of its formula."""
    s, times = new_time(at), [h.args[0] for h in at.goal.hypotheses if h.op == "lt" and h.args[1] is LIFETIME]
    last = next((t for t in times if t.free & at.goal.conclusion.free), None)
    moving = _equations(at, s)
    is_fast = len(moving) == 1 and all(len(coefficients(v, u)) > 2 for u, v in moving.items())
    if last is None or not is_fast:
        return
    for known in found(at, s):
        ring = ordered_ring(known.values())
        for pole in roots(ring.expression(ring.quotient(*known.values())[1]), s):
            for case in at.apply(logic.cases, all_of(le(0, pole), le(pole, last))):
                if case.goal.evident(le(pole, last)):
                    case = _solved(case.then(logic.suppose, FALSE), Course(s, TRUE, ZERO, pole, frozenset(), {}), known)
                at_instants(case)
            return
