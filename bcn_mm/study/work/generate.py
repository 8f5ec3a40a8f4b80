"""Generating a profile's data."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from bcn_mm.core.content import digest_content, visible_files
from bcn_mm.core.files import write_text
from bcn_mm.core.stored import manifest_path
from bcn_mm.synthetic.generate import generate

_LIST = ".generated-files"


def write_generated(settings: Mapping[str, object], folder: Path, digest_file: Path) -> None:
    """Only generated files are replaced. Later stages follow `digest_file` in place of the videos."""
    if manifest_path("generated", folder).is_file() and not folder.is_symlink():
        with TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            new = Path(scratch, folder.name)
            generate(new, **settings)  # type: ignore[arg-type]
            names = _names(new)
            _remove(folder, set(_generated_before(folder, digest_file)) - set(names))
            for name in names:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (new / name).replace(folder / name)
    else:
        generate(folder, **settings)  # type: ignore[arg-type]
        names = _names(folder)
    write_text(folder / _LIST, "".join(f"{name}\n" for name in names))
    write_text(digest_file, digest_content(folder) + "\n")


def _generated_before(folder: Path, digest_file: Path) -> list[str]:
    if (folder / _LIST).is_file():
        return (folder / _LIST).read_text(encoding="utf-8").splitlines()
    # An earlier release left no list.
    is_untouched = digest_file.is_file() and digest_file.read_text(encoding="utf-8").strip() == digest_content(folder)
    return _names(folder) if is_untouched else []


def _remove(folder: Path, names: set[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
    for above in sorted({folder / parent for name in names for parent in Path(name).parents[:-1]}, reverse=True):
        if above.is_dir() and not any(above.iterdir()):
            above.rmdir()


def _names(folder: Path) -> list[str]:
    return [file.relative_to(folder).as_posix() for file in visible_files(folder)]
