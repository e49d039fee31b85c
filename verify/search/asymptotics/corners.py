"""A derivative where the rules of differentiation say nothing, as at a corner: the limit of its difference quotient."""

from symbolic.language.build import all_of, call, conjuncts, eq, ne, negate, normal
from symbolic.language.tree import Bind, Var
from verify.kernel.derivatives import slope_at
from verify.kernel.rules import continuity, logic
from verify.kernel.rules.arithmetic import slack
from verify.search.asymptotics.limits import evaluated
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import binders_in, by_cases, put_in
from verify.search.terms.roots import roots


def by_a_difference_quotient(at: Attempt) -> None:
    term = next(binders_in([at.goal.conclusion], "diff"), None)
    if term is None or not term.ops & {"abs", "max", "min", "sign", "floor", "ceil"}:
        return
    x, smooth = term.args[0], normal(slope_at(term)[1])
    if at.shows(negate(smooth)):
        by_cases(lambda at: _with_slope(at, term).solve())(at)
    elif isinstance(x, Var):
        zeros = (zero for part in conjuncts(smooth) if part.op == "ne" for zero in roots(slack(part), x))
        if (corner := next((zero for zero in zeros if not at.shows(ne(x, zero))), None)) is not None:
            there, elsewhere = at.apply(logic.cases, eq(x, corner))
            there.rewrite(x, corner).solve()
            elsewhere.solve()


def _with_slope(at: Attempt, term: Bind) -> Attempt:
    before, finite = at.goal.hypotheses, call("finite", term)
    at = evaluated(at.then(continuity.difference_quotient, term), continuity.quotient_limit(term))
    found = [h for h in at.goal.hypotheses if h not in before]
    known = next((all_of(finite, h) for h in found if h.op == "eq" and h.args[0] is term), negate(finite))
    at = at.have(known, by=lambda at: at.keep(found.__contains__).solve())
    return put_in(at.keep(lambda h: h.op != "iff" or h not in found), known)
