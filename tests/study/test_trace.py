"""What each job really used, as a tracer saw it, against what its key covers."""

import json
from collections import defaultdict

import pytest
from conftest import REPOSITORY
from ruamel.yaml import YAML

from bcn_mm.core.code import PLUMBING_MODULES

# They hand a job its arguments.
CALLERS = {"bcn_mm.pipeline.jobs", "bcn_mm.pipeline.arguments"}


@pytest.fixture(params=["own_study", "frozen_study"])
def folder(request):
    return request.getfixturevalue(request.param)


def read_trace(study):
    """(cell, job) -> kind -> names."""
    uses = defaultdict(lambda: defaultdict(set))
    for line in (study / "trace.jsonl").read_text().splitlines():
        cell, job, kind, name = json.loads(line)
        uses[cell, job][kind].add(name)
    return uses


def modules_run(study, uses):
    for path in (study / name for name in uses["ran"] if name.endswith(".py")):
        for folder, root in ((REPOSITORY / "bcn_mm", REPOSITORY), (study, study)):
            if path.is_relative_to(folder):
                yield ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")


def files_outside_the_key(study, uses):
    def resolved(*kinds):
        return {(study / name).resolve() for kind in kinds for name in uses[kind]}

    work, covered = study / "work/demo", resolved("keyed path", "own path", "wrote")
    # A job is handed the work folder only to keep its unfinished state there.
    covered = covered - {work} | {work / "resume"}
    # The manifest of a pack without copies holds the digest of the pack that it reads its frames from.
    if work / "packs/corpora/small" in covered:
        covered.add(work / "packs/listed/small")
    for path in resolved("read"):
        is_ours = path.is_relative_to(study) or path.is_relative_to(REPOSITORY / "bcn_mm")
        is_code = path.suffix in (".py", ".pyc") and not path.is_relative_to(study / "configs")
        is_scratch = any(".partial" in part for part in path.parts)
        if is_ours and path.is_file() and not (is_code or is_scratch or any(map(path.is_relative_to, covered))):
            yield str(path)


def test_every_stage_was_traced(own_study, frozen_study):
    studies = own_study, frozen_study
    declared = {stage for study in studies for stage in YAML(typ="safe").load(study / "dvc.yaml")["stages"]}
    traced = {cell.partition("@")[0] for study in studies for cell, _ in read_trace(study)}
    # These studies' sweeps change no data.
    assert traced == declared - {"keys", "sweep_data"}
    uses = read_trace(own_study)["from_scratch@mine-0", "weights"]
    assert {"my_loss", "bcn_mm.core.seeding"} <= set(modules_run(own_study, uses))


def test_no_job_runs_code_outside_its_key(folder):
    outside = {
        job: set(modules_run(folder, uses)) - uses["keyed module"] - PLUMBING_MODULES - CALLERS
        for job, uses in read_trace(folder).items()
    }
    assert {job: modules for job, modules in outside.items() if modules} == {}


def test_no_job_reads_a_file_outside_its_key(folder):
    outside = {job: list(files_outside_the_key(folder, uses)) for job, uses in read_trace(folder).items()}
    assert {job: files for job, files in outside.items() if files} == {}


def test_an_input_that_the_key_lacks_would_be_found(own_study):
    uses = read_trace(own_study)["second_stage@bcn-0", "weights"]
    checkpoint = "work/demo/checkpoints/first_stage/seed0/qs_ts.pth"
    forgetful = uses | {"keyed path": uses["keyed path"] - {checkpoint}}
    assert list(files_outside_the_key(own_study, forgetful)) == [str(own_study / checkpoint)]
