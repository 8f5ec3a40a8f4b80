"""What a run shows while it trains. mmengine's log file still gets everything."""

import logging
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook, LoggerHook, logger_hook
from mmengine.logging import MMLogger
from mmengine.runner import Runner
from torch import nn

from bcn_mm.core.files import write_text
from bcn_mm.core.progress import Progress, note
from bcn_mm.engine.loop import bare_model
from bcn_mm.engine.optimizer import surviving_skipped_steps
from bcn_mm.models.whole_weights import build_watched, initialising_whole, loading_whole

PACKAGE = Path(__file__).parents[1]
# Two are about mmengine's use of itself. The third says that loaded weights were not initialised again, as intended.
ROUTINE_WARNINGS = ('"FileClient" will be deprecated', '"HardDiskBackend" is the alias', "init_weights of ")
_RUNS = count()


def run_name(kind: str) -> str:
    """A new one each time: mmengine shares loggers and message hubs among runs of one name and second."""
    return f"{kind}-{next(_RUNS)}"


class QuietRunner(Runner):
    """Shows progress, losses and warnings on standard error, but not the environment, the config or the hooks."""

    def build_logger(self, *arguments: Any, **options: Any) -> MMLogger:
        logger = super().build_logger(*arguments, **options)
        logger.handlers[0] = _Notes(logger.handlers[0].level)
        return logger

    @master_only
    def dump_config(self) -> None:
        """As mmengine's, but through `write_text`, which a command can keep from replacing a user's config."""
        path = Path(self.work_dir, Path(self.cfg.filename or f"{self.timestamp}.py").name)
        write_text(path, self.cfg.dump())

    def build_optim_wrapper(self, optim_wrapper: Any) -> Any:
        return surviving_skipped_steps(super().build_optim_wrapper(optim_wrapper))

    def build_model(self, model: nn.Module | dict[str, Any]) -> nn.Module:
        return build_watched(partial(super().build_model, model))

    def _init_model_weights(self) -> None:
        with initialising_whole(bare_model(self)):
            super()._init_model_weights()

    def load_checkpoint(self, filename: str, *arguments: object, **options: object) -> dict[str, Any]:
        model = bare_model(self)
        # A recognizer's head may be new.
        with loading_whole(getattr(model, "backbone", model), filename):
            return super().load_checkpoint(filename, *arguments, **options)

    def resume(self, filename: str, *arguments: bool, **options: object) -> None:
        # mmengine would put the whole checkpoint on the card: snapshots, and a second copy of targets or banks.
        super().resume(filename, *arguments, **({"map_location": "cpu"} | options))

    def train(self) -> Any:
        with ExitStack() as bars:
            if self.rank == 0 and self.logger.handlers[0].level <= logging.INFO:
                self.register_hook(_ProgressHook(bars))
            return super().train()


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            if not message.startswith(ROUTINE_WARNINGS):
                note(f"{record.levelname.lower()}: {message}")
        elif Path(record.pathname).is_relative_to(PACKAGE) or _is_loss_line(record):
            note(message)


def _is_loss_line(record: logging.LogRecord) -> bool:
    from_hook = (record.pathname, record.funcName) == (logger_hook.__file__, LoggerHook.after_train_iter.__name__)
    return from_hook and not record.getMessage().startswith("Exp name")


class _ProgressHook(Hook):
    """`bars` takes the bar down however the run ends."""

    def __init__(self, bars: ExitStack) -> None:
        self.bars = bars

    def before_train(self, runner: Runner) -> None:
        self.progress = self.bars.enter_context(Progress("Training steps", runner.max_iters - runner.iter))

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self.progress.advance()
