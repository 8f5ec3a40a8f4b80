"""Fitting a run to the machine: threads, memory, precision and the distributed wrapper."""

import cv2
import joblib
import torch
from mmengine.config import Config
from mmengine.dist import is_distributed
from mmengine.runner import Runner

from bcn_mm.core.device import keep_freed_memory, on_gpu
from bcn_mm.core.errors import InputError
from bcn_mm.core.repeatable import usable_threads
from bcn_mm.engine.console import QuietRunner, run_name
from bcn_mm.engine.distributed import AnyDeviceDataParallel, local_processes
from bcn_mm.engine.loop import bare_model
from bcn_mm.engine.precision import choose_precision, widen_scores


def make_runner(config: Config) -> Runner:
    """Call `distributed.join` first to train on several processes. `config` is changed in place."""
    configure_process(config.get("cpu_threads"), config.train_dataloader.get("num_workers", 0))
    if on_gpu():
        config.train_dataloader.setdefault("pin_memory", True)
    choose_precision(config)
    config.launcher = "pytorch" if is_distributed() else "none"
    if is_distributed():
        unused = config.get("find_unused_parameters", False)
        config.model_wrapper_cfg = {"type": AnyDeviceDataParallel.__name__, "find_unused_parameters": unused}
    config.setdefault("experiment_name", run_name("run"))
    try:
        # Otherwise every save of a checkpoint runs the config through yapf, which takes half a second.
        runner = QuietRunner.from_cfg(Config(config.to_dict(), filename=config.filename, format_python_code=False))
    except (TypeError, KeyError) as error:
        raise InputError.at(config.filename, f"the config cannot be built: {error}") from error
    widen_scores(runner.model)
    # The heads stay as they are: their batches hold titles, which would be compiled anew at every step.
    if config.get("compile_backbone"):
        bare_model(runner).backbone.compile()
    return runner


def configure_process(threads: int | None, workers: int) -> None:
    """Without `threads`, torch gets the cores that the workers leave. Their number affects rounding."""
    if not isinstance(threads, int | None) or not isinstance(workers, int):
        raise InputError(f"cpu_threads and num_workers are whole numbers, not {threads!r} and {workers!r}")
    torch.set_num_threads(usable_threads(threads) or max(1, joblib.cpu_count() // local_processes() - workers))
    cv2.setNumThreads(0)
    keep_freed_memory()
