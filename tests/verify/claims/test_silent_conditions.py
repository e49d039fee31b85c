"""The reader takes some values as finite and some terms as deterministic. No claim may be proved by that alone."""

import json
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from symbolic.language.build import call
from symbolic.language.classes import CLASSES
from symbolic.language.tree import ZERO
from verify.claims.load import ClaimFileError, build_claim, load_text
from verify.claims.writing import file_text
from verify.engine import stages
from verify.kernel import evaluation
from verify.kernel.certificate import from_json
from verify.kernel.checker import check
from verify.kernel.obligation import obligation
from verify.search.core.attempt import Search
from verify.search.strategy import decide

MISLEADING = tomllib.loads(Path(__file__).with_name("misleading.toml").read_text("utf-8"))["claim"]
H, C = ["h in convex", "x, y in vectors"], "C in convex_sets"


@pytest.mark.parametrize(
    ("entry", "verdict"),
    [
        ({"for": H, "show": "h(x) in reals"}, "refuted"),
        ({"for": H, "show": "h(x) >= 0 implies h(x) < oo"}, "refuted"),
        ({"for": H, "show": "h(y) <= h(x) implies h(y) < oo"}, "proved"),
        ({"for": H, "assume": "h(x) >= 1", "show": "h(x) in [0, oo)"}, "refuted"),
        ({"for": H, "assume": "h(x) >= 1", "show": "h(x) in [0, oo]"}, "proved"),
        ({"for": C, "assume": "diameter(C) in [1, oo]", "show": "diameter(C) < oo"}, "refuted"),
        ({"for": C, "assume": "not diameter(C) in [0, 5]", "show": "diameter(C) < oo"}, "refuted"),
        ({"for": C, "assume": "diameter(C) in [0, 5]", "show": "diameter(C) <= 5"}, "proved"),
        ({"for": ["n in integers[1, 3]", "a in family(n, reals)"], "show": "a[1] < 0"}, "refuted"),
    ],
)
def test_a_value_that_is_compared_with_infinity_may_be_infinite(entry, verdict):
    proposition = build_claim(entry).proposition
    assert check(proposition, decide(proposition, Search.lasting(10)).certificate).verdict == verdict


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ({"for": "X in random(reals)", "show": "E(X^2) < oo"}, "state a bound"),
        ({"run": ["c[k] ~ bernoulli(1/2)", "a[0] = 0"], "show": "E(a[1]*c[0]) == E(a[1])/2"}, "a in sequences"),
        ({"for": [*H, "f in smooth(1)"], "show": "not 0 in subdiff(f + h, x)"}, "grad(f, x) + subdiff(h, x)"),
        ({"for": [*H, "f in convex"], "run": "g[k] in subdiff(f - h, x)", "show": "g[0] == 0"}, "F in convex"),
    ],
)
def test_refused(entry, advice):
    with pytest.raises(ClaimFileError) as caught:
        build_claim(entry)
    assert advice in caught.value.problems[0].suggestion


@pytest.mark.parametrize(
    "entry",
    [
        {"for": [*H, "f in smooth(1)"], "let": "F = f + h", "assume": "F in convex", "show": "0 in subdiff(F, x)"},
        {"for": [*H, "f in family(3, convex)"], "show": "0 in subdiff(h + mean(f[i], i in integers[1, 3]), x)"},
        {"run": ["c[k] ~ bernoulli(1/2)", "a[1] = a[0] + c[0]"], "show": "E(a[1]) == a[0] + 1/2"},
        {"run": "w[k] ~ noise(2^-k)", "show": "sum(E(w[k]^2), k in integers[0, oo)) < oo"},
    ],
)
def test_not_refused(entry):
    assert build_claim(entry).proposition.statement.sort.kind == "statement"


def test_what_holds_eventually_says_nothing_of_a_shared_index():
    first = {"id": "a", "context": "c", "eventually": "n", "show": "n^2 < 100"}
    claims = [first, first | {"id": "b", "given": "a", "show": "n^2 < 200"}]
    with pytest.raises(ClaimFileError, match="in each claim"):
        load_text('[context.c]\nfor = "n in integers[1, oo)"\n' + file_text({}, claims))


@pytest.mark.parametrize("entry", MISLEADING, ids=lambda entry: entry["id"])
def test_a_misleading_claim_is_refused_or_read_as_meant(entry):
    if entry["id"] == "finite-mean-as-interval":
        with pytest.raises(ClaimFileError, match="expectations are finite"):
            build_claim(entry)
        return
    claim, is_hard = build_claim(entry), entry["id"] in ("limsup-of-signs", "constant-wins-by-infinity")
    found = stages.search(claim.proposition, claim.proof, {}, 1 if is_hard else 20, True, False).entry
    verdict = found and check(claim.proposition, from_json(json.loads(found))).verdict
    assert verdict == entry["expect"] or (is_hard and not verdict)


def test_no_formula_is_a_member_of_a_class_whose_laws_are_not_tested(monkeypatch):
    claim = build_claim({"for": ["f in smooth(1)", "x in vectors"], "show": "f(x) == 1"}).proposition
    witness = {"f": call("piecewise", 0, 0, 0), "x": ZERO}
    assert evaluation.decide(obligation(claim, "refuted", witness, None))
    monkeypatch.setitem(CLASSES, "smooth", replace(CLASSES["smooth"], shaped=False))
    assert not evaluation.decide(obligation(claim, "refuted", witness, None))
