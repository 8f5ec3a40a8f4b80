import hashlib
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score
from transformers import AutoModel, AutoTokenizer

from bcn_mm.core.errors import InputError
from bcn_mm.core.parts import Shard
from bcn_mm.core.pretrained import load_pretrained
from bcn_mm.formats import read_dataset
from bcn_mm.formats.corpus import read_titles
from bcn_mm.text import cache, prototypes
from bcn_mm.text.cache import TitleFeatures
from bcn_mm.text.clusters import cluster_by_gap
from bcn_mm.text.encoder import TitleEncoder
from bcn_mm.text.prototypes import PrototypeBuilder, build_prototypes
from bcn_mm.text.settings import TextSettings
from bcn_mm.text.supervision import TextSupervision
from bcn_mm.text.targets import text_targets

TITLES = ["a ball", "", "a little rubber ball bouncing deep in the forest", "kite " * 600, "a jet in the desert"]


@pytest.mark.parametrize("width", [32, 1024])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 5, 7])
def test_the_gap_statistic_finds_planted_clusters(count, width):
    rng = np.random.default_rng(count)
    planted = np.arange(140) % count
    points = rng.normal(size=(count, width))[planted] + 0.3 * rng.normal(size=(140, width))
    found = cluster_by_gap(points, rng)
    assert found.max() + 1 == count
    assert adjusted_rand_score(planted, found) == 1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("points", "clusters"),
    [(np.ones((1, 8)), 1), (np.ones((30, 8)), 1), (np.eye(8)[:2], 1), (np.eye(8)[np.arange(40) % 2], 2)],
)
def test_the_gap_statistic_survives_few_and_identical_titles(points, clusters):
    assert cluster_by_gap(points, np.random.default_rng(0)).max() + 1 == clusters


def test_equation_1_and_the_mass_it_drops():
    rng = np.random.default_rng(0)
    features, centres = (rng.normal(size=(count, 8)).astype(np.float32) for count in (50, 12))
    dense = softmax((1 - cdist(features, centres, "cosine")) * 12, axis=1)
    targets = text_targets(features, centres, temperature=1 / 12, keep=3)
    largest = np.sort(dense)[:, ::-1][:, :3]
    np.testing.assert_array_equal(targets.ids, np.argsort(-dense)[:, :3])
    np.testing.assert_allclose(targets.dropped, 1 - largest.sum(axis=1), atol=1e-6)
    np.testing.assert_allclose(targets.weights, largest / largest.sum(axis=1, keepdims=True), atol=1e-6)


def test_a_title_feature_ignores_the_padding_of_its_batch(text_model):
    tokenizer, model = AutoTokenizer.from_pretrained(text_model), AutoModel.from_pretrained(text_model).eval()
    for title, feature in zip(TITLES, TitleEncoder(str(text_model)).encode(TITLES), strict=True):
        with torch.no_grad():
            alone = model(**tokenizer(title, truncation=True, max_length=128, return_tensors="pt"))
        np.testing.assert_allclose(feature, alone.last_hidden_state[0].mean(dim=0), atol=1e-5)


def test_a_cached_title_is_not_embedded_again(text_model, tmp_path, monkeypatch):
    encoder = TitleEncoder(str(text_model))
    expected, encode, seen = encoder.encode(TITLES), encoder.encode, []
    monkeypatch.setattr(encoder, "encode", lambda titles: seen.extend(titles) or encode(titles))
    TitleFeatures(TITLES[:3], encoder, tmp_path).embed()
    features = TitleFeatures(TITLES[::-1], encoder, tmp_path)
    features.embed()
    assert sorted(seen) == sorted(TITLES)
    np.testing.assert_allclose(features[:], expected[::-1], atol=1e-5)


def test_a_video_counts_once_and_a_query_without_clips_has_no_prototype(text_model, tmp_path):
    lists = {"video.csv": "a,0,1,0\na,1,2,0\na,2,3,0\nb,0,1,0\nc,0,1,2", "query.txt": "q\nunused\nr"}
    for name, text in (lists | {"video_id.txt": "a\nb\nc", "video_title.txt": "ball\nkite\nkite"}).items():
        (tmp_path / f"X_{name}").write_text(text)
    summary = build_prototypes(read_dataset(tmp_path, "yovo"), tmp_path, TextSettings(str(text_model)), cache=tmp_path)
    assert summary["per_query"] == {"q": 1, "unused": 0, "r": 1}
    (ball, kite), arrays = TitleEncoder(str(text_model)).encode(["ball", "kite"]), TextSupervision(tmp_path).arrays
    np.testing.assert_allclose(arrays["prototypes"], [(ball + kite) / 2, kite], atol=1e-5)
    assert arrays["prototype_query"].tolist() == [0, 2]
    assert arrays["clip_cluster"].tolist() == [0, 0, 0, 0, 1]
    assert (tmp_path / "summary.txt").read_text().endswith("r: 1 prototype from 1 video\n  1. 1 video\n       kite\n")


def test_jobs_that_share_the_three_steps_give_what_one_does(study, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CHUNK_TITLES", 8)
    monkeypatch.setattr(prototypes, "PART_TITLES", 10)
    corpus = read_dataset(study.corpus_pack("large"), "pack")

    def builder(name):
        return PrototypeBuilder(corpus, tmp_path / name, study.text, cache=tmp_path / name / "cache")

    steps = [builder("jobs").advance(Shard(job, 2)) for _ in range(3) for job in (1, 0)]
    assert steps == ["embedding"] * 2 + ["clustering"] * 2 + ["targets"] * 2
    assert builder("jobs").advance() is None
    assert builder("jobs").finish() == builder("one").finish()
    assert TextSupervision(tmp_path / "jobs").manifest == TextSupervision(tmp_path / "one").manifest


@pytest.mark.needs("hub")
def test_a_pretrained_model_separates_the_meanings_of_a_query(tmp_path):
    meanings = ("zebra herd grazing on the African savanna", "Zebra thermal label printer setup guide")
    endings = ("", " today", " again", " in HD", " part two", " explained", " up close", " for beginners")
    rows = [f"zebra,{meaning}{ending}" for meaning in meanings for ending in endings]
    (tmp_path / "titles.csv").write_text("\n".join(["query,title", *rows]))
    settings = TextSettings("sentence-transformers/all-MiniLM-L6-v2")
    summary = build_prototypes(read_titles(tmp_path / "titles.csv"), tmp_path / "out", settings, cache=tmp_path)
    assert summary["per_query"] == {"zebra": 2}
    assert summary["temperature"] == 0.5
    text = TextSupervision(tmp_path / "out")
    assert adjusted_rand_score([0] * 8 + [1] * 8, [text.of_clip(row)["target_ids"][0] for row in range(16)]) == 1
    for block in (tmp_path / "out/summary.txt").read_text().split(". 8 videos")[1:]:
        assert sorted(block.count(meaning) for meaning in meanings) == [0, 3]


def test_a_folder_without_a_model_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        TitleEncoder(str(tmp_path))


class Doubling(TitleEncoder):
    def __init__(self, name, factor=2):
        super().__init__(name)
        self.factor = factor

    def encode(self, titles):
        return self.factor * super().encode(titles)


def cached(encoder, folder):
    features = TitleFeatures(TITLES, encoder, folder / "cache")
    was_complete = features.complete
    features.embed()
    np.testing.assert_allclose(features[:], encoder.encode(TITLES), atol=1e-5)
    return was_complete


def test_the_title_cache_follows_the_weights_the_class_and_the_token_limit(text_model, tmp_path, monkeypatch):
    moved = str(shutil.copytree(text_model, tmp_path / "moved"))
    assert not cached(TitleEncoder(str(text_model)), tmp_path)
    assert cached(TitleEncoder(moved), tmp_path)
    assert [cached(Doubling(moved, factor), tmp_path) for factor in (2, 3, 2)] == [False, False, True]
    AutoModel.from_config(TitleEncoder(moved).config).save_pretrained(moved)
    assert not cached(TitleEncoder(moved), tmp_path)
    monkeypatch.setattr("bcn_mm.text.encoder.MAX_TOKENS", 4)
    assert not cached(TitleEncoder(moved), tmp_path)
    assert not list((tmp_path / "cache").rglob(".*"))


def test_a_folders_revision_is_the_digest_of_its_files_in_order(text_model):
    content = b"".join(path.read_bytes() for path in sorted(text_model.iterdir()))
    assert TitleEncoder(str(text_model)).revision == hashlib.sha256(content).hexdigest()


def test_a_revision_is_passed_on_and_a_models_own_code_is_refused():
    kind = SimpleNamespace(from_pretrained=lambda name, **options: (name, options))
    assert load_pretrained(kind, "lab/model@v2") == ("lab/model", {"revision": "v2", "trust_remote_code": False})


def titled_corpus(folder, videos):
    rows = [
        f"{video},q,{title},{start}" for start, (video, title) in enumerate(zip(videos, TITLES[:3] * 2, strict=False))
    ]
    (folder / "corpus.csv").write_text("\n".join(["video,query,title,start", *rows]))
    return read_dataset(folder, "corpus")


def test_moving_the_models_folder_changes_no_output(text_model, tmp_path):
    corpus, moved = titled_corpus(tmp_path, "abcd"), shutil.copytree(text_model, tmp_path / text_model.name)
    for out, model in (("first", text_model), ("second", moved)):
        build_prototypes(corpus, tmp_path / out, TextSettings(str(model)), cache=tmp_path / "cache")
    first, second = (TextSupervision(tmp_path / out).manifest for out in ("first", "second"))
    assert first == second
    assert first["settings"]["model"] == text_model.name


def test_clusters_are_made_again_when_clips_change_their_videos(text_model, tmp_path):
    def builder(videos):
        return PrototypeBuilder(
            titled_corpus(tmp_path, videos), tmp_path, TextSettings(str(text_model)), cache=tmp_path
        )

    assert [builder("abab").advance() for _ in range(2)] == ["embedding", "clustering"]
    assert builder("abba").advance() == "clustering"


def test_prototypes_say_that_a_table_has_no_titles(text_model, tmp_path):
    (tmp_path / "corpus.csv").write_text("video,query,titel\na,q,a ball\n")
    with pytest.raises(InputError, match="has no titles, since its table has no column named exactly 'title'"):
        build_prototypes(read_dataset(tmp_path, "corpus"), tmp_path, TextSettings(str(text_model)), cache=tmp_path)
