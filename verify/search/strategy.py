"""The order in which the four verdicts are sought for one proposition."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from symbolic.language.build import FALSE
from verify.claims.model import Hint, Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Goal, Rejected
from verify.kernel.instance import has_vectors
from verify.kernel.obligation import Decided, everywhere
from verify.kernel.outcomes import is_random
from verify.numeric.probe import looks_false
from verify.search.asymptotics.eventually import decide_eventually
from verify.search.core.attempt import Attempt, Search, Stuck
from verify.search.core.certify import certify
from verify.search.hints import has_steps, with_steps
from verify.search.logic.connectives import introduced
from verify.search.polynomial.cells import WORK_PER_SECOND
from verify.search.refute.cells import failing_point
from verify.search.refute.far_out import refute_by_long_sums, refute_far_out
from verify.search.refute.finder import Suspicion, find_witness
from verify.search.refute.flows import find_flow_witness, is_about_flows
from verify.search.refute.matrices.witness import find_matrix_witness, is_about_matrices
from verify.search.refute.members.witness import find_function_witness, has_free_sequences, needs_members
from verify.search.refute.outcomes import find_random_witness
from verify.search.refute.unbounded import fault_at_simple_points, refute_unseen

FIRST_TRY_SECONDS, FARTHER_SECONDS = 2.0, 1.5
THOROUGH = 6
"""How much longer than at first a witness is sought, once the proof has failed."""


@dataclass(frozen=True, slots=True)
class Finding:
    certificate: Certificate | None = None
    stuck: Goal | None = None
    suspect: Suspicion | None = None


def quick_witness(proposition: Proposition, search: Search) -> Finding:
    found = None if proposition.eventually else _witness(proposition, search, 1)
    return Finding(found) if isinstance(found, Certificate) else Finding(suspect=found)


def thorough_witness(proposition: Proposition, search: Search) -> Finding:
    found = _after_the_proof(proposition, search, None)
    return Finding(found) if isinstance(found, Certificate) else Finding(suspect=found)


def decide(proposition: Proposition, search: Search) -> Finding:
    if proposition.eventually:
        try:
            return Finding(decide_eventually(proposition, search))
        except Stuck as stuck:
            return Finding(stuck=stuck.goal)
    if has_steps(search) and (guided := _by_steps(proposition, search)):
        return Finding(guided)
    if search.screened and (easy := _at_first_try(proposition, search)):
        return Finding(easy)
    with search.limited(
        (0.6 if not search.screened else 0.35 if has_vectors(proposition) else 0.15) * search.seconds_left
    ):
        first = quick_witness(proposition, search)
    if first.certificate:
        return first
    if is_about_matrices(proposition) or is_about_flows(proposition):
        return _proof_or_matrices(proposition, search, first)
    with search.limited(0.4 * search.seconds_left):
        if not has_vectors(proposition) and (far := refute_far_out(proposition, search)):
            return Finding(far)
    with search.limited(0.15 * search.seconds_left):
        if unseen := refute_unseen(proposition, search):
            return Finding(unseen)
    with suppress(Stuck, Rejected), search.limited(0.3 * search.seconds_left):
        if not (first.suspect or search.screened) and may_be_empty(proposition, search):
            return Finding(certify(proposition, "vacuous", search, by=with_steps))
    stuck_at, share = None, 0.4 if first.suspect and not search.screened else 0.75 if has_vectors(proposition) else 0.85
    try:
        with search.limited(share * search.seconds_left):
            return Finding(certify(proposition, "proved", search, by=with_steps))
    except Stuck as stuck:
        stuck_at = stuck.goal
    except Rejected:
        pass
    found = _after_the_proof(proposition, search, stuck_at)
    return Finding(found) if isinstance(found, Certificate) else Finding(None, stuck_at, found or first.suspect)


def _proof_or_matrices(proposition: Proposition, search: Search, first: Finding) -> Finding:
    """The other searches for a witness move numbers, and have no hold on a size or on a solution."""
    try:
        with search.limited((0.4 if first.suspect else 0.75) * search.seconds_left):
            return Finding(certify(proposition, "proved", search, by=with_steps))
    except (Stuck, Rejected) as failure:
        last = thorough_witness(proposition, search)
        return Finding(last.certificate, getattr(failure, "goal", None), last.suspect or first.suspect)


def _after_the_proof(proposition: Proposition, search: Search, stuck_at: Goal | None) -> Certificate | Suspicion | None:
    """The costlier looks for a witness. Even a suspected counterexample outranks a point with no value."""
    if is_about_matrices(proposition) or is_about_flows(proposition):
        return _witness(proposition, search, 3 * THOROUGH)
    with search.limited(0.5 * search.seconds_left):
        if far := refute_by_long_sums(proposition, search):
            return far
    with search.limited(0.4 * search.seconds_left):
        if not has_vectors(proposition) and (far := refute_far_out(proposition, search, FARTHER_SECONDS)):
            return far
    with search.limited(0.4 * search.seconds_left):
        fault = fault_at_simple_points(proposition, search)
    if fault and fault.verdict == "refuted":
        return fault
    with suppress(Rejected):
        if stuck_at and (point := failing_point(stuck_at, int(0.5 * WORK_PER_SECOND * search.seconds_left))):
            search.hints = (Hint("witness", values=point), *search.hints)
    found = _witness(proposition, search, THOROUGH)
    return found if found and found.verdict == "refuted" else fault or found


def _by_steps(proposition: Proposition, search: Search) -> Certificate | None:
    """The author's steps come before any guess. They serve to refute, too, where there is no witness to choose."""
    with suppress(Rejected):
        if may_be_empty(proposition, search):
            return None
    verdicts: tuple[Decided, ...] = ("proved",) if proposition.declarations else ("proved", "refuted")
    for share, verdict in product((0.7,) if proposition.declarations else (0.05, 0.7), verdicts):
        with suppress(Stuck, Rejected), search.limited(share * search.seconds_left):
            return certify(proposition, verdict, search, by=with_steps)
    return None


def _at_first_try(proposition: Proposition, search: Search) -> Certificate | None:
    """Most proofs take less time than a look for a witness that the grid has missed."""
    with suppress(Stuck, Rejected), search.limited(min(FIRST_TRY_SECONDS, 0.22 * search.seconds_left)):
        return certify(proposition, "proved", search, by=with_steps)
    return None


def may_be_empty(proposition: Proposition, search: Search) -> bool:
    """False once a sample point is seen to lie in the domain."""
    goal = introduced(Attempt(Goal.of((), everywhere(proposition, FALSE)), search)).goal
    scalar = [h for h in goal.hypotheses if all(x.sort.is_number for x in h.free)]
    return bool(goal.hypotheses or goal.conclusion is not FALSE) and bool(scalar) and not looks_false(scalar, FALSE)


def _witness(proposition: Proposition, search: Search, effort: float) -> Certificate | Suspicion | None:
    if is_random(proposition):
        return find_random_witness(proposition, search, effort, _witness)
    if is_about_flows(proposition):
        return find_flow_witness(proposition, search, effort, _witness)
    if is_about_matrices(proposition):
        return find_matrix_witness(proposition, search, effort)
    if needs_members(proposition):
        return find_function_witness(proposition, search, effort)
    with search.limited(0.5 * search.seconds_left):
        tabled = find_function_witness(proposition, search, effort) if has_free_sequences(proposition) else None
    return tabled if tabled and tabled.verdict == "refuted" else find_witness(proposition, search, effort)
