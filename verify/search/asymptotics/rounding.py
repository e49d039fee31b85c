"""An inequality with floors and ceilings of transcendental terms, from the one that allows for the worst rounding."""

from symbolic.language.build import le, lt
from symbolic.language.sorts import INT
from symbolic.language.traversal import replace, subterms
from symbolic.language.tree import Expr
from verify.kernel.polynomials import atoms_of
from verify.kernel.rules.arithmetic import is_comparison, slack
from verify.kernel.rules.definitions import unfold
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import abstractly, by_integer_gaps
from verify.search.signs.oracle import seems_true
from verify.search.terms.rational import tidy
from verify.search.terms.transcendental import transcendentals


def _beside(expr: Expr, steps: list[Expr]) -> list[Expr]:
    """The largest subterms that hold no step."""
    if expr in steps:
        return []
    return [expr] if set(steps).isdisjoint(subterms(expr)) else [t for u in expr.args for t in _beside(u, steps)]


def by_worst_rounding(at: Attempt) -> None:
    claim = at.goal.conclusion
    if claim.op not in ("le", "lt") or not is_comparison(claim) or not claim.free or not transcendentals(claim):
        return
    margin = slack(claim)
    steps = [atom for atom in atoms_of(margin) if atom.op in ("floor", "ceil")]
    slopes = [tidy(replace(margin, {step: step + 1}) - margin).rational for step in steps]
    if not steps or None in slopes:
        return
    # Where a step is at its worst at the open end of its range, the margin is strictly more than its worst.
    worst, is_open = {}, False
    for step, slope in zip(steps, slopes, strict=True):
        shift = 0 if (step.op == "ceil") == ((slope or 0) > 0) else 1 if step.op == "ceil" else -1
        worst[step], is_open = step.args[0] + shift, is_open or shift != 0
    least = replace(margin, worst) + int(margin.sort == INT and claim.op == "le")
    enough = le(0, least) if is_open or (claim.op == "le" and margin.sort != INT) else lt(0, least)
    if seems_true(at, enough):
        at = at.have(enough, by=lambda at: at.keep(lambda h: h.ops.isdisjoint(("floor", "ceil"))).solve())
        known = len(at.goal.hypotheses) - 1
        for step in steps:
            at = at.then(unfold, step)
        abstractly(
            at,
            enough,
            *at.goal.hypotheses[known:],
            hiding=[*_beside(claim, steps), *(s.args[0] for s in steps)],
            by=by_integer_gaps,
        )
