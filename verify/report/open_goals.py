"""A goal that stayed open, cut to what its author needs, and in the author's own names."""

from collections.abc import Callable
from contextlib import suppress

from symbolic.language.build import conjuncts, normal
from symbolic.language.text import surface_text
from symbolic.language.tree import Expr
from verify.claims.model import Claim
from verify.kernel.goal import Goal, Rejected
from verify.kernel.meaning import holds
from verify.report.patience import in_time
from verify.report.phrases import formula
from verify.report.proofs.essence import essence, essential, is_about_powers


def writer(claim: Claim) -> Callable[[Expr], str]:
    """Writes a formula with the claim's definitions folded back in."""
    from verify.report.proofs.notation import Notation  # it loads the search, which a replay must not need

    notation = in_time(lambda: Notation(claim), None)

    def written(expr: Expr) -> str:
        node = notation and in_time(lambda: notation.node(expr), None)
        return surface_text(node) if node else formula(expr)

    return written


def bearing_on(goal: Goal) -> list[Expr]:
    """The hypotheses that its variables tie to the conclusion, without those that only say what has a value."""
    hypotheses = [essence(h) for h in essential(goal.hypotheses) if not is_about_powers(h)]
    names, size = set(goal.conclusion.free), 0
    while size < len(names):
        size = len(names)
        names.update(*(h.free for h in hypotheses if h.free & names))
    return [h for h in hypotheses if h.free & names or not names]


def is_whole_claim(goal: Goal, claim: Claim) -> bool:
    """Has the search got no further than the statement itself?"""
    with suppress(Rejected):
        statement = essence(normal(holds(claim.proposition.statement)))
        return not claim.proof and conjuncts(essence(goal.conclusion)) == conjuncts(statement)
    return False
