"""Never stale, never needless: what `bcn-mm run --dry` finds after each kind of change to a finished study."""

import json
import shutil

import pandas as pd
import pytest
from support import REPOSITORY
from support.own_study import CLIPS, LATE_CLIP, edited_params, replace_text
from support.tiny_models import write_text_model

PRETRAINING = {
    "from_scratch@qs-0",
    "from_scratch@mine-0",
    "first_stage@0",
    "second_stage@bcn-0",
    "pretrain@cpd.small-0",
}
TABLES = {"corpora", "ablations", "comparison@5", "retrieval_tables@sea", "sweep_table@threshold", "summary"}


@pytest.fixture
def package(tmp_path):
    """The code that the study runs on, to be edited."""
    return shutil.copytree(REPOSITORY / "bcn_mm", tmp_path / "code/bcn_mm")


@pytest.fixture
def command(run, own_copy, package):
    return lambda *words: run(*words, cwd=own_copy, variables={"PYTHONPATH": str(package.parent)})


@pytest.fixture
def due(command):
    """The reasons of each stage that surely runs. The tables, which follow any parameter in a moment, are left out."""

    def due():
        reasons = {}
        for job in json.loads(command("bcn-mm", "run", "--dry", "--json").stdout):
            assert job["state"] != "fails", job
            if job["state"] == "runs" and job["stage"] not in TABLES:
                reasons.setdefault(job["stage"], []).extend(job["reasons"])
        return reasons

    return due


def append_code(path):
    path.write_text(f"{path.read_text()}\nEDITED = True\n")


def test_a_finished_study_is_up_to_date_wherever_it_and_its_code_lie(command):
    assert command("bcn-mm", "run", "--dry").stdout == "Everything is up to date.\n"


def test_an_edit_to_seeding_retrains(due, package):
    append_code(package / "core/seeding.py")
    reasons = due()
    assert all(reasons[stage] == ["code has changed in bcn_mm.core.seeding"] for stage in PRETRAINING)
    assert "pack_corpus@small" not in reasons


def test_an_edit_to_the_views_scores_again(due, package):
    append_code(package / "datasets/views.py")
    assert due()["evaluate@second_stage-0"] == ["code has changed in bcn_mm.datasets.views"]


def test_another_token_limit_makes_the_prototypes_again(due, package):
    replace_text(package / "text/encoder.py", "MAX_TOKENS = 128", "MAX_TOKENS = 4")
    assert due()["prototypes@small"][0] == "code has changed in bcn_mm.text.encoder"


@pytest.mark.parametrize(
    ("module", "stages"),
    [
        ("my_loss", {"from_scratch@mine-0", "evaluate@from_scratch-0"}),
        ("my_reader", {"pack_benchmark@ucf101"}),
        ("my_encoder", {"retrieval@sea", "score_model@colour"}),
        ("my_protocol", {"transfer@cpd.small-0"}),
        ("my_stage", {"count"}),
    ],
)
def test_an_edit_to_a_users_module_reruns_what_uses_it(due, own_copy, module, stages):
    append_code(own_copy / f"{module}.py")
    reasons = due()
    assert set(reasons) == stages
    assert {reason for listed in reasons.values() for reason in listed} == {f"code has changed in {module}"}


def test_a_plugin_counts_for_the_methods_whose_types_it_registers(command, due, own_copy):
    replace_text(own_copy / "configs/mine.py", ', "my_loss"', "")
    with edited_params(own_copy) as values:
        values["plugins"].append("my_loss")
    command("bcn-mm", "stage", "run", "from_scratch@mine-0")
    append_code(own_copy / "my_loss.py")
    assert set(due()) == {"from_scratch@mine-0", "evaluate@from_scratch-0"}


def test_dvc_repro_retrains_after_an_edit_to_a_users_loss(command, own_copy):
    command("bcn-mm", "run", "ablations")
    records = own_copy / "reports/demo/records/from_scratch/seed0"
    before = {name: (records / f"{name}.ucf101.json").read_text() for name in ("mine", "qs")}
    replace_text(own_copy / "my_loss.py", ".abs()", ".square()")
    done = command("dvc", "repro", "ablations")
    ran = [line.split("'")[1] for line in done.stdout.splitlines() if line.startswith("Running stage")]
    assert ran == ["keys", "from_scratch@mine-0", "evaluate@from_scratch-0", "ablations"]
    assert [name for name, text in before.items() if (records / f"{name}.ucf101.json").read_text() != text] == ["mine"]


@pytest.mark.parametrize("late", [False, True])
def test_a_replaced_or_late_clip_is_packed(due, own_copy, late):
    first, second = (own_copy / CLIPS / video for video in pd.read_csv(own_copy / CLIPS / "corpus.csv")["video"][:2])
    shutil.copyfile(first, own_copy / CLIPS / LATE_CLIP if late else second)
    assert due() == {"pack_corpus@small": ["input data/demo/corpus/corpus.csv has changed"]}


def test_replaced_weights_in_a_models_folder_rerun_its_readers(due, own_copy, tmp_path):
    write_text_model(tmp_path / "other", 16)
    shutil.copyfile(tmp_path / "other/model.safetensors", own_copy / "models/text/model.safetensors")
    reasons = due()
    assert set(reasons) == {"prototypes@small", "pretrain@cpd.small-0", "retrieval@sea"}
    assert {reason for listed in reasons.values() for reason in listed} == {"input models/text has changed"}


def test_every_other_training_video_replaced_retrains_the_search_models(due, own_copy):
    videos = own_copy / "data/demo/retrieval/msrvtt/videos"
    for number in range(1, 12, 2):
        shutil.copyfile(videos / "video0.mp4", videos / f"video{number}.mp4")
    assert due() == {"retrieval@sea": 3 * ["input data/demo/retrieval/msrvtt has changed"]}


def test_a_changed_or_lost_output_is_made_again(due, own_copy):
    (own_copy / "work/demo/checkpoints/from_scratch/seed0/qs.pth").unlink()
    (own_copy / "reports/demo/leakage/small.csv").write_text("")
    assert due() == {
        "from_scratch@qs-0": ["output work/demo/checkpoints/from_scratch/seed0/qs.pth is missing"],
        "dedup@small": ["output reports/demo/leakage/small.csv is not what it wrote"],
    }


def test_comments_docstrings_launch_workers_and_moved_data_rerun_nothing(due, own_copy, package, tmp_path):
    for path in (package / "core/seeding.py", own_copy / "my_loss.py", own_copy / "configs/bcn.py"):
        path.write_text(f"# A remark.\n{path.read_text()}")
    replace_text(own_copy / "my_loss.py", "(nn.Module):\n", '(nn.Module):\n    """A docstring."""\n')
    with edited_params(own_copy) as values:
        values["launch"] = "torchrun --standalone --nproc-per-node 1 --no-python"
        values["recipe"]["train_dataloader"]["num_workers"] = 2
        values["comparisons"]["supervised_recipe"]["train_dataloader"]["num_workers"] = 2
    shutil.move(own_copy / "data/demo", tmp_path / "elsewhere")
    (own_copy / "data/demo").symlink_to(tmp_path / "elsewhere")
    assert due() == {}


def test_a_new_method_runs_only_its_own_jobs(command, own_copy):
    with edited_params(own_copy) as values:
        values["methods"]["from_scratch"].append("rg")
    jobs = json.loads(command("bcn-mm", "run", "--dry", "--json").stdout)
    assert {(job["stage"], job["job"]) for job in jobs if job["stage"] not in {*TABLES, "count"}} == {
        ("from_scratch@rg-0", "weights"),
        ("evaluate@from_scratch-0", "rg.ucf101"),
    }


def test_a_new_seed_runs_only_its_own_jobs(command, own_copy):
    with edited_params(own_copy) as values:
        values["seeds"].append(1)
    jobs = json.loads(command("bcn-mm", "run", "--dry", "--json").stdout)
    made = [(job["stage"], job["job"]) for job in jobs if job["stage"] not in {*TABLES, "count"}]
    assert ("second_stage@bcn-1", "weights") in made
    assert [(stage, job) for stage, job in made if not (stage.endswith("1") or job.startswith("seed1"))] == []


def test_a_changed_threshold_is_given_as_the_reason(command, own_copy):
    with edited_params(own_copy) as values:
        values["calibration"]["text_threshold"] = 0.6
    lines = command("bcn-mm", "run", "--dry", "evaluate@second_stage-0").stdout.splitlines()
    assert lines == [
        "second_stage@bcn-0 runs: setting config.model.cls_head.calibration.text_threshold: 0.47 against 0.6",
        "evaluate@second_stage-0 may run: it reads from second_stage@bcn-0",
    ]


def test_a_method_that_reads_no_title_needs_no_titles_and_no_text_model(command, own_copy):
    table = own_copy / CLIPS / "corpus.csv"
    table.write_text("".join(",".join(line.split(",")[:2]) + "\n" for line in table.read_text().splitlines()))
    shutil.rmtree(own_copy / "models/text")
    shutil.rmtree(own_copy / "work/demo/prototypes")
    with edited_params(own_copy) as values:
        values.update(methods={"from_scratch": ["qs"], "first_stage": "qs", "second_stage": []}, sweeps={})
        values["comparisons"].update(pretrain=[], transfer=[])
        values["diagnosis"]["runs"] = []
    command("bcn-mm", "run", "ablations")
    assert "| QS | ✓ |" in (own_copy / "reports/demo/table3_calibration.md").read_text()
    assert not list((own_copy / "work/demo/prototypes").rglob("*.npy"))
