"""FFmpeg's choice of kernels, for which it reads no variable."""

import ctypes

import av._core

# From libavutil/cpu.h.
_UP_TO_AVX2 = {
    "MMX": 0x1,
    "MMXEXT": 0x2,
    "SSE": 0x8,
    "SSE2": 0x10,
    "SSE3": 0x40,
    "SSSE3": 0x80,
    "SSE4": 0x100,
    "SSE42": 0x200,
    "CMOV": 0x1000,
    "AVX": 0x4000,
    "AVX2": 0x8000,
    "FMA3": 0x10000,
    "BMI1": 0x20000,
    "BMI2": 0x40000,
}
# FFmpeg sets this by maker and model, and it changes which scaler runs.
_SLOW_GATHER = 0x2000000


def pin_ffmpeg() -> None:
    """Every codec and scaler that is opened from now on takes the CPU for the same one, with AVX2 and no more."""
    # A symbol is also looked for in the libraries that a module links, so this finds PyAV's own libavutil.
    ffmpeg = ctypes.CDLL(av._core.__file__)
    ffmpeg.av_force_cpu_flags(sum(_UP_TO_AVX2.values()) | _SLOW_GATHER)
