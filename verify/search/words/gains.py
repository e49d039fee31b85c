"""The H∞ norm of a system that is written out, as the peak of its frequency response."""

from symbolic.language.sizes import dimensions
from symbolic.language.traversal import subterms
from verify.kernel.matrices import is_fixed
from verify.search.core.attempt import Attempt
from verify.search.logic.moves import put_in


def by_frequencies(at: Attempt) -> None:
    """The norm of a system of numbers is enclosed at once, which settles a comparison that is not tight."""
    for gain in subterms(at.goal.conclusion):
        if gain.op == "hinf" and all(map(is_fixed, gain.args)):
            if not at.shows(at.goal.conclusion):
                B, C = map(dimensions, gain.args[1:3])
                at = at.fact("matrix-form-peak-gain", B.rows, B.columns, C.rows, *gain.args)
                at = put_in(at, at.goal.hypotheses[-1])
            at.solve()
            return
