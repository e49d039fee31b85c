"""Whether a domain has a point. Its `emptiness` is a claim like any other: a counterexample to that is a point."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

from symbolic.language.tree import Expr
from verify.claims.model import Proposition
from verify.kernel.certificate import Certificate
from verify.kernel.goal import Rejected
from verify.kernel.instance import has_vectors
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.refute.matrices.witness import is_about_matrices
from verify.search.refute.simple import SimplePoints, default
from verify.search.strategy import may_be_empty, quick_witness

_SIMPLE_SECONDS = 0.03


def completed(proposition: Proposition, values: Mapping[str, Expr]) -> dict[str, Expr]:
    """An author's witness, which need not name every variable."""
    universals = (d.variable for d in proposition.declarations if d.quantifier == "forall")
    return {**values, **{x.name: default(x) for x in universals if x.name not in values}}


def find_point(empty: Proposition, search: Search) -> Certificate | None:
    is_plain = not has_vectors(empty) and not is_about_matrices(empty)
    for point in () if not is_plain else islice(SimplePoints(empty).doubtful(_SIMPLE_SECONDS), 3):
        with suppress(Stuck, Rejected), search.limited(search.seconds_left / 4):
            return certify(empty, "refuted", search, {x.name: value for x, value in point.items()})
    return quick_witness(empty, search).certificate


def prove_empty(proposition: Proposition, search: Search, threshold: Expr | None) -> Certificate | None:
    with suppress(Stuck, Rejected):
        if proposition.assumptions or threshold is not None or may_be_empty(proposition, search):
            return certify(proposition, "vacuous", search, threshold=threshold)
    return None
