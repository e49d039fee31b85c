import pytest

from verify.claims.load import load_text
from verify.kernel.checker import check
from verify.search.core.attempt import Search
from verify.search.strategy import decide

FILE = """
[[claim]]
id = "lemma"
for = ["u in (0, oo)", "v in reals"]
show = "v^2/u + u >= 2*v"

[[claim]]
id = "main"
for = "x in (1, oo)"
show = "%s"
proof = %s
"""


def outcome(show, steps):
    lemma, main = load_text(FILE % (show, steps)).claims
    theorems = {"lemma": check(lemma.proposition, decide(lemma.proposition, Search.lasting(20)).certificate)}
    certificate = decide(main.proposition, Search.lasting(20, main.proof, theorems)).certificate
    return check(main.proposition, certificate, theorems).verdict, {step.rule for step in certificate.steps}


@pytest.mark.parametrize(
    ("steps", "rule"),
    [
        (["use lemma with u = x, v = 1"], "instantiate"),
        (["have (x - 1)^2/x >= 0"], "have"),
        (["cases x < 2"], "cases"),
        (["substitute s = sqrt(x)", "have s > 1 and x > s"], "name"),
        (["substitute r = (x - 1)/(x + 1)", "have r < 1"], "name"),
    ],
)
def test_a_step_is_followed(steps, rule):
    verdict, rules = outcome("x + 1/x >= 2", steps)
    assert verdict == "proved" and rule in rules


def test_a_wrong_step_causes_no_proof_and_costs_none():
    assert outcome("x + 1/x >= 3", ["have x > 3"])[0] == "refuted"
    assert outcome("x + 1/x >= 2", ["have x > 3", "use lemma with u = -x, v = 1"])[0] == "proved"
