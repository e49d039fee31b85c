"""The constant of a bound a[k] <= B(C, k), for a sequence of which only a recursion is known.

It must cover the first terms, and B must meet the recursion: at its first step, and in its leading order.
"""

from collections.abc import Iterator
from contextlib import suppress

from symbolic.language.build import call, normal
from symbolic.language.sorts import INT, SortError
from symbolic.language.traversal import body_at, replace, substitute, subterms
from symbolic.language.tree import ONE, Bind, Expr, Var
from verify.claims.model import Proposition
from verify.kernel.goal import Rejected
from verify.kernel.polynomials import Ring, coefficients_in
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.terms.linear import affine, generic
from verify.search.terms.rational import as_linear, tidy
from verify.search.terms.roots import roots


def by_recursion(proposition: Proposition, C: Var) -> Iterator[Expr]:
    statement = normal(proposition.statement)
    firsts = {
        d.variable: d.domain.args[0] for d in proposition.declarations if d.variable.sort == INT and d.domain.args
    }
    terms = [t for t in subterms(statement) if t.op == "at" and t.args[1] in firsts and t.sort.is_real]
    if len(terms) != 1 or not is_comparison(statement) or not (line := as_linear(slack(statement), terms[0])):
        return
    (a, k), bound = terms[0].args, -line[1] / line[0]
    if isinstance(k, Var) and firsts[k].sort == INT:
        with suppress(Rejected, SortError, ZeroDivisionError):
            starts = roots(substitute(bound - terms[0], {k: firsts[k]}), C)
            gaps = list(_gaps(proposition, a, Bind("sequence", (k,), (), bound)))
            leading = [root for gap in gaps for root in roots(_leading(gap, k), C)]
            early = [root for gap in gaps for root in roots(substitute(gap, {k: firsts[k]}), C)]
            for values in (leading, [*leading, *early]) if gaps else ():
                sizes = (tidy(v) for v in (*starts, *values) if k not in v.free and v.rational != 0)
                yield call("max", *dict.fromkeys((ONE, *sizes)), *[2] * (not starts))


def _gaps(proposition: Proposition, a: Expr, bound: Bind) -> Iterator[Expr]:
    """The slack of each recursion, with the bound in place of the sequence."""
    for assumption in map(normal, proposition.assumptions):
        if isinstance(assumption, Bind) and assumption.op == "forall" and assumption.variables[0].sort == INT:
            for step in filter(is_comparison, subterms(body_at(assumption, *bound.variables))):
                own = {t: body_at(bound, affine(t.args[1]).term) for t in subterms(step) if t.args[:1] == (a,)}
                yield from [generic(replace(slack(step), own))] if len(own) > 1 else []


def _leading(gap: Expr, k: Var) -> Expr:
    ring = Ring([gap, k])
    return ring.expression(coefficients_in(ring.quotient(gap)[0], ring.position(k))[-1])
