"""A profile's data sets under the names that its records bear out."""

from collections.abc import Iterable, Sequence

from bcn_mm.reporting.builder import by_dataset
from bcn_mm.reporting.scope import Scope, bare_letters, scope_of_corpus, scope_of_test
from bcn_mm.results.records import CORPUS, RETRIEVAL, Record, load_record
from bcn_mm.study.params import Params
from bcn_mm.synthetic.world import CONCEPTS, GESTURES


def scopes_of_tests(params: Params, records: Iterable[Record]) -> dict[str, Scope]:
    """Of every benchmark and every search's test set. One that `records` do not cover keeps its name."""
    scored, scopes = by_dataset(records), {}
    for key, heading in params.headings.items():
        restricted = key in params.benchmarks and bool(params.benchmarks[key].source.classes)
        own = [record for record in scored.get(key, ()) if (record.kind != RETRIEVAL) == (key in params.benchmarks)]
        generated = _is_generated(params) or (not restricted and any(map(_has_generated_classes, own[:1])))
        scopes[key] = scope_of_test(heading, own, generated=generated, restricted=restricted)
    return scopes


def scopes_of_search(params: Params, study: str, records: Sequence[Record]) -> dict[str, Scope]:
    scored = by_dataset(records)
    return {
        key: scope_of_test(test.heading or key, scored.get(key, ()), generated=_is_generated(params))
        for key, test in params.retrieval[study].data.tests.items()
    }


def scope_of_counted(params: Params, corpus: str) -> Scope:
    name, path = params.corpus_names[corpus], params.corpus_record(corpus)
    counted = load_record(path, CORPUS) if corpus in params.corpora and path.is_file() else None
    return scope_of_corpus(name, counted, generated=_is_generated(params))


def _has_generated_classes(record: Record) -> bool:
    """Generated videos can be linked into any profile."""
    names = {bare_letters(name) for name in (*GESTURES, *(concept.motion + concept.shape for concept in CONCEPTS))}
    return bool(record.classes) and all(bare_letters(name) in names for name in record.classes)


def _is_generated(params: Params) -> bool:
    return params.profile in params.generate
