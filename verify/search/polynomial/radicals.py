"""Square roots and rational powers: simplify them, or make them the variables."""

from collections.abc import Iterator
from functools import lru_cache, partial
from math import lcm, prod

from flint import fmpq

from symbolic.language.build import FALSE, call, conjuncts, eq, le, lt, ne
from symbolic.language.sorts import REAL
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ONE, ZERO, App, Expr, Num, Var
from verify.kernel.numerals import rational_value
from verify.kernel.polynomials import coefficients_in
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import combine, slack
from verify.kernel.rules.definitions import definition, unfold
from verify.search.core.attempt import Attempt, Stuck
from verify.search.polynomial.equations import after_reduction, equations, with_value
from verify.search.signs.oracle import likely_sign, sampled_signs
from verify.search.signs.premises import relevant
from verify.search.terms.rational import (
    as_linear,
    atoms,
    factored,
    factorisation,
    forget_value,
    identity,
    nonzero_divisors,
    ordered_ring,
    powers_product,
    same_as,
    tidy,
)

MOST_DEGREE = 12


def exponent(t: Expr) -> fmpq | None:
    """Of a square root, or of a real power with a fractional exponent of small denominator."""
    q = fmpq(1, 2) if t.op == "sqrt" else rational_value(t.args[1]) if t.op == "pow" and t.sort.is_real else None
    return q if q is not None and 1 < q.q <= MOST_DEGREE else None


def radicals(at: Attempt) -> list[Expr]:
    """The atoms of the conclusion and its relevant hypotheses that are radicals, and those inside them."""
    found: list[Expr] = []
    stack = [x for s in (at.goal.conclusion, *relevant(at.goal)) for x in atoms(s)][::-1]
    while stack:
        if exponent(x := stack.pop()) and x not in found:
            found.append(x)
            stack += atoms(x.args[0])
    return sorted(found, key=lambda x: x.size)


def with_definitions(at: Attempt, roots: list[Expr]) -> tuple[Attempt, list[Expr]]:
    """Add r >= 0 and r^q == u^p for each, and return the equations."""
    relations = []
    for r in roots:
        condition = conjuncts(definition(r))[-1]
        if at.goal.evident(relation := conjuncts(condition.args[1])[-1]):
            relations.append(relation)
        elif at.shows(condition.args[0]):
            relations.append(relation)
            at = at.have(condition.args[0]).then(unfold, r).then(logic.instantiate, condition, ())
            at = at.without(condition)
    return at, relations


def by_squares_of_roots(at: Attempt) -> None:
    """sqrt(u)^2 is u, as in a squared norm; and the root of a negative number, as in a closed form, counts as 0."""
    rest = at
    for t in reversed(list(subterms(*at.goal.statements))):
        if t.op == "pow" and t.args[0].op == "sqrt" and (n := t.args[1].rational) and n.q == 1 and n.p % 2 == 0:
            r, u = t.args[0], t.args[0].args[0]
            if (
                n > 0
                and not at.goal.evident(eq(t, u))
                and t in subterms(*rest.goal.statements)
                and rest.shows(le(0, u))
            ):
                rest = rest.rewrite(t, u ** (n / 2), partial(_by_definition, r))
    for r in subterms(at.goal.conclusion) if rest is at and "max" in at.goal.conclusion.ops else ():
        if r.op == "sqrt" and sampled_signs(at.goal, r.args[0]) == {-1} and at.shows(le(r.args[0], 0)):
            rest = at.rewrite(r, ZERO, partial(_is_root_of_negative, r.args[0]))
            break
    if rest is not at:
        rest.solve()


def _is_root_of_negative(u: Expr, at: Attempt) -> None:
    size = tidy(-u)
    negative = App("neg", (size,))
    at.have(le(0, size)).rewrite(u, negative, within=[at.goal.conclusion]).close(
        combine, (le(0, size),), call("sqrt", negative)
    )


def _by_definition(r: Expr, at: Attempt) -> None:
    at, relations = with_definitions(at, [r])
    if at.goal.evident(at.goal.conclusion):
        at.apply(logic.assumption)
    elif relations:
        same_as(at, relations[0], tidy(slack(at.goal.conclusion) / slack(relations[0])))


def by_root_of_equation(at: Attempt) -> None:
    """A non-negative variable that an equation gives the square of is a square root, which boxes can evaluate."""
    for h in reversed([h for h in equations(at) if not any(map(exponent, atoms(h.args[0])))]):
        ring = ordered_ring([slack(h)])
        top, bottom = ring.quotient(slack(h))
        for i, s in enumerate(ring.atoms):
            p = coefficients_in(top, i)
            alone = not any(s in y.free for y in ring.atoms if y is not s)
            if isinstance(s, Var) and s.sort == REAL and alone and len(p) == 3 and p[1].is_zero() and bottom.is_one():
                u, lead = factored(ring, -p[0], p[2]), ring.expression(p[2])
                if at.shows(le(0, s), ne(lead, 0)):
                    at = at.have(eq(s**2, u), partial(same_as, premise=h, factor=1 / lead)).fact("root-unique", u, s)
                    at = at.have(le(0, u)).without(h, eq(s**2, u))
                    return at.rewrite(s, call("sqrt", u), _turned).solve()
    return None


def by_simpler_radicals(at: Attempt) -> None:
    """Make every radical the root of an irreducible polynomial where the signs allow, so that equal ones are one."""
    roots = radicals(at)
    own = set(subterms(at.goal.conclusion))
    for r in roots:
        u, q = r.args[0], exponent(r) or fmpq(1)
        degree = lcm(*(int((exponent(other) or q).q) for other in roots if other.args[0] is u))
        if r.op == "pow" and q == fmpq(1, 2) and degree == 2:
            return at.rewrite(r.args[1], Num(q), identity).rewrite_by("root-as-power", u).solve()
        if r.op == "sqrt" and degree > 2:
            return at.fact("root-as-power", u).rewrite(r, u ** Num(q), _turned).solve()
        if r.op == "pow" and r is not u ** Num(fmpq(1, degree)):
            return at.rewrite_by("power-of-root", u, r.args[1], fmpq(1, degree), (q * degree).p).solve()
        matters = r in own or not own.isdisjoint(roots) or at.goal.conclusion is FALSE
        if (
            r.op == "sqrt"
            and matters
            and (value := _simpler_root(at, u, any(_share(r, other) for other in roots))) is not r
        ):
            return at.rewrite(r, value, partial(_is_root, u, value)).solve()
    return None


@lru_cache(maxsize=1 << 12)
def _share(r: Expr, other: Expr) -> bool:
    """Have the operands of two square roots a factor in common?"""
    if other is r or other.op != "sqrt":
        return False
    ring = ordered_ring([r.args[0], other.args[0]])
    p, q = (prod(ring.quotient(root.args[0]), start=ring.one) for root in (r, other))
    if p.is_constant() or q.is_constant():
        a, b = (fmpq(f.leading_coefficient()) for f in (p, q))
        return bool((a.p * a.q).gcd(b.p * b.q) > 1)
    return not p.gcd(q).is_constant()


def _turned(at: Attempt) -> None:
    same_as(at, eq(*at.goal.conclusion.args[::-1]), -1)


def _is_root(u: Expr, value: Expr, at: Attempt) -> None:
    at.have(eq(value**2, u), _modulo_definitions).fact("root-unique", u, value).solve()


def _modulo_definitions(at: Attempt) -> None:
    roots = [x for x in atoms(at.goal.conclusion.args[0]) if x.op == "sqrt"]
    rest = after_reduction(*with_definitions(at, [r for r in roots if r not in atoms(at.goal.conclusion.args[1])]))
    if rest and not rest.tries(identity):
        rest.solve()


def _simpler_root(at: Attempt, u: Expr, apart: bool) -> Expr:
    """With squares taken out; and, if `apart`, as a product of roots of those factors that keep one sign."""
    ring = ordered_ring([u])
    constant, powers = factorisation(*ring.quotient(u))
    if constant == 0:
        return ZERO
    outside, inside = [], []
    number = abs(constant.p * constant.q)
    primes = (
        number.factor() if number.bit_length() <= 64 else [(number.isqrt(), 2)] if number.is_square() else [(number, 1)]
    )
    if all(abs(n) == 1 for _, n in (*powers, *primes)) and not apart:
        return call("sqrt", u)
    sign = 1 if constant > 0 else -1
    for p, n in (*powers, *((prime * ring.one, n) for prime, n in primes)):
        base = ring.expression(p)
        side = 1 if p.is_constant() else likely_sign(at, base)
        known = side and at.shows(le(0, base := ring.expression(side * p)))
        if not known and (n < -1 or (n > 1 and n % 2)):
            return call("sqrt", u)
        size = base if known else call("abs", base)
        if n % 2 and not (known and (apart or n > 1)):
            inside.append((base, n))
        else:
            outside += [(size, n // 2), *([(call("sqrt", base), 1)] if n % 2 else [])]
        sign *= side if side and n % 2 else 1
    if sign < 0 and not inside:
        return call("sqrt", u)
    if all(base is ONE for base, n in outside if n):
        return call("sqrt", u)
    if inside:
        outside.append((call("sqrt", tidy(powers_product(fmpq(sign), inside))), 1))
    return powers_product(fmpq(1, constant.q), outside)


def by_new_variable(at: Attempt) -> None:
    """Where a root's operand is linear in a variable, the root itself takes that variable's place."""
    options = [(r, *option) for r in radicals(at) for option in rationalisers(r) if _is_plain(at, option[0])]
    for r, x, slope, rest in sorted(options, key=lambda option: (option[2].size, option[0].size)):
        if at.shows(ne(slope, 0)):
            rationalised(at, r, x, slope, rest, at.fresh("s"))[0].solve()
            return


def rationalised(at: Attempt, r: Expr, x: Var, slope: Expr, rest: Expr, s: Var) -> tuple[Attempt, Expr]:
    """The goal in terms of s = r, whose operand is slope·x + rest; and x in terms of s."""
    at, relations = with_definitions(at, [r])
    if not relations:
        raise Stuck(at.goal)
    if at.shows(lt(0, r.args[0])):
        at = at.have(lt(0, r))
    at = forget_value(at, r, s)
    relation = replace(relations[0], {r: s})
    inverse = tidy((relation.args[0] - rest) / slope)
    return with_bounds_on(with_value(at, x, inverse, relation, -1 / slope), s), inverse


def with_bounds_on(at: Attempt, s: Var) -> Attempt:
    """Factor the hypotheses on s, so that 1 < s^2 becomes 1 < s."""
    for h in at.goal.hypotheses:
        if h.op in ("lt", "le") and s in atoms(h):
            ring = ordered_ring([slack(h)])
            powers = factorisation(*ring.quotient(slack(h)))[1]
            mixed = [p for p, n in powers if n == 1 and len({c > 0 for c in p.coeffs()}) == 2]
            if len(powers) > 1 and len(mixed) == 1:
                at = _with_factor(at, h, ring.expression(mixed[0]))
    return at


def _with_factor(at: Attempt, h: Expr, factor: Expr) -> Attempt:
    sign = likely_sign(at, factor)
    new, cofactor = call(h.op, 0, tidy(sign * factor)), lt(0, tidy(sign * slack(h) / factor)) if sign else FALSE
    if not sign or not at.shows(cofactor, *nonzero_divisors(slack(h))):
        return at
    return at.have(new, lambda side: side.close(combine, (h, cofactor), slack(h) / slack(cofactor)))


def rationalisers(r: Expr) -> Iterator[tuple[Var, Expr, Expr]]:
    """The ways to write the operand of a root as slope·x + rest."""
    for x in reversed(ordered_ring(r.args[:1]).atoms) if (exponent(r) or fmpq()).p == 1 else ():
        if isinstance(x, Var) and (line := as_linear(r.args[0], x)):
            yield x, *line


def _is_plain(at: Attempt, x: Var) -> bool:
    """An integer is given up only where the conclusion is algebraic in it."""
    return x.sort == REAL or all(y is x or exponent(y) or x not in y.free for y in atoms(at.goal.conclusion))
