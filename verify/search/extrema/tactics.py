"""The tactics that this package offers."""

from verify.search.asymptotics.boundedness import by_a_bounded_ratio
from verify.search.asymptotics.corners import by_a_difference_quotient
from verify.search.asymptotics.limits import limit_assumed, limit_to_show
from verify.search.asymptotics.near import fails_near, holds_near
from verify.search.asymptotics.rounding import by_worst_rounding
from verify.search.asymptotics.separation import by_a_common_exponent
from verify.search.asymptotics.tails import (
    by_ends,
    from_far_out,
    from_the_lower_bound,
    through_the_integers,
    unwieldy_by_ends,
)
from verify.search.extrema.chains import by_a_given_equivalence, by_a_given_estimate
from verify.search.extrema.quantifiers import (
    along_a_family,
    by_a_change_of_sign,
    by_a_counterexample,
    by_a_guessed_value,
    by_a_neighbourhood,
    near_an_end,
)
from verify.search.extrema.suprema import extremum_assumed, extremum_to_show
from verify.search.logic.lemmas import by_known_values

__all__ = [
    "along_a_family",
    "by_a_bounded_ratio",
    "by_a_change_of_sign",
    "by_a_common_exponent",
    "by_a_counterexample",
    "by_a_difference_quotient",
    "by_a_given_equivalence",
    "by_a_given_estimate",
    "by_a_guessed_value",
    "by_a_neighbourhood",
    "by_ends",
    "by_known_values",
    "by_worst_rounding",
    "extremum_assumed",
    "extremum_to_show",
    "fails_near",
    "from_far_out",
    "from_the_lower_bound",
    "holds_near",
    "limit_assumed",
    "limit_to_show",
    "near_an_end",
    "through_the_integers",
    "unwieldy_by_ends",
]
