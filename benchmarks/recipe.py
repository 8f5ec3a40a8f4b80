"""Chooses the recipe of the profile `real`, on its development clips and at a seed that it does not report.

    make repro PROFILE=real DATA=FOLDER ARGS=embed
    python benchmarks/recipe.py

Every row is trained at each point of one grid of learning rates and weight decays, and then at each rate for its second
stage. Rows that continue QS+TS take its first stage. A figure is the top-1 of the row's own head, as a mean over three
corpora.
"""

import argparse
import tempfile
from functools import cache
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ruamel.yaml import YAML

from bcn_mm.pipeline.perform import perform
from bcn_mm.results.records import HEAD, load_record
from bcn_mm.study.configs import run_config
from bcn_mm.study.params import Params, load_params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Run
from bcn_mm.study.schema import FIRST_STAGE, SECOND_STAGE
from bcn_mm.study.stages import find_stage
from bcn_mm.study.work.frozen import write_records

ROOT, SEED = Path(__file__).resolve().parents[1], 100
# The development clips are about a quarter of those that the study trains on, so this gives it as many steps.
BATCH = 64
SECOND_SHARES = (0.1, 0.3, 1)


class Recipe(NamedTuple):
    first_rate: float
    second_rate: float
    weight_decay: float


def development_study(folder: Path) -> Params:
    values = YAML(typ="safe").load(ROOT / "profiles/real/params.yaml")
    values.update(root=".", seeds=[SEED], sweeps={}, retrieval={})
    values["frozen"].update(tested="development", recipes={}, ceilings=[])
    values["recipe"]["train_dataloader"]["batch_size"] = values["recipe"]["train_cfg"]["total_batch"] = BATCH
    for linked in ("configs", "data", "work/real/features"):
        if not (folder / linked).exists():
            (folder / linked).parent.mkdir(parents=True, exist_ok=True)
            (folder / linked).symlink_to(ROOT / linked)
    YAML().dump(values, folder / "params.yaml")
    params = load_params(folder / "params.yaml")
    perform(find_stage(params, "folds"))
    return params


def top1(run: Run, recipe: Recipe) -> float:
    config, params, name = run_config(run), run.params, run.corpus.head
    config.train_cfg.first.lr, config.train_cfg.second.lr, config.optim_wrapper.optimizer.weight_decay = recipe
    config.train_cfg.stages = [1, 2]
    places = {"folder": params.folded_benchmark(name), "test_list": params.test_list(name)}
    test = {"benchmark": name, "protocol": HEAD, "record": params.reports / f"records/{run.method}.json", **places}
    write_records(config, run.folds, None, [test], run.seed)
    return load_record(test["record"]).metrics["top1"]


def main(options: argparse.Namespace, folder: Path) -> None:
    params = development_study(folder)
    runs = [run for run in plan_of(params).runs if run.corpus.key in options.corpora and run.group != FIRST_STAGE]

    @cache
    def mean_top1(method: str, recipe: Recipe) -> float:
        mean = fmean(top1(run, recipe) for run in runs if run.method == method)
        print(f"    {method}, {recipe}: {mean:.1f}", flush=True)
        return mean

    grid = [Recipe(rate, round(rate / 10, 6), decay) for rate, decay in product(options.rates, options.decays)]
    groups = {run.method: run.group for run in runs if run.method != "untrained"}
    for method in options.methods or groups:
        starter = params.methods.first_stage if groups[method] == SECOND_STAGE else method
        first = max(grid, key=lambda recipe: mean_top1(starter, recipe))
        seconds = [first._replace(second_rate=round(first.first_rate * share, 6)) for share in SECOND_SHARES]
        best = max(seconds, key=lambda recipe: mean_top1(method, recipe))
        print(f"{method}: {best}, {mean_top1(method, best):.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=[])
    parser.add_argument("--corpora", nargs="+", default=["uniform", "look_alike", "polysemy"])
    parser.add_argument("--rates", type=float, nargs="+", default=[0.003, 0.01, 0.03, 0.1])
    parser.add_argument("--decays", type=float, nargs="+", default=[0.001, 0.1])
    parser.add_argument("--folder", type=Path, help="keeps the folds for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, arguments.folder or Path(scratch))
