"""A profile, expanded once into its corpora, runs and scores. Jobs, tables and checks all read these lists.

Only this file asks what kind of study the parameters describe.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import product
from pathlib import Path

from bcn_mm.core.errors import InputError
from bcn_mm.core.hashing import digest_json
from bcn_mm.core.keys import Json
from bcn_mm.core.seeding import keyed_seed
from bcn_mm.results.records import HEAD
from bcn_mm.study.params import ABLATION_GROUPS, Params, entry
from bcn_mm.study.runs import (
    Corpus,
    Draw,
    FrozenTrunk,
    Given,
    Inspection,
    Learner,
    Measured,
    Point,
    Run,
    Score,
    Searcher,
    Splits,
    Subject,
    Supervised,
)
from bcn_mm.study.schema import FIRST_STAGE, FROM_SCRATCH, PLANTED, SECOND_STAGE, Controlled, SweepParams

_PLAIN_NAME = re.compile(r"[0-9a-z][0-9a-z_.+-]{0,39}")
_DEVELOPMENT_FOLDS = 3


@lru_cache(maxsize=64)
def plan_of(params: Params) -> "Plan":
    return Plan(params)


class Plan:
    """With `by_corpus`, Tables 2 and 3 are made for every corpus, and a method's row is `<corpus>.<method>`.

    `ceiling` is the method that learns the true labels on a drawn corpus without noise.
    """

    def __init__(self, params: Params) -> None:
        self.params = params
        self.by_corpus = bool(params.frozen or params.controlled)
        self.ceiling = params.controlled.ceiling if params.controlled else None
        self.scores_heads = any(kind and kind.heads for kind in (params.frozen, params.controlled))
        self.sweeps: dict[str, SweepParams] = params.sweeps
        self._records = params.reports / "records"
        # One object for each, so that they are told apart by identity.
        self._corpus, self._run = cache(self._new_corpus), cache(self._new_run)

    @cached_property
    def trunk(self) -> FrozenTrunk | None:
        params, frozen = self.params, self.params.frozen
        if not frozen:
            return None
        features = params.features[frozen.features]
        return FrozenTrunk(features, params.features_file(frozen.features), frozen.adapter_channels)

    @cached_property
    def divisions(self) -> dict[str, Splits]:
        """Of each benchmark."""
        frozen, divisions = self.params.frozen, {}
        for name, benchmark in self.params.benchmarks.items():
            official = benchmark.protocol.splits
            if frozen and name == frozen.cross_validated:
                folds = _DEVELOPMENT_FOLDS if frozen.tested == "development" else frozen.folds
                divisions[name] = Splits(official, folds, None, frozen.copies, frozen.tested, own=frozen.folds == 1)
            else:
                divisions[name] = Splits(official, shots=frozen.shots if frozen else None)
        return divisions

    @cached_property
    def draws(self) -> dict[int, Draw]:
        """By training seed."""
        params, study, draws = self.params, self.params.controlled, {}
        if study:
            for seed in params.seeds:
                number, folder = keyed_seed(study.seed, "draw", seed), params.work / "draws" / f"seed{seed}" / "videos"
                draws[seed] = Draw(seed, number, study.videos_per_concept, folder)
        return draws

    @cached_property
    def corpora(self) -> list[Corpus]:
        """A drawn one is listed once for each seed."""
        params = self.params
        return list(dict.fromkeys(self.corpus(key, seed) for key, seed in product(params.corpus_names, params.seeds)))

    @cached_property
    def runs(self) -> list[Run]:
        """Each after the one that it starts from."""
        params, runs = self.params, []
        for key, seed in product(self.compared_corpora, params.seeds):
            from_scratch, second_stage = (self._methods(key, group) for group in (FROM_SCRATCH, SECOND_STAGE))
            # In a study of one corpus it is a stage of its own, which can be asked for by name.
            is_built_on = second_stage or (self._learners and not self.trunk)
            first_stage = [params.methods.first_stage] if is_built_on or not self.by_corpus else []
            groups = {FROM_SCRATCH: from_scratch, FIRST_STAGE: first_stage, SECOND_STAGE: second_stage}
            runs += [self.run(method, group, seed, key) for group, methods in groups.items() for method in methods]
            runs += [self._ceiling_run(name, key, seed) for name in self._ceilings if name not in self._learners]
        further = product(params.comparisons.pretrain, params.seeds)
        return runs + [self.run(one.method, one.corpus, seed) for one, seed in further]

    @cached_property
    def scores(self) -> list[Score]:
        """Without the sweeps', which are in `points`."""
        ablations, given, transfers = self._ablation_scores(), self._given_scores(), self._transfer_scores()
        return [
            *self._learner_scores(),
            *ablations,
            *given,
            *transfers,
            *self._baseline_scores(),
            *self._search_scores(),
        ]

    @cached_property
    def inspections(self) -> list[Inspection]:
        params, inspections = self.params, []
        for key, named, seed in product(self.compared_corpora, params.diagnosis.runs, params.seeds):
            run = self.run(named.method, named.group, seed, key)
            if not run.corpus.draw:
                pictured = (named, seed) == (params.diagnosis.runs[0], params.seeds[0])
                result = params.diagnosis_record(run.group, run.method, seed)
                inspections.append(Inspection(params, run, result, pictured))
            elif run.method in self._methods(key, run.group):
                result = run.corpus.result.parent / f"diagnosis.{run.method}" / "diagnosis.json"
                inspections.append(Inspection(params, run, result, pictured=False))
        return inspections

    @cached_property
    def points(self) -> dict[str, list[Point]]:
        """Of each sweep."""
        return {key: [self._point(key, value) for value in sweep.values] for key, sweep in self.sweeps.items()}

    @property
    def measured(self) -> list[Measured]:
        """Everything that has a result, the sweeps' scores too."""
        swept = (score for points in self.points.values() for point in points for score in point.scores)
        return [*self.scores, *self.inspections, *self.corpora, *swept]

    @property
    def compared_corpora(self) -> list[str]:
        """Those that Tables 2 and 3 are made for."""
        return list(self.params.corpus_names) if self.by_corpus else [self.params.ablations.corpus]

    def corpus(self, key: str, seed: int | None = None) -> Corpus:
        """As that seed draws it, if it is drawn; by default the first."""
        return self._corpus(key, self.draws.get(self.params.seeds[0] if seed is None else seed))

    def run(self, method: str, group: str, seed: int, corpus_key: str | None = None) -> Run:
        """The run that the parameters mean by these, on the ablations' corpus unless another is named."""
        key = (corpus_key or self.params.ablations.corpus) if group in ABLATION_GROUPS else group
        return self._run(method, group, seed, self.corpus(key, seed))

    def ceiling_of(self, corpus: str) -> str | None:
        """The row that shows what learning from that corpus's true labels gives."""
        if self.ceiling:
            return f"{self.params.ablations.corpus}.{self.ceiling}"
        return _row(corpus, self._ceilings[0], true_labels=True) if self._ceilings else None

    def head_of(self, corpus: Corpus) -> str | None:
        """The data set on which its heads are scored. None under partial polysemy, whose queries differ by seed."""
        has_same_queries = not corpus.noise or corpus.noise.polysemy in (0, 1)
        return corpus.head if self.scores_heads and has_same_queries else None

    def scores_of(self, subject: Subject) -> list[Score]:
        return self._scores_by_subject[subject]

    @cached_property
    def _scores_by_subject(self) -> dict[Subject, list[Score]]:
        scores = defaultdict(list)
        for score in self.scores:
            scores[score.subject].append(score)
        return scores

    @property
    def _frozen_benchmarks(self) -> list[str]:
        """In development, the others' test clips are not looked at either."""
        developing = [name for name, division in self.divisions.items() if division.tested == "development"]
        return developing or list(self.divisions)

    @property
    def _ceilings(self) -> tuple[str, ...]:
        return self.params.frozen.ceilings if self.params.frozen else ()

    @property
    def _learners(self) -> tuple[str, ...]:
        return tuple(name for kind in (self.params.frozen, self.params.controlled) if kind for name in kind.learners)

    def _ceiling_run(self, method: str, corpus: str, seed: int) -> Run:
        """Both stages in one go, under the recipe of the method's ordinary runs."""
        run = self.run(method, FROM_SCRATCH, seed, corpus)
        overrides = {where: values for where, values in run.overrides.items() if where != "frozen"}
        return replace(run, overrides=overrides, true_labels=True)

    def _new_run(self, method: str, group: str, seed: int, corpus: Corpus) -> Run:
        params, overrides = self.params, {"recipe": self.params.recipe}
        if group not in ABLATION_GROUPS:
            overrides[f"comparisons.method_recipes.{method}"] = params.comparisons.method_recipes.get(method, {})
        if params.frozen:
            # A second stage must have the schedule of the run that it continues.
            for name in [params.methods.first_stage, method] if group == SECOND_STAGE else [method]:
                overrides[f"frozen.recipes.{name}"] = params.frozen.recipes.get(name, {})
        # Checkpoints and results carry `drawn`, which tells a table that their seeds had different corpora on purpose.
        if corpus.drawn:
            overrides["controlled" if corpus.draw else "frozen"] = {"method.drawn": corpus.drawn}
        first = self.run(params.methods.first_stage, FIRST_STAGE, seed, corpus.key) if group == SECOND_STAGE else None
        checkpoint = params.checkpoint(group, seed, method, corpus.work)
        if self.trunk:
            checkpoint = checkpoint.parent if corpus.draw else params.work / "frozen" / f"seed{seed}" / corpus.key
        return Run(params, method, corpus, seed, group, overrides, first, self.trunk, checkpoint)

    def _new_corpus(self, key: str, draw: Draw | None) -> Corpus:
        study = self.params.controlled
        return self._drawn_corpus(study, key, draw) if study and draw else self._listed_corpus(key)

    def _listed_corpus(self, key: str) -> Corpus:
        params, listed = self.params, entry(self.params.corpora, key, "corpora")
        frozen = params.frozen
        return Corpus(
            params,
            key,
            listed.name,
            path=params.data / listed.source.path,
            result=params.corpus_record(key),
            work=params.work,
            pack=params.corpus_pack(key),
            prototypes=params.prototypes(key),
            folds=params.work / "folds" / "corpora" / key,
            truth=params.data / listed.truth if listed.truth else None,
            leakage=None if frozen else params.reports / "leakage" / f"{key}.csv",
            source=listed.source,
            planted=frozen.noisy_corpora.get(key, {}) if frozen else {},
            looks=params.features_file(frozen.looks) if frozen and frozen.looks and key in frozen.look_alike else None,
        )

    def _drawn_corpus(self, study: Controlled, key: str, draw: Draw) -> Corpus:
        drawn, work = entry(study.corpora, key, "controlled.corpora"), draw.folder.parent / "corpora" / key
        text = work / "text"
        return Corpus(
            self.params,
            key,
            drawn.name,
            path=text / "truth.csv",
            result=self._records / "controlled" / key / f"seed{draw.seed}" / "corpus.json",
            work=work,
            pack=text / "pack",
            prototypes=text / "prototypes",
            folds=text / "folds",
            truth=text / "truth.csv",
            draw=draw,
            noise=drawn.noise,
            every_method=drawn.methods is None,
        )

    def _methods(self, corpus: str, group: str) -> list[str]:
        chosen = self.params.controlled.corpora[corpus].methods if self.params.controlled else None
        return [method for method in self.params.methods.of_group(group) if chosen is None or method in chosen]

    def _ablation_scores(self) -> Iterator[Score]:
        params = self.params
        benchmarks = self._frozen_benchmarks if self.trunk else params.shown_benchmarks
        for run in (run for run in self.runs if run.group in (FROM_SCRATCH, SECOND_STAGE)):
            row = _row(run.corpus.key, run.method, run.true_labels) if self.by_corpus else run.method
            if self.head_of(run.corpus):
                yield self._head_score(row, run, run.seed)
            for name in benchmarks:
                if run.corpus.draw:
                    result = run.corpus.result.with_name(f"{run.method}.{name}.json")
                elif self.trunk:
                    result = params.frozen_record(row, run.seed, name)
                else:
                    result = params.record(run.group, run.seed, run.method, name)
                yield self._probe(row, run, name, run.seed, result)

    def _learner_scores(self) -> Iterator[Score]:
        params, rows = self.params, [(name, False) for name in self._learners]
        rows += [(name, True) for name in self._learners if name in self._ceilings]
        for key, seed, (name, true_labels) in product(self.compared_corpora, params.seeds, rows):
            corpus = self.corpus(key, seed)
            backbone = None if self.trunk else self.run(params.methods.first_stage, FIRST_STAGE, seed, key)
            if self.head_of(corpus):
                yield self._head_score(_row(key, name, true_labels), Learner(name, corpus, true_labels, backbone), seed)

    def _head_score(self, row: str, subject: Run | Learner, seed: int) -> Score:
        params, corpus = self.params, subject.corpus
        if corpus.draw:
            name = subject.method if isinstance(subject, Run) else subject.key
            division, result = Splits((1,)), corpus.result.with_name(f"{name}.{HEAD}.json")
        else:
            division = next(division for division in self.divisions.values() if division.folds)
            result = params.frozen_record(row, seed, HEAD)
        test_list = params.test_list(corpus.head)
        return Score(params, row, subject, corpus.head, HEAD, division, seed, result, test_list=test_list)

    def _given_scores(self) -> Iterator[Score]:
        params = self.params
        for key, model in params.models.items():
            given = Given(key, model)
            if self.trunk:
                # Once a seed, since that draws the few shots.
                for seed, name in product(params.seeds, self._frozen_benchmarks):
                    yield self._probe(key, given, name, seed, params.frozen_record(key, seed, name))
                continue
            for protocol, name in product(model.protocols, params.benchmarks):
                row = key if protocol == "linear" else f"{key}.{protocol}"
                result = self._records / "models" / key / f"{protocol}.{name}.json"
                yield Score(params, row, given, name, protocol, self.divisions[name], 0, result)

    def _probe(self, row: str, subject: Run | Given, benchmark: str, seed: int, result: Path) -> Score:
        """A linear classifier on the subject's features. A study of many corpora keeps its results short."""
        division = self.divisions[benchmark]
        protocol = "cross_validation" if division.folds else "few_shot" if division.shots else "linear"
        test_list = self.params.test_list(benchmark) if self.by_corpus else None
        return Score(self.params, row, subject, benchmark, protocol, division, seed, result, test_list=test_list)

    def _transfer_scores(self) -> Iterator[Score]:
        params = self.params
        for transfer, seed in product(params.comparisons.transfer, params.seeds):
            run = self.run(transfer.method, transfer.group, seed)
            for protocol, name in product(transfer.protocols, params.benchmarks):
                row = f"{run.method}.{run.corpus.key}.{protocol}"
                result = params.transfer_records(run.group, run.method, seed) / f"{protocol}.{name}.json"
                yield Score(params, row, run, name, protocol, self.divisions[name], seed, result, transfer=True)

    def _baseline_scores(self) -> Iterator[Score]:
        params = self.params
        for key, baseline in params.comparisons.baselines.items():
            if baseline.benchmark not in params.benchmarks:
                continue
            subject, name = Supervised(key, baseline), baseline.benchmark
            division = Splits(baseline.splits or self.divisions[name].official)
            # A given checkpoint has no seed of ours.
            for seed in params.seeds[:1] if baseline.checkpoint else params.seeds:
                result = params.baseline_records(key) / f"seed{seed}.json"
                yield Score(params, f"baseline.{key}", subject, name, "supervised", division, seed, result)

    def _search_scores(self) -> Iterator[Score]:
        params = self.params
        for key, study in params.retrieval.items():
            for row in study.rows:
                for seed, test in product(params.search_seeds(key, row), study.data.tests):
                    result = params.retrieval_record(key, seed, row, test)
                    yield Score(params, f"{key}.{row}", Searcher(key, row), test, "retrieval", Splits(), seed, result)

    def _point(self, key: str, value: Json) -> Point:
        swept, name, rows = self.params.swept(key, value), _value_name(value), self.sweeps[key].rows
        every = Plan(replace(swept, seeds=swept.seeds[:1])).scores
        for row in set(rows) - {score.row for score in every}:
            known = ", ".join(dict.fromkeys(score.row for score in every))
            raise InputError(f"sweeps.{key}: the profile has no row {row!r}; choose from {known}")
        wanted = [score for score in every if score.row in rows]
        narrowed, scores = _narrowed(swept, wanted), []
        moves: dict[int, dict[Path, Path]] = defaultdict(dict)
        for row in rows:
            for score in (score for score in plan_of(narrowed).scores if score.row == row):
                # A sweep runs at the profile's seeds. A search study may have others, and a given model has 0.
                seed, other = (score.seed, "") if score.seed in swept.seeds else (swept.seeds[0], f".seed{score.seed}")
                result = self._records / "sweeps" / key / f"seed{seed}" / name / f"{row}.{score.benchmark}{other}.json"
                scores.append(replace(score, result=result, point=f"sweeps/{key}/{name}"))
                moves[seed][score.written] = scores[-1].written
        return Point(swept, key, value, name, scores, narrowed, _narrowed(self.params, wanted), moves)


def _row(corpus: str, method: str, true_labels: bool) -> str:
    return f"{corpus}.true.{method}" if true_labels else f"{corpus}.{method}"


def _narrowed(params: Params, scores: list[Score]) -> Params:
    """Without sweeps. One stage holds all runs on a trunk, so those behind other scores go too, to save time."""
    frozen, names = params.frozen, {score.name for score in scores}
    if not frozen or params.controlled:
        return replace(params, sweeps={})
    used = {params.ablations.corpus, *(score.corpus.key for score in scores if score.corpus)}
    methods = replace(
        params.methods,
        from_scratch=tuple(name for name in params.methods.from_scratch if name in names),
        second_stage=tuple(name for name in params.methods.second_stage if name in names),
    )
    planted = {kind: {key: one for key, one in getattr(frozen, kind).items() if key in used} for kind in PLANTED}
    frozen = replace(
        frozen,
        recipes={name: one for name, one in frozen.recipes.items() if name in {*names, methods.first_stage}},
        learners=tuple(name for name in frozen.learners if name in names),
        ceilings=tuple(dict.fromkeys(score.name for score in scores if score.is_ceiling)),
        **planted,  # type: ignore[arg-type]
    )
    return replace(
        params,
        methods=methods,
        corpora={key: one for key, one in params.corpora.items() if key in used},
        frozen=frozen,
        models={key: one for key, one in params.models.items() if key in names},
        sweeps={},
    )


def _value_name(value: Json) -> str:
    """The same whatever other values are listed."""
    text = value if isinstance(value, str) else json.dumps(value)
    return text if _PLAIN_NAME.fullmatch(text) else digest_json(value)[:12]
