"""Videos or images with captions: the layout of SEA's authors, MSR-VTT, MSVD, TGIF and Conceptual Captions."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import pandas as pd

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.registry import Registry
from bcn_mm.formats.clip_table import TEXT, ClipTable
from bcn_mm.formats.folders import VIDEO_SUFFIXES, find_videos
from bcn_mm.formats.listing import PART_NAMES, only_file, video_stem, walk, walk_folders
from bcn_mm.formats.marks import SOURCE_ADDRESS
from bcn_mm.formats.text_files import QUOTED_CELL, numbered_lines, plain_sentence, read_json, read_lines, unquote
from bcn_mm.video.picture import PICTURE_SUFFIXES

Caption = tuple[str, str]  # the video's id, and the text
MEDIA_SUFFIXES = VIDEO_SUFFIXES | PICTURE_SUFFIXES
# A spreadsheet quotes a cell that holds a tab. The published files quote nothing, and have stray quotes.
_CELL = rf" *{QUOTED_CELL.pattern} *(?=[\t\r\n]|$)|[^\t]*"
_TWO_CELLS = re.compile(rf"(?P<first>{_CELL})\t(?P<second>{_CELL})")


@dataclass(frozen=True)
class Collection:
    """`captions` has `video` and `text`. A caption may name a video that is not listed; its users count those."""

    videos: ClipTable
    captions: pd.DataFrame

    @property
    def ids(self) -> pd.Series:
        return self.videos.clips["id"]

    def with_first_captions(self, most: int | None) -> "Collection":
        """At most so many of each video."""
        return Collection(self.videos, self.captions.groupby("video").head(most)) if most else self


def read_visualsearch(root: Path, part: str | None) -> Collection:
    """`part` is a folder of `TextData/`, such as setA. A collection of shots has no captions."""
    name = root.absolute().name
    caption_file, id_file = root / "TextData" / (part or "") / f"{name}.caption.txt", root / "VideoSets" / f"{name}.txt"
    if not caption_file.is_file() and (part or not id_file.is_file()):
        raise InputError.at(caption_file, f"no such file{'' if part else f', and no VideoSets/{id_file.name}'}")
    captions = list(read_caption_file(caption_file)) if caption_file.is_file() else []
    ids = [text for _, text in numbered_lines(id_file)] if id_file.is_file() else [video for video, _ in captions]
    return _collection(
        root, ids, captions, (file for folder in ("VideoData", "ImageData") for file in walk(root / folder))
    )


def write_visualsearch(root: Path, collection: Collection) -> None:
    """The id list and the caption file. Existing ones are never replaced by different ones."""
    name, captions = root.absolute().name, collection.captions
    if len(unfit := collection.ids[collection.ids.str.contains(r"[\s#]")]):
        raise InputError.at(root, f"an id in this layout holds no space or #, but {unfit.iloc[0]!r} does")
    numbered = zip(captions["video"], captions.groupby("video").cumcount(), captions["text"], strict=True)
    texts = {
        root / "VideoSets" / f"{name}.txt": "".join(f"{video}\n" for video in collection.ids),
        root / "TextData" / f"{name}.caption.txt": "".join(f"{v}#{n} {t}\n" for v, n, t in numbered),
    }
    for path, text in texts.items():
        if text and path.exists() and path.read_bytes() != text.encode():
            raise InputError.at(path, "is in the way; move it or choose another output folder")
    for path, text in texts.items():
        if text:
            write_text(path, text)


def read_caption_file(path: Path) -> Iterator[Caption]:
    for line, text in numbered_lines(path):
        caption, *words = text.split(maxsplit=1)
        if "#" not in caption[1:]:
            raise InputError.at(path, f"expected <video>#<number> and a sentence, found {text[:80]!r}", line)
        yield caption.partition("#")[0], "".join(words)


def msrvtt_annotations(files: Sequence[Path]) -> list[Path]:
    """The official release has one `*videodatainfo.json` for train and val, and one for test. Mirrors join them."""
    official = [file for file in files if file.name.endswith("videodatainfo.json")]
    return official or [file for file in files if file.name == "MSRVTT_data.json"]


def read_msrvtt(root: Path, part: str | None) -> Collection:
    files = list(walk(root))
    if not (lists := msrvtt_annotations(files)):
        raise InputError.at(root, "no videodatainfo.json here, and no MSRVTT_data.json")
    splits: dict[str, str | None] = {}
    addresses: dict[str, str] = {}
    captions: list[Caption] = []
    for path in lists:
        info = read_json(path, dict)
        try:
            new = {str(v["video_id"]): PART_NAMES.get(str(v["split"]).strip().lower()) for v in info["videos"]}
            said = [(str(entry["video_id"]), str(entry["caption"] or "")) for entry in info["sentences"]]
        except (KeyError, TypeError) as error:
            raise InputError.at(path, f"expected MSR-VTT's videos and sentences; {error} is missing") from error
        captions += [caption for caption in said if caption[0] not in splits]
        splits |= new
        addresses |= {str(video["video_id"]): str(video.get("url") or "") for video in info["videos"]}
    ids = {video: None for video, split in splits.items() if part is None or split == PART_NAMES.get(part, part)}
    collection = _collection(root, ids, [c for c in captions if c[0] in ids or c[0] not in splits], files, part)
    collection.videos.clips[SOURCE_ADDRESS] = collection.ids.map(addresses).astype(TEXT)
    return collection


def read_msvd(root: Path, part: str | None) -> Collection:
    """`msvd_<part>.json` lists videos, each with its `video_id` and a list `caption`."""
    files, name = list(walk(root)), f"msvd_{PART_NAMES.get(part, part) if part else '*'}.json"
    if not (lists := [file for file in files if file.match(name)]):
        raise InputError.at(root, f"no {name} here")
    ids: list[str] = []
    captions: list[Caption] = []
    for path in lists:
        for number, entry in enumerate(read_json(path, list), 1):
            if not (isinstance(entry, dict) and entry.get("video_id") and isinstance(entry.get("caption"), list)):
                raise InputError.at(path, f"entry {number} needs a video_id, and a list of sentences as its caption")
            ids.append(str(entry["video_id"]).strip())
            captions += [(ids[-1], str(text or "")) for text in entry["caption"]]
    return _collection(root, ids, captions, files, part)


def read_tgif(root: Path, part: str | None) -> Collection:
    """`tgif-v1.0.tsv` has an address and a sentence a line, `splits/<part>.txt` addresses. A GIF keeps its name."""
    files = list(walk(root))
    table = only_file(root, [file for file in files if re.fullmatch(r"tgif.*\.tsv", file.name)], "tgif-v1.0.tsv")
    captions = [
        (PurePosixPath(address).stem, text) for _, address, text in _addressed_sentences(table, address_first=True)
    ]
    if part:
        split = only_file(root, [file for file in files if file.match(f"splits/{part}.txt")], f"splits/{part}.txt")
        wanted = {PurePosixPath(address).stem for _, address in numbered_lines(split)}
        captions = [caption for caption in captions if caption[0] in wanted]
    return _collection(root, [video for video, _ in captions], captions, files, part)


def read_conceptual(path: Path, part: str | None) -> Collection:
    """`path` is a file of a sentence and an address a line. Images below its folder are named by row, from 0."""
    if path.is_dir() or part:
        raise InputError.at(path, "give the path of one .tsv file, and no part")
    captions: list[Caption] = []
    for row, (line, _, text) in enumerate(_addressed_sentences(path, address_first=False)):
        if line != row + 1:
            cause = "is blank, so the later images' numbers are unclear; remove it, or restore its row"
            raise InputError.at(path, cause, row + 1)
        captions.append((str(row), text))
    if not captions:
        raise InputError.at(path, "holds no captions")
    files = sorted(folder / name for folder, _, names in walk_folders(path.parent) for name in names)
    images = {str(int(file.stem)): file for file in files if _is_numbered_image(file)}
    return _from_files(path.parent, [image for image, _ in captions], captions, images)


_BUILT_IN = {
    "captions": "bcn_mm.formats.caption_table:read_caption_table",
    "conceptual": "bcn_mm.formats.captions:read_conceptual",
    "msrvtt": "bcn_mm.formats.captions:read_msrvtt",
    "msrvtt_1ka": "bcn_mm.formats.msrvtt:read_1ka",
    "msvd": "bcn_mm.formats.captions:read_msvd",
    "tgif": "bcn_mm.formats.captions:read_tgif",
    "visualsearch": "bcn_mm.formats.captions:read_visualsearch",
}
CAPTION_READERS: Registry[Callable[[Path, str | None], Collection]] = Registry("format", _BUILT_IN)


def read_collection(path: Path | str, format: str, part: str | None = None) -> Collection:
    reader = CAPTION_READERS.find(format)
    if not Path(path).exists():
        raise InputError.at(path, "no such file or folder")
    return reader(Path(path), part)


def read_plain_folder(root: Path) -> Collection:
    """Every video below `root`, without captions. An id is the path from there."""
    if not root.is_dir():
        raise InputError.at(root, "no such folder")
    files = {file.relative_to(root).as_posix(): file for file in find_videos(root)}
    if not files:
        raise InputError.at(root, "holds no video files")
    return _from_files(root, list(files), [], files)


def _is_numbered_image(file: Path) -> bool:
    return file.stem.isdecimal() and file.suffix.lower() in MEDIA_SUFFIXES


def _addressed_sentences(path: Path, *, address_first: bool) -> Iterator[tuple[int, str, str]]:
    """Line, address and sentence. Further cells are ignored."""
    for line, text in enumerate(read_lines(path), 1):
        found = _TWO_CELLS.match(text)
        cells = [unquote(cell.strip()) for cell in found.group("first", "second")] if found else ["", ""]
        address, sentence = cells if address_first else cells[::-1]
        if "://" in address:
            yield line, address, sentence
        elif text.strip():
            order = "an address, a tab and a sentence" if address_first else "a sentence, a tab and an address"
            raise InputError.at(path, f"expected {order}, with no header", line)


def _collection(
    root: Path, ids: Iterable[str], captions: Sequence[Caption], files: Iterable[Path], part: str | None = None
) -> Collection:
    if not (ids := list(dict.fromkeys(ids))):
        raise InputError.at(root, f"lists no video{f' in the part {part!r}' if part else ''}")
    return _from_files(root, ids, captions, {video_stem(f): f for f in files if f.suffix.lower() in MEDIA_SUFFIXES})


def _from_files(root: Path, ids: list[str], captions: Sequence[Caption], files: dict[str, Path]) -> Collection:
    paths = [files[name].relative_to(root).as_posix() if name in files else f"{name}.mp4" for name in ids]
    clips = pd.DataFrame({"id": ids, "video": paths}, dtype=TEXT).assign(label=0)
    said = [(video, plain_sentence(text)) for video, text in captions]
    return Collection(ClipTable(root, [""], clips), pd.DataFrame(said, columns=["video", "text"], dtype=TEXT))
