"""Chooses the recipe of the profile `real`, on its development clips and at a seed that it does not report.

    make repro PROFILE=real DATA=FOLDER ARGS=embed
    python benchmarks/recipe.py

Every row that starts from scratch, and QS+TS, is trained at each point of one grid. A figure is the top-1 of the
row's own head, as a mean over the corpora. Rows of the second stage continue QS+TS, and so take its recipe.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path
from statistics import fmean

import pandas as pd
from ruamel.yaml import YAML

from bcn_mm.pipeline.perform import perform
from bcn_mm.results.records import HEAD, load_record
from bcn_mm.study.configs import run_config
from bcn_mm.study.params import Params, load_params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Run
from bcn_mm.study.stages import find_stage
from bcn_mm.study.work.frozen import write_records

ROOT, SEED = Path(__file__).parents[1], 100


def development_study(folder: Path, methods: list[str]) -> Params:
    values = YAML(typ="safe").load(ROOT / "profiles/real/params.yaml")
    values.update(root=".", seeds=[SEED], sweeps={}, retrieval={})
    values["frozen"].update(tested="development", recipes={}, ceilings=[])
    every = [*values["methods"]["from_scratch"], values["methods"]["first_stage"]]
    values["methods"].update(from_scratch=methods or every, second_stage=[])
    for linked in ("configs", "data", "work/real/features"):
        if not (folder / linked).exists():
            (folder / linked).parent.mkdir(parents=True, exist_ok=True)
            (folder / linked).symlink_to(ROOT / linked)
    YAML().dump(values, folder / "params.yaml")
    params = load_params(folder / "params.yaml")
    perform(find_stage(params, "folds"))
    return params


def top1(run: Run, rate: float, decay: float) -> float:
    config, params, name = run_config(run), run.params, run.corpus.head
    config.train_cfg.first.lr, config.train_cfg.second.lr = rate, rate / 10
    config.optim_wrapper.optimizer.weight_decay = decay
    places = {"folder": params.folded_benchmark(name), "test_list": params.test_list(name)}
    test = {"benchmark": name, "protocol": HEAD, "record": params.reports / "records/tried.json", **places}
    write_records(config, run.folds, None, [test], run.seed)
    return load_record(test["record"]).metrics["top1"]


def main(options: argparse.Namespace, folder: Path) -> None:
    runs = [run for run in plan_of(development_study(folder, options.methods)).runs if run.method != "untrained"]
    runs = [run for run in runs if run.corpus.key in options.corpora]
    for method in dict.fromkeys(run.method for run in runs):
        grid = pd.DataFrame(index=options.decays, columns=options.rates, dtype=float)
        for decay, rate in product(options.decays, options.rates):
            grid.loc[decay, rate] = fmean(top1(run, rate, decay) for run in runs if run.method == method)
        decay, rate = grid.stack().idxmax()
        print(f"{method}: learning rate {rate}, weight decay {decay}\n{grid.round(1)}\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=[])
    parser.add_argument("--corpora", nargs="+", default=["uniform", "look_alike", "polysemy"])
    parser.add_argument("--rates", type=float, nargs="+", default=[0.01, 0.03, 0.1, 0.3])
    parser.add_argument("--decays", type=float, nargs="+", default=[0.01, 0.1])
    parser.add_argument("--folder", type=Path, help="keeps the folds for another run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments, arguments.folder or Path(scratch))
