"""Values that are laid over a config: a profile's recipes, and `--cfg-options`. A key that nothing reads is refused."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from difflib import get_close_matches

from mmengine.config import Config

from bcn_mm.core.errors import InputError

_LOADER = """
    batch_sampler batch_size collate_fn dataset drop_last in_order multiprocessing_context num_batch_per_epoch
    num_workers persistent_workers pin_memory prefetch_factor sampler timeout worker_init_fn
"""
# What mmengine's runner and this package read without a config stating it. Anything deeper is an argument of a class.
_READ = {
    "": """
        activation_checkpointing auto_scale_lr benchmarks channels_last compile compile_backbone cpu_threads
        custom_hooks custom_imports default_hooks default_scope efficient_conv_bn_eval env_cfg experiment_name
        find_unused_parameters full_size launcher load_from log_level log_processor method mixed_precision model
        model_wrapper_cfg optim_wrapper param_scheduler randomness resume sync_bn test_dataloader train_cfg
        train_dataloader trunk vis_backends visualizer work_dir
    """,
    "auto_scale_lr": "base_batch_size enable",
    "env_cfg": "cudnn_benchmark dist_cfg mp_cfg resource_limit",
    "optim_wrapper": "accumulative_counts clip_grad constructor dtype loss_scale optimizer paramwise_cfg type",
    "randomness": "deterministic diff_rank_seed seed",
    "test_dataloader": _LOADER,
    "train_cfg": "by_epoch dynamic_intervals max_epochs max_iters type val_begin val_interval",
    "train_dataloader": _LOADER,
}


def lay_over(config: Config, values: Mapping[str, object], where: str) -> Config:
    """`values` are nested or dotted, and `where` names them in a message. `config` is changed."""
    for section, key in _upper_keys(values):
        present = config.get(section) if section else config
        known = [*_READ[section].split(), *(present or ()), "_delete_"]
        if key not in known and not _changes_type(values, section):
            place, likely = f"{section}.{key}".lstrip("."), _likely(config, section, key, known)
            advice = f"did you mean {likely}?" if likely else "a key of your own must stand in the config too"
            raise InputError(f"{where}: nothing reads the key {place}; {advice}")
    # mmengine takes `_delete_` out of what it merges, and a recipe is laid over many configs.
    config.merge_from_dict(deepcopy(dict(values)))
    return config


def _upper_keys(values: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    """Each top-level key, and each one below it that has a fixed set of them."""
    for dotted, value in values.items():
        top, *deeper = str(dotted).split(".")
        yield "", top
        inner = deeper[:1] or (value if isinstance(value, Mapping) else ())
        yield from ((top, str(key)) for key in inner if top in _READ)


def _changes_type(values: Mapping[str, object], section: str) -> bool:
    """Another class takes other arguments."""
    return (section, "type") in _upper_keys(values) and bool(section)


def _likely(config: Config, section: str, key: str, known: list[str]) -> str | None:
    elsewhere = [place for place in _places(config.to_dict(), "") if place.rpartition(".")[2] == key]
    spelt_alike = [f"{section}.{name}".lstrip(".") for name in get_close_matches(key, known, 1, 0.7)]
    return " or ".join((elsewhere or spelt_alike)[:2]) or None


def _places(values: Mapping[str, object], prefix: str) -> Iterator[str]:
    for key, value in values.items():
        yield f"{prefix}{key}"
        if isinstance(value, Mapping):
            yield from _places(value, f"{prefix}{key}.")
