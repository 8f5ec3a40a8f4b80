import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from mmaction.registry import MODELS
from mmengine.registry import PARAM_SCHEDULERS
from support import REPOSITORY
from support.videos import write_numbered
from torch.nn.modules.module import register_module_forward_hook

from bcn_mm.datasets import LabelledClips
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.supervised import total_batch
from bcn_mm.engine.train import build_runner
from bcn_mm.formats import read_dataset
from bcn_mm.formats.yovo import write_yovo
from bcn_mm.study.configs import classifier_config
from bcn_mm.study.doctor import examine
from bcn_mm.study.params import load_params
from bcn_mm.study.single_config import profile_config

PAPER = load_params(REPOSITORY / "profiles/paper/params.yaml")
METHODS = sorted(
    {*PAPER.methods.from_scratch, *PAPER.methods.second_stage, *(r.method for r in PAPER.comparisons.pretrain)}
)
SUPERVISED = sorted(
    {b.finetune for b in PAPER.benchmarks.values()} | {b.config for b in PAPER.comparisons.baselines.values()}
)


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    write_numbered(folder / "a/1.mp4", 70)
    return read_dataset(folder, "folders")


def test_the_papers_settings():
    assert PAPER.text.model.startswith("google-bert/bert-large-uncased@")
    assert PAPER.text.temperature is None
    assert PAPER.calibration == {"query_threshold": 0.5, "text_threshold": 0.7, "momentum": 0.9, "store": "bounded"}
    protocols = {name: (b.protocol.views, b.protocol.splits, b.protocol.cost) for name, b in PAPER.benchmarks.items()}
    assert protocols == {
        "k400": (10, (1,), 8),
        **dict.fromkeys(["ucf101", "hmdb51"], (10, (1, 2, 3), 8)),
        **dict.fromkeys(["ssv1", "ssv2"], (3, (1,), 8)),
    }
    runs = {(run.method, PAPER.corpora[PAPER.corpus_of(run.group)].name) for run in PAPER.comparisons.transfer}
    assert runs == {(method, corpus) for method in ("bcn", "cpd") for corpus in ("YOVO-3M", "YOVO-10M")}


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_a_pretraining_config_builds_at_the_papers_size(study, text_model, tmp_path, method):
    config = profile_config(PAPER, PAPER.config(method))
    assert config.train_cfg.total_batch == 256
    assert config.mixed_precision
    # Only the corpus is replaced, and with it the batch, since this one has 36 clips.
    data = {"path": str(study.corpus_pack("small")), "prototypes": str(study.prototypes("small"))}
    config.merge_from_dict({"train_dataloader.dataset": data, "train_cfg.total_batch": 36, "work_dir": str(tmp_path)})
    if method == "cpd":
        assert config.model.cls_head.text_model.startswith("distilbert/distilbert-base-uncased@")
        config.model.cls_head.text_model = str(text_model)
    runner = build_runner(config)
    assert sum(parameter.numel() for parameter in runner.model.backbone.parameters()) == 33_499_672
    assert runner.train_dataloader.dataset[0, 0, 0]["frames"].shape == (1, 32, 112, 112, 3)
    assert [(s.lr, s.epochs) for s in runner.train_loop.schedules.values()] == [(0.08, 36), (0.008, 36)]
    group = runner.build_optim_wrapper(runner.optim_wrapper).optimizer.param_groups[0]
    assert (group["momentum"], group["weight_decay"]) == (0.9, 1e-4)


@pytest.mark.parametrize("name", SUPERVISED)
def test_a_supervised_config_builds_and_reads_our_clips(videos, name):
    config = with_imports(classifier_config(PAPER, name, 0, Path()))
    model = MODELS.build({**config.model, "_scope_": "mmaction"})
    train, test = (
        LabelledClips(videos, [0], config[key].dataset.pipeline)[0]["inputs"]
        for key in ("train_dataloader", "test_dataloader")
    )
    if config.model.backbone.type == "LGDResNet3d":
        assert train.shape == (1, 3, 32, 112, 112)
        assert test.shape == (6 if "something" in name else 30, 3, 32, 128, 128)
    else:
        assert train.shape[-2:] == (224, 224)
        assert len(test) >= 30
    optimizer = torch.optim.SGD(model.parameters(), config.optim_wrapper.optimizer.lr)
    for scheduler in config.param_scheduler:
        kind = PARAM_SCHEDULERS.get(scheduler.type)
        kind(
            optimizer,
            **{
                key: value
                for key, value in scheduler.items()
                if key not in ("type", "_scope_", "convert_to_iter_based")
            },
        )
    assert 0 < optimizer.param_groups[0]["lr"] <= config.optim_wrapper.optimizer.lr
    assert total_batch(config) % 8 == 0


def test_the_committed_paper_tables_hold_no_measured_figure():
    for page in PAPER.reports.glob("table[2-6]*.md"):
        header, _, *rows = (line.split(" | ") for line in page.read_text().splitlines() if line.startswith("|"))
        measured = [n for n, title in enumerate(header) if re.match("Kinetics|UCF|HMDB|Something", title)]
        assert {row[column] for row in rows for column in measured} == {"not run"}
    assert len(list(PAPER.reports.glob("table*.md"))) == 6
    assert "| YOVO-3M | not run | not run |" in (PAPER.reports / "table1_corpora.md").read_text()


@pytest.mark.slow
def test_doctor_counts_what_is_missing_and_scales_with_the_work(study, tmp_path):
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    clips = pd.DataFrame({"video": list("123"), "start": 0, "end": 2, "label": 0, "title": "t"})
    write_yovo(tmp_path / "data/demo/corpus", "generated", ["q"], clips)
    write_numbered(tmp_path / "data/demo/corpus/1.mp4")
    findings = examine(replace(study, root=tmp_path, seeds=(0, 1)))
    assert findings["datasets"]["corpora.small"] == {"state": "found", "listed": 3, "missing": 2}
    assert "no such file" in findings["datasets"]["benchmarks.ucf101"]["problem"]
    # Two seeds of: both stages (2 + 3 epochs) of BCN and of CPD, on the one clip found.
    clips = findings["hours"]["pre-training"] * 3600 * findings["clips_per_second"]
    assert clips == pytest.approx(2 * 5 * (1 + 1))
    assert 0 < findings["disk_gb"]["needed"] < 1


@pytest.mark.slow
@pytest.mark.parametrize(("precision", "with_onednn"), [(False, True), ("bfloat16", False)])
def test_doctor_times_the_kernels_that_training_uses(study, tmp_path, precision, with_onednn):
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    seen = set()
    with register_module_forward_hook(lambda *_: seen.add(torch.backends.mkldnn.enabled)):
        examine(replace(study, root=tmp_path, recipe={**study.recipe, "mixed_precision": precision}))
    assert seen == {with_onednn}
