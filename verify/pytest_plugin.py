"""A pytest plugin: each claim of a `*.claims.toml` file is a test, which passes if it gets the verdict that it expects.

pytest loads this in every project, so it imports nothing of the package until it meets such a file.
"""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from verify.claims.model import ClaimFile


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("claims_timeout", "processor seconds for each claim of a *.claims.toml file")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Claims | None:
    return Claims.from_parent(parent, path=file_path) if file_path.name.endswith(".claims.toml") else None


class Claims(pytest.File):
    def collect(self) -> Iterator[ClaimTest]:
        from verify.claims.load import ClaimFileError, load_files

        try:
            (file,) = load_files([self.path])
        except ClaimFileError as error:
            raise self.CollectError(str(error)) from error
        return (ClaimTest.from_parent(self, name=claim.id, file=file) for claim in file.claims)


class ClaimTest(pytest.Item):
    def __init__(self, *, file: ClaimFile, **node: Any) -> None:
        super().__init__(**node)
        self.file = file

    def runtest(self) -> None:
        from verify.api import check

        timeout = self.config.getini("claims_timeout")
        (answer,) = check(self.file, only=[self.name], timeout=float(timeout) if timeout else None)
        if not answer.as_expected:
            pytest.fail(f"expected {answer.claim.expect or 'proved or checked'}\n{answer.explain()}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"claim {self.name}"
