"""Each library gives the same bits on an emulated CPU of the other maker, which also has other caches."""

import json
import sys
from pathlib import Path

import pytest
from repeatable.cpus import QEMU, other_makers_cpu

KERNELS = [sys.executable, Path(__file__).with_name("kernel_probe.py")]


@pytest.mark.needs("avx2", "qemu")
def test_every_librarys_kernels_give_the_same_bits(run):
    variables = {"BCN_MM_REPEATABLE": "1", "CUDA_VISIBLE_DEVICES": ""}
    native = run(*KERNELS, variables=variables)
    emulated = run(QEMU, "-cpu", f"{other_makers_cpu()},check=off", *KERNELS, variables=variables)
    assert json.loads(emulated.stdout) == json.loads(native.stdout)
