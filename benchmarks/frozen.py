"""BCN on a frozen trunk, through mmengine's runner and the hooks, beside a plain loop that takes the same steps.

3,000 clips with random features of width 768, an adapter to 256, and 20 + 10 epochs at batch 256.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn
from torch.nn.functional import cross_entropy
from turns import in_turns

from bcn_mm.calibration import History, calibrate, smooth_text_targets
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import load_config
from bcn_mm.engine.train import train
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.text.prototypes import build_prototypes
from bcn_mm.text.settings import TextSettings
from bcn_mm.text.supervision import TextSupervision

CLIPS, WIDTH, QUERIES, BATCH, EPOCHS, RATES = 3000, 768, 20, 256, (20, 10), (0.1, 0.01)


def write_corpus(folder: Path) -> FeatureTable:
    rng, labels = np.random.default_rng(0), np.arange(CLIPS) % QUERIES
    features = rng.normal(size=(QUERIES, WIDTH))[labels] + 5 * rng.normal(size=(CLIPS, WIDTH))
    names = [str(clip) for clip in range(CLIPS)]
    clips = pd.DataFrame(
        {"id": names, "video": names, "label": labels, "title": [f"title {n % 60}" for n in range(CLIPS)]}
    )
    table = FeatureTable.of(ClipTable(folder, names[:QUERIES], clips), features.astype(np.float32), {}, "random")
    table.save(folder / "clips")
    build_prototypes(table, folder / "prototypes", TextSettings("sentence-transformers/all-MiniLM-L6-v2"), cache=folder)
    return table


def ours(folder: Path) -> float:
    """Both return the last epoch's loss."""
    data = {"path": str(folder / "clips"), "format": "features", "prototypes": str(folder / "prototypes")}
    stages = {
        name: {"epochs": count, "lr": rate}
        for name, count, rate in zip(("first", "second"), EPOCHS, RATES, strict=True)
    }
    trunk = {"model": "random", "adapter_channels": 256}
    options = {"trunk": trunk, "train_dataloader": {"dataset": data, "batch_size": BATCH}, "train_cfg": stages}
    process = {
        "work_dir": str(folder),
        "log_level": "ERROR",
        "cpu_threads": 1,
        "model.cls_head.calibration.store": "exact",
    }
    checkpoint = train(load_config(Path("configs/bcn.py"), [options, process]))
    return load_checkpoint(checkpoint)["monitor"]["curves"][-1]["loss"]


def plain(table: FeatureTable, text: TextSupervision) -> float:
    features, labels = torch.tensor(table.values), torch.tensor(table.clips["label"])
    owners, sparse = torch.tensor(text.arrays["prototype_query"]), text.of_clip(np.arange(CLIPS))
    running = torch.zeros(CLIPS, len(owners))
    primary = running.scatter(1, torch.tensor(sparse["target_ids"]).long(), torch.tensor(sparse["target_weights"]))
    layers = nn.LayerNorm(WIDTH, elementwise_affine=False), nn.Linear(WIDTH, 256), nn.BatchNorm1d(256), nn.ReLU()
    network = nn.Sequential(*layers, nn.Dropout(), nn.Linear(256, QUERIES + len(owners)))
    for calibrated, (epochs, rate) in enumerate(zip(EPOCHS, RATES, strict=True)):
        optimizer = torch.optim.SGD(network.parameters(), rate, momentum=0.9, weight_decay=1e-4)
        for _ in range(epochs):
            losses = []
            for rows in torch.randperm(CLIPS).split(BATCH)[: CLIPS // BATCH]:
                query_logits, text_logits = network(features[rows]).split([QUERIES, len(owners)], dim=1)
                query_targets, text_targets = labels[rows], primary[rows]
                if calibrated:
                    result = calibrate(query_logits, text_logits, query_targets, text_targets, owners)
                    text_targets, running[rows] = smooth_text_targets(
                        result, History(running[rows], running[rows].any(1))
                    )
                    query_targets = result.query_targets
                loss = cross_entropy(query_logits, query_targets) + cross_entropy(text_logits, text_targets)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                losses.append(loss.item())
    return float(np.mean(losses))


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table, text = write_corpus(folder), TextSupervision(folder / "prototypes")
        # They draw other initial weights and batches, so their losses agree only roughly.
        np.testing.assert_allclose(ours(folder), plain(table, text), rtol=0.2)
        one, peer = in_turns(lambda: ours(folder), lambda: plain(table, text), turns=3)
    print(f"a run: {one:.2f} s, plain {peer:.2f} s; {one / peer:.2f} times its time")
