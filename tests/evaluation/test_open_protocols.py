import sys

import pytest
from support.colours import write_grey

from bcn_mm.core.code import digest_code
from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.benchmark import run_protocol
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.results.records import Record

OWN = """
import numpy as np
from bcn_mm.encoders import Encoder
from bcn_mm.evaluation.feature_protocol import FeatureProtocol
from bcn_mm.evaluation.protocols import PROTOCOLS

class Grey(Encoder):
    def encode(self, frames):
        return [frames.mean(), 255 - frames.mean()]

@PROTOCOLS.register("class_mean")
class NearestClassMean(FeatureProtocol):
    def scores(self, train, labels, test):
        return test @ np.transpose([train[labels == label].mean(axis=0) for label in range(labels.max() + 1)])

class Labels(FeatureProtocol):
    def scores(self, train, labels, test):
        return np.zeros(len(test))
"""


@pytest.fixture
def benchmark(tmp_path, monkeypatch):
    levels = {"train/dark": [20, 40], "train/light": [200, 220], "test/dark": [30, 190], "test/light": [210, 230]}
    for folder, greys in levels.items():
        for grey in greys:
            write_grey(tmp_path / f"data/{folder}/{grey}.mp4", grey)
    (tmp_path / "own_parts.py").write_text(OWN)
    monkeypatch.syspath_prepend(tmp_path)
    yield Benchmark(str(tmp_path / "data"), "folders")
    sys.modules.pop("own_parts", None)
    PROTOCOLS.pop("class_mean", None)


def test_a_users_protocol_scores_a_users_encoder(benchmark, tmp_path):
    record = run_protocol("own_parts:NearestClassMean", "own_parts:Grey", "greys", benchmark, workers=0)
    wrong = [clip for clip, hit in zip(record.splits[0].ids, record.splits[0].hits(1), strict=True) if not hit]
    assert (record.metrics["top1"], wrong, record.method) == (75, ["test/dark/190.mp4"], {"name": "Grey"})
    named = run_protocol("class_mean", "own_parts:Grey", "greys", benchmark, workers=0)
    named.save(tmp_path / "record.json")
    loaded = Record.load(tmp_path / "record.json")
    assert (loaded.protocol["name"], loaded.splits) == ("class_mean", record.splits)


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ("lineal", "unknown protocol 'lineal'; choose from few_shot, finetune, knn, linear, retrieval"),
        ("retrieval", "does not score frozen features"),
        ("own_parts:Labels", r"scores of the shape \(4, 2\), not \(4,\)"),
    ],
)
def test_a_wrong_protocol_is_named(benchmark, protocol, message):
    with pytest.raises(InputError, match=message):
        run_protocol(protocol, "own_parts:Grey", "greys", benchmark, workers=0)


def test_protocols_on_features_rest_on_no_fine_tuning_or_retrieval_code():
    modules = digest_code([run_protocol.__module__])
    assert [name for name in modules if "retrieval." in name or name.endswith("finetune")] == []
