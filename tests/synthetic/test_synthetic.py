import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.synthetic.generate import generate
from bcn_mm.synthetic.render import Shot, render
from bcn_mm.synthetic.stand_ins import STAND_INS, StandInSize
from bcn_mm.synthetic.web import WebSettings, plan_corpus
from bcn_mm.synthetic.world import CONCEPTS, GESTURES, SCENES, Concept

SMALL = {"web": WebSettings(2, 3), "stand_ins": dict.fromkeys(STAND_INS, StandInSize(2, 4, 2))}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_two_concepts_look_alike():
    assert len({(concept.shape, concept.motion) for concept in CONCEPTS}) == len(CONCEPTS)


@pytest.mark.parametrize(
    ("motion", "changes"),
    [("sliding", [1, 0, 0]), ("bouncing", [0, 1, 0]), ("circling", [1, 1, 0]), ("zooming", [0, 0, 1])],
)
def test_an_object_moves_as_its_label_says(motion, changes):
    bright = render(Shot("", Concept("", "disc", motion), SCENES[2], look=0, take=0)).max(axis=-1) > 200
    tracks = [[*np.argwhere(frame).mean(axis=0)[::-1], np.sqrt(frame.sum())] for frame in bright]
    assert (np.ptp(tracks, axis=0) > 4).tolist() == changes


@pytest.mark.parametrize(("polysemy", "isomorphism", "off_topic"), [(0, 0, 0), (0.5, 0.3, 0.2)])
def test_the_noise_has_the_shares_that_were_set(tmp_path, polysemy, isomorphism, off_topic):
    plan_corpus(tmp_path, 0, WebSettings(12, 200, polysemy, isomorphism, off_topic))
    corpus = read_dataset(tmp_path, "yovo")
    table = corpus.clips.merge(pd.read_csv(tmp_path / "corpus/truth.csv"), left_on="id", right_on="clip")
    table["query"] = np.array(corpus.classes)[table["label"]]
    on_topic = table[table["query"] == table["true_query"]]
    assert 1 - len(on_topic) / 2400 == pytest.approx(off_topic, rel=0.15)
    assert (on_topic.groupby("query")["concept"].nunique() == 2).mean() == polysemy
    assert table["title"].str.contains("believe").mean() == pytest.approx(isomorphism, rel=0.15)
    assert all(row.concept in row.title.lower() for row in table[~table["isomorphic"]].itertuples())


def test_the_readers_open_what_is_generated_and_no_clip_is_shared(tmp_path):
    generate(tmp_path, seed=0, **SMALL)
    layouts = {name: name for name in STAND_INS} | {"k400": "kinetics", "corpus": "yovo"}
    tables = {name: read_dataset(tmp_path / name, layout) for name, layout in layouts.items()}
    pictures = [table.clip(row).read([0]).tobytes() for table in tables.values() for row in range(len(table))]
    assert len(set(pictures)) == 6 + 5 * 12
    assert tables["k400"].summary()["splits"] == {"train": {"listed": 8, "found": 8}, "val": {"listed": 4, "found": 4}}
    ucf = tables["ucf101"].clips
    assert (ucf[["split_1", "split_2", "split_3"]] == "test").sum(axis=1).eq(1).all()
    assert ucf.groupby("group")["split_1"].nunique().eq(1).all()


def test_the_seed_decides_every_byte(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        generate(tmp_path / name, seed=seed, **SMALL)
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")


def test_a_folder_in_use_is_left_alone(tmp_path):
    (tmp_path / "mine.mp4").touch()
    with pytest.raises(InputError, match="not empty"):
        generate(tmp_path, seed=0, **SMALL)


def test_the_larger_corpus_contains_the_smaller(tmp_path):
    plan_corpus(tmp_path / "both", 0, WebSettings(3, 5, more_videos_per_query=2))
    plan_corpus(tmp_path / "alone", 0, WebSettings(3, 5))
    paths = ("alone", "both/corpus/generated_video.csv", "both")
    alone, smaller, larger = (read_dataset(tmp_path / path, "yovo").clips[["id", "label", "title"]] for path in paths)
    assert (len(alone), len(larger)) == (15, 21)
    assert alone.equals(smaller)
    assert len(larger.merge(smaller)) == 15


def gesture(name, take=0):
    return render(Shot("", Concept("", "disc", name), SCENES[2], look=0, take=take))


def test_opposite_gestures_hold_the_same_frames_in_another_order():
    names = list(GESTURES)
    for one, other in zip(names[:6:2], names[1:6:2], strict=True):
        assert np.abs(gesture(one).astype(int) - gesture(other)[::-1]).max() <= 1
    columns = [np.argwhere(frame.max(axis=-1) > 200)[:, 1].mean() for frame in gesture(names[0])]
    assert "left to right" in names[0]
    assert columns == sorted(columns)


def test_no_single_frame_tells_a_gesture():
    labels = np.arange(480) % len(GESTURES)
    frames = [
        gesture(list(GESTURES)[label], take)[take // 8 % 20].max(axis=-1) > 200 for take, label in enumerate(labels)
    ]
    summaries = [[*np.argwhere(frame).mean(axis=0), frame.sum()] for frame in frames]
    assert cross_val_score(RandomForestClassifier(random_state=0), summaries, labels).mean() < 1 / len(GESTURES) + 0.07
