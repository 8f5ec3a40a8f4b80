"""Training the whole network on each split, from one of our checkpoints or its exported weights."""

from mmengine.config import Config

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import Encoder
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.evaluation.classifier import fine_tune_encoder
from bcn_mm.formats import ClipTable
from bcn_mm.results.records import Record


class FineTuning:
    """`config` gives the recipe and the head."""

    def __init__(self, config: Config, splits: tuple[int, ...] = (1,)) -> None:
        self.config, self.splits = config, splits

    def run(self, encoder: Encoder, table: ClipTable, dataset: str) -> Record:
        if not isinstance(encoder, VideoEncoder):
            raise InputError(f"the model {encoder.name} cannot be fine-tuned; our checkpoints and exported weights can")
        return fine_tune_encoder(self.config, dataset, table, self.splits, encoder)
