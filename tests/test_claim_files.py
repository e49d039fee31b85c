"""The command on whole claim files. The time limit is generous, so that a slow machine changes no verdict."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

CLAIMS = Path(__file__).with_name("claims")


def unexpected(run):
    return {name: claim["verdict"] for name, claim in run.claims.items() if not claim["as_expected"] or claim["faults"]}


@pytest.mark.parametrize("name", ["literature-scalar", "literature-dynamic", "traps"])
def test_each_claim_gets_its_verdict_unaided(command, name):
    run = command("check", str(CLAIMS / f"{name}.toml"), "--json", "--timeout", "40", "--points", "300")
    assert (unexpected(run), run.status) == ({}, 0)


def test_the_bundled_audits_are_decided_replayed_and_typeset(command):
    run = command("report", "--out", "out", "--certificates", "proofs.json", "--json", "--timeout", "40")
    assert (unexpected(run), run.status) == ({}, 0)
    replayed = command("replay", "--certificates", "proofs.json", "--json")
    assert {name: claim["verdict"] for name, claim in replayed.claims.items()} == {
        name: claim["expect"] for name, claim in run.claims.items()
    }
    if not shutil.which("pdflatex"):
        pytest.skip("the verdicts stand, but pdflatex is not installed")
    call = ["pdflatex", "-draftmode", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "report.tex"]
    done = subprocess.run(call, cwd="out", capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1000:]
    assert "Overfull" not in done.stdout


@pytest.mark.parametrize("stored", sorted((CLAIMS / "stored").glob("*.json")), ids=lambda path: path.stem)
def test_the_certificates_of_version_0_1_replay(command, stored):
    run = command("replay", str(CLAIMS / f"{stored.stem}.toml"), "--certificates", str(stored), "--json")
    entries = json.loads(stored.read_text("utf-8"))["certificates"]
    assert {name: run.claims[name]["verdict"] for name in entries} == {x: e["verdict"] for x, e in entries.items()}
    assert len(entries) > 10
