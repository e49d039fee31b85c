"""A product against the exponential of a sum: if 0 <= f(i) <= exp(g(i)) throughout, then Π f <= exp(Σ g).

The usual g is f − 1. From below it is 1 − 1/f, and for positive factors log(f) serves both ways.
"""

from collections.abc import Iterator
from functools import partial
from typing import cast

from symbolic.language.build import OO, all_of, call, eq, interval, le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import body_at, replace, substitute
from symbolic.language.tree import ONE, App, Bind, Expr
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt, Prover
from verify.search.induction.invariants import by_invariant
from verify.search.induction.principle import induction
from verify.search.logic.connectives import introduced
from verify.search.sequences.atom_bounds import eliminated, slope
from verify.search.sequences.moves import first_proof, without_sequences
from verify.search.sequences.ranges import index_for, is_range, long_enough, split
from verify.search.sequences.reduction import generalise, outermost, seems_of_terms, seems_termwise
from verify.search.terms.linear import affine
from verify.search.terms.rational import identity, same_as, tidy


def by_logarithms(at: Attempt) -> None:
    products = (
        cast(Bind, x) for x in outermost([at.goal.conclusion], is_range) if x.op == "product" and x.sort.is_real
    )
    first_proof(at, (way for binder in products if ends(binder)[1] is not OO for way in _ways(at, binder)), 0.6)


def _ways(at: Attempt, binder: Bind) -> Iterator[Prover]:
    goal, i = at.goal.conclusion, index_for(at, binder)
    if (rate := slope(goal, binder)) is None:
        return
    f, bound = body_at(binder, i), tidy(binder - slack(goal) / rate)
    bound = goal.args[goal.args[0] is binder] if binder in goal.args else bound
    above = not seems_of_terms(at, le(0, rate))
    if not outermost([bound], is_range) and seems_termwise(at, i, *ends(binder), le(0, f)):
        yield from _linear_ways(at, binder, Bind("sum", (i,), binder.args, tidy(f - 1)), above)
        for g in (tidy(f - 1 if above else 1 - 1 / f), call("log", f)):
            total = Bind("sum", (i,), binder.args, g)
            logarithm = _logarithm(bound)
            if seems_of_terms(at, lt(0, bound)) and seems_of_terms(at, _ordered(goal.op, total, logarithm, above)):
                yield partial(_compare, binder, total, bound, logarithm, above)


def _linear_ways(at: Attempt, binder: Bind, excess: Bind, above: bool) -> Iterator[Prover]:
    """Weierstrass: factors on one side of 1 have a product of at least 1 + Σ (f − 1)."""
    known = le(1 + excess, binder)
    if (
        not above
        and seems_of_terms(at, known)
        and seems_of_terms(at, replace(at.goal.conclusion, {binder: 1 + excess}))
    ):
        yield partial(_through, binder, known)


def _through(binder: Bind, known: Expr, at: Attempt) -> None:
    if rest := eliminated(at.have(known, by_invariant), binder, known, sure=True):
        rest.solve()


def _logarithm(x: Expr) -> Expr:
    match x:
        case App("exp", (u,)):
            return u
        case App("pow", (a, p)) if p.rational is None:
            return p * call("log", a)
    return call("log", x)


def _ordered(op: str, a: Expr, b: Expr, above: bool) -> Expr:
    return call(op, a, b) if above else call(op, b, a)


def _compare(binder: Bind, total: Bind, bound: Expr, logarithm: Expr, above: bool, at: Attempt) -> None:
    at, op = long_enough(at, binder, 0), at.goal.conclusion.op
    summed = _ordered(op, total, logarithm, above)
    at = _with_exponential(at.have(summed), binder, total, above)
    bounded = _ordered(op, binder, bound, above)

    def conclude(side: Attempt) -> None:
        exponentials = _ordered(op, call("exp", total), call("exp", logarithm), above)
        side = side.have(exponentials, partial(_anyhow, (total, logarithm), given=summed))
        chain = (_ordered("le", binder, call("exp", total), above), exponentials)
        if bound.op != "exp":
            inverse = eq(call("exp", logarithm), bound)
            side = side.fact("exp-log", bound) if logarithm is call("log", bound) else side.have(inverse)
            side.close(
                combine, (*chain, inverse), slack(chain[0]) + slack(chain[1]) + (-1 if above else 1) * slack(inverse)
            )
        else:
            side.close(combine, chain, slack(chain[0]) + slack(chain[1]))

    at = at.have(bounded, conclude)
    (at if at.goal.evident(at.goal.conclusion) else eliminated(at, binder, bounded) or at).solve()


def _with_exponential(at: Attempt, binder: Bind, total: Bind, above: bool) -> Attempt:
    """Add the comparison of the product with exp of the sum, by induction on the last index."""
    (first, last), m = ends(binder), at.fresh("m", INT)
    P, S = (Bind(b.op, b.variables, (interval(first, m),), b.body) for b in (binder, total))
    invariant = all_of(le(0, P), _ordered("le", P, call("exp", S), above))

    def base(side: Attempt) -> None:
        side = introduced(side)
        for empty in outermost([side.goal.conclusion], is_range):
            side = split(side, cast(Bind, empty), ())
        side.solve()

    def step(side: Attempt) -> None:
        factor, term = body_at(binder, m + 1), body_at(total, m + 1)
        each = all_of(le(0, factor), _ordered("le", factor, call("exp", term), above))
        side = side.have(each, lambda side: _each_factor(without_sequences(side), factor, term, above))
        for part in (P, S):
            side = split(side, cast(Bind, substitute(part, {m: m + 1})), (part, m + 1))
        old, new = call("exp", S), call("exp", term)
        side = side.rewrite(
            call("exp", S + term), old * new, partial(_anyhow, (S, term.args[0] if term.op == "neg" else term))
        )
        sign, compared = side.apply(logic.split)
        sign.close(combine, (le(0, P), le(0, factor)), (P - 0) * (factor - 0))
        before, now = _ordered("le", P, old, above), _ordered("le", factor, new, above)
        compared.close(combine, (before, now, le(0, factor)), slack(before) * (factor - 0) + slack(now) * old)

    at = induction(at, m, invariant, affine(first - 1).term, last=last, base=base, step=step)
    return at.then(logic.instantiate, at.goal.hypotheses[-1], (last,))


def _anyhow(terms: tuple[Expr, ...], at: Attempt, given: Expr | None = None) -> None:
    """Prove what holds of any numbers in place of these."""
    at = at.keep(lambda h: h is given)
    for term in terms:
        at = generalise(at, term) if term.free else at
    at.solve()


def _each_factor(at: Attempt, f: Expr, g: Expr, above: bool) -> None:
    sign, compared = at.apply(logic.split)
    sign.solve()
    if g is call("log", f):
        compared.fact("exp-log", f).solve()
    elif above:
        same_as(compared.fact("exp-tangent", g), le(App("add", (ONE, g)), call("exp", g)))
    else:
        compared = compared.have(lt(0, f)).rewrite(g, 1 - ONE / f, identity)
        _anyhow((f,), compared, lt(0, f))
