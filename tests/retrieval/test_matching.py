import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cosine
from scipy.special import softmax
from sklearn.preprocessing import normalize
from support.architectures import write_search_model
from support.palette import write_colour

from bcn_mm.encoders import load_encoder
from bcn_mm.retrieval import matching
from bcn_mm.retrieval.matching import cosines, draw_bank, handicaps
from bcn_mm.retrieval.settings import TestSet
from bcn_mm.retrieval.zero_shot import Vectors, write_vectors


def test_weighed_frames_equal_their_definition_and_absent_ones_do_not_count(monkeypatch):
    monkeypatch.setattr(matching, "_VIDEOS_AT_ONCE", 2)
    rng = np.random.default_rng(0)
    sentences, videos = rng.normal(size=(4, 6)).astype(np.float32), rng.normal(size=(5, 3, 6)).astype(np.float32)
    videos[1, 1:] = 0

    def by_definition(sentence, frames):
        frames = normalize(frames[frames.any(axis=1)])
        return 1 - cosine(sentence, softmax([(1 - cosine(sentence, frame)) / 0.2 for frame in frames]) @ frames)

    expected = [[by_definition(sentence, frames) for frames in videos] for sentence in sentences]
    np.testing.assert_allclose(cosines(sentences, videos, 0.2), expected, atol=1e-5)


def test_a_handicap_is_a_share_of_the_mean_of_the_best_scores():
    scores = np.array([[0.9, 0.1], [0.1, 0.2], [0.7, 0.0]], np.float32)
    assert handicaps(scores, 0.5, 2 / 3) == pytest.approx([0.4, 0.075])
    assert handicaps(scores, 1, 0.01) == pytest.approx([0.9, 0.2])


def test_a_bank_has_distinct_captions_whatever_their_order():
    captions = ["a", "b", "b", " ", "c", "d"]
    assert sorted(draw_bank(captions, 9)) == ["a", "b", "c", "d"]
    assert draw_bank(captions, 2) == draw_bank(captions[::-1], 2)


@pytest.mark.slow
def test_the_rows_of_one_model_share_its_features(tmp_path):
    write_search_model(tmp_path / "model", "siglip")
    write_colour(tmp_path / "two.mp4", "red", "green")
    write_colour(tmp_path / "short.mp4", "blue")
    (tmp_path / "set.csv").write_text("video,caption\ntwo.mp4,a dog\nshort.mp4,a ball\n")
    test, texts, ids = TestSet(str(tmp_path / "set.csv"), "captions"), ["a dog", "a ball"], ["two.mp4", "short.mp4"]

    def scores(**options):
        encoder = load_encoder(tmp_path / "model", views=3, precision="float32")
        write_vectors(encoder, test, None, tmp_path / "cache", tmp_path / "set.npz", **options)
        return Vectors(tmp_path / "set.npz").scores(pd.Series(texts), pd.Index(ids)), encoder

    plain, encoder = scores()
    videos = [encoder.embed(tmp_path / video).iloc[0] for video in ids]
    np.testing.assert_allclose(plain, normalize(encoder.encode_sentences(texts)) @ normalize(videos).T, atol=1e-5)
    weighed, _ = scores(weigh_frames=True)
    assert abs(weighed[0, 0] - plain[0, 0]) > 0.01 and weighed[0, 1] == pytest.approx(plain[0, 1], abs=1e-5)
    banked, encoder = scores(weigh_frames=True, bank=["a ball"])
    np.testing.assert_allclose(banked, weighed - matching.BANK_SHARE * weighed[1], atol=1e-5)
    assert not encoder.model.is_loaded
