"""A profile's reports, made from its records alone."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd

from bcn_mm.core.config_files import read_config
from bcn_mm.core.errors import InputError
from bcn_mm.core.files import write_text
from bcn_mm.core.progress import note
from bcn_mm.reporting import pages
from bcn_mm.reporting.ablations import ablation_metrics, knn_table, table2, table3
from bcn_mm.reporting.claim_tables import gaps_by_benchmark, verdicts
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
from bcn_mm.reporting.published import Setup, dataset_name, load_claims
from bcn_mm.reporting.results import MethodResults, Results
from bcn_mm.reporting.scope import Scope, caption
from bcn_mm.reporting.sweeps import Sweep, sweep_table
from bcn_mm.reporting.table import Table
from bcn_mm.results.belonging import check_cell
from bcn_mm.results.claims import Finding, judge
from bcn_mm.results.records import CORPUS, DIAGNOSIS, Record, load_record
from bcn_mm.study.catalogue import baseline_row, given_row, load_retrieval_rows, load_rows, load_seeds, transfer_row
from bcn_mm.study.draws import draw_of
from bcn_mm.study.metrics import METRICS_FILE, untested_lines
from bcn_mm.study.params import ABLATION_GROUPS, Params, entry
from bcn_mm.study.retrieval_report import retrieval_results
from bcn_mm.study.scopes import scope_of_counted, scopes_of_tests
from bcn_mm.study.sweeps import measured_sweep

CORPORA = 1
ABLATIONS = {2: table2, 3: table3}
CURVES = ["iteration", "stage", "loss", "rss_query", "rss_text", "t2q", "q2t"]


class Report:
    """Texts are keyed by their path within `reports/<profile>/`."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self.numbers = [CORPORA, *ABLATIONS, *params.comparisons.tables]
        self._loaded: dict[str, list[Record]] = {}
        self._corpus = cache(partial(scope_of_counted, params))
        self._sweep = cache(partial(measured_sweep, params))

    def table(self, number: int) -> Table:
        if number not in pages.PAGES:
            raise InputError(f"the tables are {', '.join(map(str, pages.PAGES))}, not {number}")
        if number == CORPORA and self.params.controlled:
            return controlled_table1(self.params.description, self._counted_draws())
        if number == CORPORA:
            build = noisy_table1 if self.params.frozen else table1
            return build(caption(self.params.description, self._corpora.values()), list(self._counted_corpora()))
        if number in ABLATIONS:
            return ABLATIONS[number](self._ablations[self.params.ablations.corpus])
        rows = [*self._given_rows(number), *self._comparisons]
        scopes = scopes_of_tests(self.params, (record for row in rows for record in row.records))
        shown = {name: scopes[name] for name, one in self.params.benchmarks.items() if one.table == number}
        description = caption(self.params.description, [*shown.values(), *self._corpora.values()])
        return comparison_table(number, description, {name: scope.heading for name, scope in shown.items()}, rows)

    def page(self, number: int) -> list[Table]:
        """A frozen or controlled study has Tables 2 and 3 for each corpus."""
        if self.params.controlled and number == 3:
            return controlled_table3(self._controlled)
        return self._by_corpus(ABLATIONS[number]) if number in ABLATIONS else [self.table(number)]

    def table_texts(self, numbers: list[int]) -> dict[str, str]:
        texts = _page_texts(map(self.page, numbers))
        if set(numbers) & set(ABLATIONS):
            texts[METRICS_FILE] = json.dumps(self._metrics, indent=1) + "\n"
        return texts

    def retrieval_texts(self, studies: list[str]) -> dict[str, str]:
        return _page_texts([table] for study in studies for table in self._retrieval_tables(study))

    def sweep_texts(self, keys: list[str]) -> dict[str, str]:
        texts = {}
        for sweep in self._measured_sweeps(keys):
            table, picture = sweep_table(sweep), sweep_picture(sweep)
            texts[f"{table.name}.md"] = pages.page([table], pictures={picture.name: picture.caption})
        return texts

    def summary_texts(self) -> dict[str, str]:
        texts, written = _page_texts(self._summary_pages), list(filter(pages.has_figures, self.pages))
        for table in (table for tables in written for table in tables if table.rows):
            texts |= {f"export/{table.name}.csv": to_csv(table), f"export/{table.name}.tex": to_latex(table)}
        curves = pd.DataFrame(self._diagnosed[0].first["curves"] if self._diagnosed else [], columns=CURVES)
        texts["export/curves.csv"] = curves.to_csv(index=False, float_format="%.6g", lineterminator="\n")
        captions = {picture.name: picture.caption for picture in self.pictures}
        return texts | {"README.md": pages.index(self._description, written, captions, self._headline)}

    def write_tables(self, numbers: list[int]) -> list[Path]:
        paths = self._write(self.table_texts(numbers))
        for line in untested_lines(self.params) if set(numbers) & set(ABLATIONS) else ():
            note(line)
        return paths

    def write_retrieval(self, studies: list[str]) -> list[Path]:
        return self._write(self.retrieval_texts(studies))

    def write_sweeps(self, keys: list[str]) -> list[Path]:
        paths = self._write(self.sweep_texts(keys))
        for sweep in self._measured_sweeps(keys):
            paths.append(sweep_picture(sweep).save(self.params.reports, self._footer(sweep.description)))
        return paths

    def write_summary(self) -> list[Path]:
        folder = self.params.reports / "figures"
        folder.mkdir(parents=True, exist_ok=True)
        footer = self._footer(self._description)
        return [*self._write(self.summary_texts()), *(picture.save(folder, footer) for picture in self.pictures)]

    @cached_property
    def pages(self) -> list[list[Table]]:
        retrieval = (table for study in self.params.retrieval for table in self._retrieval_tables(study))
        sweeps = (sweep_table(self._sweep(key)) for key in self.params.sweeps)
        return [*map(self.page, self.numbers), *([table] for table in (*retrieval, *sweeps)), *self._summary_pages]

    def _footer(self, description: str) -> str:
        return f"Profile {self.params.profile}. {description}"

    def _measured_sweeps(self, keys: list[str]) -> list[Sweep]:
        return [sweep for sweep in map(self._sweep, keys) if sweep.records]

    @cached_property
    def _corpora(self) -> dict[str, Scope]:
        return {key: self._corpus(key) for key in self.params.corpus_names}

    @property
    def _corpus_names(self) -> dict[str, str]:
        return {key: scope.heading for key, scope in self._corpora.items()}

    @cached_property
    def _tests(self) -> dict[str, Scope]:
        """From every row's records, which only the summary may read."""
        rows = {**self._rows, **self._retrieval_rows}
        return scopes_of_tests(self.params, (record for records in rows.values() for record in records))

    @property
    def _caveat(self) -> str:
        return caption("", [*self._tests.values(), *self._corpora.values()])

    @property
    def _description(self) -> str:
        return f"{self.params.description} {self._caveat}".strip()

    @property
    def _metrics(self) -> dict[str, dict[str, float]]:
        return {row: one for results in self._ablations.values() for row, one in ablation_metrics(results).items()}

    @cached_property
    def _summary_pages(self) -> list[list[Table]]:
        description, rows = self._description, [*self._rows, *self._retrieval_rows]
        with_knn = self._ablations[self.params.ablations.corpus]
        with_knn = Results(description, {}, []) if self.params.compares_corpora else with_knn
        headings = {name: scope.heading for name, scope in self._tests.items()}
        claims = [
            verdicts(self._findings, description, rows),
            gaps_by_benchmark(self._findings, headings, self._caveat),
        ]
        return [
            [*claims, self._headline],
            [knn_table(with_knn)],
            diagnosis_tables(self._diagnosed, description),
        ]

    @cached_property
    def _headline(self) -> Table:
        by_corpus = {self._corpus_names[corpus]: results for corpus, results in self._ablations.items()}
        return headline(by_corpus, self._caveat)

    def _by_corpus(self, build: Callable[[Results], Table]) -> list[Table]:
        tables = {corpus: build(results) for corpus, results in self._ablations.items() if self._is_whole(corpus)}
        return pages.by_corpus(tables, self._corpus_names) if self.params.compares_corpora else [*tables.values()]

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
            pictures += class_pictures(qs, bcn, self._tests.get(dataset, Scope(dataset)).heading)
        return sorted(pictures, key=lambda picture: picture.name)

    @cached_property
    def _rows(self) -> dict[str, list[Record]]:
        self._loaded |= (rows := load_rows(self.params))
        return rows

    @cached_property
    def _findings(self) -> list[Finding]:
        files = map(self.params.claims_file, self.params.claims)
        claims = [claim for file in files for claim in load_claims(file)]
        return judge(claims, {**self._rows, **self._retrieval_rows}, dict(self._pretrained_rows()))

    def _pretrained_rows(self) -> Iterator[tuple[str, list[Record]]]:
        """For each fine-tuned row, the records of the same checkpoint under the linear protocol."""
        for run in self.params.comparisons.transfer:
            corpus = self.params.corpus_of(run.group)
            linear = run.method if run.group in ABLATION_GROUPS else transfer_row(run.method, corpus, "linear")
            yield transfer_row(run.method, corpus, "finetune"), self._rows.get(linear, [])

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
        scopes = scopes_of_tests(self.params, (record for method in methods for record in method.records))
        shown = {name: scopes.get(name, Scope(dataset_name(name))) for name in params.ablations.benchmarks}
        corpora = self._corpora.values() if self.params.compares_corpora else [self._corpus(corpus)]
        description = caption(params.description, [*shown.values(), *corpora])
        return Results(description, {name: scope.heading for name, scope in shown.items()}, methods)

    @cached_property
    def _comparisons(self) -> list[Comparison]:
        return list(self._comparison_rows())

    @cached_property
    def _diagnosed(self) -> list[Diagnosed]:
        runs = []
        for (method, _, corpus), records in load_seeds(self.params, DIAGNOSIS).items():
            if records:
                check_cell(records)
                seeds = {record.path: self._with_heading(record.as_stored()) for record in records if record.path}
                runs.append(Diagnosed(f"{method}.{corpus}", self._corpus_names[corpus], seeds))
        return runs

    def _with_heading(self, diagnosis: dict[str, Any]) -> dict[str, Any]:
        """Its accuracy curve is stored under the profile's own name for the benchmark."""
        if curves := diagnosis.get("accuracy"):
            headings = {scope.name: scope.heading for scope in self._tests.values()}
            heading = headings.get(curves["benchmark"], curves["benchmark"])
            return diagnosis | {"accuracy": curves | {"benchmark": heading}}
        return diagnosis

    def _counted_draws(self) -> dict[str, list[Record]]:
        counted = load_seeds(self.params, CORPUS)
        return {self.params.corpus_names[corpus]: records for (_, _, corpus), records in counted.items()}

    def _counted_corpora(self) -> Iterator[CountedCorpus]:
        for key, name in self._corpus_names.items():
            path = self.params.corpus_record(key)
            yield CountedCorpus(name, path, load_record(path, CORPUS).as_stored() if path.is_file() else None)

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
                    Setup(name, protocol, self._corpus_names[corpus], params.comparisons.backbone), records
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


def _page_texts(every_page: Iterable[list[Table]]) -> dict[str, str]:
    return {f"{tables[0].name}.md": pages.page(tables) for tables in every_page if pages.has_figures(tables)}
