"""Which pages and figures a profile's reports have. They are made from its results alone."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.progress import note
from bcn_mm.reporting import pages
from bcn_mm.reporting.ablations import ablation_metrics, headline, knn_table, table2, table3
from bcn_mm.reporting.claim_tables import gaps_by_benchmark, verdicts
from bcn_mm.reporting.comparisons import comparison_table
from bcn_mm.reporting.corpora import table1
from bcn_mm.reporting.diagnosis import curves_csv, diagnosis_tables
from bcn_mm.reporting.export import to_csv, to_latex
from bcn_mm.reporting.figures.classes import class_pictures
from bcn_mm.reporting.figures.content import content_pictures
from bcn_mm.reporting.figures.forest import claim_pictures
from bcn_mm.reporting.figures.noise import noise_pictures
from bcn_mm.reporting.figures.picture import Picture
from bcn_mm.reporting.figures.sweeps import sweep_picture
from bcn_mm.reporting.figures.training import training_pictures
from bcn_mm.reporting.heads import OTHER_SCENES, head_tables
from bcn_mm.reporting.noise import NoiseLevels, table3_by_noise
from bcn_mm.reporting.notes import METRICS_FILE, untested_lines
from bcn_mm.reporting.published import load_claims, published_gap
from bcn_mm.reporting.rows import Lineup
from bcn_mm.reporting.scope import Scope, caption
from bcn_mm.reporting.table import Table
from bcn_mm.results.claims import Finding, Rows, judge
from bcn_mm.study.lineups import Gathered
from bcn_mm.study.params import Params

CORPORA = 1
ABLATIONS = {2: table2, 3: table3}


class Report:
    """A page is a list of tables, and is built once. Texts are keyed by their path within `reports/<profile>/`."""

    def __init__(self, params: Params) -> None:
        self.params, self._results = params, Gathered(params)
        self._plan = self._results.plan
        self.numbers = [CORPORA, *ABLATIONS, *params.comparisons.tables]
        self.page = cache(self._page)
        self._search_pages = cache(lambda key: [[table] for table in self._results.search(key).tables()])
        self._sweep = cache(self._results.sweep)

    @cached_property
    def pages(self) -> list[list[Table]]:
        searches = (page for key in self.params.retrieval for page in self._search_pages(key))
        sweeps = ([self._sweep(key).table] for key in self._plan.sweeps)
        return [*map(self.page, self.numbers), *searches, *sweeps, *self._summary_pages]

    @property
    def tables(self) -> list[Table]:
        return [table for page in self.pages for table in page]

    @property
    def exports(self) -> list[Table]:
        """Each table that has figures, as it stands outside its page."""
        written = filter(pages.has_figures, self.pages)
        return [table for page in written for table in pages.standalone(page, self.params.description, self._caveat)]

    @cached_property
    def pictures(self) -> list[Picture]:
        """Those in `figures/`."""
        pictures = list(claim_pictures(self._findings))
        pictures += noise_pictures(self._noise_levels) if self._noise_levels else []
        for run in self._results.diagnosed[:1]:
            pictures += [*content_pictures(run), *training_pictures(run)]
        for dataset in self.params.ablations.benchmarks[:1]:
            qs, bcn = ([one for one in self._rows.get(row, ()) if one.dataset == dataset] for row in ("qs", "bcn"))
            pictures += class_pictures(qs, bcn, self._results.test_scopes.get(dataset, Scope(dataset)).heading)
        return sorted(pictures, key=lambda picture: picture.name)

    def texts(self) -> dict[str, str]:
        texts = self.table_texts(self.numbers) | self.retrieval_texts(self.params.retrieval)
        return texts | self.sweep_texts(self._plan.sweeps) | self.summary_texts()

    def table_texts(self, numbers: list[int]) -> dict[str, str]:
        texts = _page_texts(map(self.page, numbers))
        if ABLATIONS.keys() & numbers:
            lineups = self._results.ablations.values()
            metrics = {row: values for lineup in lineups for row, values in ablation_metrics(lineup).items()}
            texts[METRICS_FILE] = json.dumps(metrics, indent=1) + "\n"
        return texts

    def retrieval_texts(self, studies: Iterable[str]) -> dict[str, str]:
        return _page_texts(page for study in studies for page in self._search_pages(study))

    def sweep_texts(self, keys: Iterable[str]) -> dict[str, str]:
        drawn = ((sweep.table, sweep_picture(sweep)) for sweep in map(self._sweep, keys) if sweep.records)
        return {f"{table.name}.md": pages.page([table], pictures={plot.name: plot.caption}) for table, plot in drawn}

    def summary_texts(self) -> dict[str, str]:
        texts, written = _page_texts(self._summary_pages), list(filter(pages.has_figures, self.pages))
        for table in self.exports:
            texts |= {f"export/{table.name}.csv": to_csv(table), f"export/{table.name}.tex": to_latex(table)}
        captions = {picture.name: picture.caption for picture in self.pictures}
        index = pages.index(self._description, written, captions, self._headline)
        return texts | {"export/curves.csv": curves_csv(self._results.diagnosed), "README.md": index}

    def write(self) -> list[Path]:
        paths = self.write_tables(self.numbers) + self.write_retrieval(self.params.retrieval)
        return paths + self.write_sweeps(list(self._plan.sweeps)) + self.write_summary()

    def write_tables(self, numbers: list[int]) -> list[Path]:
        paths = self._write(self.table_texts(numbers))
        for line in untested_lines(self.params.reports) if ABLATIONS.keys() & numbers else ():
            note(line)
        return paths

    def write_retrieval(self, studies: Iterable[str]) -> list[Path]:
        return self._write(self.retrieval_texts(studies))

    def write_sweeps(self, keys: list[str]) -> list[Path]:
        paths, sweeps = self._write(self.sweep_texts(keys)), [one for one in map(self._sweep, keys) if one.records]
        return paths + [sweep_picture(one).save(self.params.reports, self._footer(one.description)) for one in sweeps]

    def write_summary(self) -> list[Path]:
        folder, footer = self.params.reports / "figures", self._footer(self._description)
        folder.mkdir(parents=True, exist_ok=True)
        return [*self._write(self.summary_texts()), *(picture.save(folder, footer) for picture in self.pictures)]

    def _page(self, number: int) -> list[Table]:
        if number not in pages.PAGES:
            raise InputError(f"the tables are {', '.join(map(str, pages.PAGES))}, not {number}")
        if number == CORPORA:
            description = caption(self.params.description, self._results.corpus_scopes)
            return [table1(description, list(self._results.corpora()))]
        if number == 3 and self._noise_levels:
            return table3_by_noise(self._noise_levels)
        if number in ABLATIONS:
            return self._ablation_page(ABLATIONS[number])
        return [comparison_table(number, self._results.comparison(number))]

    def _ablation_page(self, build: Callable[[Lineup], Table]) -> list[Table]:
        """A corpus with only some of the methods is shown in Table 3 alone."""
        lineups, main = self._results.ablations, self.params.ablations.corpus
        tables = {key: build(one) for key, one in lineups.items() if key == main or self._plan.corpus(key).every_method}
        names = {key: lineup.corpus for key, lineup in lineups.items()}
        return pages.by_corpus(tables, names) if self._plan.by_corpus else [*tables.values()]

    @cached_property
    def _noise_levels(self) -> NoiseLevels | None:
        if self._plan.ceiling is None:
            return None
        lineups = {key: lineup.without_head() for key, lineup in self._results.ablations.items()}
        baseline = self.params.methods.first_stage
        return NoiseLevels([*lineups.values()], lineups[self.params.ablations.corpus], baseline, self._plan.ceiling)

    @cached_property
    def _summary_pages(self) -> list[list[Table]]:
        headings = {name: scope.heading for name, scope in self._results.test_scopes.items()}
        claims = [
            verdicts(self._findings, self._description, self._rows),
            gaps_by_benchmark(self._findings, headings, self._caveat),
            self._headline,
        ]
        knn = [] if self._plan.by_corpus else [[knn_table(self._results.ablations[self.params.ablations.corpus])]]
        lineups, baseline = [*self._results.ablations.values()], self.params.methods.first_stage
        description = f"{self._description} {OTHER_SCENES}" if self._plan.draws else self._description
        heads = [head_tables(lineups, baseline, description)] if self._plan.scores_heads else []
        return [*heads, claims, *knn, diagnosis_tables(self._results.diagnosed, self._description)]

    @cached_property
    def _headline(self) -> Table:
        return headline([*self._results.ablations.values()], self._caveat)

    @cached_property
    def _rows(self) -> Rows:
        """By their names in claims. One whose features were also classified by kNN has a twin, `<row>.knn`."""
        rows = self._results.rows()
        twins = {f"{row.key}.knn": row.knn_records for row in rows if len(row.knn_records) == len(row.records)}
        return {row.key: row.records for row in rows} | twins

    @cached_property
    def _findings(self) -> list[Finding]:
        claims = [claim for name in self.params.claims for claim in load_claims(self.params.claims_file(name))]
        return judge(claims, self._rows, dict(self._results.pretrained_rows()), self._results.ceilings(), published_gap)

    @property
    def _caveat(self) -> str:
        return caption("", [*self._results.test_scopes.values(), *self._results.corpus_scopes])

    @property
    def _description(self) -> str:
        return f"{self.params.description} {self._caveat}".strip()

    def _footer(self, description: str) -> str:
        return f"Profile {self.params.profile}. {description}"

    def _write(self, texts: Mapping[str, str]) -> list[Path]:
        for name, text in texts.items():
            write_text(self.params.reports / name, text)
        return [self.params.reports / name for name in texts]


def _page_texts(every_page: Iterable[list[Table]]) -> dict[str, str]:
    return {f"{tables[0].name}.md": pages.page(tables) for tables in every_page if pages.has_figures(tables)}
