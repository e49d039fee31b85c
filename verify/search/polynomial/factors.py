"""The sign of a quotient from the signs of its factors."""

from contextlib import suppress
from functools import lru_cache, partial

from flint import fmpq

from symbolic.language.build import FALSE, eq, le, lt, ne, negate
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr
from verify.kernel.polynomials import Ring
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import SLACK_SIGNS, combine, is_comparison, sign_reader, slack
from verify.search.core.attempt import Attempt, Stuck
from verify.search.signs.oracle import likely_sign, sampled_signs
from verify.search.signs.premises import relevant
from verify.search.terms.rational import (
    Power,
    atoms,
    factorisation,
    nonzero_divisors,
    ordered_ring,
    powers_product,
    same_as,
    tidy,
)


def by_shape(at: Attempt) -> None:
    """The conclusion's slack as written is a sum of products of things whose signs are hypotheses."""
    conclusion = at.goal.conclusion
    if is_comparison(conclusion):
        premises = tuple(h for h in at.goal.hypotheses if is_comparison(h) and h.free <= conclusion.free)
        form = slack(conclusion)
        if sign_reader(premises)(form) <= SLACK_SIGNS[conclusion.op]:
            used = set(subterms(form))
            at.close(combine, tuple(h for h in premises if slack(h) in used), form)


def by_nonzero_hypothesis(at: Attempt) -> None:
    """The conclusion's slack divides something that is known not to vanish."""
    conclusion = at.goal.conclusion
    if conclusion.op not in ("ne", "lt") or not is_comparison(conclusion):
        return
    term = slack(conclusion)
    for h in at.goal.hypotheses:
        if {h.op, conclusion.op} in ({"ne"}, {"ne", "lt"}) and is_comparison(h) and (ratio := _cofactor(h, term)):
            if conclusion.op == "lt":
                at.have(ne(term, 0)).close(combine, (ne(term, 0), le(0, term)), term)
            elif ratio.rational is not None:
                same_as(at, h, 1 / ratio)
            elif slack(h).sort.is_real:
                zero = negate(conclusion)
                at.then(logic.suppose, FALSE).close(combine, (h, zero), slack(h) ** 2 - slack(h) * ratio * slack(zero))
            return


@lru_cache(maxsize=1 << 12)
def _cofactor(comparison: Expr, term: Expr) -> Expr | None:
    """The slack over the term, if the term is a polynomial that divides the slack's numerator."""
    if not set(atoms(term)) <= set(atoms(comparison)):
        return None
    ring = ordered_ring([slack(comparison), term])
    (top, bottom), (divisor, scale) = ring.quotient(slack(comparison)), ring.quotient(term)
    if top.is_zero() or divisor.is_constant() or not (top % divisor).is_zero():
        return None
    return tidy(ring.expression(top / divisor * scale) / ring.expression(bottom))


def by_factors(at: Attempt) -> None:
    """Only if there is something to factor; the sign of each factor is then a goal of its own."""
    conclusion = at.goal.conclusion
    if not is_comparison(conclusion):
        return
    ring = ordered_ring([slack(conclusion)])
    constant, powers = factorisation(*ring.quotient(slack(conclusion)))
    if not powers:
        at.close(combine, (), powers_product(constant, ()))
    elif len(powers) == 1 and powers[0][1] == 1:
        return
    elif conclusion.op == "ne":
        bases = [(ring.expression(p), n) for p, n in powers]
        at.close(combine, tuple(ne(base, 0) for base, _ in bases), powers_product(constant, bases))
    elif conclusion.op != "eq":
        _by_signs(at, ring, constant, powers)


def _by_signs(at: Attempt, ring: Ring, constant: fmpq, powers: list[Power]) -> None:
    strict = at.goal.conclusion.op == "lt"
    premises, bases = [], []
    odd = sorted((power for power in powers if power[1] % 2), key=lambda power: len(power[0]))
    for p, n in powers:
        if n % 2 == 0:
            bases.append((ring.expression(p), n))
            premises += [ne(bases[-1][0], 0)] if strict or n < 0 else []
    for i, (p, n) in enumerate(odd):
        last = i == len(odd) - 1
        sign = (1 if constant > 0 else -1) if last else likely_sign(at, ring.expression(p))
        if not sign:
            return _by_cases(at, ring.expression(p))
        base, constant = ring.expression(sign * p), sign * constant
        if last and len(odd) > 1 and len(sampled_signs(at.goal, base)) == 2:
            return _by_cases(at, next((b for b, _ in bases if not at.shows(ne(b, 0))), None))
        bases.append((base, n))
        premises.append((lt if strict or n < 0 else le)(0, base))
    # Where one factor vanishes, the others may have any sign.
    weak = [p.args[1] for p in premises[:-1] if p.op == "le" and not at.search.quick and not at.shows(lt(*p.args))]
    with suppress(*([Stuck] if weak else [])), at.search.limited((0.5 if weak else 1) * at.search.seconds_left):
        return at.close(combine, tuple(premises), powers_product(constant, bases))
    return _by_cases(at, weak[0])


def _by_cases(at: Attempt, factor: Expr | None) -> None:
    if factor is None or any(map(at.goal.evident, (lt(0, factor), lt(factor, 0), eq(factor, 0)))):
        raise Stuck(at.goal)
    positive, rest = at.apply(logic.cases, lt(0, factor))
    negative, zero = rest.apply(logic.cases, lt(factor, 0))
    positive.solve()
    negative.solve()
    zero = zero.have(eq(factor, 0))
    if not zero.tries(partial(_multiple_of, eq(factor, 0))):
        zero.solve()


def _multiple_of(equation: Expr, at: Attempt) -> None:
    at.close(combine, (equation,), tidy(slack(at.goal.conclusion) / slack(equation)) * slack(equation))


def with_polynomial_hypotheses(at: Attempt) -> Attempt:
    """Put a polynomial comparison for each relevant one that divides by something of a known sign."""
    for h in relevant(at.goal):
        if is_comparison(h) and not h.ops.isdisjoint(("div", "pow")) and (cleared := _cleared(h)):
            top, bottom = cleared
            sign = 1 if h.op == "eq" else likely_sign(at, bottom)
            scale = ne(bottom, 0) if h.op == "eq" else lt(0, tidy(sign * bottom))
            new = eq(top, 0) if h.op == "eq" else (lt if h.op == "lt" else le)(0, tidy(sign * top))
            if sign and h.op != "ne" and not at.goal.evident(new) and at.shows(scale, *nonzero_divisors(slack(h))):
                at = at.have(new, partial(_scaled, h, scale))
    return at


@lru_cache(maxsize=1 << 12)
def _cleared(comparison: Expr) -> tuple[Expr, Expr] | None:
    ring = ordered_ring([slack(comparison)])
    top, bottom = ring.quotient(slack(comparison))
    return None if bottom.is_one() else (ring.expression(top), ring.expression(bottom))


def _scaled(premise: Expr, scale: Expr, at: Attempt) -> None:
    at.close(combine, (premise, scale), slack(premise) * slack(scale))
