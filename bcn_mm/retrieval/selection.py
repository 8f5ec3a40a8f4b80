"""Registers the models in mmaction2, with the hook that validates, lowers the rate, stops and keeps the best epoch."""

import math
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from mmaction.registry import HOOKS, MODELS
from mmengine.hooks import Hook
from mmengine.model import BaseModel
from mmengine.runner import Runner

from bcn_mm.core.errors import InputError
from bcn_mm.retrieval.encoders import ENCODERS
from bcn_mm.retrieval.model import NETWORKS, SEA
from bcn_mm.retrieval.settings import EpochSchedule

for _registered in (*NETWORKS.values(), *ENCODERS.values()):
    MODELS.register_module(module=_registered)

CHECKPOINT_KEY = "selection"


class Trainee(BaseModel):
    """What mmengine's runner expects of a model."""

    def __init__(self, model: SEA) -> None:
        super().__init__()
        self.model = model

    def init_weights(self) -> None:
        """The model comes initialised, or pre-trained."""

    def forward(self, mode: str = "loss", **batch: Any) -> dict[str, Any]:
        return {"loss": self.model.loss(**batch)}


@HOOKS.register_module()
class BestEpochHook(Hook):
    """`validate` scores the model. Epoch 0 is the model as it came, so fine-tuning must beat pre-training."""

    def __init__(self, validate: Callable[[], float], schedule: EpochSchedule) -> None:
        self.validate, self.schedule = validate, schedule
        self.scores: list[float] = []
        self.best_weights: dict[str, Any] = {}

    @property
    def best_epoch(self) -> int:
        return self.scores.index(max(self.scores))

    def before_train(self, runner: Runner) -> None:
        if not self.scores:
            self._score(runner)
        self._stop_if_stale(runner)

    def after_train_epoch(self, runner: Runner) -> None:
        self._score(runner)
        halved = self._stale and self._stale % self.schedule.halve_after == 0
        for group in runner.optim_wrapper.optimizer.param_groups:
            group["lr"] *= self.schedule.decay * (0.5 if halved else 1)
        self._stop_if_stale(runner)

    def after_train(self, runner: Runner) -> None:
        runner.model.load_state_dict(self.best_weights)
        runner.model.eval()

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint[CHECKPOINT_KEY] = [self.scores, self.best_weights]

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self.scores, self.best_weights = checkpoint[CHECKPOINT_KEY]

    @property
    def _stale(self) -> int:
        return len(self.scores) - 1 - self.best_epoch

    def _score(self, runner: Runner) -> None:
        runner.model.eval()
        self.scores.append(self.validate())
        if not math.isfinite(self.scores[-1]):
            raise InputError("training diverged; lower the learning rate")
        runner.logger.info(f"Epoch {len(self.scores) - 1}: mean inverted rank {self.scores[-1]:.4f} on validation")
        if not self._stale:
            self.best_weights = deepcopy(runner.model.state_dict())

    def _stop_if_stale(self, runner: Runner) -> None:
        runner.train_loop.stop_training = self._stale >= self.schedule.stop_after
