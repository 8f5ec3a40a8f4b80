"""Decoding, checks included, beside an earlier release. It fails unless both give the very same frames.

The model costs next to nothing: a clip's feature is a checksum of each of its frames. Each measurement has a process of
its own. Times are CPU seconds, children included, without the start-up; only clips a second go by the clock.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
from release import LAST_RELEASE, OURS, cpu_kind, release_folder, timed_python

SHORT_SECONDS, TIMES_AS_LONG, WINDOW = 60, 10, 10
# This runs under the release too, so it uses only what both have.
PROBE = """
import json, os, sys, time, zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import bcn_mm.encoders.batches, bcn_mm.encoders.cache
from bcn_mm.encoders import Encoder
from bcn_mm.formats.folders import read_loose_videos


class Checksums(Encoder):
    def encode(self, frames):
        return [zlib.crc32(frame) % 2**24 for frame in frames]


def timed(work):
    before, started = os.times(), time.perf_counter()
    values = work()
    spent = np.subtract(os.times(), before)
    wall = time.perf_counter() - started
    print(json.dumps({"cpu": spent[:4].sum(), "own": spent[:2].sum(), "wall": wall, "values": values}))


def frames(folder, workers):
    table = read_loose_videos([Path(folder)])
    timed(lambda: Checksums().extract(table, workers=int(workers)).values.tolist())


def windows(video, starts, seconds):
    starts = np.array(json.loads(starts), float)
    table = read_loose_videos([Path(video)]).take(np.zeros(len(starts), int))
    table = replace(table, clips=table.clips.assign(start=starts, end=starts + float(seconds)))
    timed(lambda: Checksums().extract(table).values.tolist())


def index(folder, window):
    from bcn_mm import build_index

    def build(name, videos):
        return len(build_index(videos, name, model="probe:Checksums", window=float(window), cache="cache").vectors)

    build(f"{folder}.first", "first")  # so that all is imported
    timed(lambda: build(f"{folder}.index", folder))
"""


def probe(source: Path, scratch: Path, function: str, *arguments: object) -> dict:
    call = f"import probe, sys; probe.{function}(*sys.argv[1:])"
    return json.loads(timed_python(source, "-c", call, *arguments, cwd=scratch)[1])


def require_same(ours: dict, theirs: dict) -> None:
    if ours["values"] != theirs["values"] or not all(map(any, ours["values"])):
        sys.exit("the frames differ from the release's, or a clip was not read")


def spread_frames(folder: Path, release: Path, scratch: Path) -> None:
    theirs = probe(release, scratch, "frames", folder, 1)
    count, cores = len(theirs["values"]), joblib.cpu_count()
    for workers in sorted({min(2**power, cores) for power in range(cores.bit_length() + 1)}):
        ours = probe(OURS, scratch, "frames", folder, workers)
        require_same(ours, theirs)
        each, peer, own = (1000 * seconds / count for seconds in (ours["cpu"], theirs["cpu"], ours["own"]))
        print(
            f"8 frames of each of {count} clips, {workers} workers: {each:.0f} ms a clip, and the release {peer:.0f};"
            f" {peer / each:.2f} times as fast. {count / ours['wall']:.1f} clips a second;"
            f" the main process takes {own:.1f} ms a clip.",
            flush=True,
        )


def ffmpeg(*words: object) -> None:
    Path(str(words[-1])).parent.mkdir()
    subprocess.run(["ffmpeg", "-v", "error", *map(str, words)], check=True)


def long_avi(clip: Path, release: Path, scratch: Path) -> None:
    first, short, long = (scratch / name / "video.avi" for name in ("first", "short", "long"))
    encoding = ["-an", "-c:v", "mpeg4", "-bf", 2, "-q:v", 5, "-threads", 1]
    ffmpeg("-i", clip, "-t", 1, *encoding, first)
    ffmpeg("-stream_loop", -1, "-i", clip, "-t", SHORT_SECONDS, *encoding, short)
    ffmpeg("-stream_loop", TIMES_AS_LONG - 1, "-i", short, "-c", "copy", long)
    starts = json.dumps(list(range(0, SHORT_SECONDS, WINDOW)))
    require_same(*(probe(source, scratch, "windows", short, starts, WINDOW) for source in (OURS, release)))
    one, ten = (probe(OURS, scratch, "index", path.parent, WINDOW) for path in (short, long))
    print(
        f"index of an AVI with B-frames: {one['values']} windows take {one['cpu']:.2f} s, and {ten['values']} take"
        f" {ten['cpu']:.2f} s; {ten['cpu'] / one['cpu']:.1f} times as long."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="real clips, such as those from real_clips.py")
    parser.add_argument("--release", default=LAST_RELEASE, help="a folder with its source, or a git revision")
    arguments = parser.parse_args()
    print(cpu_kind(), flush=True)
    with tempfile.TemporaryDirectory() as name:
        scratch, folder = Path(name), arguments.folder.resolve()
        (scratch / "probe.py").write_text(PROBE)
        release = release_folder(arguments.release, scratch)
        spread_frames(folder, release, scratch)
        long_avi(min(folder.rglob("*.mp4")), release, scratch)
