"""How the stages' answers are put together. The grid and the search are scripted; the kernel is the real one."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from symbolic.language.tree import Num, Var
from verify.claims.load import build_claim
from verify.engine import stages
from verify.engine.checking import check_claims
from verify.engine.replay import replay_claims
from verify.engine.settings import Settings
from verify.engine.stages import Proposal
from verify.engine.workers import OUT_OF_TIME, Failure, Pool
from verify.kernel.goal import Goal
from verify.numeric.results import GridReport, Reading

SQUARE = build_claim({"id": "square", "for": "x in reals", "show": "x^2 >= 0"})
HOLDS = GridReport("holds", 50, 2000)
VIOLATED = GridReport("violated", 50, violation=Reading({Var("x"): Num(3)}, (), None), reason="it fails")


class Scripted(Pool):
    """Answers the calls of the named stages from lists, and runs the others in this process."""

    def __init__(self, **script):
        super().__init__()
        self.script, self.calls = script, []

    def run(self, waiting):
        while waiting:
            task, outcome = waiting.popleft(), None
            try:
                while True:
                    call = task.send(outcome)
                    name = call.function.func.__name__
                    self.calls.append((name, call))
                    value = self.script[name].pop(0) if name in self.script else call.function()
                    outcome = value, call.seconds if value is OUT_OF_TIME else 0.01
            except StopIteration as end:
                yield end.value


def entry_of(claim):
    return stages.search(claim.proposition, (), {}, 20, True, False).entry


def result(claim=SQUARE, stored=None, settings=None, **script):
    if "grid" in script:
        script["grid"] = [each if isinstance(each, Failure) else (each, "") for each in script["grid"]]
    pool = Scripted(**script)
    (found,) = check_claims([claim], settings or Settings(timeout=10), pool, stored and {claim.id: stored})
    return found, pool


def test_a_search_that_is_killed_leaves_checked():
    assert result(grid=[HOLDS, HOLDS], search=[OUT_OF_TIME])[0].verdict == "checked"


def test_a_grid_that_is_killed_leaves_most_of_the_time_to_the_proof():
    found, pool = result(grid=[OUT_OF_TIME])
    assert found.verdict == "proved"
    assert dict(pool.calls)["search"].seconds > 6


def test_a_proof_has_a_cross_check_and_the_full_grid_only_on_request():
    assert result()[0].grid.libraries == {"mpmath": 200}
    assert result(settings=Settings(full_grid=True))[0].grid.points >= 2000


def test_a_grid_that_gave_way_keeps_its_share():
    gave_way = GridReport("unknown", 50, complete=False)
    found, pool = result(grid=[gave_way, HOLDS], search=[OUT_OF_TIME])
    assert found.verdict == "checked" and pool.calls[-1][1].seconds > 1


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ({"for": "x in reals", "assume": "x^2*(x - 1)^2*exp(x) <= 0"}, "undecided"),
        ({"for": "x in integers[1, 3]"}, "checked"),
        ({"for": "x in {1/2}"}, "checked"),
    ],
)
def test_a_few_points_are_evidence_only_if_they_are_all(claim, verdict):
    found, _ = result(build_claim({**claim, "show": "x < 5"}), search=[Proposal()])
    assert (found.verdict, 0 < found.grid.points < 5) == (verdict, True)


def test_a_violation_that_a_large_grid_finds_is_confirmed():
    false = build_claim({"for": "x in reals", "show": "x^3 <= 1"})
    script = {"grid": [HOLDS, VIOLATED], "search": [Proposal(), Proposal(entry_of(false))]}
    found, pool = result(false, settings=Settings(points=10**6), **script)
    assert found.verdict == "refuted"
    assert dict(pool.calls)["search"].function.args[1][-1].values == {"x": Num(3)}


def test_undecided_gives_both_reasons():
    found, _ = result(grid=[OUT_OF_TIME] * 2, search=[OUT_OF_TIME])
    assert found.evidence.reason == "the search ran out of time; the grid ran out of time"


def test_the_stuck_goal_is_kept():
    goal = Goal.of((), SQUARE.proposition.statement)
    assert result(grid=[HOLDS] * 2, search=[Proposal(stuck=goal)])[0].stuck == goal


@pytest.mark.parametrize(("grid", "proposal"), [(VIOLATED, Proposal()), (HOLDS, Proposal(suspect={"x": Num(3)}))])
def test_an_unconfirmed_violation_is_only_suspected(grid, proposal):
    found, _ = result(grid=[grid] * 2, search=[proposal])
    assert (found.verdict, found.witness, found.evidence.suspect.point) == ("undecided", None, {"x": Num(3)})


def test_the_search_is_not_believed():
    false = build_claim({"for": "x in reals", "show": "x^3 >= 0"})
    found, _ = result(false, grid=[HOLDS] * 2, search=[Proposal(entry_of(SQUARE))])
    assert found.verdict == "checked"
    assert "the kernel rejects" in found.faults[0]


def test_a_grid_that_contradicts_a_proof_is_a_fault_and_no_verdict():
    found, _ = result(grid=[VIOLATED], search=[Proposal(entry_of(SQUARE))])
    assert found.verdict == "undecided"
    assert "the grid contradicts it" in found.faults[0]


def test_an_estimate_does_not_outweigh_a_proof():
    found, _ = result(grid=[replace(VIOLATED, estimated=True)], search=[Proposal(entry_of(SQUARE))])
    assert found.verdict == "proved"


def test_undefined_is_withheld_if_the_claim_seems_false_elsewhere():
    pole = build_claim({"for": "x in reals", "show": "x/x == 1"})
    assert result(pole, grid=[VIOLATED], search=[Proposal(entry_of(pole))])[0].verdict == "undecided"


def test_a_stored_certificate_spares_the_search():
    found, _ = result(stored=entry_of(SQUARE), grid=[HOLDS], search=[])
    assert (found.verdict, found.evidence.replayed) == ("proved", True)


def test_a_stored_verdict_is_not_believed():
    lie = json.dumps({**json.loads(entry_of(SQUARE)), "verdict": "vacuous"})
    found, _ = result(stored=lie)
    assert (found.verdict, found.evidence.replayed, found.faults) == ("proved", False, ())


def test_a_stored_undefined_does_not_hide_a_counterexample():
    before, after = (build_claim({"for": "x in reals", "show": show}) for show in ("x/x == 1", "x/x == 2"))
    assert result(after, stored=entry_of(before))[0].verdict == "refuted"


def test_a_large_grid_comes_after_the_search_with_time_of_its_own():
    found, pool = result(settings=Settings(points=10**6), grid=[HOLDS, replace(HOLDS, points=10**6)])
    assert found.grid.points == 10**6
    assert [name for name, _ in pool.calls[:4]] == ["grid", "search", "_confirm", "grid"]
    assert pool.calls[3][1].seconds > 100


def test_a_lemma_runs_first_and_is_passed_on_only_if_proved():
    false = build_claim({"id": "false", "show": "1 > 2"})
    user = build_claim({"id": "user", "for": "y in reals", "show": "y^2 >= 0", "proof": ["use square", "use false"]})
    pool = Scripted()
    results = list(check_claims([user, SQUARE, false], Settings(points=10), pool))
    assert [each.claim.id for each in results] == ["square", "false", "user"]
    assert list([call for name, call in pool.calls if name == "search"][-1].function.args[2]) == ["square"]


def test_certificates_that_rest_on_each_other_prove_nothing():
    claims = [replace(SQUARE, id=name) for name in "ab"]
    entry = json.loads(entry_of(SQUARE))
    stored = {"a": json.dumps({**entry, "lemmas": ["b"]}), "b": json.dumps({**entry, "lemmas": ["a"]})}
    assert [each.verdict for each in replay_claims(claims, stored, 10, Scripted())] == ["undecided"] * 2


def test_a_result_is_not_a_truth_value():
    with pytest.raises(TypeError, match="six verdicts"):
        bool(result(grid=[HOLDS] * 2, search=[Proposal()])[0])


MIXED = """
claim = [
  {id = "mean", for = "x, y, z in (0, oo)", show = "x + y + z >= 4*(x*y*z)^(1/3)"},
  {id = "pole", for = "a, b in reals", show = "(a^2 - b^2)/(a - b) == a + b"},
  {id = "power", for = ["r in (0, 1)", "t in integers[1, oo)"], show = "norm([[r, 1], [0, r]]^t) <= 2"},
  {id = "square", for = "u, v in reals", show = "2*u*v <= u^2 + v^2"},
]
"""


def test_the_answers_do_not_depend_on_the_workers_or_the_hash_seed(python):
    Path("a.toml").write_text(MIXED)
    answers = []
    for seed, options in (("1", ["--jobs=1"]), ("2", ["--jobs=2", "--start-method=spawn"])):
        call = [python, "-m", "verify", "check", "a.toml", "--json", "--timeout=100", "--points=100", *options]
        run = subprocess.run(call, capture_output=True, env=os.environ | {"PYTHONHASHSEED": seed})
        answers.append(
            [(each["verdict"], each["witness"], each["points"]) for each in json.loads(run.stdout)["claims"]]
        )
    assert answers[0] == answers[1]
    assert [verdict for verdict, *_ in answers[0]] == ["refuted", "undefined", "refuted", "proved"]


@pytest.mark.parametrize(
    ("show", "verdict"),
    [
        ("9^9^9^9 > 1", "proved"),
        ("factorial(10^12) < 10^12", "refuted"),
        ("det(eye(10^6)) == 1", "proved"),
        ("a[10^12] > 0", "proved"),
    ],
)
def test_huge_input_gets_its_verdict_or_none(show, verdict):
    claim = build_claim({"show": show, "run": ["a[0] = 1", "a[k+1] = a[k]/2"]})
    with Pool(1, "fork" if sys.platform == "linux" else "spawn") as pool:
        (found,) = check_claims([claim], Settings(timeout=0.5), pool)
    assert found.verdict in (verdict, "undecided") and not found.faults
