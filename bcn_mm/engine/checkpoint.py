"""Checkpoints: mmengine's layout, written atomically, with a versioned description of the run."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmaction.registry import HOOKS
from mmengine.dist import get_world_size, is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from bcn_mm.core.config_files import pretraining_settings
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import atomic_file
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.stored import check_stamp, stamp
from bcn_mm.engine.loop import bare_model
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.text.supervision import TextSupervision

RUN_KEY = "bcn_mm"
DEFAULT_NAME = "checkpoint.pth"


@HOOKS.register_module()
class AtomicCheckpointHook(Hook):
    """Keeps one file, replaced every `interval` iterations and at the end. Weights and running targets share it."""

    priority = "VERY_LOW"

    def __init__(self, interval: int = 5000, path: str | None = None) -> None:
        self.interval, self.path = interval, path

    def before_run(self, runner: Runner) -> None:
        self.run = _describe_run(runner)

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if self.every_n_train_iters(runner, self.interval) and not self.is_last_train_iter(runner):
            self._save(runner, runner.iter + 1)

    def after_train(self, runner: Runner) -> None:
        self._save(runner, runner.iter)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        source, loop = runner.cfg.load_from, runner.train_loop
        saved, continued = checkpoint.get(RUN_KEY), runner.cfg.get("resume") or loop.stages == [2]
        if saved is None and not continued:
            return
        check_stamp("checkpoint", saved, source)
        assert saved is not None
        if not self._has_same_data(runner, saved):
            advice = "" if continued else "; to start from its backbone alone, load the file from `bcn-mm export`"
            raise InputError.at(source, f"was trained on another corpus or vocabulary{advice}")
        if runner.cfg.get("resume"):
            if saved["hashes"]["config"] != self.run["hashes"]["config"]:
                raise InputError.at(source, "was made under other settings and cannot be resumed")
        elif continued and checkpoint["meta"]["iter"] != loop.spans[2].start:
            raise InputError.at(
                source, f"stopped at iteration {checkpoint['meta']['iter']}, but stage 1 ends at {loop.spans[2].start}"
            )
        elif _shapes(checkpoint["state_dict"]) != _shapes(bare_model(runner).state_dict()):
            raise InputError.at(source, "holds another network than this config builds")

    def _has_same_data(self, runner: Runner, saved: dict[str, Any]) -> bool:
        if saved["hashes"]["data"] == self.run["hashes"]["data"]:
            return True
        # A checkpoint without the corpus's own digest knows unpacked files by their sizes.
        dataset = runner.train_dataloader.dataset
        by_sizes = _digest_data(dataset.table.listing_digest(), dataset.text)
        return "digest" not in saved["corpus"] and not dataset.held_out and saved["hashes"]["data"] == by_sizes

    def _save(self, runner: Runner, iteration: int) -> None:
        if not is_main_process():
            return
        checkpoint = {
            RUN_KEY: self.run,
            "meta": {
                "epoch": 0,
                "iter": iteration,
                "seed": runner.seed,
                "dataset_meta": runner.train_dataloader.dataset.metainfo,
            },
            "state_dict": dict(bare_model(runner).state_dict()),
            "optimizer": runner.optim_wrapper.state_dict(),
            # Without the log's history the file holds only tensors and plain values, and no time or path.
            "message_hub": {"log_scalars": {}, "runtime_info": {}, "resumed_keys": {}},
        }
        runner.call_hook("before_save_checkpoint", checkpoint=checkpoint)
        path = checkpoint_path(self.path, runner.work_dir)
        with atomic_file(path) as temporary, temporary.open("wb") as file:
            torch.save(checkpoint, file)
        runner.logger.info(f"Saved iteration {iteration} to {path}")


def checkpoint_path(configured: str | None, work_dir: str) -> Path:
    return Path(configured) if configured else Path(work_dir, DEFAULT_NAME)


def load_checkpoint(path: Path) -> dict[str, Any]:
    """Read one of this package's checkpoints without running any code that it might hold."""
    if not path.is_file():
        raise InputError.at(path, "no such checkpoint")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except (pickle.UnpicklingError, RuntimeError, OSError) as error:
        raise InputError.at(path, "damaged, or not a bcn_mm checkpoint") from error
    check_stamp("checkpoint", checkpoint.get(RUN_KEY) if isinstance(checkpoint, dict) else None, path)
    return checkpoint


def _describe_run(runner: Runner) -> dict[str, Any]:
    dataset, settings = runner.train_dataloader.dataset, pretraining_settings(runner.cfg, get_world_size())
    digest = dataset.table.digest()
    corpus = {"clips": len(dataset.table), "unreadable": dataset.unreadable, "queries": len(dataset.table.classes)}
    if dataset.held_out:
        # A pack's digest is that of all its clips, and a run that trained on all of them must not be continued.
        corpus |= {"held_out": dataset.held_out, "leaking": dataset.leaking}
        digest = digest_json([digest, dataset.held_out, dataset.leaking])
    if isinstance(dataset.table, FeatureTable):
        corpus["trunk"] = dataset.table.model
    if dataset.text:
        text = dataset.text.manifest
        corpus["text_model"] = Path(text["settings"]["model"]).name  # a record names no folder of this machine
        corpus |= {name: text[name] for name in ("prototypes", "dropped_mass")}
    return stamp("checkpoint") | {
        "method": runner.cfg.method.to_dict(),
        "settings": settings,
        "hashes": {"config": digest_json(settings), "data": _digest_data(digest, dataset.text)},
        "corpus": {**corpus, "digest": digest},
    }


def _digest_data(corpus: str, text: TextSupervision | None) -> str:
    return digest_json([corpus, text.manifest["digest"] if text else None])


def _shapes(state: Mapping[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in state.items()}
