"""`claims.md`: a verdict on each claim, and the gaps behind it."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from bcn_mm.reporting.notes import REMEDY, seed_scope, why_not_tested
from bcn_mm.reporting.published import dataset_name, load_published, published_gaps, published_retrieval
from bcn_mm.reporting.table import NO_FIGURE, NOT_RUN, Cell, Note, Table, accuracy, estimated, measured
from bcn_mm.results.claims import FEWEST_SEEDS, Finding
from bcn_mm.results.scores import gap, gap_between_gaps

NOTES = (
    "A verdict speaks only of this profile's data, network and schedule.",
    "A gap is in points of top-1, or for retrieval of mAP and infAP, averaged over the claim's benchmarks. It is "
    "paired by seed and by test video or topic. Its interval covers the noise of both, and that of the training "
    "clips of any classifier fitted here; with one seed it leaves out the seed's.",
    "Intervals are not adjusted. p is two-sided, with Holm's correction over the tested claims. Below 0.05 a claim "
    f"is supported or contradicted. With fewer than {FEWEST_SEEDS} seeds it is untested, unless neither row is "
    "trained here.",
    "Inconclusive does not mean equal: the interval says which gaps remain possible.",
    "Published gaps are not measured here. They are the mean over the real data sets for which the paper has both "
    "figures. A dash means that no paper gives this gap.",
)


def verdicts(findings: Sequence[Finding], description: str, known_rows: Collection[str]) -> Table:
    header = ["Claim", "Published gap", "Measured gap", "95% interval", "Seeds", "p", "Verdict"]
    named = dict.fromkeys(row for finding in findings for row in finding.claim.rows)
    absent = [row for row in named if row not in known_rows]
    notes = [
        *_firing_notes(findings),
        *_room_notes(findings),
        *NOTES,
        *([Note(f"This profile has no row {', '.join(absent)}.", in_paper="")] if absent else []),
    ]
    if any(finding.claim.than for finding in findings):
        notes.append("Where a claim compares two gaps, its own gap is their difference.")
    return Table("claims", "Claims", description, header, [*map(_verdict_row, findings)], notes)


def gaps_by_benchmark(findings: Sequence[Finding], headings: Mapping[str, str], caveat: str = "") -> Table:
    header = ["Claim", "Measured on", "First", "Second", "Measured gap", "Published on", "Published gap"]
    rows = [row for finding in findings for row in _benchmark_rows(finding, headings)]
    introduction = f"The claim's two sides in percent, and their paired gap, with unadjusted 95% intervals. {caveat}"
    records = [one for finding in findings for pairs in finding.pairs.values() for pair in pairs for one in pair]
    notes = [seed_scope([one for one in records if not one.is_given] or records)] if records else []
    if any(finding.claim.published for finding in findings):
        notes.append(
            f"Published gaps are from {load_published()['source']}, and from {published_retrieval().citation}."
        )
    if all(str(row[-1]) == NO_FIGURE for row in rows):
        header, rows = header[:-2], [row[:-2] for row in rows]
    return Table("claims_by_benchmark", "Gaps by benchmark", introduction, header, rows, notes, text_columns=2)


def _firing_notes(findings: Sequence[Finding]) -> Iterator[str]:
    silent = [finding for finding in findings if finding.gap and finding.silent]
    for finding in silent:
        reasons = "; ".join(f"in {row}, {why_not_tested(rates)}" for row, rates in finding.silent.items())
        yield Note(f'BCN was not tested by "{finding.claim.claim}": {reasons}.', about=finding.claim.claim)
    if silent:
        yield REMEDY


def _room_notes(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        if finding.lacks_room and finding.has_enough_seeds:
            side = "above" if round(finding.room, 1) < 0 else "below"
            room = f"{finding.claim.worse} is {abs(finding.room):.1f} points {side} its ceiling"
            text = f'"{finding.claim.claim}" is untested: {room}, which leaves no room for the published gap.'
            yield Note(text, about=finding.claim.claim)


def _verdict_row(finding: Finding) -> list[Cell | str]:
    start: list[Cell | str] = [finding.claim.claim, _published(finding, finding.published)]
    if finding.gap is None:
        return [*start, NOT_RUN, "", "", "", finding.verdict]
    (low, high), p, sources = finding.gap.interval_within(-100, 100), finding.p_value, finding.sources()
    difference = measured(f"{finding.gap.mean:+z.1f}", finding.gap.mean, sources, (low, high))
    tested = NO_FIGURE if p is None else measured("< 0.001" if p < 0.001 else f"{p:.3f}", p, sources)
    interval, verdict = (
        Cell(text, sources=difference.sources) for text in (f"[{low:+z.1f}, {high:+z.1f}]", finding.verdict)
    )
    return [*start, difference, interval, str(finding.seeds), tested, verdict]


def _benchmark_rows(finding: Finding, headings: Mapping[str, str]) -> Iterator[list[Cell | str]]:
    """A published gap has a row only on a benchmark that the study has."""
    published = published_gaps(finding.claim)
    for dataset in dict.fromkeys([*finding.pairs, *filter(headings.__contains__, published)]):
        ours: list[Cell | str] = [NO_FIGURE, *[NOT_RUN] * 3]
        if dataset in finding.pairs:
            ours = [headings[dataset], *_sides_and_gap(finding, dataset)]
        real_name = dataset_name(dataset) if dataset in published else NO_FIGURE
        yield [finding.claim.claim, *ours, real_name, _published(finding, published.get(dataset))]


def _sides_and_gap(finding: Finding, dataset: str) -> list[Cell]:
    pairs, sources = finding.pairs[dataset], finding.sources(dataset)
    if others := finding.other_pairs.get(dataset):
        gaps = [gap([pairs]), gap([others]), gap_between_gaps([(pairs, others)])]
        return [estimated(one, sources) for one in gaps]
    sides = [accuracy(side) for side in zip(*pairs, strict=True)]
    return [*sides, estimated(gap([pairs]), sources)]


def _published(finding: Finding, value: float | None) -> Cell:
    if value is None or not finding.claim.published:
        return Cell(NO_FIGURE)
    retrieval = published_retrieval()
    source = retrieval.citation if retrieval.named(*finding.claim.published[0]) else load_published()["source"]
    return Cell(f"{round(value, 9):+z.1f}", value, citation=source)
