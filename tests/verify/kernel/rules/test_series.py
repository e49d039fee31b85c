"""The rules for series against sequences whose sums are known: where the premises hold, so does what is gained."""

from fractions import Fraction
from itertools import product

from symbolic.language.build import FALSE
from symbolic.language.parse import parse
from symbolic.language.traversal import body_at
from symbolic.language.tree import Num
from verify.kernel.evaluation import decide
from verify.kernel.goal import Goal
from verify.kernel.rules.series import bounded_series

SERIES = {"1/2^i": 1, "3/4^i": 1, "1/(i*(i + 1))": 1, "i/2^i": 2, "1/i": None, "(-1)^i": None, "-i": None}
"""Each from i = 1, with its sum."""


def test_the_premises_hold_exactly_for_the_bounds_of_a_series_that_converges():
    for (term, value), bound in product(SERIES.items(), (Fraction(9, 10), Fraction(1), Fraction(2))):
        series = parse(f"sum({term}, i in integers[1, oo))", {})
        *premises, _ = bounded_series.function(Goal.of((), FALSE), series, Num(bound.numerator) / bound.denominator)
        holds = all(decide(body_at(premise.conclusion, n)) for premise in premises for n in range(1, 16))
        assert holds == (value is not None and value <= bound), (term, bound)
