"""What is done to a goal about matrices before any test is applied."""

from flint import fmpq

from symbolic.language.build import FALSE, eq, le, ne
from symbolic.language.sorts import REAL
from symbolic.language.traversal import subterms
from symbolic.language.tree import Bind, Expr
from verify.kernel.matrices import expanded
from verify.kernel.polynomials import Ring
from verify.kernel.rules import matrices
from verify.kernel.rules.spectra import SPECTRAL
from verify.numeric.probe import looks_false
from verify.search.core.attempt import Attempt
from verify.search.polynomial.equations import without_identities
from verify.search.polynomial.radicals import rationalised, rationalisers
from verify.search.terms.rational import factorisation, powers_product

SOURCES = ("column", "eye", "zeros", "vector", "matrix", "entry", "matmul", "matpow")
"""Each matrix is built from one of these."""
TESTED = frozenset((*SPECTRAL, "psd", "pd"))


def by_entries(at: Attempt) -> None:
    if any(expanded(statement) is not statement for statement in at.goal.statements):
        without_identities(at.then(matrices.entrywise)).solve()


def by_fewer_matrices(at: Attempt) -> None:
    """Each hypothesis on a matrix turns into several on its entries, so forget those that seem to say nothing new."""
    plain = [h for h in at.goal.hypotheses if TESTED.isdisjoint(h.ops)]
    sampled = all(x.sort.is_number for x in at.goal.free) and "matpow" not in at.goal.ops
    if not sampled or len(plain) == len(at.goal.hypotheses) or not looks_false(plain, FALSE):
        return
    rest = at.keep(lambda h: h in plain or any(isinstance(t, Bind) for t in subterms(h)) or looks_false(plain, h))
    if rest is not at:
        rest.solve()


def without_radicals(at: Attempt) -> Attempt:
    """A square root of a linear function of a variable takes that variable's place, so that polynomials factor."""
    own = [at.goal.conclusion] if "sqrt" in at.goal.conclusion.ops else []
    statements = own or [s for s in at.goal.hypotheses if not TESTED.isdisjoint(s.ops)]
    roots = sorted((r for r in subterms(*statements) if r.op == "sqrt" and r.free), key=lambda r: r.size)
    for r in roots:
        if (value := _half_power(r.args[0])) and at.shows(le(0, value), eq(r, value)):
            return without_radicals(at.rewrite(r, value))
    for r in roots:
        for x, slope, rest in rationalisers(r):
            alone = r.args[0] is x or sum(x in other.free for other in roots) == 1
            if alone and x.sort == REAL and at.shows(ne(slope, 0), le(0, r.args[0])):
                return without_radicals(rationalised(at, r, x, slope, rest, at.fresh("s"))[0])
    return at


def _half_power(u: Expr) -> Expr | None:
    """A rational function whose square is u."""
    ring = Ring([u])
    constant, powers = factorisation(*ring.quotient(u))
    if constant <= 0 or (root := fmpq(constant.p.isqrt(), constant.q.isqrt())) ** 2 != constant:
        return None
    return (
        None
        if any(n % 2 for _, n in powers)
        else powers_product(root, ((ring.expression(p), n // 2) for p, n in powers))
    )
