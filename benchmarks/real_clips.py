"""Makes the clips that the benchmarks of decoding and of whole commands read, from UCF101's.

Each is ten seconds of one source video, encoded like the common 256p copy of Kinetics: H.264 with B-frames, a keyframe
every 250 frames and 400 kbit/s. Every twentieth is at 720p. It needs the ffmpeg program.
"""

import argparse
import subprocess
from collections import defaultdict
from pathlib import Path

CLASSES, CLIPS_A_CLASS, FRAMES, LARGE_EVERY = 10, 10, 250, 20


def sources_of(folder: Path) -> list[list[Path]]:
    """For each source video, such as v_YoYo_g01, the clips that were cut from it."""
    sources = defaultdict(list)
    for path in sorted(folder.glob("*.avi")):
        sources[path.stem.rpartition("_")[0]].append(path)
    return list(sources.values())


def write_clip(parts: list[Path], out: Path, height: int, bit_rate: str) -> None:
    inputs = [word for path in parts for word in ("-threads", "1", "-i", str(path))]
    graph = f"concat=n={len(parts)},loop=-1:{FRAMES},setpts=N/25/TB,scale=-2:{height}:flags=fast_bilinear"
    encoding = f"-r 25 -frames:v {FRAMES} -c:v libx264 -preset superfast -sc_threshold 0 -b:v {bit_rate} -threads 1"
    out.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["ffmpeg", "-v", "error", "-n", *inputs, "-filter_complex", graph, *encoding.split(), out], check=True
    )


def write_clips(ucf101: Path, out: Path) -> None:
    folders = sorted({path.parent for path in ucf101.rglob("*.avi")})[:CLASSES]
    sources = [parts[:4] for folder in folders for parts in sources_of(folder)[:CLIPS_A_CLASS]]
    for number, parts in enumerate(sources, 1):
        height, bit_rate, ending = (256, "400k", "") if number % LARGE_EVERY else (720, "2M", "_720")
        path = out / parts[0].parent.name / f"{number:03d}{ending}.mp4"
        if not path.exists():
            write_clip(parts, path, height, bit_rate)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ucf101", type=Path, help="UCF101's clips, of ten classes or more, at any depth")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    write_clips(arguments.ucf101, arguments.out)
