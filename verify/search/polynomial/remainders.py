"""Rounding of a quotient of integers by a small number: one case for each remainder."""

from functools import partial
from math import lcm

from flint import fmpq

from symbolic.language.build import call, eq, le, lt
from symbolic.language.sorts import INT
from symbolic.language.tree import Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.definitions import unfold
from verify.search.core.attempt import Attempt
from verify.search.logic.connectives import each_value
from verify.search.terms.rational import atoms, occurring, ordered_ring, tidy

MOST_RESIDUES = 12


def by_residues(at: Attempt) -> None:
    """Write n = m·q + r. Once r is a number, each rounded term is an integer plus a rounded constant."""
    rounded = [t for t in occurring(at, lambda t: t.op in ("floor", "ceil")) if _denominator(t.args[0])]
    for t in rounded:
        whole, fraction = _parts(t.args[0])
        if fraction.rational is not None:
            value = tidy(whole + (fraction.rational.floor() if t.op == "floor" else fraction.rational.ceil()))
            return at.rewrite(t, value, partial(_is_rounded, t)).solve()
    for t in rounded[:1]:
        n = atoms(_parts(t.args[0])[1])[0]
        m = lcm(*(_denominator(other.args[0]) for other in rounded if n in other.free))
        if m <= MOST_RESIDUES:
            _each_residue(at, n, m)
    return None


def _denominator(u: Expr) -> int:
    """Of a polynomial in integer variables, else 0."""
    ring = ordered_ring([u])
    top, bottom = ring.quotient(u)
    if not u.free or not bottom.is_one() or not all(isinstance(x, Var) and x.sort == INT for x in ring.atoms):
        return 0
    return lcm(*(int(fmpq(c).q) for c in top.coeffs()))


def _parts(u: Expr) -> tuple[Expr, Expr]:
    """The terms with whole coefficients, and the others."""
    ring = ordered_ring([u])
    top = ring.polynomial(u)
    whole = ring.context.from_dict({m: c for m, c in top.terms() if fmpq(c).q == 1})
    return ring.expression(whole), ring.expression(top - whole)


def _is_rounded(t: Expr, at: Attempt) -> None:
    value = at.goal.conclusion.args[1]
    at = at.keep(lambda h: False).then(unfold, t)
    for a, b in ((t, value), (value, t)):
        at = at.have(lt(a, b + 1)).fact("integer-gap", a, b + 1).have(le(a, b))
    at.fact("antisymmetry", t, value).solve()


def _each_residue(at: Attempt, n: Expr, m: int) -> None:
    floor, q = call("floor", n / m), at.fresh("q", INT)
    at = at.then(unfold, floor).then(logic.name, q, floor).keep(lambda h: floor not in h.args)
    r = at.fresh("r", INT)
    at = at.then(logic.name, r, n - m * q).have(le(0, r)).have(lt(r, m)).have(eq(n, m * q + r))
    each_value(at.rewrite(n, m * q + r), r, 0, m - 1)
