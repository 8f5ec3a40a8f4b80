import re
import shutil

import pytest
from conftest import REPOSITORY

from bcn_mm.study.params import load_params
from bcn_mm.study.report import report_ablations


def stages_run(done):
    return re.findall(r"Running stage '(.+?)'", done.stdout)


def test_a_tiny_dvc_repro(run, write_tiny_params, tmp_path):
    params = write_tiny_params(tmp_path)
    (tmp_path / "configs").unlink()
    for folder in ("configs", "bcn_mm"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    for file in ("dvc.yaml", ".dvcignore", ".gitignore"):
        shutil.copy(REPOSITORY / file, tmp_path)
    run("git", "init", cwd=tmp_path)
    run("dvc", "init", cwd=tmp_path)
    shutil.copy(REPOSITORY / ".dvc/config", tmp_path / ".dvc")

    run("dvc", "repro", "ablations", cwd=tmp_path)
    (table3,) = (tmp_path / "reports/demo").glob("table3_*.md")
    assert re.search(r"\| BCN( \| ✓){4} \| [\d.]+ \| [\d.]+% \| [\d.]+% \|", table3.read_text())
    (table2,) = (tmp_path / "reports/demo").glob("table2_*.md")
    assert "| Chance | 33.3 | 100.0 |\n| Untrained | " in table2.read_text()

    assert stages_run(run("dvc", "repro", "ablations", cwd=tmp_path)) == []

    params.write_text(re.sub(r"(query|text)_threshold: [\d.]+", r"\1_threshold: 9", params.read_text()))
    rerun = stages_run(run("dvc", "repro", "ablations", cwd=tmp_path))
    assert rerun == ["second_stage@bcn-0", "evaluate@second_stage-0", "ablations"]
    assert "equal by construction" in table3.read_text()


@pytest.mark.parametrize("path", ["params.yaml", "profiles/mini/params.yaml"])
def test_the_committed_tables_come_from_the_committed_records(path, tmp_path):
    params = load_params(REPOSITORY / path)
    copy = type(params)(**{**vars(params), "root": tmp_path})
    shutil.copytree(params.reports / "records", copy.reports / "records")
    for page in report_ablations(copy):
        assert page.read_text() == (params.reports / page.name).read_text()
        assert "not run" not in page.read_text()
