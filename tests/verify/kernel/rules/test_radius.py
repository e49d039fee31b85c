import pytest

from symbolic.language.parse import parse
from symbolic.language.sorts import COMPLEX
from symbolic.language.tree import ONE, Num, Var
from verify.kernel.goal import Goal, Rejected
from verify.kernel.numerals import truth
from verify.kernel.rules.radius import marginal, row_sums

NAMES = {"a": Var("a"), "z": Var("z", COMPLEX)}
ONES = (ONE, ONE)


def goal(conclusion, *hypotheses):
    return Goal.of([parse(h, NAMES) for h in hypotheses], parse(conclusion, NAMES))


def needed(conclusion, v, transposed=False):
    return [subgoal.conclusion for subgoal in row_sums.function(goal(conclusion), v, transposed)]


@pytest.mark.parametrize(
    ("conclusion", "v"),
    [
        ("spectral_radius([[a, 0], [0, a]]) == 1", ONES),
        ("1 <= spectral_radius([[a, 0], [0, a]])", ONES),
        ("eig_min([[a, 0], [0, a]]) <= 1", ONES),
        ("spectral_radius([[a, 0], [0, a]]) <= 1", (ONE,)),
        ("spectral_radius([[a, 0], [0, a]]) <= 1", (ONE, NAMES["z"])),
        ("norm([[a, 0], [0, a]]) <= 1", (ONE, Num(2))),
        ("norm([[a, 0, 1], [0, a, 1]]) <= 1", ONES),
    ],
)
def test_row_sums_refuses(conclusion, v):
    with pytest.raises(Rejected):
        needed(conclusion, v)


def test_row_sums_asks_for_positive_weights_and_keeps_strictness():
    a = NAMES["a"]
    premises = needed("spectral_radius([[a, 1], [0, a]]) < 1", (a, ONE))
    assert parse("0 < a", NAMES) in premises and [p.op for p in premises] == ["lt"] * 3


def test_a_norm_needs_its_columns_too():
    rows, columns = (needed("spectral_radius([[a, 2], [3, a]]) <= 1", ONES, flag) for flag in (False, True))
    assert rows != columns and needed("norm([[a, 2], [3, a]]) <= 1", ONES) == rows + columns


@pytest.mark.parametrize(
    "hypothesis",
    [
        "1 <= spectral_radius([[a, 1], [0, a]])",
        "spectral_radius([[a, 1], [0, a]]) != 1",
        "eig_min([[a, 0], [0, a]]) <= 1",
        "spectral_radius([[z, 1], [0, a]]) <= 1",
    ],
)
def test_marginal_refuses(hypothesis):
    given = goal("a < 1", hypothesis)
    with pytest.raises(Rejected):
        marginal.function(given, given.hypotheses[0])


def test_marginal_refuses_what_is_no_hypothesis():
    with pytest.raises(Rejected):
        marginal.function(goal("a < 1"), parse("spectral_radius([[a, 1], [0, a]]) <= 1", NAMES))


@pytest.mark.parametrize(("corner", "holds"), [(1, True), (-1, True), (2, False)])
def test_marginal_allows_roots_on_the_circle(corner, holds):
    given = goal("a < 1", f"spectral_radius([[0, 1, 0], [0, 0, 1], [{corner}, 0, 0]]) <= 1")
    (rest,) = marginal.function(given, given.hypotheses[0])
    assert all(truth(h) is not False for h in rest.hypotheses) == holds
