"""A probe's clips as training sees them: cut and cropped at random, and normalised batch by batch."""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from mmaction.registry import DATASETS

from bcn_mm.core.seeding import keyed_rng, keyed_seed
from bcn_mm.datasets.corpus import collate_clips
from bcn_mm.diagnosis.probe import Probe
from bcn_mm.encoders.checkpoint import VideoEncoder


def as_in_training(probe: Probe, encoder: VideoEncoder, pack: Path, prototypes: Path) -> Probe:
    """The same clips under the same weights. `encoder` must hold its head."""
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
