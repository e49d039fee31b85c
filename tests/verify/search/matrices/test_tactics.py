import pytest

SYMMETRIC = "[[a, b], [b, c]]"
CLAIMS = {
    "entries": ("a, b in reals", [], "det([[a, b], [b, a]]^3) == (a^2 - b^2)^{}", 3, 2),
    "zero pivot": ("a in [0, oo)", [], "psd([[1, 1, 1], [1, 1, 1], [1, 1, a + {}]])", 1, "0.99"),
    "sylvester": ("r in (-1/2, 1)", [], "pd([[1, r, r], [r, 1, r], [r, r, {}]])", 1, "0.99"),
    "dominance": ("x, y in [-1, 1]", [], "psd([[{}, x, y], [x, 1, 0], [y, 0, 1]])", 2, "1.99"),
    "pairing": ("a, b, c, u, v in reals", [f"psd({SYMMETRIC})"], "a*u^2 + {}*b*u*v + c*v^2 >= 0", 2, 3),
    "norm": ("a in [0, 1]", [], "norm([[a, 1 - a^2], [0, a]]) <= {}", 1, "0.99"),
    "laws": (
        "a, b, c in reals",
        [f"norm({SYMMETRIC}) <= 1"],
        f"norm({SYMMETRIC}*{SYMMETRIC} - {SYMMETRIC}) <= {{}}",
        2,
        1,
    ),
    "eigenvalue": ("a, b, c in reals", [], f"eig_max({SYMMETRIC}) >= (a + c)/{{}}", 2, 1),
    "factors": ("a in reals", [], "spectral_radius([[0, a, 0], [a, 0, a], [0, a, 0]])^2 == {}*a^2", 2, 1),
    "jury": ("b in [0, 1)", [], "spectral_radius([[0, 1], [-b, b]]) < {}", 1, "0.99"),
    "cubic": ("a in (0, 3/5)", [], "spectral_radius([[0, 1, 0], [0, 0, 1], [-a, 0, 1]]) <= {}", 1, "0.99"),
    "stein": (
        "a, b, c, d in reals",
        ["pd(eye(2) - transpose([[a, b], [c, d]])*[[a, b], [c, d]])"],
        "spectral_radius([[a, b], [c, d]]) < {}",
        1,
        "0.99",
    ),
    "routh": (["k in (0, 8)", "s in complex"], ["(s + 1)^3 + k == 0"], "re(s) < {}", 0, "-0.01"),
    "row sums": ("a, b in [-1/2, 1/2]", [], "spectral_radius([[0, a, b], [b, 0, a], [a, a, 0]]) <= {}", 1, "0.99"),
    "marginal": ("a in (0, 1]", [], "spectral_radius([[0, 1, 0], [0, 0, 1], [a, 0, 1]]) > {}", 1, "1.01"),
    "complex coefficients": (
        ["y in [-1/4, 1/4]", "z in complex"],
        ["z^2 - (1/2 + I*y)*z + 1/4 == 0"],
        "abs(z) < {}",
        1,
        "0.5",
    ),
    "converse": ("a, b in reals", ["forall(z^2 + a*z + b == 0 implies abs(z) < 1, z in complex)"], "b < {}", 1, "0.9"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_proved_and_its_certificate_fails_for_a_false_neighbour(name, proves):
    proves(*CLAIMS[name])
