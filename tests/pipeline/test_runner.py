import json
import re
import shutil

import psutil
import pytest
from ruamel.yaml import YAML
from support.chores import started
from support.own_study import replace_text

from bcn_mm.core.content import visible_files
from bcn_mm.pipeline.backend import Needs
from bcn_mm.pipeline.local import Machine, share_of

GB = 2**30


def outcome(run, folder, *words, succeeds=True):
    return json.loads(run("bcn-mm", "run", "--json", *words, cwd=folder, succeeds=succeeds).stdout)


def locked(folder):
    """As values, since DVC's own order of independent stages varies from run to run."""
    return YAML(typ="safe").load(folder / "dvc.lock")


@pytest.mark.slow
def test_outputs_and_lock_file_are_those_of_dvc_repro(run, chores, tmp_path):
    twin = shutil.copytree(chores, tmp_path / "twin", symlinks=True)
    done = run("bcn-mm", "run", "ablations", "--jobs", 2, cwd=chores)
    first, *_, last = re.findall(r"Finished \S+ in \S+ \(\d+ of \d+ stages, (.+)\)", done.stderr)
    assert (first, last) == ("time left not known yet", "about 0:00:00 left")
    run("dvc", "repro", "ablations", cwd=twin)

    assert locked(chores) == locked(twin)
    for folder in ("reports", "work/demo/checkpoints"):
        ours, theirs = (
            {path.relative_to(top): path.read_bytes() for path in visible_files(top / folder)} for top in (chores, twin)
        )
        assert ours == theirs != {}
    assert re.findall("Running stage '(.+)'", run("dvc", "repro", "ablations", cwd=chores).stdout) == ["keys"]
    assert outcome(run, twin, "ablations")["ran"] == []
    assert locked(chores) == locked(twin)


@pytest.mark.needs("two cores")
def test_independent_stages_run_side_by_side(run, chores):
    # Each chore waits for the other to start.
    (chores / "meet").touch()
    assert sorted(outcome(run, chores, "tidy", "--jobs", 2)["ran"]) == ["chore@a", "chore@b", "tidy@a", "tidy@b"]
    assert (chores / "reports/demo/b.txt").read_text() == "B"


@pytest.mark.slow
def test_a_failure_stops_only_what_depends_on_it_and_a_rerun_goes_on(run, chores):
    (chores / "a.broken").touch()
    first = outcome(run, chores, "tidy", "--jobs", 1, succeeds=False)
    assert (first["ran"], list(first["failed"]), first["blocked"]) == (["chore@b", "tidy@b"], ["chore@a"], ["tidy@a"])
    assert "a is broken" in first["failed"]["chore@a"]
    (chores / "a.broken").unlink()
    assert outcome(run, chores, "tidy")["ran"] == ["chore@a", "tidy@a"]
    assert run("bcn-mm", "run", "tidy", cwd=chores).stdout == "Everything is up to date.\n"


@pytest.mark.slow
def test_only_our_own_force_redoes_a_job_that_is_done(run, chores):
    outcome(run, chores, "tidy@a")
    (chores / "a.started").unlink()
    run("dvc", "repro", "--force", "tidy@a", cwd=chores)
    assert not (chores / "a.started").exists()
    run("bcn-mm", "run", "--force", "tidy@a", cwd=chores)
    assert (chores / "a.started").exists()


@pytest.mark.slow
@pytest.mark.parametrize("command", [("bcn-mm", "run"), ("dvc", "repro")])
def test_a_clone_with_other_code_and_other_work_measures_again_and_stays_clean(run, chores, tmp_path, command):
    outcome(run, chores, "tidy")
    # The chores now write other bytes under work/, which give the same reports.
    replace_text(chores / "my_chores.py", ".write_text(name)", ".write_text(name.upper())")
    (chores / ".gitignore").write_text((chores / ".gitignore").read_text() + "*.started\n")
    run("git", "add", "--all", cwd=chores)
    run("git", "commit", "--message", "Results", cwd=chores)
    run("git", "clone", chores, clone := tmp_path / "clone")
    said = run(*command, "tidy", cwd=clone).stdout
    assert (clone / "work/demo/chores/a.txt").read_text() == "A"
    assert run("git", "status", "--short", cwd=clone).stdout == ""
    assert command[0] == "dvc" or "all 2 stages have the same bits as the committed reports" in said


@pytest.mark.slow
def test_dvc_repro_runs_what_the_keys_say_and_nothing_else(run, chores):
    outcome(run, chores, "tidy")
    (chores / "work/demo/chores/b.txt").write_text("edited")
    said = run("dvc", "repro", "tidy", cwd=chores).stdout
    assert re.findall("Running stage '(.+)'", said) == ["keys", "chore@b", "tidy@b"]
    assert (chores / "work/demo/chores/b.txt").read_text() == "b"


@pytest.mark.slow
def test_a_run_with_nothing_to_do_loads_neither_torch_nor_dvc(run, chores):
    outcome(run, chores, "tidy")
    for options in (["tidy"], ["--dry"]):
        code = "import sys, atexit, bcn_mm.cli.main as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
        loaded = run("python", "-c", code, "run", *options, cwd=chores).stdout.split()
        assert "bcn_mm.pipeline.forecast" in loaded and not {"torch", "dvc"} & set(loaded)


@pytest.mark.slow
def test_a_second_run_gives_way_and_a_stopped_one_ends_its_stages(run, chores):
    with started(chores, "a") as (runner, (chore_id, _)):
        refusal = run("bcn-mm", "run", "tidy", cwd=chores, succeeds=False).stderr
        assert str(runner.pid) in refusal
        runner.terminate()
        assert runner.wait(60) != 0
        assert not psutil.pid_exists(int(chore_id)) or psutil.Process(int(chore_id)).status() == psutil.STATUS_ZOMBIE
    assert {"chore@a", "tidy@a"} <= set(outcome(run, chores, "tidy")["ran"])


@pytest.mark.slow
def test_a_stage_written_into_dvc_yaml_runs_too_and_survives_graph(run, chores):
    graph = YAML().load(chores / "dvc.yaml")
    graph["stages"]["copy"] = {"cmd": "cp reports/demo/a.txt a.txt", "deps": ["reports/demo/a.txt"], "outs": ["a.txt"]}
    YAML().dump(graph, chores / "dvc.yaml")
    run("bcn-mm", "graph", "--params", "params.yaml", cwd=chores)
    assert outcome(run, chores, "copy")["ran"] == ["chore@a", "tidy@a", "copy"]
    assert (chores / "a.txt").read_text() == "A"


@pytest.mark.slow
def test_a_stage_of_the_users_that_reads_our_work_needs_the_graph_and_then_follows_it(run, chores):
    graph, read = YAML().load(chores / "dvc.yaml"), "work/demo/chores/a.txt"
    graph["stages"]["copy"] = {"cmd": f"cp {read} a.txt", "deps": [read], "outs": ["a.txt"]}
    YAML().dump(graph, chores / "dvc.yaml")
    refusal = run("bcn-mm", "run", "copy", cwd=chores, succeeds=False).stderr
    assert "does not say that copy reads chore@a; run `bcn-mm graph`" in refusal
    run("bcn-mm", "graph", "--params", "params.yaml", cwd=chores)
    run("dvc", "repro", "copy", cwd=chores)
    assert (chores / "a.txt").read_text() == "a"


def test_a_wrong_target_is_named(run, chores):
    assert "no stage 'tiddy'; choose from " in run("bcn-mm", "run", "tiddy", cwd=chores, succeeds=False).stderr


@pytest.mark.parametrize(
    ("taken", "needs", "share"),
    [
        ([Machine(3, GB)], Needs("train", 1, GB), Machine(1, GB)),
        ([Machine(3, GB)], Needs("train", 2, GB), None),
        ([Machine(1, GB)], Needs("train", None, GB), None),
        ([Machine(2, GB)], Needs("data", None, GB), Machine(2, GB)),
        ([Machine(3, GB)], Needs("data", None, GB), None),
        ([Machine(1, 7 * GB)], Needs("train", 1, 2 * GB), None),
        ([], Needs("train", 9, 99 * GB), Machine(4, 99 * GB)),
    ],
)
def test_a_stage_waits_for_cores_and_memory_unless_it_is_alone(taken, needs, share):
    assert share_of(Machine(4, 8 * GB), taken, needs) == share


def test_a_stage_takes_one_free_gpu_and_a_launched_one_all():
    machine, first = Machine(8, 8 * GB, ("0", "1")), Machine(4, GB, ("0",))
    one, every = Needs("train", None, GB, uses_gpu=True), Needs("train", 1, GB, uses_gpu=True, launched=True)
    assert share_of(machine, [first], one) == Machine(4, GB, ("1",))
    assert share_of(machine, [Machine(1, GB, ("0",)), Machine(1, GB, ("1",))], one) is None
    assert share_of(machine, [first], every) is None
    assert share_of(machine, [], every).gpus == ("0", "1")
    assert share_of(machine, [first], Needs("report", 1, GB)).gpus == ()
