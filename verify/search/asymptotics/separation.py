"""Two products of powers whose exponents share a factor: after logarithms that factor cancels, with its variables."""

from symbolic.language.build import call
from symbolic.language.traversal import subterms
from symbolic.language.tree import ZERO, App, Expr
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.kernel.rules.calculus import logarithm, logarithms
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import quickly
from verify.search.signs.oracle import likely_sign
from verify.search.terms.linear import factors
from verify.search.terms.rational import tidy


def separated(at: Attempt, comparison: Expr) -> tuple[Expr, Expr] | None:
    """A comparison in fewer variables that implies this one, and the common factor, which seems to be positive."""
    if comparison.op not in ("le", "lt") or not is_comparison(comparison) or not _bases(comparison):
        return None
    margin = slack(App(comparison.op, tuple(logarithm(side, _bases(comparison))[0] for side in comparison.args)))
    common = [f**n for f, n in factors(margin)[1] if f.free and f.free.isdisjoint(tidy(margin / f**n).free)]
    factor = min(common, key=lambda f: f.size, default=None)
    if factor is None or not tidy(margin / factor).free or not (sign := likely_sign(at, factor)):
        return None
    return call(comparison.op, ZERO, tidy(margin / (sign * factor))), sign * factor


def _bases(comparison: Expr) -> tuple[Expr, ...]:
    return tuple(term.args[0] for term in subterms(comparison) if term.op == "pow" and term.args[1].free)


def by_a_common_exponent(at: Attempt) -> None:
    claim = at.goal.conclusion
    if len(claim.free) > 1 and (found := separated(at, claim)):
        rest, factor = found
        *positive, of_logarithms, done = at.apply(logarithms, claim, _bases(claim), False)
        for premise in positive:
            quickly(premise)
        sign = call(claim.op, ZERO, factor)
        of_logarithms = of_logarithms.have(sign, by=quickly)
        of_logarithms = of_logarithms.have(
            rest, by=lambda at: at.keep(lambda h: h.free.isdisjoint(factor.free)).solve()
        )
        of_logarithms.close(combine, (sign, rest), slack(sign) * slack(rest))
        done.solve()
