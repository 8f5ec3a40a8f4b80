"""The reference values of calibration, as tensors."""

import json

import torch

from support import TESTS

REFERENCE = json.loads((TESTS / "calibration/reference/calibration.json").read_text())


def reference(rule):
    whole = ("query_labels", "prototype_query", "expected_branch")
    return {
        name: torch.tensor(value, dtype=torch.long if name in whole else torch.float64)
        for name, value in REFERENCE[rule].items()
    }
