"""Models that are given and not trained here: their features, and their rows in the tables."""

from collections.abc import Iterator

from bcn_mm.core.repeatable import usable_threads
from bcn_mm.encoders.notation import located_model, parse_model
from bcn_mm.evaluation.protocols import PROTOCOLS
from bcn_mm.formats import READERS
from bcn_mm.pipeline.arguments import Input, Output, Unkeyed
from bcn_mm.pipeline.jobs import Job, job_by_name
from bcn_mm.study.config_keys import PACK_READER
from bcn_mm.study.model_keys import marked_model, marked_source, model_inputs
from bcn_mm.study.params import Params, entry
from bcn_mm.study.stage import GENERATED, stage_of_jobs, trains_backbones


@stage_of_jobs(
    "embed", each={"key": "features"}, inputs=[GENERATED], outputs=["{work}/features/{key}.npz"], kind="text"
)
def embed(params: Params, key: str) -> Iterator[Job]:
    features = entry(params.features, key, "features")
    model = located_model(features.model, params.root)
    arguments = {
        "model": marked_model(model),
        "folders": [Input(params.data / folder) for folder in features.folders],
        "sources": [marked_source(params, source) for source in features.sources],
        "views": features.views,
        "resize": features.resize,
        "cache": Unkeyed(params.feature_cache),
        "path": Output(params.features_file(key)),
    }
    # The file's ids hold the folders' names.
    besides = {"model_inputs": model_inputs(model), "names": features.folders}
    modules = [*parse_model(model).modules, *(READERS.module_of(source.format) for source in features.sources)]
    yield job_by_name(
        "videos", "bcn_mm.study.work.embed:write_features", arguments, besides, modules, usable_threads(None)
    )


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
    row = entry(params.models, key, "models")
    model = located_model(row.model, params.root)
    for protocol in row.protocols:
        modules = [*parse_model(model).modules, PROTOCOLS.module_of(protocol), PACK_READER]
        for name, benchmark in params.benchmarks.items():
            path = params.model_record(key, protocol, name)
            arguments = {
                "protocol": protocol,
                "model": marked_model(model),
                "method": row.method,
                "name": name,
                "pack": Input(params.benchmark_pack(name)),
                "settings": benchmark.protocol,
                "cache": Unkeyed(params.feature_cache),
                "path": Output(path),
            }
            work = "bcn_mm.study.work.score:write_given_record"
            yield job_by_name(
                path.stem, work, arguments, {"model_inputs": model_inputs(model)}, modules, usable_threads(None)
            )
