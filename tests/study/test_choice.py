"""The paper's profile runs what it can: `run --table` and `--benchmark`, and what `doctor` says of the rest."""

import json
import re
import shutil
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import REPOSITORY
from support.commands import invoke
from support.mirror import serving, tiny_ucf101
from support.tiny_models import write_image_model

from bcn_mm import InputError
from bcn_mm.pipeline.perform import launcher
from bcn_mm.pipeline.slurm import resources_of
from bcn_mm.study.choice import Choice, needs_of
from bcn_mm.study.lacking import how_to_get
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import stages_of

PARAMS = "profiles/paper/params.yaml"
RUN = ("run", "--params", PARAMS)
PAPER = load_params(REPOSITORY / PARAMS)


@pytest.fixture
def paper(tmp_path, monkeypatch):
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    (tmp_path / ".dvc").mkdir()
    shutil.copytree(REPOSITORY / "profiles/paper", tmp_path / "profiles/paper")
    monkeypatch.chdir(tmp_path)
    return load_params(Path(PARAMS))


@pytest.fixture(autouse=True)
def mirror():
    with serving() as mirror:
        yield mirror


def test_table_4_needs_only_kinetics_for_public_models_and_released_baselines(paper):
    ready, lgd, ours = needs_of(Choice(paper, [4]).cells)
    released = [f"baseline.{name}" for name in ("r2plus1d", "i3d", "nl_i3d", "tsm", "slowfast")]
    assert (ready["rows"], ready["lacks"], ready["trains"]) == (["dinov2", "resnet", *released], ["kinetics400"], False)
    assert (lgd["rows"], lgd["made_by"]) == (["baseline.lgd"], "--train --benchmark k400")
    # A corpus is cleared of copies of every benchmark.
    assert ours["lacks"] == ["hmdb51", "kinetics400", "ssv1", "ssv2", "ucf101", "yovo"]

    (paper.data / "kinetics400").mkdir(parents=True)
    (paper.data / "kinetics400/.unfinished").touch()
    assert Choice(paper, [4]).cells[0].lacks == ("kinetics400",)
    (paper.data / "kinetics400/val.csv").touch()
    assert Choice(paper, [4]).cells[0].lacks == ()


def test_each_lacking_folder_has_its_way(paper):
    ways = {folder: how_to_get(paper, folder) for folder in ("ucf101", "ssv2", "ssv1", "yovo")}
    assert ways["ucf101"] == "UCF101, about 7 GB: bcn-mm run get@ucf101"
    assert ways["ssv2"].endswith("bcn-mm get ssv2 --from DOWNLOADED --out data/paper/ssv2")
    assert ways["yovo"].endswith("bcn-mm fetch data/paper/yovo")
    assert ways["ssv1"].startswith("no command gets it")


@pytest.mark.parametrize(
    ("words", "typed", "message"),
    [
        (["--table", 5], None, "--yes agrees"),
        (["--benchmark", "ucf101"], "n\n", "dinov2, resnet on ucf101: needs the data in ucf101"),
        (["pack_benchmark@hmdb51"], None, "data/paper/hmdb51 does not hold hmdb51, and nothing was downloaded"),
        (["--yes"], None, "bcn-mm get ssv2 --from"),
        (["--table", 2, "--yes"], None, "needs training and the data in"),
        (["--table", 7], None, "has no Table 7"),
        (["--benchmark", "ucf"], None, "no benchmarks.ucf"),
        (["summary", "--table", 5], None, "take the place of stages' names"),
    ],
)
def test_a_run_that_cannot_start_downloads_and_writes_nothing(paper, mirror, words, typed, message):
    with pytest.raises(InputError, match=message):
        invoke(*RUN, *words, "--mirror", mirror.url, typed=typed)
    assert (mirror.asked, paper.data.exists(), paper.work.exists()) == ([], False, False)


def test_a_table_waits_for_no_other_tables_data(paper, monkeypatch):
    monkeypatch.setattr("bcn_mm.pipeline.arguments.model_revision", str)
    due = {one["stage"] for one in json.loads(invoke(*RUN, "--benchmark", "hmdb51", "--dry", "--json").stdout)}
    work = {name for name in due if name.startswith(("get", "pack", "score", "base", "dedup", "transfer", "eval"))}
    assert work == {"get@hmdb51", "pack_benchmark@hmdb51", "score_model@dinov2", "score_model@resnet"}


@pytest.mark.parametrize(("gpus", "is_launched"), [(0, False), (1, False), (8, True)])
def test_the_profiles_launch_fits_any_machine(monkeypatch, gpus, is_launched):
    monkeypatch.setattr("bcn_mm.core.device.count_gpus", lambda: gpus)
    assert launcher(PAPER.launch).startswith("torchrun") == is_launched == bool(launcher(PAPER.launch))
    assert launcher("srun") == "srun"


def test_the_docs_slurm_example_gives_a_gpu_to_each_stage_that_uses_one():
    (example,) = re.findall(
        r"```yaml\n(default:.*?)```", (REPOSITORY / "docs/reference/running.md").read_text(), re.DOTALL
    )
    resources, gpus = YAML(typ="safe").load(example), {}
    for stage in stages_of(PAPER):
        options = resources_of(resources, stage.declared.kind, stage.name)
        assert (options["partition"] == "gpu") == ("gpus_per_node" in options)
        gpus[stage.declared.name] = options.get("gpus_per_node", 0)
    one_process = {"prototypes", "zero_shot", "retrieval"}
    training = {"from_scratch", "first_stage", "second_stage", "pretrain", "baseline", "transfer"}
    assert {name for name in gpus if gpus[name] > 1} == training
    assert {name for name in gpus if gpus[name] == 1} == {*one_process, "evaluate", "score_model", "diagnose"}
    assert resources.keys() <= {"default", "data", "text", "train", "score", "report", *gpus}


@pytest.mark.slow
def test_one_command_goes_from_no_data_to_table_5_and_the_next_keeps_it(run, new_study, mirror, monkeypatch):
    monkeypatch.chdir(new_study)
    mirror.files = tiny_ucf101()
    write_image_model(new_study / "tiny", 16)
    values = YAML().load(Path(PARAMS))
    values["models"] = {"tiny": {"name": "Tiny", "model": "tiny"}}
    values["benchmarks"]["hmdb51"]["source"]["format"] = "ucf101"
    YAML().dump(values, Path(PARAMS))

    def measured():
        rows = [line.split(" | ") for line in Path("reports/paper/table5_comparison.md").read_text().splitlines()]
        cells = ((row[0], column, row[4 + column]) for row in rows if len(row) > 5 for column in (0, 1))
        return {(name, column): cell.split()[0] for name, column, cell in cells if cell[0].isdigit()}

    def run_paper(*words):
        # A stage that took no notice of the mirror would still reach nothing else.
        variables = {"https_proxy": mirror.url, "no_proxy": "127.0.0.1"}
        return json.loads(run("bcn-mm", *RUN, *words, "--json", variables=variables).stdout)

    outcome = run_paper("--benchmark", "ucf101", "--yes", *mirror.options())
    assert [need["trains"] for need in outcome["left_out"]] == [True]
    # The third split tests a red clip that is green.
    first = measured()
    assert first.keys() == {("| Chance", 0), ("| Tiny", 0)} and first["| Tiny", 0] == "83.3"

    own = shutil.copytree("data/paper/ucf101", "data/paper/hmdb51", ignore=shutil.ignore_patterns(".*"))
    before = {path: path.stat().st_mtime_ns for path in Path(own).rglob("*")}
    mirror.asked.clear()
    run_paper("--benchmark", "hmdb51")
    assert measured() == first | {(name, 1): cell for (name, _), cell in first.items()}
    assert (mirror.asked, {path: path.stat().st_mtime_ns for path in Path(own).rglob("*")}) == ([], before)
    assert run_paper("--table", 5)["ran"] == []
    assert json.loads(invoke("verify", "--params", PARAMS, "--json").stdout)[0]["problems"] == []


def test_a_frozen_study_has_no_such_choice():
    with pytest.raises(InputError, match="name a stage"):
        Choice(load_params(REPOSITORY / "profiles/real/params.yaml"), [3])
