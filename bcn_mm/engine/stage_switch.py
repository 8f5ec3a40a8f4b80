"""The switch from stage 1 to stage 2."""

from typing import Any

from mmaction.registry import HOOKS
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch.nn.utils import clip_grad_norm_

from bcn_mm.engine.loop import StageSchedule, bare_model


@HOOKS.register_module()
class StageSwitchHook(Hook):
    """Follows each stage's schedule. Stage 2 keeps the weights, resets the optimiser and turns calibration on."""

    priority = "HIGHEST"  # before the learning rate is logged

    def __init__(self) -> None:
        self.stage: int | None = None

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        loop, optimizer = runner.train_loop, runner.optim_wrapper.optimizer
        schedule, span = loop.schedules[loop.stage], loop.spans[loop.stage]
        if loop.stage != self.stage:
            self._enter(runner, loop.stage, schedule)
        if loop.iter == span.start:
            optimizer.state.clear()
        for group in runner.optim_wrapper.param_groups:
            group["lr"] = group.get("constant_lr") or schedule.learning_rate(loop.iter - span.start, len(span))

    def _enter(self, runner: Runner, stage: int, schedule: StageSchedule) -> None:
        runner.logger.info(f"Stage {stage}")
        self.stage = stage
        bare_model(runner).cls_head.stage = stage
        wrapper = runner.optim_wrapper
        for group in wrapper.optimizer.param_groups:
            if "nesterov" in group:
                group["nesterov"] = schedule.nesterov
        wrapper.clip_func, wrapper.grad_name = clip_grad_norm_, "grad_norm"
        wrapper.clip_grad_kwargs = {"max_norm": schedule.max_grad_norm} if schedule.max_grad_norm else None
