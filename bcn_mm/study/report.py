"""A profile's reports, made from its records alone."""

import json
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.records import CORPUS, DIAGNOSIS, Record, load_record
from bcn_mm.core.settings import load_settings
from bcn_mm.reporting import pages
from bcn_mm.reporting.ablations import ablation_metrics, knn_table, table2, table3
from bcn_mm.reporting.belonging import check_cell
from bcn_mm.reporting.claim_tables import gaps_by_benchmark, verdicts
from bcn_mm.reporting.claims import Claim, Finding, judge
from bcn_mm.reporting.comparisons import Comparison, comparison_table
from bcn_mm.reporting.controlled import ControlledResults, NoisyCorpus, controlled_table1, controlled_table3
from bcn_mm.reporting.corpora import CountedCorpus, table1
from bcn_mm.reporting.diagnosis import Diagnosed, diagnosis_tables
from bcn_mm.reporting.export import to_csv, to_latex
from bcn_mm.reporting.figures.classes import class_pictures
from bcn_mm.reporting.figures.content import content_pictures
from bcn_mm.reporting.figures.forest import claim_pictures
from bcn_mm.reporting.figures.noise import noise_pictures
from bcn_mm.reporting.figures.picture import Picture
from bcn_mm.reporting.figures.sweeps import sweep_picture
from bcn_mm.reporting.figures.training import training_pictures
from bcn_mm.reporting.headline import headline
from bcn_mm.reporting.noisy_corpora import noisy_table1
from bcn_mm.reporting.published import Setup, dataset_name
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.reporting.sweeps import sweep_table
from bcn_mm.reporting.table import Table
from bcn_mm.study.catalogue import baseline_row, given_row, load_retrieval_rows, load_rows, load_seeds, transfer_row
from bcn_mm.study.draws import draw_of
from bcn_mm.study.params import Params, entry
from bcn_mm.study.retrieval_report import retrieval_results
from bcn_mm.study.sweeps import measured_sweep

CORPORA = 1
ABLATIONS = {2: table2, 3: table3}
METRICS_FILE = "metrics.json"
CURVES = ["iteration", "stage", "loss", "rss_query", "rss_text", "t2q", "q2t"]


class Report:
    """Texts are keyed by their path within `reports/<profile>/`."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self.numbers = [CORPORA, *ABLATIONS, *params.comparisons.tables]
        self._loaded: dict[str, list[Record]] = {}
        self._sweep = cache(partial(measured_sweep, params))
        self.headings = {name: benchmark.heading for name, benchmark in params.benchmarks.items()}

    def table(self, number: int) -> Table:
        if number not in pages.PAGES:
            raise InputError(f"the tables are {', '.join(map(str, pages.PAGES))}, not {number}")
        if number == CORPORA and self.params.controlled:
            return controlled_table1(self.params.description, self._counted_draws())
        if number == CORPORA:
            build = noisy_table1 if self.params.frozen else table1
            return build(self.params.description, list(self._counted_corpora()))
        if number in ABLATIONS:
            return ABLATIONS[number](self._ablations[self.params.ablations.corpus])
        headings = {name: text for name, text in self.headings.items() if self.params.benchmarks[name].table == number}
        rows = [*self._given_rows(number), *self._comparisons]
        return comparison_table(number, self.params.description, headings, rows)

    def page(self, number: int) -> list[Table]:
        """A frozen or controlled study has Tables 2 and 3 for each corpus."""
        if self.params.controlled and number == 3:
            return controlled_table3(self._controlled)
        return self._by_corpus(ABLATIONS[number]) if number in ABLATIONS else [self.table(number)]

    def table_texts(self, numbers: list[int]) -> dict[str, str]:
        texts = {f"{tables[0].name}.md": pages.page(tables) for tables in map(self.page, numbers)}
        if set(numbers) & set(ABLATIONS):
            metrics = {
                row: one for results in self._ablations.values() for row, one in ablation_metrics(results).items()
            }
            texts[METRICS_FILE] = json.dumps(metrics, indent=1) + "\n"
        return texts

    def retrieval_texts(self, studies: list[str]) -> dict[str, str]:
        return {f"{table.name}.md": pages.page([table]) for study in studies for table in self._retrieval_tables(study)}

    def sweep_texts(self, keys: list[str]) -> dict[str, str]:
        texts = {}
        for sweep in map(self._sweep, keys):
            table, picture = sweep_table(sweep), sweep_picture(sweep)
            texts[f"{table.name}.md"] = pages.page([table], pictures={picture.name: picture.caption})
        return texts

    def summary_texts(self) -> dict[str, str]:
        texts = {f"{tables[0].name}.md": pages.page(tables) for tables in self._summary_pages}
        for table in (table for tables in self.pages for table in tables if table.rows):
            texts |= {f"export/{table.name}.csv": to_csv(table), f"export/{table.name}.tex": to_latex(table)}
        curves = pd.DataFrame(self._diagnosed[0].first["curves"] if self._diagnosed else [], columns=CURVES)
        texts["export/curves.csv"] = curves.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        captions = {picture.name: picture.caption for picture in self.pictures}
        return texts | {"README.md": pages.index(self.params.description, self.pages, captions, self._headline)}

    def write_tables(self, numbers: list[int]) -> list[Path]:
        return self._write(self.table_texts(numbers))

    def write_retrieval(self, studies: list[str]) -> list[Path]:
        return self._write(self.retrieval_texts(studies))

    def write_sweeps(self, keys: list[str]) -> list[Path]:
        paths = self._write(self.sweep_texts(keys))
        pictures = (sweep_picture(self._sweep(key)) for key in keys)
        return [*paths, *(picture.save(self.params.reports, self._footer) for picture in pictures)]

    def write_summary(self) -> list[Path]:
        folder = self.params.reports / "figures"
        folder.mkdir(parents=True, exist_ok=True)
        return [*self._write(self.summary_texts()), *(picture.save(folder, self._footer) for picture in self.pictures)]

    @cached_property
    def pages(self) -> list[list[Table]]:
        retrieval = (table for study in self.params.retrieval for table in self._retrieval_tables(study))
        sweeps = (sweep_table(self._sweep(key)) for key in self.params.sweeps)
        return [*map(self.page, self.numbers), *([table] for table in (*retrieval, *sweeps)), *self._summary_pages]

    @property
    def _footer(self) -> str:
        return f"Profile {self.params.profile}. {self.params.description}"

    @cached_property
    def _summary_pages(self) -> list[list[Table]]:
        description, rows = self.params.description, [*self._rows, *self._retrieval_rows]
        with_knn = self._ablations[self.params.ablations.corpus]
        with_knn = Results(description, {}, []) if self.params.compares_corpora else with_knn
        claims = [verdicts(self._findings, description, rows), gaps_by_benchmark(self._findings, self.params.headings)]
        return [
            [*claims, self._headline],
            [knn_table(with_knn)],
            diagnosis_tables(self._diagnosed, description),
        ]

    @cached_property
    def _headline(self) -> Table:
        return headline({self.params.corpus_names[corpus]: results for corpus, results in self._ablations.items()})

    def _by_corpus(self, build: Callable[[Results], Table]) -> list[Table]:
        tables = {corpus: build(results) for corpus, results in self._ablations.items() if self._is_whole(corpus)}
        return pages.by_corpus(tables, self.params.corpus_names) if self.params.compares_corpora else [*tables.values()]

    def _is_whole(self, corpus: str) -> bool:
        """A controlled study's corpus with only some of the methods is shown in Table 3 alone."""
        controlled = self.params.controlled
        return not controlled or corpus == self.params.ablations.corpus or controlled.corpora[corpus].methods is None

    @cached_property
    def pictures(self) -> list[Picture]:
        pictures = list(claim_pictures(self._findings))
        pictures += noise_pictures(self._controlled) if self.params.controlled else []
        for run in self._diagnosed[:1]:
            pictures += [*content_pictures(run), *training_pictures(run)]
        for dataset in self.params.ablations.benchmarks[:1]:
            qs, bcn = ([r for r in self._rows.get(row, []) if r.dataset == dataset] for row in ("qs", "bcn"))
            pictures += class_pictures(qs, bcn, self.headings.get(dataset, dataset))
        return sorted(pictures, key=lambda picture: picture.name)

    @cached_property
    def _rows(self) -> dict[str, list[Record]]:
        self._loaded |= (rows := load_rows(self.params))
        return rows

    @cached_property
    def _findings(self) -> list[Finding]:
        files = map(self.params.claims_file, self.params.claims)
        claims = [claim for file in files for claim in load_settings(list[Claim], file, "claims")]
        return judge(claims, {**self._rows, **self._retrieval_rows})

    @cached_property
    def _retrieval_rows(self) -> dict[str, list[Record]]:
        return load_retrieval_rows(self.params)

    def _retrieval_tables(self, study: str) -> list[Table]:
        own = tuple(f"{study}.{row}" for row in entry(self.params.retrieval, study, "retrieval").rows)
        return retrieval_results(self.params, study, load_retrieval_rows(self.params, only=own)).tables()

    @cached_property
    def _ablations(self) -> dict[str, Results]:
        """By corpus."""
        corpora = self.params.corpus_names if self.params.compares_corpora else [self.params.ablations.corpus]
        return {corpus: self._results(corpus) for corpus in corpora}

    @cached_property
    def _controlled(self) -> ControlledResults:
        params, study, corpora = self.params, self.params.controlled_study, {}
        for key, results in self._ablations.items():
            methods = {method.key.removeprefix(f"{key}."): method for method in results.methods}
            corpora[key] = NoisyCorpus(study.corpora[key].name, study.corpora[key].noise.kinds, results, methods)
        clean = corpora[params.ablations.corpus]
        return ControlledResults([*corpora.values()], clean, params.methods.first_stage, study.ceiling)

    def _results(self, corpus: str) -> Results:
        prefix = f"{corpus}." if self.params.compares_corpora else ""
        params = draw_of(self.params, corpus, self.params.seeds[0]) if self.params.controlled else self.params
        methods = [
            MethodResults(key, self._records_of(key), {"method": given.method}) for key, given in params.models.items()
        ]
        for method in (*params.methods.from_scratch, *params.methods.second_stage):
            records = self._records_of(prefix + method)
            methods.append(MethodResults(prefix + method, records, {} if records else self._planned(method)))
        headings = {name: self.headings.get(name, dataset_name(name)) for name in params.ablations.benchmarks}
        return Results(params.description, headings, methods)

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        return list(self._comparison_rows())

    @cached_property
    def _diagnosed(self) -> list[Diagnosed]:
        runs = []
        for (method, _, corpus), records in load_seeds(self.params, DIAGNOSIS).items():
            if records:
                check_cell(records)
                seeds = {record.path: record.as_stored() for record in records if record.path}
                runs.append(Diagnosed(f"{method}.{corpus}", self.params.corpus_names[corpus], seeds))
        return runs

    def _counted_draws(self) -> dict[str, list[Record]]:
        counted = load_seeds(self.params, CORPUS)
        return {self.params.corpus_names[corpus]: records for (_, _, corpus), records in counted.items()}

    def _counted_corpora(self) -> Iterator[CountedCorpus]:
        for key, corpus in self.params.corpora.items():
            path = self.params.corpus_record(key)
            yield CountedCorpus(corpus.name, path, load_record(path, CORPUS).as_stored() if path.is_file() else None)

    def _given_rows(self, table: int) -> Iterator[Comparison]:
        for key, given in self.params.models.items():
            for protocol in given.protocols if table in given.tables else ():
                setup = Setup(given.name, protocol, given.pretraining, given.backbone)
                yield Comparison(setup, self._records_of(given_row(key, protocol)))

    def _comparison_rows(self) -> Iterator[Comparison]:
        params = self.params
        for key, baseline in params.comparisons.baselines.items():
            setup = Setup(baseline.name, "supervised", baseline.pretraining, baseline.backbone)
            yield Comparison(setup, self._records_of(baseline_row(key)), [baseline.benchmark])
        for run in params.comparisons.transfer:
            corpus = params.corpus_of(run.group)
            for protocol in run.protocols:
                records = self._records_of(transfer_row(run.method, corpus, protocol))
                name = (records[0].method if records else self._planned(run.method)["method"])["name"]
                yield Comparison(
                    Setup(name, protocol, params.corpora[corpus].name, params.comparisons.backbone), records
                )

    def _records_of(self, row: str) -> list[Record]:
        """No other row's are read, since another stage may be remaking them."""
        if row not in self._loaded:
            self._loaded |= {row: [], **load_rows(self.params, only=(row,))}
        return self._loaded[row]

    def _planned(self, method: str) -> dict[str, Any]:
        config = read_config(self.params.config(method))
        return {"method": config.method, "head": config.model.cls_head if config.train_cfg.stages else {}}

    def _write(self, texts: dict[str, str]) -> list[Path]:
        for name, text in texts.items():
            write_text(self.params.reports / name, text)
        return [self.params.reports / name for name in texts]
