"""The repeatable mode, in which every x86-64 CPU with AVX2 computes the same bits.

Libraries choose their kernels by CPU and their threads by cores, which changes the order of sums. They read these
choices from the environment as they load. So the mode belongs to a whole process, and to those that it starts.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

VARIABLE = "BCN_MM_REPEATABLE"

_KERNELS = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ONEDNN_DEFAULT_FPMATH_MODE": "STRICT",
    "FBGEMM_ENABLE_INSTRUCTIONS": "AVX2",
    # MKL honours no other value on AMD's CPUs.
    "MKL_CBWR": "COMPATIBLE",
    # Without this, MKL's sqrt and log still start from the CPU's approximate reciprocals, which differ by maker.
    "MKL_VML_DEBUG_CPU_TYPE": "1",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "AVX2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "OPENCV_IPP": "disabled",
    # Otherwise every process warns that IPP is off.
    "OPENCV_LOG_LEVEL": "ERROR",
    # libvpx's bits from MMX to AVX2.
    "VPX_SIMD_CAPS_MASK": "0xff",
}
_THREAD_COUNTS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
# Each of these would overrule or contradict one above.
_OVERRULING = (
    "MKL_DOMAIN_NUM_THREADS",
    "MKL_ENABLE_INSTRUCTIONS",
    "NPY_DISABLE_CPU_FEATURES",
    "OPENBLAS_L2_SIZE",
    "VPX_SIMD_CAPS",
)
# By the CPU's flag, since OpenCV complains when it is told to do without something that the CPU lacks.
_OPENCV_BEYOND_AVX2 = {"avx512bw": "AVX512-SKX", "avx512_vnni": "AVX512-CLX", "avx_vnni": "AVX_VNNI"}
_NEEDED_FLAGS = frozenset(["avx2", "fma", "bmi1", "bmi2"])
_LIBRARIES = ("numpy", "torch", "cv2", "faiss", "av")
_CPU_INFO = Path("/proc/cpuinfo")

_entered = False


def is_on() -> bool:
    """Whether this process is in the mode, whatever was asked for."""
    return _entered


def enter() -> bool:
    """Call it before NumPy or torch is imported. Where the mode is out of reach, it says why and returns False."""
    global _entered
    if _entered:
        return True
    if obstacle := _obstacle():
        # Workers must compute as this process does, since their results go under its keys.
        os.environ.pop(VARIABLE, None)
        _say_once(f"Not in the repeatable mode: {obstacle}. Results may differ from those of another machine.")
        return False
    for name in _OVERRULING:
        os.environ.pop(name, None)
    opencv_features = [feature for flag, feature in _OPENCV_BEYOND_AVX2.items() if flag in cpu_flags()]
    os.environ.update(_variables(), OPENCV_CPU_DISABLE=",".join(opencv_features))
    _entered = True
    return True


def enter_if_asked() -> None:
    if os.environ.get(VARIABLE) == "1":
        enter()


def usable_threads(asked: int | None) -> int | None:
    """One in the mode, and otherwise what was asked for."""
    return 1 if _entered else asked


def _obstacle() -> str | None:
    if not cpu_flags() >= _NEEDED_FLAGS:
        return "it takes Linux on an x86-64 CPU with AVX2"
    loaded = [name for name in _LIBRARIES if name in sys.modules]
    # A worker may load NumPy first, and has the variables from its parent.
    inherited = all(os.environ.get(name) == value for name, value in _variables().items())
    if loaded and not inherited:
        return f"{loaded[0]} was loaded before it; set {VARIABLE}=1, and import bcn_mm first"
    return None


def _variables() -> dict[str, str]:
    major, minor = map(int, metadata.version("numpy").split(".")[:2])
    # Not NumPy's AVX2 loops: its argsort is wrong with them under QEMU 7, on which the mode is checked.
    baseline = "X86_V2" if (major, minor) >= (2, 4) else "SSE3"
    return {**_KERNELS, **dict.fromkeys([VARIABLE, *_THREAD_COUNTS], "1"), "NPY_ENABLE_CPU_FEATURES": baseline}


@cache
def cpu_flags() -> frozenset[str]:
    with suppress(OSError):
        for line in _CPU_INFO.read_text(encoding="utf-8").splitlines():
            name, _, flags = line.partition(":")
            if name.strip() == "flags":
                return frozenset(flags.split())
    return frozenset()


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
