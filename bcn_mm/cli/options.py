"""The arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer
from platformdirs import user_cache_path

from bcn_mm.core.precision import Precision

MODEL_HELP = (
    "Our checkpoint or exported weights; a hub name, with an optional @revision, or its folder; an mmaction2"
    " CONFIG.py@CHECKPOINT; module:Class or a registered name; or an .npz of ids and features."
)
PRECISION_HELP = "Of a hub model. auto is bfloat16 where that is faster and keeps the features."
PICTURE_MODEL = "facebook/dinov2-small"

Cache = Annotated[Path | None, typer.Option(help="Folder for features.", show_default="the user's cache")]
DataFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        help="Of DATA: a name that `inspect` takes, or your own reader as module:function.",
        show_default="folders; corpus for a file; ucf101 or hmdb51 by their lists",
    ),
]
Modules = Annotated[list[str] | None, typer.Option(help="A module of yours that registers a name.")]
PrecisionOption = Annotated[Precision, typer.Option(help=PRECISION_HELP)]
Views = Annotated[
    int | None,
    typer.Option(min=1, help="Clips a video, or an image model's frames.", show_default="10 clips, 8 frames"),
]
Workers = Annotated[int | None, typer.Option(min=0, help="Processes that decode.", show_default="one a core")]


def cache_folder(given: Path | None, inside: str = "") -> Path:
    return given or user_cache_path("bcn_mm") / inside
