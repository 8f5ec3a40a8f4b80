"""What each job really used, as a tracer saw it, against what its key covers."""

import json
from collections import defaultdict

import pytest
from conftest import REPOSITORY
from ruamel.yaml import YAML

from bcn_mm.core.code import PLUMBING_MODULES

# They hand a job its arguments.
CALLERS = {"bcn_mm.study.jobs", "bcn_mm.study.arguments"}


@pytest.fixture(scope="module")
def traced(own_study):
    """(cell, job) -> kind -> names."""
    uses = defaultdict(lambda: defaultdict(set))
    for line in (own_study / "trace.jsonl").read_text().splitlines():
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


def test_every_stage_was_traced(own_study, traced):
    declared = set(YAML(typ="safe").load(own_study / "dvc.yaml")["stages"])
    # This study's sweep changes no data.
    assert {cell.partition("@")[0] for cell, _ in traced} == declared - {"keys", "sweep_data"}


def test_no_job_runs_code_outside_its_key(own_study, traced):
    assert {"my_loss", "bcn_mm.core.seeding"} <= set(modules_run(own_study, traced["from_scratch@mine-0", "weights"]))
    outside = {
        job: set(modules_run(own_study, uses)) - uses["keyed module"] - PLUMBING_MODULES - CALLERS
        for job, uses in traced.items()
    }
    assert {job: modules for job, modules in outside.items() if modules} == {}


def test_no_job_reads_a_file_outside_its_key(own_study, traced):
    outside = {job: list(files_outside_the_key(own_study, uses)) for job, uses in traced.items()}
    assert {job: files for job, files in outside.items() if files} == {}


def test_an_input_that_the_key_lacks_would_be_found(own_study, traced):
    uses, checkpoint = traced["second_stage@bcn-0", "weights"], "work/demo/checkpoints/first_stage/seed0/qs_ts.pth"
    forgetful = uses | {"keyed path": uses["keyed path"] - {checkpoint}}
    assert list(files_outside_the_key(own_study, forgetful)) == [str(own_study / checkpoint)]
