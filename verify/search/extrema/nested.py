"""An extremum in the body of another, as in a minimax: its closed form takes its place first."""

from symbolic.language.build import TRUE, all_of, call, conjuncts, eq, forall, membership
from symbolic.language.signatures import INTERVALS
from symbolic.language.traversal import replace, substitute
from symbolic.language.tree import Bind
from verify.kernel.rules import logic
from verify.search.calculus.peaks import Profile, closed_value
from verify.search.core.attempt import Attempt
from verify.search.logic.lemmas import by_lemma
from verify.search.logic.moves import EXTREMA, binders_in, introduce, opened, solve_unquantified


def from_the_inside(at: Attempt, outer: Bind) -> None:
    x, body = opened(at, outer)
    inner = next((inner for inner in binders_in([body], *EXTREMA) if x in inner.free), None)
    if inner is None or outer.args[0].op not in INTERVALS:
        return
    value = closed_value(Profile(at.aside(TRUE, membership(x, outer.args[0])), inner))
    at = at.have(forall(x, outer.args[0], all_of(call("finite", inner), eq(inner, value))), by=solve_unquantified)
    known = at.goal.hypotheses[-1]
    each, rest = at.apply(logic.pointwise, outer, substitute(replace(body, {inner: value}), {x: outer.variables[0]}))
    each = introduce(each, x).then(logic.instantiate, known, (x,))
    each.rewrite(inner, value).solve()
    for part in conjuncts(rest.goal.conclusion):  # that the body is defined rests on the same closed form
        if part.op == "forall" and part.args == outer.args and "finite" in part.ops:
            rest = rest.have(part, by=lambda at: by_lemma(introduce(at, x), known, x))
    rest.without(known).solve()
