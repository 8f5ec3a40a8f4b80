"""Exact resume for mmaction2's own epoch-based loop."""

from pathlib import Path
from typing import Any

from mmaction.registry import HOOKS
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from bcn_mm.core.files import atomic_file
from bcn_mm.engine.loop import seed_step


@HOOKS.register_module()
class EpochResumeHook(Hook):
    """Keys torch's generator by step, and replaces the checkpoint at `path` after each epoch, if there is a path."""

    priority = "VERY_LOW"  # after the schedulers have stepped

    def __init__(self, path: str | None = None) -> None:
        self.path = path

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        seed_step(runner)

    def after_train_epoch(self, runner: Runner) -> None:
        if self.path and is_main_process():
            with atomic_file(Path(self.path)) as temporary:
                runner.save_checkpoint(str(temporary.parent), temporary.name)
