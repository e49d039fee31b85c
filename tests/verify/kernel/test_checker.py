"""Whole certificates: they stand for their own claim, and for no false neighbour, however they are damaged."""

import json
import random
import re
import subprocess
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from symbolic.language.build import TRUE
from symbolic.language.parse import parse
from symbolic.language.sorts import INT, Sort
from symbolic.language.traversal import subterms
from symbolic.language.tree import Expr, Num, Var
from verify.claims.load import build_claim
from verify.kernel.certificate import Certificate, Step, from_json, to_json
from verify.kernel.checker import Theorem, all_rules, check
from verify.kernel.goal import Rejected
from verify.search.core.attempt import Search
from verify.search.strategy import decide

NEIGHBOURS = [
    ({"for": "x in (0, oo)", "show": "x + 1/x >= 2"}, [("x >=", "x >"), ("2", "2 + 1e-40"), ("(0", "[0")]),
    ({"for": "x in (0, oo)", "show": "log(x) < oo"}, [("(0", "[0")]),
    ({"for": "x in [-1, 1]", "show": "sqrt(1 - x^2) + x^2 >= 1"}, [(">=", ">"), ("1]", "2]")]),
    ({"for": "x in [0, oo)", "show": "log(1 + x) <= x"}, [("<=", "<"), ("[0", "[-1"), ("1 + x", "1 + 1e-40 + x")]),
    ({"for": "a in [-1, 1]", "show": "psd([[1, a], [a, 1]])"}, [("psd", "pd"), ("[a, 1]", "[0, 1]")]),
    ({"for": "n in integers[0, oo)", "show": "sum(2*i, i in integers[1, n]) == n^2 + n"}, [("[0,", "[-2,")]),
    ({"for": "x in [1, oo)", "eventually": "x", "show": "x^2 >= 10*x"}, [("10*x", "x^2 + 1")]),
    ({"for": "x in [0, 1]", "show": "sin(x) >= x - x^3/6"}, [("/6", "/7"), ("[0", "[-1")]),
    (
        {"for": "n in integers[0, oo)", "run": "a[k+1] <= a[k] - 1", "show": "a[n] <= a[0] - n"},
        [("<= a[k]", ">= a[k]")],
    ),
    ({"for": "r in (0, 1)", "show": "sum(r^i, i in integers[0, oo)) == 1/(1 - r)"}, [("[0,", "[1,"), ("1)", "1]")]),
    ({"for": "c in (0, oo)", "show": "sup(c*x - x^2, x in reals) <= c^2/4"}, [("<=", "<"), ("- x^2", "+ x^2")]),
    ({"for": "c in (0, oo)", "show": "limit((c*x + 1)/x, x -> oo) == c"}, [("== c", "> c"), ("-> oo", "-> 0")]),
    ({"for": "a in (-1, 1)", "show": "spectral_radius([[0, 1], [a, 0]]) < 1"}, [("(-1", "[-1")]),
    (
        {"for": ["f in smooth_convex(1)", "x in vectors"], "show": "f(x - grad(f, x)) <= f(x) - norm(grad(f, x))^2/2"},
        [("(1)", "(2)"), ("^2/2", "^2")],
    ),
    ({"for": ["f in quadratic(1, 3)", "x in vectors"], "show": "f(x - grad(f, x)) <= f(x)"}, [("3)", "2)")]),
    ({"for": "x in [1, oo)", "eventually": "x", "show": "x^2 <= 10*x"}, [("10*x", "x^3")]),
    ({"for": "x in [0, 1]", "show": "x^2 < x"}, [("<", "<="), ("[0, 1]", "(0, 1)")]),
    ({"for": "x in [0, 1]", "show": "x/x == 1"}, [("[0", "(0")]),
    ({"for": "x in [0, 1]", "assume": "x^2 > 1", "show": "x == 7"}, [("> 1", ">= 1")]),
]


def proposition(entry, change=("", "")):
    return build_claim(json.loads(json.dumps(entry).replace(*change))).proposition


@cache
def certificate_of(claim):
    certificate = decide(claim, Search.lasting(30)).certificate
    assert certificate
    return certificate


def certified(entry):
    return certificate_of(proposition(entry))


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


@pytest.mark.parametrize(("entry", "changes"), NEIGHBOURS)
def test_a_damaged_file_is_rejected_with_a_reason(entry, changes):
    stored, rng, false = json.dumps(to_json(certified(entry))), random.Random(0), proposition(entry, changes[0])
    for _ in range(30):
        damaged = mutated(json.loads(stored), rng)
        with pytest.raises(Rejected, match=r"\w+ \w+"):
            check(false, from_json(damaged))


def rearranged(steps, rng):
    """Well formed, but with a step dropped, moved, repeated or replaced, or with one argument taken from elsewhere."""
    steps, i, other = list(steps), rng.randrange(len(steps)), rng.choice(steps)
    pool = [part for step in steps for part in step.arguments]
    pool += [node for part in pool if isinstance(part, Expr) for node in subterms(part)]

    def varied(argument):
        if isinstance(argument, tuple) and argument:
            j = rng.randrange(len(argument))
            return (*argument[:j], *[varied(argument[j])] * rng.choice((0, 1, 1, 1)), *argument[j + 1 :])
        if type(argument) in (bool, int):
            return not argument if isinstance(argument, bool) else argument + rng.choice((-1, 1))
        return rng.choice([*(part for part in pool if type(part) is type(argument)), argument])

    match rng.randrange(7):
        case 0:
            del steps[i]
        case 1:
            steps.insert(rng.randrange(len(steps)), steps.pop(i))
        case 2:
            steps.insert(i, other)
        case 3:
            steps[i] = Step(rng.choice(sorted(all_rules())), steps[i].arguments)
        case _:
            steps[i] = Step(steps[i].rule, varied(steps[i].arguments))
    return tuple(steps)


@pytest.mark.parametrize(("entry", "changes"), NEIGHBOURS)
def test_no_rearrangement_stands_for_a_false_neighbour(entry, changes):
    certificate, rng = certified(entry), random.Random(0)
    for false in [proposition(entry, change) for change in changes] * (30 // len(changes)):
        steps = rearranged(certificate.steps, rng)
        with pytest.raises(Rejected):
            check(false, replace(certificate, steps=steps))


BLANK = {"verdict": "proved", "witness": {}, "threshold": None, "lemmas": [], "steps": [], "terms": []}
X = ["variable", "x", "real", None, False]


@pytest.mark.parametrize(
    "entry",
    [
        *(None, 3, "proved", [], {}, BLANK | {"verdict": "checked"}, BLANK | {"lemmas": ["a", 1]}),
        *(BLANK | {"steps": [step]} for step in ([], 1, ["have", {"t": 0}])),
        *(BLANK | {"terms": [["number", text]]} for text in ("1/0", "0.5", " 1", "1e9", 1)),
        *(BLANK | {"terms": [["variable", "x", kind, None, False]]} for kind in ("infinity", "domain", "ordinal")),
        *(BLANK | {"terms": [["variable", "x", "real", shape, False]]} for shape in ([0, 1], [None, -1], [1], "2")),
        BLANK | {"terms": [["variable", "x", "integer", [2, 2], False]]},
        *(BLANK | {"terms": [X, ["apply", *rest]]} for rest in (("neg", [1]), ("neg", [-1]), ("not", [0]), ("?", []))),
        BLANK | {"terms": [X, ["apply", "true", []], ["apply", "whole", []], ["bind", "forall", [0], [2], 1]]},
        BLANK
        | {"terms": [["variable", "i", "integer", None, False], ["number", "1"], ["bind", "sequence", [0, 1], [], 1]]},
    ],
)
def test_the_reader_refuses_what_the_writer_cannot_write(entry):
    with pytest.raises(Rejected):
        from_json(entry)


def test_every_kind_of_term_and_argument_is_read_back():
    variables = (Var("M", Sort("complex", (None, 1))), Var("a", INT.sequences), parse("sum(i/3, i in integers[1, oo))"))
    certificate = Certificate("refuted", (Step("r", (variables, None, True, -1, "s")),), {"x": Num(-2)}, Num(3), ("l",))
    assert from_json(json.loads(json.dumps(to_json(certificate)))) == certificate


@pytest.mark.parametrize(
    "step",
    [
        Step("assumption", (1,)),
        *(Step("compute", (stage,)) for stage in (True, 1.0, "1", None)),
        *(Step("keep", (kept,)) for kept in (TRUE, (1,), (TRUE, None), [])),
        Step("fix", (TRUE,)),
        Step("rewrite", (TRUE, TRUE, 1)),
        Step("definite", (TRUE, "guess")),
        *(Step("coefficients", ((bounds,),)) for bounds in ((TRUE, None), (TRUE, None, 1), (TRUE, None, None, None))),
    ],
)
def test_an_argument_must_have_its_type(step):
    with pytest.raises(Rejected, match="damaged"):
        check(proposition({"show": "1 < 2"}), Certificate("proved", (step,)))


def test_an_unknown_rule_is_named():
    with pytest.raises(Rejected, match=re.escape("step 1 (believe): there is no such rule")):
        check(proposition({"show": "1 < 2"}), Certificate("proved", (Step("believe"),)))


def test_steps_must_close_every_goal_and_no_more():
    entry = NEIGHBOURS[0][0]
    certificate = certified(entry)
    for steps in (certificate.steps[:-1], (*certificate.steps, Step("assumption")), ()):
        with pytest.raises(Rejected, match=r"goal open|after the end"):
            check(proposition(entry), replace(certificate, steps=steps))


def test_a_lemma_must_be_established():
    claim = proposition({"show": "pi > 4"})
    certificate = Certificate("proved", (Step("assumption"),), lemmas=("other",))
    with pytest.raises(Rejected, match="`other`, which is not established"):
        check(claim, certificate)
    with pytest.raises(Rejected):
        check(claim, certificate, {"other": Theorem("proved", proposition({"show": "pi > 3"}).statement)})


def test_the_kernel_loads_no_search_and_no_floating_point_library():
    script = "import sys; from verify.kernel.checker import all_rules; all_rules(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=Path(__file__).parents[3]).split()
    assert not [
        name for name in loaded if name.startswith(("sympy", "mpmath", "numpy", "verify.search", "verify.numeric"))
    ]
