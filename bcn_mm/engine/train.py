"""The one training entry point, behind both `mim train` and the DVC stages."""

from copy import deepcopy
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import barrier, is_main_process
from mmengine.runner import Runner

from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.engine.checkpoint import checkpoint_path, load_checkpoint
from bcn_mm.engine.distributed import split_batch
from bcn_mm.engine.resources import make_runner
from bcn_mm.formats import ClipTable
from bcn_mm.text.supervision import TextSupervision

UNREADABLE_FILE = "unreadable.csv"


def train(config: Config) -> Path:
    """Pre-train as `config` says. Returns the checkpoint's path."""
    runner = build_runner(config)
    if is_main_process():
        _report_unreadable(runner.train_dataloader.dataset.checked, Path(config.work_dir, UNREADABLE_FILE))
    runner.train()
    barrier()
    return checkpoint_path(config.default_hooks.checkpoint.get("path"), config.work_dir)


def build_runner(config: Config) -> Runner:
    if config.get("train_cfg", {}).get("type") != "TwoStageLoop":
        raise InputError.at(config.filename, "not a pre-training config; fine-tuning and baselines run as DVC stages")
    config = deepcopy(config)
    _size_head(config)
    _choose_start(config)
    _, config.optim_wrapper.accumulative_counts = split_batch(
        config.train_cfg.total_batch, config.train_dataloader.batch_size
    )
    return make_runner(config)


def _report_unreadable(corpus: ClipTable, path: Path) -> None:
    path.unlink(missing_ok=True)
    if len(unreadable := corpus.unreadable()):
        write_csv(path, unreadable)
        note(f"{len(unreadable):,} of {len(corpus):,} clips are unreadable and skipped; {path} gives the reasons.")


def _size_head(config: Config) -> None:
    text = TextSupervision(Path(config.train_dataloader.dataset.prototypes))
    sizes = {"num_queries": "queries", "num_prototypes": "prototypes", "title_channels": "width"}
    config.model.cls_head.update({name: text.manifest[key] for name, key in sizes.items()})
    config.model.cls_head.num_clips = len(text.arrays["clip_title"])


def _choose_start(config: Config) -> None:
    if config.get("resume"):
        latest = checkpoint_path(config.default_hooks.checkpoint.get("path"), config.work_dir)
        config.resume = latest.is_file()
        if config.resume:
            config.load_from = str(latest)
    only_second = list(config.train_cfg.get("stages", ())) == [2]
    if only_second and not config.get("load_from"):
        raise InputError("stage 2 alone needs the first stage's checkpoint as `load_from`")
    if only_second or config.get("resume"):
        load_checkpoint(Path(config.load_from))
