"""The nouns of a plan: what is trained, on what, and what is measured of it. `plan.py` lists them for a profile."""

from dataclasses import dataclass, field
from pathlib import Path

from bcn_mm.core.keys import Json
from bcn_mm.results.origin import Method
from bcn_mm.results.records import HEAD
from bcn_mm.study.params import Params
from bcn_mm.study.schema import LEARNERS, Baseline, Features, GivenModel, Overrides, Source, Tested
from bcn_mm.synthetic.controlled import Noise


@dataclass(frozen=True)
class Draw:
    """The videos that are generated for one training seed. `number` is what the generator is given."""

    seed: int
    number: int
    videos_per_concept: int
    folder: Path

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def pack(self) -> Path:
        return self.folder / "pack"


@dataclass(frozen=True, eq=False)
class Corpus:
    """What runs train on: the clips of a `source`, or a seed's `draw` listed under some `noise`.

    `path` is its list, and `result` its counts for Table 1. Its runs keep their files under `work`.
    Under a frozen trunk, `folds` has its features and prototypes for each fold. Each seed draws its `planted` noise,
    which is a kind and a share. `looks` are the features by which classes look alike.
    Without `every_method`, only some of the profile's are trained on it.
    """

    params: Params = field(repr=False)
    key: str
    name: str
    path: Path
    result: Path
    work: Path
    pack: Path
    prototypes: Path
    folds: Path
    truth: Path | None = None
    leakage: Path | None = None
    source: Source | None = None
    planted: dict[str, float] = field(default_factory=dict)
    looks: Path | None = None
    draw: Draw | None = None
    noise: Noise | None = None
    every_method: bool = True

    @property
    def head(self) -> str:
        """The data set of its own held-out entries."""
        return f"{HEAD}.{self.key}"

    @property
    def drawn(self) -> dict[str, float]:
        """The settings of what each seed draws anew, if anything."""
        if self.draw:
            return {"videos_per_concept": self.draw.videos_per_concept, **vars(self.noise)}
        return self.planted

    def folds_of(self, seed: int, true_labels: bool = False) -> Path:
        if true_labels:
            return self.folds.parent.with_name("true_labels") / self.key
        return self.folds.parent.with_name("planted") / self.key / f"seed{seed}" if self.planted else self.folds

    @property
    def title_cache(self) -> Path:
        # A cache shared among corpora would let their order decide the features' rounding.
        return self.work / "title_cache" / self.key

    @property
    def feature_cache(self) -> Path:
        return self.work / "feature_cache"


@dataclass(frozen=True)
class FrozenTrunk:
    """The model under every run's adapter. `file` has its features of the profile's clips."""

    features: Features
    file: Path
    adapter_channels: int | None


@dataclass(frozen=True, eq=False)
class Run:
    """One training. `overrides` are laid over the method's config in turn, each under its name in the parameters.

    `group` is `from_scratch`, `first_stage` or `second_stage`, or the corpus's key for a further run of both stages.
    With a `trunk` it is made once for each of its corpus's folds. `checkpoint` is then the folder of a first stage's,
    and the others' are not kept. With `true_labels` it is a ceiling, and learns from the corpus without its noise.
    """

    params: Params = field(repr=False)
    method: str
    corpus: Corpus
    seed: int
    group: str
    overrides: dict[str, Overrides]
    starts_from: "Run | None"
    trunk: FrozenTrunk | None
    checkpoint: Path
    true_labels: bool = False

    @property
    def folds(self) -> Path:
        return self.corpus.folds_of(self.seed, self.true_labels)


@dataclass(frozen=True)
class Learner:
    """A classifier without a config, fitted on a corpus's features: a trunk's, or those of the run `backbone`."""

    key: str
    corpus: Corpus
    true_labels: bool = False
    backbone: Run | None = None

    @property
    def method(self) -> Method:
        name = ceiling_title(LEARNERS[self.key]) if self.true_labels else LEARNERS[self.key]
        method = Method(name=name, tables=[])
        return method | {"drawn": self.corpus.drawn} if self.corpus.drawn and not self.true_labels else method


def ceiling_title(name: str) -> str:
    return f"{name} on the true labels"


@dataclass(frozen=True)
class Given:
    """An entry of `models`."""

    key: str
    model: GivenModel


@dataclass(frozen=True)
class Supervised:
    """An entry of `comparisons.baselines`."""

    key: str
    baseline: Baseline


@dataclass(frozen=True)
class Searcher:
    """A row of a search study: a trained model, a zero-shot one or a fusion."""

    study: str
    key: str


Subject = Run | Learner | Given | Supervised | Searcher


@dataclass(frozen=True)
class Splits:
    """How a benchmark is divided: by its official splits, or else into `folds`. With `shots`, so few clips train.

    With `copies`, clips that are copies of each other count as one source. If only the development clips are
    `tested`, they are the training side of a benchmark that has its `own` split.
    """

    official: tuple[int, ...] = ()
    folds: int | None = None
    shots: int | None = None
    copies: bool = False
    tested: Tested = "all"
    own: bool = False

    @property
    def numbers(self) -> tuple[int, ...]:
        return tuple(range(1, self.folds + 1)) if self.folds else self.official


@dataclass(frozen=True)
class Score:
    """One result: a subject under a protocol on a benchmark, or on a search study's test set.

    `row` is named as in claims. A `transfer` is a run's row of Tables 4 to 6. A short result leaves its test clips to
    `test_list`. In a sweep, `point` names it and the value's folder, and `params` has that value.
    """

    params: Params = field(repr=False)
    row: str
    subject: Subject
    benchmark: str
    protocol: str
    division: Splits
    seed: int
    result: Path
    transfer: bool = False
    test_list: Path | None = None
    point: str | None = None

    @property
    def run(self) -> Run | None:
        return self.subject if isinstance(self.subject, Run) else None

    @property
    def corpus(self) -> Corpus | None:
        """What its subject learns from here."""
        return self.subject.corpus if isinstance(self.subject, Run | Learner) else None

    @property
    def is_ceiling(self) -> bool:
        return isinstance(self.subject, Run | Learner) and self.subject.true_labels

    @property
    def written(self) -> Path:
        """Where its job writes it. A short result waits under `work/` until its stage bundles them all."""
        return self.params.work / self.result.relative_to(self.params.reports) if self.test_list else self.result

    @property
    def name(self) -> str:
        """Its method, or its key in the parameters."""
        return self.subject.method if isinstance(self.subject, Run) else self.subject.key

    @property
    def data(self) -> Path:
        if self.protocol == HEAD and self.corpus:
            return self.corpus.path
        if isinstance(self.subject, Searcher):
            return self.params.data / self.params.retrieval[self.subject.study].data.tests[self.benchmark].path
        return self.params.data / self.params.benchmarks[self.benchmark].source.path

    @property
    def configs(self) -> list[Path]:
        """The method's, and then any of fine-tuning."""
        params, names = self.params, []
        match self.subject:
            case Run(method=method) if self.protocol == "finetune":
                names = [method, params.benchmarks[self.benchmark].finetune]
            case Run(method=method):
                names = [method]
            case Supervised(baseline=baseline):
                names = [baseline.config]
            case Searcher(study=study, key=key):
                names = [f"sea/{model}" for model in params.retrieval[study].trained(key)]
        return list(map(params.config, names))

    @property
    def weights(self) -> str | None:
        """Where the scored weights lie, if they are kept."""
        match self.subject:
            case Run() as run:
                return None if run.trunk else str(run.checkpoint)
            case Learner():
                return None
            case Given(model=given):
                return given.model
            case Supervised(baseline=baseline):
                return baseline.checkpoint
            case Searcher(study=study, key=key):
                models = self.params.retrieval[study].trained(key)
                return ", ".join(str(self.params.retrieval_model(study, self.seed, model)) for model in models)


@dataclass(frozen=True)
class Inspection:
    """A look into what calibration does in a run. The figures show the one that is `pictured`."""

    params: Params = field(repr=False)
    run: Run
    result: Path
    pictured: bool


@dataclass(frozen=True)
class Point:
    """A sweep at one value. `name` is fit for a folder, and `params` has the value.

    `narrowed` and `unswept` are the parameters with and without the value, cut down to what these `scores` need.
    For each seed, `moves` leads from where a profile would write a score to where the sweep does.
    """

    params: Params = field(repr=False)
    sweep: str
    value: Json
    name: str
    scores: list[Score]
    narrowed: Params = field(repr=False)
    unswept: Params = field(repr=False)
    moves: dict[int, dict[Path, Path]]


Measured = Score | Inspection | Corpus  # each has a `result`, and the `params` that it is made under
