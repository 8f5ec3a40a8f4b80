"""The one training entry point, behind both `mim train` and the DVC stages."""

from copy import deepcopy
from pathlib import Path

from mmaction.registry import DATASETS
from mmengine.config import Config
from mmengine.dist import barrier, is_main_process
from mmengine.runner import Runner

from bcn_mm.core.config_files import freeze_trunk, reads_titles
from bcn_mm.core.errors import InputError
from bcn_mm.core.progress import note
from bcn_mm.core.spreadsheet import write_csv
from bcn_mm.core.stored import manifest_path
from bcn_mm.datasets.corpus import WebCorpusDataset, check_titles
from bcn_mm.engine.checkpoint import checkpoint_path, load_checkpoint
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.distributed import split_batch
from bcn_mm.engine.memory import MemoryHook
from bcn_mm.engine.resources import make_runner
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.models.hub_backbone import HubBackbone, pixel_statistics
from bcn_mm.text.supervision import TextSupervision

UNREADABLE_FILE = "unreadable.csv"


def train(config: Config) -> Path:
    """Pre-train as `config` says. Returns the checkpoint's path."""
    runner = build_runner(config)
    if is_main_process():
        _report_held_out(runner.train_dataloader.dataset)
        _report_unreadable(runner.train_dataloader.dataset.checked, Path(config.work_dir, UNREADABLE_FILE))
    runner.train()
    barrier()
    return checkpoint_path(config.default_hooks.checkpoint.get("path"), config.work_dir)


def build_runner(config: Config) -> Runner:
    if config.get("train_cfg", {}).get("type") != "TwoStageLoop":
        raise InputError.at(config.filename, "not a pre-training config; fine-tuning and baselines run as DVC stages")
    config = deepcopy(config)
    if "trunk" in config:
        with_imports(freeze_trunk(config))
    _size_backbone(config)
    _normalise_as_pretrained(config)
    _size_head(config)
    _choose_start(config)
    _, config.optim_wrapper.accumulative_counts = split_batch(
        config.train_cfg.total_batch, config.train_dataloader.batch_size
    )
    runner = make_runner(config)
    runner.register_hook(MemoryHook(runner))
    return runner


def _report_held_out(dataset: WebCorpusDataset) -> None:
    if dataset.held_out:
        note(f"{dataset.held_out:,} clips are not on the split's training side, and are not trained on.")
    if dataset.leaking:
        note(f"{dataset.leaking:,} training clips share a source with a val or test clip, and are left out.")


def _report_unreadable(corpus: ClipTable, path: Path) -> None:
    path.unlink(missing_ok=True)
    if len(unreadable := corpus.unreadable()):
        write_csv(path, unreadable)
        note(f"{len(unreadable):,} of {len(corpus):,} clips are unreadable and skipped; {path} gives the reasons.")


def _size_backbone(config: Config) -> None:
    dataset = config.train_dataloader.dataset
    if options := getattr(DATASETS.get(dataset.type), "backbone_options", None):
        config.model.backbone.update(options(dataset))


def _normalise_as_pretrained(config: Config) -> None:
    """Settled in the config, so that the checkpoint keeps it."""
    given = config.model.get("data_preprocessor") or {"type": "ClipPreprocessor"}
    backbone = config.model.get("backbone", {})
    if backbone.get("type") == HubBackbone.__name__ and given.get("type") == "ClipPreprocessor" and "model" in backbone:
        config.model.data_preprocessor = {**pixel_statistics(backbone.model), **given}


def _size_head(config: Config) -> None:
    dataset = config.train_dataloader.dataset
    folder = Path(dataset.get("prototypes") or "")
    if not dataset.get("prototypes") or not manifest_path("prototypes", folder).is_file():
        corpus = read_dataset(dataset.path, dataset.format).training_side()
        if not reads_titles(config):
            dataset.prototypes = None
            sizes = {"num_queries": len(corpus.classes), "num_prototypes": 1, "title_channels": 1}
            config.model.cls_head.update(sizes, num_clips=len(corpus))
            return
        check_titles(corpus, dataset.path)
    text = TextSupervision(folder)
    stored = {"num_queries": "queries", "num_prototypes": "prototypes", "title_channels": "width"}
    config.model.cls_head.update({name: text.manifest[key] for name, key in stored.items()})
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
