import errno
import hashlib
import os
import shutil
from pathlib import Path

import pytest

from bcn_mm.core import content
from bcn_mm.core.content import MISSING, UNREADABLE, digest_content, digest_contents, visible_files


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "_memory_path", lambda: tmp_path / "memory")
    (tmp_path / "data/inner").mkdir(parents=True)
    (tmp_path / "data/a").write_text("one")
    (tmp_path / "data/inner/b").write_text("two")
    return tmp_path / "data"


@pytest.fixture
def reads(monkeypatch):
    """The names of the files that are read, on a clock by which every file is old."""
    names, real = [], content.digest_files
    monkeypatch.setattr(content, "digest_files", lambda paths: names.append(paths[0].name) or real(paths))
    monkeypatch.setattr(content, "_has_settled", lambda _: True)
    return names


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_each_path_has_its_digest_in_order(folder):
    os.mkfifo(folder / "pipe")
    paths = [folder / name for name in ("inner/b", "gone", "a", "pipe", "a/below", "nul\0", "a")]
    expected = [sha256("two"), MISSING, sha256("one"), UNREADABLE, MISSING, MISSING, sha256("one")]
    assert list(digest_contents(paths)) == expected


def test_a_file_is_read_once_even_when_its_folder_moves(folder, reads):
    before = digest_content(folder)
    assert digest_content(folder.rename(folder.with_name("moved"))) == before
    assert sorted(reads) == ["a", "b"]


def test_a_replacement_of_the_same_size_and_date_shows(folder, reads):
    file, before = folder / "a", (folder / "a").stat()
    assert digest_content(file) == sha256("one")
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("ONE")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert digest_content(file) == sha256("ONE")


def test_a_file_that_is_rewritten_at_once_is_not_served_from_memory(folder):
    for text in "abcdefgh":
        (folder / "a").write_text(text)
        assert digest_content(folder / "a") == sha256(text)


def test_a_folder_counts_by_its_visible_names_and_bytes(folder):
    copy = shutil.copytree(folder, folder.with_name("copy"))
    (copy / ".a.lock").touch()
    assert digest_content(copy) == digest_content(folder)
    (copy / "a").rename(copy / "c")
    assert digest_content(copy) != digest_content(folder)


def test_links_are_followed_unless_they_loop_or_are_broken(folder):
    for name, target in {"inner/up": "..", "here": ".", "self": "self", "broken": "nowhere", "twin": "inner"}.items():
        (folder / name).symlink_to(target)
    assert [str(file.relative_to(folder)) for file in visible_files(folder)] == ["a", "inner/b", "twin/b"]


@pytest.mark.parametrize("call", ["open", "stat", "iterdir"])
def test_a_passing_failure_is_not_remembered(folder, reads, monkeypatch, call):
    def failing(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(Path, call, failing)
        digest = digest_content(folder if call == "iterdir" else folder / "a")
    assert (digest, digest_content(folder / "a")) == (UNREADABLE, sha256("one"))


def test_a_damaged_memory_is_begun_again(folder, reads):
    folder.with_name("memory").write_text("not a database" * 100)
    assert [digest_content(folder / "a") for _ in range(2)] == [sha256("one")] * 2
    assert reads == ["a"]
