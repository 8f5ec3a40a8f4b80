"""The backbone at points along a run, for the accuracy curve of Figure 9b."""

from typing import Any

from mmaction.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from bcn_mm.engine.loop import bare_model

CHECKPOINT_KEY = "snapshots"


@HOOKS.register_module()
class SnapshotHook(Hook):
    """Keeps the backbone as it is before each of `count` equal parts of a stage, inside the checkpoint."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.snapshots: dict[int, dict[str, Tensor]] = {}

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        span = runner.train_loop.spans[runner.train_loop.stage]
        if runner.iter in (span[len(span) * part // self.count] for part in range(self.count)):
            weights = bare_model(runner).backbone.state_dict()
            self.snapshots[runner.iter] = {name: tensor.to("cpu", copy=True) for name, tensor in weights.items()}

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint[CHECKPOINT_KEY] = self.snapshots

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if runner.cfg.get("resume"):
            self.snapshots = checkpoint.get(CHECKPOINT_KEY, {})
