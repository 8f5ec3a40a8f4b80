"""MSR-VTT as labelled clips, as the results of an imitated search, and in its 1k-A split."""

import re
from pathlib import Path

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.formats.captions import Collection, msrvtt_annotations, read_msrvtt
from bcn_mm.formats.clip_table import TEXT, ClipTable
from bcn_mm.formats.listing import PART_NAMES, walk
from bcn_mm.formats.tables import read_table
from bcn_mm.formats.text_files import numbered_lines, plain_sentence, read_json

SEARCHED_CAPTIONS = 4
# Frequent words of the captions that name something to be seen, but for "man", "woman" and the like.
SEARCH_WORDS = """
    airplane animal audience baby ball band baseball basketball beach bed bike boat bowl building car cartoon cat chair
    chef chicken computer cooking court crowd dancing dish dog dress field fish floor food football glass guitar gun
    hair horse house kitchen makeup microphone motorcycle news pan paper phone pot road singing soccer stage street
    swimming table tennis toy vegetable water wrestling
""".split()  # noqa: SIM905
TEST_LIST, TRAINING_LIST = "MSRVTT_JSFUSION_test.csv", "MSRVTT_train.9k.csv"


def read_categories(root: Path) -> ClipTable:
    """A clip's class is its category, and its title its first caption."""
    clips, _ = _read_clips(root)
    names = _category_names(root)
    classes = [names.get(number, f"category {number}") for number in range(clips["label"].max() + 1)]
    return ClipTable(root, classes, clips)


def read_search(root: Path) -> ClipTable:
    """A word finds the clips that have it in their first four captions, and so some that do not show it.

    `right` says whether one of a clip's other captions has the word too. A repeat of the first four does not count.
    """
    clips, captions = _read_clips(root)
    is_searched = captions.groupby("video").cumcount() < SEARCHED_CAPTIONS
    searched, others = captions[is_searched], captions[~is_searched]
    judging = others[~pd.MultiIndex.from_frame(others).isin(pd.MultiIndex.from_frame(searched))]
    results: dict[str, pd.DataFrame] = {}
    for word in SEARCH_WORDS:
        if len(found := clips[clips["id"].isin(_videos_with(word, searched))]):
            right = found["id"].isin(_videos_with(word, judging[judging["video"].isin(found["id"])]))
            results[word] = found.assign(label=len(results), right=right, split_1="train")
    if not results:
        raise InputError.at(root, "no caption has any of the searched words")
    return ClipTable(root, list(results), pd.concat(results.values(), ignore_index=True))


def read_1ka(root: Path, part: str | None) -> Collection:
    """`test` is the 1k-A list with its one caption a clip. `train` and `val` are the clips here that the 9k list has.

    The two lists lie in `root` or in a folder beside it. `val` is what the annotations call validation.
    """
    if part not in ("train", "val", "test"):
        raise InputError.at(root, f"the 1k-A split has the parts train, val and test, not {part}")
    whole = read_msrvtt(root, None)
    if part == "test":
        listed = read_table(_list_near(root, TEST_LIST), ("video_id", "sentence"))
        captions = pd.DataFrame(
            {"video": listed["video_id"], "text": listed["sentence"].map(plain_sentence)}, dtype=TEXT
        )
        wanted = whole.ids.isin(captions["video"])
    else:
        is_validation = whole.ids.map(_read_annotations(root)["split_1"]) == "val"
        wanted = whole.ids.isin(read_table(_list_near(root, TRAINING_LIST), ("video_id",))["video_id"])
        wanted &= is_validation == (part == "val")
        captions = whole.captions[whole.captions["video"].isin(whole.ids[wanted])]
    if not wanted.any():
        raise InputError.at(root, f"has no clip of the 1k-A split's part {part}")
    return Collection(whole.videos.take(wanted.to_numpy(bool).nonzero()[0]), captions.reset_index(drop=True))


def _read_clips(root: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    collection = read_msrvtt(root, None)
    titles = collection.captions.groupby("video")["text"].first()
    clips = collection.videos.clips[["id", "video"]].join(_read_annotations(root), on="id")
    return clips.assign(title=clips["id"].map(titles)), collection.captions


def _read_annotations(root: Path) -> pd.DataFrame:
    """By id: `label`, `group` and `split_1`. The clips of one YouTube video are a group."""
    rows: dict[str, tuple[int, str, str]] = {}
    for path in msrvtt_annotations(list(walk(root))):
        videos = read_json(path, dict)["videos"]
        try:
            for video in videos:
                name, part = str(video["video_id"]), PART_NAMES.get(str(video["split"]).strip().lower(), "")
                rows[name] = int(video.get("category", -1)), str(video.get("url") or name).rpartition("v=")[2], part
        except (OverflowError, TypeError, ValueError) as error:
            raise InputError.at(path, f"a video's category must be a whole number ({error})") from error
        if strange := [video["split"] for video in videos if video["split"] and not rows[str(video["video_id"])][2]]:
            raise InputError.at(path, f"a video's split is {strange[0]!r}, not train, validate or test")
    return pd.DataFrame.from_dict(rows, "index", columns=["label", "group", "split_1"])


def _category_names(root: Path) -> dict[int, str]:
    path, names = root / "category.txt", {}
    for line, text in numbered_lines(path) if path.is_file() else ():
        entry = re.fullmatch(r"(\S.*?)\s+(\d+)", text)
        if not entry or int(entry[2]) in names:
            raise InputError.at(path, f"expected a category's name and a new number, found {text!r}", line)
        names[int(entry[2])] = entry[1]
    return names


def _videos_with(word: str, captions: pd.DataFrame) -> pd.Series:
    return captions["video"][captions["text"].str.contains(rf"\b{word}(?:e?s)?\b", case=False)]


def _list_near(root: Path, name: str) -> Path:
    for path in (root / name, *sorted(root.glob(f"*/{name}")), *sorted(root.absolute().parent.glob(f"*/{name}"))):
        if path.is_file():
            return path
    raise InputError.at(root, f"no {name} here or in a folder beside this one")
