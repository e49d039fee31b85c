import pytest

from verify.claims.load import build_claim
from verify.kernel.checker import check
from verify.search.core.attempt import Search
from verify.search.refute.far_out import refute_far_out
from verify.search.refute.finder import find_witness
from verify.search.refute.unbounded import refute_unseen

K, N = "k in integers[0, oo)", "n in integers[1, oo)"
SPIRAL = ["x[0] = 1", "y[0] = 0", "x[k+1] = x[k] - h*y[k]", "y[k+1] = y[k] + h*x[k]"]
BAND = "matrix(max(0, 2 - abs(i - j)), i in integers[1, n], j in integers[1, n])"
FAR = {
    "slow growth": {"for": K, "run": ["x[0] = 5", "x[k+1] = x[k] - 1/(4*k + 2)"], "show": "x[k] >= -3"},
    "slow orbit": {"for": K, "run": ["x[0] = 1", "x[k+1] = x[k] + 1/x[k]"], "show": "x[k] <= 10^6"},
    "unstable": {"for": ["h in (0, 1/1000]", K], "run": SPIRAL, "show": "x[k]^2 + y[k]^2 <= 4"},
    "size": {"for": N, "show": f"eig_min({BAND}) >= 0.005"},
    "crossing": {"for": "x in [3, oo)", "show": "log(log(x)) <= 20"},
}
HIDDEN = {
    "bump": "sup(exp(-10^8*(t - 3.21)^2) + 1/(2 + t^2), t in reals) <= 0.9",
    "resonance": "sup(10^-5/abs(2.3 - w^2 + 10^-6*I*w) + 1/abs(1 + I*w), w in [0, oo)) <= 2",
    "series": "sum(sin(j)/j^3, j in integers[1, oo)) == 0.95",
}


def verdict(find, entry):
    claim = build_claim(entry).proposition
    certificate = find(claim, Search.lasting(60))
    return certificate and check(claim, certificate).verdict


@pytest.mark.parametrize("name", FAR)
def test_a_failure_beyond_every_sample_is_found(name):
    assert verdict(refute_far_out, FAR[name]) == "refuted"


def test_the_least_size_that_fails_is_the_witness():
    claim = build_claim(FAR["size"]).proposition
    assert refute_far_out(claim, Search.lasting(60)).witness["n"].rational == 44


def test_a_stable_run_has_no_witness():
    stable = {"for": K, "run": ["x[0] = 1", "x[1] = 1", "x[k+2] = 1.5*x[k+1] - 0.99999*x[k]"], "show": "abs(x[k]) <= 2"}
    assert verdict(refute_far_out, stable) is None


@pytest.mark.parametrize("name", HIDDEN)
def test_a_failure_inside_a_binder_is_found(name):
    assert verdict(refute_unseen, {"show": HIDDEN[name]}) == "refuted"


def test_a_witness_satisfies_what_is_assumed_of_every_term():
    assumed = "forall(a[j] >= 0 and b[j] >= 0, j in integers[0, oo))"
    entry = {"for": N, "run": "a[k+1] >= a[k] - b[k]", "assume": assumed, "show": "a[n] <= a[0]"}
    assert verdict(find_witness, entry) == "refuted"
