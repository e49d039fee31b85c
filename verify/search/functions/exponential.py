"""Rates stated with exp(−c·k), and step counts stated with a logarithm, from a geometric rate that is stronger.

exp(−c) is at least 1 − c and, for 0 <= c <= 2, at least (2 − c)/(2 + c). A premise k >= A·log(B/eps) says that
eps >= B·exp(−k/A).
"""

from collections.abc import Iterator

from symbolic.language.build import E, call, le, ne
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, substitute, subterms
from symbolic.language.tree import ONE, Expr, Var
from verify.kernel.rules import logic
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.search.algebra.forms import tidy
from verify.search.attempt import Attempt
from verify.search.functions.forms import is_scalar
from verify.search.functions.norms import as_numbers


def by_geometric_rate(at: Attempt, k: Var) -> None:
    conclusion = at.goal.conclusion
    for old, size, exponent, given in _exponentials(at, k):
        for new in _powers(at, exponent, k):
            lemma = replace(call("le", *conclusion.args), {old: size * new})
            smaller = call(given.op if given else "le", size * new, old)

            def follow(
                at: Attempt,
                new: Expr = new,
                lemma: Expr = lemma,
                smaller: Expr = smaller,
                given: Expr | None = given,
                exponent: Expr = exponent,
            ) -> None:
                at = at.have(lemma, by=lambda goal: goal.keep(lambda h: h is not given).solve())
                at = at.have(le(new, call("exp", exponent))).then(logic.name, power := at.fresh("q"), new)
                at = at.keep(lambda h: h.op != "eq").have(replace(smaller, {new: power}), by=as_numbers)
                as_numbers(at.keep(lambda h: h is not given))

            if at.tries(follow, 0.6):
                return


def _exponentials(at: Attempt, k: Var) -> Iterator[tuple[Expr, Expr, Expr, Expr | None]]:
    """A term of the conclusion that is at least size·exp(exponent), and the premise that says so, if it takes one."""
    for t in subterms(at.goal.conclusion):
        if (t.op == "exp" or (t.op == "pow" and t.args[0] is E)) and k in t.free and is_scalar(t):
            yield t, ONE, t.args[-1], None
    for h in at.goal.hypotheses:
        for log in (
            t for t in subterms(h) if t.op == "log" and k in h.free and h.op in ("le", "lt") and is_comparison(h)
        ):
            constant, at_one = (replace(slack(h), {log: value}) for value in (ONE - 1, ONE))
            root = tidy(constant / (constant - at_one))
            for eps in sorted(log.free & at.goal.conclusion.free, key=repr):
                if eps.sort.is_real and eps.sort != INT and eps not in root.free:
                    if eps not in (size := tidy(log.args[0] * eps)).free:
                        yield eps, size, -root, h
                    elif eps not in (size := tidy(eps / log.args[0])).free:
                        yield eps, size, root, h


def _powers(at: Attempt, exponent: Expr, k: Var) -> Iterator[Expr]:
    start = substitute(exponent, {k: 0})
    c = tidy(start - substitute(exponent, {k: 1}))
    if k in c.free or tidy(exponent - start + c * k).rational != 0 or not at.shows(ne(c, 0)):
        return
    lag = tidy(start / c)
    n, front = (k - lag, ONE) if lag.sort == INT else (k, call("exp", tidy(start)))
    if at.shows(le(c, 1)):
        yield front * tidy(1 - c) ** n
    for parts in (1, 2):
        if at.shows(le(c, 2 * parts)):
            yield front * tidy((2 * parts - c) / (2 * parts + c)) ** (parts * n)
            return
