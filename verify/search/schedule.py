"""The tactics, in the order in which `Attempt.solve` tries them on a goal. To add one, add its line.

`core/tactic.py` says what the arguments of a line mean, and `core/certify.py` how the list is run in rounds.
"""

from verify.kernel.rules.spectra import SPECTRAL
from verify.search.asymptotics import boundedness, corners, limits, near, rounding, separation, tails
from verify.search.asymptotics.tails import EXPANDED
from verify.search.calculus import tactics as calculus
from verify.search.calculus.tactics import IRRATIONAL, TRANSCENDENTAL
from verify.search.continuous import tactics as continuous
from verify.search.core.tactic import Section, Tactic
from verify.search.estimation import tactics as estimation
from verify.search.estimation.chance import tactics as chance
from verify.search.estimation.lines import tactics as lines
from verify.search.estimation.membership import JUSTIFIED
from verify.search.estimation.tactics import method
from verify.search.extrema import chains, quantifiers, suprema
from verify.search.induction import (
    comparison,
    far_terms,
    first_order,
    invariants,
    linear,
    lyapunov,
    relations,
    two_step,
)
from verify.search.logic import connectives, evaluation, lemmas
from verify.search.logic.moves import EXTREMA
from verify.search.matrices import bodies, definiteness, norms, preparation, radius, roots, spectra
from verify.search.matrices.definiteness import DEFINITE
from verify.search.polynomial import equations, factors, piecewise, radicals, remainders, squaring
from verify.search.polynomial import tactics as algebra
from verify.search.polynomial.piecewise import PIECEWISE
from verify.search.polynomial.tactics import ROOTS
from verify.search.sequences import atom_bounds, counts, ranges, reduction, unfolding
from verify.search.sequences.moves import SEQUENCES
from verify.search.sums import conserved, enclosure, growth, products, series, several, summation, telescoping
from verify.search.words import choices, gains, lmis
from verify.search.words import tactics as words

ROUNDED = ("floor", "ceil")
COMPLEX = ("re", "im", "conj", "I")
DISCRETE = ("pow", *SEQUENCES)

FIXED_HORIZON = Section(
    "Many points, and one semidefinite program for them all",
    Tactic(method("reductions.by_squares"), share=0.8),
    Tactic(method("free_steps.by_free_steps"), on=("dot",), share=0.5),
    Tactic(method("estimate.by_program"), share=0.8),
    Tactic(method("quadratics.by_eigenvalue"), on=("member",), share=0.8),
    when=estimation.has_many_points,
)

MEANS = Section(
    "Expectations",
    Tactic(chance.by_growth, quick=True),
    Tactic(chance.by_moments, share=0.3),
    Section(
        "Comparisons of expectations",
        Tactic(chance.by_given_means, on=("forall",), share=0.3),
        Tactic(chance.by_naming_the_count, share=0.5),
        Tactic(chance.by_averaging, share=0.4),
        Tactic(chance.by_tangent, share=0.4),
        Tactic(chance.by_majorant, share=0.8),
        Tactic(chance.by_induction, share=0.8),
        when=chance.is_about_means,
    ),
    on=("expectation",),
)

LOGIC = Section(
    "Logic, and the binders of the conclusion",
    Tactic(connectives.by_absurdity, quick=True),
    Tactic(far_terms.by_far_index, on=("at",), share=0.9),
    Tactic(evaluation.by_computation, share=0.9, quick=True),
    Tactic(connectives.by_introduction, on=("forall", "implies"), quick=True, lossless=True),
    Tactic(near.fails_near, on=("near",), share=0.95, quick=True),
    Tactic(words.by_continuity, on=("near",), quick=True),
    Tactic(near.holds_near, on=("near",), quick=True, lossless=True),
    Tactic(words.by_fitting_sizes, on=("sized",), quick=True, lossless=True),
    Tactic(lines.where_finite, on=("in_domain", "expectation"), quick=True, lossless=True),
    Tactic(chance.by_law, on=("draws",), quick=True),
    MEANS,
    Tactic(choices.by_quadratic_extremum, on=EXTREMA, share=0.8),
    Tactic(lemmas.by_known_values, on=lemmas.VALUED, lossless=True),
    Tactic(continuous.by_the_long_run, on=("moves",), share=0.9),
    Section("Limits of waves", Tactic(continuous.by_steady_waves, on=("cos",), share=0.5), on=("limit",)),
    Tactic(continuous.by_inner_integrals, on=("integral",), share=0.6),
    Tactic(lines.by_falling_potential, on=("sum", "limit"), share=0.6),
    Tactic(lines.by_extreme_over_vectors, on=("inf", "sup"), share=0.6),
    Tactic(words.by_convergence, on=("limit", "finite"), share=0.8),
    Tactic(limits.limit_to_show, on=("limit",), share=0.95),
    Tactic(method("averages.by_finite_terms"), on=("such_that",), share=0.95),
    Section(
        "The least or greatest of some steps",
        FIXED_HORIZON,
        Tactic(lines.by_abstract_line, share=0.2),
        Tactic(method("potentials.descent.by_potential"), share=0.7),
        on=("inf", "sup"),
        when=estimation.has_extreme_step,
    ),
    Tactic(lines.by_finite_extremes, on=("inf", "sup"), share=0.95),
    Tactic(bodies.by_real_bodies, on=EXTREMA, share=0.5),
    Tactic(chains.by_a_given_equivalence, on=("iff",), share=0.5),
    Tactic(suprema.extremum_to_show, on=EXTREMA, share=0.97),
    Tactic(connectives.by_parts, on=("and", "iff"), quick=True, lossless=True),
    Tactic(connectives.by_plain_hypotheses, on=("exists", "implies", "or", "eq"), quick=True, lossless=True),
    Tactic(connectives.by_settled_conditions, on=("or",), quick=True, lossless=True),
)

CONTINUOUS = Section(
    "Integrals, and solutions of differential equations",
    Tactic(continuous.by_derivatives, on=("moves", "diff"), share=0.9),
    Tactic(continuous.by_potential, on=("moves", "expm"), share=0.95),
    Tactic(continuous.by_integrals, on=("integral",), share=0.9),
)

WORDS = Section(
    "Matrices of any size, and linear matrix inequalities",
    Tactic(gains.by_frequencies, on=("hinf",), share=0.9),
    Tactic(lmis.by_solving, on=DEFINITE, share=0.8),
    Tactic(lmis.by_the_dual, on=DEFINITE, share=0.5),
    Section(
        "Matrices that are not given by their entries",
        Tactic(words.without_matrices, share=0.4, quick=True),
        Tactic(words.by_differentiating, on=("diff",), share=0.9, quick=True),
        Tactic(lines.by_provided_point, on=("exists",), share=0.3),
        Tactic(choices.by_a_candidate, on=("exists",), share=0.8),
        Tactic(lines.by_abstract_line, on=("apply",), share=0.3),
        Tactic(words.by_words, share=0.95, quick=True),
        when=words.is_about_letters,
    ),
)

CHEAP = Section(
    "The cheapest algebra, cases, and evaluation",
    Tactic(method("reductions.by_coercivity"), on=("span",), share=0.5),
    Tactic(lines.by_membership, on=JUSTIFIED, share=0.8),
    Section(
        "A premise with vectors under a root",
        Tactic(method("reductions.by_squared_premises"), share=0.7),
        on=("sqrt",),
        when=estimation.has_premise_under_a_root,
    ),
    FIXED_HORIZON,
    Section(
        "A rate, which may need a potential", Tactic(lines.by_abstract_line, share=0.1), when=lines.needs_potential
    ),
    Section("Any other line", Tactic(lines.by_abstract_line, share=0.7), when=lambda at: not lines.needs_potential(at)),
    Tactic(lines.by_known_point, on=("exists",), share=0.4),
    Tactic(factors.by_shape, quick=True),
    Tactic(algebra.by_identity, quick=True),
    Tactic(algebra.by_linear_combination, quick=True),
    Tactic(connectives.unless_false, quick=True),
    Tactic(algebra.by_few_disjuncts, on=("or",), share=0.3),
    Tactic(quantifiers.by_a_sample, on=("exists",)),
    Tactic(quantifiers.along_a_family, on=("exists",)),
    Tactic(connectives.by_one_disjunct, on=("or",), quick=True),
    Tactic(connectives.by_a_point, on=("exists",), quick=True),
    Tactic(connectives.by_excluding_the_others, on=("or",), share=0.85, quick=True),
    Section(
        "A geometric rate for a few steps",
        Tactic(method("reductions.by_squares"), share=0.4),
        Tactic(method("potentials.descent.by_potential"), share=0.4),
        on=("pow",),
        when=estimation.has_few_powers,
    ),
    Tactic(connectives.by_few_values, share=0.9),
    Tactic(factors.by_nonzero_hypothesis, on=("ne",), share=0.4, quick=True),
    Tactic(algebra.by_plain_algebra, share=0.3, quick=True),
    Tactic(equations.by_given_value, on=("eq",), share=0.4),
    Tactic(squaring.by_identity_of_radicals, on=("sqrt",), share=0.4, quick=True),
    Tactic(estimation.without_vectors, quick=True),
    Tactic(evaluation.by_false_hypothesis, quick=True, lossless=True),
    Tactic(evaluation.by_values, share=0.95, quick=True),
)

VECTORS = Section(
    "Abstract vectors, and function classes",
    Tactic(lines.by_line_of_numbers, share=0.3),
    Section(
        "A comparison: simpler goals first, then potentials, then one program",
        Tactic(method("reductions.by_solved_parameter"), on=("eq",), share=0.95),
        Tactic(method("reductions.by_named_steps"), share=0.95),
        Tactic(method("reductions.by_branches"), on=PIECEWISE, share=0.95),
        Tactic(method("exponential.by_geometric_rate"), share=0.8),
        Tactic(method("reductions.by_squared_premises"), on=("norm",), share=0.95),
        Tactic(method("averages.by_jensen"), on=("sum",), share=0.95),
        Tactic(method("reductions.by_null_vector"), on=("norm",), share=0.95),
        Tactic(method("reductions.by_squares"), share=0.95),
        Tactic(method("reductions.by_clearing"), on=("div",), share=0.95),
        Tactic(method("invariants.by_hints"), on=("at",), share=0.8),
        Tactic(method("quadratics.by_eigenvalue"), on=("member",), share=0.9),
        Tactic(method("reductions.by_both_sides"), share=0.95),
        Tactic(method("potentials.descent.by_potential"), on=("at",), share=0.8),
        Tactic(method("potentials.steps.by_tight_weights"), share=0.7),
        Tactic(lines.by_abstract_line, share=0.5),
        Tactic(method("reductions.by_homogeneity"), share=0.7),
        Tactic(method("estimate.by_program"), share=0.85),
        Tactic(method("potentials.polynomial.by_polynomial_potential"), on=("at",), share=0.95),
        Tactic(method("reductions.by_entries"), share=0.8),
        when=estimation.compares_vectors,
    ),
)

UNFOLDING = Section(
    "Putting its definition for a derivative, a matrix, a start value or a short sum",
    Tactic(chains.by_a_given_estimate, share=0.5),
    Tactic(calculus.enclosure, on=IRRATIONAL, quick=True),
    Tactic(corners.by_a_difference_quotient, on=("diff",), share=0.8),
    Tactic(norms.by_laws_of_norms, on=("norm",), share=0.2),
    Tactic(calculus.derivatives, on=("diff",), share=0.9, quick=True),
    Tactic(preparation.by_entries, on=preparation.SOURCES, quick=True, lossless=True),
    Tactic(preparation.by_fewer_matrices, on=preparation.TESTED),
    Tactic(unfolding.terms_defined, on=("at",), share=0.9, quick=True),
    Tactic(definiteness.by_dominance, on=DEFINITE, share=0.2),
    Tactic(definiteness.by_pairing, on=DEFINITE, share=0.4),
    Tactic(separation.by_a_common_exponent, on=("pow",), share=0.5),
    Tactic(unfolding.by_start_values, on=("at",), quick=True, lossless=True),
    Tactic(definiteness.by_schur, on=DEFINITE, share=0.4),
    Tactic(enclosure.by_enclosed_tail, on=("sum",), share=0.8),
    Tactic(ranges.by_listing_terms, on=("sum", "product"), quick=True, lossless=True),
    Tactic(definiteness.by_minors, on=DEFINITE, share=0.8),
    Tactic(definiteness.by_coefficients, on=DEFINITE),
)

FAR_OUT = Section(
    "Integers for which an induction has no base case, or no recurrence",
    Tactic(far_terms.by_far_end, on=("sum", "product"), share=0.5),
    Tactic(tails.from_far_out, on=EXPANDED),
    Tactic(tails.through_the_integers, on=("pow",), share=0.3),
    Tactic(counts.by_rounded_exponent, on=ROUNDED, share=0.3),
    Tactic(rounding.by_worst_rounding, on=ROUNDED),
)

TERMS = Section(
    "Integer powers, sums and runs: closed forms, then bounds, then induction",
    Tactic(linear.by_plain_eigenvalues, share=0.7),
    Tactic(reduction.by_naming_base, share=0.5),
    Tactic(invariants.by_given_invariant, share=0.9),
    Tactic(series.by_divergence, share=0.8),
    Tactic(summation.by_partial_fractions),
    Tactic(summation.by_binomial_theorem, share=0.8),
    Tactic(relations.by_relations, share=0.8),
    Tactic(linear.by_common_recurrence),
    Tactic(series.by_known_series, share=0.7),
    Tactic(summation.by_closed_terms),
    Tactic(summation.by_terms, share=0.4, quick=True),
    Tactic(summation.by_antidifference),
    Tactic(atom_bounds.by_atoms, share=0.5, quick=True),
    Tactic(two_step.by_root_bound, share=0.7),
    Tactic(linear.by_eigenvalues),
    Tactic(two_step.by_frobenius_norm),
    Tactic(lyapunov.by_lyapunov_matrix, share=0.7),
    Tactic(relations.by_determinant),
    Tactic(telescoping.by_claimed_bound, share=0.5),
    Tactic(products.by_logarithms, share=0.5),
    Tactic(invariants.by_invariant),
    Tactic(conserved.by_telescoping),
    Tactic(first_order.by_variation_of_constants),
    Tactic(linear.by_closed_forms),
    Tactic(conserved.by_quadratic_form, share=0.5),
    Tactic(comparison.by_comparison_run),
    Tactic(growth.by_linear_growth),
    Tactic(conserved.by_relation),
    Tactic(several.by_bounding_each),
    Tactic(telescoping.by_simpler_terms, share=0.5),
    Tactic(telescoping.by_integral),
    Tactic(invariants.by_stronger_invariant),
    Tactic(series.by_majorant, share=0.9),
    when=reduction.has_discrete_atoms,
)

SPECTRA = Section(
    "Eigenvalues, and the complex roots of a polynomial",
    Tactic(radius.by_marginal_stability, on=("spectral_radius",), share=0.5),
    Tactic(radius.by_row_sums, on=("spectral_radius", "norm"), share=0.3),
    Tactic(roots.by_stability, on=roots.REGIONS, share=0.7),
    Tactic(roots.by_stable_roots, on=roots.REGIONS, share=0.7),
    Tactic(radicals.by_root_of_equation, on=("eq",)),
    Tactic(equations.by_complex_parameter, on=("eq",), share=0.5),
    Tactic(roots.by_complex_quadratic, on=("abs",), share=0.5),
    Tactic(spectra.by_spectra, on=SPECTRAL, share=0.9),
)

ELEMENTARY = Section(
    "Goals that are wholly algebraic, or wholly a matter of calculus",
    Tactic(tails.from_the_lower_bound, on=EXPANDED, share=0.3),
    Tactic(algebra.by_elimination, on=(*PIECEWISE, *ROOTS, *COMPLEX), share=0.9),
    Tactic(tails.unwieldy_by_ends, on=EXPANDED, share=0.5),
    Tactic(calculus.normal_equation, on=TRANSCENDENTAL, share=0.5, quick=True),
    Tactic(calculus.by_calculus_first, on=TRANSCENDENTAL, share=0.75),
)

ALGEBRA = Section(
    "Algebra, with every other term taken for an unknown",
    Tactic(algebra.by_equal_arguments, quick=True, lossless=True),
    Tactic(piecewise.by_real_parts, on=(*COMPLEX, "abs", "eq", "ne"), share=0.8, quick=True),
    Tactic(radicals.by_simpler_radicals, on=ROOTS, share=0.8, quick=True),
    Tactic(calculus.known_constants, on=IRRATIONAL, share=0.8),
    Tactic(algebra.by_ranges, share=0.3, quick=True),
    Tactic(factors.by_factors, share=0.7, quick=True),
    Tactic(algebra.by_sign, on=("ne",), share=0.7, quick=True),
    Tactic(piecewise.by_one_branch, on=PIECEWISE, share=0.8, quick=True),
    Tactic(equations.by_reduction, on=("eq",), share=0.4, quick=True),
    Tactic(equations.by_solving, on=("eq",), quick=True),
    Tactic(radicals.by_new_variable, on=ROOTS, share=0.5, quick=True),
    Tactic(squaring.by_squared_hypothesis, on=("sqrt",), share=0.5, quick=True),
    Tactic(remainders.by_residues, on=ROUNDED, share=0.4),
    Tactic(algebra.by_squaring, on=ROOTS, share=0.5, quick=True),
    Tactic(piecewise.by_rounding, on=(*ROUNDED, "is_integer"), share=0.5, quick=True),
    Tactic(algebra.by_small_decomposition, share=0.3, quick=True),
    Tactic(piecewise.by_branches, on=PIECEWISE, quick=True),
    Tactic(algebra.by_pairs, share=0.2, quick=True),
)

HYPOTHESES = Section(
    "Taking hypotheses apart, and finding a value for `exists`",
    Tactic(lines.by_line_of_atoms, share=0.2),
    Tactic(connectives.by_instances, on=("forall",), share=0.5),
    Tactic(connectives.by_disjunction, on=("or", "implies", "iff"), share=0.5),
    Tactic(connectives.by_contradiction, on=("ne", "not"), share=0.4),
    Tactic(connectives.by_denying_a_hypothesis, share=0.7),
    Tactic(calculus.few_boxes, on=(*PIECEWISE, *ROUNDED, "sqrt"), share=0.3, quick=True),
    Tactic(boundedness.by_a_bounded_ratio, on=("exists",)),
    Tactic(quantifiers.by_a_neighbourhood, on=("exists",)),
    Tactic(quantifiers.by_a_guessed_value, on=("exists",)),
    Tactic(quantifiers.by_a_change_of_sign, on=("exists",)),
    Tactic(quantifiers.near_an_end, on=("exists",)),
    Tactic(quantifiers.by_a_counterexample, on=("forall",), share=0.4),
    Tactic(limits.limit_assumed, on=("limit",), share=0.7),
    Tactic(suprema.extremum_assumed, on=EXTREMA, share=0.7),
)

CALCULUS = Section(
    "Calculus, on what algebra has left",
    Tactic(calculus.special_equation, on=("atan", "sin", "cos"), share=0.5),
    Tactic(calculus.known_signs, on=TRANSCENDENTAL, share=0.7, quick=True),
    Tactic(calculus.by_calculus, on=TRANSCENDENTAL, share=0.7),
    Tactic(calculus.known_bounds, on=TRANSCENDENTAL, share=0.5),
    Tactic(tails.by_ends, on=EXPANDED, share=0.5),
    Tactic(calculus.by_contraposition, on=TRANSCENDENTAL),
)

LAST_RESORTS = Section(
    "The costly last resorts",
    Tactic(spectra.by_spectra_of_powers, on=SPECTRAL),
    Tactic(calculus.many_boxes, on=(*IRRATIONAL, "sqrt", "mul"), share=0.5),
    Tactic(algebra.by_sums_of_squares, share=0.5),
    Tactic(algebra.by_large_decomposition),
    Tactic(equations.by_antisymmetry, on=("eq",), share=0.8),
    Tactic(connectives.by_all_values, share=0.9),
)

SCHEDULE = Section(
    "All the tactics",
    LOGIC,
    CONTINUOUS,
    WORDS,
    CHEAP,
    VECTORS,
    Section(
        "Numbers and matrices",
        UNFOLDING,
        FAR_OUT,
        # Algebra alone seldom settles a goal about the k-th term, and is slow to find that out.
        Section("The k-th term", TERMS, on=DISCRETE, when=reduction.is_about_terms, share=0.75),
        SPECTRA,
        ELEMENTARY,
        ALGEBRA,
        HYPOTHESES,
        Section(
            "Other goals with terms", TERMS, on=DISCRETE, when=lambda at: not reduction.is_about_terms(at), share=0.6
        ),
        CALCULUS,
        LAST_RESORTS,
        when=estimation.is_about_numbers,
    ),
)
