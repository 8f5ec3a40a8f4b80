"""A MODEL as a job's argument."""

from pathlib import Path

from bcn_mm.encoders.notation import parse_model
from bcn_mm.study.arguments import Input, Keyed, Model


def marked_model(model: str) -> Input | Keyed:
    """A model of several files, or of none, enters the key through `model_inputs`."""
    spec = parse_model(model)
    return Input(model) if spec.files == (Path(model),) else Keyed(model, spec.encoder)


def model_inputs(model: str) -> list[Input]:
    spec = parse_model(model)
    return [*map(Input, spec.files), *map(Model, spec.hub_names)]
