"""W2VV++ and SEA under the same few learning rates, by their validation scores in the profile `real`.

FOLDER holds `msrvtt_stills` and `msrvtt_lists`, and FEATURES is that profile's DINOv2 file. No test clip is read.
"""

import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from bcn_mm.core.config_files import read_config
from bcn_mm.core.overrides import lay_over
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.train import SearchTraining
from bcn_mm.retrieval.words import Lexicon
from bcn_mm.study.params import load_params

RATES = ["1e-3/1e-3", "1e-3/1e-4", "3e-3/1e-4", "1e-2/3e-4"]
SEED = 100  # none that is reported


def main(
    folder: Path,
    features: Path,
    rates: Annotated[list[str], typer.Option(help="Of the sentences' layers / of the videos'.")] = RATES,
    epochs: int = 2,
) -> None:
    params, lexicons = load_params(Path("profiles/real/params.yaml")), dict[str, Lexicon]()
    train, val = ({"path": str(folder / "msrvtt_stills"), "format": "msrvtt_1ka", "part": p} for p in ("train", "val"))
    with tempfile.TemporaryDirectory() as scratch:
        library = FeatureLibrary(Path(scratch))
        for pair in rates:
            text_rate, video_rate = map(float, pair.split("/"))
            for name in ("model1", "model4"):
                config = lay_over(read_config(params.config(f"sea/{name}")), params.retrieval["sea"].recipe, "recipe")
                config.data = {"train": [train], "val": val, "features": {"image": {"model": str(features)}}}
                config.work_dir, config.randomness.seed, config.schedule.epochs = scratch, SEED, epochs
                config.optim_wrapper.optimizer.lr = text_rate
                config.optim_wrapper.paramwise_cfg = {
                    "custom_keys": {"video_layers": {"lr_mult": video_rate / text_rate}}
                }
                started = time.process_time()
                scores = SearchTraining(config, library, lexicons).run().run["phases"]["train"]["validation"]
                by_epoch = " ".join(f"{100 * score:.1f}" for score in scores[1:])
                print(f"{name} at {pair}: mAP {by_epoch}, in {time.process_time() - started:.0f} CPU-seconds")


if __name__ == "__main__":
    typer.run(main)
