"""A proof as numbered lines, each a statement with its reason, and with each side argument below its statement.

shortening   puts plainer steps in place of the certificate's
forwards     turns the tree of goals into facts
selection    chooses the facts that get a line
writing      makes the sentences, in the words of `tellings/` and the letters of `notation`
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from symbolic.language.build import TRUE
from verify.claims.model import Claim
from verify.engine.results import Certified
from verify.kernel.checker import first_goal
from verify.kernel.goal import Goal
from verify.report.patience import in_time
from verify.report.phrases import counted
from verify.report.proofs.forwards import Derivation
from verify.report.proofs.notation import Notation
from verify.report.proofs.shortening import shortened
from verify.report.proofs.tree import proof_tree
from verify.report.proofs.writing import Line, Writer

_FRAMES_FOR_A_STEP = 6


def outline(claim: Claim, evidence: Certified) -> list[Line]:
    """Empty for a counterexample that is simply evaluated."""
    steps = counted(len(evidence.certificate.steps), "step")
    late = Line((f"The time ran out in writing the proof. It is in the certificate, which has {steps}.",))
    try:
        return in_time(lambda: _outline(claim, evidence), [late])
    except Exception as error:  # no verdict rests on the telling, so a fault in it costs only the proof, and is shown
        return [Line((f"A fault in verify-claims itself kept this proof out: {repr(error)[:200]}.",))]


def _outline(claim: Claim, evidence: Certified) -> list[Line]:
    certificate = evidence.certificate
    if certificate.verdict in ("refuted", "undefined") and [step.rule for step in certificate.steps] == ["compute"]:
        return []
    given = {name: Goal.of([evidence.lemmas[name].statement], TRUE).hypotheses for name in certificate.lemmas}
    with _room_for(_FRAMES_FOR_A_STEP * len(certificate.steps)):
        proof = proof_tree(first_goal(claim.proposition, certificate, evidence.lemmas), certificate.steps, shortened)
        notation = Notation(claim)
        derivation = Derivation(claim, notation, certificate.threshold)
        conclusion = derivation.of(proof, {h: name for name, hypotheses in given.items() for h in hypotheses})
        notation.taken.update(x.name for x in derivation.variables)
        return Writer(claim, conclusion, notation, certificate.verdict == "proved").lines()


@contextmanager
def _room_for(frames: int) -> Iterator[None]:
    """A proof's main line is as deep as it is long."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + frames)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
