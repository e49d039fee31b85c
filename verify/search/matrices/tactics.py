"""The tactics on matrices that `Attempt.solve` may try."""

from verify.search.matrices.definiteness import by_coefficients, by_minors, by_pairing, by_schur
from verify.search.matrices.entries import by_entries, by_size
from verify.search.matrices.roots import by_stability, by_stable_roots
from verify.search.matrices.spectra import (
    by_bounds,
    by_bounds_late,
    by_closed_forms,
    by_closed_forms_late,
    by_least_bounds,
    by_least_bounds_late,
    by_splitting,
    by_splitting_late,
)

__all__ = [
    "by_bounds",
    "by_bounds_late",
    "by_closed_forms",
    "by_closed_forms_late",
    "by_coefficients",
    "by_entries",
    "by_least_bounds",
    "by_least_bounds_late",
    "by_minors",
    "by_pairing",
    "by_schur",
    "by_size",
    "by_splitting",
    "by_splitting_late",
    "by_stability",
    "by_stable_roots",
]
