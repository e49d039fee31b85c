"""A supremum that is approached at an end of the domain, and never taken."""

from collections.abc import Iterator
from contextlib import suppress

from symbolic.language.build import FALSE, MINUS_OO, OO, all_of, call, eq, negate
from symbolic.language.signatures import INTERVALS
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, subterms
from symbolic.language.tree import Bind, Expr, Var
from verify.kernel.goal import Rejected
from verify.kernel.rules import extrema, limits, logic
from verify.kernel.rules.extrema import VALUES, no_better
from verify.search.asymptotics.near import follow, paths
from verify.search.asymptotics.squeezes import expansions
from verify.search.calculus.peaks import Profile
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import latest, put_in, solve_unquantified
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import forget_value


def by_limit_at_an_end(at: Attempt, binder: Bind) -> None:
    """The best value is approached and never taken."""
    profile, finite = Profile(at, binder), call("finite", binder)
    for end, n, path, value in limits_at_ends(at, binder):
        if value.sort.is_real and seems_true(at, no_better(binder, profile.f, value), profile.inside):
            if binder.op in VALUES:
                _approached(at, binder, end, n, path, value)
                return
        elif value is not best_of_all(binder):
            continue
        denial, at = at.apply(logic.have, negate(finite))
        denial = denial.keep(lambda h: binder not in subterms(h)).then(logic.suppose, FALSE)
        denial = forget_value(denial.then(extrema.extreme, binder), binder, denial.fresh("S", binder.sort))
        upper = latest(denial)
        denial = denial.without(finite, *(h for h in denial.goal.hypotheses[:-1] if h.op == "forall"))
        if value.sort.is_real:
            best = upper.body.args[binder.op == "argmax"]
            denial = denial.have(no_better(binder, best, value, strictly=True), by=solve_unquantified)
        passing_to_limit(denial, FALSE, upper, end, n, path).solve()
        put_in(at, negate(finite)).solve()
        return


def _approached(at: Attempt, binder: Bind, end: Bind, n: Var, path: Expr, value: Expr) -> None:
    known = all_of(call("finite", binder), eq(binder, value))
    proof, rest = at.apply(logic.have, known)
    proof = proof.keep(lambda h: binder not in subterms(h)).then(extrema.bounded, binder, value)
    finite, proof = proof.apply(logic.split)
    finite.solve()
    S = proof.fresh("S")
    proof = forget_value(proof.then(extrema.extreme, binder), binder, S).without(call("finite", binder))
    upper = latest(proof)
    passing_to_limit(proof, no_better(binder, value, S), upper, end, n, path).without(upper).solve()
    put_in(rest, known).solve()


def best_of_all(binder: Bind) -> Expr:
    return OO if binder.op in ("sup", "argmax") else MINUS_OO


def limits_at_ends(at: Attempt, binder: Bind) -> Iterator[tuple[Bind, Var, Expr, Expr]]:
    """The limit at an end of the domain, as a binder; and a path to that end, with its index and the value along it."""
    domain, n = binder.args[0], at.fresh("n", INT)
    for end in reversed(domain.args) if domain.op in INTERVALS else ():
        limit = Bind("limit", binder.variables, (domain, end), binder.body)
        for path in paths(at, limit, n):
            with suppress(Stuck, Rejected):
                yield limit, n, path, expansions(at, n).limit(body_at(binder, path))


def passing_to_limit(at: Attempt, reached: Expr, upper: Bind, end: Bind, n: Var, path: Expr) -> Attempt:
    """Add what follows, by a limit along the path, from an inequality that holds throughout the domain."""
    proof, rest = at.apply(logic.have, reached)
    proof = proof.then(logic.suppose, FALSE)
    always = Bind("near", upper.variables, end.args, upper.body)
    proof = proof.have(always, by=lambda at: at.then(limits.nearby, ()).solve())
    proof = proof.have(negate(always), by=lambda at: follow(at.without(upper, always), n, path))
    proof.apply(logic.assumption)
    return rest
