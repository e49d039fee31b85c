"""Making a goal rational in its parameters: equations are solved, and the square root of a parameter gets a name."""

from math import prod

from symbolic.language.build import eq, le, ne
from symbolic.language.sorts import REAL
from symbolic.language.traversal import subterms
from symbolic.language.tree import Var
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.core.attempt import Attempt
from verify.search.estimation.setting import is_scalar, rational_root
from verify.search.terms.rational import forget_value


def rational_goal(at: Attempt) -> Attempt:
    while (simpler := without_equation(at) or _without_root(at)) is not None:
        at = simpler
    return at


def without_equation(at: Attempt) -> Attempt | None:
    used = frozenset().union(*(s.free for s in at.goal.statements if not is_scalar(s)))
    for h in at.goal.hypotheses:
        if h.op == "eq" and is_comparison(h) and is_scalar(h) and slack(h).sort.is_real and "sqrt" not in h.ops:
            ring = Ring([slack(h)])
            for position, x in enumerate(ring.atoms):
                alone = sum(x in atom.free for atom in ring.atoms) == 1 if isinstance(x, Var) else False
                parts = coefficients_in(ring.quotient(slack(h))[0], position)
                if alone and x in used and len(parts) == 2:
                    value = ring.expression(-parts[0] / parts[1]) if parts[1].is_constant() else None
                    value = value or ring.expression(-parts[0]) / ring.expression(parts[1])
                    if value.sort.within(x.sort) and at.shows(ne(ring.expression(parts[1]), 0)):
                        return at.rewrite(x, value)
    return None


def _without_root(at: Attempt) -> Attempt | None:
    """The innermost root that is the root of a square, or whose radicand is linear in a real variable."""
    for root in subterms(*at.goal.statements, under_binders=True):
        if root.op != "sqrt" or not root.free <= at.goal.free or not is_scalar(root) or "at" in root.ops:
            continue
        radicand = root.args[0]
        ring = Ring([radicand])
        top, bottom = ring.quotient(radicand)
        constant, factors = (top * bottom).factor_squarefree()
        if (size := rational_root(constant)) is not None and all(n % 2 == 0 for _, n in factors):
            half = prod((p ** (n // 2) for p, n in factors), start=ring.one * size)
            value = ring.expression(half) / ring.expression(bottom)
            if signed := next((v for v in (value, -value) if at.shows(le(0, v))), None):
                return at.rewrite(root, signed)
        variables = (i for i, x in enumerate(ring.atoms) if isinstance(x, Var) and x.sort == REAL)
        linear = (i for i in variables if max(top.degrees()[i], bottom.degrees()[i]) == 1)
        # With a longer coefficient, the variable's range would be hard to read from the new name's.
        if any(len(top.derivative(i)) <= 1 for i in linear) and at.shows(le(0, radicand)):
            named = at.have(le(0, root)).have(eq(radicand, root**2))
            return forget_value(named, root, named.fresh("s"))
    return None
