"""One corpus of a controlled study as one seed draws it. It is an ordinary study, in folders of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from bcn_mm.core.seeding import keyed_seed
from bcn_mm.study.params import Params, entry
from bcn_mm.study.schema import Ablations, CorpusParams, Methods, Source
from bcn_mm.synthetic.controlled import Noise

_TRUTH = "truth.csv"


@dataclass(frozen=True)
class Draw(Params):
    """Has one corpus and one seed. It shares the benchmarks with its profile."""

    noise: Noise = field(default_factory=Noise)

    @property
    def corpus(self) -> str:
        return self.ablations.corpus

    @property
    def seed(self) -> int:
        return self.seeds[0]

    @property
    def work(self) -> Path:
        return super().work / "draws" / f"seed{self.seed}" / "corpora" / self.corpus

    @property
    def records(self) -> Path:
        return self.reports / "records" / "controlled" / self.corpus / f"seed{self.seed}"

    def truth_file(self, corpus: str) -> Path:
        return self.work / "text" / _TRUTH

    def corpus_pack(self, corpus: str) -> Path:
        return self.work / "text" / "pack"

    def prototypes(self, corpus: str) -> Path:
        return self.work / "text" / "prototypes"

    def corpus_path(self, corpus: str) -> Path:
        return self.truth_file(corpus)

    def benchmark_pack(self, name: str) -> Path:
        return super().work / "packs" / "benchmarks" / name

    def record(self, group: str, seed: int, method: str, dataset: str) -> Path:
        return self.records / f"{method}.{dataset}.json"

    def corpus_record(self, corpus: str) -> Path:
        return self.records / "corpus.json"

    def diagnosis_record(self, group: str, method: str, seed: int) -> Path:
        return self.records / f"diagnosis.{method}" / "diagnosis.json"


def draw_of(params: Params, corpus: str, seed: int) -> Draw:
    study = params.controlled_study
    drawn = entry(study.corpora, corpus, "controlled.corpora")

    def kept(methods: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(method for method in methods if drawn.methods is None or method in drawn.methods)

    methods = Methods(kept(params.methods.from_scratch), params.methods.first_stage, kept(params.methods.second_stage))
    runs = tuple(run for run in params.diagnosis.runs if run.method in methods.of_group(run.group))
    # Checkpoints and records carry this, which tells a table that their seeds had different corpora on purpose.
    mark = {"method.drawn": {"videos_per_concept": study.videos_per_concept, **vars(drawn.noise)}}
    own = {
        "controlled": None,
        "noise": drawn.noise,
        "seeds": (seed,),
        "corpora": {corpus: CorpusParams(drawn.name, Source(_TRUTH, "corpus"))},
        "ablations": Ablations(corpus, params.ablations.benchmarks),
        "methods": methods,
        "recipe": params.recipe | mark,
        "diagnosis": replace(params.diagnosis, runs=runs),
    }
    return Draw(**vars(params) | own)  # type: ignore[arg-type]


def every_draw(params: Params) -> Iterator[Draw]:
    for corpus in params.controlled.corpora if params.controlled else ():
        yield from (draw_of(params, corpus, seed) for seed in params.seeds)


def draw_seed(params: Params, seed: int) -> int:
    """What the generator is given for the videos and text of that training seed."""
    return keyed_seed(params.controlled_study.seed, "draw", seed)
