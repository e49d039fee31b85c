"""Writing files whole or not at all, and the file of certificates."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from verify.kernel.certificate import FORMAT

MAX_CERTIFICATE_BYTES = 200_000_000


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


def read_certificates(path: Path) -> dict[str, str]:
    """Each entry as JSON text, by claim id. Only the kernel looks inside an entry."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CERTIFICATE_BYTES + 1)
        if len(data) > MAX_CERTIFICATE_BYTES:
            raise FileProblem(f"{path} is longer than {MAX_CERTIFICATE_BYTES:,} bytes")
        match json.loads(data):
            case {"format": int(version), "certificates": dict(entries)} if version == FORMAT:
                return {name: json.dumps(entry, separators=(",", ":")) for name, entry in entries.items()}
    except OSError as error:
        raise FileProblem(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise FileProblem(f"{path} is not a file of certificates: it is not JSON ({error})") from error
    raise FileProblem(f'{path} is not a file of certificates: that is {{"format": {FORMAT}, "certificates": {{…}}}}')


def write_certificates(path: Path, entries: Mapping[str, str]) -> None:
    """One entry a line, in the order of the ids, so that version control shows which claims changed."""
    lines = ",\n".join(f"{json.dumps(name)}: {entries[name]}" for name in sorted(entries))
    write_files({path: f'{{"format": {FORMAT}, "certificates": {{\n{lines}\n}}}}\n'})
