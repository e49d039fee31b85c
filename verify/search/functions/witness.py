"""Counterexamples to claims over function classes and vectors: among explicit families, or from a worst case."""

from contextlib import suppress
from importlib import import_module

from symbolic.language.sorts import SortError
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.search.attempt import Search, Stuck
from verify.search.certify import certify
from verify.search.functions.instances import Family, families
from verify.search.witness.finder import Suspicion, find_witness

NEAR, FAR = 24, 200
"""Horizons, for a first look and for a thorough one."""


def find_function_witness(
    proposition: Proposition, search: Search, effort: float = 1
) -> Certificate | Suspicion | None:
    """None if nothing looks wrong. An effort of 1 is a first look; a greater one may use all the time that is left."""
    thorough = effort > 1
    candidates = list(families(proposition, FAR if thorough else NEAR))
    found: Certificate | Suspicion | None = None
    for n, family in enumerate(candidates if thorough else candidates[:1]):
        if (
            n == 0
            and thorough
            and (worst := _far(proposition, search) or _worst_case(proposition, search, 0.4 * search.seconds_left))
        ):
            return worst
        with search.limited(search.seconds_left / (len(candidates) - n if thorough else 1)):
            finding = _in_family(proposition, family, search, effort if thorough else 0.4)
        if isinstance(finding, Certificate) and finding.verdict == "refuted":
            return finding
        found = found or finding
    return found if thorough else _worst_case(proposition, search, 0.15) or found


def _worst_case(proposition: Proposition, search: Search, seconds: float) -> Certificate | None:
    refutation = import_module("verify.search.functions.refutation")  # it loads the solver
    certificate: Certificate | None = refutation.refute_by_worst_case(proposition, search, seconds)
    return certificate


def _far(proposition: Proposition, search: Search) -> Certificate | None:
    far = import_module("verify.search.functions.far")
    with suppress(Rejected, SortError):
        for witness in far.far_witnesses(proposition, Search.lasting(0.4 * search.seconds_left)):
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
