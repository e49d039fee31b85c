import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from verify.engine.files import FileProblem, require_replaceable, require_writable, sealed, write_files
from verify.engine.store import read_certificates, store_certificates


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
    store_certificates(tmp_path / "c.json", {"": entries})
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


def test_runs_at_once_lose_no_entry(tmp_path):
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda i: store_certificates(tmp_path / "c.json", {"": {str(i): "{}"}}), range(40)))
    assert (len(read_certificates(tmp_path / "c.json")), os.listdir(tmp_path)) == (40, ["c.json"])


def test_two_claim_files_may_use_one_id_and_a_renamed_file_keeps_its_place(tmp_path):
    store, (a, b, c) = tmp_path / "c.json", (str(tmp_path / name) for name in "abc")
    for file, entry in ((a, '{"n":1}'), (b, '{"n":2}'), (a, '{"n":3}')):
        Path(file).touch()
        store_certificates(store, {file: {"lemma": entry}})
    assert [read_certificates(store, [file]) for file in (a, b)] == [{"lemma": '{"n":3}'}, {"lemma": '{"n":2}'}]
    os.rename(b, c)
    store_certificates(store, {c: {"lemma": '{"n":4}'}})
    assert [f'"n":{n}' in store.read_text() for n in (2, 3, 4)] == [False, True, True]


@pytest.mark.parametrize("name", ["a.tex", "a.toml", "a.pdf"])
def test_only_a_sealed_file_that_nobody_edited_is_replaceable(tmp_path, name):
    path = tmp_path / name
    own = sealed(path, b"one\r\n\xfftwo\n")
    for data in (own, own.replace(b"\n", b"\r\n"), b""):
        path.write_bytes(data)
        require_replaceable([path])
    for data in (own.replace(b"two", b"too"), own + b"more\n", own + b"more", b"more\n" + own, b"one\n"):
        path.write_bytes(data)
        with pytest.raises(FileProblem, match="is left as it is"):
            require_replaceable([path])
