"""The scripts behind `mim train` and `mim test`. mim first runs them with -h, so they parse before importing."""

import argparse
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bcn_mm.cli.output import metrics_summary, plain_errors
from bcn_mm.cli.stages import enter_mode_of
from bcn_mm.core.locks import writing

if TYPE_CHECKING:
    from mmengine.config import Config


def train_main() -> None:
    parser = _parser("Pre-train one method, or train a retrieval model.")
    parser.add_argument("--seed", type=int, help="replaces the config's seed")
    parser.add_argument("--resume", action="store_true", help="continue from the work folder's checkpoint, if any")
    arguments = parser.parse_args()
    with plain_errors():
        config = _load_config(arguments)
        config.resume = arguments.resume or config.get("resume", False)

        from bcn_mm.engine.train import train
        from bcn_mm.study.single_config import is_retrieval, own_training_outputs, train_config

        # A run that waited would only overwrite the first one's checkpoint.
        with _first_rank_writing(Path(config.work_dir), partial(own_training_outputs, config), wait=False):
            trained = train_config(config) if is_retrieval(config) else train(config)
        if _is_first_rank():
            print(f"Wrote {trained}.")


def test_main() -> None:
    parser = _parser("Run the linear protocol on the config's benchmarks, or score a retrieval model.")
    parser.add_argument("checkpoint", type=Path)
    arguments = parser.parse_args()
    with plain_errors():
        config = _load_config(arguments)
        folder = Path(config.work_dir, "records")

        from bcn_mm.study.single_config import own_records

        with _first_rank_writing(folder, partial(own_records, config, folder), wait=True):
            metrics = _evaluate(config, arguments.checkpoint, folder)
        if metrics:
            print(f"{metrics_summary(metrics)}\nWrote the records to {folder}.")


def _evaluate(config: "Config", checkpoint: Path, folder: Path) -> dict[str, dict[str, float]]:
    from bcn_mm.study.single_config import evaluate_config, evaluate_model, is_retrieval

    if is_retrieval(config):
        return evaluate_model(config, checkpoint, folder)
    paths = {name: folder / f"{name}.json" for name in config.benchmarks}
    return evaluate_config(config, checkpoint, paths)


@contextmanager
def _first_rank_writing(folder: Path, own: Callable[[], AbstractContextManager[None]], *, wait: bool) -> Iterator[None]:
    if _is_first_rank():
        with writing(folder, wait=wait), own():
            yield
    else:
        yield


def _is_first_rank() -> bool:
    from mmengine.dist import is_main_process

    return is_main_process()


def _parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("config", type=Path)
    parser.add_argument("--params", type=Path, help="take the sizes and packed data from this profile's params.yaml")
    parser.add_argument("--work-dir", help="for logs, the checkpoint and records (default: work_dirs/<config>)")
    parser.add_argument(
        "--cfg-options", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="override config keys"
    )
    parser.add_argument("--launcher", choices=["none", "pytorch", "slurm"], default="none")
    parser.add_argument("--local_rank", "--local-rank", type=int, default=0)
    return parser


def _load_config(arguments: argparse.Namespace) -> "Config":
    if arguments.params:
        enter_mode_of(arguments.params)

    from bcn_mm.core.config_files import usual_work_dir
    from bcn_mm.core.overrides import lay_over
    from bcn_mm.engine.config import load_config, parse_options
    from bcn_mm.engine.distributed import join

    os.environ.setdefault("LOCAL_RANK", str(arguments.local_rank))
    config, seed = load_config(arguments.config), getattr(arguments, "seed", None)
    if arguments.params:
        config = _on_profile(config, arguments.config, arguments.params, seed or 0)
    lay_over(config, parse_options(arguments.cfg_options), "--cfg-options")
    if seed is not None:
        config.randomness.seed = seed
    join(arguments.launcher)
    config.work_dir = arguments.work_dir or config.get("work_dir") or usual_work_dir(arguments.config)
    return config


def _on_profile(config: "Config", path: Path, params_file: Path, seed: int) -> "Config":
    from bcn_mm.engine.config import with_imports
    from bcn_mm.study.configs import search_config
    from bcn_mm.study.params import load_params
    from bcn_mm.study.single_config import is_retrieval, profile_config

    params = load_params(params_file)
    if is_retrieval(config):
        return with_imports(search_config(params, next(iter(params.retrieval), "sea"), path, seed))
    return profile_config(params, path)
