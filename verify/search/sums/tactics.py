"""The tactics on sequences that `Attempt.solve` may try.

Algebra alone seldom settles a goal about the k-th term, and is slow to find that out, so these come before it. They
come after the tactics of a bound, a limit or a function class, if the goal holds one.
"""

from symbolic.language.sorts import VECTOR
from symbolic.language.traversal import subterms
from verify.search.core.attempt import Attempt, Prover, tactic
from verify.search.induction.comparison import by_comparison_run
from verify.search.induction.first_order import by_variation_of_constants
from verify.search.induction.invariants import by_given_invariant, by_invariant, by_stronger_invariant
from verify.search.induction.linear import by_closed_forms, by_common_recurrence, by_eigenvalues, by_plain_eigenvalues
from verify.search.induction.lyapunov import by_lyapunov_matrix
from verify.search.induction.relations import by_determinant, by_relations
from verify.search.induction.two_step import by_frobenius_norm, by_root_bound
from verify.search.sequences.atom_bounds import by_atoms, by_cancelling
from verify.search.sequences.counts import by_rounded_exponent
from verify.search.sequences.moves import SEQUENCES, about_sequences
from verify.search.sequences.powers import whole_exponents
from verify.search.sequences.ranges import by_listing_terms
from verify.search.sequences.reduction import atoms, by_naming_base, is_discrete, needs_its_terms
from verify.search.sequences.unfolding import by_start_values, terms_defined
from verify.search.sums.conserved import by_quadratic_form, by_relation, by_telescoping
from verify.search.sums.growth import by_linear_growth
from verify.search.sums.products import by_logarithms
from verify.search.sums.series import by_divergence, by_known_series, by_majorant
from verify.search.sums.several import by_bounding_each
from verify.search.sums.summation import (
    by_antidifference,
    by_binomial_theorem,
    by_closed_terms,
    by_partial_fractions,
    by_terms,
)
from verify.search.sums.telescoping import by_claimed_bound, by_integral, by_simpler_terms
from verify.search.terms.linear import is_power

__all__ = [
    "after_binders",
    "before_algebra",
    "by_listing_terms",
    "by_rounded_exponent",
    "by_start_values",
    "terms_defined",
]

DISCRETE = ("pow", *SEQUENCES)
OTHERS = frozenset(("sup", "inf", "argmax", "argmin", "limit", "near", "exists", "diff", "grad", "value"))

QUICK: tuple[tuple[Prover, float], ...] = ((by_atoms, 0.7), (by_terms, 1))
METHODS: tuple[tuple[Prover, float], ...] = (
    (by_plain_eigenvalues, 0.7),
    (by_cancelling, 0.8),
    (by_naming_base, 0.5),
    (by_given_invariant, 0.9),
    (by_divergence, 0.8),
    (by_partial_fractions, 0.6),
    (by_binomial_theorem, 0.8),
    (by_relations, 0.8),
    (by_common_recurrence, 0.6),
    (by_known_series, 0.7),
    (by_closed_terms, 0.6),
    (by_terms, 0.4),
    (by_antidifference, 0.6),
    (by_atoms, 0.5),
    (by_root_bound, 0.7),
    (by_eigenvalues, 0.6),
    (by_frobenius_norm, 0.6),
    (by_lyapunov_matrix, 0.7),
    (by_determinant, 0.6),
    (by_claimed_bound, 0.5),
    (by_logarithms, 0.5),
    (by_invariant, 0.6),
    (by_telescoping, 0.6),
    (by_variation_of_constants, 0.6),
    (by_closed_forms, 0.6),
    (by_quadratic_form, 0.5),
    (by_comparison_run, 0.6),
    (by_linear_growth, 0.6),
    (by_relation, 0.6),
    (by_bounding_each, 0.6),
    (by_simpler_terms, 0.5),
    (by_integral, 0.6),
    (by_stronger_invariant, 0.6),
    (by_majorant, 0.9),
)
"""In the order in which they are tried, each with its part of the time left."""


def _by_methods(at: Attempt) -> None:
    if any(is_discrete(t) or t.op == "matpow" for t in subterms(*at.goal.statements)):
        any(at.tries(method, share) for method, share in (QUICK if at.search.quick else METHODS))


def _comes_first(at: Attempt) -> bool:
    conclusion = at.goal.conclusion
    ours = about_sequences(conclusion) or "sum" in conclusion.ops or needs_its_terms(at)
    return ours and OTHERS.isdisjoint(conclusion.ops) and all(x.sort != VECTOR for x in conclusion.free)


@tactic(rank=6, on=("is_integer",), quick=True, final=True)
def by_whole_powers(at: Attempt) -> None:
    asked = (t.args[0] for t in subterms(at.goal.conclusion) if t.op == "is_integer")
    if atoms(asked, is_power) and (whole := whole_exponents(at)) is not at:
        whole.solve()


@tactic(rank=36, on=DISCRETE, quick=True, share=0.75)
def before_algebra(at: Attempt) -> None:
    if _comes_first(at):
        _by_methods(at)


@tactic(rank=70, on=DISCRETE, quick=True, share=0.6)
def after_binders(at: Attempt) -> None:
    if not _comes_first(at):
        _by_methods(at)
