"""Training skips held-out clips, and no model of ours is scored on a clip that it was trained on."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from support import REPOSITORY
from support.commands import answer, invoke
from support.palette import COLOURS, MODEL, write_colour, write_listing

from bcn_mm.core.errors import InputError
from bcn_mm.encoders import load_encoder
from bcn_mm.engine.config import load_config
from bcn_mm.engine.train import train
from bcn_mm.evaluation.benchmark import evaluate
from bcn_mm.evaluation.settings import Benchmark, LinearProtocol
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.groups import marks_to_remember, remembered, tied_to_tests
from bcn_mm.formats.marks import joined_marks, marks_as_text, marks_from_text
from bcn_mm.text.supervision import TextSupervision

WHOLE_NETWORK = {
    "model.backbone": {"stage_blocks": [1, 1], "base_channels": 8, "expansion": 2, "reduction": 4},
    "train_dataloader.dataset.clip": {"length": 8, "size": 16, "short_side": 16},
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def trained(name, path, options, method="qs", epochs=1):
    config = load_config(REPOSITORY / f"configs/{method}.py")
    config.merge_from_dict({"work_dir": name, "log_level": "ERROR", "cpu_threads": 1})
    config.merge_from_dict({"train_dataloader": {"batch_size": 6, "num_workers": 0, "dataset": {"path": path}}})
    config.merge_from_dict({"train_cfg": {"total_batch": 6, "first": {"epochs": epochs}, "second": {"epochs": 1}}})
    config.merge_from_dict(options)
    return str(train(config))


def write_clips(folder, shades):
    for colour in COLOURS:
        for number, shade in enumerate(shades):
            write_colour(Path(folder, colour, f"{number}.mp4"), colour, shade=shade)


def seen_in(model, folder, format="folders"):
    table = read_dataset(folder, format)
    return sorted(table.clips["id"][load_encoder(model).has_seen(table)])


def test_an_adapter_on_random_features_scores_chance_or_is_refused():
    labels = np.arange(120) % 3
    ids = write_listing(Path(), labels, split_1=["train"] * 60 + ["test"] * 60)
    np.savez("random.npz", ids=ids, features=np.random.default_rng(0).normal(size=(120, 256)))
    options = {"trunk": {"model": "random.npz", "cache": "cache"}}
    found, _ = answer("compare", "corpus.csv", trained("split", "corpus.csv", options, epochs=5))
    assert (found["scored"], found["counts"]["seen"]) == (60, 0)
    assert found["rows"][0]["top1"] < 50

    pd.read_csv("corpus.csv").drop(columns="split_1").to_csv("unsplit.csv", index=False)
    with pytest.raises(InputError, match="was trained on 60 of the 60 clips to score"):
        answer("compare", "corpus.csv", trained("all", "unsplit.csv", options))


def test_prototypes_and_training_skip_held_out_rows_and_their_sources(text_model, capsys):
    write_clips("clips", range(0, 25, 5))
    shutil.copyfile("clips/red/4.mp4", "clips/red/0.mp4")
    rows = pd.DataFrame([(f"clips/{c}/{n}.mp4", c) for c in COLOURS for n in range(5)], columns=["video", "query"])
    parts, titles = ["train"] * 3 + ["val", "test"], ["a ball"] * 3 + ["a ring", "a disc"]
    rows.assign(split_1=parts * 3, title=titles * 3).to_csv("corpus.csv", index=False)
    invoke("prototypes", "corpus.csv", "--out", "text", "--text-model", text_model, "--cache", "cache")
    assert TextSupervision(Path("text")).arrays["clip_title"].tolist() == [0] * 9
    options = {"trunk": {"model": MODEL, "cache": "cache"}, "train_dataloader.dataset.prototypes": "text"}
    model = trained("run", "corpus.csv", options, "bcn")
    assert "1 training clips share a source with a val or test clip" in capsys.readouterr().err
    expected = {f"{colour}/{number}.mp4" for colour in COLOURS for number in range(3)} - {"red/0.mp4"}
    assert seen_in(model, "clips") == sorted(expected)


@pytest.mark.slow
def test_a_network_remembers_through_packs_renaming_export_features_and_further_training():
    write_clips("first", [0, 5])
    write_clips("second", [10, 15])
    write_clips("mixed/train", [20, 25])
    write_clips("mixed/val", [30, 35])
    shutil.copyfile("first/red/0.mp4", "mixed/val/red/renamed.mp4")
    shutil.copyfile("second/blue/0.mp4", "mixed/val/blue/later.mp4")
    for folder in ("first", "mixed"):
        invoke("pack", folder, "--format", "folders", "--out", f"{folder}.pack")
    first = trained("one", "first.pack", WHOLE_NETWORK | {"train_dataloader.dataset.format": "pack"})
    invoke("export", first, "--out", "first.safetensors")
    invoke("embed", first, "mixed", "--out", "first.npz", "--views", 1, "--cache", "cache")
    for model in (first, "first.safetensors", "first.npz"):
        assert seen_in(model, "mixed") == ["val/red/renamed.mp4"]
    assert seen_in(first, "second") == [], "the names are the same, and the clips are not"

    start = {"train_dataloader.dataset.format": "folders", "load_from": "first.safetensors"}
    second = trained("two", "second", WHOLE_NETWORK | start)
    assert seen_in(second, "mixed.pack", "pack") == ["val/blue/later.mp4", "val/red/renamed.mp4"]

    found, _ = answer("compare", "mixed", second, MODEL, "--views", 1, "--no-copies")
    assert (found["listed"], found["scored"], found["counts"]["seen"]) == (8, 6, 2)
    assert answer("compare", "mixed", "first.npz", "--folds", 2, "--no-copies")[0]["scored"] == 13
    record = evaluate(Path(second), {"own": Benchmark("mixed", "folders", protocol=LinearProtocol(views=1))})["own"]
    assert [(split.listed, split.scored, split.seen) for split in record.splits + record.knn] == [(8, 6, 2)] * 2
    with pytest.raises(InputError, match="was trained on 6 of the 6 clips"):
        answer("audit", "second", "--model", second, "--views", 1, "--no-copies")

    older = torch.load(first)
    del older["trained_on"]
    torch.save(older, "older.pth")
    assert seen_in("older.pth", "first") == []


def absent(*videos, **columns):
    return ClipTable(Path(), ["a"], pd.DataFrame({"id": videos, "video": videos, "label": 0, **columns}))


def test_only_a_name_that_means_one_video_everywhere_is_remembered():
    known = absent("a/0.mp4", "v_Yoga_g01_c01.avi", "x.mp4", id=["0", "1", "abcdefghijk_3_7.5"], group="cam1")
    names = ["a/0.mp4", "b/v_Yoga_g01_c02.mp4", "v_Yoga_g02_c01.avi", "k/abcdefghijk_000010_000020.mp4"]
    assert remembered(absent(*names, group="cam1"), marks_to_remember(known)).tolist() == [False, True, False, True]
    benchmark = absent(*names, split_1=["test", "train", "train", "test"])
    assert tied_to_tests(absent(*known.clips["video"], id=known.clips["id"]), benchmark, [1]).tolist() == [0, 0, 1]


def test_marks_take_a_few_bytes_each_as_text():
    marks = joined_marks(np.random.default_rng(0).integers(0, 2**52, 100_000))
    text = marks_as_text(marks)
    assert np.array_equal(marks_from_text(text), marks)
    assert len(text) < 7 * len(marks)
