"""The command as a process of its own."""

import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

posix = pytest.mark.skipif(sys.platform != "linux", reason="it needs signals and /dev/full")
ASK = ("-m", "verify", "ask", "x^2 >= 0", "--for", "x in reals", "--points", "10")


def imported(python, *arguments):
    run = subprocess.run([python, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip() for line in run.stderr.splitlines()}


def test_help_and_the_plugin_import_no_library(python):
    heavy = {"flint", "lark", "numpy", "rich", "mpmath"}
    assert imported(python, "-m", "verify", "--help") & (heavy | {"argparse"}) == {"argparse"}
    assert imported(python, "-c", "import verify_claims_pytest") & (heavy | {"pytest", "verify", "symbolic"}) == {
        "pytest"
    }


def test_a_simple_question_loads_neither_sympy_nor_scipy(python):
    assert imported(python, *ASK) & {"sympy", "scipy", "flint"} == {"flint"}


@posix
@pytest.mark.parametrize("cause", ["No space left on device", "Broken pipe"])
def test_output_that_cannot_be_written_gets_one_line(python, cause):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as closed, open("/dev/full", "w") as full:
        out = closed if cause == "Broken pipe" else full
        run = subprocess.run([python, *ASK], stdout=out, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, f"verify-claims: cannot write the output: {cause}\n")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_an_interrupt_shows_what_had_finished_and_leaves_no_process(python, name):
    Path("a.toml").write_text(
        '[[claim]]\nid = "quick"\nshow = "1 < 2"\n'
        '[[claim]]\nid = "slow"\nfor = "x, y in reals"\nshow = "x^2 + y^2 >= 0"\n'
    )
    call = [
        python,
        "-m",
        "verify",
        "check",
        "a.toml",
        "--jobs=1",
        "--points=1000000000",
        "--certificates=c.json",
        "--debug",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heeded = partial(signal.signal, getattr(signal, name), signal.SIG_DFL)  # the tests may run with it ignored
    with subprocess.Popen(call, start_new_session=True, preexec_fn=heeded, **pipes) as process:
        for _ in range(2):
            next(line for line in process.stderr if line.startswith("[the search: "))
        os.killpg(process.pid, getattr(signal, name))
        out, err = process.stdout.read(), process.stderr.read()
    assert process.returncode == 130
    assert ("quick" in out, "slow" in out, "Traceback" in err, "1 unfinished" in err) == (True, False, False, True)
    assert sorted(os.listdir()) == ["a.toml", "c.json"]
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
