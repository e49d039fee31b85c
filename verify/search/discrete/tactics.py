"""The tactics on sequences that `Attempt.solve` may try."""

from verify.search.discrete.invariants import by_given_invariant, by_invariant
from verify.search.discrete.linear import by_closed_forms, by_common_recurrence, by_eigenvalues
from verify.search.discrete.ranges import by_listing_terms
from verify.search.discrete.reduction import by_atoms
from verify.search.discrete.terms import by_start_values, terms_defined

__all__ = [
    "by_atoms",
    "by_closed_forms",
    "by_common_recurrence",
    "by_eigenvalues",
    "by_given_invariant",
    "by_invariant",
    "by_listing_terms",
    "by_start_values",
    "terms_defined",
]
