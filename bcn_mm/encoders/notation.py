"""MODEL, as it is written in every command and in the parameters. Reading one loads no weights, and no torch."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from bcn_mm.core.config_bases import assigned_texts, with_bases
from bcn_mm.core.errors import InputError
from bcn_mm.core.precision import Precision, check_precision
from bcn_mm.core.progress import note
from bcn_mm.core.registry import Registry
from bcn_mm.encoders.base import Encoder

ENCODERS: Registry[type[Encoder]] = Registry("encoder")

_CHECKPOINT = "bcn_mm.encoders.checkpoint:open_checkpoint"
_FEATURE_FILE = "bcn_mm.encoders.feature_file:FeatureFile"
_HUB = "bcn_mm.encoders.hub:open_hub_model"
_LAST_LAYER = "bcn_mm.encoders.hub:ImageEncoder"
_RECOGNIZER = "bcn_mm.encoders.recognizer:RecognizerEncoder"
_SEARCH_MODEL = "bcn_mm.retrieval.search_encoder:SearchEncoder"
_WEIGHT_SUFFIXES = (".pth", ".pt", ".ckpt", ".safetensors")
_FORMS = "a checkpoint, a .safetensors of ours, a hub name or folder, CONFIG.py@CHECKPOINT, module:Class or an .npz"


@dataclass(frozen=True)
class ModelSpec:
    """What a MODEL names in `ENCODERS`, its arguments, and all that its features rest on but the clips.

    `files` holds folders too, and they need not exist yet. `hub_names` are for `core.revisions.model_revision`.
    """

    encoder: str
    arguments: tuple[str | Path, ...] = ()
    files: tuple[Path, ...] = ()
    hub_names: tuple[str, ...] = ()
    imports: tuple[str, ...] = ()

    @property
    def modules(self) -> tuple[str, ...]:
        return (ENCODERS.module_of(self.encoder), *self.imports)

    @property
    def needs_mmaction(self) -> bool:
        return self.encoder in (_CHECKPOINT, _RECOGNIZER)

    def load(self, *, views: int | None = None, interval: int | None = None, resize: bool = True) -> Encoder:
        """In float32."""
        for file in self.files:
            if not file.exists():
                cause = "no such checkpoint" if self.encoder == _CHECKPOINT else "no such file or folder"
                raise InputError.at(file, cause)
        encoder = ENCODERS.find(self.encoder)(*self.arguments).resampled(views, interval)
        return encoder if resize else encoder.at_own_size()


def load_encoder(
    model: str | Path,
    *,
    views: int | None = None,
    interval: int | None = None,
    resize: bool = True,
    precision: Precision = "auto",
) -> Encoder:
    """The encoder that MODEL names. Without the options it keeps its own sampling."""
    return in_precision(parse_model(model).load(views=views, interval=interval, resize=resize), precision)


def in_precision(encoder: Encoder, precision: Precision) -> Encoder:
    check_precision(precision)
    encoder = encoder.with_precision(precision)
    if precision == "bfloat16" and encoder.runs_in != precision:
        note(f"warning: bfloat16 has no effect on {encoder.name} here.")
    return encoder


def parse_model(model: str | Path) -> ModelSpec:
    """A user's module is imported, to see its class's `files`; the class is not built."""
    text, path = str(model), Path(model)
    if text in ENCODERS:
        return _own_class(text)
    if path.is_dir() and text:
        return hub_spec(text)
    if ".py@" in text:
        config, _, checkpoint = text.partition(".py@")
        return recognizer_spec(f"{config}.py", checkpoint)
    if path.suffix == ".py":
        raise InputError.at(text, "write a config as CONFIG.py@CHECKPOINT, and your own encoder as module:Class")
    if path.suffix == ".npz":
        return ModelSpec(_FEATURE_FILE, (path,), files=(path,))
    if is_search_model(path):
        return _search_model_spec(path)
    if path.suffix in _WEIGHT_SUFFIXES or path.is_file():
        return checkpoint_spec(path)
    if re.fullmatch(r"\w[\w.]*:\w+", text):
        return _own_class(text)
    if re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?(@\S+)?", text):
        return hub_spec(text)
    raise InputError(f"the model {text!r} is no file or folder; a model is {_FORMS}")


def checkpoint_spec(path: Path) -> ModelSpec:
    return ModelSpec(_CHECKPOINT, (path,), files=(path,))


def hub_spec(name: str, *, last_layer: bool = False) -> ModelSpec:
    """With `last_layer`, a frame's feature is that layer's mean, whatever summary the model has of its own."""
    encoder = _LAST_LAYER if last_layer else _HUB
    if Path(name).is_dir():
        return ModelSpec(encoder, (name,), files=(Path(name),))
    return ModelSpec(encoder, (name,), hub_names=(name,))


def recognizer_spec(config: str, checkpoint: str) -> ModelSpec:
    if not checkpoint:
        raise InputError.at(config, "name a checkpoint after the @")
    configs = with_bases(config)
    imports = [module for path in configs for module in assigned_texts(path, "custom_imports")]
    weights = [] if "://" in checkpoint else [Path(checkpoint)]
    return ModelSpec(_RECOGNIZER, (config, checkpoint), files=(*configs, *weights), imports=tuple(imports))


def is_search_model(path: Path) -> bool:
    """Whether the file is a trained SEA or W2VV++."""
    return _our_header(path).get("format") == "bcn_mm.retrieval-model"


def located_model(model: str, folder: Path, *, seen_from: Path | None = None) -> str:
    """MODEL with its paths taken from `folder`, and written relative to `seen_from` if that is given.

    A file that a stage has yet to write is known by its suffix.
    """

    def located(name: str) -> str:
        if "://" in name or "::" in name:
            return name
        return os.path.relpath(folder / name, seen_from.resolve()) if seen_from else str(folder / name)

    if ".py@" in model:
        config, _, checkpoint = model.partition(".py@")
        return f"{located(config)}.py@{checkpoint and located(checkpoint)}"
    is_a_path = Path(model).suffix in (*_WEIGHT_SUFFIXES, ".npz") or (folder / model).exists()
    return located(model) if is_a_path and model not in ENCODERS else model


def _search_model_spec(path: Path) -> ModelSpec:
    """It runs the models behind its features, so their code counts too."""
    named = [parse_model(source["model"]) for source in _our_header(path)["features"].values() if source.get("model")]
    built_in = map(ENCODERS.module_of, (_CHECKPOINT, _HUB, _RECOGNIZER))
    imports = (*built_in, *(module for spec in named for module in spec.modules))
    return ModelSpec(_SEARCH_MODEL, (path,), files=(path,), imports=imports)


def _our_header(path: Path) -> dict:
    """Of a safetensors file, without torch. Empty for any other."""
    with suppress(OSError, SafetensorError, ValueError), safe_open(path, "np") as file:
        return json.loads((file.metadata() or {}).get("bcn_mm", "{}"))
    return {}


def _own_class(name: str) -> ModelSpec:
    found = ENCODERS.find(name)
    if not (isinstance(found, type) and issubclass(found, Encoder)):
        raise InputError(f"the model {name!r} must be a subclass of bcn_mm.encoders.Encoder")
    if not isinstance(found.files, list | tuple):
        raise InputError(f"the files of the model {name!r} must be a list of paths")
    return ModelSpec(name, files=tuple(map(Path, found.files)))
