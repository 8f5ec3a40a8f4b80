"""The tests' own layout, and the warm process from which they start `bcn-mm`."""

import ast
import sys

import pytest
from support import REPOSITORY, TESTS

STAND_IN = """
import os, sys

def main():
    print("torch" in sys.modules, os.getcwd(), sys.argv[1:])
    sys.exit("refused")
"""


def test_every_folder_of_the_package_has_its_tests():
    tested = {path.parent.name for path in TESTS.glob("*/test_*.py")}
    assert {path.parent.name for path in REPOSITORY.glob("bcn_mm/*/__init__.py")} <= tested
    assert [path.name for path in TESTS.glob("*.py")] == ["conftest.py"]


def test_nothing_imports_a_test_file():
    def imported(path):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield from ast.unparse(node).split()[1].split(".")

    files = list(TESTS.rglob("*.py"))
    forbidden = {"conftest", *(path.stem for path in files if path.name.startswith("test_"))}
    assert [path for path in files if forbidden.intersection(imported(path))] == []


@pytest.mark.parametrize(
    ("options", "params", "is_warm"),
    [({}, "", True), ({"cold": True}, "", False), ({}, "repeatable: true", False)],
)
def test_a_command_runs_the_code_on_its_path_warm_or_cold(run, tmp_path, options, params, is_warm):
    (tmp_path / "bcn_mm/cli").mkdir(parents=True)
    for name, text in {"__init__": "", "cli/__init__": "", "cli/main": STAND_IN}.items():
        (tmp_path / f"bcn_mm/{name}.py").write_text(text)
    (tmp_path / "params.yaml").write_text(params)
    done = run("bcn-mm", "a b", cwd=tmp_path, succeeds=False, variables={"PYTHONPATH": str(tmp_path)}, **options)
    assert (done.returncode, done.stdout, done.stderr) == (1, f"{is_warm} {tmp_path} ['a b']\n", "refused\n")


def test_what_a_machine_lacks_is_named_at_once(run):
    variables = {"PATH": "", "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(TESTS / "absent")}
    refusal = run(sys.executable, "-m", "support.needs", cwd=TESTS, succeeds=False, variables=variables).stderr
    assert [name for name in ("ffmpeg", "Slurm", "Chromium", "QEMU", "Hugging Face") if name not in refusal] == []
