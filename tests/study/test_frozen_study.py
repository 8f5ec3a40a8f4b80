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
        for corpus in ("corpora/search", "planted/uniform/seed1", "true_labels/uniform"):
            trained = read_dataset(frozen_study / f"work/real/folds/{corpus}/{split.split}/clips", "features")
            assert set(map(source, trained.clips["id"])) == set(range(CLIPS // 2)) - set(map(source, split.ids))
            assert "right" not in trained.clips


def wrong_clips(corpus):
    folds = [read_dataset(fold / "clips", "features") for fold in corpus.iterdir()]
    return {
        clip for fold in folds for clip, label in fold.clips[["id", "label"]].to_numpy() if label != source(clip) % 3
    }


def test_each_seed_flips_the_stated_share_anew_and_the_ceiling_has_none(frozen_study, reports):
    folds = frozen_study / "work/real/folds"
    first, second = (wrong_clips(folds / f"planted/uniform/seed{seed}") for seed in (0, 1))
    assert len(first) == len(second) == 0.4 * CLIPS and first != second
    assert wrong_clips(folds / "true_labels/uniform") == set()
    assert f"uniform flips | {CLIPS} | 3 | {CLIPS} | 0 | 40.0% |" in (reports / "table1_corpora.md").read_text()


@pytest.mark.parametrize("row", ["bcn", "true.qs_ts", "logistic", "fit"])
def test_a_head_is_scored_on_the_true_labels_of_the_folds(reports, row):
    head, linear = (
        Record.load(reports / f"records/frozen/seed1/uniform.{name}.json") for name in (f"{row}.head", "qs.categories")
    )
    assert [split.ids for split in head.splits] == [split.ids for split in linear.splits]
    assert all(split.labels == [source(clip) % 3 for clip in split.ids] for split in head.splits)


def test_wrong_labels_show_in_the_heads_and_no_noise_leaves_no_room(reports):
    page = without_intervals((reports / "heads.md").read_text())
    assert "| Chance | 33.3 | 33.3 |\n| QS+TS on the true labels | 100.0 | 100.0 |" in page
    assert float(re.search(r"\| QS \| 100.0 \| ([\d.]+) \|", page)[1]) < 100
    assert "search.qs_ts is 0.0 points below its ceiling" in (reports / "claims.md").read_text().replace("\\", "")


def test_table_3_has_each_corpus_with_the_trunk_and_the_firing_rates(reports):
    page = (reports / "table3_calibration.md").read_text()
    assert re.findall("^## (.+)", page, re.MULTILINE) == [
        "Pre-trained on an imitated search",
        "Pre-trained on uniform flips",
    ]
    # The colours tell the classes apart.
    assert without_intervals(page).count("| The frozen trunk alone |  |  |  |  |  | 100.0 | 100.0 |") == 2
    assert len(re.findall(rf"\| BCN( \| ✓){{4}}( \| [\d.]+{INTERVAL}){{3}} \| [\d.]+%", page)) == 2
    assert re.search(
        r"\| BCN \\?> QS\+TS, search \| \+1\.3 \| [+-][\d.]+ \| \\\[.+\] \| 3 \|", (reports / "claims.md").read_text()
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
    banked = load_record(reports / "records/retrieval/sea/seed0/banked.msrvtt_1ka.json")
    assert banked.has_items_of(record) and max(banked.flat) == 4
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
    assert {job["job"] for job in jobs} == {"search/qs_ts_mix", "uniform/qs_ts_mix", "records", "all"}


def test_a_short_record_needs_its_own_list(copy):
    lists, path = (
        copy / "reports/real/records/lists",
        copy / "reports/real/records/frozen/seed0/search.qs.categories.json",
    )
    assert "video1" not in path.with_name("records.json").read_text()
    shutil.copyfile(lists / "ucf101_15.json", lists / "categories.json")
    with pytest.raises(InputError, match=r"has the lists/categories.json that it was scored on"):
        Record.load(path)


@pytest.mark.slow
def test_a_sweep_chooses_on_clips_that_the_study_never_tests(run, copy):
    with edited_params(copy) as values:
        values.update(seeds=[0], retrieval={})
        values["frozen"].update(tested="reported", learners=[], ceilings=[], flipped={})
        values["methods"].update(second_stage=[])
        values["corpora"] = {"uniform": values["corpora"]["uniform"]}
        values["ablations"]["corpus"] = "uniform"
        values["recipe"]["train_dataloader"]["batch_size"] = values["recipe"]["train_cfg"]["total_batch"] = 4
        swept = {"parameter": "recipe.train_cfg.first.lr", "values": [0.0, 0.1], "rows": ["uniform.qs"]}
        values["recipe"]["train_cfg"]["second"]["lr"] = 0.0
        values["sweeps"] = {"rate": swept | {"choose": True}}
    run("bcn-mm", "graph", "--params", "params.yaml", cwd=copy)
    run("bcn-mm", "run", cwd=copy)
    run("bcn-mm", "verify", "--params", "params.yaml", cwd=copy)
    records = copy / "reports/real/records"
    tested, chosen_on = (
        {source(clip) for clip in Record.load(records / name).items().ids}
        for name in ("frozen/seed0/uniform.qs.head.json", "sweeps/rate/seed0/0.1/uniform.qs.head.uniform.json")
    )
    assert chosen_on and chosen_on == set(range(CLIPS // 2)) - tested
    assert not any("ucf101" in name for name in json.loads((records / "sweeps/rate/seed0/records.json").read_text()))
    assert "Chosen: recipe.train_cfg.first.lr = 0.1," in (copy / "reports/real/sweep_rate.md").read_text().replace(
        "\\", ""
    )
