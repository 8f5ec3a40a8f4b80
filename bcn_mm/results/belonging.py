"""Which records may share a cell, a row or a column. Each check raises an InputError naming two that may not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations, islice

from bcn_mm.core.errors import InputError
from bcn_mm.core.keys import Json, differences, plain
from bcn_mm.results.records import DIAGNOSIS, RETRIEVAL, Record

# Training settings in which the seeds of one run may differ. Steps are accumulated to make up for fewer processes.
_SEED_AND_LAUNCH = frozenset(["seed", "world_size", "accumulative_counts", "cpu_threads", "num_workers"])
# What follows from a corpus that each seed draws anew.
_HEAD_OF_A_DRAW = frozenset(["num_prototypes", "num_clips"])
_MOST_SHOWN = 3


def check_cell(records: Sequence[Record]) -> None:
    """The seeds that are averaged into one figure."""
    for other in records[1:]:
        first = records[0]
        _check_training(first, other)
        _require_equal(first, other, "follow different protocols", _protocol(first), _protocol(other))
        _check_test_set(first, other)
    for first, other in combinations(records, 2):
        if first.seed == other.seed:
            raise _refusal(first, other, f"are both seed {first.seed}")


def check_row(records: Sequence[Record]) -> None:
    """One trained model a seed, scored on several data sets."""
    first_of_seed: dict[int, Record] = {}
    for other in records:
        _check_training(records[0], other)
        first = first_of_seed.setdefault(other.seed, other)
        _require_equal_hash(first, other, "were scored with different weights", "weights")


def check_column(records: Sequence[Record]) -> None:
    """Any methods, on one test set."""
    fullest = max(records, key=lambda record: len(record.splits), default=Record())
    first_of_protocol: dict[str | None, Record] = {}
    for other in records:
        _check_test_set(fullest, other)
        first = first_of_protocol.setdefault(other.protocol.get("name"), other)
        _require_equal(first, other, "follow different protocols", _shared_protocol(first), _shared_protocol(other))
        if first is not fullest:
            _check_scored_items(first, other)


def check_corpus(records: Sequence[Record]) -> None:
    """Methods that are compared as pre-trained on one corpus."""
    reason = "were trained on different corpora"
    for first, other in combinations(records, 2):
        corpora = [dict(record.training.get("corpus", {})) for record in (first, other)]
        # Older records have no digest, and a method that reads no title has no prototypes.
        shared = [name for name in corpora[0] if name in corpora[1] and name != "text_model"]
        _require_equal(first, other, reason, *({"corpus": {name: one[name] for name in shared}} for one in corpora))
        if reads_titles(first) == reads_titles(other):
            check_training_data([first, other])


def check_training_data(records: Sequence[Record]) -> None:
    for other in records[1:]:
        _require_equal_hash(records[0], other, "were trained on different data", "training_data")


def check_test_data(records: Sequence[Record]) -> None:
    for other in records[1:]:
        _require_equal_hash(records[0], other, "were measured on different data", "data")


def reads_titles(record: Record) -> bool:
    return "prototypes" in record.training.get("corpus", {})


def is_drawn(record: Record) -> bool:
    """Whether each seed drew its own corpus. `method` then holds the settings of the draw."""
    return "drawn" in record.method


def _check_training(first: Record, other: Record) -> None:
    _require_equal(first, other, "are of different methods", {"method": first.method}, {"method": other.method})
    _require_equal(first, other, "were trained differently", _training(first), _training(other))
    # A search model's hash covers its video features, which may come from each seed's own checkpoint.
    if first.kind != RETRIEVAL and not is_drawn(first):
        check_training_data([first, other])


def _training(record: Record) -> Json:
    training = {name: value for name, value in record.training.items() if name in ("settings", "trained_here")}
    if record.kind == RETRIEVAL:
        training["phases"] = [
            {phase: {count: counts.get(count) for count in ("listed", "used")} for phase, counts in phases.items()}
            for phases in record.training.get("phases", [])
        ]
    return _without(
        plain({"training": training}), _SEED_AND_LAUNCH, _HEAD_OF_A_DRAW if is_drawn(record) else frozenset()
    )


def _without(value: Json, names: frozenset[str], of_head: frozenset[str]) -> Json:
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        # As a mapping, so that a difference is named down to its setting.
        value = {str(place): item for place, item in enumerate(value)}
    if isinstance(value, dict):
        return {
            name: _without(item, names | of_head if name == "cls_head" else names, of_head)
            for name, item in value.items()
            if name not in names
        }
    return value


def _protocol(record: Record) -> dict[str, dict[str, object]]:
    # `unknown` counts the queries in which a model knows no word: a result, not a setting.
    settings = {name: value for name, value in record.protocol.items() if name != "unknown"}
    if record.splits:
        settings["splits"] = [split.split for split in record.splits]
    if record.kind == DIAGNOSIS:
        settings["clips"] = record.details.get("clips")
    return {"protocol": settings}


def _shared_protocol(record: Record) -> dict[str, dict[str, object]]:
    shared = _protocol(record)
    if record.protocol.get("name") == "supervised":
        # A baseline may be run on fewer splits.
        shared["protocol"].pop("splits", None)
    return shared


def _check_test_set(fullest: Record, other: Record) -> None:
    """`other` may lack some splits of `fullest`."""
    check_test_data([fullest, other])
    classes = [{"class": dict(enumerate(record.classes))} for record in (fullest, other)]
    _require_equal(fullest, other, "have different classes", *classes)
    own = {split.split for split in other.splits}
    listed = [
        {f"videos listed in split {split.split}": split.listed for split in record.splits if split.split in own}
        for record in (fullest, other)
    ]
    _require_equal(fullest, other, "were scored on different test lists", *listed)
    _check_scored_items(fullest, other)


def _check_scored_items(first: Record, other: Record) -> None:
    if first.has_items_of(other):
        return
    ours, theirs = _scored(first), _scored(other)
    # Another protocol decodes other frames, and so may find other videos of the same list unreadable.
    same_protocol = first.protocol.get("name") == other.protocol.get("name")
    room = {} if same_protocol else {split.split: split.listed for split in first.splits}
    for split in ours.keys() & theirs.keys():
        unshared = ours[split] ^ theirs[split]
        if unshared and len(ours[split] | theirs[split]) > room.get(split, 0):
            example = f"split {split}: {len(unshared):,} scored by only one of them, such as {min(unshared)}"
            raise _refusal(first, other, "were scored on different test lists", [example])


def _scored(record: Record) -> Mapping[int, set[str]]:
    items, scored = record.items(), defaultdict(set)
    for split, name in zip(items.splits, items.ids, strict=True):
        scored[split].add(name)
    return scored


def _require_equal_hash(first: Record, other: Record, reason: str, name: str) -> None:
    _require_equal(first, other, reason, *({f"hashes.{name}": record.hashes.get(name)} for record in (first, other)))


def _require_equal(first: Record, other: Record, reason: str, *values: object) -> None:
    if values[0] == values[1]:
        return
    ours, theirs = map(plain, values)
    if found := list(islice(differences(ours, theirs), _MOST_SHOWN)):
        raise _refusal(first, other, reason, found)


def _refusal(first: Record, other: Record, reason: str, found: Sequence[str] = ()) -> InputError:
    shown = f" ({'; '.join(found)})" if found else ""
    return InputError(f"{_name(first)} and {_name(other)} {reason}{shown}, so no table may join them; run `dvc repro`")


def _name(record: Record) -> str:
    return str(record.path or f"the record of {record.method.get('name')} at seed {record.seed} on {record.dataset}")
