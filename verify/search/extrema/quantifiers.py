"""Values for a conclusion `exists`, and instances of a hypothesis `forall`: the best point, a root, or a far one."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations, islice
from math import isfinite

from flint import fmpq

from symbolic.language.build import (
    FALSE,
    MINUS_OO,
    OO,
    all_of,
    any_of,
    call,
    conjuncts,
    disjuncts,
    exists,
    interval,
    le,
    lt,
    membership,
    negate,
    normal,
)
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT, REAL
from symbolic.language.traversal import body_at, substitute, subterms
from symbolic.language.tree import Bind, Expr, Num, Var
from verify.claims.model import Declaration
from verify.kernel.evaluation import decide
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import defined
from verify.kernel.rules import continuity, limits, logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.numeric.probe import looks_false, samples
from verify.numeric.space import exact
from verify.search.asymptotics.families import families
from verify.search.asymptotics.near import with_neighbourhood
from verify.search.asymptotics.squeezes import expansions
from verify.search.calculus.peaks import Profile
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import binders_in, exists_in_interval, opened, solve_unquantified, with_instance
from verify.search.signs.oracle import seems_true
from verify.search.terms.constants import complexity
from verify.search.terms.roots import roots

_MOST_TRIED = 4
_MOST_FAMILIES = 40


def by_a_guessed_value(at: Attempt) -> None:
    claim = at.goal.conclusion
    if isinstance(claim, Bind) and claim.op == "exists" and claim.variables[0].sort.is_real:
        likely = (v for v in dict.fromkeys(_values(at, claim)) if _seems_to_serve(at, claim, v))
        for value in islice(likely, _MOST_TRIED):
            if at.tries(partial(_choose, value=value), 0.5):
                return


def _choose(at: Attempt, value: Expr) -> None:
    at.close(logic.choose, value)


def near_an_end(at: Attempt) -> None:
    """What holds near an end of the domain holds somewhere in it."""
    claim = at.goal.conclusion
    if exists_in_interval(claim):
        never = negate(claim.body)
        for end in reversed(claim.args[0].args):
            always = Bind("near", claim.variables, (claim.args[0], end), never)
            if at.aside(negate(always)).tries(Attempt.solve, 0.5):
                at = at.have(negate(always)).then(logic.suppose, FALSE)
                at.have(always, by=lambda at: at.then(limits.nearby, ()).solve()).apply(logic.assumption)
                return


def by_a_neighbourhood(at: Attempt) -> None:
    """`exists N, forall n >= N` and `exists δ, forall x within δ of a` say that something holds near a point."""
    claim = at.goal.conclusion
    if not (isinstance(claim, Bind) and claim.op == "exists" and claim.variables[0].sort.is_real):
        return
    N, body = opened(at, claim)
    inner = body.args[-1] if body.op == "and" else body
    if not isinstance(inner, Bind) or inner.op != "forall" or inner.args[0].op not in INTERVALS:
        return
    (x,), domain = inner.variables, inner.args[0]
    kept = all_of(*(_without(part, N) for part in conjuncts(inner.body)))
    if N in kept.free or x is N:
        return
    centres = [zero for t in subterms(inner.body) if t.op == "abs" and N not in t.free for zero in roots(t.args[0], x)]
    low, high = domain.args
    wide = interval(MINUS_OO if N in low.free else low, OO if N in high.free else high, domain.op)
    ends = [end for end, other in ((low, high), (high, low)) if N in other.free and N not in end.free]
    for point in dict.fromkeys([OO] * (high is OO) + centres[:1] + ends):
        statement = Bind("near", (x,), (wide, point), kept)
        if at.aside(statement).tries(Attempt.solve, 0.5):
            at, M = with_neighbourhood(at, statement)
            low = claim.args[0].args[0]
            beyond = call("ceil", M) + 1 if low is MINUS_OO else call("max", call("ceil", M), call("ceil", low)) + 1
            at.close(logic.choose, beyond if point is OO else 1 / (2 * M))
            return


def _without(statement: Expr, N: Expr) -> Expr:
    """The statement without the premises or alternatives that mention N."""
    parts = disjuncts(any_of(negate(statement.args[0]), statement.args[1]) if statement.op == "implies" else statement)
    return any_of(*(part for part in parts if N not in part.free))


def by_a_counterexample(at: Attempt) -> None:
    """A hypothesis `forall` that the goal has no use for at any of its own terms may fail at some other point."""
    if at.goal.conclusion.op in ("forall", "exists", "near", "and", "implies"):
        return
    for h in at.goal.hypotheses:
        if isinstance(h, Bind) and h.op == "forall" and h.variables[0].sort.is_real and not _is_harmless(at, h):
            denial, rest = at.then(logic.suppose, FALSE).apply(logic.have, negate(h))
            denial.keep(lambda other: other.op != "forall").solve()
            rest.apply(logic.assumption)
            return


def _is_harmless(at: Attempt, hypothesis: Bind) -> bool:
    """Does the hypothesis seem to hold anyway, or the conclusion to have nothing to do with it?"""
    x, body = opened(at, hypothesis)
    others = [h for h in at.goal.hypotheses if h.op != "forall"]
    given = Goal.of((*others, negate(at.goal.conclusion), membership(x, hypothesis.args[0])), body)
    # No sample lies on an equation unless it is a hypothesis, so `!=` is looked at through its denial.
    denial = given.assuming(negate(given.conclusion)).showing(FALSE) if "ne" in body.ops else given
    return not looks_false(denial.hypotheses, denial.conclusion)


def _seems_to_serve(at: Attempt, claim: Bind, value: Expr) -> bool:
    if not value.sort.within(claim.variables[0].sort):
        return False
    wanted = normal(all_of(defined(value), membership(value, claim.args[0]), body_at(claim, value)))
    return all(_seems_true(at, part) for part in conjuncts(wanted))


def _seems_true(at: Attempt, statement: Expr) -> bool:
    if isinstance(statement, Bind) and statement.op == "forall":
        x, body = opened(at, statement)
        inner = at.aside(body, membership(x, statement.args[0]))
        return all(_seems_true(inner, part) for part in conjuncts(inner.goal.conclusion))
    return seems_true(at, statement)


def _at_inner_extremes(at: Attempt, body: Expr, x: Var) -> Iterator[Expr]:
    """The comparison under an inner quantifier, at the points where its margin may be least or greatest."""
    for inner in binders_in([body], "exists", "forall"):
        last = (conjuncts(inner.body) or (inner.body,))[-1]
        if is_comparison(last) and x in last.free and slack(last).sort.is_real and inner.variables[0].sort.is_real:
            with suppress(Rejected):
                profile = Profile(at, Bind("sup", inner.variables, inner.args, slack(last)))
                yield from (le(0, peak.value) for peak in profile.candidates[:2] if x not in peak.point.free)


def _values(at: Attempt, claim: Bind) -> Iterator[Expr]:
    x, body = opened(at, claim)
    domain, whole = claim.args[0], x.sort == INT
    comparisons = [s for s in subterms(body) if is_comparison(s) and x in s.free and slack(s).sort.is_real]
    comparisons += _at_inner_extremes(at.aside(body, membership(x, domain)), body, x)
    zeros: list[Expr] = []
    for comparison in comparisons:
        with suppress(Rejected):
            zeros += roots(slack(comparison), x)
    ends = [end for end in domain.args if end.sort.is_real]
    marks = list(dict.fromkeys((*zeros, *ends)))[:8]
    yield from (
        (call(op, mark) if mark.sort != INT else mark for mark in marks for op in ("ceil", "floor")) if whole else marks
    )
    for comparison in comparisons[-2:]:
        with suppress(Rejected):
            profile = Profile(at, Bind("sup", (x,), (domain,), slack(comparison)))
            yield from (peak.point for peak in profile.candidates + profile.samples())
    if not whole:
        yield from ((a + b) / 2 for a, b in combinations(marks, 2))
    for mark in marks:
        yield from (call("floor", mark) + 1, call("ceil", mark) - 1) if whole else (mark + 1, mark - 1)
    if any(x in inner.body.free or not whole for inner in binders_in([body], "forall")):
        yield from (Num(number) for number in (1, 2, 10, 1000, 10**6, fmpq(1, 2), fmpq(1, 10), fmpq(1, 1000)))
        for y in sorted((y for y in claim.free if y.sort.is_real), key=repr):
            yield from (y, y / 2, call("min", 1, y / 10), y**2, 1 / y, call("abs", y) + 1)


def by_a_change_of_sign(at: Attempt) -> None:
    """An equation has a solution between two points at which its sides are in opposite order."""
    claim = at.goal.conclusion
    if not exists_in_interval(claim):
        return
    x, body = opened(at, claim)
    equation = next((part for part in conjuncts(body) if part.op == "eq" and is_comparison(part)), None)
    if equation is None or x.sort != REAL or not slack(equation).sort.is_real:
        return
    f = slack(equation)
    points: list[Var] = []
    for sign in (le(f, 0), le(0, f)):
        at = at.have(somewhere := exists(x, claim.args[0], sign), by=solve_unquantified)
        points.append(at.fresh("a" if not points else "b"))
        at = at.then(logic.obtain, normal(somewhere), points[-1])
    for case, side in zip(at.apply(logic.cases, le(*points)), (1, -1), strict=True):
        low, high = points[::side]
        case = case.then(continuity.intermediate_value, x, side * f, low, high)
        case.then(logic.obtain, case.goal.hypotheses[-1], x).close(logic.choose, x)


def _leading(at: Attempt) -> tuple[list[Declaration], Attempt]:
    """The real variables that the conclusion asks for, and what is to hold of them."""
    declarations, body, scope = [], at.goal.conclusion, at
    while isinstance(body, Bind) and body.op == "exists" and body.variables[0].sort.is_real:
        domain, (x, body) = body.args[0], opened(scope, body)
        declarations.append(Declaration(x, domain))
        scope = scope.aside(body, membership(x, domain))
    return declarations, scope.aside(body)


def by_a_sample(at: Attempt) -> None:
    """Several numbers at once: the simplest of the sample points that satisfy the body."""
    declarations, scope = _leading(at)
    if len(declarations) < 2 or at.goal.conclusion.free:
        return
    variables = [d.variable for d in declarations]
    wanted = all_of(*(membership(d.variable, d.domain) for d in declarations), scope.goal.conclusion)
    drawn = samples([wanted], variables)
    rows = (row for row in zip(*(drawn[x] for x in variables), strict=True) if all(map(isfinite, row)))
    points = sorted(([Num(exact(float(v))) for v in row] for row in rows), key=lambda row: sum(map(complexity, row)))
    for values in points:
        at.check_time()
        if decide(substitute(wanted, dict(zip(variables, values, strict=True))), stages=1):
            _choose_each(at, list(values))
            return


def along_a_family(at: Attempt) -> None:
    """Several values at once, as functions of one integer n: they serve for large n, and so for some n."""
    declarations, scope = _leading(at)
    body = scope.goal.conclusion
    last, n = (conjuncts(body) or (body,))[-1], scope.fresh("n", INT)
    if len(declarations) < 2 or last.op not in ("le", "lt") or not is_comparison(last):
        return
    for family in islice(families(declarations, {}, n), _MOST_FAMILIES):
        with suppress(Stuck, Rejected):
            if expansions(at, n).sign(slack(substitute(last, family))) > 0:
                inside = (membership(d.variable, d.domain) for d in declarations)
                at, M = with_neighbourhood(at, limits.for_large(n, substitute(all_of(*inside, body), family)))
                at = at.then(logic.name, n, call("ceil", M) + 1).have(lt(M, n), by=solve_unquantified)
                at = with_instance(at, next(h for h in reversed(at.goal.hypotheses) if h.op == "forall"), n)
                _choose_each(at, [family[d.variable] for d in declarations])
                return


def _choose_each(at: Attempt, values: list[Expr]) -> None:
    for value in values:
        at = at.then(logic.choose, value)
        at = at.then(logic.split) if at.goal.conclusion.op == "and" else at
    at.solve()
