"""The bounded store's error against the exact one, on the samples whose running target is trained on.

Two linear heads learn generated features with YOVO-3M's vocabulary: first without calibration, then with it on the
exact store. A bounded store follows the same visits. The error is the total variation between the two targets.
"""

import argparse

import torch
from torch import Tensor, nn

from bcn_mm.calibration import Branch, build_store, calibrate, smooth_text_targets
from bcn_mm.calibration.equations import soft_cross_entropy

QUERIES, PROTOTYPES, WIDTH, BATCH = 2015, 6819, 64, 256
PRIMARY_BYTES, OFF_TOPIC, NOISE, LEARNING_RATE = 136, 0.1, 0.7, 0.02


def generated_corpus(clips: int, owners: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Features, queries and prototypes. A clip shows its prototype; a tenth are listed under a random query."""
    centres = torch.randn(QUERIES, WIDTH)[owners] + torch.randn(PROTOTYPES, WIDTH)
    shown = torch.arange(clips) % PROTOTYPES
    queries = torch.where(torch.rand(clips) < OFF_TOPIC, torch.randint(QUERIES, (clips,)), owners[shown])
    return nn.functional.normalize(centres[shown] + NOISE * torch.randn(clips, WIDTH)) * WIDTH**0.5, queries, shown


def measure(clips: int, epochs: int) -> None:
    torch.manual_seed(0)
    owners = torch.arange(PROTOTYPES) * QUERIES // PROTOTYPES
    features, queries, prototypes = generated_corpus(clips, owners)
    heads = nn.Linear(WIDTH, QUERIES + PROTOTYPES)
    optimizer = torch.optim.Adam(heads.parameters(), LEARNING_RATE)
    stores = [build_store(form, clips, PROTOTYPES, primary_bytes=PRIMARY_BYTES) for form in ("exact", "bounded")]
    errors, same_top = [], []
    for epoch in range(2 * epochs):
        for rows in torch.randperm(clips).split(BATCH):
            logits = heads(features[rows]).split([QUERIES, PROTOTYPES], dim=1)
            targets = queries[rows], prototypes[rows]
            if epoch >= epochs:
                optimizer.param_groups[0]["lr"] = LEARNING_RATE / 10
                result = calibrate(*logits, queries[rows], nn.functional.one_hot(prototypes[rows], PROTOTYPES), owners)
                histories = [store.read(rows) for store in stores]
                exact, bounded = (smooth_text_targets(result, history) for history in histories)
                for store, (_, remembered) in zip(stores, (exact, bounded), strict=True):
                    store.write(rows, remembered)
                used = (result.branch == Branch.QUERY_TO_TEXT) & histories[0].visited
                errors.append((exact[0] - bounded[0])[used].abs().sum(dim=1) / 2)
                same_top.append((exact[0].argmax(dim=1) == bounded[0].argmax(dim=1))[used])
                targets = result.query_targets, exact[0]
            optimizer.zero_grad()
            sum(map(soft_cross_entropy, logits, targets)).backward()
            optimizer.step()
    error = torch.cat(errors)
    print(f"{len(error):,} of {clips * (epochs - 1):,} repeat visits used the running target.")
    print(
        f"Total variation: mean {error.mean():.4f}, 99th percentile {error.quantile(0.99):.4f}, most {error.max():.4f}."
    )
    print(f"The heaviest prototype is the same in {torch.cat(same_top).float().mean():.2%}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clips", type=int, default=20_000)
    parser.add_argument("--epochs", type=int, default=6, help="of each stage")
    arguments = parser.parse_args()
    measure(arguments.clips, arguments.epochs)
