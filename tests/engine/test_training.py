import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from mmaction.registry import HOOKS
from mmengine.hooks import Hook
from support import REPOSITORY
from torch.testing import assert_close

from bcn_mm.core.errors import InputError
from bcn_mm.core.settings import parse_settings
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import load_config
from bcn_mm.engine.loop import StageSchedule
from bcn_mm.engine.monitor import firing_rates
from bcn_mm.engine.train import build_runner
from bcn_mm.study.params import load_params
from bcn_mm.study.single_config import profile_config
from bcn_mm.video.shards import Shards

DEMO = load_params(REPOSITORY / "params.yaml")
HOOK_NAMES = ("StageSwitchHook", "RunningTargetsHook", "CalibrationMonitorHook")


@HOOKS.register_module()
class InterruptHook(Hook):
    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if batch_idx == 11:
            raise KeyboardInterrupt


def assert_identical(path, other, parts=("state_dict", "running_targets")):
    first, second = load_checkpoint(path), load_checkpoint(other)
    for part in parts:
        assert_close(first[part], second[part], atol=0, rtol=0)


def curve(path, name="loss"):
    return [point[name] for point in load_checkpoint(path)["monitor"]["curves"]]


def test_the_seeded_loss_curve(train_tiny, monkeypatch):
    def drawn_clip(shards, row):
        frames = np.random.default_rng(row).integers(128, size=(20, 32, 38, 3), dtype=np.uint8)
        frames[..., row % 3] += 100
        return SimpleNamespace(frames=1, read=lambda indices: frames[indices])

    # Drawn frames keep the codec's build out of it. The figures were recorded from this code, and a refactor must
    # not move them; the tolerance allows for another CPU's rounding.
    monkeypatch.setattr(Shards, "clip", drawn_clip)
    losses = curve(train_tiny("bcn", {"train_cfg.first.lr": 0.01}))
    assert losses == pytest.approx([2.1836, 2.1108, 2.0732, 1.9975, 1.8973], rel=0.003)


def test_calibration_starts_with_stage_2(bcn_checkpoint):
    assert curve(bcn_checkpoint, "stage") == [1, 1, 2, 2, 2]
    for branch in ("t2q", "q2t"):
        assert curve(bcn_checkpoint, branch)[:2] == [0, 0]
        assert sum(curve(bcn_checkpoint, branch)) > 0
    assert_close(load_checkpoint(bcn_checkpoint)["running_targets"]["targets"].sum(dim=1), torch.ones(36))


@pytest.mark.slow
@pytest.mark.parametrize("method", sorted({*DEMO.methods.from_scratch, *DEMO.methods.second_stage} - {"untrained"}))
def test_every_method_learns_on_the_same_budget(train_tiny, method):
    path = train_tiny(method, {"train_cfg.first.epochs": 20, "train_cfg.second.epochs": 1})
    assert load_checkpoint(path)["meta"]["iter"] == 21 * 3
    assert sum(curve(path)[15:20]) < 0.99 * sum(curve(path)[:5])
    fired = {branch for branch, rate in firing_rates(load_checkpoint(path)["monitor"]["curves"]).items() if rate}
    assert fired <= {"bcn_q": {"t2q"}, "bcn_t": {"q2t"}, "qs_ts": set()}.get(method, {"t2q", "q2t"})


@pytest.mark.slow
def test_a_compiled_backbone_trains_to_the_same_weights_under_the_same_names(train_tiny, bcn_checkpoint):
    graphs = []

    def counting(graph, inputs):
        graphs.append(graph)
        return graph.forward

    with torch.compiler.set_stance(force_backend=counting):
        assert_identical(train_tiny("bcn", {"compile_backbone": True}), bcn_checkpoint)
    assert len(graphs) == 1


def test_workers_do_not_change_a_run_but_the_seed_does(train_tiny, bcn_checkpoint):
    assert_identical(train_tiny("bcn", {"train_dataloader.num_workers": 2}), bcn_checkpoint)
    assert curve(train_tiny("bcn", {"randomness.seed": 1})) != curve(bcn_checkpoint)


def test_stage_2_from_a_shared_first_stage_equals_one_run(train_tiny, bcn_checkpoint):
    first = train_tiny("qs_ts", {"train_cfg.stages": [1]})
    second = train_tiny("bcn", {"train_cfg.stages": [2], "load_from": str(first)})
    assert_identical(second, bcn_checkpoint)
    assert curve(second) == curve(bcn_checkpoint)


def test_bcn_that_never_fires_is_qs_ts(train_tiny):
    silent = train_tiny("bcn", {"model.cls_head.calibration": {"query_threshold": 9, "text_threshold": 9}})
    assert_identical(silent, train_tiny("qs_ts"), ["state_dict"])


@pytest.mark.parametrize("store", ["exact", "bounded"])
def test_an_interrupted_run_resumes_with_its_running_targets(train_tiny, tmp_path, store):
    form = {"model.cls_head.calibration.store": store}
    options = {**form, "work_dir": str(tmp_path), "default_hooks.checkpoint.interval": 5, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        train_tiny("bcn", {**options, "custom_hooks": [{"type": name} for name in (*HOOK_NAMES, "InterruptHook")]})
    assert load_checkpoint(tmp_path / "checkpoint.pth")["meta"]["iter"] == 10
    with pytest.raises(InputError, match="other settings"):
        train_tiny("bcn", {**options, "train_cfg.second.lr": 0.1})
    resumed, whole = train_tiny("bcn", options), train_tiny("bcn", form)
    assert_identical(resumed, whole)
    assert curve(resumed) == curve(whole)


def test_a_failed_save_leaves_the_last_checkpoint_whole(train_tiny, bcn_checkpoint, tmp_path, monkeypatch):
    def fill_the_disk(_, file):
        file.write(b"half")
        raise OSError("No space left on device")

    shutil.copy(bcn_checkpoint, tmp_path)
    monkeypatch.setattr(torch, "save", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        train_tiny("bcn", {"work_dir": str(tmp_path)})
    assert_identical(tmp_path / "checkpoint.pth", bcn_checkpoint)


def test_training_from_unpacked_files_skips_and_counts_broken_ones(train_tiny, study, tmp_path):
    corpus = shutil.copytree(study.data / "corpus", tmp_path / "corpus")
    listed = corpus / "generated_video.csv"
    listed.write_text(listed.read_text().partition("copy")[0])
    source = {"train_dataloader.dataset": {"path": str(listed), "format": "yovo"}}
    (corpus / "videos/gen000003.mp4").write_text("<html>")
    checkpoint = load_checkpoint(train_tiny("bcn", source))
    assert checkpoint["bcn_mm"]["corpus"]["unreadable"] == 1
    assert checkpoint["running_targets"]["targets"].sum(dim=1)[3] == 0
    for number in range(4, 8):
        (corpus / f"videos/gen00000{number}.mp4").unlink()
    with pytest.raises(InputError, match="5 of 36 clips are unreadable"):
        train_tiny("bcn", source)


def test_prototypes_of_another_corpus_are_refused(train_tiny, study):
    with pytest.raises(InputError, match="other queries or titles"):
        train_tiny("bcn", {"train_dataloader.dataset": {"path": str(study.listed_pack("small"))}})


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"train_cfg.stages": [2]}, "needs the first stage's checkpoint"),
        ({"train_cfg.first.epoch": 3}, "train_cfg.first: epoch: unknown key"),
        ({"model.cls_head.calibration.rule": "caffe"}, "paper, released"),
        ({"train_cfg.total_batch": 64}, "36 readable clips"),
        ({"model.backbone.width": 8}, "unexpected keyword argument 'width'"),
        ({"train_cfg.first.lr": 1e12}, "diverged"),
    ],
)
def test_bad_settings_are_named(train_tiny, overrides, message):
    with pytest.raises(InputError, match=message):
        train_tiny("bcn", overrides)


def test_accumulation_takes_the_same_step_as_one_pass(train_tiny, monkeypatch):
    # Batch statistics would differ between one pass and three, so normalisation is taken out.
    monkeypatch.setattr(torch.nn.BatchNorm3d, "forward", lambda _, maps: maps)
    options = {"model.cls_head.dropout_ratio": 0, "train_cfg.first.lr": 0.01}
    whole, pieces = (
        load_checkpoint(train_tiny("bcn", {**options, "train_dataloader.batch_size": size})) for size in (12, 5)
    )
    assert pieces["bcn_mm"]["settings"]["optimizer"]["accumulative_counts"] == 3
    for part in ("state_dict", "running_targets"):
        assert_close(pieces[part], whole[part], atol=1e-5, rtol=1e-3)


def test_a_finished_run_is_no_first_stage(train_tiny, bcn_checkpoint):
    with pytest.raises(InputError, match="stage 1 ends at 6"):
        train_tiny("bcn", {"train_cfg.stages": [2], "load_from": str(bcn_checkpoint)})


def test_the_papers_schedule():
    config = load_config(REPOSITORY / "configs/bcn.py")
    first, second = (parse_settings(StageSchedule, dict(config.train_cfg[name]), name) for name in ("first", "second"))
    length = first.length(2_958_092 // config.train_cfg.total_batch)
    assert length == 36 * 11_555
    rates = [first.learning_rate(iteration, length) for iteration in (0, 199_999, 200_000, 400_000)]
    assert rates == pytest.approx([0.08, 0.08, 0.008, 0.0008])
    assert second.learning_rate(0, length) == 0.008


def test_the_released_schedule_reaches_the_optimiser(study, tmp_path):
    config = load_config(study.config("bcn_released_schedule"))
    assert config.train_cfg.second.iterations == 420_000
    config = profile_config(study, study.config("bcn_released_schedule"))
    config.merge_from_dict({"work_dir": str(tmp_path), "train_cfg.second.iterations": 2, "log_level": "ERROR"})
    runner = build_runner(config)
    runner.train()
    decayed, undecayed = runner.optim_wrapper.optimizer.param_groups
    assert (decayed["lr"], decayed["nesterov"], decayed["weight_decay"]) == (pytest.approx(0.004), True, 1e-4)
    assert undecayed["weight_decay"] == 0
    assert runner.optim_wrapper.clip_grad_kwargs == {"max_norm": 160}
