"""Sums of matrices that cancel term by term, as A·Σ f(j) does against Σ A·f(j), or against a sum shifted by one.

Let E(m) be the gap of the goal with each sum cut off after m terms, or after one more if it is the longer one. That
E(m) never changes, or never falls, is an induction whose step has no sums.
"""

from itertools import product

from symbolic.language.build import OO, call, eq, interval, le
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import ZERO, Bind, Expr
from verify.kernel.rules import logic, words
from verify.kernel.rules.sums import ends
from verify.search.core.attempt import Attempt, Prover
from verify.search.induction.principle import induction
from verify.search.terms.linear import affine
from verify.search.words.setting import has_arrays, is_relation


def by_terms(directly: Prover, at: Attempt) -> None:
    at = _with_sums_put_in(at)
    conclusion = at.goal.conclusion
    sums = [t for t in subterms(conclusion) if isinstance(t, Bind) and t.op == "sum" and OO not in t.args[0].args]
    if len(sums) < 2 or not any(map(has_arrays, sums)) or not is_relation(conclusion, "eq", "le", "psd"):
        return
    counts = {s: affine(ends(s)[1] + 1 - ends(s)[0]) for s in sums}
    least = min(counts.values(), key=lambda count: count.offset)
    if any(count.direction != least.direction or count.offset > least.offset + 1 for count in counts.values()):
        return
    m, gap = (
        at.fresh("m", INT),
        conclusion.args[0] - conclusion.args[1] if conclusion.op == "eq" else words.gap(conclusion),
    )

    def cut_off(extra: dict[Bind, int], m: Expr) -> Expr:
        ranges = {s: interval(ends(s)[0], affine(ends(s)[0] + m + extra.get(s, 0) - 1).term) for s in sums}
        return replace(gap, {s: Bind("sum", s.variables, (ranges[s],), s.body) for s in sums})

    def by_induction(extra: dict[Bind, int], at: Attempt) -> None:
        now, start = cut_off(extra, m), cut_off(extra, ZERO)
        lemma = (
            eq(now, start)
            if conclusion.op == "eq"
            else le(start, now)
            if now.sort.is_number
            else call("psd", now - start)
        )
        at = induction(at, m, lemma, 0, last=least.term, base=directly, step=directly)
        directly(at.then(logic.instantiate, at.goal.hypotheses[-1], (least.term,)))

    longer = [s for s in sums if counts[s] != least]
    for shifts in product((0, 1), repeat=len(longer)):
        if at.tries(lambda at: by_induction(dict(zip(longer, shifts, strict=True)), at), 0.6):  # noqa: B023
            return


def _with_sums_put_in(at: Attempt) -> Attempt:
    """Use the hypothesis of an induction that gives a term as a sum."""
    for h in at.goal.hypotheses:
        for old, new in (h.args, h.args[::-1]) if h.op == "eq" else ():
            if "sum" in new.ops and "sum" not in old.ops and old in subterms(at.goal.conclusion):
                at = at.rewrite(old, new, within=[at.goal.conclusion])
    return at
