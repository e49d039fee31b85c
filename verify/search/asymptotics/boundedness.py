"""That there is a constant, without naming it: a function is bounded if it is so near its open ends, and continuous."""

from symbolic.language.build import MINUS_OO, OO, all_of, call, conjuncts, forall, le, lt, membership
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import substitute
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel.rules import continuity, logic
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.asymptotics.near import sides, with_neighbourhood
from verify.search.asymptotics.squeezes import expansions
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import (
    abstractly,
    exists_in_interval,
    introduce,
    opened,
    solve_unquantified,
    with_instance,
)
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import tidy


def with_bound(at: Attempt, x: Var, domain: Expr, f: Expr) -> tuple[Attempt, Expr]:
    """Add, as the last hypothesis, that f is at most some term throughout the domain; and give that term."""
    pieces: list[tuple[Expr, Expr, Expr]] = []
    cuts = []
    for end, bracket, side in zip(domain.args, domain.op, (1, -1), strict=True):
        if end.sort.is_real and (bracket in "[]" or x.sort == INT):
            cuts.append(end)
            continue
        bound = _bound_near(at, Bind("limit", (x,), (domain, end), f))
        at, M = with_neighbourhood(at, Bind("near", (x,), (domain, end), le(f, bound)))
        cuts.append(end + side / M if end.sort.is_real else -side * M)
        pieces.append((lt(*(x, cuts[-1])[::side]), at.goal.hypotheses[-1], bound))
    *conditions, at = at.apply(continuity.bounded_between, x, f, cuts[0], cuts[1])
    for condition in conditions:
        solve_unquantified(condition)
    C = at.fresh("C")
    at = at.then(logic.obtain, at.goal.hypotheses[-1], C)
    middle, highest = at.goal.hypotheses[-1], call("max", C, *(bound for *_, bound in pieces)) if pieces else C

    def from_piece(at: Attempt, piece: Expr, bound: Expr) -> None:
        abstractly(with_instance(at, piece, x), le(f, bound), hiding=[f])

    def piece_by_piece(at: Attempt) -> None:
        at = introduce(at, x)
        for beyond, piece, bound in pieces:
            outside, at = at.apply(logic.cases, beyond)
            from_piece(outside, piece, bound)
        from_piece(at, middle, C)

    at = at.have(forall(x, domain, le(f, highest)), by=piece_by_piece)
    return at.without(middle, *(piece for _, piece, _ in pieces)), highest


def _bound_near(at: Attempt, limit: Bind) -> Expr:
    y = at.fresh("y", limit.variables[0].sort)
    values = [expansions(at, y).limit(substitute(limit.body, {limit.variables[0]: way})) for way in sides(at, limit, y)]
    if len(values) != 1 or values[0] is OO:
        raise Stuck(at.goal)
    return ZERO if values[0] is MINUS_OO else values[0] + 1


def by_a_bounded_ratio(at: Attempt) -> None:
    """`exists C, forall x: f(x) <= C·g(x)` says that f/g is bounded; and with a small C, that g/f is."""
    claim = at.goal.conclusion
    if not exists_in_interval(claim):
        return
    C, body = opened(at, claim)
    inner = conjuncts(body)[-1] if conjuncts(body) else body
    if not isinstance(inner, Bind) or inner.op != "forall" or inner.args[0].op not in INTERVALS or C.sort == INT:
        return
    (x, wanted), (low, high) = opened(at.aside(body), inner), claim.args[0].args
    comparison, domain = (conjuncts(wanted) or (wanted,))[-1], inner.args[0]
    if comparison.op not in ("le", "lt") or not is_comparison(comparison) or C in domain.free:
        return
    rest = tidy(substitute(slack(comparison), {C: 0}))
    weight, inside = tidy((slack(comparison) - rest) / C), membership(x, domain)
    if C in weight.free:
        return
    if high is OO and seems_true(at, lt(0, weight), inside):
        at, K, known = _with_constant(at, x, domain, ratio := tidy(-rest / weight), low if low.sort.is_real else ZERO)
        _by_ratio(at.then(logic.choose, K), x, known, lt(ratio, K), weight)
    elif low is ZERO and seems_true(at, lt(0, rest), inside):
        at, K, known = _with_constant(at, x, domain, ratio := tidy(-weight / rest), ZERO if high is OO else 1 / high)
        _by_ratio(at.then(logic.choose, 1 / K), x, known, lt(ratio, K), rest / K)


def _with_constant(at: Attempt, x: Var, domain: Expr, ratio: Expr, least: Expr) -> tuple[Attempt, Var, Expr]:
    """A new variable above `least`, and the hypothesis that it is above the ratio throughout the domain."""
    at, bound = with_bound(at, x, domain, ratio)
    below, K = at.goal.hypotheses[-1], at.fresh("K")
    at = at.then(logic.name, K, call("max", bound, least) + 1).have(
        all_of(lt(bound, K), lt(least, K)), by=solve_unquantified
    )

    def by_order(at: Attempt) -> None:
        abstractly(with_instance(introduce(at, x), below, x), le(ratio, bound), lt(bound, K), hiding=[ratio, bound])

    at = at.have(known := forall(x, domain, lt(ratio, K)), by=by_order)
    return at.keep(lambda h: h is not below and (K not in h.free or h in (known, lt(least, K)))), K, known


def _by_ratio(at: Attempt, x: Var, known: Expr, gap: Expr, scale: Expr) -> None:
    """The comparison at the end of the conclusion is the gap times a positive scale."""
    at = _last_part(with_instance(introduce(_last_part(at), x), known, x))
    for premise in at.apply(combine, (gap, lt(0, scale)), slack(gap) * scale):
        solve_unquantified(premise)


def _last_part(at: Attempt) -> Attempt:
    *others, last = at.apply(logic.split) if at.goal.conclusion.op == "and" else [at]
    for other in others:
        solve_unquantified(other)
    return last
