"""The file of certificates, which several claim files and several runs at once may share.

A run adds its entries to what the file holds when it ends, under a lock. Each entry names its claim file, so that two
files may use one id: the later one's entry then goes under the key `FILE: ID`.
"""

import json
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from verify.engine.files import FileProblem, require_writable, write_files
from verify.kernel.certificate import FORMAT

MAX_CERTIFICATE_BYTES = 200_000_000
_PACKAGE = Path(__file__).resolve().parents[1]

Entries = dict[tuple[str, str], Any]
"""By id and claim file. The file is "" where an entry names none."""


def read_certificates(path: Path, files: Iterable[str] = ()) -> dict[str, str]:
    """Each entry as JSON text, by id. Where an id has several, it is the one for one of these claim files."""
    own, entries = {_origin(file, path) for file in files}, _read(path)
    return {name: _text(entries[name, origin]) for name, origin in sorted(entries, key=lambda key: key[1] in own)}


def earlier_certificates(path: Path, files: Iterable[str]) -> dict[str, str]:
    """Before a run that will add to the file. One that holds anything else is an error, so it is never overwritten."""
    stored = read_certificates(path, files) if _has_content(path) else {}
    if path.is_file() or not path.exists():
        require_writable(Path(os.path.realpath(path)).parent)
    return stored


def store_certificates(
    path: Path, by_file: Mapping[str, Mapping[str, str]], only: Collection[str] | None = None
) -> None:
    """Add the entries of each claim file. With `only`, prune: keep just these ids, and just for these files."""
    fresh = {(name, _origin(file, path)): json.loads(text) for file in by_file for name, text in by_file[file].items()}
    names, own = {name for name, _ in fresh}, {_origin(file, path) for file in by_file}

    def stays(name: str, origin: str) -> bool:
        is_placed = bool(origin) and (origin in own or os.path.exists(path.parent / origin))
        if only is not None and (name not in only or (is_placed and origin not in own)):
            return False
        return is_placed or name not in names  # else its claim file has been renamed

    with _locked(path):
        entries = {key: entry for key, entry in _read(path).items() if stays(*key)} if _has_content(path) else {}
        keyed: dict[str, Any] = {}
        for (name, origin), entry in (entries | fresh).items():
            keyed[f"{origin}: {name}" if name in keyed else name] = {**entry, "file": origin} if origin else entry
        # One entry a line, in the order of the ids, so that version control shows which claims changed.
        lines = ",\n".join(f"{json.dumps(key)}: {_text(keyed[key])}" for key in sorted(keyed))
        write_files({path: f'{{"format": {FORMAT}, "certificates": {{\n{lines}\n}}}}\n'})


def _origin(file: str, store: Path) -> str:
    """As seen from the store, so that the two can move together. A bundled audit has no such place."""
    place = Path(file).resolve()
    with suppress(ValueError):  # on another drive
        if file and not place.is_relative_to(_PACKAGE):
            return Path(os.path.relpath(place, store.parent.resolve())).as_posix()
    return ""


def _has_content(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.stat().st_size > 0)


def _text(entry: object) -> str:
    return json.dumps(entry, separators=(",", ":"))


def _read(path: Path) -> Entries:
    """Only the kernel looks further inside an entry. Those under their plain id come first."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_CERTIFICATE_BYTES + 1)
        if len(data) > MAX_CERTIFICATE_BYTES:
            raise FileProblem(f"{path} is longer than {MAX_CERTIFICATE_BYTES:,} bytes")
        match json.loads(data):
            case {"format": int(version), "certificates": dict(entries)} if version == FORMAT:
                placed = sorted((_placed(key, entry) for key, entry in entries.items()), key=lambda each: each[0])
                return {key: entry for _, key, entry in placed}
    except OSError as error:
        raise FileProblem(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise FileProblem(f"{path} is not a file of certificates: it is not JSON ({error})") from error
    raise FileProblem(f'{path} is not a file of certificates: that is {{"format": {FORMAT}, "certificates": {{…}}}}')


def _placed(key: str, entry: object) -> tuple[bool, tuple[str, str], object]:
    match entry:
        case {"file": str(origin), **rest} if origin:
            name = key.removeprefix(f"{origin}: ")
            return name != key, (name, origin), rest
    return False, (key, ""), entry


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system releases the lock of a process that dies. The file itself cannot carry it, since it is replaced."""
    try:
        (folder := Path(os.path.realpath(path)).parent).mkdir(parents=True, exist_ok=True)
        if sys.platform == "win32":
            import msvcrt

            handle = os.open(Path(gettempdir(), "verify-claims.lock"), os.O_CREAT | os.O_RDWR)
            msvcrt.locking(handle, msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(handle := os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    except OSError as error:
        raise FileProblem(f"cannot write {path}: {error.strerror}") from error
    try:
        yield
    finally:
        os.close(handle)
