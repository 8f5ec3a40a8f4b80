import shutil
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest
from support import REPOSITORY
from support.records import BOTH, record, split_of

from bcn_mm.core.errors import InputError
from bcn_mm.reporting.ablations import table2, table3
from bcn_mm.reporting.comparisons import comparison_table
from bcn_mm.reporting.pages import page
from bcn_mm.reporting.published import Setup
from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.results.belonging import check_cell
from bcn_mm.results.claims import Claim, judge
from bcn_mm.results.records import Record, load_record
from bcn_mm.study.params import load_params
from bcn_mm.study.report import Report

HITS = [1, 0] * 50
LINEAR = {"name": "linear", "views": 10, "cost": 8, "splits": [1]}


def stored(name, seed=0, *, training=(), **changes):
    made = record(name, 50, seed=seed, head={**BOTH, "calibration": {"query_threshold": 0.5}})
    made.training.update(training)
    usual = {"path": Path(f"{name}{seed}.json"), "protocol": LINEAR, "hashes": {"data": "d", "training_data": "t"}}
    return replace(made, **usual | changes)


def results(*rows):
    return Lineup("", {"d": "D", "e": "E"}, [Row(str(number), row) for number, row in enumerate(rows)])


def on_corpus(name, digest, *, titles):
    made = stored(name, hashes={"data": "d", "training_data": f"{digest} {titles}"})
    corpus = made.training["corpus"] if titles else {"clips": 9, "unreadable": 0, "queries": 2}
    made.training["corpus"] = {**corpus, "digest": digest}
    return made


OTHER_TEST = [
    ({"hashes": {"data": "x", "training_data": "t"}}, 'different data .hashes.data: "d" against "x"'),
    ({"splits": [split_of(HITS, ids=[f"v{n + 1}" for n in range(100)])]}, "test lists .*2 scored by only one.* v0"),
    ({"splits": [split_of(HITS[:90])]}, "listed in split 1: 101 against 91"),
    ({"splits": [split_of(HITS, number=2)]}, r"(listed in split 2: not set|splits: \[1\] against \[2\])"),
    ({"classes": list("abcdefgz")}, 'class.7: "h" against "z"'),
    ({"protocol": {**LINEAR, "views": 3}}, "protocol.views: 10 against 3"),
]
OTHER_THRESHOLD = {"settings": {"model": {"cls_head": {**BOTH, "calibration": {"query_threshold": 0.9}}}}}
OTHER_RUN = [
    ({"training": OTHER_THRESHOLD}, "calibration.query_threshold: 0.5 against 0.9"),
    ({"method": {"name": "QS", "tables": [2, 3]}}, 'method.name: "a" against "QS"'),
    ({"hashes": {"data": "d", "training_data": "x"}}, "trained on different data"),
]


@pytest.mark.parametrize(("changes", "difference"), OTHER_TEST + OTHER_RUN)
def test_unlike_seeds_are_not_averaged(changes, difference):
    seeds = [stored("a"), stored("a", 1, **changes)]
    with pytest.raises(InputError, match=f"a0.json and a1.json .*{difference}"):
        table3(results(seeds))
    with pytest.raises(InputError, match=f"a0.json and a1.json .*{difference}"):
        judge([Claim("", "b", "a")], {"a": seeds, "b": [stored("b")]})


@pytest.mark.parametrize(("changes", "difference"), OTHER_TEST)
def test_rows_scored_differently_share_no_table_and_no_claim(changes, difference):
    rows = {"a": [stored("a")], "b": [stored("b", **changes)]}
    for table in (table2, table3):
        with pytest.raises(InputError, match=f"a0.json and b0.json .*{difference}"):
            table(results(*rows.values()))
    with pytest.raises(InputError, match=f"a0.json and b0.json .*{difference}"):
        judge([Claim("", "a", "b")], rows)


def test_a_seed_counts_once():
    with pytest.raises(InputError, match=r"a1\.json and copy\.json are both seed 1"):
        table3(results([stored("a"), stored("a", 1), stored("a", 1, path=Path("copy.json"))]))


def test_a_row_is_one_model_on_every_data_set():
    retrained = stored("a", dataset="e", hashes={"data": "e", "training_data": "t", "weights": "w"})
    with pytest.raises(InputError, match="different weights"):
        table3(results([stored("a"), retrained]))


def test_seeds_may_be_launched_differently():
    seeds = [stored("a"), stored("a", 1)]
    for one, processes in zip(seeds, (1, 4), strict=True):
        optimizer = {"accumulative_counts": 4 // processes}
        one.training["settings"].update(seed=one.seed, world_size=processes, optimizer=optimizer)
    assert table2(results(seeds)).rows[1][1].value == 50


@pytest.mark.parametrize(
    "rows",
    [
        [stored("a"), stored("b", hashes={"data": "d", "training_data": "x"})],
        [on_corpus("a", "one", titles=False), on_corpus("b", "two", titles=True)],
        [on_corpus("a", "one", titles=True), stored("b")],
    ],
)
def test_an_ablation_has_one_corpus(rows):
    with pytest.raises(InputError, match=r"a0\.json and b0\.json were trained on different"):
        table3(results(*([row] for row in rows)))


def test_rows_that_read_no_title_stand_beside_those_that_do():
    without, reading = [on_corpus("a", "one", titles=False)], [on_corpus("b", "one", titles=True)]
    assert "2 queries, 3 prototypes from bert." in page([table3(results(without, reading))])
    assert "2 queries. No measured row read its titles." in page([table3(results(without))])


def comparison(protocol, splits):
    made = Record({"name": "M"}, "ucf101", 0, {"name": protocol}, classes=["x", "y"], splits=splits)
    made.protocol["splits"] = [split.split for split in splits]
    return Row("m", [made], setup=Setup("M", protocol, "web", "R50"))


def table5(rows):
    return comparison_table(5, Lineup("", {"ucf101": "U"}, rows))


def test_a_users_protocol_and_a_baseline_on_fewer_splits_get_their_rows():
    both = [split_of([1, 0]), split_of([1, 1], number=2)]
    ours = [comparison("my_probe", both), comparison("supervised", both[:1]), comparison("supervised", both)]
    table = table5(ours)
    assert [(row[1], row[4].value) for row in table.rows[1:4]] == [
        ("supervised", 50),
        ("supervised", 75),
        ("my_probe", 75),
    ]
    assert "fine-tuning" not in page([table5(ours[:1])])
    with pytest.raises(InputError, match=r"protocol.splits: \[1, 2\] against \[1\]"):
        table5([comparison("linear", both), comparison("linear", both[:1])])


def test_another_protocol_may_lose_another_video_of_the_same_list():
    linear = comparison("linear", [split_of([1, 0], ids=["a", "b"])])
    tuned = comparison("finetune", [split_of([1, 1], ids=["a", "c"])])
    assert table5([linear, tuned]).rows[2][4].value == 100
    with pytest.raises(InputError, match="different test lists"):
        table5([linear, comparison("finetune", [split_of([1, 1], ids=["c", "d"])])])


def committed(profile, records, folder):
    """A copy of a profile with one folder of its records."""
    for name in (f"reports/{profile}/records/{records}", f"profiles/{profile}", "configs"):
        shutil.copytree(REPOSITORY / name, folder / name, symlinks=True)
    return load_params(folder / f"profiles/{profile}/params.yaml")


def test_a_search_models_seeds_are_checked_too(tmp_path):
    real = committed("real", "retrieval", tmp_path)
    path = real.retrieval_record("sea", 1, "model4", "msrvtt_1ka")
    original = load_record(path)
    changed = deepcopy(original)
    changed.training["settings"][0]["model"]["margin"] = 9
    changed.save(path)
    with pytest.raises(InputError, match=r"seed1/model4.*model\.margin: 0\.2 against 9"):
        Report(real).retrieval_texts(["sea"])
    replace(original, hashes={**original.hashes, "training_data": "x"}).save(path)
    with pytest.raises(InputError, match=r"seed1/model4.*trained on different data"):
        Report(real).retrieval_texts(["sea"])


def test_the_diagnosis_does_not_average_unlike_seeds(tmp_path):
    controlled = committed("controlled", "", tmp_path)
    path = controlled.reports / "records/controlled/clean/seed1/diagnosis.bcn/diagnosis.json"
    changed = load_record(path)
    changed.training["settings"]["model"]["cls_head"]["calibration"]["momentum"] = 0.1
    changed.save(path)
    with pytest.raises(InputError, match=r"seed1/diagnosis\.bcn/diagnosis\.json .*momentum: 0\.9 against 0\.1"):
        Report(controlled).summary_texts()


def test_seeds_that_draw_their_corpus_may_differ_in_its_size_alone():
    def drawn(seed, corpus_clips, sampled_clips):
        settings = {"model": {"cls_head": {**BOTH, "num_clips": corpus_clips}}, "dataset": {"num_clips": sampled_clips}}
        method = {"name": "a", "tables": [3], "drawn": {"polysemous": 0.4}}
        return stored("a", seed, training={"settings": settings}, method=method)

    check_cell([drawn(0, 900, 1), drawn(1, 950, 1)])
    with pytest.raises(InputError, match=r"dataset\.num_clips: 1 against 2"):
        check_cell([drawn(0, 900, 1), drawn(1, 950, 2)])
