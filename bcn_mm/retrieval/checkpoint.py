"""A trained retrieval model as one safetensors file, with its words and a description of its video features."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import check_stamp, stamp
from bcn_mm.core.tensor_files import read_header, write_tensors
from bcn_mm.retrieval.model import SEA, build_model
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.words import Lexicon

KIND, VECTORS = "retrieval-model", "word_vectors"


@dataclass(frozen=True)
class Trained:
    """`run` has the method, seed, settings, hashes and what training counted and chose."""

    model: SEA
    features: Mapping[str, FeatureSource]
    run: dict[str, Any]

    def save(self, path: Path) -> None:
        lexicon = self.model.lexicon
        # Relative to this file, so that the two can be used from any folder and moved together.
        sources = {name: asdict(_moved(source, path, os.path.relpath)) for name, source in self.features.items()}
        header = {**stamp(KIND), "run": self.run, "features": sources, "video_width": self.model.video_width}
        header["words"] = [list(lexicon.frequent), list(lexicon.embedded)]
        write_tensors(path, {**self.model.state_dict(), VECTORS: torch.from_numpy(lexicon.vectors)}, header)

    @classmethod
    def load(cls, path: Path) -> "Trained":
        header, tensors = read_model_header(path), load_file(path)
        frequent, embedded = header["words"]
        lexicon = Lexicon(frequent, embedded, tensors.pop(VECTORS).numpy())
        model = build_model(header["run"]["settings"]["model"], lexicon, header["video_width"])
        model.load_state_dict(tensors)
        sources = parse_settings(dict[str, FeatureSource], header["features"], path)
        features = {name: _moved(source, path, _beside) for name, source in sources.items()}
        return cls(model.to(compute_device()).eval(), features, header["run"])


def read_model_header(path: Path) -> dict[str, Any]:
    check_stamp(KIND, header := read_header(path), path)
    return header


def is_trained_model(path: Path) -> bool:
    with suppress(InputError):
        return read_header(path).get("format") == stamp(KIND)["format"]
    # One that is missing or damaged is better named as that than as a hub model.
    return path.suffix == ".safetensors"


def _beside(file: str, folder: Path) -> str:
    return os.path.normpath(folder / file)


def _moved(source: FeatureSource, model: Path, move: Any) -> FeatureSource:
    files = {key: file for key in ("checkpoint", "config") if (file := getattr(source, key)) and ":" not in file}
    if source.model and Path(source.model).suffix in (".npz", ".pth", ".safetensors") and "@" not in source.model:
        files["model"] = source.model
    return replace(source, **{key: move(file, model.parent) for key, file in files.items()})
