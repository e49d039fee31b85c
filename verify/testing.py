"""The process that the pytest plugin asks: one line of JSON in, one line out.

A request names a `file`, and gets the `ids` of its claims. With an `id`, that claim is checked. Whatever is wrong comes
back as `error`.
"""

import json
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path

from verify.api import check
from verify.claims.load import ClaimFileError, load_files
from verify.claims.model import ClaimFile


def serve() -> None:
    with suppress(KeyboardInterrupt):
        for line in sys.stdin:
            try:
                reply = _reply(**json.loads(line))
            except (ClaimFileError, ValueError) as error:
                reply = {"error": str(error)}
            print(json.dumps(reply), flush=True)


def _reply(file: str, root: str, id: str | None = None, timeout: str = "") -> dict[str, object]:
    files = _with_lemmas(Path(file), Path(root))
    if id is None:
        return {"ids": [claim.id for claim in files[0].claims]}
    (answer,) = check(*files, only=[id], timeout=float(timeout) if timeout else None)
    failure = None if answer.as_expected else f"expected {answer.claim.expect or 'proved or checked'}"
    return {"error": f"{failure}\n{answer.explain()}"} if failure else {}


@cache
def _with_lemmas(path: Path, root: Path) -> tuple[ClaimFile, ...]:
    """The file, then those that have the claims which it names and lacks. The nearest such file is taken."""
    paths = [path]
    while True:
        try:
            return load_files(paths)
        except ClaimFileError as error:
            found = (re.search("no claim has the id `(.*)`", problem.message) for problem in error.problems)
            missing = {match[1] for match in found if match}
            others = (other for other in _near(path, root) if other not in paths and missing & _ids(other))
            if not missing or (other := next(others, None)) is None:
                raise
            paths.append(other)


def _near(path: Path, root: Path) -> Iterator[Path]:
    folders = [folder for folder in path.parents if folder.is_relative_to(root)]
    yield from sorted(path.parent.glob("*.claims.toml"))
    yield from chain.from_iterable(sorted(folder.rglob("*.claims.toml")) for folder in folders)


@cache
def _ids(path: Path) -> set[str]:
    with suppress(OSError, ValueError, RecursionError):
        match tomllib.loads(path.read_text("utf-8-sig"), parse_float=str).get("claim"):
            case list(tables):
                return {str(table.get("id")) for table in tables if isinstance(table, dict)}
    return set()
