"""Text-to-video search: a job for each model, and one for each row on each test set."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path

from mmengine.config import Config

from bcn_mm.core.config_files import imported_modules, read_config
from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import ModelSpec, located_model, parse_model
from bcn_mm.formats.captions import CAPTION_READERS
from bcn_mm.pipeline.arguments import Input, Keyed, Model, Output, Scratch, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.results.origin import Method
from bcn_mm.retrieval.settings import CaptionedSet, FeatureSource, RetrievalData
from bcn_mm.study.configs import located_data, search_config
from bcn_mm.study.inputs import Captioned
from bcn_mm.study.marking import config_modules, marked_config, marked_model, model_inputs
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Score, Searcher
from bcn_mm.study.schema import stated_threads
from bcn_mm.study.stage import GENERATED, stage_of_jobs
from bcn_mm.study.work.search_model import write_model
from bcn_mm.study.work.search_record import Validation, write_record
from bcn_mm.study.work.separate import Set, write_finding
from bcn_mm.study.work.zero_shot import Bank, write_set_vectors

# Enough to choose a fusion's weights, and a large text model is slow on all twenty.
_VALIDATION_CAPTIONS = 5


@stage_of_jobs(
    "zero_shot", each={"key": "retrieval"}, inputs=[GENERATED], outputs=["{work}/zero_shot/{key}/"], kind="text"
)
def zero_shot(params: Params, key: str) -> Iterator[Job]:
    study = params.retrieval[key]
    data = located_data(params, study.data, params.seeds[0])
    threads = stated_threads(study.recipe)
    for name, row in study.zero_shot.items():
        model = located_model(row.model, params.root)
        is_fused = any(name in fusion.models for fusion in study.fusions.values())
        for test, one in [*data.tests.items(), *([(None, data.val)] if is_fused else [])]:
            path = _vectors_file(params, key, name, test)
            work = call(
                write_set_vectors,
                model=marked_model(model).arg,
                samples=row.samples,
                test=_marked_test(one, with_videos=True),
                most_captions=None if test else _VALIDATION_CAPTIONS,
                threads=threads,
                cache=Unkeyed(params.feature_cache).arg,
                path=Output(path).arg,
                bank=_marked_bank(params, data, row.bank) if row.bank else None,
                weigh_frames=row.weigh_frames,
            )
            sets = [one, *data.train, *data.tests.values()] if row.bank else [one]
            modules = [*parse_model(model).modules, *_modules(sets, {})]
            besides = {"model_inputs": model_inputs(model)}
            yield Job(path.stem, work, besides, modules, usable_threads(threads))


@stage_of_jobs(
    "retrieval",
    each={"key": "retrieval"},
    inputs=[GENERATED, "{root}/{entry.weights}", "{work}/zero_shot/{key}/"],
    outputs=["{work}/retrieval/models/{key}/", "{reports}/records/retrieval/{key}/"],
    kind="train",
)
def retrieval(params: Params, key: str) -> Iterator[Job]:
    study = params.retrieval[key]
    scores = [score for row in study.rows for score in plan_of(params).scores_of(Searcher(key, row))]
    yield _separation_job(params, key)
    for seed in params.search_seeds(key):
        configs = {name: search_config(params, key, params.config(f"sea/{name}"), seed) for name in study.models}
        planner = _Planner(params, key, seed, configs)
        yield from map(planner.training_job, study.models)
        yield from (planner.scoring_job(score) for score in scores if score.seed == seed)


def _marked_bank(params: Params, data: RetrievalData, size: int) -> Bank:
    train, tests = (
        [_marked_listing(one, with_videos=True) for one in sets] for sets in (data.train, data.tests.values())
    )
    return {"size": size, "train": train, "tests": tests, "cache": Unkeyed(params.retrieval_cache).arg}


def _separation_job(params: Params, key: str) -> Job:
    data = located_data(params, params.retrieval[key].data, params.seeds[0])
    train, tests = [*data.train, *data.pretrain], list(data.tests.values())

    # Whatever files there are have their bytes compared, also where the features come from stores.
    work = call(
        write_finding,
        train=[_marked_listing(one, with_videos=True) for one in train],
        val=_marked_listing(data.val, with_videos=True),
        tests=[_marked_listing(one, with_videos=True) for one in tests],
        cache=Unkeyed(params.retrieval_cache).arg,
        by_files=_reads_videos(data.features),
        path=Output(params.search_splits_file(key)).arg,
    )
    readers = _modules([*train, data.val, *tests], {})
    return Job("splits", work, modules=readers)


def _vectors_file(params: Params, study: str, model: str, test: str | None) -> Path:
    """Without `test`, of the validation set."""
    return params.work / "zero_shot" / study / (f"{model}.tests.{test}.npz" if test else f"{model}.val.npz")


class _Planner:
    def __init__(self, params: Params, key: str, seed: int, configs: Mapping[str, Config]) -> None:
        self.params, self.key, self.seed, self.configs = params, key, seed, configs
        self.study = params.retrieval[key]
        self.data: RetrievalData = located_data(params, self.study.data, seed)

    def training_job(self, model: str) -> Job:
        config, data = self.configs[model], self.data
        config.work_dir = str(self.params.work / "logs" / "retrieval" / self.key / f"seed{self.seed}" / model)
        sources, pretrain = self._sources(config), data.pretrain if config.pretrain else ()
        marked_data = {
            "train": [_marked_set(one, sources) for one in data.train],
            "val": _marked_set(data.val, sources),
            "pretrain": [_marked_set(one, sources) for one in pretrain],
            "tests": {name: _marked_listing(one, _reads_videos(sources)) for name, one in data.tests.items()},
            "features": {name: _marked_source(source) for name, source in sources.items()},
            "word_vectors": Input(data.word_vectors) if data.word_vectors else None,
        }
        encoders = _marked_encoders(config)
        work = call(
            write_model,
            config=marked_config(config, {"data": marked_data, "encoders": encoders}).arg,
            path=Output(self.params.retrieval_model(self.key, self.seed, model)).arg,
        )
        sets = [*data.train, data.val, *pretrain]
        # A model's file says where the models that it builds on lie, so their names count too.
        names = [asdict(self.study.data.features[name]) for name in sources]
        names += [{"model": config.encoders[name].get("model")} for name in encoders]
        besides = {"names": names, "feature_inputs": _feature_inputs(sets, sources)}
        modules = [*config_modules(self.params, config), *_modules([*sets, *data.tests.values()], sources)]
        cores = usable_threads(config.cpu_threads)
        return Job(f"seed{self.seed}/{model}", work, besides, modules, cores)

    def scoring_job(self, score: Score) -> Job:
        row, test = score.name, score.benchmark
        params, test_set, models = self.params, self.data.tests[test], self.study.trained(row)
        pretrained = [model for model in self.study.rows[row] if model not in models]
        # Every row searches the videos that have all models' features.
        sources = {name: source for config in self.configs.values() for name, source in self._sources(config).items()}
        given_name = self.study.given_name(row)
        method = self.configs[row].method.to_dict() if given_name is None else Method(name=given_name)
        threads = self.configs[models[0]].cpu_threads if models else 1
        is_weighted = bool(pretrained) and len(self.study.rows[row]) > 1
        work = call(
            write_record,
            method=method,
            models=[Input(params.retrieval_model(self.key, self.seed, model)).arg for model in models],
            name=test,
            test=_marked_test(test_set, with_videos=_reads_videos(sources)),
            features=[_marked_source(source) for source in sources.values()],
            threads=threads,
            cache=Unkeyed(params.retrieval_cache).arg,
            runs=Scratch(params.work / "retrieval" / "runs" / self.key / f"seed{self.seed}").arg,
            path=Output(score.result).arg,
            seed=self.seed,
            zero_shot=pretrained,
            vectors={name: Input(_vectors_file(params, self.key, name, test)).arg for name in self.study.zero_shot},
            validation=self._validation(pretrained, sources) if is_weighted else None,
        )
        sets: list[CaptionedSet] = [test_set, self.data.val] if is_weighted else [test_set]
        encoders = [_marked_encoders(self.configs[model]) for model in models]
        besides = {"feature_inputs": _feature_inputs(sets, sources), "encoders": encoders}
        modules = [module for model in models for module in config_modules(params, self.configs[model])]
        modules += [*_modules(sets, sources), *(parse_model("vectors.npz").modules if self.study.zero_shot else ())]
        return Job(f"seed{self.seed}/{row}.{test}", work, besides, modules, usable_threads(threads))

    def _validation(self, pretrained: list[str], sources: Mapping[str, FeatureSource]) -> Validation:
        vectors = {name: Input(_vectors_file(self.params, self.key, name, None)).arg for name in pretrained}
        return {"set": _marked_set(self.data.val, sources), "vectors": vectors, "most_captions": _VALIDATION_CAPTIONS}

    def _sources(self, config: Config) -> dict[str, FeatureSource]:
        """All of them if the config names none that exists, so that training can list the choices."""
        named = _names(config.features)
        known = self.data.features
        return {name: known[name] for name in named} if named and set(named) <= set(known) else known


def _names(value: object) -> list[str]:
    return list(value) if isinstance(value, list | tuple) else [str(value)]


def _marked_encoders(config: Config) -> dict[str, object]:
    """Only those that the model uses, so that BERT's revision does not retrain a bag of words."""
    defined = marked_config(config).values["encoders"]
    assert isinstance(defined, dict)
    named = _names(config.model.get("encoders"))
    return {name: defined[name] for name in named} if named and set(named) <= set(defined) else defined


def _marked_set(one: CaptionedSet, sources: Mapping[str, FeatureSource]) -> dict[str, object]:
    return _marked_test(one, with_videos=_reads_videos(sources))


def _marked_listing(one: CaptionedSet, with_videos: bool) -> Set:
    """Without a test set's topics and judgments."""
    return {"path": Captioned(one.path, one.format, one.part, with_videos).arg, "format": one.format, "part": one.part}


def _marked_test(one: CaptionedSet, *, with_videos: bool) -> dict[str, object]:
    marked = {**asdict(one), "path": Captioned(one.path, one.format, one.part, with_videos)}
    judgments = {name: Input(marked[name]) for name in ("topics", "qrels") if marked.get(name)}
    return marked | judgments | ({"heading": Unkeyed(marked["heading"])} if "heading" in marked else {})


def _reads_videos(sources: Mapping[str, FeatureSource]) -> bool:
    return not all(source.stores for source in sources.values())


def _marked_source(source: FeatureSource) -> dict[str, object]:
    marked: dict[str, object] = asdict(source)
    if source.image_model:
        marked["image_model"] = Model(source.image_model)
    if source.checkpoint and "://" not in source.checkpoint:
        marked["checkpoint"] = Input(source.checkpoint)
    if source.config:
        marked["config"] = Keyed(source.config, _recognizer(source).to_dict())
    if source.model:
        marked["model"] = marked_model(source.model)
    return marked


def _feature_inputs(sets: list[CaptionedSet], sources: Mapping[str, FeatureSource]) -> list[Input]:
    names = [name for source in sources.values() for name in source.stores]
    inputs = [Input(f"{one.path}/FeatureData/{name}") for one in sets for name in names]
    return inputs + [one for source in sources.values() if source.model for one in model_inputs(source.model)]


def _models(sources: Mapping[str, FeatureSource]) -> list[ModelSpec]:
    return [spec for source in sources.values() if (spec := source.spec)]


def _modules(sets: list[CaptionedSet], sources: Mapping[str, FeatureSource]) -> list[str]:
    readers = [CAPTION_READERS.module_of(one.format) for one in sets]
    recognizers = [_recognizer(source) for source in sources.values() if source.config]
    encoders = [module for spec in _models(sources) for module in spec.modules]
    return [*readers, *encoders, *(module for config in recognizers for module in imported_modules(config))]


def _recognizer(source: FeatureSource) -> Config:
    return read_config(Path(str(source.config)))
