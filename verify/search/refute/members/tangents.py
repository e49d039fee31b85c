"""Proving what is assumed at every point of a witness that is the largest of its tangents.

It lies below a bound if each tangent does, and above one if some tangent does. That takes one goal for each tangent,
where cases on every maximum would take one for each ordering of them.
"""

from functools import partial

from symbolic.language.build import le
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Var
from verify.kernel.evaluation import is_closed
from verify.kernel.rules import logic
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.logic.connectives import each_value, integer_range, introduced
from verify.search.logic.evaluation import with_values
from verify.search.polynomial.piecewise import by_branches_of


def by_tangents(at: Attempt) -> None:
    if is_closed(at.goal.conclusion) and "forall" not in at.goal.conclusion.ops:
        return at.solve()
    at = introduced(at)
    for k in (x for x in at.goal.conclusion.free if x.sort == INT):
        if ends := integer_range(at, k):
            return each_value(at, k, *ends, partial(_without, k))
    if at.goal.conclusion.op != "and":
        return _by_each(at) if (rest := with_values(at)) is at else by_tangents(rest)
    for part in at.apply(logic.split):
        by_tangents(part.keep(lambda h: h in at.goal.hypotheses))
    return None


def _without(k: Var, at: Attempt) -> None:
    by_tangents(at.keep(lambda h: k not in h.free))


def _by_each(at: Attempt) -> None:
    statement, known = at.goal.conclusion, at.goal.hypotheses
    largest = max((t for t in subterms(statement) if t.op == "max" and t.free), key=lambda t: t.size, default=None)
    if statement.op != "le" or largest is None:
        return at.solve()
    cases = {part: replace(statement, {largest: part}) for part in largest.args}
    likely = [part for part, case in cases.items() if not looks_false(known, case)]
    for part in likely[::-1][: 1 if largest in subterms(statement.args[1]) else None]:
        at = at.have(cases[part], lambda side: _by_each(side.keep(lambda h: h in known)))
        if largest in subterms(statement.args[1]):
            return at.have(le(part, largest), lambda side: by_branches_of(largest, side)).solve()
    return by_branches_of(largest, at)
