"""The largest error that rounding alone causes in each figure of `bcn-mm check-gpu`, beside its limit.

Run it without a card: the 16-bit types are the CPU's autocast, and a card's float32 convolutions (TF32) are emulated.
The SVM gets its rows in another order, which changes its sums and where it stops.

Why the limits are what they are:
- A loss may be off by two roundings of its type. A card convolves float32 in TF32, which has float16's digits, and
  which also sets the limits of features and of clips' search scores.
- Rounding switches the ReLUs near zero, and each switch changes a whole term of an update. It barely changes the
  update's length, but a wrong loss scale or a lost pass does.
- In the running targets, rounding decides which of two like entries a row keeps.
- Vectors' search scores may differ as two float32 sums of 128 products can. TF32 in matrix products should fail that.
- The SVM's optimum is unique, so only where the solver stops may differ.
- Nothing is rounded in a skipped update, or in the loss scale and random numbers after resuming.
"""

import argparse
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import conv3d

from bcn_mm.apps.gpu_check import inference, sample
from bcn_mm.apps.gpu_check.checks import Trial, checks_for
from bcn_mm.apps.gpu_check.sample import Arrays, write_sample
from bcn_mm.evaluation.classifiers import linear_svm


def cut_to_tf32(values: Tensor) -> Tensor:
    """Drops 13 of the 23 bits, which errs more than rounding does. Gradients pass unchanged."""
    cut = (values.detach().view(torch.int32) & -(2**13)).view(torch.float32)
    return values + (cut - values.detach())


def conv3d_in_tf32(maps: Tensor, weight: Tensor, *options: object) -> Tensor:
    result = conv3d(cut_to_tf32(maps), cut_to_tf32(weight), *options)
    if result.requires_grad:
        result.register_hook(cut_to_tf32)
    return result


def shuffled_svm(rows: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    order = np.random.default_rng(sample.SEED).permutation(len(rows))
    return linear_svm(rows[order], labels[order], test)


def run(trial: Trial, folder: Path) -> Arrays:
    return trial.function(folder, *trial.arguments) or {}


def main(seeds: int) -> None:
    checks = [check for check in checks_for("cpu") if check.reference]
    errors = defaultdict(list)
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as name, patch.object(sample, "SEED", seed):
            write_sample(folder := Path(name))
            references = {trial: run(trial, folder) for trial in dict.fromkeys(check.reference for check in checks)}
            for check in checks:
                in_float32 = check.trial == check.reference
                tf32 = patch("torch.nn.functional.conv3d", conv3d_in_tf32) if in_float32 else nullcontext()
                with tf32, patch.object(inference, "linear_svm", shuffled_svm):
                    found = run(check.trial, folder)
                for figure in check.figures:
                    reading = figure.read(found, references[check.reference])
                    errors[check.name, reading.name, reading.limit].append(reading.error)
    for (check_name, figure_name, limit), seen in errors.items():
        print(f"{check_name:<26}{figure_name:<28}{max(seen):<10.2g}limit {limit:.2g}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    main(parser.parse_args().seeds)
