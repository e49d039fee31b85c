"""The tactics that this package offers."""

from verify.search.binders.extrema import (
    by_best_point,
    by_given_bounds,
    by_limit_at_an_end,
    by_lower_bound,
    by_slope,
    by_upper_bound,
)
from verify.search.binders.limits import evaluate_limit
from verify.search.binders.near import fails_near, holds_near
from verify.search.binders.quantifiers import by_a_counterexample, by_a_guessed_value, by_a_neighbourhood, near_an_end
from verify.search.binders.tails import from_the_lower_bound, tail_and_the_rest, toward_an_open_end

__all__ = [
    "by_a_counterexample",
    "by_a_guessed_value",
    "by_a_neighbourhood",
    "by_best_point",
    "by_given_bounds",
    "by_limit_at_an_end",
    "by_lower_bound",
    "by_slope",
    "by_upper_bound",
    "evaluate_limit",
    "fails_near",
    "from_the_lower_bound",
    "holds_near",
    "near_an_end",
    "tail_and_the_rest",
    "toward_an_open_end",
]
