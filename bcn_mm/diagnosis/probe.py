"""Looks into a checkpoint: both heads on a sample of its corpus, and the linear protocol along its run."""

import math
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from mmaction.registry import DATASETS
from numpy.typing import NDArray
from torch import Tensor

from bcn_mm.calibration import Branch, Calibration, CalibrationSettings, calibrate
from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.datasets.corpus import collate_clips
from bcn_mm.encoders.checkpoint import VideoEncoder
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.snapshots import CHECKPOINT_KEY
from bcn_mm.evaluation.benchmark import evaluate_encoder
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import ClipTable
from bcn_mm.results.diagnosis import ThresholdRates
from bcn_mm.text.supervision import TextSupervision

THRESHOLDS = [step / 10 for step in range(1, 10)]


@dataclass(frozen=True)
class Probe:
    """N `rows` of the corpus, with (N, K) and (N, M) logits, (N,) labels and (N, M) primary text targets."""

    rows: NDArray[np.intp]
    query_logits: Tensor
    text_logits: Tensor
    labels: Tensor
    text_targets: Tensor
    prototype_query: Tensor
    settings: CalibrationSettings

    def calibrate(self, **changes: float | bool) -> Calibration:
        options = {key: value for key, value in vars(self.settings).items() if key not in ("momentum", "store")}
        inputs = (self.query_logits, self.text_logits, self.labels, self.text_targets, self.prototype_query)
        options.update(changes)
        return calibrate(*inputs, **options)

    def refined_queries(self) -> Tensor:
        """Eq. 5 for every clip, whichever branch it takes."""
        return self.calibrate(query_threshold=-1, text_threshold=math.inf, text_to_query=True).query_targets

    def firing_rates(self) -> dict[str, float]:
        branch = self.calibrate().branch
        taken = {"t2q": branch == Branch.TEXT_TO_QUERY, "q2t": branch == Branch.QUERY_TO_TEXT}
        return {name: chosen.double().mean().item() for name, chosen in taken.items()}

    def threshold_sweep(self) -> ThresholdRates:
        """Algorithm 1's firing rates, as [query threshold][text threshold]."""
        result, grid = self.calibrate(), torch.tensor(THRESHOLDS)
        query, text = result.query_distance[:, None, None] - grid[:, None], result.text_distance[:, None, None] - grid
        fires = (query > 0) & (text < 0), (query < 0) & (text > 0)
        t2q, q2t = (fired.double().mean(dim=0).tolist() for fired in fires)
        return {"thresholds": THRESHOLDS, "t2q": t2q, "q2t": q2t}


def probe_corpus(encoder: VideoEncoder, corpus: ClipTable, text: TextSupervision, *, clips: int, workers: int) -> Probe:
    """Each clip is seen once, at its centre and without augmentation. `encoder` must hold its head."""
    rows = np.sort(keyed_rng(0, "probe").permutation(np.flatnonzero(corpus.count_frames()))[:clips])
    sample = replace(corpus, clips=corpus.clips.iloc[rows].reset_index(drop=True))
    features = encoder.resampled(views=1).extract(sample, workers=workers)
    rows, head = rows[features.readable], encoder.model.cls_head.cpu()
    with torch.no_grad():
        logits = head(torch.from_numpy(features.values[features.readable])[..., None, None, None])
    titles = text.arrays["clip_title"][rows]
    ids, weights = (torch.tensor(text.arrays[name][titles]) for name in ("target_ids", "target_weights"))
    return Probe(
        rows,
        logits["query"],
        logits["text"],
        torch.tensor(corpus.clips["label"].to_numpy()[rows]),
        torch.zeros_like(logits["text"]).scatter_(1, ids.long(), weights),
        torch.tensor(text.arrays["prototype_query"]),
        head.calibration,
    )


def as_in_training(probe: Probe, encoder: VideoEncoder, pack: Path, prototypes: Path) -> Probe:
    """The same clips as training sees them: cut and cropped at random, and normalised batch by batch."""
    settings = encoder.run["settings"]
    dataset = DATASETS.build({**settings["dataset"], "path": str(pack), "prototypes": str(prototypes)})
    # A copy, since training mode moves the running statistics.
    model, seed = deepcopy(encoder.model).to(encoder.device).train(), settings["seed"]
    dataset.readable = probe.rows
    order = keyed_rng(seed, "training views").permutation(len(probe.rows))
    query_logits, text_logits = torch.empty_like(probe.query_logits), torch.empty_like(probe.text_logits)
    torch.manual_seed(keyed_seed(seed, "training views"))
    for places in np.array_split(order, max(1, len(order) // settings["batch_size"])):
        batch = collate_clips([dataset[seed, 0, item] for item in places])
        with torch.no_grad():
            features = model.embed(model.data_preprocessor({"inputs": batch["inputs"]})["inputs"])
            logits = model.cls_head(features[..., None, None, None])
        query_logits[places], text_logits[places] = logits["query"].cpu(), logits["text"].cpu()
    return replace(probe, query_logits=query_logits, text_logits=text_logits)


def accuracy_curve(checkpoint: Path, benchmark: Benchmark, *, workers: int) -> Iterator[tuple[int, float]]:
    """Iteration and top-1 of each snapshot and of the last weights. Only the first process gets any."""
    encoder = VideoEncoder(checkpoint)
    backbone = encoder.model.backbone
    last = {name: tensor.clone() for name, tensor in backbone.state_dict().items()}
    for iteration, weights in {**load_checkpoint(checkpoint).get(CHECKPOINT_KEY, {}), encoder.iterations: last}.items():
        backbone.load_state_dict(weights)
        if record := evaluate_encoder(encoder, checkpoint.stem, benchmark, workers):
            yield iteration, record.metrics["top1"]
