"""Writing files whole or not at all, and telling those that the tool wrote from a user's own."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path


class FileProblem(Exception):
    """A file cannot be read or written. The message is one line for the user."""


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """No file is replaced until all have been written beside their targets."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
                path.write_bytes(data)
                continue
            target = Path(os.path.realpath(path))
            target.parent.mkdir(parents=True, exist_ok=True)
            drafts[target] = draft = target.with_name(f".{target.name}.{os.getpid()}.part")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise FileProblem(f"cannot write {path}: {error.strerror}") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def require_writable(folder: Path) -> None:
    """Fail before a long run, not after it."""
    existing = next(place for place in (folder, *folder.absolute().parents) if os.path.exists(place))
    if not existing.is_dir():
        raise FileProblem(f"cannot write in {folder}: {existing} is not a folder")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise FileProblem(f"cannot write in {folder}: {existing} is read-only")


def sealed(path: Path, content: str | bytes) -> bytes:
    """With a last line, a comment in TOML, TeX and PDF, that holds a checksum of all before it."""
    data = content.encode() if isinstance(content, str) else content
    data += b"" if data.endswith(b"\n") else b"\n"
    checksum = sha256(_plain(data)).hexdigest()[:32]
    return data + f"{'#' if path.suffix == '.toml' else '%'} verify-claims checksum {checksum}\n".encode()


def require_replaceable(paths: Iterable[Path]) -> None:
    """Each is absent, or empty, or exactly as it was `sealed`."""
    for path in paths:
        require_writable(path.parent)
        try:
            data = _plain(path.read_bytes()) if path.is_file() or path.is_dir() else b""
        except OSError as error:
            raise FileProblem(f"cannot replace {path}: {error.strerror}") from error
        if data and sealed(path, data[: data.rfind(b"\n", 0, -1) + 1]) != data:
            raise FileProblem(
                f"{path} was edited, or was not written by this version of verify-claims, and is left as it is; "
                "move it away, or give another --out"
            )


def _plain(data: bytes) -> bytes:
    """Git may change the ends of lines, and that is no edit."""
    return re.sub(rb"\r+\n", b"\n", data)
