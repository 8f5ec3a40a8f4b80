"""Training one search model."""

from pathlib import Path
from typing import TYPE_CHECKING

from mmengine.config import Config

if TYPE_CHECKING:
    from bcn_mm.retrieval.words import Lexicon

# The models of one process share their word vectors, which are named by their key.
_lexicons: dict[str, "Lexicon"] = {}


def write_model(config: Config, path: Path) -> None:
    from bcn_mm.engine.config import with_imports
    from bcn_mm.retrieval.features import FeatureLibrary
    from bcn_mm.retrieval.train import SearchTraining

    config.resume = config.save_epochs
    training = SearchTraining(with_imports(config), FeatureLibrary(Path(config.cache)), _lexicons)
    training.run().save(path, marks_beside=True)
    for epoch in Path(config.work_dir).glob(f"*train-{'[0-9a-f]' * 16}.pth"):
        epoch.unlink()
