from dataclasses import replace
from pathlib import Path

import pytest
from mmengine.hooks import RuntimeInfoHook
from ruamel.yaml import YAML
from support.by_stage import redo
from torch.testing import assert_close

from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.study.params import load_params
from bcn_mm.study.schema import Pretraining, Transfer

HOOKS = ("StageSwitchHook", "RunningTargetsHook", "CalibrationMonitorHook", "KillHook")


@pytest.fixture
def own(study, tmp_path):
    """The tiny profile with a work folder of its own, saving every other iteration."""
    (tmp_path / "work/demo").mkdir(parents=True)
    for name in ("configs", "work/demo/packs", "work/demo/prototypes"):
        (tmp_path / name).symlink_to(study.root / name)
    return replace(study, root=tmp_path, recipe={**study.recipe, "default_hooks": {"checkpoint": {"interval": 2}}})


@pytest.fixture
def steps(monkeypatch):
    """Lists the iterations that run, and interrupts once before each one in `stops`."""

    class Steps(list):
        stops = ()

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter in taken.stops:
            taken.stops = [stop for stop in taken.stops if stop != runner.iter]
            raise KeyboardInterrupt
        taken.append(runner.iter)
        original(self, runner, batch_idx, data_batch)

    taken, original = Steps(), RuntimeInfoHook.before_train_iter
    monkeypatch.setattr(RuntimeInfoHook, "before_train_iter", before_train_iter)
    return taken


def train_method(params, group, method, seed):
    """`group` is one of the two stages, or a corpus to run both on."""
    if group == "first_stage":
        redo(params, group, seed=seed)
    elif group == "second_stage":
        redo(params, group, method=method, seed=seed)
    else:
        redo(params, "pretrain", run=Pretraining(method, group), seed=seed)
    return params.checkpoint(group, seed, method)


def run_transfer(params, group, method, seed):
    redo(params, "transfer", run=Transfer(method, group, ("finetune",)), seed=seed)


def assert_same(checkpoint, other, *parts):
    for part in ("state_dict", "monitor", *parts):
        assert_close(checkpoint[part], other[part], atol=0, rtol=0)


@pytest.mark.slow
def test_dvc_repro_carries_on_after_sigkill(run, new_study, write_tiny_params):
    path = write_tiny_params(new_study)
    plain, values = load_params(path), YAML(typ="safe").load(path)
    values["recipe"]["custom_imports"] = {"imports": ["bcn_mm.engine", "support.killer"]}
    values["recipe"]["custom_hooks"] = [{"type": name} for name in HOOKS]
    values["recipe"]["default_hooks"]["checkpoint"]["interval"] = 2
    for moment in ("before3", "saving10", "before13"):
        (new_study / f"kill-{moment}").touch()
    for workers, survives in ((0, False), (2, False), (2, False), (2, True)):
        values["recipe"]["train_dataloader"]["num_workers"] = workers
        YAML().dump(values, path)
        variables = {"PYTHONPATH": str(Path(__file__).parents[1])}
        run("dvc", "repro", "second_stage", cwd=new_study, succeeds=survives, variables=variables, cold=True)
    expected = [0, 1, 2, *range(2, 10), *range(8, 13), 12, 13, 14]
    assert list(map(int, (new_study / "steps").read_text().split())) == expected
    assert not list(new_study.rglob("*.partial"))

    resumed = load_checkpoint(plain.checkpoint("second_stage", 0, "bcn"))
    train_method(plain, "first_stage", "qs_ts", 0)
    assert_same(resumed, load_checkpoint(train_method(plain, "second_stage", "bcn", 0)), "running_targets", "snapshots")


def test_other_settings_start_afresh_and_leave_the_interrupted_run(own, steps, capsys):
    steps.stops = [5]
    with pytest.raises(KeyboardInterrupt):
        train_method(own, "small", "bcn", 0)
    train_method(replace(own, calibration={**own.calibration, "momentum": 0.5}), "small", "bcn", 0)
    assert "made under other settings" in capsys.readouterr().err
    train_method(own, "small", "bcn", 0)
    assert steps == [*range(5), *range(15), *range(4, 15)]


def test_another_first_stage_is_not_resumed(own, steps):
    train_method(own, "first_stage", "qs_ts", 0)
    steps.stops = [9]
    with pytest.raises(KeyboardInterrupt):
        train_method(own, "second_stage", "bcn", 0)
    train_method(own, "first_stage", "qs_ts", 1).replace(own.checkpoint("first_stage", 0, "qs_ts"))
    steps.clear()
    train_method(own, "second_stage", "bcn", 0)
    assert steps == list(range(6, 15))


@pytest.mark.slow
def test_cpd_and_fine_tuning_resume_exactly(own, steps):
    # Dropout and accumulation are on, since they are what a resume could get wrong.
    recipe = {**own.comparisons.supervised_recipe, "model": {"cls_head": {"dropout_ratio": 0.5}}}
    recipe |= {"train_cfg": {"max_epochs": 3}, "train_dataloader": {"batch_size": 2, "num_workers": 0}}
    recipe |= {"auto_scale_lr": {"base_batch_size": 8}}
    transfer = (Transfer("cpd", "small", ("finetune",)),)
    own = replace(own, comparisons=replace(own.comparisons, supervised_recipe=recipe, transfer=transfer))
    whole = load_checkpoint(train_method(own, "small", "cpd", 0))
    record = own.transfer_records("small", "cpd", 0) / "finetune.ucf101.json"
    run_transfer(own, "small", "cpd", 0)
    tuned = record.read_text()

    for stage in (train_method, run_transfer):
        steps.clear()
        steps.stops = [5, 9]
        for _ in range(2):
            with pytest.raises(KeyboardInterrupt):
                stage(own, "small", "cpd", 0)
        stage(own, "small", "cpd", 0)
        assert steps[:12] == [*range(5), *range(4, 9), 8, 9]
    assert_same(load_checkpoint(own.checkpoint("small", 0, "cpd")), whole)
    assert record.read_text() == tuned
