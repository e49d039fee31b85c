import pytest

from verify.claims.load import build_claim
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.search.asymptotics.eventually import decide_eventually
from verify.search.core.attempt import Search
from verify.search.core.certify import certify
from verify.search.hints import with_steps
from verify.search.refute.unbounded import fault_at_simple_points, refute_unseen

N = "n -> oo, n in integers[1, oo)"
TRUE_AND_FALSE = {
    "slope": ("a in (0, oo)", "sup(t*exp(-a*t), t in [0, oo)) == {}/(e*a)", 1, "1.01"),
    "integer peak": ("r in (0, 1)", "argmax(t*r^t, t in integers[1, oo)) == ceil(r/(1 - r)) + {}", 0, 1),
    "corner": ("v in (1, oo)", "argmin((x - v)^2/2 + abs(x), x in reals) == v - {}", 1, 0),
    "better end": ("a in reals", "sup((x - a)^2, x in [0, 1]) == max(a^2, ({} - a)^2)", 1, 2),
    "nested": ("a in (0, oo)", "inf(sup(x^2 + a*x*y - y^2, y in reals), x in reals) == {}", 0, -1),
    "unattained": ([], "sup(x/(1 + x), x in [0, oo)) == {}", 1, 2),
    "unbounded": ("y in ({}, oo)", "sup(x*y - abs(x), x in reals) == oo", 1, 0),
    "balanced": (["s, c in [1, oo)"], "inf(h^s + 1/(c*h), h in (0, oo)) <= {}*c^(-s/(s + 1))", 2, 1),
    "expansion": ("a in reals", f"limit((1 + a/n)^n, {N}) == exp({{}}*a)", 1, 2),
    "limit by cases": ("a, b in (0, oo)", "limit((a*x + b)/(x + 1), x -> oo) == {}", "a", "b"),
    "stirling": ([], f"limit(factorial(n)^(1/n)/n, {N}) == {{}}/e", 1, 2),
    "lambert": ([], "limit(lambertw(x)/log(x), x -> oo) == {}", 1, 0),
    "half turns": ([], f"limit(sin({{}}*n), {N}) == 0", "pi", 1),
    "negative base": ("r in (-1, {})", f"limit(r^n, {N}) == 0", 0, 2),
    "long sum": ([], f"limit(sum(1/i, i in integers[1, n])/log(n), {N}) == {{}}", 1, 2),
    "integral": ([], f"limit(sum(1/(n + i), i in integers[1, n]), {N}) == log({{}})", 2, 3),
    "product": ([], f"limit(n*product(1 - 1/(2*i), i in integers[1, n])^2, {N}) == {{}}/pi", 1, 2),
    "corner slope": ("x in reals", "diff(max(x, 0)^2, x) == {}*max(x, 0)", 2, 1),
    "far out": ("eps in ({}, oo)", "exists(forall(1/k < eps, k in integers[M, oo)), M in integers[1, oo))", 0, -1),
    "constant": ("p in ({}, oo)", "exists(forall(log(x) <= C*x^p, x in [1, oo)), C in (0, oo))", 0, -1),
    "change of sign": ("x in reals", "exists(y^{} + y == x, y in reals)", 3, 2),
    "family": ("C in reals", "exists(exists(k*r^k > C, k in integers[0, oo)), r in (0, {}))", 1, "1/2"),
    "common exponent": (["s in [10, oo)", "k in integers[1, oo)"], "exp(-{}*k/s) <= (1 - 1/s)^k", "1.1", 1),
    "derivative under a limit": ([], "limit(diff(t*atan(t), t), t -> oo) == pi/{}", 2, 3),
    "oscillating series": ([], "sum(sin(j)/j^3, j in integers[1, oo)) < {}", "0.95", "0.94"),
    "several values": ([], "exists(pd([[u, v], [v, w]]) and u + w < {}, u, v, w in reals)", 3, 0),
    "excluded value": ("M in reals", "forall(abs(D) < 1 implies M*D != 1, D in reals) implies abs(M) <= {}", 1, "0.9"),
    "rounding": ("x in (1, oo)", "ceil(log(x)) <= x - {}", 0, 1),
}


def proposition(variables, show, **more):
    return build_claim({"for": variables, "show": show, **more}).proposition


def assert_proves_only(true, false, search=None, lemmas=None):
    certificate = certify(true, "proved", search or Search.lasting(60), by=with_steps)
    assert check(true, certificate, lemmas or {}).verdict == "proved"
    with pytest.raises(Rejected):
        check(false, certificate, lemmas or {})


@pytest.mark.parametrize("name", TRUE_AND_FALSE)
def test_a_claim_is_proved_and_its_certificate_fails_for_a_false_neighbour(name):
    variables, show, *constants = TRUE_AND_FALSE[name]
    assert_proves_only(
        *(
            proposition(variables.format(c) if isinstance(variables, str) else variables, show.format(c))
            for c in constants
        )
    )


@pytest.mark.parametrize(
    ("line", "body", "limit"), [("(x[n] + 4/x[n])/2", "x[n]", 2), ("x[n]/(1 + x[n])^2", "n*x[n]", "1/2")]
)
def test_the_limit_of_a_nonlinear_recurrence(line, body, limit):
    run = ["x[0] = 1", f"x[n+1] = {line}"]
    assert_proves_only(*(proposition([], f"limit({body}, {N}) == {value}", run=run) for value in (limit, 3)))


@pytest.mark.parametrize(
    ("variables", "show", "verdict"),
    [
        ("x in [1, oo)", "log(x) <= x^(1/100)", "proved"),
        ("x in integers[1, oo)", "log(x) > 1e44", "proved"),
        ("x in integers[1, oo)", "log(x) < 1e44", "refuted"),
        (["x in (1, oo)", "k in integers[1, oo)"], "(1 - 1/x)^k >= exp(-1.01*k/x)", "proved"),
        (["r in (0, 1)", "x in integers[1, oo)"], "r^x <= 1/2", "refuted"),
        ("x in [1, oo)", "sin(log(x)) < 0.999", "refuted"),
        ("x in integers[1, oo)", "cos(pi*x/3) <= 0.9", "refuted"),
        ("x in [100, oo)", "log(log(log(x))) <= 2", "refuted"),
        ("x in [1, oo)", "sqrt(100 - x) >= 0", "undefined"),
    ],
)
def test_a_claim_about_large_values(variables, show, verdict):
    claim = proposition(variables, show, eventually="x")
    assert check(claim, decide_eventually(claim, Search.lasting(60))).verdict == verdict


@pytest.mark.parametrize(
    ("find", "variables", "show", "verdict"),
    [
        (refute_unseen, [], "exists(forall(sqrt(x) <= C*x, x in [0, 1]), C in (0, oo))", "refuted"),
        (fault_at_simple_points, [], "limit(abs(x)/x, x -> 0) == 1", "undefined"),
    ],
)
def test_a_fault_that_no_sample_shows(find, variables, show, verdict):
    claim = proposition(variables, show)
    assert check(claim, find(claim, Search.lasting(60))).verdict == verdict


def test_a_lemma_squeezes_a_supremum_under_a_limit():
    peak = "sup(x + sin(t^2)/2, t in reals)"
    lemma = proposition("x in [1, oo)", f"x <= {peak} <= x + 1")
    lemmas = {"peak": check(lemma, certify(lemma, "proved", Search.lasting(60)))}
    true, false = (
        build_claim({"show": f"limit({peak}/x, x -> oo) == {value}", "proof": "use peak"}) for value in (1, 2)
    )
    assert_proves_only(true.proposition, false.proposition, Search.lasting(60, true.proof, lemmas), lemmas)


def test_a_given_bound_takes_the_place_of_its_term():
    true, false = (
        build_claim(
            {
                "for": "x, y in (0, oo)",
                "show": f"sqrt(y*(x*exp(-x))^2) <= sqrt(y)/{divisor}",
                "proof": ["have 0 <= x*exp(-x) <= 1/e", "have y*(x*exp(-x))^2 <= y/e^2"],
            }
        )
        for divisor in ("e", 3)
    )
    assert_proves_only(true.proposition, false.proposition, Search.lasting(60, true.proof))
