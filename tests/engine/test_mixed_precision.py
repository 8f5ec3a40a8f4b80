import math
from copy import deepcopy
from pathlib import Path

import pytest
import torch
from mmengine.config import Config
from mmengine.optim import AmpOptimWrapper
from mmengine.registry import OPTIM_WRAPPERS

from bcn_mm.core.errors import InputError
from bcn_mm.datasets import LabelledClips
from bcn_mm.engine.checkpoint import load_checkpoint
from bcn_mm.engine.config import with_imports
from bcn_mm.engine.precision import CpuAmpOptimWrapper, choose_precision
from bcn_mm.engine.supervised import train_supervised
from bcn_mm.formats import read_dataset
from bcn_mm.study.configs import classifier_config

TWO_STEPS = {f"train_cfg.{stage}.iterations": 1 for stage in ("first", "second")}


@pytest.fixture
def convolved_in():
    """The types that convolutions give while training."""
    types = set()

    def record(module, _, output):
        if isinstance(module, torch.nn.Conv3d) and module.training:
            types.add(output.dtype)

    with torch.nn.modules.module.register_module_forward_hook(record):
        yield types


def pretend_card(monkeypatch, *, bfloat16):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: bfloat16 or including_emulation)
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Slide rule")


def wrapper_for(asked):
    config = Config({"mixed_precision": asked, "optim_wrapper": {}})
    choose_precision(config)
    return config.optim_wrapper


@pytest.mark.parametrize("method", ["bcn", "rg", "tr", "infonce", "cpd"])
def test_every_kind_of_head_pretrains_in_bfloat16(train_tiny, text_model, convolved_in, method):
    head = {"model.cls_head": {"text_model": str(text_model), "negatives": 16}} if method == "cpd" else {}
    checkpoint = load_checkpoint(train_tiny(method, {"mixed_precision": "bfloat16", **TWO_STEPS, **head}))
    assert convolved_in == {torch.bfloat16}
    assert [math.isfinite(point["loss"]) for point in checkpoint["monitor"]["curves"]] == [True, True]
    assert torch.bfloat16 not in {tensor.dtype for tensor in checkpoint["state_dict"].values()}


def test_mmaction2s_heads_train_in_bfloat16(study, tmp_path, convolved_in):
    config = with_imports(classifier_config(study, "baselines/small/slowfast", 0, Path()))
    config.merge_from_dict({"work_dir": str(tmp_path), "mixed_precision": "bfloat16", "train_cfg.max_epochs": 1})
    table = read_dataset(study.benchmark_pack("ucf101"), "pack")
    model = train_supervised(
        config, LabelledClips(table, table.rows("train"), config.train_dataloader.dataset.pipeline)
    )
    assert convolved_in == {torch.bfloat16}
    assert all(parameter.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2, 6, 6), {"kernel_size": (3, 1, 1), "padding": (1, 0, 0)}),
        ((2, 3, 3), {"kernel_size": 3, "padding": 1}),
        ((4, 3, 3), {"kernel_size": 3, "stride": 3}),
    ],
)
def test_a_cpus_bfloat16_gradients_of_small_maps_are_float64s(shape, options):
    torch.manual_seed(0)
    layer, maps = torch.nn.Conv3d(16, 16, **options), torch.randn(8, 16, *shape)
    exact = deepcopy(layer).double()
    exact(maps.double()).square().sum().backward()
    wrapper = CpuAmpOptimWrapper("bfloat16", {"enabled": False}, optimizer=torch.optim.SGD(layer.parameters()))
    # A faulty kernel reads memory that it has not written, so one try may come out right.
    for _ in range(5):
        wrapper.zero_grad()
        with wrapper.optim_context(layer):
            loss = layer(maps).float().square().sum()
        wrapper.backward(loss)
        assert (layer.weight.grad - exact.weight.grad).norm() < 0.02 * exact.weight.grad.norm()
    assert torch.backends.mkldnn.enabled


def test_true_is_float16_on_a_card_and_nothing_without(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert wrapper_for(True) == {}
    pretend_card(monkeypatch, bfloat16=True)
    # These settings are in the hash that lets a run of the first release resume.
    assert wrapper_for(True) == {"type": "AmpOptimWrapper", "dtype": "float16"}
    assert wrapper_for(False) == {}


@pytest.mark.filterwarnings("ignore:`torch.cuda.amp.GradScaler")
def test_a_card_gets_mmengines_wrapper_and_scales_no_loss_in_bfloat16(monkeypatch):
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.ones(1))])
    pretend_card(monkeypatch, bfloat16=True)
    wrapper = OPTIM_WRAPPERS.build(wrapper_for("bfloat16"), default_args={"optimizer": optimizer})
    assert (type(wrapper), wrapper.cast_dtype) == (AmpOptimWrapper, torch.bfloat16)
    assert not wrapper.loss_scaler.is_enabled()


@pytest.mark.parametrize(("asked", "message"), [("bfloat16", "Slide rule has no bfloat16"), ("bf16", "not 'bf16'")])
def test_a_type_that_cannot_be_had_is_refused(monkeypatch, asked, message):
    pretend_card(monkeypatch, bfloat16=False)
    with pytest.raises(InputError, match=message):
        wrapper_for(asked)
