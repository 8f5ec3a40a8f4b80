"""The stage that trains, fuses and scores a study's retrieval models, all in one process."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_files
from bcn_mm.core.settings import parse_settings
from bcn_mm.engine.config import load_config
from bcn_mm.evaluation.protocols.retrieval import Examination
from bcn_mm.retrieval import train
from bcn_mm.retrieval.checkpoint import Trained, read_model_header
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import CaptionedSet, FeatureSource, RetrievalData
from bcn_mm.retrieval.words import Lexicon
from bcn_mm.study.params import Params, entry

Metrics = dict[str, dict[str, float]]  # by test set


def retrieval_config(params: Params, key: str, path: Path, seed: int) -> Config:
    """The config at `path` on the study's data, and under its recipe unless the config is `full_size`."""
    study, config = entry(params.retrieval, key, "retrieval"), load_config(path)
    if not config.get("full_size"):
        config.merge_from_dict(study.recipe)
    config.data = asdict(_located(params, study.data, seed))
    config.cache, config.randomness.seed = str(params.work / "retrieval" / "cache"), seed
    return config


def run_study(params: Params, key: str) -> dict[str, Metrics]:
    study, metrics = entry(params.retrieval, key, "retrieval"), dict[str, Metrics]()
    library = FeatureLibrary(params.work / "retrieval" / "cache")
    for seed in params.seeds:
        lexicons: dict[str, Lexicon] = {}
        configs = {name: retrieval_config(params, key, params.config(f"sea/{name}"), seed) for name in study.models}
        for name, config in configs.items():
            config.work_dir = str(params.work / "logs" / "retrieval" / key / f"seed{seed}" / name)
            _train_unless_done(train.Training(config, library, lexicons), params.retrieval_model(key, seed, name))
        data, folder = _located(params, study.data, seed), params.work / "retrieval" / "runs" / key / f"seed{seed}"
        used = list(dict.fromkeys(data.features[name] for config in configs.values() for name in config.features))
        for test, test_set in data.tests.items():
            examination = Examination(test, test_set, used, library)
            for row, models in study.rows.items():
                method = configs[row].method if row in configs else {"name": study.fusions[row].name}
                paths = [params.retrieval_model(key, seed, model) for model in models]
                record = examination.record(method, paths, _run_files(folder, f"{row}.{test}"))
                record.save(params.retrieval_record(key, seed, row, test))
                metrics.setdefault(f"{row}, seed {seed},", {})[test] = record.metrics
    return metrics


def train_config(config: Config) -> Path:
    path = Path(config.work_dir, train.MODEL_FILE)
    train.Training(config, FeatureLibrary(Path(config.cache))).run().save(path)
    return path


def evaluate_model(config: Config, model: Path, folder: Path) -> Metrics:
    """On each of the config's `data.tests`, with the features that the model was trained on."""
    trained, library, metrics = Trained.load(model), FeatureLibrary(Path(config.cache)), {}
    if not (tests := parse_settings(RetrievalData, config.to_dict()["data"], "data").tests):
        raise InputError.at(config.filename, "data.tests names no test set")
    for name, test in tests.items():
        examination = Examination(name, test, list(trained.features.values()), library)
        record = examination.record(trained.run["method"], [model], _run_files(folder, name))
        record.save(folder / f"{name}.json")
        metrics[name] = record.metrics
    return metrics


def _run_files(folder: Path, stem: str) -> Sequence[Path]:
    return [folder / f"{stem}.{suffix}" for suffix in ("txt", "xml")]


def _train_unless_done(training: train.Training, path: Path) -> None:
    """A model that a stopped run finished is kept if its settings, data and code are the same."""
    code = digest_files(sorted(Path(train.__file__).parent.glob("*.py")))
    expected = {"hashes": training.hashes, "code": code}
    if not (path.is_file() and expected.items() <= read_model_header(path)["run"].items()):
        training.config.resume = training.config.save_epochs
        trained = training.run()
        replace(trained, run=trained.run | expected).save(path)
        for epoch in Path(training.config.work_dir).glob("*.pth"):
            epoch.unlink()


def _located(params: Params, data: RetrievalData, seed: int) -> RetrievalData:
    def in_data(path: str | None) -> str | None:
        return path and str(params.data / path)

    def sets(listed: Sequence[CaptionedSet]) -> tuple[CaptionedSet, ...]:
        return tuple(replace(one, path=str(params.data / one.path)) for one in listed)

    tests = {
        name: replace(test, path=str(params.data / test.path), topics=in_data(test.topics), qrels=in_data(test.qrels))
        for name, test in data.tests.items()
    }
    features = _located_features(params, data.features, seed)
    return RetrievalData(
        sets(data.train), sets([data.val])[0], features, sets(data.pretrain), tests, in_data(data.word_vectors)
    )


def _located_features(params: Params, sources: Mapping[str, FeatureSource], seed: int) -> dict[str, FeatureSource]:
    def checkpoint(name: str | None) -> str | None:
        return name if not name or "://" in name else str(params.root / name.replace("{seed}", str(seed)))

    return {
        name: replace(one, checkpoint=checkpoint(one.checkpoint), config=one.config and str(params.config(one.config)))
        for name, one in sources.items()
    }
