"""Sums by their terms: closed forms, the triangle inequality, and comparison term by term."""

from collections.abc import Mapping
from functools import partial
from operator import mul
from typing import cast

from symbolic.language.build import FALSE, OO, call, conjuncts, eq, forall, interval, le, lt, product, total
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace, subterms
from symbolic.language.tree import ONE, ZERO, Bind, Expr, Var
from verify.kernel.rules import facts, logic, sums
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt, Stuck
from verify.search.induction.linear import apart, by_recurrence, closed_form, doubtful_divisor
from verify.search.induction.principle import at_index
from verify.search.sequences.atom_bounds import conclude
from verify.search.sequences.gosper import antidifference
from verify.search.sequences.moves import first_proof, parameters_show, use_equation, without_sequences
from verify.search.sequences.ranges import (
    by_linearity,
    index_for,
    is_finite,
    is_range,
    long_enough,
    normalise_ranges,
    over,
    ranges_in,
    split,
    termwise,
    with_body,
    with_parts,
)
from verify.search.sequences.reduction import (
    abstract,
    generalise,
    is_state,
    normal_forms,
    outermost,
    seems_for_any_terms,
    seems_termwise,
)
from verify.search.sequences.unfolding import with_start_values
from verify.search.terms.linear import affine, combination, depends_on, factors, generic, is_power
from verify.search.terms.rational import by_form, same_as, tidy


def sums_in(at: Attempt, *, infinite: bool = False) -> list[Bind]:
    return [binder for binder in ranges_in(at, infinite=infinite) if binder.op == "sum"]


def open_series(at: Attempt) -> list[Bind]:
    """Those whose value the goal holds, or whose convergence it is to show."""
    asked = [node.args[0] for node in subterms(at.goal.conclusion) if node.op == "finite"]
    return [s for s in sums_in(at, infinite=True) if s in asked or s in outermost(at.goal.statements)]


def telescoped(at: Attempt, binder: Bind, i: Var, F: Expr) -> Attempt:
    at = termwise(long_enough(at, binder, 0), "eq", (binder,), (ONE,), i, F)
    return use_equation(at, binder)


def by_antidifference(at: Attempt) -> None:
    for binder in (*sums_in(at), *open_series(at)):
        i = index_for(at, binder)
        if (F := antidifference(body_at(binder, i), i)) is not None:
            constant = product(f**n for f, n in factors(F)[1] if i not in f.free)
            if (divisor := doubtful_divisor(at, constant)) is not None:
                return apart(at, divisor)
            return telescoped(at, binder, i, F).solve()
    return None


def by_terms(at: Attempt) -> None:
    first_proof(at, (_by_triangle, _by_comparison, _by_signs), 0.7)


def _by_triangle(at: Attempt) -> None:
    goal = at.goal.conclusion
    for node in outermost([goal], lambda atom: atom.op == "abs" and atom.args[0] in sums_in(at))[:1]:
        binder = cast(Bind, node.args[0])
        sizes = with_body(binder, binder.variables[0], call("abs", binder.body))
        bounded = at.then(sums.dominated, binder, sizes).have(replace(goal, {node: sizes}))
        abstract(generalise(bounded, node), is_state).solve()


def _by_comparison(at: Attempt) -> None:
    """An inequality between sums over one range holds for each term, given an equal share of what is left over."""
    if at.goal.conclusion.op not in ("le", "lt") or not is_comparison(at.goal.conclusion):
        return
    at = normalise_ranges(at)
    binders = concluded_sums(at)
    if not binders or any(ends(binder) != ends(binders[0]) for binder in binders):
        return
    if (found := combination(-slack(at.goal.conclusion), [*binders, -ONE], binders.__contains__)) is None:
        return
    *weights, rest = found
    i, (first, last) = index_for(at, *binders), ends(binders[0])
    terms = total(w * body_at(binder, i) for w, binder in zip(weights, binders, strict=True))

    def compare(share: Expr, at: Attempt) -> None:
        at = at if share is ZERO else long_enough(at, binders[0], 1)
        abstract(termwise(at, "le", binders, weights, i, share * i), is_state).solve()

    shares = dict.fromkeys(
        (ZERO,) if last is OO or outermost([rest], is_state) else (ZERO, tidy(rest / (last + 1 - first)))
    )
    first_proof(
        at,
        (
            partial(compare, c)
            for c in shares
            if (c is not ZERO or seems_for_any_terms(at, le(0, rest)))
            and seems_termwise(at, i, first, last, le(terms, c))
        ),
        0.6,
    )


def concluded_sums(at: Attempt) -> list[Bind]:
    return [cast(Bind, atom) for atom in outermost([at.goal.conclusion]) if atom.op == "sum" and is_range(atom)]


def _by_signs(at: Attempt) -> None:
    """A sum of terms that are not negative is not negative, and is at least its first term."""
    binders = [binder for binder in concluded_sums(at) if binder.sort.is_real]
    bounds = [s for binder in binders for s in (lt(0, binder), le(body_at(binder, ends(binder)[0]), binder))]
    if not bounds or not seems_for_any_terms(at.aside(FALSE, *bounds), at.goal.conclusion):
        return
    signed = at
    for binder in binders:
        i, (first, last) = index_for(at, binder), ends(binder)
        each = forall(i, interval(first, last), le(0, body_at(binder, i)))
        if at.aside(each).tries(_of_any_term, 0.4):
            if last is OO or parameters_show(at, le(first, last)):
                signed = at_index(with_parts(signed, binder, (first, binder := over(binder, first + 1, last))), first)
            signed = termwise(signed, "le", (binder,), (-ONE,), by=_of_any_term)
    if signed is not at:
        abstract(with_start_values(signed), is_state).solve()


def _of_any_term(at: Attempt) -> None:
    """By the quick tactics, from what is assumed of all the terms."""
    i = at.fresh("i", INT)
    at = at_index(at.then(logic.fix, i), i)
    if not at.shows(at.goal.conclusion):
        raise Stuck(at.goal)
    at.solve()


BINOMIAL_SUMS = ("binomial-theorem", "binomial-theorem-derivative", "binomial-theorem-second-derivative")


def by_binomial_theorem(at: Attempt) -> None:
    for binder in (binder for binder in concluded_sums(at) if "binomial" in binder.body.ops):
        i, (first, n) = index_for(at, binder), ends(binder)
        f = body_at(binder, i)
        if n is OO or first is not ZERO:
            continue
        powers = [
            (power.args[0], dict(affine(power.args[1]).direction).get(i, 0)) for power in outermost([f], is_power)
        ]
        a, b = (product(base ** (side * c) for base, c in powers if side * c > 0) for side in (1, -1))
        equations = [facts.instance(name, (a, b, n))[1] for name in BINOMIAL_SUMS]
        known = [cast(Bind, conjuncts(equation)[-1].args[0]) for equation in equations]
        weights = combination(generic(f), [generic(body_at(other, i)) for other in known], depends_on(i))
        if weights is not None and (used := [j for j, w in enumerate(weights) if w is not ZERO]):
            at = long_enough(at, binder, used[-1] + 1)
            values = [conjuncts(equations[j])[-1] for j in used]
            for j in used:
                at = at.fact(BINOMIAL_SUMS[j], a, b, n)
            at = termwise(at, "eq", (binder, *(known[j] for j in used)), (ONE, *(-weights[j] for j in used)))
            linear = at.goal.hypotheses[-1]
            form = slack(linear) + total(weights[j] * slack(value) for j, value in zip(used, values, strict=True))
            whole = total(weights[j] * value.args[1] for j, value in zip(used, values, strict=True))
            rest = at.rewrite(binder, whole, by_form((linear, *values), form))
            return without_sequences(rest).solve()
    return None


def by_closed_terms(at: Attempt) -> None:
    """Put their closed forms for the terms of linear runs and the entries of M^i that a sum adds up."""
    for binder in (*concluded_sums(at), *open_series(at)):
        i, first = index_for(at, binder), ends(binder)[0]
        f, inside = body_at(binder, i), at.aside(FALSE, le(first, i))
        terms = [x for x in outermost([f], is_state) if i in x.free]
        if not terms or any(x.op not in ("at", "entry") for x in terms):
            continue
        found = [form for x in terms if (form := closed_form(inside, x, i)) is not None]
        delays = [affine(start - first) for _, _, start in found]
        if len(found) < len(terms) or any(delay.direction for delay in delays):
            continue
        for formula, _, _ in found:
            if (divisor := doubtful_divisor(at, formula)) is not None:
                return apart(at, divisor)
        if (head := max(delay.offset for delay in delays)) > 0:
            rest = _without_head(at, binder, head)
            return rest.solve() if rest.goal.conclusion is is_finite(binder) else by_closed_terms(rest)
        body = replace(f, {x: formula for x, (formula, _, _) in zip(terms, found, strict=True)})
        closed = with_body(binder, i, normal_forms(inside, [body])[1][0])
        at = termwise(
            at,
            "eq",
            (binder, closed),
            (ONE, -ONE),
            by=partial(_by_recurrences, i, dict(zip(terms, found, strict=True))),
        )
        return at.rewrite(binder, closed, partial(same_as, premise=at.goal.hypotheses[-1])).solve()
    return None


def _by_recurrences(i: Var, forms: Mapping[Expr, tuple[Expr, list[Expr], Expr]], at: Attempt) -> None:
    at = without_sequences(at.then(logic.fix, i))
    for x, (formula, coefficients, start) in forms.items():
        at = by_recurrence(at, i, eq(x, formula), coefficients, start).rewrite(x, formula)
    conclude(at)


def _without_head(at: Attempt, binder: Bind, count: int) -> Attempt:
    first, last = ends(binder)
    tail = over(binder, first + count, last)
    if last is not OO:
        at = long_enough(at, binder, count)
    elif not at.goal.evident(is_finite(binder)):
        at = at.have(is_finite(tail), by_closed_terms)
    return split(at, binder, (*(affine(first + j).term for j in range(count)), tail))


def by_partial_fractions(at: Attempt) -> None:
    """Where a divisor moves with the end of the range, the parts are often one sum, read in both directions."""
    for binder in (binder for binder in concluded_sums(at) if ends(binder)[1] is not OO):
        i, moving = index_for(at, binder), ends(binder)[1].free
        f = body_at(binder, i)
        divisors = [(g, -n) for g, n in factors(f)[1] if n < 0 and i in g.free]
        if len(divisors) < 2 or all(moving.isdisjoint(g.free) for g, _ in divisors):
            continue
        fractions = [
            1 / (g if seems_termwise(at, i, *ends(binder), le(0, g)) else tidy(-g)) ** j
            for g, n in divisors
            for j in range(1, n + 1)
        ]
        if (weights := combination(f, fractions, depends_on(i))) is not None:
            parts = [with_body(binder, i, fraction) for fraction in fractions]
            rest = at.rewrite(binder, total(map(mul, weights, parts)), by_linearity(binder, parts, weights))
            return normalise_ranges(rest).solve()
    return None
