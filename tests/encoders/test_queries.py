"""A search's sentence goes through an exported copy of the text side, and gets the vector that the model gives."""

import numpy as np
import pytest
import torch
from support import architectures
from support.architectures import write_search_model

from bcn_mm.core import repeatable
from bcn_mm.encoders import load_encoder, sentences


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "user_cache_path", lambda _: tmp_path / "cache")
    return tmp_path / "cache/text-sides"


def query(model, sentence):
    """Its vector in a new command, and whether that had to load the network."""
    encoder = load_encoder(model, precision="float32")
    return encoder.encode_query(sentence), encoder.model.is_loaded


def by_the_model(network, ids):
    with torch.no_grad():
        return network.get_text_features(torch.tensor([ids])).pooler_output.numpy()


@pytest.mark.parametrize(("architecture", "padding"), [("siglip", 59), ("clip", 0)])
def test_the_copy_gives_the_models_vector_without_the_model(tmp_path, architecture, padding):
    network = write_search_model(tmp_path / "model", architecture)
    for loads in (True, False):
        vector, loaded = query(tmp_path / "model", "dog in a ball")
        np.testing.assert_allclose(vector, by_the_model(network, [4, 6, 3, 5, 2] + [0] * padding), atol=1e-5)
        assert loaded == loads


def test_a_damaged_copy_is_made_again_and_a_long_sentence_is_cut_aloud(tmp_path, copies, capsys):
    network = write_search_model(tmp_path / "model", "siglip")
    query(tmp_path / "model", "a")
    (weights,) = copies.glob("*/*.bin")
    weights.write_bytes(bytes(weights.stat().st_size))
    vector, _ = query(tmp_path / "model", "Dog")
    np.testing.assert_allclose(vector, by_the_model(network, [4, 2] + [0] * 62), atol=1e-5)
    assert not query(tmp_path / "model", "a")[1]
    vector, _ = query(tmp_path / "model", "dog " * 70)
    np.testing.assert_allclose(vector, by_the_model(network, [4] * 63 + [2]), atol=1e-5)
    assert "reads only the first 64 tokens" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["no export", "other vectors", "no cache", "repeatable"])
def test_without_a_copy_that_agrees_the_model_answers(tmp_path, copies, monkeypatch, fault):
    network = write_search_model(tmp_path / "model", "siglip")
    if fault == "no export":
        monkeypatch.setattr(torch.onnx, "export", None)
    elif fault == "other vectors":
        monkeypatch.setattr(sentences._Copy, "encode", lambda *_: np.ones((1, 24), np.float32))
    elif fault == "no cache":
        copies.parent.write_text("a file in the way")
    else:
        monkeypatch.setattr(repeatable, "is_on", lambda: True)
    for _ in range(2):
        vector, loaded = query(tmp_path / "model", "dog")
        np.testing.assert_allclose(vector, by_the_model(network, [4, 2] + [0] * 62), atol=1e-5)
        assert loaded


@pytest.mark.needs("hub")
def test_siglips_copy_agrees_on_sentences_of_any_script():
    name = "google/siglip-base-patch16-224"
    texts = ["A Dog, running!", "İki köpek — ½ ﬁlm", "犬が走る 😀", "\ta/b <c> </s>\n", "собака бежит\u00a0", "?!"]
    encoder = load_encoder(name, precision="float32")
    np.testing.assert_allclose(
        np.concatenate(list(map(encoder.encode_query, texts))), encoder.encode_sentences(texts), atol=1e-4
    )
    assert not query(name, texts[0])[1]


def test_a_wide_text_side_gives_the_models_vectors_to_many_sentences_and_to_one(tmp_path, monkeypatch):
    for side in (architectures.WORDS, architectures.PICTURES):
        monkeypatch.setitem(side, "hidden_size", 128)
    network = write_search_model(tmp_path / "model", "siglip")
    expected = by_the_model(network, [4, 2] + [0] * 62)
    many = load_encoder(tmp_path / "model").encode_sentences(["dog"] * 9)
    np.testing.assert_allclose(many, expected.repeat(9, axis=0), atol=1e-4)
    for loads in (True, False):
        vector, loaded = query(tmp_path / "model", "dog")
        np.testing.assert_allclose(vector, expected, atol=1e-4)
        assert loaded == loads
