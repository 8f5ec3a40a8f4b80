"""The folders of data that a profile reads and lacks, and how each is got."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path

from bcn_mm.formats.public.catalogue import find_public, usual_folder
from bcn_mm.formats.public.get import holds_data
from bcn_mm.study.params import Params


def lacking_folders(params: Params, read: Iterable[Path]) -> list[str]:
    """Those of `data/<profile>` that the `read` paths lie in, and that have nothing."""
    if params.profile in params.generate:
        return []
    data = params.data.absolute()
    inside = (path.relative_to(data).parts for path in map(Path.absolute, read) if data in path.parents)
    folders = sorted({parts[0] for parts in inside})
    return [folder for folder in folders if not ((data / folder).is_file() or holds_data(data / folder))]


def whole_copy(params: Params, folder: str) -> Path:
    """Where all of that folder's public data set lies, or is to lie. One that `bcn-mm get` has made serves too."""
    public = params.public[folder]
    own = params.data / "whole" / public.name if public.is_excerpt else params.data / folder
    usual = params.root / usual_folder(public.name)
    return usual if not os.path.lexists(own) and usual != params.data and holds_data(usual) else own


def can_get(params: Params, folder: str) -> bool:
    """Whether the stage `get` can, if the user agrees."""
    if folder not in params.public:
        return False
    return find_public(params.public[folder].name).can_be_downloaded or holds_data(whole_copy(params, folder))


def downloads_for(params: Params, folders: Iterable[str]) -> dict[str, Path]:
    """The data sets that these folders wait for, each with its place."""
    wholes = ((params.public[folder].name, whole_copy(params, folder)) for folder in folders if can_get(params, folder))
    return {name: whole for name, whole in wholes if not holds_data(whole)}


def how_to_get(params: Params, folder: str, run: str = "bcn-mm run") -> str:
    """`run` is the profile's command."""
    place = shlex.quote(str(params.data / folder))
    if folder in params.public:
        public = find_public(name := params.public[folder].name)
        if can_get(params, folder):
            return f"{public.title}, about {public.gigabytes:g} GB: {run} get@{folder}"
        return f"{public.title}, from {public.source}: bcn-mm get {name} --from DOWNLOADED --out {place}"
    sources = (corpus.source for corpus in params.corpora.values())
    if any(source.format == "yovo" and Path(source.path).parts[:1] == (folder,) for source in sources):
        return f"put its authors' lists there, and get the videos from YouTube: bcn-mm fetch {place}"
    return f"no command gets it; put your copy at {place}"
