"""How many re-encoded copies of real clips each rule finds, and how many unrelated clips it flags.

The sources are dealt into two halves: thresholds are chosen on `tuning` and reported on `report`. In a half, every
second source is searched among and copied, and the others are the unrelated clips. The last column is what
`compare` and `audit` call a copy: a match by the default rule that is also the same footage.
"""

import argparse
import json
import re
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from itertools import cycle
from pathlib import Path

import av
import numpy as np

from bcn_mm.core.parallel import parallel_map
from bcn_mm.corpus.dedup import find_copies
from bcn_mm.corpus.rules import OverlapRule
from bcn_mm.corpus.settings import THRESHOLDS, DedupSettings
from bcn_mm.formats.folders import find_videos, read_loose_videos
from bcn_mm.video.decode import Segment
from bcn_mm.video.fingerprint import DECODED_SHORT_SIDE
from bcn_mm.video.footage import Footage, footage, same_footage

FOLDERS = ("ucf101", "msrvtt", "kinetics400", "hmdb51")
INTRO = "only an intro"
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


def write_copies(job: tuple[Path, Path, Path]) -> None:
    """Also an unrelated clip that opens with the first third of the original."""
    original, unrelated, folder = job
    frames, name = list(Segment(original).pictures()), f"{original.stem}.mkv"
    write(folder / INTRO / name, [*frames[: len(frames) // 3], *Segment(unrelated).pictures()], X264, 1)
    for edit, (codec, scale, kept) in EDITS.items():
        write(folder / edit / name, frames[kept(len(frames))], codec, scale)


def write(path: Path, frames: list[np.ndarray], codec: tuple[str, dict[str, str]], scale: float) -> None:
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec[0], rate=25, options=dict(codec[1]))
        stream.height, stream.width = (2 * round(side * scale / 2) for side in frames[0].shape[:2])
        stream.thread_count = 1
        for picture in frames:
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), format="rgb24")
            container.mux(stream.encode(frame.reformat(stream.width, stream.height, "yuv420p")))
        container.mux(stream.encode())


@cache
def footage_of(path: Path) -> Footage:
    return footage(Segment(path, short_side=DECODED_SHORT_SIDE))


def measure(data: Path, half: str, rules: list[DedupSettings], folder: Path) -> None:
    quarters: list[list[Path]] = [[], [], [], []]
    videos = [video for name in FOLDERS for video in find_videos(data / name)]
    source = read_sources(data, videos)
    for video in videos:
        quarters[zlib.crc32(source[video.stem].encode()) % 4].append(video)
    known, unrelated = quarters[:2] if half == "tuning" else quarters[2:]
    due = [video for video in known if not (folder / "all four" / f"{video.stem}.mkv").exists()]
    jobs = [(video, other, folder) for video, other in zip(due, cycle(unrelated))]
    list(parallel_map(write_copies, jobs, "Re-encoding", len(jobs)))
    against = read_loose_videos(known)
    print("| Clips | Count |", " | ".join(f"{rule.rule} < {rule.bits:g}" for rule in rules), "| same footage |")
    rows = {edit: [folder / edit] for edit in (*EDITS, INTRO)} | {"another cut": known, "unrelated": unrelated}
    for name, paths in rows.items():
        table, found = read_loose_videos(paths), []
        for rule in rules:
            pairs = find_copies(table, [against], rule, cache=folder / "cache", skip_self=True).pairs
            clips = map(Path, table.clips["id"].iloc[pairs["clip"]])
            matched = zip(clips, (known[row] for row in pairs["match"]), strict=True)
            found.append([(a, b) for a, b in matched if name == "unrelated" or source[a.stem] == source[b.stem]])
        counts = [*map(len, found), sum(same_footage(footage_of(a), footage_of(b)) for a, b in found[0])]
        print(f"| {name} | {len(table)} |", " | ".join(f"{n} ({n / len(table):.1%})" for n in counts), "|", flush=True)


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
