"""The linear protocol along a run (Figure 9b)."""

from collections.abc import Iterator
from pathlib import Path

from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.snapshots import CHECKPOINT_KEY
from bcn_mm.evaluation.benchmark import evaluate_encoder
from bcn_mm.evaluation.settings import Benchmark


def accuracy_curve(checkpoint: Path, benchmark: Benchmark, *, workers: int) -> Iterator[tuple[int, float]]:
    """Iteration and top-1 of each snapshot and of the last weights. Only the first process gets any."""
    encoder = VideoEncoder(checkpoint)
    backbone = encoder.model.backbone
    last = {name: tensor.clone() for name, tensor in backbone.state_dict().items()}
    for iteration, weights in {**load_checkpoint(checkpoint).get(CHECKPOINT_KEY, {}), encoder.iterations: last}.items():
        backbone.load_state_dict(weights)
        if record := evaluate_encoder(encoder, checkpoint.stem, benchmark, workers):
            yield iteration, record.metrics["top1"]
