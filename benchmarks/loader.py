"""Training clips a second of CPU time at 32x112x112, beside mmaction2's stock decord pipeline.

The peer reads the original files, and then copies re-encoded at the pack's size, GOP and quality.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import av
import joblib
import numpy as np
from mmengine.dataset import Compose
from mmengine.registry import init_default_scope
from turns import cpu_seconds, cpu_time_in_turns

from bcn_mm.datasets.transforms import ClipShape, DecodeRandomClip, MultiScaleCropResize, RandomMirror
from bcn_mm.engine.resources import configure_process
from bcn_mm.formats import ClipTable, read_dataset
from bcn_mm.formats.folders import read_loose_videos
from bcn_mm.formats.packed import write_pack
from bcn_mm.video.pack import PackSettings

SHAPE, SETTINGS, MOST_FILES, DRAWS = ClipShape(), PackSettings(), 24, 48
DECODE = [
    {"type": "DecordInit", "num_threads": 1},
    {"type": "SampleFrames", "clip_len": SHAPE.length, "frame_interval": SHAPE.interval, "num_clips": 1},
    {"type": "DecordDecode"},
]
# One crop and one resize, as in ours. The stock configs also resize beforehand, which is slower.
AUGMENT = [
    {"type": "MultiScaleCrop", "input_size": SHAPE.size, "scales": (1, 0.875, 0.75, 0.66), "random_crop": True},
    {"type": "Resize", "scale": (SHAPE.size, SHAPE.size), "keep_ratio": False},
    {"type": "Flip", "flip_ratio": 0.5},
    {"type": "FormatShape", "input_format": "NCTHW"},
]


def request(path: Path) -> dict[str, object]:
    return {"filename": str(path), "start_index": 0, "modality": "RGB"}


def reencode(table: ClipTable, row: int, path: Path) -> Path:
    pictures = list(table.segment(row, SETTINGS.short_side).pictures())
    options = {"preset": "veryfast", "tune": "fastdecode", "crf": str(SETTINGS.crf), "g": str(SETTINGS.gop), "bf": "0"}
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=25, options=options)
        stream.height, stream.width = pictures[0].shape[:2]
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")))
        container.mux(stream.encode())
    return path


def check_agreement(packed: ClipTable, copies: list[Path]) -> float:
    """The mean difference in grey levels between the two readers' frames."""
    differences = []
    for row, path in enumerate(copies):
        theirs = Compose(DECODE)(request(path))
        differences.append(np.abs(packed.clip(row).read(theirs["frame_inds"]).astype(int) - theirs["imgs"]).mean())
    if max(differences) > 6:
        raise SystemExit(f"the two readers' frames differ by {max(differences):.1f} of 255")
    return float(np.mean(differences))


def compare(folder: Path, scratch: Path) -> None:
    table = read_loose_videos([folder])
    table = table.take(np.unique(np.linspace(0, len(table) - 1, MOST_FILES).astype(int)))
    originals = [table.segment(row).path for row in range(len(table))]
    start = cpu_seconds()
    with joblib.parallel_config("sequential"):
        write_pack(table, scratch / "pack", SETTINGS)
    packing = (cpu_seconds() - start) / len(table)
    packed = read_dataset(scratch / "pack", "pack")
    copies = [reencode(table, row, scratch / f"{row}.mp4") for row in range(len(table))]
    difference, rng, stock = check_agreement(packed, copies), np.random.default_rng(0), Compose(DECODE + AUGMENT)
    pipeline = Compose([DecodeRandomClip(), MultiScaleCropResize(), RandomMirror()])

    def ours() -> None:
        for draw in range(DRAWS):
            clip = packed.clip(draw % len(packed))
            pipeline({"clip": clip, "frame_count": clip.count_frames(), "shape": SHAPE, "rng": rng})

    def peer(paths: list[Path]) -> None:
        for draw in range(DRAWS):
            stock(request(paths[draw % len(paths)]))

    one, original, copy = cpu_time_in_turns(ours, partial(peer, originals), partial(peer, copies), turns=5)
    size = sum(shard.stat().st_size for shard in (scratch / "pack").glob("*.bin"))
    print(
        f"{folder.name}, {len(table)} files: {DRAWS / one:.0f} clips a second; {original / one:.1f} times the peer on"
        f" the originals, {copy / one:.1f} times on re-encoded files, whose frames differ by {difference:.1f} of 255\n"
        f"  Packing takes {packing:.2f} s a clip, repaid in {packing * DRAWS / (original - one):.1f} epochs,"
        f" and {size / sum(path.stat().st_size for path in originals):.0%} of the originals' disk"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds real videos, at any depth")
    arguments = parser.parse_args()
    configure_process(1, 0)
    init_default_scope("mmaction")
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as name:
            compare(folder, Path(name))
