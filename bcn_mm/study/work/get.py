"""A folder of a profile's data, from a public data set. What is there stays as it is."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from bcn_mm.core.progress import note
from bcn_mm.formats.public.excerpt import list_msrvtt, list_ucf101, write_excerpt
from bcn_mm.formats.public.get import Supply, get_public, holds_data

# In the environment, which reaches a stage under `dvc repro` and on a cluster alike, and outlasts no command.
_AGREED, _MIRROR, _CHECKSUMS = "BCN_MM_GET", "BCN_MM_MIRROR", "BCN_MM_CHECKSUMS"


@contextmanager
def agreeing(names: Collection[str], supply: Supply) -> Iterator[None]:
    """Stages that start within the block may download these data sets."""
    checksums = supply.checksums and supply.checksums.absolute()
    stated = {_AGREED: ",".join([*agreed_names(), *names]), _MIRROR: supply.mirror, _CHECKSUMS: checksums}
    before = dict(os.environ)
    os.environ.update({name: str(value) for name, value in stated.items() if value})
    try:
        yield
    finally:
        for name in stated:
            os.environ.pop(name, None)
        os.environ.update({name: before[name] for name in stated.keys() & before.keys()})


def agreed_names() -> list[str]:
    return os.environ.get(_AGREED, "").replace(",", " ").split()


def write_public(
    name: str, whole: Path, folder: Path, clips: Path | None, classes: Sequence[str] | None, frames: int, stills: bool
) -> None:
    """`whole` is where all of the data set lies, or is to lie. With `clips` or `classes`, `folder` gets only those."""
    if holds_data(folder):
        return
    if not holds_data(whole):
        if name not in agreed_names():
            # No failure, since every stage that reads any data waits for this one.
            return note(f"{folder} has no data. {_AGREED}={name} or `bcn-mm run --yes` agrees to download it.")
        mirror, checksums = os.environ.get(_MIRROR), os.environ.get(_CHECKSUMS)
        get_public(name, whole, Supply(mirror, checksums=Path(checksums) if checksums else None))
    if clips:
        write_excerpt(partial(list_msrvtt, whole, clips), folder, frames, stills=stills)
    elif classes:
        write_excerpt(partial(list_ucf101, whole, classes), folder, frames, stills=stills)
    elif whole != folder:
        folder.parent.mkdir(parents=True, exist_ok=True)
        folder.symlink_to(os.path.relpath(whole.resolve(), folder.parent.resolve()), target_is_directory=True)
