"""What a retrieval model is trained and tested on, and for how long. Light to import."""

from dataclasses import dataclass, field
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.encoders.notation import ModelSpec, checkpoint_spec, hub_spec, parse_model, recognizer_spec


@dataclass(frozen=True)
class CaptionedSet:
    path: str
    format: str
    part: str | None = None


@dataclass(frozen=True)
class TestSet(CaptionedSet):
    """With `topics` and `qrels` it is scored as TRECVID does; otherwise each caption must find its own video."""

    __test__ = False
    heading: str = ""
    topics: str | None = None
    qrels: str | None = None

    def __post_init__(self) -> None:
        if (self.topics is None) != (self.qrels is None):
            raise InputError("topics and qrels go together")


@dataclass(frozen=True)
class FeatureSource:
    """One of: `stores` in a collection's FeatureData/; a transformers `image_model`; a `checkpoint`; or any `model`.

    A checkpoint is one of ours, or with `config` any mmaction2 recognizer's. `model` is a MODEL, as `embed` takes it.
    `samples` counts a video's frames or clips. Without `resize`, an image model sees the frames at their own size.
    """

    name: str = ""
    stores: tuple[str, ...] = ()
    image_model: str | None = None
    checkpoint: str | None = None
    config: str | None = None
    samples: int = 8
    resize: bool = True
    model: str | None = None

    def __post_init__(self) -> None:
        if sum(map(bool, (self.stores, self.image_model, self.checkpoint, self.model))) != 1 or self.samples < 1:
            raise InputError("a feature has one of stores, image_model, checkpoint and model, and 1 sample or more")
        if self.model and self.config:
            raise InputError("a feature's config goes with checkpoint; as a model, write it CONFIG.py@CHECKPOINT")

    @property
    def spec(self) -> ModelSpec | None:
        """The model that it names, in whichever form. Stores name none."""
        if self.checkpoint and self.config:
            return recognizer_spec(self.config, self.checkpoint)
        if self.checkpoint:
            return checkpoint_spec(Path(self.checkpoint))
        if self.image_model:
            return hub_spec(self.image_model, last_layer=True)
        return parse_model(self.model) if self.model else None


@dataclass(frozen=True)
class RetrievalData:
    """`word_vectors` is a feature store or a word2vec file; without it they are trained on the captions."""

    train: tuple[CaptionedSet, ...]
    val: CaptionedSet
    features: dict[str, FeatureSource]
    pretrain: tuple[CaptionedSet, ...] = ()
    tests: dict[str, TestSet] = field(default_factory=dict)
    word_vectors: str | None = None


@dataclass(frozen=True)
class WordSettings:
    """`width` is that of trained vectors. Of given ones, a model keeps the captions' words and the first `keep`."""

    least_count: int = 5
    width: int = 500
    keep: int = 100_000


@dataclass(frozen=True)
class EpochSchedule:
    """The rate decays each epoch, and halves after `halve_after` without a gain on validation."""

    epochs: int = 80
    batch_size: int = 128
    decay: float = 0.99
    halve_after: int = 3
    stop_after: int = 11

    def __post_init__(self) -> None:
        if min(self.epochs, self.batch_size - 1, self.halve_after, self.stop_after) < 1:
            raise InputError("a schedule's counts are 1 or more, and its batch_size 2 or more")
