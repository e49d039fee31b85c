import gc
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from verify.engine.settings import configure_interpreter

# Tests call in this process what the command calls in its workers.
configure_interpreter()
os.environ["VERIFY_CLAIMS_STRICT"] = "1"  # a programming error in a tactic is raised, in workers too

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True, scope="module")
def short_collections():
    """As in a worker. A collection of all that earlier tests have left would use up a tactic's time."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs `verify-claims` in this process, in an empty folder."""
    from verify.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as end:
            status = end.code
        out, err = capfd.readouterr()
        claims = {claim["id"]: claim for claim in json.loads(out)["claims"]} if "--json" in arguments and out else None
        return SimpleNamespace(status=status, out=out, err=err, claims=claims)

    return run


@pytest.fixture
def python(tmp_path, monkeypatch):
    """The interpreter, for a process of its own that imports this checkout and starts in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep if "PYTHONPATH" in os.environ else None)
    return sys.executable
