"""Building a corpus's text prototypes and targets."""

from collections.abc import Mapping
from pathlib import Path

from bcn_mm.core.progress import note
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import manifest_path, staged_folder
from bcn_mm.formats.packed import read_pack
from bcn_mm.text.settings import TextSettings


def write_prototypes(pack: Path, text: Mapping[str, object], cache: Path, folder: Path) -> None:
    """A corpus without titles gets an empty folder, so that the methods which read none can still train."""
    from bcn_mm.text.prototypes import build_prototypes

    corpus = read_pack(pack)
    if corpus.has_titles:
        build_prototypes(corpus, folder, parse_settings(TextSettings, text, "text"), cache=cache)
        return
    note(f"The corpus {pack.name} has no titles, and gets no prototypes.")
    # Staging nothing removes the earlier prototypes, and no other file.
    with staged_folder("prototypes", folder):
        pass
    manifest_path("prototypes", folder).unlink()
