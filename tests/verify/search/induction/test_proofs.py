"""One claim for each method. Its certificate must stand, and must fail for the neighbour with the second constant."""

import pytest

from verify.claims.load import build_claim
from verify.kernel.checker import check
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Search
from verify.search.core.certify import certify
from verify.search.refute.far_out import refute_by_long_sums

K, N = "k in integers[0, oo)", "n in integers[1, oo)"
BOUNDED = "forall(abs(g[i]) <= 1, i in integers[0, oo))"
CLAIMS = {
    "anchors": (["a in reals", N], [], "a^(2*n + 1) == a^{}*(a^(n - 1))^2", 3, 2),
    "reciprocal bases": (["a in (0, oo)", K], [], "(1/a)^k*a^k == {}", 1, 2),
    "whole exponent": (["a in reals", K], ["x[0] = a", "x[k+1] = x[k]^2"], "x[k] == a^({}^k)", 2, 3),
    "induction": (["x in [0, 1]", K], [], "(1 - x)^k <= 1 - k*x + k*(k - 1)*x^2/{}", 2, 3),
    "exponential": (["r in [0, 1]", N], [], "(1 - r)*(r^n)^2 <= 1/({}*e*n)", 2, 3),
    "rounded count": (["d in (0, 1)"], [], "(1/2)^ceil(log(1/d)/log(2)) <= {}*d", 1, "0.9"),
    "partial fractions": (
        ["n in integers[2, oo)"],
        [],
        "sum(1/(i*(n - i)), i in integers[1, n - 1]) <= {}*(1 + log(n))/n",
        2,
        1,
    ),
    "stirling": ([N], [], "factorial(n) >= sqrt({}*pi*n)*(n/e)^n", 2, 3),
    "angles": (
        ["a in reals", K],
        ["T[0] = 1", "T[1] = cos(a)", "T[k+2] = 2*cos(a)*T[k+1] - T[k]"],
        "T[k] == cos({}*k*a)",
        1,
        2,
    ),
    "gosper": ([K], [], "sum(i*2^i, i in integers[0, k]) == (k - 1)*2^(k + 1) + {}", 2, 1),
    "binomial": (
        ["p in [0, 1]", K],
        [],
        "sum(i*binomial(k, i)*p^i*(1 - p)^(k - i), i in integers[0, k]) == {}*k*p",
        1,
        2,
    ),
    "integral": ([N], [], "sum(1/i^2, i in integers[1, n]) <= {}", "1.65", "1.64"),
    "mean value": (["p in [0, oo)", N], [], "sum(i^p, i in integers[1, n]) >= {}*n^(p + 1)/(p + 1)", 1, 2),
    "tangent": (["a in (0, 1)", K], [], "sum(a^i*sqrt(i + 1), i in integers[0, k]) <= {}/(1 - a)^2", 1, "0.9"),
    "two sums": (
        [N],
        [],
        "sum(1/i, i in integers[1, n])/sum(1/sqrt(i), i in integers[1, n]) <= ({} + log(n))/sqrt(n)",
        1,
        0,
    ),
    "series": (["r in (-1, 1)"], [], "sum((t + 1)*r^t, t in integers[0, oo)) == 1/(1 - r)^{}", 2, 1),
    "product above": (["c in [0, oo)", N], [], "product(1 + c/i^2, i in integers[1, n]) <= exp({}*c)", 2, 1),
    "product of powers": ([N], [], "product(1 + 1/2^i, i in integers[1, n]) <= exp({})", 1, "0.5"),
    "product below": (["c in [0, 1]", N], [], "product(1 - c/(i*(i + 1)), i in integers[1, n]) >= 1 - {}*c", 1, "0.5"),
    "invariant": ([K], ["t[0] = 1", "t[k+1] = (1 + sqrt(1 + 4*t[k]^2))/2"], "t[k] >= 1 + k/{}", 2, "1.9"),
    "linear growth": (
        [K],
        ["t[0] = 1", "t[k+1] = t[k] + 1 + 1/t[k]"],
        "sum(1/t[i]^2, i in integers[0, k]) <= {}",
        2,
        1,
    ),
    "strict sign": ([K], ["d[0] = 1/2", "d[k+1] = d[k] - d[k]^2"], "{} < d[k]", 0, "0.01"),
    "monotone map": (
        ["q in (0, oo)", K],
        ["p[0] = 0", "p[k+1] = q + p[k]/(1 + p[k])"],
        "p[k] <= (q + sqrt(q^2 + {}*q))/2",
        4,
        3,
    ),
    "ratio": (["a in [0, 1/4]", K], ["x[0] = 1", "x[1] = 1", "x[k+2] = x[k+1] - a*x[k]"], "x[k] > {}", 0, "0.01"),
    "inequality": (["c in (0, 1]", K], ["a[k+1] <= (1 - c)*a[k] + 1"], "a[k] <= (1 - c)^k*a[0] + {}/c", 1, "0.9"),
    "a reciprocal and its square": ([K], [], "(1/2)^k - (1/4)^k <= {}/2^k", 1, "0.9"),
    "forcing": ([K], ["a[0] = 0", "a[k+1] <= a[k]/2 + (1/4)^k"], "a[k] <= {}/2^k", 4, 3),
    "coupled": (
        [K],
        ["u[0] = 1", "v[0] = 1", "u[k+1] <= u[k]/2 + v[k]/4", "v[k+1] <= u[k]/8 + 3*v[k]/4"],
        "u[k] + 2*v[k] <= {}*(7/8)^k",
        3,
        2,
    ),
    "telescoping": (
        [K],
        ["V[k+1] <= V[k] - g[k]^2"],
        "V[k] >= 0 implies {}*sum(g[i]^2, i in integers[0, k - 1]) <= V[0]",
        1,
        2,
    ),
    "given terms": (
        ["b in [0, 1)", K],
        ["m[0] = 0", "m[k+1] = b*m[k] + (1 - b)*g[k]"],
        BOUNDED + " implies abs(m[k]) <= {} - b^k",
        1,
        "0.9",
    ),
    "energy": (
        ["h in (0, 1]", K],
        ["q[0] = 1", "p[0] = 0", "p[k+1] = p[k] - h*q[k]", "q[k+1] = q[k] + h*p[k+1]"],
        "p[k]^2 + q[k]^2 <= {}/(2 - h)",
        2,
        "1.9",
    ),
    "recurrence": (
        [N],
        ["F[0] = 0", "F[1] = 1", "F[k+2] = F[k+1] + F[k]"],
        "F[n+1]*F[n-1] - F[n]^2 == {}*(-1)^n",
        1,
        2,
    ),
    "roots": (["x in [-1, 1]", K], ["T[0] = 1", "T[1] = x", "T[k+2] = 2*x*T[k+1] - T[k]"], "abs(T[k]) <= {}", 1, "0.9"),
    "complex roots": (
        ["u, v in complex", N],
        [],
        "abs(([[0, 1], [-u*v, u + v]]^n)[1, 2]) <= {}*n*max(abs(u), abs(v))^(n - 1)",
        1,
        "0.9",
    ),
    "closed form": (["r in [0, 1)", N], [], "norm([[r, 1], [0, r]]^n) <= r^n + {}*n*r^(n - 1)", 1, "0.9"),
    "frobenius": (["c in [-1, 1]", N], [], "norm([[0, 1], [-1, 2*c]]^n) <= {}*(n + 1)", 2, 1),
    "lyapunov": (["a in [0, 1/2]", K], [], "norm([[a, -1/2], [1/2, 0]]^k)^2 <= ({})^k", "3/4", "1/2"),
    "determinant": (["h in (0, oo)", K], [], "norm([[1, -h], [h, 1]]^k) == (1 + h^2)^(k/{})", 2, 3),
    "similar": (
        ["a, b in reals", K],
        [],
        "([[0, 1, 0], [a, b, 0], [0, 0, 2]]^k)[1, 2] == {}*([[0, a], [1, b]]^k)[2, 1]",
        1,
        2,
    ),
    "singular": (["a in [0, 1)"], [], "sum(([[a, 1], [0, 0]]^t)[1, 1], t in integers[0, oo)) == {}/(1 - a)", 1, 2),
}


def proposition(variables, run, show):
    return build_claim({"for": variables, "run": run, "show": show}).proposition


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_proved_and_its_certificate_fails_for_a_false_neighbour(name):
    variables, run, show, *constants = CLAIMS[name]
    true, false = (proposition(variables, run, show.format(c)) for c in constants)
    certificate = certify(true, "proved", Search.lasting(60))
    assert check(true, certificate).verdict == "proved"
    with pytest.raises(Rejected):
        check(false, certificate)


@pytest.mark.parametrize(
    ("variables", "show"),
    [
        ([N], "sum(1/i, i in integers[1, n]) <= 50"),
        ([], "sum(1/(n*log(n)^2), n in integers[2, oo)) < 2.05"),
    ],
)
def test_a_sum_too_long_to_add_up_is_refuted(variables, show):
    false = proposition(variables, [], show)
    assert check(false, refute_by_long_sums(false, Search.lasting(60))).verdict == "refuted"
