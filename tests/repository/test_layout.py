import ast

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
    libraries = {module[0] for module in modules if (folder, module) != ("core", ["mmengine", "config"])}
    assert folder in USES_OPENMMLAB or not libraries & {"mmaction", "mmengine", "mmcv"}


@pytest.mark.parametrize("folder", ["results", "reporting"])
def test_tables_need_only_records_and_statistics(folder):
    modules = list(imported_by(folder))
    assert {module[1] for module in modules if module[0] == "bcn_mm"} <= {"core", "results", folder}
    assert "torch" not in {module[0] for module in modules}
