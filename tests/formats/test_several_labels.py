"""A clip under several labels is trained on, and never scored."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from support.commands import answer
from support.palette import MODEL, write_classes

from bcn_mm.core.errors import InputError
from bcn_mm.evaluation.benchmark import read_benchmark
from bcn_mm.evaluation.settings import Benchmark
from bcn_mm.formats import read_dataset
from bcn_mm.frozen.folds import outside_fold, with_features
from bcn_mm.study.own_data import create_own_study
from bcn_mm.study.work.folds import write_benchmark


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_tags(twice):
    """24 clips in three classes, of which the first few have a second tag, and a model that makes no mistake."""
    names, labels = [f"{number}.mp4" for number in range(24)], np.arange(24) % 3
    rows = [f"{name},action {label}" for name, label in zip(names, labels, strict=True)]
    rows += [f"{name},place {label}" for name, label in zip(names[:twice], labels, strict=False)]
    Path("tags.csv").write_text("\n".join(["video,query", *rows]))
    np.savez("a.npz", ids=names, features=np.eye(16)[labels] + np.random.default_rng(0).normal(0, 0.05, (24, 16)))


def test_a_table_of_tags_is_read_for_training_but_not_scored():
    write_tags(24)
    assert len(read_dataset("tags.csv", "corpus").training_side()) == 48
    with pytest.raises(InputError, match=r"48 of 48 rows .* several labels, .* 0\.mp4 with 'action 0' and 'place 0'"):
        answer("compare", "tags.csv", "a.npz", "--no-copies")


def test_a_few_such_clips_cost_a_faultless_model_nothing():
    write_tags(6)
    found, _ = answer("compare", "tags.csv", "a.npz", "--no-copies")
    assert (found["rows"][0]["top1"], found["scored"], found["listed"]) == (100, 18, 30)
    assert any("12 of 30 rows are of clips that have several labels" in note for note in found["notes"])
    assert found["counts"]["several_labels"] == 6


def test_a_file_copied_or_linked_into_another_class_is_such_a_clip():
    write_classes(Path("clips"), 5)
    shutil.copy("clips/red/0.mp4", "clips/blue/copy.mp4")
    Path("clips/blue/link.mp4").symlink_to("../green/0.mp4")
    found, _ = answer("compare", "clips", MODEL, "--no-copies")
    assert (found["rows"][0]["top1"], found["scored"], found["listed"]) == (100, 13, 17)


def test_a_benchmark_keeps_the_sections_of_one_video_under_their_own_labels():
    rows = ["a,cat,0,train", "b,dog,0,train", "c,cat,0,test", "c,dog,5,test", "d,cat,0,test", "d,dog,0,test"]
    Path("t.csv").write_text("\n".join(["video,query,start,split", *rows]))
    assert read_benchmark(Benchmark("t.csv", "corpus")).clips["video"].tolist() == ["a", "b", "c", "c"]


def test_a_frozen_study_trains_on_such_clips_and_tests_the_others():
    write_tags(6)
    corpus = with_features(read_dataset("tags.csv", "corpus"), Path("a.npz"))
    outputs = {name: Path(name) for name in ("cache", "folder", "test_list")}
    write_benchmark(Path("tags.csv"), "corpus", None, Path("a.npz"), [1], 3, False, **outputs)
    benchmark = read_dataset("folder", "features")
    for fold in benchmark.splits:
        trained = corpus.clips["video"].iloc[outside_fold(corpus, benchmark, fold)]
        assert sorted(trained[trained.duplicated()]) == [f"{number}.mp4" for number in range(6)]
    tested = read_benchmark(Benchmark("folder", "features")).test_side([1, 2, 3])
    assert tested.clips["video"].tolist() == [f"{number}.mp4" for number in range(6, 24)]


def test_no_study_is_made_of_a_table_of_tags():
    write_tags(24)
    for number in range(24):
        Path(f"{number}.mp4").touch()
    with pytest.raises(InputError, match="several labels"):
        create_own_study(Path("study"), Path("tags.csv"), None, "a.npz", None)
    assert not Path("study").exists()
