"""Draws, random variables and tables: what each is read as, and where a table has values."""

import pytest

from symbolic.language.text import to_text
from verify.api import ask
from verify.claims.load import ClaimFileError, build_claim
from verify.kernel.meaning import defined, is_exact

WALK = ["w[k] ~ noise(1)", "x[0] = 0", "x[k+1] = x[k] + w[k]"]


@pytest.mark.parametrize(
    ("show", "keys", "verdict"),
    [
        ("E(x[2]^2) <= 2", {"run": WALK}, "proved"),
        ("E(x[2]^2) >= 1", {"run": WALK}, "refuted"),  # the variance is only bounded above
        ("E(x[2], 1) == x[1]", {"run": WALK}, "proved"),
        ("E(x[2], 1) == x[0]", {"run": WALK}, "refuted"),
        ("E(w[1]*x[2]) <= 0", {"run": WALK}, "refuted"),  # the later iterate is not independent
        ("c[0] == 1", {"run": ["c[k] ~ bernoulli(1/2)"]}, "refuted"),  # outside E it is claimed almost surely
        ("prob(i[0] == i[1]) == 1/3", {"run": ["i[k] ~ uniform(1, 3)"]}, "proved"),
        ("E(b[0]*w[1]) == 0", {"run": WALK, "assume": "abs(b[0]) <= 1"}, "proved"),
        ("E(b[0]*w[0]) == 0", {"run": WALK, "assume": "abs(b[0]) <= 1"}, "checked"),  # b[0] may be the sign of w[0]
        ("E(b[0] + w[1]) == 0", {"run": WALK, "assume": "abs(b[0]) <= 1"}, "refuted"),
        ("E(M*M) == E(M)*E(M)", {"domains": ["n in integers[1, oo)", "M in random(matrices(n, n))"]}, "refuted"),
        ("a[k][2] == 1/2", {"run": ["a[k+1][j] = 1/j"], "domains": ["k in integers[3, 5]"]}, "proved"),
    ],
)
def test_verdicts(show, keys, verdict):
    keys = dict(keys)
    assert ask(show, *keys.pop("domains", []), timeout=3, **keys).verdict in (
        (verdict,) if verdict != "checked" else (verdict, "undecided")
    )


def test_an_entry_needs_no_value_in_another_column():
    statement = build_claim({"run": "a[k+1][j] = 1/j", "show": "a[1][2] == 1/2"}).proposition.statement
    assert "2 != 0" in to_text(defined(statement)) and not is_exact(statement)


@pytest.mark.parametrize(
    "claim",
    [
        {"for": "X in random(reals)", "run": WALK, "show": "E(X*x[1]) <= 0"},
        {"run": ["w[k] ~ noise(w[k]^2)"], "show": "E(w[0]) == 0"},
        {"run": ["w[k] ~ noise(x[k+1]^2)", "x[k+1] = x[k] + w[k]"], "show": "E(w[0]) == 0"},
        {"run": ["w[k] ~ normal(1)"], "show": "E(w[0]) == 0"},
    ],
)
def test_a_law_that_is_unknown_or_looks_ahead_is_refused(claim):
    with pytest.raises(ClaimFileError):
        build_claim(claim)


def test_the_noise_of_a_witness_is_shown_as_its_two_values():
    answer = ask("E(x[1]^2) <= 3", run=["w[k] ~ noise(4)", *WALK[1:]])
    assert "w[k] = ±(2) with probability 1/2 each" in str(answer) and "direction" not in str(answer).splitlines()[0]
