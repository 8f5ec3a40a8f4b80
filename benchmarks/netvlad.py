"""W2VV++ on real clips with a bag of words, with NetVLAD as defined, and with NetVLAD rescaled.

FOLDER holds `msrvtt`. The sets, the recipe and the seeds are those of the profile `mini`.
"""

import tempfile
from pathlib import Path
from statistics import fmean, stdev

import typer

from bcn_mm.core.config_files import read_config
from bcn_mm.core.overrides import lay_over
from bcn_mm.evaluation.protocols.retrieval import Examination
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.settings import TestSet
from bcn_mm.retrieval.train import SearchTraining
from bcn_mm.retrieval.words import Lexicon
from bcn_mm.study.params import load_params

ROWS = {"bag of words": ("model1", False), "NetVLAD": ("model2", False), "NetVLAD, rescaled": ("model2", True)}


def main(folder: Path) -> None:
    params = load_params(Path("profiles/mini/params.yaml"))
    study, videos = params.retrieval["sea"], str(folder / "msrvtt")
    train, val = ({"path": videos, "format": "msrvtt", "part": part} for part in ("train", "val"))
    frames, library = study.data.features["image"], FeatureLibrary(params.retrieval_cache)
    test = Examination("test", TestSet(videos, "msrvtt", "test"), [frames], library)
    lexicons: dict[str, Lexicon] = {}
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.safetensors")
        for row, (name, rescale) in ROWS.items():
            config = lay_over(read_config(params.config(f"sea/{name}")), study.recipe, "recipe")
            config.update(work_dir=scratch)
            config.data = {"train": [train], "val": val, "features": {"image": vars(frames)}}
            config.encoders.netvlad.rescale = rescale
            scores = []
            for config.randomness.seed in params.seeds:
                SearchTraining(config, library, lexicons).run().save(model)
                scores.append(test.record({"name": row}, [model], []).metrics["mAP"])
            print(f"{row}: test mAP {fmean(scores):.1f}, with a standard deviation of {stdev(scores):.1f} over seeds")


if __name__ == "__main__":
    typer.run(main)
