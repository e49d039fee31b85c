"""Runs the examples of the README and the docs, each page in an empty folder.

A `toml` block whose first line is a comment with a file name is written to that file. In a `console` block, each
`$ verify-claims` call must print the lines below it. A `$ cp` or `$ sed` is run too, and `docs/example` is there.
A `pycon` block is a doctest. `...` stands for any text.
"""

import doctest
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from unittest.mock import patch

import pytest

from symbolic.language.classes import CLASSES
from symbolic.language.operations import ABBREVIATIONS, OPERATIONS

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(toml|console|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)
CALL = re.compile(r"^\$ (verify-claims|cp|sed)\b(.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PAGES = [
    page
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if re.search(r"^(\$ verify-claims|>>> )", page.read_text("utf-8"), re.M)
]


@pytest.fixture
def tables():
    """An example may add rows."""
    with patch.dict(CLASSES), patch.dict(OPERATIONS), patch.dict(ABBREVIATIONS):
        yield


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, command, tables):
    names, blocks = {}, BLOCK.findall(page.read_text("utf-8"))
    assert blocks
    shutil.copytree(ROOT / "docs" / "example", "docs/example")
    for kind, text in blocks:
        if kind == "toml" and (name := re.match(r"# (\S+\.toml)\n", text)):
            Path(name[1]).write_text(text, "utf-8")
        elif kind == "console":
            for program, arguments, expected in CALL.findall(text):
                if program != "verify-claims":
                    subprocess.run([program, *shlex.split(arguments)], check=True)
                    continue
                run = command(*shlex.split(arguments))
                assert doctest.OutputChecker().check_output(expected, run.out + run.err, FLAGS), run.out + run.err
        elif kind == "pycon":
            example, report = doctest.DocTestParser().get_doctest(text, names, page.name, None, 0), []
            doctest.DocTestRunner(verbose=False, optionflags=FLAGS).run(example, out=report.append, clear_globs=False)
            assert not report, "".join(report)
            names = example.globs
