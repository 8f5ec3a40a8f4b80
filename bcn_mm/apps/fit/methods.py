"""BCN, a study's other methods or a user's config as a classifier's method: an adapter and heads on the features."""

import sys
import tempfile
from contextlib import redirect_stdout
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import torch
from mmengine.config import Config

from bcn_mm.apps.fit.export import classifier_of
from bcn_mm.apps.fit.head import Head
from bcn_mm.core.config_bases import SHIPPED
from bcn_mm.core.config_files import read_config, reads_titles
from bcn_mm.core.errors import InputError
from bcn_mm.core.overrides import lay_over
from bcn_mm.denoising.witnesses import Matrix, Rows
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.train import train
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.formats.marks import CONTENT_MARK
from bcn_mm.frozen.recipe import recipe_for
from bcn_mm.text.prototypes import build_prototypes
from bcn_mm.text.settings import TextSettings


def method_config(method: str, has_titles: bool) -> Config:
    """`method` is a config's file, or the name of one in the package: the file's, or the one that tables show."""
    if Path(method).suffix == ".py":
        config = read_config(Path(method))
    else:
        shipped = {path.stem: path for path in sorted(SHIPPED.glob("configs/*.py"))}
        name = method.lower().replace("+", "_").replace("-", "_")
        if name not in shipped:
            choices = f"default, {', '.join(shipped)}, or give your config's .py file"
            raise InputError(f"unknown method {method!r}; choose from {choices}")
        config = read_config(shipped[name])
    if config.get("train_cfg", {}).get("type") != "TwoStageLoop":
        raise InputError.at(method, "not a pre-training config")
    if reads_titles(config) and not has_titles:
        raise InputError(f"the method {config.method.name} reads titles, and has none here; default and qs need none")
    return with_imports(config)


class ConfiguredMethod:
    """`table` holds the training clips, and `features` has a row for each."""

    def __init__(self, config: Config, table: ClipTable, features: Matrix, text_model: str, cache: Path) -> None:
        columns = table.clips.filter(["id", "video", "label", "title", "start", "end", "group", CONTENT_MARK])
        self.table = FeatureTable.of(replace(table, clips=columns), features, {}, "features")
        self.config, self.text, self.cache = config, TextSettings(model=text_model), cache

    def train(self, rows: Rows) -> Head:
        clips, threads = self.table.take(rows), torch.get_num_threads()
        try:
            with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr):
                return classifier_of(train(self._run(clips, Path(scratch))), clips)
        finally:
            torch.set_num_threads(threads)

    def _run(self, clips: FeatureTable, folder: Path) -> Config:
        config = deepcopy(self.config)
        lay_over(config, recipe_for(len(clips)), "the recipe of fit")
        clips.save(folder / "clips")
        config.train_dataloader.dataset.update(path=str(folder / "clips"), format="features", prototypes=None)
        if reads_titles(config):
            build_prototypes(clips, folder / "prototypes", self.text, cache=self.cache / "titles")
            config.train_dataloader.dataset.prototypes = str(folder / "prototypes")
        config.trunk = {**config.get("trunk", {}), "model": "features"}
        config.default_hooks.checkpoint.path = None
        config.update(work_dir=str(folder / "run"), resume=False)
        return config
