"""How the demo's rows hold up, on the packs that `make repro` has made. Nothing is written among the reports.

`seeds` makes the rows of Table 4 at further seeds. `scenes` trains QS, TS, and TS on titles that name no scene.
Set BCN_MM_REPEATABLE=1 for the bits that `make repro` would give.
"""

import bcn_mm  # noqa: F401  # isort: skip  # first, since it enters the mode

import re
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import typer

from bcn_mm.engine.config import with_imports
from bcn_mm.engine.train import train
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.evaluation.protocols.finetune import fine_tune, run_baseline
from bcn_mm.formats.columns import save_columns
from bcn_mm.formats.packed import read_pack
from bcn_mm.study.configs import classifier_config, run_config
from bcn_mm.study.params import Params, load_params
from bcn_mm.study.plan import plan_of
from bcn_mm.synthetic.world import SCENES
from bcn_mm.text.prototypes import build_prototypes

app = typer.Typer(help=__doc__, add_completion=False)
PARAMS, BENCHMARK = Path("params.yaml"), "k400"


@app.command()
def seeds(seeds: list[int]) -> None:
    params = load_params(PARAMS)
    benchmark = params.packed_benchmark(BENCHMARK)
    for seed in seeds:
        with tempfile.TemporaryDirectory() as scratch:
            for run in params.comparisons.transfer:
                corpus = params.corpus_of(run.group)
                checkpoint = pretrain(params, corpus, run.method, seed, Path(scratch, corpus, run.method))
                if "linear" in run.protocols:
                    show(f"{run.method} on {corpus}, linear", seed, linear_top1(params, checkpoint))
                config = classifier_config(params, params.benchmarks[BENCHMARK].finetune, seed, Path())
                config.update(work_dir=scratch, log_level="WARNING")
                record = fine_tune(with_imports(config), BENCHMARK, benchmark, checkpoint)
                show(f"{run.method} on {corpus}, fine-tuned", seed, record.metrics["top1"])
            for row in params.comparisons.baselines.values():
                if row.benchmark == BENCHMARK:
                    config = classifier_config(params, row.config, seed, Path())
                    config.update(work_dir=scratch, log_level="WARNING", method={"name": row.name})
                    show(row.name, seed, run_baseline(with_imports(config), BENCHMARK, benchmark).metrics["top1"])


@app.command()
def scenes(seeds: list[int]) -> None:
    params = load_params(PARAMS)
    corpus = params.ablations.corpus
    with tempfile.TemporaryDirectory() as scratch:
        pack, prototypes = Path(scratch, "pack"), Path(scratch, "prototypes")
        write_without_scenes(params, corpus, pack)
        build_prototypes(read_pack(pack), prototypes, params.text, cache=Path(scratch, "cache"))
        struck = {"path": str(pack), "prototypes": str(prototypes)}
        for seed in seeds:
            for row, method, data in (("QS", "qs", {}), ("TS", "ts", {}), ("TS without scenes", "ts", struck)):
                checkpoint = pretrain(params, corpus, method, seed, Path(scratch, "run"), **data)
                show(row, seed, linear_top1(params, checkpoint))


def write_without_scenes(params: Params, corpus: str, folder: Path) -> None:
    """A copy of the corpus's pack, with the same clips."""
    shutil.copytree(params.work / "packs", folder.with_name("packs"))
    folder.symlink_to(folder.with_name("packs") / params.corpus_pack(corpus).relative_to(params.work / "packs"))
    table = read_pack(params.corpus_pack(corpus))
    phrases = "|".join(re.escape(f" {scene.phrase}") for scene in SCENES)
    table = replace(table, clips=table.clips.assign(title=table.titles().str.replace(phrases, "", regex=True)))
    save_columns(table.clips, folder)


def pretrain(params: Params, corpus: str, method: str, seed: int, folder: Path, **data: str) -> Path:
    config = run_config(plan_of(params).run(method, corpus, seed))
    config.train_dataloader.dataset.update(data)
    config.update(work_dir=str(folder), log_level="WARNING")
    return train(with_imports(config))


def linear_top1(params: Params, checkpoint: Path) -> float:
    records = evaluate(checkpoint, {BENCHMARK: params.packed_benchmark(BENCHMARK)}, workers=0)
    return records[BENCHMARK].metrics["top1"]


def show(row: str, seed: int, top1: float) -> None:
    print(f"{row}, seed {seed}: {top1:.1f}", flush=True)


if __name__ == "__main__":
    app()
