import numpy as np
import torch

from bcn_mm.calibration import CalibrationSettings
from bcn_mm.diagnosis.probe import THRESHOLDS, Probe
from bcn_mm.diagnosis.truth import concept_shares


def test_closeness_leaves_the_clip_itself_out():
    # Clips 0 to 2 have class 0 and clips 3 and 4 class 1; only clip 2 shows the other class's concept.
    shares = concept_shares(np.eye(2)[[0, 0, 0, 1, 1]], np.array([0, 0, 1, 1, 1]))
    np.testing.assert_allclose(shares, [[0.5, 0], [0.5, 0], [0, 1], [1 / 3, 1], [1 / 3, 1]])


def test_the_sweep_agrees_with_algorithm_1():
    torch.manual_seed(0)
    logits, owners = (4 * torch.randn(200, 3), 4 * torch.randn(200, 7)), torch.tensor([0, 0, 0, 1, 1, 1, 2])
    targets = (logits[1] + torch.randn(200, 7)).softmax(dim=1)
    probe = Probe(np.arange(200), *logits, torch.randint(3, (200,)), targets, owners, CalibrationSettings())
    sweep = probe.threshold_sweep()
    for query, text in ((4, 6), (7, 2)):
        branch = probe.calibrate(query_threshold=THRESHOLDS[query], text_threshold=THRESHOLDS[text]).branch
        rates = [(branch == number).double().mean().item() for number in (1, 2)]
        assert [sweep["t2q"][query][text], sweep["q2t"][query][text]] == rates
        assert min(rates) > 0
