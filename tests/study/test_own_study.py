import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from ruamel.yaml import YAML
from support import REPOSITORY
from support.commands import invoke
from support.palette import MODEL, write_classes, write_colour, write_texture

from bcn_mm.core.errors import InputError
from bcn_mm.formats import read_dataset
from bcn_mm.pipeline.perform import perform
from bcn_mm.results.records import load_record
from bcn_mm.study.faults import find_faults
from bcn_mm.study.params import load_params
from bcn_mm.study.schema import Source
from bcn_mm.study.stages import stages_of
from bcn_mm.study.verify import verify

PARAMS = Path("study/params.yaml")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(data):
    return json.loads(invoke("init", "study", "--data", data, "--model", MODEL, "--json").stdout)


def run_here(**changes):
    """Every stage, at one seed and in this process."""
    params = replace(load_params(PARAMS), seeds=(0,), **changes)
    for cell in sorted(stages_of(params), key=lambda cell: cell.declared.name != "embed"):
        perform(cell)
    assert verify(params)["problems"] == []
    return params


@pytest.mark.needs("hub")
def test_class_folders_run_with_no_edit(run):
    write_classes(Path("my clips"))
    write_colour(Path("my clips/lone/0.mp4"), "red", "blue")
    Path("my clips/red/bad.mp4").touch()
    summary = init("my clips")
    assert [summary[name] for name in ("found", "classes", "titles", "folds", "kept")] == [26, 4, False, 3, []]
    assert str(Path.cwd()) not in PARAMS.read_text()
    assert run("git", "status", "--short", cwd="study").stdout == ""
    assert invoke("doctor", "--params", PARAMS).exit_code == 0
    run("dvc", "repro", cwd="study", variables={"PYTHONPATH": str(REPOSITORY / "tests")})
    record = load_record(Path("study/reports/own/records/frozen/seed2/own.qs.labels.json"))
    assert (sum(record.outcomes("top1")), len(record.items().ids)) == (24, 25)
    assert "not run" not in Path("study/reports/own/claims.md").read_text()


@pytest.mark.slow
def test_a_corpus_with_titles_and_sections_trains_bcn(text_model):
    rows = []
    for number in range(9):
        write_colour(Path(f"videos/{number}.mp4"), "red", "blue", shade=4 * number)
        rows += [(f"videos/{number}.mp4", *rest) for rest in (("red", 0, 1, "a ball"), ("blue", 1, 2, "a ring"))]
    rows += [("videos/0.mp4", "lone", 0.5, 1, "a bat"), ("videos/missing.mp4", "absent", 0, 1, "")]
    pd.DataFrame(rows, columns=["video", "query", "start", "end", "title"]).to_csv("table.csv", index=False)
    assert init("table.csv")["titles"]
    params = load_params(PARAMS)
    methods = replace(params.methods, from_scratch=("qs",), second_stage=("bcn",))
    params = run_here(text=replace(params.text, model=str(text_model)), methods=methods)
    record = load_record(params.frozen_record("own.bcn", 0, "labels"))
    assert (record.classes, sum(record.outcomes("top1"))) == (["blue", "lone", "red"], 18)


@pytest.mark.needs("hub")
def test_a_split_is_kept_and_only_copies_of_its_test_clips_are_left_out(capsys):
    write_classes(Path("clips/train"), 4)
    write_texture(Path("clips/train/red/leak.webm"), 0)
    write_texture(Path("clips/val/red/original.mp4"), 0)
    write_colour(Path("clips/val/blue/0.mp4"), "blue", shade=-20)
    assert init("clips")["folds"] == 1
    params = run_here()
    split = load_record(params.frozen_record("own.qs", 0, "labels")).splits[0]
    assert (split.trained, split.ids) == (12, ["val/blue/0.mp4", "val/red/original.mp4"])
    trained = read_dataset(params.work / "folds/corpora/own/1/clips", "features").clips["id"]
    assert sorted(trained) == sorted(str(path)[6:] for path in Path("clips/train").glob("*/?.mp4"))
    assert "1 of 13 training clips share a source with a test clip or copy one" in capsys.readouterr().err


@pytest.mark.needs("hub")
def test_with_val_and_test_every_row_learns_from_train_alone_and_val_is_named():
    for part, shades in {"train": (0, 3, 6), "val": (9,), "test": (12, 15)}.items():
        for colour in ("red", "blue"):
            for shade in shades:
                write_colour(Path(f"clips/{part}/{colour}/{shade}.mp4"), colour, shade=shade)
    assert "are scored on the val side" in invoke("init", "study", "--data", "clips", "--model", MODEL).stdout
    params = run_here()
    method, trunk = (load_record(params.frozen_record(row, 0, "labels")) for row in ("own.qs", "trunk"))
    assert [method.training["corpus"]["clips"], method.splits[0].trained, trunk.splits[0].trained] == [6, 6, 6]
    assert (method.protocol["side"], method.splits[0].ids) == ("val", ["val/blue/9.mp4", "val/red/9.mp4"])
    assert any("the data's own val side" in page.read_text() for page in params.reports.glob("*.md"))


@pytest.mark.needs("hub")
def test_copies_share_a_fold_and_another_benchmarks_test_clips_leave_the_corpus():
    write_classes(Path("clips"), 6)
    for number in range(6):
        write_colour(Path(f"clips/red/copy{number}.mp4"), "red")
    init("clips")
    rows = [
        (f"{colour}/{n}.mp4", colour, "test" if n == 5 else "train") for colour in ("green", "blue") for n in (4, 5)
    ]
    pd.DataFrame(rows, columns=["video", "query", "split_1"]).to_csv("clips/other.csv", index=False)
    params = load_params(PARAMS)
    other = replace(params.benchmarks["labels"], source=Source("other.csv", "corpus"))
    methods, frozen = replace(params.methods, from_scratch=("qs",)), replace(params.frozen, copies=False)
    params = replace(params, benchmarks={**params.benchmarks, "other": other}, methods=methods, frozen=frozen)
    for name in ("embed", "folds"):
        perform(next(cell for cell in stages_of(params) if cell.declared.name == name))
    trained = [
        set(read_dataset(fold / "clips", "features").clips["id"]) for fold in params.work.glob("folds/corpora/own/?")
    ]
    assert sorted(sum("copy" in name or name == "red/0.mp4" for name in fold) for fold in trained) == [0, 7, 7]
    assert {"green/4.mp4", "green/5.mp4", "blue/5.mp4"} & set.union(*trained) == {"green/4.mp4"}


def test_a_backbones_corpus_keeps_the_training_side_of_its_own_benchmark(study, tmp_path, capsys):
    for number in range(6):
        write_texture(Path(f"data/demo/clips/{'train' if number < 4 else 'val'}/{number % 2}/{number}.mp4"), number)
    source = Source("clips", "folders")
    benchmark = replace(study.benchmarks["ucf101"], source=source)
    benchmark = replace(benchmark, protocol=replace(benchmark.protocol, splits=(1,)))
    corpora = {name: replace(corpus, source=source) for name, corpus in study.corpora.items()}
    params = replace(study, root=tmp_path, generate={}, corpora=corpora, benchmarks={"ucf101": benchmark})
    for cell in stages_of(params):
        if cell.declared.kind == "data":
            perform(cell)
    assert read_dataset(params.corpus_pack("small"), "pack").clips["split_1"].tolist() == ["train"] * 4
    assert "Left out 2 of 6 clips as copies of test clips" in capsys.readouterr().err


@pytest.mark.needs("hub")
def test_init_refuses_what_cannot_run_and_replaces_nothing():
    write_colour(Path("clips/red/0.mp4"), "red")
    with pytest.raises(InputError, match="only the class 'red'"):
        init("clips")
    write_classes(Path("clips"), 2)
    with pytest.raises(InputError, match="among the clips"):
        invoke("init", "clips/study", "--data", "clips")
    assert not Path("study").exists()
    assert not Path("clips/study").exists()
    Path("study").mkdir()
    PARAMS.write_text("mine: 1")
    with pytest.raises(InputError, match="is there already"):
        init("clips")
    assert [path.read_text() for path in Path("study").iterdir()] == ["mine: 1"]


def test_doctor_names_each_fault_and_exits_with_1():
    write_classes(Path("clips"), 2)
    init("clips")
    values = YAML().load(PARAMS)
    values["recipe"]["train_cfg"]["total_batch"] = 64
    values["methods"]["from_scratch"].append("ts")
    values["features"]["trunk"]["model"] = "gone.pth"
    values["frozen"]["folds"] = 1
    YAML().dump(values, PARAMS)
    done = invoke("doctor", "--params", PARAMS, "--json")
    assert (done.exit_code, json.loads(done.stdout)["faults"]) == (
        1,
        [
            "features.trunk: study/gone.pth is missing",
            "benchmarks.labels: split 1 has 6 videos to train on and 0 to test",
            "corpora.own: about 6 clips are left to train on, fewer than a batch of 64",
            "corpora.own: has no titles, and ts reads them",
        ],
    )


def test_a_corpus_of_test_clips_is_a_fault(study):
    table = read_dataset(study.data / "ucf101", "ucf101")
    assert find_faults(study, {"small": table.test_side([1])}, {"ucf101": table})[0].endswith("left to train on")
