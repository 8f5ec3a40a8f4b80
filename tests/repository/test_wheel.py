import json
import os
import re
import shutil
import sys
import sysconfig
import venv
from functools import partial
from pathlib import Path

import pytest
from support import REPOSITORY
from support.intervals import INTERVAL
from support.processes import stages_run


@pytest.fixture
def run_installed(run, tmp_path_factory):
    """Runs a command in an environment that has the package from a wheel, and borrows only its dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    outputs = shutil.ignore_patterns(".git", ".venv", "build", "data", "work", "work_dirs", "*_cache", "*.egg-info")

    def ignored(where, names):
        return outputs(where, names) if Path(where) == REPOSITORY else {"cache"}

    source = shutil.copytree(REPOSITORY, folder / "source", symlinks=True, ignore=ignored)
    run(
        sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, source
    )  # the wheel is built from the sdist
    shutil.rmtree(source)
    venv.create(folder / "env", symlinks=True)
    python = folder / "env/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-index", *folder.glob("*.whl"))
    (packages,) = folder.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    path = os.pathsep.join([str(python.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    return partial(run, variables={"PATH": path})


@pytest.mark.slow
def test_a_tiny_dvc_repro_from_the_wheel(run_installed, write_tiny_params, tmp_path):
    run = run_installed
    run("bcn-mm", "init", tmp_path)
    found = run("python", "-c", "import bcn_mm; print(bcn_mm.__file__)", cwd=tmp_path).stdout
    assert "site-packages" in found
    params = write_tiny_params(tmp_path)
    run("dvc", "repro", "ablations", cwd=tmp_path)
    (table3,) = (tmp_path / "reports/demo").glob("table3_*.md")
    assert re.search(rf"\| BCN( \| ✓){{4}} \| [\d.]+{INTERVAL} \| [\d.]+ \| [\d.]+% \| [\d.]+% \|", table3.read_text())
    (table2,) = (tmp_path / "reports/demo").glob("table2_*.md")
    assert "| Chance | 33.3 |  | 100.0 |  |\n| Untrained | " in table2.read_text()

    assert stages_run(run("dvc", "repro", "ablations", cwd=tmp_path)) == []

    params.write_text(re.sub(r"(query|text)_threshold: [\d.]+", r"\1_threshold: 9", params.read_text()))
    rerun = stages_run(run("dvc", "repro", "ablations", cwd=tmp_path))
    assert rerun == ["second_stage@bcn-0", "evaluate@second_stage-0", "ablations"]
    assert "equal by construction" in table3.read_text()

    # As a module, since the script `mim` belongs to the environment that lends its dependencies.
    trained = run("python", "-m", "mim", "train", "bcn_mm", "configs/qs.py", "--params", params, cwd=tmp_path)
    assert re.search(r"site-packages/[^/]+/tools/train.py", trained.stdout)
    assert (tmp_path / "work_dirs/qs/checkpoint.pth").is_file()
    assert "ssv2" in run("bcn-mm", "get", "no_such_name", cwd=tmp_path, succeeds=False).stderr

    rest = run("dvc", "repro", cwd=tmp_path)
    assert not [stage for stage in stages_run(rest) if "stage@" in stage]
    assert not re.search("(?i)mmengine|warning", rest.stdout + rest.stderr)
    (table5,) = (tmp_path / "reports/demo").glob("table5_*.md")
    for row in (r"I3D \| supervised", r"CPD\\\* \| linear", r"CPD\\\* \| fine-tuned"):
        assert re.search(
            rf"\| {row} \| [^|]+ \| tiny \w+ \| [\d.]+{INTERVAL} \| not run \| - \| - \|", table5.read_text()
        )
    run("bcn-mm", "verify", cwd=tmp_path)

    run("git", "add", ".", cwd=tmp_path)
    run("git", "commit", "-m", "Results", cwd=tmp_path)
    run("dvc", "exp", "run", "-S", "calibration.query_threshold=0.01", "ablations", cwd=tmp_path)
    changes = json.loads(run("dvc", "metrics", "diff", "--json", cwd=tmp_path).stdout)["reports/demo/metrics.json"]
    assert (changes["bcn.t2q"]["old"], changes["bcn.t2q"]["new"]) == (0, 100)
    plots = json.loads(run("dvc", "plots", "show", "--json", cwd=tmp_path).stdout)["data"]
    assert len(plots["demo RSS"][0]["content"]["data"]["values"]) == 2 * 5
    assert "reports/demo/figures/fig9_training.png" in plots
