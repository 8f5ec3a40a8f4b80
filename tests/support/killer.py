"""A hook that kills its whole process group, DVC included, at the moments that have a file `kill-<moment>`."""

import os
import signal
from pathlib import Path

import torch
from mmaction.registry import HOOKS
from mmengine.hooks import Hook


def kill_if_listed(moment):
    # Never opened: a file that a hook reads is an input of its job, which would then run again.
    if (mark := Path(f"kill-{moment}")).exists():
        mark.unlink()
        os.killpg(0, signal.SIGKILL)


@HOOKS.register_module()
class KillHook(Hook):
    def before_run(self, runner):
        save = torch.save

        def save_in_halves(checkpoint, file):
            file.write(b"half")
            file.flush()
            kill_if_listed(f"saving{checkpoint['meta']['iter']}")
            file.seek(0)
            save(checkpoint, file)

        torch.save = save_in_halves

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        kill_if_listed(f"before{batch_idx}")
        with Path("steps").open("a") as steps:
            steps.write(f"{batch_idx} ")
