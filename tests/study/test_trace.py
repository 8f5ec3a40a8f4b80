"""What each job really used, as a tracer saw it, against what its key covers."""

import pytest
from ruamel.yaml import YAML
from support.traces import CALLERS, files_outside_the_key, modules_run, read_trace

from bcn_mm.core.code import PLUMBING_MODULES

pytestmark = pytest.mark.slow


@pytest.fixture(params=["own_study", "frozen_study"])
def folder(request):
    return request.getfixturevalue(request.param)


def test_every_stage_was_traced(own_study, frozen_study):
    studies = own_study, frozen_study
    declared = {stage for study in studies for stage in YAML(typ="safe").load(study / "dvc.yaml")["stages"]}
    traced = {cell.partition("@")[0] for study in studies for cell, _ in read_trace(study)}
    # These studies' sweeps change no data, and they lack none.
    assert traced == declared - {"keys", "sweep_data", "get"}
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
