"""Follows the walk-through as a reader would, from its own text.

A block after "Save this as `FILE`:" is written, and one after "Set this in `FILE`:" is merged into that YAML file.
A `sh` block is run. A `text` block shows some of what the last one printed, and must match within a few points.
"""

import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from support import REPOSITORY
from support.intervals import without_intervals

PAGE = REPOSITORY / "docs/guides/study.md"
BLOCK = re.compile(r"(?P<lead>[^\n]*)\n\n```(?P<language>\w+)\n(?P<text>.*?)^```", re.DOTALL | re.MULTILINE)
FIGURE = re.compile(r"[-+]?\d+\.\d+")
# Another CPU may round differently, which moves a few of the 96 clips.
POINTS = 4
FILE = re.compile(r"(Save this as|Set this in) `(.+)`:$")


class Reader:
    def __init__(self, run, folder):
        self.run, self.folder, self.printed = run, folder, ""
        self.variables = {"XDG_CACHE_HOME": str(folder / ".cache")}

    def follow(self, page):
        blocks = list(BLOCK.finditer(page))
        assert len(blocks) == page.count("```") // 2, "a block is not set off by an empty line"
        for block in blocks:
            if named := FILE.search(block["lead"]):
                (self.save if named[1] == "Save this as" else self.merge)(self.folder / named[2], block["text"])
            else:
                {"sh": self.type_in, "text": self.compare}[block["language"]](block["text"])

    def save(self, path, text):
        path.write_text(text)

    def merge(self, path, text):
        YAML().dump(merged(YAML().load(path), YAML().load(text)), path)

    def type_in(self, commands):
        done = self.run("bash", "-euc", f"{commands}\npwd", cwd=self.folder, variables=self.variables)
        self.printed, _, folder = done.stdout.rstrip().rpartition("\n")
        self.folder = Path(folder)

    def compare(self, shown):
        for line in shown.splitlines():
            assert any(agrees(line, one) for one in self.printed.splitlines()), f"{line}\nis not among:\n{self.printed}"


def merged(values, changes):
    for key, change in changes.items():
        is_section = isinstance(change, dict) and isinstance(values.get(key), dict)
        values[key] = merged(values[key], change) if is_section else change
    return values


def agrees(shown, printed):
    """The same words, verdicts and counts, and each figure close."""
    lines = [without_intervals(line) for line in (shown, printed)]
    if FIGURE.split(lines[0]) != FIGURE.split(lines[1]):
        return False
    pairs = zip(*map(FIGURE.findall, lines), strict=True)
    return all(abs(float(ours) - float(theirs)) <= POINTS for ours, theirs in pairs)


def test_a_worse_score_or_another_verdict_is_not_what_the_text_shows():
    shown = r"| BCN | 95.8 \[85.8, 98.9\] | 3 | inconclusive |"
    assert agrees(shown, "| BCN | 93.8 ± 5.0 | 3 | inconclusive |")
    assert not agrees(shown, "| BCN | 25.0 ± 5.0 | 3 | inconclusive |")
    assert not agrees(shown, "| BCN | 95.8 ± 5.0 | 3 | contradicted |")


@pytest.fixture(scope="module")
def reader(run, tmp_path_factory):
    return Reader(run, tmp_path_factory.mktemp("walkthroughs"))


@pytest.mark.needs("hub")
def test_the_walkthrough_does_what_it_says(reader):
    text = PAGE.read_text()
    assert "```text" in text
    reader.follow(text)
    assert (reader.folder / "reports/own/sweep_threshold.png").is_file()
