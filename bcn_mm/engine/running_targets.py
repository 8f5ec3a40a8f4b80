"""Upkeep of the running text targets of Eq. 9."""

from typing import Any

import torch
from mmaction.registry import HOOKS
from mmengine.dist import all_gather
from mmengine.hooks import Hook
from mmengine.runner import Runner

from bcn_mm.calibration import TargetStore, build_store
from bcn_mm.engine.loop import bare_model
from bcn_mm.models import BCNHead

CHECKPOINT_KEY = "running_targets"


@HOOKS.register_module()
class RunningTargetsHook(Hook):
    """Hands the head each clip's history, stores the new rows, and saves them inside every checkpoint.

    It does nothing for a method without query-to-text calibration.
    """

    def __init__(self) -> None:
        self.store: TargetStore | None = None

    def before_run(self, runner: Runner) -> None:
        model, dataset = bare_model(runner), runner.train_dataloader.dataset
        head = model.cls_head
        if isinstance(head, BCNHead) and head.calibration.query_to_text and 2 in runner.train_loop.stages:
            self.device = model.data_preprocessor.device
            self.store = build_store(
                head.calibration.store,
                len(dataset.table),
                head.num_prototypes,
                primary_bytes=dataset.text.bytes_per_clip,
            ).to(self.device)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if self.store is not None and runner.train_loop.stage == 2:
            supervision = data_batch["supervision"]
            supervision["clip"] = supervision["clip"].to(self.device)
            supervision["history"] = self.store.read(supervision["clip"])

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if self.store is not None and runner.train_loop.stage == 2:
            clips, rows = data_batch["supervision"]["clip"], bare_model(runner).cls_head.rows_to_remember
            # A clip's next visit may be on any rank.
            self.store.write(torch.cat(all_gather(clips)), torch.cat(all_gather(torch.cat(rows))))
            rows.clear()

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if self.store is not None:
            checkpoint[CHECKPOINT_KEY] = {name: tensor.cpu() for name, tensor in self.store.state_dict().items()}

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if self.store is None or not runner.cfg.get("resume"):
            return
        self.store.load_state_dict(checkpoint[CHECKPOINT_KEY])
