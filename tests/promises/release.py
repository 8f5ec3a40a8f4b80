"""What the scripts that record a release share: where its tree and its files are, and archives that name no machine."""

import lzma
import sys
import tarfile
from pathlib import Path

import bcn_mm

HERE = Path(__file__).resolve().parent
PACKAGE = Path(bcn_mm.__file__).resolve().parent
TREE = PACKAGE.parent
# A folder for each release, named by its version or, for the first two, by its commit.
RELEASES = HERE / "releases"
EVERY_RELEASE = ("4a76750", "689afac", "0.2.0")
FIRST_RELEASE = EVERY_RELEASE[0]


def require_another_tree():
    """A record of the release that this checkout wrote would promise nothing."""
    if HERE.is_relative_to(TREE):
        sys.exit("error: unpack the release with `git archive COMMIT`, and put that folder on PYTHONPATH")


def write_archive(archive, folder, patterns):
    files = {file for pattern in patterns for file in folder.glob(pattern) if file.is_file()}
    with tarfile.open(archive, "w:xz", preset=6 | lzma.PRESET_EXTREME) as tar:
        for file in sorted(files):
            # A new entry has no owner and no time.
            entry = tarfile.TarInfo(file.relative_to(folder).as_posix())
            entry.size = file.stat().st_size
            with file.open("rb") as content:
                tar.addfile(entry, content)
    print(f"Wrote {len(files)} files from {TREE} to {archive}.")


def read_archive(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
