"""A pytest plugin: each claim of a `*.claims.toml` file is a test, which passes if it gets the verdict that it expects.

pytest loads this in every project, and a project may have a `verify` or a `symbolic` of its own. So this module stands
outside those packages and never imports them: it asks `verify.testing`, in a process that the first claim file starts.
"""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import pytest

_SUFFIX = ".claims.toml"
_START = "import sys; sys.path[0] = sys.argv[1]; from verify.testing import serve; serve()"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("claims_timeout", f"processor seconds for each claim of a *{_SUFFIX} file")


def _collect(file_path: Path, parent: pytest.Collector) -> Claims | None:
    return Claims.from_parent(parent, path=file_path) if file_path.name.endswith(_SUFFIX) else None


def _collect_before_pytest_7(path: Any, parent: pytest.Collector) -> Claims | None:
    return Claims.from_parent(parent, fspath=path) if str(path).endswith(_SUFFIX) else None


pytest_collect_file = _collect if hasattr(pytest, "version_tuple") else _collect_before_pytest_7


class Claims(pytest.File):
    def collect(self) -> Iterator[ClaimTest]:
        reply = _ask(self)
        if "error" in reply:
            raise self.CollectError(reply["error"])
        return (ClaimTest.from_parent(self, name=name) for name in reply["ids"])


class ClaimTest(pytest.Item):
    def runtest(self) -> None:
        reply = _ask(self, id=self.name, timeout=self.config.getini("claims_timeout"))
        if "error" in reply:
            pytest.fail(reply["error"], pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return _path(self), 0, f"claim {self.name}"


def _path(node: pytest.File | pytest.Item) -> Path:
    return getattr(node, "path", None) or Path(node.fspath)


def _ask(node: pytest.File | pytest.Item, **request: str) -> Any:
    server, root = _server(node.config), getattr(node.config, "rootpath", _path(node).parent)
    try:
        print(json.dumps({"file": str(_path(node)), "root": str(root), **request}), file=server.stdin, flush=True)
        return json.loads(server.stdout.readline())
    except BaseException:  # or the next test would get this one's reply
        server.kill()
        _server.cache_clear()
        raise


@cache
def _server(config: pytest.Config) -> Any:
    call = [sys.executable, "-c", _START, str(Path(__file__).parent)]
    server: Any = subprocess.Popen(call, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    config.add_cleanup(server.communicate)
    return server
