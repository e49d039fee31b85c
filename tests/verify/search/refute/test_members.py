"""The counterexample functions that are found, and the families that the grid samples."""

import pytest

from symbolic.language.sorts import INT
from symbolic.language.text import to_text
from symbolic.language.tree import Bind, Num, Var
from verify.claims.load import build_claim
from verify.kernel.checker import check
from verify.kernel.evaluation import enclose
from verify.search.core.attempt import Search, Stuck
from verify.search.core.certify import certify
from verify.search.refute.members.display import iterates, member_text
from verify.search.refute.members.families import families
from verify.search.refute.members.refutation import worst_cases
from verify.search.refute.members.witness import find_function_witness, is_plain
from verify.search.refute.text import witness_terms
from verify.search.terms.constants import plain

DESCENT = "x[k+1] = x[k] - grad(f, x[k])"


def proposition(domain, show, run=(), **more):
    return build_claim({"for": domain, "run": list(run), "show": show, **more}).proposition


def witness(claim):
    certificate = find_function_witness(claim, Search.lasting(20), effort=2)
    assert check(claim, certificate).verdict == "refuted"
    return certificate.witness


def test_a_bound_that_no_quadratic_breaks_gets_a_huber_function():
    claim = proposition("f in smooth_convex(1)", "f(x[2]) - f(xstar) <= norm(x[0] - xstar)^2/10.01", [DESCENT])
    found = witness(claim)
    start = iterates(claim, found)["x[0]"]
    assert member_text(found["f"]) == f"1/2*x^2 - 1/2*max(0, x - {plain(start / 5).rational})^2"
    points = {name: float(enclose(term / start, 64)) for name, term in iterates(claim, found).items()}
    assert points == pytest.approx({"x[0]": 1, "x[1]": 0.8, "x[2]": 0.6})


def test_heavy_ball_cycles():
    run = ["x[k+1] = x[k] - grad(f, x[k])/9 + 4/9*(x[k] - x[k-1])"]
    show = "x[2] == x[-1] and x[3] == x[0] implies x[0] == xstar"
    assert witness(proposition("f in smooth_strongly_convex(1, 25)", show, run))["f"].op in ("spline", "piecewise")


def test_a_bound_that_first_fails_after_hundreds_of_steps():
    show = "f(x[k]) - f(xstar) <= 0.2495*norm(x[0] - xstar)^2/k"
    found = witness(proposition(["f in smooth_convex(1)", "k in integers[1, oo)"], show, [DESCENT]))
    assert 250 <= found["k"].rational < 300


def test_a_claim_that_holds_on_the_line_gets_a_hessian():
    show = "norm(grad(f, x))*norm(x - xstar) <= dot(grad(f, x), x - xstar)"
    found = witness(proposition(["f in quadratic(1, 4)", "x in vectors"], show))
    assert member_text(found["f"]) in ("1/2*x1^2 + 2*x2^2", "2*x1^2 + 1/2*x2^2")


def test_a_tight_bound_has_no_worst_case_beyond_it():
    claim = proposition("f in smooth_convex(1)", "f(x[2]) - f(xstar) <= norm(x[0] - xstar)^2/10", [DESCENT])
    assert not list(worst_cases(claim, Search.lasting(10), 10))


def test_the_grid_gets_ordinary_claims_that_state_their_horizon():
    claim = proposition(["f in smooth_convex(1)", "k in integers[0, oo)"], "f(x[k]) <= f(x[0])", [DESCENT])
    found = [family.within(40) for family in families(claim)]
    assert found[0].description == "quadratics on the line, k up to 4"
    assert found[1].description == "piecewise quadratics on the line, k up to 40"
    assert all(d.variable.sort.kind in ("real", "integer") for each in found for d in each.proposition.declarations)


def test_momentum_from_a_sequence_of_numbers_gets_a_counterexample_too():
    run = [
        "t[0] = 1",
        "t[k+1] = (1 + sqrt(1 + 4*t[k]^2))/2",
        "y[0] = x[0]",
        "x[k+1] = y[k] - grad(f, y[k])",
        "y[k+1] = x[k+1] + (t[k] - 1)/t[k+1]*(x[k+1] - x[k])",
    ]
    show = "f(x[k]) - f(xstar) <= 1.5*norm(x[0] - xstar)^2/(k + 1)^2"
    claim = proposition(["f in smooth_convex(1)", "k in integers[1, oo)"], show, run)
    assert check(claim, find_function_witness(claim, Search.lasting(30), 2)).verdict == "refuted"


def test_the_cycle_of_heavy_ball_has_whole_slopes():
    run = ["x[k+1] = x[k] - 4/(sqrt(q) + 1)^2*grad(f, x[k]) + ((sqrt(q) - 1)/(sqrt(q) + 1))^2*(x[k] - x[k-1])"]
    show = "x[2] == x[-1] and x[3] == x[0] implies x[0] == xstar"
    found = witness(proposition(["q in (1, oo)", "f in smooth_strongly_convex(1, q)"], show, run))
    assert is_plain({"f": found["f"], "q": found["q"]}) and "sqrt" not in found["x[0]"].ops


def test_a_program_s_witness_is_polished():
    show = "min(norm(grad(f, x[j]))^2, j in integers[0, 2]) <= 0.66*(f(x[0]) - f(x[2]))"
    claim = proposition("f in smooth(1)", show, [DESCENT])
    rough, shorter = next(worst_cases(claim, Search.lasting(20), 20))
    short = next(shorter)
    assert is_plain(short, 14) and not is_plain(rough, 14)
    assert check(claim, certify(claim, "refuted", Search.lasting(20), short)).verdict == "refuted"


def test_relative_smoothness_gets_a_blend_of_tables():
    assume = ["h - f in convex", "forall(grad(h, x[j+1]) == grad(h, x[j]) - grad(f, x[j]), j in integers[0, 1])"]
    show = "f(x[2]) - f(xs) <= 0.49*bregman(h, xs, x[0])"
    claim = proposition(["f, h in convex & differentiable", "xs in minimisers(f)"], show, assume=assume)
    found, _ = next(worst_cases(claim, Search.lasting(20), 20))
    assert found["h"].op in ("blend", "piecewise")
    assert check(claim, certify(claim, "refuted", Search.lasting(20), found)).verdict == "refuted"


def test_quadratic_growth_is_proved_of_the_largest_tangent():
    assume = ["forall(f(z) <= f(xstar) + norm(z - xstar)^2/2, z in vectors)", "dot(g[0], g[1]) == 0"]
    run = ["g[k] in subdiff(f, x[k])", "x[1] = x[0] - g[0]"]
    found = witness(proposition("f in convex", "f(x[1]) - f(xstar) <= 0.24*norm(x[0] - xstar)^2", run, assume=assume))
    assert found["f"].op == "envelope"


def test_a_table_follows_an_assumed_recursion_as_far_as_it_must():
    assume = "forall(a[k+1] <= k/(k + 1)*a[k] + 1/(k + 1)^2, k in integers[0, oo))"
    found = witness(proposition(["a in sequences([0, oo))", "n in integers[1, oo)"], "a[n] <= 2/n", assume=assume))
    assert found["n"].rational == 4 and len(found["a"].args[1::2]) <= 6


def test_a_map_in_a_sector_need_not_be_monotone():
    domain, assume = (
        ["phi in functions(reals -> reals)", "x, y in reals"],
        "forall(phi(u)*(u - phi(u)) >= 0, u in reals)",
    )
    assert witness(proposition(domain, "(phi(x) - phi(y))*(x - y) >= 0", assume=assume))["phi"].op == "formula"


@pytest.mark.parametrize(
    ("domain", "step"), [("nonexpansive", "A(x[k])"), ("monotone & lipschitz(1)", "x[k] - A(x[k])/2")]
)
def test_a_run_that_stalls_or_spirals_out_refutes_its_limit(domain, step):
    show = "limit(norm(x[k+1] - x[k]), k -> oo, k in integers) == 0"
    found = witness(proposition(f"A in {domain}", show, [f"x[k+1] = {step}"], assume="A(0*x[0]) == 0"))
    assert found["A"].op == ("slopes" if domain == "nonexpansive" else "affine")


def test_a_table_of_numbers_is_sampled():
    assert witness(proposition("k in integers[1, oo)", "a[k][2] == 1/3", ["a[k+1][j] = 1/j"]))["k"].rational == 1


def test_a_sequence_that_falls_for_ever_is_a_formula():
    assume = "forall(s[k+1] < s[k], k in integers[0, oo))"
    claim = proposition(["s in sequences((0, oo))", "n in integers[1, oo)"], "s[0] <= 2*s[n]", assume=assume)
    assert to_text(witness_terms(claim, witness(claim))["s[k]"]) == "1/(1 + abs(k))"


def test_a_constant_formula_does_not_give_a_value_to_a_term_whose_index_has_none():
    claim = proposition("s in sequences((0, oo))", "s[floor(1/0)] < 0")
    with pytest.raises(Stuck):
        certify(claim, "refuted", Search.lasting(5), {"s": Bind("sequence", (Var("k", INT),), (), Num(1))})


def test_a_run_on_a_short_cycle_refutes_its_limit():
    run = ["x[k+1] = 2*resolvent(A, x[k], 1) - x[k]"]
    show = "limit(norm(x[k+1] - x[k]), k -> oo, k in integers) == 0"
    found = witness(proposition(["A in monotone", "p in vectors"], show, run, assume="0 in A(p)"))
    assert "abs" in member_text(found["A"])
