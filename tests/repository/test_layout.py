"""The package's shape, read from its source. An import inside a function or for types alone counts as any other."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter

import pytest
from support import REPOSITORY

LAYERS = ["core", "video", "formats", "corpus", "synthetic", "text", "calibration", "denoising", "networks", "models"]
# A frozen trunk is an encoder, so `frozen` comes after those.
LAYERS += ["datasets", "engine", "results", "encoders", "frozen", "retrieval", "evaluation", "diagnosis"]
LAYERS += ["reporting", "apps", "pipeline", "study", "cli"]
USES_OPENMMLAB = {"models", "datasets", "engine", "encoders", "frozen", "retrieval", "evaluation", "diagnosis"}
USES_OPENMMLAB |= {"apps", "study", "cli"}


@cache
def syntax_of_modules():
    modules = {}
    for path in (REPOSITORY / "bcn_mm").rglob("*.py"):
        name = ".".join(path.relative_to(REPOSITORY).with_suffix("").parts).removesuffix(".__init__")
        modules[name] = list(ast.walk(ast.parse(path.read_text())))
    return modules


def imports_of(module):
    for node in syntax_of_modules()[module]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in syntax_of_modules() else node.module


def imported_by(folder):
    inside = [module for module in syntax_of_modules() if module.split(".")[1:2] == [folder]]
    return [name.split(".") for module in inside for name in imports_of(module)]


def folders_among(modules):
    return {module[1] for module in modules if module[0] == "bcn_mm" and len(module) > 1}


@pytest.mark.parametrize("folder", sorted(path.parent.name for path in REPOSITORY.glob("bcn_mm/*/__init__.py")))
def test_imports_run_one_way(folder):
    modules = imported_by(folder)
    assert folders_among(modules) <= set(LAYERS[: LAYERS.index(folder) + 1])
    # Reading a config takes mmengine's parser and nothing else of it.
    parser = [["mmengine", "config"]] if folder in ("core", "pipeline") else []
    libraries = {module[0] for module in modules if module not in parser}
    assert folder in USES_OPENMMLAB or not libraries & {"mmaction", "mmengine", "mmcv"}


def test_the_pipeline_knows_nothing_of_video_and_one_file_knows_dvc():
    assert folders_among(imported_by("pipeline")) == {"core", "pipeline"}
    importers = [one for one in syntax_of_modules() if "dvc" in {name.split(".")[0] for name in imports_of(one)}]
    assert [module.rpartition(".")[2] for module in importers] == ["dvc_calls"]


@pytest.mark.parametrize("folder", ["results", "reporting"])
def test_tables_need_only_records_and_statistics(folder):
    modules = imported_by(folder)
    assert folders_among(modules) <= {"core", "results", folder}
    assert "torch" not in {module[0] for module in modules}


def test_no_modules_import_each_other():
    # The top level names the public API, and loads none of it until it is asked for.
    own = syntax_of_modules().keys() - {"bcn_mm"}
    imports = {module: own & set(imports_of(module)) - {module} for module in own}
    # A circle raises an error that names its modules.
    assert set(TopologicalSorter(imports).static_order()) == own


def test_a_class_name_means_one_thing():
    homes = defaultdict(list)
    for module, nodes in syntax_of_modules().items():
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(module)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}
