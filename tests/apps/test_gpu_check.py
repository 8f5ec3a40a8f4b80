import json
import math
import os
import signal
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from mmengine.optim import OptimWrapper
from typer.testing import CliRunner

from bcn_mm.apps.gpu_check import feeding, inference, training, verdicts
from bcn_mm.apps.gpu_check.checks import Trial, checks_for
from bcn_mm.apps.gpu_check.sample import pretraining_config, write_sample
from bcn_mm.apps.gpu_check.verdicts import Verdict, judge, run_trials
from bcn_mm.apps.gpu_check.worker import Device, Worker, WorkFailed, describe_device, find_device, visible_cards
from bcn_mm.cli.main import app
from bcn_mm.core.device import batch_scale
from bcn_mm.core.errors import InputError
from bcn_mm.engine import RunningTargetsHook
from bcn_mm.engine.precision import CpuAmpOptimWrapper
from bcn_mm.engine.train import build_runner
from bcn_mm.networks import speed as step_speed

CHECKS = {check.name: check for check in checks_for("cpu")}
COMPARED = sorted({(name, figure.name) for name, check in CHECKS.items() for figure in check.figures})


@pytest.fixture(scope="module")
def honest():
    return run_trials("cpu", find_device("cpu"))


@pytest.fixture
def outcomes(honest):
    return deepcopy(honest)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    write_sample(folder := tmp_path_factory.mktemp("sample"))
    return folder


@pytest.fixture
def command(monkeypatch):
    """Runs the command on given outcomes."""

    def command(outcomes, *options):
        monkeypatch.setattr("bcn_mm.apps.gpu_check.worker.find_device", lambda asked: outcomes.device)
        monkeypatch.setattr(verdicts, "run_trials", lambda asked, device: outcomes)
        return CliRunner().invoke(app, ["check-gpu", *options])

    return command


def failures(outcomes):
    return {verdict.name: verdict.reason for verdict in judge(outcomes) if verdict.status == "failed"}


@pytest.mark.slow
def test_the_cpu_passes_every_check(honest, command):
    assert failures(honest) == {}
    done = command(honest, "--json")
    report = json.loads(done.stdout)
    assert (done.exit_code, report["passed"], report["device"]["type"]) == (0, True, "cpu")
    assert [check["status"] for check in report["checks"]] == ["passed"] * 12
    assert report["checks"][-1]["speed"]["clips_per_second"] > 0
    assert command(honest).stdout.endswith("GFLOP/s\n12 passed, 0 failed, 0 skipped.\n")


@pytest.mark.slow
@pytest.mark.parametrize("corrupt", [lambda a: 0.8 * a + (a == 0) * 1e-6, lambda a: a * np.nan, lambda a: a[1:]])
@pytest.mark.parametrize(("name", "array"), COMPARED)
def test_a_corrupted_result_fails_its_own_check_alone(outcomes, name, array, corrupt):
    found = outcomes.on_device[CHECKS[name].trial]
    found[array] = corrupt(found[array])
    failed = failures(outcomes)
    assert list(failed) == [name]
    assert array in failed[name]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "array"), [pair for pair in COMPARED if pair[1] not in ("skipped update", "loss scale")]
)
def test_right_values_in_the_wrong_places_fail(outcomes, name, array):
    found = outcomes.on_device[CHECKS[name].trial]
    found[array] = np.roll(found[array], 1, axis=0)
    assert list(failures(outcomes)) == [name]


def forget_running_targets(patch):
    patch.setattr(RunningTargetsHook, "after_load_checkpoint", lambda *_, **__: None)


def forget_optimiser(patch):
    patch.setattr(CpuAmpOptimWrapper, "load_state_dict", lambda *_: None)


def double_the_gradients(patch):
    # Through our own method, without which oneDNN's bfloat16 gradients are a matter of chance.
    backward = CpuAmpOptimWrapper.backward
    patch.setattr(CpuAmpOptimWrapper, "backward", lambda self, loss: backward(self, 2 * loss))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "name", "figures"),
    [
        (forget_running_targets, "resuming", ["running targets"]),
        (forget_optimiser, "resuming", ["last update", "loss scale"]),
        (double_the_gradients, "fine-tuning in bfloat16", ["length of update"]),
    ],
)
def test_a_fault_in_the_training_code_is_found(outcomes, sample, monkeypatch, fault, name, figures):
    fault(monkeypatch)
    trial = CHECKS[name].trial
    outcomes.on_device[trial] = trial.function(sample, *trial.arguments)
    assert all(figure in failures(outcomes)[name] for figure in figures)


def test_a_run_that_stays_in_float32_does_not_pass_for_float16(sample, monkeypatch):
    monkeypatch.setattr(CpuAmpOptimWrapper, "optim_context", OptimWrapper.optim_context)
    with pytest.raises(RuntimeError, match=r"computed in .*float32"):
        training.finetune(sample, "float16")


def test_a_checkpoint_is_not_read_onto_the_card(sample, monkeypatch):
    config = pretraining_config(sample, "float32")
    config.merge_from_dict({"train_cfg.stages": [1], "train_dataloader.num_workers": 0, "resume": True})
    build_runner(config).train()
    runner = build_runner(config)
    # Nothing can be copied out of a tensor on this device.
    monkeypatch.setattr("mmengine.runner.runner.get_device", lambda: "meta")
    runner.train()
    assert runner.iter == 2


@pytest.mark.slow
def test_a_failure_hides_no_other_check_and_exits_with_1(outcomes, command):
    outcomes.on_device[CHECKS["pre-training in float16"].trial] = "RuntimeError: CUDA error"
    outcomes.on_cpu[CHECKS["SVM"].reference] = "MemoryError"
    outcomes.on_device[CHECKS["features"].trial]["features"][3, 0] = np.inf
    done = command(outcomes)
    assert done.exit_code == 1
    for text in ("CUDA error", "the CPU gave no reference: MemoryError", "not finite", "9 passed, 3 failed"):
        assert text in done.stdout
    assert json.loads(command(outcomes, "--json").stdout, parse_constant=pytest.fail)["passed"] is False


@pytest.mark.slow
def test_a_card_without_bfloat16_skips_those_checks(honest, command, monkeypatch):
    def answer(worker, function, folder=None, *arguments):
        if function is describe_device:
            return Device("cuda", "Slide rule", False, "2.6")
        assert "bfloat16" not in arguments
        trial = Trial(function, ("float32",) if function is inference.speed else arguments)
        return (honest.on_device if worker.cards else honest.on_cpu)[trial]

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(Worker, "call", answer)
    done = command(run_trials("cuda", find_device("cuda")))
    assert (done.exit_code, done.stdout.count("Slide rule has no bfloat16")) == (0, 3)
    assert "10 passed, 0 failed, 3 skipped" in done.stdout


@pytest.mark.slow
def test_without_a_card_there_is_one_message(run):
    done = run("bcn-mm", "check-gpu", "--json", succeeds=False, variables={"CUDA_VISIBLE_DEVICES": ""})
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert "finds no GPU" in done.stderr


def test_a_device_counts_within_the_cards_that_a_scheduler_gave(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,GPU-7f")
    assert list(map(visible_cards, ["cuda", "cuda:1", "cuda:2", "cpu"])) == ["4", "GPU-7f", "", ""]
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert visible_cards("cuda:2") == "2"
    with pytest.raises(InputError, match="cuda, cuda:N or cpu"):
        visible_cards("gpu")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("work", "cause"),
    [([math.sqrt, -1], "ValueError"), ([os._exit, 7], r"crashed \(exit code 7\)"), ([signal.pause], "within")],
)
def test_work_goes_on_in_a_new_process_after_a_failure(work, cause):
    with Worker("3") as worker:
        first = worker.call(os.getpid)
        limit = worker.time_limit
        worker.time_limit = 0.2 if cause == "within" else limit
        with pytest.raises(WorkFailed, match=cause):
            worker.call(*work)
        worker.time_limit = limit
        assert worker.call(os.getpid) not in (first, os.getpid())
        assert worker.call(os.getenv, "CUDA_VISIBLE_DEVICES") == "3"


def test_what_a_trial_prints_stays_out_of_the_report(capfd):
    with Worker("") as worker:
        worker.call(os.write, 1, b"chatter")
    assert tuple(capfd.readouterr()) == ("", "chatter")


def test_the_timed_batch_is_halved_until_it_fits(monkeypatch):
    def fits_five(batch, dtype):
        if batch > 5:
            raise torch.OutOfMemoryError
        return {"batch": batch}

    monkeypatch.setattr(inference, "_speed_at", fits_five)
    with torch.backends.cudnn.flags(enabled=True):
        assert inference.speed(None, "float16") == {"batch": 4}


def test_the_rate_of_decoding_follows_from_the_clips_and_the_seconds(tmp_path, monkeypatch):
    monkeypatch.setattr(feeding, "FRAMES", 10)
    monkeypatch.setattr(feeding, "default_workers", lambda: 2)
    monkeypatch.setattr(feeding, "perf_counter", iter([3.0, 11.0]).__next__)
    speed = {name: value.item() for name, value in feeding.feed(tmp_path).items()}
    assert speed == {"workers": 2, "clips_per_second": 2 * feeding.CLIPS_A_WORKER / 8}
    assert str(Verdict("", "passed", speed=speed)).endswith("4.0 clips a second reach the device, from 2 workers")


def test_a_larger_card_gets_larger_batches(monkeypatch):
    def scale(gigabytes):
        card = SimpleNamespace(total_memory=gigabytes * 2**30)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
        return batch_scale("cuda")

    assert (batch_scale("cpu"), scale(2), scale(24), scale(141)) == (1, 1, 6, 16)


def test_speed_follows_from_the_work_and_the_seconds(monkeypatch):
    monkeypatch.setattr(step_speed, "in_turns", lambda *_, turns: [0.5, 2.0])
    network = torch.nn.Conv3d(3, 5, 1, bias=False)
    step = step_speed.TrainingStep(network, step_speed.random_clips(4, 2, 3, "cpu"), torch.float32)
    # A product and a sum for each weight and position, forward and for the weights' gradient.
    assert step.count_flops() == 2 * (3 * 5) * (4 * 2 * 3 * 3) * 2
    (measured,) = step_speed.measure_speeds([step], 2048**3 // 4, turns=1)
    assert (measured.clips_per_second, measured.matrix_gflops, measured.share_of_matrix_rate) == (8, 2048**3 / 1e9, 0.5)
