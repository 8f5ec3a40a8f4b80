"""A profile's `params.yaml`, checked, and the folders that follow from it."""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from bcn_mm.core.calibration_settings import CalibrationSettings
from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, plain
from bcn_mm.core.registry import import_own, look_for_modules_in
from bcn_mm.core.settings import load_settings, parse_settings
from bcn_mm.corpus.settings import DedupSettings
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.study.schema import (
    FIRST_STAGE,
    FROM_SCRATCH,
    SECOND_STAGE,
    Ablations,
    BenchmarkParams,
    Comparisons,
    Controlled,
    CorpusParams,
    Diagnosis,
    Features,
    Frozen,
    Generated,
    GivenModel,
    Methods,
    Overrides,
    Packs,
    Public,
    SweepParams,
)
from bcn_mm.study.search_schema import RetrievalStudy
from bcn_mm.text.settings import TextSettings

Entry = TypeVar("Entry")
ABLATION_GROUPS = (FROM_SCRATCH, FIRST_STAGE, SECOND_STAGE)


@dataclass(frozen=True, eq=False)
class Params:
    """`root` leads to the folder that holds `configs/`, `data/`, `work/` and `reports/`.

    Only `plan.py` reads `frozen`, `controlled` and `sweeps`. `calibration` holds the settings that are stated.
    """

    profile: str
    description: str
    root: Path
    launch: str
    seeds: tuple[int, ...]
    generate: dict[str, Generated]
    corpora: dict[str, CorpusParams]
    benchmarks: dict[str, BenchmarkParams]
    pack: Packs
    dedup: DedupSettings
    text: TextSettings
    ablations: Ablations
    methods: Methods
    recipe: Overrides
    calibration: Overrides
    comparisons: Comparisons
    diagnosis: Diagnosis
    retrieval: dict[str, RetrievalStudy]
    claims: tuple[str, ...]
    sweeps: dict[str, SweepParams] = field(default_factory=dict)
    plugins: tuple[str, ...] = ()
    features: dict[str, Features] = field(default_factory=dict)
    models: dict[str, GivenModel] = field(default_factory=dict)
    frozen: Frozen | None = None
    repeatable: bool = False
    controlled: Controlled | None = None
    public: dict[str, Public] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.seeds or len(set(self.seeds)) < len(self.seeds) or min(self.seeds) < 0:
            raise InputError(f"seeds are distinct whole numbers from 0, one or more, not {list(self.seeds)}")
        parse_settings(CalibrationSettings, self.calibration, "calibration")
        groups = [run.group for run in self.comparisons.transfer] + [run.group for run in self.diagnosis.runs]
        for corpus in [
            *map(self.corpus_of, [FROM_SCRATCH, *groups]),
            *(run.corpus for run in self.comparisons.pretrain),
        ]:
            if corpus not in self.corpus_names:
                raise InputError(f"the corpus {corpus!r} is used, but is not among `corpora`")
        keys = [*self.corpus_names, *self.benchmarks, *self.comparisons.baselines, *self.retrieval, *self.sweeps]
        for key in [*keys, *self.features, *self.models, *self.public]:
            if not key or key.startswith(".") or set(key) & set("/'\n"):
                raise InputError(f"the key {key!r} names files, so it holds no / or ' and starts with no dot")
        for key in self.models.keys() & {*self.methods.from_scratch, *self.methods.second_stage}:
            raise InputError(f"models.{key} has the name of a method; give it another")
        if self.frozen:
            self._check_frozen(self.frozen)
        if self.controlled:
            self._check_controlled(self.controlled)
        has_untested_clips = self.frozen and (self.frozen.folds == 1 or self.frozen.tested != "all")
        for key in (key for key, sweep in self.sweeps.items() if sweep.choose and not has_untested_clips):
            remedy = "in a frozen study, set `frozen.tested: reported` or give the data a split"
            raise InputError(f"sweeps.{key} is to choose on clips that are never tested, and has none; {remedy}")

    def _check_frozen(self, frozen: Frozen) -> None:
        entry(self.features, frozen.features, "features")
        entry(self.benchmarks, frozen.cross_validated, "benchmarks")
        for corpus in frozen.noisy_corpora:
            entry(self.corpora, corpus, "corpora")
        if frozen.looks:
            entry(self.features, frozen.looks, "features")
        methods = {*self.methods.from_scratch, self.methods.first_stage, *self.methods.second_stage}
        for name in {*frozen.recipes} - methods | {*frozen.ceilings} - methods - {*frozen.learners}:
            raise InputError(f"frozen.recipes or frozen.ceilings names {name!r}, which is not among the study's rows")
        for name in methods.intersection(frozen.learners):
            raise InputError(f"the method {name} has the name of a learner; give its config another")
        if self.controlled and (frozen.heads or frozen.ceilings or self.controlled.heads):
            raise InputError("with both `frozen` and `controlled`, remove `heads`, `learners` and `ceilings`")
        comparisons = self.comparisons
        if comparisons.pretrain or comparisons.transfer or comparisons.baselines or self.diagnosis.runs:
            raise InputError("with `frozen`, the runs of `comparisons` and `diagnosis` must be empty")

    def _check_controlled(self, controlled: Controlled) -> None:
        comparisons = self.comparisons
        further_runs = comparisons.pretrain or comparisons.transfer
        if self.corpora or self.models or further_runs:
            others = "`corpora`, `models`, `comparisons.pretrain` and `comparisons.transfer`"
            raise InputError(f"with `controlled`, {others} must be empty")
        if controlled.corpora[self.ablations.corpus].noise.kinds:
            raise InputError("with `controlled`, ablations.corpus names the corpus without noise")
        methods = {*self.methods.from_scratch, *self.methods.second_stage}
        for name in methods.intersection(controlled.learners):
            raise InputError(f"the method {name} has the name of a learner; give its config another")
        if controlled.heads and not self.shown_benchmarks:
            raise InputError("controlled.heads needs a benchmark under `ablations`, whose test clips it scores")
        for key, corpus in controlled.corpora.items():
            for method in set(corpus.methods or ()) - methods:
                raise InputError(f"controlled.corpora.{key} names the method {method!r}, which is not among `methods`")

    def swept(self, key: str, value: Json) -> "Params":
        """With that sweep's parameter set to `value`, and checked as a parameter file is."""
        parameter, values = self.sweeps[key].parameter, plain(replace(self, sweeps={}))
        if not _set(values, parameter.split("."), value):
            raise InputError(f"sweeps.{key}: the parameters have no place for {parameter}")
        if self.sweeps[key].choose:
            _set(values, ["frozen", "tested"], "development")
        return parse_settings(Params, values, f"sweeps.{key} at {json.dumps(value)}")

    @property
    def corpus_names(self) -> dict[str, str]:
        corpora = self.controlled.corpora if self.controlled else self.corpora
        return {key: corpus.name for key, corpus in corpora.items()}

    @property
    def data(self) -> Path:
        return self.root / "data" / self.profile

    @property
    def work(self) -> Path:
        return self.root / "work" / self.profile

    @property
    def reports(self) -> Path:
        return self.root / "reports" / self.profile

    @property
    def shown_benchmarks(self) -> list[str]:
        """Those of the ablations that the profile has."""
        return [name for name in self.ablations.benchmarks if name in self.benchmarks]

    @property
    def headings(self) -> dict[str, str]:
        """Of the benchmarks, and of the search studies' test sets."""
        studies = self.retrieval.values()
        tests = {name: test.heading or name for study in studies for name, test in study.data.tests.items()}
        return tests | {name: benchmark.heading for name, benchmark in self.benchmarks.items()}

    def corpus_of(self, group: str) -> str:
        """A group of checkpoints is one of the ablations', or is named after its corpus."""
        return self.ablations.corpus if group in ABLATION_GROUPS else group

    def scored_splits(self, benchmark: str) -> list[int]:
        baselines = (row for row in self.comparisons.baselines.values() if row.benchmark == benchmark)
        further = (split for row in baselines for split in row.splits or ())
        return sorted({*self.benchmarks[benchmark].protocol.splits, *further})

    def prototypes(self, corpus: str) -> Path:
        return self.work / "prototypes" / corpus

    @property
    def fingerprints(self) -> Path:
        return self.work / "fingerprints"

    @property
    def feature_cache(self) -> Path:
        return self.work / "feature_cache"

    @property
    def retrieval_cache(self) -> Path:
        return self.work / "retrieval" / "cache"

    def corpus_record(self, corpus: str) -> Path:
        return self.reports / "records" / "corpora" / f"{corpus}.json"

    def listed_pack(self, corpus: str) -> Path:
        return self.work / "packs" / "listed" / corpus

    def corpus_pack(self, corpus: str) -> Path:
        """What is trained on: the listed clips without the benchmarks' copies."""
        return self.work / "packs" / "corpora" / corpus

    def benchmark_pack(self, name: str) -> Path:
        return self.work / "packs" / "benchmarks" / name

    def packed_benchmark(self, name: str) -> Benchmark:
        return Benchmark(str(self.benchmark_pack(name)), "pack", protocol=self.benchmarks[name].protocol)

    def folded_benchmark(self, name: str) -> Path:
        """A frozen trunk's features of it, divided."""
        return self.work / "folds" / "benchmarks" / name

    def config(self, name: str) -> Path:
        return Path(name) if "::" in name else self.root / "configs" / f"{name}.py"

    def checkpoint(self, group: str, seed: int, method: str, work: Path | None = None) -> Path:
        return (work or self.work) / "checkpoints" / group / f"seed{seed}" / f"{method}.pth"

    def record(self, group: str, seed: int, method: str, dataset: str) -> Path:
        return self.reports / "records" / group / f"seed{seed}" / f"{method}.{dataset}.json"

    def transfer_records(self, group: str, method: str, seed: int) -> Path:
        return self.reports / "records" / "comparisons" / f"{method}.{group}" / f"seed{seed}"

    def baseline_records(self, key: str) -> Path:
        return self.reports / "records" / "comparisons" / key

    def diagnosis_record(self, group: str, method: str, seed: int) -> Path:
        return self.reports / "records" / "diagnosis" / f"{method}.{group}" / f"seed{seed}" / "diagnosis.json"

    def retrieval_model(self, study: str, seed: int, model: str) -> Path:
        return self.work / "retrieval" / "models" / study / f"seed{seed}" / f"{model}.safetensors"

    def retrieval_record(self, study: str, seed: int, row: str, test: str) -> Path:
        return self.reports / "records" / "retrieval" / study / f"seed{seed}" / f"{row}.{test}.json"

    def search_seeds(self, study: str, row: str | None = None) -> tuple[int, ...]:
        """A row in which nothing is trained has only the first."""
        search = self.retrieval[study]
        seeds = search.seeds or self.seeds
        return seeds if row is None or search.trained(row) else seeds[:1]

    def search_splits_file(self, study: str) -> Path:
        return self.reports / "records" / "retrieval" / study / "splits.txt"

    def features_file(self, key: str) -> Path:
        return self.work / "features" / f"{key}.npz"

    def frozen_record(self, row: str, seed: int, dataset: str) -> Path:
        return self.reports / "records" / "frozen" / f"seed{seed}" / f"{row}.{dataset}.json"

    @property
    def test_lists(self) -> Path:
        return self.reports / "records" / "lists"

    def test_list(self, benchmark: str) -> Path:
        return self.test_lists / f"{benchmark}.json"

    def claims_file(self, name: str) -> Path:
        return self.root / "configs" / "claims" / f"{name}.yaml"


def entry(section: Mapping[str, Entry], key: str, name: str) -> Entry:
    if key not in section:
        raise InputError(f"the parameters have no {name}.{key}")
    return section[key]


def load_params(path: Path) -> Params:
    params = load_settings(Params, path, "parameter")
    params = replace(params, root=Path(os.path.normpath(path.parent / params.root)))
    load_plugins(params.root, params.plugins)
    return params


def load_plugins(root: Path, plugins: Iterable[str]) -> None:
    """A study's own modules may lie in its folder."""
    look_for_modules_in(root)
    for plugin in plugins:
        import_own(plugin)


def _set(values: Json, steps: list[str], value: Json) -> bool:
    """A step is a mapping's key, which a recipe may lack so far, or a list's index."""
    step, *rest = steps
    if isinstance(values, dict):
        if not rest:
            values[step] = value
        return not rest or _set(values.setdefault(step, {}), rest, value)
    if isinstance(values, list) and step.isdecimal() and int(step) < len(values):
        if not rest:
            values[int(step)] = value
        return not rest or _set(values[int(step)], rest, value)
    return False
