"""From a verdict that seems right to a certificate for it, in rounds.

A tactic on a wrong path uses all of its share, so more time alone would make an easy proof slower. Each round has four
times the last one's time, keeps its proofs, and repeats only what ran out. If nothing did, the search is over.
"""

from collections.abc import Mapping
from dataclasses import replace

from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.checker import first_goal
from verify.kernel.obligation import Decided
from verify.search.core.attempt import Attempt, Prover, Search, Stuck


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
    for seconds, last in search.rounds():
        overruns = search.overruns
        try:
            with search.limited(seconds), search.refunding():
                by(root)
            break
        except Stuck:
            if search.overruns == overruns or last:
                raise
    steps = root.steps()
    search.used = {at.tactic for at in root.proof() if at.tactic}
    return replace(certificate, steps=steps)
