"""A trained retrieval model as one safetensors file, with its words and a description of its video features."""

import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from bcn_mm.core.content import digest_content
from bcn_mm.core.device import compute_device
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_json
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import check_stamp, read_stamped, stamp
from bcn_mm.core.tensor_files import read_header, write_tensors
from bcn_mm.encoders import Encoder
from bcn_mm.formats.marks import NO_MARKS, Marks, marks_as_text, marks_from_text
from bcn_mm.retrieval.model import SEA, build_model, text_revisions
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.sources import source_digests
from bcn_mm.retrieval.words import Lexicon

KIND, VECTORS, TRAINED_ON = "retrieval-model", "word_vectors", "trained_on"


@dataclass(frozen=True)
class Trained:
    """`run` has the method, seed, settings, hashes and what training counted and chose.

    `trained_on` has the marks of its training videos. `load` leaves it empty, and `read_trained_on` reads it.
    """

    model: SEA
    features: Mapping[str, FeatureSource]
    run: dict[str, Any]
    trained_on: Marks = field(default_factory=NO_MARKS.copy)

    def save(self, path: Path, *, marks_beside: bool = False) -> None:
        """With `marks_beside` they go into a hidden file, so that a study's model has the bytes of earlier runs."""
        lexicon = self.model.lexicon
        # Relative to this file, so that the two can be used from any folder and moved together.
        sources = {name: asdict(_moved(source, path, os.path.relpath)) for name, source in self.features.items()}
        header = {**stamp(KIND), "run": self.run, "features": sources, "video_width": self.model.video_width}
        header["words"] = [list(lexicon.frequent), list(lexicon.embedded)]
        marks = {TRAINED_ON: marks_as_text(self.trained_on)} if len(self.trained_on) else {}
        tensors = {**self.model.state_dict(), VECTORS: torch.from_numpy(lexicon.vectors)}
        write_tensors(path, tensors, header if marks_beside else header | marks)
        if marks_beside:
            write_json(_marks_file(path), {**stamp(KIND), "model": digest_content(path), **marks})

    @classmethod
    def load(cls, path: Path) -> "Trained":
        header, tensors = _read_header(path), load_file(path)
        frequent, embedded = header["words"]
        lexicon = Lexicon(frequent, embedded, tensors.pop(VECTORS).numpy())
        model = build_model(header["run"]["settings"]["model"], lexicon, header["video_width"])
        model.load_state_dict(tensors)
        sources = parse_settings(dict[str, FeatureSource], header["features"], path)
        features = {name: _moved(source, path, _beside) for name, source in sources.items()}
        return cls(model.to(compute_device()).eval(), features, header["run"])


def read_trained_on(path: Path) -> Marks:
    """None for a model of a release that kept none."""
    text = _read_header(path).get(TRAINED_ON)
    if not text and _marks_file(path).is_file():
        beside = read_stamped(KIND, _marks_file(path))
        text = beside.get(TRAINED_ON) if beside.get("model") == digest_content(path) else None
    return marks_from_text(text) if text else NO_MARKS


def check_features(path: Path, trained: Trained, encoder_of: Callable[[FeatureSource], Encoder]) -> None:
    """Refuses a model whose video features or text model are no longer those that it learned from."""
    for name, source in trained.features.items():
        if trained.run["features"][name] not in source_digests(source, encoder_of(source)):
            model = source.checkpoint or source.image_model or source.model
            raise InputError.at(path, f"was trained on other features than {model} gives")
    # Models of the first release do not name their text models' revisions.
    if (learned := trained.run.get("text_models")) and learned != text_revisions(trained.run["settings"]["model"]):
        raise InputError.at(path, "was trained with another revision of its text model; name that one, or train again")


def _read_header(path: Path) -> dict[str, Any]:
    check_stamp(KIND, header := read_header(path), path)
    return header


def _marks_file(model: Path) -> Path:
    return model.with_name(f".{model.stem}.{TRAINED_ON}.json")


def _beside(file: str, folder: Path) -> str:
    return os.path.normpath(folder / file)


def _moved(source: FeatureSource, model: Path, move: Callable[[str, Path], str]) -> FeatureSource:
    files = {key: file for key in ("checkpoint", "config") if (file := getattr(source, key)) and ":" not in file}
    if source.model and Path(source.model).suffix in (".npz", ".pth", ".safetensors") and "@" not in source.model:
        files["model"] = source.model
    return replace(source, **{key: move(file, model.parent) for key, file in files.items()})  # type: ignore[arg-type]
