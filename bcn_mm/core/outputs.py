"""We replace only what we wrote.

A command notes the digest of each file that it writes in a hidden file beside it, so the note moves with the folder.
A study's stages keep the same ledger, one for all reports and one for all work.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from bcn_mm.core.content import digest_content
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import before_replacing, write_text
from bcn_mm.core.locks import writing

LEDGER = ".bcn-mm-written.json"
_NAMES_SHOWN = 12

# Is asked about a file that the ledger does not vouch for, and told whether the command once wrote that name.
Replaceable = Callable[[Path, bool], bool]


class LedgerEntry(BaseModel):
    command: str
    # The earlier one too, since a kill may come between the note and the renaming.
    digests: list[str]


class _Ledger(BaseModel):
    format: Literal["bcn_mm.written"] = "bcn_mm.written"
    version: Literal[1] = 1
    files: dict[str, LedgerEntry] = {}


@contextmanager
def own_outputs(
    command: str,
    *paths: Path | None,
    inputs: Iterable[Path | str | None] = (),
    patterns: Iterable[Path] = (),
    replaceable: Replaceable = lambda path, noted: False,
) -> Iterator[None]:
    """Refuses at once if a file is in the way of `paths`, and again as the block writes each through `atomic_file`.

    In the way is all but an empty file and what `command` itself wrote, unchanged and none of its `inputs`.
    `patterns` are further outputs, with wildcards in their last part.
    """
    named, patterns = [path for path in paths if path], list(patterns)
    places, read = list(map(_place, named)), [path for path in inputs if path and Path(path).exists()]
    for path in named:
        if places.count(_place(path)) > 1:
            raise InputError.at(path, "is named for two outputs; give each a name of its own")
        if path.exists() and any(map(path.samefile, read)):
            raise InputError.at(path, "is an input, and would be replaced; choose another place for the output")
    present = [*named, *(path for pattern in patterns for path in sorted(pattern.parent.glob(pattern.name)))]
    if blocked := [(path, why) for path in present if (why := _why_kept(command, path, replaceable))]:
        raise in_the_way(*blocked[0], others=[path for path, _ in blocked[1:]])

    def admit(finished: Path, path: Path) -> None:
        place = _place(path)
        matches = (place.parent == one.parent.resolve() and fnmatchcase(path.name, one.name) for one in patterns)
        if place in places or any(matches):
            if why := _why_kept(command, path, replaceable):
                raise in_the_way(path, why)
            _note(command, finished, path)

    with before_replacing(admit):
        yield


def read_ledger(folder: Path) -> dict[str, LedgerEntry]:
    """Its files, by their paths from `folder`. A damaged ledger vouches for none."""
    try:
        return _Ledger.model_validate_json((folder / LEDGER).read_bytes()).files
    except (OSError, ValidationError):
        return {}


@contextmanager
def editing_ledger(folder: Path) -> Iterator[dict[str, LedgerEntry]]:
    """It is saved in a fixed order, and only if it has changed, since it may be in git."""
    with writing(folder / LEDGER):
        before = read_ledger(folder)
        files = dict(before)
        yield files
        if files != before:
            write_text(folder / LEDGER, _Ledger(files=dict(sorted(files.items()))).model_dump_json(indent=1) + "\n")


def written_by(command: str, folder: Path) -> list[str]:
    """The names that `command` has written in `folder`, whatever has become of the files."""
    return [name for name, entry in read_ledger(folder).items() if entry.command == command]


def delete_own(command: str, folder: Path, names: Iterable[str]) -> None:
    """Those of the named files that `command` wrote, and that have not changed since."""
    with editing_ledger(folder) as ledger:
        for name in ledger.keys() & set(names):
            if not _why_kept(command, folder / name, lambda path, noted: False):
                (folder / name).unlink(missing_ok=True)
                del ledger[name]


def in_the_way(path: Path, why: str, others: Sequence[Path] = ()) -> InputError:
    cause = f"is in the way, since {why}; move or delete it, or choose another place for the output"
    names = [other.name for other in others[:_NAMES_SHOWN]] + ["..."] * (len(others) > _NAMES_SHOWN)
    return InputError.at(path, f"{cause}. In the way too: {', '.join(names)}" if others else cause)


def _why_kept(command: str, path: Path, replaceable: Replaceable) -> str | None:
    if path.is_symlink():
        return "it is a link"
    if path.exists() and not path.is_file():
        return "it is no plain file"
    if not path.exists() or not path.stat().st_size:
        return None
    entry = read_ledger(path.parent).get(path.name)
    if entry is None or entry.command != command:
        return None if replaceable(path, False) else f"nothing shows that `{command}` wrote it"
    if digest_content(path) in entry.digests or replaceable(path, True):
        return None
    return f"it has changed since `{command}` wrote it"


def _note(command: str, finished: Path, path: Path) -> None:
    digests = [digest_content(finished)]
    # In a shared folder the ledger may be another user's. The output is still written, and a rerun refuses.
    with suppress(PermissionError), editing_ledger(path.parent) as ledger:
        if path.exists():
            digests.append(digest_content(path))
        ledger[path.name] = LedgerEntry(command=command, digests=digests)


def _place(path: Path) -> Path:
    """The same however the folder is spelt."""
    return path.parent.resolve() / path.name
