import pytest

from symbolic.language.tree import Num
from verify.api import ask, check
from verify.claims.load import build_claim, load_text
from verify.engine import repairing
from verify.engine.settings import Settings
from verify.engine.workers import Pool
from verify.report.latex import documents
from verify.report.phrases import repair_line
from verify.search.repairs.proposals import Candidate, better_constant, other_relation, propose, smaller_domain
from verify.search.repairs.rewording import lines

FILE = """
let = ["two = 2", "bound(n) = two^n"]
[[claim]]
id = "square"
let = "three = 3"
for = "n in integers[0, oo)"
show = "n^2 <= bound(n) + 0*three"
"""
CORRECTION = '[[claim]]\nid = "fixed"\nfor = "n in {4, 5}"\nshow = "n^2 <= bound(n)"\ncorrects = "square"'


@pytest.mark.parametrize(
    ("proposer", "show", "domains", "witness", "expected"),
    [
        (other_relation, "exp(x) > 1 + x", ["x in reals"], {"x": 0}, ["exp(x) >= 1 + x"]),
        (other_relation, "pd([[1, x], [x, 1]])", ["x in [0, 1]"], {"x": 1}, ["psd([[1, x], [x, 1]])"]),
        (other_relation, "x^3 <= x", ["x in reals"], {"x": 2}, []),
        (smaller_domain, "x^2 >= x", ["x in reals"], {"x": Num(1) / 2}, ["x >= 1", "x <= 0"]),
        (smaller_domain, "exp(x) <= 1 + x + x^2", ["x in (-oo, 2]"], {"x": 2}, ["x <= 1.793"]),
        (smaller_domain, "x^4 <= 2*x^2", ["x in reals"], {"x": -2}, ["abs(x) <= sqrt(2)"]),
        (smaller_domain, "x/x == 1", ["x in [0, 1]"], {"x": 0}, ["x > 0"]),
        (smaller_domain, "abs(1 - a*L) < 1", ["L, a in (0, oo)"], {"L": 1, "a": 3}, ["a < 2/L"]),
        (smaller_domain, "x^2 < 0", ["x in [0, 1]"], {"x": 1}, []),
        (better_constant, "x*y <= (x^2 + y^2)/3", ["x, y in reals"], {"x": 2, "y": 3}, ["x*y <= (x^2 + y^2)/2"]),
        (better_constant, "x*exp(-x) <= 1/3", ["x in [0, oo)"], {"x": 1}, ["x*exp(-x) <= 1/e"]),
        (better_constant, "(2*x)^2 == 3*x^2", ["x in reals"], {"x": 1}, ["(2*x)^2 == 4*x^2"]),
        (better_constant, "exp(x) > 1 + x", ["x in reals"], {"x": 0}, []),
    ],
)
def test_the_sharpest_proposal(proposer, show, domains, witness, expected):
    claim = build_claim({"show": show, "for": domains})
    found = propose(proposer, claim, {x: value + Num(0) for x, value in witness.items()}, 60)
    assert [alternatives[0].edit.text for alternatives in found] == expected


@pytest.mark.parametrize(
    ("show", "domain", "expected"),
    [
        ("f(x - grad(f, x)) <= f(x) - norm(grad(f, x))^2", "f in smooth(1)", "f(x) - 1/2*"),
        ("norm(x + 2*T(x) - y - 2*T(y)) <= 2.9*norm(x - y)", "T in nonexpansive", "<= 3*norm(x - y)"),
    ],
)
def test_a_bound_over_a_class_is_repaired_sharply(show, domain, expected):
    answer = ask(show, domain, "x, y in vectors", repairs=True, timeout=30)
    assert any(expected in repair_line(each) and each.result.verdict == "proved" for each in answer.repairs)


def test_a_repair_keeps_the_meaning_of_each_name_and_reaches_the_report():
    file = load_text(FILE)
    (answer,) = check(file, repairs=True, points=50, timeout=30)
    assert ("assume", "n != 3", "proved") in [(r.key, repair_line(r), r.result.verdict) for r in answer.repairs]
    assert r"It is \vcverdict{proved} if $n \ne 3$" in documents([file], [answer.result], command="")["appendix.tex"]


def test_no_search_for_a_claim_that_is_corrected_or_unasked():
    assert not check(load_text(FILE + CORRECTION), repairs=True, points=50)[0].repairs
    assert not check(load_text(FILE), points=50)[0].repairs


def test_the_least_threshold_is_bracketed():
    answer = ask("n^3 <= 2^n", "n in integers[1, oo)", eventually="n", proof="threshold 20", repairs=True, timeout=30)
    assert answer.to_json()["last_failure"] == {"n": "9"}
    assert list(map(repair_line, answer.repairs)) == ["n >= 10"]


def test_a_proposal_that_is_false_or_empty_or_lacks_its_proof_is_dropped():
    def kept(show, domain, needs_proof=False):
        claim = build_claim({"show": show, "for": domain})
        proposed = repairing._Proposed("claim", [[Candidate(lines(claim.wording)[0], claim, needs_proof)]])
        with Pool() as pool:
            return bool(repairing._first_true([proposed], Settings(grid_only=True, points=50), pool))

    assert kept("x^2 >= 0", "x in reals")
    assert not kept("x^2 >= 0", "x in reals", needs_proof=True)
    assert not kept("x^2 > 0", "x in reals") and not kept("x^2 >= 0", "x in [1, 0]")
