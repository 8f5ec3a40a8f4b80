"""`bcn-mm embed`: any model's features of some videos, as a features file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.precision import Precision
from bcn_mm.core.progress import note
from bcn_mm.core.stored import stamped_as
from bcn_mm.encoders import parse_model
from bcn_mm.encoders.cache import cache_folder
from bcn_mm.encoders.feature_file import save_features
from bcn_mm.encoders.notation import in_precision
from bcn_mm.formats.folders import read_loose_videos


@dataclass(frozen=True)
class Embedded:
    listed: int
    embedded: int
    width: int
    precision: Precision
    unreadable: list[dict[str, str]]


def write_embedding(
    model: str,
    paths: Sequence[Path],
    out: Path,
    *,
    views: int | None,
    interval: int | None,
    precision: Precision,
    cache: Path | None,
    workers: int | None,
) -> Embedded:
    """Unreadable videos are named and left out."""
    if out.suffix != ".npz":
        raise InputError.at(out, "--out must end in .npz")
    table, spec = read_loose_videos(paths), parse_model(model)
    if spec.needs_mmaction:
        from bcn_mm.engine.resources import configure_process

        configure_process(None, workers or 0)
    with own_outputs("bcn-mm embed", out, inputs=spec.files, replaceable=stamped_as("features")):
        encoder = in_precision(spec.load(views=views, interval=interval), precision)
        for option, value in (("views", views), ("interval", interval)):
            if value and encoder.resampled(**{option: value + 1}).sampling == encoder.sampling:
                note(f"warning: --{option} has no effect on {encoder.name}.")
        features = encoder.extract(table, workers=workers, cache=cache_folder(cache))
        unreadable = [{"id": table.clips["id"].iat[row], "reason": reason} for row, reason in features.failures.items()]
        for video in unreadable:
            note(f"{video['id']}: {video['reason']}")
        if len(unreadable) == len(table):
            raise InputError("no video could be read")
        save_features(out, table, features, encoder.identity, encoder.has_seen(table), encoder.runs_in)
    return Embedded(len(table), len(table) - len(unreadable), features.values.shape[1], encoder.runs_in, unreadable)
