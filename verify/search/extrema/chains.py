"""The links of a chain of estimates: a bound that is known for a term is put in that term's place."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from symbolic.language.build import call, eq, le
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ZERO, Expr
from verify.kernel.rules.arithmetic import combine, is_comparison, slack
from verify.search.core.attempt import Attempt, Prover
from verify.search.hints import has_steps
from verify.search.logic.moves import quickly, with_roots
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import atoms, tidy

_MOST_TRIED = 3


def by_a_given_estimate(at: Attempt) -> None:
    claim = at.goal.conclusion
    # A sign is seldom a matter of estimates, and a product of matrices is written out first.
    if not has_steps(at.search) or ZERO in claim.args or ("matmul" in claim.ops and "norm" not in claim.ops):
        return
    if claim.op == "le" and any(h.op == "le" and h.args[0] is claim.args[0] ** 2 for h in at.goal.hypotheses):
        at = at.have(le(0, claim.args[1]), by=quickly).have(le(*(side**2 for side in claim.args)))
        at.fact("squares-le", *claim.args).solve()
    else:
        by_estimates(at, [term for term in subterms(claim) if term.args and term.free])


def by_a_given_equivalence(at: Attempt) -> None:
    for h in reversed(at.goal.hypotheses) if has_steps(at.search) else ():
        if h.op == "iff" and h.args[0] in subterms(at.goal.conclusion):
            _with_value(at, h, *h.args)
            return


def by_estimates(at: Attempt, terms: list[Expr]) -> None:
    """Use a hypothesis that bounds one of these parts of the conclusion, the largest first."""
    claim = at.goal.conclusion
    if claim.op in ("le", "lt") and is_comparison(claim):
        links = (link for term in sorted(terms, key=lambda term: -term.size) for link in _links(at, term))
        for link in islice(links, _MOST_TRIED):
            if at.tries(link, 0.8):
                return


def _links(at: Attempt, term: Expr) -> Iterator[Prover]:
    """Those that seem sharp enough. A numerical bound is only a range, of which algebra makes better use."""
    claim = at.goal.conclusion
    for h in reversed(at.goal.hypotheses):
        if h.op not in ("le", "lt", "eq") or not is_comparison(h) or term not in h.args:
            continue
        bound = h.args[h.args[0] is term]
        if bound.rational is not None or not bound.sort.is_real or term in subterms(bound):
            continue
        if h.op == "eq":
            yield partial(_with_value, equation=h, term=term, value=bound)
        elif seems_true(at, weaker := replace(claim, {term: bound})):
            if call("sqrt", term) in claim.args:
                yield partial(_by_squares, radicand=term)
            elif (weight := _divided_difference(at, term, bound)) is not None:
                rising = le(0, weight if term is h.args[1] else tidy(-weight))
                if seems_true(at, rising):
                    yield partial(_with_estimate, estimate=h, weaker=weaker, rising=rising)


def _divided_difference(at: Attempt, term: Expr, bound: Expr) -> Expr | None:
    """Of the conclusion's slack, if that is a rational function of the term."""
    u, v = at.fresh("u"), at.fresh("v")
    at_term, at_bound = (replace(slack(at.goal.conclusion), {term: w}) for w in (u, v))
    if any(atom is not u and u in atom.free for atom in atoms(at_term)):
        return None
    return replace(tidy((at_term - at_bound) / (u - v)), {u: term, v: bound})


def _with_value(at: Attempt, equation: Expr, term: Expr, value: Expr) -> None:
    at.rewrite(term, value, within=(at.goal.conclusion,)).without(equation).solve()


def _with_estimate(at: Attempt, estimate: Expr, weaker: Expr, rising: Expr) -> None:
    at = at.have(rising, by=quickly).have(weaker, by=lambda at: at.without(estimate, rising).solve())
    premises = (weaker, estimate, rising) if slack(rising).rational is None else (weaker, estimate)
    at.close(combine, premises, slack(weaker) + slack(estimate) * slack(rising))


def _by_squares(at: Attempt, radicand: Expr) -> None:
    claim, root = at.goal.conclusion, call("sqrt", radicand)
    other = claim.args[claim.args[0] is root]
    square_root = call("sqrt", other**2)

    def unsquare(at: Attempt) -> None:
        at.fact("root-unique", other**2, other).solve()

    squares = [radicand if side is root else side**2 for side in claim.args]
    at = at.have(le(0, other), by=quickly).have(le(0, squares[0]), by=quickly).have(call(claim.op, *squares))
    at = with_roots(at, squares[0], squares[1], strict=claim.op == "lt").have(eq(square_root, other), by=unsquare)
    at.rewrite(square_root, other).solve()
