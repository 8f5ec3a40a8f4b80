"""A plan's results, gathered into the rows and line-ups that `reporting` makes tables of."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import cast

from bcn_mm.core.config_files import read_config
from bcn_mm.reporting.corpora import CountedCorpus
from bcn_mm.reporting.diagnosis import Diagnosed
from bcn_mm.reporting.published import Setup, dataset_name
from bcn_mm.reporting.retrieval import RetrievalPages
from bcn_mm.reporting.rows import Lineup, Planned, Row, by_dataset
from bcn_mm.reporting.scope import Scope, bare_letters, caption, scope_of_corpus, scope_of_test
from bcn_mm.reporting.sweeps import SweptRows
from bcn_mm.results.belonging import check_cell, check_training_data
from bcn_mm.results.diagnosis import StoredDiagnosis
from bcn_mm.results.records import CLASSIFICATION, CORPUS, DIAGNOSIS, RETRIEVAL, Record, find_record
from bcn_mm.study.params import Params, entry
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Given, Learner, Run, Score, Searcher, Supervised, ceiling_title
from bcn_mm.synthetic.world import CONCEPTS, GESTURES


class Gathered:
    """A row is read once, and only when it is asked for, since another stage may be remaking the others."""

    def __init__(self, params: Params) -> None:
        self.params, self.plan = params, plan_of(params)
        self._planned = _by_row(self.plan.scores)
        self.row: Callable[[str], Row] = cache(lambda key: self._row(self._planned[key]))
        self.corpus_scope = cache(self._corpus_scope)

    def rows(self, wanted: Callable[[Score], object] = lambda score: True) -> list[Row]:
        return [self.row(key) for key, scores in self._planned.items() if wanted(scores[0])]

    @property
    def corpus_scopes(self) -> list[Scope]:
        return list(map(self.corpus_scope, self.params.corpus_names))

    @cached_property
    def test_scopes(self) -> dict[str, Scope]:
        """From every row, which only the summary may read."""
        return scopes_of_tests(self.params, _records(self.rows()))

    @cached_property
    def ablations(self) -> dict[str, Lineup]:
        """By corpus."""
        return {corpus: self._ablation(corpus) for corpus in self.plan.compared_corpora}

    def comparison(self, table: int) -> Lineup:
        rows = self.rows(lambda score: isinstance(score.subject, Given) and table in score.subject.model.tables)
        rows += self.rows(lambda score: isinstance(score.subject, Supervised))
        rows += self.rows(lambda score: score.transfer)
        shown = [name for name, benchmark in self.params.benchmarks.items() if benchmark.table == table]
        scopes = self._scopes(rows, shown)
        return Lineup(caption(self.params.description, [*scopes.values(), *self.corpus_scopes]), _titles(scopes), rows)

    def search(self, key: str) -> RetrievalPages:
        study = entry(self.params.retrieval, key, "retrieval")
        rows = self.rows(lambda score: isinstance(score.subject, Searcher) and score.subject.study == key)
        for row in rows:
            # Each seed's own features are part of its training data, which then differ by design.
            if not any("{seed}" in repr(study.data.features.get(name)) for name in _features_used(row)):
                check_training_data(row.records)
        lineup, generated = Lineup("", {}, rows), _is_generated(self.params)
        scopes = {
            name: scope_of_test(test.heading or name, lineup.on(name), generated=generated)
            for name, test in study.data.tests.items()
        }
        lineup = Lineup(caption(study.description, scopes.values()), _titles(scopes), rows)
        with_topics = [name for name, test in study.data.tests.items() if test.topics]
        features = {f"{key}.{model}": self._features_of(key, model) for model in study.by_features}
        splits = self.params.search_splits_file(key)
        separation = splits.read_text(encoding="utf-8").strip() if splits.is_file() else None
        return RetrievalPages(key, lineup, with_topics, features, separation)

    def sweep(self, key: str) -> SweptRows:
        sweep, points = entry(self.plan.sweeps, key, "sweeps"), self.plan.points[key]
        rows = [(point.value, list(map(self._row, _by_row(point.scores).values()))) for point in points]
        scopes = scopes_of_tests(self.params, _records(row for _, own in rows for row in own))
        description = caption(self.params.description, scopes.values())
        return SweptRows(key, sweep.parameter, description, _titles(scopes), rows, sweep.choose)

    def corpora(self) -> Iterator[CountedCorpus]:
        for key in self.params.corpus_names:
            results = (corpus.result for corpus in self.plan.corpora if corpus.key == key)
            yield CountedCorpus(self.corpus_scope(key).heading, _existing(results, CORPUS))

    @cached_property
    def diagnosed(self) -> list[Diagnosed]:
        results: dict[tuple[str, str, str], list[Path]] = {}
        for one in self.plan.inspections:
            results.setdefault((one.run.method, one.run.group, one.run.corpus.key), []).append(one.result)
        headings, runs = {scope.name: scope.heading for scope in self.test_scopes.values()}, []
        for (method, _, corpus), paths in results.items():
            if records := _existing(paths, DIAGNOSIS):
                check_cell(records)
                seeds = {record.path: cast(StoredDiagnosis, record.as_stored()) for record in records if record.path}
                runs.append(Diagnosed(f"{method}.{corpus}", self.corpus_scope(corpus).heading, seeds, headings))
        return runs

    def pretrained_rows(self) -> Iterator[tuple[str, Sequence[Record]]]:
        """For each fine-tuned row, the results of the same checkpoint under the linear protocol."""
        runs = [(scores[0], run.checkpoint) for scores in self._planned.values() if (run := scores[0].run)]
        for tuned, checkpoint in runs:
            if tuned.protocol == "finetune":
                probed = (self.row(one.row) for one, other in runs if other == checkpoint and one.protocol == "linear")
                yield tuned.row, next((row.records for row in probed if row.records), ())

    def ceilings(self) -> dict[str, str]:
        """For each row that has one, the row that learnt from its corpus's true labels."""
        corpora = {key: scores[0].corpus for key, scores in self._planned.items()}
        return {key: row for key, corpus in corpora.items() if corpus and (row := self.plan.ceiling_of(corpus.key))}

    def _ablation(self, corpus: str) -> Lineup:
        rows = self.rows(lambda score: isinstance(score.subject, Given) and score.row == score.name)
        own = self.plan.corpus(corpus)

        def learns_here(score: Score) -> bool:
            return bool(score.corpus and score.corpus.key == corpus and not score.transfer)

        rows += self.rows(lambda score: learns_here(score) and not score.is_ceiling)
        ceilings = self.rows(lambda score: learns_here(score) and score.is_ceiling)
        head = self.plan.head_of(own)
        scopes = self._scopes(rows, [*filter(None, [head]), *self.params.ablations.benchmarks])
        corpora = map(self.corpus_scope, self.plan.compared_corpora)
        description = caption(self.params.description, [*scopes.values(), *corpora])
        name, noise = self.corpus_scope(corpus).heading, own.noise.kinds if own.noise else {}
        return Lineup(description, _titles(scopes), rows, name, noise, head, ceilings)

    def _row(self, scores: Sequence[Score]) -> Row:
        first = scores[0]
        kind = RETRIEVAL if isinstance(first.subject, Searcher) else CLASSIFICATION
        records = _existing((score.result for score in scores), kind)
        title, planned = _described(first, records)
        datasets = list(dict.fromkeys(score.benchmark for score in scores))
        return Row(first.row, records, title, first.name, planned, self._setup(first, title), datasets)

    def _setup(self, score: Score, title: str) -> Setup | None:
        match score.subject:
            case Given(key=key, model=model):
                return Setup(title, "linear" if score.row == key else score.protocol, model.pretraining, model.backbone)
            case Supervised(baseline=baseline):
                return Setup(title, score.protocol, baseline.pretraining, baseline.backbone)
            case Run(corpus=corpus) if score.transfer:
                # A sweep's table does not wait for the corpus to be counted.
                name = corpus.name if score.point else self.corpus_scope(corpus.key).heading
                return Setup(title, score.protocol, name, self.params.comparisons.backbone)
        return None

    def _scopes(self, rows: Iterable[Row], shown: Iterable[str]) -> dict[str, Scope]:
        scopes = scopes_of_tests(self.params, _records(rows))
        return {name: scopes.get(name, Scope(dataset_name(name))) for name in shown}

    def _corpus_scope(self, key: str) -> Scope:
        corpus = self.plan.corpus(key)
        # A drawn corpus lacks nothing.
        counted = _existing([] if corpus.draw else [corpus.result], CORPUS)
        return scope_of_corpus(corpus.name, next(iter(counted), None), generated=_is_generated(self.params))

    def _features_of(self, study: str, model: str) -> str:
        search, row = self.params.retrieval[study], self.row(f"{study}.{model}")
        if search.given_name(model):
            return ""
        used = _features_used(row) if row.records else read_config(self.params.config(f"sea/{model}")).features
        return " + ".join(search.data.features[name].name or name for name in used if name in search.data.features)


def scopes_of_tests(params: Params, records: Iterable[Record]) -> dict[str, Scope]:
    """Of every benchmark and every search's test set. One that `records` do not cover keeps its name."""
    scored, scopes, plan = by_dataset(records), {}, plan_of(params)
    for head in filter(None, map(plan.head_of, plan.corpora)):
        scopes[head] = scope_of_test("Own head", scored.get(head, ()))
    for key, heading in params.headings.items():
        restricted = key in params.benchmarks and bool(params.benchmarks[key].source.classes)
        own = [record for record in scored.get(key, ()) if (record.kind != RETRIEVAL) == (key in params.benchmarks)]
        generated = _is_generated(params) or (not restricted and any(map(_has_generated_classes, own[:1])))
        scopes[key] = scope_of_test(heading, own, generated=generated, restricted=restricted)
    return scopes


def _described(score: Score, records: Sequence[Record]) -> tuple[str, Planned]:
    """A row's title and method: from the parameters, or from its results, or else from its config."""
    match score.subject:
        case Given(model=model):
            return model.name, Planned(model.tables)
        case Learner() as learner:
            return learner.method["name"], Planned(())
        case Supervised(baseline=baseline):
            return baseline.name, Planned()
        case Searcher(study=study, key=key) if name := score.params.retrieval[study].given_name(key):
            return name, Planned()
    if records:
        return records[0].method.get("name", score.row), Planned()
    config = read_config(score.configs[0])
    head = config.model.cls_head if score.run and config.train_cfg.stages else {}
    name = config.method.get("name", score.row)
    return ceiling_title(name) if score.is_ceiling else name, Planned(config.method.get("tables"), head)


def _by_row(scores: Iterable[Score]) -> dict[str, list[Score]]:
    rows: dict[str, list[Score]] = {}
    for score in scores:
        rows.setdefault(score.row, []).append(score)
    return rows


def _existing(paths: Iterable[Path], kind: str) -> list[Record]:
    return [record for path in paths if (record := find_record(path, kind))]


def _records(rows: Iterable[Row]) -> Iterator[Record]:
    return (record for row in rows for record in row.records)


def _titles(scopes: dict[str, Scope]) -> dict[str, str]:
    return {name: scope.heading for name, scope in scopes.items()}


def _features_used(row: Row) -> list[str]:
    models = (model for record in row.records[:1] for model in record.training["settings"])
    return [name for model in models for name in model["features"]]


def _has_generated_classes(record: Record) -> bool:
    """Generated videos can be linked into any profile."""
    names = {bare_letters(name) for name in (*GESTURES, *(concept.motion + concept.shape for concept in CONCEPTS))}
    return bool(record.classes) and all(bare_letters(name) in names for name in record.classes)


def _is_generated(params: Params) -> bool:
    return params.profile in params.generate
