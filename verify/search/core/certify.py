"""From a verdict that seems right to a certificate for it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.checker import first_goal
from verify.kernel.obligation import Decided
from verify.search.core.attempt import Attempt, Prover, Search, Stuck

FIRST_ROUND_SECONDS = 6


def certify(
    proposition: Proposition,
    verdict: Decided,
    search: Search,
    witness: Mapping[str, Expr] | None = None,
    threshold: Expr | None = None,
    by: Prover = Attempt.solve,
) -> Certificate:
    """Prove the verdict's obligation. Raises `Stuck`, or `Rejected` if the witness or threshold does not fit."""
    certificate = Certificate(verdict, (), witness or {}, threshold, tuple(search.lemmas))
    root = Attempt(first_goal(proposition, certificate, search.lemmas), search)
    if search.seconds_left > 2 * FIRST_ROUND_SECONDS:
        # A tactic on a wrong path uses all of its share, so more time would otherwise make an easy proof slower.
        with suppress(Stuck), search.limited(FIRST_ROUND_SECONDS), search.refunding():
            by(root)
        search.failed.clear()
    if not root.closed:
        with search.refunding():
            by(root)
    return replace(certificate, steps=root.steps())
