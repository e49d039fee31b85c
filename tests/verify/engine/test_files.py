import errno
import os
from pathlib import Path

import pytest

from verify.engine.files import FileProblem, read_certificates, require_writable, write_certificates, write_files


def test_a_full_disk_replaces_nothing_and_leaves_nothing(tmp_path, monkeypatch):
    write_files({tmp_path / "a": "old", tmp_path / "b": "old"})
    write = Path.write_bytes

    def fill(path, data):
        write(path, data[:1])
        if path.name.startswith(".b"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(FileProblem, match=r"cannot write .*b: No space left"):
        write_files({tmp_path / "a": "new", tmp_path / "b": "new"})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_a_link_and_a_mode_survive(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_files({link: "new"})
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(FileProblem, match="file is not a folder"):
        require_writable(tmp_path / "file" / "below")
    monkeypatch.setattr(os, "access", lambda *_: False)  # no mode stops root
    with pytest.raises(FileProblem, match="is read-only"):
        require_writable(tmp_path / "new")


@pytest.mark.parametrize("entries", [{}, {'κ "1"': '{"a":[1]}', "b": "null"}])
def test_certificates_read_back(tmp_path, entries):
    write_certificates(tmp_path / "c.json", entries)
    assert read_certificates(tmp_path / "c.json") == entries


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff\xfe\x00",
        b"[]",
        b'{"format": 2, "certificates": {}}',
        b'{"format": 1, "certificates": []}',
        b"[" * 10**5,
    ],
    ids=range(6),
)
def test_other_files_are_refused(tmp_path, data):
    (tmp_path / "c.json").write_bytes(data)
    with pytest.raises(FileProblem, match="is not a file of certificates"):
        read_certificates(tmp_path / "c.json")
