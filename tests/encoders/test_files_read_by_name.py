"""A file that a user's encoder reads is part of its features, though nothing declares it."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file
from support.colours import write_grey
from support.commands import answer, invoke

from bcn_mm.apps.search.manifest import IndexManifest
from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_texts
from bcn_mm.encoders import load_encoder
from bcn_mm.formats.captions import read_plain_folder

ENCODER = """
import functools, pathlib
import numpy as np
from safetensors.numpy import load_file
from bcn_mm.encoders import Encoder

NAME = "weights"
{above}

class Scaled(Encoder):
    def __init__(self):
        {built}

    def encode(self, frames):
        with open("calls.log", "a") as log:
            log.write("x")
        return round(frames.mean() / 50) * {used}

    def encode_sentences(self, sentences):
        return np.ones((len(sentences), 2), np.float32)
"""
WAYS = {
    "at import": {"above": "W = np.load('weights.npy')", "used": "W"},
    "when built": {"built": "self.w = np.load(NAME + '.npy')", "used": "self.w"},
    "for each clip": {"used": "np.load(f'{NAME}.npy')"},
    "once, late": {"above": "get = functools.cache(lambda: np.load('weights.npy'))", "used": "get()"},
    "for real clips only": {"used": "(np.load('weights.npy') if frames.any() else 0)"},
    "outside Python": {"used": "load_file(pathlib.Path(__file__).parent / 'nets' / f'{NAME}.safetensors')['w']"},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user cache"))
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    write_grey(tmp_path / "clips/a.mp4", 100)
    Path("nets").mkdir()
    yield
    sys.modules.pop("scaled", None)


def write_encoder(way):
    Path("scaled.py").write_text(ENCODER.format_map({"above": "", "built": "pass"} | WAYS[way]))


def set_weights(*values):
    np.save("weights.npy", np.array(values, np.float32))
    save_file({"w": np.array(values, np.float32)}, "nets/weights.safetensors")


def embedded():
    """As by a new command. Also whether the encoder ran."""
    sys.modules.pop("scaled", None)
    Path("calls.log").write_text("")
    rows = load_encoder("scaled:Scaled").extract(
        read_plain_folder(Path("clips")).videos, workers=0, cache=Path("cache")
    )
    return rows.values.tolist(), bool(Path("calls.log").read_text())


@pytest.mark.parametrize("way", WAYS)
def test_replaced_weights_give_new_features_and_the_same_ones_none(way):
    write_encoder(way)
    set_weights(1, 2)
    assert embedded() == ([[2, 4]], True)
    if way == "for real clips only":
        embedded()  # the first features were stored before the file was known
    set_weights(1, 2)
    assert embedded() == ([[2, 4]], False)
    set_weights(3, 5)
    assert embedded() == ([[6, 10]], True)
    assert embedded() == ([[6, 10]], False)


def test_weights_that_a_module_still_holds_are_not_stored_as_the_new_ones():
    write_encoder("at import")
    set_weights(1, 2)
    encoder = load_encoder("scaled:Scaled")
    set_weights(3, 5)
    rows = encoder.extract(read_plain_folder(Path("clips")).videos, workers=0, cache=Path("cache"))
    assert (rows.values.tolist(), embedded()[0]) == ([[2, 4]], [[6, 10]])


def test_an_index_follows_the_weights(monkeypatch, tmp_path):
    def best_score():
        sys.modules.pop("scaled")
        return json.loads(invoke("search", "index", "anything", "--json").stdout)[0]["score"]

    write_encoder("for each clip")
    set_weights(1, 1)
    answer("index", "clips", "--out", "index", "--model", "scaled:Scaled")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
    assert best_score() == pytest.approx(1)
    set_weights(1, -1)
    with pytest.raises(InputError, match="other weights"):
        best_score()
    answer("index", "clips", "--out", "index")
    assert best_score() == pytest.approx(0, abs=1e-6)


def test_an_index_that_knows_only_the_class_still_opens():
    write_encoder("when built")
    set_weights(1, 2)
    pretrained = {"model": "scaled:Scaled", "views": 4, "window": 10}
    manifest = IndexManifest(pretrained=pretrained, identity=digest_texts(["Scaled"]), root="", columns={})
    assert manifest.load_encoder(Path("index")).w.tolist() == [1, 2]
