"""Sweeps, and `dvc exp run`."""

import json
import re
import shutil

import pytest
from support.intervals import INTERVAL
from support.own_study import edited_params

from bcn_mm.results.records import Record

COPIES_A_MANIFEST = """
from bcn_mm.study.stage import stage

@stage("manifest", inputs=["{work}/packs/benchmarks/ucf101/"], outputs=["{reports}/pack.json"], parameters=[])
def manifest(params):
    (params.reports / "pack.json").write_text((params.work / "packs/benchmarks/ucf101/pack.json").read_text())
"""


def test_a_sweep_has_a_row_for_each_value_and_a_plot(own_study):
    reports = own_study / "reports/demo"
    rows = re.findall(
        rf"^\| ([\d.]+) \| ([\d.]+){INTERVAL}", (reports / "sweep_threshold.md").read_text(), re.MULTILINE
    )
    assert [value for value, _ in rows] == ["0.01", "0.47"]
    for value, shown in rows:
        record = Record.load(reports / f"records/sweeps/threshold/seed0/{value}/bcn.ucf101.json")
        assert record.training["settings"]["model"]["cls_head"]["calibration"]["query_threshold"] == float(value)
        assert f"{record.metrics['top1']:.1f}" == shown
    assert (reports / "sweep_threshold.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_trains_only_what_its_value_reaches(own_study):
    sweep = own_study / "work/demo/sweeps/threshold/seed0"
    assert [(path.relative_to(sweep).parts[0], path.name) for path in sweep.rglob("*.pth")] == [("0.01", "bcn.pth")]


def test_a_sweep_of_the_text_settings_makes_prototypes_for_each_value(run, own_copy):
    with edited_params(own_copy) as values:
        values["sweeps"] = {"clusters": {"parameter": "text.max_clusters", "values": [1, 3], "rows": ["mine"]}}
    run("bcn-mm", "run", "sweep_table", cwd=own_copy)
    (manifest,) = (own_copy / "work/demo/sweeps/clusters").rglob("prototypes.json")
    assert json.loads(manifest.read_text())["settings"]["max_clusters"] == 1
    assert (
        len(re.findall(rf"\| [13] \| [\d.]+{INTERVAL}", (own_copy / "reports/demo/sweep_clusters.md").read_text())) == 2
    )


@pytest.mark.parametrize(
    ("parameter", "message"),
    [("calibration.momentum", "changes nothing in the rows qs"), ("text.modle", "modle")],
)
def test_a_sweep_that_varies_nothing_is_refused(run, own_copy, parameter, message):
    with edited_params(own_copy) as values:
        values["sweeps"] = {"wrong": {"parameter": parameter, "values": [0.5, 0.9], "rows": ["qs"]}}
    assert message in run("bcn-mm", "run", "sweep_data", cwd=own_copy, succeeds=False).stderr


@pytest.mark.slow
def test_an_experiment_runs_in_a_fresh_study(run, new_study):
    smaller = [
        "web.queries=2",
        "web.videos_per_query=4",
        "web.more_videos_per_query=2",
        "web.copies=0",
        "captioned=null",
    ]
    smaller += [
        f"stand_ins.{name}={{classes: 2, train: 2, test: 2}}" for name in ("k400", "ucf101", "hmdb51", "ssv1", "ssv2")
    ]
    overrides = [word for one in smaller for word in ("-S", f"generate.demo.{one}")]
    run("dvc", "exp", "run", "--name", "few", *overrides, "pack_corpus@small", cwd=new_study)
    assert "few" in run("dvc", "exp", "list", cwd=new_study).stdout
    assert len(list((new_study / "data/demo/corpus/videos").iterdir())) == 2 * (4 + 2)


@pytest.mark.parametrize("options", [(), ("--temp",)])
def test_an_experiment_runs_on_a_profile_with_the_users_data(run, own_copy, options):
    profile = own_copy / "profiles/mine"
    profile.mkdir()
    shutil.copy(own_copy / "dvc.yaml", profile), shutil.copy(own_copy / "params.yaml", profile)
    with edited_params(profile) as values:
        values.update(profile="mine", root="../..", plugins=[*values["plugins"], "my_copy"])
    (own_copy / "my_copy.py").write_text(COPIES_A_MANIFEST)
    run("bcn-mm", "graph", "--params", "profiles/mine/params.yaml", cwd=own_copy)
    (own_copy / "data/mine").symlink_to("demo")
    run("git", "add", "profiles", "*.py", "models", "dvc.yaml", "params.yaml", cwd=own_copy)
    run("git", "commit", "-m", "Add a profile", cwd=own_copy)
    override = "profiles/mine/params.yaml:pack.benchmarks.short_side=16"
    run(
        "dvc",
        "exp",
        "run",
        *options,
        "--name",
        "small",
        "-S",
        override,
        "profiles/mine/dvc.yaml:manifest",
        cwd=own_copy,
    )
    (reference,) = run("git", "for-each-ref", "--format=%(refname)", "refs/exps/*/*/small", cwd=own_copy).stdout.split()
    manifest = run("git", "show", f"{reference}:reports/mine/pack.json", cwd=own_copy).stdout
    assert json.loads(manifest)["settings"]["short_side"] == 16
