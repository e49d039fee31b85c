"""Whether an integral has a value: by continuity, by an antiderivative, or by the size of its integrand near an end."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from symbolic.language.build import MINUS_OO, OO, all_of, call, interval, le, membership, negate, product
from symbolic.language.traversal import body_at, substitute, subterms, transform
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.derivatives import derivative
from verify.kernel.goal import Rejected
from verify.kernel.motion import Motion, with_brackets
from verify.kernel.rules import limits, logic
from verify.kernel.rules.integrals import End, Weighted, finite, not_summable, over, split_integral, summable
from verify.search.asymptotics.squeezes import expansions
from verify.search.continuous.antiderivatives import antiderivatives
from verify.search.continuous.instants import at_instants, is_plain, known_for, new_time, settle
from verify.search.continuous.tables import tabulated
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.signs.oracle import seems_true
from verify.search.terms.linear import factors
from verify.search.terms.rational import as_linear, forget_value, tidy
from verify.search.terms.roots import roots

OWN_VALUE: End = ("value", ZERO)
VANISHES: End = ("limit", ZERO)
_POWERS = (ONE, ONE / 16)


def inside(integral: Bind, s: Var) -> Expr:
    return membership(s, with_brackets(integral.args[0], "()"))


def is_steady(at: Attempt, f: Expr, s: Var, end: Expr) -> bool:
    """Does f seem continuous up to this end?"""
    if not end.sort.is_real:
        return False
    condition = substitute(Motion(s, known_for(at.goal, f), end).continuous(f), {s: end})
    return (
        "apply" in f.ops
        or is_plain(at, condition)
        or (seems_true(at, condition) and not is_plain(at, negate(condition)))
    )


def limit_at(at: Attempt, F: Expr, s: Var, where: Expr, side: int) -> Expr:
    end, y = where.args[side], at.fresh("y")
    path = (y if side else -y) if not end.sort.is_real else end - 1 / y if side else end + 1 / y
    return expansions(at, y).limit(substitute(F, {s: path}))


def ends_of(at: Attempt, F: Expr, s: Var, where: Expr) -> tuple[End, End]:
    """A limit may be infinite."""
    start, finish = (
        OWN_VALUE if is_steady(at, F, s, end) else ("limit", limit_at(at, F, s, where, side))
        for side, end in enumerate(where.args)
    )
    return start, finish


def are_finite(ends: tuple[End, End]) -> bool:
    return all(value.sort.is_real for _, value in ends)


def corners(at: Attempt, integral: Bind) -> Iterator[Expr]:
    """Points that may lie inside the range, at which the integrand changes its formula."""
    s, (a, b) = new_time(at), integral.args[0].args
    for node in subterms(one_branch(at, body_at(integral, s), s, inside(integral, s))):
        for c in map(tidy, roots(gap, s) if (gap := switch_of(node)) is not None and s in gap.free else ()):
            if not any(is_plain(at, outside) for outside in (_at_most(c, a), _at_most(b, c))):
                yield c


def switch_of(node: Expr) -> Expr | None:
    """The term whose sign chooses the branch."""
    if node.op in ("abs", "sign") and node.args[0].sort.is_real:
        return node.args[0]
    return node.args[0] - node.args[1] if node.op in ("min", "max") and len(node.args) == 2 else None


def _at_most(a: Expr, b: Expr) -> Expr:
    return le(a, b) if a.sort.is_real and b.sort.is_real else call("false")


def one_branch(at: Attempt, g: Expr, s: Var, within: Expr) -> Expr:
    def chosen(node: Expr) -> Expr:
        if s in node.free and (gap := switch_of(node)) is not None:
            for sign in (1, -1):
                if seems_true(at, le(0, sign * gap), within):
                    first = (sign == 1) == (node.op == "max")
                    return {"abs": sign * gap, "sign": sign * ONE}.get(node.op) or node.args[not first]
        return node

    return transform(g, chosen)


def in_parts(at: Attempt, whole: Bind, c: Expr, by: Prover | None = None) -> Attempt:
    """With the whole as the sum of its parts before and after c, all of which have values."""
    (a, b), at = whole.args[0].args, at.then(split_integral, whole, c)
    both = all_of(finite(over(whole, a, c)), finite(over(whole, c, b)))
    equivalence, addition = at.goal.hypotheses[-2:]
    for part in () if at.goal.evident(finite(whole)) else both.args:
        at = at.have(part, by or converges)
    at = at.have(all_of(both, finite(whole)), partial(by_equivalence, equivalence=equivalence))
    return at.then(logic.instantiate, addition, ()).without(equivalence, addition)


def by_equivalence(at: Attempt, equivalence: Expr) -> None:
    neither, both = at.apply(logic.either, equivalence)
    denial = neither.goal.hypotheses[-1]
    for case in neither.apply(logic.either, denial) if denial.op == "or" else [neither]:
        case.apply(logic.assumption)
    for part in both.apply(logic.split) if both.goal.conclusion.op == "and" else [both]:
        part.apply(logic.assumption)


def converges(at: Attempt) -> None:
    """Close the goal `finite(integral)`."""
    at.remembering(_converges)
    if not at.closed:
        raise Stuck(at.goal)


def _converges(at: Attempt) -> None:
    integral, s = at.goal.conclusion.args[0], new_time(at)
    assert isinstance(integral, Bind)
    where, g = integral.args[0], body_at(integral, s)
    is_closed = [is_steady(at, g, s, end) for end in where.args]
    if all(is_closed) and at.tries(partial(_dominated, s=s, F=None, ends=(OWN_VALUE, OWN_VALUE)), 0.6):
        return None
    for c in corners(at, integral):
        if is_plain(at, membership(c, with_brackets(where, "[]"))):
            return in_parts(at, integral, c).close(logic.assumption)
    for wider in [h.args[0] for h in at.goal.hypotheses if h.op == "finite" and h.args[0].op == "integral"]:
        assert isinstance(wider, Bind)
        for side in (0, 1):
            c = where.args[1 - side]
            is_part = wider.body is integral.body and wider.args[0].args[side] is where.args[side] and c.sort.is_real
            if is_part and at.tries(lambda goal: in_parts(goal, wider, c).close(logic.assumption), 0.3):  # noqa: B023
                return None
    for known, row, _, c in tabulated(at, integral, s):
        terms = ((-call("abs", c), row),)
        if "cos" not in g.ops and known.tries(
            partial(_dominated, s=s, F=ZERO, ends=(VANISHES, VANISHES), terms=terms), 0.6
        ):
            return None
    for size in _majorants(at, one_branch(at, g, s, inside(integral, s)), s, inside(integral, s)):
        for G in antiderivatives(Attempt(at.goal.assuming(inside(integral, s)), at.search), size, s):
            with suppress(Stuck, Rejected):
                ends = ends_of(at, -G, s, where)
                if are_finite(ends) and at.tries(partial(_dominated, s=s, F=-G, ends=ends), 0.5):
                    return None
    if not all(is_closed) and "apply" not in g.ops:
        _by_growth(at, integral, s, is_closed.index(False))
    return None


def _dominated(at: Attempt, s: Var, F: Expr | None, ends: tuple[End, End], terms: tuple[Weighted, ...] = ()) -> None:
    integral = at.goal.conclusion.args[0]
    assert isinstance(integral, Bind)
    subgoals = at.apply(summable, s, integral, F, ends, terms, known_for(at.goal, integral))
    settle(subgoals, s).apply(logic.assumption)


def _majorants(at: Attempt, g: Expr, s: Var, within: Expr) -> Iterator[Expr]:
    """The integrand's size, if it keeps its sign; else that with 1 for each wave."""
    calm = transform(g, lambda node: ONE if node.op in ("sin", "cos") and s in node.free else node)
    if calm is g and "apply" not in g.ops and not any(seems_true(at, le(0, sign * g), within) for sign in (1, -1)):
        calm = product(f**n if n < 0 or "exp" in f.ops else (1 + f**2) ** n for f, n in factors(g)[1])
        calm *= Num(abs(factors(g)[0]))
    branches = [x for x in g.args if s in x.free] if g.op == "min" else []
    for term in dict.fromkeys((*branches, calm, g)) if "apply" not in g.ops else ():
        yield from [sign * term for sign in (1, -1) if seems_true(at, le(call("abs", g), sign * term), within)][:1]


def _by_growth(at: Attempt, integral: Bind, s: Var, side: int) -> None:
    """Near the end the integrand is below a power that is integrable there. The rest of the range has one end fewer."""
    where, sign = with_brackets(integral.args[0], "()"), 1 if side else -1
    end, other = where.args[side], where.args[1 - side]
    if not other.sort.is_real:
        return in_parts(at, integral, end - sign if end.sort.is_real else ZERO).close(logic.assumption)
    for p in _POWERS:
        G = sign * (sign * s) ** -p if not end.sort.is_real else sign * (sign * (end - s)) ** min(p, ONE / 2, key=_size)
        bound = Bind("near", (s,), (where, end), le(call("abs", body_at(integral, s)), -derivative(G, s)))
        if at.tries(partial(_beyond_a_point, bound=bound, G=G, side=side), 0.6):
            break
    return None


def _size(p: Expr) -> float:
    return float(p.rational or 0)


def _beyond_a_point(at: Attempt, bound: Bind, G: Expr, side: int) -> None:
    integral, (s,), (where, end) = at.goal.conclusion.args[0], bound.variables, bound.args
    assert isinstance(integral, Bind)
    at = at.have(bound).then(limits.neighbourhood, bound).without(bound)
    at = at.then(logic.obtain, at.goal.hypotheses[-1], M := at.fresh("M"))
    near, other, sign = at.goal.hypotheses[-1], where.args[1 - side], 1 if side else -1
    if end.sort.is_real:
        c = end - sign * (sign * (end - other)) / (2 + M * (sign * (end - other)))
    else:
        c = sign * (M + other**2 + 1)
    tail = over(integral, *((c, end) if side else (end, c)))

    def small(goal: Attempt) -> None:
        ends = (OWN_VALUE, VANISHES) if side else (VANISHES, OWN_VALUE)
        *premises, size, rest = goal.apply(summable, s, tail, G, ends, (), ())
        size = size.then(logic.instantiate, near, (s,))
        for each in (*premises, size):
            at_instants(each.without(near))
        rest.apply(logic.assumption)

    at = at.have(finite(tail), small).without(near)
    in_parts(at, integral, c).close(logic.assumption)


def diverges(at: Attempt) -> None:
    """Close the goal `not finite(integral)`."""
    integral, s = at.goal.conclusion.args[0].args[0], new_time(at)
    assert isinstance(integral, Bind)
    g, (a, b) = body_at(integral, s), integral.args[0].args
    for side, end in ((1, b), (0, a)):
        if is_steady(at, g, s, end):
            continue
        other, sign = (b, a)[side], 1 if side else -1
        if end.sort.is_real:
            c = (a + b) / 2 if other.sort.is_real else end - sign
        else:
            c = tidy(sign * (other**2 + 3)) if other.sort.is_real else 3 * sign * ONE
        where = interval(c, end, "()") if side else interval(end, c, "()")
        for F in _escapes(at, g, s, where, side):
            with suppress(Stuck, Rejected):
                if limit_at(at, F, s, where, side) is (OO if side else MINUS_OO):
                    subgoals = at.apply(not_summable, s, integral, F, where, 1 if side else 0)
                    return settle(subgoals, by=_whatever_the_phase).close(logic.assumption)
    return None


def _whatever_the_phase(at: Attempt) -> None:
    for (u,) in dict.fromkeys(t.args for t in subterms(at.goal.conclusion) if t.op in ("sin", "cos")):
        at = at.fact("pythagoras", u)
        for op in ("sin", "cos"):
            at = forget_value(at, call(op, u), at.fresh(op))
    at_instants(at)


def _escapes(at: Attempt, g: Expr, s: Var, where: Expr, side: int) -> Iterator[Expr]:
    """Functions whose derivative may be below |g|. For h·sin(u), that is h·sin(u)² and a multiple of h' <= 0."""
    within = membership(s, where)
    there = Attempt(at.goal.assuming(within), at.search)
    wave = next((t for t in subterms(g) if t.op in ("sin", "cos") and as_linear(t.args[0], s)), None)
    if wave is not None and (line := as_linear(g, wave)) and line[1] is ZERO:
        (u,), h = wave.args, line[0]
        speed, turn = derivative(u, s), call("sin", u) * call("cos", u)
        for H in antiderivatives(there, h, s):
            yield H / 2 + h * (1 + (turn if wave.op == "cos" else -turn)) / (2 * speed)
    else:
        for G in antiderivatives(there, one_branch(at, g, s, within), s):
            yield from (G, -G)
    if side and where.args[1] is OO:
        yield from (call("log", s) / 64, call("log", call("log", s)) / 64)
