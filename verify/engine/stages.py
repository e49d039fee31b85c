"""The untrusted work on a claim. Each function runs in a worker, within the processor time that it is given.

`lemmas` holds the theorems of the claims that a proposition uses or is given.
"""

import json
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from symbolic.language.build import FALSE
from symbolic.language.tree import Expr
from verify.claims.model import Claim, Hint, Proposition
from verify.engine.classes import check_members
from verify.engine.flows import check_solutions
from verify.engine.outcomes import check_spaces
from verify.engine.results import Certified, StepAnswer, Suspect
from verify.engine.review import Review
from verify.kernel.certificate import Certificate, to_json
from verify.kernel.checker import Theorem, all_rules, known_givens
from verify.kernel.goal import Goal, Rejected
from verify.kernel.instance import has_vectors, instance_at
from verify.kernel.outcomes import is_random
from verify.kernel.parts import constants, emptiness, merged, showing, universal
from verify.numeric.judge import Judge, Status, sides_at
from verify.numeric.results import GridReport, GridSettings, Point, Side
from verify.search.constants.strategy import Choosing
from verify.search.core.attempt import Search, schedule
from verify.search.domain import find_point, prove_empty
from verify.search.givens import Unmeant, leaving_out, prove, refute, settle
from verify.search.refute.flows import is_about_flows
from verify.search.refute.matrices.witness import check_matrices, is_about_matrices
from verify.search.refute.points import lies_inside
from verify.search.refute.text import witness_terms
from verify.search.strategy import Finding

# Imported with this module, so that no claim is charged for them and forked workers share them.
all_rules()
schedule()

LINK_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Proposal:
    """What a search hands in: a certificate as JSON text, or else where it stuck and a point that it suspects.

    For a claim with constants, `fails_at` refutes a slightly better one, and `tried` is a choice that stayed unproved.
    """

    entry: str | None = None
    stuck: Goal | None = None
    suspect: Mapping[str, Expr] | None = None
    fails_at: str | None = None
    tried: Mapping[str, Expr] | None = None
    passed_over: bool = False
    is_unmeant: bool = False


def search(
    proposition: Proposition,
    hints: tuple[Hint, ...],
    lemmas: Mapping[str, Theorem],
    seconds: float,
    provers: bool,
    debug: bool,
    screened: bool = False,
) -> Proposal:
    state = _state(seconds, hints, lemmas, debug)
    state.screened = screened
    known = known_givens(proposition, lemmas)
    if constants(proposition):
        choosing = Choosing(proposition, known, state)
        entry = _entry(choosing.decide() if provers else choosing.refute())
        return Proposal(entry, choosing.stuck, None, _entry(choosing.fails_at), choosing.tried, state.passed_over)
    try:
        finding = (settle if provers else refute)(proposition, known, state)
    except Unmeant:
        return Proposal(is_unmeant=True)
    suspected = finding.suspect.witness if finding.suspect else None
    return Proposal(_entry(finding.certificate), finding.stuck, suspected, passed_over=state.passed_over)


def review(
    claim: Claim, lemmas: Mapping[str, Theorem], proof: Certified | None, seconds: float, sparing: bool
) -> tuple[StepAnswer, ...]:
    """`sparing` asks also which steps a proof could do without."""
    state = _state(seconds, claim.proof, lemmas, False)
    look = Review(claim.proposition, lemmas, state, *((proof.witness, proof.threshold) if proof else ({}, None)))
    with state.limited(seconds / 2 if sparing else seconds):
        answers = look.answers()
    return tuple(look.spare(answers) if sparing else answers)


def easy_links(
    whole: Proposition,
    links: Sequence[Proposition],
    hints: tuple[Hint, ...],
    lemmas: Mapping[str, Theorem],
    seconds: float,
    debug: bool,
    failure: Mapping[str, Expr] | None,
) -> tuple[str | None, list[str | None]]:
    """A short try at each link, in one search, so that what they have in common is proved once.

    An induction may need all of them at once, so when one about a run of numbers is left, the whole has a try. That
    comes first in the answer. `failure` is a point at which the whole seems false.
    """
    state, found = _state(seconds, hints, lemmas, debug), list[str | None]()
    state.screened = failure is None
    may_be_joint = failure is None and not has_vectors(whole)
    for i, link in enumerate(links):
        is_false = failure is not None and _status(link, failure) in ("false", "undefined")
        share = min(LINK_SECONDS, 2 * state.seconds_left / (len(links) - i + 1))
        found.append(None if is_false else _entry(prove(link, state, share).certificate))
        if may_be_joint and not found[-1] and "run" in link.statement.ops:
            may_be_joint = False
            if joint := prove(whole, state, min(2 * LINK_SECONDS, state.seconds_left)).certificate:
                return _entry(joint), found
    return None, found


def point_or_none(
    proposition: Proposition,
    chosen: Mapping[str, Expr],
    threshold: Expr | None,
    lemmas: Mapping[str, Theorem],
    seconds: float,
) -> tuple[str | None, str | None]:
    """A certificate that the domain of a proved claim has a point, or else one that the claim is `vacuous`."""
    known = known_givens(proposition, lemmas)
    with suppress(Rejected):
        empty = merged(emptiness(proposition, chosen, threshold), known)
        if point := find_point(empty, Search.lasting(seconds / 2)):
            return _entry(leaving_out(known, Finding(point)).certificate), None
    none = prove_empty(merged(showing(universal(proposition), FALSE), known), Search.lasting(seconds / 2), threshold)
    return None, _entry(leaving_out(known, Finding(none)).certificate)


def _state(seconds: float, hints: tuple[Hint, ...], lemmas: Mapping[str, Theorem], debug: bool) -> Search:
    used = {hint.name for hint in hints if hint.kind == "use"}
    state = Search.lasting(seconds, hints, {name: theorem for name, theorem in lemmas.items() if name in used})
    if debug:
        state.trace = partial(print, file=sys.stderr, flush=True)
    return state


def _entry(certificate: Certificate | None) -> str | None:
    return json.dumps(to_json(certificate), separators=(",", ":")) if certificate else None


def grid(proposition: Proposition, settings: GridSettings) -> tuple[GridReport, str]:
    """The report, and what it covers if that is only a part of the claim."""
    if is_random(proposition):
        return check_spaces(proposition, settings, grid)
    if is_about_flows(proposition):
        return check_solutions(proposition, settings)
    if is_about_matrices(proposition):
        return check_matrices(proposition, settings)
    return check_members(proposition, settings)


def sides(proposition: Proposition, witness: Mapping[str, Expr], status: Status) -> tuple[Side, ...]:
    return sides_at(*_located(proposition, witness), status)


def suspect(proposition: Proposition, witness: Mapping[str, Expr]) -> Suspect | None:
    """None unless the point is certain to lie in the domain. Sides that are only estimates are left out."""
    instance, point = _located(proposition, witness)
    if any(value.free for value in point.values()) or not lies_inside(instance, point):
        return None
    shown = () if Judge(instance).estimated else sides_at(instance, point)
    return Suspect(witness_terms(proposition, witness), shown)


def _status(proposition: Proposition, witness: Mapping[str, Expr]) -> Status:
    instance, point = _located(merged(proposition, [given.name for given in proposition.givens]), witness)
    return Judge(instance).at(point).status


def _located(proposition: Proposition, witness: Mapping[str, Expr]) -> tuple[Proposition, Point]:
    instance, values = instance_at(proposition, witness)
    return instance, {d.variable: values[d.variable.name] for d in instance.declarations}
