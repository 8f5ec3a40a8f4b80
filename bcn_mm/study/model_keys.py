"""A MODEL as a job's argument."""

from pathlib import Path

from bcn_mm.encoders.notation import parse_model
from bcn_mm.pipeline.arguments import Input, Keyed, Model
from bcn_mm.study.inputs import Clips
from bcn_mm.study.params import Params
from bcn_mm.study.schema import Source


def marked_model(model: str) -> Input | Keyed:
    """A model of several files, or of none, enters the key through `model_inputs`."""
    spec = parse_model(model)
    return Input(model) if spec.files == (Path(model),) else Keyed(model, spec.encoder)


def model_inputs(model: str) -> list[Input]:
    spec = parse_model(model)
    return [*map(Input, spec.files), *map(Model, spec.hub_names)]


def marked_source(params: Params, source: Source) -> dict[str, object]:
    path = Clips(params.data / source.path, source.format, source.classes)
    return {"path": path, "format": source.format, "classes": source.classes}
