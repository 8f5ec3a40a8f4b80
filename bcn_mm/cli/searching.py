"""What `bcn-mm index` and `search` do with what the user typed."""

import mimetypes
import os
import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bcn_mm.cli.output import show
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note

if TYPE_CHECKING:
    from bcn_mm.apps.search.index import Hit, Index
    from bcn_mm.apps.search.pretrained import Query
    from bcn_mm.formats import ClipTable


def are_trained(models: Sequence[str]) -> bool:
    """Whether `--model` names search models that were trained here, and not one MODEL."""
    from bcn_mm.retrieval.checkpoint import is_trained_model

    return len(models) > 1 or any(is_trained_model(Path(model)) for model in models)


def index_pretrained(videos: "ClipTable", out: Path, options: Mapping[str, object], cache: Path, workers: int) -> dict:
    """An option that is None stays as the index in `out` has it."""
    from bcn_mm.apps.search.pretrained import Pretrained
    from bcn_mm.apps.search.update import indexed_with, update_index
    from bcn_mm.encoders.notation import located_model

    given = {name: value for name, value in options.items() if value is not None}
    model = replace(indexed_with(out) or Pretrained(), **given)  # type: ignore[arg-type]
    model = replace(model, model=located_model(model.model, Path.cwd()))
    changes = update_index(videos, model, out, cache=cache, workers=workers)
    note(
        "Added {added:,}, updated {updated:,}, dropped {dropped:,}; {unchanged:,} unchanged.".format_map(vars(changes))
    )
    return {"listed": changes.listed, "indexed": changes.listed - len(changes.left_out), "left_out": changes.left_out}


def parse_query(text: str) -> "Query":
    """A file's name is that file and never a sentence, also as a terminal quotes one that is dropped on it."""
    from bcn_mm.formats.captions import MEDIA_SUFFIXES
    from bcn_mm.formats.text_files import plain_sentence

    name = text.strip()
    with suppress(ValueError, OSError):
        if not Path(name).exists():
            (name,) = shlex.split(name)
    path = Path(name).expanduser() if name.startswith("~/") else Path(name)
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return path
    # A plain word stays a word, though a class's folder may go by it.
    is_there = (path.suffix or os.sep in name) and os.path.exists(path)  # noqa: PTH110  (takes a name of any length)
    if is_there or (mimetypes.guess_type(f"file{path.suffix}")[0] or "").startswith(("image/", "video/")):
        raise InputError.at(path, "is not named like a picture or a video that can be read, such as .jpg, .png or .mp4")
    return plain_sentence(text)


def plain_hits(hits: Sequence["Hit"]) -> list[dict[str, object]]:
    return [{name: value for name, value in hit.items() if name != "video"} for hit in hits]


def hit_line(hit: "Hit") -> str:
    from bcn_mm.apps.search.page import time_span

    return f"{hit['score']:6.3f}  {hit['id']}{time_span(hit)}"


def answer_queries(index: "Index", top: int, html: Path | None, as_json: bool) -> None:
    """One answer for each line of standard input. A query that fails gets its message, and the next is read."""
    from bcn_mm.apps.search.page import write_page

    index.warm_up()
    if at_terminal := sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` its history and editing)
    note("Ready. Type a sentence, or the path of a picture or a clip. Ctrl-D ends.")
    with suppress(EOFError):
        while True:
            if not (line := input("> " if at_terminal else "")).strip():
                continue
            try:
                hits = index.search([parse_query(line)], top)[0]
            except InputError as error:
                note(f"error: {error}")
                hits = []
            show(plain_hits(hits), "\n".join(map(hit_line, hits)) + "\n", as_json)
            sys.stdout.flush()
            if html and hits:
                write_page(html, {line: hits})
