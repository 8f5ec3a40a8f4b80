"""A search model is never scored on a video that it trained on, a copy of one, or a clip of its source."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import REPOSITORY

from bcn_mm.apps.search.build import build_index
from bcn_mm.apps.search.index import load_index
from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.config import load_config
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.feature_store import write_store
from bcn_mm.retrieval.features import FeatureLibrary
from bcn_mm.retrieval.train import SearchTraining
from bcn_mm.study.single_config import evaluate_model
from bcn_mm.study.work.separate import write_finding
from bcn_mm.video.encode import write_video

PARTS = ["train"] * 6 + ["validate"] * 2 + ["test"] * 4
TRAIN, VAL, TEST = ({"path": "msrvtt", "format": "msrvtt", "part": part} for part in ("train", "val", "test"))
# Training video 0 is test video 8 at another size, and 1 was cut from the source of 9.
FOOTAGE, SOURCE = {0: 8}, {1: 9}


@pytest.fixture(autouse=True)
def msrvtt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    videos, sentences = [], []
    for number, part in enumerate(PARTS):
        coarse = np.random.default_rng(FOOTAGE.get(number, number)).integers(256, size=(6, 6, 3), dtype=np.uint8)
        frames = [np.roll(cv2.resize(coarse, (96, 96)), 3 * step, axis=1) for step in range(12)]
        side = 64 if number in FOOTAGE else 96
        write_video(Path(f"msrvtt/video{number}.mp4"), np.stack([cv2.resize(f, (side, side)) for f in frames]), rate=6)
        address = f"https://example.invalid/watch?v=source{SOURCE.get(number, number):05d}"
        videos.append({"video_id": f"video{number}", "split": part, "url": address})
        sentences.append({"video_id": f"video{number}", "caption": f"blobs word{number}"})
    Path("msrvtt/videodatainfo.json").write_text(json.dumps({"videos": videos, "sentences": sentences}))


def config(features=None, **data):
    loaded = load_config(REPOSITORY / "configs/sea/model1.py")
    changes = {"model.space": 4, "words.least_count": 1, "schedule.epochs": 1, "save_epochs": False}
    loaded.merge_from_dict({**changes, "work_dir": "work", "cache": "cache", "log_level": "ERROR"})
    features = {"image": features or {"model": "support.palette:Colour"}}
    loaded.data = {"train": [TRAIN], "val": VAL, "tests": {"test": TEST}, "features": features, **data}
    return loaded


def train(features=None, **data):
    return SearchTraining(config(features, **data), FeatureLibrary(Path("cache"), 0)).run()


def test_training_leaves_out_a_copy_of_a_test_video_and_a_clip_of_its_source():
    assert set(train().model.lexicon.frequent) == {"blobs", "word2", "word3", "word4", "word5"}
    write_finding([TRAIN], VAL, [TEST], Path("splits.txt"), Path("cache"), by_files=True)
    assert "2 of the training videos copy a test video or share its source" in Path("splits.txt").read_text()
    with pytest.raises(InputError, match="6 of 6 training videos copy a test video"):
        train(tests={"test": TRAIN})


@pytest.mark.parametrize("marks_beside", [False, True])
def test_a_model_remembers_its_videos_and_their_sources(marks_beside):
    train(tests={}).save(model := Path("sea.safetensors"), marks_beside=marks_beside)
    shutil.copyfile("msrvtt/video4.mp4", "msrvtt/video10.mp4")
    seen = load_encoder(model).has_seen(read_collection(**TEST).videos)
    assert seen.tolist() == [False, True, True, False]
    figures = evaluate_model(config(), model, Path("records"))["test"]
    assert (figures["scored"], figures["listed"]) == (2, 4)
    with pytest.raises(InputError, match="was trained on 6 of the 6 clips"):
        evaluate_model(config(tests={"test": TRAIN}), model, Path("records"))


def test_the_marks_beside_an_earlier_model_are_not_those_of_this_one():
    train(tests={}).save(model := Path("sea.safetensors"), marks_beside=True)
    other = train(train=[VAL], tests={})
    other.save(Path("other/sea.safetensors"), marks_beside=True)
    shutil.copyfile("other/sea.safetensors", model)
    assert not load_encoder(model).has_seen(read_collection(**TRAIN).videos).any()


def test_stored_features_are_remembered_and_indexed_without_their_videos():
    for video in Path("msrvtt").glob("*.mp4"):
        video.unlink()
    values = np.random.default_rng(0).normal(size=(11, 8))
    values[10] = values[4]
    write_store(Path("msrvtt/FeatureData/ready"), [([f"video{number}" for number in range(11)], values)], {})
    train({"stores": ["ready"]}).save(model := Path("sea.safetensors"))
    assert load_encoder(model).has_seen(read_collection(**TEST).videos).tolist() == [False, False, True, False]

    index = build_index("msrvtt", "index", model=[model, model], format="msrvtt", part="test", cache="cache")
    assert index.changes.left_out == ["video11"]
    network = index.encoder.models[0]
    sentence = index.encoder.encode_sentences(["blobs"])[0, : network.width] * 2**0.5
    expected = sorted(network.embed_videos(values[8:].astype(np.float32)) @ sentence, reverse=True)
    assert index.search("blobs")["score"].tolist() == pytest.approx(expected, abs=1e-6)

    # Version 1 held each model's vectors at unit length.
    stored = json.loads(Path("index/index.json").read_text())
    first = {name: stored[name] for name in ("format", "columns", "root", "files")}
    shutil.copytree("index", "first")
    Path("first/index.json").write_text(json.dumps({**first, "version": 1, "models": stored["copies"]}))
    np.save("first/vectors.npy", index.vectors * np.float32(2**0.5))
    assert load_index("first").search("blobs")["score"].tolist() == pytest.approx(expected, abs=1e-6)
