import pytest

from verify.claims.load import build_claim
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify

POSITIVE, UNIT = "x in (0, oo)", "p, q in (0, 1)"
CLAIMS = {
    "boxes": ("x in [0, 4]", [], "x*exp(-x)*cos(x) < {}", "0.28", "0.27"),
    "one derivative": (POSITIVE, [], "x*log(x) >= {}*(x - 1)", 1, "1.01"),
    "from another variable": (UNIT, [], "p*log(p/q) + (1 - p)*log((1 - p)/(1 - q)) >= {}*(p - q)^2", 2, "2.01"),
    "concave": (["x in [0, 1]", "s in (0, oo)"], [], "exp(s*x) <= 1 + {}*x*(exp(s) - 1)", 1, "0.99"),
    "contact": ("x in (0, 1]", [], "sinh(x)*sin(x) > x^2 - x^6/{}", 90, 91),
    "limit": ("k in (1, oo)", [], "log((k + 1)/(k - 1)) > {}/k", 2, "2.01"),
    "dominance": ("x in [1, oo)", [], "x^2*exp(x) + x*log(x) + x^3 <= {}*exp(2*x)", "0.75", "0.7"),
    "logarithms": (["t, c in (0, oo)"], [], "t^c <= {}*(c/e)^c*exp(t)", 1, "0.99"),
    "means": (["a, b in (0, oo)", "p in (1, oo)"], [], "{}*a*b <= a^p/p + (1 - 1/p)*b^(p/(p - 1))", 1, "1.01"),
    "step count": (["u, eps in (0, 1)", "k in integers"], ["k >= log(1/eps)/u"], "(1 - u)^k <= {}*eps", 1, "0.99"),
    "compound term": ("a, b in (0, oo)", [], "log(1 + a*exp(b)) <= {}*a*exp(b)", 1, "0.99"),
    "new variable": (["c in (0, oo)", "t in (0, 1/c]"], [], "exp(-c*t) <= 1 - c*t*{}", "0.63", "0.64"),
    "homogeneous": (["x, y in (0, oo)", "p in [1, oo)"], [], "(x^p + y^p)^(1/p) <= {}*(x + y)", 1, "0.99"),
    "amplitude": (["z in (0, 1)", "t in reals"], [], "sqrt(1 - z^2)*cos(t) + z*sin(t) <= {}", 1, "0.99"),
    "period": ("x in reals", [], "sin(x) + sin(3*x)/3 < {}", "0.943", "0.942"),
    "corner": ("x in reals", [], "log(cosh(x)) > abs(x) - log({})", 2, "1.99"),
    "zero base": (["a in [0, 1]", "p in [1, oo)"], [], "a^p <= {}*a", 1, "0.99"),
    "two solutions": (["a in reals", "t in [0, 1]"], ["a^2 == 2"], "a*sin(a*t) <= {}*t", 2, "1.99"),
    "hidden bound": ("y in reals", ["y/(1 - y) > -1"], "(1 - y)*exp(y) > {}", 0, "0.01"),
    "constants": (POSITIVE, [], "x^2 + {} > pi*log(2)*x", "1.19", "1.18"),
    "lambert": ("x in [e, oo)", [], "lambertw(x) <= {}*log(x)", 1, "0.99"),
    "erf": ("x in (-oo, 0]", [], "x*(1 + erf(x)) > {}", "-0.25", "-0.24"),
    "inverse functions": ("x in [0, 1]", [], "asinh(x) <= {}*asin(x)", 1, "0.99"),
    "laws of logarithms": ("x, y in (0, oo)", [], "log(x^2*y) - log(y/x) == {}*log(x)", 3, 2),
    "laws of angles": ("x in reals", [], "cos(3*x) == {}*cos(x)^3 - 3*cos(x)", 4, 3),
    "arctangents": ([], [], "2*atan(1/3) + atan(1/{}) == pi/4", 7, 8),
    "parts of the circle": ([], [], "cos(pi/5) - cos(2*pi/5) == 1/{}", 2, 3),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_proved_and_its_certificate_fails_for_a_false_neighbour(name, proves):
    proves(*CLAIMS[name])


@pytest.mark.parametrize(
    ("variables", "show"),
    [
        ("x in [0, 1]", "sinh(x)*sin(x) > x^2 - x^6/90"),
        ("x in [0, 1]", "cosh(x) - 1 >= (1/2 + 1e-40)*x^2"),
        ("x in [1, oo)", "log(x) <= 100*x^(1/1000)"),
    ],
)
def test_a_claim_that_fails_where_no_sample_lies_is_not_proved(variables, show):
    with pytest.raises(Stuck):
        certify(build_claim({"for": variables, "show": show}).proposition, "proved", Search.lasting(0.4))
