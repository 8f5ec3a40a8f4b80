"""Whole commands beside an earlier release's, in CPU seconds on one thread. It fails if their results disagree.

Each side starts with empty caches, and with the pretrained models downloaded.
"""

import argparse
import json
import shutil
import statistics
import tempfile
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_HOME
from release import BCN_MM, LAST_RELEASE, OURS, cpu_kind, release_folder, timed_python
from sklearn.metrics.pairwise import paired_cosine_distances

from bcn_mm.apps.audit import PICTURE_MODEL
from bcn_mm.formats.folders import read_loose_videos

SENTENCES = ("someone shoots an arrow", "a baby crawls on the floor", "a band is marching")
LEAST_COSINE = 0.999
# Scores of the same vectors differ by rounding. Those of vectors with that cosine differ by a little more.
SAME_INDEX, OWN_INDEX = 1e-4, 0.01


class Side:
    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source, folder
        folder.mkdir()
        timed_python(source, "-m", "compileall", "-q", source / "bcn_mm", cwd=folder)

    def run(self, *arguments: object, within: str = "") -> tuple[float, str]:
        caches = {"XDG_CACHE_HOME": str(self.folder / "cache"), "HF_HOME": HF_HOME}
        return timed_python(self.source, *BCN_MM, *arguments, cwd=self.folder / within, **caches)


def race(sides: list[Side], title: str, *commands: list[object], within: str = "") -> list[list[str]]:
    """Prints the median of the commands' times, and gives each command's outputs: the release's, and ours."""
    runs = [[side.run(*command, within=within) for side in sides] for command in commands]
    theirs, ours = (statistics.median(seconds for seconds, _ in own) for own in zip(*runs, strict=True))
    print(f"{title:<36}{theirs:9.1f}{ours:9.1f}{theirs / ours:8.1f}x", flush=True)
    return [[output for _, output in both] for both in runs]


def require_same_hits(theirs: str, ours: str, tolerance: float) -> None:
    expected, found = ({hit["id"]: hit["score"] for hit in json.loads(hits)} for hits in (theirs, ours))
    if found.keys() != expected.keys() or any(abs(found[clip] - expected[clip]) > tolerance for clip in found):
        raise SystemExit(f"The hits disagree: {expected} against {found}")


def audit_and_reruns(sides: list[Side], clips: Path, views: list[object]) -> None:
    audit = ["audit", clips, "--out", "audit", "--json", *views]
    (rankings,) = race(sides, "audit, from nothing", audit)
    race(sides, "audit, cached", audit)
    race(sides, "embed, cached", ["embed", PICTURE_MODEL, clips, "--out", "features.npz", *views])
    compare = ["compare", clips, PICTURE_MODEL, *views]
    race(sides, "compare, after the audit", compare)
    race(sides, "compare, cached", compare)
    theirs, ours = (np.load(side.folder / "features.npz") for side in sides)
    cosine = 1 - paired_cosine_distances(theirs["features"], ours["features"]).max()
    flagged = [{clip["clip"] for clip in json.loads(ranking) if clip["flagged"]} for ranking in rankings]
    print(f"The features' lowest cosine is {cosine:.5f}.")
    print(f"The release flags {len(flagged[0])} labels, we {len(flagged[1])}, and both {len(flagged[0] & flagged[1])}.")
    if cosine < LEAST_COSINE or not np.array_equal(theirs["ids"], ours["ids"]):
        raise SystemExit("The features disagree.")


def index_and_search(sides: list[Side], videos: list[Path], folder: Path, views: list[object]) -> None:
    folder.mkdir()
    for number, video in enumerate(videos):
        shutil.copyfile(video, folder / f"{number}{video.suffix}")
    index, every_hit = ["index", folder, "--out", "index", *views], ["--json", "--top", len(videos)]
    race(sides, f"index of {len(videos)} clips, from nothing", index)
    race(sides, "index, cached", index)
    searches = race(sides, "search", *(["search", "index", sentence, *every_hit] for sentence in SENTENCES))
    for theirs, ours in searches:
        require_same_hits(theirs, ours, OWN_INDEX)
    in_their_index = sides[1].run("search", sides[0].folder / "index", SENTENCES[0], *every_hit)[1]
    require_same_hits(searches[0][0], in_their_index, SAME_INDEX)


def dry_run(sides: list[Side]) -> None:
    for side in sides:
        side.run("init", "study")
        side.run("run", "--dry", within="study")
    race(sides, "run --dry, in a new study", ["run", "--dry"], within="study")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="one folder a class, such as real_clips.py makes")
    parser.add_argument("--release", default=LAST_RELEASE, help="a git revision, or a folder with its source")
    parser.add_argument("--views", type=int, help="frames a clip, in place of each command's own number")
    parser.add_argument("--indexed", type=int, default=100, help="at most so many clips go into the index")
    parser.add_argument("--only", choices=["audit", "search", "dry"], nargs="+", default=["audit", "search", "dry"])
    options = parser.parse_args()
    clips, views = options.clips.resolve(), ["--views", options.views] if options.views else []
    videos = list(map(Path, read_loose_videos([clips]).clips["video"]))
    print(f"{len(videos)} clips on {cpu_kind()}\n{'CPU seconds':<36}{'release':>9}{'ours':>9}")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sides = [Side(release_folder(options.release, scratch), scratch / "theirs"), Side(OURS, scratch / "ours")]
        if "audit" in options.only:
            audit_and_reruns(sides, clips, views)
        if "search" in options.only:
            spread = videos[:: max(1, len(videos) // options.indexed)][: options.indexed]
            index_and_search(sides, spread, scratch / "videos", views)
        if "dry" in options.only:
            dry_run(sides)


if __name__ == "__main__":
    main()
