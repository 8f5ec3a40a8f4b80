"""A rerun shows git only the records that came out otherwise."""

from dataclasses import replace

from support import REPOSITORY
from support.records import record

from bcn_mm.pipeline.arguments import Output
from bcn_mm.pipeline.jobs import Job, call
from bcn_mm.results.bundles import BUNDLE, gather
from bcn_mm.results.records import load_record
from bcn_mm.study.earlier import keeping_equal_results
from bcn_mm.study.params import load_params


def test_a_bundle_keeps_each_record_that_came_out_as_before(tmp_path):
    params = replace(load_params(REPOSITORY / "params.yaml"), root=tmp_path)
    folder = params.reports / "records/frozen/seed0"

    def measure(commit, **accuracies):
        files = {f"{name}.json": tmp_path / name for name in accuracies}
        for name, top1 in accuracies.items():
            made = replace(record(name, top1), environment={"commit": commit})
            made.save(tmp_path / name)
        job = Job("records", call(gather, records=files, path=Output(folder / BUNDLE).arg))
        with keeping_equal_results(params, job):
            job.run("key")
        return (folder / BUNDLE).read_bytes()

    assert measure("first", qs=30, bcn=40) == measure("second", qs=30, bcn=40)
    measure("third", qs=30, bcn=41, ts=20)
    commits = [load_record(folder / f"{name}.json").environment["commit"] for name in ("qs", "bcn", "ts")]
    assert commits == ["first", "third", "third"]
