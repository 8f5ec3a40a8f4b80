"""The sections of a profile's `params.yaml`."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import JsonValue

from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.settings import LinearProtocol
from bcn_mm.results.origin import Method
from bcn_mm.synthetic.captioned import CaptionedSettings
from bcn_mm.synthetic.controlled import Noise
from bcn_mm.synthetic.stand_ins import StandInSize
from bcn_mm.synthetic.web import WebSettings
from bcn_mm.video.pack import PackSettings

FROM_SCRATCH, FIRST_STAGE, SECOND_STAGE = "from_scratch", "first_stage", "second_stage"

PLANTED = ("flipped", "look_alike", "polysemous", "off_topic")
# Classifiers that take no config, and their titles.
LEARNERS = {
    "logistic": "Logistic regression",
    "cleanlab": "cleanlab",
    "fit": "fit",
    "fit_no_titles": "fit, no titles",
}

Overrides = dict[str, object]  # nested or dotted keys of a config
Tested = Literal["all", "reported", "development"]


def stated_threads(recipe: Overrides) -> int | None:
    """For the jobs that follow a recipe's `cpu_threads`, and have no config to lay it over."""
    threads = recipe.get("cpu_threads")
    if threads is None or isinstance(threads, int):
        return threads
    raise InputError(f"a recipe's cpu_threads is a whole number, not {threads!r}")


def _check_learners(learners: tuple[str, ...], heads: bool) -> None:
    for name in set(learners) - LEARNERS.keys():
        raise InputError(f"unknown learner {name!r}; choose from {', '.join(LEARNERS)}")
    if learners and not heads:
        raise InputError("learners are scored by their heads alone, and so need `heads: true`")


@dataclass(frozen=True)
class Source:
    """Paths are relative to `data/<profile>`. Nothing reads `watch`, which the first release's parameters have."""

    path: str
    format: str
    watch: str = ""
    classes: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Public:
    """All of the data set that `get` knows by `name`, or only MSR-VTT's `clips` in a file, or UCF101's `classes`.

    An excerpt has small copies of each clip's first `frames`, or with `stills` of so many from all of it.
    """

    name: str
    clips: str | None = None
    classes: tuple[str, ...] | None = None
    frames: int = 80
    stills: bool = False

    def __post_init__(self) -> None:
        if (self.clips and self.name != "msrvtt") or (self.classes and self.name != "ucf101") or self.frames < 1:
            raise InputError("`clips` go with msrvtt and `classes` with ucf101, and a clip has 1 frame or more")

    @property
    def is_excerpt(self) -> bool:
        return bool(self.clips or self.classes)


@dataclass(frozen=True)
class CorpusParams:
    """`expected_clips` only lets `bcn-mm doctor` estimate before the data is there. `truth` is a generated corpus's."""

    name: str
    source: Source
    expected_clips: int = 0
    truth: str | None = None


@dataclass(frozen=True)
class BenchmarkParams:
    """`table` is the comparison that shows this data set, and `finetune` the name of a config."""

    heading: str
    source: Source
    table: Literal[4, 5, 6] | None = None
    finetune: str = "finetune/kinetics"
    expected_clips: int = 0
    protocol: LinearProtocol = field(default_factory=LinearProtocol)


@dataclass(frozen=True)
class Generated:
    seed: int
    web: WebSettings | None
    stand_ins: dict[str, StandInSize]
    variants: dict[str, WebSettings] = field(default_factory=dict)
    captioned: CaptionedSettings | None = None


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
class Packs:
    corpora: PackSettings
    benchmarks: PackSettings


@dataclass(frozen=True)
class Ablations:
    corpus: str
    benchmarks: tuple[str, ...]


@dataclass(frozen=True)
class Pretraining:
    method: str
    corpus: str


@dataclass(frozen=True)
class Transfer:
    """A checkpoint to evaluate. `group` is the corpus of a `pretrain` entry, or the ablations' group that made it."""

    method: str
    group: str
    protocols: tuple[str, ...]


@dataclass(frozen=True)
class Baseline:
    """`config` is a name in `configs/`, or `mmaction::` and a path. With a `checkpoint` it is scored, not trained."""

    name: str
    backbone: str
    pretraining: str
    benchmark: str
    config: str
    checkpoint: str | None = None
    splits: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Comparisons:
    """`method_recipes` adds to the recipe of a `pretrain` method; `supervised_recipe` to fine-tuning and baselines."""

    tables: tuple[Literal[4, 5, 6], ...]
    backbone: str
    pretrain: tuple[Pretraining, ...]
    method_recipes: dict[str, Overrides]
    transfer: tuple[Transfer, ...]
    supervised_recipe: Overrides
    baselines: dict[str, Baseline]


@dataclass(frozen=True)
class NamedRun:
    method: str
    group: str


@dataclass(frozen=True)
class Diagnosis:
    """Runs of BCN to look into, on at most `clips` of their corpus. The figures show the first run's first seed.

    `snapshots` is the number of points in each stage of the accuracy curve. `show_content` lets the corpus's frames and
    titles into the reports.
    """

    runs: tuple[NamedRun, ...]
    snapshots: int
    clips: int = 2000
    query: str | None = None
    show_content: bool = False

    def __post_init__(self) -> None:
        if self.snapshots < 0 or self.clips < 1:
            raise InputError("a diagnosis needs 0 snapshots or more, and 1 clip or more")


@dataclass(frozen=True)
class Features:
    """A MODEL's features of every video in `folders`, and of every clip that `sources` list, in `data/<profile>`."""

    model: str
    folders: tuple[str, ...] = ()
    views: int | None = None
    resize: bool = True
    sources: tuple[Source, ...] = ()

    def __post_init__(self) -> None:
        if not (self.folders or self.sources):
            raise InputError("features need folders or sources")


@dataclass(frozen=True)
class GivenModel:
    """A MODEL as a row of `tables`. `pretraining` and `backbone` label it in Tables 4 to 6."""

    name: str
    model: str
    tables: tuple[Literal[2, 3, 4, 5, 6], ...] = (2, 3, 4, 5, 6)
    protocols: tuple[str, ...] = ("linear",)
    pretraining: str = "-"
    backbone: str = "-"

    @property
    def method(self) -> Method:
        return {"name": self.name, "tables": list(self.tables)}


@dataclass(frozen=True)
class Frozen:
    """Every method trains an adapter on the `features` of that key, on every corpus, once for each of the `folds`.

    The folds are of the benchmark `cross_validated`; the others are scored from `shots` clips a class. With one fold,
    that is the benchmark's own split. With `copies`, its clips that are copies of each other count as one source.
    docs/reference/profiles.md has the other keys.
    """

    features: str
    cross_validated: str
    folds: int = 2
    shots: int = 5
    adapter_channels: int | None = None
    copies: bool = False
    tested: Tested = "all"
    recipes: dict[str, Overrides] = field(default_factory=dict)
    heads: bool = False
    learners: tuple[str, ...] = ()
    ceilings: tuple[str, ...] = ()
    flipped: dict[str, float] = field(default_factory=dict)
    look_alike: dict[str, float] = field(default_factory=dict)
    polysemous: dict[str, float] = field(default_factory=dict)
    off_topic: dict[str, float] = field(default_factory=dict)
    looks: str | None = None

    def __post_init__(self) -> None:
        shares = [share for kind in PLANTED for share in getattr(self, kind).values()]
        if min(self.folds, self.shots) < 1 or not all(0 <= share <= 1 for share in shares):
            raise InputError("a frozen study has 1 fold or more, 1 shot or more, and shares of noise from 0 to 1")
        if 1 in (*self.polysemous.values(), *self.off_topic.values()):
            raise InputError("the share of polysemous or off-topic clips is below 1, since a class keeps its own")
        if len(shares) > len(self.noisy_corpora):
            raise InputError(f"a corpus stands under only one of {', '.join(PLANTED)}")
        if self.look_alike and self.looks in (None, self.features):
            raise InputError("look_alike needs `looks`, another entry of `features` than the trunk's")
        _check_learners(self.learners, self.heads)

    @property
    def noisy_corpora(self) -> dict[str, dict[str, float]]:
        """Each one's kind of noise, with its share."""
        return {key: {kind: share} for kind in PLANTED for key, share in getattr(self, kind).items()}


@dataclass(frozen=True)
class DrawnCorpus:
    """With `methods`, only those of the profile's are trained on it."""

    name: str
    noise: Noise = field(default_factory=Noise)
    methods: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Controlled:
    """Each training seed draws its own videos from `seed`, and the `corpora` list them under different noise.

    On the corpus without noise, the method `ceiling` learns the true labels. The `learners` work on the features
    of the first stage.
    """

    seed: int
    videos_per_concept: int
    corpora: dict[str, DrawnCorpus]
    ceiling: str = "qs"
    heads: bool = False
    learners: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_learners(self.learners, self.heads)
        if self.seed < 0 or self.videos_per_concept < 1:
            raise InputError("a controlled study has a seed from 0, and 1 video a concept or more")


@dataclass(frozen=True)
class SweepParams:
    """The `rows`, named as in claims, are made at each of `values` of the dotted `parameter`.

    With `choose` they learn from, and are scored on, only clips that the study never tests.
    """

    parameter: str
    values: tuple[JsonValue, ...]
    rows: tuple[str, ...] = ("bcn",)
    choose: bool = False

    def __post_init__(self) -> None:
        if not self.rows or not self.values or len(set(map(str, self.values))) < len(self.values):
            raise InputError("a sweep has one row or more, and one value or more with none twice")
        if self.parameter.partition(".")[0] in ("profile", "root", "seeds", "sweeps", "plugins"):
            raise InputError(f"{self.parameter} shapes the study itself, and cannot be swept")
