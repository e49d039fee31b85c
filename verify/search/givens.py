"""Deciding a claim that has givens, with those that help and without those that are in the way.

A proof may use all of them or none. A witness has to satisfy each, but for those that are `known` to hold everywhere:
that a given `forall k` holds along an explicit run is usually as hard to prove as the claim that it came from.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from symbolic.language.tree import Expr
from verify.claims.model import Hint, Proposition
from verify.kernel.goal import Rejected
from verify.kernel.parts import merged, presuming
from verify.search.core.attempt import Prover, Search, Stuck
from verify.search.core.certify import certify
from verify.search.hints import with_steps
from verify.search.strategy import FIRST_TRY_SECONDS, Finding, decide, quick_witness, thorough_witness


def prove(
    proposition: Proposition,
    search: Search,
    seconds: float,
    chosen: Mapping[str, Expr] | None = None,
    threshold: Expr | None = None,
    by: Prover = with_steps,
) -> Finding:
    """With all the givens, and then with none. Where it stuck is told of the first."""
    names, stuck = tuple(dict.fromkeys(given.name for given in proposition.givens)), None
    with search.limited(seconds):
        for without, share in (((), 0.7), (names, 1)) if names else (((), 1),):
            try:
                with suppress(Rejected), search.limited(share * search.seconds_left):
                    found = certify(merged(proposition, without), "proved", search, chosen, threshold, by)
                    return Finding(replace(found, without=without))
            except Stuck as reason:
                stuck = stuck or reason.goal
    return Finding(stuck=stuck)


class Unmeant(Exception):
    """The claim is false as it stands, but no witness is found that also meets what its author may have meant."""


def refute(proposition: Proposition, known: Collection[str], search: Search) -> Finding:
    return leaving_out(known, quick_witness(presuming(merged(proposition, known)), search))


def settle(proposition: Proposition, known: Collection[str], search: Search) -> Finding:
    """Raises `Unmeant`."""
    found = _settle(replace(proposition, presumed=()), known, search)
    certificate, strict = found.certificate, presuming(merged(proposition, known))
    if not (proposition.presumed and certificate and certificate.verdict in ("refuted", "undefined")):
        return found
    search.hints = (Hint("witness", values=certificate.witness), *search.hints)
    for look in (decide,) if proposition.eventually else (quick_witness, thorough_witness):
        with search.limited(0.6 * search.seconds_left):
            if (meant := look(strict, search).certificate) and meant.verdict in ("refuted", "undefined"):
                return leaving_out(known, Finding(meant))
    raise Unmeant


def _settle(proposition: Proposition, known: Collection[str], search: Search) -> Finding:
    if not proposition.givens:
        return decide(merged(proposition), search)
    first = Finding()
    if not proposition.eventually and not any(hint.kind == "witness" for hint in search.hints):
        first = prove(proposition, search, min(FIRST_TRY_SECONDS, 0.25 * search.seconds_left))
    if first.certificate:
        return first
    if first.stuck and search.screened and search.overruns:  # the search below would be without the proved givens
        with search.limited(0.15 * search.seconds_left):
            first = refute(proposition, known, search)
        first = first if first.certificate else prove(proposition, search, 0.5 * search.seconds_left)
        if first.certificate:
            return first
    with search.limited(0.6 * search.seconds_left):
        found = leaving_out(known, decide(merged(proposition, known), search))
    if found.certificate:
        return found
    last = (
        decide(merged(proposition), search)
        if proposition.eventually
        else prove(proposition, search, search.seconds_left)
    )
    return last if last.certificate else replace(found, stuck=last.stuck or found.stuck)


def leaving_out(known: Collection[str], finding: Finding) -> Finding:
    certificate = finding.certificate
    return replace(finding, certificate=certificate and replace(certificate, without=tuple(sorted(known))))
