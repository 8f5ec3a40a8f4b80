"""A study folder, in which `dvc repro` runs from an installed package."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from bcn_mm.core.config_bases import SHIPPED
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file

PACKAGE = Path(__file__).resolve().parents[1]
# setup.py copies the same files into the wheel.
TEMPLATE_PATTERNS = Path(__file__).with_name("template.txt")
_IGNORED = ("/data/", "/dvc_plots/", "/work/", "/work_dirs/", "__pycache__/", "*.pth", ".*.lock")
_IGNORED_BY_DVC = (".*.lock",)


def create_study(folder: Path) -> list[str]:
    """Adds what `folder` lacks and replaces nothing. Returns the files that it has in another form than the package."""
    folder.mkdir(parents=True, exist_ok=True)
    is_new = not (folder / ".git").exists()
    _start_repository(folder)
    kept = [name for name, source in template_files() if not _add(source, folder / name)]
    ignore_outputs(folder)
    remove_code_link(folder)
    if is_new:
        _commit_template(folder)
    return kept


def ignore_outputs(folder: Path) -> None:
    _add_lines(folder / ".gitignore", _IGNORED)
    _add_lines(folder / ".dvcignore", _IGNORED_BY_DVC)


def remove_code_link(folder: Path) -> None:
    """Earlier releases linked a study to their code, which a script in the study would import in place of this one."""
    link = folder / PACKAGE.name
    if link.is_symlink() and link.readlink().name == PACKAGE.name:
        link.unlink()


def template_files() -> Iterator[tuple[str, Path]]:
    for pattern in TEMPLATE_PATTERNS.read_text(encoding="utf-8").split():
        yield from ((file.relative_to(SHIPPED).as_posix(), file) for file in sorted(SHIPPED.glob(pattern)))


def _add(source: Path, target: Path) -> bool:
    """Whether `target` then equals `source`."""
    if not os.path.lexists(target):
        with atomic_file(target) as temporary:
            shutil.copyfile(source, temporary)
    return target.is_file() and target.read_bytes() == source.read_bytes()


def _add_lines(path: Path, lines: tuple[str, ...]) -> None:
    present = path.read_bytes() if path.exists() else b""
    if absent := [line for line in map(str.encode, lines) if line not in present.splitlines()]:
        # Appended, so that the user's lines, their ends and a link to them all stay as they are.
        with path.open("ab") as file:
            file.write(b"\n" * (present[-1:] not in b"\n") + b"\n".join([*absent, b""]))


def _start_repository(folder: Path) -> None:
    if not shutil.which("git"):
        raise InputError("a study is a git repository, and git is not installed")
    if not (folder / ".git").exists():
        _run(folder, "git", "init")
    if not (folder / ".dvc").exists():
        own_ignores = (folder / ".dvcignore").exists()
        _run(folder, sys.executable, "-m", "dvc", "init")
        # DVC's defaults make way for the template's, which turn its analytics off.
        for name in (".dvc/config", *([] if own_ignores else [".dvcignore"])):
            (folder / name).unlink()


def _commit_template(folder: Path) -> None:
    """`dvc exp run` needs a commit to start from. The user's own files stay out of it."""
    _run(folder, "git", "add", "--force", ".gitignore", *(name for name, _ in template_files()))
    knows_the_user = (
        subprocess.run(["git", "var", "GIT_COMMITTER_IDENT"], cwd=folder, capture_output=True).returncode == 0
    )
    identity = [] if knows_the_user else ["-c", "user.name=bcn-mm", "-c", "user.email="]
    _run(folder, "git", *identity, "-c", "commit.gpgsign=false", "commit", "--no-verify", "-m", "Start the study")


def _run(folder: Path, *command: str) -> None:
    environment = {**os.environ, "DVC_NO_ANALYTICS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise InputError.at(folder, f"`{' '.join(command[-2:])}` failed: {' '.join(done.stderr.split())}")
