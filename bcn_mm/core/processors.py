"""The model names of the processors that a result was computed on."""

import platform
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_CPU_INFO = Path("/proc/cpuinfo")


def cpu_model() -> str:
    with suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        for line in _CPU_INFO.read_text(encoding="utf-8").splitlines():
            name, _, value = line.partition(":")
            if name.strip() == "model name":
                return value.strip()
    # Linux on ARM states no model name.
    return platform.processor() or platform.machine()


def gpu_model(device: str) -> str | None:
    # Whoever computed on a GPU has loaded torch. An import here would put torch into every stage's key.
    torch = sys.modules.get("torch")
    return torch.cuda.get_device_name(device) if torch and torch.cuda.is_available() else None
