"""Confirming certificates. Every `Certified` is made here, from the text that is stored, and no search is run."""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbolic.language.tree import Expr
from verify.claims.model import Claim, Proposition
from verify.engine.budget import Budget
from verify.engine.results import Certified, Result, Undecided
from verify.engine.schedule import in_order
from verify.engine.workers import Failure, Pool, Task
from verify.kernel.certificate import from_json
from verify.kernel.checker import Theorem, check
from verify.kernel.goal import Rejected


def replay_claims(
    claims: Sequence[Claim], stored: Mapping[str, str], seconds: float, pool: Pool
) -> Generator[Result, None, None]:
    def task(claim: Claim, lemmas: Mapping[str, Theorem]) -> Task[Result]:
        if claim.id not in stored:
            return Result(claim, Undecided("no certificate is stored for it"))
        budget = Budget(seconds)
        evidence = yield from confirm(claim.proposition, stored[claim.id], lemmas, budget, seconds)
        if isinstance(evidence, Certified):
            evidence = replace(evidence, replayed=True)
        return Result(claim, evidence, None, budget.spent, tuple(budget.faults))

    return in_order(claims, partial(stored_lemmas, stored), task, pool)


def stored_lemmas(stored: Mapping[str, str], claim: Claim) -> list[str]:
    """The ids that a claim's stored certificate says it rests on."""
    match json.loads(stored.get(claim.id, "null")):
        case {"lemmas": list(names)}:
            return [name for name in names if isinstance(name, str)]
    return []


def confirm(
    proposition: Proposition, entry: str, lemmas: Mapping[str, Theorem], budget: Budget, seconds: float
) -> Task[Certified | Undecided]:
    outcome = yield from budget.call("the kernel", partial(_confirm, proposition, entry, lemmas), seconds)
    if isinstance(outcome, Certified) and any(value.sort.sequence for value in outcome.witness.values()):
        terms = yield from budget.call(
            "writing out the witness", partial(_terms, proposition, outcome.witness), seconds
        )
        return outcome if isinstance(terms, Failure) else replace(outcome, terms=terms)
    return Undecided(outcome.reason) if isinstance(outcome, Failure) else outcome


def _terms(proposition: Proposition, witness: Mapping[str, Expr]) -> Mapping[str, Expr]:
    from verify.search.refute.text import witness_terms  # it loads NumPy, which no other part of a replay needs

    return witness_terms(proposition, witness)


def _confirm(proposition: Proposition, entry: str, lemmas: Mapping[str, Theorem]) -> Certified | Undecided:
    try:
        certificate = from_json(json.loads(entry))
        theorem = check(proposition, certificate, lemmas)
    except Rejected as refusal:
        return Undecided(f"the kernel rejects the certificate: {refusal!s:.300}")
    used = {name: lemmas[name] for name in certificate.lemmas}
    return Certified(theorem, entry, certificate.witness, certificate.threshold, used)
