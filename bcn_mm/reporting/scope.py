"""Names and captions that say what was scored. Part of a data set, or a generated one, never has its bare name."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from bcn_mm.reporting.published import load_published, published_corpora
from bcn_mm.results.counts import counts_of
from bcn_mm.results.records import RETRIEVAL, Record

_STAND_IN = "a generated stand-in"
# A name with one of these does not claim to be the public data set.
_OWNS_UP = re.compile(r"subset|stand.?in|generated|synthetic", re.IGNORECASE)
_SAYS_GENERATED = re.compile(r"stand.?in|generated|synthetic", re.IGNORECASE)
_PARTS_IN_A_HEADING = 2


@dataclass(frozen=True)
class Scope:
    """A data set under the profile's `name` for it, and each way in which the records show less than that."""

    name: str
    shortfalls: Sequence[str] = ()

    @property
    def heading(self) -> str:
        return self._with(self.shortfalls[:_PARTS_IN_A_HEADING])

    def __str__(self) -> str:
        return self._with(self.shortfalls)

    def _with(self, shortfalls: Sequence[str]) -> str:
        return f"{self.name} ({', '.join(shortfalls)})" if shortfalls else self.name


@dataclass(frozen=True)
class _Sizes:
    """An entry of `sizes` in `published.yaml`."""

    classes: int = 0
    splits: Mapping[int, Sequence[int]] = field(default_factory=dict)
    queries: int = 0
    videos: int = 0
    also: Sequence[str] = ()


def caption(description: str, scopes: Iterable[Scope]) -> str:
    partial = "; ".join(dict.fromkeys(str(scope) for scope in scopes if scope.shortfalls))
    return f"{description} These figures are not from the full data: {partial}.".strip() if partial else description


def scope_of_test(name: str, records: Sequence[Record], *, generated: bool = False, restricted: bool = False) -> Scope:
    """`records` are any rows' on one data set. It is `restricted` if only some of its classes were read."""
    if not records:
        return Scope(name)
    # A baseline may be run on fewer splits, which the notes say.
    record = max(records, key=lambda one: (len(one.splits), sum(split.trained for split in one.splits)))
    public = _public_sizes(name)
    whole = None if _OWNS_UP.search(name) else public
    if generated and public and not _SAYS_GENERATED.search(name):
        return Scope(name, [_STAND_IN])
    if record.kind == RETRIEVAL:
        return Scope(name, list(_search_shortfalls(record, whole or _Sizes())))
    shortfalls = list(_shortfalls(record, whole or _Sizes()))
    if restricted and not (whole or _OWNS_UP.search(name)) and record.scored_classes == len(record.classes):
        shortfalls.insert(0, f"{len(record.classes):,} of its classes")
    return Scope(name, shortfalls)


def scope_of_corpus(name: str, record: Record | None, *, generated: bool = False) -> Scope:
    """Clips that were removed as copies of test clips are not missing."""
    if record is None:
        return Scope(name)
    counts, (_, published) = counts_of(record), published_corpora()
    named = (sizes for known, sizes in published.items() if bare_letters(known) in bare_letters(name))
    public = next((int(sizes["clips"]) for sizes in named), 0)
    if generated and public and not _SAYS_GENERATED.search(name):
        return Scope(name, [_STAND_IN])
    whole = max(counts.listed or 0, 0 if _OWNS_UP.search(name) else public)
    return Scope(name, _short_of(counts.found, whole, "clips"))


def _shortfalls(record: Record, whole: _Sizes) -> Iterator[str]:
    splits, protocol = record.splits, record.protocol.get("name")
    yield from _short_of(record.scored_classes, max(len(record.classes), whole.classes), "classes")
    if whole.splits and protocol == "cross_validation" and len(splits) > 1:
        yield f"in {len(splits)} folds of its own"
        whole = _Sizes()
    sizes = [whole.splits.get(split.split, (0, 0)) for split in splits]
    listed = sum(max(split.listed, tested) for split, (_, tested) in zip(splits, sizes, strict=True))
    summed = f" in {len(splits)} splits" if len(splits) > 1 else ""
    yield from _short_of(sum(split.scored for split in splits), listed, f"test videos{summed}")
    yield from _short_of(len(splits), len(whole.splits), "splits")
    # A given classifier has trained on none here.
    if trained := sum(split.trained for split in splits):
        yield from _short_of(trained, sum(size for size, _ in sizes), f"training videos{summed}")


def _search_shortfalls(record: Record, whole: _Sizes) -> Iterator[str]:
    counts = record.protocol
    yield from _short_of(len(record.flat), max(counts["listed"], whole.queries), counts["name"])
    yield from _short_of(counts["videos"], max(counts["listed_videos"], whole.videos), "videos")


def _short_of(count: int, whole: int, things: str) -> list[str]:
    return [f"{count:,} of {whole:,} {things}"] if count < whole else []


def _public_sizes(name: str) -> _Sizes | None:
    """Of the public data set that the name mentions, if it does."""
    published = load_published()
    for key, values in published["sizes"].items():
        sizes = _Sizes(**values)
        spellings = [key, published["datasets"].get(key, key), *sizes.also]
        if any(bare_letters(spelling) in bare_letters(name) for spelling in spellings):
            return sizes
    return None


def bare_letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
