"""No call loses a file, or an entry of one."""

import json
import os
from pathlib import Path

import pytest

from verify.cli import check, derive, documents

QUICK = ("--points", "10", "--jobs", "1")
STORE = ("--certificates", "c.json")
REPORT = ("report", "a.toml", "--out", "out", *QUICK)


def write(name, **claims):
    Path(name).write_text("".join(f'[[claim]]\nid = "{key}"\nshow = "{show}"\n' for key, show in claims.items()))


def stored():
    return sorted(json.loads(Path("c.json").read_text())["certificates"])


@pytest.fixture(autouse=True)
def claim_files(command):
    write("a.toml", first="1 < 2", both="2 < 3")
    write("b.toml", second="1 < 3", both="forall(x^2 >= 0, x in reals)")


@pytest.mark.parametrize(
    ("call", "name"),
    [
        *((("report", "a.toml"), name) for name in ("appendix.tex", "report.tex", "report.pdf")),
        *((("derive", "gradient"), name) for name in ("gradient.claims.toml", "derivation.tex", "derivation.pdf")),
    ],
)
def test_a_users_file_is_refused_before_the_work(command, monkeypatch, call, name):
    monkeypatch.setattr(check, "check_claims", None)
    monkeypatch.setattr(derive, "derive_all", None)
    Path(name).write_text("mine")
    run = command(*call, "--out", ".")
    assert (run.status, Path(name).read_text(), len(os.listdir())) == (2, "mine", 3)
    assert f"{name} was edited, or was not written by" in run.err


def test_the_tools_own_files_are_replaced_until_they_are_edited(command):
    assert command(*REPORT).status == command(*REPORT).status == 0
    Path("out/appendix.tex").write_text(edited := Path("out/appendix.tex").read_text().replace("Summary", "Mine"))
    assert (command(*REPORT).status, Path("out/appendix.tex").read_text()) == (2, edited)


@pytest.mark.parametrize("again", [(), ("--pdf",)])
def test_no_stale_pdf_stays(command, monkeypatch, again):
    with monkeypatch.context() as patch:
        patch.setattr(documents, "_compile", lambda *_: b"%PDF")
        assert command(*REPORT, "--pdf").status == command(*REPORT, "--pdf").status == 0
    assert Path("out/report.pdf").exists()
    monkeypatch.setattr(documents.shutil, "which", lambda _: None)
    command(*REPORT, *again)
    assert sorted(os.listdir("out")) == ["appendix.tex", "report.tex"]


def test_files_share_a_store_until_it_is_pruned(command):
    for name in ("a.toml", "b.toml"):
        command("check", name, *STORE, *QUICK)
    assert stored() == ["b.toml: both", "both", "first", "second"]
    assert [command("replay", name, *STORE).status for name in ("a.toml", "b.toml")] == [0, 0]
    write("b.toml", both="forall(x^2 >= 0, x in reals)")
    command("check", "b.toml", *STORE, *QUICK)
    assert len(stored()) == 4
    command("check", "b.toml", *STORE, *QUICK, "--prune")
    assert (stored(), command("replay", "b.toml", *STORE).status) == (["both"], 0)
