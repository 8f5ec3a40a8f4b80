import runpy
import subprocess
from types import SimpleNamespace

import mmengine.device
import pytest
import torch

from bcn_mm.core.device import compute_device
from bcn_mm.models import compat
from bcn_mm.pipeline import local
from bcn_mm.pipeline.backend import Command, Needs


def test_mmengine_takes_our_device_on_a_mac(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    its_own_choice = runpy.run_path(mmengine.device.utils.__file__)["DEVICE"]
    monkeypatch.setattr(mmengine.device.utils, "DEVICE", its_own_choice)
    runpy.run_path(compat.__file__)
    assert (its_own_choice, mmengine.device.get_device(), compute_device()) == ("mps", "cpu", "cpu")


@pytest.mark.parametrize(("cards", "forked", "visible"), [(2, False, "0"), (0, True, "")])
def test_without_nvidia_smi_no_stage_is_forked_from_a_process_that_saw_a_card(
    monkeypatch, tmp_path, cards, forked, visible
):
    fake = (
        f"from types import SimpleNamespace as S\ncuda = S(is_available=lambda: {cards}, device_count=lambda: {cards})"
    )
    (tmp_path / "torch.py").write_text(fake)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(local, "version", lambda name: "2.13.0")
    monkeypatch.setattr(local.sys, "platform", "linux")
    machine, starts = local.Machine.at_hand(), []
    server = SimpleNamespace(start=lambda *given: starts.append((True, given[2])))
    monkeypatch.setattr(local, "WarmServer", lambda *given: server)
    monkeypatch.setattr(subprocess, "Popen", lambda *given, env, **more: starts.append((False, env)))
    command = Command("train", "bcn-mm stage", tmp_path, tmp_path / "log")
    local.Local(machine, "json").start(command, Needs("train", 1, 0, uses_gpu=True))
    assert len(machine.gpus) == cards
    assert [(how, environment["CUDA_VISIBLE_DEVICES"]) for how, environment in starts] == [(forked, visible)]
