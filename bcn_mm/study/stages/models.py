"""Models that are given and not trained here: their features, and their rows in the tables."""

from collections.abc import Iterator

from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.study.marking import PACK_READER, marked_model, marked_source, model_inputs
from bcn_mm.study.params import Params
from bcn_mm.study.plan import plan_of
from bcn_mm.study.runs import Given
from bcn_mm.study.stage import GENERATED, stage_of_jobs, trains_backbones
from bcn_mm.study.work.embed import write_features
from bcn_mm.study.work.score import write_given_record


@stage_of_jobs(
    "embed", each={"key": "features"}, inputs=[GENERATED], outputs=["{work}/features/{key}.npz"], kind="text"
)
def embed(params: Params, key: str) -> Iterator[Job]:
    features = params.features[key]
    model = located_model(features.model, params.root)
    work = call(
        write_features,
        model=marked_model(model).arg,
        folders=[Input(params.data / folder).arg for folder in features.folders],
        sources=[marked_source(params, source) for source in features.sources],
        views=features.views,
        resize=features.resize,
        cache=Unkeyed(params.feature_cache).arg,
        path=Output(params.features_file(key)).arg,
    )
    # The file's ids hold the folders' names.
    besides = {"model_inputs": model_inputs(model), "names": features.folders}
    modules = [*parse_model(model).modules, *(READERS.module_of(source.format) for source in features.sources)]
    yield Job("videos", work, besides, modules, usable_threads(None))


@stage_of_jobs(
    "score_model",
    each={"key": "models"},
    inputs=["{work}/packs/benchmarks/", "{work}/features/"],
    outputs=["{reports}/records/models/{key}/"],
    kind="score",
    launched=True,
    when=trains_backbones,
)
def score_model(params: Params, key: str) -> Iterator[Job]:
    row = params.models[key]
    model = located_model(row.model, params.root)
    for score in plan_of(params).scores_of(Given(key, row)):
        work = call(
            write_given_record,
            protocol=score.protocol,
            model=marked_model(model).arg,
            method=row.method,
            name=score.benchmark,
            pack=Input(params.benchmark_pack(score.benchmark)).arg,
            settings=params.benchmarks[score.benchmark].protocol,
            cache=Unkeyed(params.feature_cache).arg,
            path=Output(score.result).arg,
        )
        modules = [*parse_model(model).modules, PROTOCOLS.module_of(score.protocol), PACK_READER]
        besides = {"model_inputs": model_inputs(model)}
        yield Job(score.result.stem, work, besides, modules, usable_threads(None))
