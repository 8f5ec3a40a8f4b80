"""How many re-encoded copies of real clips each rule finds, and how many unrelated clips it flags.

The sources are dealt into two halves: thresholds are chosen on `tuning` and reported on `report`. In a half, every
second source is searched among and copied, and the others are the unrelated clips.
"""

import argparse
import json
import re
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np

from bcn_mm.core.parallel import parallel_map
from bcn_mm.corpus.dedup import find_copies
from bcn_mm.corpus.rules import OverlapRule
from bcn_mm.corpus.settings import THRESHOLDS, DedupSettings
from bcn_mm.formats.folders import find_videos, read_loose_videos
from bcn_mm.video.decode import Segment

FOLDERS = ("ucf101", "msrvtt", "kinetics400", "hmdb51")
X264 = ("libx264", {"crf": "28", "preset": "veryfast"})
VP9 = ("libvpx-vp9", {"crf": "42", "b": "0", "deadline": "realtime", "cpu-used": "8"})
MPEG4 = ("mpeg4", {"qmin": "8", "qmax": "8"})
# Codec, scale, and which of n frames are kept.
EDITS: dict[str, tuple[tuple[str, dict[str, str]], float, Callable[[int], slice]]] = {
    "other codec": (VP9, 1, lambda n: slice(n)),
    "two thirds the size": (X264, 2 / 3, lambda n: slice(n)),
    "half the frame rate": (X264, 1, lambda n: slice(1, n, 2)),
    "cut to a third": (X264, 1, lambda n: slice(n // 3, 2 * n // 3 + 1)),
    "all four": (MPEG4, 2 / 3, lambda n: slice(n // 3, 2 * n // 3 + 1, 2)),
}


def read_sources(data: Path, videos: list[Path]) -> dict[str, str]:
    """The video that each clip was cut from, by the clip's stem: UCF101's group, or MSR-VTT's address."""
    listed = json.loads((data / "msrvtt/videodatainfo.json").read_text(encoding="utf-8"))["videos"]
    groups = {video.stem: re.sub(r"_c\d+$", "", video.stem) for video in videos}
    return groups | {clip["video_id"]: clip["url"] for clip in listed}


def write_copies(job: tuple[Path, Path]) -> None:
    original, folder = job
    frames = list(Segment(original).pictures())
    for edit, ((codec, options), scale, kept) in EDITS.items():
        (folder / edit).mkdir(exist_ok=True)
        with av.open(str(folder / edit / f"{original.stem}.mkv"), "w") as container:
            stream = container.add_stream(codec, rate=25, options=dict(options))
            stream.height, stream.width = (2 * round(side * scale / 2) for side in frames[0].shape[:2])
            stream.thread_count = 1
            for picture in frames[kept(len(frames))]:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")))
            container.mux(stream.encode())


def measure(data: Path, half: str, rules: list[DedupSettings], folder: Path) -> None:
    quarters: list[list[Path]] = [[], [], [], []]
    videos = [video for name in FOLDERS for video in find_videos(data / name)]
    source = read_sources(data, videos)
    for video in videos:
        quarters[zlib.crc32(source[video.stem].encode()) % 4].append(video)
    known, unrelated = quarters[:2] if half == "tuning" else quarters[2:]
    jobs = [(video, folder) for video in known if not (folder / "all four" / f"{video.stem}.mkv").exists()]
    list(parallel_map(write_copies, jobs, "Re-encoding", len(jobs)))
    against = read_loose_videos(known)
    print("| Clips | Count |", " | ".join(f"{rule.rule} < {rule.bits:g}" for rule in rules), "|")
    for name, paths in ({edit: [folder / edit] for edit in EDITS} | {"unrelated": unrelated}).items():
        table, shares = read_loose_videos(paths), []
        for rule in rules:
            pairs = find_copies(table, [against], rule, cache=folder / "cache").pairs
            matched = zip(table.clips["id"].iloc[pairs["clip"]], (known[row] for row in pairs["match"]), strict=True)
            found = sum(name == "unrelated" or source[Path(copy).stem] == source[match.stem] for copy, match in matched)
            shares.append(f"{found} ({found / len(table):.1%})")
        print(f"| {name} | {len(table)} |", " | ".join(shares), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"a folder with real clips in {', '.join(FOLDERS)}")
    parser.add_argument("--half", choices=("tuning", "report"), default="report")
    parser.add_argument("--thresholds", type=float, nargs="+", default=[THRESHOLDS["overlap"]])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the copies between runs")
    parser.add_argument("--tables", action="store_true", help="use the index of large sets, however few the clips")
    arguments = parser.parse_args()
    if arguments.tables:
        OverlapRule.MANY_CODES = 0
    settings = [*(DedupSettings("overlap", bits) for bits in arguments.thresholds), DedupSettings("paper")]
    with tempfile.TemporaryDirectory() as scratch:
        out = (arguments.keep or Path(scratch)) / arguments.half
        out.mkdir(parents=True, exist_ok=True)
        measure(arguments.data, arguments.half, settings, out)
