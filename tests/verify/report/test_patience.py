import signal
from pathlib import Path

import pytest

from verify.report.proofs import outline

QUICK = ("--points", "10", "--jobs", "1", "--no-repairs")


def endless(*_):
    while True:
        pass


@pytest.mark.parametrize(("call", "show"), [("", ">= 0"), ("(x)", ">= 0"), ("(x)", "<= 1")])
def test_definitions_that_double_are_shown(command, call, show):
    lets = [f"a0{call} = x", *(f"a{i + 1}{call} = a{i}{call} + a{i}{call}" for i in range(28))]
    Path("a.toml").write_text(f'[[claim]]\nid = "a"\nfor = "x in [0, 1]"\nlet = {lets}\nshow = "a28{call} {show}"')
    runs = command("explain", "a", "a.toml", *QUICK), command("report", "a.toml", "--out", ".", *QUICK)
    assert [run.status for run in runs] == [show == "<= 1"] * 2
    assert "time ran out" not in runs[0].out + Path("appendix.tex").read_text()


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="there is no timer")
def test_a_proof_that_takes_too_long_to_tell_is_left_out(command, monkeypatch):
    monkeypatch.setattr(outline, "proof_tree", endless)
    Path("a.toml").write_text('[[claim]]\nid = "a"\nshow = "1 < 2"')
    assert "time ran out in writing" in command("explain", "a", "a.toml", "--timeout", "0.5", *QUICK).out
    command("report", "a.toml", "--out", ".", "--timeout", "0.5", *QUICK)
    assert "time ran out in writing" in Path("appendix.tex").read_text()
