"""What packing does to top-1 under the linear protocol, paired by test video.

`features FOLDER` gives a fixed image model a UCF101 folder's files, and then their pack at the default settings.
`training` pre-trains and evaluates QS on a profile's files, and then on their packs. Run `dvc repro ablations` first.
"""

import tempfile
from pathlib import Path

import numpy as np
import typer

from bcn_mm.engine.train import train
from bcn_mm.evaluation import linear_svm
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.evaluation.scoring import score_split
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import read_dataset
from bcn_mm.formats.packed import read_pack, write_pack
from bcn_mm.results.records import SplitResult
from bcn_mm.results.statistics import Outcomes, mean_gap
from bcn_mm.retrieval.settings import FeatureSource
from bcn_mm.retrieval.sources import load_source
from bcn_mm.study.params import load_params
from bcn_mm.study.single_config import profile_config
from bcn_mm.text.prototypes import build_prototypes
from bcn_mm.video.pack import PackSettings

app = typer.Typer(help=__doc__, add_completion=False)
Runs = list[list[SplitResult]]  # by seed, then by split


@app.command()
def features(folder: Path, model: str = "microsoft/resnet-50") -> None:
    listed = read_dataset(folder, "ucf101")
    files = listed.take(np.flatnonzero(listed.found()))
    encoder, runs = load_source(FeatureSource(model, image_model=model, samples=3, resize=False)), []
    with tempfile.TemporaryDirectory() as scratch:
        write_pack(files, Path(scratch), PackSettings())
        for table in (files, read_pack(Path(scratch))):
            rows = encoder.extract(table, workers=0)
            runs.append([[score_split(table, rows.values, rows.readable, linear_svm, split=n) for n in table.splits]])
    report(*runs)


@app.command()
def training(params: Path = Path("params.yaml"), seeds: int = 3) -> None:
    profile, runs = load_params(params), []
    corpus, name = profile.ablations.corpus, profile.ablations.benchmarks[0]
    web, labelled = profile.corpora[corpus].source, profile.benchmarks[name]
    files = Benchmark(
        str(profile.data / labelled.source.path), labelled.source.format, labelled.source.classes, labelled.protocol
    )
    sides = [
        ({"path": str(profile.data / web.path), "format": web.format}, files),
        ({"path": str(profile.listed_pack(corpus))}, profile.packed_benchmark(name)),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        # The profile's own prototypes leave out the benchmarks' copies, which the files still have.
        build_prototypes(read_pack(profile.listed_pack(corpus)), Path(scratch), profile.text, cache=Path(scratch))
        for data, benchmark in sides:
            config = profile_config(profile, profile.config("qs"))
            config.train_dataloader.dataset.update(data, prototypes=scratch)
            config.update(work_dir=scratch, log_level="WARNING")
            runs.append([])
            for config.randomness.seed in range(seeds):
                runs[-1].append(evaluate(train(config), {name: benchmark})[name].splits)
    report(*runs)


def report(files: Runs, packed: Runs) -> None:
    before, after = (
        100.0 * np.array([[hit for split in run for hit in split.hits(1)] for run in runs]) for runs in (files, packed)
    )
    groups = [group for split in files[0] for group in split.groups or split.ids]
    change = mean_gap([Outcomes(after - before, groups, np.full(len(groups), 1 / len(groups)))])
    print(f"Top-1 on {len(groups)} videos: {before.mean():.1f} from the files, {after.mean():.1f} from the packs.")
    print("Change: {:+.1f}, with a 95% interval of [{:+.1f}, {:+.1f}].".format(change.mean, *change.interval))


if __name__ == "__main__":
    app()
