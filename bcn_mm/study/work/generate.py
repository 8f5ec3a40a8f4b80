"""Generating a profile's data."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from bcn_mm.core.content import digest_content
from bcn_mm.core.files import write_text
from bcn_mm.core.stored import manifest_path
from bcn_mm.synthetic.generate import generate


def write_generated(settings: Mapping[str, object], folder: Path, digest_file: Path) -> dict[str, int]:
    """Only a folder that was generated is replaced. Later stages follow `digest_file` in place of the videos."""
    if manifest_path("generated", folder).is_file() and not folder.is_symlink():
        shutil.rmtree(folder)
    videos = generate(folder, **settings)  # type: ignore[arg-type]
    write_text(digest_file, digest_content(folder) + "\n")
    return {"videos": videos}
