"""The CPU at hand, and Python on one that QEMU emulates."""

import shlex
import sys
from pathlib import Path

QEMU = "qemu-x86_64"
_CPU_INFO = Path("/proc/cpuinfo")
# QEMU 7 aborts when a process that was forked beside other threads starts one.
_NO_IDLE_THREADS = {"JE_ARROW_MALLOC_CONF": "background_thread:false", "TOKENIZERS_PARALLELISM": "false"}


def other_makers_cpu():
    return "EPYC-Rome" if "GenuineIntel" in _CPU_INFO.read_text() else "Skylake-Client"


def emulating_variables(folder, cpu):
    """With these, whatever Python or `bcn-mm` a process starts is emulated. QEMU alone would let those run natively.

    `folder` becomes a twin of this virtual environment, in which both commands are scripts that call QEMU.
    """
    (folder / "bin").mkdir(parents=True)
    for name in ("lib", "pyvenv.cfg"):
        (folder / name).symlink_to(Path(sys.prefix, name))
    python = [QEMU, "-cpu", f"{cpu},check=off", sys.executable]
    commands = {"python": python, "bcn-mm": [*python, str(Path(sys.executable).with_name("bcn-mm"))]}
    for name, words in commands.items():
        (folder / "bin" / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (folder / "bin" / name).chmod(0o755)
    return {"PYTHONEXECUTABLE": str(folder / "bin" / "python"), **_NO_IDLE_THREADS}


def can_be_repeatable():
    return _CPU_INFO.exists() and "avx2" in _CPU_INFO.read_text().split()
