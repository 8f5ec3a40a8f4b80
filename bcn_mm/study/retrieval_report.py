"""Gathers a retrieval study's records into the rows of its pages."""

from collections.abc import Mapping, Sequence
from typing import Any

from bcn_mm.reporting.retrieval import RetrievalResults, RetrievalRow
from bcn_mm.study.params import Params


def retrieval_results(params: Params, key: str, records: Mapping[str, Sequence[Any]]) -> RetrievalResults:
    study, rows = params.retrieval[key], {}
    for row in study.rows:
        own = records.get(f"{key}.{row}", [])
        if row in study.fusions:
            name, features = study.fusions[row].name, []
        elif own:
            name, features = own[0].method["name"], own[0].training["settings"][0]["features"]
        else:
            name, features = _planned(params, row)
        sources = (study.data.features[one].name or one for one in features if one in study.data.features)
        rows[row] = RetrievalRow(name, " + ".join(sources), own)
    searched, captioned = (
        {name: test.heading or name for name, test in study.data.tests.items() if bool(test.topics) == with_topics}
        for with_topics in (True, False)
    )
    return RetrievalResults(key, study.description, searched, captioned, rows, study.by_features)


def _planned(params: Params, model: str) -> tuple[str, list[str]]:
    # Imported here, since only a row without records needs its config, and the import takes seconds.
    from bcn_mm.engine.config import load_config

    config = load_config(params.config(f"sea/{model}"))
    return config.method.name, config.features
