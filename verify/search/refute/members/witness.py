"""Counterexamples to claims over function classes and vectors: among explicit families, or from a worst case."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import islice

from symbolic.language.sorts import SortError
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.refute.finder import Suspicion, find_witness
from verify.search.refute.members.instances import Family, families

NEAR, FAR = 24, 200
"""Horizons of the families, for a first look and for a thorough one."""
_GLANCE, _GLANCE_SECONDS = 0.4, 0.15
"""The first look's effort on the simplest family, and its time for worst cases."""


def find_function_witness(
    proposition: Proposition, search: Search, effort: float = 1
) -> Certificate | Suspicion | None:
    """None if nothing looks wrong. An effort of 1 is a first look; a greater one may use all the time that is left."""
    if effort <= 1:
        found = _in_families(proposition, list(islice(families(proposition, NEAR), 1)), search, _GLANCE)
        if _refutes(found):
            return found
        return _worst_case(proposition, search, _GLANCE_SECONDS) or _far(proposition, search, thorough=False) or found
    return (
        _far(proposition, search, thorough=True)
        or _worst_case(proposition, search, 0.4 * search.seconds_left)
        or _in_families(proposition, list(families(proposition, FAR)), search, effort)
    )


def _refutes(finding: Certificate | Suspicion | None) -> bool:
    return isinstance(finding, Certificate) and finding.verdict == "refuted"


def _in_families(
    proposition: Proposition, candidates: Sequence[Family], search: Search, effort: float
) -> Certificate | Suspicion | None:
    found = None
    for n, family in enumerate(candidates):
        with search.limited(search.seconds_left / (len(candidates) - n)):
            finding = _in_family(proposition, family, search, effort)
        if _refutes(finding):
            return finding
        found = found or finding
    return found


def _worst_case(proposition: Proposition, search: Search, seconds: float) -> Certificate | None:
    refutation = import_module("verify.search.refute.members.refutation")  # it loads the solver
    certificate: Certificate | None = refutation.refute_by_worst_case(proposition, search, seconds)
    return certificate


def _far(proposition: Proposition, search: Search, *, thorough: bool) -> Certificate | None:
    far = import_module("verify.search.refute.members.far")
    with suppress(Rejected, SortError):
        for witness in far.far_witnesses(proposition, Search.lasting(0.4 * search.seconds_left), thorough=thorough):
            with suppress(Stuck, Rejected), search.limited(0.5 * search.seconds_left):
                return certify(proposition, "refuted", search, witness)
    return None


def _in_family(
    proposition: Proposition, family: Family, search: Search, effort: float
) -> Certificate | Suspicion | None:
    finding = find_witness(family.proposition, search, effort)
    if finding is None:
        return None
    witness = family.witness(proposition, finding.witness)
    if isinstance(finding, Certificate):
        with suppress(Stuck, Rejected, SortError):
            return certify(proposition, finding.verdict, search, witness)
    return Suspicion("refuted" if finding.verdict == "refuted" else "undefined", witness)
