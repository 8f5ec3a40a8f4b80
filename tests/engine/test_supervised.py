import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from mmaction.registry import MODELS
from mmengine.dataset import pseudo_collate
from support import REPOSITORY
from support.by_stage import redo
from support.videos import frame_numbers, write_numbered
from torch.testing import assert_close

from bcn_mm.core.errors import InputError
from bcn_mm.datasets import LabelledClips, collate_labelled
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.memory import read_memory
from bcn_mm.engine.supervised import build_supervised_runner
from bcn_mm.evaluation.protocols.finetune import fine_tune, run_baseline
from bcn_mm.formats import read_dataset
from bcn_mm.formats.groups import remembered
from bcn_mm.results.records import Record
from bcn_mm.study.configs import classifier_config
from bcn_mm.study.params import load_params
from bcn_mm.study.schema import Baseline

DEMO = load_params(REPOSITORY / "params.yaml")


@pytest.fixture
def benchmark(study):
    packed = study.packed_benchmark("ucf101")
    return replace(packed, protocol=replace(packed.protocol, splits=(1,)))


def config_of(study, name, tmp_path, **overrides):
    config = with_imports(classifier_config(study, name, 0, Path()))
    config.merge_from_dict({"work_dir": str(tmp_path), "method": {"name": name}, **overrides})
    return config


def test_a_flip_changes_the_label_with_the_picture(tmp_path):
    for name in ("Pushing left to right", "Pushing right to left", "Sitting upright"):
        write_numbered(tmp_path / name / "1.mp4", 4)
    pipeline = [
        {"type": "DecordInit"},
        {"type": "SampleFrames", "clip_len": 4},
        {"type": "DecordDecode"},
        {"type": "Flip", "flip_ratio": 1, "flip_label_map": {2: 0}},
    ]
    clips = LabelledClips(read_dataset(tmp_path, "folders"), np.arange(3), pipeline)
    assert [clips[index]["label"] for index in range(3)] == [1, 0, 2]
    assert frame_numbers(np.stack(clips[0]["imgs"])[:, :, ::-1]) == [0, 1, 2, 3]


@pytest.mark.parametrize("name", sorted({baseline.config for baseline in DEMO.comparisons.baselines.values()}))
def test_a_small_baseline_trains_and_its_checkpoint_scores_the_same(study, benchmark, tmp_path, name):
    config = config_of(study, name, tmp_path)
    trained = run_baseline(config, "ucf101", benchmark)
    scored = run_baseline(config, "ucf101", benchmark, str(tmp_path / "split1/epoch_2.pth"))
    assert (trained.splits[0].trained, trained.splits[0].scored, scored.splits[0].trained) == (12, 6, 0)
    assert scored.splits[0].predictions == trained.splits[0].predictions
    assert scored.hashes["weights"] == trained.hashes["weights"]


def test_fine_tuning_starts_from_the_checkpoint(study, benchmark, bcn_checkpoint, tmp_path):
    config = config_of(study, "finetune/small", tmp_path, **{"optim_wrapper.optimizer.lr": 0.0})
    record = fine_tune(config, "ucf101", benchmark, bcn_checkpoint)
    tuned = torch.load(tmp_path / "split1/epoch_2.pth", weights_only=False)["state_dict"]
    for name in ("backbone.stem.0.weight", "backbone.blocks.1.global_to_local.1.weight"):
        assert_close(tuned[name], load_checkpoint(bcn_checkpoint)["state_dict"][name], atol=0, rtol=0)
    assert (record.method["name"], record.protocol["name"]) == ("BCN", "finetune")


def test_workers_do_not_change_supervised_training(study, benchmark, tmp_path):
    configs = (config_of(study, "baselines/small/lgd", tmp_path, **{"train_dataloader.num_workers": n}) for n in (0, 2))
    first, second = (run_baseline(config, "ucf101", benchmark) for config in configs)
    assert first.hashes["weights"] == second.hashes["weights"]


def test_a_stock_config_loses_its_validation_and_its_best_checkpoint(study, tmp_path):
    config = config_of(study, "baselines/r2plus1d", tmp_path, **{"model.backbone.depth": 18})
    assert config.val_dataloader and config.default_hooks.checkpoint.save_best
    table = read_dataset(study.benchmark_pack("ucf101"), "pack")
    runner = build_supervised_runner(config, LabelledClips(table, table.rows("train"), []))
    assert runner.val_loop is None
    assert runner.cfg.default_hooks.checkpoint.save_best is None


@pytest.mark.slow
def test_any_mmaction2_config_and_checkpoint_is_one_entry(study, tmp_path):
    name = "mmaction::recognition/tsn/tsn_imagenet-pretrained-r50_8xb32-1x1x3-100e_kinetics400-rgb.py"
    small = {"model": {"backbone": {"depth": 18}, "cls_head": {"in_channels": 512, "num_classes": 3}}}
    small["test_dataloader"] = {"num_workers": 0}
    entry = Baseline("TSN", "ResNet-18", "none", "ucf101", name, "tsn.pth", splits=(1,))
    params = replace(
        study, root=tmp_path, comparisons=replace(study.comparisons, baselines={"tsn": entry}, supervised_recipe=small)
    )
    (tmp_path / "work").symlink_to(study.root / "work")
    model = MODELS.build({**with_imports(classifier_config(params, name, 0, Path())).model, "_scope_": "mmaction"})
    model.cls_head.fc_cls.weight.data.zero_(), model.cls_head.fc_cls.bias.data.copy_(torch.tensor([1, 0, 2]))
    torch.save({"state_dict": model.state_dict()}, tmp_path / "tsn.pth")
    # The stock test takes 25 frames of each video; one does here.
    pipeline = classifier_config(params, name, 0, Path()).to_dict()["test_dataloader"]["dataset"]["pipeline"]
    pipeline[1]["num_clips"] = 1
    small["test_dataloader"]["dataset"] = {"pipeline": pipeline}
    redo(params, "baseline", key="tsn")
    assert Record.load(params.baseline_records("tsn") / "seed0.json").splits[0].predictions == [[2, 0, 1]] * 6

    small["model"]["backbone"]["depth"] = 34
    with pytest.raises(InputError, match="cannot be loaded into this model"):
        redo(params, "baseline", key="tsn")


@pytest.mark.parametrize("widths", [(2, 2), (2, 3)])
def test_a_batch_leaves_a_worker_as_mmengine_collates_it(widths):
    samples = [{"inputs": torch.rand(width), "data_samples": f"sample {n}"} for n, width in enumerate(widths)]
    arrived, expected = pickle.loads(pickle.dumps(collate_labelled(samples))), pseudo_collate(samples)
    assert (type(arrived["inputs"]), arrived["data_samples"]) == (list, expected["data_samples"])
    torch.testing.assert_close(arrived["inputs"], expected["inputs"], rtol=0, atol=0)


def test_a_record_names_a_precision_other_than_float32(study, benchmark, tmp_path):
    configs = (config_of(study, "baselines/small/lgd", tmp_path, mixed_precision=one) for one in ("bfloat16", False))
    records = [run_baseline(config, "ucf101", benchmark) for config in configs]
    assert [record.training["settings"].get("precision") for record in records] == ["bfloat16", None]


@pytest.mark.parametrize("name", ["tsm", "nl_i3d"])
def test_channels_last_changes_the_layout_and_not_the_model(study, tmp_path, name):
    clips = LabelledClips(read_dataset(study.benchmark_pack("ucf101"), "pack"), np.arange(6), [])
    configs = (config_of(study, f"baselines/small/{name}", tmp_path, channels_last=one) for one in (False, True))
    plain, turned = (build_supervised_runner(config, clips).model.backbone for config in configs)
    assert [model.conv1.conv.weight.stride(1) == 1 for model in (plain, turned)] == [False, True]
    inputs = torch.randn((8, 3, 24, 24) if name == "tsm" else (2, 3, 8, 24, 24))
    assert_close(turned(inputs), plain(inputs), atol=1e-4, rtol=1e-4)


def test_a_fine_tuned_model_remembers_both_of_its_trainings(study, benchmark, bcn_checkpoint, tmp_path):
    config = config_of(study, "finetune/small", tmp_path)
    fine_tune(config, "ucf101", benchmark, bcn_checkpoint)
    tuned = str(tmp_path / "split1/epoch_2.pth")
    assert remembered(read_dataset(study.corpus_pack("small"), "pack"), read_memory(tuned)).all()
    # The second split tests what the first one trains on.
    second = replace(benchmark, protocol=replace(benchmark.protocol, splits=(2,)))
    with pytest.raises(InputError, match="was trained on 6 of the 6 clips to score"):
        run_baseline(config, "ucf101", second, tuned)
