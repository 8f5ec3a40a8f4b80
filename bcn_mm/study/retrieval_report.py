"""Gathers a retrieval study's records into the rows of its pages."""

from collections.abc import Mapping, Sequence

from bcn_mm.core.config_files import read_config
from bcn_mm.reporting.retrieval import RetrievalResults, RetrievalRow
from bcn_mm.reporting.scope import caption
from bcn_mm.results.belonging import check_training_data
from bcn_mm.results.records import Record
from bcn_mm.study.params import Params
from bcn_mm.study.scopes import scopes_of_search


def retrieval_results(params: Params, key: str, records: Mapping[str, Sequence[Record]]) -> RetrievalResults:
    study, rows = params.retrieval[key], {}
    for row in study.rows:
        own = records.get(f"{key}.{row}", [])
        if own and not _has_features_by_seed(params, key, own[0]):
            check_training_data(own)
        if name := study.given_name(row):
            features = []
        elif own:
            name, features = own[0].method["name"], own[0].training["settings"][0]["features"]
        else:
            name, features = _planned(params, row)
        sources = (study.data.features[one].name or one for one in features if one in study.data.features)
        rows[row] = RetrievalRow(name, " + ".join(sources), own)
    scored = [record for row in rows.values() for record in row.records]
    scopes = scopes_of_search(params, key, scored)
    searched, captioned = (
        {name: scopes[name].heading for name, test in study.data.tests.items() if bool(test.topics) == with_topics}
        for with_topics in (True, False)
    )
    splits = params.search_splits_file(key)
    separation = splits.read_text(encoding="utf-8").strip() if splits.is_file() else None
    description = caption(study.description, scopes.values())
    return RetrievalResults(key, description, searched, captioned, rows, study.by_features, separation)


def _has_features_by_seed(params: Params, key: str, record: Record) -> bool:
    """Such features are part of the training data's hash, which then differs between seeds by design."""
    sources = params.retrieval[key].data.features
    used = {name for settings in record.training["settings"] for name in settings["features"]}
    return any("{seed}" in repr(sources.get(name)) for name in used)


def _planned(params: Params, model: str) -> tuple[str, list[str]]:
    config = read_config(params.config(f"sea/{model}"))
    return config.method.name, config.features
