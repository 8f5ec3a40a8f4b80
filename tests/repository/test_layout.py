import ast
import re

import pytest
from support import REPOSITORY

LAYERS = ["core", "video", "formats", "synthetic", "corpus", "text", "calibration", "networks", "models", "datasets"]
LAYERS += ["engine", "results", "encoders", "frozen", "retrieval", "evaluation", "diagnosis", "reporting", "apps"]
LAYERS += ["pipeline", "study", "cli"]
USES_OPENMMLAB = {"models", "datasets", "engine", "encoders", "frozen", "retrieval", "evaluation", "diagnosis"}
USES_OPENMMLAB |= {"apps", "study", "cli"}


def imported_by(folder):
    for path in (REPOSITORY / "bcn_mm" / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.split(".")


@pytest.mark.parametrize("folder", sorted(path.parent.name for path in REPOSITORY.glob("bcn_mm/*/__init__.py")))
def test_imports_run_one_way(folder):
    modules = list(imported_by(folder))
    assert {module[1] for module in modules if module[0] == "bcn_mm"} <= set(LAYERS[: LAYERS.index(folder) + 1])
    # Reading a config takes mmengine's parser and nothing else of it.
    parser = [["mmengine", "config"]] if folder in ("core", "pipeline") else []
    libraries = {module[0] for module in modules if module not in parser}
    assert folder in USES_OPENMMLAB or not libraries & {"mmaction", "mmengine", "mmcv"}


def test_the_pipeline_knows_nothing_of_video_and_one_file_knows_dvc():
    modules = list(imported_by("pipeline"))
    assert {module[1] for module in modules if module[0] == "bcn_mm"} == {"core", "pipeline"}
    files = (REPOSITORY / "bcn_mm").rglob("*.py")
    importers = [file.name for file in files if re.search(r"(?m)^ *(from|import) dvc\b", file.read_text())]
    assert importers == ["dvc_calls.py"]


@pytest.mark.parametrize("folder", ["results", "reporting"])
def test_tables_need_only_records_and_statistics(folder):
    modules = list(imported_by(folder))
    assert {module[1] for module in modules if module[0] == "bcn_mm"} <= {"core", "results", folder}
    assert "torch" not in {module[0] for module in modules}
