"""Features of real videos from a hub model, decoding included, beside a plain transformers loop.

The peer decodes each file once, up to its last wanted frame, and gives the model a video's frames as one batch.
Each side has its own process, since ours changes the allocator's settings. Times are CPU time with one torch thread,
those of child processes included; loading the model is not timed.
"""

import argparse
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

import av
import numpy as np
import torch
from transformers import AutoModel
from transformers.models.auto.image_processing_auto import AutoImageProcessor
from turns import cpu_seconds

from bcn_mm.encoders import load_encoder
from bcn_mm.formats.folders import find_videos, read_loose_videos

FRAMES = 8
Extract = Callable[[list[Path]], np.ndarray]


@cache
def ours(model: str) -> Extract:
    encoder = load_encoder(model)
    return lambda paths: encoder.resampled(FRAMES).extract(read_loose_videos(paths)).values


@cache
def plain_loop(model: str) -> Extract:
    network, processor = AutoModel.from_pretrained(model).eval(), AutoImageProcessor.from_pretrained(model)

    @torch.inference_mode()
    def encode(path: Path) -> np.ndarray:
        outputs = network(**processor(spread_frames(path), return_tensors="pt"))
        return outputs.pooler_output.flatten(1).mean(dim=0).numpy()

    return lambda paths: np.stack([encode(path) for path in paths])


def spread_frames(path: Path) -> list[np.ndarray]:
    with av.open(str(path)) as container:
        stream, pictures = container.streams.video[0], []
        wanted = ((np.arange(FRAMES) + 0.5) * stream.frames / FRAMES).astype(int).tolist()
        for number, frame in enumerate(container.decode(stream)):
            if number in wanted:
                pictures.append(frame.to_ndarray(format="rgb24"))
            if number == wanted[-1]:
                break
    return pictures


def timed(side: Callable[[str], Extract], model: str, paths: list[Path]) -> tuple[np.ndarray, float]:
    torch.set_num_threads(1)
    extract, start = side(model), cpu_seconds()
    return extract(paths), cpu_seconds() - start


def compare(model: str, paths: list[Path], turns: int) -> None:
    with ProcessPoolExecutor(1) as one, ProcessPoolExecutor(1) as other:

        def turn(paths: list[Path]) -> tuple[float, float]:
            features, seconds = one.submit(timed, ours, model, paths).result()
            expected, peer = other.submit(timed, plain_loop, model, paths).result()
            if not np.allclose(features, expected, atol=2e-4, rtol=1e-3):
                raise SystemExit(f"the features differ by up to {np.abs(features - expected).max():.2g}")
            return seconds, peer

        turn(paths[:1])
        seconds, peer = map(statistics.median, zip(*(turn(paths) for _ in range(turns)), strict=True))
    print(
        f"{model}, {len(paths)} videos of {FRAMES} frames: {seconds:.1f} s; the plain loop takes {peer:.1f} s;"
        f" {peer / seconds:.2f} times as fast, with the same features",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real videos, at any depth, whose headers count their frames")
    parser.add_argument("--models", nargs="+", default=["microsoft/resnet-50", "facebook/dinov2-small"])
    parser.add_argument("--videos", type=int, default=32)
    parser.add_argument("--turns", type=int, default=1)
    arguments = parser.parse_args()
    videos = find_videos(arguments.folder)
    rows = np.unique(np.linspace(0, len(videos) - 1, arguments.videos).astype(int))
    for name in arguments.models:
        compare(name, [videos[row] for row in rows], arguments.turns)
