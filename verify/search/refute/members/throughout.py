"""Proving what a claim assumes at every index or every point, of a witness that is a table or the largest of tangents.

A table is evaluated at the indices that it lists, and is its default term beyond them. The largest of some tangents
lies below a bound if each of them does, and above one if some one does. Both take a number of goals that is linear in
the size of the witness, where the general tactics would compare every pair of indices, or order the tangents.
"""

from collections.abc import Mapping
from functools import partial

from symbolic.language.build import OO, forall, interval, le, ne
from symbolic.language.signatures import integer_value
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ZERO, Bind, Expr, Var
from verify.kernel.evaluation import is_closed
from verify.kernel.rules import logic
from verify.kernel.rules.definitions import definition, unfold
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, Prover
from verify.search.logic.connectives import each_value, integer_range, introduced
from verify.search.logic.evaluation import with_values
from verify.search.polynomial.piecewise import by_branches_of
from verify.search.refute.members.stalls import limits_of_runs, with_limits

_MOST_SHIFT = 8


def prover_for(witness: Mapping[str, Expr]) -> Prover:
    is_listed = any("envelope" in v.ops or (v.op == "table" and len(v.args) > 1) for v in witness.values())
    return partial(_with_limits, _by_parts if is_listed else Attempt.solve)


def _with_limits(prover: Prover, at: Attempt) -> None:
    if not (limits_of_runs(at.goal.conclusion) and at.tries(lambda at: prover(with_limits(at)), 0.6)):
        prover(at)


def _by_parts(at: Attempt) -> None:
    statement = at.goal.conclusion
    if is_closed(statement) and not any(map(_is_endless, subterms(statement, under_binders=True))):
        return at.solve()
    if isinstance(statement, Bind) and _is_endless(statement) and statement.variables[0].sort == INT:
        return _by_indices(at, statement)
    at = introduced(at)
    for k in (x for x in at.goal.conclusion.free if x.sort == INT):
        if ends := integer_range(at, k):
            return each_value(at, k, *ends, partial(_without, k))
    if at.goal.conclusion.op != "and":
        return _by_tangents(at) if (rest := with_values(at)) is at else _by_parts(rest)
    for part in at.apply(logic.split):
        _by_parts(part.keep(lambda h: h in at.goal.hypotheses))
    return None


def _is_endless(node: Expr) -> bool:
    return (
        isinstance(node, Bind)
        and node.op == "forall"
        and not all(end.sort.is_real for end in node.args[0].args or [OO])
    )


def _without(k: Var, at: Attempt) -> None:
    _by_parts(at.keep(lambda h: k not in h.free))


def _by_indices(at: Attempt, binder: Bind) -> None:
    at = at.then(logic.fix, k := at.fresh(binder.variables[0].name, INT))
    body = at.goal.conclusion
    terms = [t for t in subterms(body) if t.op == "at" and t.args[0].op == "table" and k in t.args[1].free]
    shifts = [integer_value(substitute(t.args[1], {k: ZERO})) or 0 for t in terms]
    listed = [
        (integer_value(j) or 0) - shift for t, shift in zip(terms, shifts, strict=True) for j in t.args[0].args[1::2]
    ]
    if not listed or max(map(abs, shifts)) > _MOST_SHIFT:
        return at.solve()
    first, last = integer_value(binder.args[0].args[0]), max(listed)
    at, beyond = at.apply(logic.cases, le(k, last))
    _at_the_default(beyond, terms)
    if first is None:
        at, before = at.apply(logic.cases, le(first := min(listed), k))
        _at_the_default(before, terms)
    each = forall(k, interval(first, last), body)
    at = at.have(each, lambda side: _by_parts(side.keep(lambda _: False)))
    return at.then(logic.instantiate, each, (k,)).solve()


def _at_the_default(at: Attempt, terms: list[Expr]) -> None:
    bounds = at.goal.hypotheses
    for term in terms:
        for j in term.args[0].args[1::2]:
            at = at.have(ne(term.args[1], j), lambda side: side.keep(lambda h: h in bounds).solve())
        at = at.then(unfold, term)
        if (stated := definition(term)).op == "implies":
            at = at.then(logic.instantiate, stated, ())
        at = at.rewrite(term, term.args[0].args[0]).keep(lambda h: h in bounds)
    _by_parts(at)


def _by_tangents(at: Attempt) -> None:
    statement, known = at.goal.conclusion, at.goal.hypotheses
    largest = max((t for t in subterms(statement) if t.op == "max" and t.free), key=lambda t: t.size, default=None)
    if statement.op != "le" or largest is None:
        return at.solve()
    cases = {part: replace(statement, {largest: part}) for part in largest.args}
    is_above, (rest, last) = largest in subterms(statement.args[1]), largest.args
    for part in [rest if looks_false(known, cases[last]) else last] if is_above else (last, rest):
        at = at.have(cases[part], lambda side: _by_tangents(side.keep(lambda h: h in known)))
        if is_above:
            return at.have(le(part, largest), partial(by_branches_of, largest)).solve()
    return by_branches_of(largest, at)
