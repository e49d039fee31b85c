import json
import shutil
from pathlib import Path

import pytest

CLAIMS = """
[[claim]]
id = "true"
source = "[bold]Lemma\\u001b[31m 1"
for = "x in reals"
show = "x^2 + 1 >= 2*x"

[[claim]]
id = "false"
for = "t in integers[1, oo)"
show = "t^2 != 49"
expect = "refuted"

[[claim]]
id = "pole"
for = "x in [0, 1]"
show = "x/x == 1"
expect = "undefined"

[[claim]]
id = "empty"
for = "x in [1, 0]"
show = "x == 5"
expect = "vacuous"

[[claim]]
id = "user"
for = "y in reals"
show = "y^2 + 2 > 2*y"
proof = "use true with x = y"
"""
VERDICTS = {"true": "proved", "false": "refuted", "pole": "undefined", "empty": "vacuous", "user": "proved"}
QUICK = ("--points", "20", "--jobs", "1")
STORE = ("--certificates", "c.json")


@pytest.fixture(autouse=True)
def claim_file(command):
    Path("a.toml").write_text(CLAIMS)


def verdicts(run):
    return {name: claim["verdict"] for name, claim in run.claims.items()}


def stored():
    return json.loads(Path("c.json").read_text())["certificates"]


@pytest.mark.parametrize("workers", [("--jobs", "1"), ("--jobs", "2", "--start-method", "spawn")])
def test_json_follows_the_contract(command, workers):
    run = command("check", "a.toml", "--json", "--digits", "30", "--points", "25", *workers)
    assert (run.status, run.err, json.loads(run.out)["schema"]) == (0, "", 1)
    assert list(verdicts(run).items()) == list(VERDICTS.items())
    assert [claim["witness"] for claim in run.claims.values()] == [None, {"t": "7"}, {"x": "0"}, None, None]
    assert run.claims["true"]["points"] >= 25
    assert (run.claims["true"]["digits"], run.claims["true"]["threshold"]) == (30, None)


def test_status_0_still_says_what_is_false_and_text_stays_text(command):
    run = command("check", "a.toml", *QUICK)
    assert run.status == 0
    assert "1 statement is false." in run.out
    assert "[bold]Lemma" in run.out
    assert "\x1b" not in run.out


def test_an_unexpected_verdict_is_status_1(command):
    Path("a.toml").write_text(CLAIMS.replace('expect = "refuted"', ""))
    run = command("check", "a.toml", "--only", "false", *QUICK)
    assert run.status == 1
    assert "at t = 7" in run.out


def test_grid_only_refutes_but_does_not_prove(command):
    run = command("check", "--json", "a.toml", "--grid-only", "--only", "true", "false", *QUICK)
    assert verdicts(run) == {"true": "checked", "false": "refuted"}


def test_grid_values(command):
    run = command("check", "a.toml", "--json", "--only", "true", "--grid", "x=1/2,max(1, 2),1e3")
    assert run.claims["true"]["points"] == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("check missing.toml", "cannot read the file"),
        ("check a.toml --only ture", "did you mean `true`?"),
        ("check --only true a.toml", "no claim has the id"),
        ("check a.toml --grid z=1", "no claim has a variable `z`"),
        ("check a.toml --grid x", "write a name and its values"),
        ("check a.toml --grid x=1,y", "`y` is not declared"),
        ("check a.toml --grid x=oo", "a finite number"),
        ("check a.toml --digits 0", "--digits must be"),
        ("check a.toml --points -1", "--points must be"),
        ("check a.toml --timeout nan", "--timeout must be"),
        ("check a.toml --jobs 0", "positive whole number"),
        ("check a.toml --certificates a.toml", "is not a file of certificates"),
        ("check a.toml --certificates a.toml/c.json", "is not a folder"),
        ("replay a.toml --certificates c.json", "cannot read c.json"),
        ("report a.toml --out a.toml", "is not a folder"),
        ("a.toml", "verify-claims check a.toml"),
        ("chekc", "invalid choice"),
        ("ask x>0", "`x` is not declared"),
        ("init a.toml", "exists already"),
        ("derive", "give either a name"),
        ("derive adam", "no method is called `adam`"),
        ("derive polyak --kappa 1", "more than 1"),
        ("derive --run x[k+1]=x[k]-grad(f,x[k])/norm(grad(f,x[k]))", "not linear on quadratics"),
    ],
)
def test_a_call_that_cannot_be_read_is_status_2(command, call, message):
    run = command(*call.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert Path("a.toml").read_text() == CLAIMS


def test_certificates_are_stored_replayed_and_tied_to_their_statements(command):
    command("check", "a.toml", *STORE, *QUICK)
    run = command("replay", "a.toml", *STORE, "--json")
    assert (run.status, verdicts(run), run.claims["false"]["witness"]) == (0, VERDICTS, {"t": "7"})
    assert verdicts(command("replay", "a.toml", *STORE, "--json", "--only", "user")) == {"user": "proved"}

    Path("a.toml").write_text(CLAIMS.replace("x^2 + 1 >=", "x^2 + 1 >"))
    run = command("replay", "a.toml", *STORE, "--json")
    assert (run.status, verdicts(run)) == (1, {**VERDICTS, "true": "undecided", "user": "undecided"})

    before = stored()
    command("check", "a.toml", *STORE, *QUICK, "--only", "true")
    assert stored()["true"]["verdict"] == "refuted"
    assert {**stored(), "true": None} == {**before, "true": None}
    run = command("check", "a.toml", *STORE, *QUICK, "--json")
    assert [name for name, claim in run.claims.items() if claim["replayed"]] == ["true", "false", "empty"]


@pytest.mark.parametrize("entries", [{"true": None}, {"true": {"verdict": "proved"}}, {"true": {"lemmas": [[]]}}])
def test_a_damaged_entry_is_status_1(command, entries):
    Path("c.json").write_text(json.dumps({"format": 1, "certificates": entries}))
    run = command("replay", "a.toml", *STORE, "--json")
    assert (run.status, set(verdicts(run).values())) == (1, {"undecided"})


def test_only_also_checks_and_stores_the_lemmas(command):
    assert verdicts(command("check", "a.toml", *STORE, *QUICK, "--json", "--only", "user")) == {"user": "proved"}
    assert set(stored()) == {"true", "user"}
    assert command("replay", "a.toml", *STORE, "--only", "true", "user").status == 0


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("", "", 0),
        ('expect = "refuted"', "", 1),
        ('expect = "refuted"', 'expect = "checked"', 1),
        ('expect = "vacuous"', 'expect = "vacuous"\n[[claim]]\nid = "new"\nshow = "1 < 2"', 1),
        ('expect = "vacuous"', 'expect = "vacuous"\n[[claim]]\nid = "new"\nshow = "1 < 2"\nexpect = "checked"', 0),
    ],
)
def test_replay_passes_only_if_each_claim_has_by_certificate_what_it_expects(command, old, new, status):
    command("check", "a.toml", *STORE, *QUICK)
    Path("a.toml").write_text(CLAIMS.replace(old, new))
    assert command("replay", "a.toml", *STORE).status == status


def test_replay_fails_on_an_empty_store(command):
    Path("c.json").write_text('{"format": 1, "certificates": {}}')
    run = command("replay", "a.toml", *STORE, "--json")
    assert (run.status, json.loads(run.out)["unconfirmed"]) == (1, list(VERDICTS))


def test_the_starter_file_checks(command):
    assert command("init").status == 0
    run = command("check", "paper.claims.toml", "--json", *QUICK)
    assert (run.status, sorted(verdicts(run).values())) == (0, ["proved", "proved", "proved", "refuted"])


def test_ask_with_no_variables_has_the_empty_witness(command):
    assert command("ask", "1 > 2", "--json").claims["claim"]["witness"] == {}


def test_a_statement_may_start_with_a_minus_sign(command):
    assert command("ask", "-x^2<=0", "--for", "x in reals", *QUICK).out == "proved\n"


def test_a_report_is_written_without_tex_and_pdf_says_what_to_install(command, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    run = command("report", "a.toml", "--out", "new/folder", "--pdf", "--json", *QUICK)
    assert (run.status, verdicts(run)) == (2, VERDICTS)
    assert "texlive-latex-extra" in run.err
    assert sorted(path.name for path in Path("new/folder").iterdir()) == ["appendix.tex", "report.tex"]


def test_sides_are_shown_as_typed_and_as_short_fractions(command):
    shown = command("ask", "g(x) <= 2/25", "--let", "g(x) = x/12", "--for", "x in {1}").out.splitlines()
    assert shown[0].endswith("1/12 <= 2/25 is false") and shown[1].split(maxsplit=1)[1] == "g(x) = 1/12"
    near = command("ask", "x/12 + 1e-16 <= 2/25", "--for", "x in {1}").out
    assert "1/12 <=" not in near and "0.08333" in near
