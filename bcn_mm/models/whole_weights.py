"""Weights that a config names are loaded whole, or refused. mmaction2 would log what does not fit, and go on."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from weakref import WeakSet

from mmengine.model import initialize
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from bcn_mm.core.errors import InputError, first_few

# With one of these options, mmaction2's backbones start from a picture model and add layers for time.
_FROM_PICTURES = ("pretrained2d", "torchvision_pretrain", "clip_pretrained", "pretrained_type", "attention_type")
_NO_FIT = "cannot be loaded into this model"
_loaded_when_built: WeakSet[nn.Module] = WeakSet()


def load_exactly(model: nn.Module, weights: Mapping[str, Tensor], source: str) -> None:
    """For a trained model. Weights that are left over would show that `source` holds another network."""
    try:
        with loading_whole(model, source):
            left_over = model.load_state_dict(weights, strict=False).unexpected_keys
    except RuntimeError as error:
        raise InputError.at(source, f"{_NO_FIT}: {' '.join(str(error).split())[:400]}") from error
    if left_over:
        raise InputError.at(source, f"{_NO_FIT}, which has no place for {first_few(left_over)}")


@contextmanager
def loading_whole(network: nn.Module, source: str) -> Iterator[None]:
    """Around code that fills all of `network` from the checkpoint `source`."""
    with _Copies() as copies:
        yield
    _refuse(source, copies.missing(network), network)


def build_watched(build: Callable[[], nn.Module]) -> nn.Module:
    """Before `initialising_whole`, since some backbones, such as TANet, load their weights as they are built."""
    with _Copies() as copies:
        model = build()
    for part in filter(_source, model.modules()):
        if not (missing := copies.missing(part)) or _are_added_layers(missing, part):
            _loaded_when_built.add(part)
    return model


@contextmanager
def initialising_whole(model: nn.Module) -> Iterator[None]:
    """Around `model.init_weights()`, for each part that has `pretrained` or a Pretrained `init_cfg`."""
    sources = {part: source for part in model.modules() if (source := _source(part)) and not _is_initialised(part)}
    if not sources or _is_initialised(model):
        yield
        return
    try:
        with _Copies() as copies:
            yield
            for part in sources:
                # Some backbones, such as ResNet3d, take an `init_cfg` and never use it.
                if _pretrained_init(part) and len(copies.missing(part)) == len(_weights(part)):
                    initialize(part, _pretrained_init(part))
    except (KeyError, RuntimeError, AssertionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:400]
        raise InputError.at(next(iter(sources.values())), f"{_NO_FIT}: {cause}") from error
    for part, source in sources.items():
        # A recognizer's head is new for each data set.
        network = getattr(part, "backbone", part)
        missing = copies.missing(network)
        if not _are_added_layers(missing, network):
            _refuse(source, missing, network)


class _Copies(TorchFunctionMode):
    """Each backbone renames and inflates a file's tensors in its own way, but all end in `copy_`."""

    def __init__(self) -> None:
        super().__init__()
        # Held, so that no other tensor takes the address of one.
        self.filled: dict[int, Tensor] = {}

    def __torch_function__(
        self, function: Callable, types: object, arguments: tuple = (), options: Mapping[str, object] | None = None
    ) -> object:
        if function is Tensor.copy_:
            self.filled[arguments[0].data_ptr()] = arguments[0]
        return function(*arguments, **(options or {}))

    def missing(self, network: nn.Module) -> list[str]:
        return [name for name, weights in _weights(network).items() if weights.data_ptr() not in self.filled]


def _weights(network: nn.Module) -> dict[str, Tensor]:
    """Other buffers are counters and tables, which need no training."""
    statistics = {name: one for name, one in network.named_buffers() if name.endswith(("running_mean", "running_var"))}
    return {name: one for name, one in {**dict(network.named_parameters()), **statistics}.items() if one.numel()}


def _is_initialised(part: nn.Module) -> bool:
    return getattr(part, "is_init", False) or part in _loaded_when_built


def _pretrained_init(part: nn.Module) -> list[dict[str, str]]:
    steps = getattr(part, "init_cfg", None) or []
    return [step for step in ([steps] if isinstance(steps, dict) else steps) if step.get("type") == "Pretrained"]


def _source(part: nn.Module) -> str | None:
    named = [getattr(part, "pretrained", None), *(step.get("checkpoint") for step in _pretrained_init(part))]
    return next((name for name in named if name and isinstance(name, str)), None)


def _are_added_layers(missing: list[str], network: nn.Module) -> bool:
    """Such as non-local blocks: the smaller part of the network, and of kinds that the picture model has none of."""
    if not any(getattr(network, option, None) for option in _FROM_PICTURES):
        return False
    weights = _weights(network)
    kinds = {name: re.sub(r"\d+|block\.|net\.", "", name) for name in weights}
    loaded_kinds = {kinds[name] for name in weights.keys() - missing}
    is_smaller = 2 * sum(weights[name].numel() for name in missing) < sum(one.numel() for one in weights.values())
    return is_smaller and loaded_kinds.isdisjoint(kinds[name] for name in missing)


def _refuse(source: str, missing: list[str], network: nn.Module) -> None:
    if missing:
        count = f"{len(missing):,} of {type(network).__name__}'s {len(_weights(network)):,} weights"
        cause = f"{count} are missing or of another shape: {first_few(missing)}"
        raise InputError.at(source, f"{_NO_FIT}: {cause}")
