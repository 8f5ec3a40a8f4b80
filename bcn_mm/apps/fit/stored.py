"""A classifier's file: its head's tensors, and a header that says which features they are for."""

import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, JsonValue, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from bcn_mm.apps.fit.head import BIAS, CENTRE, WEIGHT, Head
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.precision import Precision
from bcn_mm.core.revisions import split_revision
from bcn_mm.core.stored import check_stamp, stamp
from bcn_mm.encoders import Encoder, load_encoder, parse_model
from bcn_mm.encoders.feature_file import FeatureFile
from bcn_mm.encoders.notation import in_precision, located_model
from bcn_mm.formats.marks import marks_from_text

KIND, _EXPORTED, _HEADER = "classifier", "weights", "bcn_mm"


class FeatureModel(BaseModel):
    """The model whose features a classifier reads.

    name: a MODEL, with any revision, and with its paths as seen from the classifier's file. Empty for an object.
    found_at: the same with absolute paths, for a classifier that has moved without them.
    identity: of its weights. Empty for a features file that does not say what made it, which `digest` then stands for.
    """

    name: str
    found_at: str = ""
    identity: str
    digest: str = ""
    views: int | None = None
    resize: bool = True
    sampling: dict[str, JsonValue] = {}
    precision: Precision = "float32"

    @classmethod
    def named(cls, model: str, identity: str, file: Path, views: int | None, resize: bool) -> Self:
        name, found_at, spec = model, "", model and parse_model(model)
        if spec and spec.hub_names:
            name = f"{split_revision(model)[0]}@{identity}"
        elif spec and spec.arguments:
            name, found_at = located_model(model, Path.cwd(), seen_from=file.parent), located_model(model, Path.cwd())
        return cls(name=name, found_at=found_at, identity=identity, views=views, resize=resize)

    @classmethod
    def of(cls, model: str | Path | Encoder, encoder: Encoder, file: Path, resize: bool) -> Self:
        views = encoder.sampling.get("views", encoder.sampling.get("frames"))
        name = "" if isinstance(model, Encoder) else str(model)
        named = cls.named(name, _made_by(encoder), file, views if isinstance(views, int) else None, resize)
        digest = encoder.identity if isinstance(encoder, FeatureFile) else ""
        return named.model_copy(update={"digest": digest, "sampling": encoder.sampling, "precision": encoder.runs_in})

    def load(self, file: Path, given: str | Path | Encoder | None, precision: Precision) -> Encoder:
        """`given` is where the model is now, or other clips' features from it."""
        model = given or self._located(file)
        if isinstance(model, Encoder):
            encoder = (model if precision == "auto" else in_precision(model, precision)).resampled(self.views)
        else:
            encoder = load_encoder(model, views=self.views, precision=precision)
        if not self.resize and not isinstance(encoder, FeatureFile):
            encoder = encoder.at_own_size()
        is_same = {self.identity, self.digest} & ({_made_by(encoder), *encoder.known_as} - {""})
        # If a features file does not say what made it, only the user can.
        is_vouched_for = given and not (self.identity and _made_by(encoder))
        if not is_same and not is_vouched_for:
            advice = "give the model that it was fitted on, or features from that one, as --model"
            raise InputError.at(file, f"was fitted on another version of {encoder.name}, or another model; {advice}")
        if self.sampling and encoder.sampling and json.loads(json.dumps(encoder.sampling)) != self.sampling:
            raise InputError.at(file, f"needs clips sampled as {self.sampling}, and not as {encoder.sampling}")
        return encoder

    def _located(self, file: Path) -> str:
        if not self.name:
            raise InputError.at(file, "was fitted on an Encoder object; give that again as the model")
        if not self.found_at:
            return self.name
        for model in (located_model(self.name, file.absolute().parent), self.found_at):
            if Path(re.sub(r"(?<=\.py)@.*", "", model)).exists():
                return model
        raise InputError.at(file, f"needs the model {self.name}, which is not there; say where it is with --model")


class Description(BaseModel):
    """Without a `model`, the file holds its own backbone. `trained_on` has the marks of its training clips."""

    classes: list[str]
    method: str
    model: FeatureModel | None = None
    adapter: dict[str, JsonValue] | None = None
    wrong_share: float | None = None
    trained_on: str


def write_classifier(path: Path, description: Description, head: Head, weights: Mapping[str, object] = {}) -> None:
    """With the header of exported `weights`, the file is those too."""
    header = {**stamp(KIND), **description.model_dump(), **weights}
    tensors = {name: np.asarray(values, order="C") for name, values in head.tensors.items()}
    with atomic_file(path) as temporary:
        temporary.write_bytes(save(tensors, {_HEADER: json.dumps(header)}))


def read_classifier(path: Path) -> tuple[Description, Head]:
    if not path.is_file():
        raise InputError.at(path, "no such classifier")
    try:
        with safe_open(path, "np") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER, "{}"))
            tensors = file.get_tensors()
    except (SafetensorError, TypeError, ValueError) as error:
        advice = "`bcn-mm export` makes one of a checkpoint" if path.suffix == ".pth" else error
        raise InputError.at(path, f"not a whole safetensors file ({advice})") from error
    is_exported = isinstance(header, dict) and header.get("format") == stamp(_EXPORTED)["format"]
    check_stamp(_EXPORTED if is_exported else KIND, header, path)
    if is_exported and "classes" not in header:
        advice = f"export its checkpoint again if that has a query head, or run `bcn-mm fit DATA --model {path}`"
        raise InputError.at(path, f"holds a backbone and no classes; {advice}")
    try:
        description = Description.model_validate(header)
        marks_from_text(description.trained_on)
    except (ValidationError, ValueError, zlib.error) as error:
        raise InputError.at(path, f"has a damaged header: {' '.join(str(error).split())[:200]}") from error
    count, width = len(description.classes), tensors[WEIGHT].shape[-1:] if WEIGHT in tensors else ()
    shapes = {WEIGHT: (count, *width), BIAS: (count,)} | ({CENTRE: width} if CENTRE in tensors else {})
    for name, shape in shapes.items():
        if name not in tensors or tensors[name].shape != shape or not np.isfinite(tensors[name]).all():
            raise InputError.at(path, f"is damaged: {name} is missing, or does not suit its {count} classes")
    return description, Head(tensors, description.adapter, path)


def _made_by(encoder: Encoder) -> str:
    if isinstance(encoder, FeatureFile):
        return "" if encoder.made_by == encoder.identity else encoder.made_by
    return encoder.identity
