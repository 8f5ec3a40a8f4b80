from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bcn_mm.core.errors import InputError
from bcn_mm.formats import ClipTable
from bcn_mm.formats.feature_table import FeatureTable
from bcn_mm.frozen.noise import with_noise, without_noise

TRUE = np.arange(300) % 6


def corpus_of(true):
    clips = pd.DataFrame({"id": map(str, range(len(true))), "video": "absent.mp4", "label": true, "true": true})
    table = ClipTable(Path("clips"), list("abcdef")[: true.max() + 1], clips)
    return FeatureTable.of(table, np.random.default_rng(0).random((len(true), 4), np.float32), {}, "model")


def listed_under(corpus):
    """For each clip, its query's name and its true class's."""
    return [(corpus.classes[label], "abcdef"[true]) for label, true in corpus.clips[["label", "true"]].to_numpy()]


def test_look_alike_flips_go_to_the_class_that_the_other_model_finds_nearest():
    looks = np.eye(3, dtype=np.float32)[TRUE // 2] + np.eye(6, dtype=np.float32)[TRUE, :3] / 10
    pairs = listed_under(with_noise(corpus_of(TRUE), "look_alike", 0.4, 0, looks))
    wrong = [query + true for query, true in pairs if query != true]
    assert (len(wrong), set(wrong)) == (120, {"ab", "ba", "cd", "dc", "ef", "fe"})


@pytest.mark.parametrize(("kind", "meanings"), [("polysemous", 1), ("off_topic", 3)])
def test_foreign_clips_come_from_the_classes_that_are_left_out(kind, meanings):
    clean = without_noise(corpus_of(TRUE), kind)
    assert len(clean) == 150 and all(query == true for query, true in listed_under(clean))
    for seed in (0, 1):
        noisy = with_noise(corpus_of(TRUE), kind, 0.375, seed)
        foreign = [(query, true) for query, true in listed_under(noisy) if query != true]
        assert (noisy.classes, len(noisy), len(foreign)) == (clean.classes, 240, 90)
        assert not {true for _, true in foreign} & set(clean.classes)
        assert len(set(foreign)) == 3 * meanings
        assert noisy.clips["right"].tolist() == [query == true for query, true in listed_under(noisy)]


def test_three_classes_are_too_few_to_halve():
    with pytest.raises(InputError, match="needs four classes"):
        with_noise(corpus_of(TRUE % 3), "polysemous", 0.4, 0)
