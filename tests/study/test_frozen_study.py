import json
import re
import shutil

import numpy as np
import pytest
from support.frozen_study import CLIPS
from support.intervals import INTERVAL, without_intervals
from support.own_study import edited_params

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.results.records import Record, load_record
from bcn_mm.study.work.separate import write_finding


@pytest.fixture
def reports(frozen_study):
    return frozen_study / "reports/real"


@pytest.fixture
def copy(frozen_study, tmp_path):
    return shutil.copytree(frozen_study, tmp_path / "study", symlinks=True)


def source(clip):
    return int(clip.removeprefix("video")) // 2


def test_each_clip_is_tested_once_by_a_run_that_never_saw_its_source(frozen_study, reports):
    record = Record.load(reports / "records/frozen/seed1/search.bcn.categories.json")
    assert sorted(clip for split in record.splits for clip in split.ids) == sorted(f"video{n}" for n in range(CLIPS))
    for split in record.splits:
        for corpus in ("search", "flipped40"):
            trained = read_dataset(frozen_study / f"work/real/folds/corpora/{corpus}/{split.split}/clips", "features")
            assert set(map(source, trained.clips["id"])) == set(range(CLIPS // 2)) - set(map(source, split.ids))
            assert "right" not in trained.clips


def test_the_stated_share_is_flipped(frozen_study, reports):
    folds = [
        read_dataset(fold / "clips", "features")
        for fold in (frozen_study / "work/real/folds/corpora/flipped40").iterdir()
    ]
    wrong = sum(label != source(clip) % 3 for fold in folds for clip, label in fold.clips[["id", "label"]].to_numpy())
    assert wrong == 0.4 * CLIPS
    assert f"40% flipped | {CLIPS} | 3 | {CLIPS} | 0 | 40.0% |" in (reports / "table1_corpora.md").read_text()


def test_table_3_has_each_corpus_with_the_trunk_and_the_firing_rates(reports):
    page = (reports / "table3_calibration.md").read_text()
    assert re.findall("^## (.+)", page, re.MULTILINE) == [
        "Pre-trained on an imitated search for 60 words",
        "Pre-trained on the categories, 40% flipped",
    ]
    # The colours tell the classes apart.
    assert without_intervals(page).count("| The frozen trunk alone |  |  |  |  | 100.0 | 100.0 |") == 2
    assert len(re.findall(rf"\| BCN( \| ✓){{4}}( \| [\d.]+{INTERVAL}){{2}} \| [\d.]+%", page)) == 2
    assert re.search(
        r"\| BCN \\?> QS\+TS, search \| - \| [+-][\d.]+ \| \\\[.+\] \| 3 \|", (reports / "claims.md").read_text()
    )


def test_few_shots_are_as_many_as_asked_for(reports):
    record = Record.load(reports / "records/frozen/seed0/search.qs.ucf101_15.json")
    assert [(split.trained, split.scored) for split in record.splits] == [(3 * 2, 3 * 2)]


def test_a_sweep_gives_firing_rates_and_repeats_the_profiles_own_value(reports):
    assert "| search.bcn t2q | search.bcn q2t |" in (reports / "sweep_query.md").read_text()
    own, swept = (
        Record.load(reports / f"records/{folder}/search.bcn.categories.json")
        for folder in ("frozen/seed2", "sweeps/query/seed2/0.5")
    )
    assert (swept.splits, swept.hashes) == (own.splits, own.hashes)


def test_zero_shot_search_and_its_fusion(reports):
    record = load_record(reports / "records/retrieval/sea/seed0/siglip.msrvtt_1ka.json")
    # Four clips have each colour, and all four captions of a colour are the same.
    assert sorted(record.flat) == [1] * 3 + [2] * 3 + [3] * 3 + [4] * 3
    fused = load_record(reports / "records/retrieval/sea/seed0/sea_siglip.msrvtt_1ka.json")
    assert len(fused.training["weights"]) == 2 and np.isclose(sum(fused.training["weights"]), 1)
    page = (reports / "sea_captions.md").read_text()
    assert "The 42 training, 6 validation and 12 test videos were compared" in page
    assert re.search(r"CLIP4Clip \(quoted\)( \| not run){5} \| 43.1 \| 70.4 \| 80.8 \| 2.0 \|", page)


@pytest.mark.parametrize("by_id", [True, False])
def test_a_test_video_in_the_training_set_is_refused(copy, by_id):
    root = copy / "data/real/msrvtt"
    if by_id:
        (root / "MSRVTT_train.9k.csv").write_text("video_id\nvideo0\nvideo7\nvideo50")
    else:
        shutil.copyfile(root / "videos/video50.mp4", root / "videos/video7.mp4")
    train, val, test = ({"path": str(root), "format": "msrvtt_1ka", "part": part} for part in ("train", "val", "test"))
    with pytest.raises(InputError, match="1 test videos are training videos too, such as video50"):
        write_finding([train], val, [test], copy / "splits.txt", copy / "cache", by_files=True)


def test_it_verifies_and_a_new_method_runs_only_its_own_jobs(run, copy):
    run("bcn-mm", "verify", "--params", "params.yaml", cwd=copy)
    assert "search.bcn.categories.json" in run("bcn-mm", "explain", 3, "BCN", cwd=copy).stdout
    with edited_params(copy) as values:
        values["methods"]["second_stage"].append("qs_ts_mix")
    jobs = json.loads(run("bcn-mm", "run", "--dry", "--json", cwd=copy).stdout)
    assert {job["job"] for job in jobs} == {"search/qs_ts_mix", "flipped40/qs_ts_mix", "records", "all"}


def test_a_short_record_needs_its_own_list(copy):
    lists, path = (
        copy / "reports/real/records/lists",
        copy / "reports/real/records/frozen/seed0/search.qs.categories.json",
    )
    assert "video1" not in path.with_name("records.json").read_text()
    shutil.copyfile(lists / "ucf101_15.json", lists / "categories.json")
    with pytest.raises(InputError, match=r"has the lists/categories.json that it was scored on"):
        Record.load(path)
