"""Whether each record is whole, and is the one that the plan puts at its path under the parameters as they are now."""

import csv
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bcn_mm.core.config_files import pretraining_settings
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, differences, plain, within
from bcn_mm.core.stored import seal_is_whole
from bcn_mm.pipeline.receipts import join_reasons
from bcn_mm.results.bundles import read_stored
from bcn_mm.results.counts import counts_of
from bcn_mm.results.records import CLASSIFICATION, CORPUS, DIAGNOSIS, HEAD, RETRIEVAL, Record, load_record, mean_metrics
from bcn_mm.study.checks.chain import unpinned
from bcn_mm.study.configs import classifier_config, run_config, search_config
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Corpus, Given, Inspection, Learner, Measured, Run, Score, Searcher, Supervised

_SUPERVISED_SETTINGS = ("train_cfg", "param_scheduler", "optim_wrapper")
_SEARCH_SETTINGS = ("features", "pretrain", "words", "schedule", "optim_wrapper")

Expected = dict[str, object]


class RecordCheck:
    """For one look at a profile, since it reads each method's config only once."""

    def __init__(self) -> None:
        self._resolved: dict[tuple[object, ...], tuple[Json, dict[str, Json]]] = {}

    def problems(self, planned: Measured) -> Iterator[str]:
        path = planned.result
        try:
            record, stored = load_record(path, _kind_of(planned)), read_stored(path)
            if not seal_is_whole(stored):
                yield f"{path}: was changed after it was written"
            if isinstance(planned, Score) and not _adds_up(record, stored["metrics"]):
                yield f"{path}: its accuracies or counts do not follow from its predictions"
            if isinstance(planned, Corpus) and planned.leakage:
                yield from _leakage_problems(planned.leakage, record)
            # A record also holds what was settled while it was made, such as the number of classes.
            expected = unpinned(self._expected(planned, record))
            if found := list(differences(within(unpinned(_stated(record)), expected), expected)):
                yield f"{path}: is not what the parameters ask for ({join_reasons(found)})"
        except InputError as error:
            yield str(error)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            yield f"{path}: cannot be recounted ({error!r})"

    def _expected(self, planned: Measured, record: Record) -> Expected:
        if isinstance(planned, Corpus):
            return {"settings": _of_corpus(planned, record)}
        if isinstance(planned, Inspection):
            return {"seed": planned.run.seed, **self._of_run(planned.run, record)}
        expected: Expected = {"seed": planned.seed, "dataset": planned.benchmark}
        match planned.subject:
            case Searcher() as searcher:
                return expected | _of_search(planned, searcher)
            case Supervised(baseline=baseline):
                return expected | _of_classifier(planned, baseline.name, baseline.config, record)
            case Run() as run if planned.protocol == "finetune":
                config_name = planned.params.benchmarks[planned.benchmark].finetune
                return expected | _of_classifier(planned, run_config(run).method.name, config_name, record)
            case Run() as run:
                expected |= self._of_run(run, record)
            case Given(model=given):
                expected["method"] = given.method
            case Learner() as learner:
                expected["method"] = learner.method
        return expected | {"protocol": _of_protocol(planned, record)}

    def _of_run(self, run: Run, record: Record) -> Expected:
        """Resolving a config takes longer than checking a record, and a method's seeds differ in nothing else."""
        processes = record.training["settings"]["world_size"]
        name = run.params, run.method, run.group, run.true_labels, repr(run.overrides), processes
        if name not in self._resolved:
            config = run_config(run)
            self._resolved[name] = config.method.to_dict(), pretraining_settings(config, processes)
        method, settings = self._resolved[name]
        return {"method": method, "settings": {**settings, "seed": run.seed}}


def _kind_of(planned: Measured) -> str:
    if isinstance(planned, Score):
        return RETRIEVAL if isinstance(planned.subject, Searcher) else CLASSIFICATION
    return CORPUS if isinstance(planned, Corpus) else DIAGNOSIS


def _adds_up(record: Record, stated: dict[str, float]) -> bool:
    if not all(split.adds_up() for split in (*record.splits, *record.knn)):
        return False
    recounted = record.metrics if record.kind == RETRIEVAL else mean_metrics(record.splits)
    return all(math.isclose(stated[name], value) for name, value in recounted.items())


def _leakage_problems(report: Path, corpus: Record) -> Iterator[str]:
    if not report.is_file():
        yield f"{report}: is missing"
        return
    with report.open(encoding="utf-8", newline="") as file:
        listed = len(list(csv.DictReader(file)))
    removed = counts_of(corpus).removed
    if listed != removed:
        yield f"{report}: lists {listed:,} copies, but {corpus.path} says that {removed:,} were removed"


def _stated(record: Record) -> Expected:
    settings = record.training.get("settings")
    if isinstance(settings, list):
        settings = dict(enumerate(settings))
    measured = {"method": record.method, "dataset": record.dataset, "seed": record.seed}
    return {**measured, "protocol": record.protocol, "settings": settings}


def _of_protocol(score: Score, record: Record) -> Json:
    if score.protocol == HEAD:
        return plain({"name": HEAD, "splits": score.division.numbers})
    settings = {"name": score.protocol, **vars(score.params.benchmarks[score.benchmark].protocol)}
    settings |= {"splits": score.division.numbers} | ({"shots": score.division.shots} if score.division.shots else {})
    return within(plain(settings), plain(record.protocol))


def _of_corpus(corpus: Corpus, record: Record) -> Expected:
    params = corpus.params
    if plan_of(params).trunk and not corpus.draw:
        return {"flipped": 0, **corpus.planted}
    dedup = {**vars(params.dedup), "threshold": params.dedup.bits}
    settings: Expected = {"noise": corpus.noise} if corpus.draw else {"dedup": dedup}
    if text := record.training["settings"]["text"]:
        # A record names a model's folder without the way to it.
        model = text["model"] if text["model"] == Path(params.text.model).name else params.text.model
        settings["text"] = within(plain(replace(params.text, model=model)), text)
    return settings


def _of_classifier(score: Score, method: str, config_name: str, record: Record) -> Expected:
    protocol = {"name": score.protocol, "splits": score.division.official}
    expected: Expected = {"method": {"name": method}, "protocol": protocol}
    if record.training["trained_here"]:
        values = classifier_config(score.params, config_name, score.seed, score.result.parent).to_dict()
        expected["settings"] = {name: values.get(name) for name in _SUPERVISED_SETTINGS}
    return expected


def _of_search(score: Score, searcher: Searcher) -> Expected:
    configs = [search_config(score.params, searcher.study, path, score.seed).to_dict() for path in score.configs]
    settings = {}
    for place, values in enumerate(configs):
        encoders = {name: values["encoders"][name] for name in values["model"]["encoders"]}
        settings[place] = {name: values[name] for name in _SEARCH_SETTINGS}
        settings[place]["model"] = {**values["model"], "encoders": encoders}
    name = score.params.retrieval[searcher.study].given_name(searcher.key) or configs[0]["method"]["name"]
    return {"method": {"name": name}, "settings": settings}
