"""The whole command `bcn-mm embed` beside plain_loop.py, for each kind of CPU that this one can stand for.

Times are CPU seconds with one thread, start-up and child processes included. Each `embed` begins with empty caches.
It fails if the features disagree.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_HOME
from release import BCN_MM, OURS, cpu_kind, timed_python

from bcn_mm.core.repeatable import cpu_flags

LEAST_COSINE = 0.999
HELD_TO_AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
# The flag that the CPU needs, the precision that is asked for, and the variables that both sides run under.
CASES = {
    "native bfloat16": ("avx512_bf16", "auto", {}),
    "AVX-512": ("avx512f", "float32", {}),
    "AVX2": ("avx2", "float32", HELD_TO_AVX2),
}
Features = dict[str, np.ndarray]


def timed(command: list[object], variables: dict[str, str]) -> tuple[Features, float]:
    """The command is given one more argument: the file for its features. They come back in the order of their ids."""
    with tempfile.TemporaryDirectory() as scratch:
        out, caches = Path(scratch, "features.npz"), {"XDG_CACHE_HOME": scratch, "HF_HOME": HF_HOME}
        seconds, _ = timed_python(OURS, *command, out, cwd=out.parent, **caches, **variables)
        stored = dict(np.load(out))
    order = stored["ids"].argsort()
    return stored | {name: stored[name][order] for name in ("ids", "features")}, seconds


def agreement(found: Features, expected: Features) -> str:
    if not np.array_equal(found["ids"], expected["ids"]):
        raise SystemExit("the two sides did not read the same clips")
    ours, peer = found["features"], expected["features"]
    if "precision" not in found:
        difference = f"the features differ by up to {np.abs(ours - peer).max():.1g}"
        if not np.allclose(ours, peer, atol=2e-4, rtol=1e-3):
            raise SystemExit(difference)
        return f"in float32, {difference}"
    cosine = ((ours * peer).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(peer, axis=1)).min()
    if not cosine >= LEAST_COSINE:
        raise SystemExit(f"the lowest cosine to the plain loop's features is {cosine:.5f}")
    return f"in {found['precision']}, the lowest cosine is {cosine:.5f}"


def compare(model: str, folder: Path, frames: int, cases: list[str]) -> None:
    plain = [OURS / "benchmarks" / "plain_loop.py", model, folder, frames]
    embed = [*BCN_MM, "embed", model, folder, "--views", frames, "--workers", 1]
    peers: dict[str, tuple[Features, float]] = {}
    for case in cases:
        flag, precision, variables = CASES[case]
        if flag not in cpu_flags():
            print(f"{model}, {case}: not measured, since this CPU lacks it")
            continue
        if str(variables) not in peers:
            peers[str(variables)] = timed(plain, variables)
        expected, peer = peers[str(variables)]
        found, seconds = timed([*embed, "--precision", precision, "--out"], variables)
        print(
            f"{model}, {case}, {len(found['ids'])} clips of {frames} frames: {seconds:.1f} s against {peer:.1f} s,"
            f" {peer / seconds:.2f} times as fast; {agreement(found, expected)}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real MP4 clips at any depth, such as real_clips.py makes")
    parser.add_argument("--models", nargs="+", default=["facebook/dinov2-small", "google/siglip-base-patch16-224"])
    parser.add_argument("--frames", type=int, default=8)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()
    print(cpu_kind(), flush=True)
    for name in arguments.models:
        compare(name, arguments.folder.resolve(), arguments.frames, arguments.cases)
