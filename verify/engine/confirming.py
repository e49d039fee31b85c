"""Confirming certificates. Every `Certified` is made here, by the kernel, from the text that is stored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.engine.budget import Budget
from verify.engine.results import FALSE, Certified, Result, Undecided
from verify.engine.workers import Failure, Task
from verify.kernel.certificate import from_json
from verify.kernel.checker import Theorem, check, from_links
from verify.kernel.evaluation import decide
from verify.kernel.goal import Rejected
from verify.kernel.parts import are_adjacent, constants, emptiness, merged, universal

POINT_SECONDS, IMPORT_SECONDS = 1.0, 3.0


def confirm(
    proposition: Proposition, entry: str, lemmas: Mapping[str, Theorem], budget: Budget, seconds: float
) -> Task[Certified | Undecided]:
    outcome = yield from budget.call("the kernel", partial(_confirm, proposition, entry, lemmas), seconds)
    if isinstance(outcome, Failure):
        return Undecided(outcome.reason, is_rejection=True)
    is_point = isinstance(outcome, Certified) and outcome.theorem.verdict in FALSE and not constants(proposition)
    if is_point and isinstance(outcome, Certified) and any(map(_is_table, outcome.witness.values())):
        writing = partial(_terms, merged(proposition, outcome.without), outcome.witness)
        terms = yield from budget.call("writing out the witness", writing, seconds)
        return outcome if isinstance(terms, Failure) else replace(outcome, terms=terms)
    return outcome


def _is_table(value: Expr) -> bool:
    return bool(value.sort.sequence) or value.op == "cases"


def joined(proposition: Proposition, links: Sequence[Result | None], budget: Budget) -> Task[Certified | None]:
    """The evidence for a whole claim, if that for its links is enough."""
    found = [None if link is None else link.certified for link in links]
    theorems = [each.theorem if each else None for each in found]
    if not any(theorems):
        return None
    theorem = yield from budget.call("the kernel", partial(_from_links, proposition, theorems), budget.seconds)
    if theorem is None or isinstance(theorem, Failure):
        return None
    parts = [each for each in filter(None, found) if each.theorem.verdict == theorem.verdict]
    if theorem.verdict != "proved":
        return parts[0]
    lemmas = {name: lemma for part in parts for name, lemma in part.lemmas.items()}
    return Certified(theorem, "", {}, None, lemmas, replayed=all(part.replayed for part in parts))


def inhabit(result: Result, stored: str | None, lemmas: Mapping[str, Theorem], budget: Budget) -> Task[Result]:
    """A proved claim with a point of its domain; or `vacuous`, if instead it is shown to have none."""
    proof, proposition = result.certified, result.claim.proposition
    if not proof or result.verdict != "proved":
        return result
    empty = emptiness(proposition, proof.witness, proof.threshold)

    def confirmed(about: Proposition, entry: str | None, verdict: str) -> Task[Certified | None]:
        found = entry and (yield from confirm(about, entry, lemmas, budget, budget.seconds))
        return found if isinstance(found, Certified) and found.theorem.verdict == verdict else None

    if point := (yield from confirmed(empty, stored, "refuted")):
        return replace(result, inhabited=point)
    look = partial(_point_or_none, proposition, proof.witness, proof.threshold, lemmas, POINT_SECONDS)
    entries = yield from budget.call("the search for a point", look, POINT_SECONDS + IMPORT_SECONDS)
    if isinstance(entries, Failure):
        return result
    if vacuous := (yield from confirmed(proposition, entries[1], "vacuous")):
        return replace(result, evidence=vacuous, fails_at=None).with_links_alike(result.links)
    return replace(result, inhabited=(yield from confirmed(empty, entries[0], "refuted")))


def with_failing_value(
    result: Result, entry: str | None, lemmas: Mapping[str, Theorem], budget: Budget
) -> Task[Result]:
    """For a proved `least` or `greatest`: the counterexample just beyond its constant, if `entry` is one."""
    if entry is None or result.best is None:
        return result
    proposition = result.claim.proposition
    constant = proposition.declarations[0]
    name = constant.variable.name
    found = yield from confirm(universal(proposition, 1), entry, lemmas, budget, budget.seconds)
    if not isinstance(found, Certified) or found.theorem.verdict not in FALSE or found.witness[name].free:
        return result
    adjoin = partial(decide, are_adjacent(constant, result.best, found.witness[name]))
    is_best = yield from budget.call("the kernel", adjoin, budget.seconds)
    return replace(result, fails_at=found) if is_best is True else result


def _confirm(proposition: Proposition, entry: str, lemmas: Mapping[str, Theorem]) -> Certified | Undecided:
    try:
        certificate = from_json(json.loads(entry))
        theorem = check(proposition, certificate, lemmas)
    except Rejected as refusal:
        return Undecided(f"the kernel rejects the certificate: {refusal!s:.300}", is_rejection=True)
    names = (*certificate.lemmas, *(certificate.without if theorem.verdict in FALSE else ()))
    used = {name: lemmas[name] for name in names}
    return Certified(theorem, entry, certificate.witness, certificate.threshold, used, without=certificate.without)


def _from_links(proposition: Proposition, theorems: Sequence[Theorem | None]) -> Theorem | None:
    try:
        return from_links(proposition, theorems)
    except Rejected:
        return None


# The next two import late, and in a worker: a replay needs no search and no NumPy until it comes to one of them.


def _terms(proposition: Proposition, witness: Mapping[str, Expr]) -> Mapping[str, Expr]:
    from verify.search.refute.text import witness_terms

    return witness_terms(proposition, witness)


def _point_or_none(
    proposition: Proposition,
    chosen: Mapping[str, Expr],
    threshold: Expr | None,
    lemmas: Mapping[str, Theorem],
    seconds: float,
) -> tuple[str | None, str | None]:
    from verify.engine.stages import point_or_none

    return point_or_none(proposition, chosen, threshold, lemmas, seconds)
