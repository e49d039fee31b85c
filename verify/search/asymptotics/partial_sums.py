"""The limit of partial sums is the series, whose convergence and value other tactics find."""

from typing import cast

from symbolic.language.build import OO, call, eq, le, lt
from symbolic.language.tree import Bind
from verify.kernel.rules import limits, logic, sums
from verify.search.asymptotics.near import from_statements_near, with_neighbourhood
from verify.search.core.attempt import Attempt, Stuck
from verify.search.logic.moves import introduce, put_in, solve_unquantified, with_instance
from verify.search.sequences.ranges import over


def as_series(at: Attempt, limit: Bind) -> Attempt:
    """The goal with the series in the limit's place. The two limits differ only in where their domains start."""
    (n,), partial = limit.variables, limit.body
    if not (isinstance(partial, Bind) and partial.op == "sum" and limit.args[1] is OO):
        raise Stuck(at.goal)
    first, last = sums.ends(partial)
    if last is not n or n in (series := over(partial, first, OO)).free:
        raise Stuck(at.goal)
    at = at.have(call("finite", series), by=solve_unquantified)
    proof, rest = at.apply(logic.have, known := limits.limit_is(limit, series))
    proof = proof.keep(lambda h: "limit" not in h.ops).then(sums.partial_sums, series)
    equivalence, equation = proof.goal.hypotheses[-2:]
    converges = equivalence.args[1]
    proof = proof.have(converges, by=lambda at: at.close(logic.either, equivalence))
    proof = proof.then(logic.instantiate, equation, ()).then(limits.approaches, converges)
    definition, whole = proof.goal.hypotheses[-1], converges.args[0]
    proof = proof.have(eq(whole, series), by=lambda at: at.keep(lambda h: h.op == "eq").solve())
    *conditions, tends, done = proof.apply(limits.converges, limit, series)
    for condition in conditions:
        solve_unquantified(condition.keep(lambda h: "limit" not in h.ops))
    tends = introduce(tends, epsilon := tends.fresh("epsilon"))
    tends = with_instance(tends, definition, epsilon).rewrite(whole, series)
    tends, M = with_neighbourhood(tends, tends.goal.hypotheses[-1])
    beyond, x = tends.goal.hypotheses[-1], cast(Bind, tends.goal.conclusion).variables[0]
    tends = tends.keep(lambda h: h is beyond or h.ops.isdisjoint(("limit", "near", "sum")))
    from_statements_near(tends, lt(M, x), le(first, x), by=lambda at: with_instance(at, beyond, x).close(logic.split))
    done.close(logic.split)
    return put_in(put_in(rest, known), call("finite", series), forget=False)
