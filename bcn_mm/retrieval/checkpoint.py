"""A trained retrieval model as one safetensors file, with its words and a description of its video features."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import check_stamp, stamp
from bcn_mm.retrieval.model import SEA, build_model
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.words import Lexicon

KIND, HEADER, VECTORS = "retrieval-model", "bcn_mm", "word_vectors"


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
        tensors = {name: tensor.cpu().clone() for name, tensor in self.model.state_dict().items()}
        with atomic_file(path) as temporary:
            save_file({**tensors, VECTORS: torch.from_numpy(lexicon.vectors)}, temporary, {HEADER: json.dumps(header)})

    @classmethod
    def load(cls, path: Path) -> "Trained":
        header, tensors = read_header(path), load_file(path)
        frequent, embedded = header["words"]
        lexicon = Lexicon(frequent, embedded, tensors.pop(VECTORS).numpy())
        model = build_model(header["run"]["settings"]["model"], lexicon, header["video_width"])
        model.load_state_dict(tensors)
        sources = parse_settings(dict[str, FeatureSource], header["features"], path)
        features = {name: _moved(source, path, _beside) for name, source in sources.items()}
        return cls(model.to(compute_device()).eval(), features, header["run"])


def read_header(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError.at(path, "no such model file")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get(HEADER, "{}"))
    except (SafetensorError, ValueError) as error:
        raise InputError.at(path, f"not a whole retrieval model ({error})") from error
    check_stamp(KIND, header, path)
    return header


def _beside(file: str, folder: Path) -> str:
    return os.path.normpath(folder / file)


def _moved(source: FeatureSource, model: Path, move: Any) -> FeatureSource:
    files = {key: file for key in ("checkpoint", "config") if (file := getattr(source, key)) and ":" not in file}
    return replace(source, **{key: move(file, model.parent) for key, file in files.items()})
