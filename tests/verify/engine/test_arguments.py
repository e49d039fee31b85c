"""Links, givens, points of the domain, constants and proof steps, as the command reports and stores them."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from verify.claims.writing import file_text

QUICK = ("--jobs", "1", "--json")
STORE = ("--certificates", "c.json")
POSITIVE, STEPS = "exists C in (0, oo)", "k in integers[1, oo)"

LINES = """
[context.decay]
for = "q in (0, 1)"
run = ["a[0] = 1", "a[k+1] = q*a[k]"]

[[claim]]
id = "positive"
context = "decay"
for = "k in integers[0, oo)"
show = "a[k] > 0"

[[claim]]
id = "slip"
context = "decay"
given = "positive"
for = "n in integers[0, oo)"
show = "a[n+1] == q*a[n] <= q^2*a[n] <= a[n]"
expect = "refuted"

[context.pair]
for = "x, y in reals"

[[claim]]
id = "cited"
context = "pair"
show = "x <= y"
expect = "refuted"

[[claim]]
id = "follows"
context = "pair"
given = "cited"
show = "x^3 <= y^3"

[[claim]]
id = "further"
context = "pair"
given = "follows"
show = "x^3 < y^3 + 1"

[[claim]]
id = "does-not-follow"
context = "pair"
given = "cited"
show = "x^2 <= y^2"
expect = "refuted"

[[claim]]
id = "misused"
for = "x, y in reals"
show = "x^3 <= y^3"
proof = "use follows"
expect = "refuted"
"""


@pytest.fixture
def ask(command):
    def asked(show, *domains, **keys):
        Path("a.toml").write_text(file_text({}, [{"id": "a", "for": list(domains), "show": show, **keys}]), "utf-8")
        found = command("check", "a.toml", *QUICK, *STORE).claims["a"]
        again = command("replay", "a.toml", *QUICK, *STORE).claims["a"]
        if found["verdict"] not in ("checked", "undecided"):
            kept = ("verdict", "witness", "chosen", "best", "inhabited")
            assert [again[key] for key in kept] == [found[key] for key in kept]
            assert link_verdicts(again) == link_verdicts(found)
        assert not found["faults"]
        return found

    return asked


def link_verdicts(claim):
    return [link["verdict"] for link in claim["links"]]


def test_the_false_link_is_named_with_its_sides(ask, command):
    found = ask("0 < x <= x^2 and x^2 < x^2 + 1", "x in {1/2}")
    assert (found["verdict"], link_verdicts(found)) == ("refuted", ["proved", "refuted", "proved"])
    link = found["links"][1]
    assert (link["left"], link["relation"], link["right"]) == ("x", "<=", "x^2")
    assert (link["sides"][0]["left"], link["sides"][0]["right"]) == ("0.5", "0.25")
    assert "link 2: x <= x^2" in command("check", "a.toml", "--jobs", "1").out
    command("report", "a.toml", "--out", "out", "--no-repairs", "--points", "20", *QUICK)
    assert r"\vcfield{Link 2}is \vcverdict{refuted}" in Path("out/appendix.tex").read_text("utf-8")


def test_no_link_assumes_another(ask):
    assert link_verdicts(ask("x > 1 and x > 0", "x in reals")) == ["refuted", "refuted"]


def test_a_false_link_does_not_refute_a_claim_that_has_no_value_there(ask):
    found = ask("1/x^2 > 0 and x != 0", "x in reals")
    assert (found["verdict"], link_verdicts(found)) == ("undefined", ["undefined", "refuted"])


def test_an_edit_to_one_link_leaves_the_others_certified(ask, command):
    ask("2*x <= x^2 + 1 <= x^2 + 2", "x in reals")
    Path("a.toml").write_text(Path("a.toml").read_text().replace("x^2 + 2", "x^2"))
    run = command("replay", "a.toml", *QUICK, *STORE)
    assert (run.status, json.loads(run.out)["rejected"]) == (1, ["a"])
    assert (run.claims["a"]["verdict"], link_verdicts(run.claims["a"])) == ("undecided", ["proved", "undecided"])


def test_a_certificate_for_a_whole_chain_proves_its_links(ask, command):
    ask("2*x <= x^2 + 1 <= x^2 + 2", "x in reals", proof="have (x - 1)^2 >= 0")
    entry = json.loads(Path("c.json").read_text())["certificates"]["a"]
    released = {key: entry[key] for key in ("verdict", "witness", "threshold", "lemmas", "steps", "terms")}
    Path("c.json").write_text(json.dumps({"format": 1, "certificates": {"a": released}}))
    found = command("replay", "a.toml", *QUICK, *STORE).claims["a"]
    assert (found["verdict"], link_verdicts(found), found["inhabited"]) == ("proved", ["proved"] * 2, {"x": "1"})


def test_givens_are_assumed_listed_and_flagged(command):
    Path("a.toml").write_text(LINES)
    run = command("check", "a.toml", *QUICK, *STORE)
    slip, further = run.claims["slip"], run.claims["further"]
    assert run.status == 0 == command("replay", "a.toml", *QUICK, *STORE).status
    assert (link_verdicts(slip), slip["lemmas"]) == (["proved", "refuted", "proved"], ["positive"])
    assert (slip["given"], slip["unproved_given"]) == (["positive"], {})
    assert (further["given"], further["unproved_given"]) == (["follows"], {"cited": "refuted"})
    x, y = map(Fraction, run.claims["does-not-follow"]["witness"].values())
    assert x <= y and x**2 > y**2
    alone = command("check", "a.toml", "--only", "further", "--jobs", "1").out
    assert "rests on what is not proved: cited (refuted)" in alone


def test_a_witness_that_left_out_a_given_falls_with_it(command):
    Path("a.toml").write_text(LINES)
    command("check", "a.toml", *QUICK, *STORE, "--only", "slip")
    store = json.loads(Path("c.json").read_text())
    del store["certificates"]["positive"]
    Path("c.json").write_text(json.dumps(store))
    assert command("replay", "a.toml", *QUICK, *STORE, "--only", "slip").claims["slip"]["verdict"] == "undecided"


def test_a_proof_comes_with_a_point_beyond_its_threshold(ask):
    found = ask("x^2 >= 10*x", "x in [1, oo)", assume="x != 10", eventually="x")
    assert Fraction(found["inhabited"]["x"]) >= Fraction(found["threshold"]) and found["inhabited"]["x"] != "10"


def test_a_stored_proof_of_a_claim_that_has_become_empty_is_vacuous(ask, command):
    ask("h^2 >= 0", "h in (0, 1)", assume="2*h > 1")
    Path("a.toml").write_text(Path("a.toml").read_text().replace("2*h > 1", "h > 2"))
    for call in ("replay", "check"):
        run = command(call, "a.toml", *QUICK, *STORE)
        assert (run.status, run.claims["a"]["verdict"], run.claims["a"]["inhabited"]) == (1, "vacuous", None)


def test_a_proof_with_no_point_says_so(command):
    hidden = ("ask", "x^2 >= 0", "--for", "x in reals", "--assume", "x == cos(x)")
    assert command(*hidden).out.startswith("proved: no point of its domain was found")


@pytest.mark.parametrize(
    ("show", "domains", "keys", "chosen"),
    [
        ("3*k^2 + 5*k <= C*k^2", (POSITIVE, STEPS), {"proof": "choose C = 8"}, {"C": "8"}),
        ("3*k^2 + 5*k <= C*k^2", (POSITIVE, STEPS), {"proof": "choose C = 7"}, {"C": "10"}),
        ("x <= C", ("r in (0, 1)", POSITIVE, "x in [0, 1/r]"), {}, {"C": "1/r"}),
        (
            "1/n <= eps",
            ("eps in (0, oo)", "exists N in integers[1, oo)", "n in integers[N, oo)"),
            {},
            {"N": "ceil(1/eps)"},
        ),
        ("x <= C*x^2", (POSITIVE, "x in (0, oo)"), {"assume": "x >= 1/2"}, {"C": "2"}),
    ],
)
def test_a_constant_is_chosen(ask, show, domains, keys, chosen):
    found = ask(show, *domains, **keys)
    assert (found["verdict"], found["chosen"]) == ("proved", chosen)


@pytest.mark.parametrize(
    ("show", "domains", "keys"),
    [
        ("k^2 <= C*k", (POSITIVE, STEPS), {}),
        ("k <= C", (POSITIVE, STEPS), {"proof": "choose C = k"}),
        ("1/(1 - r) <= C", (POSITIVE, "r in (0, 1)"), {}),
        ("x < 0", (POSITIVE, "x in [C, 1]"), {"proof": "choose C = 2"}),
        ("x == 17", (POSITIVE, "x in reals"), {"assume": "x^2 <= 1 - C", "proof": "choose C = 2"}),
        ("a[k] <= C/k^2", (POSITIVE, STEPS), {"run": ["a[0] = 1", "a[k+1] = a[k]*(k + 1)/(k + 2)"]}),
        (
            "norm(grad(f, x)) <= C*norm(x - xstar)",
            (POSITIVE, "L in (0, oo)", "f in smooth_convex(L)", "x in vectors"),
            {},
        ),
        ("x^2 <= C*x", (POSITIVE, "x in [1, oo)"), {"eventually": "x"}),
    ],
)
def test_a_constant_wins_neither_by_emptiness_nor_by_looking_ahead(ask, show, domains, keys):
    found = ask(show, *domains, **keys)
    assert (found["verdict"], found["chosen"], "C" in found["witness"]) == ("refuted", None, False)


@pytest.mark.parametrize(
    ("show", "domains", "best", "side"),
    [
        ("x*(1 - x) <= c", ("least c in (0, oo)", "x in [0, 1]"), "1/4", -1),
        ("abs(1 - s*L) <= 1", ("greatest c in (0, oo)", "L in (0, oo)", "s in (0, c/L]"), "2", 1),
        ("k/(k + 1) < c", ("least c in (0, oo)", STEPS), "1", -1),
    ],
)
def test_the_best_constant_is_certified_on_both_sides(ask, show, domains, best, side):
    found = ask(show, *domains)["best"]
    assert found["holds_at"] == best
    assert 0 < side * (Fraction(found["fails_at"]) / Fraction(best) - 1) <= Fraction(1, 10**6)


def test_a_constant_that_nothing_beats_is_not_called_best(ask, command):
    assert ask("x <= c", "least c in [3, oo)", "x in [0, 1]")["best"] == {
        "holds_at": "3",
        "fails_at": None,
        "witness": None,
    }
    assert "not shown to be the least" in command("check", "a.toml", "--jobs", "1").out


def test_a_distant_failure_does_not_make_a_constant_best(ask, command):
    ask("x <= c", "least c in (0, oo)", "x in [0, 1]")
    Path("a.toml").write_text(Path("a.toml").read_text() + 'proof = "choose c = 2"\n')
    near = json.loads(Path("c.json").read_text())["certificates"]["a"]["fails_at"]
    Path("c.json").unlink()
    command("check", "a.toml", *QUICK, *STORE)
    store = json.loads(Path("c.json").read_text())
    store["certificates"]["a"]["fails_at"] = near
    Path("c.json").write_text(json.dumps(store))
    best = command("replay", "a.toml", *QUICK, *STORE).claims["a"]["best"]
    assert (best["holds_at"], best["fails_at"]) == ("2", None)


def test_ask_prints_the_best_constant(command):
    out = command("ask", "x*exp(-x) <= c", "--for", "least c in (0, oo)", "--for", "x in [0, oo)").out
    assert out.startswith("proved: the least c is 1/e")


def test_choose_serves_an_exists_in_the_statement(ask):
    found = ask("exists(y^3 - 7*y == x^9 - 7*x^3, y in reals)", "x in reals", proof="choose y = x^3")
    assert found["verdict"] == "proved"


def test_each_step_answers(command):
    steps = ("have x > 0", "have x > 3", "substitute s = sqrt(x)", "have s > 2")
    options = [word for step in steps for word in ("--proof", step)]
    found = command("ask", "x + 1/x >= 2", "--for", "x in (1, oo)", *options, "--json").claims["claim"]["steps"]
    assert [step["outcome"] for step in found] == ["not needed", "false", "not needed", "false"]
    assert 1 < Fraction(found[1]["point"]["x"]) <= 3 and 1 < Fraction(found[3]["point"]["x"]) <= 4


def test_check_tells_of_a_false_step_in_a_proved_claim(ask, command):
    run = ["a[0] = 1", "a[k+1] = a[k]/2"]
    found = ask("a[k] > 0", "k in integers[0, oo)", run=run, proof="invariant k: a[k] >= 1/4")
    assert (found["verdict"], found["steps"][0]["outcome"], found["steps"][0]["point"]) == (
        "proved",
        "false",
        {"k": "3"},
    )
    assert "step 1 is false at k = 3" in command("check", "a.toml", "--jobs", "1").out


def test_the_open_goal_is_the_steps_and_in_the_authors_names(command):
    question = ("g(x) + 1 > 0", "--for", "x in (0, oo)", "--for", "y in (0, 1)", "--timeout", "1")
    hard = ("--let", "g(x) = sum(sin(j*x)/j, j in integers[1, n])^2 + sum(cos(j*x)/j, j in integers[1, n]) + 1")
    run = command("ask", *question, "--for", "n in integers[1, oo)", *hard, "--proof", "have g(x) >= 0", "--json")
    assert run.claims["claim"]["stuck"]["goal"] == "0 <= g(x)"
    assert not any("y" in hypothesis for hypothesis in run.claims["claim"]["stuck"]["hypotheses"])


def test_only_what_is_established_is_said(command):
    assert "> 0 is true" in command("ask", "not (x > 0)", "--for", "x in (0, 1)").out
    sampled = "forall(abs(D) < 1 implies 1 - M*D != 0, D in reals) iff abs(M) <= 1"
    found = command("ask", sampled, "--for", "M in reals", "--grid-only", "--timeout", "1", "--json").claims["claim"]
    assert found["suspect"] is None and found["grid"]["outcome"] != "violated"


def test_checked_gives_its_reach_and_no_trivial_tightest_point(command):
    out = command("ask", "k*x <= k^2*x", "--for", "k in integers[0, 40]", "--for", "x in [0, 1]", "--grid-only").out
    assert "k from 0 to 40" in out and "there" in out and " 0 <= 0" not in out


def test_a_long_run_ends_with_its_false_statements_and_cuts_nothing_in_a_pipe(command):
    source = "A source whose name is a good deal longer than the column that a terminal gives it"
    claims = [{"id": f"c{n}", "source": source, "show": f"{n} != 3"} for n in range(14)]
    Path("a.toml").write_text(file_text({}, claims), "utf-8")
    last = command("check", "a.toml", "--jobs", "1").out.splitlines()[-1]
    assert last.split()[:2] == ["refuted", "c3"] and source in last
