"""An edit to `reporting` reaches the keys of the jobs that write reports, and of no other."""

from dataclasses import replace

import pytest
from support import REPOSITORY

from bcn_mm.core.code import digest_code
from bcn_mm.study.params import load_params
from bcn_mm.study.stages import stages_of

REPORTS = {"corpora", "ablations", "comparison", "retrieval_tables", "sweep_table", "summary"}


def has_reporting_in_its_key(modules):
    return any(name.startswith("bcn_mm.reporting") for name in digest_code(modules))


@pytest.mark.parametrize("file", ["params.yaml", "profiles/real/params.yaml", "profiles/controlled/params.yaml"])
def test_only_the_reports_jobs_have_reporting_in_their_keys(file):
    params = replace(load_params(REPOSITORY / file), seeds=(0,))
    # A declaration's stages all call the same functions, so one stands for the others.
    stages = {stage.declared.name: stage for stage in stages_of(params)}
    modules = {name: {module for job in stage.jobs for module in job.all_modules} for name, stage in stages.items()}
    assert stages.keys() - REPORTS
    assert {name for name in stages if has_reporting_in_its_key(modules[name])} == REPORTS & stages.keys()


def test_a_users_own_stage_does_not_get_reporting_into_its_key():
    assert not has_reporting_in_its_key(["bcn_mm.study.stage", "bcn_mm.study.params", "bcn_mm.results.records"])
