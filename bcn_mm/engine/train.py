"""The one training entry point, behind both `mim train` and the DVC stages."""

from copy import deepcopy
from pathlib import Path

from mmengine.config import Config
from mmengine.runner import Runner

from bcn_mm.core.errors import InputError
from bcn_mm.engine.checkpoint import checkpoint_path, load_checkpoint
from bcn_mm.engine.resources import configure_process
from bcn_mm.text.supervision import TextSupervision


def train(config: Config) -> Path:
    """Pre-train as `config` says. Returns the checkpoint's path."""
    build_runner(config).train()
    return checkpoint_path(config.default_hooks.checkpoint.get("path"), config.work_dir)


def build_runner(config: Config) -> Runner:
    config = deepcopy(config)
    _size_head(config)
    _choose_start(config)
    configure_process(config.get("cpu_threads"), config.train_dataloader.get("num_workers", 0))
    try:
        return Runner.from_cfg(config)
    except (TypeError, KeyError) as error:
        raise InputError.at(config.filename, f"the config cannot be built: {error}") from error


def _size_head(config: Config) -> None:
    text = TextSupervision(Path(config.train_dataloader.dataset.prototypes)).manifest
    sizes = {"num_queries": text["queries"], "num_prototypes": text["prototypes"], "title_channels": text["width"]}
    config.merge_from_dict({"model.cls_head": sizes})


def _choose_start(config: Config) -> None:
    if config.get("resume"):
        latest = checkpoint_path(config.default_hooks.checkpoint.get("path"), config.work_dir)
        config.resume = latest.is_file()
        if config.resume:
            config.load_from = str(latest)
    only_second = list(config.train_cfg.get("stages", ())) == [2]
    if only_second and not config.get("load_from"):
        raise InputError("stage 2 alone needs the first stage's checkpoint as `load_from`")
    if only_second or config.get("resume"):
        load_checkpoint(Path(config.load_from))
