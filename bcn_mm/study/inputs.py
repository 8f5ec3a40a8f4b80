"""Data sets as a job's inputs, which enter its key by what their readers list."""

from dataclasses import dataclass

from bcn_mm.core.hashing import digest_texts
from bcn_mm.formats import read_dataset
from bcn_mm.formats.captions import read_collection
from bcn_mm.formats.clip_table import digest_frame
from bcn_mm.formats.public.get import holds_data
from bcn_mm.pipeline.arguments import Brought, Input, Location


@dataclass(frozen=True)
class PublicData(Brought[Location]):
    def is_there(self) -> bool:
        """A download that was stopped has a folder too."""
        return holds_data(self.path)


@dataclass(frozen=True)
class Clips(Input[Location]):
    """A data set: what its reader lists, and the content of every listed clip wherever that lies."""

    format: str
    classes: tuple[str, ...] | None = None
    for_evaluation: bool = False

    def digest(self) -> str:
        table = read_dataset(self.path, self.format, classes=self.classes)
        return (table.for_evaluation() if self.for_evaluation else table).digest()


@dataclass(frozen=True)
class Captioned(Input[Location]):
    """A collection's captions and ids, and its videos if features are extracted from them."""

    format: str
    part: str | None
    with_videos: bool

    def digest(self) -> str:
        collection = read_collection(self.path, self.format, self.part)
        videos = collection.videos.digest() if self.with_videos else digest_texts(collection.ids)
        return digest_texts([videos, digest_frame(collection.captions)])
