"""The one division into folds or sides."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedGroupKFold

from bcn_mm.evaluation.division import divide, scored_side
from bcn_mm.formats import ClipTable


def table_of(labels, groups, **splits):
    names = [f"{number}.mp4" for number in range(len(labels))]
    clips = pd.DataFrame({"id": names, "video": names, "label": labels, "group": groups, **splits})
    return ClipTable(Path("absent"), ["a", "b", "c"], clips)


def test_folds_are_scikit_learns_at_seed_0_on_which_stored_results_rest():
    sources = np.random.default_rng(0).integers(0, 30, 100)
    labels, groups = sources % 3, [f"s{source}" for source in sources]
    divided = divide(table_of([*labels, -1], [*groups, "unlabelled"], split_1="train"), 4)
    expected = StratifiedGroupKFold(4, shuffle=True, random_state=0).split(labels, labels, groups)
    found = [[divided.rows(part, fold).tolist() for part in ("train", "test")] for fold in divided.splits]
    assert found == [[train.tolist(), test.tolist()] for train, test in expected]


def test_one_fold_is_the_chosen_split_without_its_leaking_and_seen_clips():
    parts = ["train", "train", "val", "val", "val", "test"]
    table = table_of([0, 1, 0, 1, 2, 2], list("pqprst"), split_1="train", split_2=parts)
    assert (scored_side(table, 1), scored_side(table, 2)) == (None, "val")
    divided = divide(table, 1, [2], seen=np.arange(6) == 4)
    assert divided.splits == [1]
    assert divided.clips["split_1"].tolist() == ["leaking", "train", "val", "val", "seen", "test"]
