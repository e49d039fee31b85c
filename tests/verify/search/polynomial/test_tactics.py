import pytest

CLAIMS = {
    "coefficients": (["m in (0, oo)", "L in [m, oo)", "x in [m, L]"], [], "x + m*L/x <= m + {}*L", 1, "0.99"),
    "squares": ("a, b, c in reals", [], "a^2 + b^2 + c^2 >= {}*(a*b + b*c + c*a)", 1, "1.01"),
    "decomposition": ("x, y in reals", [], "x^4*y^2 + x^2*y^4 + 1 >= {}*x^2*y^2", 3, "3.01"),
    "nested roots": ("t in [1, oo)", [], "(1 + sqrt(1 + 4*t^2))/2 >= t + {}", "1/2", "0.51"),
    "root in a hypothesis": ("x, y in reals", ["sqrt(x^2 + y^2) <= 3"], "x*y <= {}", "9/2", "4.49"),
    "maximum in a hypothesis": ("x, y in reals", ["max(x, y) <= 1"], "x + y <= {}", 2, "1.99"),
    "unit vector": ("a, b in (0, oo)", [], "sqrt((a/sqrt(a^2 + b^2))^2 + (b/sqrt(a^2 + b^2))^2) == {}", 1, 2),
    "root by an equation": (["x in [1, 2]", "s in [0, oo)"], ["s^2 == 1 + x"], "s <= 1 + x/{}", "2.4", "2.5"),
    "remainders": ("n in integers", [], "floor(n/2) + ceil(n/2) == n + {}", 0, 1),
    "quotient": ("a, z in complex", ["abs(a) < 1", "abs(z) <= 1"], "abs((z - a)/(1 - conj(a)*z)) <= {}", 1, "0.99"),
    "complex parameter": ("h, z in complex", ["re(h) <= 0", "(3 - 2*h)*z^2 - 4*z + 1 == 0"], "abs(z) <= {}", 1, "0.99"),
    "complex logarithm": ("z in complex", ["z != 0"], "exp(log(z)) == {}*z", 1, 2),
    "guarded": (["k in (1, oo)", "x in reals"], [], "x^2 == 1/sqrt(k) implies x < {}/sqrt(sqrt(k))", 2, 1),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_proved_and_its_certificate_fails_for_a_false_neighbour(name, proves):
    proves(*CLAIMS[name])
