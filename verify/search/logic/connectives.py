"""Connectives and quantifiers."""

from functools import partial
from itertools import islice
from typing import cast

from symbolic.language.build import FALSE, all_of, any_of, call, conjuncts, disjuncts, le, membership, negate
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at
from symbolic.language.tree import ZERO, App, Bind, Expr, Var
from verify.kernel.numerals import rational_value, truth
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison
from verify.numeric.probe import looks_false
from verify.search.core.attempt import QUICK_SECONDS, Attempt, LooksFalse, Prover
from verify.search.logic.matching import instances
from verify.search.terms.rational import atoms, tidy

MOST_VALUES = 40


def by_absurdity(at: Attempt) -> None:
    if any(truth(h) is False or negate(h) in at.goal.hypotheses for h in at.goal.hypotheses):
        at.apply(logic.assumption)


def introduced(at: Attempt) -> Attempt:
    """Move leading quantifiers and premises into the hypotheses."""
    while True:
        match at.goal.conclusion:
            case Bind("forall", (x,)):
                at = at.then(logic.fix, at.fresh(x.name, x.sort))
            case App("implies", (_, wanted)):
                at = at.then(logic.suppose, wanted)
            case _:
                return at


def with_plain_hypotheses(at: Attempt) -> Attempt:
    """Name what exists, use what is evident, and put a variable's value for it where that is a plain one."""
    for h in at.goal.hypotheses:
        match h:
            case Bind("exists", (x,), _, body) if body.op != "true":
                return at.then(logic.obtain, h, at.fresh(x.name, x.sort))
            case App("implies", (a, _)) if all(map(at.goal.evident, conjuncts(a))):
                return at.then(logic.instantiate, h, ()).without(h)
            case App("or", parts) if any(all(map(at.goal.evident, conjuncts(part))) for part in parts):
                return at.without(h)
            case App("or", parts) if len(open_parts := [p for p in parts if not _is_excluded(at, p)]) <= 1:
                cases = at.apply(logic.either, h)
                for case, part in zip(cases, parts, strict=True):
                    if part not in open_parts:
                        case.apply(logic.assumption)
                return cases[parts.index(open_parts[0])] if open_parts else cases[0]
            case App("eq", (Var() as x, value)) if not value.free and value.sort.within(x.sort):
                return at.rewrite(x, value)
    return at


def _is_excluded(at: Attempt, statement: Expr) -> bool:
    return any(truth(part) is False or negate(part) in at.goal.hypotheses for part in conjuncts(statement))


def integer_range(at: Attempt, k: Var) -> tuple[int, int] | None:
    """From the hypotheses that compare k with a numeral."""
    lows, highs = [], []
    for h in at.goal.hypotheses:
        if h.op in ("lt", "le"):
            a, b = map(rational_value, h.args)
            if h.args[1] is k and a is not None:
                lows.append(int(a.floor()) + 1 if h.op == "lt" else int(a.ceil()))
            if h.args[0] is k and b is not None:
                highs.append(int(b.ceil()) - 1 if h.op == "lt" else int(b.floor()))
    return (max(lows), min(highs)) if lows and highs else None


def by_enumeration(at: Attempt, everywhere: bool) -> None:
    """One case for each value of a variable with few: unless `everywhere`, only one that is more than a number here."""
    conclusion = at.goal.conclusion
    inner = (
        conclusion.free if not is_comparison(conclusion) else {x for t in atoms(conclusion) if t.args for x in t.free}
    )
    wanted = at.goal.free if everywhere else inner
    for h in at.goal.hypotheses:
        if h.op == "or" and all(
            p.op == "eq" and p.args[0] is h.args[0].args[0] and p.args[0] in wanted for p in h.args
        ):
            for case, part in zip(at.apply(logic.either, h), h.args, strict=True):
                case.rewrite(part.args[0], part.args[1]).solve()
            return None
    for k in dict.fromkeys(x for h in at.goal.hypotheses for x in h.args if isinstance(x, Var) and x.sort == INT):
        if k in wanted and (ends := integer_range(at, k)) and ends[1] - ends[0] < (MOST_VALUES if everywhere else 12):
            return each_value(at, k, *ends)
    return None


def each_value(at: Attempt, k: Var, low: int, high: int, prover: Prover = Attempt.solve) -> None:
    def bound(statement: Expr, at: Attempt) -> Attempt:
        return at.have(statement, partial(_by_gap, k))

    at = bound(le(k, high), bound(le(low, k), at))
    for n in range(low, high + 1):
        here = at
        if n < high:
            here, at = at.apply(logic.cases, le(k, n))
            at = at.fact("integer-gap", n, k)
        prover(here.fact("antisymmetry", k, n).rewrite(k, n))
    if low > high:
        at.then(logic.suppose, FALSE).solve()


def _by_gap(k: Var, at: Attempt) -> None:
    at.then(logic.suppose, FALSE).keep(lambda h: h.free == {k} and is_comparison(h)).solve()


def by_one_disjunct(at: Attempt) -> None:
    if at.goal.conclusion.op == "or":
        for part in sorted(at.goal.conclusion.args, key=lambda part: not at.goal.evident(part)):
            # No sample point lies on an equation, so only a failed search shows that a `!=` is false.
            if at.shows(part, seconds=QUICK_SECONDS / (8 if part.op == "ne" else 1)):
                at.then(logic.suppose, part).solve()
                return


def by_settled_conditions(at: Attempt) -> None:
    """Leave out of each disjunct the conjuncts that are hypotheses: mostly conditions for it to be defined."""
    parts = disjuncts(at.goal.conclusion)
    shorter = any_of(*(all_of(*(c for c in conjuncts(part) if not at.goal.evident(c))) for part in parts))
    if len(parts) == len(disjuncts(shorter)) > 1 and shorter is not at.goal.conclusion:
        first, second = at.apply(logic.have, shorter)
        first.solve()
        for case, part in zip(second.apply(logic.either, shorter), parts, strict=True):
            case.then(logic.suppose, part).solve()


def by_excluding_the_others(at: Attempt) -> None:
    if at.goal.conclusion.op == "or":
        parts = sorted(
            at.goal.conclusion.args, key=lambda part: (part.op != "ne", not looks_false(at.goal.hypotheses, part))
        )[::-1]
        for i, part in enumerate(parts[:3]):
            if at.tries(lambda at: at.then(logic.suppose, part).solve(), share=0.6 if i < len(parts) - 1 else 1):  # noqa: B023
                return


def by_disjunction(at: Attempt) -> None:
    """Use an implication whose premise is seen to hold; or else take the cases of a hypothesis."""
    free = at.goal.conclusion.free
    compound = [h for h in at.goal.hypotheses if h.op in ("or", "implies", "iff") and (h.free & free or not free)]
    for h in compound:
        if h.op == "implies" and at.shows(h.args[0]):
            return at.then(logic.instantiate, h, ()).without(h).solve()
    for h in compound:
        if h.op == "or" and any(at.shows(part) for part in h.args if is_comparison(part)):
            compound = [other for other in compound if other is not h]
    for h in compound[-1:]:
        at.close(logic.either, h)
    return None


def by_denying_a_hypothesis(at: Attempt) -> None:
    """Induction and calculus work on a conclusion, so `false` is sought as the negation of the last such hypothesis.

    Only near the root of the proof: deeper down, `false` comes from having denied the conclusion.
    """
    if at.goal.conclusion is FALSE and len(at.search.active) <= 3:
        opaque = [h for h in at.goal.hypotheses if is_comparison(h) and any(x.args and x.free for x in atoms(h))]
        if opaque:
            side, rest = at.apply(logic.have, negate(opaque[-1]))
            side.without(opaque[-1]).solve()
            rest.apply(logic.assumption)


def by_a_point(at: Attempt) -> None:
    """An end, the middle, or a simple point of the domain."""
    if at.goal.conclusion.op != "exists":
        return None
    binder = cast(Bind, at.goal.conclusion)
    (x,), (domain,) = binder.variables, binder.args
    ends = [end for end in domain.args if end.sort.is_number]
    points = [
        *ends,
        *([tidy((ends[0] + ends[1]) / 2)] if len(ends) == 2 else []),
        *(e + d for e in ends for d in (1, -1)),
        ZERO,
    ]
    for point in points if x.sort.is_number else ():
        point = call("ceil", point) if x.sort == INT and point.sort != INT else point
        if point.sort.within(x.sort) and at.shows(membership(point, domain), body_at(binder, point)):
            return at.close(logic.choose, point)
    return None


def by_instances(at: Attempt) -> None:
    """Use a hypothesis `forall` at the values that make one of its terms a term of the goal."""
    rest = at
    for h in at.goal.hypotheses:
        if h.op == "forall":
            for values, premises, result in islice(instances(h, at.goal), 6):
                if not all(map(rest.goal.evident, conjuncts(result))) and rest.shows(*premises):
                    rest = rest.then(logic.instantiate, h, values)
    if rest is not at:
        rest.keep(lambda h: h.op != "forall").solve()


def by_introduction(at: Attempt) -> None:
    if (rest := introduced(at)) is not at:
        rest.solve()


def by_parts(at: Attempt) -> None:
    if at.goal.conclusion.op in ("and", "iff"):
        at.close(logic.split)


def by_plain_hypotheses(at: Attempt) -> None:
    rest = at
    while not rest.closed and (simpler := with_plain_hypotheses(rest)) is not rest:
        rest = simpler
    if rest is not at and not rest.closed:
        rest.solve()


def unless_false(at: Attempt) -> None:
    if looks_false(at.goal.hypotheses, at.goal.conclusion):
        raise LooksFalse(at.goal)


def by_contradiction(at: Attempt) -> None:
    if at.goal.conclusion.op in ("ne", "not") and at.goal.conclusion.args[0].op != "near":
        at.then(logic.suppose, FALSE).solve()


def by_few_values(at: Attempt) -> None:
    by_enumeration(at, everywhere=False)


def by_all_values(at: Attempt) -> None:
    by_enumeration(at, everywhere=True)
