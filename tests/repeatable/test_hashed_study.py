"""A tiny study gives its committed hashes, and a clone that measures it again gives the very same files."""

import json
import os
import shutil
from dataclasses import replace

import pytest
from repeatable.hashed_study import (
    HERE,
    NO_GPU,
    committed,
    differing_stages,
    installed_versions,
    stage_hashes,
    write_study,
)
from support import REPOSITORY

from bcn_mm.results.records import Record
from bcn_mm.study.against import compare_runs
from bcn_mm.study.params import load_params

pytestmark = pytest.mark.needs("avx2")

FIRST_MACHINE = NO_GPU | {"PYTHONHASHSEED": "1", "LOKY_MAX_CPU_COUNT": "2"}
SECOND_MACHINE = NO_GPU | {
    "PYTHONHASHSEED": "2",
    "LOKY_MAX_CPU_COUNT": "1",
    "OMP_NUM_THREADS": "3",
    "OPENBLAS_CORETYPE": "Nehalem",
    "ATEN_CPU_CAPABILITY": "default",
    "TZ": "Asia/Tokyo",
    "PYTHONPATH": os.pathsep.join(filter(None, [str(HERE / "other_disk"), os.environ.get("PYTHONPATH")])),
}
BCN = "records/second_stage/seed0/bcn.ucf101.json"
BASELINE = "records/comparisons/i3d/seed0.json"
ADVICE = "if the change is meant to move results, run `make hashes ARGS=--write`"


@pytest.fixture(scope="module")
def first(tmp_path_factory, run):
    """Run with two jobs, and committed."""
    folder = write_study(tmp_path_factory.mktemp("first"), run)
    run("bcn-mm", "run", "--jobs", 2, cwd=folder, variables=FIRST_MACHINE)
    run("git", "add", "--all", cwd=folder)
    run("git", "commit", "--message", "Results", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def clone(first, tmp_path_factory, run):
    """Its folder, and what two runs printed: a plain one of the baseline, then a fresh one with one job."""
    folder = tmp_path_factory.mktemp("elsewhere") / "second"
    run("git", "clone", first, folder)
    plain = run("bcn-mm", "run", "baseline", cwd=folder, variables=SECOND_MACHINE).stdout
    for cache in ("feature_cache", "title_cache", "fingerprints", "retrieval/cache"):
        entry = folder / "work/hashed" / cache / "0123456789abcdef"  # named after a key, as the caches' own are
        entry.mkdir(parents=True)
        (entry / "left_over").touch()
    fresh = run("bcn-mm", "run", "--fresh", "--jobs", 1, "--json", cwd=folder, variables=SECOND_MACHINE).stdout
    return folder, plain, json.loads(fresh)


@pytest.fixture
def other(first, tmp_path):
    return shutil.copytree(first / "reports/hashed", tmp_path / "reports/hashed")


def compared(first, other):
    return compare_runs(load_params(first / "params.yaml"), other)


def rewrite(path, **changes):
    replace(Record.load(path), **changes).save(path)


def as_if_on_a_gpu(path):
    environment = Record.load(path).environment
    rewrite(path, environment=environment | {"hardware": environment["hardware"] | {"device": "cuda"}})


def with_hits(path, hit):
    """Every test video is right, or none is."""
    (split,) = Record.load(path).splits
    predictions = [[label if hit else (label + 1) % 4] for label in split.labels]
    # With the study's four groups, even the intervals of 0 and 100 overlap. So each video counts for itself.
    rewrite(path, splits=[replace(split, predictions=predictions, groups=[])])


def test_the_hashes_were_written_with_the_pinned_libraries():
    pinned = (REPOSITORY / "constraints.txt").read_text().split()
    versions = {name: version for name, version in committed()["versions"].items() if name != "python"}
    assert {f"{name}=={version.partition('+')[0]}" for name, version in versions.items()} <= set(pinned), ADVICE


def test_each_stage_has_one_hash_with_two_jobs_and_with_one(first, clone):
    hashes = stage_hashes(first)
    assert stage_hashes(clone[0]) == hashes
    # Other builds of the libraries, such as torch's for CUDA, are promised no more than that.
    if installed_versions() == committed()["versions"]:
        assert differing_stages(hashes) == [], ADVICE


def test_the_hashes_cover_every_container(first):
    assert {".mp4", ".webm", ".avi", ".gif", ".jpg"} <= {path.suffix for path in (first / "data").rglob("*")}


def test_records_say_which_mode_made_them(run, first):
    assert "repeatable yes" in run("bcn-mm", "explain", 3, "BCN", cwd=first).stdout


def test_a_process_outside_the_mode_verifies_the_reports(run, first):
    run("bcn-mm", "verify", cwd=first)


def test_a_clone_measures_what_is_committed_and_compares(clone):
    # Of generate, pack_benchmark and baseline, only the last writes reports.
    assert "Stages: 3 ran" in clone[1] and "all 1 stages have the same bits as the committed reports" in clone[1]


def test_a_fresh_run_measures_everything_and_leaves_git_clean(run, clone):
    folder, _, fresh = clone
    assert {"baseline@i3d", "evaluate@second_stage-0", "pack_benchmark@ucf101"} <= set(fresh["ran"])
    assert list(folder.rglob("left_over")) == []
    assert (fresh["comparison"]["passed"], fresh["comparison"]["differ"]) == (True, {})
    assert run("git", "status", "--short", cwd=folder).stdout == ""


def test_the_commit_and_the_machine_are_no_difference(run, first, other, tmp_path):
    environment = Record.load(other / BCN).environment
    rewrite(other / BCN, environment=environment | {"commit": "another"})
    assert "stages have the same bits" in run("bcn-mm", "verify", "--against", tmp_path, cwd=first).stdout


def test_the_first_stage_that_differs_is_named_though_only_its_receipt_is_at_hand(run, first, other):
    folder = shutil.copytree(first / "work/hashed/receipts", other.parents[1] / "work/hashed/receipts")
    receipts = folder / "first_stage@0.json"
    values = json.loads(receipts.read_text())
    values["job weights"]["outputs"] = dict.fromkeys(values["job weights"]["outputs"], "other weights")
    receipts.write_text(json.dumps(values))
    # In dvc.yaml this stage stands before the one that it reads from.
    (other / "records/retrieval/sea/splits.txt").write_text("other splits")

    (result,) = json.loads(run("bcn-mm", "verify", "--against", other, "--json", cwd=first, succeeds=False).stdout)
    assert (result["first_difference"], list(result["differ"])) == ("first_stage@0", ["first_stage@0", "retrieval@sea"])
    assert result["bits_promised"] and all(figure["agrees"] for figure in result["figures"])


def test_other_bits_from_a_gpu_pass_if_the_figures_agree(first, other):
    as_if_on_a_gpu(other / BCN)
    rewrite(other / BCN, hashes=Record.load(other / BCN).hashes | {"weights": "other weights"})
    comparison = compared(first, other)
    assert (comparison.first_difference, comparison.passed) == ("evaluate@second_stage-0", True)


def test_figures_beyond_their_intervals_fail(first, other, tmp_path):
    ours = shutil.copytree(first, tmp_path / "ours", symlinks=True, ignore=shutil.ignore_patterns("work", "data"))
    as_if_on_a_gpu(other / BASELINE)
    with_hits(ours / "reports/hashed" / BASELINE, True)
    with_hits(other / BASELINE, False)
    comparison = compared(ours, other)
    apart = [(figure.name, figure.gap) for figure in comparison.figures if not figure.agrees]
    assert (apart, comparison.passed) == ([("baseline.i3d on ucf101", 100)], False)


def test_a_figure_that_one_run_lacks_fails(first, other):
    as_if_on_a_gpu(other / BCN)
    (other / BASELINE).unlink()
    comparison = compared(first, other)
    assert [figure.there for figure in comparison.figures if not figure.agrees] == ["not run"]
    assert not comparison.passed


def test_a_folder_without_reports_is_named(run, first, tmp_path):
    done = run("bcn-mm", "verify", "--against", tmp_path, cwd=first, succeeds=False)
    assert done.stderr == f"error: {tmp_path}: has no reports of hashed\n"
