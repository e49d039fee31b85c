"""The tactics on sequences that `Attempt.solve` may try."""

from verify.search.discrete.invariants import by_given_invariant, by_invariant
from verify.search.discrete.linear import by_closed_forms, by_common_recurrence, by_eigenvalues
from verify.search.discrete.lyapunov import by_lyapunov_matrix
from verify.search.discrete.ranges import by_listing_terms
from verify.search.discrete.reduction import by_atoms
from verify.search.discrete.series import by_divergence, by_known_series, by_majorant
from verify.search.discrete.summation import by_antidifference, by_integral, by_terms
from verify.search.discrete.terms import by_start_values, terms_defined
from verify.search.discrete.two_step import by_root_bound

__all__ = [
    "by_antidifference",
    "by_atoms",
    "by_closed_forms",
    "by_common_recurrence",
    "by_divergence",
    "by_eigenvalues",
    "by_given_invariant",
    "by_integral",
    "by_invariant",
    "by_known_series",
    "by_listing_terms",
    "by_lyapunov_matrix",
    "by_majorant",
    "by_root_bound",
    "by_start_values",
    "by_terms",
    "terms_defined",
]
