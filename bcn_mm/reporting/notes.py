"""The notes under a table: what was measured, on what, and what it cannot show."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from bcn_mm.reporting.rows import Lineup, Row
from bcn_mm.reporting.table import Note
from bcn_mm.results.belonging import is_drawn, reads_titles
from bcn_mm.results.firing import BRANCHES, LEAST_FIRING, Rates, firing_of, hardly_fired
from bcn_mm.results.records import RETRIEVAL, Record

FIRING = "the firing rates"  # what a note may be about
METRICS_FILE = "metrics.json"
REMEDY = Note(
    "A branch fires only once the heads are confident. Train the first stage for longer, and on a small corpus set "
    "text.temperature.",
    in_paper="",
)


def protocol_notes(lineup: Lineup, rows: Sequence[Row]) -> Iterator[str]:
    records = [record for row in rows for record in row.records]
    if not records:
        return
    trained = [record for record in records if not record.is_given]
    yield seed_note(trained or records)
    yield from _data_notes(lineup)
    if trained:
        yield _corpus_note(trained)
    if given := [lineup.label(row) for row in rows if row.is_given]:
        yield f"Scored as given, without training on this corpus: {', '.join(given)}."
    budgets = sorted({row.iterations for row in rows if row.iterations})
    if len(budgets) == 1:
        yield f"Every trained row had {budgets[0]:,} iterations. The untrained row is the network as initialised."
    elif budgets:
        yield (
            "Unequal budgets: "
            + ", ".join(f"{lineup.label(row)} {row.iterations:,}" for row in rows if row.iterations)
            + " iterations."
        )
    yield from _untrained_notes(lineup, rows)
    for dataset, heading in lineup.headings.items():
        for row in rows:
            yield from collapse_notes(f"{lineup.label(row)} on {heading}", row.on(dataset))


def collapse_notes(cell: str, records: Sequence[Record]) -> Iterator[str]:
    """A mean would hide that some runs failed outright."""
    if collapsed := list(filter(_has_collapsed, records)):
        yield Note(
            f"{cell} gives every test video the same class in {len(collapsed)} of {len(records)} runs. "
            "The figures include those runs.",
            about=cell,
        )


def calibration_notes(lineup: Lineup, rows: Sequence[Row]) -> Iterator[str]:
    calibrated = [row for row in rows if row.records and row.calibrates]
    if not calibrated:
        return
    yield Note(
        "t2q and q2t are firing rates: the percentage of second-stage samples whose query or text target was refined. "
        "Their intervals are over seeds alone.",
        about=FIRING,
    )
    yield from firing_notes({lineup.label(row): firing_of(row.records) for row in calibrated})
    if silent := [lineup.label(row) for row in calibrated if not row.has_fired]:
        yield f"No branch fired in {', '.join(silent)}: those rows and QS+TS are equal by construction."
    last = calibrated[0].records[0].training["last_epoch"]
    if "confidence_query" in last:
        confidence = f"{last['confidence_query']:.2f} (query) and {last['confidence_text']:.2f} (text)"
        name = lineup.label(calibrated[0])
        yield Note(f"In the last epoch of {name} the heads' mean top probability was {confidence}.", about=name)


def why_not_tested(rates: Rates) -> str:
    fired = " and ".join(f"{branch} fired for {_percent(rate)}" for branch, rate in rates.items())
    return f"{fired} of the second stage's samples, and a test needs {LEAST_FIRING:g}%"


def firing_notes(rows: Mapping[str, Rates]) -> Iterator[str]:
    """One sentence for each of these named rows that tested calibration not at all, or in one direction only."""
    for row, rates in rows.items():
        silent = {branch: rate for branch, rate in rates.items() if hardly_fired({branch: rate})}
        if hardly_fired(rates):
            yield Note(f"BCN was not tested in the row {row}: {why_not_tested(rates)}.", about=row)
        elif len(silent) == 1:
            yield Note(f"Only one direction of BCN was tested in the row {row}: {why_not_tested(silent)}.", about=row)
    if any(map(hardly_fired, rows.values())):
        yield REMEDY


def untested_lines(reports: Path) -> list[str]:
    """The same for the terminal, from a profile's `metrics.json`."""
    path = reports / METRICS_FILE
    rows = json.loads(path.read_bytes()) if path.is_file() else {}
    rates = {row: {branch: values[branch] for branch in BRANCHES if branch in values} for row, values in rows.items()}
    return list(firing_notes(rates))


def seed_note(records: Sequence[Record]) -> str:
    scope = seed_scope(records)
    return Note(f"{scope} To compare two rows, see the paired gaps in claims.md.", scope)


def seed_scope(records: Sequence[Record]) -> str:
    seeds = sorted({record.seed for record in records})
    listed = ", ".join(map(str, seeds))
    interval = f"± is a 95% interval over {noise_covered(records)}"
    if len(seeds) == 1:
        return f"Measured at one seed ({listed}): {interval}, without the seed's noise."
    return f"Measured: the mean over seeds {listed}; {interval}."


def noise_covered(records: Sequence[Record]) -> str:
    """The sources of noise that these results' intervals take in."""
    sources = []
    if len({record.seed for record in records}) > 1:
        sources.append("seeds (each with its own draw of the corpus)" if is_drawn(records[0]) else "seeds")
    sources.append("test videos or topics" if any(record.kind == RETRIEVAL for record in records) else "test videos")
    fitted = [any(split.trained for split in record.splits) for record in records]
    if any(fitted):
        sources.append(f"the training clips of {'the classifier' if all(fitted) else 'any classifier fitted here'}")
    *others, last = sources
    return f"{', '.join(others)} and {last}" if others else last


def coverage(record: Record) -> str:
    counts = ", ".join(f"{split.scored} / {split.listed}" for split in record.splits)
    splits = "" if len(record.splits) == 1 else f" in {len(record.splits)} splits, averaged"
    classes = " of ".join(map(str, dict.fromkeys([record.scored_classes, len(record.classes)])))
    leaking = ", ".join(str(split.leaking) for split in record.splits)
    scored = f"{classes} classes; scored / listed {counts}{splits}"
    if any(split.leaking for split in record.splits):
        return f"{scored}; {leaking} training clips left out, which share a source with a test clip"
    return scored


def _percent(rate: float) -> str:
    """A rare event must not read as one that never happened, nor a rate as the one that it missed."""
    return f"{rate:.4f}%" if 0 < rate < 0.1 else f"{min(rate, LEAST_FIRING - 0.1):.1f}%"


def _has_collapsed(record: Record) -> bool:
    guessed = {int(guess) for split in record.splits for guess in np.unique(split.guesses)}
    return len(guessed) == 1 < record.scored_classes


def _data_notes(lineup: Lineup) -> Iterator[str]:
    for dataset, heading in lineup.headings.items():
        for record in lineup.on(dataset)[:1]:
            scored = f"{heading}: {coverage(record)}"
            if dataset == lineup.head:
                on_page = f"{scored}; heads.md has its protocol and further rows."
                yield Note(on_page, f"{scored}; each method's own classifier, on held-out source videos.", heading)
            else:
                yield Note(f"{scored}; {_sampling(record)}, SVM with C = {record.protocol['cost']:g}.", about=heading)


def _sampling(record: Record) -> str:
    if record.protocol.get("name") == "cross_validation":
        own = f"the data's own {record.protocol.get('side', 'test')} side has"
        tested = "each split is a fold of" if len(record.splits) > 1 else own
        return f"{tested} source videos, which its own pre-training run and its SVM never saw"
    if record.protocol.get("name") == "few_shot":
        return f"{record.protocol['shots']} labelled clips a class, drawn anew for each seed and split"
    return f"{record.protocol['views']} clips a video"


def _corpus_note(records: Sequence[Record]) -> str:
    with_titles = next(filter(reads_titles, records), None)
    corpus = (with_titles or records[0]).training["corpus"]
    which = "Corpus, in the first fold's run" if "trunk" in corpus else "Corpus"
    if is_drawn(records[0]):
        which = "Corpus, in the first seed's draw" + (" and fold" if "trunk" in corpus else "")
    size = f"{which}: {corpus['clips']:,} clips ({corpus['unreadable']:,} unreadable), {corpus['queries']:,} queries"
    if with_titles is None:
        return f"{size}. No measured row read its titles."
    dropped, text_model = corpus["dropped_mass"], str(corpus["text_model"]).partition("@")[0]
    return (
        f"{size}, {corpus['prototypes']:,} prototypes from {text_model}. The sparse text targets drop "
        f"{dropped['mean']:.2%} of their mass on average and {dropped['max']:.2%} at most."
    )


def _untrained_notes(lineup: Lineup, rows: Sequence[Row]) -> Iterator[str]:
    untrained = next((row for row in rows if row.records and not (row.iterations or row.is_given)), None)
    for dataset, heading in lineup.headings.items():
        if untrained is None or not untrained.on(dataset):
            continue
        top1 = {row.key: row.score(dataset).value or 0 for row in rows}
        behind = [row for row in rows if row.iterations and row.on(dataset) and top1[row.key] <= top1[untrained.key]]
        if behind:
            names = list(map(lineup.label, behind))
            separator = "; " if any("," in name for name in names) else ", "
            text = f"Top-1 is not above the untrained backbone's on {heading}: {separator.join(names)}."
            yield Note(text, about=heading)
