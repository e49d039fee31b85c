"""The tactics on matrices that `Attempt.solve` may try."""

from verify.search.matrices.bodies import by_real_bodies
from verify.search.matrices.definiteness import (
    by_coefficients,
    by_dominance,
    by_minors,
    by_pairing,
    by_schur,
    by_the_same_matrix,
)
from verify.search.matrices.norms import by_laws_of_norms
from verify.search.matrices.preparation import by_entries, by_fewer_matrices
from verify.search.matrices.radius import by_marginal_stability, by_row_sums
from verify.search.matrices.roots import by_complex_quadratic, by_stability, by_stable_roots
from verify.search.matrices.spectra import by_spectra, by_spectra_of_powers

__all__ = [
    "by_coefficients",
    "by_complex_quadratic",
    "by_dominance",
    "by_entries",
    "by_fewer_matrices",
    "by_laws_of_norms",
    "by_marginal_stability",
    "by_minors",
    "by_pairing",
    "by_real_bodies",
    "by_row_sums",
    "by_schur",
    "by_spectra",
    "by_spectra_of_powers",
    "by_stability",
    "by_stable_roots",
    "by_the_same_matrix",
]
