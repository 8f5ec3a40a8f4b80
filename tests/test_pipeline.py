import re
import shutil
from dataclasses import replace

import pytest
from conftest import REPOSITORY

from bcn_mm.study.params import load_params
from bcn_mm.study.report import report_all


def stages_run(done):
    return re.findall(r"Running stage '(.+?)'", done.stdout)


@pytest.fixture
def checkout(run, tmp_path):
    for folder in ("configs", "bcn_mm", "profiles"):
        shutil.copytree(
            REPOSITORY / folder, tmp_path / folder, symlinks=True, ignore=shutil.ignore_patterns("dvc.lock")
        )
    for file in ("dvc.yaml", "params.yaml", ".dvcignore", ".gitignore"):
        shutil.copy(REPOSITORY / file, tmp_path)
    run("git", "init", cwd=tmp_path)
    run("dvc", "init", cwd=tmp_path)
    shutil.copy(REPOSITORY / ".dvc/config", tmp_path / ".dvc")
    return tmp_path


@pytest.mark.parametrize(
    ("profile", "count"), [("paper", 2 + 5 + 2 + 13 + 2 + 1 + 3 + 4 + 7 + 3 + 1), ("mini", 3 + 13 + 2 + 2)]
)
def test_a_profiles_whole_graph_resolves(run, checkout, profile, count):
    # Without --force, DVC looks for the data even in a dry run.
    done = run("dvc", "repro", "--dry", "--force", f"profiles/{profile}/dvc.yaml", cwd=checkout)
    assert len(stages_run(done)) == count


def test_a_tiny_dvc_repro(run, write_tiny_params, checkout, tmp_path):
    params = write_tiny_params(checkout)
    run("dvc", "repro", "ablations", cwd=tmp_path)
    (table3,) = (tmp_path / "reports/demo").glob("table3_*.md")
    assert re.search(r"\| BCN( \| ✓){4} \| [\d.]+ \| [\d.]+% \| [\d.]+% \|", table3.read_text())
    (table2,) = (tmp_path / "reports/demo").glob("table2_*.md")
    assert "| Chance | 33.3 |  | 100.0 |  |\n| Untrained | " in table2.read_text()

    assert stages_run(run("dvc", "repro", "ablations", cwd=tmp_path)) == []

    params.write_text(re.sub(r"(query|text)_threshold: [\d.]+", r"\1_threshold: 9", params.read_text()))
    rerun = stages_run(run("dvc", "repro", "ablations", cwd=tmp_path))
    assert rerun == ["second_stage@bcn-0", "evaluate@second_stage-0", "ablations"]
    assert "equal by construction" in table3.read_text()

    assert not [stage for stage in stages_run(run("dvc", "repro", cwd=tmp_path)) if "stage@" in stage]
    (table5,) = (tmp_path / "reports/demo").glob("table5_*.md")
    for row in (r"I3D \| supervised", r"CPD\\\* \| linear", r"CPD\\\* \| fine-tuned"):
        assert re.search(rf"\| {row} \| [^|]+ \| tiny \w+ \| [\d.]+ \| not run \| - \| - \|", table5.read_text())


@pytest.mark.parametrize("path", ["params.yaml", "profiles/mini/params.yaml", "profiles/paper/params.yaml"])
def test_the_committed_tables_come_from_the_committed_records(path, tmp_path):
    params = load_params(REPOSITORY / path)
    copy = replace(params, root=tmp_path)
    shutil.copytree(params.reports, copy.reports, ignore=shutil.ignore_patterns("*.md"))
    (tmp_path / "configs").symlink_to(REPOSITORY / "configs")
    for page in report_all(copy):
        assert page.read_text() == (params.reports / page.name).read_text()
