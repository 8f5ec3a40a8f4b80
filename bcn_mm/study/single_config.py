"""What `mim train` and `mim test` do with one config, outside the stage graph."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.errors import InputError
from bcn_mm.core.outputs import own_outputs
from bcn_mm.core.settings import parse_settings
from bcn_mm.core.stored import stamped_as
from bcn_mm.engine.checkpoint import checkpoint_path
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.resources import configure_process
from bcn_mm.engine.train import UNREADABLE_FILE
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.evaluation.protocols.retrieval import Examination
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.retrieval.checkpoint import Trained
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import RetrievalData
from bcn_mm.retrieval.train import MODEL_FILE, SearchTraining
from bcn_mm.study.configs import method_config
from bcn_mm.study.params import Params
from bcn_mm.study.work.search_record import run_files

Metrics = dict[str, dict[str, float]]  # by data set


def is_retrieval(config: Config) -> bool:
    return "encoders" in config


def profile_config(params: Params, path: Path) -> Config:
    return with_imports(method_config(params, path))


def own_training_outputs(config: Config) -> AbstractContextManager[None]:
    work = Path(config.work_dir)
    if is_retrieval(config):
        return own_outputs("mim train", work / MODEL_FILE, replaceable=stamped_as("retrieval-model"))
    hook = config.get("default_hooks", {}).get("checkpoint") or {}
    checkpoint, dumped = checkpoint_path(hook.get("path"), config.work_dir), work / Path(config.filename).name
    # mmengine keeps a second copy of each run's config with its log. A run in the same second replaces that.
    logged = {copy.read_bytes() for copy in work.glob("*/vis_data/config.py")}

    def replaceable(path: Path, noted: bool) -> bool:
        if path == dumped:
            return path.read_bytes() in logged
        # A checkpoint to resume may have been brought from another machine, and is checked as it is loaded.
        return path == checkpoint and (config.resume or stamped_as("checkpoint")(path, noted))

    outputs, start = (checkpoint, dumped, work / UNREADABLE_FILE), None if config.resume else config.get("load_from")
    return own_outputs("mim train", *outputs, inputs=[start], replaceable=replaceable)


def own_records(config: Config, folder: Path) -> AbstractContextManager[None]:
    names = (config.data.get("tests") or {}) if is_retrieval(config) else config.benchmarks
    runs = [path for name in names for path in run_files(folder, name)] if is_retrieval(config) else []
    records = [folder / f"{name}.json" for name in names]
    return own_outputs("mim test", *records, *runs, replaceable=stamped_as("record", "retrieval-record"))


def evaluate_config(config: Config, checkpoint: Path, record_paths: Mapping[str, Path]) -> Metrics:
    """Run the linear protocol on the config's `benchmarks` and save the records."""
    benchmarks = parse_settings(dict[str, Benchmark], config.to_dict()["benchmarks"], "benchmarks")
    workers = config.train_dataloader.get("num_workers", 0)
    configure_process(config.get("cpu_threads"), workers)
    records = evaluate(checkpoint, benchmarks, workers=workers)
    for name, record in records.items():
        record.save(record_paths[name])
    return {name: record.metrics_and_coverage() for name, record in records.items()}


def train_config(config: Config) -> Path:
    """Train a search model."""
    path = Path(config.work_dir, MODEL_FILE)
    SearchTraining(config, FeatureLibrary(Path(config.cache))).run().save(path)
    return path


def evaluate_model(config: Config, model: Path, folder: Path) -> Metrics:
    """Score a search model on each of the config's `data.tests`, with the features that it was trained on."""
    trained, library, metrics = Trained.load(model), FeatureLibrary(Path(config.cache)), {}
    if not (tests := parse_settings(RetrievalData, config.to_dict()["data"], "data").tests):
        raise InputError.at(config.filename, "data.tests names no test set")
    for name, test in tests.items():
        examination = Examination(name, test, list(trained.features.values()), library, models=[model])
        record = examination.record(trained.run["method"], [model], run_files(folder, name))
        record.save(folder / f"{name}.json")
        metrics[name] = record.metrics_and_coverage()
    return metrics
