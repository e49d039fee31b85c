"""Whole certificates: they stand for their own claim, and for no false neighbour, however they are damaged."""

import copy
import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from symbolic.language.tree import Num
from verify.claims.load import build_claim
from verify.kernel.certificate import Certificate, Step, from_json, to_json
from verify.kernel.checker import Theorem, check
from verify.kernel.goal import Rejected
from verify.search.attempt import Search
from verify.search.strategy import decide

NEIGHBOURS = [
    ({"for": "x in (0, oo)", "show": "x + 1/x >= 2"}, [("x >=", "x >"), ("2", "2 + 1e-40"), ("(0", "[0")]),
    ({"for": "x in [-1, 1]", "show": "sqrt(1 - x^2) + x^2 >= 1"}, [(">=", ">"), ("1]", "2]")]),
    ({"for": "x in [0, oo)", "show": "log(1 + x) <= x"}, [("<=", "<"), ("[0", "[-1"), ("1 + x", "1 + 1e-40 + x")]),
    ({"for": "a in [-1, 1]", "show": "psd([[1, a], [a, 1]])"}, [("psd", "pd"), ("[a, 1]", "[0, 1]")]),
    ({"for": "n in integers[0, oo)", "show": "sum(2*i, i in integers[1, n]) == n^2 + n"}, [("[0,", "[-2,")]),
    ({"for": "x in [1, oo)", "eventually": "x", "show": "x^2 >= 10*x"}, [("10*x", "x^2 + 1")]),
    ({"for": "x in [0, 1]", "show": "x^2 < x"}, [("<", "<="), ("[0, 1]", "(0, 1)")]),
    ({"for": "x in [0, 1]", "show": "x/x == 1"}, [("[0", "(0")]),
    ({"for": "x in [0, 1]", "assume": "x^2 > 1", "show": "x == 7"}, [("> 1", ">= 1")]),
]


def proposition(entry, change=("", "")):
    return build_claim({key: text.replace(*change) for key, text in entry.items()}).proposition


def certified(entry):
    certificate = decide(proposition(entry), Search.lasting(20)).certificate
    assert certificate
    return certificate


@pytest.mark.parametrize(("entry", "changes"), NEIGHBOURS)
def test_a_certificate_stands_for_its_claim_alone(entry, changes):
    stored = from_json(json.loads(json.dumps(to_json(certified(entry)))))
    assert check(proposition(entry), stored).verdict == stored.verdict
    for change in changes:
        with pytest.raises(Rejected):
            check(proposition(entry, change), stored)
    for verdict in {"proved", "refuted", "undefined", "vacuous"} - {
        stored.verdict,
        "proved" if stored.verdict == "vacuous" else "",
    }:
        with pytest.raises(Rejected):
            check(proposition(entry), replace(stored, verdict=verdict))


def mutated(entry, rng):
    entry = copy.deepcopy(entry)
    holder, key = entry, rng.choice(["steps", "steps", "terms", "terms", *entry])
    while isinstance(holder[key], list | dict) and holder[key] and rng.random() < 0.85:
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    junk = [
        None,
        True,
        -1,
        1.5,
        "",
        "0",
        "1/0",
        "oo",
        "assumption",
        [],
        {},
        {"t": rng.randrange(40)},
        rng.randrange(40),
    ]
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(junk)
    return entry


@pytest.mark.parametrize(("entry", "changes"), NEIGHBOURS[:5])
def test_no_mutant_proves_a_false_neighbour(entry, changes):
    stored, rng, false = to_json(certified(entry)), random.Random(0), proposition(entry, changes[0])
    for _ in range(120):
        with pytest.raises(Rejected):
            check(false, from_json(mutated(stored, rng)))


def test_steps_must_close_every_goal_and_no_more():
    entry = NEIGHBOURS[0][0]
    certificate = certified(entry)
    for steps in (certificate.steps[:-1], (*certificate.steps, Step("assumption")), ()):
        with pytest.raises(Rejected):
            check(proposition(entry), replace(certificate, steps=steps))


def test_a_lemma_must_be_established():
    claim = proposition({"show": "pi > 4"})
    certificate = Certificate("proved", (Step("assumption"),), lemmas=("other",))
    with pytest.raises(Rejected, match="other"):
        check(claim, certificate)
    with pytest.raises(Rejected):
        check(claim, certificate, {"other": Theorem("proved", proposition({"show": "pi > 3"}).statement)})


@pytest.mark.parametrize(
    ("entry", "witness", "threshold"),
    [
        ({"for": "x in [0, 1]", "show": "x < 2"}, {"x": Num(3)}, None),
        ({"for": "x in [0, 1]", "show": "x < 0"}, {}, None),
        ({"for": "n in integers", "show": "2*n != 1"}, {"n": Num(1) / 2}, None),
        ({"for": "x in [0, 1]", "assume": "1/x > 0", "show": "x > 0"}, {"x": Num(0)}, None),
        ({"for": "x in [0, oo)", "eventually": "x", "show": "x > 5"}, {"x": Num(1)}, None),
        ({"for": "x in [0, oo)", "eventually": "x", "show": "x > 5"}, {"x": Num(1)}, Num(1)),
    ],
)
def test_a_witness_must_be_one(entry, witness, threshold):
    with pytest.raises(Rejected):
        check(proposition(entry), Certificate("refuted", (Step("compute"),), witness, threshold))


def test_the_kernel_loads_no_search_and_no_floating_point_library():
    script = "import sys; from verify.kernel.checker import all_rules; all_rules(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=Path(__file__).parents[3]).split()
    assert not [
        name for name in loaded if name.startswith(("sympy", "mpmath", "numpy", "verify.search", "verify.numeric"))
    ]
