"""Closing a goal from the definitions of its discrete atoms, their standard bounds, and what is assumed of them.

This is the step of an induction. Algebra is slow in many variables, so a term of a sequence is first cancelled against
a hypothesis that bounds it, in one of the ways in which it is done by hand.
"""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import combinations, product

from symbolic.language.build import LINE, TRUE, all_of, call, forall, implies, le, lt, total
from symbolic.language.matrices import entries, entrywise
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Var
from verify.kernel.matrices import grid, is_fixed, literal
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules import logic, spectra
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt, Prover, Stuck
from verify.search.logic.connectives import introduced
from verify.search.polynomial.equations import reduced
from verify.search.polynomial.radicals import radicals, with_definitions
from verify.search.sequences.factorials import undecided_binomial
from verify.search.sequences.moves import (
    first_proof,
    is_inequality,
    parameters,
    parameters_show,
    repeatedly,
    replace_by_fact,
    without_sequences,
)
from verify.search.sequences.powers import bernoulli, through_anchors
from verify.search.sequences.reduction import (
    abstract,
    bound_atoms,
    by_sizes,
    focused,
    generalise,
    is_explicit,
    is_slack,
    is_state,
    outermost,
    relax,
    seems_for_any_terms,
    simplify,
    speaks_of_all,
)
from verify.search.sequences.triangle import with_sizes
from verify.search.sequences.unfolding import undecided_index
from verify.search.terms.linear import affine, combination, is_power
from verify.search.terms.rational import by_form, identity, occurring, tidy, vanishes
from verify.search.terms.roots import turning_points
from verify.search.terms.transcendental import transcendentals

MOST_PREMISES = 5


def conclude(at: Attempt) -> None:
    at = repeatedly(at, simplify, _with_scaled_norms)
    goal = at.goal.conclusion
    if goal.op == "eq" and is_comparison(goal) and vanishes(slack(goal)):
        return identity(at)
    if (condition := undecided_binomial(at) or undecided_index(at)) is not None or goal.op == "and":
        for case in at.apply(logic.cases, condition) if condition else at.apply(logic.split):
            conclude(case)
        return None
    at = _without_slack(by_sizes(at))
    powers, state = (bool(outermost(at.goal.statements, kind)) for kind in (is_power, is_state))
    if at.search.quick or not (powers or state):
        return _as_numbers(at)
    ways: list[Prover] = [by_elimination, _by_triangle, _by_ratio, _by_weights] if state else [_by_weights]
    last: list[Prover] = [_by_monotone_map, _as_numbers]
    if any(outermost(root.args, is_state) for root in outermost([goal], lambda t: t.op == "sqrt")):
        last.reverse()  # two values of a root are harder for algebra than one
    ways += (
        [_by_exponential, *last, _by_bernoulli, _by_exponential_anyway, _by_calculus]
        if powers
        else [_by_calculus, *last]
    )
    ways += [_by_stirling] if "factorial" in goal.ops else []
    if not first_proof(at, ways, 0.75):
        raise Stuck(at.goal)
    return None


def _without_slack(at: Attempt) -> Attempt:
    """Where a line of a run is an inequality, the worst case is most often that of equality."""
    for x in outermost([at.goal.conclusion], is_slack):
        at = at.have(le(0, x), by_form((), x))
        at = eliminated(at, x, le(0, x)) or at
    return at


def slope(statement: Expr, x: Expr) -> Expr | None:
    """Of the slack of an inequality that is linear in x, if it is not zero."""
    if not is_inequality(statement) or x not in subterms(statement):
        return None
    inner = atoms_of(x)
    found = combination(slack(statement), [x, ONE], lambda atom: not set(subterms(atom)).isdisjoint(inner))
    return found[0] if found and found[0] is not ZERO else None


def eliminated(at: Attempt, x: Expr, h: Expr, *, sure: bool = False) -> Attempt | None:
    """The goal with the bound that h gives in place of x, if both are linear in x and that seems to suffice.

    A caller that is `sure` will draw on more than the hypotheses.
    """
    goal = at.goal.conclusion
    if (ours := slope(goal, x)) is None or (theirs := slope(h, x)) is None:
        return None
    ratio = tidy(ours / theirs)
    rest = replace(goal, {x: h.args[h.args[0] is x] if x in h.args else tidy(x - slack(h) / theirs)})
    if not vanishes(slack(goal) - ratio * slack(h) - slack(rest)):  # x is not only there as it is written
        rest = call(goal.op, 0, tidy(slack(goal) - ratio * slack(h)))
    if not seems_for_any_terms(at, le(0, ratio), *(() if sure else (rest,))):
        return None
    sign = le(0, ratio)
    if goal.op == h.op == "lt" and parameters_show(at, lt(0, ratio)):
        sign, rest = lt(0, ratio), le(*rest.args)
    parameters_show(at, sign)  # the few hypotheses that bear on it give the quickest proof, which is kept
    needed = _reduced_to(at.have(sign), rest, h, sign)
    return needed.keep(lambda other: x not in subterms(other))


def _reduced_to(at: Attempt, rest: Expr, h: Expr, sign: Expr) -> Attempt:
    """The goal is `rest` plus a multiple of h, whose sign is known."""
    needed, proved = at.apply(logic.have, rest)
    proved.close(combine, (h, rest, sign), slack(sign) * slack(h) + slack(rest))
    return needed


def by_elimination(at: Attempt) -> None:
    """Cancel a term of a sequence against a hypothesis that bounds it, and go on."""
    goal = at.goal.conclusion
    for x, h in product(outermost([goal], is_state), reversed(at.goal.hypotheses)):
        if needed := eliminated(at, x, h):
            moving = [atom for atom in outermost([needed.goal.conclusion], is_state) if atom.free & x.free]
            if moving and all(is_explicit(needed, atom) for atom in moving):
                return without_sequences(needed).solve()
            return (conclude if moving else with_calculus)(needed)
    return None


def _by_triangle(at: Attempt) -> None:
    if is_inequality(at.goal.conclusion) and at.goal.conclusion.args[0].op == "abs" and (found := with_sizes(at)):
        at, bound = found
        if needed := eliminated(at, bound.args[0], bound):
            with_calculus(needed)


def _by_calculus(at: Attempt) -> None:
    if any(not is_power(t) for t in transcendentals(at.goal.conclusion)) and "matpow" not in at.goal.conclusion.ops:
        focused(relax(abstract(at, is_state)))


def with_calculus(at: Attempt) -> None:
    """What is left once the terms of sequences are gone need not be about integers."""
    own = set(outermost([at.goal.conclusion], is_state))
    at = at.keep(lambda h: own.issuperset(outermost([h], is_state)) and not speaks_of_all(h))
    if not (outermost([at.goal.conclusion]) and at.tries(conclude, 0.6)):
        at = abstract(at, is_state)
        focused(relax(at) if transcendentals(at.goal.conclusion) else at)


def _by_ratio(at: Attempt) -> None:
    """Where the bound shrinks by a factor, so may what it bounds."""
    goal = at.goal.conclusion
    for h, end in product(reversed(at.goal.hypotheses), (0, 1)) if is_inequality(goal) else ():
        if is_inequality(h) and outermost([h.args[end]], is_power) and outermost([h.args[1 - end]], is_state):
            ratio = tidy(goal.args[end] / h.args[end]) if not vanishes(h.args[end]) else ZERO
            sides = (goal.args[1 - end], ratio * h.args[1 - end])
            rest = call(goal.op, *(sides if end else sides[::-1]))
            if ratio is not ZERO and not outermost([ratio]) and seems_for_any_terms(at, le(0, ratio), rest):
                needed = _reduced_to(at.have(le(0, ratio)), rest, h, le(0, ratio))
                return _as_numbers(needed.keep(lambda other: not outermost([other], is_power)))
    return None


def _by_weights(at: Attempt) -> None:
    """The goal is a positive combination of two hypotheses in which all the discrete atoms cancel."""
    goal = at.goal.conclusion
    given = [h for h in at.goal.hypotheses if is_inequality(h) and outermost([h])][-MOST_PREMISES:]
    if not is_inequality(goal) or len(given) < 2:
        return
    at, relations = with_definitions(at, [r for r in radicals(at) if not outermost([r])])
    for pair in combinations(given, 2):
        target, *terms = (reduced(slack(s), relations)[0] for s in (goal, *pair))
        if found := combination(target, [*terms, ONE], lambda atom: bool(outermost([atom]))):
            signs = [le(0, found[0]), le(0, found[1]), call(goal.op, 0, found[2])]
            if not any(looks_false(parameters(at), sign) for sign in signs):
                form = found[0] * slack(pair[0]) + found[1] * slack(pair[1]) + found[2]
                _, multiples, used = reduced(slack(goal) - form, relations)
                for side in at.apply(combine, (*pair, *signs, *used), form + multiples):
                    (side if outermost([side.goal.conclusion]) else without_sequences(side)).solve()
                return


def _by_monotone_map(at: Attempt) -> None:
    """From a <= b to F(a) <= F(b), where F(a) is one side of the goal; it remains to compare F(b) with the other."""
    goal = at.goal.conclusion
    x, y = at.fresh("u"), at.fresh("v")
    for h, end in product(filter(is_inequality, reversed(at.goal.hypotheses)), (0, 1)) if is_inequality(goal) else ():
        F = replace(goal.args[end], {h.args[end]: x}) if outermost([h.args[end]], is_state) else ZERO
        if x not in F.free or outermost([F], is_state) or slope(le(F, 0), x):
            continue
        remaining = replace(goal, {h.args[end]: h.args[1 - end]})
        if outermost([remaining], is_state) or not seems_for_any_terms(at, remaining):
            continue
        rises, (a, b) = le(F, replace(F, {x: y})), h.args
        levels = [
            ZERO,
            *(
                c
                for c in turning_points(F, x)
                if seems_for_any_terms(at, le(c, a)) or seems_for_any_terms(at, le(b, c))
            ),
        ]
        domains = (
            [le(x, y), le(c, x) if seems_for_any_terms(at, le(c, a)) else le(y, c) if c is not ZERO else TRUE]
            for c in levels
        )
        for domain in (domain for domain in domains if not looks_false((*parameters(at), *domain), rises)):
            step = le(*(replace(F, {x: u}) for u in h.args))
            rising = forall(x, LINE, forall(y, LINE, implies(all_of(*domain), rises)))
            at = at.have(remaining, lambda side: _as_numbers(without_sequences(side)))
            at = at.have(rising, lambda side: focused(without_sequences(introduced(side))))
            at = at.have(step, partial(_instance, rising, h.args))
            at.close(combine, (step, remaining), slack(step) + slack(remaining))
            return


def _instance(statement: Expr, values: tuple[Expr, ...], at: Attempt) -> None:
    at.then(logic.instantiate, statement, values).solve()


def _by_exponential(at: Attempt) -> None:
    """Where the goal speaks of exp or log, 1 + x <= exp(x) turns a power into the same language."""
    if not {"exp", "log", "e"}.isdisjoint(at.goal.ops):
        _below_exp(at)


def _by_exponential_anyway(at: Attempt) -> None:
    """It also serves against a bound such as c/k, which is tight where k·(1 − a) is moderate."""
    if {"exp", "log", "e"}.isdisjoint(at.goal.ops) and not outermost(at.goal.statements, is_state):
        _below_exp(at)


def _below_exp(at: Attempt) -> None:
    for power, c in product(outermost([at.goal.conclusion], is_power), (1, 2)):
        a, n = power.args
        if (
            power.sort.is_real
            and a.free
            and slope(at.goal.conclusion, power**c)
            and parameters_show(at, le(0, a), le(0, n))
        ):
            m = affine(c * n).term
            bounded = at.fact("integer-power-below-exp", a, m)
            bound = bounded.goal.hypotheses[-1]
            if c > 1:
                bounded = replace_by_fact(bounded, bound.args[0], power**c, "integer-power-of-sum", a, m, c, n, 0)
            if needed := eliminated(bounded, power**c, le(power**c, bound.args[1])):
                with suppress(Stuck):
                    needed = needed.rewrite(bound.args[1].args[0], tidy(bound.args[1].args[0]), identity)
                with_calculus(needed)
                return


def _by_stirling(at: Attempt) -> None:
    """For a factorial that is compared with powers of its own argument."""
    goal = at.goal.conclusion
    for x in outermost([goal], lambda t: t.op == "factorial")[:1]:
        if any(power.args[0].free & x.free for power in transcendentals(goal)):
            bounded = at.fact("factorial-robbins", x.args[0])
            for h in bounded.goal.hypotheses[-2:]:
                if needed := eliminated(bounded, x, h):
                    return focused(relax(needed))
    return None


def _by_bernoulli(at: Attempt) -> None:
    if (bounded := bernoulli(at)) is not at:
        _as_numbers(through_anchors(bounded))


def _as_numbers(at: Attempt) -> None:
    for x in list(occurring(at, is_slack)):
        at = generalise(at.have(le(0, x)), x)
    focused(abstract(bound_atoms(at)))


def _with_scaled_norms(at: Attempt) -> Attempt:
    """Take out of a norm the power that divides every entry, as it does where an eigenvalue is repeated."""
    for norm in [t for t in subterms(at.goal.conclusion) if t.op == "norm" and is_fixed(t.args[0])]:
        A = grid(norm.args[0])
        for power in outermost(entries(A), is_power):
            if not outermost(entries(rest := entrywise(lambda x, power=power: tidy(x / power), A))):
                scaled = call("norm", App("mul", (power, literal(rest))))
                at = at.rewrite(norm.args[0], scaled.args[0]).then(spectra.norm_law, scaled)
                at = at.rewrite(scaled, spectra.law_of_norm(scaled).args[1])
                break
    return at


def at_extreme(at: Attempt, tops: Mapping[Expr, Expr], prover: Prover = conclude) -> None:
    """Close a goal from hypotheses t <= top. If it is linear in those t, it is proved with each top in its place."""
    goal = at.goal.conclusion
    present, extreme = outermost([goal], tops.__contains__), replace(goal, tops)
    names = {t: Var(f"#{j}") for j, t in enumerate(present)}
    weights = combination(-slack(replace(goal, names)), [*names.values(), ONE], set(names.values()).__contains__)
    if weights is None or "at" in extreme.ops or "matpow" in extreme.ops:
        return conclude(abstract(at, is_state))
    below, signs = [le(t, tops[t]) for t in present], [le(0, w) for w in weights[:-1]]
    form = slack(extreme) + total(w * slack(bound) for w, bound in zip(weights, below, strict=False))
    return at.have(extreme, lambda side: prover(without_sequences(side))).close(
        combine, (extreme, *below, *signs), form
    )


def exactly(at: Attempt) -> None:
    """Close an equation that holds by the definitions alone."""
    conclude(without_sequences(at))


def by_atoms(at: Attempt) -> None:
    if outermost(at.goal.statements):
        conclude(at)
