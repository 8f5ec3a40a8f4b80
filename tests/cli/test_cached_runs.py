"""What a command loads once its clips are encoded."""

from pathlib import Path

import pandas as pd
import pytest
from support.architectures import write_search_model
from support.commands import invoke
from support.palette import write_texture

pytestmark = pytest.mark.slow

HEAVY = {"torch", "transformers", "mmaction", "mmengine"}
LISTING = (
    "import atexit, pathlib, sys, bcn_mm.cli.main as cli;"
    "atexit.register(lambda: pathlib.Path('modules').write_text(' '.join(sys.modules))); cli.main()"
)


def test_cached_commands_and_a_search_load_no_network(run, tmp_path, text_model, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_search_model(Path("model"), "siglip")
    videos = [write_texture(Path(f"clips/{number}.mp4"), number) for number in range(12)]
    Path("clips/damaged.mp4").write_text("an error page")
    listed = {"video": [*videos, "clips/damaged.mp4", "clips/missing.mp4"], "query": ["ball", "bat"] * 7}
    pd.DataFrame(listed).assign(title=["a ball", "a bat"] * 7).to_csv("corpus.csv", index=False)
    for command in (
        ["audit", "corpus.csv", "--model", "model", "--text-model", text_model, "--out", "audit"],
        ["compare", "corpus.csv", "model", "--folds", 2],
        ["embed", "model", "clips", "--out", "features.npz"],
        ["index", "clips", "--model", "model", "--out", "index"],
        ["search", "index", "a red ball"],
    ):
        first = invoke(*command)
        again = run("python", "-c", LISTING, *command, cwd=tmp_path, cold=True)
        assert again.stdout == first.stdout
        assert not HEAVY & set(Path("modules").read_text().split()), command[0]
        # `audit` has encoded them for these two.
        assert ("Encoding videos" in first.stderr) == (command[0] in ("audit", "index"))
    assert not {"sklearn", "scipy"} & set(Path("modules").read_text().split())
