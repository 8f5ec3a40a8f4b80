"""The notes under a table: what was measured, on what, and what it cannot show."""

from collections.abc import Iterator, Sequence

from bcn_mm.reporting.firing import firing_notes
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.results.belonging import is_drawn, reads_titles
from bcn_mm.results.firing import firing_of
from bcn_mm.results.records import Record


def protocol_notes(results: Results, rows: Sequence[MethodResults]) -> Iterator[str]:
    records = [record for row in rows for record in row.records]
    if not records:
        return
    trained = [record for record in records if not record.is_given]
    yield seed_note(trained or records)
    yield from _data_notes(results)
    if trained:
        yield _corpus_note(trained)
    if given := [results.label(row) for row in rows if row.is_given]:
        yield f"Scored as given, without training on this corpus: {', '.join(given)}."
    budgets = sorted({row.iterations for row in rows if row.iterations})
    if len(budgets) == 1:
        yield f"Every trained row had {budgets[0]:,} iterations. The untrained row is the network as initialised."
    elif budgets:
        yield (
            "Unequal budgets: "
            + ", ".join(f"{results.label(row)} {row.iterations:,}" for row in rows if row.iterations)
            + " iterations."
        )
    yield from _untrained_notes(results, rows)
    for dataset, heading in results.headings.items():
        for row in rows:
            yield from collapse_notes(f"{results.label(row)} on {heading}", row.on(dataset))


def collapse_notes(cell: str, records: Sequence[Record]) -> Iterator[str]:
    """A mean would hide that some runs failed outright."""
    if collapsed := list(filter(_has_collapsed, records)):
        yield (
            f"{cell} gives every test video the same class in {len(collapsed)} of {len(records)} runs. "
            "The figures include those runs."
        )


def calibration_notes(results: Results, rows: Sequence[MethodResults]) -> Iterator[str]:
    calibrated = [row for row in rows if row.records and row.calibrates]
    if not calibrated:
        return
    yield (
        "t2q and q2t are firing rates: the percentage of second-stage samples whose query or text target was refined. "
        "Their intervals are over seeds alone."
    )
    yield from firing_notes({results.label(row): firing_of(row.records) for row in calibrated})
    silent = [results.label(row) for row in calibrated if not any(row.firing_rates("t2q") + row.firing_rates("q2t"))]
    if silent:
        yield f"No branch fired in {', '.join(silent)}: those rows and QS+TS are equal by construction."
    last = calibrated[0].records[0].training["last_epoch"]
    if "confidence_query" in last:
        confidence = f"{last['confidence_query']:.2f} (query) and {last['confidence_text']:.2f} (text)"
        yield f"In the last epoch of {results.label(calibrated[0])} the heads' mean top probability was {confidence}."


def seed_note(records: Sequence[Record]) -> str:
    return f"{seed_scope(records)} To compare two rows, see the paired gaps in claims.md."


def seed_scope(records: Sequence[Record]) -> str:
    seeds = sorted({record.seed for record in records})
    listed = ", ".join(map(str, seeds))
    if len(seeds) == 1:
        return f"Measured at one seed ({listed}): ± is a 95% interval over test videos, without the seed's noise."
    noise = "seeds, each with its own draw of the corpus, and" if is_drawn(records[0]) else "seeds and"
    return f"Measured: the mean over seeds {listed}; ± is a 95% interval over {noise} test videos."


def coverage(record: Record) -> str:
    counts = ", ".join(f"{split.scored} / {split.listed}" for split in record.splits)
    splits = "" if len(record.splits) == 1 else f" in {len(record.splits)} splits, averaged"
    classes = " of ".join(map(str, dict.fromkeys([record.scored_classes, len(record.classes)])))
    leaking = ", ".join(str(split.leaking) for split in record.splits)
    scored = f"{classes} classes; scored / listed {counts}{splits}"
    if any(split.leaking for split in record.splits):
        return f"{scored}; {leaking} training clips left out, which share a source with a test clip"
    return scored


def _has_collapsed(record: Record) -> bool:
    guessed = {best[0] for split in record.splits for best in split.predictions}
    return len(guessed) == 1 < len({label for split in record.splits for label in split.labels})


def _data_notes(results: Results) -> Iterator[str]:
    for dataset, heading in results.headings.items():
        if record := results.example(dataset):
            yield f"{heading}: {coverage(record)}; {_sampling(record)}, SVM with C = {record.protocol['cost']:g}."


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
    which = "Corpus, in the first seed's draw" if is_drawn(records[0]) else which
    size = f"{which}: {corpus['clips']:,} clips ({corpus['unreadable']:,} unreadable), {corpus['queries']:,} queries"
    if with_titles is None:
        return f"{size}. No measured row read its titles."
    dropped = corpus["dropped_mass"]
    return (
        f"{size}, {corpus['prototypes']:,} prototypes from {corpus['text_model']}. The sparse text targets drop "
        f"{dropped['mean']:.2%} of their mass on average and {dropped['max']:.2%} at most."
    )


def _untrained_notes(results: Results, rows: Sequence[MethodResults]) -> Iterator[str]:
    untrained = next((row for row in rows if row.records and not (row.iterations or row.is_given)), None)
    for dataset, heading in results.headings.items():
        if untrained is None or not untrained.on(dataset):
            continue
        top1 = {row.key: row.accuracy(dataset, "top1").value or 0 for row in rows}
        behind = [row for row in rows if row.iterations and row.on(dataset) and top1[row.key] <= top1[untrained.key]]
        if behind:
            names = list(map(results.label, behind))
            separator = "; " if any("," in name for name in names) else ", "
            yield f"Top-1 is not above the untrained backbone's on {heading}: {separator.join(names)}."
