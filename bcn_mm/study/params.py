"""A profile's `params.yaml`, checked, and the folders that follow from it. `dvc.yaml` names the same folders."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from bcn_mm.core.errors import InputError
from bcn_mm.core.settings import parse_settings
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.synthetic.stand_ins import StandInSize
from bcn_mm.synthetic.web import WebSettings
from bcn_mm.text.settings import TextSettings
from bcn_mm.video.pack import PackSettings

FROM_SCRATCH, FIRST_STAGE, SECOND_STAGE = "from_scratch", "first_stage", "second_stage"


@dataclass(frozen=True)
class Source:
    """Paths are relative to `data/<profile>`. DVC hashes `watch` to notice a change."""

    path: str
    format: str
    watch: str
    classes: tuple[str, ...] | None = None


@dataclass(frozen=True)
class BenchmarkParams:
    heading: str
    source: Source
    protocol: LinearProtocol = field(default_factory=LinearProtocol)


@dataclass(frozen=True)
class Generated:
    seed: int
    web: WebSettings
    stand_ins: dict[str, StandInSize]


@dataclass(frozen=True)
class Methods:
    """Names of files in `configs/`. Every `second_stage` method continues the one `first_stage` run."""

    from_scratch: tuple[str, ...]
    first_stage: str
    second_stage: tuple[str, ...]

    def of_group(self, group: str) -> tuple[str, ...]:
        if group not in (FROM_SCRATCH, SECOND_STAGE):
            raise InputError(f"the groups that are evaluated are {FROM_SCRATCH} and {SECOND_STAGE}, not {group!r}")
        return self.from_scratch if group == FROM_SCRATCH else self.second_stage


@dataclass(frozen=True)
class Params:
    """`root` leads to the folder that holds `configs/`, `data/`, `work/` and `reports/`."""

    profile: str
    description: str
    root: Path
    seeds: tuple[int, ...]
    generate: dict[str, Generated]
    corpus: Source
    benchmarks: dict[str, BenchmarkParams]
    pack: PackSettings
    text: TextSettings
    methods: Methods
    recipe: dict[str, Any]
    calibration: dict[str, Any]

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
    def prototypes(self) -> Path:
        return self.work / "prototypes"

    @property
    def corpus_pack(self) -> Path:
        return self.work / "packs" / "corpus"

    def benchmark_pack(self, name: str) -> Path:
        return self.work / "packs" / "benchmarks" / name

    def packed_benchmarks(self) -> dict[str, Benchmark]:
        return {
            name: Benchmark(str(self.benchmark_pack(name)), "pack", protocol=benchmark.protocol)
            for name, benchmark in self.benchmarks.items()
        }

    def config(self, method: str) -> Path:
        return self.root / "configs" / f"{method}.py"

    def checkpoint(self, group: str, seed: int, method: str) -> Path:
        return self.work / "checkpoints" / group / f"seed{seed}" / f"{method}.pth"

    def record(self, group: str, seed: int, method: str, dataset: str) -> Path:
        return self.reports / "records" / group / f"seed{seed}" / f"{method}.{dataset}.json"


def load_params(path: Path) -> Params:
    if not path.is_file():
        raise InputError.at(path, "no such parameter file")
    try:
        # DVC's own parser, so that both read `1e-3` and `no` alike.
        values = YAML(typ="safe").load(path)
    except YAMLError as error:
        raise InputError.at(path, " ".join(str(error).split())) from error
    params = parse_settings(Params, values, path)
    return replace(params, root=Path(os.path.normpath(path.parent / params.root)))
