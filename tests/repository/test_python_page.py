"""The Python API, and its page run from its own text. A `text` block is what the last one printed, but for figures."""

import json
import re
import sys
from pathlib import Path

import pytest
from support import REPOSITORY

import bcn_mm

PAGE = (REPOSITORY / "docs/guides/python.md").read_text()
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def shape(text):
    """Another CPU may round differently."""
    return re.sub(r"\d+\.\d+|(?<=/)\d+(?=\.mp4)", "0", text).split()


def test_the_page_imports_every_public_name_and_each_is_there():
    imported = {name for line in re.findall(r"from bcn_mm import (.+)", PAGE) for name in line.split(", ")}
    assert imported == set(bcn_mm.__all__) < set(dir(bcn_mm))
    assert [getattr(bcn_mm, name).__name__ for name in bcn_mm.__all__] == bcn_mm.__all__
    assert not hasattr(bcn_mm, "no_such_name")


def test_the_package_and_its_commands_are_imported_without_the_heavy_libraries(run):
    code = "import sys, bcn_mm.cli.main; print(*{'torch', 'pandas', 'sklearn', 'scipy'} & set(sys.modules))"
    assert run(sys.executable, "-c", code, cold=True).stdout.split() == []


@pytest.mark.needs("hub")
def test_the_page_does_what_it_says(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("reports").symlink_to(REPOSITORY / "reports")
    names = {}
    for language, text in BLOCK.findall(PAGE):
        if language == "sh":
            run(*text.split(), cwd=tmp_path)
        elif language == "python":
            exec(text, names)
        else:
            assert shape(capsys.readouterr().out) == shape(text)

    comparison = names["comparison"]
    assert (comparison.listed, comparison.scored, comparison.classes.shape) == (96, 96, (4, 2))
    folders = [Path(clip).parent.name for clip in comparison.predictions.index]
    right = [100 * (guesses.astype(str) == folders).mean() for _, guesses in comparison.predictions.items()]
    assert comparison.models["top1"].tolist() == pytest.approx(right)
    assert min(right) > 50

    # The sample puts the last clip of each class into another's folder.
    assert sorted(names["doubts"].flagged["clip"]) == sorted(map(str, Path("my_clips").glob("*/23.mp4")))
    assert names["hits"]["score"].is_monotonic_decreasing
    assert sorted(names["features"].index) == sorted(map(str, Path("my_clips").glob("*/*.mp4")))

    stored = (json.loads(Path("reports/demo/records", record).read_text()) for record in names["bcn"]["record"])
    assert names["bcn"]["value"].tolist() == pytest.approx([record["metrics"]["top1"] for record in stored])
