"""Some clips of a whole MSR-VTT or UCF101, as small copies in a folder that the same readers take."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bcn_mm.core.errors import InputError, first_few
from bcn_mm.core.files import atomic_file, write_json
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.locks import writing
from bcn_mm.core.progress import note
from bcn_mm.core.settings import load_settings
from bcn_mm.formats import read_dataset
from bcn_mm.formats.captions import msrvtt_annotations, read_msrvtt
from bcn_mm.formats.listing import walk
from bcn_mm.formats.msrvtt import TEST_LIST, TRAINING_LIST
from bcn_mm.formats.text_files import read_json
from bcn_mm.formats.ucf101 import LISTS, VIDEOS
from bcn_mm.video.decode import Segment, spread
from bcn_mm.video.encode import write_video
from bcn_mm.video.isolation import map_clips
from bcn_mm.video.probe import duration

_SHORT_SIDE = 128

Copies = dict[Path, Path]  # for each video to write, the one that it is made from


@dataclass(frozen=True)
class ClipNumbers:
    """MSR-VTT's clips under a split of one's own. `digest` is of their categories, addresses and captions."""

    digest: str
    splits: dict[str, tuple[int, ...]]


def write_excerpt(list_clips: Callable[[Path], Copies], folder: Path, frames: int, *, stills: bool) -> None:
    """Of each clip the first `frames`, or as `stills` so many from all of it. The folder appears only once it is whole.

    `list_clips` writes the annotations into the folder that it is given.
    """
    staged = folder.with_name(f".{folder.name}.{frames}{'-stills' * stills}.partial")
    with writing(folder):
        due = {copy: video for copy, video in list_clips(staged).items() if not copy.exists()}
        tasks = [(video, copy.suffix) for copy, video in due.items()]
        made = map_clips(partial(_small_copy, frames, stills), tasks, f"Copying clips into {folder}", len(due))
        lacking = []
        for copy, content in zip(due, made, strict=True):
            if isinstance(content, str):
                lacking.append(copy.name)
                continue
            with atomic_file(copy) as temporary:
                temporary.write_bytes(content)
        if lacking:
            note(f"warning: {folder} lacks {len(lacking):,} clips that are missing or unreadable: {first_few(lacking)}")
        try:
            staged.rename(folder)
        except OSError as error:
            raise InputError.at(folder, f"is in the way ({error.strerror}); move it, and run this again") from error


def list_ucf101(whole: Path, classes: Sequence[str], folder: Path) -> Copies:
    table = read_dataset(whole, "ucf101", classes=classes)
    shutil.copytree(table.root / LISTS, folder / LISTS, copy_function=shutil.copyfile, dirs_exist_ok=True)
    clips = zip(table.clips["id"], table.clips["video"], strict=True)
    return {folder / VIDEOS / clip: table.root / video for clip, video in clips}


def list_msrvtt(whole: Path, clips: Path, folder: Path) -> Copies:
    """Clips and captions go by their numbers, whatever order the source has. Folds and titles follow from the order."""
    chosen = load_settings(ClipNumbers, clips, "clip list")
    numbers = sorted((number, split) for split, listed in chosen.splits.items() for number in listed)
    splits = {f"video{number}": split for number, split in numbers}
    table, files = read_msrvtt(whole, None).videos.clips, list(walk(whole))
    annotations = [read_json(path, dict) for path in msrvtt_annotations(files)]
    entries = {video["video_id"]: video for one in annotations for video in one["videos"]}
    if absent := [name for name in splits if name not in entries]:
        raise InputError.at(whole, f"does not list {len(absent):,} of the clips in {clips}: {first_few(absent)}")
    videos = [entries[name] | {"split": split} for name, split in splits.items()]
    places = {name: place for place, name in enumerate(splits)}
    sentences = [sentence for one in annotations for sentence in one["sentences"] if sentence["video_id"] in splits]
    sentences.sort(key=lambda sentence: (places[sentence["video_id"]], sentence.get("sen_id", 0)))
    if digest_annotations(videos, sentences) != chosen.digest:
        note(f"warning: the categories, addresses or captions in {whole} are not those that {clips} was made from.")
    write_json(folder / "videodatainfo.json", {"videos": videos, "sentences": sentences})
    for file in (file for file in files if file.name in (TEST_LIST, TRAINING_LIST, "category.txt")):
        shutil.copyfile(file, folder / file.name)
    paths = dict(zip(table["id"], table["video"], strict=True))
    return {folder / "videos" / f"{name}.mp4": whole / paths[name] for name in splits}


def digest_annotations(videos: Sequence[Mapping[str, object]], sentences: Sequence[Mapping[str, object]]) -> str:
    facts = [[str(video.get(key)) for key in ("video_id", "category", "url")] for video in videos]
    return digest_json([facts, [str(sentence["caption"]) for sentence in sentences]])


def _small_copy(frames: int, stills: bool, task: tuple[Path, str]) -> bytes:
    video, suffix = task
    choose = spread(frames) if stills else lambda count: np.arange(min(count, frames))
    count, pictures = Segment(video, short_side=_SHORT_SIDE).pick(choose)
    rate = Fraction(1 if stills else max(1, round(count / duration(video))))
    height, width = (side // 2 * 2 for side in pictures.shape[1:3])
    with TemporaryDirectory() as scratch:
        write_video(copy := Path(scratch, f"clip{suffix}"), pictures[:, :height, :width], rate=rate)
        return copy.read_bytes()
