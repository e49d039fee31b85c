"""From the value at an average of the iterates to a sum over the steps; and the least of values that may be oo."""

from functools import partial
from typing import cast

from symbolic.language.build import WHOLE, all_of, call, eq, forall, le, lt
from symbolic.language.sorts import INT, VECTOR
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Num, Var
from verify.kernel.rules import extrema, logic
from verify.kernel.rules.arithmetic import slack
from verify.kernel.rules.sums import attained, ends
from verify.search.core.attempt import Attempt
from verify.search.estimation.facts import is_about_integers
from verify.search.estimation.linear import add_up, collected, summands
from verify.search.estimation.membership import close_by_reason
from verify.search.estimation.norms import as_numbers
from verify.search.estimation.potentials.bound import grows_by_one, with_next_summand
from verify.search.estimation.signs import by_scalars
from verify.search.estimation.supply import Supply
from verify.search.estimation.unrolling import counter, minimisers
from verify.search.induction.principle import from_index, induction
from verify.search.logic.moves import binders_in
from verify.search.terms.linear import affine
from verify.search.terms.rational import forget_value, tidy


def by_jensen(at: Attempt) -> None:
    """The goal with Σ w·f(x)/W in the place of f(Σ w·x/W)."""
    if at.goal.conclusion.op != "le" or (k := counter(at.goal.conclusion)) is None:
        return
    for value, c in collected(slack(at.goal.conclusion)).items():
        match list(summands(value.args[1])) if value.op == "value" else []:
            case [(scale, Bind() as points)] if grows_by_one(points, k) and len(list(summands(points.body))) == 1:
                _averaged(at, k, -c, value, tidy(1 / scale), points).solve()
                return


def _averaged(at: Attempt, k: Var, c: Expr, value: Expr, W: Expr, points: Bind) -> Attempt:
    f, ((w, x),) = value.args[0], summands(points.body)
    least = next((call("value", f, centre) for centre in minimisers(at.goal, f)), ZERO)
    gaps = Bind("sum", points.variables, points.args, w * (call("value", f, x) - least))
    jensen, averaged = le(W * (value - least), gaps), replace(at.goal.conclusion, {value: least + gaps / W})
    at = at.have(lt(0, W), by=by_scalars).have(le(0, c), by=by_scalars)
    at = at.have(jensen, by=lambda goal: _jensen(goal, k, value, least, W, points, gaps))
    wanted, rest = at.apply(logic.have, averaged)
    add_up(rest, [(W, averaged), (c, jensen)], W)
    return wanted.without(jensen)


def _jensen(at: Attempt, k: Var, value: Expr, least: Expr, W: Expr, points: Bind, gaps: Bind) -> None:
    """The tangents at the average lie below f, and so do their weighted sums, by induction on the number of terms."""
    (f, y), j, (low, high) = value.args, at.fresh("j", INT), ends(points)
    u, v, first = at.fresh("u", VECTOR), at.fresh("v", VECTOR), Num(tidy(low - high + k).rational or 0)
    tangent = le(call("value", f, v) + call("dot", call("grad", f, v), u - v), call("value", f, u))
    convex = forall(u, WHOLE, forall(v, WHOLE, tangent))
    mass, moment, partial_sum = (substitute(part, {k: j}) for part in (W, points, gaps))
    invariant = le(mass * (value - least) + call("dot", call("grad", f, y), moment - mass * y), partial_sum)

    def adding(goal: Attempt, index: Expr, earlier: bool) -> None:
        ((w, x),) = summands(body_at(points, index))
        goal, definitions = goal.then(logic.instantiate, convex, (x, y)), []
        weighted = [(w, substitute(tangent, {u: x, v: y})), *([(ONE, invariant)] if earlier else [])]
        for term in (t for t in (*subterms(mass), moment, partial_sum) if earlier and t.op == "sum"):
            goal, longer = with_next_summand(goal, term, j)
            definitions.append(longer)
        add_up(goal, weighted, definitions=definitions)

    at = from_index(at, k, first).have(convex, by=lambda goal: goal.keep(lambda h: k not in h.free).solve())
    step = partial(adding, index=affine(substitute(high, {k: j}) + 1).term, earlier=True)
    at = induction(at, j, invariant, first, base=partial(adding, index=low, earlier=False), step=step)
    add_up(at.then(logic.instantiate, at.goal.hypotheses[-1], (k,)), [(ONE, substitute(invariant, {j: k}))])


def by_finite_terms(at: Attempt) -> None:
    """The least value of f over some steps counts only those at which f is finite. That is mostly all of them."""
    for least in binders_in([at.goal.conclusion], "inf", "sup"):
        among, finite = least.args[0], call("finite", least)
        is_ranged = among.op == "such_that" and least.variables[0].sort == INT and among.args[0].op == "[]"
        if is_ranged and not at.goal.evident(finite):
            plain, i = Bind(least.op, least.variables, among.args, least.body), at.fresh("i", INT)
            each = forall(i, among.args[0], body_at(cast(Bind, among), i))
            at = at.have(each, by=partial(_are_finite, i))
            at = at.have(all_of(finite, eq(least, plain)), by=partial(_are_equal, least, plain, each, i))
            at = at.rewrite(least, plain)
            for some in (t for t in subterms(at.goal.conclusion) if t.op == "exists" and t.args[0] is among):
                at = at.have(some, by=partial(_has_first, each))
            at.solve()
            return


def _has_first(each: Expr, at: Attempt) -> None:
    first = each.args[0].args[0]
    at.then(logic.instantiate, each, (first,)).close(logic.choose, first)


def _are_finite(i: Var, at: Attempt) -> None:
    """Where there is a subgradient, for instance. The last step is often described apart."""

    def by_reason(goal: Attempt) -> None:
        supply = Supply(goal, [call("value", *goal.goal.conclusion.args)])
        supply.widen()
        supply.known.outside.clear()
        close_by_reason(supply.known)

    last, at = at.goal.conclusion.args[0].args[1], at.then(logic.fix, i)
    for part in at.apply(logic.split) if at.goal.conclusion.op == "and" else [at]:
        if not part.tries(by_reason, 0.5):
            earlier, final = part.apply(logic.cases, le(i, last - 1))
            by_reason(earlier)
            by_reason(final.rewrite(i, last, by=by_scalars))


def _are_equal(least: Bind, plain: Bind, each: Expr, i: Var, at: Attempt) -> None:
    at = at.keep(lambda h: h is each or is_about_integers(h)).then(attained, plain)
    at = at.then(logic.obtain, at.goal.hypotheses[-1], i).then(logic.instantiate, each, (i,))
    *sides, at = at.then(extrema.extreme, plain).apply(extrema.bounded, least, plain)
    for side in sides:
        side.close(logic.choose, i) if side.goal.conclusion.op == "exists" else side.solve()
    at = at.then(extrema.extreme, least)
    at = at.then(logic.instantiate, at.goal.hypotheses[-1], (i,))
    finite, same = at.apply(logic.split)
    finite.solve()
    as_numbers(forget_value(forget_value(same, least, at.fresh("S")), plain, at.fresh("T")))
