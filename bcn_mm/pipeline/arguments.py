"""What a job's arguments may be besides plain values. Each kind says how it enters the job's key."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar, cast

from mmengine.config import Config

from bcn_mm.core.content import digest_content
from bcn_mm.core.revisions import model_revision

Value = TypeVar("Value", covariant=True)
Location = TypeVar("Location", bound=Path | str, covariant=True)


@dataclass(frozen=True)
class Marked(Generic[Value]):
    """The work is handed `value` itself."""

    value: Value

    @property
    def arg(self) -> Value:
        """This mark, under the type that the work will see, so that `call` can be checked."""
        return cast(Value, self)


@dataclass(frozen=True)
class Unkeyed(Marked[Value]):
    """Decides no result: a number of workers, a log level, a cache's folder."""


@dataclass(frozen=True)
class Keyed(Marked[Value]):
    """Enters the key as `settings` only."""

    settings: object


@dataclass(frozen=True)
class OwnKey(Marked[str]):
    """The work is handed the digest of its job's key, to name its unfinished state after."""

    value: str = ""


@dataclass(frozen=True)
class Place(Marked[Location]):
    @property
    def path(self) -> Path:
        return Path(self.value)


@dataclass(frozen=True)
class Scratch(Place[Location]):
    """A job's own folder for logs and the like."""


@dataclass(frozen=True)
class Output(Place[Location]):
    """Removed before the job runs, unless it is `kept` because the work continues or replaces it by itself.

    An `optional` one is a file that the work may leave unwritten.
    """

    kept: bool = False
    optional: bool = False


@dataclass(frozen=True)
class Brought(Place[Location]):
    """Data that the job brings if it is not there. It is the user's from then on, and is never replaced or removed."""

    def is_there(self) -> bool:
        return self.path.exists()


@dataclass(frozen=True)
class Input(Place[Location]):
    """A file or folder, which enters the key by its content and never by where it lies."""

    def digest(self) -> str:
        return digest_content(self.path)


@dataclass(frozen=True)
class Model(Input[Location]):
    """A pretrained model, by hub name or folder."""

    def digest(self) -> str:
        return model_revision(str(self.value))


@dataclass(frozen=True)
class Settings:
    """A config's values, which may be marked. The work is handed a `Config`."""

    values: dict[str, object]
    filename: str | None

    @property
    def arg(self) -> Config:
        return cast(Config, self)


def find_marked(value: object, label: str = "") -> Iterator[tuple[str, Marked]]:
    """Each with the dotted way to it."""
    if isinstance(value, Marked):
        yield label, value
    elif isinstance(value, Settings):
        yield from find_marked(value.values, label)
    elif isinstance(value, dict | list | tuple):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from find_marked(item, f"{label}.{name}" if label else str(name))


def map_marked(value: object, change: Callable[[Marked], object]) -> object:
    if isinstance(value, Marked):
        return change(value)
    if isinstance(value, Settings):
        return Settings({name: map_marked(item, change) for name, item in value.values.items()}, value.filename)
    if isinstance(value, dict):
        return {name: map_marked(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_marked(item, change) for item in value)
    return value


def keyed_part(value: object) -> object:
    """The settings among some arguments. Of an input only its being there counts; its content is keyed apart."""
    if isinstance(value, Settings):
        return keyed_part(value.values)
    if isinstance(value, Keyed):
        return value.settings
    if isinstance(value, Marked):
        return "<input>" if isinstance(value, Input) else None
    if isinstance(value, dict):
        return {name: keyed_part(item) for name, item in value.items() if not _leaves_no_trace(item)}
    if isinstance(value, list | tuple):
        return [keyed_part(item) for item in value]
    return value


def handed_over(value: object, key: str) -> object:
    """An argument as the work takes it."""
    bare = map_marked(value, lambda marked: key if isinstance(marked, OwnKey) else marked.value)
    return Config(bare.values, filename=bare.filename) if isinstance(bare, Settings) else bare


def _leaves_no_trace(value: object) -> bool:
    """So that stating `num_workers` where the default served before changes no key."""
    if isinstance(value, dict | list | tuple) and value:
        return all(map(_leaves_no_trace, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Marked) and not isinstance(value, Input | Keyed)
